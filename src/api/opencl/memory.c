#include "api/opencl/memory.h"

#include "api/opencl/svm.h"

typedef void memory_notify(cl_mem memory, void *data);

struct destructor {
    struct destructor *next;
    memory_notify *notify;
    void *data;
};

struct mapping {
    struct mapping *next;
    const void *pointer;
};

enum {
    KERNEL_ACCESS = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
    HOST_ACCESS = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
    HOST_POINTER = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
};

static bool has_several(cl_mem_flags flags)
{
    return flags & (flags - 1);
}

bool memory_flags_are_valid(cl_mem_flags flags)
{
    return !(flags & ~(cl_mem_flags)(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER)) &&
           !has_several(flags & KERNEL_ACCESS) && !has_several(flags & HOST_ACCESS) &&
           !(flags & CL_MEM_USE_HOST_PTR && has_several(flags & HOST_POINTER));
}

/* The last command that used the buffer is gone too. */
static void free_memory(void *handle)
{
    cl_mem memory = handle;
    for (struct destructor *destructor = memory->destructors, *next; destructor; destructor = next) {
        next = destructor->next;
        destructor->notify(memory, destructor->data);
        free(destructor);
    }
    for (struct mapping *mapping = memory->mappings, *next; mapping; mapping = next) {
        next = mapping->next;
        free(mapping);
    }
    object_drop(memory->parent);
    object_drop(memory->context);
    free(memory);
}

static void destroy_memory(void *handle)
{
    cl_mem memory = handle;
    pthread_mutex_lock(&memory->context->lock);
    LIST_REMOVE(memory, link);
    pthread_mutex_unlock(&memory->context->lock);
    hyrt_buffer_release(memory->image.handle);
    hyrt_buffer_release(memory->buffer);
}

cl_mem memory_create(cl_context context, cl_mem_flags flags, struct hyrt_buffer *buffer, cl_int *error)
{
    if (!buffer)
        return refuse(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    cl_mem memory = object_create(OBJECT_MEMORY, sizeof *memory, destroy_memory);
    if (!memory) {
        hyrt_buffer_release(buffer);
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    }
    memory->context = object_hold(context);
    memory->flags = flags;
    memory->size = hyrt_buffer_size(buffer);
    memory->buffer = buffer;
    hyrt_buffer_on_destroy(buffer, free_memory, memory);
    pthread_mutex_lock(&context->lock);
    LIST_INSERT_HEAD(&context->buffers, memory, link);
    pthread_mutex_unlock(&context->lock);
    return deliver(error, memory);
}

cl_mem icdCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!memory_flags_are_valid(flags))
        return refuse(error, CL_INVALID_VALUE);
    if (!context_can_allocate(context, size))
        return refuse(error, CL_INVALID_BUFFER_SIZE);
    if (!host != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return refuse(error, CL_INVALID_HOST_PTR);
    size_t shared_size = flags & CL_MEM_USE_HOST_PTR ? svm_bytes_from(context, host) : 0;
    if (shared_size && size > shared_size)
        return refuse(error, CL_INVALID_BUFFER_SIZE);

    struct hyrt_buffer *buffer =
        flags & CL_MEM_USE_HOST_PTR ? hyrt_buffer_wrap(host, size) : hyrt_buffer_create(size);
    if (buffer && host && flags & CL_MEM_COPY_HOST_PTR)
        memcpy(hyrt_buffer_memory(buffer), host, size);
    if (!(flags & CL_MEM_USE_HOST_PTR))
        hyrt_buffer_let_roam(buffer, host != NULL);
    return memory_create(context, flags ? flags : CL_MEM_READ_WRITE, buffer, error);
}

/* The standard defines no property yet. */
cl_mem icdCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                     cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
    if (properties && properties[0])
        return refuse(error, CL_INVALID_PROPERTY);
    cl_mem memory = icdCreateBuffer(context, flags, size, host, error);
    if (memory)
        memory->has_property_list = properties;
    return memory;
}

/* A sub-buffer may allow less than its parent, never more. */
static bool only_restricts(cl_mem_flags flags, cl_mem_flags parent)
{
    cl_mem_flags kernel = flags & KERNEL_ACCESS,
                 kernel_limit = parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    cl_mem_flags host = flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY),
                 host_limit = parent & HOST_ACCESS;
    return (!kernel || !kernel_limit || kernel == kernel_limit) &&
           (!host || !host_limit || host == host_limit);
}

bool memory_inherit_flags(cl_mem_flags *flags, cl_mem parent)
{
    if (!memory_flags_are_valid(*flags) || *flags & HOST_POINTER || !only_restricts(*flags, parent->flags))
        return false;
    *flags |= parent->flags & (HOST_POINTER | (*flags & KERNEL_ACCESS ? 0 : KERNEL_ACCESS) |
                               (*flags & HOST_ACCESS ? 0 : HOST_ACCESS));
    return true;
}

