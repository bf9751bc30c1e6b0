/* A batch of launches is one command buffer, with a barrier and a timestamp between each and the next. */
#include "device/vulkan/vulkan.h"

#include <stdlib.h>
#include <string.h>

enum { FAULT_SIZE = sizeof(uint64_t), STAMP_LIMIT = GPU_BATCH_LIMIT + 1 };

struct gpu_stream {
    struct vulkan_device *device;
    struct submission submission;
    VkQueryPool stamps; /* VK_NULL_HANDLE if the device has no clock */
    uint32_t count;
    struct span storage[GPU_BATCH_LIMIT]; /* a launch's kernarg segment, and at the very end its fault */
};

static char *fault_of(const struct span *storage)
{
    return span_memory(storage) + storage->size - FAULT_SIZE;
}

static void empty_batch(struct gpu_stream *stream)
{
    if (vulkan_enter()) {
        for (uint32_t i = 0; i < stream->count; i++)
            span_free(stream->device, &stream->storage[i]);
        vulkan_leave();
    }
    stream->count = 0;
}

enum hyrt_status vulkan_open_stream(const struct hyrt_agent *agent, struct gpu_stream **stream)
{
    struct vulkan_device *device = vulkan_device_of(agent);
    enum hyrt_status status = vulkan_begin(device, NULL);
    if (status)
        return status;
    struct gpu_stream *made = calloc(1, sizeof *made);
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = STAMP_LIMIT};
    VkResult result = made ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (!result && device->facts.timestamp_bits)
        result = vk.CreateQueryPool(device->handle, &info, NULL, &made->stamps);
    if (result) {
        free(made);
    } else {
        made->device = device;
        *stream = made;
    }
    vulkan_leave();
    return vulkan_status(device, result, NULL);
}

void vulkan_close_stream(struct gpu_stream *stream)
{
    if (vulkan_enter()) {
        submission_free(stream->device, &stream->submission);
        vk.DestroyQueryPool(stream->device->handle, stream->stamps, NULL);
        vulkan_leave();
    }
    empty_batch(stream);
    free(stream);
}

/* ---- Recording ---- */

/* Finds the pipeline of each piece and, given `storage`, dispatches it. A command cannot be taken back, so a
 * first pass without does all that may fail. */
static enum hyrt_status walk_pieces(const struct gpu_stream *stream, const struct kernel *kernel,
                                    const struct launch *launch, const struct span *storage,
                                    uint64_t *finalize_ns, struct diag *log)
{
    const struct vulkan_device *device = stream->device;
    const uint32_t *most_groups = device->facts.properties.limits.maxComputeWorkGroupCount;
    VkCommandBuffer commands = stream->submission.commands;
    for (struct gpu_piece piece = {0}; gpu_next_piece(&kernel->survey, launch, most_groups, &piece);) {
        VkPipeline pipeline;
        enum hyrt_status status =
            vulkan_pipeline(kernel, piece.shape, launch->group_size, &pipeline, finalize_ns, log);
        if (status)
            return status;
        if (!storage)
            continue;
        piece.launch.kernarg = storage->address;
        piece.launch.fault = storage->address + storage->size - FAULT_SIZE;
        vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        vk.CmdPushConstants(commands, device->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof piece.launch,
                            &piece.launch);
        vk.CmdDispatch(commands, piece.group_count[0], piece.group_count[1], piece.group_count[2]);
    }
    return HYRT_OK;
}

static void stamp(const struct gpu_stream *stream)
{
    if (stream->stamps)
        vk.CmdWriteTimestamp(stream->submission.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                             stream->stamps, stream->count);
}

static VkResult begin_batch(struct gpu_stream *stream)
{
    VkResult result = submission_begin(stream->device, &stream->submission);
    if (!result && stream->stamps) {
        vk.CmdResetQueryPool(stream->submission.commands, stream->stamps, 0, STAMP_LIMIT);
        stamp(stream);
    }
    return result;
}

static void follow_earlier_launches(const struct gpu_stream *stream)
{
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    vk.CmdPipelineBarrier(stream->submission.commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                          VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
}

/* Sets aside the launch's storage, and makes the command buffer ready for it. */
static VkResult make_room(struct gpu_stream *stream, const void *kernarg, uint32_t kernarg_size)
{
    struct span *storage = &stream->storage[stream->count];
    VkResult result = span_allocate(stream->device, MEMORY_FOR_LAUNCHES, kernarg_size + FAULT_SIZE, storage);
    if (result)
        return result;
    if (kernarg && kernarg_size)
        memcpy(span_memory(storage), kernarg, kernarg_size);
    memset(fault_of(storage), 0, FAULT_SIZE);
    if (stream->count)
        follow_earlier_launches(stream);
    else if ((result = begin_batch(stream)))
        span_free(stream->device, storage);
    return result;
}

enum hyrt_status vulkan_record(struct gpu_stream *stream, const struct kernel *kernel,
                               const struct launch *launch, uint64_t *finalize_ns, struct diag *log)
{
    enum hyrt_status status = vulkan_begin(stream->device, log);
    if (status)
        return status;
    status = walk_pieces(stream, kernel, launch, NULL, finalize_ns, log);
    if (!status)
        status = vulkan_status(stream->device,
                               make_room(stream, launch->kernarg, kernel->face.abi->kernarg_size), log);
    if (!status) {
        walk_pieces(stream, kernel, launch, &stream->storage[stream->count++], finalize_ns, log);
        stamp(stream);
    }
    vulkan_leave();
    return status;
}

/* ---- Running ---- */

/* The launches have run, so a lack of memory here only leaves them without times. */
static VkResult read_times(const struct gpu_stream *stream, struct gpu_outcome outcomes[])
{
    const struct vulkan_facts *facts = &stream->device->facts;
    uint64_t ticks[STAMP_LIMIT], mask = low_bits(facts->timestamp_bits);
    VkResult result =
        vk.GetQueryPoolResults(stream->device->handle, stream->stamps, 0, stream->count + 1, sizeof ticks,
                               ticks, sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    if (result)
        return vulkan_lacks_memory(result) ? VK_SUCCESS : result;
    /* The counter may wrap within a batch. */
    long double period = facts->properties.limits.timestampPeriod;
    uint64_t now = (uint64_t)((long double)(ticks[0] & mask) * period);
    for (uint32_t i = 0; i < stream->count; i++) {
        outcomes[i].start_ns = now;
        now += (uint64_t)((long double)((ticks[i + 1] - ticks[i]) & mask) * period);
        outcomes[i].end_ns = now;
    }
    return VK_SUCCESS;
}

static VkResult run_batch(struct gpu_stream *stream, struct gpu_outcome outcomes[])
{
    VkResult result = submission_run(stream->device, &stream->submission);
    if (result)
        return result;
    for (uint32_t i = 0; i < stream->count; i++)
        memcpy(&outcomes[i].fault, fault_of(&stream->storage[i]), FAULT_SIZE);
    return stream->stamps ? read_times(stream, outcomes) : VK_SUCCESS;
}

enum hyrt_status vulkan_run(struct gpu_stream *stream, struct gpu_outcome outcomes[], struct diag *log)
{
    if (!stream->count)
        return HYRT_OK;
    memset(outcomes, 0, stream->count * sizeof *outcomes);
    enum hyrt_status status = vulkan_begin(stream->device, log);
    if (!status) {
        status = vulkan_status(stream->device, run_batch(stream, outcomes), log);
        vulkan_leave();
    }
    empty_batch(stream);
    return status;
}
