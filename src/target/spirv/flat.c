/* Flat addresses. Vulkan's pointers reach only buffers, so group and private memory get windows in a part of
 * the address space that no processor maps, and a flat access tests its address for those that are in use. */
#include "target/spirv/lower.h"

enum { GROUP_WINDOW = 0x48590001, PRIVATE_WINDOW = 0x48590003 }; /* the high words */
enum { SEGMENT_ALIGNMENT_LOG2 = 4 };

ir_ref lower_address_source(struct ir_builder *b, struct ir_inst inst)
{
    if (inst.op == OP_QUERY && (inst.imm == IR_Q_GROUP_BASE || inst.imm == IR_Q_PRIVATE_BASE))
        return ir_const(b, IR_I64,
                        (uint64_t)(inst.imm == IR_Q_GROUP_BASE ? GROUP_WINDOW : PRIVATE_WINDOW) << 32);
    if (inst.op == OP_QUERY && inst.imm == IR_Q_KERNARG_BASE)
        inst = (struct ir_inst){.op = OP_FIELD, .type = IR_I64, .imm = offsetof(struct gpu_launch, kernarg)};
    ir_ref value = ir_emit(b, inst);
    if (inst.op == OP_FIELD &&
        (inst.imm == offsetof(struct gpu_launch, kernarg) || inst.imm == offsetof(struct gpu_launch, data)))
        ir_assume(b, value, (struct ir_range){INT64_MIN, INT64_MAX, SEGMENT_ALIGNMENT_LOG2});
    return value;
}

static ir_ref access_in(const struct lowering *l, struct ir_builder *b, struct ir_inst inst,
                        enum ir_space space)
{
    inst.access.space = space;
    if (is_in_array(inst.access))
        inst.args[0] = ir_word(b, inst.args[0], 0);
    return inst.op == OP_ATOMIC ? lower_atomic(l, b, inst) : lower_access(l, b, inst);
}

/* Tries the windows from that of `space` on. */
static ir_ref dispatch(const struct lowering *l, struct ir_builder *b, struct ir_inst inst,
                       enum ir_space space)
{
    if (space == IR_SPACE_GLOBAL)
        return access_in(l, b, inst, space);
    bool is_group = space == IR_SPACE_GROUP;
    enum ir_space next = is_group ? IR_SPACE_PRIVATE : IR_SPACE_GLOBAL;
    if (!(is_group ? l->flat_reaches_group : l->flat_reaches_private))
        return dispatch(l, b, inst, next);
    ir_ref is_inside =
        ir_with_const(b, OP_EQ, ir_word(b, inst.args[0], 1), is_group ? GROUP_WINDOW : PRIVATE_WINDOW);
    if (ir_at(b->fn, is_inside)->op == OP_CONST)
        return ir_is_const(b->fn, is_inside, true) ? access_in(l, b, inst, space)
                                                   : dispatch(l, b, inst, next);

    struct ir_if branch = ir_begin_if(b, is_inside, IR_EITHER_ARM);
    ir_ref inside = access_in(l, b, inst, space);
    ir_begin_else(b, &branch);
    ir_ref outside = dispatch(l, b, inst, next);
    ir_end_if(b, &branch);
    return inst.type == IR_VOID ? IR_NONE : ir_merge(b, inside, outside);
}

ir_ref lower_memory(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    inst.args[0] = ir_with_const(b, OP_ADD, inst.args[0], inst.imm);
    inst.imm = 0;
    return inst.access.space == IR_SPACE_FLAT ? dispatch(l, b, inst, IR_SPACE_GROUP)
                                              : access_in(l, b, inst, inst.access.space);
}
