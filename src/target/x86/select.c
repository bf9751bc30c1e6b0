/* The walk of instruction selection, and the making of values and instructions. */
#include "target/x86/select.h"

#include <assert.h>
#include <string.h>

/* Without mask registers, a boolean lane is all ones or all zeros, and the lanes fill a register. */
static ir_type storage_type(const struct selector *s, ir_type type)
{
    if (!is_boolean(type) || !ir_is_vector(type) || s->has_avx512)
        return type;
    return with_element(type, ir_lanes(type) == s->lanes ? IR_I32 : IR_I64);
}

static struct mach_value_info info_for(const struct selector *s, ir_type type)
{
    type = storage_type(s, type);
    if (!ir_is_vector(type) && !ir_is_float(type))
        return (struct mach_value_info){.reg_class = CLASS_GPR, .size = 8};
    if (is_boolean(type))
        return (struct mach_value_info){.reg_class = CLASS_MASK, .size = 8};
    unsigned size = MAX(ir_lanes(type) * ir_element_bits(type) / 8, 16);
    return (struct mach_value_info){.reg_class = CLASS_VECTOR, .size = (uint8_t)size};
}

static mach_value new_value(struct selector *s, ir_type type, enum mach_kind kind)
{
    struct mach_value_info info = info_for(s, type);
    info.kind = (uint8_t)kind;
    return mach_new_value(&s->out->mach, info);
}

/* For a constant with lanes, `bits` is their hash. */
static mach_value intern(struct selector *s, ir_type type, uint64_t bits, const uint64_t *lanes)
{
    size_t size = lanes ? ir_lanes(type) * sizeof *lanes : 0;
    uint64_t hash = (bits ^ bits >> 29 ^ type) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    uint32_t *bucket = &s->buckets[hash & (s->bucket_count - 1)];
    for (uint32_t i = *bucket; i; i = s->out->constants.items[i].next) {
        const struct x86_constant *known = &s->out->constants.items[i];
        if (known->type == type && known->bits == bits && !known->lanes == !lanes &&
            (!lanes || !memcmp(known->lanes, lanes, size)))
            return known->value;
    }
    mach_value value = new_value(s, type, MACH_CONSTANT);
    const uint64_t *kept = lanes ? arena_copy(s->fn->arena, lanes, size) : NULL;
    VEC_PUSH(s->fn->arena, s->out->constants, {bits, kept, type, value, *bucket});
    *bucket = mach_info(&s->out->mach, value)->tag = s->out->constants.count - 1;
    return value;
}

mach_value x86_splat(struct selector *s, ir_type type, uint64_t bits)
{
    if (is_boolean(type) && ir_is_vector(type) && bits)
        bits = UINT64_MAX;
    type = storage_type(s, type);
    bits &= low_bits(ir_element_bits(type));
    return intern(s, ir_is_vector(type) ? ir_integer_like(type) : type, bits, NULL);
}

mach_value x86_real(struct selector *s, ir_type type, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return x86_splat(s, type, ir_eval(OP_F_TO_F, ir_element(type), IR_F64, 0, &bits));
}

mach_value x86_lanes(struct selector *s, ir_type type, const uint64_t lanes[])
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < ir_lanes(type); i++)
        hash = hash * 1000003 + lanes[i];
    return intern(s, ir_integer_like(type), hash, lanes);
}

/* The upper half of an i32's register is otherwise unknown. */
static bool clears_upper_half(enum ir_op op)
{
    return op == OP_LOAD || op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_AND || op == OP_OR ||
           op == OP_XOR || op == OP_SHL || op == OP_SHR_U || op == OP_CTZ || op == OP_MASK_BITS;
}

/* Is the result already in its operand's register? */
static bool is_alias(const struct selector *s, const struct ir_inst *inst)
{
    switch (inst->op) {
    case OP_BITCAST: return ir_is_vector(inst->type);
    case OP_TRUNC: return !ir_is_vector(inst->type);
    case OP_ZEXT: return !ir_is_vector(inst->type) && clears_upper_half(inst_of(s, inst->args[0])->op);
    case OP_HALF: return !inst->imm && (s->has_avx512 || !is_boolean(inst->type));
    default: return false;
    }
}

