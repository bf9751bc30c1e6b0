/* Memory objects. One lasts as long as its runtime buffer, which queued commands keep alive. */
#pragma once

#include "api/opencl/context.h"

struct image_facts {
    struct hyrt_buffer *handle; /* holds the descriptor; NULL for a buffer */
    cl_mem_object_type type;
    cl_image_format format;
    size_t row_pitch;
};

struct _cl_mem {
    struct object object;
    cl_context context;
    cl_mem_flags flags;
    size_t size;
    struct hyrt_buffer *buffer;
    cl_mem parent; /* of a sub-buffer, which starts at `offset` in it; or of an image */
    size_t offset;
    struct image_facts image;
    bool has_property_list; /* an empty one was given, rather than none */

    /* Under the context's lock. */
    LIST_ENTRY(_cl_mem) link;
    struct mapping *mappings;
    struct destructor *destructors;
};

static inline bool is_image(cl_mem memory)
{
    return object_is(memory, OBJECT_MEMORY) && memory->image.handle;
}

static inline bool is_buffer(cl_mem memory)
{
    return object_is(memory, OBJECT_MEMORY) && !memory->image.handle;
}

/* Takes over the reference to `buffer`, which may be NULL after a failed allocation. */
cl_mem memory_create(cl_context context, cl_mem_flags flags, struct hyrt_buffer *buffer, cl_int *error);

bool memory_flags_are_valid(cl_mem_flags flags);

/* Completes the flags of an object that shares its parent's memory; false if they are not for one. */
bool memory_inherit_flags(cl_mem_flags *flags, cl_mem parent);

static inline bool memory_contains(cl_mem memory, size_t offset, size_t size)
{
    return offset <= memory->size && size <= memory->size - offset;
}

static inline bool is_valid_fill(const void *pattern, size_t pattern_size, size_t start, size_t size)
{
    return pattern && is_power_of_two(pattern_size) && pattern_size <= sizeof(cl_double16) &&
           (start | size) % pattern_size == 0;
}

static inline bool are_map_flags(cl_map_flags flags)
{
    return flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE));
}

static inline bool are_migration_flags(cl_mem_migration_flags flags)
{
    return !(flags &
             ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED));
}

/* Whether these bits are the handle of one of the context's buffers; they may be anything. */
bool memory_is_in_context(cl_context context, const void *handle);

/* The record of mapped pointers, which may repeat. Adding fails when memory runs out; removing, if the
 * pointer is not mapped. */
bool memory_add_mapping(cl_mem memory, const void *pointer);
bool memory_remove_mapping(cl_mem memory, const void *pointer);
