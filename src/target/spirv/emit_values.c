/* Types, constants and arithmetic. All integers are declared unsigned; the opcode gives the sign. */
#include "target/spirv/emit.h"

#include <assert.h>
#include <spirv/unified1/GLSL.std.450.h>

/* The operations that are one instruction: of the core, or else of GLSL.std.450. */
static const struct {
    uint16_t core, extended, on_booleans;
} instructions[OP_COUNT] = {
    [OP_ADD] = {.core = SpvOpIAdd},
    [OP_SUB] = {.core = SpvOpISub},
    [OP_MUL] = {.core = SpvOpIMul},
    [OP_DIV_U] = {.core = SpvOpUDiv},
    [OP_MIN_S] = {.extended = GLSLstd450SMin},
    [OP_MIN_U] = {.extended = GLSLstd450UMin},
    [OP_MAX_S] = {.extended = GLSLstd450SMax},
    [OP_MAX_U] = {.extended = GLSLstd450UMax},
    [OP_AND] = {.core = SpvOpBitwiseAnd, .on_booleans = SpvOpLogicalAnd},
    [OP_OR] = {.core = SpvOpBitwiseOr, .on_booleans = SpvOpLogicalOr},
    [OP_XOR] = {.core = SpvOpBitwiseXor, .on_booleans = SpvOpLogicalNotEqual},
    [OP_SHL] = {.core = SpvOpShiftLeftLogical},
    [OP_SHR_S] = {.core = SpvOpShiftRightArithmetic},
    [OP_SHR_U] = {.core = SpvOpShiftRightLogical},
    [OP_ABS] = {.extended = GLSLstd450SAbs},
    [OP_POPCOUNT] = {.core = SpvOpBitCount},
    [OP_FADD] = {.core = SpvOpFAdd},
    [OP_FSUB] = {.core = SpvOpFSub},
    [OP_FMUL] = {.core = SpvOpFMul},
    [OP_FMA] = {.extended = GLSLstd450Fma},
    [OP_FRSQRT] = {.extended = GLSLstd450InverseSqrt},
    [OP_EQ] = {.core = SpvOpIEqual},
    [OP_NE] = {.core = SpvOpINotEqual},
    [OP_LT_S] = {.core = SpvOpSLessThan},
    [OP_LT_U] = {.core = SpvOpULessThan},
    [OP_LE_S] = {.core = SpvOpSLessThanEqual},
    [OP_LE_U] = {.core = SpvOpULessThanEqual},
    [OP_SELECT] = {.core = SpvOpSelect},
    [OP_SEXT] = {.core = SpvOpSConvert},
    [OP_ZEXT] = {.core = SpvOpUConvert},
    [OP_TRUNC] = {.core = SpvOpUConvert},
    [OP_BITCAST] = {.core = SpvOpBitcast},
    [OP_S_TO_F] = {.core = SpvOpConvertSToF},
    [OP_U_TO_F] = {.core = SpvOpConvertUToF},
    [OP_F_TO_S] = {.core = SpvOpConvertFToS},
    [OP_F_TO_U] = {.core = SpvOpConvertFToU},
    [OP_F_TO_F] = {.core = SpvOpFConvert},
    [OP_CONCAT] = {.core = SpvOpCompositeConstruct},
};

spirv_id type_id(struct emitter *e, ir_type type)
{
    struct spirv_module *m = &e->m;
    unsigned bits = ir_element_bits(type);
    if (ir_is_vector(type))
        return module_declare(m, SpvOpTypeVector, 0, OPERANDS(type_id(e, ir_element(type)), ir_lanes(type)));
    if (type == IR_VOID || type == IR_BOOL)
        return module_declare(m, type == IR_VOID ? SpvOpTypeVoid : SpvOpTypeBool, 0, NO_OPERANDS);
    if (bits == 64)
        module_require(m, type == IR_F64 ? SpvCapabilityFloat64 : SpvCapabilityInt64);
    return ir_is_float(type) ? module_declare(m, SpvOpTypeFloat, 0, OPERANDS(bits))
                             : module_declare(m, SpvOpTypeInt, 0, OPERANDS(bits, false));
}

static spirv_id pair_id(struct emitter *e, uint64_t low, uint64_t high)
{
    spirv_id first = word_id(e, (uint32_t)low), second = word_id(e, (uint32_t)high);
    return module_declare(&e->m, SpvOpConstantComposite, type_id(e, WORD_PAIR), OPERANDS(first, second));
}

