/* What the files of the C API share. */
#pragma once

#include "runtime/runtime.h"

#include <halyard/device.h>
#include <pthread.h>

/* ---- Handles: shared pointers to a copy of `value`. Empty without memory, when the value is destroyed. ----
 */

struct hy_pointer handle_create(const char *type, void *value, size_t size, void (*destroy)(void *value),
                                struct hy_site site);

#define HANDLE_TARGET(handle, site) hy_target_((handle).raw, (site).checked)

/* ---- Failures. One never changes, and is shared by all the streams and events that it has reached.
 * If nobody has seen it by its last release, it is printed. ---- */

struct failure {
    hy_error error;
    _Atomic size_t references; /* 0 in a static one */
    atomic_bool is_seen;
};

/* Never NULL: without memory, it says so. */
struct failure *failure_create(hy_status status, const char *site, const char *message);
struct failure *failure_retain(struct failure *failure); /* these three take NULL */
void failure_release(struct failure *failure);
const hy_error *failure_show(struct failure *failure);

/* For a handle that is empty, so that there is no stream to keep its error. */
const hy_error *failure_of_empty_handle(void);

hy_status status_from_runtime(enum hyrt_status status);
const char *reason_for(enum hyrt_status status, const struct diag *log);

/* ---- Streams: what a context points to. ---- */

struct stream {
    _Atomic size_t references;      /* the context's, and each event's */
    const struct hyrt_agent *agent; /* NULL, like the queue, if no device could be opened */
    struct hyrt_queue *queue;
    struct hyrt_signal health; /* below 0 once work has failed, which stops what is queued behind it */
    pthread_mutex_t lock;      /* to retain or replace the failure */
    struct failure *_Atomic failure;
    _Atomic enum hyrt_checking checking; /* of the modules that it builds */
};

/* One call of the API. The stream is NULL if the context is empty. */
struct call {
    struct stream *stream;
    struct hy_site site;
};

struct call call_begin(hy_context context, struct hy_site site);

/* Whether the call should queue work. */
static inline bool call_may_enqueue(struct call call)
{
    return call.stream && !call.stream->failure;
}

/* These keep the error unless the stream has one, and return false. The last frees the log. */
bool call_fail(struct call call, hy_status status, const char *format, ...) PRINTF_LIKE(3, 4);
bool call_fail_empty(struct call call, const char *what);
bool call_fail_no_memory(struct call call);
bool call_fail_with_log(struct call call, enum hyrt_status status, struct diag *log);

void stream_release(struct stream *stream);
void stream_wait(struct stream *stream);
struct failure *stream_failure(struct stream *stream); /* retained, or NULL */

/* Both take over the reference, and ignore any failure but the first. Halting also stops queued work. */
void stream_keep(struct stream *stream, struct failure *failure);
void stream_halt(struct stream *stream, struct failure *failure);

/* ---- Work: the task of a copy, fill or launch. It frees itself once it has run. ---- */

struct work {
    struct hyrt_task task;
    struct hyrt_signal *after;
    struct diag log;
    struct call call;
    size_t held_count;
    struct hyrt_buffer **held; /* released at the end */
};

/* NULL if that has failed the call. */
struct work *work_create(struct call call);
void work_destroy(struct work *work);

/* Keeps the buffer alive until the work ends. Without memory, it fails the call. */
bool work_hold(struct work *work, struct hyrt_buffer *buffer);

/* Takes what the runtime's enqueue function returned; the work may be gone if that is HYRT_OK. */
void work_enqueued(struct work *work, enum hyrt_status status);

/* ---- What the other handles point to ---- */

struct buffer {
    struct hy_span span; /* first, for the header's macros */
    struct hy_type type;
    struct hyrt_buffer *view;
    struct memory *memory;
};

/* Makes the work hold each live buffer that has all of these bytes, and returns one; NULL if it could hold
 * none. */
struct hyrt_buffer *buffer_hold_around(struct work *work, const void *first, const void *end);

struct function {
    const struct hyrt_kernel *kernel; /* its executable is retained */
};

/* For messages: the type and name, as the source spells them. */
void parameter_print(struct text *text, const struct kernel_arg *formal);

/* Checks argument number `index` and fills in `value`, using `bytes`, which has the parameter's size and is
 * zeroed. False if that has failed the call. */
bool argument_bind(struct work *work, const struct hyrt_kernel *kernel, uint32_t index, const hy_arg *arg,
                   struct hyrt_arg *value, void *bytes);
