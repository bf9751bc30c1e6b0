/* Buffers: typed views of memory, and copies and fills between them. */
#include "api/native/native.h"

#include "runtime/fork_guard.h"

#include <stdio.h>
#include <stdlib.h>

#define NO_BUFFER ((struct hy_pointer){0})

/* What a buffer and its views share. Queued work holds `whole` instead, so this ends on a user's thread. */
struct memory {
    _Atomic size_t references;
    struct hyrt_buffer *whole;
    bool is_lent; /* the user takes it back at the last drop */
    struct memory *next, **link;
};

/* A tensor knows only its address, so a launch looks here. Allocations do not overlap, and the latest to be
 * found is first. Wrapped memory may overlap anything, and any of its buffers may be the tensor's. */
static struct memory *allocated, *wrapped;
static pthread_mutex_t live_lock = PTHREAD_MUTEX_INITIALIZER;

GUARD_AGAINST_FORK(&live_lock, NULL);

static void lock_live(void)
{
    pthread_mutex_lock(&live_lock);
}

static void unlock_live(void)
{
    pthread_mutex_unlock(&live_lock);
}

static void enlist(struct memory **list, struct memory *memory)
{
    memory->next = *list;
    memory->link = list;
    if (*list)
        (*list)->link = &memory->next;
    *list = memory;
}

static void delist(struct memory *memory)
{
    *memory->link = memory->next;
    if (memory->next)
        memory->next->link = memory->link;
}

static bool holds(const struct memory *memory, const void *first, const void *end)
{
    uintptr_t start = (uintptr_t)hyrt_buffer_memory(memory->whole);
    return start <= (uintptr_t)first && (uintptr_t)first <= (uintptr_t)end &&
           (uintptr_t)end - start <= hyrt_buffer_size(memory->whole);
}

struct hyrt_buffer *buffer_hold_around(struct work *work, const void *first, const void *end)
{
    size_t held_before = work->held_count;
    lock_live();
    struct memory *memory = allocated;
    while (memory && !holds(memory, first, end))
        memory = memory->next;
    if (memory) {
        work_hold(work, memory->whole);
        delist(memory);
        enlist(&allocated, memory);
    }
    for (memory = wrapped; memory; memory = memory->next)
        if (holds(memory, first, end))
            work_hold(work, memory->whole);
    unlock_live();
    return work->held_count > held_before && call_may_enqueue(work->call) ? work->held[held_before] : NULL;
}

static void signal_unused(void *signal)
{
    hyrt_signal_store(signal, 0);
}

static void release_memory(struct memory *memory)
{
    if (--memory->references)
        return;
    lock_live();
    delist(memory);
    unlock_live();

    struct hyrt_signal in_use = {memory->is_lent};
    if (memory->is_lent)
        hyrt_buffer_on_destroy(memory->whole, signal_unused, &in_use);
    hyrt_buffer_release(memory->whole);
    hyrt_signal_wait(&in_use, HYRT_EQUAL, 0, HYRT_FOREVER);
    free(memory);
}

static void destroy_buffer(void *value)
{
    struct buffer *buffer = value;
    hyrt_buffer_release(buffer->view);
    release_memory(buffer->memory);
}

static struct hy_pointer create_view(struct call call, struct memory *memory, struct hy_type type,
                                     struct hy_span span)
{
    size_t offset = (uintptr_t)span.address - (uintptr_t)hyrt_buffer_memory(memory->whole);
    struct buffer buffer = {span, type, hyrt_buffer_slice(memory->whole, offset, span.length * type.size),
                            memory};
    struct hy_pointer handle = NO_BUFFER;
    if (buffer.view) {
        memory->references++;
        handle = handle_create("hy_buffer", &buffer, sizeof buffer, destroy_buffer, call.site);
    }
    if (!handle.address)
        call_fail_no_memory(call);
    return handle;
}

enum origin { ALLOCATED, LENT, GIVEN };

