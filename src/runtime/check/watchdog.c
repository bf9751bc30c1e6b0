/* A thread for each launch with a time limit, which gives it a fault when the time is up. */
#include "runtime/check/parts.h"
#include "runtime/report.h"
#include "runtime/wait.h"

enum { WATCHDOG_GONE, WATCHDOG_WAITING, WATCHDOG_DISMISSED };

static bool is_dismissed(const void *context)
{
    return ((const struct checked_launch *)context)->watchdog == WATCHDOG_DISMISSED;
}

static bool is_gone(const void *context)
{
    return ((const struct checked_launch *)context)->watchdog == WATCHDOG_GONE;
}

static void *watch(void *context)
{
    struct checked_launch *checked = context;
    uint64_t limit_ms = check_time_limit_ms(), no_fault = 0;
    wait_until(checked, is_dismissed, checked, hyrt_now() + limit_ms * 1000000);
    if (!is_dismissed(checked))
        atomic_compare_exchange_strong(&checked->dispatch->launch.fault, &no_fault,
                                       limit_ms << 32 | FAULT_TIME);
    checked->watchdog = WATCHDOG_GONE;
    wake_waiters(checked);
    return NULL;
}

bool watchdog_start(struct checked_launch *checked)
{
    checked->watchdog = WATCHDOG_WAITING;
    if (pool_start_thread(watch, checked))
        return true;
    checked->watchdog = WATCHDOG_GONE;
    checked->dispatch->status =
        report(&checked->dispatch->log, HYRT_NO_MEMORY, "cannot start a thread for the time limit");
    return false;
}

void watchdog_stop(struct checked_launch *checked)
{
    uint32_t waiting = WATCHDOG_WAITING;
    if (!atomic_compare_exchange_strong(&checked->watchdog, &waiting, WATCHDOG_DISMISSED))
        return;
    wake_waiters(checked);
    wait_until(checked, is_gone, checked, UINT64_MAX);
}
