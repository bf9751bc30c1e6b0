#include "runtime/signal.h"

#include <pthread.h>

enum { CLASSES = 64, BUCKETS = 4093 };

static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;
/* A long chain of commands has a watch for each, so those on a single signal are found by its address. */
static struct watch *single_watches[BUCKETS], *other_watches;
static uint32_t single_count[CLASSES];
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

static struct watch **bucket_of(const struct hyrt_signal *signal)
{
    return &single_watches[(uintptr_t)signal % BUCKETS];
}

bool watch_unless(struct watch *watch, struct hyrt_signal *const *signals, size_t count,
                  wait_condition *is_met, const void *context)
{
    watch->only = count == 1 ? signals[0] : NULL;
    watch->classes = 0;
    for (size_t i = 0; i < count; i++)
        if (signals[i])
            watch->classes |= class_bit(signals[i]);

    lock_watches();
    watched_classes |= watch->classes;
    bool must_wait = !is_met(context);
    if (must_wait) {
        struct watch **list = watch->only ? bucket_of(watch->only) : &other_watches;
        single_count[key_class(watch->only)] += watch->only != NULL;
        watch->next = *list;
        *list = watch;
    }
    unlock_watches();
    return must_wait;
}

/* Moves those that the signal may concern to `fired`, and counts them. */
static uint32_t take_watches(struct watch **link, const struct hyrt_signal *signal, struct watch **fired)
{
    uint32_t count = 0;
    while (*link) {
        struct watch *watch = *link;
        if (watch->only ? watch->only == signal : watch->classes & class_bit(signal)) {
            *link = watch->next;
            watch->next = *fired;
            *fired = watch;
            count++;
        } else {
            link = &watch->next;
        }
    }
    return count;
}

static void fire_watches(const struct hyrt_signal *signal)
{
    struct watch *fired = NULL;
    lock_watches();
    take_watches(&other_watches, signal, &fired);
    single_count[key_class(signal)] -= take_watches(bucket_of(signal), signal, &fired);
    if (!single_count[key_class(signal)])
        watched_classes &= ~class_bit(signal);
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
        fire_watches(signal);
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
