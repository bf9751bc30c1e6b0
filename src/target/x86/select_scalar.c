/* Integer arithmetic in general registers. */
#include "target/x86/select.h"

#include <assert.h>

mach_value x86_move_if(struct selector *s, unsigned condition, ir_type type, mach_value then,
                       mach_value otherwise)
{
    return EMIT(s, X_CMOV, type, .condition = (uint8_t)condition, .old = otherwise, .b = in_value(then));
}

static mach_value lea(struct selector *s, ir_type type, mach_value base, mach_value index, uint8_t log2_scale,
                      int32_t displacement)
{
    return EMIT(s, X_LEA, type, .b = {0, base, index, displacement, log2_scale, .is_memory = true});
}

static mach_value select_add(struct selector *s, const struct ir_inst *inst)
{
    int32_t immediate;
    if (match_immediate(s, inst->args[1], &immediate))
        return lea(s, inst->type, native_value(s, inst->args[0]), 0, 0, immediate);
    for (unsigned side = 0; side < 2; side++) {
        ir_ref index;
        uint8_t log2_scale;
        if (is_private(s, inst->args[side]) && match_scaled(s, inst->args[side], &index, &log2_scale)) {
            mach_value base = native_value(s, inst->args[!side]);
            return lea(s, inst->type, base, native_value(s, index), log2_scale, 0);
        }
    }
    return x86_binary_of(s, X_ADD, inst->type, inst->args[0], inst->args[1]);
}

static mach_value select_subtract(struct selector *s, const struct ir_inst *inst)
{
    int32_t immediate;
    if (is_number(s, inst->args[0], 0))
        return x86_unary(s, X_NEG, inst->type, native_value(s, inst->args[1]));
    if (match_immediate(s, inst->args[1], &immediate) && immediate != INT32_MIN)
        return lea(s, inst->type, native_value(s, inst->args[0]), 0, 0, -immediate);
    return x86_binary_of(s, X_SUB, inst->type, inst->args[0], inst->args[1]);
}

static mach_value select_multiply(struct selector *s, const struct ir_inst *inst)
{
    int32_t factor;
    if (!match_immediate(s, inst->args[1], &factor))
        return x86_binary_of(s, X_IMUL, inst->type, inst->args[0], inst->args[1]);
    if (factor != 2 && factor != 3 && factor != 5 && factor != 9)
        return EMIT(s, X_IMUL_I, inst->type, .b = x86_source(s, X_IMUL_I, inst->args[0]),
                    .immediate = factor);
    mach_value a = native_value(s, inst->args[0]);
    return lea(s, inst->type, a, a, (uint8_t)log2_floor((uint64_t)factor - 1), 0);
}

static mach_value select_logic(struct selector *s, const struct ir_inst *inst, enum x86_op op,
                               enum x86_op immediate_op)
{
    int32_t immediate;
    if (match_immediate(s, inst->args[1], &immediate))
        return x86_with_immediate(s, immediate_op, inst->type, native_value(s, inst->args[0]), immediate);
    return x86_binary_of(s, op, inst->type, inst->args[0], inst->args[1]);
}

static mach_value select_and(struct selector *s, const struct ir_inst *inst)
{
    for (unsigned side = 0; side < 2; side++) {
        ir_ref other = inst->args[!side];
        if (!is_private(s, inst->args[side]) || is_constant(s, other))
            continue;
        const struct ir_inst *part = inst_of(s, inst->args[side]);
        if (match_not(s, inst->args[side]))
            return x86_binary_of(s, X_ANDN, inst->type, part->args[0], other);
        if (part->op == OP_ADD && part->args[0] == other && is_number(s, part->args[1], UINT64_MAX))
            return x86_unary(s, X_BLSR, inst->type, native_value(s, other));
    }
    return select_logic(s, inst, X_AND, X_AND_I);
}

static mach_value select_or(struct selector *s, const struct ir_inst *inst)
{
    for (unsigned side = 0; side < 2; side++) {
        const struct ir_inst *left = inst_of(s, inst->args[side]), *right = inst_of(s, inst->args[!side]);
        int32_t amount;
        if (left->op == OP_SHL && right->op == OP_SHR_U && left->args[0] == right->args[0] &&
            match_immediate(s, right->args[1], &amount) &&
            is_number(s, left->args[1], ir_element_bits(inst->type) - (uint64_t)amount))
            return x86_with_immediate(s, X_RORX, inst->type, native_value(s, left->args[0]), amount);
    }
    return select_logic(s, inst, X_OR, X_OR_I);
}

