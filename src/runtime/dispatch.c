/* From a range and arguments to a kernel dispatch packet. */
#include "runtime/lookout.h"
#include "runtime/queue.h"
#include "runtime/report.h"

#include <inttypes.h>
#include <string.h>

enum { GROUP_ARG_ALIGNMENT = 128 /* of a double16 */, DEFAULT_GROUP_ITEMS = 256 };

static enum hyrt_status check_group(const struct hyrt_agent *agent, const struct hyrt_kernel *kernel,
                                    const uint64_t group[3], struct diag *log)
{
    const uint32_t *required = kernel->abi->required_group;
    uint64_t items = 1;
    for (int d = 0; d < 3; d++) {
        if (group[d] == 0 || group[d] > agent->max_group_items ||
            (items *= group[d]) > agent->max_group_items)
            return report(log, HYRT_BAD_GROUP,
                          "a work-group must have from 1 to %u work-items, not %" PRIu64 " x %" PRIu64
                          " x %" PRIu64,
                          agent->max_group_items, group[0], group[1], group[2]);
        if (required[0] && required[d] != group[d])
            return report(log, HYRT_BAD_GROUP, "kernel '%s' requires work-groups of %u x %u x %u",
                          kernel->name, required[0], required[1], required[2]);
    }
    return HYRT_OK;
}

static enum hyrt_status check_use(const struct hyrt_agent *agent, const struct hyrt_kernel *kernel,
                                  const uint32_t grid[3], uint64_t group_size, struct diag *log)
{
    uint64_t items;
    if (kernel->executable->agent != agent)
        return report(log, HYRT_BAD_ARGUMENT, "kernel '%s' was built for another device", kernel->name);
    if (kernel->refusal)
        return hyrt_kernel_check(kernel, log);
    if (__builtin_mul_overflow((uint64_t)grid[0] * grid[1], grid[2], &items) || items > INT64_MAX)
        return report(log, HYRT_BAD_GRID, "a grid must have fewer than 2^63 work-items");
    if (group_size > agent->max_group_size)
        return report(log, HYRT_OVER_LIMIT,
                      "kernel '%s' needs %" PRIu64 " bytes of local memory, but the limit is %u",
                      kernel->name, group_size, agent->max_group_size);
    return HYRT_OK;
}

bool dispatch_is_empty(const struct aql_dispatch *packet)
{
    for (unsigned d = 0; d < (packet->setup & AQL_DIMENSIONS_MASK); d++)
        if (!packet->grid[d])
            return true;
    return false;
}

static enum hyrt_status check_controls(const struct hyrt_kernel *kernel, const struct dispatch_shape *shape,
                                       struct diag *log)
{
    const char *broken = controls_broken_by(&kernel->abi->controls, shape);
    return broken ? report(log, HYRT_BAD_GRID, "this dispatch breaks the '%s' of kernel '%s'", broken,
                           kernel->name)
                  : HYRT_OK;
}

enum hyrt_status dispatch_check(const struct hyrt_agent *agent, const struct aql_dispatch *packet,
                                struct diag *log)
{
    const struct hyrt_kernel *kernel = packet->kernel;
    struct dispatch_shape shape = {.dimensions = packet->setup & AQL_DIMENSIONS_MASK};
    if (!kernel)
        return report(log, HYRT_BAD_PACKET, "a dispatch packet needs a kernel");
    if (!shape.dimensions)
        return report(log, HYRT_BAD_GRID, "a grid has 1 to 3 dimensions, not 0");
    if (dispatch_is_empty(packet))
        return HYRT_OK;
    if (packet->private_size > agent->max_private_size)
        return report(log, HYRT_OVER_LIMIT,
                      "a dispatch asks for %u bytes of private memory, but the limit is %u",
                      packet->private_size, agent->max_private_size);
    uint32_t grid[3], group_size = MAX(packet->group_size, kernel->group_size);
    for (unsigned d = 0; d < 3; d++) {
        shape.group[d] = d < shape.dimensions ? packet->group[d] : 1;
        shape.grid[d] = grid[d] = d < shape.dimensions ? packet->grid[d] : 1;
    }
    shape.dynamic_group_size = group_size - kernel->group_size;
    enum hyrt_status status = check_group(agent, kernel, shape.group, log);
    if (!status)
        status = check_use(agent, kernel, grid, group_size, log);
    if (!status && kernel->abi->arg_count && !packet->kernarg)
        status = report(log, HYRT_BAD_PACKET, "the dispatch of kernel '%s' has no arguments", kernel->name);
    return status ? status : check_controls(kernel, &shape, log);
}

