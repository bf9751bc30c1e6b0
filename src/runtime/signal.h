/* Waiting for signals without a thread: what a queue does at a barrier packet. */
#pragma once

#include "runtime/wait.h"

struct watch {
    /* Called once, by a thread that may have changed one of the signals. */
    void (*fire)(struct watch *watch);
    struct watch *next;
    const struct hyrt_signal *only; /* NULL if there are several */
    uint64_t classes;
};

/* Sets the watch on the signals that are not NULL, unless the condition is met; then it returns false.
 * Once set, the watch may fire at any moment. */
bool watch_unless(struct watch *watch, struct hyrt_signal *const *signals, size_t count,
                  wait_condition *is_met, const void *context);
