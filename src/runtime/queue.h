/* Between the hyrt_enqueue functions, which make commands, and the queue that runs them. */
#pragma once

#include "runtime/buffer.h"
#include "runtime/device.h"

/* A packet of our own making, with what must live until it is done. */
struct command {
    union aql_packet packet;
    struct command *next; /* while it waits for room in the ring */
    struct hyrt_task *task;
    struct hyrt_executable *executable;
    void *printf_argument; /* where in the kernarg segment the printf buffer's address goes, or NULL */
    void *payload;
    const struct hyrt_arg *args; /* of a checked launch, in the payload; their `bytes` may be gone */
    uint32_t use_count;
    bool uses_roaming;  /* any of its buffers may be elsewhere */
    bool is_for_device; /* it needs them on the queue's GPU, not on the host */
    struct use uses[];
};

/* A command with a zeroed packet, room for so many buffers, and a payload. NULL if memory ran out. */
struct command *command_create(uint32_t buffer_limit, size_t payload_size, size_t payload_alignment);
void command_destroy(struct command *command);

/* Keeps the buffer alive, and has its bytes ready when the command starts. */
struct use *command_use(struct command *command, const struct hyrt_use *part);

/* Only keeps it alive, which is all that a buffer that does not roam needs on the host. */
static inline void command_keep(struct command *command, struct hyrt_buffer *buffer)
{
    buffer->references++;
    command->uses[command->use_count++] = (struct use){.buffer = buffer};
}

/* Queues the command behind barriers for the task's dependencies. It takes over the command, which may be
 * NULL if there was no memory for it. */
enum hyrt_status command_submit(struct hyrt_queue *queue, struct command *command, struct hyrt_task *task);

const struct hyrt_agent *queue_agent(const struct hyrt_queue *queue);

void queue_retain(struct hyrt_queue *queue);

/* NULL unless the queue is unordered. */
struct holding *queue_holding(struct hyrt_queue *queue);

/* Writes a list of commands, with none of another thread's in between. The caller rings the doorbell. */
void queue_write(struct hyrt_queue *queue, struct command *list);

void queue_doorbell(struct hyrt_queue *queue);

/* Whether its grid has no work-item. */
bool dispatch_is_empty(const struct aql_dispatch *packet);

/* Checks a dispatch packet against the agent and its kernel. */
enum hyrt_status dispatch_check(const struct hyrt_agent *agent, const struct aql_dispatch *packet,
                                struct diag *log);

void launch_from_packet(struct launch *launch, const struct aql_dispatch *packet, uint64_t packet_id);

/* What the kernel may do with the memory whose address is at that slot, in that argument. */
unsigned argument_access(const struct kernel *kernel, const struct kernel_arg *formal, uint32_t slot);

/* The job in hand, and for an agent dispatch its packet. */
struct agent_job {
    struct dispatch dispatch;
    struct aql_agent packet;
};

/* Starts an agent dispatch; the result is as of a device's `start`. */
bool agent_job_start(struct agent_job *job);
