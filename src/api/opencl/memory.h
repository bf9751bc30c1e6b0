/* Memory objects. One lasts as long as its runtime buffer, which queued commands keep alive. */
#pragma once

#include "api/opencl/context.h"

struct _cl_mem {
    struct object object;
    cl_context context;
    cl_mem_flags flags;
    size_t size;
    struct hyrt_buffer *buffer;
    cl_mem parent; /* of a sub-buffer, which starts at `offset` in it */
    size_t offset;

    /* Under the context's lock. */
    LIST_ENTRY(_cl_mem) link;
    struct mapping *mappings;
    struct destructor *destructors;
};

static inline bool memory_contains(cl_mem memory, size_t offset, size_t size)
{
    return offset <= memory->size && size <= memory->size - offset;
}

/* Whether these bits are the handle of one of the context's buffers; they may be anything. */
bool memory_is_in_context(cl_context context, const void *handle);

/* The record of mapped pointers, which may repeat. Adding fails when memory runs out; removing, if the
 * pointer is not mapped. */
bool memory_add_mapping(cl_mem memory, const void *pointer);
bool memory_remove_mapping(cl_mem memory, const void *pointer);
