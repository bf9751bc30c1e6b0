/* Each work-item writes down which barrier it has reached, and once all have, sees whether that is what
 * stands there. The kernel's end counts as one more, so those that leave early are found too. None of
 * this is compiled where SIMT lowering can tell that all go the same way. */
#include "ir/check/checker.h"

void check_barrier(struct checker *c, ir_ref barrier)
{
    enum {
        BARRIERS_SITE = 0,
        BARRIER_AT = offsetof(struct check_scratch, barrier),
        EPOCH_AT = offsetof(struct check_scratch, epoch)
    };
    struct ir_builder *b = &c->b;
    /* Two calls of one function have barriers with one loc. */
    ir_ref mine = ir_const(b, IR_I64, barrier ? (uint64_t)barrier << 32 | b->loc : 0);
    ir_ref epoch =
        c->checks->finds_races ? load_from(b, IR_SPACE_GROUP, IR_I32, c->scratch, EPOCH_AT) : IR_NONE;
    uint32_t done =
        ir_only_if(b, epoch ? ir_bool(b, true) : ir_with_const(b, OP_NE, ir_query(b, IR_Q_MAY_PART), 0));
    store_to(b, IR_SPACE_GROUP, c->scratch, BARRIER_AT, mine);
    ir_emit(b, (struct ir_inst){.op = OP_BARRIER});

    ir_ref other = load_from(b, IR_SPACE_GROUP, IR_I64, c->scratch, BARRIER_AT);
    uint32_t join = ir_only_if(b, ir_binary(b, OP_NE, other, mine));
    record_failure(c, BARRIERS_SITE, &(struct site){.offset = mine}, other);
    ir_rejoin(b, join);
    if (epoch)
        store_to(b, IR_SPACE_GROUP, c->scratch, EPOCH_AT,
                 ir_with_const(b, OP_MIN_U, ir_with_const(b, OP_ADD, epoch, 1), TAG_EPOCH_LIMIT));
    ir_rejoin(b, done);
    /* None may write its next before all have looked. */
    if (barrier)
        ir_emit(b, (struct ir_inst){.op = OP_BARRIER});
}
