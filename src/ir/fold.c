/* Algebra on operations that work lane by lane. No rule changes a float result.
 *
 * Instructions are copied before a rule builds anything, since building moves them.
 */
#include "ir/fold.h"

static struct ir_inst def(const struct ir_builder *b, ir_ref ref)
{
    return *ir_at(b->fn, ref);
}

static bool is_const(const struct ir_builder *b, ir_ref ref)
{
    return ir_at(b->fn, ref)->op == OP_CONST;
}

static bool is_natural(const struct ir_builder *b, ir_ref ref)
{
    return ir_range_of(b, ref).low >= 0;
}

static bool fits_i32(const struct ir_builder *b, ir_ref ref)
{
    return ir_range_of(b, ref).low >= INT32_MIN && ir_range_of(b, ref).high <= INT32_MAX;
}

/* Is `ref` the operation `op` with a constant second operand? */
static bool has_const(const struct ir_builder *b, ir_ref ref, enum ir_op op, uint64_t *bits)
{
    const struct ir_inst *inst = ir_at(b->fn, ref);
    if (inst->op != op || !is_const(b, inst->args[1]))
        return false;
    *bits = ir_at(b->fn, inst->args[1])->imm;
    return true;
}

static bool is_not_of(const struct ir_builder *b, ir_ref ref, ir_ref other)
{
    const struct ir_inst *inst = ir_at(b->fn, ref);
    return inst->op == OP_XOR && inst->args[0] == other && ir_is_const(b->fn, inst->args[1], UINT64_MAX);
}

/* Does `low` fit in the trailing zeros of `high`? Then adding them carries nothing. */
static bool fits_under(const struct ir_builder *b, ir_ref low, ir_ref high)
{
    return is_natural(b, low) && (uint64_t)ir_range_of(b, low).high <= low_bits(ir_range_of(b, high).zeros);
}

static bool split_fields(const struct ir_builder *b, ir_ref sum, ir_ref *high, ir_ref *low)
{
    struct ir_inst add = def(b, sum);
    if (add.op != OP_ADD || is_const(b, add.args[1]))
        return false;
    bool first_is_low = fits_under(b, add.args[0], add.args[1]);
    *high = add.args[first_is_low];
    *low = add.args[!first_is_low];
    return fits_under(b, *low, *high);
}

static ir_ref with_flags(struct ir_builder *b, enum ir_op op, ir_ref x, uint64_t bits, unsigned flags)
{
    ir_type type = ir_type_of(b->fn, x);
    struct ir_inst inst = {
        .op = op, .type = type, .flags = (uint8_t)flags, .args = {x, ir_const(b, type, bits)}};
    return ir_emit(b, inst);
}

static ir_ref evaluate(struct ir_builder *b, const struct ir_inst *inst)
{
    uint64_t operands[3][IR_MAX_LANES], results[IR_MAX_LANES];
    unsigned count = ir_op_info[inst->op].arg_count;
    for (unsigned i = count; i-- > 0;)
        if (!ir_constant_lanes(b->fn, inst->args[i], operands[i]))
            return IR_NONE;
    for (unsigned lane = 0; lane < ir_lanes(inst->type); lane++) {
        uint64_t args[3] = {0};
        for (unsigned i = 0; i < count; i++)
            args[i] = operands[i][lane];
        results[lane] = ir_eval(inst->op, inst->type, ir_type_of(b->fn, inst->args[0]), inst->imm, args);
    }
    return ir_lane_consts(b, inst->type, results);
}

static ir_ref fold_add(struct ir_builder *b, struct ir_inst *inst)
{
    ir_ref x = inst->args[0], y = inst->args[1];
    uint64_t inner;
    if (ir_is_const(b->fn, y, 0))
        return x;
    if (is_const(b, y) && has_const(b, x, OP_ADD, &inner)) {
        unsigned width = ir_element_bits(inst->type), flags = inst->flags & def(b, x).flags;
        uint64_t outer = def(b, y).imm, sum = inner + outer;
        if ((inner ^ sum) & (outer ^ sum) & UINT64_C(1) << (width - 1))
            flags &= ~(unsigned)IR_NO_SIGNED_WRAP;
        return with_flags(b, OP_ADD, def(b, x).args[0], sum, flags);
    }
    if (fits_under(b, x, y) || fits_under(b, y, x))
        inst->flags |= IR_NO_SIGNED_WRAP | IR_NO_UNSIGNED_WRAP;
    return ir_is_vector(inst->type) && ir_element(inst->type) == IR_I32 ? ir_fold_dot_product(b, inst)
                                                                        : IR_NONE;
}

