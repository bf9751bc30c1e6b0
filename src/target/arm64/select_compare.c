/* Booleans: comparisons, their logic, and choosing by them.
 *
 * A scalar boolean is 0 or 1 in a general register, but where it can it stays in the flags.
 */
#include "target/arm64/select.h"
#include "target/native/compare.h"

#include <assert.h>

/* Most users of a mask can take its complement at no cost. */
struct mask {
    mach_value value;
    bool is_inverted;
};

static struct mask compare_floats(struct selector *s, struct comparison c)
{
    static const uint16_t ops[] = {
        [IR_EQUAL] = A_VFCMEQ, [IR_GREATER] = A_VFCMGT, [IR_GREATER | IR_EQUAL] = A_VFCMGE};
    bool is_inverted = c.relations & IR_UNORDERED;
    c.relations ^= is_inverted ? ALL_RELATIONS : 0;
    if (!(c.relations & IR_GREATER))
        c = mirrored(c);
    if (!c.relations)
        return (struct mask){native_splat(s, c.type, 0), is_inverted};
    mach_value a = native_value(s, c.a), b = native_value(s, c.b);
    if (a == b && (c.relations & IR_EQUAL))
        c.relations = IR_EQUAL;
    mach_value holds = arm64_binary(s, ops[c.relations & ~(unsigned)IR_LESS], c.type, a, b);
    if (c.relations & IR_LESS)
        holds = arm64_binary(s, A_VORR, c.type, holds, arm64_binary(s, A_VFCMGT, c.type, b, a));
    return (struct mask){holds, is_inverted};
}

static struct mask compare_integers(struct selector *s, struct comparison c)
{
    static const uint16_t orders[2][2] = {{A_VCMGT, A_VCMGE}, {A_VCMHI, A_VCMHS}};
    bool differs = c.relations == (IR_LESS | IR_GREATER);
    const struct ir_inst *test = match_bit_test(s, &c);
    if (test)
        return (struct mask){arm64_binary_of(s, A_VCMTST, test), !differs};
    if (c.relations & IR_LESS)
        c = mirrored(c);
    enum arm64_op op =
        differs || c.relations == IR_EQUAL ? A_VCMEQ : orders[c.is_unsigned][(c.relations & IR_EQUAL) != 0];
    mach_value a = native_value(s, c.a);
    return (struct mask){arm64_binary(s, op, c.type, a, native_value(s, c.b)), differs};
}

/* Are the type's lanes narrower than those of a boolean vector with as many? */
static bool is_narrower_than_mask(ir_type type)
{
    return !is_wide(type) && ir_lanes(type) == 2;
}

static struct mask compare_lanes(struct selector *s, struct comparison c)
{
    struct mask result = ir_is_float(c.type) ? compare_floats(s, c) : compare_integers(s, c);
    if (is_narrower_than_mask(c.type))
        result.value = EMIT(s, A_VSSHLL, ANY_VECTOR, AS_2S, .n = result.value);
    return result;
}

static bool comes_inverted(struct comparison c)
{
    return ir_is_float(c.type) ? c.relations & IR_UNORDERED
                               : c.relations == IR_EQUAL || c.relations == (IR_LESS | IR_GREATER);
}

static struct mask mask_from(struct selector *s, ir_ref ref)
{
    struct comparison c;
    if (match_comparison(s, ref, &c) && (comes_inverted(c) || match_not(s, ref)))
        return compare_lanes(s, c);
    ir_ref complement = match_not(s, ref);
    return (struct mask){native_value(s, complement ? complement : ref), complement != IR_NONE};
}

static mach_value upright(struct selector *s, struct mask mask)
{
    return mask.is_inverted ? arm64_unary(s, A_VNOT, ANY_VECTOR, mask.value) : mask.value;
}

/* See arm64_pack_masks. */
static mach_value pack(struct selector *s, ir_type type, mach_value mask)
{
    return arm64_from_lane(s, IR_I64,
                           EMIT(s, A_VXTN, ANY_VECTOR, ir_lanes(type) == 2 ? AS_2S : AS_4H, .n = mask), 0);
}

/* ---- Into the flags ---- */

static unsigned integer_condition(struct comparison c)
{
    static const uint8_t conditions[2][7] = {{0, IF_LT, IF_EQ, IF_LE, IF_GT, IF_NE, IF_GE},
                                             {0, IF_LO, IF_EQ, IF_LS, IF_HI, IF_NE, IF_HS}};
    return conditions[c.is_unsigned][c.relations];
}

static unsigned flags_of_integers(struct selector *s, struct comparison c)
{
    const struct ir_inst *test = match_bit_test(s, &c);
    ir_ref second = test ? test->args[1] : c.b;
    struct request request = {test ? A_ANDS_I : A_SUBS_I, .as = arm64_arrangement_of(s, c.type),
                              .n = native_value(s, test ? test->args[0] : c.a)};
    int32_t field = test && is_constant(s, second)
                        ? arm64_logical_immediate(inst_of(s, second)->imm, ir_element_bits(c.type))
                        : -1;
    if (field >= 0)
        EMIT(s, A_ANDS_I, .as = request.as, .n = request.n, .i = field);
    else if (test || !is_constant(s, second) ||
             !arm64_try_immediate(s, request, A_ADDS_I, constant_of(s, second)))
        EMIT(s, test ? A_ANDS : A_SUBS, .as = request.as, .n = request.n, .m = native_value(s, second));
    return integer_condition(c);
}

