/* What must be done one lane at a time. The vectors go to arrays in the frame, and a loop visits the lanes
 * that are on, lowest first. */
#include "simt/widener.h"

enum lane_array { INDEX_ARRAY, FIRST_ARRAY, SECOND_ARRAY, RESULT_ARRAY };

static uint64_t array_offset(enum lane_array array)
{
    return FRAME_LANE_ARRAYS + (uint64_t)LANE_ARRAY_SIZE * array;
}

static bool is_vector(const struct widener *w, ir_ref wide)
{
    return ir_is_vector(ir_type_of(w->b->fn, wide));
}

static void put_in_array(struct widener *w, enum lane_array array, ir_ref wide)
{
    if (is_vector(w, wide))
        lanes_store(w->lanes, wide, w->frame, array_offset(array));
}

static ir_ref element_base(struct widener *w, ir_type type, ir_ref lane)
{
    ir_ref bytes =
        ir_with_const(w->b, OP_MUL, ir_convert(w->b, OP_ZEXT, IR_I64, lane), ir_element_bits(type) / 8);
    return ir_binary(w->b, OP_ADD, w->frame, bytes);
}

static ir_ref lane_of(struct widener *w, enum lane_array array, ir_ref wide, ir_ref lane)
{
    if (!is_vector(w, wide))
        return wide;
    ir_type element = ir_element(ir_type_of(w->b->fn, wide));
    return lanes_load(w->lanes, element, element_base(w, element, lane), array_offset(array));
}

ir_ref last_active_lane(struct widener *w, ir_ref vector, ir_ref mask)
{
    put_in_array(w, FIRST_ARRAY, vector);
    ir_ref lane = ir_with_const(w->b, OP_XOR, ir_unary(w->b, OP_CLZ, lanes_bits(w->lanes, mask)), 31);
    return lane_of(w, FIRST_ARRAY, vector, lane);
}

static ir_ref updated_value(struct ir_builder *b, enum ir_atomic atomic, ir_ref old, ir_ref x, ir_ref y)
{
    switch (atomic) {
    case IR_ATOMIC_EXCHANGE: return x;
    case IR_ATOMIC_COMPARE_SWAP: return ir_select(b, ir_binary(b, OP_EQ, old, x), y, old);
    case IR_ATOMIC_WRAP_INC: {
        ir_ref more = ir_with_const(b, OP_ADD, old, 1), zero = ir_const(b, ir_type_of(b->fn, old), 0);
        return ir_select(b, ir_binary(b, OP_LT_U, old, x), more, zero);
    }
    /* From 0 the difference wraps, and so exceeds x too. */
    case IR_ATOMIC_WRAP_DEC: return ir_binary(b, OP_MIN_U, ir_with_const(b, OP_SUB, old, 1), x);
    default: return ir_binary(b, ir_atomic_op(atomic), old, x);
    }
}

/* Only this thread can reach the group's memory, so there a load and a store do. */
static ir_ref scalar_atomic(struct ir_builder *b, struct ir_inst inst)
{
    if (inst.access.space != IR_SPACE_GROUP)
        return emit_access(b, inst);
    struct ir_inst plain = {
        .op = OP_LOAD, .type = inst.type, .args = {inst.args[0]}, .imm = inst.imm, .access = inst.access};
    ir_ref old = emit_access(b, plain);
    plain.op = OP_STORE;
    plain.type = IR_VOID;
    plain.args[2] = updated_value(b, inst.access.atomic, old, inst.args[1], inst.args[2]);
    emit_access(b, plain);
    return old;
}

/* Leaves the old values in the result array, if they are wanted. */
static void atomic_on_lanes(struct widener *w, ir_ref ref, unsigned slice, ir_ref lanes_on, bool wants_result)
{
    struct ir_builder *b = w->b;
    struct ir_inst inst = *ir_at(w->item, ref);
    struct place place = base_of(w, ref, slice);
    ir_ref operands[] = {index_of(w, ref, slice), value_at(w, inst.args[1], slice),
                         value_at(w, inst.args[2], slice)};
    for (unsigned i = 0; i < COUNT_OF(operands); i++)
        put_in_array(w, i, operands[i]);

    bool loops = w->lanes.count > 1;
    if (loops)
        ir_begin_loop(b);
    ir_ref left = loops ? ir_loop_phi(b, lanes_on) : ir_i32(b, 1), lane = ir_unary(b, OP_CTZ, left);
    for (unsigned i = 0; i < COUNT_OF(operands); i++)
        inst.args[i] = lane_of(w, i, operands[i], lane);
    inst.args[0] = add_index(w, w->plan->values[ref].address, place.base, inst.args[0]);
    inst.imm = (uint64_t)place.offset;
    ir_ref old = scalar_atomic(b, inst);
    if (wants_result)
        lanes_store(w->lanes, old, element_base(w, inst.type, lane), array_offset(RESULT_ARRAY));
    if (loops) {
        ir_ref rest = ir_binary(b, OP_AND, left, ir_with_const(b, OP_SUB, left, 1));
        ir_close_phi(b, left, rest);
        ir_end_loop(b, ir_with_const(b, OP_NE, rest, 0));
    }
}

void widen_atomic(struct widener *w, ir_ref ref)
{
    bool wants_result = w->plan->values[ref].last_use != 0;
    struct slices results = {0};
    for (unsigned s = 0; s < w->slice_count; s++) {
        ir_ref lanes_on = lanes_bits(w->lanes, mask_at(w, &w->mask, s));
        struct ir_if guard = w->mask.is_full
                                 ? (struct ir_if){0}
                                 : ir_begin_if(w->b, ir_with_const(w->b, OP_NE, lanes_on, 0), IR_EITHER_ARM);
        atomic_on_lanes(w, ref, s, lanes_on, wants_result);
        if (!w->mask.is_full)
            ir_end_if(w->b, &guard);
        if (wants_result)
            results.at[s] = lanes_load(w->lanes, ir_vector(ir_type_of(w->item, ref), w->lanes.count),
                                       w->frame, array_offset(RESULT_ARRAY));
    }
    if (wants_result)
        define_value(w, ref, &results);
}
