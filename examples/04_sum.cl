#include <halyard/kernel.h>

/* One block, with a thread for each value. */
kernel void sum(global float *total, global const float *values)
{
    float all = hy_block_sum(values[hy_thread_idx().x]);
    if (hy_thread_idx().x == 0)
        *total = all;
}
