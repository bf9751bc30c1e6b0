/* Booleans: comparisons, their logic, and choosing by them.
 *
 * A scalar boolean is 0 or 1 in a general register, but where it can it stays in the flags. In a mask
 * register, the bits above the lanes are unknown.
 */
#include "target/native/compare.h"
#include "target/x86/select.h"

#include <assert.h>

mach_value x86_float_mask(struct selector *s, ir_type type, unsigned relations, mach_value a, struct source b)
{
    static const uint8_t predicates[ALL_RELATIONS + 1] = {0x0b, 0x11, 0x00, 0x12, 0x1e, 0x0c, 0x1d, 0x07,
                                                          0x03, 0x19, 0x08, 0x1a, 0x16, 0x04, 0x15, 0x0f};
    if (has_avx512(s))
        return EMIT(s, X_VCMP_K, ir_vector(IR_BOOL, s->lanes), type, .a = a, .b = b,
                    .immediate = predicates[relations]);
    return EMIT(s, X_VCMP, type, .a = a, .b = b, .immediate = predicates[relations]);
}

static mach_value compare_floats(struct selector *s, struct comparison c)
{
    enum x86_op like = ir_is_vector(c.type) ? X_VCMP_K : X_VCMP_K1;
    if (x86_can_fold(s, like, c.a) && !is_constant(s, c.b))
        c = mirrored(c);
    mach_value a = native_value(s, c.a);
    return x86_float_mask(s, c.type, c.relations, a, x86_source(s, like, c.b));
}

static mach_value compare_into_mask(struct selector *s, struct comparison c)
{
    static const uint8_t predicates[] = {3, 1, 0, 2, 6, 4, 5, 7};
    ir_type result = with_element(c.type, IR_BOOL);
    const struct ir_inst *test = match_bit_test(s, &c);
    enum x86_op op = c.is_unsigned ? X_VPCMPU_K : X_VPCMP_K;
    if (test)
        op = c.relations == IR_EQUAL ? X_VPTESTNM : X_VPTESTM;
    else if (x86_can_fold(s, op, c.a) && !is_constant(s, c.b))
        c = mirrored(c);
    mach_value a = native_value(s, test ? test->args[0] : c.a);
    return EMIT(s, op, result, c.type, .a = a, .b = x86_source(s, op, test ? test->args[1] : c.b),
                .immediate = predicates[c.relations]);
}

/* AVX2 has only "equal" and "greater"; with a minimum or maximum, also unsigned "or equal". */
static bool needs_complement(const struct selector *s, const struct comparison *c)
{
    if (has_avx512(s) || ir_is_float(c->type))
        return false;
    return is_power_of_two(c->relations) == (c->is_unsigned && !is_wide(c->type));
}

static mach_value compare_into_lanes(struct selector *s, struct comparison c)
{
    ir_type type = c.type;
    if (needs_complement(s, &c)) {
        c.relations ^= IR_LESS | IR_EQUAL | IR_GREATER;
        mach_value opposite = compare_into_lanes(s, c);
        return x86_binary(s, X_VPXOR, type, opposite, all_ones(s, type));
    }
    if (c.relations == IR_EQUAL)
        return x86_binary_of(s, X_VPCMPEQ, type, c.a, c.b);
    if (c.relations == IR_LESS)
        c = mirrored(c);
    if (!c.is_unsigned)
        return x86_binary_of(s, X_VPCMPGT, type, c.a, c.b);
    mach_value a = native_value(s, c.a), b = native_value(s, c.b);
    if (!is_wide(type))
        return x86_binary(s, X_VPCMPEQ, type, a,
                          x86_binary(s, c.relations & IR_LESS ? X_VPMINU : X_VPMAXU, type, a, b));
    a = x86_binary(s, X_VPXOR, type, a, native_splat(s, type, sign_bit(type)));
    b = x86_binary(s, X_VPXOR, type, b, native_splat(s, type, sign_bit(type)));
    return x86_binary(s, X_VPCMPGT, type, a, b);
}

/* Are the type's lanes narrower than those of a boolean vector with as many? */
static bool is_narrower_than_mask(const struct selector *s, ir_type type)
{
    return !has_avx512(s) && !is_wide(type) && ir_lanes(type) == s->lanes / 2;
}

