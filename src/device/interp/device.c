/* The interpreter as a device: each piece of a job is one work-group. */
#include "runtime/device.h"

#include "device/devices.h"
#include "device/interp/interp.h"
#include "ir/lift.h"
#include "runtime/float_mode.h"

enum { LONGEST_RUN = 64 }; /* groups between looks at whether the launch has been stopped */

struct interp_kernel {
    const struct ir_func *fn;
};

static bool load(struct kernel *kernel, struct diag *diag)
{
    struct hyrt_executable *executable = kernel->face.executable;
    struct interp_kernel *state = kernel->state;
    struct lift_options options = {.checks.kinds = executable->checks};
    state->fn = ir_lift(&executable->arena, executable->program, kernel->hsail, options, diag);
    if (state->fn && executable->checks)
        kernel->checked = state->fn->kernel;
    return state->fn != NULL;
}

static void run_groups(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    struct dispatch *dispatch = (struct dispatch *)job;
    const struct interp_kernel *state = dispatch->kernel->state;
    float_mode host = float_mode_enter();
    for (uint64_t done = 0; done < count && !dispatch->status && !dispatch->launch.fault; done += LONGEST_RUN)
        if (!interp_run_groups(state->fn, &dispatch->launch, unit, first + done,
                               MIN(count - done, LONGEST_RUN)))
            dispatch->status = HYRT_NO_MEMORY;
    float_mode_leave(host);
}

static bool start(struct dispatch *dispatch)
{
    const uint32_t *groups = dispatch->launch.group_count;
    dispatch->job.run = run_groups;
    dispatch->job.count = (uint64_t)groups[0] * groups[1] * groups[2];
    if (dispatch_post(dispatch))
        return true;
    check_for_fault(dispatch);
    return false;
}

void interp_open(struct hyrt_agent *agent)
{
    static const struct device_ops ops = {
        .kernel_state_size = sizeof(struct interp_kernel),
        .load = load,
        .start = start,
        .finished = check_for_fault,
    };
    agent->id = "interp";
    agent->target = "interpreter";
    agent->vector_bytes = 16;
    agent->ops = &ops;
}
