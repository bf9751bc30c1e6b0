/* Integer arithmetic on vectors, and on the parts of a word. */
#include "target/arm64/select.h"

/* The last resort. */
static mach_value by_lanes(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type, element = ir_element(type);
    mach_value result = 0;
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        mach_value operands[2] = {0};
        for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
            operands[i] = is_constant(s, inst->args[i])
                              ? native_splat(s, element, inst_of(s, inst->args[i])->imm)
                              : arm64_from_lane(s, type, native_value(s, inst->args[i]), lane);
        mach_value scalar = arm64_scalar_operation(s, inst->op, element, operands[0], operands[1]);
        result = lane ? EMIT(s, A_VINS_GPR, type, .d = result, .n = scalar, .i = (int32_t)lane)
                      : arm64_to_vector(s, type, scalar);
    }
    return result;
}

static mach_value shift_by(struct selector *s, enum ir_op op, ir_type type, mach_value value, uint64_t count)
{
    int32_t amount = (int32_t)(count % ir_element_bits(type));
    enum arm64_op shift = op == OP_SHL || !amount ? A_VSHL : op == OP_SHR_S ? A_VSSHR : A_VUSHR;
    return EMIT(s, shift, type, .n = value, .i = amount);
}

static mach_value select_shift(struct selector *s, const struct ir_inst *inst)
{
    mach_value value = native_value(s, inst->args[0]);
    if (is_constant(s, inst->args[1]))
        return shift_by(s, inst->op, inst->type, value, inst_of(s, inst->args[1])->imm);
    mach_value count = native_value(s, inst->args[1]);
    if (inst->op != OP_SHL)
        count = arm64_unary(s, A_VNEG, inst->type, count);
    return arm64_binary(s, inst->op == OP_SHR_S ? A_VSSHL : A_VUSHL, inst->type, value, count);
}

/* The 32-bit lanes that `extension` makes these of, or 0. */
static mach_value narrow_factor(struct selector *s, ir_ref ref, enum ir_op extension)
{
    const struct ir_inst *inst = inst_of(s, ref);
    uint64_t extended = extension == OP_SEXT ? (uint64_t)sign_extend(inst->imm, 32) : (uint32_t)inst->imm;
    if (inst->op == OP_CONST && inst->imm == extended)
        return native_splat(s, with_element(inst->type, IR_I32), inst->imm);
    return inst->op == extension ? native_value(s, inst->args[0]) : 0;
}

static mach_value select_product(struct selector *s, const struct ir_inst *inst)
{
    const struct ir_inst *first = inst_of(s, inst->args[0]), *second = inst_of(s, inst->args[1]);
    if (second->op == OP_CONST && is_power_of_two(second->imm))
        return shift_by(s, OP_SHL, inst->type, native_value(s, inst->args[0]), log2_floor(second->imm));
    if (!is_wide(inst->type))
        return arm64_binary_of(s, A_VMUL, inst);
    mach_value factor =
        first->op == OP_SEXT || first->op == OP_ZEXT ? narrow_factor(s, inst->args[1], first->op) : 0;
    if (!factor)
        return by_lanes(s, inst);
    return EMIT(s, first->op == OP_SEXT ? A_VSMULL : A_VUMULL, inst->type, AS_2S,
                .n = native_value(s, first->args[0]), .m = factor);
}

/* Multiplies lanes of this size into ones twice as wide, and then combines the two registers of those. */
static mach_value long_product(struct selector *s, struct request multiply, struct request combine,
                               bool is_full)
{
    combine.n = combine.m = arm64_request(s, &multiply);
    multiply.as++;
    if (is_full)
        combine.m = arm64_request(s, &multiply);
    return arm64_request(s, &combine);
}

static mach_value high_product(struct selector *s, bool is_signed, ir_type type, unsigned log2_size,
                               mach_value a, mach_value b)
{
    return long_product(s,
                        (struct request){is_signed ? A_VSMULL : A_VUMULL, ANY_VECTOR,
                                         arrangement(log2_size, false), .n = a, .m = b},
                        (struct request){A_VUZP2, ANY_VECTOR, .as = arrangement(log2_size, true)},
                        ir_lanes(type) == s->lanes);
}

/* Two bytes of a word, as ir/dot.c widens them. */
struct byte_pair {
    ir_ref word;
    bool is_odd, is_signed;
};