cl_mem icdCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *details,
                          cl_int *error)
{
    const cl_buffer_region *region = details;
    if (!is_buffer(parent) || parent->parent)
        return refuse(error, CL_INVALID_MEM_OBJECT);
    if (!memory_inherit_flags(&flags, parent) || type != CL_BUFFER_CREATE_TYPE_REGION || !region ||
        !memory_contains(parent, region->origin, region->size))
        return refuse(error, CL_INVALID_VALUE);
    if (!region->size)
        return refuse(error, CL_INVALID_BUFFER_SIZE);
    if (region->origin % HYRT_BUFFER_ALIGNMENT)
        return refuse(error, CL_MISALIGNED_SUB_BUFFER_OFFSET);

    cl_mem memory = memory_create(parent->context, flags,
                                  hyrt_buffer_slice(parent->buffer, region->origin, region->size), error);
    if (memory) {
        memory->parent = object_hold(parent);
        memory->offset = region->origin;
    }
    return memory;
}

cl_int icdRetainMemObject(cl_mem memory)
{
    return object_retain(memory, OBJECT_MEMORY, CL_INVALID_MEM_OBJECT);
}

cl_int icdReleaseMemObject(cl_mem memory)
{
    return object_release(memory, OBJECT_MEMORY, CL_INVALID_MEM_OBJECT);
}

cl_int icdSetMemObjectDestructorCallback(cl_mem memory, memory_notify *notify, void *data)
{
    if (!object_is(memory, OBJECT_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    if (!notify)
        return CL_INVALID_VALUE;
    struct destructor *destructor = malloc(sizeof *destructor);
    if (!destructor)
        return CL_OUT_OF_HOST_MEMORY;
    pthread_mutex_lock(&memory->context->lock);
    *destructor = (struct destructor){memory->destructors, notify, data};
    memory->destructors = destructor;
    pthread_mutex_unlock(&memory->context->lock);
    return CL_SUCCESS;
}

bool memory_is_in_context(cl_context context, const void *handle)
{
    pthread_mutex_lock(&context->lock);
    cl_mem memory = LIST_FIRST(&context->buffers);
    while (memory && memory != handle)
        memory = LIST_NEXT(memory, link);
    pthread_mutex_unlock(&context->lock);
    return memory;
}

bool memory_add_mapping(cl_mem memory, const void *pointer)
{
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return false;
    pthread_mutex_lock(&memory->context->lock);
    *mapping = (struct mapping){memory->mappings, pointer};
    memory->mappings = mapping;
    pthread_mutex_unlock(&memory->context->lock);
    return true;
}

bool memory_remove_mapping(cl_mem memory, const void *pointer)
{
    pthread_mutex_lock(&memory->context->lock);
    struct mapping **link = &memory->mappings;
    while (*link && (*link)->pointer != pointer)
        link = &(*link)->next;
    struct mapping *found = *link;
    bool was_mapped = found;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&memory->context->lock);
    free(found);
    return was_mapped;
}

static cl_uint count_mappings(cl_mem memory)
{
    cl_uint count = 0;
    pthread_mutex_lock(&memory->context->lock);
    for (const struct mapping *mapping = memory->mappings; mapping; mapping = mapping->next)
        count++;
    pthread_mutex_unlock(&memory->context->lock);
    return count;
}

cl_int icdGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t capacity, void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(memory, OBJECT_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
    case CL_MEM_TYPE:
        return ANSWER(query, cl_mem_object_type,
                      is_image(memory) ? memory->image.type : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS: return ANSWER(query, cl_mem_flags, memory->flags);
    case CL_MEM_SIZE: return ANSWER(query, size_t, memory->size);
    case CL_MEM_HOST_PTR:
        return ANSWER(query, void *,
                      memory->flags &CL_MEM_USE_HOST_PTR ? hyrt_buffer_memory(memory->buffer) : NULL);
    case CL_MEM_MAP_COUNT: return ANSWER(query, cl_uint, count_mappings(memory));
    case CL_MEM_REFERENCE_COUNT: return ANSWER(query, cl_uint, object_references(memory));
    case CL_MEM_CONTEXT: return ANSWER(query, cl_context, memory->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return ANSWER(query, cl_mem, memory->parent);
    case CL_MEM_OFFSET: return ANSWER(query, size_t, memory->offset);
    case CL_MEM_USES_SVM_POINTER:
        return ANSWER(query, cl_bool,
                      svm_bytes_from(memory->context, hyrt_buffer_memory(memory->buffer)) > 0);
    case CL_MEM_PROPERTIES:
        return memory->has_property_list ? ANSWER(query, cl_mem_properties, 0) : answer_bytes(query, NULL, 0);
    default: return CL_INVALID_VALUE;
    }
}