static mach_value compare_vectors(struct selector *s, struct comparison c)
{
    mach_value result;
    if (ir_is_float(c.type))
        result = compare_floats(s, c);
    else
        result = has_avx512(s) ? compare_into_mask(s, c) : compare_into_lanes(s, c);
    if (is_narrower_than_mask(s, c.type))
        return x86_unary(s, X_VPMOVSXDQ, with_element(c.type, IR_I64), result);
    return result;
}

/* A boolean vector in the form that instructions on `type` take. */
mach_value x86_mask_for(struct selector *s, ir_type type, mach_value mask)
{
    return mask && is_narrower_than_mask(s, type) ? x86_truncate(s, type, mask) : mask;
}

mach_value x86_mask_bits(struct selector *s, ir_type type, mach_value mask)
{
    return EMIT(s, has_avx512(s) ? X_KMOV_OUT : X_VMOVMSK, IR_I32, with_element(type, IR_BOOL),
                .b = in_value(mask));
}

static unsigned test_value(struct selector *s, ir_type type, mach_value value)
{
    EMIT(s, X_TEST, .shape = type, .old = value, .b = in_value(value));
    return CC_NE;
}

static unsigned flags_of_integers(struct selector *s, struct comparison c)
{
    static const uint8_t conditions[2][7] = {{0, CC_L, CC_E, CC_LE, CC_G, CC_NE, CC_GE},
                                             {0, CC_B, CC_E, CC_BE, CC_A, CC_NE, CC_AE}};
    const struct ir_inst *test = match_bit_test(s, &c);
    if (!test && x86_can_fold(s, X_CMP, c.a) && !is_constant(s, c.b))
        c = mirrored(c);
    ir_ref a = test ? test->args[0] : c.a, b = test ? test->args[1] : c.b;
    int32_t immediate;
    if (match_immediate(s, b, &immediate)) {
        EMIT(s, test ? X_TEST_I : X_CMP_I, .shape = c.type, .b = x86_source(s, X_CMP, a),
             .immediate = immediate);
    } else {
        mach_value first = native_value(s, a);
        EMIT(s, test ? X_TEST : X_CMP, .shape = c.type, .old = first, .b = x86_source(s, X_CMP, b));
    }
    return conditions[c.is_unsigned][c.relations];
}

static unsigned flags_of_floats(struct selector *s, struct comparison c)
{
    /* After vucomiss, "unordered" looks both less and equal. */
    static const uint8_t conditions[ALL_RELATIONS + 1] = {
        [IR_GREATER] = CC_A,
        [IR_GREATER | IR_EQUAL] = CC_AE,
        [IR_GREATER | IR_LESS] = CC_NE,
        [IR_GREATER | IR_LESS | IR_EQUAL] = CC_NP,
        [IR_UNORDERED] = CC_P,
        [IR_UNORDERED | IR_LESS] = CC_B,
        [IR_UNORDERED | IR_EQUAL] = CC_E,
        [IR_UNORDERED | IR_LESS | IR_EQUAL] = CC_BE,
    };
    if (!conditions[c.relations])
        c = mirrored(c);
    if (conditions[c.relations]) {
        mach_value a = native_value(s, c.a);
        EMIT(s, X_VUCOMI, .shape = c.type, .old = a, .b = x86_source(s, X_VUCOMI, c.b));
        return conditions[c.relations];
    }
    mach_value mask = compare_floats(s, c);
    if (has_avx512(s))
        return test_value(s, IR_I32, x86_mask_bits(s, ir_vector(IR_BOOL, s->lanes), mask));
    return test_value(s, IR_I32, EMIT(s, X_VMOV_OUT, IR_I32, .old = mask));
}

static unsigned flags_of_lanes(struct selector *s, ir_ref mask, bool wants_all)
{
    if (match_not(s, mask))
        return flags_of_lanes(s, match_not(s, mask), !wants_all) ^ 1;
    ir_type type = ir_type_of(s->fn, mask);
    const struct ir_inst *either = has_avx512(s) ? match_private(s, mask, OP_OR) : NULL;
    const struct ir_inst *pair = either || wants_all ? either : match_private(s, mask, OP_AND);
    enum x86_op op = pair == either ? X_KORTEST : X_KTEST;
    mach_value a = native_value(s, pair ? pair->args[0] : mask),
               b = pair ? native_value(s, pair->args[1]) : a;
    if (!has_avx512(s) && wants_all)
        b = all_ones(s, type);
    EMIT(s, has_avx512(s) ? op : X_VTEST, .shape = type, .old = a, .b = in_value(b));
    return wants_all ? CC_B : CC_NE;
}

