/* Conversions. Vulkan lets one round either way unless the device has a rounding mode, and may flush halves.
 * Those of halves and 64-bit integers are therefore built from exact ones. */
#include "target/spirv/real.h"

#include <math.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_QUIET = 0x200, HALF_LEAST_NORMAL = 0x400 };
enum { HALF_TO_FLOAT_SHIFT = 13, FLOAT_QUIET = 0x400000 };

static const struct real_format half_format = {IR_I32, 16, 10};

static uint32_t bias_between(struct real_format wide, struct real_format narrow)
{
    return format_bias(wide) - format_bias(narrow);
}

static ir_ref float_of_half(struct ir_builder *b, ir_ref x)
{
    struct real_format single = format_of(IR_F32);
    ir_ref size = ir_with_const(b, OP_AND, x, HALF_SIGN - 1);
    ir_ref moved = ir_with_const(b, OP_SHL, size, HALF_TO_FLOAT_SHIFT);
    ir_ref tiny = real_bits(b, with_real(b, OP_FMUL, ir_convert(b, OP_S_TO_F, IR_F32, size), 0x1p-24));
    ir_ref normal =
        ir_with_const(b, OP_ADD, moved, bias_between(single, half_format) << single.fraction_bits);
    ir_ref special = ir_with_const(b, OP_OR, moved, format_infinity(single));
    ir_ref nan = ir_with_const(b, OP_OR, special, FLOAT_QUIET);

    ir_ref bits = ir_select(b, ir_with_const(b, OP_EQ, size, HALF_INFINITY), special, nan);
    bits = ir_select(b, ir_with_const(b, OP_LT_U, size, HALF_INFINITY), normal, bits);
    bits = ir_select(b, ir_with_const(b, OP_LT_U, size, HALF_LEAST_NORMAL), tiny, bits);
    ir_ref sign = ir_with_const(b, OP_SHL, ir_with_const(b, OP_AND, x, HALF_SIGN), 16);
    return ir_convert(b, OP_BITCAST, IR_F32, ir_binary(b, OP_OR, bits, sign));
}

/* For a narrower format, in which all of x's subnormals are far too small to need normalizing. */
static struct real_parts parts_for(struct ir_builder *b, struct real_format narrow, ir_ref x)
{
    struct real_format wide = format_of(ir_type_of(b->fn, x));
    unsigned top = wide.fraction_bits;
    ir_ref bits = real_bits(b, x), size = ir_with_const(b, OP_AND, bits, low_bits(wide.width - 1));
    ir_ref field = ir_with_const(b, OP_SHR_U, size, top);
    ir_ref leading = ir_with_const(b, OP_SHL, ir_with_const(b, OP_MIN_U, field, 1), top);
    struct real_parts parts = {.is_negative = ir_with_const(b, OP_LT_S, bits, 0), .top = top};
    parts.exponent = ir_with_const(b, OP_SUB, ir_word(b, field, 0), bias_between(wide, narrow));
    parts.significand = ir_binary(b, OP_OR, leading, ir_with_const(b, OP_AND, bits, low_bits(top)));
    return parts;
}

static ir_ref half_of_float(struct ir_builder *b, ir_ref x, enum ir_rounding rounding)
{
    ir_ref finite = real_pack(b, half_format, parts_for(b, half_format, x), rounding);
    ir_ref bits = real_bits(b, x), size = ir_with_const(b, OP_AND, bits, INT32_MAX);
    ir_ref infinity = ir_with_const(b, OP_OR, ir_with_const(b, OP_AND, finite, HALF_SIGN), HALF_INFINITY);
    ir_ref payload =
        ir_with_const(b, OP_AND, ir_with_const(b, OP_SHR_U, bits, HALF_TO_FLOAT_SHIFT), HALF_QUIET - 1);
    ir_ref nan = ir_binary(b, OP_OR, infinity, ir_with_const(b, OP_OR, payload, HALF_QUIET));
    uint64_t limit = format_infinity(format_of(IR_F32));
    ir_ref special = ir_select(b, ir_with_const(b, OP_EQ, size, limit), infinity, nan);
    return ir_select(b, ir_with_const(b, OP_LT_U, size, limit), finite, special);
}

static ir_ref float_of_double(struct ir_builder *b, ir_ref x)
{
    enum { SURPLUS = 24 };
    struct real_parts parts = parts_for(b, format_of(IR_F32), x);
    ir_ref kept = ir_word(b, ir_with_const(b, OP_SHR_U, parts.significand, SURPLUS), 0);
    parts.significand = sticky(b, kept, ir_extend(b, ir_word(b, parts.significand, 0), SURPLUS, false));
    parts.top -= SURPLUS;
    ir_ref rounded = ir_convert(b, OP_BITCAST, IR_F32, real_pack(b, format_of(IR_F32), parts, IR_ROUND_NEAR));
    ir_ref is_nan = ir_fcmp(b, IR_UNORDERED, x, x);
    return ir_select(b, is_nan, ir_convert(b, OP_F_TO_F, IR_F32, x), rounded);
}

