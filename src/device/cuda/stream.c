/* A batch of launches. Recording only takes notes, so that it can fail without a trace. */
#include "device/cuda/device.h"

#include "runtime/report.h"

#include <stdlib.h>
#include <string.h>

enum { KERNARG_ALIGNMENT = 256, FAULTS_SIZE = GPU_BATCH_LIMIT * sizeof(uint64_t) };

struct step {
    const struct cuda_variant *variant;
    struct gpu_piece piece;
    uint32_t launch; /* its place in the batch */
    size_t kernarg_at;
};

struct cuda_stream {
    struct cuda_device *device;
    cu_stream stream;
    cu_event
        events[GPU_BATCH_LIMIT + 1]; /* launch i runs between events i and i + 1; each is made when needed */
    struct cuda_mapping exchange;    /* each launch's fault, and then the kernargs */
    struct text steps, kernargs;
    uint32_t launch_count;
};

enum hyrt_status cuda_open_stream(const struct hyrt_agent *agent, struct gpu_stream **opened)
{
    struct cuda_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return HYRT_NO_MEMORY;
    stream->device = cuda_device_of(agent);
    cu_result result = cuda_enter(stream->device);
    if (!result) {
        result = cu.create_stream(&stream->stream, CU_INDEPENDENT_STREAM);
        cuda_leave();
    }
    if (result)
        free(stream);
    else
        *opened = (struct gpu_stream *)stream;
    return cuda_status(result, NULL);
}

void cuda_close_stream(struct gpu_stream *opened)
{
    struct cuda_stream *stream = (struct cuda_stream *)opened;
    if (cuda_enter(stream->device) == CU_OK) {
        for (size_t i = 0; i < COUNT_OF(stream->events) && stream->events[i]; i++)
            cu.destroy_event(stream->events[i]);
        cuda_unmap(&stream->exchange);
        cu.destroy_stream(stream->stream);
        cuda_leave();
    }
    text_free(&stream->steps);
    text_free(&stream->kernargs);
    free(stream);
}

static void cut_to(struct text *bytes, size_t length)
{
    bytes->length = length;
    bytes->failed = false;
}

/* The runtime has checked the group segment, but wavefronts of 64 take some shared memory besides. */
static enum hyrt_status check_shared_size(const struct cuda_device *device, const struct kernel *kernel,
                                          uint32_t size, struct diag *log)
{
    if (size <= device->largest_shared_size)
        return HYRT_OK;
    return report(log, HYRT_OVER_LIMIT, "kernel '%s' needs %u bytes of shared memory, but the limit is %u",
                  kernel->face.name, size, device->largest_shared_size);
}

enum hyrt_status cuda_record(struct gpu_stream *opened, const struct kernel *kernel,
                             const struct launch *launch, uint64_t *finalize_ns, struct diag *log)
{
    static const char padding[KERNARG_ALIGNMENT];
    struct cuda_stream *stream = (struct cuda_stream *)opened;
    struct step step = {.launch = stream->launch_count, .kernarg_at = stream->kernargs.length};
    size_t steps_length = stream->steps.length, kernarg_size = kernel->hsail->abi.kernarg_size;
    enum hyrt_status status = HYRT_OK;

    if (kernarg_size) {
        text_append(&stream->kernargs, launch->kernarg, kernarg_size);
        text_append(&stream->kernargs, padding, -kernarg_size % KERNARG_ALIGNMENT);
    }
    while (!status && gpu_next_piece(&kernel->survey, launch, stream->device->most_groups, &step.piece)) {
        status = cuda_find_variant(kernel, step.piece.shape, &step.variant, finalize_ns, log);
        if (!status)
            status = check_shared_size(stream->device, kernel,
                                       launch->group_size + step.variant->entry.group_at, log);
        text_append(&stream->steps, &step, sizeof step);
        if (stream->steps.failed || stream->kernargs.failed)
            status = HYRT_NO_MEMORY;
    }
    if (status) {
        cut_to(&stream->steps, steps_length);
        cut_to(&stream->kernargs, step.kernarg_at);
    } else {
        stream->launch_count++;
    }
    return status;
}

