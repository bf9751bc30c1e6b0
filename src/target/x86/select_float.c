/* Floating-point arithmetic and conversions, on scalars and vectors alike. */
#include "target/x86/select.h"

#include <assert.h>

enum { ROUND_QUIETLY = 8, RANGE_SMALLER_SIZE = 6 };

/* The immediate remembers which operand is the addend, however they are swapped. */
static mach_value fused(struct selector *s, enum x86_op op, ir_type type, mach_value a, struct source b,
                        mach_value addend)
{
    return EMIT(s, op, type, .old = addend, .a = a, .b = b, .immediate = USE_OLD);
}

static mach_value select_fma(struct selector *s, const struct ir_inst *inst)
{
    static const uint16_t ops[2][2] = {{X_VFMADD, X_VFMSUB}, {X_VFNMADD, X_VFNMSUB}};
    bool negates_product = false, negates_addend = false;
    ir_ref refs[3] = {[USE_OLD] = strip_negation(s, inst->args[2], &negates_addend)};
    refs[USE_A] = strip_negation(s, inst->args[0], &negates_product);
    refs[USE_B] = strip_negation(s, inst->args[1], &negates_product);

    enum x86_op like = ir_is_vector(inst->type) ? X_VFMADD : X_VFMADD1;
    bool folds[3];
    for (unsigned u = 0; u < 3; u++) {
        /* A load's only use may be a negation that others share. */
        ir_ref given = inst->args[(u + 2) % 3];
        folds[u] = x86_can_fold(s, like, refs[u]) && s->facts[given].uses == 1;
    }
    unsigned in_rm = USE_B;
    if (!folds[USE_B] && (folds[USE_A] || folds[USE_OLD]))
        in_rm = folds[USE_A] ? USE_A : USE_OLD;
    struct source b =
        folds[in_rm] ? x86_source(s, like, refs[in_rm]) : in_value(native_value(s, refs[in_rm]));
    refs[in_rm] = refs[USE_B];
    mach_value old = native_value(s, refs[USE_OLD]), a = native_value(s, refs[USE_A]);
    return EMIT(s, ops[negates_product][negates_addend], inst->type, .old = old, .a = a, .b = b,
                .immediate = in_rm == USE_OLD ? USE_B : USE_OLD);
}

/* The instruction returns b if either is NaN. */
static mach_value select_extreme(struct selector *s, const struct ir_inst *inst, enum x86_op op)
{
    ir_type type = inst->type;
    if (is_never_nan(s, inst->args[1], 2))
        return x86_binary_of(s, op, type, inst->args[0], inst->args[1]);
    mach_value a = native_value(s, inst->args[0]), b = native_value(s, inst->args[1]);
    mach_value is_number_mask = x86_float_mask(s, type, IR_LESS | IR_EQUAL | IR_GREATER, b, in_value(b));
    if (has_avx512(s))
        return EMIT(s, op, type, .old = a, .a = a, .b = in_value(b), .mask = is_number_mask);
    return x86_blend(s, type, is_number_mask, x86_binary(s, op, type, a, b), a);
}

/* One Newton step on a 14-bit estimate. For 0 and infinity the error comes out as NaN or infinite; it is
 * replaced by a small number, which leaves the estimate, then exact, as it is. */
static mach_value refine_estimate(struct selector *s, ir_type type, mach_value x, bool is_root)
{
    mach_value estimate = x86_unary(s, is_root ? X_VRSQRT14 : X_VRCP14, type, x);
    mach_value factor = is_root ? x86_binary(s, X_VMUL, type, x, estimate) : x;
    mach_value error = fused(s, X_VFNMADD, type, factor, in_value(estimate), native_real(s, type, 1));
    mach_value half = native_real(s, type, 0.5);
    if (!is_root) {
        error = EMIT(s, X_VRANGE, type, .a = error, .b = in_value(half), .immediate = RANGE_SMALLER_SIZE);
        return fused(s, X_VFMADD, type, error, in_value(estimate), estimate);
    }
    error = x86_binary(s, X_VMIN, type, error, half);
    return fused(s, X_VFMADD, type, error, in_value(x86_binary(s, X_VMUL, type, estimate, half)), estimate);
}

/* AVX2's estimates ignore subnormals, and doubles need two steps: dividing costs no more. */
static mach_value select_reciprocal(struct selector *s, const struct ir_inst *inst)
{
    mach_value x = native_value(s, inst->args[0]);
    if (has_avx512(s) && !is_wide(inst->type))
        return refine_estimate(s, inst->type, x, inst->op == OP_FRSQRT);
    if (inst->op == OP_FRSQRT)
        x = x86_unary(s, X_VSQRT, inst->type, x);
    return x86_binary(s, X_VDIV, inst->type, native_real(s, inst->type, 1), x);
}

