/* The inside of a queue, which queue.c, user_queue.c and feeder.c share. */
#pragma once

#include "runtime/check.h"
#include "runtime/holding.h"
#include "runtime/queue.h"
#include "runtime/signal.h"

#include <pthread.h>

struct hyrt_queue {
    struct agent_job current; /* first, so that a job converts to its queue */
    struct hyrt_ring ring;
    struct command **commands; /* beside each packet of the ring; NULL for one that a user wrote */
    const struct hyrt_agent *agent;
    _Atomic uint32_t state;
    _Atomic uint32_t references; /* the creator's, and the owner's */
    _Atomic uint64_t submitted, retired;
    atomic_bool is_stopped;
    _Atomic enum hyrt_status failure; /* of a command with no task */

    pthread_mutex_t writer_lock;
    struct command *_Atomic backlog; /* commands that found the ring full */
    struct command *backlog_last;

    bool is_unordered;
    struct holding holding;

    bool is_for_users;
    struct {
        struct hyrt_queue_client client;
        bool has_looked, is_at_barrier; /* at the next packet */
        struct aql_barrier barrier;     /* with the signals that are still awaited */
    } user;

    /* The owner's. */
    struct command *command;
    struct hyrt_signal *completion;
    struct watch watch;
    struct checked_launch checked;
    void *printf_buffer;
    const void *printed; /* the printf buffer of the launch in hand, or NULL */
    enum { JOB_IS_PACKET, JOB_FETCHES /* the packet's buffers */, JOB_HANDS_OVER } job_kind;
    union aql_packet fetching;
    uint64_t ended_ns;    /* of the launch in hand, if a device has timed it; otherwise 0 */
    uint64_t traced_from; /* 0 if the packet in hand is not traced */
};

static inline union aql_packet *queue_next_slot(const struct hyrt_queue *queue)
{
    return &queue->ring.packets[queue->ring.read_index & (queue->ring.size - 1)];
}

/* Frees the next packet's slot. A producer may go by either store, so both come after the packet was read. */
static inline void queue_take_packet(struct hyrt_queue *queue)
{
    struct hyrt_ring *ring = &queue->ring;
    uint64_t index = ring->read_index;
    atomic_store_explicit(&ring->packets[index & (ring->size - 1)].header, AQL_INVALID, memory_order_release);
    atomic_store_explicit(&ring->read_index, index + 1, memory_order_release);
}

/* For the owner: ends the packet in hand; runs packets until it is the owner no more. */
void queue_retire_packet(struct hyrt_queue *queue);
void queue_process(struct hyrt_queue *queue);

/* Starts the launch in hand on a GPU; the result is as of a device's `start`. */
bool feeder_take(struct hyrt_queue *queue);

/* True if the queue's watch has become its owner. Otherwise the next packet may start, unless the queue has
 * stopped. */
bool user_queue_must_wait(struct hyrt_queue *queue);

void user_queue_retire(struct hyrt_queue *queue);
