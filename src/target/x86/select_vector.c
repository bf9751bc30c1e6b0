/* Integer arithmetic on vectors. */
#include "target/x86/select.h"

#include <assert.h>

enum { ODD_TO_EVEN = 0xf5 }; /* for vpshufd */

static ir_type as_pairs(ir_type type)
{
    return ir_vector(IR_I64, ir_lanes(type) * ir_element_bits(type) / 64);
}

static ir_type as_words(ir_type type)
{
    return ir_vector(IR_I32, ir_lanes(type) * ir_element_bits(type) / 32);
}

/* AVX2 lacks much for 64-bit lanes. */
static bool lacks_wide(const struct selector *s, ir_type type)
{
    return is_wide(type) && !has_avx512(s);
}

static bool is_extended(const struct selector *s, ir_ref ref, enum ir_op extension)
{
    const struct ir_inst *inst = inst_of(s, ref);
    if (inst->op == OP_SPLAT)
        inst = inst_of(s, inst->args[0]);
    if (inst->op == OP_CONST)
        return extension == OP_ZEXT ? inst->imm <= UINT32_MAX : fits_32((int64_t)inst->imm);
    return inst->op == extension;
}

static mach_value select_multiply(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    ir_ref left = inst->args[0], right = inst->args[1];
    if (is_wide(type) && is_extended(s, left, OP_ZEXT) && is_extended(s, right, OP_ZEXT))
        return x86_binary_of(s, X_VPMULUDQ, type, left, right);
    if (is_wide(type) && is_extended(s, left, OP_SEXT) && is_extended(s, right, OP_SEXT))
        return x86_binary_of(s, X_VPMULDQ, type, left, right);
    if (!lacks_wide(s, type))
        return x86_binary_of(s, X_VPMULL, type, left, right);

    mach_value a = native_value(s, left), b = native_value(s, right);
    mach_value cross = x86_binary(s, X_VPMULUDQ, type, x86_with_immediate(s, X_VPSRL_I, type, a, 32), b);
    if (!is_extended(s, right, OP_ZEXT)) {
        mach_value other = x86_binary(s, X_VPMULUDQ, type, x86_with_immediate(s, X_VPSRL_I, type, b, 32), a);
        cross = x86_binary(s, X_VPADD, type, cross, other);
    }
    cross = x86_with_immediate(s, X_VPSLL_I, type, cross, 32);
    return x86_binary(s, X_VPADD, type, cross, x86_binary(s, X_VPMULUDQ, type, a, b));
}

static mach_value odd_lanes(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    if (inst->op == OP_CONST || inst->op == OP_SPLAT)
        return native_value(s, ref);
    return x86_with_immediate(s, X_VPSHUFD, inst->type, native_value(s, ref), ODD_TO_EVEN);
}

static mach_value high_product(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    enum x86_op op = inst->op == OP_MULHI_S ? X_VPMULDQ : X_VPMULUDQ;
    mach_value a = native_value(s, inst->args[0]), b = native_value(s, inst->args[1]);
    mach_value even = x86_binary(s, op, as_pairs(type), a, b);
    mach_value odd_a = odd_lanes(s, inst->args[0]), odd_b = odd_lanes(s, inst->args[1]);
    mach_value odd = x86_binary(s, op, as_pairs(type), odd_a, odd_b);
    if (!has_avx512(s)) {
        even = x86_with_immediate(s, X_VPSHUFD, type, even, ODD_TO_EVEN);
        return EMIT(s, X_VPBLENDD, type, .a = even, .b = in_value(odd), .immediate = 0xaa);
    }
    uint64_t picks[IR_MAX_LANES];
    for (unsigned i = 0; i < ir_lanes(type); i++)
        picks[i] = i % 2 ? ir_lanes(type) + i : i + 1;
    return EMIT(s, X_VPERMT2, type, .old = even, .a = native_lanes(s, type, picks), .b = in_value(odd));
}

