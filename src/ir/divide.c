/* Division by a constant as a multiplication: Granlund and Montgomery, "Division by Invariant Integers
 * using Multiplication", PLDI 1994. */
#include "ir/fold.h"

#include <assert.h>

__extension__ typedef unsigned __int128 uint128;

static ir_ref unsigned_quotient(struct ir_builder *b, ir_ref x, uint64_t divisor, unsigned width)
{
    if (is_power_of_two(divisor))
        return ir_with_const(b, OP_SHR_U, x, log2_floor(divisor));
    unsigned log = log2_floor(divisor);
    struct ir_range range = ir_range_of(b, x);

    /* Rounding the reciprocal up is exact while dividend * error stays below the scale. */
    if (range.low >= 0 && range.high < 1 << 15 && divisor < 1 << 15) {
        uint64_t multiplier = (UINT64_C(1) << (16 + log)) / divisor + 1;
        return ir_with_const(b, OP_SHR_U, ir_with_const(b, OP_MUL, x, multiplier), 16 + log);
    }
    uint128 scale = (uint128)1 << (width + log), multiplier = scale / divisor + 1;
    uint64_t largest = range.low >= 0 ? (uint64_t)range.high : low_bits(width);
    if ((multiplier * divisor - scale) * largest < scale)
        return ir_with_const(b, OP_SHR_U, ir_with_const(b, OP_MULHI_U, x, (uint64_t)multiplier), log);

    /* The multiplier needs one bit more than a register has. */
    uint128 excess = (((uint128)2 << log) - divisor) << width;
    ir_ref high = ir_with_const(b, OP_MULHI_U, x, (uint64_t)(excess / divisor + 1));
    ir_ref half_gap = ir_with_const(b, OP_SHR_U, ir_binary(b, OP_SUB, x, high), 1);
    return ir_with_const(b, OP_SHR_U, ir_binary(b, OP_ADD, high, half_gap), log);
}

static ir_ref signed_quotient(struct ir_builder *b, ir_ref x, int64_t divisor, unsigned width)
{
    uint64_t size = divisor < 0 ? 0 - (uint64_t)divisor : (uint64_t)divisor;
    assert(size);
    unsigned log = log2_floor(size);
    ir_ref quotient = x, sign = ir_with_const(b, OP_SHR_S, x, width - 1);
    if (!is_power_of_two(size)) {
        uint64_t multiplier = (uint64_t)(((uint128)1 << (width + log)) / size + 1);
        ir_ref high = ir_binary(b, OP_ADD, x, ir_with_const(b, OP_MULHI_S, x, multiplier));
        quotient = ir_binary(b, OP_SUB, ir_with_const(b, OP_SHR_S, high, log), sign);
    } else if (log) {
        ir_ref bias = ir_with_const(b, OP_SHR_U, sign, width - log);
        quotient = ir_with_const(b, OP_SHR_S, ir_binary(b, OP_ADD, x, bias), log);
    }
    return divisor < 0 ? ir_binary(b, OP_SUB, ir_const(b, ir_type_of(b->fn, x), 0), quotient) : quotient;
}

ir_ref ir_divide_by_constant(struct ir_builder *b, enum ir_op op, ir_ref x, uint64_t divisor)
{
    unsigned width = ir_element_bits(ir_type_of(b->fn, x));
    if (op == OP_REM_U && is_power_of_two(divisor))
        return ir_with_const(b, OP_AND, x, divisor - 1);
    ir_ref quotient = op == OP_DIV_S || op == OP_REM_S
                          ? signed_quotient(b, x, sign_extend(divisor, width), width)
                          : unsigned_quotient(b, x, divisor, width);
    if (op == OP_DIV_S || op == OP_DIV_U)
        return quotient;
    return ir_binary(b, OP_SUB, x, ir_with_const(b, OP_MUL, quotient, divisor));
}
