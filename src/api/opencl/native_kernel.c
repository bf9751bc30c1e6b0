/* A host function as a command. It gets a copy of its arguments, with addresses in place of buffers. */
#include "api/opencl/memory.h"
#include "api/opencl/queue.h"

#include <stdalign.h>

struct native_call {
    void (*function)(void *args);
    void *args; /* NULL, or in the same allocation */
    struct hyrt_use parts[];
};

static void run_call(void *payload)
{
    const struct native_call *call = payload;
    call->function(call->args);
}

static struct native_call *create_call(void (*function)(void *), const char *args, size_t size, cl_uint count,
                                       const cl_mem *memories, const void **places)
{
    size_t head_size =
        round_up(sizeof(struct native_call) + count * sizeof(struct hyrt_use), alignof(max_align_t));
    struct native_call *call = size <= SIZE_MAX - head_size ? malloc(head_size + size) : NULL;
    if (!call)
        return NULL;
    char *copy = (char *)call + head_size;
    *call = (struct native_call){function, args ? memcpy(copy, args, size) : NULL};
    for (cl_uint i = 0; i < count; i++) {
        void *address = hyrt_buffer_memory(memories[i]->buffer);
        memcpy(copy + ((const char *)places[i] - args), (const void *)&address, sizeof address);
        call->parts[i] = (struct hyrt_use){memories[i]->buffer, .access = HYRT_READ | HYRT_WRITE};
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
    struct native_call *call = create_call(function, args, size, count, memories, places);
    return command_call(&COMMAND(queue, CL_COMMAND_NATIVE_KERNEL, wait_count, waits, event), run_call, free,
                        call, call ? call->parts : NULL, count);
}
