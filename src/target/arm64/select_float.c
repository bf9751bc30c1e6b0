/* Floating-point arithmetic and conversions, on scalars and vectors alike. */
#include "target/arm64/select.h"

/* A scalar that a product may take from its own register, with no copy to every lane; or IR_NONE. */
static ir_ref shared_factor(const struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    return inst->op == OP_SPLAT && is_at_this_depth(s, ref) ? inst->args[0] : IR_NONE;
}

static mach_value multiply(struct selector *s, struct request request, enum arm64_op by_scalar, ir_ref a,
                           ir_ref b)
{
    bool swaps = shared_factor(s, a) && !shared_factor(s, b);
    ir_ref second = swaps ? a : b, scalar = shared_factor(s, second);
    request.op = scalar ? (uint16_t)by_scalar : request.op;
    request.n = native_value(s, swaps ? b : a);
    request.m = native_value(s, scalar ? scalar : second);
    return arm64_request(s, &request);
}

static mach_value select_fma(struct selector *s, const struct ir_inst *inst)
{
    bool negates = false;
    ir_ref a = strip_negation(s, inst->args[0], &negates), b = strip_negation(s, inst->args[1], &negates);
    mach_value addend = native_value(s, inst->args[2]);
    if (!ir_is_vector(inst->type))
        return multiply(s, (struct request){negates ? A_FMSUB : A_FMADD, inst->type, .a = addend}, A_NONE, a,
                        b);
    return multiply(s, (struct request){negates ? A_VFMLS : A_VFMLA, inst->type, .d = addend},
                    negates ? A_VFMLS_0 : A_VFMLA_0, a, b);
}

/* Not by fminnm, which tells the zeros apart and does not pass over a signalling NaN. */
static mach_value select_extreme(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    mach_value a = native_value(s, inst->args[0]), b = native_value(s, inst->args[1]);
    mach_value takes_a =
        arm64_binary(s, A_VFCMGT, type, inst->op == OP_FMIN ? b : a, inst->op == OP_FMIN ? a : b);
    if (!is_never_nan(s, inst->args[1], 2))
        takes_a = arm64_binary(s, A_VORN, type, takes_a, arm64_binary(s, A_VFCMEQ, type, b, b));
    return arm64_blend(s, type, takes_a, a, b);
}

/* Two Newton steps on an 8-bit estimate. For 0 and infinity their factors come out as NaN; a number takes its
 * place, which leaves the estimate, then exact, as it is. */
static mach_value reciprocal_root(struct selector *s, ir_type type, mach_value x)
{
    mach_value half = native_real(s, type, 0.5), y = arm64_unary(s, A_VFRSQRTE, type, x);
    mach_value factor = arm64_binary(s, A_VFRSQRTS, type, arm64_binary(s, A_VFMUL, type, x, y), y);
    y = arm64_binary(s, A_VFMUL, type, y, arm64_binary(s, A_VFMINNM, type, factor, native_real(s, type, 2)));
    /* The second adds a correction, so that it is rounded only once. */
    mach_value root = arm64_binary(s, A_VFMUL, type, x, y);
    mach_value error = EMIT(s, A_VFMLS, type, .d = native_real(s, type, 1), .n = root, .m = y);
    error = arm64_binary(s, A_VFMINNM, type, error, half);
    return EMIT(s, A_VFMLA, type, .d = y, .n = error, .m = arm64_binary(s, A_VFMUL, type, y, half));
}

mach_value arm64_select_float(struct selector *s, const struct ir_inst *inst)
{
    static const uint16_t roundings[] = {[IR_ROUND_NEAR] = A_VFRINTN,
                                         [IR_ROUND_DOWN] = A_VFRINTM,
                                         [IR_ROUND_UP] = A_VFRINTP,
                                         [IR_ROUND_ZERO] = A_VFRINTZ};
    ir_type type = inst->type;
    enum arm64_op divide = ir_is_vector(type) ? A_VFDIV : A_FDIV,
                  root = ir_is_vector(type) ? A_VFSQRT : A_FSQRT;
    switch (inst->op) {
    case OP_FADD: return arm64_binary_of(s, A_VFADD, inst);
    case OP_FSUB: return arm64_binary_of(s, A_VFSUB, inst);
    case OP_FMUL:
        return multiply(s, (struct request){A_VFMUL, .type = type}, A_VFMUL_0, inst->args[0], inst->args[1]);
    case OP_FDIV: return arm64_binary_of(s, divide, inst);
    case OP_FMA: return select_fma(s, inst);
    case OP_FMIN:
    case OP_FMAX: return select_extreme(s, inst);
    default: break;
    }
    mach_value x = native_value(s, inst->args[0]);
    switch (inst->op) {
    case OP_FNEG: return arm64_unary(s, A_VFNEG, type, x);
    case OP_FABS: return arm64_unary(s, A_VFABS, type, x);
    case OP_FSQRT: return arm64_unary(s, root, type, x);
    case OP_FROUND: return arm64_unary(s, roundings[inst->imm], type, x);
    case OP_FRCP: return arm64_binary(s, divide, type, native_real(s, type, 1), x);
    default:
        if (!is_wide(type))
            return reciprocal_root(s, type, x);
        return arm64_binary(s, divide, type, native_real(s, type, 1), arm64_unary(s, root, type, x));
    }
}