static ir_ref double_bits_of_float(struct ir_builder *b, ir_ref x)
{
    struct real_format single = format_of(IR_F32), wide = format_of(IR_F64);
    struct real_parts parts = real_unpack(b, x);
    ir_ref bits = real_bits(b, x), size = ir_with_const(b, OP_AND, bits, INT32_MAX), zero = ir_i32(b, 0);
    ir_ref field = ir_with_const(b, OP_ADD, parts.exponent, bias_between(wide, single));
    ir_ref is_finite = ir_with_const(b, OP_LT_U, size, format_infinity(single));
    field = ir_select(b, is_finite, field, ir_i32(b, 2 * format_bias(wide) + 1));
    field = ir_select(b, ir_binary(b, OP_EQ, size, zero), zero, field);

    ir_ref fraction = ir_with_const(b, OP_AND, parts.significand, low_bits(single.fraction_bits));
    ir_ref is_number = ir_with_const(b, OP_LE_U, size, format_infinity(single));
    fraction = ir_select(b, is_number, fraction, ir_with_const(b, OP_OR, fraction, FLOAT_QUIET));
    unsigned shift = wide.fraction_bits - single.fraction_bits;
    ir_ref high = ir_with_const(b, OP_SHL, field, wide.fraction_bits - 32);
    high = ir_binary(b, OP_OR, high, ir_binary(b, OP_XOR, bits, size));
    high = ir_binary(b, OP_OR, high, ir_with_const(b, OP_SHR_U, fraction, 32 - shift));
    return ir_join_words(b, ir_with_const(b, OP_SHL, fraction, shift), high);
}

/* Both parts convert exactly, so only their sum rounds. */
static ir_ref real_of_parts(struct ir_builder *b, enum ir_op op, ir_type real, ir_ref x)
{
    unsigned bits = ir_element_bits(ir_type_of(b->fn, x)) / 2;
    ir_ref high = ir_word(b, ir_with_const(b, op == OP_S_TO_F ? OP_SHR_S : OP_SHR_U, x, bits), 0);
    high = with_real(b, OP_FMUL, ir_convert(b, op, real, high), ldexp(1, (int)bits));
    return ir_binary(b, OP_FADD, high,
                     ir_convert(b, OP_U_TO_F, real, ir_extend(b, ir_word(b, x, 0), bits, false)));
}

/* The leading 32 bits round as the whole does, if their last one stands for all the rest. */
static ir_ref float_of_long(const struct lowering *l, struct ir_builder *b, ir_ref x, bool is_signed)
{
    struct real_format format = format_of(IR_F32);
    ir_ref size = is_signed ? ir_unary(b, OP_ABS, x) : x, zeros = ir_unary(b, OP_CLZ, ir_word(b, size, 1));
    ir_ref normal = shifted(b, OP_SHL, size, zeros), high = ir_word(b, normal, 1);
    ir_ref leading = convert_exactly(l, b, OP_U_TO_F, IR_F32, sticky(b, high, ir_word(b, normal, 0)));
    ir_ref field = ir_binary(b, OP_SUB, ir_i32(b, format_bias(format) + 32), zeros);
    ir_ref scale = ir_with_const(b, OP_SHL, field, format.fraction_bits);
    if (is_signed)
        scale = ir_binary(b, OP_OR, scale, ir_with_const(b, OP_AND, ir_word(b, x, 1), UINT32_C(1) << 31));
    return ir_binary(b, OP_FMUL, leading, ir_convert(b, OP_BITCAST, IR_F32, scale));
}

static ir_ref long_of_real(struct ir_builder *b, ir_ref x, bool is_signed)
{
    ir_ref size = is_signed ? ir_unary(b, OP_FABS, x) : x;
    ir_ref high = ir_convert(b, OP_F_TO_U, IR_I32, with_real(b, OP_FMUL, size, 0x1p-32));
    ir_ref taken = with_real(b, OP_FMUL, ir_convert(b, OP_U_TO_F, ir_type_of(b->fn, x), high), 0x1p32);
    ir_ref whole =
        ir_join_words(b, ir_convert(b, OP_F_TO_U, IR_I32, ir_binary(b, OP_FSUB, size, taken)), high);
    return is_signed ? negated_if(b, compare_with(b, IR_LESS, x, 0), whole) : whole;
}

ir_ref convert_exactly(const struct lowering *l, struct ir_builder *b, enum ir_op op, ir_type type, ir_ref x)
{
    bool is_long = ir_type_of(b->fn, x) == IR_I64;
    bool may_round_badly = type == IR_F32 && !l->features.f32.rounds_to_nearest;
    if (op == OP_S_TO_F || op == OP_U_TO_F) {
        if (is_long && type == IR_F32)
            return float_of_long(l, b, x, op == OP_S_TO_F);
        if (is_long || may_round_badly)
            return real_of_parts(b, op, type, x);
    }
    if ((op == OP_F_TO_S || op == OP_F_TO_U) && type == IR_I64)
        return long_of_real(b, x, op == OP_F_TO_S);
    if (op == OP_F_TO_F && type == IR_I64)
        return double_bits_of_float(b, x);
    if (op == OP_HALF_TO_F)
        return float_of_half(b, x);
    return op == OP_F_TO_F && may_round_badly ? float_of_double(b, x) : ir_convert(b, op, type, x);
}

ir_ref lower_conversion(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    return inst.op == OP_F_TO_HALF ? half_of_float(b, inst.args[0], (enum ir_rounding)inst.imm)
                                   : convert_exactly(l, b, inst.op, inst.type, inst.args[0]);
}
