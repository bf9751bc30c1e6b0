#include <halyard/kernel.h>

/* A block is a tile, and its first thread counts it. Blocks run at the same time, so the count is atomic. */
kernel void count_tiles(global int *count)
{
    if (hy_thread_idx().x == 0 && hy_thread_idx().y == 0)
        atomic_inc(count);
}
