/* Short ways to say ir_emit. */
#include "ir/build.h"

#include <string.h>

ir_ref ir_const(struct ir_builder *b, ir_type type, uint64_t bits)
{
    return ir_emit(
        b, (struct ir_inst){.op = OP_CONST, .type = type, .imm = bits & low_bits(ir_element_bits(type))});
}

ir_ref ir_real(struct ir_builder *b, ir_type type, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ir_const(b, type, ir_eval(OP_F_TO_F, ir_element(type), IR_F64, 0, &bits));
}

ir_ref ir_lane_consts(struct ir_builder *b, ir_type type, const uint64_t lane_bits[])
{
    uint64_t lanes[IR_MAX_LANES] = {0}, mask = 0;
    bool all_equal = true;
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        lanes[lane] = lane_bits[lane] & low_bits(ir_element_bits(type));
        all_equal &= lanes[lane] == lanes[0];
        mask |= (lanes[lane] & 1) << lane;
    }
    if (all_equal)
        return ir_const(b, type, lanes[0]);
    if (ir_element(type) == IR_BOOL)
        return ir_emit(b, (struct ir_inst){.op = OP_BITS_MASK, .type = type, .args = {ir_i32(b, mask)}});
    return ir_emit(b, (struct ir_inst){.op = OP_VCONST, .type = type, .lane_bits = lanes});
}

bool ir_constant_lanes(const struct ir_func *fn, ir_ref ref, uint64_t lane_bits[IR_MAX_LANES])
{
    const struct ir_inst *inst = ir_at(fn, ref), *bits = ir_at(fn, inst->args[0]);
    bool is_mask = inst->op == OP_BITS_MASK && bits->op == OP_CONST;
    if (inst->op != OP_CONST && inst->op != OP_VCONST && !is_mask)
        return false;
    for (unsigned lane = 0; lane < ir_lanes(inst->type); lane++) {
        if (is_mask)
            lane_bits[lane] = bits->imm >> lane & 1;
        else
            lane_bits[lane] = inst->op == OP_CONST ? inst->imm : inst->lane_bits[lane];
    }
    return true;
}

ir_ref ir_undef(struct ir_builder *b, ir_type type)
{
    return ir_emit(b, (struct ir_inst){.op = OP_UNDEF, .type = type});
}

ir_ref ir_query(struct ir_builder *b, unsigned query)
{
    bool is_wide = (query >= IR_Q_GLOBAL_OFFSET && query < IR_Q_DIMENSIONS) || query == IR_Q_PACKET_ID ||
                   query == IR_Q_COMPLETION_SIGNAL || (query >= IR_Q_KERNARG_BASE && query < IR_Q_SLICE_LANE);
    return ir_emit(b, (struct ir_inst){.op = OP_QUERY, .type = is_wide ? IR_I64 : IR_I32, .imm = query});
}

ir_ref ir_unary(struct ir_builder *b, enum ir_op op, ir_ref x)
{
    return ir_emit(b, (struct ir_inst){.op = op, .type = ir_type_of(b->fn, x), .args = {x}});
}

ir_ref ir_binary(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y)
{
    ir_type type = ir_type_of(b->fn, x);
    if (ir_op_info[op].flags & OPF_COMPARES)
        type = ir_vector(IR_BOOL, ir_lanes(type));
    return ir_emit(b, (struct ir_inst){.op = op, .type = type, .args = {x, y}});
}

ir_ref ir_with_const(struct ir_builder *b, enum ir_op op, ir_ref x, uint64_t bits)
{
    return ir_binary(b, op, x, ir_const(b, ir_type_of(b->fn, x), bits));
}

ir_ref ir_fma(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref addend)
{
    return ir_emit(b, (struct ir_inst){.op = OP_FMA, .type = ir_type_of(b->fn, x), .args = {x, y, addend}});
}

