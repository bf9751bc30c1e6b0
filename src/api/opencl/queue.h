/* Command queues, and the steps that every clEnqueue call shares. */
#pragma once

#include "api/opencl/context.h"

enum { SUPPORTED_QUEUE_PROPERTIES = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE };

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_device_id device;
    int device_index; /* in the context */
    cl_command_queue_properties properties;
    cl_queue_properties property_list[3]; /* as given: at most one pair, and a 0 */
    size_t property_list_size;
    struct hyrt_queue *packets;
    _Atomic cl_int failure; /* of a command whose event the application did not ask for */
};

/* One clEnqueue call, on its caller's stack. The caller fills in the first part, with a valid queue. */
struct command {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event_out;
    bool is_blocking;
    bool needs_event; /* even if the application has no use for one */

    struct hyrt_task *task; /* for the runtime; NULL if nobody will ask how the command ended */
    cl_event event;         /* made only if it is needed, asked for, or there is a wait list */
    struct hyrt_task blocking_task;
};

#define COMMAND(queue_, type_, wait_count_, waits_, event_) \
    ((struct command){.queue = (queue_),                    \
                      .type = (type_),                      \
                      .wait_count = (wait_count_),          \
                      .waits = (waits_),                    \
                      .event_out = (event_)})

/* If command_begin succeeds, the caller enqueues with command->task and passes the result to command_end,
 * which blocks if it should, and returns what the call returns. */
cl_int command_begin(struct command *command);
cl_int command_end(struct command *command, enum hyrt_status enqueued);

/* The whole of a command that only takes its place in the order. */
cl_int command_mark(struct command *command);

/* The whole of a command that makes parts of buffers ready on the host, or on the queue's device. */
cl_int command_move(struct command *command, bool is_to_host, const struct hyrt_use *parts,
                    cl_uint part_count);

/* The whole of a command that runs a host function on parts of buffers. Whether or not that runs, `dispose`
 * gets the payload in the end. A NULL payload stands for a failed allocation. */
cl_int command_call(struct command *command, void (*run)(void *), void (*dispose)(void *), void *payload,
                    const struct hyrt_use *parts, cl_uint part_count);
