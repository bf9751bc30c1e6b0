#include "foresight.h"

static ir_ref is_within(struct ir_builder *b, ir_ref value, struct ir_range range)
{
    ir_ref above_low = ir_with_const(b, OP_SUB, value, (uint64_t)range.low);
    ir_ref low_part = ir_with_const(b, OP_AND, value, low_bits(range.zeros));
    return ir_binary(b, OP_AND, ir_with_const(b, OP_EQ, low_part, 0),
                     ir_with_const(b, OP_LE_U, above_low, (uint64_t)range.high - (uint64_t)range.low));
}

static ir_ref last_surprise(struct ir_builder *b, ir_ref_vec values, const struct ir_range *ranges,
                            ir_ref last)
{
    VEC_FOR_EACH (value, values)
        if (ir_type_of(b->fn, *value) == IR_I32 || ir_type_of(b->fn, *value) == IR_I64)
            last = ir_select(b, is_within(b, *value, ranges[*value]), last, ir_i32(b, *value));
    return last;
}

void watch_for_surprises(struct ir_func *fn, const struct launch *launch, uint32_t *surprise)
{
    struct ir_foresight foresight;
    if (!ir_foresee(fn->arena, fn, launch, &foresight))
        return;
    for (uint32_t number = 0; number < fn->blocks.count; number++) {
        struct ir_builder b = {.fn = fn, .block = number, .is_literal = true};
        struct ir_block block = *ir_block_at(fn, number);
        ir_ref found = ir_i32(&b, foresight.is_reached[number] ? 0 : UINT32_MAX);
        found = last_surprise(&b, block.phis, foresight.ranges, found);
        found = last_surprise(&b, block.insts, foresight.ranges, found);
        ir_emit(&b,
                (struct ir_inst){.op = OP_ATOMIC,
                                 .type = IR_I32,
                                 .args = {ir_const(&b, IR_I64, (uintptr_t)surprise), found},
                                 .access = {.space = IR_SPACE_GLOBAL, .size = 4, .atomic = IR_ATOMIC_MAX_U}});
    }
}
