/* The packet processor. It has no thread of its own: whoever rings the doorbell of an idle queue becomes its
 * owner, and runs packets until one goes on in the background or waits at a barrier. Ownership then passes
 * to the thread that ends that job or changes that signal.
 */
#include "runtime/lookout.h"
#include "runtime/processor.h"
#include "runtime/report.h"
#include "runtime/residence.h"
#include "runtime/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_RING_SIZE = 256, LONGEST_STINT = 256 /* packets */ };
enum { OWNED = 1, RUNG = 2 /* since the owner last looked */ };

const struct hyrt_agent *queue_agent(const struct hyrt_queue *queue)
{
    return queue->agent;
}

struct holding *queue_holding(struct hyrt_queue *queue)
{
    return queue->is_unordered ? &queue->holding : NULL;
}

/* ---- Writing packets ---- */

/* Under the writer lock. False if the ring is full. */
static bool write_packet(struct hyrt_queue *queue, struct command *command)
{
    struct hyrt_ring *ring = &queue->ring;
    uint64_t index = ring->write_index;
    if (index - ring->read_index == ring->size)
        return false;
    union aql_packet *packet = &ring->packets[index & (ring->size - 1)];
    queue->commands[index & (ring->size - 1)] = command;
    memcpy(packet->body, command->packet.body, sizeof packet->body);
    packet->completion = command->packet.completion;
    atomic_store_explicit(&ring->write_index, index + 1, memory_order_release);
    atomic_store_explicit(&packet->header, command->packet.dispatch.header, memory_order_release);
    return true;
}

static void add_to_backlog(struct hyrt_queue *queue, struct command *command)
{
    command->next = NULL;
    if (queue->backlog)
        queue->backlog_last->next = command;
    else
        queue->backlog = command;
    queue->backlog_last = command;
}

void queue_write(struct hyrt_queue *queue, struct command *list)
{
    pthread_mutex_lock(&queue->writer_lock);
    for (struct command *command = list; command; command = list) {
        list = command->next;
        atomic_store_explicit(&queue->submitted, queue->submitted + 1, memory_order_release);
        if (queue->backlog || !write_packet(queue, command))
            add_to_backlog(queue, command);
    }
    pthread_mutex_unlock(&queue->writer_lock);
}

/* For the owner, so no command can run and be freed meanwhile. */
static void refill_ring(struct hyrt_queue *queue)
{
    pthread_mutex_lock(&queue->writer_lock);
    struct command *command = queue->backlog;
    while (command && write_packet(queue, command))
        command = command->next;
    queue->backlog = command;
    pthread_mutex_unlock(&queue->writer_lock);
}

/* ---- Ending a packet ---- */

static void write_printed(const void *buffer)
{
    struct text printed = {0};
    bool is_whole = printf_buffer_format(buffer, PRINTF_BUFFER_SIZE, &printed);
    if (printed.length) {
        fwrite(printed.chars, 1, printed.length, stdout);
        fflush(stdout);
    }
    if (!is_whole || printed.failed)
        fprintf(stderr,
                "halyard: warning: some of a kernel's output was lost; printf's buffer holds %d bytes\n",
                PRINTF_BUFFER_SIZE);
    text_free(&printed);
}

static void report_failure(struct dispatch *dispatch, struct diag *log)
{
    if (dispatch->status == HYRT_DEPENDENCY_FAILED && !log)
        return; /* the cause has been reported */
    if (!dispatch->log.error_count)
        report(&dispatch->log, dispatch->status, "%s", hyrt_status_text(dispatch->status));
    if (!log)
        fprintf(stderr, "halyard: %s", diag_string(&dispatch->log));
    report_messages(log, &dispatch->log);
}

static void retire_command(struct hyrt_queue *queue)
{
    struct dispatch *dispatch = &queue->current.dispatch;
    struct hyrt_task *task = queue->command->task;
    if (queue->printed)
        write_printed(queue->printed);
    if (dispatch->status)
        report_failure(dispatch, task ? task->log : NULL);
    if (dispatch->status && !task && !queue->failure)
        queue->failure = dispatch->status;
    if (task && task->is_timed)
        task->end_ns = queue->ended_ns ? queue->ended_ns : hyrt_now();
    command_destroy(queue->command);
    if (!task)
        return;

    void (*retire)(struct hyrt_task *) = task->retire;
    task->finalize_ns = dispatch->finalize_ns;
    task->done.value = -(int64_t)dispatch->status;
    wake_waiters(queue);
    hyrt_signal_changed(queue->completion);
    if (retire)
        retire(task);
}

