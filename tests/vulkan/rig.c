#include "rig.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct hyrt_executable *load_kernels(const struct hyrt_agent *agent)
{
    struct text source = {0};
    struct diag log = {0};
    struct hyrt_executable *executable = NULL;
    assert_int_equal(file_read(KERNELS, &source), 0);
    if (hyrt_executable_create(agent, &(struct hyrt_module){KERNELS, source.chars, source.length}, 1,
                               &executable, &log))
        fail_msg("%s", diag_string(&log));
    text_free(&source);
    diag_free(&log);
    return executable;
}

enum hyrt_status record(struct gpu_stream *stream, const struct hyrt_executable *executable, const char *name,
                        struct extents extents, uint64_t address, uint32_t number)
{
    uint64_t kernarg[2] = {address, number}, finalize_ns = 0;
    struct launch launch = {.kernarg = kernarg, .dimensions = 3, .unit_count = 1};
    for (unsigned d = 0; d < 3; d++) {
        launch.grid[d] = extents.grid[d];
        launch.group[d] = extents.group[d];
        launch.group_count[d] = (uint32_t)divide_up(extents.grid[d], extents.group[d]);
    }
    const struct kernel *kernel = (const struct kernel *)hyrt_executable_find(executable, name);
    return executable->agent->ops->gpu->record(stream, kernel, &launch, &finalize_ns, NULL);
}

enum hyrt_status run_on(const struct hyrt_executable *executable, const char *name, struct extents extents,
                        void *memory, size_t size, uint32_t number)
{
    const struct hyrt_agent *agent = executable->agent;
    const struct gpu_ops *gpu = agent->ops->gpu;
    struct gpu_block block;
    struct gpu_stream *stream = NULL;
    enum hyrt_status status = gpu->attach(agent, memory, size, &block);
    if (status)
        return status;
    if (!block.is_shared)
        status = gpu->upload(agent, &block, 0, memory, size);
    if (!status)
        status = gpu->open_stream(agent, &stream);
    if (!status)
        status = record(stream, executable, name, extents, block.address, number);
    if (!status)
        status = gpu->run(stream, &(struct gpu_outcome){0}, NULL);
    if (!status && !block.is_shared)
        status = gpu->download(agent, &block, 0, memory, size);
    if (stream)
        gpu->close_stream(stream);
    gpu->detach(agent, &block);
    return status;
}

enum hyrt_status try_advance(const struct hyrt_executable *executable, struct extents extents)
{
    size_t count = (size_t)extents.grid[0] * extents.grid[1] * extents.grid[2];
    uint32_t *cells = malloc((count + 1) * sizeof *cells);
    for (size_t i = 0; i <= count; i++)
        cells[i] = 5;
    enum hyrt_status status = run_on(executable, "advance", extents, cells, (count + 1) * sizeof *cells, 100);
    for (size_t i = 0; !status && i <= count; i++)
        assert_int_equal(cells[i], i < count ? 115 + i : 5);
    free(cells);
    return status;
}

int status_of_child(bool (*succeeds)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        _exit(!succeeds());
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

bool is_set(const char *word)
{
    const char *words = getenv("HALYARD_VULKAN");
    return words && strstr(words, word);
}
