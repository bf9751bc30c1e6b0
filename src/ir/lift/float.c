/* Floating-point arithmetic (PRM 5.11 to 5.14), and comparisons of every type (5.18). */
#include "ir/lift/lifter.h"

#include <math.h>

struct float_format {
    unsigned bits, fraction_bits;
};

static struct float_format format_of(BrigType16_t type)
{
    if (type == BRIG_TYPE_F16)
        return (struct float_format){16, 10};
    return type == BRIG_TYPE_F32 ? (struct float_format){32, 23} : (struct float_format){64, 52};
}

static uint64_t sign_bit(BrigType16_t type)
{
    return UINT64_C(1) << (format_of(type).bits - 1);
}

ir_ref bits_of_real(struct ir_builder *b, ir_ref x)
{
    return ir_convert(b, OP_BITCAST, ir_integer_like(ir_type_of(b->fn, x)), x);
}

/* x is as a register holds it. A subnormal becomes a zero of its sign. */
ir_ref flush_subnormal(struct ir_builder *b, ir_ref x, BrigType16_t type)
{
    ir_ref bits = bits_of_real(b, x), zero = ir_with_const(b, OP_AND, bits, sign_bit(type));
    uint64_t exponent_field = sign_bit(type) - (UINT64_C(1) << format_of(type).fraction_bits);
    ir_ref is_tiny = ir_with_const(b, OP_EQ, ir_with_const(b, OP_AND, bits, exponent_field), 0);
    return ir_convert(b, OP_BITCAST, register_type(type), ir_select(b, is_tiny, zero, bits));
}

