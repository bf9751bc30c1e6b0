/* 64-bit integer operations as 32-bit ones: all of them where the device has no such integers, and elsewhere
 * the few that Vulkan has only for words. */
#include "target/spirv/twin.h"

#include <assert.h>

static ir_ref word_of(struct ir_builder *b, ir_ref x, unsigned which)
{
    const struct ir_inst *inst = ir_at(b->fn, x);
    if (inst->type != WORD_PAIR)
        return ir_word(b, x, which);
    if (inst->op == OP_CONCAT)
        return inst->args[which];
    return ir_emit(b, (struct ir_inst){.op = OP_EXTRACT, .type = IR_I32, .args = {x}, .imm = which});
}

static struct twin split(struct ir_builder *b, ir_ref x)
{
    ir_ref low = word_of(b, x, 0);
    return (struct twin){low, word_of(b, x, 1)};
}

static ir_ref join(const struct lowering *l, struct ir_builder *b, struct twin x)
{
    if (l->features.has_int64)
        return ir_join_words(b, x.low, x.high);
    return ir_emit(b, (struct ir_inst){.op = OP_CONCAT, .type = WORD_PAIR, .args = {x.low, x.high}});
}

static struct twin widened(struct ir_builder *b, ir_ref word)
{
    return (struct twin){word, ir_i32(b, 0)};
}

static struct twin constant(struct ir_builder *b, uint64_t bits)
{
    ir_ref low = ir_i32(b, bits);
    return (struct twin){low, ir_i32(b, bits >> 32)};
}

static struct twin multiply(struct ir_builder *b, struct twin x, struct twin y)
{
    struct twin product = twin_product(b, x.low, y.low);
    product.high = ir_binary(b, OP_ADD, product.high, ir_binary(b, OP_MUL, x.low, y.high));
    product.high = ir_binary(b, OP_ADD, product.high, ir_binary(b, OP_MUL, x.high, y.low));
    return product;
}

/* x if `sign` is negative, else 0. */
static struct twin masked_by_sign(struct ir_builder *b, struct twin x, struct twin sign)
{
    ir_ref is_negative = ir_with_const(b, OP_LT_S, sign.high, 0);
    return twin_select(b, is_negative, x, constant(b, 0));
}

static struct twin multiply_high(struct ir_builder *b, struct twin x, struct twin y, bool is_signed)
{
    struct twin carried = widened(b, ir_binary(b, OP_MULHI_U, x.low, y.low));
    struct twin first = twin_add(b, twin_product(b, x.high, y.low), carried);
    carried = widened(b, first.low);
    struct twin second = twin_add(b, twin_product(b, x.low, y.high), carried);
    struct twin high = twin_product(b, x.high, y.high);
    high = twin_add(b, high, widened(b, first.high));
    high = twin_add(b, high, widened(b, second.high));
    if (!is_signed)
        return high;
    high = twin_subtract(b, high, masked_by_sign(b, x, y));
    return twin_subtract(b, high, masked_by_sign(b, y, x));
}

static struct twin unary(struct ir_builder *b, enum ir_op op, struct twin x)
{
    if (op == OP_ABS)
        return twin_negated_if(b, ir_with_const(b, OP_LT_S, x.high, 0), x);
    if (op != OP_POPCOUNT)
        return widened(b, twin_count_zeros(b, op, x));
    ir_ref low = ir_unary(b, op, x.low);
    return widened(b, ir_binary(b, OP_ADD, low, ir_unary(b, op, x.high)));
}

static struct twin binary(struct ir_builder *b, enum ir_op op, struct twin x, struct twin y)
{
    switch (op) {
    case OP_ADD: return twin_add(b, x, y);
    case OP_SUB: return twin_subtract(b, x, y);
    case OP_MUL: return multiply(b, x, y);
    case OP_MULHI_S:
    case OP_MULHI_U: return multiply_high(b, x, y, op == OP_MULHI_S);
    case OP_MIN_S:
    case OP_MIN_U: return twin_select(b, twin_compare(b, op == OP_MIN_S ? OP_LT_S : OP_LT_U, x, y), x, y);
    case OP_MAX_S:
    case OP_MAX_U: return twin_select(b, twin_compare(b, op == OP_MAX_S ? OP_LT_S : OP_LT_U, x, y), y, x);
    case OP_SHL:
    case OP_SHR_S:
    case OP_SHR_U: return twin_shift(b, op, x, y.low);
    default: break;
    }
    assert(op == OP_AND || op == OP_OR || op == OP_XOR);
    ir_ref low = ir_binary(b, op, x.low, y.low);
    return (struct twin){low, ir_binary(b, op, x.high, y.high)};
}

static struct twin compute(struct ir_builder *b, struct ir_inst inst)
{
    ir_ref first = inst.args[0];
    switch (inst.op) {
    case OP_CONST: return constant(b, inst.imm);
    case OP_ZEXT: return widened(b, first);
    case OP_SEXT: return (struct twin){first, ir_with_const(b, OP_SHR_S, first, 31)};
    case OP_FIELD: {
        inst.type = IR_I32;
        ir_ref low = ir_emit(b, inst);
        inst.imm += sizeof(uint32_t);
        return (struct twin){low, ir_emit(b, inst)};
    }
    case OP_SELECT: {
        struct twin if_true = split(b, inst.args[1]);
        return twin_select(b, first, if_true, split(b, inst.args[2]));
    }
    default: {
        struct twin x = split(b, first);
        return inst.args[1] ? binary(b, inst.op, x, split(b, inst.args[1])) : unary(b, inst.op, x);
    }
    }
}

/* The builder would fold it lane by lane. */
static ir_ref cast_bits(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    uint64_t lanes[IR_MAX_LANES];
    bool is_constant = ir_constant_lanes(b->fn, inst.args[0], lanes);
    if (inst.type == IR_F64)
        return is_constant ? ir_const(b, IR_F64, lanes[0] | lanes[1] << 32) : ir_emit(b, inst);
    inst.type = WORD_PAIR;
    return is_constant ? join(l, b, constant(b, lanes[0])) : ir_emit(b, inst);
}

static bool is_only_for_words(enum ir_op op)
{
    return op == OP_MULHI_S || op == OP_MULHI_U || op == OP_POPCOUNT || op == OP_CLZ || op == OP_CTZ ||
           op == OP_FIELD;
}

ir_ref lower_to_pairs(const void *context, struct ir_builder *b, struct ir_inst inst)
{
    const struct lowering *l = context;
    if (l->features.has_int64)
        return inst.type == IR_I64 && is_only_for_words(inst.op) ? join(l, b, compute(b, inst))
                                                                 : ir_emit(b, inst);
    if (inst.op == OP_BITCAST && ir_element_bits(inst.type) == 64)
        return cast_bits(l, b, inst);
    if (inst.op == OP_TRUNC)
        return word_of(b, inst.args[0], 0);
    if (ir_has_flag(&inst, OPF_COMPARES) && ir_type_of(b->fn, inst.args[0]) == WORD_PAIR) {
        struct twin x = split(b, inst.args[0]);
        return twin_compare(b, inst.op, x, split(b, inst.args[1]));
    }
    if (inst.type != IR_I64)
        return ir_emit(b, inst);
    if (ir_has_flag(&inst, OPF_PURE) && inst.op != OP_UNDEF)
        return join(l, b, compute(b, inst));
    inst.type = WORD_PAIR;
    return ir_emit(b, inst);
}