static mach_value select_shift(struct selector *s, const struct ir_inst *inst, enum x86_op op,
                               enum x86_op immediate_op)
{
    ir_ref amount = inst->args[1];
    unsigned most = ir_element_bits(inst->type) - 1;
    if (is_constant(s, amount))
        return x86_with_immediate(s, immediate_op, inst->type, native_value(s, inst->args[0]),
                                  (int32_t)(inst_of(s, amount)->imm & most));
    /* The processor masks the amount itself. */
    const struct ir_inst *masked = match_private(s, amount, OP_AND);
    if (masked && is_number(s, masked->args[1], most))
        amount = masked->args[0];
    return x86_binary_of(s, op, inst->type, amount, inst->args[0]);
}

static mach_value select_extreme(struct selector *s, const struct ir_inst *inst, unsigned first_wins)
{
    mach_value a = native_value(s, inst->args[0]), b = native_value(s, inst->args[1]);
    EMIT(s, X_CMP, .shape = inst->type, .old = a, .b = in_value(b));
    return x86_move_if(s, first_wins ^ 1, inst->type, b, a);
}

static mach_value in_rax_rdx(struct selector *s, enum x86_op op, ir_type type, mach_value a, mach_value b,
                             bool wants_rdx)
{
    return EMIT(s, X_RAX_RDX, type, .old = a, .b = in_value(b), .immediate = op, .flags = MACH_FOLDS,
                .variant = wants_rdx ? VARIANT_WANTS_RDX : 0,
                .clobbers = mach_reg_bit(RAX) | mach_reg_bit(RDX));
}

/* The divisors that could trap, 0 and -1, are replaced by 1. */
static mach_value divide(struct selector *s, bool is_signed, bool wants_remainder, ir_type type, mach_value a,
                         mach_value b)
{
    mach_value negated = is_signed && !wants_remainder ? x86_unary(s, X_NEG, type, a) : 0;
    mach_value tested = is_signed ? lea(s, type, b, 0, 0, 1) : b;
    EMIT(s, X_CMP_I, .shape = type, .b = in_value(tested), .immediate = 1);
    b = x86_move_if(s, CC_BE, type, native_splat(s, type, 1), b);
    if (negated)
        a = x86_move_if(s, CC_BE, type, negated, a);
    return in_rax_rdx(s, is_signed ? X_IDIV_RAX : X_DIV_RAX, type, a, b, wants_remainder);
}

/* High products, quotients and remainders. */
mach_value x86_scalar_product(struct selector *s, enum ir_op op, ir_type type, mach_value a, mach_value b)
{
    if (op == OP_MULHI_S || op == OP_MULHI_U)
        return in_rax_rdx(s, op == OP_MULHI_S ? X_IMUL_RAX : X_MUL_RAX, type, a, b, true);
    return divide(s, op == OP_DIV_S || op == OP_REM_S, op == OP_REM_S || op == OP_REM_U, type, a, b);
}

mach_value x86_select_scalar(struct selector *s, const struct ir_inst *inst)
{
    switch (inst->op) {
    case OP_ADD: return select_add(s, inst);
    case OP_SUB: return select_subtract(s, inst);
    case OP_MUL: return select_multiply(s, inst);
    case OP_AND: return select_and(s, inst);
    case OP_OR: return select_or(s, inst);
    case OP_XOR: return select_logic(s, inst, X_XOR, X_XOR_I);
    case OP_SHL: return select_shift(s, inst, X_SHLX, X_SHL_I);
    case OP_SHR_S: return select_shift(s, inst, X_SARX, X_SAR_I);
    case OP_SHR_U: return select_shift(s, inst, X_SHRX, X_SHR_I);
    case OP_MIN_S: return select_extreme(s, inst, CC_L);
    case OP_MIN_U: return select_extreme(s, inst, CC_B);
    case OP_MAX_S: return select_extreme(s, inst, CC_GE);
    case OP_MAX_U: return select_extreme(s, inst, CC_AE);
    case OP_POPCOUNT: return x86_unary_of(s, X_POPCNT, inst->type, inst->args[0]);
    case OP_CLZ: return x86_unary_of(s, X_LZCNT, inst->type, inst->args[0]);
    case OP_CTZ: return x86_unary_of(s, X_TZCNT, inst->type, inst->args[0]);
    case OP_ABS: {
        mach_value a = native_value(s, inst->args[0]);
        return x86_move_if(s, CC_S, inst->type, a, x86_unary(s, X_NEG, inst->type, a));
    }
    default: {
        assert(inst->op >= OP_MULHI_S && inst->op <= OP_REM_U);
        mach_value a = native_value(s, inst->args[0]);
        return x86_scalar_product(s, inst->op, inst->type, a, native_value(s, inst->args[1]));
    }
    }
}
