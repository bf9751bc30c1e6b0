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

/* Cuts so many slices as squarely as the tile allows; fewer, if it does not have them. */
static void cut_squarely(const struct plan *plan, struct region *region, unsigned slices)
{
    region->across = region->down = 1;
    for (unsigned count = 2; count <= MIN(slices, MAX_SLICES); count *= 2) {
        bool can_widen = region->across < most_slices(plan, region, 0);
        bool can_deepen = region->down < most_slices(plan, region, 1);
        if (can_widen && (region->across <= region->down || !can_deepen))
            region->across *= 2;
        else if (can_deepen)
            region->down *= 2;
    }
}

/* Changes to the best cut of `least` to `most` slices, if that is clearly better. Returns the cycles. */
static double improve(const struct plan *plan, struct region *region, const struct cost_model *model,
                      unsigned least, unsigned most)
{
    double best = cycles_per_slice(model, region->across, region->down);
    for (unsigned down = 1; down <= most_slices(plan, region, 1); down *= 2)
        for (unsigned across = 1; across <= most_slices(plan, region, 0) && across * down <= most;
             across *= 2) {
            double cycles = cycles_per_slice(model, across, down);
            if (across * down >= least && cycles < 0.97 * best) {
                best = cycles;
                region->across = across;
                region->down = down;
            }
        }
    return best;
}

static double cut_exactly(const struct plan *plan, struct region *region, const struct cost_model *model,
                          unsigned slices)
{
    cut_squarely(plan, region, slices);
    return improve(plan, region, model, region->across * region->down, region->across * region->down);
}

/* Scalars have few registers, and no masks to speak of. */
static unsigned slice_limit(const struct plan *plan, const struct cost_model *model)
{
    if (plan->slicing.lanes > 1)
        return MAX_SLICES;
    return model->branches_on_data ? 1 : MAX_SCALAR_SLICES;
}

/* Half and twice the slices of the region that takes the most time. */
static void find_rivals(struct plan *plan, struct region region, const struct cost_model *model)
{
    unsigned chosen = region.across * region.down;
    double best = cycles_per_slice(model, region.across, region.down);
    const unsigned others[] = {chosen / 2, chosen * 2};
    plan->rivals.count = 0;
    for (unsigned i = 0; i < COUNT_OF(others); i++) {
        double cycles = cut_exactly(plan, &region, model, others[i]);
        if (region.across * region.down == others[i] && others[i] <= slice_limit(plan, model) &&
            cycles < 1.4 * best)
            plan->rivals.widths[plan->rivals.count++] =
                (struct simt_width){(uint8_t)plan->slicing.lanes, (uint8_t)others[i]};
    }
}

void choose_wavefronts(struct plan *plan)
{
    const struct ir_kernel *kernel = plan->fn->kernel;
    const struct slicing *slicing = &plan->slicing;
    uint32_t *ready = ARENA_ARRAY(plan->fn->arena, uint32_t, plan->fn->insts.count);
    bool is_free = !kernel->observes_wave && !kernel->can_wait;
    double longest = 0;
    plan->wastes_lanes = slicing->row_length && 2 * slicing->row_length < slicing->lanes;
    VEC_FOR_EACH (region, plan->regions) {
        if (region->is_uniform)
            continue;
        struct cost_model model = model_region(plan, region, ready);
        if (kernel->observes_wave)
            region->across = kernel->wave_size / slicing->lanes;
        else if (is_free && plan->shape.width.slices)
            cut_exactly(plan, region, &model, plan->shape.width.slices);
        else if (is_free)
            improve(plan, region, &model, 1, slice_limit(plan, &model));
        double slices = (double)region->row_slices * slicing->count[1] * slicing->count[2];
        double cycles = slices * cycles_per_slice(&model, region->across, region->down);
        if (is_free && !plan->shape.width.lanes && cycles > longest)
            find_rivals(plan, *region, &model);
        longest = MAX(longest, cycles);
        plan->cycles += cycles;
        plan->wastes_lanes |= model.gathers;
    }
}
