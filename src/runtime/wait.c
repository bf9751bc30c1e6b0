#include "runtime/wait.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdalign.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, SPIN_NS = 300000, YIELD_EVERY_NS = 25000, POLLS_PER_CLOCK_READ = 16 };

static struct bedroom {
    alignas(CACHE_LINE) _Atomic uint32_t sleepers;
    _Atomic uint32_t calls;
} bedrooms[64];

uint64_t hyrt_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline)
{
    struct timespec until = {(time_t)(deadline / NS_PER_SECOND), (long)(deadline % NS_PER_SECOND)};
    int host_errno = errno;
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == HYRT_FOREVER ? NULL : &until,
            NULL, FUTEX_BITSET_MATCH_ANY);
    errno = host_errno;
}

void futex_wake(_Atomic uint32_t *word, uint32_t thread_count)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, MIN(thread_count, INT_MAX));
}

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* `yield` takes no time on a core that has one thread */
#endif
}

bool spin_until(wait_condition *is_met, const void *context, uint64_t deadline)
{
    if (is_met(context))
        return true;
    uint64_t now = hyrt_now(), next_yield = now + YIELD_EVERY_NS;
    for (deadline = MIN(deadline, now + SPIN_NS); now < deadline; now = hyrt_now()) {
        for (int i = 0; i < POLLS_PER_CLOCK_READ; i++) {
            if (is_met(context))
                return true;
            relax();
        }
        /* The thread that we wait for may need this very core. */
        if (now >= next_yield) {
            sched_yield();
            next_yield = now + YIELD_EVERY_NS;
        }
    }
    return false;
}

void wait_until(const void *key, wait_condition *is_met, const void *context, uint64_t deadline)
{
    if (spin_until(is_met, context, deadline))
        return;
    struct bedroom *room = &bedrooms[key_class(key)];
    room->sleepers++;
    for (uint32_t calls = room->calls; !is_met(context) && hyrt_now() < deadline; calls = room->calls)
        futex_wait(&room->calls, calls, deadline);
    room->sleepers--;
}

void wake_waiters(const void *key)
{
    struct bedroom *room = &bedrooms[key_class(key)];
    if (room->sleepers) {
        room->calls++;
        futex_wake(&room->calls, UINT32_MAX);
    }
}
