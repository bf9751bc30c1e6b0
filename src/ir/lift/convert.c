/* cvt (PRM 5.19). The core conversions round to nearest; other roundings correct that result by a step. */
#include "ir/lift/lifter.h"

#include <math.h>

static ir_ref extend_narrow(struct ir_builder *b, ir_ref x, BrigType16_t type)
{
    return ir_extend(b, x, hsail_type_bits(type), type_is_signed(type));
}

/* 0 for false. True is 1.0 as a float, and `truth` as an integer. */
ir_ref number_of_bool(struct ir_builder *b, ir_ref condition, BrigType16_t type, uint64_t truth)
{
    ir_type held_as = register_type(type);
    ir_ref one = ir_is_float(held_as) ? ir_real(b, held_as, 1)
                                      : ir_const(b, held_as, type == BRIG_TYPE_F16 ? 0x3c00 : truth);
    return ir_select(b, condition, one, ir_const(b, held_as, 0));
}

static ir_ref float_of_double(struct ir_builder *b, ir_ref x, enum ir_rounding rounding)
{
    ir_ref nearest = ir_convert(b, OP_F_TO_F, IR_F32, x);
    if (rounding == IR_ROUND_NEAR)
        return nearest;
    ir_ref back = ir_convert(b, OP_F_TO_F, IR_F64, nearest), above = ir_fcmp(b, IR_GREATER, back, x);
    return round_directed(b, nearest, above, ir_fcmp(b, IR_LESS, back, x), rounding);
}

/* An inexact result gets an odd last bit, so that rounding it once more does no harm. */
static ir_ref odd_float_of_double(struct ir_builder *b, ir_ref x)
{
    ir_ref cut = float_of_double(b, x, IR_ROUND_ZERO);
    ir_ref is_inexact = ir_fcmp(b, IR_LESS | IR_GREATER, ir_convert(b, OP_F_TO_F, IR_F64, cut), x);
    ir_ref sticky = number_of_bool(b, is_inexact, BRIG_TYPE_U32, 1);
    return ir_convert(b, OP_BITCAST, IR_F32, ir_binary(b, OP_OR, bits_of_real(b, cut), sticky));
}

/* An f32 or f64 as a register holds a float of `type`. */
ir_ref convert_real(struct ir_builder *b, ir_ref x, BrigType16_t type, enum ir_rounding rounding)
{
    bool is_double = ir_type_of(b->fn, x) == IR_F64;
    if (type == BRIG_TYPE_F64)
        return ir_convert(b, OP_F_TO_F, IR_F64, x);
    if (type == BRIG_TYPE_F32)
        return is_double ? float_of_double(b, x, rounding) : x;
    ir_ref single = is_double ? odd_float_of_double(b, x) : x;
    return ir_emit(b,
                   (struct ir_inst){.op = OP_F_TO_HALF, .type = IR_I32, .args = {single}, .imm = rounding});
}

static ir_ref real_of_integer(struct ir_builder *b, ir_ref x, bool is_signed, BrigType16_t type,
                              enum ir_rounding rounding)
{
    /* What a float cannot hold exactly overflows a half anyway. */
    ir_type real = type == BRIG_TYPE_F64 ? IR_F64 : IR_F32, integer = ir_type_of(b->fn, x);
    ir_ref nearest = ir_convert(b, is_signed ? OP_S_TO_F : OP_U_TO_F, real, x);
    if (type == BRIG_TYPE_F16 || rounding == IR_ROUND_NEAR)
        return convert_real(b, nearest, type, rounding);

    ir_ref limit = ir_real(b, real, ldexp(1, (int)ir_element_bits(integer) - is_signed));
    ir_ref fits = ir_fcmp(b, IR_LESS, nearest, limit),
           back = ir_convert(b, is_signed ? OP_F_TO_S : OP_F_TO_U, integer, nearest);
    enum ir_op less = is_signed ? OP_LT_S : OP_LT_U;
    ir_ref too_large = ir_not(b, fits), above = ir_binary(b, OP_OR, too_large, ir_binary(b, less, x, back));
    return round_directed(b, nearest, above, ir_binary(b, OP_AND, fits, ir_binary(b, less, back, x)),
                          rounding);
}

/* NaN gives 0. */
static ir_ref saturate(struct ir_builder *b, ir_ref x, BrigType16_t type)
{
    ir_type real = ir_type_of(b->fn, x), integer = register_type(type);
    bool is_signed = type_is_signed(type);
    int value_bits = (int)hsail_type_bits(type) - is_signed;
    ir_ref raised = ir_binary(b, OP_FMAX, x, ir_real(b, real, is_signed ? -ldexp(1, value_bits) : 0)), result;
    if (value_bits <= 16) {
        ir_ref clamped = ir_binary(b, OP_FMIN, raised, ir_real(b, real, ldexp(1, value_bits) - 1));
        result = ir_convert(b, OP_F_TO_S, integer, clamped);
    } else {
        ir_ref fits = ir_fcmp(b, IR_LESS, raised, ir_real(b, real, ldexp(1, value_bits)));
        ir_ref most = ir_const(b, integer, low_bits((unsigned)value_bits));
        result = ir_select(b, fits, ir_convert(b, is_signed ? OP_F_TO_S : OP_F_TO_U, integer, raised), most);
    }
    if (!is_signed)
        return result;
    ir_ref zero = ir_const(b, integer, 0);
    return ir_select(b, ir_fcmp(b, IR_UNORDERED, x, x), zero, result);
}

/* The integer modes come in fours (near, zero, up, down): plain, saturating, and both again signalling. */
struct integer_mode {
    enum ir_rounding rounding;
    bool saturates, signals;
};

