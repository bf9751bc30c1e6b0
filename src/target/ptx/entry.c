/* An entry's name, declarations and control flow, and what it asks of the launch. */
#include "target/ptx/writer.h"

#include <assert.h>
#include <string.h>

enum { PARAMETER_LIMIT = 4096, PARAMETER_ALIGNMENT = 16, SEGMENT_ALIGNMENT = 256 };

void ptx_write_header(struct text *module)
{
    text_printf(module,
                ".version 6.3\n.target sm_%d\n.address_size 64\n\n.extern .shared .align %d .b8 group[];\n",
                PTX_LEAST_CAPABILITY, SEGMENT_ALIGNMENT);
}

/* The prefix keeps it from PTX's own words and ours. Any byte that is not plain becomes $ and two digits. */
static const char *entry_name(struct arena *arena, const struct ptx_options *options)
{
    char *escaped = ARENA_ARRAY(arena, char, 3 * strlen(options->name) + 1), *end = escaped;
    for (const unsigned char *c = (const unsigned char *)options->name; *c; c++) {
        if (*c == '_' || (*c >= '0' && *c <= '9') || (*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z'))
            *end++ = (char)*c;
        else
            end = stpcpy(end, ptx_word("$%02x", *c).text);
    }
    return options->name_number ? arena_printf(arena, "hy%u_%s", options->name_number, escaped)
                                : arena_printf(arena, "hy_%s", escaped);
}

static void number_registers(struct ptx_writer *w, uint32_t counts[PTX_CLASS_COUNT])
{
    VEC_FOR_EACH (block, w->fn->blocks) {
        VEC_FOR_EACH (phi, block->phis) {
            uint32_t *count = &counts[ptx_class_of(ir_type_of(w->fn, *phi))];
            w->values[*phi].number = *count;
            *count += 2;
        }
        VEC_FOR_EACH (ref, block->insts)
            if (ir_type_of(w->fn, *ref) != IR_VOID)
                w->values[*ref].number = counts[ptx_class_of(ir_type_of(w->fn, *ref))]++;
    }
}

static void write_declarations(struct ptx_writer *w)
{
    const struct ir_kernel *kernel = w->fn->kernel;
    uint32_t counts[PTX_CLASS_COUNT] = {0}, items = w->options->group_items;
    number_registers(w, counts);
    text_printf(w->out, "\n.visible .entry %s(.param .align 8 .b8 launch[%zu]", w->entry.name,
                sizeof(struct ptx_launch));
    if (w->entry.kernarg_size)
        text_printf(w->out, ", .param .align %d .b8 kernarg[%u]", PARAMETER_ALIGNMENT, w->entry.kernarg_size);
    text_printf(w->out, ")\n.%s %u\n{\n", items ? "reqntid" : "maxntid", items ? items : GPU_MAX_GROUP_ITEMS);
    if (kernel->private_size || kernel->private_escapes)
        ptx_line(w, ".local .align %u .b8 private[%u]", MAX(kernel->private_alignment, 16),
                 MAX(kernel->private_size, 1));
    ptx_line(w, ".reg .pred %%q, %%p<%u>", counts[PTX_PREDICATE] + 1);
    ptx_line(w, ".reg .b16 %%h");
    ptx_line(w, ".reg .b32 %%group, %%private, %%t<2>, %%e<4>, %%m<%u>, %%r<%u>", w->mask_count,
             counts[PTX_WORD] + 1);
    ptx_line(w, ".reg .b64 %%x<3>, %%y<2>, %%d<%u>", counts[PTX_LONG] + 1);
    ptx_line(w, "mov.u32 %%group, group");
    ptx_line(w, "mov.u32 %%private, %s", kernel->private_size || kernel->private_escapes ? "private" : "0");
}

static void write_query(struct ptx_writer *w, ir_ref ref, unsigned query)
{
    switch (query) {
    case IR_Q_LOCAL_ID: ptx_line(w, "mov.u32 %s, %%tid.x", OPERAND(ref)); break;
    case IR_Q_KERNARG_BASE:
        ptx_line(w, "ld.param.b64 %s, [launch+%zu]", OPERAND(ref), offsetof(struct gpu_launch, kernarg));
        break;
    case IR_Q_GROUP_BASE:
        ptx_line(w, "cvta.shared.u64 %%x0, group");
        ptx_line(w, "add.s64 %s, %%x0, %u", OPERAND(ref), w->entry.group_at);
        break;
    case IR_Q_PRIVATE_BASE: ptx_line(w, "cvta.local.u64 %s, private", OPERAND(ref)); break;
    default:
        assert(query - IR_Q_GROUP_ID < 3);
        ptx_line(w, "mov.u32 %s, %%ctaid.%c", OPERAND(ref), "xyz"[query - IR_Q_GROUP_ID]);
    }
}

static void write_clock(struct ptx_writer *w, ir_ref ref)
{
    w->entry.reads_clock = true;
    ptx_line(w, "mov.u64 %%x0, %%globaltimer");
    ptx_line(w, "ld.param.b64 %%x1, [launch+%zu]", offsetof(struct ptx_launch, clock_scale));
    ptx_line(w, "ld.param.b64 %%x2, [launch+%zu]", offsetof(struct ptx_launch, clock_offset));
    ptx_line(w, "mad.hi.u64 %s, %%x0, %%x1, %%x2", OPERAND(ref));
}

static void write_instruction(struct ptx_writer *w, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    switch (inst->op) {
    case OP_NOP: break;
    case OP_UNDEF:
    case OP_CONST:
        if (inst->type == IR_BOOL)
            ptx_line(w, "mov.pred %s, %d", OPERAND(ref), inst->op == OP_CONST && inst->imm);
        break;
    case OP_QUERY: write_query(w, ref, (unsigned)inst->imm); break;
    case OP_FIELD:
        ptx_line(w, "ld.param.%s %s, [launch+%u]", ptx_type(inst->type, 'b'), OPERAND(ref),
                 (unsigned)inst->imm);
        break;
    case OP_CLOCK: write_clock(w, ref); break;
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
    case OP_FENCE: ptx_write_memory(w, ref); break;
    case OP_BARRIER:
    case OP_BALLOT:
    case OP_SHUFFLE: ptx_write_convergent(w, ref); break;
    default: ptx_write_arithmetic(w, ref);
    }
}

/* A phi reads its input register only as its block begins, so that may be set on a path that goes elsewhere.
 */
static void write_phi_inputs(struct ptx_writer *w, uint32_t from, uint32_t to)
{
    const struct ir_block *block = ir_block_at(w->fn, to);
    VEC_FOR_EACH (ref, block->phis) {
        const struct ir_inst *phi = ir_at(w->fn, *ref);
        ir_ref input = phi->inputs[ir_pred_index(block, from)];
        if (!ir_is_undef(w->fn, input))
            ptx_line(w, "mov.%s %s, %s", ptx_type(phi->type, 'b'),
                     ptx_register(phi->type, w->values[*ref].number + 1).text, OPERAND(input));
    }
}

static void write_exit(struct ptx_writer *w, uint32_t number)
{
    const struct ir_block *block = ir_block_at(w->fn, number);
    for (unsigned i = 0; i < ir_succ_count(block); i++)
        write_phi_inputs(w, number, block->succs[i]);
    ptx_write_next_masks(w, number);
    bool is_inverted = block->exit == IR_EXIT_BRANCH && block->succs[0] == number + 1;
    uint32_t last = block->succs[block->exit == IR_EXIT_BRANCH && !is_inverted];
    if (block->exit == IR_EXIT_BRANCH)
        ptx_line(w, "@%s%s bra $B%u", is_inverted ? "!" : "", OPERAND(block->condition),
                 block->succs[is_inverted]);
    if (block->exit == IR_EXIT_RETURN)
        ptx_line(w, "ret");
    else if (last != number + 1)
        ptx_line(w, "bra $B%u", last);
}

static void write_contents(struct ptx_writer *w, const struct ir_block *block)
{
    VEC_FOR_EACH (phi, block->phis) {
        ir_type type = ir_type_of(w->fn, *phi);
        ptx_line(w, "mov.%s %s, %s", ptx_type(type, 'b'), OPERAND(*phi),
                 ptx_register(type, w->values[*phi].number + 1).text);
    }
    VEC_FOR_EACH (ref, block->insts)
        write_instruction(w, *ref);
}

static void write_trips(struct ptx_writer *w, uint32_t number, unsigned count)
{
    const struct ir_block *block = ir_block_at(w->fn, number);
    for (unsigned trip = 0; trip < count; trip++) {
        write_contents(w, block);
        write_phi_inputs(w, number, number);
    }
    write_phi_inputs(w, number, block->succs[1]);
}

static void write_block(struct ptx_writer *w, uint32_t number)
{
    const struct ir_block *block = ir_block_at(w->fn, number);
    unsigned trips = ptx_unrolled_trips(w->fn, number);
    text_printf(w->out, "$B%u:\n", number);
    if (trips) {
        write_trips(w, number, trips);
    } else if (ptx_write_batch_test(w, number)) {
        ptx_line(w, "@!%%q bra $R%u", number);
        write_trips(w, number, PTX_BATCH_TRIPS);
        ptx_line(w, "@%s bra $B%u", OPERAND(block->condition), number);
        text_printf(w->out, "\tbra $B%u;\n$R%u:\n", block->succs[1], number);
        write_trips(w, number, 1);
        ptx_line(w, "@%s bra $R%u", OPERAND(block->condition), number);
    } else {
        write_contents(w, block);
        write_exit(w, number);
    }
}

struct ptx_entry ptx_write_entry(struct gpu_program program, const struct ptx_options *options,
                                 struct text *module)
{
    const struct ir_func *fn = program.fn;
    ptx_step_pointers(program.fn);
    bool fits =
        round_up(sizeof(struct ptx_launch), PARAMETER_ALIGNMENT) + options->kernarg_size <= PARAMETER_LIMIT;
    struct ptx_writer w = {.fn = fn,
                           .options = options,
                           .entry = {.name = entry_name(fn->arena, options),
                                     .kernarg_size = fits ? options->kernarg_size : 0,
                                     .group_at = (uint32_t)round_up(program.scratch_size, SEGMENT_ALIGNMENT)},
                           .out = module,
                           .values = ARENA_ARRAY(fn->arena, struct ptx_value, fn->insts.count)};
    ptx_plan_lanes(&w);
    ptx_plan_memory(&w);
    ptx_plan_arithmetic(&w);
    write_declarations(&w);
    ptx_write_first_mask(&w);
    for (uint32_t number = 0; number < fn->blocks.count; number++)
        write_block(&w, number);
    text_puts(module, "}\n");
    return w.entry;
}
