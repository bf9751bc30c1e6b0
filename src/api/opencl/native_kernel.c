/* A host function as a command. It gets a copy of its arguments, with addresses in place of buffers. */
#include "api/opencl/memory.h"
#include "api/opencl/queue.h"

#include <stdalign.h>

struct native_call {
    void (*function)(void *args);
    void *args; /* NULL, or in the same allocation */
    cl_uint buffer_count;
    struct hyrt_buffer *buffers[];
};

static void run_call(void *payload)
{
    const struct native_call *call = payload;
    call->function(call->args);
}

static void free_call(void *payload)
{
    struct native_call *call = payload;
    for (cl_uint i = 0; i < call->buffer_count; i++)
        hyrt_buffer_release(call->buffers[i]);
    free(call);
}

static struct native_call *create_call(void (*function)(void *), const char *args, size_t size, cl_uint count,
                                       const cl_mem *memories, const void **places)
{
    size_t head_size = round_up(sizeof(struct native_call) + count * sizeof(void *), alignof(max_align_t));
    struct native_call *call = size <= SIZE_MAX - head_size ? malloc(head_size + size) : NULL;
    if (!call)
        return NULL;
    char *copy = (char *)call + head_size;
    *call = (struct native_call){function, args ? memcpy(copy, args, size) : NULL, count};
    for (cl_uint i = 0; i < count; i++) {
        void *address = hyrt_buffer_memory(memories[i]->buffer);
        memcpy(copy + ((const char *)places[i] - args), (const void *)&address, sizeof address);
        call->buffers[i] = memories[i]->buffer;
        hyrt_buffer_retain(call->buffers[i]);
    }
    return call;
}

cl_int icdEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *), void *args, size_t size,
                              cl_uint count, const cl_mem *memories, const void **places, cl_uint wait_count,
                              const cl_event *waits, cl_event *event)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!function || !args != !size || !count != !memories || !count != !places)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (size < sizeof(void *) || (uintptr_t)places[i] - (uintptr_t)args > size - sizeof(void *))
            return CL_INVALID_VALUE;
        if (!is_buffer(memories[i]) || memories[i]->context != queue->context)
            return CL_INVALID_MEM_OBJECT;
    }
    return command_call(&COMMAND(queue, CL_COMMAND_NATIVE_KERNEL, wait_count, waits, event), run_call,
                        free_call, create_call(function, args, size, count, memories, places));
}
