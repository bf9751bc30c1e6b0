/* The ring runs in order. So a command follows all earlier ones if it leaves the list when it is the first
 * there, and precedes all later ones if they stay in the list until it has left. */
#include "runtime/holding.h"

#include "runtime/queue.h"
#include "runtime/signal.h"

#include <stdlib.h>

struct held {
    struct watch watch; /* first, so that one converts to the other */
    TAILQ_ENTRY(held) link;
    struct hyrt_queue *queue; /* retained */
    struct command *command;
    uint32_t signals_passed;
    bool awaits_signal, awaits_barrier;
};

static bool is_barrier(const struct command *command)
{
    return command->task && command->task->precedes_all;
}

static bool may_leave(const struct holding *holding, const struct held *held)
{
    const struct hyrt_task *task = held->command->task;
    return !held->awaits_signal && !held->awaits_barrier &&
           (!task || !task->follows_all || held == TAILQ_FIRST(&holding->commands));
}

/* Moves this command to the ring if it may go, and then those that only it held back. Needs the lock, and a
 * reference to the queue besides theirs. */
static void admit(struct holding *holding, struct held *held)
{
    for (bool is_past_barrier = false; held;) {
        struct held *next = TAILQ_NEXT(held, link);
        held->awaits_barrier &= !is_past_barrier;
        bool leaves = may_leave(holding, held);
        if (is_barrier(held->command)) {
            is_past_barrier = leaves;
            holding->barrier_count -= leaves;
        }
        if (leaves) {
            TAILQ_REMOVE(&holding->commands, held, link);
            if (held->command->task)
                held->command->task->admitted_by = held->queue;
            queue_write(held->queue, held->command);
            hyrt_queue_release(held->queue);
            free(held);
        }
        if (!is_past_barrier)
            next = leaves ? TAILQ_FIRST(&holding->commands) : NULL;
        held = next;
    }
}

static bool has_ended(const void *signal)
{
    return ((const struct hyrt_signal *)signal)->value <= 0;
}

/* One that is in the same ring will have ended in time. So a chain of commands needs no watches. */
static bool is_ahead(const struct hyrt_signal *done, const struct hyrt_queue *queue)
{
    const struct hyrt_task *task = (const void *)((const char *)done - offsetof(struct hyrt_task, done));
    return task->admitted_by == queue;
}

/* Watches the task's signals one at a time. */
static void await_signals(struct watch *watch)
{
    struct held *held = (struct held *)watch;
    const struct hyrt_task *task = held->command->task;
    for (; task && held->signals_passed < task->after_count; held->signals_passed++) {
        struct hyrt_signal *const *signal = &task->after[held->signals_passed];
        if (!has_ended(*signal) && !is_ahead(*signal, held->queue) &&
            watch_unless(watch, signal, 1, has_ended, *signal))
            return;
    }

    struct hyrt_queue *queue = held->queue;
    struct holding *holding = queue_holding(queue);
    queue_retain(queue);
    pthread_mutex_lock(&holding->lock);
    held->awaits_signal = false;
    admit(holding, held);
    pthread_mutex_unlock(&holding->lock);
    queue_doorbell(queue);
    hyrt_queue_release(queue);
}

bool holding_submit(struct holding *holding, struct hyrt_queue *queue, struct command *command)
{
    struct held *held = malloc(sizeof *held);
    if (!held)
        return false;
    *held =
        (struct held){.watch.fire = await_signals, .queue = queue, .command = command, .awaits_signal = true};
    queue_retain(queue);
    pthread_mutex_lock(&holding->lock);
    held->awaits_barrier = holding->barrier_count > 0;
    holding->barrier_count += is_barrier(command);
    TAILQ_INSERT_TAIL(&holding->commands, held, link);
    pthread_mutex_unlock(&holding->lock);
    await_signals(&held->watch);
    return true;
}
