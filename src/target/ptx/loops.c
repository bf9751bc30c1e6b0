/* What nvcc does to loops before PTX, and so the driver does not. */
#include "target/ptx/writer.h"

#include "ir/build.h"

#include <inttypes.h>

enum { MAX_DEPTH = 8, MAX_POINTERS = 4, MAX_TRIPS = 32, MAX_UNROLLED_SIZE = 1024 };
enum { MAX_BATCHED_LOADS = 3, MAX_BATCHED_SIZE = 48 };

static bool is_invariant(const struct ir_func *fn, ir_ref ref, uint32_t header)
{
    return ir_at(fn, ref)->block < header;
}

/* ---- An address that moves evenly becomes a pointer that is stepped. ---- */

/* What a value grows by in each trip. `variable` may be IR_NONE, for 1. */
struct step {
    int64_t factor;
    ir_ref variable;
};

static bool scale_step(const struct ir_func *fn, struct step *step, ir_ref by)
{
    const struct ir_inst *inst = ir_at(fn, by);
    if (inst->op != OP_CONST) {
        bool is_first = !step->variable;
        step->variable = by;
        return is_first;
    }
    return !__builtin_mul_overflow(step->factor, sign_extend(inst->imm, ir_element_bits(inst->type)),
                                   &step->factor);
}

/* An i32 that may wrap does not move evenly once it is widened. */
static bool is_exact(const struct ir_inst *inst)
{
    return inst->type == IR_I64 || (inst->flags & IR_NO_SIGNED_WRAP);
}

static bool find_step(const struct ir_func *fn, ir_ref ref, uint32_t header, unsigned depth,
                      struct step *step)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    if (inst->block != header || depth > MAX_DEPTH)
        return false;
    if (inst->op == OP_PHI) {
        const struct ir_inst *next = ir_at(fn, inst->inputs[1]);
        ir_ref amount = next->args[next->args[0] == ref];
        *step = (struct step){1, IR_NONE};
        return next->op == OP_ADD && is_exact(next) && next->args[next->args[0] != ref] == ref &&
               is_invariant(fn, amount, header) && scale_step(fn, step, amount);
    }
    if (inst->op == OP_SEXT)
        return find_step(fn, inst->args[0], header, depth + 1, step);
    if (inst->op != OP_ADD && inst->op != OP_SUB && inst->op != OP_MUL && inst->op != OP_SHL)
        return false;
    unsigned moving = ir_has_flag(inst, OPF_COMMUTES) && is_invariant(fn, inst->args[0], header);
    const struct ir_inst *other = ir_at(fn, inst->args[!moving]);
    if (!is_exact(inst) || other->block >= header ||
        !find_step(fn, inst->args[moving], header, depth + 1, step))
        return false;
    if (inst->op == OP_SHL)
        return other->op == OP_CONST && other->imm < 31 &&
               !__builtin_mul_overflow(step->factor, INT64_C(1) << other->imm, &step->factor);
    return inst->op != OP_MUL || scale_step(fn, step, inst->args[!moving]);
}

static ir_ref first_value(struct ir_builder *b, ir_ref ref, uint32_t header)
{
    if (is_invariant(b->fn, ref, header))
        return ref;
    struct ir_inst inst = *ir_at(b->fn, ref);
    if (inst.op == OP_PHI)
        return inst.inputs[0];
    for (unsigned i = 0; i < ir_op_info[inst.op].arg_count; i++)
        inst.args[i] = first_value(b, inst.args[i], header);
    return ir_emit(b, inst);
}

static ir_ref make_pointer(struct ir_func *fn, ir_ref address, uint32_t header, struct step step)
{
    struct ir_builder b = {.fn = fn, .block = header - 1, .is_literal = true};
    ir_ref *inputs = ARENA_ARRAY(fn->arena, ir_ref, 2), stride = ir_const(&b, IR_I64, (uint64_t)step.factor);
    if (step.variable)
        stride = ir_binary(&b, OP_MUL, ir_convert(&b, OP_SEXT, IR_I64, step.variable), stride);
    inputs[0] = first_value(&b, address, header);
    ir_ref pointer = ir_append(fn, header, (struct ir_inst){.op = OP_PHI, .type = IR_I64, .inputs = inputs});
    b.block = ir_block_at(fn, header)->latch;
    inputs[1] = ir_binary(&b, OP_ADD, pointer, stride);
    return pointer;
}

static bool has_stepping_address(const struct ir_func *fn, ir_ref ref, uint32_t header, struct step *step)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    return (inst->op == OP_LOAD || inst->op == OP_STORE) && ir_type_of(fn, inst->args[0]) == IR_I64 &&
           ir_at(fn, inst->args[0])->op != OP_PHI && find_step(fn, inst->args[0], header, 0, step);
}

/* Only the header runs in every trip, so only there does a promise not to wrap hold from the first one on.
 * Each pointer takes two registers, so a loop that would need many gets none. */