static void trace_packet(struct hyrt_queue *queue)
{
    static const char *const functions[] = {[AQL_CALL] = "call", [AQL_COPY] = "copy", [AQL_FILL] = "fill"};
    const struct kernel *kernel = queue->current.dispatch.kernel;
    if (kernel)
        trace_interval(queue->traced_from, queue->ended_ns ? queue->ended_ns : hyrt_now(), queue, "launch",
                       kernel->face.name);
    else if (!queue->current.dispatch.status)
        trace_span(queue->traced_from, queue, functions[queue->current.packet.function],
                   functions[queue->current.packet.function]);
    queue->traced_from = 0;
}

void queue_retire_packet(struct hyrt_queue *queue)
{
    const struct kernel *kernel = queue->current.dispatch.kernel;
    bool has_changed_signals = kernel && kernel->survey.changes_signals;
    if (queue->traced_from)
        trace_packet(queue);
    if (queue->checked.dispatch)
        check_end(&queue->checked);
    if (queue->command)
        retire_command(queue);
    else
        user_queue_retire(queue);
    diag_free(&queue->current.dispatch.log);
    queue->printed = NULL;
    queue->ended_ns = 0;
    queue->retired++;
    wake_waiters(queue);
    if (has_changed_signals)
        lookout_end_kernel();
}

/* ---- Starting a packet. These return true if it goes on, and then the queue is no longer theirs. ---- */

static enum hyrt_status lend_printf_buffer(struct hyrt_queue *queue)
{
    if (!queue->printf_buffer && !(queue->printf_buffer = malloc(PRINTF_BUFFER_SIZE)))
        return HYRT_NO_MEMORY;
    printf_buffer_init(queue->printf_buffer, PRINTF_BUFFER_SIZE);
    memcpy(queue->command->printf_argument, (const void *)&queue->printf_buffer, sizeof(void *));
    queue->printed = queue->printf_buffer;
    return HYRT_OK;
}

static inline bool start_on_device(struct hyrt_queue *queue)
{
    const struct device_ops *ops = queue->agent->ops;
    if (ops->gpu)
        return feeder_take(queue);
    struct dispatch *dispatch = &queue->current.dispatch;
    if (dispatch->kernel->checked &&
        !check_begin(&queue->checked, dispatch, queue->command ? queue->command->args : NULL))
        return false;
    queue->traced_from = trace_start();
    return ops->start(dispatch);
}

static bool start_kernel(struct hyrt_queue *queue, const struct aql_dispatch *packet)
{
    struct dispatch *dispatch = &queue->current.dispatch;
    enum hyrt_status status = queue->command ? HYRT_OK : dispatch_check(queue->agent, packet, &dispatch->log);
    if (!status && dispatch_is_empty(packet))
        return false;
    if (!status && queue->command && queue->command->printf_argument && !queue->agent->ops->gpu)
        status = lend_printf_buffer(queue);
    if (status) {
        dispatch->status = status;
        return false;
    }

    const struct kernel *kernel = dispatch->kernel = (const struct kernel *)packet->kernel;
    launch_from_packet(&dispatch->launch, packet, queue->ring.read_index - 1);
    if (!queue->command) {
        hyrt_executable_retain(kernel->face.executable);
        dispatch->job.goal = kernel->survey.can_wait ? NULL : queue->completion;
    }
    if (!kernel->survey.changes_signals)
        return start_on_device(queue);
    lookout_begin_kernel();
    bool goes_on = start_on_device(queue);
    if (goes_on)
        lookout_rouse();
    return goes_on;
}

static bool any_has_failed(struct hyrt_signal *const *signals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (signals[i] && signals[i]->value < 0)
            return true;
    return false;
}

static void begin_task(struct hyrt_task *task, struct dispatch *dispatch)
{
    if (task->is_timed)
        task->start_ns = hyrt_now();
    atomic_store_explicit(&task->has_started, true, memory_order_release);
    if (any_has_failed(task->after, task->after_count))
        dispatch->status = HYRT_DEPENDENCY_FAILED;
}

static inline bool start_work(struct hyrt_queue *queue, const union aql_packet *packet)
{
    struct dispatch *dispatch = &queue->current.dispatch;
    if (dispatch->status)
        return false;
    switch (packet->dispatch.header & AQL_TYPE_MASK) {
    case AQL_KERNEL_DISPATCH: return start_kernel(queue, &packet->dispatch);
    case AQL_AGENT_DISPATCH:
        queue->current.packet = packet->agent;
        queue->traced_from = trace_start();
        return agent_job_start(&queue->current);
    case AQL_BARRIER_AND:
    case AQL_BARRIER_OR: return false;
    default: dispatch->status = HYRT_BAD_PACKET; return false;
    }
}

