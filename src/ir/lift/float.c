/* Floating-point arithmetic (PRM 5.11 to 5.14). */
#include "ir/lift/lifter.h"

#include <math.h>

static unsigned fraction_bits(BrigType16_t type)
{
    return type == BRIG_TYPE_F16 ? 10 : type == BRIG_TYPE_F32 ? 23 : 52;
}

static uint64_t sign_bit(BrigType16_t type)
{
    return UINT64_C(1) << (hsail_type_bits(type) - 1);
}

ir_ref bits_of_real(struct ir_builder *b, ir_ref x)
{
    return ir_convert(b, OP_BITCAST, ir_integer_like(ir_type_of(b->fn, x)), x);
}

/* x is as a register holds it. A subnormal becomes a zero of its sign. */
ir_ref flush_subnormal(struct ir_builder *b, ir_ref x, BrigType16_t type)
{
    ir_ref bits = bits_of_real(b, x), zero = ir_with_const(b, OP_AND, bits, sign_bit(type));
    uint64_t exponent_field = sign_bit(type) - (UINT64_C(1) << fraction_bits(type));
    ir_ref is_tiny = ir_with_const(b, OP_EQ, ir_with_const(b, OP_AND, bits, exponent_field), 0);
    return ir_convert(b, OP_BITCAST, register_type(type), ir_select(b, is_tiny, zero, bits));
}

ir_ref is_signaling_nan(struct ir_builder *b, ir_ref x, BrigType16_t type)
{
    uint64_t quiet = UINT64_C(1) << (fraction_bits(type) - 1), infinity = sign_bit(type) - 2 * quiet;
    ir_ref size = ir_with_const(b, OP_AND, bits_of_real(b, x), sign_bit(type) - 1);
    return ir_with_const(b, OP_LT_U, ir_with_const(b, OP_SUB, size, infinity + 1), quiet - 1);
}

ir_ref real_of(struct ir_builder *b, ir_ref x, BrigType16_t type, bool flushes)
{
    if (flushes)
        x = flush_subnormal(b, x, type);
    return type == BRIG_TYPE_F16 ? ir_convert(b, OP_HALF_TO_F, IR_F32, x) : x;
}

ir_ref read_real(struct lifter *l, unsigned index, BrigType16_t type, bool flushes)
{
    return real_of(&l->b, read_source(l, index, type), type, flushes);
}

enum ir_rounding float_rounding(const struct lifter *l, BrigRound8_t round)
{
    if (round == BRIG_ROUND_FLOAT_DEFAULT)
        round = l->frame->header->defaultFloatRound;
    switch (round) {
    case BRIG_ROUND_FLOAT_ZERO: return IR_ROUND_ZERO;
    case BRIG_ROUND_FLOAT_PLUS_INFINITY: return IR_ROUND_UP;
    case BRIG_ROUND_FLOAT_MINUS_INFINITY: return IR_ROUND_DOWN;
    default: return IR_ROUND_NEAR;
    }
}

static ir_ref copy_sign(struct ir_builder *b, ir_ref size, ir_ref sign, uint64_t sign_mask)
{
    ir_ref magnitude = ir_with_const(b, OP_AND, bits_of_real(b, size), sign_mask - 1);
    ir_ref bits = ir_binary(b, OP_OR, magnitude, ir_with_const(b, OP_AND, bits_of_real(b, sign), sign_mask));
    return ir_convert(b, OP_BITCAST, ir_type_of(b->fn, size), bits);
}

/* The sources of an instruction, as registers hold them and as reals. */
struct sources {
    const ir_ref *held;
    ir_ref reals[3];
    struct float_mode mode;
};

/* The result is as a register holds it. */
static ir_ref rounded(struct lifter *l, enum ir_op op, struct float_mode mode, const ir_ref x[3])
{
    if (mode.rounding != IR_ROUND_NEAR || tracks_exceptions(l))
        return rounded_operation(l, op, mode, x);
    struct ir_inst inst = {.op = op, .type = ir_type_of(l->b.fn, x[0])};
    /* A float is too short to round a fused sum of halves just once. */
    if (mode.type == BRIG_TYPE_F16 && op == OP_FMA)
        inst.type = IR_F64;
    for (unsigned i = 0; i < ir_op_info[op].arg_count; i++)
        inst.args[i] = ir_convert(&l->b, OP_F_TO_F, inst.type, x[i]);
    return convert_real(&l->b, ir_emit(&l->b, inst), mode.type, IR_ROUND_NEAR);
}

