#include <halyard/kernel.h>

/* Each step folds the upper half of what remains onto the lower, so lane 0 ends with the warp's sum.
 * hy_warp_sum does this for you, and copes with idle lanes too. */
HY_REQUIRE_WARP(32) kernel void sum_by_warps(global int *total, global const int *x, uint n)
{
    uint i = hy_global_idx().x;
    int sum = i < n ? x[i] : 0;
    for (uint distance = 16; distance > 0; distance /= 2)
        sum += hy_shuffle_down(sum, distance);
    if (hy_lane_id() == 0)
        atomic_add(total, sum);
}

/* A thread past the end adds 0 rather than return: the whole block must reach hy_block_sum. */
kernel void sum_by_blocks(global int *total, global const int *x, uint n)
{
    uint i = hy_global_idx().x;
    int sum = hy_block_sum(i < n ? x[i] : 0);
    if (hy_thread_id() == 0)
        atomic_add(total, sum);
}