static void fetch_buffers(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    (void)first, (void)count, (void)unit;
    struct hyrt_queue *queue = (struct hyrt_queue *)job;
    struct dispatch *dispatch = &queue->current.dispatch;
    const struct command *command = queue->command;
    for (uint32_t i = 0; i < command->use_count && !dispatch->status; i++)
        dispatch->status =
            residence_fetch(&command->uses[i], command->is_for_device ? queue->agent : NULL, &dispatch->log);
}

/* A launch on a GPU fetches for itself. */
static bool must_fetch(const struct command *command)
{
    if (command->is_for_device)
        return !command->executable;
    for (uint32_t i = 0; i < command->use_count; i++)
        if (!residence_try_home(&command->uses[i]))
            return true;
    return false;
}

/* A move waits for a device, so it is not for the thread that enqueues. */
static bool start_fetching(struct hyrt_queue *queue, const union aql_packet *packet)
{
    struct job *job = &queue->current.dispatch.job;
    job->run = fetch_buffers;
    job->count = 1;
    queue->fetching.dispatch = packet->dispatch;
    queue->job_kind = JOB_FETCHES;
    if (pool_post(job))
        return true;
    queue->job_kind = JOB_IS_PACKET;
    return start_work(queue, packet);
}

static bool start_packet(struct hyrt_queue *queue, const union aql_packet *packet)
{
    struct dispatch *dispatch = &queue->current.dispatch;
    const struct command *command = queue->command;
    dispatch->kernel = NULL;
    dispatch->finalize_ns = dispatch->job.first = 0;
    dispatch->job.is_ordered = false;
    dispatch->job.goal = NULL;
    queue->completion = packet->completion;
    if (!command) {
        /* In this order, so that hyrt_queue_stop's status is not lost. */
        dispatch->status = HYRT_OK;
        if (queue->is_stopped)
            dispatch->status = HYRT_KERNEL_FAILED;
        return start_work(queue, packet);
    }
    atomic_store_explicit(&dispatch->status, HYRT_OK, memory_order_relaxed);
    if (command->task)
        begin_task(command->task, dispatch);
    if (command->uses_roaming && !dispatch->status && must_fetch(command))
        return start_fetching(queue, packet);
    return start_work(queue, packet);
}

static void resume_after_job(struct job *job)
{
    struct hyrt_queue *queue = (struct hyrt_queue *)job;
    unsigned kind = queue->job_kind;
    queue->job_kind = JOB_IS_PACKET;
    if (kind == JOB_FETCHES && start_work(queue, &queue->fetching)) {
        wake_waiters(queue);
        return;
    }
    if (kind == JOB_IS_PACKET && queue->current.dispatch.kernel && queue->agent->ops->finished)
        queue->agent->ops->finished(&queue->current.dispatch);
    if (kind != JOB_HANDS_OVER)
        queue_retire_packet(queue);
    queue_process(queue);
}

/* ---- The owner's loop ---- */

/* Of our own packets, whose barriers wait for tasks: a negative signal has failed, and will not come to 0. */
static bool may_start(const void *context)
{
    const union aql_packet *packet = context;
    if ((packet->header & AQL_TYPE_MASK) != AQL_BARRIER_AND)
        return true;
    for (int i = 0; i < AQL_BARRIER_SIGNALS; i++)
        if (packet->barrier.signals[i] && packet->barrier.signals[i]->value > 0)
            return false;
    return true;
}

static void resume_after_signal(struct watch *watch)
{
    queue_process((struct hyrt_queue *)((char *)watch - offsetof(struct hyrt_queue, watch)));
}

static void do_nothing(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    (void)job, (void)first, (void)count, (void)unit;
}

/* Other producers, or a kernel that enqueues itself, could keep the thread that rang the doorbell for ever.
 * True if the pool has taken over. */
static bool hand_over(struct hyrt_queue *queue)
{
    struct job *job = &queue->current.dispatch.job;
    job->run = do_nothing;
    job->count = 1;
    job->is_ordered = false;
    job->goal = NULL;
    queue->job_kind = JOB_HANDS_OVER;
    if (pool_post(job))
        return true;
    queue->job_kind = JOB_IS_PACKET;
    return false;
}

/* False if ownership has passed on. */
static bool run_packets(struct hyrt_queue *queue)
{
    struct hyrt_ring *ring = &queue->ring;
    for (uint32_t stint = 0;; stint++) {
        uint64_t index = ring->read_index;
        union aql_packet *slot = queue_next_slot(queue);
        if (queue->is_for_users) {
            if ((stint == LONGEST_STINT && hand_over(queue)) || user_queue_must_wait(queue))
                return false;
            if (queue->is_stopped)
                return true;
        } else if ((slot->header & AQL_TYPE_MASK) == AQL_INVALID) {
            if (!queue->backlog)
                return true;
            refill_ring(queue);
            continue;
        } else if (!may_start(slot) &&
                   watch_unless(&queue->watch, slot->barrier.signals, AQL_BARRIER_SIGNALS, may_start, slot)) {
            return false;
        }

        union aql_packet packet = {.dispatch = slot->dispatch};
        queue->command = queue->commands[index & (ring->size - 1)];
        queue_take_packet(queue);
        if (start_packet(queue, &packet)) {
            wake_waiters(queue); /* to come and work */
            return false;
        }
        queue_retire_packet(queue);
    }
}