static ir_ref fold_sub(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_ref x = inst->args[0], y = inst->args[1];
    struct ir_inst left = def(b, x), right = def(b, y);
    if (x == y)
        return ir_const(b, inst->type, 0);
    if (left.op == OP_ADD && (left.args[0] == y || left.args[1] == y))
        return left.args[left.args[0] == y];
    if (right.op != OP_CONST)
        return IR_NONE;
    bool is_least = right.imm == UINT64_C(1) << (ir_element_bits(inst->type) - 1);
    return with_flags(b, OP_ADD, x, 0 - right.imm, is_least ? 0 : inst->flags & IR_NO_SIGNED_WRAP);
}

static ir_ref fold_mul(struct ir_builder *b, const struct ir_inst *inst)
{
    struct ir_inst factor = def(b, inst->args[1]);
    if (factor.op != OP_CONST || !is_power_of_two(factor.imm))
        return IR_NONE;
    unsigned count = log2_floor(factor.imm);
    return with_flags(b, OP_SHL, inst->args[0], count,
                      count + 1 < ir_element_bits(inst->type) ? inst->flags : 0);
}

static ir_ref fold_division(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_ref x = inst->args[0], y = inst->args[1];
    bool is_quotient = inst->op == OP_DIV_S || inst->op == OP_DIV_U;
    if (is_natural(b, x) && is_natural(b, y)) {
        enum ir_op op = is_quotient ? OP_DIV_U : OP_REM_U;
        if (ir_range_of(b, x).high < ir_range_of(b, y).low)
            return is_quotient ? ir_const(b, inst->type, 0) : x;
        if (inst->type == IR_I64 && fits_i32(b, x) && fits_i32(b, y)) {
            ir_ref dividend = ir_word(b, x, 0);
            return ir_convert(b, OP_ZEXT, IR_I64, ir_binary(b, op, dividend, ir_word(b, y, 0)));
        }
        if (op != inst->op && is_const(b, y))
            return ir_binary(b, op, x, y);
    }
    /* Any divisor beyond the dividend's reach does as well as another. */
    bool is_unsigned = inst->op == OP_DIV_U || inst->op == OP_REM_U;
    if (inst->type == IR_I64 && is_unsigned && is_natural(b, x) && fits_i32(b, x)) {
        ir_ref dividend = ir_word(b, x, 0),
               divisor = ir_word(b, ir_with_const(b, OP_MIN_U, y, UINT32_MAX), 0);
        return ir_convert(b, OP_ZEXT, IR_I64, ir_binary(b, inst->op, dividend, divisor));
    }
    return is_const(b, y) && def(b, y).imm ? ir_divide_by_constant(b, inst->op, x, def(b, y).imm) : IR_NONE;
}

static ir_ref fold_extreme(const struct ir_builder *b, const struct ir_inst *inst)
{
    bool is_signed = inst->op == OP_MIN_S || inst->op == OP_MAX_S;
    bool is_min = inst->op == OP_MIN_S || inst->op == OP_MIN_U;
    if (inst->args[0] == inst->args[1])
        return inst->args[0];
    for (unsigned first = 0; first < 2; first++) {
        struct ir_inst order = {.op = is_signed ? OP_LE_S : OP_LE_U,
                                .args = {inst->args[first], inst->args[!first]}};
        if (ir_compare_ranges(b, &order) == 1)
            return order.args[!is_min];
    }
    return IR_NONE;
}

/* The rules on fields take an id apart again: (origin + lane) & 15 is the lane, and >> 4 is not. */
static ir_ref fold_and_mask(struct ir_builder *b, ir_ref x, uint64_t mask)
{
    ir_type type = ir_type_of(b->fn, x);
    struct ir_range range = ir_range_of(b, x);
    uint64_t possible = range.low >= 0 ? low_bits(log2_floor((uint64_t)range.high | 1) + 1) : UINT64_MAX,
             inner;
    possible &= low_bits(ir_element_bits(type)) & ~low_bits(range.zeros);
    if (!(possible & ~mask))
        return x;
    if (!(possible & mask))
        return ir_const(b, type, 0);
    if (has_const(b, x, OP_AND, &inner))
        return ir_with_const(b, OP_AND, def(b, x).args[0], mask & inner);
    if (type == IR_I64 && mask <= UINT32_MAX && (mask == UINT32_MAX || fits_i32(b, x)))
        return ir_convert(b, OP_ZEXT, IR_I64, ir_with_const(b, OP_AND, ir_word(b, x, 0), mask));

    ir_ref high, low;
    if (ir_is_vector(type) || !split_fields(b, x, &high, &low))
        return IR_NONE;
    uint64_t low_field = low_bits(ir_range_of(b, high).zeros);
    if (!(mask & ~low_field) || !(mask & low_field) || def(b, low).op == OP_QUERY) {
        ir_ref upper = ir_with_const(b, OP_AND, high, mask);
        return ir_binary(b, OP_ADD, upper, ir_with_const(b, OP_AND, low, mask));
    }
    return IR_NONE;
}

