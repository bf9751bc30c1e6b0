#include "simt/phis.h"

struct phi_values phis_of(struct widener *w, uint32_t block)
{
    struct phi_values set = {0};
    VEC_FOR_EACH (phi, ir_block_at(w->item, block)->phis)
        if (w->plan->values[*phi].is_needed && !w->plan->values[*phi].is_carried)
            VEC_PUSH(w->item->arena, set.phis, *phi);
    set.values = ARENA_ARRAY(w->item->arena, struct slices, set.phis.count);
    return set;
}

struct phi_values same_phis(struct widener *w, struct phi_values set)
{
    set.values = arena_copy(w->item->arena, set.values, set.phis.count * sizeof *set.values);
    return set;
}

ir_ref input_of(struct widener *w, ir_ref phi, unsigned edge, unsigned slice)
{
    return as_varying(w, value_at(w, ir_at(w->item, phi)->inputs[edge], slice), varies(w->plan, phi));
}

void read_inputs(struct widener *w, struct phi_values set, unsigned edge)
{
    FOR_EACH_PHI_SLICE (i, s, w, set)
        set.values[i].at[s] = input_of(w, set.phis.items[i], edge, s);
}

void fill_with_undef(struct widener *w, struct phi_values set)
{
    FOR_EACH_PHI_SLICE (i, s, w, set) {
        ir_ref phi = set.phis.items[i];
        set.values[i].at[s] = as_varying(w, ir_undef(w->b, ir_type_of(w->item, phi)), varies(w->plan, phi));
    }
}

void merge_into(struct widener *w, struct phi_values from_then, struct phi_values from_else)
{
    FOR_EACH_PHI_SLICE (i, s, w, from_then)
        from_else.values[i].at[s] =
            lanes_merge(w->lanes, from_then.values[i].at[s], from_else.values[i].at[s]);
}

void define_phis(struct widener *w, struct phi_values set)
{
    for (uint32_t i = 0; i < set.phis.count; i++)
        define_value(w, set.phis.items[i], &set.values[i]);
}