static struct byte_pair byte_pair_of(const struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref), *inner = inst_of(s, inst->args[0]);
    bool is_signed = inst->op == OP_HIGH_BYTES;
    if (!is_signed && (inst->op != OP_AND || !is_number(s, inst->args[1], 0x00ff00ff)))
        return (struct byte_pair){IR_NONE, false, false};
    bool is_shifted = inner->op == (is_signed ? OP_SHL : OP_SHR_U) && is_number(s, inner->args[1], 8);
    return (struct byte_pair){is_shifted ? inner->args[0] : inst->args[0], is_shifted != is_signed,
                              is_signed};
}

static bool complete_each_other(struct byte_pair a, struct byte_pair b)
{
    return a.word && a.word == b.word && a.is_signed == b.is_signed && a.is_odd != b.is_odd;
}

/* `sum` plus two DOT2 that between them multiply all the bytes of two words; or 0. */
static mach_value add_dot_product(struct selector *s, ir_type type, ir_ref sum, ir_ref one, ir_ref other)
{
    const struct ir_inst *first = inst_of(s, one), *second = inst_of(s, other);
    if (first->op != OP_DOT2 || second->op != OP_DOT2)
        return 0;
    struct byte_pair a = byte_pair_of(s, first->args[0]), b = byte_pair_of(s, first->args[1]);
    struct byte_pair c = byte_pair_of(s, second->args[0]), d = byte_pair_of(s, second->args[1]);
    bool is_whole = (complete_each_other(a, c) && complete_each_other(b, d)) ||
                    (complete_each_other(a, d) && complete_each_other(b, c));
    if (!is_whole || a.is_odd != b.is_odd || a.is_signed != b.is_signed)
        return 0;
    mach_value old = sum ? native_value(s, sum) : native_splat(s, type, 0), n = native_value(s, a.word);
    return EMIT(s, a.is_signed ? A_VSDOT : A_VUDOT, type, .d = old, .n = n, .m = native_value(s, b.word));
}

static mach_value match_dot_product(struct selector *s, const struct ir_inst *add)
{
    mach_value result = add_dot_product(s, add->type, IR_NONE, add->args[0], add->args[1]);
    for (unsigned way = 0; !result && way < 4; way++) {
        const struct ir_inst *inner = match_private(s, add->args[way / 2], OP_ADD);
        if (inner)
            result = add_dot_product(s, add->type, inner->args[way % 2], inner->args[!(way % 2)],
                                     add->args[!(way / 2)]);
    }
    return result;
}

static mach_value select_sum(struct selector *s, const struct ir_inst *inst)
{
    bool subtracts = inst->op == OP_SUB;
    mach_value dot = !subtracts && s->features >= ARM64_V82 ? match_dot_product(s, inst) : 0;
    if (dot)
        return dot;
    for (unsigned side = 2; side-- > subtracts && !is_wide(inst->type);) {
        const struct ir_inst *product = match_private(s, inst->args[side], OP_MUL);
        if (!product ||
            (is_constant(s, product->args[1]) && is_power_of_two(inst_of(s, product->args[1])->imm)))
            continue;
        mach_value old = native_value(s, inst->args[!side]), n = native_value(s, product->args[0]);
        return EMIT(s, subtracts ? A_VMLS : A_VMLA, inst->type, .d = old, .n = n,
                    .m = native_value(s, product->args[1]));
    }
    if (subtracts && is_number(s, inst->args[0], 0))
        return arm64_unary(s, A_VNEG, inst->type, native_value(s, inst->args[1]));
    return arm64_binary_of(s, subtracts ? A_VSUB : A_VADD, inst);
}

static mach_value select_logic(struct selector *s, const struct ir_inst *inst, enum arm64_op op,
                               enum arm64_op negating)
{
    for (unsigned side = 0; side < 2; side++)
        if (match_not(s, inst->args[side]) && is_private(s, inst->args[side])) {
            mach_value n = native_value(s, inst->args[!side]);
            return arm64_binary(s, negating, inst->type, n, native_value(s, match_not(s, inst->args[side])));
        }
    return arm64_binary_of(s, op, inst);
}

static mach_value select_extreme(struct selector *s, const struct ir_inst *inst, enum arm64_op narrow_op)
{
    if (!is_wide(inst->type))
        return arm64_binary_of(s, narrow_op, inst);
    bool is_signed = inst->op == OP_MIN_S || inst->op == OP_MAX_S, is_least = inst->op <= OP_MIN_U;
    mach_value is_greater = arm64_binary_of(s, is_signed ? A_VCMGT : A_VCMHI, inst);
    return arm64_blend(s, inst->type, is_greater, native_value(s, inst->args[is_least]),
                       native_value(s, inst->args[!is_least]));
}