static unsigned argument_reg(uint64_t number)
{
    static const uint8_t regs[] = {RDI, RSI, RDX, RCX, R8, R9};
    assert(number < COUNT_OF(regs));
    return regs[number];
}

static mach_value make_value(struct selector *s, const struct ir_inst *inst)
{
    switch (inst->op) {
    case OP_CONST: return x86_splat(s, inst->type, inst->imm);
    case OP_VCONST: return x86_lanes(s, inst->type, inst->lane_bits);
    case OP_UNDEF: return new_value(s, inst->type, MACH_UNDEFINED);
    case OP_PARAM: return inst->imm == s->frame_param ? s->frame : new_value(s, inst->type, MACH_ARRIVES);
    default: return is_alias(s, inst) ? x86_value(s, inst->args[0]) : new_value(s, inst->type, MACH_COMPUTED);
    }
}

mach_value x86_value(struct selector *s, ir_ref ref)
{
    if (ref && !s->facts[ref].value)
        s->facts[ref].value = make_value(s, inst_of(s, ref));
    return s->facts[ref].value;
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
    VEC_RESERVE(s->fn->arena, s->insts, s->insts.count + 1);
    struct mach_inst *inst = &s->insts.items[s->insts.count++];
    *inst = (struct mach_inst){
        .clobbers = request->clobbers,
        .def = request->type ? new_value(s, request->type, MACH_COMPUTED) : 0,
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
    mach_value first = x86_value(s, swaps ? b : a);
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

static void reverse_from(struct selector *s, uint32_t first)
{
    for (uint32_t low = first, high = s->insts.count; low + 1 < high; low++, high--) {
        struct mach_inst inst = s->insts.items[low];
        s->insts.items[low] = s->insts.items[high - 1];
        s->insts.items[high - 1] = inst;
    }
}

static void select_inst(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    mach_value wanted = s->facts[ref].value;
    bool has_effect =
        ir_has_flag(inst, OPF_WRITES) || (ir_has_flag(inst, OPF_READS) && inst->access.is_volatile);
    if (!has_effect &&
        (!wanted || mach_info(&s->out->mach, wanted)->kind != MACH_COMPUTED || is_alias(s, inst)))
        return;

    uint32_t first = s->insts.count;
    s->epoch = s->facts[ref].epoch;
    mach_value result = x86_translate(s, ref);
    if (wanted) {
        if (s->insts.count == first || VEC_LAST(s->insts).def != result)
            result = EMIT(s, X_COPY, inst->type, .old = result);
        assert(result == s->out->mach.values.count - 1);
        s->out->mach.values.count--;
        VEC_LAST(s->insts).def = wanted;
    }
    reverse_from(s, first);
}

static void select_params(struct selector *s)
{
    VEC_FOR_EACH (ref, ir_block_at(s->fn, 0)->insts) {
        mach_value value = s->facts[*ref].value;
        if (inst_of(s, *ref)->op != OP_PARAM || !value || value == s->frame)
            continue;
        mach_info(&s->out->mach, value)->reg = (uint8_t)argument_reg(inst_of(s, *ref)->imm);
        VEC_PUSH(s->fn->arena, s->insts, {.op = X_ARRIVE, .def = value});
    }
}

static void select_block(struct selector *s, uint32_t b)
{
    const struct ir_block *block = ir_block_at(s->fn, b);
    struct mach_block *out = &s->out->mach.blocks[b];
    uint32_t first = s->insts.count;
    s->block = b;
    if (block->exit == IR_EXIT_BRANCH) {
        const struct ir_inst *last = inst_of(s, block->insts.count ? VEC_LAST(block->insts) : IR_NONE);
        s->epoch = s->facts[last - s->fn->insts.items].epoch + ir_has_flag(last, OPF_WRITES);
        out->condition = (uint8_t)x86_set_flags(s, block->condition);
        reverse_from(s, first);
    }
    for (uint32_t i = block->insts.count; i-- > 0;)
        select_inst(s, block->insts.items[i]);
    if (!b)
        select_params(s);
    reverse_from(s, first);
    out->inst_count = s->insts.count - first;
}

static void count_uses(struct selector *s, const struct ir_block *block)
{
    uint32_t epoch = 0;
    VEC_FOR_EACH (ref, block->insts) {
        const struct ir_inst *inst = inst_of(s, *ref);
        for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
            s->facts[inst->args[i]].uses++;
        if (ir_has_flag(inst, OPF_READS | OPF_WRITES))
            s->facts[inst->args[0]].address_uses++;
        s->facts[*ref].epoch = epoch;
        epoch += ir_has_flag(inst, OPF_WRITES);
    }
    if (block->exit == IR_EXIT_BRANCH)
        s->facts[block->condition].uses++;
}

static void start_block(struct selector *s, const struct ir_block *block, struct mach_block *out)
{
    *out = (struct mach_block){
        .preds = block->preds.items,
        .pred_count = block->preds.count,
        .phi_count = block->phis.count,
        .succ_count = ir_succ_count(block),
        .succs = {block->succs[0], block->succs[1]},
        .idom = block->idom,
        .is_cold = block->is_cold,
    };
    out->phis = ARENA_ARRAY(s->fn->arena, struct mach_phi, out->phi_count);
    for (uint32_t i = 0; i < out->phi_count; i++) {
        const struct ir_inst *phi = inst_of(s, block->phis.items[i]);
        out->phis[i].def = x86_value(s, block->phis.items[i]);
        out->phis[i].inputs = ARENA_ARRAY(s->fn->arena, mach_value, out->pred_count);
        for (uint32_t p = 0; p < out->pred_count; p++) {
            out->phis[i].inputs[p] = x86_value(s, phi->inputs[p]);
            s->facts[phi->inputs[p]].uses++;
        }
    }
}

void x86_select(struct x86_func *out, const struct ir_func *fn, unsigned frame_param)
{
    struct mach_func *mach = &out->mach;
    struct selector s = {fn, out, .frame_param = frame_param, .lanes = out->has_avx512 ? 16 : 8,
                         .has_avx512 = out->has_avx512};
    uint32_t listed = 16;
    VEC_FOR_EACH (block, fn->blocks)
        listed += block->insts.count + block->phis.count + 1;
    s.facts = ARENA_ARRAY(fn->arena, struct ref_facts, fn->insts.count);
    s.bucket_count = 1U << log2_floor(listed / 4);
    s.buckets = ARENA_ARRAY(fn->arena, uint32_t, s.bucket_count);
    VEC_RESERVE(fn->arena, s.insts, listed + listed / 8);
    VEC_RESERVE(fn->arena, mach->values, listed + listed / 8);
    VEC_PUSH(fn->arena, out->constants, {0});
    mach_new_value(mach, (struct mach_value_info){0});
    s.frame = mach_new_value(mach, (struct mach_value_info){MACH_PINNED, CLASS_GPR, FRAME_REG, 8, 0, 0});
    out->frame_arrives_in = argument_reg(frame_param);

    mach->block_count = fn->blocks.count;
    mach->blocks = ARENA_ARRAY(fn->arena, struct mach_block, mach->block_count);
    for (uint32_t b = 0; b < mach->block_count; b++) {
        start_block(&s, ir_block_at(fn, b), &mach->blocks[b]);
        count_uses(&s, ir_block_at(fn, b));
    }
    for (uint32_t b = mach->block_count; b-- > 0;)
        select_block(&s, b);
    struct mach_inst *insts = s.insts.items;
    for (uint32_t b = mach->block_count; b-- > 0; insts += mach->blocks[b].inst_count)
        mach->blocks[b].insts = insts;
}