static unsigned compute_flags(struct selector *s, const struct ir_inst *inst)
{
    if (!is_comparison(inst))
        return flags_of_lanes(s, inst->args[0], inst->op == OP_ALL);
    struct comparison c = comparison_of(s, inst, false);
    return ir_is_float(c.type) ? flags_of_floats(s, c) : flags_of_integers(s, c);
}

/* Returns the condition code that then says whether the scalar boolean holds. */
unsigned x86_set_flags(struct selector *s, ir_ref condition)
{
    const struct ir_inst *inst = inst_of(s, condition);
    bool is_near = inst->block == s->block || is_at_this_depth(s, condition);
    /* Each user repeats the comparison, but all must see the same loaded value. */
    if (s->facts[condition].uses > 1)
        s->epoch = NO_EPOCH;
    if (is_near && match_not(s, condition))
        return x86_set_flags(s, inst->args[0]) ^ 1;
    if (is_near && sets_flags(inst))
        return compute_flags(s, inst);
    if (match_private(s, condition, OP_AND)) {
        mach_value a = native_value(s, inst->args[0]), b = native_value(s, inst->args[1]);
        EMIT(s, X_TEST, .shape = IR_I32, .old = a, .b = in_value(b));
    } else {
        EMIT(s, X_CMP_I, .shape = IR_I32, .b = in_value(native_value(s, condition)));
    }
    return CC_NE;
}

static mach_value intersect_masks(struct selector *s, const struct ir_inst *inst)
{
    /* Of two comparisons, the later goes under the mask of the earlier. */
    unsigned later = inst->args[1] > inst->args[0];
    for (unsigned i = 0; i < 2; i++) {
        ir_ref ref = inst->args[later ^ i], other = inst->args[later ^ i ^ 1];
        struct comparison c;
        if (!match_comparison(s, ref, &c))
            continue;
        mach_value mask = native_value(s, other);
        if (has_avx512(s)) {
            mach_value result = compare_vectors(s, c);
            VEC_LAST(s->insts).uses[USE_MASK] = mask;
            return result;
        }
        bool complements = needs_complement(s, &c);
        c.relations ^= complements ? IR_LESS | IR_EQUAL | IR_GREATER : 0;
        return x86_binary(s, complements ? X_VPANDN : X_VPAND, inst->type, compare_vectors(s, c), mask);
    }
    for (unsigned side = 0; side < 2; side++)
        if (match_not(s, inst->args[side]))
            return x86_binary_of(s, has_avx512(s) ? X_KANDN : X_VPANDN, inst->type,
                                 match_not(s, inst->args[side]), inst->args[!side]);
    return x86_binary_of(s, has_avx512(s) ? X_KAND : X_VPAND, inst->type, inst->args[0], inst->args[1]);
}

static mach_value select_mask_xor(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    ir_ref negated = match_not(s, ref);
    if (negated && is_private(s, negated) && is_comparison(inst_of(s, negated)))
        return compare_vectors(s, comparison_of(s, inst_of(s, negated), true));
    if (negated && has_avx512(s))
        return x86_unary(s, X_KNOT, inst->type, native_value(s, negated));
    return x86_binary_of(s, has_avx512(s) ? X_KXOR : X_VPXOR, inst->type, inst->args[0], inst->args[1]);
}

static mach_value broadcast_bits(struct selector *s, ir_type lanes, mach_value bits)
{
    return x86_unary(s, X_VBROADCAST, lanes, x86_unary(s, X_VMOV_IN, IR_F32, bits));
}

static mach_value splat_boolean(struct selector *s, ir_type type, mach_value boolean)
{
    mach_value bits = x86_unary(s, X_NEG, IR_I32, boolean);
    if (has_avx512(s))
        return x86_unary(s, X_KMOV_IN, type, bits);
    return broadcast_bits(s, ir_vector(IR_I32, s->lanes), bits);
}

