#include <halyard/kernel.h>

kernel void add(global float *sum, global const float *a, global const float *b, uint n)
{
    uint i = hy_global_idx().x;
    if (i < n)
        sum[i] = a[i] + b[i];
}
