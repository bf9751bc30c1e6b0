#include "fake_gpu.h"

#include "device/interp/interp.h"
#include "ir/lift.h"
#include "runtime/gpu.h"

#include <stdlib.h>
#include <string.h>

enum { CONGRUENCE = 256, KERNARG_LIMIT = 256 };

struct fake_gpu fake_gpus[FAKE_COUNT];

struct gpu_stream {
    struct fake_gpu *gpu;
    uint32_t count;
    struct recorded {
        const struct ir_func *fn;
        struct launch launch;
        _Alignas(16) char kernarg[KERNARG_LIMIT];
    } launches[GPU_BATCH_LIMIT];
};

static struct fake_gpu *gpu_of(const struct hyrt_agent *agent)
{
    return (struct fake_gpu *)agent;
}

static enum hyrt_status attach(const struct hyrt_agent *agent, void *memory, size_t size,
                               struct gpu_block *block)
{
    struct fake_gpu *gpu = gpu_of(agent);
    if (gpu->attach_failure)
        return gpu->attach_failure;
    *block = (struct gpu_block){(uintptr_t)memory, gpu->shares_memory, NULL};
    if (!gpu->shares_memory) {
        size_t skipped = (uintptr_t)memory % CONGRUENCE;
        if (posix_memalign(&block->handle, CONGRUENCE, skipped + size))
            return HYRT_NO_MEMORY;
        block->address = (uintptr_t)memset((char *)block->handle + skipped, 0xcd, size);
    }
    gpu->blocks++;
    return HYRT_OK;
}

static void detach(const struct hyrt_agent *agent, struct gpu_block *block)
{
    free(block->handle);
    gpu_of(agent)->blocks--;
}

static enum hyrt_status upload(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                               const void *from, size_t size)
{
    memcpy((char *)(uintptr_t)block->address + offset, from, size);
    gpu_of(agent)->uploaded += size;
    return HYRT_OK;
}

static enum hyrt_status download(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                                 void *to, size_t size)
{
    if (gpu_of(agent)->download_failure)
        return gpu_of(agent)->download_failure;
    memcpy(to, (const char *)(uintptr_t)block->address + offset, size);
    gpu_of(agent)->downloaded += size;
    return HYRT_OK;
}

static enum hyrt_status open_stream(const struct hyrt_agent *agent, struct gpu_stream **stream)
{
    if (!(*stream = calloc(1, sizeof **stream)))
        return HYRT_NO_MEMORY;
    (*stream)->gpu = gpu_of(agent);
    return HYRT_OK;
}

static void close_stream(struct gpu_stream *stream)
{
    free(stream);
}

static enum hyrt_status record(struct gpu_stream *stream, const struct kernel *kernel,
                               const struct launch *launch, uint64_t *finalize_ns, struct diag *log)
{
    (void)log;
    *finalize_ns = 0;
    struct recorded *recorded = &stream->launches[stream->count++];
    recorded->fn = *(const struct ir_func **)kernel->state;
    memcpy(&recorded->launch, launch, sizeof *launch);
    if (kernel->face.abi->kernarg_size)
        recorded->launch.kernarg = memcpy(recorded->kernarg, launch->kernarg, kernel->face.abi->kernarg_size);
    return HYRT_OK;
}

static enum hyrt_status run(struct gpu_stream *stream, struct gpu_outcome outcomes[], struct diag *log)
{
    (void)log;
    struct fake_gpu *gpu = stream->gpu;
    uint32_t count = stream->count;
    stream->count = 0;
    gpu->batches++;
    hyrt_signal_wait(&gpu->gate, HYRT_EQUAL, 0, HYRT_FOREVER);
    if (gpu->run_failure)
        return gpu->run_failure;
    for (uint32_t i = 0; i < count; i++) {
        const struct launch *launch = &stream->launches[i].launch;
        if (!interp_run_groups(stream->launches[i].fn, launch, 0, 0,
                               (uint64_t)launch->group_count[0] * launch->group_count[1] *
                                   launch->group_count[2]))
            return HYRT_NO_MEMORY;
        uint64_t start = FAKE_LAUNCH_NS * ++gpu->launches;
        outcomes[i] = (struct gpu_outcome){launch->fault, start, start + FAKE_LAUNCH_NS};
    }
    return HYRT_OK;
}

static bool load(struct kernel *kernel, struct diag *diag)
{
    struct hyrt_executable *executable = kernel->face.executable;
    struct lift_options options = {.wave_size = executable->agent->wave_size, .schedules_itself = true};
    const struct ir_func *fn = ir_lift(&executable->arena, executable->program, kernel->hsail, options, diag);
    *(const struct ir_func **)kernel->state = fn;
    return fn != NULL;
}

static uint32_t list(struct gpu_candidate candidates[GPU_LIMIT], struct text *why)
{
    (void)why;
    for (uint32_t i = 0; i < FAKE_COUNT; i++)
        candidates[i] = (struct gpu_candidate){.name = "Fake"};
    return FAKE_COUNT;
}

static struct hyrt_agent *open_gpu(uint32_t index, struct text *why)
{
    static const struct gpu_ops gpu_ops = {attach,      detach,       upload, download,
                                           open_stream, close_stream, record, run};
    static const struct device_ops ops = {.kernel_state_size = sizeof(void *), .load = load, .gpu = &gpu_ops};
    (void)why;
    struct fake_gpu *gpu = &fake_gpus[index];
    gpu->shares_memory = index == FAKE_COUNT - 1;
    gpu->agent = (struct hyrt_agent){
        .name = "Fake",
        .target = "fake",
        .kind = HYRT_AGENT_GPU,
        .features = HYRT_IMAGES | (gpu->shares_memory ? HYRT_SHARED_MEMORY | HYRT_HOST_ADDRESSES : 0),
        .unit_count = 1,
        .wave_size = 32,
        .max_group_items = 128,
        .max_group_size = 1024,
        .max_private_size = 1024,
        .max_kernarg_size = KERNARG_LIMIT,
        .memory_size = 1 << 30,
        .max_buffer_size = 1 << 30,
        .ops = &ops,
    };
    return &gpu->agent;
}

const struct gpu_driver fake_driver = {"fake", (const char *const[]){"/", NULL}, list, open_gpu};