/* Takes over `whole`, which may be NULL. */
static struct hy_pointer create_buffer(struct call call, struct hyrt_buffer *whole, enum origin origin,
                                       struct hy_type type, size_t length)
{
    struct memory *memory = whole ? malloc(sizeof *memory) : NULL;
    if (!memory) {
        hyrt_buffer_release(whole);
        call_fail(call, HY_NO_MEMORY, "out of memory for a buffer of %zu %s", length, type.name);
        return NO_BUFFER;
    }
    *memory = (struct memory){.references = 1, .whole = whole, .is_lent = origin == LENT};
    lock_live();
    enlist(origin == ALLOCATED ? &allocated : &wrapped, memory);
    unlock_live();
    struct hy_pointer handle =
        create_view(call, memory, type, (struct hy_span){hyrt_buffer_memory(whole), length});
    release_memory(memory);
    return handle;
}

/* ---- Making buffers ---- */

static bool is_possible(struct hy_type type, size_t length)
{
    return type.size && length <= PTRDIFF_MAX / type.size;
}

static bool check_alignment(struct call call, struct hy_type type, const void *address)
{
    return (uintptr_t)address % type.alignment == 0 ||
           call_fail(call, HY_BAD_ARGUMENT, "the memory is not aligned to %u bytes, as %s must be",
                     type.alignment, type.name);
}

static bool check_array(struct call call, struct hy_type type, const void *array, size_t length)
{
    if (!is_possible(type, length))
        return call_fail(call, HY_BAD_ARGUMENT, "no array has %zu %s", length, type.name);
    return array || !length || call_fail(call, HY_BAD_ARGUMENT, "the array is NULL");
}

static struct hy_pointer allocate(struct call call, struct hy_type type, const void *array, size_t length,
                                  bool is_for_host)
{
    if (type.alignment > HYRT_BUFFER_ALIGNMENT) {
        call_fail(call, HY_BAD_ARGUMENT, "%s is aligned to %u bytes, but buffers are aligned to %d",
                  type.name, type.alignment, HYRT_BUFFER_ALIGNMENT);
        return NO_BUFFER;
    }
    size_t size = length * type.size;
    struct hyrt_buffer *whole = !is_possible(type, length) ? NULL
                                : array                    ? hyrt_buffer_create(size)
                                                           : hyrt_buffer_create_zeroed(size);
    if (whole && array)
        memcpy(hyrt_buffer_memory(whole), array, size);
    whole = is_for_host ? hyrt_buffer_publish(whole) : hyrt_buffer_let_roam(whole, true);
    return create_buffer(call, whole, ALLOCATED, type, length);
}

struct hy_pointer hy_buffer_create(hy_context context, struct hy_type type, size_t length,
                                   struct hy_site site)
{
    return allocate(call_begin(context, site), type, NULL, length, true);
}

struct hy_pointer hy_buffer_create_for_devices(hy_context context, struct hy_type type, size_t length,
                                               struct hy_site site)
{
    return allocate(call_begin(context, site), type, NULL, length, false);
}

struct hy_pointer hy_buffer_create_from(hy_context context, struct hy_type type, const void *array,
                                        size_t length, struct hy_site site)
{
    struct call call = call_begin(context, site);
    return check_array(call, type, array, length) ? allocate(call, type, array, length, false) : NO_BUFFER;
}

struct hy_pointer hy_buffer_wrap(hy_context context, struct hy_type type, void *array, size_t length,
                                 void (*release)(void *data), void *data, struct hy_site site)
{
    static _Alignas(HYRT_BUFFER_ALIGNMENT) char nothing; /* the runtime does arithmetic on addresses */
    struct call call = call_begin(context, site);
    bool is_valid = check_array(call, type, array, length) && check_alignment(call, type, array);
    struct hyrt_buffer *whole =
        is_valid ? hyrt_buffer_wrap(array ? array : &nothing, length * type.size) : NULL;
    if (whole)
        hyrt_buffer_on_destroy(whole, release, data);
    else if (release)
        release(data);
    return is_valid ? create_buffer(call, hyrt_buffer_publish(whole), release ? GIVEN : LENT, type, length)
                    : NO_BUFFER;
}

/* ---- Views ---- */

/* NULL if that has failed the call. */
static const struct buffer *buffer_of(struct call call, struct hy_pointer handle)
{
    const struct buffer *buffer = hy_target_(handle, call.site.checked);
    if (!buffer)
        call_fail_empty(call, "buffer");
    return buffer;
}

