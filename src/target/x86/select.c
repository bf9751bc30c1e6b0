/* The making of instructions, and which file translates what. */
#include "target/x86/select.h"

#include <assert.h>

/* The upper half of an i32's register is otherwise unknown. */
static bool clears_upper_half(enum ir_op op)
{
    return op == OP_LOAD || op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_AND || op == OP_OR ||
           op == OP_XOR || op == OP_SHL || op == OP_SHR_U || op == OP_CTZ || op == OP_MASK_BITS;
}

static mach_value free_value(struct selector *s, const struct ir_inst *inst)
{
    bool is_vector = ir_is_vector(inst->type), is_alias = false;
    switch (inst->op) {
    case OP_BITCAST: is_alias = is_vector; break;
    case OP_TRUNC: is_alias = !is_vector; break;
    case OP_ZEXT: is_alias = !is_vector && clears_upper_half(inst_of(s, inst->args[0])->op); break;
    case OP_HALF: is_alias = !inst->imm && (has_avx512(s) || !is_boolean(inst->type)); break;
    default: break;
    }
    return is_alias ? native_value(s, inst->args[0]) : 0;
}

static unsigned scalar_form(unsigned op)
{
    static const uint16_t forms[X_OP_COUNT] = {
        [X_VADD] = X_VADD1,     [X_VMUL] = X_VMUL1,          [X_VSUB] = X_VSUB1,
        [X_VMIN] = X_VMIN1,     [X_VDIV] = X_VDIV1,          [X_VMAX] = X_VMAX1,
        [X_VSQRT] = X_VSQRT1,   [X_VROUND] = X_VROUND1,      [X_VRCP14] = X_VRCP14_1,
        [X_VRANGE] = X_VRANGE1, [X_VRSQRT14] = X_VRSQRT14_1, [X_VFMADD] = X_VFMADD1,
        [X_VFMSUB] = X_VFMSUB1, [X_VFNMADD] = X_VFNMADD1,    [X_VFNMSUB] = X_VFNMSUB1,
        [X_VCMP] = X_VCMP1,     [X_VCMP_K] = X_VCMP_K1,
    };
    return forms[op] ? forms[op] : op;
}

static unsigned variant_for(const struct selector *s, ir_type shape)
{
    shape = storage_type(s, shape);
    if (is_boolean(shape))
        return ir_lanes(shape) == 8 ? VARIANT_WIDE : 0;
    unsigned bits = ir_lanes(shape) * ir_element_bits(shape);
    return (is_wide(shape) ? VARIANT_WIDE : 0) | (bits == 512 ? X86_512 : bits == 256 ? X86_256 : X86_128);
}

static void set_constraints(struct mach_inst *inst)
{
    const struct x86_op_info *info = &x86_op_info[inst->op];
    if (inst->def && inst->uses[USE_OLD] && !(info->flags & X86_TO_RM) && !inst->clobbers)
        inst->flags |= MACH_TIED;
    if (inst->uses[USE_B] && info->shape[SHAPE_RM] >= 'a')
        inst->flags |= MACH_FOLDS;
    if (is_fma(inst->op) || inst->op == X_VPTERNLOG)
        inst->swappable = 1 << USE_OLD | 1 << USE_A | 1 << USE_B;
    else if (info->flags & X86_COMMUTES)
        inst->swappable = 1 << (info->flags & X86_UPDATES ? USE_OLD : USE_A) | 1 << USE_B;
    if (!inst->uses[USE_B])
        inst->swappable &= (uint8_t)~(1U << USE_B);
}