static mach_value convert_scalar(struct selector *s, enum ir_op op, ir_type to, ir_type from, mach_value a)
{
    static const uint16_t ops[OP_COUNT] = {
        [OP_S_TO_F] = A_SCVTF, [OP_U_TO_F] = A_UCVTF, [OP_F_TO_S] = A_FCVTZS, [OP_F_TO_U] = A_FCVTZU};
    ir_type real = ir_is_float(to) ? to : from, integer = ir_is_float(to) ? from : to;
    return EMIT(s, ops[op], to, arrangement(2 + is_wide(real), is_wide(integer)), .n = a);
}

static mach_value convert_vector(struct selector *s, enum ir_op op, ir_type to, ir_type from, mach_value a)
{
    static const uint16_t ops[OP_COUNT] = {
        [OP_S_TO_F] = A_VSCVTF, [OP_U_TO_F] = A_VUCVTF, [OP_F_TO_S] = A_VFCVTZS, [OP_F_TO_U] = A_VFCVTZU};
    if (is_wide(to) && !is_wide(from))
        a = EMIT(s, ir_is_float(from) ? A_FCVTL_S : op == OP_S_TO_F ? A_VSSHLL : A_VUSHLL, to, AS_2S, .n = a);
    if (is_wide(to) || !is_wide(from))
        return arm64_unary(s, ops[op], to, a);
    if (ir_is_float(from))
        return arm64_unary(s, A_VXTN, to, arm64_unary(s, ops[op], from, a));
    /* By way of a double, it would be rounded twice. */
    mach_value low = convert_scalar(s, op, IR_F32, IR_I64, arm64_from_lane(s, from, a, 0));
    mach_value high = convert_scalar(s, op, IR_F32, IR_I64, arm64_from_lane(s, from, a, 1));
    return arm64_binary(s, A_VZIP1, to, low, high);
}

/* The instruction rounds to nearest. If that went the wrong way, the neighbouring half is right. */
static mach_value to_half(struct selector *s, enum ir_rounding rounding, mach_value x)
{
    ir_type type = ANY_VECTOR;
    mach_value packed = arm64_unary(s, A_FCVTN_H, type, x),
               bits = EMIT(s, A_VUSHLL, type, AS_4H, .n = packed);
    if (rounding == IR_ROUND_NEAR)
        return bits;
    mach_value back = arm64_unary(s, A_FCVTL_H, type, packed);
    if (rounding == IR_ROUND_ZERO)
        return arm64_binary(s, A_VADD, type, bits, arm64_binary(s, A_VFACGT, type, back, x));
    bool is_up = rounding == IR_ROUND_UP;
    mach_value is_wrong = arm64_binary(s, A_VFCMGT, type, is_up ? x : back, is_up ? back : x);
    mach_value upward =
        arm64_binary(s, A_VORR, type, EMIT(s, A_VSSHR, type, .n = x, .i = 31), native_splat(s, type, 1));
    return arm64_binary(s, is_up ? A_VADD : A_VSUB, type, bits,
                        arm64_binary(s, A_VAND, type, is_wrong, upward));
}

static mach_value select_extension(struct selector *s, const struct ir_inst *inst)
{
    const struct ir_inst *half = inst_of(s, inst->args[0]);
    bool is_signed = inst->op == OP_SEXT, is_high = half->op == OP_HALF && half->imm;
    mach_value a = native_value(s, is_high ? half->args[0] : inst->args[0]);
    if (ir_is_vector(inst->type))
        return EMIT(s, is_signed ? A_VSSHLL : A_VUSHLL, inst->type, is_high ? AS_4S : AS_2S, .n = a);
    return is_signed ? EMIT(s, A_SBFM, IR_I64, .n = a, .j = 31) : EMIT(s, A_ORR, IR_I32, .m = a);
}

mach_value arm64_select_conversion(struct selector *s, const struct ir_inst *inst)
{
    ir_type to = inst->type, from = ir_type_of(s->fn, inst->args[0]);
    bool is_vector = ir_is_vector(to);
    if (inst->op == OP_SEXT || inst->op == OP_ZEXT)
        return select_extension(s, inst);
    if (inst->op == OP_BITCAST && is_movable_load(s, inst->args[0]))
        return arm64_load_as(s, to, inst->args[0]);
    mach_value a = native_value(s, inst->args[0]);
    switch (inst->op) {
    case OP_TRUNC: return arm64_unary(s, A_VXTN, to, a);
    case OP_BITCAST: return ir_is_float(to) ? arm64_to_vector(s, to, a) : arm64_from_lane(s, to, a, 0);
    case OP_F_TO_F: return arm64_unary(s, is_wide(to) ? A_FCVTL_S : A_FCVTN_S, to, a);
    case OP_HALF_TO_F:
        return arm64_unary(s, A_FCVTL_H, to,
                           is_vector ? EMIT(s, A_VXTN, to, AS_4H, .n = a) : arm64_to_vector(s, to, a));
    case OP_F_TO_HALF:
        a = to_half(s, (enum ir_rounding)inst->imm, a);
        return is_vector ? a : arm64_from_lane(s, to, a, 0);
    default: return (is_vector ? convert_vector : convert_scalar)(s, inst->op, to, from, a);
    }
}
