#include "runtime/signal.h"

#include <pthread.h>

static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;
static struct watch *watches;
static _Atomic uint64_t watched_classes; /* lets nearly every change of a signal pass the lock by */

static void lock_watches(void)
{
    pthread_mutex_lock(&watch_lock);
}

static void unlock_watches(void)
{
    pthread_mutex_unlock(&watch_lock);
}

__attribute__((constructor)) static void survive_fork(void)
{
    pthread_atfork(lock_watches, unlock_watches, unlock_watches);
}

static uint64_t class_bit(const struct hyrt_signal *signal)
{
    return UINT64_C(1) << key_class(signal);
}

bool watch_unless(struct watch *watch, struct hyrt_signal *const *signals, size_t count,
                  wait_condition *is_met, const void *context)
{
    watch->classes = 0;
    for (size_t i = 0; i < count; i++)
        if (signals[i])
            watch->classes |= class_bit(signals[i]);

    lock_watches();
    watched_classes |= watch->classes;
    bool must_wait = !is_met(context);
    if (must_wait) {
        watch->next = watches;
        watches = watch;
    }
    unlock_watches();
    return must_wait;
}

static void fire_watches(uint64_t bit)
{
    struct watch *fired = NULL;
    lock_watches();
    for (struct watch **link = &watches; *link;) {
        struct watch *watch = *link;
        if (watch->classes & bit) {
            *link = watch->next;
            watch->next = fired;
            fired = watch;
        } else {
            link = &watch->next;
        }
    }
    watched_classes &= ~bit;
    unlock_watches();

    while (fired) {
        struct watch *watch = fired;
        fired = watch->next;
        watch->fire(watch);
    }
}

void hyrt_signal_changed(const struct hyrt_signal *signal)
{
    wake_waiters(signal);
    if (watched_classes & class_bit(signal))
        fire_watches(class_bit(signal));
}

void hyrt_signal_store(struct hyrt_signal *signal, int64_t value)
{
    signal->value = value;
    hyrt_signal_changed(signal);
}

struct signal_wait {
    const struct hyrt_signal *signal;
    enum hyrt_condition condition;
    int64_t operand;
    int64_t *seen;
};

static bool signal_is_ready(const void *context)
{
    const struct signal_wait *wait = context;
    int64_t value = *wait->seen = wait->signal->value;
    switch (wait->condition) {
    case HYRT_EQUAL: return value == wait->operand;
    case HYRT_NOT_EQUAL: return value != wait->operand;
    case HYRT_LESS: return value < wait->operand;
    case HYRT_GREATER_OR_EQUAL: return value >= wait->operand;
    }
    return true;
}

int64_t hyrt_signal_wait(const struct hyrt_signal *signal, enum hyrt_condition condition, int64_t operand,
                         uint64_t timeout_ns)
{
    int64_t seen;
    uint64_t deadline;
    if (timeout_ns == HYRT_FOREVER || __builtin_add_overflow(hyrt_now(), timeout_ns, &deadline))
        deadline = HYRT_FOREVER;
    wait_until(signal, signal_is_ready, &(struct signal_wait){signal, condition, operand, &seen}, deadline);
    return seen;
}
