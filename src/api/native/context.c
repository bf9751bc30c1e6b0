/* Devices, streams, and the work that is queued on them. */
#include "api/native/native.h"

#include "device/devices.h"

#include <stdlib.h>

struct hy_pointer handle_create(const char *type, void *value, size_t size, void (*destroy)(void *value),
                                struct hy_site site)
{
    struct hy_pointer cell = hy_pointer_alloc(type, 1, size, _Alignof(max_align_t), destroy, site.checked);
    if (!cell.address) {
        destroy(value);
        return (struct hy_pointer){0};
    }
    hy_slot_init_(cell, value, size, site.checked);
    return hy_pointer_adopt(cell, site.checked);
}

/* ---- Devices ---- */

static const struct hyrt_agent *const *agents;
static hy_device devices[AGENT_LIMIT]; /* one for each agent */
static uint32_t device_count;

static uint32_t features_of(const struct hyrt_agent *agent)
{
    static const unsigned pairs[][2] = {
        {HYRT_DOUBLES, HY_HAS_DOUBLES},
        {HYRT_LONG_ATOMICS, HY_HAS_64_BIT_ATOMICS},
        {HYRT_SUBNORMAL_FLOATS, HY_HAS_SUBNORMAL_FLOATS},
        {HYRT_SHARED_MEMORY, HY_HAS_SHARED_BUFFERS},
        {HYRT_HOST_ADDRESSES, HY_HAS_HOST_ADDRESSES},
        {HYRT_SYSTEM_MEMORY, HY_HAS_SYSTEM_MEMORY},
    };
    uint32_t features = 0;
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        features |= agent->features & pairs[i][0] ? pairs[i][1] : 0;
    return features;
}

static void describe_devices(void)
{
    uint32_t count;
    if (hyrt_agents(&agents, &count, NULL))
        return;
    for (; device_count < count; device_count++) {
        const struct hyrt_agent *agent = agents[device_count];
        devices[device_count] = (hy_device){
            .id = agent->id,
            .name = agent->name,
            .target = agent->target,
            .unit_count = agent->unit_count,
            .warp_size = agent->wave_size,
            .max_block_threads = agent->max_group_items,
            .local_memory_size = agent->max_group_size,
            .memory_size = agent->memory_size,
            .features = features_of(agent),
            .is_gpu = agent->kind == HYRT_AGENT_GPU,
        };
    }
}

const hy_device *hy_device_at(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_devices);
    return index < device_count ? &devices[index] : NULL;
}

static bool answers_to(const struct hyrt_agent *agent, const char *id)
{
    size_t length = strlen(id);
    return strncmp(agent->id, id, length) == 0 && (!agent->id[length] || agent->id[length] == ':');
}

static const struct hyrt_agent *find_agent(struct call call, const char *id)
{
    const struct hyrt_agent *const *all;
    uint32_t count;
    struct diag log = {0};
    enum hyrt_status status = hyrt_agents(&all, &count, &log);
    if (status) {
        call_fail_with_log(call, status, &log);
        return NULL;
    }
    diag_free(&log);
    for (uint32_t i = 0; i < count; i++)
        if (!id || answers_to(all[i], id))
            return all[i];

    struct text ids = {0};
    for (uint32_t i = 0; i < count; i++)
        text_printf(&ids, "%s%s", i ? ", " : "", all[i]->id);
    call_fail(call, HY_NO_DEVICE, "there is no device '%s', only: %s", id, text_string(&ids));
    text_free(&ids);
    return NULL;
}

const hy_device *hy_context_device(hy_context context, struct hy_site site)
{
    const struct stream *stream = call_begin(context, site).stream;
    for (size_t i = 0; stream && hy_device_at(i); i++)
        if (agents[i] == stream->agent)
            return &devices[i];
    return NULL;
}

/* ---- Streams ---- */

struct call call_begin(hy_context context, struct hy_site site)
{
    struct stream **stream = HANDLE_TARGET(context, site);
    return (struct call){stream ? *stream : NULL, site};
}

void stream_keep(struct stream *stream, struct failure *failure)
{
    struct failure *none = NULL;
    if (atomic_compare_exchange_strong(&stream->failure, &none, failure))
        return;
    if (failure && failure->references == 1)
        failure->is_seen = true; /* the first one speaks for it */
    failure_release(failure);
}

void stream_halt(struct stream *stream, struct failure *failure)
{
    stream_keep(stream, failure);
    stream->health.value = -1;
}

struct failure *stream_failure(struct stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    struct failure *failure = failure_retain(stream->failure);
    pthread_mutex_unlock(&stream->lock);
    return failure;
}

void stream_wait(struct stream *stream)
{
    if (stream && stream->queue)
        hyrt_queue_wait(stream->queue, NULL);
}

