#include "base/clock.h"

#include <pthread.h>
#include <time.h>

#ifdef __aarch64__

uint64_t clock_ticks(void)
{
    uint64_t count;
    /* Without the barrier, it may be read ahead of what comes before. */
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(count) : : "memory");
    return count >> CLOCK_CNTVCT_SHIFT;
}

uint64_t clock_frequency(void)
{
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz >> CLOCK_CNTVCT_SHIFT;
}

#else

enum { NS_PER_SECOND = 1000000000 };

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

#ifdef __x86_64__

uint64_t clock_ticks(void)
{
    return __builtin_ia32_rdtsc() >> CLOCK_TSC_SHIFT;
}

struct reading {
    uint64_t ticks, ns;
};

/* Of several tries, the one that was least disturbed. */
static struct reading read_both(void)
{
    struct reading best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t before = nanoseconds(), ticks = clock_ticks(), span = nanoseconds() - before;
        if (span < shortest) {
            shortest = span;
            best = (struct reading){ticks, before + span / 2};
        }
    }
    return best;
}

static uint64_t frequency;

/* Linux tells no program the counter's rate. */
static void measure_frequency(void)
{
    struct reading first = read_both();
    struct timespec left = {.tv_nsec = NS_PER_SECOND / 100};
    while (nanosleep(&left, &left) != 0)
        continue;
    struct reading last = read_both();
    frequency = (uint64_t)((double)(last.ticks - first.ticks) * NS_PER_SECOND / (double)(last.ns - first.ns));
}

uint64_t clock_frequency(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_frequency);
    return frequency;
}

#else

enum { NS_PER_TICK = 10 };

uint64_t clock_ticks(void)
{
    return nanoseconds() / NS_PER_TICK;
}

uint64_t clock_frequency(void)
{
    return NS_PER_SECOND / NS_PER_TICK;
}

#endif
#endif
