/* Widening the values: one copy of an instruction for each slice in which it can differ. */
#include "simt/widener.h"

#include <stddef.h>

static ir_ref launch_field(struct widener *w, size_t offset, ir_type type)
{
    uint8_t size = (uint8_t)(ir_element_bits(type) / 8);
    return ir_emit(w->b,
                   (struct ir_inst){.op = OP_LOAD,
                                    .type = type,
                                    .flags = IR_INVARIANT,
                                    .args = {w->launch},
                                    .imm = offset,
                                    .access = {.space = IR_SPACE_CONSTANT, .size = size, .alignment = size}});
}

/* How many work-items, padding included, lie between the wavefront's first slice and this one. */
static uint64_t items_before(const struct widener *w, unsigned slice)
{
    const struct slicing *slicing = &w->plan->slicing;
    return (slice % w->region->across + (uint64_t)(slice / w->region->across) * slicing->count[0]) *
           slicing->lanes;
}

static ir_ref private_base(struct widener *w, unsigned slice)
{
    const struct plan *plan = w->plan;
    if (plan->regions.count == 1)
        return ir_with_const(w->b, OP_ADD, w->frame,
                             plan->private_offset + plan->private_stride * slice * w->lanes.count);
    ir_ref wavefront =
        ir_binary(w->b, OP_ADD, w->frame, ir_with_const(w->b, OP_MUL, w->first_item, plan->private_stride));
    return ir_with_const(w->b, OP_ADD, wavefront,
                         plan->private_offset + plan->private_stride * items_before(w, slice));
}

ir_ref ask(struct widener *w, unsigned query, unsigned slice)
{
    struct ir_builder *b = w->b;
    unsigned d = query < IR_Q_DIMENSIONS ? query % 3 : 0;
    switch (query - d) {
    case IR_Q_GROUP_ID: return w->tile[d];
    case IR_Q_GROUP_SIZE:
        return launch_field(w, offsetof(struct launch, group) + sizeof(uint32_t) * d, IR_I32);
    case IR_Q_GRID_SIZE: return launch_field(w, offsetof(struct launch, grid) + sizeof(uint32_t) * d, IR_I32);
    case IR_Q_GROUP_COUNT:
        return launch_field(w, offsetof(struct launch, group_count) + sizeof(uint32_t) * d, IR_I32);
    case IR_Q_DIMENSIONS: return launch_field(w, offsetof(struct launch, dimensions), IR_I32);
    case IR_Q_PACKET_ID: return launch_field(w, offsetof(struct launch, packet_id), IR_I64);
    case IR_Q_COMPLETION_SIGNAL: return launch_field(w, offsetof(struct launch, completion_signal), IR_I64);
    case IR_Q_GROUP_BYTES: return launch_field(w, offsetof(struct launch, group_size), IR_I32);
    case IR_Q_KERNARG_BASE: return launch_field(w, offsetof(struct launch, kernarg), IR_I64);
    case IR_Q_DATA_BASE: return launch_field(w, offsetof(struct launch, data), IR_I64);
    case IR_Q_LAST_UNIT_ID:
        return ir_with_const(b, OP_SUB, launch_field(w, offsetof(struct launch, unit_count), IR_I32), 1);
    case IR_Q_FAULT: return ir_with_const(b, OP_ADD, w->launch, offsetof(struct launch, fault));
    case IR_Q_IDLE_FLAG: return launch_field(w, offsetof(struct launch, idle_flag), IR_I64);
    case IR_Q_UNIT_ID: return lanes_load(w->lanes, IR_I32, w->frame, FRAME_UNIT_ID);
    case IR_Q_SCRATCH_WORD: return ir_with_const(b, OP_ADD, w->frame, FRAME_SCRATCH_WORD);
    case IR_Q_GROUP_BASE: return ir_with_const(b, OP_ADD, w->frame, w->plan->frame_size);
    case IR_Q_PRIVATE_BASE: return private_base(w, slice);
    case IR_Q_SLICE_LANE: return lanes_ramp(w->lanes, IR_I32, 0, 1);
    case IR_Q_SLICE_ORIGIN:
        return ir_with_const(b, OP_ADD, w->origin[0], (uint64_t)(slice % w->region->across) * w->lanes.count);
    case IR_Q_SLICE_ORIGIN + 1: return ir_with_const(b, OP_ADD, w->origin[1], slice / w->region->across);
    default: return w->origin[2];
    }
}

