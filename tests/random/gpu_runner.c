#include "gpu_runner.h"

#include "ir/lift.h"
#include "runtime/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool gpu_is_named(void)
{
    const char *name = getenv("HALYARD_DEVICE");
    return name && *name && strcmp(name, "cpu") != 0 && strcmp(name, "interp") != 0 &&
           strcmp(name, "host") != 0;
}

const struct hyrt_agent *named_gpu(void)
{
    const struct hyrt_agent *const *agents;
    uint32_t count;
    struct diag log = {0};
    hyrt_agents(&agents, &count, &log);
    for (uint32_t i = 0; i < count; i++)
        if (agents[i]->ops->gpu)
            return agents[i];
    (void)fprintf(stderr, "%sHALYARD_DEVICE names no usable GPU\n", diag_string(&log));
    exit(EXIT_FAILURE);
}

struct lent {
    struct region region;
    struct gpu_block block;
};

struct gpu_run {
    const struct runner *runner;
    const struct hyrt_agent *agent;
    const struct gpu_ops *ops;
    struct lent *lent;
    unsigned lent_count;
};

static enum hyrt_status attach(struct gpu_run *run, struct region region)
{
    struct lent *lent = &run->lent[run->lent_count];
    lent->region = region;
    enum hyrt_status status = run->ops->attach(run->agent, region.bytes, region.size, &lent->block);
    run->lent_count += !status;
    return status;
}

static enum hyrt_status copy_all(const struct gpu_run *run, bool is_upload)
{
    enum hyrt_status status = HYRT_OK;
    for (const struct lent *lent = run->lent; lent < run->lent + run->lent_count && !status; lent++) {
        struct region region = lent->region;
        if (!lent->block.is_shared)
            status = is_upload ? run->ops->upload(run->agent, &lent->block, 0, region.bytes, region.size)
                               : run->ops->download(run->agent, &lent->block, 0, region.bytes, region.size);
    }
    return status;
}

static const void *translated_arguments(const struct gpu_run *run, const void *kernarg)
{
    const struct kernel_abi *abi = &run->runner->program->kernels->abi;
    char *copy = kernarg ? arena_copy(run->runner->arena, kernarg, abi->kernarg_size) : NULL;
    for (const struct kernel_arg *arg = abi->args; copy && arg < abi->args + abi->visible_count; arg++) {
        uint64_t address = 0;
        if (arg->size == sizeof address)
            memcpy(&address, copy + arg->offset, sizeof address);
        for (const struct lent *lent = run->lent; lent < run->lent + run->lent_count; lent++) {
            uint64_t offset = address - (uintptr_t)lent->region.bytes;
            if (offset < lent->region.size)
                memcpy(copy + arg->offset, &(uint64_t){lent->block.address + offset}, sizeof address);
        }
    }
    return copy;
}

static enum hyrt_status submit(const struct gpu_run *run, const struct kernel *kernel,
                               const struct launch *launch)
{
    struct gpu_stream *stream;
    struct gpu_outcome outcome = {0};
    enum hyrt_status status = run->ops->open_stream(run->agent, &stream);
    if (status)
        return status;
    status = run->ops->record(stream, kernel, launch, &(uint64_t){0}, run->runner->diag);
    if (!status)
        status = run->ops->run(stream, &outcome, run->runner->diag);
    run->ops->close_stream(stream);
    if (run->runner->fault)
        *run->runner->fault = outcome.fault;
    return status;
}

static enum hyrt_status launch_kernel(struct gpu_run *run, const struct kernel *kernel, struct launch launch,
                                      const struct region *regions, unsigned region_count)
{
    struct fenced_memory data = runner_complete_launch(run->runner, &launch);
    enum hyrt_status status = HYRT_OK;
    for (unsigned i = 0; i < region_count && !status; i++)
        status = regions[i].size ? attach(run, regions[i]) : HYRT_OK;
    if (!status && data.size && !(status = attach(run, (struct region){data.bytes, data.size}))) {
        uint64_t address = run->lent[run->lent_count - 1].block.address;
        hsail_write_data(run->runner->program, data.bytes, address);
        memcpy((void *)&launch.data, &address, sizeof address);
    }
    launch.kernarg = translated_arguments(run, launch.kernarg);
    if (!status && !(status = copy_all(run, true)) && !(status = submit(run, kernel, &launch)))
        status = copy_all(run, false);
    for (unsigned i = 0; i < run->lent_count; i++)
        run->ops->detach(run->agent, &run->lent[i].block);
    fenced_unmap(data);
    return status;
}

static bool names_what_is_lacking(const char *message)
{
    return strstr(message, " lacks") || strstr(message, "which a GPU does not have") ||
           strstr(message, "but the limit is");
}

enum gpu_result runner_launch_on_gpu(const struct runner *runner, struct launch launch,
                                     const struct region *regions, unsigned region_count)
{
    const struct hyrt_agent *agent = named_gpu();
    struct gpu_run run = {runner, agent, agent->ops->gpu,
                          ARENA_ARRAY(runner->arena, struct lent, region_count + 1), 0};
    struct hyrt_module module = {"kernel.hsail", runner->text, strlen(runner->text)};
    struct hyrt_executable *executable = NULL;
    enum hyrt_status status = hyrt_executable_create(agent, &module, 1, &executable, runner->diag);
    if (!status) {
        /* Code is generated only at the launch, so this is as good as the pragma, which would change more. */
        struct kernel *kernel = executable->kernels;
        struct hsail_kernel *pinned = arena_copy(runner->arena, kernel->hsail, sizeof *pinned);
        pinned->abi.required_wave = runner->wave_size ? runner->wave_size : IR_DEFAULT_WAVE_SIZE;
        kernel->hsail = pinned;
        status = launch_kernel(&run, kernel, launch, regions, region_count);
    }
    hyrt_executable_release(executable);
    if (!status)
        return GPU_RAN;
    if (!runner->diag->error_count)
        diag_error(runner->diag, NO_LOC, "%s", hyrt_status_text(status));
    return names_what_is_lacking(diag_string(runner->diag)) ? GPU_BEYOND_DEVICE : GPU_FAILED;
}