void queue_process(struct hyrt_queue *queue)
{
    while (run_packets(queue)) {
        uint32_t quiet = OWNED;
        if (atomic_compare_exchange_strong(&queue->state, &quiet, 0)) {
            if (queue->is_stopped)
                wake_waiters(queue);
            hyrt_queue_release(queue);
            return;
        }
        /* Not a store: it must acquire the packets of those who have rung since. */
        atomic_exchange(&queue->state, OWNED);
    }
}

void queue_doorbell(struct hyrt_queue *queue)
{
    uint32_t state = 0;
    while (!atomic_compare_exchange_weak(&queue->state, &state, state ? OWNED | RUNG : OWNED))
        continue;
    if (!state) {
        queue_retain(queue);
        queue_process(queue);
    }
}

/* ---- Waiting ---- */

struct queue_wait {
    const struct hyrt_queue *queue;
    const struct hyrt_task *task;
    uint64_t packet_count;
    uint32_t epoch;
};

static bool wait_is_over(const void *context)
{
    const struct queue_wait *wait = context;
    if (wait->task)
        return wait->task->done.value <= 0;
    return wait->queue->retired >= wait->packet_count || wait->queue->is_stopped;
}

static bool wait_has_news(const void *context)
{
    return wait_is_over(context) || pool_epoch() != ((const struct queue_wait *)context)->epoch;
}

/* It works only on what it would have to wait for anyway: other kernels may be waiting for this thread. */
void hyrt_queue_wait(struct hyrt_queue *queue, const struct hyrt_task *task)
{
    struct queue_wait wait = {queue, task, MAX(queue->submitted, queue->ring.write_index), 0};
    while (!wait_is_over(&wait)) {
        wait.epoch = pool_epoch();
        pool_help(&queue->current.dispatch.job, wait_is_over, &wait);
        wait_until(queue, wait_has_news, &wait, HYRT_FOREVER);
    }
}

enum hyrt_status hyrt_queue_take_failure(struct hyrt_queue *queue)
{
    return queue->failure ? atomic_exchange(&queue->failure, HYRT_OK) : HYRT_OK;
}

/* ---- Life ---- */

struct hyrt_queue *hyrt_queue_create(const struct hyrt_agent *agent, uint32_t size)
{
    struct hyrt_queue *queue = aligned_alloc(_Alignof(struct hyrt_queue), sizeof *queue);
    if (!queue)
        return NULL;
    memset(queue, 0, sizeof *queue);
    size = size ? size : DEFAULT_RING_SIZE;
    queue->agent = agent;
    queue->references = 1;
    queue->watch.fire = resume_after_signal;
    queue->current.dispatch.job.finish = resume_after_job;
    queue->current.dispatch.state = calloc(1, MAX(agent->ops->dispatch_state_size, 1));
    queue->commands = (struct command **)calloc(size, sizeof *queue->commands);
    queue->ring.packets = aligned_alloc(sizeof(union aql_packet), size * sizeof(union aql_packet));
    queue->ring.size = size;
    pthread_mutex_init(&queue->writer_lock, NULL);
    if (!queue->current.dispatch.state || !queue->commands || !queue->ring.packets) {
        hyrt_queue_release(queue);
        return NULL;
    }
    for (uint32_t i = 0; i < size; i++)
        queue->ring.packets[i].dispatch = (struct aql_dispatch){.header = AQL_INVALID};
    return queue;
}

struct hyrt_queue *hyrt_queue_create_unordered(const struct hyrt_agent *agent)
{
    struct hyrt_queue *queue = hyrt_queue_create(agent, 0);
    if (queue) {
        queue->is_unordered = true;
        pthread_mutex_init(&queue->holding.lock, NULL);
        TAILQ_INIT(&queue->holding.commands);
    }
    return queue;
}

void queue_retain(struct hyrt_queue *queue)
{
    queue->references++;
}

void hyrt_queue_release(struct hyrt_queue *queue)
{
    if (--queue->references)
        return;
    if (queue->is_unordered)
        pthread_mutex_destroy(&queue->holding.lock);
    pthread_mutex_destroy(&queue->writer_lock);
    free(queue->printf_buffer);
    free(queue->ring.packets);
    free((void *)queue->commands);
    free(queue->current.dispatch.state);
    free(queue);
}
