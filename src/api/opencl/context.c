#include "api/opencl/context.h"

struct context_destructor {
    struct context_destructor *next;
    void (*notify)(cl_context context, void *data);
    void *data;
};

int context_device_index(cl_context context, cl_device_id device)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (context->devices[i] == device)
            return (int)i;
    return -1;
}

bool context_can_allocate(cl_context context, size_t size)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (size <= device_max_allocation(context->devices[i]))
            return size > 0;
    return false;
}

bool context_has_images(cl_context context)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (context->devices[i]->agent->features & HYRT_IMAGES)
            return true;
    return false;
}

cl_device_svm_capabilities context_svm(cl_context context)
{
    cl_device_svm_capabilities capabilities = 0;
    for (cl_uint i = 0; i < context->device_count; i++)
        capabilities |= device_svm(context->devices[i]);
    return capabilities;
}

void context_report(cl_context context, const char *message)
{
    if (context->notify && *message)
        context->notify(message, NULL, 0, context->notify_data);
}

static cl_int check_properties(const cl_context_properties *properties)
{
    bool has_platform = false, has_sync = false;
    for (; properties && properties[0]; properties += 2) {
        if (properties[0] == CL_CONTEXT_PLATFORM && !has_platform) {
            if (properties[1] != (cl_context_properties)&the_platform)
                return CL_INVALID_PLATFORM;
            has_platform = true;
        } else if (properties[0] == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync &&
                   (properties[1] == CL_TRUE || properties[1] == CL_FALSE)) {
            has_sync = true;
        } else {
            return CL_INVALID_PROPERTY;
        }
    }
    return CL_SUCCESS;
}

static void keep_properties(cl_context context, const cl_context_properties *properties)
{
    size_t count = 0;
    while (properties[count])
        count += 2;
    context->property_count = count + 1;
    memcpy(context->properties, properties, context->property_count * sizeof *properties);
}

static void destroy_context(void *handle)
{
    cl_context context = handle;
    for (struct context_destructor *next; context->destructors; context->destructors = next) {
        next = context->destructors->next;
        context->destructors->notify(context, context->destructors->data);
        free(context->destructors);
    }
    pthread_mutex_destroy(&context->lock);
    free(context);
}

cl_context icdCreateContext(const cl_context_properties *properties, cl_uint device_count,
                            const cl_device_id *devices, context_notify *notify, void *data, cl_int *error)
{
    cl_int fault = check_properties(properties);
    if (fault)
        return refuse(error, fault);
    if (!devices || !device_count || (data && !notify))
        return refuse(error, CL_INVALID_VALUE);
    for (cl_uint i = 0; i < device_count; i++)
        if (!object_is(devices[i], OBJECT_DEVICE))
            return refuse(error, CL_INVALID_DEVICE);

    cl_context context = object_create(OBJECT_CONTEXT, sizeof *context, destroy_context);
    if (!context)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    for (cl_uint i = 0; i < device_count; i++)
        if (context_device_index(context, devices[i]) < 0)
            context->devices[context->device_count++] = devices[i];
    if (properties)
        keep_properties(context, properties);
    context->notify = notify;
    context->notify_data = data;
    pthread_mutex_init(&context->lock, NULL);
    return deliver(error, context);
}

cl_context icdCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                    context_notify *notify, void *data, cl_int *error)
{
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    cl_int fault = icdGetDeviceIDs(&the_platform, type, MAX_DEVICES, devices, &count);
    return fault ? refuse(error, fault) : icdCreateContext(properties, count, devices, notify, data, error);
}

cl_int icdRetainContext(cl_context context)
{
    return object_retain(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int icdReleaseContext(cl_context context)
{
    return object_release(context, OBJECT_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int icdSetContextDestructorCallback(cl_context context, void (*notify)(cl_context, void *), void *data)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!notify)
        return CL_INVALID_VALUE;
    struct context_destructor *added = malloc(sizeof *added);
    if (!added)
        return CL_OUT_OF_HOST_MEMORY;
    pthread_mutex_lock(&context->lock);
    *added = (struct context_destructor){context->destructors, notify, data};
    context->destructors = added;
    pthread_mutex_unlock(&context->lock);
    return CL_SUCCESS;
}

cl_int icdGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return ANSWER(query, cl_uint, object_references(context));
    case CL_CONTEXT_NUM_DEVICES: return ANSWER(query, cl_uint, context->device_count);
    case CL_CONTEXT_DEVICES:
        return answer_bytes(query, context->devices, context->device_count * sizeof(cl_device_id));
    case CL_CONTEXT_PROPERTIES:
        return answer_bytes(query, context->properties,
                            context->property_count * sizeof(cl_context_properties));
    default: return CL_INVALID_VALUE;
    }
}
