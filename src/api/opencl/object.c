#include "api/opencl/object.h"

static const uint64_t REFERENCE = 1, HOLD = UINT64_C(1) << 32;

void *object_create(enum object_kind kind, size_t size, void (*destroy)(void *handle))
{
    struct object *object = calloc(1, size);
    if (object)
        *object = (struct object){&icd_dispatch, kind, REFERENCE, destroy};
    return object;
}

static void count_down(struct object *object, uint64_t unit)
{
    if (atomic_fetch_sub_explicit(&object->counts, unit, memory_order_acq_rel) != unit)
        return;
    object->kind = OBJECT_DEAD;
    object->destroy(object);
}

cl_int object_retain(void *handle, enum object_kind kind, cl_int invalid)
{
    if (!object_is(handle, kind))
        return invalid;
    atomic_fetch_add_explicit(&((struct object *)handle)->counts, REFERENCE, memory_order_relaxed);
    return CL_SUCCESS;
}

cl_int object_release(void *handle, enum object_kind kind, cl_int invalid)
{
    if (!object_is(handle, kind) || object_references(handle) == 0)
        return invalid;
    count_down(handle, REFERENCE);
    return CL_SUCCESS;
}

cl_uint object_references(const void *handle)
{
    return atomic_load_explicit(&((const struct object *)handle)->counts, memory_order_relaxed) % HOLD;
}

void *object_hold(void *handle)
{
    atomic_fetch_add_explicit(&((struct object *)handle)->counts, HOLD, memory_order_relaxed);
    return handle;
}

void object_drop(void *handle)
{
    if (handle)
        count_down(handle, HOLD);
}

cl_int error_from_runtime(enum hyrt_status status)
{
    switch (status) {
    case HYRT_OK: return CL_SUCCESS;
    case HYRT_NO_MEMORY: return CL_OUT_OF_HOST_MEMORY;
    case HYRT_NO_DEVICE: return CL_DEVICE_NOT_FOUND;
    case HYRT_NO_COMPILER: return CL_COMPILER_NOT_AVAILABLE;
    case HYRT_BAD_OPTION: return CL_INVALID_BUILD_OPTIONS;
    case HYRT_BAD_SOURCE:
    case HYRT_BAD_MODULE:
    case HYRT_BAD_PROGRAM: return CL_BUILD_PROGRAM_FAILURE;
    case HYRT_BAD_ARGUMENT: return CL_INVALID_KERNEL_ARGS;
    case HYRT_BAD_GRID: return CL_INVALID_GLOBAL_WORK_SIZE;
    case HYRT_BAD_GROUP: return CL_INVALID_WORK_GROUP_SIZE;
    case HYRT_DEPENDENCY_FAILED: return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    default: return CL_OUT_OF_RESOURCES;
    }
}

cl_int answer_bytes(struct query query, const void *bytes, size_t size)
{
    if (query.value && query.capacity < size)
        return CL_INVALID_VALUE;
    if (query.value && size)
        memcpy(query.value, bytes, size);
    if (query.size)
        *query.size = size;
    return CL_SUCCESS;
}

cl_int answer_string(struct query query, const char *string)
{
    return string ? answer_bytes(query, string, strlen(string) + 1) : answer_bytes(query, "", 1);
}

cl_int answer_names(struct query query, const cl_name_version *items, size_t count)
{
    struct text names = {0};
    for (size_t i = 0; i < count; i++)
        text_printf(&names, "%s%s", i ? " " : "", items[i].name);
    cl_int error = names.failed ? CL_OUT_OF_HOST_MEMORY : answer_string(query, text_string(&names));
    text_free(&names);
    return error;
}
