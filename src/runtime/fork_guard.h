/* A child of fork has one thread, so a lock that another held would stay locked for ever. */
#pragma once

#include <pthread.h>

/* Makes fork wait for a file's global mutex, under which no other guarded one may be taken. `in_child` is
 * NULL, or a function that the child calls before it unlocks.
 *
 * Fork prepares in the reverse order of registration. So with this priority, the pool has waited for its
 * threads before any lock is taken that they need. */
#define GUARD_AGAINST_FORK(mutex, in_child)                                  \
    static void lock_for_fork(void)                                          \
    {                                                                        \
        pthread_mutex_lock(mutex);                                           \
    }                                                                        \
    static void unlock_after_fork(void)                                      \
    {                                                                        \
        pthread_mutex_unlock(mutex);                                         \
    }                                                                        \
    __attribute__((constructor(101))) static void guard_against_fork(void)   \
    {                                                                        \
        pthread_atfork(NULL, NULL, in_child);                                \
        pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork); \
    }                                                                        \
    _Static_assert(1, "it ends with a semicolon")
