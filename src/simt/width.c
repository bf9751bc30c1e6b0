/* How many slices run side by side in each region.
 *
 * More slices hide latency, spread a loop's overhead, and share what does not depend on their place: a
 * load whose address knows no row serves them all. They also need more registers, make more code, and in
 * a divergent loop wait longer for the slowest lane. The cost model weighs these up.
 *
 * Needs: needed values, slots, coverage.
 */
#include "simt/cost.h"

enum { MAX_SCALAR_SLICES = 4 };

/* The largest power of two that divides the slices along an axis, whose extent must be known. */
static unsigned most_slices(const struct plan *plan, const struct region *region, unsigned d)
{
    return plan->shape.extent[d]
               ? MIN(1U << __builtin_ctz(d ? plan->slicing.count[d] : region->row_slices), MAX_SLICES)
               : 1;
}

static void choose_by_model(const struct plan *plan, struct region *region, const struct cost_model *model)
{
    /* Scalars have few registers, and no masks to speak of. */
    unsigned limit = plan->slicing.lanes > 1 ? MAX_SLICES : model->branches_on_data ? 1 : MAX_SCALAR_SLICES;
    double best = cycles_per_slice(model, 1, 1);
    for (unsigned down = 1; down <= most_slices(plan, region, 1); down *= 2)
        for (unsigned across = 1; across <= most_slices(plan, region, 0) && across * down <= limit;
             across *= 2) {
            double cycles = cycles_per_slice(model, across, down);
            if (cycles < 0.97 * best) {
                best = cycles;
                region->across = across;
                region->down = down;
            }
        }
}

/* Cuts a pinned number of slices as squarely as the tile allows. */
static void choose_pinned(const struct plan *plan, struct region *region, unsigned slices)
{
    for (unsigned count = 2; count <= MIN(slices, MAX_SLICES); count *= 2) {
        bool can_widen = region->across < most_slices(plan, region, 0),
             can_deepen = region->down < most_slices(plan, region, 1);
        if (can_widen && (region->across <= region->down || !can_deepen))
            region->across *= 2;
        else if (can_deepen)
            region->down *= 2;
    }
}

void choose_wavefronts(struct plan *plan)
{
    const struct ir_kernel *kernel = plan->fn->kernel;
    const struct slicing *slicing = &plan->slicing;
    uint32_t *ready = ARENA_ARRAY(plan->fn->arena, uint32_t, plan->fn->insts.count);
    plan->wastes_lanes = slicing->row_length && 2 * slicing->row_length < slicing->lanes;
    VEC_FOR_EACH (region, plan->regions) {
        if (region->is_uniform)
            continue;
        struct cost_model model = model_region(plan, region, ready);
        if (kernel->observes_wave)
            region->across = kernel->wave_size / slicing->lanes;
        else if (plan->shape.width.slices && !kernel->can_wait)
            choose_pinned(plan, region, plan->shape.width.slices);
        else if (!kernel->can_wait)
            choose_by_model(plan, region, &model);
        double slices = (double)region->row_slices * slicing->count[1] * slicing->count[2];
        plan->cycles += slices * cycles_per_slice(&model, region->across, region->down);
        plan->wastes_lanes |= model.gathers;
    }
}
