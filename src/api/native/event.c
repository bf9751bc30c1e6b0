/* Events: markers in a stream that the host, or another stream, can wait for. */
#include "api/native/native.h"

#include <math.h>
#include <stdlib.h>

struct event {
    struct hyrt_task marker; /* first, so that it converts to its event */
    struct hyrt_signal *after;
    _Atomic size_t references; /* the handle's, the marker's, and each waiter's */
    struct stream *stream;
    struct failure *failure;
    struct hyrt_signal done; /* 1, and then 0 once `failure` is final */
};

struct waiter {
    struct hyrt_task marker;
    struct hyrt_signal *after;
    struct stream *stream;
    struct event *event;
};

static struct event *event_of(hy_event handle, struct hy_site site)
{
    struct event **event = HANDLE_TARGET(handle, site);
    return event ? *event : NULL;
}

static void release_event(struct event *event)
{
    if (--event->references)
        return;
    failure_release(event->failure);
    stream_release(event->stream);
    free(event);
}

static void destroy_handle(void *value)
{
    release_event(*(struct event **)value);
}

static void retire_event(struct hyrt_task *marker)
{
    struct event *event = (struct event *)marker;
    if (marker->done.value < 0 && !event->failure)
        event->failure = stream_failure(event->stream);
    hyrt_signal_store(&event->done, 0);
    release_event(event);
}

hy_event hy_event_record(hy_context context, struct hy_site site)
{
    struct call call = call_begin(context, site);
    struct event *event = call.stream ? malloc(sizeof *event) : NULL;
    if (!event) {
        call_fail_no_memory(call);
        return (hy_event)HY_EMPTY;
    }
    call.stream->references++;
    *event = (struct event){
        .marker = {.after = &event->after, .after_count = 1, .is_timed = true, .retire = retire_event},
        .after = &call.stream->health,
        .references = 2,
        .stream = call.stream,
        .failure = stream_failure(call.stream),
        .done = {1},
    };
    if (!call.stream->queue || hyrt_enqueue_marker(call.stream->queue, &event->marker)) {
        call_fail_no_memory(call);
        stream_wait(call.stream);
        if (!event->failure)
            event->failure = stream_failure(call.stream);
        event->done.value = 0;
        event->references = 1;
    }
    hy_event handle = {
        handle_create("hy_event", (void *)&event, sizeof(struct event *), destroy_handle, site)};
    if (hy_is_empty(handle))
        call_fail_no_memory(call);
    return handle;
}

static void retire_waiter(struct hyrt_task *marker)
{
    struct waiter *waiter = (struct waiter *)marker;
    if (waiter->event->failure)
        stream_halt(waiter->stream, failure_retain(waiter->event->failure));
    release_event(waiter->event);
    free(waiter);
}

void hy_enqueue_wait(hy_context context, hy_event event, struct hy_site site)
{
    struct call call = call_begin(context, site);
    struct event *awaited = event_of(event, site);
    if (!awaited)
        call_fail_empty(call, "event");
    if (!awaited || !call_may_enqueue(call))
        return;
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter) {
        call_fail_no_memory(call);
        return;
    }
    awaited->references++;
    *waiter = (struct waiter){
        .marker = {.after = &waiter->after, .after_count = 1, .retire = retire_waiter},
        .after = &awaited->done,
        .stream = call.stream,
        .event = awaited,
    };
    if (hyrt_enqueue_marker(call.stream->queue, &waiter->marker)) {
        call_fail_no_memory(call);
        release_event(awaited);
        free(waiter);
    }
}

/* True if the work before it has succeeded. */
static bool await(struct event *event)
{
    if (event->done.value) {
        hyrt_queue_wait(event->stream->queue, &event->marker);
        hyrt_signal_wait(&event->done, HYRT_EQUAL, 0, HYRT_FOREVER);
    }
    return !event->failure;
}

const hy_error *hy_event_wait(hy_event event, struct hy_site site)
{
    struct event *awaited = event_of(event, site);
    if (!awaited)
        return failure_of_empty_handle();
    return await(awaited) ? NULL : failure_show(awaited->failure);
}

bool hy_event_is_done(hy_event event, struct hy_site site)
{
    const struct event *asked = event_of(event, site);
    return !asked || !asked->done.value;
}

double hy_event_elapsed(hy_event start, hy_event end, struct hy_site site)
{
    struct event *first = event_of(start, site), *last = event_of(end, site);
    bool has_first = first && await(first), has_last = last && await(last);
    if (!has_first || !has_last)
        return NAN;
    return (double)(int64_t)(last->marker.end_ns - first->marker.end_ns) / 1e9;
}
