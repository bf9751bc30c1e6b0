/* Integer arithmetic in general registers. */
#include "target/arm64/select.h"

#include <assert.h>

bool arm64_try_immediate(struct selector *s, struct request request, enum arm64_op opposite, int64_t amount)
{
    uint64_t size = amount < 0 ? 0 - (uint64_t)amount : (uint64_t)amount;
    if (!arm64_arithmetic_fits(size))
        return false;
    request.op = amount < 0 ? (uint16_t)opposite : request.op;
    request.j = size < 1 << 12 ? 0 : 12;
    request.i = (int32_t)(size >> request.j);
    arm64_request(s, &request);
    return true;
}

mach_value arm64_add_constant(struct selector *s, ir_type type, mach_value value, int64_t amount)
{
    if (arm64_try_immediate(s, (struct request){A_ADD_I, type, .n = value}, A_SUB_I, amount))
        return VEC_LAST(s->insts).def;
    return arm64_binary(s, A_ADD, type, value, native_splat(s, type, (uint64_t)amount));
}

static mach_value shift_by(struct selector *s, enum ir_op op, ir_type type, mach_value value, uint64_t count)
{
    int32_t top = is_wide(type) ? 63 : 31, amount = (int32_t)count & top;
    if (op == OP_SHL)
        return EMIT(s, A_UBFM, type, .n = value, .i = -amount & top, .j = top - amount);
    return EMIT(s, op == OP_SHR_S ? A_SBFM : A_UBFM, type, .n = value, .i = amount, .j = top);
}

/* A value times a power of two. */
struct shifted {
    ir_ref ref;
    int32_t amount;
};

static struct shifted absorb_shift(const struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    uint64_t number = inst_of(s, inst->args[1])->imm;
    if (!is_private(s, ref) || !is_constant(s, inst->args[1]))
        return (struct shifted){ref, 0};
    if (inst->op == OP_SHL && number < ir_element_bits(inst->type))
        return (struct shifted){inst->args[0], (int32_t)number};
    return inst->op == OP_MUL && is_power_of_two(number)
               ? (struct shifted){inst->args[0], (int32_t)log2_floor(number)}
               : (struct shifted){ref, 0};
}

/* `first` plus or minus something that the instruction can compute on the way; or 0. */
static mach_value add_compound(struct selector *s, bool subtracts, ir_type type, ir_ref first, ir_ref second)
{
    struct shifted m = absorb_shift(s, second);
    const struct ir_inst *inner = inst_of(s, m.ref);
    struct request request = {subtracts ? A_SUB : A_ADD, type, .i = m.amount};
    if ((inner->op == OP_SEXT || inner->op == OP_ZEXT) && !subtracts && m.amount <= 4 &&
        is_private(s, m.ref)) {
        request.op = inner->op == OP_SEXT ? A_ADD_SXTW : A_ADD_UXTW;
        m.ref = inner->args[0];
    } else if (m.ref == second && match_private(s, second, OP_MUL)) {
        mach_value n = native_value(s, inner->args[0]), factor = native_value(s, inner->args[1]);
        return EMIT(s, subtracts ? A_MSUB : A_MADD, type, .n = n, .m = factor, .a = native_value(s, first));
    } else if (m.ref == second) {
        return 0;
    }
    request.n = native_value(s, first);
    request.m = native_value(s, m.ref);
    return arm64_request(s, &request);
}

static mach_value select_sum(struct selector *s, const struct ir_inst *inst)
{
    bool subtracts = inst->op == OP_SUB;
    ir_ref a = inst->args[0], b = inst->args[1];
    if (is_constant(s, b)) {
        uint64_t amount = (uint64_t)constant_of(s, b);
        return arm64_add_constant(s, inst->type, native_value(s, a),
                                  (int64_t)(subtracts ? 0 - amount : amount));
    }
    if (subtracts && is_number(s, a, 0))
        return EMIT(s, A_SUB, inst->type, .m = native_value(s, b));
    mach_value sum = add_compound(s, subtracts, inst->type, a, b);
    if (!sum && !subtracts)
        sum = add_compound(s, false, inst->type, b, a);
    return sum ? sum : arm64_binary_of(s, subtracts ? A_SUB : A_ADD, inst);
}

static mach_value select_product(struct selector *s, const struct ir_inst *inst)
{
    const struct ir_inst *first = inst_of(s, inst->args[0]), *second = inst_of(s, inst->args[1]);
    if ((first->op == OP_SEXT || first->op == OP_ZEXT) && second->op == first->op) {
        mach_value n = native_value(s, first->args[0]);
        return arm64_binary(s, first->op == OP_SEXT ? A_SMULL : A_UMULL, IR_I64, n,
                            native_value(s, second->args[0]));
    }
    mach_value a = native_value(s, inst->args[0]);
    if (second->op == OP_CONST && is_power_of_two(second->imm))
        return shift_by(s, OP_SHL, inst->type, a, log2_floor(second->imm));
    if (second->op == OP_CONST && is_power_of_two(second->imm - 1))
        return EMIT(s, A_ADD, inst->type, .n = a, .m = a, .i = (int32_t)log2_floor(second->imm - 1));
    return arm64_binary(s, A_MADD, inst->type, a, native_value(s, inst->args[1]));
}

