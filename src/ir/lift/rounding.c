/* Arithmetic in every rounding mode, and its exceptions, from core operations that round to nearest.
 *
 * An f16 or f32 is computed as a double that is rounded to odd, so that rounding it again does no harm. For
 * an f64, the sign of the nearest result's error says whether to step to its neighbour.
 */
#include "ir/lift/lifter.h"

#include <math.h>

/* The sum, in twice the precision. */
struct exact {
    ir_ref value, error;
};

/* Knuth's TwoSum. */
static struct exact exact_sum(struct ir_builder *b, ir_ref x, ir_ref y)
{
    ir_ref sum = ir_binary(b, OP_FADD, x, y), y_part = ir_binary(b, OP_FSUB, sum, x);
    ir_ref x_error = ir_binary(b, OP_FSUB, x, ir_binary(b, OP_FSUB, sum, y_part));
    return (struct exact){sum, ir_binary(b, OP_FADD, x_error, ir_binary(b, OP_FSUB, y, y_part))};
}

static ir_ref compare_with(struct ir_builder *b, unsigned relations, ir_ref x, double y)
{
    return ir_fcmp(b, relations, x, ir_real(b, ir_type_of(b->fn, x), y));
}

static ir_ref size_is(struct ir_builder *b, unsigned relations, ir_ref x, double y)
{
    return compare_with(b, relations, ir_unary(b, OP_FABS, x), y);
}

/* `nearest` was rounded from a value that it lies `above` or `below`, or else equals. */
ir_ref round_directed(struct ir_builder *b, ir_ref nearest, ir_ref above, ir_ref below,
                      enum ir_rounding rounding)
{
    if (rounding == IR_ROUND_NEAR)
        return nearest;
    ir_ref bits = bits_of_real(b, nearest), is_negative = ir_with_const(b, OP_LT_S, bits, 0);
    ir_ref larger = ir_with_const(b, OP_ADD, bits, 1), smaller = ir_with_const(b, OP_SUB, bits, 1), stepped,
           is_wrong;
    if (rounding == IR_ROUND_ZERO) {
        is_wrong = ir_select(b, is_negative, below, above);
        stepped = smaller;
    } else if (rounding == IR_ROUND_UP) {
        is_wrong = below;
        stepped = ir_select(b, is_negative, smaller, larger);
    } else {
        is_wrong = above;
        stepped = ir_select(b, is_negative, larger, smaller);
    }
    return ir_convert(b, OP_BITCAST, ir_type_of(b->fn, nearest), ir_select(b, is_wrong, stepped, bits));
}

/* Each operation as x[0] * x[1] + x[2], or x[0] / x[1], or the root of x[0], in doubles. */
struct operation {
    enum ir_op op;
    ir_ref x[3];
};

static struct operation in_doubles(struct ir_builder *b, enum ir_op op, const ir_ref x[])
{
    struct operation wide = {.op = op};
    for (unsigned i = 0; i < ir_op_info[op].arg_count; i++)
        wide.x[i] = ir_convert(b, OP_F_TO_F, IR_F64, x[i]);
    if (op == OP_FADD || op == OP_FSUB)
        return (struct operation){OP_FMA, {wide.x[1], ir_real(b, IR_F64, op == OP_FADD ? 1 : -1), wide.x[0]}};
    return wide;
}

/* A sum that is exactly zero is negative only when rounding down, so that one is done with signs reversed. */
static ir_ref nearest_result(struct ir_builder *b, struct operation o, enum ir_rounding rounding)
{
    if (o.op != OP_FMA || rounding != IR_ROUND_DOWN)
        return ir_emit(b, (struct ir_inst){.op = o.op, .type = IR_F64, .args = {o.x[0], o.x[1], o.x[2]}});
    ir_ref factor = ir_unary(b, OP_FNEG, o.x[0]);
    return ir_unary(b, OP_FNEG, ir_fma(b, factor, o.x[1], ir_unary(b, OP_FNEG, o.x[2])));
}

/* A double as a fraction in [1, 2), or zero, and a power of two. Infinity counts as 2^1024. */
struct split {
    ir_ref fraction, exponent;
};

static struct split split_double(struct ir_builder *b, ir_ref x)
{
    enum { RAISE = 64, BIAS = 1023 };
    const uint64_t exponent_field = UINT64_C(0x7ff) << 52;
    ir_ref is_tiny = size_is(b, IR_LESS, x, 0x1p-1022);
    ir_ref raised = ir_binary(b, OP_FMUL, x, ir_real(b, IR_F64, ldexp(1, RAISE)));
    ir_ref bits = bits_of_real(b, ir_select(b, is_tiny, raised, x));
    ir_ref field = ir_with_const(b, OP_SHR_U, ir_with_const(b, OP_AND, bits, exponent_field), 52);
    ir_ref lowered = ir_binary(b, OP_SUB, field, number_of_bool(b, is_tiny, BRIG_TYPE_U64, RAISE));
    ir_ref fraction =
        ir_with_const(b, OP_OR, ir_with_const(b, OP_AND, bits, ~exponent_field), (uint64_t)BIAS << 52);
    ir_ref is_zero = compare_with(b, IR_EQUAL, x, 0);
    return (struct split){ir_select(b, is_zero, x, ir_convert(b, OP_BITCAST, IR_F64, fraction)),
                          ir_with_const(b, OP_SUB, lowered, BIAS)};
}