/* A double's quotient of 32-bit integers is never so far off that it truncates wrongly. */
static mach_value quotient(struct selector *s, bool is_signed, ir_type type, mach_value a, mach_value b)
{
    if (ir_lanes(type) == s->lanes) {
        ir_type half = ir_vector(type, s->lanes / 2);
        mach_value parts[2];
        for (unsigned high = 0; high < 2; high++) {
            mach_value part_a = x86_half(s, half, a, high), part_b = x86_half(s, half, b, high);
            parts[high] = quotient(s, is_signed, half, part_a, part_b);
        }
        return x86_concat(s, type, parts[0], parts[1]);
    }
    ir_type real = with_element(type, IR_F64);
    a = x86_convert(s, is_signed ? OP_S_TO_F : OP_U_TO_F, real, type, a);
    b = x86_convert(s, is_signed ? OP_S_TO_F : OP_U_TO_F, real, type, b);
    return x86_convert(s, is_signed ? OP_F_TO_S : OP_F_TO_U, type, real, x86_binary(s, X_VDIV, real, a, b));
}

static mach_value select_product(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    mach_value a = native_value(s, inst->args[0]), b = native_value(s, inst->args[1]);
    if (is_wide(type))
        return x86_by_lanes(s, inst->op, type, type, a, b);
    if (inst->op == OP_MULHI_S || inst->op == OP_MULHI_U)
        return high_product(s, inst);
    mach_value result = quotient(s, inst->op == OP_DIV_S || inst->op == OP_REM_S, type, a, b);
    if (inst->op == OP_DIV_S || inst->op == OP_DIV_U)
        return result;
    return x86_binary(s, X_VPSUB, type, a, x86_binary(s, X_VPMULL, type, result, b));
}

static mach_value select_extreme(struct selector *s, const struct ir_inst *inst, enum x86_op op)
{
    ir_type type = inst->type;
    if (!lacks_wide(s, type))
        return x86_binary_of(s, op, type, inst->args[0], inst->args[1]);
    mach_value a = native_value(s, inst->args[0]), b = native_value(s, inst->args[1]), left = a, right = b;
    if (op == X_VPMINU || op == X_VPMAXU) {
        left = x86_binary(s, X_VPXOR, type, a, native_splat(s, type, sign_bit(type)));
        right = x86_binary(s, X_VPXOR, type, b, native_splat(s, type, sign_bit(type)));
    }
    mach_value greater = x86_binary(s, X_VPCMPGT, type, left, right);
    return op == X_VPMAXS || op == X_VPMAXU ? x86_blend(s, type, greater, a, b)
                                            : x86_blend(s, type, greater, b, a);
}

static mach_value shift(struct selector *s, enum x86_op op, enum x86_op immediate_op, ir_type type,
                        mach_value a, ir_ref amount)
{
    if (!is_constant(s, amount))
        return x86_binary(s, op, type, a, native_value(s, amount));
    int32_t bits = (int32_t)(inst_of(s, amount)->imm & (ir_element_bits(type) - 1));
    return x86_with_immediate(s, immediate_op, type, a, bits);
}

static mach_value shift_right_signed(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    mach_value a = native_value(s, inst->args[0]);
    if (!lacks_wide(s, type))
        return shift(s, X_VPSRAV, X_VPSRA_I, type, a, inst->args[1]);
    mach_value signs = x86_binary(s, X_VPCMPGT, type, native_splat(s, type, 0), a);
    mach_value shifted =
        shift(s, X_VPSRLV, X_VPSRL_I, type, x86_binary(s, X_VPXOR, type, a, signs), inst->args[1]);
    return x86_binary(s, X_VPXOR, type, shifted, signs);
}

/* What a shift's amount is congruent to, modulo the width. */
static ir_ref bare_amount(const struct selector *s, ir_ref amount, unsigned bits)
{
    const struct ir_inst *inst = inst_of(s, amount);
    while (inst->op == OP_SPLAT || (inst->op == OP_AND && is_number(s, inst->args[1], bits - 1))) {
        amount = inst->args[0];
        inst = inst_of(s, amount);
    }
    return amount;
}

