#include "target/spirv/real.h"

#include <math.h>

struct real_parts real_unpack(struct ir_builder *b, ir_ref x)
{
    struct real_format format = format_of(ir_type_of(b->fn, x));
    unsigned top = format.fraction_bits;
    ir_ref bits = real_bits(b, x), size = ir_with_const(b, OP_AND, bits, low_bits(format.width - 1));
    ir_ref zeros = ir_word(b, ir_unary(b, OP_CLZ, size), 0);
    ir_ref shift = ir_with_const(b, OP_MAX_S, ir_with_const(b, OP_SUB, zeros, format.width - 1 - top), 0);
    ir_ref normal = shifted(b, OP_SHL, size, shift);

    struct real_parts parts = {.is_negative = ir_with_const(b, OP_LT_S, bits, 0), .top = top};
    parts.exponent = ir_binary(b, OP_SUB, ir_word(b, ir_with_const(b, OP_SHR_U, normal, top), 0), shift);
    parts.significand =
        ir_with_const(b, OP_OR, ir_with_const(b, OP_AND, normal, low_bits(top)), UINT64_C(1) << top);
    return parts;
}

ir_ref real_pack(struct ir_builder *b, struct real_format format, struct real_parts parts,
                 enum ir_rounding rounding)
{
    uint64_t infinity = format_infinity(format);
    ir_ref zero = ir_const(b, format.integer, 0), limit = ir_const(b, format.integer, infinity);
    ir_ref field = ir_with_const(b, OP_SUB, parts.exponent, 1); /* the leading bit adds the 1 again */
    ir_ref dropped = ir_binary(b, OP_SUB, ir_i32(b, parts.top - format.fraction_bits),
                               ir_with_const(b, OP_MIN_S, field, 0));
    dropped = ir_with_const(b, OP_MIN_U, dropped, parts.top + 2);
    ir_ref increment =
        ir_with_const(b, OP_SUB, shifted(b, OP_SHL, ir_const(b, format.integer, 1), dropped), 1);
    if (rounding == IR_ROUND_NEAR) {
        ir_ref last_bit = ir_with_const(b, OP_AND, shifted(b, OP_SHR_U, parts.significand, dropped), 1);
        increment = ir_binary(b, OP_ADD, ir_with_const(b, OP_SHR_U, increment, 1), last_bit);
    } else {
        ir_ref grows = rounding == IR_ROUND_ZERO   ? ir_bool(b, false)
                       : rounding == IR_ROUND_DOWN ? parts.is_negative
                                                   : ir_not(b, parts.is_negative);
        increment = ir_select(b, grows, increment, zero);
        limit = ir_select(b, grows, limit, ir_const(b, format.integer, infinity - 1));
    }
    ir_ref rounded = shifted(b, OP_SHR_U, ir_binary(b, OP_ADD, parts.significand, increment), dropped);

    field = ir_with_const(b, OP_MIN_S, ir_with_const(b, OP_MAX_S, field, 0), 2 * format_bias(format) + 1);
    field = ir_with_const(b, OP_SHL, ir_convert(b, OP_ZEXT, format.integer, field), format.fraction_bits);
    ir_ref size = ir_binary(b, OP_MIN_U, ir_binary(b, OP_ADD, field, rounded), limit);
    ir_ref sign = ir_const(b, format.integer, UINT64_C(1) << (format.width - 1));
    return ir_binary(b, OP_OR, size, ir_select(b, parts.is_negative, sign, zero));
}

ir_ref real_is_ordinary(struct ir_builder *b, ir_ref x)
{
    ir_ref is_finite = compare_with(b, IR_LESS, ir_unary(b, OP_FABS, x), INFINITY);
    return ir_binary(b, OP_AND, is_finite, compare_with(b, IR_LESS | IR_GREATER, x, 0));
}
