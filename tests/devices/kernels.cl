#include <halyard/kernel.h>

kernel void next(global int *to, global const int *from)
{
    to[get_global_id(0)] = from[get_global_id(0)] + 1;
}

/* Its constant would be a double where there are any. */
kernel void halve(global float *x)
{
    *x *= 0.5;
}

kernel void widen(global double *x)
{
    *x /= 3;
}

kernel void show_macros(global int *shown)
{
#ifdef cl_khr_fp64
    shown[0] = 1;
#endif
#ifdef cl_khr_int64_base_atomics
    shown[1] = 1;
#endif
#ifdef __IMAGE_SUPPORT__
    shown[2] = 1;
#endif
}

struct link {
    global struct link *next;
    int value;
};

kernel void add_up(global struct link *first)
{
    for (global struct link *link = first->next; link; link = link->next)
        first->value += link->value;
}
