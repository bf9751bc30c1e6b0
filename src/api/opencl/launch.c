/* Launching a kernel. Unless the call involves events, this allocates nothing and takes no lock. */
#include "api/opencl/kernel.h"
#include "api/opencl/queue.h"

/* The runtime checks the size of the grid and of the whole group; these are OpenCL's further rules. */
static cl_int read_range(struct hyrt_range *range, const struct hyrt_agent *agent,
                         const struct kernel_abi *abi, const size_t *offset, const size_t *global,
                         const size_t *local)
{
    if (range->dimensions < 1 || range->dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    if (!global) /* an empty grid, since OpenCL 2.1 */
        return CL_SUCCESS;
    for (uint32_t d = 0; d < range->dimensions; d++) {
        range->grid[d] = global[d];
        range->group[d] = local ? local[d] : abi->required_group[d];
        range->offset[d] = offset ? offset[d] : 0;
        if (range->offset[d] > SIZE_MAX - global[d])
            return CL_INVALID_GLOBAL_OFFSET;
        if (range->group[d] > agent->max_group_items)
            return CL_INVALID_WORK_ITEM_SIZE;
        if (local && !local[d])
            return CL_INVALID_WORK_GROUP_SIZE;
        if (range->group[d] && !abi->allows_partial_groups && global[d] % range->group[d])
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    return CL_SUCCESS;
}

static cl_int launch(struct command *command, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local)
{
    cl_command_queue queue = command->queue;
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->program->context != queue->context)
        return CL_INVALID_CONTEXT;
    const struct hyrt_kernel *code = kernel->on_device[queue->device_index];
    if (!code)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (code->refusal) {
        context_report(queue->context, code->refusal);
        return CL_INVALID_PROGRAM_EXECUTABLE;
    }
    if (kernel->unset_count)
        return CL_INVALID_KERNEL_ARGS;

    struct hyrt_range range = {.dimensions = dimensions};
    cl_int error = read_range(&range, queue->device->agent, code->abi, offset, global, local);
    if (!error)
        error = command_begin(command);
    if (error)
        return error;

    struct diag log = {0};
    enum hyrt_status status =
        hyrt_enqueue_kernel(queue->packets, code, &range, kernel->args, command->task, &log);
    if (status != HYRT_OK) {
        context_report(queue->context, diag_string(&log));
        diag_free(&log);
    }
    return command_end(command, status);
}

cl_int icdEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                               const size_t *offset, const size_t *global, const size_t *local,
                               cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return launch(&COMMAND(queue, CL_COMMAND_NDRANGE_KERNEL, wait_count, waits, event), kernel, dimensions,
                  offset, global, local);
}

cl_int icdEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *waits,
                      cl_event *event)
{
    const size_t one = 1;
    return launch(&COMMAND(queue, CL_COMMAND_TASK, wait_count, waits, event), kernel, 1, NULL, &one, &one);
}
