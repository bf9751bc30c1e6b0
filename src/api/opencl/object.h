/* What all OpenCL objects share: a kind, counted references, and the way that calls answer. */
#pragma once

#include "api/opencl/entries.h"
#include "runtime/runtime.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Unlikely numbers, so that a stray pointer seldom passes for an object. */
enum object_kind {
    OBJECT_DEAD,
    OBJECT_PLATFORM = 0x48594c01,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_EVENT,
    OBJECT_MEMORY,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_SAMPLER,
};

/* The first member of every object. The application retains and releases; we hold and drop. The two are
 * counted apart, so that the application sees only its own references and cannot release ours. */
struct object {
    const cl_icd_dispatch *dispatch; /* where the loader expects it */
    enum object_kind kind;
    _Atomic uint64_t counts;       /* references in the low half, holds in the high half */
    void (*destroy)(void *handle); /* called when both reach 0; frees the object */
};

static inline bool object_is(const void *handle, enum object_kind kind)
{
    const struct object *object = handle;
    return object && object->dispatch == &icd_dispatch && object->kind == kind;
}

/* Zeroed, with one reference. NULL when memory runs out. */
void *object_create(enum object_kind kind, size_t size, void (*destroy)(void *handle));

/* Both return `invalid` for a handle of another kind. */
cl_int object_retain(void *handle, enum object_kind kind, cl_int invalid);
cl_int object_release(void *handle, enum object_kind kind, cl_int invalid);
cl_uint object_references(const void *handle);

void *object_hold(void *handle);
void object_drop(void *handle); /* NULL is allowed */

/* The end of a call that makes an object, and has an optional place for its error. */
static inline void *refuse(cl_int *error, cl_int code)
{
    if (error)
        *error = code;
    return NULL;
}

static inline void *deliver(cl_int *error, void *made)
{
    if (error)
        *error = made ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    return made;
}

cl_int error_from_runtime(enum hyrt_status status);

/* The last three parameters of a clGet...Info call. */
struct query {
    size_t capacity;
    void *value;
    size_t *size;
};

cl_int answer_bytes(struct query query, const void *bytes, size_t size);
cl_int answer_string(struct query query, const char *string);
cl_int answer_names(struct query query, const cl_name_version *items, size_t count); /* with spaces between */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type */
#define ANSWER(query, type, value) answer_bytes(query, (type[]){value}, sizeof(type))