static cu_result prepare_exchange(struct cuda_stream *stream)
{
    size_t size = FAULTS_SIZE + stream->kernargs.length;
    cu_result result = CU_OK;
    if (stream->exchange.size < size) {
        cuda_unmap(&stream->exchange);
        result =
            cuda_map(&stream->exchange, MAX(2 * size, FAULTS_SIZE + GPU_BATCH_LIMIT * KERNARG_ALIGNMENT));
    }
    if (!result) {
        memset(stream->exchange.memory, 0, FAULTS_SIZE);
        memcpy((char *)stream->exchange.memory + FAULTS_SIZE, text_string(&stream->kernargs),
               stream->kernargs.length);
    }
    return result;
}

static cu_result mark_time(struct cuda_stream *stream, uint32_t index)
{
    cu_event *event = &stream->events[index];
    cu_result result = *event ? CU_OK : cu.create_event(event, 0);
    return result ? result : cu.record_event(*event, stream->stream);
}

static cu_result launch_step(struct cuda_stream *stream, const struct step *step)
{
    const struct ptx_entry *entry = &step->variant->entry;
    const uint32_t *groups = step->piece.group_count;
    struct ptx_launch launch = {.launch = step->piece.launch};
    launch.launch.fault = stream->exchange.address + step->launch * sizeof(uint64_t);
    launch.launch.kernarg = stream->exchange.address + FAULTS_SIZE + step->kernarg_at;
    if (entry->reads_clock) {
        launch.clock_scale = stream->device->clock_scale;
        launch.clock_offset = stream->device->clock_offset;
    }
    void *parameters[] = {&launch, (char *)stream->exchange.memory + FAULTS_SIZE + step->kernarg_at};
    return cu.launch(step->variant->function, groups[0], groups[1], groups[2],
                     gpu_group_items(step->piece.shape), 1, 1, entry->group_at + launch.launch.group_size,
                     stream->stream, parameters, NULL);
}

static cu_result submit(struct cuda_stream *stream)
{
    const struct step *steps = (const struct step *)stream->steps.chars;
    size_t count = stream->steps.length / sizeof *steps;
    cu_result result = prepare_exchange(stream);
    for (size_t i = 0; i < count && !result; i++) {
        if (i == 0 || steps[i].launch != steps[i - 1].launch)
            result = mark_time(stream, steps[i].launch);
        if (!result)
            result = launch_step(stream, &steps[i]);
    }
    return result ? result : mark_time(stream, stream->launch_count);
}

/* Events tell only the time between them, so the first is taken to be at `start_ns`. */
static cu_result collect(struct cuda_stream *stream, uint64_t start_ns, struct gpu_outcome outcomes[])
{
    const uint64_t *faults = stream->exchange.memory;
    cu_result result = CU_OK;
    for (uint32_t i = 0; i < stream->launch_count && !result; i++) {
        float ms = 0;
        result = cu.time_between(&ms, stream->events[i], stream->events[i + 1]);
        outcomes[i] = (struct gpu_outcome){faults[i], start_ns, start_ns + (uint64_t)(1e6 * ms)};
        start_ns = outcomes[i].end_ns;
    }
    return result;
}

enum hyrt_status cuda_run(struct gpu_stream *opened, struct gpu_outcome outcomes[], struct diag *log)
{
    struct cuda_stream *stream = (struct cuda_stream *)opened;
    cu_result result = cuda_enter(stream->device);
    if (!result) {
        uint64_t start_ns = hyrt_now();
        result = submit(stream);
        /* Even after a failure, what has started must end before its memory goes. */
        cu_result ending = cu.wait_for_stream(stream->stream);
        if (ending)
            result = ending;
        if (!result)
            result = collect(stream, start_ns, outcomes);
        cuda_leave();
    }
    cut_to(&stream->steps, 0);
    cut_to(&stream->kernargs, 0);
    stream->launch_count = 0;
    return cuda_status(result, log);
}
