/* Integer division. SPIR-V leaves a program undefined if it divides by 0 or overflows, and Vulkan a remainder
 * if an operand is negative. */
#include "target/spirv/lower.h"

enum { LONG_STEPS = 4 };

/* Each step takes off all but 2^-18 of the quotient that is left, and never too much. */
static ir_ref quotient_by_floats(const struct lowering *l, struct ir_builder *b, ir_ref x, ir_ref y)
{
    ir_ref inverse = ir_unary(b, OP_FRCP, convert_exactly(l, b, OP_U_TO_F, IR_F32, y));
    inverse = ir_binary(b, OP_FMUL, inverse, ir_real(b, IR_F32, 1 - 0x1p-19));
    ir_ref quotient = ir_const(b, IR_I64, 0);
    for (unsigned i = 0; i < LONG_STEPS; i++) {
        ir_ref estimate = ir_binary(b, OP_FMUL, convert_exactly(l, b, OP_U_TO_F, IR_F32, x), inverse);
        ir_ref step = convert_exactly(l, b, OP_F_TO_U, IR_I64, estimate);
        quotient = ir_binary(b, OP_ADD, quotient, step);
        x = ir_binary(b, OP_SUB, x, ir_binary(b, OP_MUL, step, y));
    }
    return ir_binary(b, OP_ADD, quotient, one_if(b, IR_I64, ir_binary(b, OP_LE_U, y, x)));
}

ir_ref lower_division(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    bool is_signed = inst.op == OP_DIV_S || inst.op == OP_REM_S;
    ir_ref x = inst.args[0], y = inst.args[1];
    ir_ref dividend = is_signed ? ir_unary(b, OP_ABS, x) : x;
    ir_ref divisor = ir_with_const(b, OP_MAX_U, is_signed ? ir_unary(b, OP_ABS, y) : y, 1);
    ir_ref quotient = inst.type == IR_I64 && !l->features.has_int64
                          ? quotient_by_floats(l, b, dividend, divisor)
                          : ir_binary(b, OP_DIV_U, dividend, divisor);
    if (is_signed)
        quotient = negated_if(b, ir_with_const(b, OP_LT_S, ir_binary(b, OP_XOR, x, y), 0), quotient);
    if (inst.op == OP_DIV_S || inst.op == OP_DIV_U)
        return quotient;
    return ir_binary(b, OP_SUB, x, ir_binary(b, OP_MUL, quotient, y));
}