static spirv_id constant_id(struct emitter *e, ir_type type, uint64_t bits)
{
    if (type == WORD_PAIR)
        return pair_id(e, bits, bits);
    if (type == IR_BOOL)
        return module_declare(&e->m, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type_id(e, type),
                              NO_OPERANDS);
    const uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    return module_declare(&e->m, SpvOpConstant, type_id(e, type),
                          (struct operands){words, ir_element_bits(type) / 32});
}

spirv_id word_id(struct emitter *e, uint32_t value)
{
    return constant_id(e, IR_I32, value);
}

static spirv_id extended(struct emitter *e, enum GLSLstd450 op, ir_type type, struct operands operands)
{
    uint32_t words[2 + IR_MAX_ARGS] = {e->glsl, op};
    for (unsigned i = 0; i < operands.count; i++)
        words[2 + i] = operands.words[i];
    return emit(e, SpvOpExtInst, type, (struct operands){words, 2 + operands.count});
}

static spirv_id uncontracted(struct emitter *e, spirv_id id)
{
    decorate(e, OPERANDS(id, SpvDecorationNoContraction));
    return id;
}

/* FNEG and FABS only move bits, whereas the device's own may flush or quieten. */
static spirv_id change_sign(struct emitter *e, const struct ir_inst *inst)
{
    bool negates = inst->op == OP_FNEG;
    uint32_t mask = negates ? UINT32_C(1) << 31 : INT32_MAX;
    ir_type integer = inst->type == IR_F64 ? WORD_PAIR : IR_I32;
    spirv_id masks = inst->type == IR_F64 ? pair_id(e, negates ? 0 : UINT32_MAX, mask) : word_id(e, mask);
    spirv_id bits = emit(e, SpvOpBitcast, integer, OPERANDS(e->ids[inst->args[0]]));
    bits = emit(e, negates ? SpvOpBitwiseXor : SpvOpBitwiseAnd, integer, OPERANDS(bits, masks));
    return emit(e, SpvOpBitcast, inst->type, OPERANDS(bits));
}

/* Arithmetic would flush and quieten anyway, so it may take the device's own, which costs nothing. */
static spirv_id arithmetic_operand(struct emitter *e, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(e->fn, ref);
    if (inst->op == OP_FNEG)
        return uncontracted(e, emit(e, SpvOpFNegate, inst->type, OPERANDS(e->ids[inst->args[0]])));
    if (inst->op == OP_FABS)
        return extended(e, GLSLstd450FAbs, inst->type, OPERANDS(e->ids[inst->args[0]]));
    return e->ids[ref];
}

/* Mesa's lavapipe takes x + 0 for x and x * 0 for 0, whatever it is told. So no driver gets to see a float's
 * zero: it is made from the number of dimensions, which is at most 3. */
static spirv_id hidden_zero(struct emitter *e, const struct ir_inst *zero)
{
    struct ir_inst field = {.op = OP_FIELD, .type = IR_I32, .imm = offsetof(struct gpu_launch, dimensions)};
    spirv_id dimensions = emit_outward(e, &field);
    spirv_id low = emit(e, SpvOpShiftRightLogical, IR_I32, OPERANDS(dimensions, word_id(e, 2)));
    spirv_id bits =
        emit(e, SpvOpBitwiseOr, IR_I32, OPERANDS(low, word_id(e, zero->imm ? UINT32_C(1) << 31 : 0)));
    if (zero->type == IR_F64)
        bits = emit(e, SpvOpCompositeConstruct, WORD_PAIR, OPERANDS(low, bits));
    return emit(e, SpvOpBitcast, zero->type, OPERANDS(bits));
}

static bool is_float_zero(const struct ir_inst *constant)
{
    return ir_is_float(constant->type) && !(constant->imm & low_bits(ir_element_bits(constant->type) - 1));
}

static spirv_id compare_floats(struct emitter *e, unsigned relations, spirv_id x, spirv_id y)
{
    enum { ORDERED = IR_LESS | IR_EQUAL | IR_GREATER };
    static const uint16_t comparisons[ORDERED][2] = {
        [IR_LESS] = {SpvOpFOrdLessThan, SpvOpFUnordLessThan},
        [IR_EQUAL] = {SpvOpFOrdEqual, SpvOpFUnordEqual},
        [IR_GREATER] = {SpvOpFOrdGreaterThan, SpvOpFUnordGreaterThan},
        [IR_LESS | IR_EQUAL] = {SpvOpFOrdLessThanEqual, SpvOpFUnordLessThanEqual},
        [IR_LESS | IR_GREATER] = {SpvOpFOrdNotEqual, SpvOpFUnordNotEqual},
        [IR_GREATER | IR_EQUAL] = {SpvOpFOrdGreaterThanEqual, SpvOpFUnordGreaterThanEqual},
    };
    unsigned ordered = relations & ORDERED;
    bool if_unordered = relations & IR_UNORDERED;
    if (ordered && ordered != ORDERED)
        return emit(e, comparisons[ordered][if_unordered], IR_BOOL, OPERANDS(x, y));
    if (if_unordered == (ordered != 0))
        return constant_id(e, IR_BOOL, if_unordered);
    spirv_id has_nan = emit(e, SpvOpIsNan, IR_BOOL, OPERANDS(x));
    if (y != x)
        has_nan =
            emit(e, SpvOpLogicalOr, IR_BOOL, OPERANDS(has_nan, emit(e, SpvOpIsNan, IR_BOOL, OPERANDS(y))));
    return if_unordered ? has_nan : emit(e, SpvOpLogicalNot, IR_BOOL, OPERANDS(has_nan));
}