/* Zeros and infinities give a zero of their sign, and nothing gives 1. */
static ir_ref fraction(struct lifter *l, const struct sources *s)
{
    struct ir_builder *b = &l->b;
    ir_ref x = s->reals[0];
    ir_type real = ir_type_of(b->fn, x);
    ir_ref zero = ir_real(b, real, 0), infinity = ir_real(b, real, INFINITY);
    ir_ref limit = ir_real(b, real, 1 - ldexp(0.5, -(int)fraction_bits(s->mode.type)));
    ir_ref is_infinite = ir_fcmp(b, IR_EQUAL, ir_unary(b, OP_FABS, x), infinity);
    ir_ref is_special = ir_binary(b, OP_OR, is_infinite, ir_fcmp(b, IR_EQUAL, x, zero));
    ir_ref terms[3] = {ir_select(b, is_infinite, zero, x)};
    terms[1] = ir_round(b, IR_ROUND_DOWN, terms[0]);
    ir_ref part = ir_unary(b, OP_FABS, real_of(b, rounded(l, OP_FSUB, s->mode, terms), s->mode.type, false));
    part = ir_select(b, ir_fcmp(b, IR_GREATER, part, limit), limit, part);
    return ir_select(b, is_special, copy_sign(b, zero, x, UINT64_C(1) << (ir_element_bits(real) - 1)), part);
}

/* In HSAIL a signalling NaN gives a NaN, and -0 is less than 0. Halyard's ABI asks for neither, as C's fmin
 * does not, and so spares the tests. */
static ir_ref extreme(struct lifter *l, enum ir_op op, const struct sources *s)
{
    struct ir_builder *b = &l->b;
    ir_ref x = s->reals[0], y = s->reals[1], result = ir_binary(b, op, x, y);
    if (follows_our_abi(l, l->frame->module))
        return result;
    ir_ref x_bits = bits_of_real(b, x),
           tie = ir_binary(b, op == OP_FMIN ? OP_OR : OP_AND, x_bits, bits_of_real(b, y));
    tie = ir_convert(b, OP_BITCAST, ir_type_of(b->fn, x), tie);
    result = ir_select(b, ir_fcmp(b, IR_EQUAL, x, y), tie, result);
    ir_ref signals = is_signaling_nan(b, s->held[0], s->mode.type);
    signals = ir_binary(b, OP_OR, signals, is_signaling_nan(b, s->held[1], s->mode.type));
    return ir_select(b, signals, ir_binary(b, OP_FADD, x, y), result);
}

/* A real that needs no rounding, or need not be exact. */
static ir_ref unrounded(struct lifter *l, const struct sources *s)
{
    struct ir_builder *b = &l->b;
    ir_ref x = s->reals[0];
    switch (l->inst->opcode) {
    case BRIG_OPCODE_MIN: return extreme(l, OP_FMIN, s);
    case BRIG_OPCODE_MAX: return extreme(l, OP_FMAX, s);
    case BRIG_OPCODE_CEIL: return ir_round(b, IR_ROUND_UP, x);
    case BRIG_OPCODE_FLOOR: return ir_round(b, IR_ROUND_DOWN, x);
    case BRIG_OPCODE_RINT: return ir_round(b, IR_ROUND_NEAR, x);
    case BRIG_OPCODE_TRUNC: return ir_round(b, IR_ROUND_ZERO, x);
    case BRIG_OPCODE_FRACT: return fraction(l, s);
    case BRIG_OPCODE_NRCP: return ir_unary(b, OP_FRCP, x);
    case BRIG_OPCODE_NRSQRT: return ir_unary(b, OP_FRSQRT, x);
    default: return native_function(b, l->inst->opcode, x);
    }
}

