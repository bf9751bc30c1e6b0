#include "ir/cfg.h"
#include "ir/structure.h"
#include "simt/plan.h"

static bool analyse(struct plan *plan, const struct ir_func *lifted, unsigned lanes)
{
    if (!specialize(plan, lifted, lanes))
        return false;
    find_regions(plan);
    analyse_divergence(plan);
    if (simplify_loops(plan))
        analyse_divergence(plan);
    analyse_addresses(plan);
    bundle_accesses(plan);
    find_needed_values(plan);
    return true;
}

static bool make_plan(struct plan *plan, struct ir_func *lifted)
{
    const struct ir_kernel *kernel = lifted->kernel;
    unsigned lanes = plan->machine.lanes, pinned = plan->shape.width.lanes;
    /* Alone, a work-item may even wait for a lock that its neighbour would hold in the same wavefront. */
    if (!kernel->observes_wave && (pinned == 1 || kernel->can_wait))
        lanes = 1;
    if (!analyse(plan, lifted, lanes))
        return false;
    if (lanes > 1 && !pinned && !kernel->observes_wave && prefers_one_lane(plan) &&
        !analyse(plan, lifted, lanes = 1))
        return false;
    if (barriers_are_uniform(plan))
        return true;
    yield_at_barriers(lifted);
    return analyse(plan, lifted, lanes);
}

struct simt_program simt_lower(struct ir_func *lifted, struct simt_machine machine, struct simt_shape shape,
                               struct simt_observer observer, struct diag *diag)
{
    struct simt_program failure = {0};
    struct plan plan = {.machine = machine, .shape = shape};
    ir_make_reducible(lifted);
    if (!make_plan(&plan, lifted)) {
        diag_error(diag, lifted->kernel->locs.items[1],
                   "branches and loops in kernel '%s' nest past the limit of %d", lifted->kernel->name,
                   IR_MAX_NESTING);
        return failure;
    }
    if (!observer.see(observer.context, "structuring", plan.fn))
        return failure;

    assign_slots(&plan);
    find_coverage(&plan);
    choose_wavefronts(&plan);
    place_private_memory(&plan);
    struct ir_func *wide = widen(&plan);
    ir_clean(wide);
    return observer.see(observer.context, "widening", wide) ? (struct simt_program){wide, plan.frame_size}
                                                            : failure;
}
