#include <halyard/tensor.h>

/* Each block moves one tile through local memory. Tiles at the edges need no code of their own. */
kernel void transpose(hy_tensor_arg(float, 2) to, hy_tensor_arg(const float, 2) from)
{
    size_t row = get_group_id(1), column = get_group_id(0);
    hy_local_tensor(tile, float, 16, 16);
    hy_block_copy(tile, hy_tile(from, (16, 16), (row, column)));
    barrier(CLK_LOCAL_MEM_FENCE);
    hy_block_copy(hy_tile(to, (16, 16), (column, row)), hy_transpose(tile));
}