mach_value arm64_count_ones(struct selector *s, ir_type type, mach_value vector)
{
    mach_value counts = arm64_unary(s, A_VCNT, ANY_VECTOR, vector);
    for (unsigned op = A_VPAIRS_B; op <= (is_wide(type) ? A_VPAIRS_S : A_VPAIRS_H); op++)
        counts = arm64_unary(s, op, ANY_VECTOR, counts);
    return counts;
}

mach_value arm64_select_vector(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    ir_ref a = inst->args[0], b = inst->args[1];
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB: return select_sum(s, inst);
    case OP_MUL: return select_product(s, inst);
    case OP_AND: return select_logic(s, inst, A_VAND, A_VBIC);
    case OP_OR: return select_logic(s, inst, A_VORR, A_VORN);
    case OP_XOR:
        return is_number(s, b, UINT64_MAX) ? arm64_unary(s, A_VNOT, type, native_value(s, a))
                                           : arm64_binary_of(s, A_VEOR, inst);
    case OP_SHL:
    case OP_SHR_S:
    case OP_SHR_U: return select_shift(s, inst);
    case OP_MIN_S: return select_extreme(s, inst, A_VSMIN);
    case OP_MIN_U: return select_extreme(s, inst, A_VUMIN);
    case OP_MAX_S: return select_extreme(s, inst, A_VSMAX);
    case OP_MAX_U: return select_extreme(s, inst, A_VUMAX);
    case OP_ABS: return arm64_unary(s, A_VABS, type, native_value(s, a));
    case OP_POPCOUNT: return arm64_count_ones(s, type, native_value(s, a));
    case OP_CLZ: return is_wide(type) ? by_lanes(s, inst) : arm64_unary(s, A_VCLZ, type, native_value(s, a));
    case OP_CTZ: {
        mach_value value = native_value(s, a), less = arm64_binary(s, A_VADD, type, value, all_ones(s, type));
        return arm64_count_ones(s, type, arm64_binary(s, A_VBIC, type, less, value));
    }
    case OP_MULHI_S:
    case OP_MULHI_U:
        if (is_wide(type))
            return by_lanes(s, inst);
        return high_product(s, inst->op == OP_MULHI_S, type, 2, native_value(s, a), native_value(s, b));
    default: return by_lanes(s, inst);
    }
}

static mach_value on_parts(struct selector *s, const struct ir_inst *inst, mach_value a, mach_value b)
{
    static const uint16_t ops[IR_PACKED_COUNT] = {
        [IR_PACKED_ADD] = A_VADD,         [IR_PACKED_SUB] = A_VSUB,         [IR_PACKED_ADD_SAT_S] = A_VSQADD,
        [IR_PACKED_ADD_SAT_U] = A_VUQADD, [IR_PACKED_SUB_SAT_S] = A_VSQSUB, [IR_PACKED_SUB_SAT_U] = A_VUQSUB,
        [IR_PACKED_MIN_S] = A_VSMIN,      [IR_PACKED_MIN_U] = A_VUMIN,      [IR_PACKED_MAX_S] = A_VSMAX,
        [IR_PACKED_MAX_U] = A_VUMAX,      [IR_PACKED_MUL] = A_VMUL};
    if (inst->op == OP_HIGH_BYTES)
        return EMIT(s, A_VSSHR, ANY_VECTOR, AS_8H, .n = a, .i = 8);
    if (inst->op == OP_DOT2)
        return long_product(s, (struct request){A_VSMULL, ANY_VECTOR, AS_4H, .n = a, .m = b},
                            (struct request){A_VADDP, .type = ANY_VECTOR}, ir_lanes(inst->type) == s->lanes);
    if (!ops[inst->imm])
        return high_product(s, inst->imm == IR_PACKED_MULHI_S, inst->type, 1, a, b);
    return EMIT(s, ops[inst->imm], ANY_VECTOR, inst->op == OP_BYTES ? AS_16B : AS_8H, .n = a, .m = b);
}

mach_value arm64_select_packed(struct selector *s, const struct ir_inst *inst)
{
    mach_value a = native_value(s, inst->args[0]), b = native_value(s, inst->args[1]);
    if (ir_is_vector(inst->type))
        return on_parts(s, inst, a, b);
    a = arm64_to_vector(s, IR_I32, a);
    b = b ? arm64_to_vector(s, IR_I32, b) : 0;
    return arm64_from_lane(s, IR_I32, on_parts(s, inst, a, b), 0);
}
