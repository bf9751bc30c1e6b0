/* The process's worker threads. They run kernels of the host's devices, large copies and host functions. */
#pragma once

#include "runtime/wait.h"

/* Numbered pieces of work that may run side by side. */
struct job {
    /* `unit` is below the pool's size. */
    void (*run)(struct job *job, uint64_t first, uint64_t count, uint32_t unit);
    /* Called by the thread that ends the last piece; the pool has then done with the job. */
    void (*finish)(struct job *job);
    uint64_t first, count;
    bool is_ordered;          /* pieces start in rising order, so that one may wait for an earlier one */
    bool polls;               /* if it is ordered: or for a later one, and sets pool_idle_flag meanwhile */
    const void *goal;         /* NULL, or what a thread that would work on it waits for */
    _Atomic uint64_t busy_ns; /* each thread adds the time that it spent */
    struct board *_Atomic board;
};

/* How many threads work at once. Set before the first job. */
void pool_set_size(uint32_t unit_count);

/* Starts a job of at least one piece. False if no thread or memory is to be had. */
bool pool_try_post(struct job *job);

/* Likewise, but before it returns false it runs the pieces itself. It then does not call `finish`. */
bool pool_post(struct job *job);

/* Changes after each job is posted. */
uint32_t pool_epoch(void);

/* Works on the job, if it is posted now, until no piece is left to take. The struct may be in use for one
 * job after another, so `is_too_late` is asked once it is settled which of them this thread would join. */
void pool_help(struct job *job, wait_condition *is_too_late, const void *context);

/* Likewise, on any job that has this goal. */
void pool_help_towards(const void *goal);

/* Whether an ordered job, whose pieces may wait, could be keeping the threads from other work. */
bool pool_is_contended(void);

_Atomic uint32_t *pool_idle_flag(void);

/* Gives a thread of its own to each job that has had none since the last call, and more to one whose pieces
 * only poll while others wait to start. False if there is no such job. */
bool pool_relieve(void);

/* A detached thread that leaves the host's signals alone. False if there is none to be had. */
bool pool_start_thread(void *(*body)(void *), void *argument);
