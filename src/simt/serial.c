/* What must be done one lane at a time. The vectors go to arrays in the frame, and a loop visits the lanes
 * that are on, lowest first. */
#include "simt/widener.h"

enum { UNROLLED_LANES = 8 };

enum lane_array { INDEX_ARRAY, FIRST_ARRAY, SECOND_ARRAY, RESULT_ARRAY };

static uint64_t array_offset(enum lane_array array)
{
    return FRAME_LANE_ARRAYS + (uint64_t)LANE_ARRAY_SIZE * array;
}

static bool is_vector(const struct widener *w, ir_ref wide)
{
    return ir_is_vector(ir_type_of(w->b->fn, wide));
}

static uint64_t slice_offset(const struct widener *w, enum lane_array array, ir_type element, unsigned slice)
{
    return array_offset(array) + (uint64_t)slice * w->lanes.count * ir_element_bits(element) / 8;
}

static ir_ref element_base(struct widener *w, ir_type type, ir_ref lane)
{
    ir_ref bytes =
        ir_with_const(w->b, OP_MUL, ir_convert(w->b, OP_ZEXT, IR_I64, lane), ir_element_bits(type) / 8);
    return ir_binary(w->b, OP_ADD, w->frame, bytes);
}

ir_ref last_active_lane(struct widener *w, ir_ref value, ir_ref mask)
{
    if (!is_vector(w, value))
        return value;
    ir_type element = ir_element(ir_type_of(w->b->fn, value));
    lanes_store(w->lanes, value, w->frame, array_offset(FIRST_ARRAY));
    ir_ref lane = ir_with_const(w->b, OP_XOR, ir_unary(w->b, OP_CLZ, lanes_bits(w->lanes, mask)), 31);
    return lanes_load(w->lanes, element, element_base(w, element, lane), array_offset(FIRST_ARRAY));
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

/* An atomic operation on its way through the lanes of all the wavefront's slices. */
struct visit {
    struct widener *w;
    struct ir_inst inst;
    const struct address *address;
    struct place place;
    bool has_whole_addresses; /* instead of indices */
    bool wants_result;
    ir_ref
        operands[3]; /* the index and the two values: scalars for all lanes, or IR_NONE if in their arrays */
    ir_type types[3];
    ir_ref total; /* if the lanes are combined into one operation: what has been so far */
};

static void set_operand(struct visit *v, enum lane_array array, const struct slices *values)
{
    struct widener *w = v->w;
    bool is_shared = !is_vector(w, values->at[0]);
    for (unsigned s = 1; s < w->slice_count; s++)
        is_shared &= values->at[s] == values->at[0];
    v->types[array] = ir_element(ir_type_of(w->b->fn, values->at[0]));
    v->operands[array] = is_shared ? values->at[0] : IR_NONE;
    for (unsigned s = 0; !is_shared && s < w->slice_count; s++)
        lanes_store(w->lanes, lanes_splat(w->lanes, values->at[s]), w->frame,
                    slice_offset(w, array, v->types[array], s));
}

static void set_addresses(struct visit *v, ir_ref ref)
{
    struct widener *w = v->w;
    struct slices indices = {0};
    v->place = base_of(w, ref, 0);
    for (unsigned s = 1; s < w->slice_count; s++) {
        struct place place = base_of(w, ref, s);
        v->has_whole_addresses |= place.base != v->place.base || place.offset != v->place.offset;
    }
    for (unsigned s = 0; s < w->slice_count; s++) {
        indices.at[s] = index_of(w, ref, s);
        if (v->has_whole_addresses) {
            struct place place = base_of(w, ref, s);
            indices.at[s] =
                add_index(w, v->address, ir_with_const(w->b, OP_ADD, place.base, (uint64_t)place.offset),
                          indices.at[s]);
        }
    }
    set_operand(v, INDEX_ARRAY, &indices);
}

/* Lane number `lane + extra` of the wavefront. */
static ir_ref operand_of(struct visit *v, enum lane_array array, ir_ref lane, unsigned extra)
{
    ir_type type = v->types[array];
    if (v->operands[array] || type == IR_VOID)
        return v->operands[array];
    return lanes_load(v->w->lanes, type, element_base(v->w, type, lane),
                      array_offset(array) + extra * ir_element_bits(type) / 8);
}

static ir_ref perform(struct visit *v, ir_ref index, ir_ref x, ir_ref y)
{
    struct ir_inst inst = v->inst;
    inst.args[0] = v->has_whole_addresses ? index : add_index(v->w, v->address, v->place.base, index);
    inst.args[1] = x;
    inst.args[2] = y;
    inst.imm = v->has_whole_addresses ? 0 : (uint64_t)v->place.offset;
    return scalar_atomic(v->w->b, inst);
}

static void visit_lane(struct visit *v, ir_ref lane, unsigned extra)
{
    struct widener *w = v->w;
    ir_ref x = operand_of(v, FIRST_ARRAY, lane, extra), old = v->total;
    if (v->total) {
        v->total = ir_binary(w->b, ir_atomic_op(v->inst.access.atomic), v->total, x);
    } else {
        ir_ref index = operand_of(v, INDEX_ARRAY, lane, extra);
        old = perform(v, index, x, operand_of(v, SECOND_ARRAY, lane, extra));
    }
    if (v->wants_result)
        lanes_store(w->lanes, old, element_base(w, v->inst.type, lane),
                    array_offset(RESULT_ARRAY) + extra * (uint64_t)v->inst.access.size);
}

static void visit_all_lanes(struct visit *v)
{
    struct ir_builder *b = v->w->b;
    unsigned count = v->w->slice_count * v->w->lanes.count, step = MIN(count, UNROLLED_LANES);
    ir_ref lane = ir_const(b, IR_I64, 0), total = IR_NONE;
    if (count > step) {
        ir_begin_loop(b);
        lane = ir_loop_phi(b, lane);
        total = v->total = v->total ? ir_loop_phi(b, v->total) : IR_NONE;
    }
    for (unsigned extra = 0; extra < step; extra++)
        visit_lane(v, lane, extra);
    if (total)
        ir_close_phi(b, total, v->total);
    if (count > step) {
        ir_ref next = ir_with_const(b, OP_ADD, lane, step);
        ir_close_phi(b, lane, next);
        ir_end_loop(b, ir_with_const(b, OP_NE, next, count));
    }
}

/* The lanes whose bits are set in `on`, which starts at lane number `first`. */
static void visit_some_lanes(struct visit *v, ir_ref on, unsigned first)
{
    struct ir_builder *b = v->w->b;
    ir_ref before = v->total;
    struct ir_if guard = ir_begin_if(b, ir_with_const(b, OP_NE, on, 0), IR_EITHER_ARM);
    ir_begin_loop(b);
    ir_ref left = ir_loop_phi(b, on), total = v->total = before ? ir_loop_phi(b, before) : IR_NONE;
    visit_lane(v, ir_unary(b, OP_CTZ, left), first);
    ir_ref rest = ir_binary(b, OP_AND, left, ir_with_const(b, OP_SUB, left, 1));
    ir_close_phi(b, left, rest);
    if (total)
        ir_close_phi(b, total, v->total);
    ir_end_loop(b, ir_with_const(b, OP_NE, rest, 0));
    ir_end_if(b, &guard);
    v->total = ir_merge(b, v->total, before);
}

static void visit_lanes(struct visit *v)
{
    struct widener *w = v->w;
    if (w->mask.is_full || (w->mask.has_a_lane && w->slice_count * w->lanes.count == 1)) {
        visit_all_lanes(v);
        return;
    }
    for (unsigned first = 0; first < w->slice_count; first += 64 / w->lanes.count)
        visit_some_lanes(v, mask_bits(w, &w->mask, first), first * w->lanes.count);
}

static uint64_t identity_of(enum ir_op op, unsigned bits)
{
    if (op == OP_MIN_S || op == OP_MAX_S)
        return low_bits(bits - 1) + (op == OP_MAX_S);
    return op == OP_AND || op == OP_MIN_U ? UINT64_MAX : 0;
}

/* Where all lanes name one place, their operands are combined first and the bus is locked just once. Each
 * lane's result is then the old value with those of the lanes before it. */
void widen_atomic(struct widener *w, ir_ref ref)
{
    struct visit v = {.w = w,
                      .inst = *ir_at(w->item, ref),
                      .address = w->plan->values[ref].address,
                      .wants_result = w->plan->values[ref].last_use != 0};
    struct slices values = {0};
    set_addresses(&v, ref);
    for (enum lane_array array = FIRST_ARRAY; array <= SECOND_ARRAY; array++) {
        for (unsigned s = 0; s < w->slice_count; s++)
            values.at[s] = value_at(w, v.inst.args[array], s);
        set_operand(&v, array, &values);
    }
    enum ir_op op = ir_atomic_op(v.inst.access.atomic);
    if (op != OP_NOP && v.operands[INDEX_ARRAY] && w->spread && w->mask.has_a_lane)
        v.total = ir_const(w->b, v.inst.type, identity_of(op, ir_element_bits(v.inst.type)));
    remark(w, ref, SIMT_ATOMIC, v.total ? SIMT_COMBINED : SIMT_SERIAL);
    visit_lanes(&v);
    ir_ref old = v.total ? perform(&v, v.operands[INDEX_ARRAY], v.total, IR_NONE) : IR_NONE;
    if (!v.wants_result)
        return;
    for (unsigned s = 0; s < w->slice_count; s++) {
        values.at[s] = lanes_load(w->lanes, ir_vector(v.inst.type, w->lanes.count), w->frame,
                                  slice_offset(w, RESULT_ARRAY, v.inst.type, s));
        values.at[s] = old ? lanes_binary(w->lanes, op, values.at[s], old) : values.at[s];
    }
    define_value(w, ref, &values);
}
