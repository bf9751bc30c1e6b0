/* Finds the accesses of a block that reach neighbouring fields of one array of structures. Together they
 * are a few whole vectors and some permutes; apart, each would be a gather.
 *
 * Loads move up to the first of their bundle and stores down to the last, past nothing that may overlap.
 *
 * Needs: addresses.
 */
#include "simt/plan.h"

#include <string.h>

/* How far apart two members may stand, which keeps the search linear. */
enum { WINDOW = 64 };

static bool same_terms(const struct linear *a, const struct linear *b)
{
    for (unsigned i = 0; i < a->count; i++)
        if (a->terms[i].value != b->terms[i].value || a->terms[i].scale != b->terms[i].scale ||
            a->terms[i].extension != b->terms[i].extension)
            return false;
    return a->count == b->count;
}

/* The bytes from one lane's structure to the next's, or the step of an index. */
static uint64_t stride_of(const struct plan *plan, const struct address *address)
{
    uint64_t step = (uint64_t)address->pattern[1] - (uint64_t)address->pattern[0];
    for (unsigned i = 0; i < address->index.count; i++)
        if (varies(plan, address->index.terms[i].value) & BY_LANE)
            step = (uint64_t)address->index.terms[i].scale;
    step *= (uint64_t)address->scale;
    return MIN(step, 0 - step);
}

int64_t fixed_offset(const struct address *address)
{
    return (int64_t)((uint64_t)address->base.constant +
                     (uint64_t)address->index.constant * (uint64_t)address->scale);
}

static bool are_neighbours(const struct plan *plan, ir_ref first, ir_ref second)
{
    const struct ir_inst *x = ir_at(plan->fn, first), *y = ir_at(plan->fn, second);
    const struct address *a = plan->values[first].address, *b = plan->values[second].address;
    if (x->op != y->op || x->access.size != y->access.size || x->access.space != y->access.space ||
        x->access.is_signed != y->access.is_signed || x->access.alias_class != y->access.alias_class ||
        y->access.is_volatile)
        return false;
    uint64_t distance = (uint64_t)fixed_offset(a) - (uint64_t)fixed_offset(b);
    distance = MIN(distance, 0 - distance);
    return distance % x->access.size == 0 && distance < stride_of(plan, a) && a->scale == b->scale &&
           a->extension == b->extension && a->may_wrap == b->may_wrap && a->varies == b->varies &&
           (!a->is_indexed || a->index.constant == b->index.constant) && same_terms(&a->base, &b->base) &&
           same_terms(&a->index, &b->index) && !memcmp(a->pattern, b->pattern, sizeof a->pattern);
}

static bool may_overlap(struct ir_access a, struct ir_access b)
{
    if (a.alias_class && b.alias_class && a.alias_class != b.alias_class)
        return false;
    if (a.space == IR_SPACE_CONSTANT || b.space == IR_SPACE_CONSTANT)
        return false;
    return a.space == b.space || a.space == IR_SPACE_FLAT || b.space == IR_SPACE_FLAT;
}

static bool is_in_the_way(const struct ir_inst *member, const struct ir_inst *other)
{
    if (ir_is_pure(other) || (member->op == OP_LOAD && other->op == OP_LOAD && !other->access.is_volatile))
        return false;
    return (other->op != OP_LOAD && other->op != OP_STORE) || may_overlap(member->access, other->access);
}

static void gather_bundle(struct plan *plan, const ir_ref *first, const ir_ref *end)
{
    const struct ir_inst *inst = ir_at(plan->fn, *first);
    ir_ref_vec bundle = plan->values[*first].address->bundle;
    for (const ir_ref *next = first + 1; next < end && bundle.count < MAX_BUNDLE; next++) {
        const struct address *address = plan->values[*next].address;
        bool is_free = address && address->leader == *next && address->bundle.count == 1;
        if (is_free && are_neighbours(plan, *first, *next))
            VEC_PUSH(plan->fn->arena, bundle, *next);
        else if (is_in_the_way(inst, ir_at(plan->fn, *next)))
            break;
    }
    ir_ref leader = inst->op == OP_LOAD ? *first : VEC_LAST(bundle);
    VEC_FOR_EACH (member, bundle)
        plan->values[*member].address->leader = leader;
    plan->values[leader].address->bundle = bundle;
}

void bundle_accesses(struct plan *plan)
{
    VEC_FOR_EACH (block, plan->fn->blocks)
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(plan->fn, *ref);
            const struct address *address = plan->values[*ref].address;
            if (address && inst->op != OP_ATOMIC && !inst->access.is_volatile && address->leader == *ref &&
                address->bundle.count == 1 && stride_of(plan, address) > inst->access.size)
                gather_bundle(plan, ref, ref + MIN(WINDOW, block->insts.items + block->insts.count - ref));
        }
}

bool is_record(const struct plan *plan, ir_ref access)
{
    const struct ir_inst *inst = ir_at(plan->fn, access);
    const struct address *leader = plan->values[plan->values[access].address->leader].address;
    int64_t low = INT64_MAX, high = INT64_MIN;
    VEC_FOR_EACH (member, leader->bundle) {
        low = MIN(low, fixed_offset(plan->values[*member].address));
        high = MAX(high, fixed_offset(plan->values[*member].address));
    }
    uint64_t span = (uint64_t)high - (uint64_t)low + 4, count = leader->bundle.count;
    /* Without mask registers, a store to a part of a vector is slow. */
    bool stores_part = inst->op == OP_STORE && !plan->machine.has_mask_registers &&
                       (span != 4 * count || count % plan->slicing.lanes);
    return inst->access.size == 4 && count >= 3 && span <= 8 * count && !stores_part &&
           !(leader->may_wrap && !leader->is_indexed);
}
