/* How threads wait: they spin for long enough to bridge two launches, and then sleep. */
#pragma once

#include "runtime/runtime.h"

/* How far apart to keep what different threads write. Some Arm processors have lines of 128 bytes. */
#ifdef __aarch64__
enum { CACHE_LINE = 128 };
#else
enum { CACHE_LINE = 64 };
#endif

/* Reads what it tests with sequentially consistent loads. */
typedef bool wait_condition(const void *context);

/* False if the condition is still not met after a short time, or at the deadline. */
bool spin_until(wait_condition *is_met, const void *context, uint64_t deadline);

/* Spins, then sleeps, until the condition is met or the deadline. Whoever may have met it calls
 * wake_waiters with the same key. A key is any address and is never read, so what it names may be freed
 * by the waiter while the waker is still at work. */
void wait_until(const void *key, wait_condition *is_met, const void *context, uint64_t deadline);
void wake_waiters(const void *key);

/* Which of 64 classes a key is in. */
static inline unsigned key_class(const void *key)
{
    return (unsigned)((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

/* Sleeps if *word is `expected`, until futex_wake or the deadline; it may also return early. */
void futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline);
void futex_wake(_Atomic uint32_t *word, uint32_t thread_count);
