/* What a device implements, and what it sees of executables and of the dispatch in hand. */
#pragma once

#include "finalize/code_object.h"
#include "runtime/pool.h"

struct kernel {
    struct hyrt_kernel face; /* first, so that one converts to the other */
    const struct hsail_kernel *hsail;
    struct kernel_survey survey;
    void *state; /* the device's; zeroed at first */
    /* In a checked executable, `load` sets this to what the device will run. */
    const struct ir_kernel *checked;
    atomic_bool has_warned; /* of what its checks leave out */
};

struct hyrt_executable {
    _Atomic size_t references;
    const struct hyrt_agent *agent;
    struct arena arena;
    const struct hsail_program *program;
    struct kernel *kernels;
    uint32_t kernel_count;
    unsigned checks; /* IR_CHECK_BOUNDS and the others */
    struct hyrt_buffer *data_buffer;
    void *data;                   /* the program's variables */
    struct hyrt_buffer **imports; /* on a GPU: what holds the variables that the host provides */
    uint32_t import_count;
    struct code_object code_object; /* the first; it has no variants unless it is the only one */
};

/* A queue has one, for each of its packets in turn. */
struct dispatch {
    struct job job; /* first, likewise; its `finish` resumes the queue */
    struct launch launch;
    const struct kernel *kernel;
    void *state; /* the device's; as its last launch on this queue left it */
    uint64_t finalize_ns;
    _Atomic enum hyrt_status status;
    struct diag log; /* the reason, if it is more than the status says; not for the pool's threads */
};

struct device_ops {
    size_t kernel_state_size, dispatch_state_size;

    /* Optional; called while the executable is built, inside arena_try on its arena. False after an error,
     * which on a GPU refuses that kernel alone. */
    bool (*load)(struct kernel *kernel, struct diag *diag);
    /* Optional; called even if `load` was not, or failed. */
    void (*unload)(struct kernel *kernel);

    /* Starts a checked launch of at least one work-item. True if it goes on, and the job's `finish` will be
     * called, perhaps before this returns; false if it is over, or has failed. */
    bool (*start)(struct dispatch *dispatch);
    /* Optional; called when a launch that went on is over. */
    void (*finished)(struct dispatch *dispatch);

    const struct gpu_ops *gpu; /* NULL unless it is one; then `start` and `finished` are not used */
};

/* Gives the pool a launch whose job has its `run` and `count`. The result is as that of `start`. */
bool dispatch_post(struct dispatch *dispatch);

/* Once a launch is over: if a work-item has failed, so does the dispatch, with a message that names the line.
 */
void check_for_fault(struct dispatch *dispatch);
