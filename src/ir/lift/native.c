/* nexp2, nlog2, nsin and ncos (PRM 5.14), from Taylor series on a reduced argument. They are good to a few
 * ULP; the sine and cosine to about 2^-22 absolutely, for arguments up to 2^20. */
#include "ir/lift/lifter.h"

#include <math.h>

static ir_ref real(struct ir_builder *b, double value)
{
    return ir_real(b, IR_F32, value);
}

static ir_ref polynomial(struct ir_builder *b, ir_ref x, const double *coefficients, unsigned count)
{
    ir_ref sum = real(b, coefficients[count - 1]);
    for (unsigned i = count - 1; i-- > 0;)
        sum = ir_fma(b, sum, x, real(b, coefficients[i]));
    return sum;
}

static ir_ref power_of_two(struct ir_builder *b, ir_ref exponent)
{
    return ir_convert(b, OP_BITCAST, IR_F32,
                      ir_with_const(b, OP_SHL, ir_with_const(b, OP_ADD, exponent, 127), 23));
}

static ir_ref native_exp2(struct ir_builder *b, ir_ref x)
{
    double series[8] = {1};
    for (unsigned i = 1; i < COUNT_OF(series); i++)
        series[i] = series[i - 1] * M_LN2 / i;

    ir_ref raised = ir_binary(b, OP_FMAX, x, real(b, -152)),
           clamped = ir_binary(b, OP_FMIN, raised, real(b, 129));
    ir_ref whole = ir_round(b, IR_ROUND_NEAR, clamped);
    ir_ref result = polynomial(b, ir_binary(b, OP_FSUB, clamped, whole), series, COUNT_OF(series));
    /* Two factors reach both the subnormals and infinity. */
    ir_ref exponent = ir_convert(b, OP_F_TO_S, IR_I32, whole), half = ir_with_const(b, OP_SHR_S, exponent, 1);
    result = ir_binary(b, OP_FMUL, result, power_of_two(b, half));
    result = ir_binary(b, OP_FMUL, result, power_of_two(b, ir_binary(b, OP_SUB, exponent, half)));
    return ir_select(b, ir_fcmp(b, IR_UNORDERED, x, x), x, result);
}

static ir_ref native_log2(struct ir_builder *b, ir_ref x)
{
    static const double series[] = {2 / M_LN2, 2 / M_LN2 / 3, 2 / M_LN2 / 5, 2 / M_LN2 / 7, 2 / M_LN2 / 9};
    const uint32_t root_half = 0x3f3504f3;
    ir_ref zero = real(b, 0), one = real(b, 1), infinity = real(b, INFINITY);

    ir_ref is_tiny = ir_fcmp(b, IR_LESS, x, real(b, 0x1p-126));
    ir_ref bits = bits_of_real(b, ir_select(b, is_tiny, ir_binary(b, OP_FMUL, x, real(b, 0x1p24)), x));
    ir_ref exponent = ir_with_const(b, OP_SHR_S, ir_with_const(b, OP_SUB, bits, root_half), 23);
    ir_ref m =
        ir_convert(b, OP_BITCAST, IR_F32, ir_binary(b, OP_SUB, bits, ir_with_const(b, OP_SHL, exponent, 23)));
    exponent = ir_select(b, is_tiny, ir_with_const(b, OP_SUB, exponent, 24), exponent);

    ir_ref above = ir_binary(b, OP_FSUB, m, one),
           s = ir_binary(b, OP_FDIV, above, ir_binary(b, OP_FADD, m, one));
    ir_ref sum = polynomial(b, ir_binary(b, OP_FMUL, s, s), series, COUNT_OF(series));
    ir_ref result = ir_fma(b, s, sum, ir_convert(b, OP_S_TO_F, IR_F32, exponent));

    ir_ref nan = real(b, NAN), pole = real(b, -INFINITY);
    ir_ref undefined = ir_select(b, ir_fcmp(b, IR_EQUAL, x, zero), pole, nan);
    result = ir_select(b, ir_fcmp(b, IR_EQUAL, x, infinity), x, result);
    return ir_select(b, ir_fcmp(b, IR_GREATER, x, zero), result, undefined);
}

/* sin(x + turn * pi) */
static ir_ref native_sine(struct ir_builder *b, ir_ref x, double turn)
{
    double series[7] = {1};
    for (unsigned i = 1; i < COUNT_OF(series); i++)
        series[i] = -series[i - 1] / (2.0 * i * (2 * i + 1));

    ir_ref offset = real(b, turn), whole = ir_round(b, IR_ROUND_NEAR, ir_fma(b, x, real(b, M_1_PI), offset));
    ir_ref multiple = ir_binary(b, OP_FSUB, offset, whole);
    ir_ref r = ir_fma(b, multiple, real(b, (float)M_PI), x);
    r = ir_fma(b, multiple, real(b, M_PI - (float)M_PI), r);
    ir_ref size =
        ir_binary(b, OP_FMUL, r, polynomial(b, ir_binary(b, OP_FMUL, r, r), series, COUNT_OF(series)));

    ir_ref halves = ir_binary(b, OP_FMUL, whole, real(b, 0.5));
    ir_ref is_even = ir_fcmp(b, IR_EQUAL, halves, ir_round(b, IR_ROUND_DOWN, halves));
    return ir_select(b, is_even, size, ir_unary(b, OP_FNEG, size));
}

ir_ref native_function(struct ir_builder *b, BrigOpcode16_t opcode, ir_ref x)
{
    if (opcode == BRIG_OPCODE_NEXP2)
        return native_exp2(b, x);
    if (opcode == BRIG_OPCODE_NLOG2)
        return native_log2(b, x);
    return native_sine(b, x, opcode == BRIG_OPCODE_NCOS ? 0.5 : 0);
}
