#include "runtime/lookout.h"

#include "runtime/pool.h"
#include "runtime/signal.h"

#include <pthread.h>

enum { FIRST_NAP_NS = 20000, LONGEST_NAP_NS = 500000 };

static _Atomic uint32_t kernel_count, is_asleep;
static atomic_bool is_started;

static bool is_needed(void)
{
    return kernel_count || pool_is_contended();
}

static void *lookout_main(void *unused)
{
    pthread_setname_np(pthread_self(), "halyard-lookout");
    for (uint64_t nap = FIRST_NAP_NS;;) {
        futex_wait(&is_asleep, false, hyrt_now() + nap);
        bool has_news = kernel_count && watches_poll();
        has_news |= pool_is_contended() && pool_relieve();
        nap = has_news ? FIRST_NAP_NS : MIN(2 * nap, LONGEST_NAP_NS);
        if (is_needed())
            continue;
        is_asleep = true;
        if (is_needed())
            is_asleep = false;
        for (; is_asleep; nap = FIRST_NAP_NS)
            futex_wait(&is_asleep, true, HYRT_FOREVER);
    }
    return unused;
}

bool lookout_start(void)
{
    if (!is_started && !atomic_exchange(&is_started, true))
        is_started = pool_start_thread(lookout_main, NULL);
    return is_started;
}

void lookout_rouse(void)
{
    if (lookout_start() && is_asleep && atomic_exchange(&is_asleep, false))
        futex_wake(&is_asleep, 1);
}

void lookout_begin_kernel(void)
{
    kernel_count++;
}

void lookout_end_kernel(void)
{
    kernel_count--;
    watches_poll();
}

static void start_afresh(void)
{
    kernel_count = is_asleep = 0;
    is_started = false;
}

__attribute__((constructor)) static void survive_fork(void)
{
    pthread_atfork(NULL, NULL, start_afresh);
}
