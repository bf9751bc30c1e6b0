/* Which values the widened program computes, and which of them cross from one region to another.
 *
 * A uniform value crosses in a register. One that is cheap to derive from the ids is computed again.
 * Any other is saved in a slot of the frame.
 *
 * Needs: divergence, addresses, bundles.
 */
#include "simt/plan.h"

struct finder {
    struct plan *plan;
    ir_ref_vec work;
};

static void need(struct finder *f, ir_ref ref, uint32_t block, uint32_t position)
{
    struct plan *plan = f->plan;
    struct value_plan *value = &plan->values[ref];
    if (is_derived(plan, ref)) {
        for (unsigned i = 0; i < ir_operands(plan->fn, ref).count; i++)
            need(f, ir_at(plan->fn, ref)->args[i], block, position);
        return;
    }
    value->last_use = MAX(value->last_use, position);
    value->is_saved |=
        value->is_carried || (value->varies && region_of_value(plan, ref) != plan->region_of[block]);
    if (ref && !value->is_needed) {
        value->is_needed = true;
        VEC_PUSH(plan->fn->arena, f->work, ref);
    }
}

static void need_operands(struct finder *f, ir_ref ref)
{
    const struct plan *plan = f->plan;
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    const struct ir_block *block = ir_block_at(plan->fn, inst->block);
    if (inst->op == OP_PHI) {
        for (uint32_t i = 0; i < block->preds.count; i++)
            need(f, inst->inputs[i], block->preds.items[i], plan->end_of[block->preds.items[i]]);
        return;
    }
    const struct address *address = plan->values[ref].address;
    ir_ref user = address ? address->leader : ref;
    struct uses uses;
    find_uses(plan, ref, &uses);
    for (unsigned i = 0; i < uses.count; i++)
        need(f, uses.refs[i], inst->block, plan->values[user].position);
    need(f, user, inst->block, 0);
}

bool needs_copy(const struct plan *plan, ir_ref phi, unsigned edge)
{
    ir_ref input = ir_at(plan->fn, phi)->inputs[edge];
    const struct value_plan *to = &plan->values[phi], *from = &plan->values[input];
    return to->is_carried && to->is_needed && !ir_is_undef(plan->fn, input) &&
           !(from->is_saved && from->slot == to->slot);
}

void find_needed_values(struct plan *plan)
{
    const struct ir_func *fn = plan->fn;
    struct finder f = {.plan = plan};
    VEC_FOR_EACH (region, plan->regions)
        VEC_FOR_EACH (phi, ir_block_at(fn, region->first)->phis)
            plan->values[*phi].is_carried = varies(plan, *phi) != 0;
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        need(&f, block->condition, b, plan->end_of[b]);
        VEC_FOR_EACH (ref, block->insts)
            if (ir_has_flag(ir_at(fn, *ref), OPF_WRITES) || ir_at(fn, *ref)->access.is_volatile)
                need(&f, *ref, b, 0);
    }
    while (f.work.count)
        need_operands(&f, VEC_POP(f.work));
}

/* The next iteration's value can go straight into the phi's slot, if the phi is dead by then. */
static void share_with_next_value(struct plan *plan, ir_ref phi)
{
    const struct ir_func *fn = plan->fn;
    const struct ir_block *header = ir_block_at(fn, ir_at(fn, phi)->block);
    if (!is_loop_header(header))
        return;
    ir_ref next = ir_at(fn, phi)->inputs[1];
    const struct value_plan *carried = &plan->values[phi];
    struct value_plan *value = &plan->values[next];
    const struct address *address = value->address;
    uint32_t defined_at = address ? plan->values[address->leader].position : value->position;
    bool runs_once = ir_block_at(fn, ir_at(fn, next)->block)->loop_depth == header->loop_depth;
    if (value->is_saved && !value->slot && !value->is_carried && value->varies == carried->varies &&
        runs_once && defined_at > carried->position && defined_at >= carried->last_use)
        value->slot = carried->slot;
}

static void give_slots(struct plan *plan, const ir_ref_vec *list)
{
    VEC_FOR_EACH (ref, *list) {
        struct value_plan *value = &plan->values[*ref];
        if (!value->is_saved || value->slot)
            continue;
        unsigned size = MAX(ir_element_bits(ir_type_of(plan->fn, *ref)) / 8, 4);
        value->slot = plan->frame_size;
        /* The odd line keeps equal arrays from meeting in one set of the cache. */
        plan->frame_size += round_up(size * padded_item_count(&plan->slicing), 128) + 64;
        if (value->is_carried)
            share_with_next_value(plan, *ref);
    }
}

void assign_slots(struct plan *plan)
{
    plan->frame_size = FRAME_SLOTS;
    VEC_FOR_EACH (block, plan->fn->blocks) {
        give_slots(plan, &block->phis);
        give_slots(plan, &block->insts);
    }
}

/* Without barriers, each wavefront reuses the private memory of the one before. */
void place_private_memory(struct plan *plan)
{
    const struct region *only = &plan->regions.items[0];
    uint64_t items = plan->regions.count > 1 ? padded_item_count(&plan->slicing)
                                             : (uint64_t)plan->slicing.lanes * only->across * only->down;
    plan->private_offset = round_up(plan->frame_size, SIMT_FRAME_ALIGNMENT);
    plan->frame_size = round_up(plan->private_offset + items * plan->private_stride, SIMT_FRAME_ALIGNMENT);
}