static bool is_opposite_amount(const struct selector *s, ir_ref amount, ir_ref other, unsigned bits)
{
    const struct ir_inst *inst = inst_of(s, bare_amount(s, amount, bits));
    return inst->op == OP_SUB && is_constant(s, inst->args[0]) &&
           inst_of(s, inst->args[0])->imm % bits == 0 &&
           bare_amount(s, inst->args[1], bits) == bare_amount(s, other, bits);
}

/* If it rotates, returns the one of its two shifts that says how far. */
static const struct ir_inst *match_rotation(const struct selector *s, const struct ir_inst *inst)
{
    unsigned bits = ir_element_bits(inst->type);
    for (unsigned side = 0; side < 2 && inst->op == OP_OR; side++) {
        const struct ir_inst *left = inst_of(s, inst->args[side]), *right = inst_of(s, inst->args[!side]);
        if (left->op != OP_SHL || right->op != OP_SHR_U || left->args[0] != right->args[0])
            continue;
        if (is_constant(s, left->args[1]) &&
            is_number(s, right->args[1], bits - inst_of(s, left->args[1])->imm))
            return left;
        if (is_opposite_amount(s, right->args[1], left->args[1], bits))
            return left;
        if (is_opposite_amount(s, left->args[1], right->args[1], bits))
            return right;
    }
    return NULL;
}

/* A tree of logic on up to three values, as the truth table of vpternlog. */
struct logic {
    ir_ref leaves[3];
    unsigned leaf_count, op_count;
};

static bool is_logic(const struct selector *s, const struct ir_inst *inst)
{
    return (inst->op == OP_AND || inst->op == OP_OR || inst->op == OP_XOR) && !match_rotation(s, inst);
}

static int leaf_table(const struct selector *s, struct logic *logic, ir_ref ref)
{
    static const uint8_t tables[] = {0xf0, 0xcc, 0xaa};
    if (is_number(s, ref, UINT64_MAX))
        return 0xff;
    unsigned i = 0;
    while (i < logic->leaf_count && logic->leaves[i] != ref)
        i++;
    if (i == COUNT_OF(tables))
        return -1;
    logic->leaves[i] = ref;
    logic->leaf_count = MAX(logic->leaf_count, i + 1);
    return tables[i];
}

/* Looks up to `depth` levels into the operands whose bit is in `expands`. -1 if there are too many leaves. */
static int logic_table(const struct selector *s, struct logic *logic, const struct ir_inst *inst,
                       unsigned depth, unsigned expands)
{
    int tables[2];
    logic->op_count++;
    for (unsigned side = 0; side < 2; side++) {
        ir_ref ref = inst->args[side];
        bool looks = depth && expands >> side & 1 && is_private(s, ref) && is_logic(s, inst_of(s, ref));
        tables[side] =
            looks ? logic_table(s, logic, inst_of(s, ref), depth - 1, 3) : leaf_table(s, logic, ref);
        if (tables[side] < 0)
            return -1;
    }
    if (inst->op == OP_AND)
        return tables[0] & tables[1];
    return inst->op == OP_OR ? tables[0] | tables[1] : tables[0] ^ tables[1];
}

static mach_value try_ternary_logic(struct selector *s, const struct ir_inst *inst)
{
    static const struct {
        uint8_t depth, expands;
    } tries[] = {{3, 3}, {2, 3}, {1, 3}, {1, 1}, {1, 2}};
    for (unsigned i = 0; i < COUNT_OF(tries); i++) {
        struct logic logic = {0};
        int table = logic_table(s, &logic, inst, tries[i].depth, tries[i].expands);
        if (table < 0 || logic.op_count < 2 || !logic.leaf_count)
            continue;
        mach_value values[3];
        for (unsigned leaf = 0; leaf < 3; leaf++)
            values[leaf] = native_value(s, logic.leaves[leaf < logic.leaf_count ? leaf : 0]);
        return EMIT(s, X_VPTERNLOG, inst->type, .old = values[0], .a = values[1], .b = in_value(values[2]),
                    .immediate = table);
    }
    return 0;
}

