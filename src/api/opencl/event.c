#include "api/opencl/event.h"

typedef void event_notify(cl_event event, cl_int status, void *data);

struct event_callback {
    struct event_callback *next;
    cl_int stage;
    event_notify *notify;
    void *data;
};

static struct event_callback already_called;

#define EVENT_OF(pointer, member) ((cl_event)((char *)(pointer) - offsetof(struct _cl_event, member)))

/* Statuses fall as a command advances: submitted, running, complete, and then the errors. */
static cl_int event_status(cl_event event)
{
    int64_t value = event->task.done.value;
    if (value > 0)
        return event->task.has_started ? CL_RUNNING : CL_SUBMITTED;
    return event->queue ? task_outcome(&event->task) : (cl_int)value;
}

static void call_back(cl_event event, const struct event_callback *callback)
{
    cl_int status = event_status(event);
    callback->notify(event, status < 0 ? status : callback->stage, callback->data);
}

/* The event has ended. Calls those that waited for it to run, and then those that waited for its end. */
static void call_all_back(cl_event event)
{
    struct event_callback *latest = atomic_exchange(&event->callbacks, &already_called);
    for (cl_int stage = CL_RUNNING; stage >= CL_COMPLETE; stage--)
        for (const struct event_callback *callback = latest; callback; callback = callback->next)
            if (callback->stage == stage)
                call_back(event, callback);
    for (struct event_callback *next; latest; latest = next) {
        next = latest->next;
        free(latest);
    }
}

static void destroy_event(void *handle)
{
    cl_event event = handle;
    /* Only a user event that was never set has any left. */
    for (struct event_callback *callback = event->callbacks, *next; callback && callback != &already_called;
         callback = next) {
        next = callback->next;
        free(callback);
    }
    object_drop(event->queue ? (void *)event->queue : event->context);
    free(event);
}

void event_abandon(cl_event event)
{
    if (event->payload)
        event->dispose(event->payload);
    for (uint32_t i = 0; i < event->task.after_count; i++)
        object_drop(EVENT_OF(event->after[i], task.done));
    object_drop(event);
}

static void retire_event(struct hyrt_task *task)
{
    cl_event event = EVENT_OF(task, task);
    cl_int outcome = task_outcome(task);
    if (event->is_unobserved && outcome && outcome != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        event->queue->failure = outcome;
    call_all_back(event);
    event_abandon(event);
}

cl_int check_events(cl_context context, cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(events[i], OBJECT_EVENT))
            return CL_INVALID_EVENT;
        if (events[i]->context != context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_event event_for_command(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                           const cl_event *waits)
{
    cl_event event =
        object_create(OBJECT_EVENT, sizeof *event + wait_count * sizeof(struct hyrt_signal *), destroy_event);
    if (!event)
        return NULL;
    event->queue = object_hold(queue);
    event->context = queue->context;
    event->type = type;
    for (cl_uint i = 0; i < wait_count; i++) {
        object_hold(waits[i]);
        event->after[i] = &waits[i]->task.done;
    }
    event->task.after = event->after;
    event->task.after_count = wait_count;
    event->task.retire = retire_event;
    event->task.is_timed = queue->properties & CL_QUEUE_PROFILING_ENABLE;
    if (event->task.is_timed)
        event->queued_ns = hyrt_now();
    return object_hold(event);
}

cl_event icdCreateUserEvent(cl_context context, cl_int *error)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    cl_event event = object_create(OBJECT_EVENT, sizeof *event, destroy_event);
    if (event) {
        event->context = object_hold(context);
        event->type = CL_COMMAND_USER;
        atomic_init(&event->task.done.value, 1);
    }
    return deliver(error, event);
}

cl_int icdSetUserEventStatus(cl_event event, cl_int status)
{
    if (!object_is(event, OBJECT_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    object_hold(event); /* whoever sees the change may release it at once */
    int64_t unset = 1;
    bool is_first = atomic_compare_exchange_strong(&event->task.done.value, &unset, status);
    if (is_first) {
        hyrt_signal_changed(&event->task.done);
        call_all_back(event);
    }
    object_drop(event);
    return is_first ? CL_SUCCESS : CL_INVALID_OPERATION;
}

/* False if the event has ended meanwhile. */
static bool defer_callback(cl_event event, struct event_callback *callback)
{
    callback->next = event->callbacks;
    while (callback->next != &already_called)
        if (atomic_compare_exchange_weak(&event->callbacks, &callback->next, callback))
            return true;
    return false;
}

cl_int icdSetEventCallback(cl_event event, cl_int stage, event_notify *notify, void *data)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!notify || stage < CL_COMPLETE || stage > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    struct event_callback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (struct event_callback){.stage = stage, .notify = notify, .data = data};
    if (event_status(event) <= stage || !defer_callback(event, callback)) {
        call_back(event, callback);
        free(callback);
    }
    return CL_SUCCESS;
}

cl_int icdWaitForEvents(cl_uint count, const cl_event *events)
{
    if (!count || !events)
        return CL_INVALID_VALUE;
    cl_int error = object_is(events[0], OBJECT_EVENT) ? check_events(events[0]->context, count, events)
                                                      : CL_INVALID_EVENT;
    if (error)
        return error;
    for (cl_uint i = 0; i < count; i++) {
        if (events[i]->queue)
            hyrt_queue_wait(events[i]->queue->packets, &events[i]->task);
        else
            hyrt_signal_wait(&events[i]->task.done, HYRT_LESS, 1, HYRT_FOREVER);
        if (event_status(events[i]) < 0)
            error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return error;
}

cl_int icdRetainEvent(cl_event event)
{
    return object_retain(event, OBJECT_EVENT, CL_INVALID_EVENT);
}

cl_int icdReleaseEvent(cl_event event)
{
    return object_release(event, OBJECT_EVENT, CL_INVALID_EVENT);
}

cl_int icdGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return ANSWER(query, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT: return ANSWER(query, cl_context, event->context);
    case CL_EVENT_COMMAND_TYPE: return ANSWER(query, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return ANSWER(query, cl_int, event_status(event));
    case CL_EVENT_REFERENCE_COUNT: return ANSWER(query, cl_uint, object_references(event));
    default: return CL_INVALID_VALUE;
    }
}

cl_int icdGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void *value,
                                size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!event->task.is_timed || event_status(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
    case CL_PROFILING_COMMAND_SUBMIT: return ANSWER(query, cl_ulong, event->queued_ns);
    /* Generating the code is not part of running it. */
    case CL_PROFILING_COMMAND_START:
        return ANSWER(query, cl_ulong, event->task.start_ns + event->task.finalize_ns);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return ANSWER(query, cl_ulong, event->task.end_ns);
    default: return CL_INVALID_VALUE;
    }
}