mach_value x86_request(struct selector *s, const struct request *request)
{
    ir_type shape = request->shape ? request->shape : request->type;
    const struct source *b = &request->b;
    struct mach_inst *inst = native_append(s, request->type);
    *inst = (struct mach_inst){
        .clobbers = request->clobbers,
        .def = inst->def,
        .uses = {request->old, request->a, b->value, b->base, b->index, request->mask},
        .flags = request->flags,
        .swappable = request->swappable,
        .op = (uint16_t)(ir_is_vector(shape) ? request->op : scalar_form(request->op)),
        .variant =
            (uint16_t)(request->variant | variant_for(s, shape) | (b->is_memory ? VARIANT_ADDRESS : 0) |
                       (b->broadcasts ? VARIANT_BROADCASTS : 0) |
                       (unsigned)request->condition << VARIANT_CONDITION_SHIFT),
        .scale = b->log2_scale,
        .displacement = b->displacement,
        .immediate = request->immediate,
    };
    /* A scalar operation keeps the upper lanes of some register: let it wait for no other. */
    if (inst->op != request->op && !request->a)
        inst->uses[USE_A] = b->value;
    set_constraints(inst);
    return inst->def;
}

mach_value x86_with_immediate(struct selector *s, enum x86_op op, ir_type type, mach_value a,
                              int32_t immediate)
{
    if (x86_op_info[op].flags & X86_UPDATES)
        return EMIT(s, op, type, .old = a, .immediate = immediate);
    return EMIT(s, op, type, .b = in_value(a), .immediate = immediate);
}

mach_value x86_unary(struct selector *s, enum x86_op op, ir_type type, mach_value a)
{
    return x86_with_immediate(s, op, type, a, 0);
}

mach_value x86_unary_of(struct selector *s, enum x86_op op, ir_type type, ir_ref a)
{
    return EMIT(s, op, type, .b = x86_source(s, op, a));
}

static mach_value binary(struct selector *s, enum x86_op op, ir_type type, mach_value a, struct source b)
{
    if (x86_op_info[op].flags & X86_UPDATES)
        return EMIT(s, op, type, .old = a, .b = b);
    return EMIT(s, op, type, .a = a, .b = b);
}

mach_value x86_binary(struct selector *s, enum x86_op op, ir_type type, mach_value a, mach_value b)
{
    return binary(s, op, type, a, in_value(b));
}

mach_value x86_binary_of(struct selector *s, enum x86_op op, ir_type type, ir_ref a, ir_ref b)
{
    if (!ir_is_vector(type))
        op = (enum x86_op)scalar_form(op);
    bool swaps = x86_op_info[op].flags & X86_COMMUTES && x86_can_fold(s, op, a) && !x86_can_fold(s, op, b);
    mach_value first = native_value(s, swaps ? b : a);
    return binary(s, op, type, first, x86_source(s, op, swaps ? a : b));
}

mach_value x86_translate(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    assert(!ir_has_flag(inst, OPF_ITEM));
    if (!ir_has_flag(inst, OPF_PURE))
        return x86_select_memory(s, ref);
    if (is_boolean(inst->type) || inst->op == OP_MASK_BITS)
        return x86_select_boolean(s, ref);
    if (inst->op == OP_SELECT)
        return x86_select_choice(s, inst);
    if (ir_has_flag(inst, OPF_WIDE))
        return x86_select_lanes(s, inst);
    if (ir_has_flag(inst, OPF_CONVERTS))
        return x86_select_conversion(s, inst);
    if (ir_is_float(inst->type))
        return x86_select_float(s, inst);
    if (inst->op == OP_BYTES || inst->op == OP_SHORTS)
        return x86_select_packed(s, inst);
    return ir_is_vector(inst->type) ? x86_select_vector(s, inst) : x86_select_scalar(s, inst);
}

void x86_select(struct native_func *out, struct ir_func *fn, enum x86_level level, unsigned frame_param)
{
    static const struct selection_rules rules = {
        {RDI, RSI, RDX, RCX, R8, R9}, FRAME_REG, x86_translate, x86_set_flags, free_value};
    native_select((struct selector){fn, out, &rules, level, .lanes = level == X86_AVX512 ? 16 : 8,
                                    .has_mask_registers = level == X86_AVX512, .frame_param = frame_param});
}
