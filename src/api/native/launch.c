/* From a grid of blocks and a list of arguments to a dispatch. */
#include "api/native/native.h"

#include <inttypes.h>
#include <stdlib.h>

static bool check_count(struct call call, const struct hyrt_kernel *kernel, size_t count)
{
    const struct kernel_abi *abi = kernel->abi;
    if (count == abi->visible_count)
        return true;
    struct text list = {0};
    for (uint32_t i = 0; i < abi->visible_count; i++) {
        text_puts(&list, i ? ", " : "");
        parameter_print(&list, &abi->args[i]);
    }
    call_fail(call, HY_BAD_ARGUMENT, "kernel '%s' takes %u argument%s (%s), but the launch has %zu",
              kernel->name, abi->visible_count, abi->visible_count == 1 ? "" : "s", text_string(&list),
              count);
    text_free(&list);
    return false;
}

static bool set_range(struct call call, const struct hy_grid_size *grid, const struct hy_block_size *block,
                      struct hyrt_range *range)
{
    *range = (struct hyrt_range){.dimensions = 1};
    for (uint32_t d = 0; d < 3; d++) {
        int64_t extent = grid->extent[d], threads = block->extent[d];
        if (threads < 1)
            return call_fail(call, HY_BAD_LAUNCH, "the block has %" PRId64 " threads along %c", threads,
                             "xyz"[d]);
        if (extent < 0)
            return call_fail(call, HY_BAD_LAUNCH, "the grid's extent along %c is %" PRId64, "xyz"[d], extent);
        uint64_t blocks =
            grid->counts_threads ? divide_up((uint64_t)extent, (uint64_t)threads) : (uint64_t)extent;
        range->group[d] = (uint64_t)threads;
        if (__builtin_mul_overflow(blocks, range->group[d], &range->grid[d]))
            range->grid[d] = UINT64_MAX; /* which the runtime refuses */
        if (range->grid[d] != 1 || threads != 1)
            range->dimensions = d + 1;
    }
    return true;
}

/* `values` has room for the arguments, and after them for a kernarg segment. */
static bool bind_arguments(struct work *work, const struct hyrt_kernel *kernel, const hy_arg *args,
                           struct hyrt_arg *values)
{
    const struct kernel_abi *abi = kernel->abi;
    char *bytes = (char *)(values + abi->visible_count);
    for (uint32_t i = 0; i < abi->visible_count; i++)
        if (!argument_bind(work, kernel, i, &args[i], &values[i], bytes + abi->args[i].offset))
            return false;
    return true;
}

void hy_enqueue_launch(hy_context context, hy_function function, struct hy_grid_size grid,
                       struct hy_block_size block, const hy_arg *args, size_t count, struct hy_site site)
{
    struct call call = call_begin(context, site);
    const struct function *target = HANDLE_TARGET(function, site);
    if (!target)
        call_fail_empty(call, "function");
    struct hyrt_range range;
    if (!target || !call_may_enqueue(call) || !check_count(call, target->kernel, count) ||
        !set_range(call, &grid, &block, &range))
        return;

    const struct hyrt_kernel *kernel = target->kernel;
    struct work *work = work_create(call);
    if (!work)
        return;
    struct hyrt_arg *values = calloc(1, count * sizeof *values + kernel->abi->kernarg_size + 1);
    if (!values)
        work_enqueued(work, HYRT_NO_MEMORY);
    else if (!bind_arguments(work, kernel, args, values))
        work_destroy(work);
    else
        work_enqueued(
            work, hyrt_enqueue_kernel(call.stream->queue, kernel, &range, values, &work->task, &work->log));
    free(values);
}