/* For AND and OR, which are each other's duals. */
static ir_ref fold_lattice(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_ref x = inst->args[0], y = inst->args[1];
    uint64_t neutral = inst->op == OP_AND ? UINT64_MAX : 0;
    if (x == y || ir_is_const(b->fn, y, neutral))
        return x;
    if (ir_is_const(b->fn, y, ~neutral) || is_not_of(b, x, y) || is_not_of(b, y, x))
        return ir_const(b, inst->type, ~neutral);
    for (unsigned i = 0; i < 2; i++) {
        struct ir_inst inner = def(b, inst->args[i]);
        ir_ref other = inst->args[!i];
        if ((inner.op == OP_AND || inner.op == OP_OR) && (inner.args[0] == other || inner.args[1] == other))
            return inner.op == inst->op ? inst->args[i] : other;
    }
    if (ir_element(inst->type) == IR_BOOL)
        return IR_NONE;
    if (inst->op == OP_AND)
        return is_const(b, y) ? fold_and_mask(b, x, def(b, y).imm) : IR_NONE;
    /* As a sum, an index can be taken apart. Rotations stay as they are. */
    bool is_rotation = def(b, x).op == OP_SHR_U || def(b, y).op == OP_SHR_U;
    return !is_rotation && (fits_under(b, x, y) || fits_under(b, y, x)) ? ir_binary(b, OP_ADD, x, y)
                                                                        : IR_NONE;
}

static ir_ref fold_xor(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_ref x = inst->args[0], y = inst->args[1], high, low;
    struct ir_inst left = def(b, x);
    uint64_t inner;
    if (x == y)
        return ir_const(b, inst->type, 0);
    if (!is_const(b, y))
        return IR_NONE;
    if (ir_is_const(b->fn, y, 0))
        return x;
    if (has_const(b, x, OP_XOR, &inner))
        return ir_with_const(b, OP_XOR, left.args[0], inner ^ def(b, y).imm);
    if (ir_has_flag(&left, OPF_COMPARES))
        return ir_emit(b, ir_opposite(left));
    if (split_fields(b, x, &high, &low) && def(b, low).op == OP_QUERY && fits_under(b, y, high))
        return ir_binary(b, OP_ADD, high, ir_binary(b, OP_XOR, low, y));
    return IR_NONE;
}

static ir_ref fold_shift(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_ref x = inst->args[0], high, low;
    struct ir_inst left = def(b, x), right = def(b, inst->args[1]);
    unsigned width = ir_element_bits(inst->type);
    uint64_t count = right.imm, inner;
    if (inst->op == OP_SHR_S && is_natural(b, x))
        return ir_binary(b, OP_SHR_U, x, inst->args[1]);
    if (right.op != OP_CONST || count >= width)
        return IR_NONE;
    if (count == 0)
        return x;
    if (has_const(b, x, inst->op, &inner) && inner < width - count)
        return with_flags(b, inst->op, left.args[0], inner + count, inst->flags & left.flags);
    if (inst->op == OP_SHL)
        return IR_NONE;

    if (inst->type == IR_I64 && is_natural(b, x) && fits_i32(b, x) && count < 32)
        return ir_convert(b, OP_ZEXT, IR_I64, ir_with_const(b, OP_SHR_U, ir_word(b, x, 0), count));
    if (has_const(b, x, OP_SHL, &inner) && inner == count) {
        if (inst->op == OP_SHR_U)
            return ir_with_const(b, OP_AND, left.args[0], low_bits(width - (unsigned)count));
        if (count == 32)
            return ir_convert(b, OP_SEXT, IR_I64, ir_word(b, left.args[0], 0));
    }
    if (!ir_is_vector(inst->type) && split_fields(b, x, &high, &low) &&
        (count >= ir_range_of(b, high).zeros || def(b, low).op == OP_QUERY)) {
        ir_ref upper = ir_with_const(b, inst->op, high, count);
        return ir_binary(b, OP_ADD, upper, ir_with_const(b, inst->op, low, count));
    }
    return IR_NONE;
}

