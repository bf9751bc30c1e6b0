#include "simt/lanes.h"

ir_ref lanes_splat(struct lanes lanes, ir_ref x)
{
    ir_type type = ir_type_of(lanes.b->fn, x);
    if (ir_is_vector(type) || lanes.count == 1)
        return x;
    bool is_split = lanes_are_split(lanes, ir_vector(type, lanes.count));
    ir_ref splat = ir_emit(
        lanes.b,
        (struct ir_inst){.op = OP_SPLAT, .type = ir_vector(type, lanes.count >> is_split), .args = {x}});
    return is_split ? lanes_concat(lanes.b, splat, splat) : splat;
}

/* A scalar is its own half. */
ir_ref lanes_half(struct ir_builder *b, ir_ref x, unsigned which)
{
    ir_type type = ir_type_of(b->fn, x);
    if (!ir_is_vector(type))
        return x;
    return ir_emit(
        b, (struct ir_inst){
               .op = OP_HALF, .type = ir_vector(type, ir_lanes(type) / 2), .args = {x}, .imm = which});
}

ir_ref lanes_concat(struct ir_builder *b, ir_ref low, ir_ref high)
{
    ir_type type = ir_type_of(b->fn, low);
    return ir_emit(b, (struct ir_inst){
                          .op = OP_CONCAT, .type = ir_vector(type, 2 * ir_lanes(type)), .args = {low, high}});
}

ir_ref lanes_ramp(struct lanes lanes, ir_type element, uint64_t first, uint64_t step)
{
    uint64_t values[IR_MAX_LANES];
    for (unsigned lane = 0; lane < lanes.count; lane++)
        values[lane] = first + lane * step;
    return ir_lane_consts(lanes.b, ir_vector(element, lanes.count), values);
}

ir_ref emit_access(struct ir_builder *b, struct ir_inst inst)
{
    if (sign_extend(inst.imm, 31) != (int64_t)inst.imm) {
        inst.args[0] = ir_with_const(b, OP_ADD, inst.args[0], inst.imm);
        inst.imm = 0;
    }
    return ir_emit(b, inst);
}

static ir_ref emit_whole(struct ir_builder *b, struct ir_inst inst)
{
    return inst.access.size ? emit_access(b, inst) : ir_emit(b, inst);
}

ir_ref lanes_emit(struct lanes lanes, struct ir_inst inst)
{
    struct ir_builder *b = lanes.b;
    unsigned first = inst.access.size ? 1 : 0, count = ir_op_info[inst.op].arg_count;
    bool is_vector = false;
    for (unsigned i = first; i < count; i++)
        is_vector |= ir_is_vector(ir_type_of(b->fn, inst.args[i]));
    if (!is_vector)
        return ir_emit(b, inst);

    ir_type type = inst.type == IR_VOID ? IR_VOID : ir_vector(inst.type, lanes.count);
    bool is_split = lanes_are_split(lanes, type);
    for (unsigned i = first; i < count; i++)
        if (inst.args[i]) {
            inst.args[i] = lanes_splat(lanes, inst.args[i]);
            is_split |= lanes_are_split(lanes, ir_type_of(b->fn, inst.args[i]));
        }
    inst.type = type;
    if (!is_split)
        return emit_whole(b, inst);

    ir_ref halves[2];
    for (unsigned which = 0; which < 2; which++) {
        struct ir_inst half = inst;
        half.type = type == IR_VOID ? IR_VOID : ir_vector(type, lanes.count / 2);
        for (unsigned i = first; i < count; i++)
            half.args[i] = lanes_half(b, inst.args[i], which);
        halves[which] = emit_whole(b, half);
    }
    return type == IR_VOID ? IR_NONE : lanes_concat(b, halves[0], halves[1]);
}

ir_ref lanes_binary(struct lanes lanes, enum ir_op op, ir_ref x, ir_ref y)
{
    ir_type type = ir_op_info[op].flags & OPF_COMPARES ? IR_BOOL : ir_element(ir_type_of(lanes.b->fn, x));
    return lanes_emit(lanes, (struct ir_inst){.op = op, .type = type, .args = {x, y}});
}

ir_ref lanes_with_const(struct lanes lanes, enum ir_op op, ir_ref x, uint64_t bits)
{
    return lanes_binary(lanes, op, x, ir_const(lanes.b, ir_element(ir_type_of(lanes.b->fn, x)), bits));
}

ir_ref lanes_convert(struct lanes lanes, enum ir_op op, ir_type element, ir_ref x)
{
    if (ir_element(ir_type_of(lanes.b->fn, x)) == element)
        return x;
    return lanes_emit(lanes, (struct ir_inst){.op = op, .type = element, .args = {x}});
}