static mach_value select_logic(struct selector *s, const struct ir_inst *inst, enum arm64_op op,
                               enum arm64_op immediate_op)
{
    const struct ir_inst *second = inst_of(s, inst->args[1]),
                         *shift = match_private(s, inst->args[0], OP_SHR_U);
    unsigned width = is_wide(inst->type) ? 64 : 32;
    if (second->op != OP_CONST)
        return arm64_binary_of(s, op, inst);
    if (op == A_AND && shift && is_constant(s, shift->args[1]) && second->imm &&
        is_power_of_two(second->imm + 1)) {
        unsigned low = inst_of(s, shift->args[1])->imm % width;
        return EMIT(s, A_UBFM, inst->type, .n = native_value(s, shift->args[0]), .i = (int32_t)low,
                    .j = (int32_t)MIN(low + log2_floor(second->imm), width - 1));
    }
    if (op == A_EOR && second->imm == low_bits(width))
        return EMIT(s, A_ORN, inst->type, .m = native_value(s, inst->args[0]));
    int32_t field = arm64_logical_immediate(second->imm, width);
    return field < 0 ? arm64_binary_of(s, op, inst)
                     : EMIT(s, immediate_op, inst->type, .n = native_value(s, inst->args[0]), .i = field);
}

static mach_value high_product(struct selector *s, bool is_signed, ir_type type, mach_value a, mach_value b)
{
    if (is_wide(type))
        return arm64_binary(s, is_signed ? A_SMULH : A_UMULH, type, a, b);
    return shift_by(s, OP_SHR_U, IR_I64, arm64_binary(s, is_signed ? A_SMULL : A_UMULL, IR_I64, a, b), 32);
}

mach_value arm64_scalar_operation(struct selector *s, enum ir_op op, ir_type type, mach_value a, mach_value b)
{
    static const uint16_t ops[OP_COUNT] = {
        [OP_MUL] = A_MADD, [OP_DIV_S] = A_SDIV, [OP_DIV_U] = A_UDIV, [OP_REM_S] = A_SDIV, [OP_REM_U] = A_UDIV,
        [OP_SHL] = A_LSLV, [OP_SHR_S] = A_ASRV, [OP_SHR_U] = A_LSRV, [OP_CLZ] = A_CLZ};
    static const uint8_t takes_a[OP_COUNT] = {
        [OP_MIN_S] = IF_LT, [OP_MIN_U] = IF_LO, [OP_MAX_S] = IF_GT, [OP_MAX_U] = IF_HI};
    uint8_t as = (uint8_t)arm64_arrangement_of(s, type);
    if (takes_a[op]) {
        EMIT(s, A_SUBS, .as = as, .n = a, .m = b);
        return EMIT(s, A_CSEL, type, .n = a, .m = b, .j = takes_a[op]);
    }
    switch (op) {
    case OP_MULHI_S:
    case OP_MULHI_U: return high_product(s, op == OP_MULHI_S, type, a, b);
    case OP_REM_S:
    case OP_REM_U: return EMIT(s, A_MSUB, type, .n = arm64_binary(s, ops[op], type, a, b), .m = b, .a = a);
    case OP_CTZ: return arm64_unary(s, A_CLZ, type, arm64_unary(s, A_RBIT, type, a));
    case OP_POPCOUNT:
        return arm64_from_lane(s, type, arm64_count_ones(s, type, arm64_to_vector(s, type, a)), 0);
    case OP_ABS:
        EMIT(s, A_SUBS_I, .as = as, .n = a);
        return EMIT(s, A_CSNEG, type, .n = a, .m = a, .j = IF_PL);
    default: assert(ops[op]); return arm64_binary(s, ops[op], type, a, b);
    }
}

mach_value arm64_select_scalar(struct selector *s, const struct ir_inst *inst)
{
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB: return select_sum(s, inst);
    case OP_MUL: return select_product(s, inst);
    case OP_AND: return select_logic(s, inst, A_AND, A_AND_I);
    case OP_OR: return select_logic(s, inst, A_ORR, A_ORR_I);
    case OP_XOR: return select_logic(s, inst, A_EOR, A_EOR_I);
    default: break;
    }
    mach_value a = native_value(s, inst->args[0]);
    if (inst->op >= OP_SHL && inst->op <= OP_SHR_U && is_constant(s, inst->args[1]))
        return shift_by(s, inst->op, inst->type, a, inst_of(s, inst->args[1])->imm);
    return arm64_scalar_operation(s, inst->op, inst->type, a, native_value(s, inst->args[1]));
}