static bool is_narrow_at_heart(const struct ir_builder *b, ir_ref ref, unsigned depth)
{
    const struct ir_inst *inst = ir_at(b->fn, ref);
    if (inst->op == OP_CONST || inst->op == OP_SEXT || inst->op == OP_ZEXT)
        return true;
    bool truncates_freely =
        inst->op == OP_ADD || inst->op == OP_SUB || inst->op == OP_MUL || inst->op == OP_AND ||
        inst->op == OP_OR || inst->op == OP_XOR ||
        (inst->op == OP_SHL && is_const(b, inst->args[1]) && def(b, inst->args[1]).imm < 32);
    if (!truncates_freely || depth == 0)
        return false;
    /* Adding a constant of the launch, such as a global offset, does not make an id wide. */
    return is_narrow_at_heart(b, inst->args[0], depth - 1) &&
           (is_narrow_at_heart(b, inst->args[1], depth - 1) || (def(b, inst->args[1]).flags & IR_INVARIANT));
}

static ir_ref fold_compare(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_ref x = inst->args[0], y = inst->args[1];
    int known = ir_compare_ranges(b, inst);
    if (x == y)
        known = inst->op == OP_EQ || inst->op == OP_LE_S || inst->op == OP_LE_U;
    if (known >= 0)
        return ir_const(b, inst->type, (uint64_t)known);

    struct ir_inst left = def(b, x);
    if (left.op == OP_SELECT && is_const(b, y) && is_const(b, left.args[1]) && is_const(b, left.args[2])) {
        ir_ref if_true = ir_binary(b, inst->op, left.args[1], y);
        return ir_select(b, left.args[0], if_true, ir_binary(b, inst->op, left.args[2], y));
    }
    if (left.type != IR_I64 || !is_narrow_at_heart(b, x, 3) || !is_narrow_at_heart(b, y, 3))
        return IR_NONE;
    /* Sign extension keeps both orders; zero extension makes both unsigned. */
    enum ir_op op = inst->op;
    if (!fits_i32(b, x) || !fits_i32(b, y)) {
        struct ir_range both = ir_range_union(ir_range_of(b, x), ir_range_of(b, y));
        if (both.low < 0 || both.high > UINT32_MAX)
            return IR_NONE;
        if (op == OP_LT_S || op == OP_LE_S)
            op = op == OP_LT_S ? OP_LT_U : OP_LE_U;
    }
    ir_ref narrow = ir_word(b, x, 0);
    return ir_binary(b, op, narrow, ir_word(b, y, 0));
}

static ir_ref fold_select(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_ref condition = inst->args[0], x = inst->args[1], y = inst->args[2];
    struct ir_inst test = def(b, condition), left = def(b, x), right = def(b, y);
    if (x == y || right.op == OP_UNDEF || ir_is_const(b->fn, condition, true))
        return x;
    if (left.op == OP_UNDEF || ir_is_const(b->fn, condition, false))
        return y;
    if (is_not_of(b, condition, test.args[0]))
        return ir_select(b, test.args[0], y, x);
    if (left.op == OP_SELECT && left.args[0] == condition)
        return ir_select(b, condition, left.args[1], y);
    if (right.op == OP_SELECT && right.args[0] == condition)
        return ir_select(b, condition, x, right.args[2]);
    /* HSAIL chooses between floats as bits. */
    bool hides_float = !ir_is_float(inst->type) && (left.op == OP_BITCAST || right.op == OP_BITCAST);
    if (hides_float && (left.op == right.op || left.op == OP_CONST || right.op == OP_CONST)) {
        ir_type real = ir_element_bits(inst->type) == 32 ? IR_F32 : IR_F64;
        ir_ref if_true = ir_convert(b, OP_BITCAST, real, x);
        ir_ref chosen = ir_select(b, condition, if_true, ir_convert(b, OP_BITCAST, real, y));
        return ir_convert(b, OP_BITCAST, ir_element(inst->type), chosen);
    }
    return IR_NONE;
}

