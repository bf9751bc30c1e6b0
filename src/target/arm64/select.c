/* The making of instructions, and which file translates what. */
#include "target/arm64/select.h"

#include <assert.h>

enum arm64_arrangement arm64_arrangement_of(const struct selector *s, ir_type type)
{
    type = storage_type(s, type);
    return is_wide(type) ? AS_2D : ir_lanes(type) == s->lanes ? AS_4S : AS_2S;
}

mach_value arm64_request(struct selector *s, const struct request *request)
{
    struct mach_inst *inst = native_append(s, request->type);
    *inst = (struct mach_inst){
        .clobbers = request->clobbers,
        .def = inst->def,
        .uses = {request->d, request->n, request->m, request->a, request->mask},
        .flags = (uint8_t)(request->flags | (inst->def && request->d ? MACH_TIED : 0)),
        .op = request->op,
        .variant = (uint16_t)(request->as ? request->as : arm64_arrangement_of(s, request->type)),
        .scale = request->k,
        .immediate = request->i,
        .displacement = request->j,
    };
    return inst->def;
}

mach_value arm64_unary(struct selector *s, enum arm64_op op, ir_type type, mach_value n)
{
    return EMIT(s, op, type, .n = n);
}

mach_value arm64_binary(struct selector *s, enum arm64_op op, ir_type type, mach_value n, mach_value m)
{
    return EMIT(s, op, type, .n = n, .m = m);
}

mach_value arm64_binary_of(struct selector *s, enum arm64_op op, const struct ir_inst *inst)
{
    mach_value n = native_value(s, inst->args[0]);
    return arm64_binary(s, op, inst->type, n, native_value(s, inst->args[1]));
}

static mach_value constant_mask(struct selector *s, ir_type type, uint64_t bits)
{
    uint64_t lanes[IR_MAX_LANES];
    type = storage_type(s, type);
    for (unsigned lane = 0; lane < ir_lanes(type); lane++)
        lanes[lane] = bits >> lane & 1 ? low_bits(ir_element_bits(type)) : 0;
    return native_lanes(s, type, lanes);
}

static bool clears_upper_half(enum ir_op op)
{
    return op == OP_LOAD || (op >= OP_ADD && op <= OP_CTZ) || op == OP_MASK_BITS || op == OP_EXTRACT;
}

static mach_value free_value(struct selector *s, const struct ir_inst *inst)
{
    const struct ir_inst *operand = inst_of(s, inst->args[0]);
    bool is_vector = ir_is_vector(inst->type), is_alias = false;
    switch (inst->op) {
    case OP_BITS_MASK: return operand->op == OP_CONST ? constant_mask(s, inst->type, operand->imm) : 0;
    case OP_SPLAT: return operand->op == OP_CONST ? native_splat(s, inst->type, operand->imm) : 0;
    case OP_BITCAST: is_alias = is_vector; break;
    case OP_TRUNC: is_alias = !is_vector; break;
    case OP_ZEXT: is_alias = !is_vector && clears_upper_half(operand->op); break;
    case OP_HALF: is_alias = !inst->imm && !is_boolean(inst->type); break;
    case OP_EXTRACT: is_alias = !inst->imm && ir_is_float(inst->type); break;
    default: break;
    }
    return is_alias ? native_value(s, inst->args[0]) : 0;
}

static mach_value translate(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    assert(!ir_has_flag(inst, OPF_ITEM));
    if (!ir_has_flag(inst, OPF_PURE))
        return arm64_select_memory(s, ref);
    if (is_boolean(inst->type) || inst->op == OP_MASK_BITS)
        return arm64_select_boolean(s, ref);
    if (inst->op == OP_SELECT)
        return arm64_select_choice(s, inst);
    if (inst->op == OP_BYTES || inst->op == OP_SHORTS || inst->op == OP_HIGH_BYTES || inst->op == OP_DOT2)
        return arm64_select_packed(s, inst);
    if (ir_has_flag(inst, OPF_WIDE))
        return arm64_select_lanes(s, inst);
    if (ir_has_flag(inst, OPF_CONVERTS))
        return arm64_select_conversion(s, inst);
    if (ir_is_float(inst->type))
        return arm64_select_float(s, inst);
    return ir_is_vector(inst->type) ? arm64_select_vector(s, inst) : arm64_select_scalar(s, inst);
}

void arm64_select(struct native_func *out, struct ir_func *fn, enum arm64_level level, unsigned frame_param)
{
    static const struct selection_rules rules = {
        {0, 1, 2, 3, 4, 5}, FRAME_REG, translate, arm64_set_flags, free_value};
    native_select((struct selector){fn, out, &rules, level, .lanes = 4, .frame_param = frame_param});
}
