/* Asynchronous copies: the group's work-items share the elements out, and waiting is a barrier. */
#include "kernellib.h"

static uint flat_local_id(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

static uint flat_local_size(void)
{
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

/* One side is in local memory, so the count fits in 32 bits. */
#define COPIES(T, to_space, from_space, to_stride, from_stride)                                           \
    BUILTIN event_t async_work_group_strided_copy(to_space T *to, const from_space T *from, size_t count, \
                                                  size_t stride, event_t event)                           \
    {                                                                                                     \
        for (uint i = flat_local_id(); i < (uint)count; i += flat_local_size())                           \
            to[i * to_stride] = from[i * from_stride];                                                    \
        return event;                                                                                     \
    }                                                                                                     \
    BUILTIN event_t async_work_group_copy(to_space T *to, const from_space T *from, size_t count,         \
                                          event_t event)                                                  \
    {                                                                                                     \
        return async_work_group_strided_copy(to, from, count, 1, event);                                  \
    }

#define ASYNC(n, T)                                           \
    COPIES(T##n, local, global, 1, stride)                    \
    COPIES(T##n, global, local, stride, 1)                    \
    BUILTIN void prefetch(const global T##n *p, size_t count) \
    {                                                         \
        (void)p, (void)count;                                 \
    }

FOR_INTEGER_TYPES(ASYNC)
FOR_FLOAT_TYPES(ASYNC)

/* Clang declares this one with a generic pointer, even in OpenCL C 1.2. */
void wait_for_events(int count, event_t *events) __asm("_Z17wait_group_eventsiP9ocl_event");

void wait_for_events(int count, event_t *events)
{
    (void)count, (void)events;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