mach_value x86_select_float(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    ir_ref a = inst->args[0], b = inst->args[1];
    switch (inst->op) {
    case OP_FADD: return x86_binary_of(s, X_VADD, type, a, b);
    case OP_FSUB: return x86_binary_of(s, X_VSUB, type, a, b);
    case OP_FMUL: return x86_binary_of(s, X_VMUL, type, a, b);
    case OP_FDIV: return x86_binary_of(s, X_VDIV, type, a, b);
    case OP_FMA: return select_fma(s, inst);
    case OP_FMIN: return select_extreme(s, inst, X_VMIN);
    case OP_FMAX: return select_extreme(s, inst, X_VMAX);
    case OP_FSQRT: return x86_unary_of(s, X_VSQRT, type, a);
    case OP_FRCP:
    case OP_FRSQRT: return select_reciprocal(s, inst);
    case OP_FROUND:
        return x86_with_immediate(s, X_VROUND, type, native_value(s, a), (int32_t)inst->imm | ROUND_QUIETLY);
    default: {
        assert(inst->op == OP_FNEG || inst->op == OP_FABS);
        mach_value value = native_value(s, a);
        if (inst->op == OP_FNEG)
            return x86_binary(s, X_VPXOR, type, value, native_splat(s, type, sign_bit(type)));
        return x86_binary(s, X_VPAND, type, value, native_splat(s, type, ~sign_bit(type)));
    }
    }
}

static mach_value scalar_to_float(struct selector *s, bool is_signed, ir_type to, ir_type from, mach_value a)
{
    static const uint16_t ops[2][2] = {{X_VCVTUSI2SS, X_VCVTUSI2SD}, {X_VCVTSI2SS, X_VCVTSI2SD}};
    if (is_signed || has_avx512(s))
        return EMIT(s, ops[is_signed][is_wide(to)], to, from, .a = native_splat(s, to, 0), .b = in_value(a));
    if (!is_wide(from))
        return scalar_to_float(s, true, to, IR_I64, x86_unary(s, X_MOV, IR_I32, a));

    /* Halve a number that has its top bit set, keeping the lowest bit for rounding, and double it again. */
    mach_value top = x86_with_immediate(s, X_SHR_I, from, a, 63);
    mach_value halved = x86_binary(s, X_SHRX, from, top, a);
    halved = x86_binary(s, X_OR, from, halved, x86_binary(s, X_AND, from, a, top));
    mach_value real = scalar_to_float(s, true, to, from, halved);
    mach_value factor = scalar_to_float(s, true, to, from, x86_with_immediate(s, X_ADD_I, from, top, 1));
    return x86_binary(s, X_VMUL, to, real, factor);
}

/* A signed conversion that overflows sets only the top bit; the rest comes from a second one. */
static mach_value unsigned_by_signed(struct selector *s, ir_type to, ir_type from, mach_value a)
{
    bool is_vector = ir_is_vector(to);
    mach_value small = x86_convert(s, OP_F_TO_S, to, from, a);
    mach_value lowered = x86_binary(s, X_VSUB, from, a, native_real(s, from, (double)sign_bit(to)));
    mach_value large = x86_convert(s, OP_F_TO_S, to, from, lowered);
    mach_value overflowed =
        x86_with_immediate(s, is_vector ? X_VPSRA_I : X_SAR_I, to, small, (int32_t)ir_element_bits(to) - 1);
    large = x86_binary(s, is_vector ? X_VPAND : X_AND, to, large, overflowed);
    return x86_binary(s, is_vector ? X_VPOR : X_OR, to, large, small);
}

static mach_value convert_scalar(struct selector *s, enum ir_op op, ir_type to, ir_type from, mach_value a)
{
    if (op == OP_S_TO_F || op == OP_U_TO_F)
        return scalar_to_float(s, op == OP_S_TO_F, to, from, a);
    if (op == OP_F_TO_F)
        return EMIT(s, X_VCVT_F2F1, to, from, .a = a, .b = in_value(a));
    if (op == OP_F_TO_U && is_wide(to))
        return unsigned_by_signed(s, to, from, a);
    return x86_unary(s, is_wide(from) ? X_VCVTTSD2SI : X_VCVTTSS2SI, op == OP_F_TO_U ? IR_I64 : to, a);
}

