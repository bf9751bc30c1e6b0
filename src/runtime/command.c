#include "runtime/holding.h"
#include "runtime/queue.h"

#include <stdlib.h>

struct command *command_create(uint32_t buffer_limit, size_t payload_size, size_t payload_alignment)
{
    size_t head_size = sizeof(struct command) + buffer_limit * sizeof(struct use);
    struct command *command = malloc(head_size + payload_alignment + payload_size);
    if (!command)
        return NULL;
    char *head_end = (char *)command + head_size;
    *command = (struct command){.payload = head_end + (-(uintptr_t)head_end & (payload_alignment - 1))};
    return command;
}

void command_destroy(struct command *command)
{
    for (uint32_t i = 0; i < command->use_count; i++)
        hyrt_buffer_release(command->uses[i].buffer);
    hyrt_executable_release(command->executable);
    free(command);
}

struct use *command_use(struct command *command, const struct hyrt_use *part)
{
    hyrt_buffer_retain(part->buffer);
    command->uses_roaming |= part->buffer->root->is_roaming;
    command->uses[command->use_count] = use_of(part);
    return &command->uses[command->use_count++];
}

static struct command *create_barrier(uint32_t buffer_limit)
{
    struct command *command = command_create(buffer_limit, 0, 1);
    if (command)
        command->packet.barrier.header = AQL_BARRIER_AND;
    return command;
}

/* Puts barriers before *list for the signals that are still above 0. False if memory ran out. */
static bool prepend_barriers(struct command **list, const struct hyrt_task *task)
{
    for (uint32_t i = 0, pending = 0; i < task->after_count; i++) {
        if (task->after[i]->value <= 0)
            continue;
        if (pending % AQL_BARRIER_SIGNALS == 0) {
            struct command *barrier = create_barrier(0);
            if (!barrier)
                return false;
            barrier->next = *list;
            *list = barrier;
        }
        (*list)->packet.barrier.signals[pending++ % AQL_BARRIER_SIGNALS] = task->after[i];
    }
    return true;
}

static bool submit_in_order(struct hyrt_queue *queue, struct command *command)
{
    struct command *list = command;
    if (command->task && !prepend_barriers(&list, command->task)) {
        for (struct command *next; list != command; list = next) {
            next = list->next;
            command_destroy(list);
        }
        return false;
    }
    queue_write(queue, list);
    queue_doorbell(queue);
    return true;
}

enum hyrt_status command_submit(struct hyrt_queue *queue, struct command *command, struct hyrt_task *task)
{
    if (!command)
        return HYRT_NO_MEMORY;
    if (task) {
        atomic_store_explicit(&task->done.value, 1, memory_order_relaxed);
        command->task = task;
        command->packet.completion = &task->done;
    }
    struct holding *holding = queue_holding(queue);
    if (holding ? holding_submit(holding, queue, command) : submit_in_order(queue, command))
        return HYRT_OK;
    if (task)
        task->done.value = -HYRT_NO_MEMORY;
    command_destroy(command);
    return HYRT_NO_MEMORY;
}

enum hyrt_status hyrt_enqueue_marker(struct hyrt_queue *queue, struct hyrt_task *task)
{
    return command_submit(queue, create_barrier(0), task);
}

enum hyrt_status hyrt_enqueue_move(struct hyrt_queue *queue, bool is_to_host, const struct hyrt_use *parts,
                                   uint32_t part_count, struct hyrt_task *task)
{
    struct command *command = create_barrier(part_count);
    if (command) {
        command->is_for_device = !is_to_host && queue_agent(queue)->ops->gpu;
        for (uint32_t i = 0; i < part_count; i++)
            command_use(command, &parts[i]);
    }
    return command_submit(queue, command, task);
}
