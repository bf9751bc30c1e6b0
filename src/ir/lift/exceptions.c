/* The DETECT and BREAK policies (PRM 11.2, 12.3). Exceptions are worked out from operands and results, not
 * read from the processor, so they are the same on every target and cost nothing unless enabled. Each
 * work-item keeps its own flags, and a wavefront's are their union. */
#include "ir/lift/lifter.h"

enum { EXCEPTION_COUNT = 5 };

bool tracks_exceptions(const struct lifter *l)
{
    return l->source->abi.detected_exceptions | l->source->abi.breaking_exceptions;
}

static void change_flags(struct ir_builder *b, enum ir_op op, ir_ref flags)
{
    ir_set(b, DETECTED_EXCEPTIONS, ir_binary(b, op, flags, ir_get(b, DETECTED_EXCEPTIONS, IR_I32)));
}

void raise_if(struct lifter *l, ir_ref condition, unsigned exception)
{
    if (l->source->abi.detected_exceptions & exception)
        change_flags(&l->b, OP_OR, number_of_bool(&l->b, condition, BRIG_TYPE_U32, exception));
    if (l->source->abi.breaking_exceptions & exception)
        fail_if(l, condition, FAULT_EXCEPTION, ir_i32(&l->b, exception));
}

void raise_if_signaling(struct lifter *l, ir_ref x, BrigType16_t type)
{
    if (tracks_exceptions(l))
        raise_if(l, is_signaling_nan(&l->b, x, type), BRIG_EXCEPTIONS_INVALID_OPERATION);
}

static ir_ref flags_of_wavefront(struct ir_builder *b)
{
    ir_ref own = ir_get(b, DETECTED_EXCEPTIONS, IR_I32), all = ir_i32(b, 0);
    for (unsigned bit = 1; bit < 1U << EXCEPTION_COUNT; bit *= 2) {
        ir_ref is_set = holds_in_any_lane(b, ir_with_const(b, OP_NE, ir_with_const(b, OP_AND, own, bit), 0));
        all = ir_binary(b, OP_OR, all, number_of_bool(b, is_set, BRIG_TYPE_U32, bit));
    }
    return all;
}

bool lift_exception_flags(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    switch (l->inst->opcode) {
    case BRIG_OPCODE_GETDETECTEXCEPT: write_result(l, flags_of_wavefront(b)); break;
    case BRIG_OPCODE_SETDETECTEXCEPT: change_flags(b, OP_OR, read_source(l, 0, BRIG_TYPE_U32)); break;
    case BRIG_OPCODE_CLEARDETECTEXCEPT:
        change_flags(b, OP_AND, ir_not(b, read_source(l, 0, BRIG_TYPE_U32)));
        break;
    default: return false;
    }
    return true;
}