void stream_release(struct stream *stream)
{
    if (--stream->references)
        return;
    if (stream->queue)
        hyrt_queue_release(stream->queue);
    failure_release(stream->failure);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

static struct stream *stream_create(void)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (stream) {
        stream->references = 1;
        pthread_mutex_init(&stream->lock, NULL);
    }
    return stream;
}

static void destroy_context(void *value)
{
    struct stream *stream = *(struct stream **)value;
    stream_wait(stream);
    stream_release(stream);
}

/* A context with no device still carries its error, and makes buffers that the host may fill. */
static hy_context start_context(struct call call, const struct hyrt_agent *agent)
{
    if (agent && (call.stream->queue = hyrt_queue_create(agent, 0)))
        call.stream->agent = agent;
    else if (agent)
        call_fail_no_memory(call);
    return (hy_context){handle_create("hy_context", (void *)&call.stream, sizeof(struct stream *),
                                      destroy_context, call.site)};
}

hy_context hy_context_open(const char *id, struct hy_site site)
{
    struct call call = {stream_create(), site};
    return call.stream ? start_context(call, find_agent(call, id)) : (hy_context)HY_EMPTY;
}

hy_context hy_context_new_stream(hy_context context, struct hy_site site)
{
    struct stream *first = call_begin(context, site).stream;
    struct call call = {first ? stream_create() : NULL, site};
    if (!call.stream)
        return (hy_context)HY_EMPTY;
    if (!first->agent)
        call.stream->failure = stream_failure(first);
    call.stream->checking = first->checking;
    return start_context(call, first->agent);
}

const hy_error *hy_context_synchronize(hy_context context, struct hy_site site)
{
    struct stream *stream = call_begin(context, site).stream;
    if (!stream)
        return failure_of_empty_handle();
    stream_wait(stream);
    return failure_show(stream->failure);
}

void hy_context_clear_error(hy_context context, struct hy_site site)
{
    struct stream *stream = call_begin(context, site).stream;
    if (!stream || !stream->queue)
        return;
    stream_wait(stream);
    pthread_mutex_lock(&stream->lock);
    stream->health.value = 0;
    struct failure *failure = atomic_exchange(&stream->failure, NULL);
    pthread_mutex_unlock(&stream->lock);
    failure_show(failure);
    failure_release(failure);
}

void hy_context_check_kernels(hy_context context, int checking, struct hy_site site)
{
    static const enum hyrt_checking levels[] = {[HY_CHECK_NOTHING] = HYRT_CHECK_NOTHING,
                                                [HY_CHECK_BOUNDS] = HYRT_CHECK_BOUNDS,
                                                [HY_CHECK_RACES] = HYRT_CHECK_RACES};
    struct call call = call_begin(context, site);
    if (!call.stream || !call.stream->agent)
        return;
    if ((unsigned)checking >= COUNT_OF(levels)) {
        call_fail(call, HY_BAD_ARGUMENT, "%d is not a kind of checking", checking);
    } else if (checking && call.stream->agent->kind == HYRT_AGENT_GPU) {
        call_fail(call, HY_BAD_ARGUMENT, "kernels are checked on 'cpu' and 'interp', not on '%s'",
                  call.stream->agent->id);
    } else {
        call.stream->checking = levels[checking];
        if (checking)
            hyrt_expect_checks();
    }
}

/* ---- Work ---- */

void work_destroy(struct work *work)
{
    for (size_t i = 0; i < work->held_count; i++)
        hyrt_buffer_release(work->held[i]);
    free((void *)work->held);
    diag_free(&work->log);
    free(work);
}

bool work_hold(struct work *work, struct hyrt_buffer *buffer)
{
    void *held = realloc((void *)work->held, (work->held_count + 1) * sizeof(struct hyrt_buffer *));
    if (!held)
        return call_fail_no_memory(work->call);
    hyrt_buffer_retain(buffer);
    work->held = (struct hyrt_buffer **)held;
    work->held[work->held_count++] = buffer;
    return true;
}

static void retire_work(struct hyrt_task *task)
{
    struct work *work = (struct work *)task;
    enum hyrt_status status = (enum hyrt_status)(-task->done.value);
    if (status && status != HYRT_DEPENDENCY_FAILED)
        stream_halt(work->call.stream, failure_create(status_from_runtime(status), work->call.site.text,
                                                      reason_for(status, &work->log)));
    work_destroy(work);
}

struct work *work_create(struct call call)
{
    struct work *work = malloc(sizeof *work);
    if (!work) {
        call_fail_no_memory(call);
        return NULL;
    }
    *work = (struct work){
        .task = {.after = &work->after, .after_count = 1, .log = &work->log, .retire = retire_work},
        .after = &call.stream->health,
        .call = call,
    };
    return work;
}

void work_enqueued(struct work *work, enum hyrt_status status)
{
    if (!status)
        return;
    call_fail_with_log(work->call, status, &work->log);
    work_destroy(work);
}
