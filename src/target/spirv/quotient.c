/* Division and square root, correctly rounded. Vulkan promises 2.5 ULP of a float, even for doubles.
 *
 * The device's estimate is scaled to an integer with one bit more than the result. Its remainder is exact in
 * wrapping arithmetic, and corrects it. So this needs neither a fused multiply-add nor subnormals.
 */
#include "target/spirv/real.h"

#include <math.h>

/* Newton's steps from a float's precision to a double's. */
enum { DOUBLE_STEPS = 2 };

static ir_ref refine_inverse(struct ir_builder *b, ir_ref x, ir_ref y, bool is_root)
{
    ir_ref product = ir_binary(b, OP_FMUL, x, y), one = ir_real(b, ir_type_of(b->fn, x), 1);
    ir_ref error = ir_binary(b, OP_FSUB, one, is_root ? ir_binary(b, OP_FMUL, product, y) : product);
    return ir_binary(b, OP_FADD, y,
                     ir_binary(b, OP_FMUL, y, is_root ? with_real(b, OP_FMUL, error, 0.5) : error));
}

/* FRCP or FRSQRT of a number from 1 to 4, to 2.5 ULP. */
static ir_ref estimate(struct ir_builder *b, enum ir_op op, ir_ref x)
{
    ir_ref y = ir_unary(b, op, x);
    for (unsigned i = 0; i < DOUBLE_STEPS && ir_type_of(b->fn, x) == IR_F64; i++)
        y = refine_inverse(b, x, y, op == OP_FRSQRT);
    return y;
}

/* The significand as a number from 1 to 2, or from 2 to 4 if the i32 `doublings` is 1. */
static ir_ref significand_as_real(struct ir_builder *b, ir_type real, struct real_parts parts,
                                  ir_ref doublings)
{
    struct real_format format = format_of(real);
    ir_ref field =
        ir_convert(b, OP_ZEXT, format.integer, ir_with_const(b, OP_ADD, doublings, format_bias(format) - 1));
    ir_ref bits =
        ir_binary(b, OP_ADD, parts.significand, ir_with_const(b, OP_SHL, field, format.fraction_bits));
    return ir_convert(b, OP_BITCAST, real, bits);
}

/* The floor of rest * inverse / 2^scale, which is small, or 1 less. */
static ir_ref correction(struct ir_builder *b, ir_ref rest, ir_ref inverse, unsigned scale)
{
    enum { LIFT = 1024 }; /* makes it positive, so that truncating gives the floor */
    ir_type real = ir_type_of(b->fn, inverse);
    bool is_double = real == IR_F64;
    ir_ref top = ir_convert(b, OP_S_TO_F, real, ir_word(b, rest, is_double));
    ir_ref step =
        with_real(b, OP_FMUL, ir_binary(b, OP_FMUL, top, inverse), ldexp(1, 32 * is_double - (int)scale));
    step = ir_convert(b, OP_F_TO_S, IR_I32, with_real(b, OP_FADD, step, LIFT - 0.5));
    step = ir_with_const(b, OP_SUB, step, LIFT);
    return ir_convert(b, OP_SEXT, ir_integer_like(real), step);
}

/* The significand is 1 short if `rest` has reached `gap`. */
static ir_ref finish(struct ir_builder *b, ir_type real, struct real_parts parts, ir_ref rest, ir_ref gap)
{
    struct real_format format = format_of(real);
    ir_ref is_short = ir_binary(b, OP_LE_U, gap, rest);
    ir_ref whole = ir_binary(b, OP_ADD, parts.significand, one_if(b, format.integer, is_short));
    rest = ir_select(b, is_short, ir_binary(b, OP_SUB, rest, gap), rest);
    parts.significand = sticky(b, ir_with_const(b, OP_SHL, whole, 1), rest);
    parts.top = format.fraction_bits + 2;
    return ir_convert(b, OP_BITCAST, real, real_pack(b, format, parts, IR_ROUND_NEAR));
}

/* 1/x, for a zero, an infinity or a NaN. */
static ir_ref invert_special(struct ir_builder *b, ir_ref x)
{
    ir_type real = ir_type_of(b->fn, x);
    struct real_format format = format_of(real);
    ir_ref zero = ir_with_const(b, OP_AND, real_bits(b, x), UINT64_C(1) << (format.width - 1));
    ir_ref infinity = ir_with_const(b, OP_OR, zero, format_infinity(format));
    ir_ref inverse =
        ir_convert(b, OP_BITCAST, real, ir_select(b, compare_with(b, IR_EQUAL, x, 0), infinity, zero));
    ir_ref is_nan = ir_fcmp(b, IR_UNORDERED, x, x);
    return ir_select(b, is_nan, ir_binary(b, OP_FADD, x, x), inverse);
}