/* Between 32-bit unsigned integers and floats, without AVX-512. */
static mach_value convert_unsigned(struct selector *s, enum ir_op op, ir_type to, ir_type from, mach_value a)
{
    if (op == OP_U_TO_F && is_wide(to)) {
        mach_value lowered = x86_binary(s, X_VPXOR, from, a, native_splat(s, from, sign_bit(from)));
        mach_value real = x86_unary(s, X_VCVTDQ2PD, to, lowered);
        return x86_binary(s, X_VADD, to, real, native_real(s, to, 0x1p31));
    }
    if (op == OP_U_TO_F) {
        mach_value high = x86_unary(s, X_VCVT_S2PS, to, x86_with_immediate(s, X_VPSRL_I, from, a, 16));
        mach_value low =
            x86_unary(s, X_VCVT_S2PS, to, x86_binary(s, X_VPAND, from, a, native_splat(s, from, 0xffff)));
        return fused(s, X_VFMADD, to, high, in_value(native_real(s, to, 0x1p16)), low);
    }
    if (!is_wide(from))
        return unsigned_by_signed(s, to, from, a);
    mach_value whole = x86_with_immediate(s, X_VROUND, from, a, IR_ROUND_ZERO | ROUND_QUIETLY);
    return x86_truncate(s, to, x86_binary(s, X_VADD, from, whole, native_real(s, from, 0x1p52)));
}

static enum x86_op vector_conversion(enum ir_op op, ir_type to, ir_type from)
{
    /* By whether the source is wide, then the result. */
    static const uint16_t ops[OP_COUNT][2][2] = {
        [OP_S_TO_F] = {{X_VCVT_S2PS, X_VCVTDQ2PD}, {X_VCVT_S2PS, X_VCVTQQ2PD}},
        [OP_U_TO_F] = {{X_VCVT_U2PS, X_VCVTUDQ2PD}, {X_VCVT_U2PS, X_VCVTUQQ2PD}},
        [OP_F_TO_S] = {{X_VCVTTPS2DQ, X_VCVTTPS2QQ}, {X_VCVTTPD2DQ, X_VCVTTPD2QQ}},
        [OP_F_TO_U] = {{X_VCVTT_P2UDQ, X_VCVTTPS2UQQ}, {X_VCVTT_P2UDQ, X_VCVTTPD2UQQ}},
        [OP_F_TO_F] = {{X_NONE, X_VCVTPS2PD}, {X_VCVTPD2PS, X_NONE}},
    };
    return (enum x86_op)ops[op][is_wide(from)][is_wide(to)];
}

/* Between integers and floats, or floats and floats. */
mach_value x86_convert(struct selector *s, enum ir_op op, ir_type to, ir_type from, mach_value a)
{
    if (!ir_is_vector(to))
        return convert_scalar(s, op, to, from, a);
    if (!has_avx512(s) && (ir_element(to) == IR_I64 || ir_element(from) == IR_I64))
        return x86_by_lanes(s, op, to, from, a, 0);
    if (!has_avx512(s) && (op == OP_U_TO_F || op == OP_F_TO_U))
        return convert_unsigned(s, op, to, from, a);
    return EMIT(s, vector_conversion(op, to, from), to, is_wide(from) ? from : to, .b = in_value(a));
}

static mach_value from_half(struct selector *s, ir_type to, mach_value a)
{
    if (ir_is_vector(to))
        return x86_unary(s, X_VCVTPH2PS, to, x86_pack(s, ir_integer_like(to), a, 2));
    return x86_unary(s, X_VCVTPH2PS, to, x86_unary(s, X_VMOV_IN, to, a));
}

static mach_value to_half(struct selector *s, const struct ir_inst *inst, mach_value a)
{
    ir_type packed = ir_vector(IR_I32, MAX(ir_lanes(inst->type) / 2, 4));
    mach_value halves = EMIT(s, X_VCVTPS2PH, packed, inst->type, .old = a, .immediate = (int32_t)inst->imm);
    if (ir_is_vector(inst->type))
        return x86_unary(s, X_VPMOVZXWD, inst->type, halves);
    return x86_unary(s, X_MOVZX16, IR_I32, EMIT(s, X_VMOV_OUT, IR_I32, .old = halves));
}

mach_value x86_select_conversion(struct selector *s, const struct ir_inst *inst)
{
    ir_type to = inst->type;
    ir_ref a = inst->args[0];
    switch (inst->op) {
    case OP_SEXT: return x86_unary_of(s, ir_is_vector(to) ? X_VPMOVSXDQ : X_MOVSXD, to, a);
    case OP_ZEXT:
        if (ir_is_vector(to))
            return x86_unary_of(s, X_VPMOVZXDQ, to, a);
        return x86_unary(s, X_MOV, IR_I32, native_value(s, a));
    case OP_TRUNC: return x86_truncate(s, to, native_value(s, a));
    case OP_BITCAST:
        if (x86_can_fold(s, X_MOV, a))
            return x86_load(s, to, x86_source(s, X_MOV, a));
        if (ir_is_float(to))
            return x86_unary(s, X_VMOV_IN, to, native_value(s, a));
        return EMIT(s, X_VMOV_OUT, to, .old = native_value(s, a));
    case OP_HALF_TO_F: return from_half(s, to, native_value(s, a));
    case OP_F_TO_HALF: return to_half(s, inst, native_value(s, a));
    default: return x86_convert(s, inst->op, to, ir_type_of(s->fn, a), native_value(s, a));
    }
}