static spirv_id multiply_high(struct emitter *e, const struct ir_inst *inst, struct operands operands)
{
    spirv_id half = type_id(e, inst->type),
             both = module_declare(&e->m, SpvOpTypeStruct, 0, OPERANDS(half, half));
    SpvOp op = inst->op == OP_MULHI_S ? SpvOpSMulExtended : SpvOpUMulExtended;
    return emit(e, SpvOpCompositeExtract, inst->type,
                OPERANDS(module_define(&e->m, &e->m.code, op, both, operands), 1));
}

/* The searches give -1 for 0. */
static spirv_id count_zeros(struct emitter *e, enum ir_op op, struct operands operand)
{
    spirv_id found = extended(e, op == OP_CLZ ? GLSLstd450FindUMsb : GLSLstd450FindILsb, IR_I32, operand);
    return op == OP_CLZ ? emit(e, SpvOpISub, IR_I32, OPERANDS(word_id(e, 31), found))
                        : extended(e, GLSLstd450UMin, IR_I32, OPERANDS(found, word_id(e, 32)));
}

spirv_id emit_value(struct emitter *e, const struct ir_inst *inst)
{
    static const uint8_t roundings[] = {[IR_ROUND_NEAR] = GLSLstd450RoundEven,
                                        [IR_ROUND_DOWN] = GLSLstd450Floor,
                                        [IR_ROUND_UP] = GLSLstd450Ceil,
                                        [IR_ROUND_ZERO] = GLSLstd450Trunc};
    enum ir_op op = inst->op;
    bool rounds = op == OP_FADD || op == OP_FSUB || op == OP_FMUL || op == OP_FMA;
    uint32_t args[IR_MAX_ARGS] = {0};
    struct operands operands = {args, ir_op_info[op].arg_count};
    for (unsigned i = 0; i < operands.count; i++)
        args[i] = rounds || op == OP_FCMP ? arithmetic_operand(e, inst->args[i]) : e->ids[inst->args[i]];

    switch (op) {
    case OP_UNDEF:
        return constant_id(e, inst->type, 0); /* a driver may let OpUndef spoil all that it touches */
    case OP_CONST: return is_float_zero(inst) ? hidden_zero(e, inst) : constant_id(e, inst->type, inst->imm);
    case OP_VCONST: return pair_id(e, inst->lane_bits[0], inst->lane_bits[1]);
    case OP_EXTRACT: return emit(e, SpvOpCompositeExtract, IR_I32, OPERANDS(args[0], (uint32_t)inst->imm));
    case OP_MULHI_S:
    case OP_MULHI_U: return multiply_high(e, inst, operands);
    case OP_CLZ:
    case OP_CTZ: return count_zeros(e, op, operands);
    case OP_FNEG:
    case OP_FABS: return change_sign(e, inst);
    case OP_FROUND: return extended(e, roundings[inst->imm], inst->type, operands);
    case OP_FCMP: return compare_floats(e, (unsigned)inst->imm, args[0], args[1]);
    case OP_FRCP: {
        spirv_id one = constant_id(e, inst->type, ir_eval(OP_S_TO_F, inst->type, IR_I32, 0, (uint64_t[]){1}));
        return uncontracted(e, emit(e, SpvOpFDiv, inst->type, OPERANDS(one, args[0])));
    }
    default: break;
    }
    if (inst->type == IR_BOOL && instructions[op].on_booleans)
        return emit(e, instructions[op].on_booleans, IR_BOOL, operands);
    assert(instructions[op].core || instructions[op].extended);
    spirv_id result = instructions[op].core ? emit(e, instructions[op].core, inst->type, operands)
                                            : extended(e, instructions[op].extended, inst->type, operands);
    return rounds ? uncontracted(e, result) : result;
}