static ir_ref divide(const struct lowering *l, struct ir_builder *b, ir_ref x, ir_ref y)
{
    ir_type real = ir_type_of(b->fn, x);
    struct real_format format = format_of(real);
    unsigned bits = format.fraction_bits;
    struct real_parts above = real_unpack(b, x), below = real_unpack(b, y), result = {0};
    ir_ref doublings = one_if(b, IR_I32, ir_binary(b, OP_LT_U, above.significand, below.significand));
    result.is_negative = ir_binary(b, OP_XOR, above.is_negative, below.is_negative);
    result.exponent = ir_binary(b, OP_SUB, above.exponent, ir_binary(b, OP_ADD, below.exponent, doublings));
    result.exponent = ir_with_const(b, OP_ADD, result.exponent, format_bias(format));

    ir_ref inverse = estimate(b, OP_FRCP, significand_as_real(b, real, below, ir_i32(b, 0)));
    ir_ref rough = ir_binary(b, OP_FMUL, significand_as_real(b, real, above, doublings), inverse);
    rough =
        convert_exactly(l, b, OP_F_TO_U, format.integer, with_real(b, OP_FMUL, rough, ldexp(2, (int)bits)));
    ir_ref dividend = shifted(b, OP_SHL, above.significand, ir_with_const(b, OP_ADD, doublings, bits + 1));
    ir_ref rest = ir_binary(b, OP_SUB, dividend, ir_binary(b, OP_MUL, rough, below.significand));
    result.significand = ir_binary(b, OP_ADD, rough, correction(b, rest, inverse, bits));
    rest = ir_binary(b, OP_SUB, dividend, ir_binary(b, OP_MUL, result.significand, below.significand));
    ir_ref quotient = finish(b, real, result, rest, below.significand);

    ir_ref divisor_is_ordinary = real_is_ordinary(b, y);
    ir_ref special = ir_binary(b, OP_FMUL, x, ir_select(b, divisor_is_ordinary, y, invert_special(b, y)));
    return ir_select(b, ir_binary(b, OP_AND, real_is_ordinary(b, x), divisor_is_ordinary), quotient, special);
}

static ir_ref unless_negative(struct ir_builder *b, ir_ref x, ir_ref result)
{
    ir_ref is_negative = compare_with(b, IR_LESS, x, 0);
    return ir_select(b, is_negative, ir_real(b, ir_type_of(b->fn, x), NAN), result);
}

static ir_ref square_root(const struct lowering *l, struct ir_builder *b, ir_ref x)
{
    ir_type real = ir_type_of(b->fn, x);
    struct real_format format = format_of(real);
    unsigned bits = format.fraction_bits;
    struct real_parts parts = real_unpack(b, x), result = {.is_negative = ir_bool(b, false)};
    ir_ref twice = ir_with_const(b, OP_ADD, parts.exponent, format_bias(format));
    ir_ref doublings = ir_with_const(b, OP_AND, twice, 1);
    result.exponent = ir_with_const(b, OP_SHR_S, twice, 1);

    ir_ref reduced = significand_as_real(b, real, parts, doublings),
           inverse = estimate(b, OP_FRSQRT, reduced);
    ir_ref rough = with_real(b, OP_FMUL, ir_binary(b, OP_FMUL, reduced, inverse), ldexp(2, (int)bits));
    rough = convert_exactly(l, b, OP_F_TO_U, format.integer, rough);
    ir_ref square = shifted(b, OP_SHL, parts.significand, ir_with_const(b, OP_ADD, doublings, bits + 2));
    ir_ref rest = ir_binary(b, OP_SUB, square, ir_binary(b, OP_MUL, rough, rough));
    result.significand = ir_binary(b, OP_ADD, rough, correction(b, rest, inverse, bits + 2));
    rest = ir_binary(b, OP_SUB, square, ir_binary(b, OP_MUL, result.significand, result.significand));
    ir_ref gap = ir_with_const(b, OP_ADD, ir_with_const(b, OP_SHL, result.significand, 1), 1);
    ir_ref root = finish(b, real, result, rest, gap), special = ir_binary(b, OP_FADD, x, x);
    return unless_negative(b, x, ir_select(b, real_is_ordinary(b, x), root, special));
}

/* To 2 ULP. The device's estimates are good only where neither operand nor result is subnormal. */
static ir_ref invert_float(struct ir_builder *b, enum ir_op op, ir_ref x)
{
    bool is_root = op == OP_FRSQRT;
    ir_ref is_small = compare_with(b, IR_LESS, ir_unary(b, OP_FABS, x), 1);
    ir_ref up = ir_real(b, IR_F32, 0x1p24), scale = ir_select(b, is_small, up, ir_real(b, IR_F32, 0x1p-24));
    ir_ref scaled = ir_binary(b, OP_FMUL, x, scale), y = ir_unary(b, op, scaled);
    if (is_root) {
        up = ir_real(b, IR_F32, 0x1p12);
        scale = ir_select(b, is_small, up, ir_real(b, IR_F32, 0x1p-12));
    } else {
        y = refine_inverse(b, scaled, y, false);
    }
    ir_ref inverse = ir_binary(b, OP_FMUL, y, scale), special = invert_special(b, x);
    inverse = ir_select(b, real_is_ordinary(b, x), inverse, special);
    return is_root ? unless_negative(b, x, inverse) : inverse;
}

ir_ref lower_quotient(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    ir_ref x = inst.args[0];
    if (inst.op == OP_FDIV)
        return divide(l, b, x, inst.args[1]);
    if (inst.op == OP_FSQRT)
        return square_root(l, b, x);
    if (inst.type == IR_F32)
        return invert_float(b, inst.op, x);
    ir_ref one = ir_real(b, IR_F64, 1);
    return divide(l, b, one, inst.op == OP_FRSQRT ? square_root(l, b, x) : x);
}