ir_ref read_real(struct lifter *l, unsigned index, BrigType16_t type, bool flushes)
{
    ir_ref x = read_source(l, index, type);
    if (flushes)
        x = flush_subnormal(&l->b, x, type);
    return type == BRIG_TYPE_F16 ? ir_convert(&l->b, OP_HALF_TO_F, IR_F32, x) : x;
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

/* Zeros and infinities give a zero of their sign, and nothing gives 1. */
static ir_ref fraction(struct ir_builder *b, ir_ref x, BrigType16_t type)
{
    ir_type real = ir_type_of(b->fn, x);
    ir_ref zero = ir_real(b, real, 0), infinity = ir_real(b, real, INFINITY);
    ir_ref limit = ir_real(b, real, 1 - ldexp(0.5, -(int)format_of(type).fraction_bits));
    ir_ref part = ir_binary(b, OP_FSUB, x, ir_round(b, IR_ROUND_DOWN, x));
    part = ir_select(b, ir_fcmp(b, IR_GREATER, part, limit), limit, part);
    ir_ref is_infinite = ir_fcmp(b, IR_EQUAL, ir_unary(b, OP_FABS, x), infinity);
    ir_ref is_special = ir_binary(b, OP_OR, is_infinite, ir_fcmp(b, IR_EQUAL, x, zero));
    return ir_select(b, is_special, copy_sign(b, zero, x, UINT64_C(1) << (ir_element_bits(real) - 1)), part);
}

static ir_ref compute(struct lifter *l, const ir_ref x[3])
{
    struct ir_builder *b = &l->b;
    switch (l->inst->opcode) {
    case BRIG_OPCODE_ADD: return ir_binary(b, OP_FADD, x[0], x[1]);
    case BRIG_OPCODE_SUB: return ir_binary(b, OP_FSUB, x[0], x[1]);
    case BRIG_OPCODE_MUL: return ir_binary(b, OP_FMUL, x[0], x[1]);
    case BRIG_OPCODE_DIV: return ir_binary(b, OP_FDIV, x[0], x[1]);
    case BRIG_OPCODE_MIN: return ir_binary(b, OP_FMIN, x[0], x[1]);
    case BRIG_OPCODE_MAX: return ir_binary(b, OP_FMAX, x[0], x[1]);
    case BRIG_OPCODE_FMA:
    case BRIG_OPCODE_NFMA:
    case BRIG_OPCODE_MAD: return ir_fma(b, x[0], x[1], x[2]);
    case BRIG_OPCODE_SQRT:
    case BRIG_OPCODE_NSQRT: return ir_unary(b, OP_FSQRT, x[0]);
    case BRIG_OPCODE_NRCP: return ir_unary(b, OP_FRCP, x[0]);
    case BRIG_OPCODE_NRSQRT: return ir_unary(b, OP_FRSQRT, x[0]);
    case BRIG_OPCODE_CEIL: return ir_round(b, IR_ROUND_UP, x[0]);
    case BRIG_OPCODE_FLOOR: return ir_round(b, IR_ROUND_DOWN, x[0]);
    case BRIG_OPCODE_RINT: return ir_round(b, IR_ROUND_NEAR, x[0]);
    case BRIG_OPCODE_TRUNC: return ir_round(b, IR_ROUND_ZERO, x[0]);
    case BRIG_OPCODE_FRACT: return fraction(b, x[0], l->inst->type);
    default: return native_function(b, l->inst->opcode, x[0]);
    }
}

static bool is_rounded(BrigOpcode16_t opcode)
{
    return opcode == BRIG_OPCODE_ADD || opcode == BRIG_OPCODE_SUB || opcode == BRIG_OPCODE_MUL ||
           opcode == BRIG_OPCODE_DIV || opcode == BRIG_OPCODE_FMA || opcode == BRIG_OPCODE_MAD ||
           opcode == BRIG_OPCODE_SQRT || opcode == BRIG_OPCODE_FRACT;
}

static void lift_arithmetic(struct lifter *l)
{
    BrigType16_t type = l->inst->type;
    const BrigInstMod *modifiers =
        l->inst->base.kind == BRIG_KIND_INST_MOD ? (const BrigInstMod *)l->inst : NULL;
    bool flushes = modifiers && (modifiers->modifier & BRIG_ALU_FTZ);
    if (is_rounded(l->inst->opcode) &&
        float_rounding(l, modifiers ? modifiers->round : BRIG_ROUND_FLOAT_DEFAULT) != IR_ROUND_NEAR)
        lift_unsupported(l, "arithmetic that does not round to nearest is");

    ir_ref x[3] = {IR_NONE};
    unsigned count = brig_list(l->frame->module, l->inst->operands).count - 1;
    for (unsigned i = 0; i < count; i++) {
        x[i] = read_real(l, i + 1, type, flushes);
        /* A float is too short to round a fused sum of halves just once. */
        if (type == BRIG_TYPE_F16 && count == 3)
            x[i] = ir_convert(&l->b, OP_F_TO_F, IR_F64, x[i]);
    }
    ir_ref result = convert_real(&l->b, compute(l, x), type, IR_ROUND_NEAR);
    write_result(l, flushes ? flush_subnormal(&l->b, result, type) : result);
}

/* The conditions, from bit 0: signalling and quiet NaN; infinity, normal, subnormal and zero, negative;
 * and the same four backwards, positive. */
static void lift_class(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    BrigType16_t type = ((const BrigInstSourceType *)l->inst)->sourceType;
    uint64_t normal = UINT64_C(1) << format_of(type).fraction_bits, infinity = sign_bit(type) - normal;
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

static ir_ref change_sign(struct lifter *l)
{
    BrigType16_t type = l->inst->type;
    ir_ref x = read_source(l, 1, type);
    bool negates = l->inst->opcode == BRIG_OPCODE_NEG;
    if (l->inst->opcode == BRIG_OPCODE_COPYSIGN)
        return copy_sign(&l->b, x, read_source(l, 2, type), sign_bit(type));
    if (type == BRIG_TYPE_F16)
        return ir_with_const(&l->b, negates ? OP_XOR : OP_AND, x, sign_bit(type) - !negates);
    return ir_unary(&l->b, negates ? OP_FNEG : OP_FABS, x);
}

bool lift_float(struct lifter *l)
{
    BrigOpcode16_t opcode = l->inst->opcode;
    bool is_arithmetic = (opcode >= BRIG_OPCODE_ABS && opcode <= BRIG_OPCODE_TRUNC) ||
                         (opcode >= BRIG_OPCODE_NCOS && opcode <= BRIG_OPCODE_NSQRT);
    if (opcode == BRIG_OPCODE_CLASS)
        lift_class(l);
    else if (!is_arithmetic || !type_is_float(l->inst->type))
        return false;
    else if (opcode == BRIG_OPCODE_ABS || opcode == BRIG_OPCODE_NEG || opcode == BRIG_OPCODE_COPYSIGN)
        write_result(l, change_sign(l));
    else
        lift_arithmetic(l);
    return true;
}

enum { LT = IR_LESS, EQ = IR_EQUAL, GT = IR_GREATER, UN = IR_UNORDERED };

/* clang-format off */
static const uint8_t relations[] = {
    [BRIG_COMPARE_EQ] = EQ,                 [BRIG_COMPARE_SEQ] = EQ,
    [BRIG_COMPARE_NE] = LT | GT,            [BRIG_COMPARE_SNE] = LT | GT,
    [BRIG_COMPARE_LT] = LT,                 [BRIG_COMPARE_SLT] = LT,
    [BRIG_COMPARE_LE] = LT | EQ,            [BRIG_COMPARE_SLE] = LT | EQ,
    [BRIG_COMPARE_GT] = GT,                 [BRIG_COMPARE_SGT] = GT,
    [BRIG_COMPARE_GE] = GT | EQ,            [BRIG_COMPARE_SGE] = GT | EQ,
    [BRIG_COMPARE_NUM] = LT | EQ | GT,      [BRIG_COMPARE_SNUM] = LT | EQ | GT,
    [BRIG_COMPARE_EQU] = UN | EQ,           [BRIG_COMPARE_SEQU] = UN | EQ,
    [BRIG_COMPARE_NEU] = UN | LT | GT,      [BRIG_COMPARE_SNEU] = UN | LT | GT,
    [BRIG_COMPARE_LTU] = UN | LT,           [BRIG_COMPARE_SLTU] = UN | LT,
    [BRIG_COMPARE_LEU] = UN | LT | EQ,      [BRIG_COMPARE_SLEU] = UN | LT | EQ,
    [BRIG_COMPARE_GTU] = UN | GT,           [BRIG_COMPARE_SGTU] = UN | GT,
    [BRIG_COMPARE_GEU] = UN | GT | EQ,      [BRIG_COMPARE_SGEU] = UN | GT | EQ,
    [BRIG_COMPARE_NAN] = UN,                [BRIG_COMPARE_SNAN] = UN,
};
/* clang-format on */

static ir_ref compare_integers(struct ir_builder *b, unsigned relation, bool is_signed, ir_ref x, ir_ref y)
{
    if (ir_type_of(b->fn, x) == IR_BOOL) {
        ir_ref differ = ir_binary(b, OP_XOR, x, y);
        return relation == EQ ? ir_not(b, differ) : differ;
    }
    if (relation == EQ || relation == (LT | GT))
        return ir_binary(b, relation == EQ ? OP_EQ : OP_NE, x, y);
    static const uint8_t ops[2][2] = {{OP_LT_U, OP_LT_S}, {OP_LE_U, OP_LE_S}};
    enum ir_op op = ops[(relation & EQ) != 0][is_signed];
    return relation & GT ? ir_binary(b, op, y, x) : ir_binary(b, op, x, y);
}

void lift_compare(struct lifter *l)
{
    const BrigInstCmp *cmp = (const BrigInstCmp *)l->inst;
    struct ir_builder *b = &l->b;
    ir_ref x = read_real(l, 1, cmp->sourceType, cmp->modifier & BRIG_ALU_FTZ);
    ir_ref y = read_real(l, 2, cmp->sourceType, cmp->modifier & BRIG_ALU_FTZ);
    ir_ref holds = type_is_float(cmp->sourceType)
                       ? ir_fcmp(b, relations[cmp->compare], x, y)
                       : compare_integers(b, relations[cmp->compare], type_is_signed(cmp->sourceType), x, y);
    write_result(l,
                 l->inst->type == BRIG_TYPE_B1 ? holds : number_of_bool(b, holds, l->inst->type, UINT64_MAX));
}
