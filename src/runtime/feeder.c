/* The threads that feed GPUs, whose every call may block. A queue with a launch at its head hands itself to
 * one, which sends the launches that are ready as one batch, retires them, and goes on as the queue's owner.
 *
 * A feeder and its stream last as long as the process, and sleep when idle. Ending them with their queues
 * would have them inside the driver while the process exits.
 */
#include "runtime/batch.h"
#include "runtime/processor.h"
#include "runtime/report.h"
#include "runtime/trace.h"

#include <stdlib.h>

/* A packet that has left the ring. */
struct member {
    struct command *command;
    struct hyrt_signal *completion;
    const struct kernel *kernel; /* NULL for a barrier that only other members held up */
    uint64_t finalize_ns;
};

enum { MEMBER_LIMIT = 2 * GPU_BATCH_LIMIT };

struct feeder {
    struct hyrt_queue *_Atomic queue; /* that it is to serve next */
    struct crew *crew;
    struct feeder *next_idle;
    struct batch batch;
    struct member members[MEMBER_LIMIT];
    uint32_t member_count;
};

/* The feeders of one agent. */
struct crew {
    struct batch_shared shared;
    struct feeder *idle;
    struct crew *next;
};

static struct crew *crews;
static pthread_mutex_t crew_lock = PTHREAD_MUTEX_INITIALIZER;

/* While a feeder goes on with a queue, that queue's next launch needs no other. */
static _Thread_local struct {
    struct feeder *feeder;
    const struct hyrt_queue *queue;
} resuming;

/* ---- Gathering ---- */

/* No member but the last can fail by itself, so one that is waited for is as good as done. */
static bool all_are_met(const struct feeder *feeder, const struct member *waiter,
                        struct hyrt_signal *const *signals, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_met = !signals[i] || signals[i]->value == 0;
        for (const struct member *earlier = feeder->members; !is_met && earlier < waiter; earlier++)
            is_met = earlier->completion == signals[i];
        if (!is_met)
            return false;
    }
    return true;
}

static bool is_ready(const struct feeder *feeder, const struct member *member, const union aql_packet *packet)
{
    const struct hyrt_task *task = member->command ? member->command->task : NULL;
    if ((packet->header & AQL_TYPE_MASK) == AQL_BARRIER_AND)
        return member->command && !task && !member->command->use_count &&
               all_are_met(feeder, member, packet->barrier.signals, AQL_BARRIER_SIGNALS);
    return (packet->header & AQL_TYPE_MASK) == AQL_KERNEL_DISPATCH &&
           (!task || all_are_met(feeder, member, task->after, task->after_count));
}

/* Lists what may join the first member, and returns the end. This comes before any memory is sent, since the
 * host or another device may still be writing it for packets that are not ready. */
static struct member *list_ready(struct feeder *feeder, const struct hyrt_queue *queue)
{
    struct member *member = feeder->members + 1;
    for (uint32_t ahead = 0; ahead < MIN(MEMBER_LIMIT - 1, queue->ring.size); ahead++, member++) {
        uint64_t index = (queue->ring.read_index + ahead) & (queue->ring.size - 1);
        const union aql_packet *packet = &queue->ring.packets[index];
        if ((packet->header & AQL_TYPE_MASK) == AQL_INVALID)
            break;
        *member = (struct member){.command = queue->commands[index], .completion = packet->completion};
        if (!is_ready(feeder, member, packet))
            break;
    }
    return member;
}

static bool user_launch_is_sound(struct hyrt_queue *queue, const union aql_packet *packet)
{
    struct diag ignored = {0};
    bool is_accepted =
        !queue->user.client.accepts || queue->user.client.accepts(&queue->ring, packet, &ignored);
    diag_free(&ignored);
    return is_accepted && !dispatch_check(queue->agent, &packet->dispatch, NULL);
}

/* Whatever is unusual about a packet is left for the queue to deal with, in its turn. */
static bool try_to_join(struct feeder *feeder, struct hyrt_queue *queue, struct member *member)
{
    const union aql_packet *packet = queue_next_slot(queue);
    const struct command *command = member->command;
    struct hyrt_task *task = command ? command->task : NULL;
    if ((packet->header & AQL_TYPE_MASK) == AQL_BARRIER_AND)
        return true;
    if ((!command && !user_launch_is_sound(queue, packet)) || dispatch_is_empty(&packet->dispatch))
        return false;

    /* One that waits for the host might keep it from seeing the earlier ones end. */
    const struct kernel *kernel = (const struct kernel *)packet->dispatch.kernel;
    if (kernel->survey.can_wait || kernel->survey.changes_signals)
        return false;
    struct launch launch;
    struct diag ignored = {0};
    launch_from_packet(&launch, &packet->dispatch, queue->ring.read_index);
    bool has_joined = !batch_add(&feeder->batch, kernel, &launch, command, &member->finalize_ns, &ignored);
    diag_free(&ignored);
    if (!has_joined)
        return false;
    member->kernel = kernel;
    if (!command)
        hyrt_executable_retain(kernel->face.executable);
    if (task)
        atomic_store_explicit(&task->has_started, true, memory_order_release);
    return true;
}

static bool must_be_last(const struct kernel *kernel)
{
    return kernel && (kernel->survey.demands.may_fault || kernel->survey.can_wait);
}