static mach_value select_logic(struct selector *s, const struct ir_inst *inst, enum x86_op op)
{
    const struct ir_inst *turn = has_avx512(s) ? match_rotation(s, inst) : NULL;
    if (turn) {
        mach_value a = native_value(s, turn->args[0]);
        if (turn->op == OP_SHL)
            return shift(s, X_VPROLV, X_VPROL_I, inst->type, a, turn->args[1]);
        return x86_binary(s, X_VPRORV, inst->type, a, native_value(s, turn->args[1]));
    }
    mach_value result = has_avx512(s) ? try_ternary_logic(s, inst) : 0;
    if (result)
        return result;
    for (unsigned side = 0; side < 2 && op == X_VPAND; side++)
        if (match_not(s, inst->args[side]))
            return x86_binary_of(s, X_VPANDN, inst->type, match_not(s, inst->args[side]), inst->args[!side]);
    return x86_binary_of(s, op, inst->type, inst->args[0], inst->args[1]);
}

/* Looks up each half of each byte, then adds up a lane's bytes. */
static mach_value count_ones(struct selector *s, ir_type type, mach_value a)
{
    static const uint32_t nibble_counts[] = {0x02010100, 0x03020201, 0x03020201, 0x04030302};
    ir_type words = as_words(type);
    uint64_t lanes[IR_MAX_LANES];
    for (unsigned i = 0; i < ir_lanes(words); i++)
        lanes[i] = nibble_counts[i % COUNT_OF(nibble_counts)];
    mach_value table = native_lanes(s, words, lanes), nibbles = native_splat(s, words, 0x0f0f0f0f);
    mach_value low = x86_binary(s, X_VPSHUFB, words, table, x86_binary(s, X_VPAND, words, a, nibbles));
    mach_value high = x86_binary(s, X_VPAND, words, x86_with_immediate(s, X_VPSRL_I, words, a, 4), nibbles);
    mach_value bytes = x86_binary(s, X_VPADDB, words, low, x86_binary(s, X_VPSHUFB, words, table, high));
    if (is_wide(type))
        return x86_binary(s, X_VPSADBW, type, bytes, native_splat(s, type, 0));
    mach_value pairs = x86_binary(s, X_VPMADDUBSW, type, bytes, native_splat(s, type, 0x01010101));
    return x86_binary(s, X_VPMADDWD, type, pairs, native_splat(s, type, 0x00010001));
}

static mach_value count_leading_zeros(struct selector *s, ir_type type, mach_value a)
{
    if (has_avx512(s))
        return x86_unary(s, X_VPLZCNT, type, a);
    if (is_wide(type)) {
        for (int32_t step = 1; step < 64; step *= 2)
            a = x86_binary(s, X_VPOR, type, a, x86_with_immediate(s, X_VPSRL_I, type, a, step));
        return count_ones(s, type, x86_binary(s, X_VPXOR, type, a, all_ones(s, type)));
    }
    /* Read a float's exponent, after clearing a bit so that it cannot round up. */
    a = x86_binary(s, X_VPANDN, type, x86_with_immediate(s, X_VPSRL_I, type, a, 8), a);
    mach_value exponent = x86_with_immediate(s, X_VPSRL_I, type, x86_unary(s, X_VCVT_S2PS, type, a), 23);
    mach_value count = x86_binary(s, X_VPSUB, type, native_splat(s, type, 127 + 31), exponent);
    count = x86_binary(s, X_VPMAXS, type, count, native_splat(s, type, 0));
    return x86_binary(s, X_VPMINS, type, count, native_splat(s, type, 32));
}

static mach_value count_trailing_zeros(struct selector *s, ir_type type, mach_value a)
{
    mach_value below = x86_binary(s, X_VPANDN, type, a, x86_binary(s, X_VPADD, type, a, all_ones(s, type)));
    if (!has_avx512(s))
        return count_ones(s, type, below);
    mach_value above = x86_unary(s, X_VPLZCNT, type, below);
    return x86_binary(s, X_VPSUB, type, native_splat(s, type, ir_element_bits(type)), above);
}