static void step_pointers_in(struct ir_func *fn, uint32_t header)
{
    ir_ref addresses[MAX_POINTERS];
    struct step steps[MAX_POINTERS], step;
    unsigned count = 0;
    VEC_FOR_EACH (ref, ir_block_at(fn, header)->insts) {
        bool is_new = has_stepping_address(fn, *ref, header, &step);
        for (unsigned i = 0; i < count; i++)
            is_new &= addresses[i] != ir_at(fn, *ref)->args[0];
        if (is_new && count == MAX_POINTERS)
            return;
        if (is_new) {
            steps[count] = step;
            addresses[count++] = ir_at(fn, *ref)->args[0];
        }
    }
    for (unsigned i = 0; i < count; i++) {
        ir_ref pointer = make_pointer(fn, addresses[i], header, steps[i]);
        VEC_FOR_EACH (ref, ir_block_at(fn, header)->insts)
            if (!ir_is_pure(ir_at(fn, *ref)) && ir_at(fn, *ref)->args[0] == addresses[i])
                ir_at(fn, *ref)->args[0] = pointer;
    }
}

void ptx_step_pointers(struct ir_func *fn)
{
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        if (ir_block_at(fn, b)->latch != IR_NO_BLOCK)
            step_pointers_in(fn, b);
}

/* ---- A short loop is written out, so that the driver can merge the loads of neighbouring trips. ---- */

/* False unless it follows from constants and the counter alone. */
static bool evaluate(const struct ir_func *fn, ir_ref ref, ir_ref counter, uint64_t count, unsigned depth,
                     uint64_t *value)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    uint64_t args[IR_MAX_ARGS] = {0};
    if (ref == counter || inst->op == OP_CONST) {
        *value = ref == counter ? count : inst->imm;
        return true;
    }
    if (!ir_has_flag(inst, OPF_PURE) || !inst->args[0] || ir_is_float(ir_type_of(fn, inst->args[0])) ||
        depth > 2)
        return false;
    for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
        if (!evaluate(fn, inst->args[i], counter, count, depth + 1, &args[i]))
            return false;
    *value = ir_eval(inst->op, inst->type, ir_type_of(fn, inst->args[0]), inst->imm, args);
    return true;
}

unsigned ptx_unrolled_trips(const struct ir_func *fn, uint32_t number)
{
    const struct ir_block *block = ir_block_at(fn, number);
    if (block->latch != number)
        return 0;
    VEC_FOR_EACH (counter, block->phis) {
        const ir_ref *inputs = ir_at(fn, *counter)->inputs;
        uint64_t count = ir_at(fn, inputs[0])->imm, repeats;
        for (unsigned trips = 1; ir_at(fn, inputs[0])->op == OP_CONST && trips <= MAX_TRIPS; trips++) {
            if (!evaluate(fn, block->condition, *counter, count, 0, &repeats) ||
                !evaluate(fn, inputs[1], *counter, count, 0, &count))
                break;
            if (!repeats)
                return trips * block->insts.count <= MAX_UNROLLED_SIZE ? trips : 0;
        }
    }
    return 0;
}

/* ---- A small loop that only reads takes its trips in batches, so that many loads are under way at once.
 * ---- */

static bool mostly_waits_for_loads(const struct ir_func *fn, const struct ir_block *block)
{
    unsigned loads = 0;
    VEC_FOR_EACH (ref, block->insts) {
        const struct ir_inst *inst = ir_at(fn, *ref);
        if (!ir_is_pure(inst) && (inst->op != OP_LOAD || inst->access.is_volatile))
            return false;
        loads += inst->op == OP_LOAD && ir_type_of(fn, inst->args[0]) == IR_I64;
    }
    return loads && loads <= MAX_BATCHED_LOADS && block->insts.count <= MAX_BATCHED_SIZE;
}

bool ptx_write_batch_test(struct ptx_writer *w, uint32_t number)
{
    const struct ir_func *fn = w->fn;
    const struct ir_block *block = ir_block_at(fn, number);
    const struct ir_inst *test = ir_at(fn, block->condition);
    if (block->latch != number || (test->op != OP_LT_S && test->op != OP_LT_U && test->op != OP_LE_S) ||
        !is_invariant(fn, test->args[1], number) || !mostly_waits_for_loads(fn, block))
        return false;
    VEC_FOR_EACH (counter, block->phis) {
        const struct ir_inst *phi = ir_at(fn, *counter), *next = ir_at(fn, phi->inputs[1]);
        const struct ir_inst *step = ir_at(fn, next->args[1]);
        if (phi->type != IR_I32 || next->op != OP_ADD || next->args[0] != *counter || step->op != OP_CONST ||
            step->imm > INT32_MAX || (test->args[0] != *counter && test->args[0] != phi->inputs[1]))
            continue;
        /* The counter only rises, so the test of the batch's last trip but one stands for those before it. */
        char kind = test->op == OP_LT_U ? 'u' : 's';
        unsigned steps = PTX_BATCH_TRIPS - 1 - (test->args[0] == *counter);
        ptx_line(w, "cvt.%c64.%c32 %%x0, %s", kind, kind,
                 ptx_register(IR_I32, w->values[*counter].number + 1).text);
        ptx_line(w, "cvt.%c64.%c32 %%x1, %s", kind, kind, OPERAND(test->args[1]));
        ptx_line(w, "add.s64 %%x0, %%x0, %" PRIu64, steps * step->imm);
        ptx_line(w, "setp.%s.s64 %%q, %%x0, %%x1", test->op == OP_LE_S ? "le" : "lt");
        return true;
    }
    return false;
}