static void gather(struct feeder *feeder, struct hyrt_queue *queue)
{
    struct dispatch *first = &queue->current.dispatch;
    struct member *member = feeder->members;
    *member = (struct member){queue->command, queue->completion, first->kernel, 0};
    const struct member *end = list_ready(feeder, queue);
    enum hyrt_status status = batch_add(&feeder->batch, first->kernel, &first->launch, queue->command,
                                        &member->finalize_ns, &first->log);
    if (status) {
        first->status = status;
        return;
    }
    for (member++; member < end && !feeder->batch.is_closed && !must_be_last(member[-1].kernel) &&
                   !queue->is_stopped && try_to_join(feeder, queue, member);
         member++)
        queue_take_packet(queue);
    feeder->member_count = (uint32_t)(member - feeder->members);
}

/* ---- Running ---- */

static void retire_launch(struct hyrt_queue *queue, const struct member *member,
                          const struct gpu_outcome *outcome)
{
    struct dispatch *dispatch = &queue->current.dispatch;
    struct hyrt_task *task = member->command ? member->command->task : NULL;
    if (task && task->is_timed)
        task->start_ns = outcome->start_ns - member->finalize_ns;
    queue->ended_ns = outcome->end_ns;
    queue->traced_from = trace_start() ? outcome->start_ns : 0;
    dispatch->launch.fault = dispatch->status ? 0 : outcome->fault;
    check_for_fault(dispatch);
}

static void run_members(struct feeder *feeder, struct hyrt_queue *queue)
{
    struct dispatch *dispatch = &queue->current.dispatch;
    struct diag log = {0};
    enum hyrt_status status = batch_run(&feeder->batch, &log);
    const struct gpu_outcome *outcome = feeder->batch.outcomes;
    uint32_t last_launch = feeder->member_count - 1;
    while (!feeder->members[last_launch].kernel)
        last_launch--;

    for (uint32_t i = 0; i < feeder->member_count; i++) {
        const struct member *member = &feeder->members[i];
        queue->command = member->command;
        queue->completion = member->completion;
        queue->printed = i == last_launch ? batch_printed(&feeder->batch) : NULL;
        dispatch->kernel = member->kernel;
        dispatch->finalize_ns = member->finalize_ns;
        dispatch->status = member->kernel ? status : HYRT_OK;
        if (dispatch->status) {
            text_puts(&dispatch->log.log, diag_string(&log));
            dispatch->log.error_count += log.error_count;
        }
        if (member->kernel)
            retire_launch(queue, member, outcome++);
        queue_retire_packet(queue);
    }
    diag_free(&log);
}

static bool has_queue(const void *feeder)
{
    return ((const struct feeder *)feeder)->queue != NULL;
}

static void serve(struct feeder *feeder)
{
    struct hyrt_queue *queue = atomic_exchange(&feeder->queue, NULL);
    gather(feeder, queue);
    if (feeder->batch.launch_count)
        run_members(feeder, queue);
    else
        queue_retire_packet(queue);
    resuming.feeder = feeder;
    resuming.queue = queue;
    queue_process(queue);
    resuming.queue = NULL;
}

static void *feeder_main(void *argument)
{
    struct feeder *feeder = argument;
    pthread_setname_np(pthread_self(), "halyard-feeder");
    for (;;) {
        wait_until(feeder, has_queue, feeder, HYRT_FOREVER);
        while (has_queue(feeder))
            serve(feeder);
        pthread_mutex_lock(&crew_lock);
        feeder->next_idle = feeder->crew->idle;
        feeder->crew->idle = feeder;
        pthread_mutex_unlock(&crew_lock);
    }
    return NULL;
}

/* ---- Hiring. These need the lock. ---- */

static struct crew *crew_of(const struct hyrt_agent *agent)
{
    struct crew *crew = crews;
    while (crew && crew->shared.agent != agent)
        crew = crew->next;
    if (!crew && (crew = calloc(1, sizeof *crew))) {
        crew->shared.agent = agent;
        pthread_mutex_init(&crew->shared.twin_lock, NULL);
        crew->next = crews;
        crews = crew;
    }
    return crew;
}

static struct feeder *hire(struct crew *crew)
{
    struct feeder *feeder = crew->idle;
    if (feeder) {
        crew->idle = feeder->next_idle;
    } else if ((feeder = calloc(1, sizeof *feeder))) {
        feeder->crew = crew;
        feeder->batch.shared = &crew->shared;
        if (!pool_start_thread(feeder_main, feeder)) {
            free(feeder);
            return NULL;
        }
    }
    return feeder;
}

bool feeder_take(struct hyrt_queue *queue)
{
    struct dispatch *dispatch = &queue->current.dispatch;
    if (gpus_are_inherited()) {
        dispatch->status =
            report(&dispatch->log, HYRT_DEVICE_LOST, "%s was opened before a fork", queue->agent->id);
        return false;
    }
    if (resuming.queue == queue) {
        resuming.feeder->queue = queue;
        return true;
    }
    pthread_mutex_lock(&crew_lock);
    struct crew *crew = crew_of(queue->agent);
    struct feeder *feeder = crew ? hire(crew) : NULL;
    pthread_mutex_unlock(&crew_lock);
    if (!feeder) {
        dispatch->status = HYRT_NO_MEMORY;
        return false;
    }
    feeder->queue = queue;
    wake_waiters(feeder);
    return true;
}