struct hy_pointer hy_buffer_part(hy_context context, struct hy_pointer buffer, size_t first, size_t length,
                                 struct hy_site site)
{
    struct call call = call_begin(context, site);
    const struct buffer *whole = buffer_of(call, buffer);
    if (!whole)
        return NO_BUFFER;
    if (first > whole->span.length || length > whole->span.length - first) {
        call_fail(call, HY_BAD_ARGUMENT, "%zu elements from number %zu are not all inside a buffer of %zu",
                  length, first, whole->span.length);
        return NO_BUFFER;
    }
    struct hy_span span = {(char *)whole->span.address + first * whole->type.size, length};
    return create_view(call, whole->memory, whole->type, span);
}

struct hy_pointer hy_buffer_retype(hy_context context, struct hy_pointer buffer, struct hy_type type,
                                   struct hy_site site)
{
    struct call call = call_begin(context, site);
    const struct buffer *whole = buffer_of(call, buffer);
    if (!whole || !check_alignment(call, type, whole->span.address))
        return NO_BUFFER;
    size_t size = hyrt_buffer_size(whole->view);
    if (!type.size || size % type.size) {
        call_fail(call, HY_BAD_ARGUMENT, "%zu bytes are not a whole number of %s", size, type.name);
        return NO_BUFFER;
    }
    return create_view(call, whole->memory, type, (struct hy_span){whole->span.address, size / type.size});
}

struct hy_pointer hy_buffer_map(hy_context context, struct hy_pointer buffer, struct hy_site site)
{
    struct call call = call_begin(context, site);
    const struct buffer *whole = buffer_of(call, buffer);
    stream_wait(call.stream);
    if (!whole)
        return NO_BUFFER;
    struct diag log = {0};
    enum hyrt_status status =
        hyrt_buffer_fetch(&(struct hyrt_use){whole->view, .access = HYRT_READ | HYRT_WRITE}, &log);
    if (status)
        call_fail_with_log(call, status, &log);
    return create_view(call, whole->memory, whole->type, whole->span);
}

void hy_buffer_bad_index(size_t index, size_t length, const char *site)
{
    fprintf(stderr, "%s: error: index %td is outside a buffer of %zu\n", site, (ptrdiff_t)index, length);
    abort();
}

/* ---- Copies and fills ---- */

static bool check_copy(struct call call, const struct buffer *to, const struct buffer *from)
{
    size_t size = hyrt_buffer_size(to->view);
    if (size != hyrt_buffer_size(from->view))
        return call_fail(call, HY_BAD_ARGUMENT,
                         "cannot copy %zu elements to a buffer of %zu; use hy_sub_buffer", from->span.length,
                         to->span.length);
    uintptr_t a = (uintptr_t)to->span.address, b = (uintptr_t)from->span.address;
    return a == b || MAX(a, b) - MIN(a, b) >= size ||
           call_fail(call, HY_BAD_ARGUMENT, "the two sides of a copy overlap");
}

void hy_enqueue_copy(hy_context context, struct hy_pointer to, struct hy_pointer from, struct hy_site site)
{
    struct call call = call_begin(context, site);
    const struct buffer *target = buffer_of(call, to), *source = buffer_of(call, from);
    if (!target || !source || !call_may_enqueue(call) || !check_copy(call, target, source))
        return;
    struct work *work = work_create(call);
    if (work)
        work_enqueued(work,
                      hyrt_enqueue_copy(call.stream->queue, &(struct hyrt_place){.buffer = target->view},
                                        &(struct hyrt_place){.buffer = source->view},
                                        (size_t[]){hyrt_buffer_size(target->view), 1, 1}, &work->task));
}

void hy_enqueue_fill(hy_context context, struct hy_pointer buffer, const void *value, struct hy_site site)
{
    struct call call = call_begin(context, site);
    const struct buffer *target = buffer_of(call, buffer);
    struct work *work = target && call_may_enqueue(call) ? work_create(call) : NULL;
    if (work)
        work_enqueued(
            work, hyrt_enqueue_fill(call.stream->queue, &(struct hyrt_place){.buffer = target->view},
                                    hyrt_buffer_size(target->view), value, target->type.size, &work->task));
}