/* x / 2^exponent. What is far from 1 is moved closer, where it still dominates or vanishes. */
static ir_ref scaled_down(struct ir_builder *b, ir_ref x, ir_ref exponent)
{
    enum { FAR = 200 };
    struct split parts = split_double(b, x);
    ir_ref left = ir_with_const(b, OP_MIN_S, ir_binary(b, OP_SUB, parts.exponent, exponent), FAR);
    left = ir_with_const(b, OP_MAX_S, left, (uint64_t)-FAR);
    ir_ref power = ir_with_const(b, OP_SHL, ir_with_const(b, OP_ADD, left, 1023), 52);
    return ir_binary(b, OP_FMUL, parts.fraction, ir_convert(b, OP_BITCAST, IR_F64, power));
}

/* A double with the sign of x * y + z - rounded, where `rounded` is the nearest double to the rest, or
 * IR_NONE for 0. Scaled so that nothing underflows, this is Boldo and Muller's "Exact and Approximated Error
 * of the FMA". */
static ir_ref residue(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref z, ir_ref rounded)
{
    struct split first = split_double(b, x), second = split_double(b, y);
    ir_ref exponent = ir_binary(b, OP_ADD, first.exponent, second.exponent);
    ir_ref addend = scaled_down(b, z, exponent), sum = ir_fma(b, first.fraction, second.fraction, addend);
    if (!rounded)
        return sum;
    ir_ref product = ir_binary(b, OP_FMUL, first.fraction, second.fraction);
    ir_ref product_error = ir_fma(b, first.fraction, second.fraction, ir_unary(b, OP_FNEG, product));
    struct exact low = exact_sum(b, addend, product_error), high = exact_sum(b, product, low.value);
    ir_ref error = ir_binary(b, OP_FADD, ir_binary(b, OP_FSUB, high.value, sum), high.error);
    error = ir_binary(b, OP_FADD, error, low.error);
    ir_ref gap = ir_binary(b, OP_FSUB, sum, scaled_down(b, rounded, exponent));
    return ir_select(b, compare_with(b, IR_EQUAL, gap, 0), error, gap);
}

/* With the sign of the true result less `nearest`, if the operands are finite. */
static ir_ref error_of(struct ir_builder *b, struct operation o, ir_ref nearest)
{
    ir_ref negated = ir_unary(b, OP_FNEG, nearest);
    switch (o.op) {
    case OP_FMA: return residue(b, o.x[0], o.x[1], o.x[2], nearest);
    case OP_FMUL: return residue(b, o.x[0], o.x[1], negated, IR_NONE);
    case OP_FSQRT: return residue(b, negated, nearest, o.x[0], IR_NONE);
    default: {
        ir_ref remainder = residue(b, negated, o.x[1], o.x[0], IR_NONE);
        ir_ref flips = compare_with(b, IR_LESS, o.x[1], 0);
        return ir_select(b, flips, ir_unary(b, OP_FNEG, remainder), remainder);
    }
    }
}

/* Is the true result a finite number? Raises the exceptions of the cases where it is not. */
static ir_ref has_finite_result(struct lifter *l, struct operation o, ir_ref nearest)
{
    struct ir_builder *b = &l->b;
    ir_ref all_finite = ir_bool(b, true), all_numbers = all_finite;
    for (unsigned i = 0; i < ir_op_info[o.op].arg_count; i++) {
        all_finite = ir_binary(b, OP_AND, all_finite, size_is(b, IR_LESS, o.x[i], INFINITY));
        all_numbers = ir_binary(b, OP_AND, all_numbers, ir_fcmp(b, IR_EQUAL, o.x[i], o.x[i]));
    }
    ir_ref is_number = ir_fcmp(b, IR_EQUAL, nearest, nearest);
    raise_if(l, ir_binary(b, OP_AND, all_numbers, ir_not(b, is_number)), BRIG_EXCEPTIONS_INVALID_OPERATION);
    ir_ref is_finite = ir_binary(b, OP_AND, all_finite, is_number);
    if (o.op != OP_FDIV)
        return is_finite;
    ir_ref is_pole = ir_binary(b, OP_AND, is_finite, compare_with(b, IR_EQUAL, o.x[1], 0));
    raise_if(l, is_pole, BRIG_EXCEPTIONS_DIVIDE_BY_ZERO);
    return ir_binary(b, OP_XOR, is_finite, is_pole);
}

