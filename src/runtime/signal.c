#include "runtime/signal.h"

#include "runtime/fork_guard.h"
#include "runtime/pool.h"

enum { CLASSES = 64, BUCKETS = 4093 };

static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;
/* A long chain of commands has a watch for each, so those on a single signal are found by its address. The
 * last list has all others. */
static struct watch *lists[BUCKETS + 1];
static uint32_t watch_count[CLASSES];
static _Atomic uint64_t watched_classes; /* lets nearly every change of a signal pass the lock by */

static void lock_watches(void)
{
    pthread_mutex_lock(&watch_lock);
}

static void unlock_watches(void)
{
    pthread_mutex_unlock(&watch_lock);
}

static uint64_t class_bit(const struct hyrt_signal *signal)
{
    return UINT64_C(1) << key_class(signal);
}

static struct watch **list_of(const struct hyrt_signal *only)
{
    return &lists[only ? (uintptr_t)only % BUCKETS : BUCKETS];
}

static void count_in(uint64_t classes)
{
    watched_classes |= classes;
    for (; classes; classes &= classes - 1)
        watch_count[__builtin_ctzll(classes)]++;
}

static void count_out(uint64_t classes)
{
    for (; classes; classes &= classes - 1)
        if (!--watch_count[__builtin_ctzll(classes)])
            watched_classes &= ~(classes & -classes);
}

static void unlink_watch(struct watch **link)
{
    count_out((*link)->classes);
    *link = (*link)->next;
}

/* The child has none of the threads that slept, and will use their stacks again. */
static void forget_sleepers(void)
{
    for (size_t i = 0; watched_classes && i < COUNT_OF(lists); i++)
        for (struct watch **link = &lists[i]; *link;) {
            if ((*link)->fire)
                link = &(*link)->next;
            else
                unlink_watch(link);
        }
}

GUARD_AGAINST_FORK(&watch_lock, forget_sleepers);

bool watch_unless(struct watch *watch, struct hyrt_signal *const *signals, size_t count,
                  wait_condition *is_met, const void *context)
{
    watch->only = count == 1 ? signals[0] : NULL;
    watch->is_met = is_met;
    watch->context = context;
    watch->classes = 0;
    for (size_t i = 0; i < count; i++)
        if (signals[i])
            watch->classes |= class_bit(signals[i]);

    lock_watches();
    count_in(watch->classes);
    bool must_wait = !is_met(context);
    if (must_wait) {
        watch->next = *list_of(watch->only);
        *list_of(watch->only) = watch;
    } else {
        count_out(watch->classes);
    }
    unlock_watches();
    return must_wait;
}

static bool concerns(const struct watch *watch, const struct hyrt_signal *signal)
{
    return !signal || (watch->only ? watch->only == signal : watch->classes & class_bit(signal));
}

/* Of the watches on a signal, or on any if it is NULL, wakes the sleepers whose condition is met and moves
 * the other such to `fired`. False if there was neither. */
static bool take_watches(struct watch **link, const struct hyrt_signal *signal, struct watch **fired)
{
    bool has_taken = false;
    while (*link) {
        struct watch *watch = *link;
        if (!concerns(watch, signal) || !watch->is_met(watch->context)) {
            link = &watch->next;
            continue;
        }
        has_taken = true;
        unlink_watch(link);
        if (watch->fire) {
            watch->next = *fired;
            *fired = watch;
        } else {
            watch->is_awake = true;
            futex_wake(&watch->is_awake, 1);
        }
    }
    return has_taken;
}

static void fire_all(struct watch *fired)
{
    while (fired) {
        struct watch *watch = fired;
        fired = watch->next;
        watch->fire(watch);
    }
}

bool watches_poll(void)
{
    struct watch *fired = NULL;
    bool has_news = false;
    lock_watches();
    for (size_t i = 0; watched_classes && i < COUNT_OF(lists); i++)
        has_news |= lists[i] && take_watches(&lists[i], NULL, &fired);
    unlock_watches();
    fire_all(fired);
    return has_news;
}

void hyrt_signal_changed(const struct hyrt_signal *signal)
{
    if (!(watched_classes & class_bit(signal)))
        return;
    struct watch *fired = NULL;
    lock_watches();
    take_watches(list_of(NULL), signal, &fired);
    take_watches(list_of(signal), signal, &fired);
    unlock_watches();
    fire_all(fired);
}

void hyrt_signal_store(struct hyrt_signal *signal, int64_t value)
{
    signal->value = value;
    hyrt_signal_changed(signal);
}

/* ---- Threads that wait ---- */

static bool holds(int64_t value, enum hyrt_condition condition, int64_t operand)
{
    switch (condition) {
    case HYRT_EQUAL: return value == operand;
    case HYRT_NOT_EQUAL: return value != operand;
    case HYRT_LESS: return value < operand;
    case HYRT_GREATER_OR_EQUAL: return value >= operand;
    }
    return true;
}

/* NOLINTBEGIN(clang-analyzer-core.*): no signal is NULL here, and a watch is off its list once it is awake */
static bool any_is_ready(const void *context)
{
    struct hyrt_signal_wait *wait = (struct hyrt_signal_wait *)context;
    for (wait->index = 0; wait->index < wait->count; wait->index++) {
        wait->value = wait->signals[wait->index]->value;
        if (holds(wait->value, wait->conditions[wait->index], wait->operands[wait->index]))
            return true;
    }
    return false;
}

static void sleep_until_ready(struct hyrt_signal_wait *wait, uint64_t deadline)
{
    struct watch watch = {0};
    if (hyrt_now() >= deadline || !watch_unless(&watch, wait->signals, wait->count, any_is_ready, wait))
        return;
    while (!watch.is_awake && hyrt_now() < deadline)
        futex_wait(&watch.is_awake, false, deadline);
    if (watch.is_awake)
        return;

    lock_watches();
    for (struct watch **link = list_of(watch.only); *link; link = &(*link)->next)
        if (*link == &watch) {
            unlink_watch(link);
            any_is_ready(wait);
            break;
        }
    unlock_watches();
}
/* NOLINTEND(clang-analyzer-core.*) */

void hyrt_signal_wait_any(struct hyrt_signal_wait *wait, uint64_t timeout_ns)
{
    if (any_is_ready(wait))
        return;
    uint64_t deadline;
    if (timeout_ns == HYRT_FOREVER || __builtin_add_overflow(hyrt_now(), timeout_ns, &deadline))
        deadline = HYRT_FOREVER;
    if (deadline == HYRT_FOREVER && wait->count == 1)
        pool_help_towards(wait->signals[0]);
    if (!spin_until(any_is_ready, wait, deadline))
        sleep_until_ready(wait, deadline);
}

int64_t hyrt_signal_wait(const struct hyrt_signal *signal, enum hyrt_condition condition, int64_t operand,
                         uint64_t timeout_ns)
{
    struct hyrt_signal *signals[] = {(struct hyrt_signal *)signal};
    struct hyrt_signal_wait wait = {signals, &condition, &operand, .count = 1};
    hyrt_signal_wait_any(&wait, timeout_ns);
    return wait.value;
}
