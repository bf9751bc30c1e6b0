#include <halyard/kernel.h>

/* Every thread runs this, and one of them answers. */
kernel void find_thread(global uint *global_index, uint block, uint thread)
{
    if (hy_block_idx().x == block && hy_thread_idx().x == thread)
        *global_index = hy_global_idx().x;
}
