/* Vector units do not divide integers, but two common cases need not.
 *
 * A divisor that all lanes share gets a multiplier at run time, by the method of ir/divide.c: one scalar
 * division, which leaves the loops with the divisor. And 64-bit operands are mostly small.
 */
#include "simt/lanes.h"

static ir_ref quotient_by_shared(struct lanes lanes, ir_ref x, ir_ref divisor)
{
    struct ir_builder *b = lanes.b;
    divisor = ir_with_const(b, OP_MAX_U, divisor, 1);
    ir_ref log =
        ir_binary(b, OP_SUB, ir_i32(b, 32), ir_unary(b, OP_CLZ, ir_with_const(b, OP_SUB, divisor, 1)));
    ir_ref wide = ir_convert(b, OP_ZEXT, IR_I64, divisor), one = ir_const(b, IR_I64, 1);
    ir_ref power = ir_binary(b, OP_SHL, one, ir_convert(b, OP_ZEXT, IR_I64, log));
    ir_ref excess = ir_with_const(b, OP_SHL, ir_binary(b, OP_SUB, power, wide), 32);
    ir_ref multiplier = ir_with_const(b, OP_ADD, ir_word(b, ir_binary(b, OP_DIV_U, excess, wide), 0), 1);
    ir_ref first_shift = ir_with_const(b, OP_MIN_U, log, 1),
           second_shift = ir_binary(b, OP_SUB, log, first_shift);

    ir_ref high = lanes_binary(lanes, OP_MULHI_U, x, multiplier);
    ir_ref gap = lanes_binary(lanes, OP_SHR_U, ir_binary(b, OP_SUB, x, high), first_shift);
    return lanes_binary(lanes, OP_SHR_U, ir_binary(b, OP_ADD, high, gap), second_shift);
}

static ir_ref divide_by_shared(struct lanes lanes, enum ir_op op, ir_ref x, ir_ref divisor)
{
    struct ir_builder *b = lanes.b;
    ir_ref quotient;
    if (op == OP_DIV_U || op == OP_REM_U) {
        quotient = quotient_by_shared(lanes, x, divisor);
    } else {
        ir_ref x_sign = ir_with_const(b, OP_SHR_S, x, 31);
        ir_ref sign = lanes_binary(lanes, OP_XOR, x_sign, ir_with_const(b, OP_SHR_S, divisor, 31));
        ir_ref size = ir_range_of(b, x).low >= 0 ? x : ir_unary(b, OP_ABS, x);
        quotient = quotient_by_shared(lanes, size, ir_unary(b, OP_ABS, divisor));
        quotient = ir_binary(b, OP_SUB, ir_binary(b, OP_XOR, quotient, sign), sign);
    }
    if (op == OP_DIV_S || op == OP_DIV_U)
        return quotient;
    return ir_binary(b, OP_SUB, x, lanes_binary(lanes, OP_MUL, quotient, divisor));
}

static ir_ref divide_wide(struct lanes lanes, struct ir_inst inst)
{
    struct ir_builder *b = lanes.b;
    ir_ref both = lanes_binary(lanes, OP_OR, inst.args[0], inst.args[1]);
    ir_ref are_small = lanes_test(b, OP_ALL, lanes_with_const(lanes, OP_LE_U, both, UINT32_MAX));
    struct ir_inst narrow = {.op = inst.op == OP_DIV_S || inst.op == OP_DIV_U ? OP_DIV_U : OP_REM_U,
                             .type = IR_I32};

    struct ir_if test = ir_begin_if(b, are_small, IR_EITHER_ARM);
    for (unsigned i = 0; i < 2; i++)
        narrow.args[i] = lanes_convert(lanes, OP_TRUNC, IR_I32, inst.args[i]);
    ir_ref quick = lanes_convert(lanes, OP_ZEXT, IR_I64, widen_division(lanes, narrow));
    ir_begin_else(b, &test);
    ir_ref slow = lanes_emit(lanes, inst);
    ir_end_if(b, &test);
    return lanes_merge(lanes, quick, slow);
}

ir_ref widen_division(struct lanes lanes, struct ir_inst inst)
{
    const struct ir_func *fn = lanes.b->fn;
    const struct ir_inst *divisor = ir_at(fn, inst.args[1]);
    bool x_is_vector = ir_is_vector(ir_type_of(fn, inst.args[0]));
    if (divisor->op == OP_CONST || (!x_is_vector && !ir_is_vector(divisor->type)))
        return lanes_emit(lanes, inst);
    if (inst.type == IR_I64)
        return divide_wide(lanes, inst);
    bool is_outside_the_loop =
        ir_block_at(fn, divisor->block)->loop_depth < ir_block_at(fn, lanes.b->block)->loop_depth;
    if (!ir_is_vector(divisor->type) && is_outside_the_loop)
        return divide_by_shared(lanes, inst.op, inst.args[0], inst.args[1]);
    return lanes_emit(lanes, inst);
}