static struct integer_mode integer_mode_of(BrigRound8_t round)
{
    static const uint8_t roundings[] = {IR_ROUND_NEAR, IR_ROUND_ZERO, IR_ROUND_UP, IR_ROUND_DOWN};
    unsigned mode = round - BRIG_ROUND_INTEGER_NEAR_EVEN;
    return (struct integer_mode){roundings[mode % 4], mode / 4 % 2, mode / 8};
}

ir_ref integer_of_real(struct ir_builder *b, ir_ref x, BrigType16_t type, BrigRound8_t round)
{
    struct integer_mode mode = integer_mode_of(round);
    if (mode.rounding != IR_ROUND_ZERO)
        x = ir_round(b, mode.rounding, x);
    if (mode.saturates)
        return saturate(b, x, type);
    bool fits_signed = type_is_signed(type) || hsail_type_bits(type) < 32;
    return extend_narrow(b, ir_convert(b, fits_signed ? OP_F_TO_S : OP_F_TO_U, register_type(type), x), type);
}

static void raise_for_integer(struct lifter *l, ir_ref x, BrigType16_t type, struct integer_mode mode)
{
    struct ir_builder *b = &l->b;
    ir_type real = ir_type_of(b->fn, x);
    double limit = ldexp(1, (int)hsail_type_bits(type) - type_is_signed(type));
    ir_ref whole = ir_round(b, mode.rounding, x), fits = ir_fcmp(b, IR_LESS, whole, ir_real(b, real, limit));
    ir_ref least = ir_real(b, real, type_is_signed(type) ? -limit : 0);
    fits = ir_binary(b, OP_AND, fits, ir_fcmp(b, IR_GREATER | IR_EQUAL, whole, least));
    if (!mode.saturates)
        raise_if(l, ir_not(b, fits), BRIG_EXCEPTIONS_INVALID_OPERATION);
    if (mode.signals)
        raise_if(l, ir_binary(b, OP_AND, fits, ir_fcmp(b, IR_LESS | IR_GREATER, whole, x)),
                 BRIG_EXCEPTIONS_INEXACT);
}

/* An integer is never tiny, and only an f16 is too small for one. */
static ir_ref real_with_exceptions(struct lifter *l, ir_ref x, bool is_signed, struct float_mode mode)
{
    struct ir_builder *b = &l->b;
    if (mode.type == BRIG_TYPE_F16)
        return rounded_to_narrower(l, real_of_integer(b, x, is_signed, BRIG_TYPE_F32, IR_ROUND_NEAR), mode);
    ir_ref below = real_of_integer(b, x, is_signed, mode.type, IR_ROUND_DOWN);
    ir_ref above = real_of_integer(b, x, is_signed, mode.type, IR_ROUND_UP);
    raise_if(l, ir_fcmp(b, IR_LESS, below, above), BRIG_EXCEPTIONS_INEXACT);
    return real_of_integer(b, x, is_signed, mode.type, mode.rounding);
}

static ir_ref convert_from_integer(struct lifter *l, const BrigInstCvt *cvt)
{
    struct ir_builder *b = &l->b;
    BrigType16_t type = cvt->base.type, from = cvt->sourceType;
    ir_ref x = read_source(l, 1, from);
    if (from == BRIG_TYPE_B1)
        return number_of_bool(b, x, type, type == BRIG_TYPE_S32 || type == BRIG_TYPE_S64 ? UINT64_MAX : 1);

    x = extend_narrow(b, x, from);
    if (type == BRIG_TYPE_B1)
        return ir_with_const(b, OP_NE, x, 0);
    struct float_mode mode = {type, float_rounding(l, cvt->round), false};
    if (type_is_float(type))
        return tracks_exceptions(l) ? real_with_exceptions(l, x, type_is_signed(from), mode)
                                    : real_of_integer(b, x, type_is_signed(from), type, mode.rounding);
    if (register_type(type) == IR_I64)
        return ir_convert(b, type_is_signed(from) ? OP_SEXT : OP_ZEXT, IR_I64, x);
    return extend_narrow(b, ir_convert(b, OP_TRUNC, IR_I32, x), type);
}

static ir_ref convert_from_real(struct lifter *l, const BrigInstCvt *cvt)
{
    struct ir_builder *b = &l->b;
    BrigType16_t type = cvt->base.type;
    struct float_mode mode = {type, float_rounding(l, cvt->round), cvt->modifier & BRIG_ALU_FTZ};
    ir_ref source = read_source(l, 1, cvt->sourceType), x = real_of(b, source, cvt->sourceType, mode.flushes);
    raise_if_signaling(l, source, cvt->sourceType);
    if (type == BRIG_TYPE_B1)
        return ir_fcmp(b, IR_LESS | IR_GREATER | IR_UNORDERED, x, ir_real(b, ir_type_of(b->fn, x), 0));
    if (!type_is_float(type)) {
        if (tracks_exceptions(l))
            raise_for_integer(l, x, type, integer_mode_of(cvt->round));
        return integer_of_real(b, x, type, cvt->round);
    }
    ir_ref result =
        type < cvt->sourceType ? rounded_to_narrower(l, x, mode) : convert_real(b, x, type, IR_ROUND_NEAR);
    return mode.flushes ? flush_subnormal(b, result, type) : result;
}

bool lift_conversion(struct lifter *l)
{
    const BrigInstCvt *cvt = (const BrigInstCvt *)l->inst;
    if (cvt->base.opcode != BRIG_OPCODE_CVT)
        return false;
    write_result(l,
                 type_is_float(cvt->sourceType) ? convert_from_real(l, cvt) : convert_from_integer(l, cvt));
    return true;
}
