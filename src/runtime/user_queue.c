/* Queues whose users, hosts or kernels, write the packets themselves. Such a queue always has an owner until
 * it stops: with nothing to run, that is a watch on its doorbell. */
#include "runtime/processor.h"
#include "runtime/report.h"

#include <stdio.h>

/* How long stopping waits for a kernel, which may never end. */
static const uint64_t stop_patience_ns = 2000000000;

static _Thread_local const struct hyrt_queue *reporting_queue;

static bool is_barrier(unsigned type)
{
    return type == AQL_BARRIER_AND || type == AQL_BARRIER_OR;
}

static bool has_packet(const void *context)
{
    const struct hyrt_queue *queue = context;
    return queue->is_stopped || (queue_next_slot(queue)->header & AQL_TYPE_MASK) != AQL_INVALID;
}

/* A signal that has been 0 is passed, and is not read again. */
static bool barrier_is_over(const void *context)
{
    struct hyrt_queue *queue = (struct hyrt_queue *)context;
    if (queue->is_stopped)
        return true;
    struct aql_barrier *barrier = &queue->user.barrier;
    bool all = true, any = false;
    for (int i = 0; i < AQL_BARRIER_SIGNALS; i++) {
        if (barrier->signals[i] && barrier->signals[i]->value == 0) {
            barrier->signals[i] = NULL;
            any = true;
        }
        all &= !barrier->signals[i];
    }
    queue->user.is_at_barrier = !((barrier->header & AQL_TYPE_MASK) == AQL_BARRIER_AND ? all : any);
    return !queue->user.is_at_barrier;
}

static void fail(struct hyrt_queue *queue, enum hyrt_status status)
{
    struct diag *log = &queue->current.dispatch.log;
    if (!atomic_exchange(&queue->is_stopped, true)) {
        if (!log->error_count)
            report(log, status, "%s", hyrt_status_text(status));
        fprintf(stderr, "halyard: %s", diag_string(log));
        const struct hyrt_queue *outer = reporting_queue;
        reporting_queue = queue;
        if (queue->user.client.on_error)
            queue->user.client.on_error(&queue->ring, status);
        reporting_queue = outer;
    }
    diag_free(log);
}

static void look_at_packet(struct hyrt_queue *queue, const union aql_packet *packet)
{
    const struct hyrt_queue_client *client = &queue->user.client;
    if (client->accepts && !client->accepts(&queue->ring, packet, &queue->current.dispatch.log)) {
        fail(queue, HYRT_BAD_PACKET);
    } else if (is_barrier(packet->header & AQL_TYPE_MASK)) {
        queue->user.barrier = packet->barrier;
        queue->user.is_at_barrier = true;
    }
    queue->user.has_looked = true;
}

bool user_queue_must_wait(struct hyrt_queue *queue)
{
    struct hyrt_signal *signals[1 + AQL_BARRIER_SIGNALS] = {&queue->ring.doorbell};
    if (!has_packet(queue) && watch_unless(&queue->watch, signals, 1, has_packet, queue))
        return true;
    if (!queue->user.has_looked && !queue->is_stopped)
        look_at_packet(queue, queue_next_slot(queue));
    if (queue->user.is_at_barrier && !barrier_is_over(queue)) {
        for (int i = 0; i < AQL_BARRIER_SIGNALS; i++)
            signals[1 + i] = queue->user.barrier.signals[i];
        if (watch_unless(&queue->watch, signals, COUNT_OF(signals), barrier_is_over, queue))
            return true;
    }
    queue->user.has_looked = false;
    return false;
}

void user_queue_retire(struct hyrt_queue *queue)
{
    struct dispatch *dispatch = &queue->current.dispatch;
    if (dispatch->kernel)
        hyrt_executable_release(dispatch->kernel->face.executable);
    if (dispatch->status) {
        fail(queue, dispatch->status);
    } else if (queue->completion && !queue->is_stopped) {
        queue->completion->value--;
        hyrt_signal_changed(queue->completion);
    }
}

struct hyrt_queue *hyrt_queue_create_for_users(const struct hyrt_agent *agent, uint32_t size,
                                               const struct hyrt_queue_client *client)
{
    struct hyrt_queue *queue = hyrt_queue_create(agent, size);
    if (queue) {
        queue->is_for_users = true;
        queue->user.client = *client;
        queue_doorbell(queue);
    }
    return queue;
}

struct hyrt_ring *hyrt_queue_ring(struct hyrt_queue *queue)
{
    return &queue->ring;
}

static bool has_no_owner(const void *queue)
{
    return !((const struct hyrt_queue *)queue)->state;
}

void hyrt_queue_stop(struct hyrt_queue *queue)
{
    /* A device starts no more of a dispatch that has failed. */
    if (!atomic_exchange(&queue->is_stopped, true))
        queue->current.dispatch.status = HYRT_KERNEL_FAILED;
    hyrt_signal_changed(&queue->ring.doorbell);
    if (reporting_queue != queue)
        wait_until(queue, has_no_owner, queue, hyrt_now() + stop_patience_ns);
}
