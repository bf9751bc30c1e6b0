/* The walk of instruction selection, and the making of values. */
#include "target/native/select.h"

#include <assert.h>
#include <string.h>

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
        const struct native_constant *known = &s->out->constants.items[i];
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

mach_value native_splat(struct selector *s, ir_type type, uint64_t bits)
{
    if (is_boolean(type) && ir_is_vector(type) && bits)
        bits = UINT64_MAX;
    type = storage_type(s, type);
    bits &= low_bits(ir_element_bits(type));
    return intern(s, ir_is_vector(type) ? ir_integer_like(type) : type, bits, NULL);
}

mach_value native_real(struct selector *s, ir_type type, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return native_splat(s, type, ir_eval(OP_F_TO_F, ir_element(type), IR_F64, 0, &bits));
}

mach_value native_lanes(struct selector *s, ir_type type, const uint64_t lanes[])
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < ir_lanes(type); i++)
        hash = hash * 1000003 + lanes[i];
    return intern(s, ir_integer_like(type), hash, lanes);
}

static mach_value make_value(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    switch (inst->op) {
    case OP_CONST: return native_splat(s, inst->type, inst->imm);
    case OP_VCONST: return native_lanes(s, inst->type, inst->lane_bits);
    case OP_UNDEF: return new_value(s, inst->type, MACH_UNDEFINED);
    case OP_PARAM: return inst->imm == s->frame_param ? s->frame : new_value(s, inst->type, MACH_ARRIVES);
    default: break;
    }
    mach_value value = s->rules->free_value(s, inst);
    s->facts[ref].is_free = value != 0;
    return value ? value : new_value(s, inst->type, MACH_COMPUTED);
}

mach_value native_value(struct selector *s, ir_ref ref)
{
    if (ref && !s->facts[ref].value)
        s->facts[ref].value = make_value(s, ref);
    return s->facts[ref].value;
}

struct mach_inst *native_append(struct selector *s, ir_type type)
{
    VEC_PUSH(s->fn->arena, s->insts, {.def = type ? new_value(s, type, MACH_COMPUTED) : 0});
    return &VEC_LAST(s->insts);
}

mach_value native_copy(struct selector *s, ir_type type, mach_value value)
{
    struct mach_inst *copy = native_append(s, type);
    *copy = (struct mach_inst){.op = NATIVE_COPY, .def = copy->def, .uses = {value}, .flags = MACH_TIED};
    return copy->def;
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
        (!wanted || mach_info(&s->out->mach, wanted)->kind != MACH_COMPUTED || s->facts[ref].is_free))
        return;

    uint32_t first = s->insts.count;
    s->epoch = s->facts[ref].epoch;
    mach_value result = s->rules->translate(s, ref);
    if (wanted) {
        if (s->insts.count == first || VEC_LAST(s->insts).def != result)
            result = native_copy(s, inst->type, result);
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
        mach_info(&s->out->mach, value)->reg = s->rules->argument_regs[inst_of(s, *ref)->imm];
        VEC_PUSH(s->fn->arena, s->insts, {.op = NATIVE_ARRIVE, .def = value});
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
        out->condition = (uint8_t)s->rules->set_flags(s, block->condition);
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
        out->phis[i].def = native_value(s, block->phis.items[i]);
        out->phis[i].inputs = ARENA_ARRAY(s->fn->arena, mach_value, out->pred_count);
        for (uint32_t p = 0; p < out->pred_count; p++) {
            out->phis[i].inputs[p] = native_value(s, phi->inputs[p]);
            s->facts[phi->inputs[p]].uses++;
        }
    }
}

/* Logic on booleans counts on their being 0 or 1, or in vectors all ones: a stale register is neither. */
static void define_booleans(const struct ir_func *fn)
{
    VEC_FOR_EACH (ref, ir_block_at(fn, 0)->insts)
        if (ir_is_undef(fn, *ref) && ir_element(ir_type_of(fn, *ref)) == IR_BOOL)
            ir_at(fn, *ref)->op = OP_CONST;
}

void native_select(struct selector s)
{
    const struct ir_func *fn = s.fn;
    struct native_func *out = s.out;
    struct mach_func *mach = &out->mach;
    define_booleans(fn);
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
    s.frame =
        mach_new_value(mach, (struct mach_value_info){MACH_PINNED, CLASS_GPR, s.rules->frame_reg, 8, 0, 0});
    out->frame_arrives_in = s.rules->argument_regs[s.frame_param];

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
