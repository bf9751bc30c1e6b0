/* Waiting for signals without a thread: what a queue does at a barrier packet. */
#pragma once

#include "runtime/wait.h"

struct watch {
    /* Called once, by a thread that has found the condition met. NULL for a sleeping thread's watch. */
    void (*fire)(struct watch *watch);
    struct watch *next;
    const struct hyrt_signal *only; /* NULL if there are several */
    uint64_t classes;
    wait_condition *is_met;
    const void *context;
    _Atomic uint32_t is_awake; /* the sleeper's futex */
};

/* Sets the watch on the signals that are not NULL, unless the condition is met; then it returns false.
 * Once set, the watch may fire at any moment. Until then any thread may test the condition, one at a time. */
bool watch_unless(struct watch *watch, struct hyrt_signal *const *signals, size_t count,
                  wait_condition *is_met, const void *context);

/* Fires every watch whose condition is met, for changes that nobody announced. False if there was none. */
bool watches_poll(void);
