#include "ir/ir.h"

#include <inttypes.h>
#include <string.h>

static void print_type(struct text *out, ir_type type)
{
    static const char *const names[] = {"void", "bool", "i32", "i64", "f32", "f64"};
    text_puts(out, names[ir_element(type)]);
    if (ir_is_vector(type))
        text_printf(out, "x%u", ir_lanes(type));
}

static void print_constant(struct text *out, ir_type type, uint64_t bits)
{
    if (ir_is_float(type)) {
        double value;
        uint64_t wide = ir_eval(OP_F_TO_F, IR_F64, ir_element(type), 0, &bits);
        memcpy(&value, &wide, sizeof value);
        text_printf(out, "%.9g", value);
    } else if (ir_element(type) == IR_BOOL) {
        text_puts(out, bits ? "true" : "false");
    } else {
        text_printf(out, "%" PRId64, sign_extend(bits, ir_element_bits(type)));
    }
}

static void print_value(const struct ir_func *fn, struct text *out, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    if (inst->op == OP_CONST)
        print_constant(out, inst->type, inst->imm);
    else if (inst->op == OP_UNDEF)
        text_puts(out, "undef");
    else if (ref == IR_NONE)
        text_puts(out, "_");
    else
        text_printf(out, "%%%u", ref);
}

static void print_query(struct text *out, unsigned query)
{
    static const char *const names[IR_Q_COUNT] = {
        [IR_Q_LOCAL_ID] = "local_id",         [IR_Q_GROUP_ID] = "group_id",
        [IR_Q_ABSOLUTE_ID] = "absolute_id",   [IR_Q_GROUP_SIZE] = "group_size",
        [IR_Q_CURRENT_SIZE] = "current_size", [IR_Q_GRID_SIZE] = "grid_size",
        [IR_Q_GROUP_COUNT] = "group_count",   [IR_Q_GLOBAL_OFFSET] = "global_offset",
        [IR_Q_DIMENSIONS] = "dimensions",     [IR_Q_LANE_ID] = "lane_id",
        [IR_Q_PACKET_ID] = "packet_id",       [IR_Q_COMPLETION_SIGNAL] = "completion_signal",
        [IR_Q_UNIT_ID] = "unit_id",           [IR_Q_LAST_UNIT_ID] = "last_unit_id",
        [IR_Q_GROUP_BYTES] = "group_bytes",   [IR_Q_PRIVATE_BYTES] = "private_bytes",
        [IR_Q_KERNARG_BASE] = "kernarg_base", [IR_Q_DATA_BASE] = "data_base",
        [IR_Q_GROUP_BASE] = "group_base",     [IR_Q_PRIVATE_BASE] = "private_base",
        [IR_Q_SCRATCH_WORD] = "scratch_word", [IR_Q_SLICE_LANE] = "slice_lane",
        [IR_Q_SLICE_ORIGIN] = "slice_origin", [IR_Q_FAULT] = "fault",
        [IR_Q_IDLE_FLAG] = "idle_flag",       [IR_Q_MAY_PART] = "may_part",
    };
    if (query < IR_Q_DIMENSIONS)
        text_printf(out, " %s.%c", names[query - query % 3], "xyz"[query % 3]);
    else if (query >= IR_Q_SLICE_ORIGIN)
        text_printf(out, " %s.%c", names[IR_Q_SLICE_ORIGIN], "xyz"[query - IR_Q_SLICE_ORIGIN]);
    else
        text_printf(out, " %s", names[query]);
}

static void print_access(struct text *out, const struct ir_inst *inst)
{
    static const char *const spaces[] = {"flat", "global", "constant", "group", "private", "scratch"};
    static const char *const atomics[] = {"load",  "store", "exchange", "cas",    "add",
                                          "and",   "or",    "xor",      "min.s",  "min.u",
                                          "max.s", "max.u", "wrapinc",  "wrapdec"};
    const struct ir_access *access = &inst->access;
    text_printf(out, " [%s %+" PRId64 ", %u bytes", spaces[access->space], (int64_t)inst->imm, access->size);
    if (inst->op == OP_ATOMIC)
        text_printf(out, ", %s", atomics[access->atomic]);
    if (inst->op == OP_GATHER || inst->op == OP_SCATTER)
        text_printf(out, ", scale %u", access->scale);
    text_printf(out, "%s%s]",
                access->is_signed      ? ", signed"
                : access->is_streaming ? ", streaming"
                                       : "",
                access->is_volatile ? ", volatile" : "");
}

static void print_detail(struct text *out, const struct ir_inst *inst)
{
    if (inst->op == OP_VCONST) {
        for (unsigned lane = 0; lane < ir_lanes(inst->type); lane++) {
            text_puts(out, " ");
            print_constant(out, inst->type, inst->lane_bits[lane]);
        }
    } else if (inst->op == OP_QUERY) {
        print_query(out, (unsigned)inst->imm);
    } else if (inst->access.size) {
        print_access(out, inst);
    } else if (inst->op != OP_PHI && inst->imm) {
        text_printf(out, " #%" PRIu64, inst->imm);
    }
    text_puts(out, inst->flags & IR_NO_SIGNED_WRAP ? " nsw" : "");
    text_puts(out, inst->flags & IR_NO_UNSIGNED_WRAP ? " nuw" : "");
}

static void print_inst(const struct ir_func *fn, struct text *out, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    if (inst->op == OP_CONST || inst->op == OP_UNDEF)
        return;
    text_puts(out, "    ");
    if (inst->type != IR_VOID) {
        text_printf(out, "%%%u ", ref);
        print_type(out, inst->type);
        text_puts(out, " = ");
    }
    text_puts(out, ir_op_info[inst->op].text);
    struct ir_operands operands = ir_operands(fn, ref);
    for (unsigned i = 0; i < operands.count; i++) {
        text_puts(out, i ? ", " : " ");
        print_value(fn, out, operands.refs[i]);
    }
    print_detail(out, inst);
    if (inst->loc)
        text_printf(out, "  ; line %u", fn->kernel->locs.items[inst->loc].line);
    text_puts(out, "\n");
}

void ir_print(const struct ir_func *fn, struct text *out)
{
    text_printf(out, "kernel %s\n", fn->kernel->name);
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        text_printf(out, "b%u:%s%s", b, block->is_cold ? " cold" : "", block->preds.count ? " from" : "");
        VEC_FOR_EACH (pred, block->preds)
            text_printf(out, " b%u", *pred);
        text_puts(out, "\n");
        VEC_FOR_EACH (phi, block->phis)
            print_inst(fn, out, *phi);
        VEC_FOR_EACH (ref, block->insts)
            print_inst(fn, out, *ref);
        if (block->exit == IR_EXIT_BRANCH) {
            text_puts(out, "    branch ");
            print_value(fn, out, block->condition);
            text_printf(out, ", b%u, b%u\n", block->succs[0], block->succs[1]);
        } else if (block->exit == IR_EXIT_JUMP) {
            text_printf(out, "    jump b%u\n", block->succs[0]);
        } else {
            text_puts(out, "    return\n");
        }
    }
}
