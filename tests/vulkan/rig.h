/* Drives a GPU device directly, with the kernels of kernels.hsail. Each takes an address and a number. */
#pragma once

#include "runtime/gpu.h"
#include "unit.h"

#define OK(call) assert_int_equal(call, HYRT_OK)

struct hyrt_executable *load_kernels(const struct hyrt_agent *agent);

struct extents {
    uint32_t grid[3], group[3];
};

static inline struct extents row_of(uint32_t items, uint32_t group)
{
    return (struct extents){{items, 1, 1}, {group, 1, 1}};
}

enum hyrt_status record(struct gpu_stream *stream, const struct hyrt_executable *executable, const char *name,
                        struct extents extents, uint64_t address, uint32_t number);

/* Attaches the memory, runs one launch on a stream of its own, and brings the result back. It leaves nothing
 * behind, even on failure. */
enum hyrt_status run_on(const struct hyrt_executable *executable, const char *name, struct extents extents,
                        void *memory, size_t size, uint32_t number);

/* Runs `advance` on fresh cells. If it says that it has succeeded, they must be right. */
enum hyrt_status try_advance(const struct hyrt_executable *executable, struct extents extents);

/* Runs the function in a child process, and returns the status that waitpid gives. */
int status_of_child(bool (*succeeds)(void));

/* Whether HALYARD_VULKAN has the word. */
bool is_set(const char *word);
