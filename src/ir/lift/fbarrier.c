/* Fine-grained barriers (PRM 9.2): three words of group memory, which one lane updates for its wavefront.
 * The wavefronts of a group take turns, so the updates need not be atomic. */
#include "ir/lift/lifter.h"

enum field { MEMBERS, ARRIVED, PHASE };

static ir_ref access_field(struct ir_builder *b, ir_ref barrier, enum field field, ir_ref stored)
{
    struct ir_inst inst = {
        .op = stored ? OP_STORE : OP_LOAD,
        .type = stored ? IR_VOID : IR_I32,
        .args = {barrier, IR_NONE, stored},
        .imm = sizeof(uint32_t) * field,
        .access = {.space = IR_SPACE_GROUP, .size = 4, .alignment = 4, .is_volatile = true}};
    return ir_emit(b, inst);
}

static ir_ref add_to_field(struct ir_builder *b, ir_ref barrier, enum field field, int amount)
{
    ir_ref sum = ir_with_const(b, OP_ADD, access_field(b, barrier, field, IR_NONE), (uint64_t)amount);
    access_field(b, barrier, field, sum);
    return sum;
}

static ir_ref barrier_at(struct lifter *l, unsigned index)
{
    const BrigBase *operand = operand_at(l, index);
    if (operand->kind != BRIG_KIND_OPERAND_CODE_REF)
        return read_source(l, index, BRIG_TYPE_U32);
    return address_of_object(l, object_of(l, ((const BrigOperandCodeRef *)operand)->ref));
}

/* A new phase begins when all members have arrived. */
static void count_wavefront(struct lifter *l, ir_ref barrier, int joined, int arrived)
{
    struct ir_builder *b = &l->b;
    ir_ref first = first_active_lane(b);
    uint32_t counted = ir_only_if(b, ir_binary(b, OP_EQ, first, ir_query(b, IR_Q_LANE_ID)));
    ir_ref members = add_to_field(b, barrier, MEMBERS, joined);
    uint32_t checked =
        ir_only_if(b, ir_binary(b, OP_EQ, members, add_to_field(b, barrier, ARRIVED, arrived)));
    access_field(b, barrier, ARRIVED, ir_i32(b, 0));
    add_to_field(b, barrier, PHASE, 1);
    jump_and_go_on_at(l, checked, checked);
    jump_and_go_on_at(l, counted, counted);
    meet_other_lanes(b);
}

static void arrive_and_wait(struct lifter *l, ir_ref barrier)
{
    struct ir_builder *b = &l->b;
    meet_other_lanes(b);
    ir_ref phase = access_field(b, barrier, PHASE, IR_NONE);
    count_wavefront(l, barrier, 0, 1);

    uint32_t again = ir_new_block(b->fn);
    jump_and_go_on_at(l, again, again);
    ir_ref is_same = ir_binary(b, OP_EQ, phase, access_field(b, barrier, PHASE, IR_NONE));
    uint32_t released = ir_only_if(b, holds_in_any_lane(b, is_same));
    ir_emit(b, (struct ir_inst){.op = OP_YIELD});
    jump_and_go_on_at(l, again, released);
}

bool lift_fbarrier(struct lifter *l)
{
    switch (l->inst->opcode) {
    case BRIG_OPCODE_LDF: write_result(l, barrier_at(l, 1)); break;
    case BRIG_OPCODE_JOINFBAR: count_wavefront(l, barrier_at(l, 0), 1, 0); break;
    case BRIG_OPCODE_LEAVEFBAR: count_wavefront(l, barrier_at(l, 0), -1, 0); break;
    case BRIG_OPCODE_ARRIVEFBAR: count_wavefront(l, barrier_at(l, 0), 0, 1); break;
    case BRIG_OPCODE_WAITFBAR: arrive_and_wait(l, barrier_at(l, 0)); break;
    case BRIG_OPCODE_RELEASEFBAR: break; /* it holds nothing to give back */
    case BRIG_OPCODE_INITFBAR: {
        /* The phase goes on counting: a wavefront that the last use let go may not have seen it yet. */
        ir_ref barrier = barrier_at(l, 0), zero = ir_i32(&l->b, 0);
        access_field(&l->b, barrier, MEMBERS, zero);
        access_field(&l->b, barrier, ARRIVED, zero);
        break;
    }
    default: return false;
    }
    return true;
}
