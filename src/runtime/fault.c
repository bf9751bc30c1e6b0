#include "runtime/device.h"

#include "ir/lift.h"

struct inquiry {
    struct arena arena;
    struct dispatch *dispatch;
};

/* Faults are rare, so the kernel is lifted again for its lines instead of keeping them. */
static void describe(void *context)
{
    struct inquiry *inquiry = context;
    struct dispatch *dispatch = inquiry->dispatch;
    const struct hyrt_executable *executable = dispatch->kernel->face.executable;
    struct lift_options options = {.wave_size = executable->agent->wave_size,
                                   .schedules_itself = executable->agent->ops->gpu != NULL};
    const struct ir_func *fn =
        ir_lift(&inquiry->arena, executable->program, dispatch->kernel->hsail, options, &dispatch->log);
    if (fn)
        ir_describe_fault(fn->kernel, dispatch->launch.fault, &dispatch->log);
}

void check_for_fault(struct dispatch *dispatch)
{
    if (!atomic_load_explicit(&dispatch->launch.fault, memory_order_relaxed))
        return;
    struct inquiry inquiry = {.dispatch = dispatch};
    arena_try(&inquiry.arena, describe, &inquiry);
    arena_free(&inquiry.arena);
    dispatch->status = HYRT_KERNEL_FAILED;
    dispatch->launch.fault = 0;
}
