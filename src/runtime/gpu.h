/* What a device with memory and a command stream of its own implements. Every call may block, and may come
 * from any thread. A failure is HYRT_NO_MEMORY, HYRT_DEVICE_LOST or, with a message, HYRT_OVER_LIMIT or
 * HYRT_BAD_PROGRAM. */
#pragma once

#include "runtime/device.h"

/* The device's view of a range of the host's memory. */
struct gpu_block {
    uint64_t address;
    bool is_shared; /* it is that memory itself; otherwise a copy, with unspecified contents at first */
    void *handle;
};

/* What became of one launch. */
struct gpu_outcome {
    uint64_t fault;            /* as in struct launch */
    uint64_t start_ns, end_ns; /* on the device's clock; both 0 if it has none */
};

enum { GPU_BATCH_LIMIT = 64 };

/* Launches that run in order, each seeing what those before it wrote. One thread uses it at a time. */
struct gpu_stream;

struct gpu_ops {
    /* Ranges may overlap. A block is detached before its memory is freed, and after its last launch has run.
     */
    enum hyrt_status (*attach)(const struct hyrt_agent *agent, void *memory, size_t size,
                               struct gpu_block *block);
    void (*detach)(const struct hyrt_agent *agent, struct gpu_block *block);

    /* Only for a block that is not shared. The copy is complete on return. */
    enum hyrt_status (*upload)(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                               const void *from, size_t size);
    enum hyrt_status (*download)(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                                 void *to, size_t size);

    enum hyrt_status (*open_stream)(const struct hyrt_agent *agent, struct gpu_stream **stream);
    void (*close_stream)(struct gpu_stream *stream);

    /* Adds a launch to the batch, generating code if need be; on failure the batch is as it was. The
     * addresses in the kernarg segment, which is copied, are the device's, and so is `data`. */
    enum hyrt_status (*record)(struct gpu_stream *stream, const struct kernel *kernel,
                               const struct launch *launch, uint64_t *finalize_ns, struct diag *log);

    /* Runs the batch to its end and empties it, even on failure. Shared blocks are then up to date on the
     * host. */
    enum hyrt_status (*run)(struct gpu_stream *stream, struct gpu_outcome outcomes[], struct diag *log);
};

/* Until this is called, buffers keep no account of where their bytes are. */
void expect_gpus(void);