static unsigned test_word(struct selector *s, mach_value word)
{
    EMIT(s, A_SUBS_I, .as = AS_2S, .n = word);
    return IF_NE;
}

static unsigned flags_of_floats(struct selector *s, struct comparison c)
{
    enum { NO_CONDITION = 16 };
    static const uint8_t conditions[IR_UNORDERED] = {NO_CONDITION, IF_MI,        IF_EQ, IF_LS,
                                                     IF_GT,        NO_CONDITION, IF_GE, IF_VC};
    bool is_inverted = c.relations & IR_UNORDERED;
    unsigned condition = conditions[c.relations ^ (is_inverted ? ALL_RELATIONS : 0)];
    if (condition == NO_CONDITION)
        return test_word(s, arm64_from_lane(s, IR_I32, compare_floats(s, c).value, 0)) ^ is_inverted;
    mach_value a = native_value(s, c.a);
    EMIT(s, A_FCMP, .as = arm64_arrangement_of(s, c.type), .n = a, .m = native_value(s, c.b));
    return condition ^ is_inverted;
}

static unsigned compute_flags(struct selector *s, const struct ir_inst *inst)
{
    if (is_comparison(inst)) {
        struct comparison c = comparison_of(s, inst, false);
        return ir_is_float(c.type) ? flags_of_floats(s, c) : flags_of_integers(s, c);
    }
    struct mask mask = mask_from(s, inst->args[0]);
    bool wants_all = (inst->op == OP_ALL) != mask.is_inverted;
    EMIT(s, wants_all ? A_ADDS_I : A_SUBS_I, .as = AS_2D,
         .n = pack(s, ir_type_of(s->fn, inst->args[0]), mask.value), .i = wants_all);
    return inst->op == OP_ALL ? IF_EQ : IF_NE;
}

static unsigned flags_of(struct selector *s, ir_ref condition, unsigned depth);

/* The comparison is made only if `first` has not settled the AND or OR. */
static unsigned chain_flags(struct selector *s, bool is_or, ir_ref first, struct comparison c, unsigned depth)
{
    enum { N = 8, Z = 4, C = 2, V = 1 };
    static const uint8_t flags_that_hold[IF_LE + 1] = {
        [IF_EQ] = Z, [IF_HS] = C, [IF_MI] = N, [IF_VS] = V, [IF_HI] = C, [IF_LT] = N, [IF_LE] = Z};
    unsigned goes_on = flags_of(s, first, depth + 1) ^ is_or, condition = integer_condition(c);
    bool is_small = is_constant(s, c.b) && inst_of(s, c.b)->imm < 32;
    mach_value a = native_value(s, c.a);
    EMIT(s, is_small ? A_CCMP_I : A_CCMP, .as = arm64_arrangement_of(s, c.type), .n = a,
         .m = is_small ? 0 : native_value(s, c.b), .k = flags_that_hold[condition ^ !is_or],
         .i = is_small ? (int32_t)inst_of(s, c.b)->imm : 0, .j = (int32_t)goes_on);
    return condition;
}

static unsigned flags_of_logic(struct selector *s, const struct ir_inst *inst, unsigned depth)
{
    struct comparison c;
    for (unsigned side = 2; side-- > 0;)
        if (match_comparison(s, inst->args[side], &c) && !ir_is_float(c.type))
            return chain_flags(s, inst->op == OP_OR, inst->args[!side], c, depth);
    if (inst->op == OP_OR)
        return test_word(s, arm64_binary_of(s, A_ORR, inst));
    mach_value a = native_value(s, inst->args[0]);
    EMIT(s, A_ANDS, .as = AS_2S, .n = a, .m = native_value(s, inst->args[1]));
    return IF_NE;
}

static unsigned flags_of(struct selector *s, ir_ref condition, unsigned depth)
{
    enum { MAX_CHAIN = 16 };
    const struct ir_inst *inst = inst_of(s, condition);
    bool is_near = inst->block == s->block || is_at_this_depth(s, condition);
    if (is_near && depth < MAX_CHAIN && match_not(s, condition))
        return flags_of(s, inst->args[0], depth + 1) ^ 1;
    /* Each user repeats a comparison, but testing lanes costs too much for that. */
    if ((is_near && is_comparison(inst)) || (is_private(s, condition) && sets_flags(inst)))
        return compute_flags(s, inst);
    if (is_private(s, condition) && depth < MAX_CHAIN && (inst->op == OP_AND || inst->op == OP_OR))
        return flags_of_logic(s, inst, depth);
    return test_word(s, native_value(s, condition));
}