ir_ref ir_fcmp(struct ir_builder *b, unsigned relations, ir_ref x, ir_ref y)
{
    ir_type type = ir_vector(IR_BOOL, ir_lanes(ir_type_of(b->fn, x)));
    return ir_emit(b, (struct ir_inst){.op = OP_FCMP, .type = type, .args = {x, y}, .imm = relations});
}

ir_ref ir_round(struct ir_builder *b, enum ir_rounding rounding, ir_ref x)
{
    return ir_emit(
        b, (struct ir_inst){.op = OP_FROUND, .type = ir_type_of(b->fn, x), .args = {x}, .imm = rounding});
}

ir_ref ir_not(struct ir_builder *b, ir_ref x)
{
    return ir_with_const(b, OP_XOR, x, UINT64_MAX);
}

ir_ref ir_get(struct ir_builder *b, uint32_t variable, ir_type type)
{
    return ir_emit(b, (struct ir_inst){.op = OP_GET, .type = type, .imm = variable});
}

void ir_set(struct ir_builder *b, uint32_t variable, ir_ref value)
{
    ir_emit(b, (struct ir_inst){.op = OP_SET, .args = {value}, .imm = variable});
}

ir_ref ir_select(struct ir_builder *b, ir_ref condition, ir_ref if_true, ir_ref if_false)
{
    const struct ir_func *fn = b->fn;
    ir_type type = ir_type_of(fn, if_true);
    if (ir_element(type) != IR_BOOL)
        return ir_emit(
            b, (struct ir_inst){.op = OP_SELECT, .type = type, .args = {condition, if_true, if_false}});

    if (if_true == if_false || ir_is_undef(fn, if_false))
        return if_true;
    if (ir_is_undef(fn, if_true))
        return if_false;
    if (ir_is_const(fn, if_true, true))
        return ir_binary(b, OP_OR, condition, if_false);
    if (ir_is_const(fn, if_false, true))
        return ir_binary(b, OP_OR, ir_not(b, condition), if_true);
    ir_ref taken = ir_binary(b, OP_AND, condition, if_true);
    return ir_binary(b, OP_OR, taken, ir_binary(b, OP_AND, ir_not(b, condition), if_false));
}

ir_ref ir_convert(struct ir_builder *b, enum ir_op op, ir_type element, ir_ref x)
{
    ir_type source = ir_type_of(b->fn, x), type = ir_vector(element, ir_lanes(source));
    return type == source ? x : ir_emit(b, (struct ir_inst){.op = op, .type = type, .args = {x}});
}

ir_ref ir_extend(struct ir_builder *b, ir_ref x, unsigned bits, bool is_signed)
{
    if (bits >= 32)
        return x;
    if (!is_signed)
        return ir_with_const(b, OP_AND, x, low_bits(bits));
    return ir_with_const(b, OP_SHR_S, ir_with_const(b, OP_SHL, x, 32 - bits), 32 - bits);
}

ir_ref ir_join_words(struct ir_builder *b, ir_ref low, ir_ref high)
{
    ir_ref upper = ir_with_const(b, OP_SHL, ir_convert(b, OP_ZEXT, IR_I64, high), 32);
    return ir_binary(b, OP_OR, upper, ir_convert(b, OP_ZEXT, IR_I64, low));
}

ir_ref ir_word(struct ir_builder *b, ir_ref x, unsigned which)
{
    return ir_convert(b, OP_TRUNC, IR_I32, which ? ir_with_const(b, OP_SHR_U, x, 32) : x);
}

uint32_t ir_only_if(struct ir_builder *b, ir_ref condition)
{
    uint32_t then = ir_new_block(b->fn), join = ir_new_block(b->fn);
    ir_branch(b->fn, b->block, condition, then, join);
    b->block = then;
    return join;
}

void ir_rejoin(struct ir_builder *b, uint32_t join)
{
    ir_jump(b->fn, b->block, join);
    b->block = join;
}
