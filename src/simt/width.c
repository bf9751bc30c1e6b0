/* How many slices run side by side in each region.
 *
 * More slices hide latency, spread a loop's overhead, and share what does not depend on their place: a
 * load whose address knows no row serves them all. They also need more registers, make more code, and in
 * a divergent loop wait longer for the slowest lane. The cost model weighs these up.
 *
 * Needs: needed values, slots, coverage.
 */
#include "simt/cost.h"

/* The largest power of two that divides the slices along an axis, whose extent must be known. */
static unsigned most_slices(const struct plan *plan, const struct region *region, unsigned d)
{
    return plan->shape.extent[d]
               ? MIN(1U << __builtin_ctz(d ? plan->slicing.count[d] : region->row_slices), MAX_SLICES)
               : 1;
}

static void choose_by_model(const struct plan *plan, struct region *region, uint32_t *ready)
{
    struct cost_model m = model_region(plan, region, ready);
    double best = cycles_per_slice(&m, 1, 1);
    for (unsigned down = 1; down <= most_slices(plan, region, 1); down *= 2)
        for (unsigned across = 1; across <= most_slices(plan, region, 0) && across * down <= MAX_SLICES;
             across *= 2) {
            double cycles = cycles_per_slice(&m, across, down);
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
    uint32_t *ready = ARENA_ARRAY(plan->fn->arena, uint32_t, plan->fn->insts.count);
    VEC_FOR_EACH (region, plan->regions) {
        if (region->is_uniform)
            continue;
        if (kernel->observes_wave)
            region->across = kernel->wave_size / plan->slicing.lanes;
        else if (plan->shape.width.slices && !kernel->can_wait)
            choose_pinned(plan, region, plan->shape.width.slices);
        else if (plan->slicing.lanes > 1)
            choose_by_model(plan, region, ready);
    }
}

/* Vectors lose where most of the work is gathers in a loop that the lanes leave at different times. */
bool prefers_one_lane(const struct plan *plan)
{
    const struct ir_func *fn = plan->fn;
    double vector_work = 0, scalar_work = 0;
    uint32_t divergent_until = 0;
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        if (is_loop_header(block) && plan->values[ir_block_at(fn, block->latch)->condition].is_loaded)
            divergent_until = MAX(divergent_until, block->latch + 1);
        double frequency = (double)(UINT64_C(1) << 4 * MIN(block->loop_depth, 8));
        VEC_FOR_EACH (ref, block->insts)
            if (plan->values[*ref].is_needed || is_derived(plan, *ref)) {
                vector_work +=
                    frequency * work_of(plan, *ref) * (b < divergent_until ? 3 : 1) / plan->slicing.lanes;
                scalar_work += frequency * (plan->values[*ref].address ? 2 : MIN(work_of(plan, *ref), 4));
            }
    }
    uint64_t items = plan->slicing.row_length ? plan->slicing.row_length : plan->shape.tile[0];
    return scalar_work * (double)items < vector_work * plan->slicing.count[0] * plan->slicing.lanes;
}