static ir_ref arithmetic(struct lifter *l, BrigType16_t type, const ir_ref held[])
{
    static const uint8_t rounded_ops[] = {
        [BRIG_OPCODE_ADD] = OP_FADD, [BRIG_OPCODE_SUB] = OP_FSUB,   [BRIG_OPCODE_MUL] = OP_FMUL,
        [BRIG_OPCODE_DIV] = OP_FDIV, [BRIG_OPCODE_SQRT] = OP_FSQRT, [BRIG_OPCODE_NSQRT] = OP_FSQRT,
        [BRIG_OPCODE_FMA] = OP_FMA,  [BRIG_OPCODE_MAD] = OP_FMA,    [BRIG_OPCODE_NFMA] = OP_FMA,
    };
    BrigOpcode16_t opcode = l->inst->opcode;
    BrigInstMod modifiers = {.round =
                                 opcode >= BRIG_OPCODE_NCOS ? BRIG_ROUND_NONE : BRIG_ROUND_FLOAT_DEFAULT};
    if (l->inst->base.kind == BRIG_KIND_INST_MOD)
        modifiers = *(const BrigInstMod *)l->inst;

    struct sources s = {
        held, .mode = {type, float_rounding(l, modifiers.round), modifiers.modifier & BRIG_ALU_FTZ}};
    for (unsigned i = 0; i + 1 < count_operands(l); i++) {
        raise_if_signaling(l, held[i], type);
        s.reals[i] = real_of(&l->b, held[i], type, s.mode.flushes);
    }
    ir_ref result = opcode < COUNT_OF(rounded_ops) && rounded_ops[opcode]
                        ? rounded(l, rounded_ops[opcode], s.mode, s.reals)
                        : convert_real(&l->b, unrounded(l, &s), type, IR_ROUND_NEAR);
    return s.mode.flushes ? flush_subnormal(&l->b, result, type) : result;
}

/* The conditions, from bit 0: signalling and quiet NaN; infinity, normal, subnormal and zero, negative;
 * and the same four backwards, positive. */
static void lift_class(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    BrigType16_t type = ((const BrigInstSourceType *)l->inst)->sourceType;
    uint64_t normal = UINT64_C(1) << fraction_bits(type), infinity = sign_bit(type) - normal;
    ir_ref bits = bits_of_real(b, read_source(l, 1, type));
    ir_ref size = ir_with_const(b, OP_AND, bits, sign_bit(type) - 1);

    const uint64_t least[] = {1, normal, infinity, infinity + 1, infinity + normal / 2};
    static const uint16_t classes[] = {0x090, 0x108, 0x204, 0x001, 0x002};
    ir_ref class = ir_i32(b, 0x060);
    for (unsigned i = 0; i < COUNT_OF(least); i++) {
        ir_ref is_below = ir_with_const(b, OP_LT_U, size, least[i]);
        class = ir_select(b, is_below, class, ir_i32(b, classes[i]));
    }
    ir_ref is_positive = ir_with_const(b, OP_EQ, ir_with_const(b, OP_AND, bits, sign_bit(type)), 0);
    ir_ref positive = ir_i32(b, 0x3c3), negative = ir_i32(b, 0x03f);
    class = ir_binary(b, OP_AND, class, ir_select(b, is_positive, positive, negative));
    write_result(l,
                 ir_with_const(b, OP_NE, ir_binary(b, OP_AND, class, read_source(l, 2, BRIG_TYPE_U32)), 0));
}

ir_ref float_result(struct lifter *l, BrigType16_t type, const ir_ref sources[])
{
    bool negates = l->inst->opcode == BRIG_OPCODE_NEG;
    if (l->inst->opcode == BRIG_OPCODE_COPYSIGN)
        return copy_sign(&l->b, sources[0], sources[1], sign_bit(type));
    if (!negates && l->inst->opcode != BRIG_OPCODE_ABS)
        return arithmetic(l, type, sources);
    if (type == BRIG_TYPE_F16)
        return ir_with_const(&l->b, negates ? OP_XOR : OP_AND, sources[0], sign_bit(type) - !negates);
    return ir_unary(&l->b, negates ? OP_FNEG : OP_FABS, sources[0]);
}

bool lift_float(struct lifter *l)
{
    BrigOpcode16_t opcode = l->inst->opcode;
    bool is_arithmetic = (opcode >= BRIG_OPCODE_ABS && opcode <= BRIG_OPCODE_TRUNC) ||
                         (opcode >= BRIG_OPCODE_NCOS && opcode <= BRIG_OPCODE_NSQRT);
    if (opcode == BRIG_OPCODE_CLASS) {
        lift_class(l);
        return true;
    }
    if (!is_arithmetic || !type_is_float(l->inst->type))
        return false;
    ir_ref sources[3] = {IR_NONE};
    for (unsigned i = 1; i < count_operands(l); i++)
        sources[i - 1] = read_source(l, i, l->inst->type);
    write_result(l, float_result(l, l->inst->type, sources));
    return true;
}