/* A result is tiny if it is subnormal after rounding. */
static void raise_for_rounding(struct lifter *l, ir_ref result, struct float_mode mode, ir_ref is_inexact,
                               ir_ref overflows)
{
    struct ir_builder *b = &l->b;
    double least = mode.type == BRIG_TYPE_F16 ? 0x1p-14 : mode.type == BRIG_TYPE_F32 ? 0x1p-126 : 0x1p-1022;
    ir_ref loses = is_inexact;
    if (mode.flushes)
        loses = ir_binary(b, OP_OR, loses, size_is(b, IR_GREATER, result, 0));
    raise_if(l, overflows, BRIG_EXCEPTIONS_OVERFLOW);
    raise_if(l, ir_binary(b, OP_AND, loses, size_is(b, IR_LESS, result, least)), BRIG_EXCEPTIONS_UNDERFLOW);
    raise_if(l, is_inexact, BRIG_EXCEPTIONS_INEXACT);
}

ir_ref rounded_to_narrower(struct lifter *l, ir_ref x, struct float_mode mode)
{
    struct ir_builder *b = &l->b;
    ir_ref result = convert_real(b, x, mode.type, mode.rounding);
    if (!tracks_exceptions(l))
        return result;
    ir_ref wide = ir_convert(b, OP_F_TO_F, IR_F64, x);
    ir_ref back = ir_convert(b, OP_F_TO_F, IR_F64, real_of(b, result, mode.type, false));
    ir_ref is_inexact = ir_fcmp(b, IR_LESS | IR_GREATER, back, wide);
    ir_ref is_huge = size_is(b, IR_GREATER | IR_EQUAL, wide, mode.type == BRIG_TYPE_F16 ? 0x1p16 : 0x1p128);
    is_huge = ir_binary(b, OP_OR, is_huge, size_is(b, IR_EQUAL, back, INFINITY));
    raise_for_rounding(l, back, mode, is_inexact, ir_binary(b, OP_AND, is_inexact, is_huge));
    return result;
}

/* Products of floats are exact in a double, and an inexact quotient or root is never near enough to a float
 * to be mistaken for it. Only sums need their last bit made odd. */
static ir_ref odd_result(struct ir_builder *b, struct operation o, ir_ref nearest)
{
    if (o.op != OP_FMA)
        return nearest;
    ir_ref error = exact_sum(b, ir_binary(b, OP_FMUL, o.x[0], o.x[1]), o.x[2]).error;
    ir_ref above = compare_with(b, IR_LESS, error, 0), below = compare_with(b, IR_GREATER, error, 0);
    ir_ref cut = bits_of_real(b, round_directed(b, nearest, above, below, IR_ROUND_ZERO));
    ir_ref sticky = number_of_bool(b, ir_binary(b, OP_OR, above, below), BRIG_TYPE_U64, 1);
    return ir_convert(b, OP_BITCAST, IR_F64, ir_binary(b, OP_OR, cut, sticky));
}

static ir_ref rounded_double(struct lifter *l, struct operation o, ir_ref nearest, ir_ref is_finite,
                             struct float_mode mode)
{
    struct ir_builder *b = &l->b;
    ir_ref error = error_of(b, o, nearest), is_infinite = size_is(b, IR_EQUAL, nearest, INFINITY);
    /* Against infinity the error is measured from 2^1024, but any finite result lies this side of it. */
    ir_ref way = ir_select(b, is_infinite, ir_unary(b, OP_FNEG, nearest), error);
    ir_ref above = ir_binary(b, OP_AND, is_finite, compare_with(b, IR_LESS, way, 0));
    ir_ref below = ir_binary(b, OP_AND, is_finite, compare_with(b, IR_GREATER, way, 0));
    ir_ref result = round_directed(b, nearest, above, below, mode.rounding);
    if (!tracks_exceptions(l))
        return result;
    ir_ref is_inexact = ir_binary(b, OP_OR, above, below);
    ir_ref falls_short = compare_with(b, IR_LESS, ir_binary(b, OP_FMUL, error, nearest), 0);
    ir_ref is_huge = ir_binary(b, OP_AND, is_infinite, ir_not(b, falls_short));
    is_huge = ir_binary(b, OP_OR, is_huge, size_is(b, IR_EQUAL, result, INFINITY));
    raise_for_rounding(l, result, mode, is_inexact, ir_binary(b, OP_AND, is_inexact, is_huge));
    return result;
}

ir_ref rounded_operation(struct lifter *l, enum ir_op op, struct float_mode mode, const ir_ref x[])
{
    struct operation wide = in_doubles(&l->b, op, x);
    ir_ref nearest = nearest_result(&l->b, wide, mode.rounding);
    ir_ref is_finite = has_finite_result(l, wide, nearest);
    if (mode.type == BRIG_TYPE_F64)
        return rounded_double(l, wide, nearest, is_finite, mode);
    return rounded_to_narrower(l, odd_result(&l->b, wide, nearest), mode);
}
