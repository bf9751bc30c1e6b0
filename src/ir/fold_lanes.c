/* Algebra on operations that move values between lanes. */
#include "ir/fold.h"

static ir_ref unary_as(struct ir_builder *b, enum ir_op op, ir_type type, ir_ref x)
{
    return ir_emit(b, (struct ir_inst){.op = op, .type = type, .args = {x}});
}

static ir_ref fold_of_constant(struct ir_builder *b, const struct ir_inst *inst,
                               uint64_t lanes[2 * IR_MAX_LANES])
{
    unsigned count = ir_lanes(ir_type_of(b->fn, inst->args[0])), result_count = ir_lanes(inst->type);
    uint64_t bits = 0, all = low_bits(result_count);
    for (unsigned lane = 0; lane < count; lane++)
        bits |= (lanes[lane] & 1) << lane;

    switch (inst->op) {
    case OP_SPLAT: return ir_const(b, inst->type, lanes[0]);
    case OP_EXTRACT: return ir_const(b, inst->type, lanes[inst->imm]);
    case OP_HALF: return ir_lane_consts(b, inst->type, lanes + inst->imm * result_count);
    case OP_CONCAT:
        return ir_constant_lanes(b->fn, inst->args[1], lanes + count) ? ir_lane_consts(b, inst->type, lanes)
                                                                      : IR_NONE;
    case OP_MASK_BITS: return ir_i32(b, bits);
    case OP_ANY: return ir_bool(b, bits != 0);
    case OP_ALL: return ir_bool(b, bits == low_bits(count));
    case OP_BITS_MASK:
        return (lanes[0] & all) == 0 || (lanes[0] & all) == all ? ir_const(b, inst->type, lanes[0]) : IR_NONE;
    case OP_PERMUTE: return ir_at(b->fn, inst->args[0])->op == OP_CONST ? inst->args[0] : IR_NONE;
    default: return IR_NONE;
    }
}

static ir_ref fold_permute(const struct ir_builder *b, const struct ir_inst *inst)
{
    uint64_t indices[IR_MAX_LANES];
    unsigned count = ir_lanes(inst->type);
    if (!ir_constant_lanes(b->fn, inst->args[inst->op == OP_PERMUTE ? 1 : 2], indices) || indices[0] % count)
        return IR_NONE;
    for (unsigned lane = 0; lane < count; lane++)
        if (indices[lane] != indices[0] + lane)
            return IR_NONE;
    return inst->args[inst->op == OP_PERMUTE2 && indices[0]];
}

ir_ref ir_fold_lanes(struct ir_builder *b, const struct ir_inst *inst)
{
    struct ir_inst x = *ir_at(b->fn, inst->args[0]), y = *ir_at(b->fn, inst->args[1]);
    uint64_t lanes[2 * IR_MAX_LANES];
    if (ir_constant_lanes(b->fn, inst->args[0], lanes)) {
        ir_ref constant = fold_of_constant(b, inst, lanes);
        if (constant)
            return constant;
    }
    switch (inst->op) {
    case OP_SPLAT: return x.op == OP_UNDEF ? ir_undef(b, inst->type) : IR_NONE;
    case OP_HALF:
        if (x.op == OP_UNDEF)
            return ir_undef(b, inst->type);
        if (x.op == OP_SPLAT)
            return unary_as(b, OP_SPLAT, inst->type, x.args[0]);
        return x.op == OP_CONCAT ? x.args[inst->imm] : IR_NONE;
    case OP_CONCAT:
        if (x.op == OP_UNDEF && y.op == OP_UNDEF)
            return ir_undef(b, inst->type);
        return x.op == OP_HALF && y.op == OP_HALF && x.args[0] == y.args[0] && x.imm < y.imm ? x.args[0]
                                                                                             : IR_NONE;
    case OP_EXTRACT:
    case OP_ANY:
    case OP_ALL: return x.op == OP_SPLAT ? x.args[0] : IR_NONE;
    case OP_PERMUTE:
    case OP_PERMUTE2: return fold_permute(b, inst);
    default: return IR_NONE;
    }
}