static mach_value select_absolute(struct selector *s, const struct ir_inst *inst)
{
    if (!lacks_wide(s, inst->type))
        return x86_unary_of(s, X_VPABS, inst->type, inst->args[0]);
    mach_value a = native_value(s, inst->args[0]);
    return x86_blend(s, inst->type, a, x86_binary(s, X_VPSUB, inst->type, native_splat(s, inst->type, 0), a),
                     a);
}

mach_value x86_select_packed(struct selector *s, const struct ir_inst *inst)
{
    static const uint16_t ops[IR_PACKED_COUNT][2] = {
        [IR_PACKED_ADD] = {X_VPADDB, X_VPADDW},
        [IR_PACKED_SUB] = {X_VPSUBB, X_VPSUBW},
        [IR_PACKED_ADD_SAT_S] = {X_VPADDSB, X_VPADDSW},
        [IR_PACKED_ADD_SAT_U] = {X_VPADDUSB, X_VPADDUSW},
        [IR_PACKED_SUB_SAT_S] = {X_VPSUBSB, X_VPSUBSW},
        [IR_PACKED_SUB_SAT_U] = {X_VPSUBUSB, X_VPSUBUSW},
        [IR_PACKED_MIN_S] = {X_VPMINSB, X_VPMINSW},
        [IR_PACKED_MIN_U] = {X_VPMINUB, X_VPMINUW},
        [IR_PACKED_MAX_S] = {X_VPMAXSB, X_VPMAXSW},
        [IR_PACKED_MAX_U] = {X_VPMAXUB, X_VPMAXUW},
        [IR_PACKED_MUL] = {[1] = X_VPMULLW},
        [IR_PACKED_MULHI_S] = {[1] = X_VPMULHW},
        [IR_PACKED_MULHI_U] = {[1] = X_VPMULHUW},
    };
    enum x86_op op = ops[inst->imm][inst->op == OP_SHORTS];
    if (ir_is_vector(inst->type))
        return x86_binary_of(s, op, inst->type, inst->args[0], inst->args[1]);
    /* One word visits a vector register, as a float would. */
    mach_value a = x86_unary(s, X_VMOV_IN, IR_F32, native_value(s, inst->args[0]));
    mach_value b = x86_unary(s, X_VMOV_IN, IR_F32, native_value(s, inst->args[1]));
    mach_value result = x86_binary(s, op, ir_vector(IR_I32, 4), a, b);
    return EMIT(s, X_VMOV_OUT, IR_I32, .old = result);
}

mach_value x86_select_vector(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    ir_ref a = inst->args[0], b = inst->args[1];
    switch (inst->op) {
    case OP_ADD: return x86_binary_of(s, X_VPADD, type, a, b);
    case OP_SUB: return x86_binary_of(s, X_VPSUB, type, a, b);
    case OP_MUL: return select_multiply(s, inst);
    case OP_MIN_S: return select_extreme(s, inst, X_VPMINS);
    case OP_MIN_U: return select_extreme(s, inst, X_VPMINU);
    case OP_MAX_S: return select_extreme(s, inst, X_VPMAXS);
    case OP_MAX_U: return select_extreme(s, inst, X_VPMAXU);
    case OP_AND: return select_logic(s, inst, X_VPAND);
    case OP_OR: return select_logic(s, inst, X_VPOR);
    case OP_XOR: return select_logic(s, inst, X_VPXOR);
    case OP_SHL: return shift(s, X_VPSLLV, X_VPSLL_I, type, native_value(s, a), b);
    case OP_SHR_U: return shift(s, X_VPSRLV, X_VPSRL_I, type, native_value(s, a), b);
    case OP_SHR_S: return shift_right_signed(s, inst);
    case OP_ABS: return select_absolute(s, inst);
    case OP_POPCOUNT: return count_ones(s, type, native_value(s, a));
    case OP_CLZ: return count_leading_zeros(s, type, native_value(s, a));
    case OP_CTZ: return count_trailing_zeros(s, type, native_value(s, a));
    default: assert(inst->op >= OP_MULHI_S && inst->op <= OP_REM_U); return select_product(s, inst);
    }
}