ir_ref lanes_select(struct lanes lanes, ir_ref condition, ir_ref if_true, ir_ref if_false)
{
    const struct ir_func *fn = lanes.b->fn;
    ir_type type = ir_type_of(fn, if_true);
    if (ir_is_undef(fn, if_true) || ir_is_undef(fn, if_false))
        return ir_is_undef(fn, if_true) ? if_false : if_true;
    if (ir_element(type) != IR_BOOL)
        return lanes_emit(lanes, (struct ir_inst){.op = OP_SELECT,
                                                  .type = ir_element(type),
                                                  .args = {condition, if_true, if_false}});
    if (ir_is_vector(type) || ir_is_vector(ir_type_of(fn, condition)) ||
        ir_is_vector(ir_type_of(fn, if_false))) {
        condition = lanes_splat(lanes, condition);
        if_true = lanes_splat(lanes, if_true);
        if_false = lanes_splat(lanes, if_false);
    }
    return ir_select(lanes.b, condition, if_true, if_false);
}

ir_ref lanes_test(struct ir_builder *b, enum ir_op op, ir_ref mask)
{
    if (!ir_is_vector(ir_type_of(b->fn, mask)))
        return mask;
    return ir_emit(b, (struct ir_inst){.op = op, .type = IR_BOOL, .args = {mask}});
}

ir_ref lanes_bits(struct lanes lanes, ir_ref mask)
{
    if (ir_is_vector(ir_type_of(lanes.b->fn, mask)))
        return ir_emit(lanes.b, (struct ir_inst){.op = OP_MASK_BITS, .type = IR_I32, .args = {mask}});
    ir_ref all = ir_i32(lanes.b, low_bits(lanes.count));
    return ir_select(lanes.b, mask, all, ir_i32(lanes.b, 0));
}

static struct ir_access scratch_access(ir_type type)
{
    uint8_t size = (uint8_t)(ir_element_bits(type) / 8);
    return (struct ir_access){.space = IR_SPACE_SCRATCH, .size = size, .alignment = size};
}

ir_ref lanes_load(struct lanes lanes, ir_type type, ir_ref base, uint64_t offset)
{
    if (!lanes_are_split(lanes, type))
        return emit_access(
            lanes.b,
            (struct ir_inst){
                .op = OP_LOAD, .type = type, .args = {base}, .imm = offset, .access = scratch_access(type)});
    ir_type half = ir_vector(type, lanes.count / 2);
    ir_ref low = lanes_load(lanes, half, base, offset);
    return lanes_concat(lanes.b, low, lanes_load(lanes, half, base, offset + 4 * (uint64_t)lanes.count));
}

void lanes_store(struct lanes lanes, ir_ref value, ir_ref base, uint64_t offset)
{
    ir_type type = ir_type_of(lanes.b->fn, value);
    if (!lanes_are_split(lanes, type)) {
        emit_access(lanes.b, (struct ir_inst){.op = OP_STORE,
                                              .args = {base, IR_NONE, value},
                                              .imm = offset,
                                              .access = scratch_access(type)});
        return;
    }
    for (unsigned which = 0; which < 2; which++)
        lanes_store(lanes, lanes_half(lanes.b, value, which), base,
                    offset + 4 * (uint64_t)lanes.count * which);
}

ir_ref lanes_merge(struct lanes lanes, ir_ref from_then, ir_ref from_else)
{
    struct ir_builder *b = lanes.b;
    if (from_then == from_else || !lanes_are_split(lanes, ir_type_of(b->fn, from_then)))
        return ir_merge(b, from_then, from_else);
    ir_ref halves[2];
    for (unsigned which = 0; which < 2; which++) {
        ir_ref half = lanes_half(b, from_then, which);
        halves[which] = ir_merge(b, half, lanes_half(b, from_else, which));
    }
    return lanes_concat(b, halves[0], halves[1]);
}

ir_ref lanes_loop_phi(struct lanes lanes, ir_ref initial)
{
    struct ir_builder *b = lanes.b;
    if (!lanes_are_split(lanes, ir_type_of(b->fn, initial)))
        return ir_loop_phi(b, initial);
    ir_ref low = ir_loop_phi(b, lanes_half(b, initial, 0));
    return lanes_concat(b, low, ir_loop_phi(b, lanes_half(b, initial, 1)));
}

void lanes_close_phi(struct lanes lanes, ir_ref phi, ir_ref next)
{
    struct ir_builder *b = lanes.b;
    if (!lanes_are_split(lanes, ir_type_of(b->fn, phi))) {
        ir_close_phi(b, phi, next);
        return;
    }
    for (unsigned which = 0; which < 2; which++) {
        ir_ref half = lanes_half(b, phi, which);
        ir_close_phi(b, half, lanes_half(b, next, which));
    }
}