/* The no-wrap promises are dropped, since they do not cover the lanes that are off. */
static ir_ref compute(struct widener *w, ir_ref ref, unsigned slice)
{
    struct ir_inst inst = *ir_at(w->item, ref);
    for (unsigned i = 0; i < ir_op_info[inst.op].arg_count; i++)
        inst.args[i] = value_at(w, inst.args[i], slice);
    inst.flags &= IR_INVARIANT;
    if (inst.op >= OP_DIV_S && inst.op <= OP_REM_U)
        return widen_division(w->lanes, inst);
    ir_ref wide = inst.op == OP_QUERY ? ask(w, (unsigned)inst.imm, slice) : lanes_emit(w->lanes, inst);
    bool is_given = inst.op == OP_QUERY || inst.flags;
    return is_given && inst.type == IR_I32 ? ir_assume(w->b, wide, ir_range_of(&w->plan->item, ref)) : wide;
}

ir_ref as_varying(struct widener *w, ir_ref wide, unsigned ways)
{
    return ways & BY_LANE ? lanes_splat(w->lanes, wide) : wide;
}

static struct place slot_of(struct widener *w, ir_ref ref, unsigned slice)
{
    unsigned shift = ir_element_bits(ir_type_of(w->item, ref)) == 64 ? 3 : 2;
    ir_ref base = ir_binary(w->b, OP_ADD, w->frame, ir_with_const(w->b, OP_SHL, w->first_item, shift));
    return (struct place){base, (int64_t)(w->plan->values[ref].slot + (items_before(w, slice) << shift))};
}

/* Every slice gets its own copy, as the next region's wavefronts may be cut otherwise. */
static void save(struct widener *w, ir_ref ref, ir_ref wide, unsigned slice)
{
    struct place slot = slot_of(w, ref, slice);
    wide = ir_type_of(w->item, ref) == IR_BOOL ? lanes_bits(w->lanes, wide)
                                               : as_varying(w, wide, varies(w->plan, ref));
    lanes_store(w->lanes, wide, slot.base, (uint64_t)slot.offset);
}

static ir_ref restore(struct widener *w, ir_ref ref, unsigned slice)
{
    struct place slot = slot_of(w, ref, slice);
    ir_type type = ir_vector(ir_type_of(w->item, ref), varies(w->plan, ref) & BY_LANE ? w->lanes.count : 1);
    ir_ref loaded =
        lanes_load(w->lanes, ir_element(type) == IR_BOOL ? IR_I32 : type, slot.base, (uint64_t)slot.offset);
    if (type == IR_BOOL)
        return ir_with_const(w->b, OP_NE, loaded, 0);
    return ir_element(type) == IR_BOOL
               ? ir_emit(w->b, (struct ir_inst){.op = OP_BITS_MASK, .type = type, .args = {loaded}})
               : loaded;
}

static bool is_made_on_demand(const struct widener *w, ir_ref ref)
{
    const struct plan *plan = w->plan;
    return is_derived(plan, ref) || plan->values[ref].is_carried ||
           (plan->values[ref].is_saved && &plan->regions.items[region_of_value(plan, ref)] != w->region);
}

ir_ref value_at(struct widener *w, ir_ref ref, unsigned slice)
{
    struct widened *value = &w->values[ref];
    if (ref == IR_NONE)
        return IR_NONE;
    slice &= slice_bits(w, varies(w->plan, ref));
    if (!is_made_on_demand(w, ref))
        return value->slices[slice];

    if (value->generation != w->generation)
        *value = (struct widened){ARENA_ARRAY(w->item->arena, ir_ref, w->slice_count), w->generation};
    if (!value->slices[slice] || !ir_is_in_scope(w->b, value->slices[slice]))
        value->slices[slice] = is_derived(w->plan, ref) ? compute(w, ref, slice) : restore(w, ref, slice);
    return value->slices[slice];
}

void define_value(struct widener *w, ir_ref ref, const struct slices *slices)
{
    unsigned bits = slice_bits(w, varies(w->plan, ref));
    w->values[ref] = (struct widened){arena_copy(w->item->arena, slices->at, (bits + 1) * sizeof(ir_ref)), 0};
    for (unsigned s = 0; w->plan->values[ref].is_saved && s < w->slice_count; s++)
        save(w, ref, slices->at[s & bits], s);
}

static void fetch(struct widener *w, ir_ref ref)
{
    if (w->plan->values[ref].is_saved && is_made_on_demand(w, ref))
        FOR_EACH_SLICE (s, w, varies(w->plan, ref))
            value_at(w, ref, s);
}

/* Reads the slots that a loop needs before it, and not in each iteration. */
void fetch_for_loop(struct widener *w, uint32_t header)
{
    if (!w->region || w->plan->regions.count == 1)
        return;
    for (uint32_t b = header; b <= ir_block_at(w->item, header)->latch; b++)
        VEC_FOR_EACH (ref, ir_block_at(w->item, b)->insts) {
            struct uses uses;
            find_uses(w->plan, *ref, &uses);
            for (unsigned i = 0; w->plan->values[*ref].is_needed && i < uses.count; i++)
                fetch(w, uses.refs[i]);
        }
}

