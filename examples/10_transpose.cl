#include <halyard/tensor.h>

#define TILE 16

/* A block of TILE x TILE threads moves one tile. It goes through local memory, so that both the reads and the
 * writes run along rows. Tiles at the edges need no code of their own. */
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void transpose(hy_tensor_arg(const float, 2) from, hy_tensor_arg(float, 2) to)
{
    size_t row = get_group_id(1), column = get_group_id(0);
    hy_local_tensor(stage, float, TILE, TILE);

    hy_block_copy(stage, hy_tile(from, (TILE, TILE), (row, column)));
    barrier(CLK_LOCAL_MEM_FENCE);
    hy_block_copy(hy_tile(to, (TILE, TILE), (column, row)), hy_transpose(stage));
}