unsigned arm64_set_flags(struct selector *s, ir_ref condition)
{
    return flags_of(s, condition, 0);
}

/* ---- Into registers ---- */

static mach_value combine_masks(struct selector *s, const struct ir_inst *inst, enum arm64_op op,
                                enum arm64_op negating)
{
    struct mask a = mask_from(s, inst->args[0]), b = mask_from(s, inst->args[1]);
    if (a.is_inverted && !b.is_inverted)
        return arm64_binary(s, negating, inst->type, b.value, a.value);
    return arm64_binary(s, b.is_inverted ? negating : op, inst->type, upright(s, a), b.value);
}

static mach_value lane_weights(struct selector *s, ir_type type)
{
    static const uint64_t weights[] = {1, 2, 4, 8};
    return native_lanes(s, storage_type(s, type), weights);
}

static mach_value spread_boolean(struct selector *s, ir_ref boolean)
{
    return EMIT(s, A_SBFM, IR_I64, .n = native_value(s, boolean));
}

static mach_value select_mask_bits(struct selector *s, const struct ir_inst *inst)
{
    const struct ir_inst *mask = inst_of(s, inst->args[0]);
    if (inst->type == IR_I64)
        return mask->op == OP_SPLAT ? spread_boolean(s, mask->args[0])
                                    : pack(s, mask->type, native_value(s, inst->args[0]));
    mach_value weights =
        arm64_binary(s, A_VAND, mask->type, native_value(s, inst->args[0]), lane_weights(s, mask->type));
    return arm64_from_lane(s, IR_I32, arm64_unary(s, A_VADDV, ANY_VECTOR, weights), 0);
}

mach_value arm64_select_boolean(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    ir_type type = inst->type;
    ir_ref a = inst->args[0];
    if (inst->op == OP_MASK_BITS)
        return select_mask_bits(s, inst);
    if (!ir_is_vector(type))
        return sets_flags(inst) ? EMIT(s, A_CSINC, IR_I32, .j = (int32_t)(compute_flags(s, inst) ^ 1))
                                : arm64_select_scalar(s, inst);
    switch (inst->op) {
    case OP_AND: return combine_masks(s, inst, A_VAND, A_VBIC);
    case OP_OR: return combine_masks(s, inst, A_VORR, A_VORN);
    case OP_XOR:
        if (match_not(s, ref) && is_private(s, a) && is_comparison(inst_of(s, a)))
            return upright(s, compare_lanes(s, comparison_of(s, inst_of(s, a), true)));
        return match_not(s, ref) ? arm64_unary(s, A_VNOT, type, native_value(s, a))
                                 : arm64_binary_of(s, A_VEOR, inst);
    case OP_SPLAT: return arm64_unary(s, A_VDUP_GPR, type, spread_boolean(s, a));
    case OP_BITS_MASK: {
        mach_value bits = arm64_unary(s, A_VDUP_GPR, type, native_value(s, a));
        return arm64_binary(s, A_VCMTST, type, bits, lane_weights(s, type));
    }
    case OP_HALF:
        return EMIT(s, inst->imm ? A_VZIP2 : A_VZIP1, type, AS_4S, .n = native_value(s, a),
                    .m = native_value(s, a));
    case OP_CONCAT: return arm64_binary_of(s, A_VUZP1, inst);
    default: assert(is_comparison(inst)); return upright(s, compare_lanes(s, comparison_of(s, inst, false)));
    }
}

/* Emission makes it bit or bif if the allocator would rather overwrite one of the choices. */
mach_value arm64_blend(struct selector *s, ir_type type, mach_value mask, mach_value then,
                       mach_value otherwise)
{
    mach_value result = EMIT(s, A_VBSL, type, .d = mask, .n = then, .m = otherwise);
    VEC_LAST(s->insts).swappable = 1 << USE_D | 1 << USE_N | 1 << USE_M;
    return result;
}

mach_value arm64_select_choice(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    if (!ir_is_vector(type)) {
        mach_value then = native_value(s, inst->args[1]), otherwise = native_value(s, inst->args[2]);
        int32_t condition = (int32_t)arm64_set_flags(s, inst->args[0]);
        return EMIT(s, ir_is_float(type) ? A_FCSEL : A_CSEL, type, .n = then, .m = otherwise, .j = condition);
    }
    struct mask mask = mask_from(s, inst->args[0]);
    ir_ref then = inst->args[1 + mask.is_inverted], otherwise = inst->args[2 - mask.is_inverted];
    if (is_narrower_than_mask(type))
        mask.value = arm64_unary(s, A_VXTN, type, mask.value);
    if (is_number(s, otherwise, 0))
        return arm64_binary(s, A_VAND, type, native_value(s, then), mask.value);
    if (is_number(s, then, 0))
        return arm64_binary(s, A_VBIC, type, native_value(s, otherwise), mask.value);
    mach_value first = native_value(s, then);
    return arm64_blend(s, type, mask.value, first, native_value(s, otherwise));
}