void launch_from_packet(struct launch *launch, const struct aql_dispatch *packet, uint64_t packet_id)
{
    const struct hyrt_executable *executable = packet->kernel->executable;
    *launch = (struct launch){
        .kernarg = packet->kernarg,
        .data = executable->data,
        .packet_id = packet_id,
        .completion_signal = (uintptr_t)packet->completion,
        .dimensions = packet->setup & AQL_DIMENSIONS_MASK,
        .group_size = MAX(packet->group_size, packet->kernel->group_size),
        .private_size = MAX(packet->private_size, packet->kernel->private_size),
        .cache_size = executable->agent->cache_size,
        .unit_count = executable->agent->unit_count,
    };
    for (uint32_t d = 0; d < 3; d++) {
        launch->grid[d] = d < launch->dimensions ? packet->grid[d] : 1;
        launch->group[d] = d < launch->dimensions ? packet->group[d] : 1;
        launch->group_count[d] = (launch->grid[d] - 1) / launch->group[d] + 1;
    }
}

bool dispatch_post(struct dispatch *dispatch)
{
    const struct kernel_survey *survey = &dispatch->kernel->survey;
    struct job *job = &dispatch->job;
    job->is_ordered = survey->can_wait;
    job->polls = survey->polls;
    dispatch->launch.idle_flag = pool_idle_flag();
    if (!survey->polls && !(survey->can_wait && survey->changes_signals))
        return pool_post(job);
    /* It may be waiting for this very thread, or for what only the lookout would notice. */
    if (lookout_start() && pool_try_post(job))
        return true;
    dispatch->status = report(&dispatch->log, HYRT_NO_MEMORY,
                              "kernel '%s' may wait for other threads, and none can be started",
                              dispatch->kernel->face.name);
    return false;
}

/* The largest divisor up to `limit`, and if there is one, the largest that fills whole wavefronts. */
static uint32_t best_divisor(uint32_t extent, uint32_t limit, uint32_t wave_size)
{
    if (extent <= limit)
        return MAX(extent, 1);
    if (extent % wave_size == 0 && wave_size <= limit && wave_size > 1)
        return wave_size * best_divisor(extent / wave_size, limit / wave_size, 1);
    while (limit > 1 && extent % limit)
        limit--;
    return limit;
}

static void choose_group(const struct hyrt_kernel *kernel, const uint32_t grid[3], uint64_t group[3])
{
    const uint32_t *required = kernel->abi->required_group;
    uint32_t room = MIN(DEFAULT_GROUP_ITEMS, kernel->executable->agent->max_group_items);
    for (int d = 0; d < 3; d++) {
        group[d] = required[0] ? required[d] : best_divisor(grid[d], room, d ? 1 : MAX(kernel->wave_size, 1));
        room = MAX(room / MAX(group[d], 1), 1);
    }
}

static enum hyrt_status set_range(struct aql_dispatch *packet, const struct hyrt_range *range,
                                  struct diag *log)
{
    if (range->dimensions < 1 || range->dimensions > 3)
        return report(log, HYRT_BAD_GRID, "a grid has 1 to 3 dimensions, not %u", range->dimensions);
    uint64_t group[3];
    bool has_group = false;
    for (uint32_t d = 0; d < 3; d++) {
        bool is_used = d < range->dimensions;
        if (is_used && range->grid[d] > UINT32_MAX)
            return report(log, HYRT_BAD_GRID,
                          "a grid must have fewer than 2^32 work-items in each dimension");
        packet->grid[d] = is_used ? (uint32_t)range->grid[d] : 1;
        group[d] = is_used ? range->group[d] : 1;
        has_group |= is_used && group[d];
    }
    if (!has_group)
        choose_group(packet->kernel, packet->grid, group);
    for (int d = 0; d < 3; d++)
        packet->group[d] = (uint16_t)group[d];
    packet->setup = (uint16_t)range->dimensions;
    return check_group(packet->kernel->executable->agent, packet->kernel, group, log);
}

/* Returns the offset of a dynamic part of group memory. An absurd size stays absurd, and does not wrap. */
static uint64_t reserve_group(uint64_t *end, size_t size)
{
    uint64_t offset = round_up(*end, GROUP_ARG_ALIGNMENT);
    *end = offset + MIN(size, UINT32_MAX);
    return offset;
}

static bool is_group_arg(const struct kernel_abi *abi, uint32_t index, const struct hyrt_arg *args)
{
    const struct kernel_arg *formal = &abi->args[index];
    return formal->kind == ARG_GROUP ||
           (!abi->is_described && formal->size == sizeof(uint32_t) && args[index].group_size);
}

