/* A work-item's place in the dispatch (PRM 11.1, 11.4), and its view of the other lanes (9.4). */
#include "ir/lift/lifter.h"

/* No wavefront id reaches this, in the largest group that a device may take. */
enum { WAVE_ID_LIMIT = 1024 };

static ir_ref query_as(struct lifter *l, unsigned query, ir_type type)
{
    return ir_convert(&l->b, OP_ZEXT, type, ir_query(&l->b, query));
}

static ir_ref flat_id(struct lifter *l, unsigned ids, unsigned sizes, ir_type type)
{
    ir_ref flat = query_as(l, ids + 2, type);
    for (unsigned d = 2; d-- > 0;) {
        flat = ir_binary(&l->b, OP_MUL, flat, query_as(l, sizes + d, type));
        flat = ir_binary(&l->b, OP_ADD, flat, query_as(l, ids + d, type));
    }
    return flat;
}

static ir_ref dispatch_value(struct lifter *l)
{
    static const uint8_t by_dimension[] = {
        [BRIG_OPCODE_WORKITEMID] = 1 + IR_Q_LOCAL_ID,
        [BRIG_OPCODE_WORKGROUPID] = 1 + IR_Q_GROUP_ID,
        [BRIG_OPCODE_WORKITEMABSID] = 1 + IR_Q_ABSOLUTE_ID,
        [BRIG_OPCODE_WORKGROUPSIZE] = 1 + IR_Q_GROUP_SIZE,
        [BRIG_OPCODE_CURRENTWORKGROUPSIZE] = 1 + IR_Q_CURRENT_SIZE,
        [BRIG_OPCODE_GRIDSIZE] = 1 + IR_Q_GRID_SIZE,
        [BRIG_OPCODE_GRIDGROUPS] = 1 + IR_Q_GROUP_COUNT,
    };
    struct ir_builder *b = &l->b;
    BrigOpcode16_t opcode = l->inst->opcode;
    ir_type type = register_type(l->inst->type);
    if (opcode < COUNT_OF(by_dimension) && by_dimension[opcode])
        return query_as(l, by_dimension[opcode] - 1 + (unsigned)(immediate_word(l, operand_at(l, 1), 0) % 3),
                        type);

    switch (opcode) {
    case BRIG_OPCODE_WORKITEMFLATID: return flat_id(l, IR_Q_LOCAL_ID, IR_Q_GROUP_SIZE, type);
    case BRIG_OPCODE_CURRENTWORKITEMFLATID: return flat_id(l, IR_Q_LOCAL_ID, IR_Q_CURRENT_SIZE, type);
    case BRIG_OPCODE_WORKITEMFLATABSID: return flat_id(l, IR_Q_ABSOLUTE_ID, IR_Q_GRID_SIZE, type);
    case BRIG_OPCODE_DIM: return ir_query(b, IR_Q_DIMENSIONS);
    case BRIG_OPCODE_PACKETID: return ir_query(b, IR_Q_PACKET_ID);
    case BRIG_OPCODE_PACKETCOMPLETIONSIG: return ir_query(b, IR_Q_COMPLETION_SIGNAL);
    case BRIG_OPCODE_CUID: return ir_query(b, IR_Q_UNIT_ID);
    case BRIG_OPCODE_MAXCUID: return ir_query(b, IR_Q_LAST_UNIT_ID);
    case BRIG_OPCODE_LANEID: return ir_query(b, IR_Q_LANE_ID);
    case BRIG_OPCODE_MAXWAVEID: return ir_i32(b, WAVE_ID_LIMIT - 1);
    case BRIG_OPCODE_WAVEID:
        return ir_with_const(b, OP_DIV_U, flat_id(l, IR_Q_LOCAL_ID, IR_Q_CURRENT_SIZE, type),
                             l->kernel->wave_size);
    case BRIG_OPCODE_CLOCK: return ir_emit(b, (struct ir_inst){.op = OP_CLOCK, .type = IR_I64});
    default: return IR_NONE;
    }
}

bool lift_dispatch(struct lifter *l)
{
    ir_ref value = dispatch_value(l);
    if (value)
        write_result(l, value);
    return value != IR_NONE;
}

ir_ref ballot(struct ir_builder *b, ir_ref condition)
{
    return ir_emit(b, (struct ir_inst){.op = OP_BALLOT, .type = IR_I64, .args = {condition}});
}

