/* Where an unordered queue keeps the commands that may not start yet. Only those that may start enter the
 * ring, so none of them ever waits behind a blocked one. */
#pragma once

#include "runtime/runtime.h"

#include <pthread.h>
#include <sys/queue.h>

struct holding {
    pthread_mutex_t lock;
    TAILQ_HEAD(, held) commands; /* in the order of their enqueueing */
    uint32_t barrier_count;      /* of those with `precedes_all` */
};

struct command;

/* Queues the command when its time comes. False if memory ran out; it is then still the caller's. */
bool holding_submit(struct holding *holding, struct hyrt_queue *queue, struct command *command);