uint64_t hyrt_kernel_group_size(const struct hyrt_kernel *kernel, const struct hyrt_arg *args)
{
    uint64_t end = kernel->group_size;
    for (uint32_t i = 0; i < kernel->abi->visible_count; i++)
        if (is_group_arg(kernel->abi, i, args))
            reserve_group(&end, args[i].group_size);
    return end;
}

unsigned argument_access(const struct kernel *kernel, const struct kernel_arg *formal, uint32_t slot)
{
    const struct gpu_demands *demands = &kernel->survey.demands;
    if (formal->kind == ARG_CONSTANT || formal->variable->type == BRIG_TYPE_ROIMG)
        return HYRT_READ;
    bool is_traced = demands->is_known && slot / 8 < DEMANDS_WORD_COUNT;
    bool is_written = is_traced && demands->written_words >> slot / 8 & 1;
    if (!is_traced || demands->writes_elsewhere)
        is_written |= !(formal->qualifiers & ARG_IS_CONST);
    return is_written ? HYRT_READ | HYRT_WRITE : HYRT_READ;
}

static void write_address(struct command *command, const struct kernel *kernel,
                          const struct kernel_arg *formal, const struct hyrt_arg *arg)
{
    if (command->is_for_device || arg->buffer->root->is_roaming) {
        unsigned access = arg->is_read_only ? HYRT_READ : argument_access(kernel, formal, formal->offset);
        command_use(command, &(struct hyrt_use){arg->buffer, arg->offset, arg->size, access})->slot =
            formal->offset;
    } else {
        command_keep(command, arg->buffer);
    }
    char *slot = (char *)command->payload + formal->offset;
    if (formal->size == sizeof(void *))
        memcpy(slot, (const void *)&arg->buffer->memory, sizeof(void *));
    else if (arg->bytes)
        memcpy(slot, arg->bytes, formal->size);
}

static void write_kernarg(struct command *command, const struct hyrt_kernel *kernel,
                          const struct hyrt_range *range, const struct hyrt_arg *args)
{
    const struct kernel_abi *abi = kernel->abi;
    uint64_t group_end = kernel->group_size;
    memset(command->payload, 0, abi->kernarg_size);
    for (uint32_t i = 0; i < abi->arg_count; i++) {
        const struct kernel_arg *formal = &abi->args[i];
        char *slot = (char *)command->payload + formal->offset;
        if (formal->kind == ARG_GLOBAL_OFFSET) {
            memcpy(slot, range->offset, range->dimensions * sizeof *range->offset);
        } else if (formal->kind == ARG_PRINTF_BUFFER) {
            command->printf_argument = slot;
        } else if (is_group_arg(abi, i, args)) {
            uint32_t offset = (uint32_t)reserve_group(&group_end, args[i].group_size);
            memcpy(slot, &offset, sizeof offset);
        } else if (args[i].buffer && formal->size >= sizeof(void *)) {
            write_address(command, (const struct kernel *)kernel, formal, &args[i]);
        } else if (args[i].bytes) {
            memcpy(slot, args[i].bytes, formal->size);
        }
    }
}

enum hyrt_status hyrt_enqueue_kernel(struct hyrt_queue *queue, const struct hyrt_kernel *kernel,
                                     const struct hyrt_range *range, const struct hyrt_arg *args,
                                     struct hyrt_task *task, struct diag *log)
{
    uint64_t group_size = hyrt_kernel_group_size(kernel, args);
    struct aql_dispatch packet = {
        .header = AQL_KERNEL_DISPATCH,
        .private_size = kernel->private_size,
        .group_size = (uint32_t)group_size,
        .kernel = kernel,
    };
    enum hyrt_status status = set_range(&packet, range, log);
    if (!status)
        status = check_use(queue_agent(queue), kernel, packet.grid, group_size, log);
    if (status)
        return status;

    const struct kernel_abi *abi = kernel->abi;
    size_t args_size = kernel->executable->checks ? abi->visible_count * sizeof *args : 0;
    size_t args_at = round_up(abi->kernarg_size, _Alignof(struct hyrt_arg));
    struct command *command = command_create(abi->visible_count, args_at + args_size,
                                             MAX(abi->kernarg_alignment, _Alignof(struct hyrt_arg)));
    if (command) {
        if (args_size)
            command->args = memcpy((char *)command->payload + args_at, args, args_size);
        command->is_for_device = kernel->executable->agent->kind == HYRT_AGENT_GPU;
        write_kernarg(command, kernel, range, args);
        packet.kernarg = command->payload;
        command->packet.dispatch = packet;
        command->executable = kernel->executable;
        hyrt_executable_retain(kernel->executable);
    }
    status = command_submit(queue, command, task);
    return status ? report(log, status, "%s", hyrt_status_text(status)) : HYRT_OK;
}
