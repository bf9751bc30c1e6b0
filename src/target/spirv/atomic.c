/* Atomics, as relaxed ones between fences. What the device cannot do in one step, it does by compare and
 * swap. */
#include "target/spirv/lower.h"

static ir_ref as(const struct lowering *l, struct ir_builder *b, struct ir_inst inst, enum ir_atomic atomic,
                 ir_ref first, ir_ref second)
{
    inst.type = inst.access.size == 8 ? IR_I64 : IR_I32;
    if (atomic == IR_ATOMIC_STORE)
        inst.type = IR_VOID;
    inst.access.atomic = atomic & 15;
    inst.args[1] = first;
    inst.args[2] = second;
    return access_directly(l, b, inst);
}

/* What it leaves in memory. */
static ir_ref updated(struct ir_builder *b, struct ir_inst inst, ir_ref old)
{
    ir_ref operand = inst.args[1];
    switch (inst.access.atomic) {
    case IR_ATOMIC_LOAD: return old;
    case IR_ATOMIC_STORE:
    case IR_ATOMIC_EXCHANGE: return operand;
    case IR_ATOMIC_COMPARE_SWAP: return ir_select(b, ir_binary(b, OP_EQ, old, operand), inst.args[2], old);
    case IR_ATOMIC_WRAP_INC: {
        ir_ref more = ir_with_const(b, OP_ADD, old, 1), zero = ir_const(b, ir_type_of(b->fn, old), 0);
        return ir_select(b, ir_binary(b, OP_LT_U, old, operand), more, zero);
    }
    case IR_ATOMIC_WRAP_DEC: return ir_binary(b, OP_MIN_U, ir_with_const(b, OP_SUB, old, 1), operand);
    default: return ir_binary(b, ir_atomic_op(inst.access.atomic), old, operand);
    }
}

static ir_ref update_privately(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    struct ir_inst load = {
        .op = OP_LOAD, .type = inst.access.size == 8 ? IR_I64 : IR_I32, .args = {inst.args[0]}};
    load.access = inst.access;
    ir_ref old = lower_access(l, b, load);
    struct ir_inst store = {.op = OP_STORE, .args = {inst.args[0], IR_NONE, updated(b, inst, old)}};
    store.access = inst.access;
    lower_access(l, b, store);
    return old;
}

/* The part of a cell that the operation is about. */
static ir_ref part_of(struct ir_builder *b, struct ir_inst inst, ir_ref cell)
{
    if (ir_element_bits(ir_type_of(b->fn, cell)) == 8U * inst.access.size)
        return cell;
    return ir_word(b, shifted(b, OP_SHR_U, cell, bit_position(b, inst.args[0], 8)), 0);
}

static ir_ref update_by_swapping(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    struct ir_inst whole = inst;
    whole.access.size = (uint8_t)MAX(inst.access.size, cell_size(l, inst.access));
    ir_ref first = as(l, b, whole, IR_ATOMIC_LOAD, IR_NONE, IR_NONE);
    if (inst.access.atomic == IR_ATOMIC_LOAD)
        return part_of(b, inst, first);

    ir_begin_loop(b);
    ir_ref expected = ir_loop_phi(b, first), old = part_of(b, inst, expected), wanted = updated(b, inst, old);
    if (old != expected) {
        ir_ref change = ir_convert(b, OP_ZEXT, IR_I64, ir_binary(b, OP_XOR, old, wanted));
        wanted = ir_binary(b, OP_XOR, expected, shifted(b, OP_SHL, change, bit_position(b, inst.args[0], 8)));
    }
    ir_ref found = as(l, b, whole, IR_ATOMIC_COMPARE_SWAP, expected, wanted);
    ir_close_phi(b, expected, found);
    ir_end_loop(b, ir_binary(b, OP_NE, found, expected));
    return ir_exit_phi(b, old);
}

/* A fault's low word is never 0, so the first work-item to write that also writes the high one. */
static void report_fault_in_words(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    ir_ref fault = inst.args[1], zero = ir_i32(b, 0);
    inst.access.size = 4;
    ir_ref old = as(l, b, inst, IR_ATOMIC_COMPARE_SWAP, zero, ir_word(b, fault, 0));
    struct ir_if branch = ir_begin_if(b, ir_binary(b, OP_EQ, old, zero), IR_EITHER_ARM);
    inst.args[0] = ir_with_const(b, OP_ADD, inst.args[0], 4);
    as(l, b, inst, IR_ATOMIC_STORE, ir_word(b, fault, 1), IR_NONE);
    ir_end_if(b, &branch);
}

ir_ref lower_atomic(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    if (inst.access.space == IR_SPACE_PRIVATE)
        return update_privately(l, b, inst);
    if (!l->features.has_int64_atomics && is_fault_address(b->fn, inst.args[0])) {
        report_fault_in_words(l, b, inst);
        return IR_NONE;
    }
    /* Vulkan has no sequential consistency. A full fence before an acquire keeps it after an earlier release.
     */
    struct ir_inst fence = {.op = OP_FENCE,
                            .access = {.order = IR_ACQUIRE_RELEASE, .scope = inst.access.scope}};
    unsigned order = inst.access.order, atomic = inst.access.atomic;
    inst.access.order = IR_RELAXED;
    if (order != IR_RELAXED)
        ir_emit(b, fence);
    bool wraps = atomic == IR_ATOMIC_WRAP_INC || atomic == IR_ATOMIC_WRAP_DEC;
    ir_ref old = wraps || inst.access.size < cell_size(l, inst.access) ? update_by_swapping(l, b, inst)
                                                                       : access_directly(l, b, inst);
    fence.access.order = IR_ACQUIRE;
    if (order & IR_ACQUIRE)
        ir_emit(b, fence);
    return old;
}