/* A negation moves outward, to where a sum or a fused multiply-add takes it in for nothing. */
static ir_ref fold_negation(struct ir_builder *b, const struct ir_inst *inst)
{
    if (inst->op == OP_FNEG)
        return def(b, inst->args[0]).op == OP_FNEG ? def(b, inst->args[0]).args[0] : IR_NONE;
    for (unsigned i = inst->op == OP_FSUB; i < 2; i++) {
        struct ir_inst negation = def(b, inst->args[i]);
        ir_ref other = inst->args[!i];
        if (negation.op != OP_FNEG || negation.block != b->block)
            continue;
        if (inst->op == OP_FMUL)
            return ir_unary(b, OP_FNEG, ir_binary(b, OP_FMUL, other, negation.args[0]));
        return ir_binary(b, inst->op == OP_FADD ? OP_FSUB : OP_FADD, other, negation.args[0]);
    }
    return IR_NONE;
}

static ir_ref fold_trunc(struct ir_builder *b, ir_ref x)
{
    struct ir_inst wide = def(b, x);
    if (wide.op == OP_SEXT || wide.op == OP_ZEXT)
        return wide.args[0];
    if (wide.op == OP_ADD || wide.op == OP_OR)
        for (unsigned i = 0; i < 2; i++)
            if (ir_range_of(b, wide.args[i]).zeros >= 32)
                return ir_word(b, wide.args[!i], 0);
    if (!is_narrow_at_heart(b, x, 4))
        return IR_NONE;
    ir_ref left = ir_word(b, wide.args[0], 0);
    return ir_binary(b, wide.op, left, ir_word(b, wide.args[1], 0));
}

static ir_ref fold_conversion(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_ref x = inst->args[0];
    struct ir_inst source = def(b, x);
    ir_type element = ir_element(inst->type);
    if (source.op == OP_UNDEF && inst->op == OP_BITCAST)
        return ir_undef(b, inst->type);

    switch (inst->op) {
    case OP_BITCAST: return source.op == OP_BITCAST ? source.args[0] : IR_NONE;
    case OP_TRUNC: return fold_trunc(b, x);
    case OP_ZEXT: return is_natural(b, x) ? ir_convert(b, OP_SEXT, element, x) : IR_NONE;
    case OP_U_TO_F: return is_natural(b, x) ? ir_convert(b, OP_S_TO_F, element, x) : IR_NONE;
    case OP_S_TO_F:
        return source.type == IR_I64 && fits_i32(b, x) ? ir_convert(b, OP_S_TO_F, element, ir_word(b, x, 0))
                                                       : IR_NONE;
    default: return IR_NONE;
    }
}

/* Constants go second, so that rules and targets look in one place. */
static void order_operands(const struct ir_builder *b, struct ir_inst *inst)
{
    ir_ref x = inst->args[0], y = inst->args[1];
    if (ir_has_flag(inst, OPF_COMMUTES) && !is_const(b, y) && (is_const(b, x) || def(b, x).op == OP_VCONST)) {
        inst->args[0] = y;
        inst->args[1] = x;
    }
}

ir_ref ir_fold(struct ir_builder *b, struct ir_inst *inst)
{
    if (ir_has_flag(inst, OPF_WIDE))
        return ir_fold_lanes(b, inst);
    ir_ref constant = evaluate(b, inst);
    if (constant)
        return constant;
    order_operands(b, inst);

    switch (inst->op) {
    case OP_ADD: return fold_add(b, inst);
    case OP_SUB: return fold_sub(b, inst);
    case OP_MUL: return fold_mul(b, inst);
    case OP_DIV_S:
    case OP_DIV_U:
    case OP_REM_S:
    case OP_REM_U: return fold_division(b, inst);
    case OP_MIN_S:
    case OP_MIN_U:
    case OP_MAX_S:
    case OP_MAX_U: return fold_extreme(b, inst);
    case OP_AND:
    case OP_OR: return fold_lattice(b, inst);
    case OP_XOR: return fold_xor(b, inst);
    case OP_SHL:
    case OP_SHR_S:
    case OP_SHR_U: return fold_shift(b, inst);
    case OP_SELECT: return fold_select(b, inst);
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FNEG: return fold_negation(b, inst);
    case OP_FCMP: return IR_NONE;
    default: break;
    }
    if (ir_has_flag(inst, OPF_COMPARES))
        return fold_compare(b, inst);
    return ir_has_flag(inst, OPF_CONVERTS) ? fold_conversion(b, inst) : IR_NONE;
}
