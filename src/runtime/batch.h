/* Launches on their way to a GPU, with the memory that they need there. One thread uses a batch at a time. */
#pragma once

#include "runtime/queue.h"
#include "runtime/residence.h"

#include <pthread.h>

/* What the batches of one agent share. */
struct batch_shared {
    const struct hyrt_agent *agent;
    pthread_mutex_t twin_lock;
    _Atomic uint64_t attached_until; /* a time of the address book */
};

struct batch {
    struct batch_shared *shared;
    struct gpu_stream *stream;
    uint32_t launch_count;
    bool is_closed; /* no launch may join it */
    bool holds_twin_lock;
    struct claim *claims;
    size_t claim_count, claim_capacity;
    char *kernarg;
    struct hyrt_buffer *printed, *descriptors; /* each is used by the last launch alone */
    bool has_printed;
    struct gpu_outcome outcomes[GPU_BATCH_LIMIT];
};

/* Moves what the launch needs, and records it. Its addresses are the host's. `command` is NULL for a user's
 * packet. On failure the launch is not in the batch. If that is not empty, the failure may only mean that
 * they cannot run together. */
enum hyrt_status batch_add(struct batch *batch, const struct kernel *kernel, struct launch *launch,
                           const struct command *command, uint64_t *finalize_ns, struct diag *log);

/* Runs the launches, brings back what the host may look at, and empties the batch. The outcomes' times are
 * the host's, and are never 0. */
enum hyrt_status batch_run(struct batch *batch, struct diag *log);

/* The printf buffer of the last batch's last launch; NULL if it had none. */
const void *batch_printed(const struct batch *batch);
