/* Runs a built kernel on the GPU that HALYARD_DEVICE names, through the device's own interface. */
#pragma once

#include "runner.h"
#include "runtime/runtime.h"

/* It opens no driver, so the process may still fork. */
bool gpu_is_named(void);

/* Ends the process if that GPU cannot be opened. */
const struct hyrt_agent *named_gpu(void);

/* Memory that the kernel reaches. Arguments that point into it get the device's address instead. */
struct region {
    void *bytes;
    size_t size;
};

/* The runner's diag says why it is beyond the device, or has failed. */
enum gpu_result { GPU_RAN, GPU_BEYOND_DEVICE, GPU_FAILED };

/* The kernel sees the runner's wave_size, whatever the device's own is. */
enum gpu_result runner_launch_on_gpu(const struct runner *runner, struct launch launch,
                                     const struct region *regions, unsigned region_count);
