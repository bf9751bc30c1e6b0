#include <halyard/kernel.h>

/* How many steps of Collatz's rule take each number from `first` on to 1. */
kernel void count_steps(global uint *steps, uint first, uint length)
{
    uint i = hy_global_idx().x, count = 0;
    if (i >= length)
        return;
    for (uint n = first + i; n > 1; n = n % 2 ? 3 * n + 1 : n / 2)
        count++;
    steps[i] = count;
}

kernel void find_most(global uint *most, global const uint *steps, uint length)
{
    uint i = hy_global_idx().x;
    if (i < length)
        atomic_max(most, steps[i]);
}
