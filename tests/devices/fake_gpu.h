/* A driver whose GPUs are the interpreter, with memory of their own. It counts, stalls and fails on request.
 */
#pragma once

#include "device/devices.h"

enum { FAKE_COUNT = 3, FAKE_LAUNCH_NS = 100 };

struct fake_gpu {
    struct hyrt_agent agent; /* first, so that one converts to the other */
    bool shares_memory;
    _Atomic size_t blocks, uploaded, downloaded; /* the last two in bytes */
    _Atomic size_t batches, launches;
    struct hyrt_signal gate; /* a batch starts, and then waits for 0 here */
    _Atomic enum hyrt_status attach_failure, download_failure, run_failure;
};

extern struct fake_gpu fake_gpus[FAKE_COUNT];

/* Its last device shares memory. None has doubles or system memory. */
extern const struct gpu_driver fake_driver;
