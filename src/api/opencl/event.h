/* An event is a task of the runtime, whose `done` signal other commands wait on. A user event has the signal
 * alone, and stores its OpenCL status there. */
#pragma once

#include "api/opencl/queue.h"

struct _cl_event {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    bool is_unobserved; /* it exists only for its wait list */
    uint64_t queued_ns;
    void *payload; /* of a command that runs a host function, until the task retires */
    void (*dispose)(void *payload);
    _Atomic(struct event_callback *) callbacks; /* the latest first; a mark once they have been called */
    struct hyrt_task task;
    struct hyrt_signal *after[]; /* of the events in the wait list, which are held until the task retires */
};

/* CL_INVALID_EVENT, or CL_INVALID_CONTEXT if one is of another context. */
cl_int check_events(cl_context context, cl_uint count, const cl_event *events);

/* It has one reference, and a hold for its task. NULL when memory runs out. */
cl_event event_for_command(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                           const cl_event *waits);

/* Gives up what the task holds, when it could not be queued. */
void event_abandon(cl_event event);

/* CL_COMPLETE, which is also CL_SUCCESS, or the error of a task that is done. */
static inline cl_int task_outcome(const struct hyrt_task *task)
{
    return error_from_runtime((enum hyrt_status)(0 - task->done.value));
}