/* All inputs are read before any slot is written. */
void copy_to_carried_phis(struct widener *w, uint32_t block)
{
    struct copy {
        ir_ref phi, wide;
        unsigned slice;
    };
    VEC(struct copy) copies = {0};
    const struct ir_block *from = ir_block_at(w->item, block);
    for (unsigned i = 0; i < ir_succ_count(from); i++) {
        const struct ir_block *to = ir_block_at(w->item, from->succs[i]);
        unsigned edge = ir_pred_index(to, block);
        VEC_FOR_EACH (phi, to->phis)
            for (unsigned s = 0; needs_copy(w->plan, *phi, edge) && s < w->slice_count; s++)
                VEC_PUSH(w->item->arena, copies,
                         {*phi, value_at(w, ir_at(w->item, *phi)->inputs[edge], s), s});
    }
    VEC_FOR_EACH (copy, copies)
        save(w, copy->phi, copy->wide, copy->slice);
}

ir_ref shared_mask(struct widener *w, const struct mask *mask, unsigned ways, unsigned slice)
{
    ir_ref any = mask_at(w, mask, slice);
    FOR_EACH_SLICE (other, w, mask->varies & ~ways)
        any = lanes_binary(w->lanes, OP_OR, any, mask_at(w, mask, slice | other));
    return any;
}

ir_ref any_lane(struct widener *w, const struct mask *mask)
{
    return lanes_test(w->b, OP_ANY, shared_mask(w, mask, 0, 0));
}

ir_ref mask_bits(struct widener *w, const struct mask *mask, unsigned first)
{
    ir_ref all = ir_const(w->b, IR_I64, 0);
    for (unsigned s = first, at = 0; s < w->slice_count && at < 64; s++, at += w->lanes.count) {
        ir_ref bits = ir_convert(w->b, OP_ZEXT, IR_I64, lanes_bits(w->lanes, mask_at(w, mask, s)));
        all = ir_binary(w->b, OP_OR, all, ir_with_const(w->b, OP_SHL, bits, at));
    }
    return all;
}

static ir_ref ballot(struct widener *w, ir_ref condition)
{
    struct mask holds = {.varies = (uint8_t)w->spread};
    for (unsigned s = 0; s < w->slice_count; s++)
        holds.slices.at[s] =
            lanes_binary(w->lanes, OP_AND, mask_at(w, &w->mask, s), value_at(w, condition, s));
    return mask_bits(w, &holds, 0);
}

/* Only the slices that the lanes can name are permuted; if all name one lane, it is found first. */
static ir_ref shuffle(struct widener *w, const struct ir_inst *inst, unsigned slice)
{
    ir_ref lane = value_at(w, inst->args[1], slice), result = IR_NONE;
    ir_ref within = lanes_splat(w->lanes, lanes_with_const(w->lanes, OP_AND, lane, w->lanes.count - 1));
    ir_ref source = lanes_with_const(w->lanes, OP_SHR_U, lane, log2_floor(w->lanes.count));
    bool is_shared = !ir_is_vector(ir_type_of(w->b->fn, lane));
    for (unsigned s = 0; s < w->slice_count; s++) {
        ir_ref is_named = lanes_with_const(w->lanes, OP_EQ, source, s);
        if (ir_is_const(w->b->fn, is_named, false) && (result || s + 1 < w->slice_count))
            continue;
        ir_ref picked = lanes_splat(w->lanes, value_at(w, inst->args[0], s));
        picked = is_shared ? picked : ir_binary(w->b, OP_PERMUTE, picked, within);
        result = result ? lanes_select(w->lanes, is_named, picked, result) : picked;
    }
    return is_shared ? ir_binary(w->b, OP_PERMUTE, result, within) : result;
}

void widen_inst(struct widener *w, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(w->item, ref);
    const struct value_plan *plan = &w->plan->values[ref];
    if (!plan->is_needed || inst->op == OP_BARRIER || (plan->address && plan->address->leader != ref))
        return;
    w->b->loc = inst->loc;
    if (plan->address) {
        (inst->op == OP_ATOMIC ? widen_atomic : widen_load_or_store)(w, ref);
        return;
    }
    struct slices result;
    FOR_EACH_SLICE (s, w, plan->varies) {
        if (inst->op == OP_BALLOT)
            result.at[s] = ballot(w, inst->args[0]);
        else
            result.at[s] = inst->op == OP_SHUFFLE ? shuffle(w, inst, s) : compute(w, ref, s);
    }
    define_value(w, ref, &result);
}
