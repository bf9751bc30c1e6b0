/* Rounding doubles to whole numbers. Drivers emulate that where the hardware lacks it, and Mesa 22.3 then
 * loses the sign of 0 and rounds ties wrongly. */
#include "target/spirv/real.h"

static ir_ref with_sign_of(struct ir_builder *b, ir_ref size, ir_ref x)
{
    ir_ref sign = ir_with_const(b, OP_AND, real_bits(b, x), UINT64_C(1) << 63);
    return ir_convert(b, OP_BITCAST, IR_F64, ir_binary(b, OP_OR, real_bits(b, size), sign));
}

ir_ref lower_rounding(struct ir_builder *b, struct ir_inst inst)
{
    const double all_whole = 0x1p52; /* from here on */
    if (inst.type != IR_F64)
        return ir_emit(b, inst);
    ir_ref x = inst.args[0], size = ir_unary(b, OP_FABS, x);
    ir_ref whole = with_real(b, OP_FSUB, with_real(b, OP_FADD, size, all_whole), all_whole);
    if (inst.imm != IR_ROUND_NEAR) {
        ir_ref is_above = ir_fcmp(b, IR_GREATER, whole, size);
        whole = ir_select(b, is_above, with_real(b, OP_FSUB, whole, 1), whole);
    }
    if (inst.imm == IR_ROUND_DOWN || inst.imm == IR_ROUND_UP) {
        ir_ref grows = compare_with(b, inst.imm == IR_ROUND_UP ? IR_GREATER : IR_LESS, x, 0);
        grows = ir_binary(b, OP_AND, grows, ir_fcmp(b, IR_LESS, whole, size));
        whole = ir_select(b, grows, with_real(b, OP_FADD, whole, 1), whole);
    }
    whole = with_sign_of(b, whole, x);
    return ir_select(b, compare_with(b, IR_GREATER | IR_EQUAL, size, all_whole), x, whole);
}