static mach_value mask_of_bits(struct selector *s, ir_type type, mach_value bits)
{
    if (has_avx512(s))
        return x86_unary(s, X_KMOV_IN, type, bits);
    ir_type words = ir_vector(IR_I32, s->lanes);
    uint64_t lanes[IR_MAX_LANES];
    for (unsigned i = 0; i < s->lanes; i++)
        lanes[i] = UINT64_C(1) << (i * ir_lanes(type) / s->lanes);
    mach_value own = native_lanes(s, words, lanes);
    return x86_binary(s, X_VPCMPEQ, words, x86_binary(s, X_VPAND, words, broadcast_bits(s, words, bits), own),
                      own);
}

static mach_value half_of_mask(struct selector *s, const struct ir_inst *inst)
{
    mach_value whole = native_value(s, inst->args[0]);
    if (has_avx512(s))
        return x86_with_immediate(s, X_KSHIFTR, inst->type, whole, (int32_t)ir_lanes(inst->type));
    return x86_unary(s, X_VPMOVSXDQ, inst->type,
                     x86_half(s, with_element(inst->type, IR_I32), whole, inst->imm));
}

static mach_value concat_masks(struct selector *s, const struct ir_inst *inst)
{
    mach_value low = native_value(s, inst->args[0]), high = native_value(s, inst->args[1]);
    if (has_avx512(s))
        return x86_binary(s, X_KUNPCK, inst->type, high, low);
    mach_value mixed = EMIT(s, X_VSHUFPS, inst->type, .a = low, .b = in_value(high), .immediate = 0x88);
    return x86_with_immediate(s, X_VPERMQ_I, inst->type, mixed, 0xd8);
}

mach_value x86_select_boolean(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    ir_ref a = inst->args[0];
    if (inst->op == OP_MASK_BITS)
        return x86_mask_bits(s, ir_type_of(s->fn, a), native_value(s, a));
    if (!ir_is_vector(inst->type) && !sets_flags(inst))
        return x86_select_scalar(s, inst);
    if (!ir_is_vector(inst->type)) {
        unsigned condition = compute_flags(s, inst);
        return EMIT(s, X_SET, IR_I32, .condition = (uint8_t)condition, .old = native_splat(s, IR_I32, 0));
    }
    switch (inst->op) {
    case OP_AND: return intersect_masks(s, inst);
    case OP_OR: return x86_binary_of(s, has_avx512(s) ? X_KOR : X_VPOR, inst->type, a, inst->args[1]);
    case OP_XOR: return select_mask_xor(s, ref);
    case OP_SPLAT: return splat_boolean(s, inst->type, native_value(s, a));
    case OP_BITS_MASK: return mask_of_bits(s, inst->type, native_value(s, a));
    case OP_HALF: return half_of_mask(s, inst);
    case OP_CONCAT: return concat_masks(s, inst);
    default: assert(is_comparison(inst)); return compare_vectors(s, comparison_of(s, inst, false));
    }
}

mach_value x86_blend(struct selector *s, ir_type type, mach_value mask, mach_value then, mach_value otherwise)
{
    return EMIT(s, has_avx512(s) ? X_VBLENDM : X_VBLENDV, type, .a = otherwise, .b = in_value(then),
                .mask = mask);
}

/* Makes the last instruction write only under the mask, if it can. No `otherwise` means zero. */
static bool try_masking(struct selector *s, ir_type type, mach_value mask, mach_value otherwise)
{
    struct mach_inst *last = &VEC_LAST(s->insts);
    if (!(x86_op_info[last->op].flags & X86_MERGES) || last->uses[USE_MASK] ||
        !(last->variant & VARIANT_WIDE) == is_wide(type))
        return false;
    if (!otherwise) {
        last->variant |= VARIANT_ZEROES;
    } else if (!(last->flags & MACH_TIED)) {
        last->uses[USE_OLD] = otherwise;
        last->flags |= MACH_TIED;
    } else {
        unsigned u = 0;
        while (u < MACH_SWAPPABLE_USES && last->uses[u] != otherwise)
            u++;
        if (!is_fma(last->op) || u == MACH_SWAPPABLE_USES)
            return false;
        last->uses[u] = last->uses[USE_OLD];
        last->uses[USE_OLD] = otherwise;
        if (last->immediate == USE_OLD || last->immediate == (int32_t)u)
            last->immediate = (int32_t)u - last->immediate;
        last->swappable &= (uint8_t)~(1U << USE_OLD);
    }
    last->uses[USE_MASK] = mask;
    return true;
}