ir_ref holds_in_any_lane(struct ir_builder *b, ir_ref condition)
{
    return ir_with_const(b, OP_NE, ballot(b, condition), 0);
}

ir_ref first_active_lane(struct ir_builder *b)
{
    return ir_word(b, ir_unary(b, OP_CTZ, ballot(b, ir_bool(b, true))), 0);
}

/* A volatile ballot makes them meet, although nothing uses it. */
void meet_other_lanes(struct ir_builder *b)
{
    ir_ref always = ir_bool(b, true);
    ir_emit(b,
            (struct ir_inst){.op = OP_BALLOT, .type = IR_I64, .args = {always}, .access.is_volatile = true});
}

static ir_ref count_lanes(struct ir_builder *b, ir_ref lanes)
{
    return ir_word(b, ir_unary(b, OP_POPCOUNT, lanes), 0);
}

static ir_ref lane_bit(struct ir_builder *b, ir_ref lane)
{
    ir_ref one = ir_const(b, IR_I64, 1);
    return ir_binary(b, OP_SHL, one, ir_convert(b, OP_ZEXT, IR_I64, lane));
}

ir_ref shuffle(struct ir_builder *b, ir_ref value, ir_ref lane)
{
    if (ir_type_of(b->fn, value) == IR_BOOL)
        return ir_with_const(b, OP_NE, shuffle(b, number_of_bool(b, value, BRIG_TYPE_U32, 1), lane), 0);
    if (ir_type_of(b->fn, value) == IR_I32)
        return ir_binary(b, OP_SHUFFLE, value, lane);
    ir_ref low = shuffle(b, ir_word(b, value, 0), lane);
    return ir_join_words(b, low, shuffle(b, ir_word(b, value, 1), lane));
}

/* Not 0 if that lane is active. It keeps to 32 bits, which take half the registers. */
static ir_ref activity_of(struct ir_builder *b, ir_ref lane, unsigned wave_size)
{
    ir_ref active = ballot(b, ir_bool(b, true)), word = ir_word(b, active, 0);
    if (wave_size > 32) {
        ir_ref high = ir_word(b, active, 1);
        word = ir_select(b, ir_with_const(b, OP_LT_U, lane, 32), word, high);
    }
    return ir_with_const(b, OP_AND, ir_binary(b, OP_SHR_U, word, ir_with_const(b, OP_AND, lane, 31)), 1);
}

static void lift_permute(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    struct pair value = read_operand(l, operand_at(l, 1), l->inst->type);
    struct pair result = read_operand(l, operand_at(l, 3), l->inst->type);
    ir_ref lane = ir_with_const(b, OP_AND, read_source(l, 2, BRIG_TYPE_U32), l->kernel->wave_size - 1);
    ir_ref is_idle = ir_with_const(b, OP_EQ, activity_of(b, lane, l->kernel->wave_size), 0);
    ir_ref keeps = ir_binary(b, OP_OR, is_idle, read_source(l, 4, BRIG_TYPE_B1));

    result.low = ir_select(b, keeps, result.low, shuffle(b, value.low, lane));
    if (value.high)
        result.high = ir_select(b, keeps, result.high, shuffle(b, value.high, lane));
    write_operand(l, operand_at(l, 0), result);
}

bool lift_cross_lane(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    switch (l->inst->opcode) {
    case BRIG_OPCODE_ACTIVELANECOUNT:
        write_result(l, count_lanes(b, ballot(b, read_source(l, 1, BRIG_TYPE_B1))));
        break;
    case BRIG_OPCODE_ACTIVELANEID: {
        ir_ref earlier = ir_with_const(b, OP_SUB, lane_bit(b, ir_query(b, IR_Q_LANE_ID)), 1);
        write_result(l, count_lanes(b, ir_binary(b, OP_AND, earlier, ballot(b, ir_bool(b, true)))));
        break;
    }
    case BRIG_OPCODE_ACTIVELANEMASK: {
        ir_ref lanes = ballot(b, read_source(l, 1, BRIG_TYPE_B1));
        for (unsigned i = 0; i < 4; i++)
            write_operand(l, element_at(l, operand_at(l, 0), i),
                          (struct pair){i ? ir_const(b, IR_I64, 0) : lanes, IR_NONE});
        break;
    }
    case BRIG_OPCODE_ACTIVELANEPERMUTE: lift_permute(l); break;
    case BRIG_OPCODE_WAVEBARRIER: meet_other_lanes(b); break;
    default: return false;
    }
    return true;
}