/* Is `then` worth computing here, so as to write over `otherwise` under a mask? */
static bool may_merge(const struct selector *s, ir_ref then, ir_ref otherwise)
{
    const struct ir_inst *inst = inst_of(s, then);
    if (inst->op == OP_FMA && !is_number(s, otherwise, 0) && inst->args[0] != otherwise &&
        inst->args[1] != otherwise && inst->args[2] != otherwise)
        return false;
    return has_avx512(s) && is_private(s, then) && inst->op >= OP_ADD && inst->op <= OP_FROUND;
}

static mach_value choose_by_mask(struct selector *s, ir_type type, mach_value mask, ir_ref then,
                                 ir_ref otherwise)
{
    bool zeroes = is_number(s, otherwise, 0);
    if (!has_avx512(s)) {
        mask = x86_mask_for(s, type, mask);
        if (zeroes || is_number(s, then, 0))
            return EMIT(s, zeroes ? X_VPAND : X_VPANDN, type, .a = mask,
                        .b = x86_source(s, X_VPAND, zeroes ? then : otherwise));
    }
    mach_value kept = zeroes ? 0 : native_value(s, otherwise);
    bool merges = may_merge(s, then, otherwise);
    mach_value result = merges ? x86_translate(s, then) : native_value(s, then);
    if (merges && try_masking(s, type, mask, kept))
        return result;
    if (zeroes)
        return EMIT(s, X_VMOVU, type, .b = in_value(result), .mask = mask, .variant = VARIANT_ZEROES);
    return x86_blend(s, type, mask, result, kept);
}

static mach_value choose_vector(struct selector *s, ir_type type, ir_ref condition, ir_ref then,
                                ir_ref otherwise)
{
    struct comparison c;
    if (match_comparison(s, condition, &c)) {
        bool turns = has_avx512(s) ? !may_merge(s, then, otherwise) &&
                                         (may_merge(s, otherwise, then) || is_number(s, then, 0))
                                   : needs_complement(s, &c);
        if (turns) {
            c.relations ^= ir_is_float(c.type) ? ALL_RELATIONS : ALL_RELATIONS & ~IR_UNORDERED;
            return choose_by_mask(s, type, compare_vectors(s, c), otherwise, then);
        }
    }
    if (match_not(s, condition) && !may_merge(s, then, otherwise))
        return choose_vector(s, type, match_not(s, condition), otherwise, then);
    return choose_by_mask(s, type, native_value(s, condition), then, otherwise);
}

static mach_value mask_for_scalar(struct selector *s, ir_type type, ir_ref condition)
{
    struct comparison c;
    if (match_comparison(s, condition, &c) && c.type == type)
        return compare_floats(s, c);
    return splat_boolean(s, ir_vector(IR_BOOL, s->lanes), native_value(s, condition));
}

/* `a < b ? a : b` is just what the minimum instruction does, NaNs and zeros included. */
static bool match_extreme(const struct selector *s, const struct ir_inst *select, enum x86_op *op)
{
    const struct ir_inst *test = match_private(s, select->args[0], OP_FCMP);
    if (!test || (test->imm != IR_LESS && test->imm != IR_GREATER))
        return false;
    bool is_turned = test->args[0] != select->args[1];
    *op = (test->imm == IR_LESS) != is_turned ? X_VMIN : X_VMAX;
    return test->args[is_turned] == select->args[1] && test->args[!is_turned] == select->args[2];
}

mach_value x86_select_choice(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    enum x86_op extreme;
    if (match_extreme(s, inst, &extreme))
        return x86_binary_of(s, extreme, type, inst->args[1], inst->args[2]);
    if (ir_is_vector(type))
        return choose_vector(s, type, inst->args[0], inst->args[1], inst->args[2]);
    mach_value then = native_value(s, inst->args[1]), otherwise = native_value(s, inst->args[2]);
    if (ir_is_float(type))
        return x86_blend(s, type, mask_for_scalar(s, type, inst->args[0]), then, otherwise);
    return x86_move_if(s, x86_set_flags(s, inst->args[0]), type, then, otherwise);
}
