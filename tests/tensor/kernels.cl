#include "scenes.h"

kernel void scenes(hy_tensor_arg(const int, 2) t, hy_tensor_arg(int, 2) results)
{
    play_scenes(hy_whole(t), hy_whole(results));
}

kernel void copy_strided(hy_strided_tensor_arg(const int, 2) from, hy_tensor_arg(int, 2) to)
{
    hy_block_copy(to, from);
}

/* Adds 1 to each element, in as many tiles as there are blocks. */
#define INCREMENT(rank, shape, index)                            \
    kernel void increment##rank(hy_tensor_arg(int, rank) t)      \
    {                                                            \
        hy_local_tensor(stage, int, UNWRAP shape);               \
        hy_let tile = hy_tile(t, shape, index);                  \
        hy_block_fill(stage, -1);                                \
        barrier(CLK_LOCAL_MEM_FENCE);                            \
        hy_block_copy(stage, tile);                              \
        barrier(CLK_LOCAL_MEM_FENCE);                            \
        hy_let flat = hy_reshape(stage, hy_size(stage));         \
        if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) \
            for (int i = 0; i < hy_size(flat); i++)              \
                atomic_inc(&hy_at(flat, i));                     \
        barrier(CLK_LOCAL_MEM_FENCE);                            \
        hy_block_copy(tile, stage);                              \
    }
#define UNWRAP(...) __VA_ARGS__

INCREMENT(1, (48), (get_group_id(0)))
INCREMENT(2, (8, 16), (get_group_id(1), get_group_id(0)))
INCREMENT(4, (2, 2, 4, 8), (0, get_group_id(2), get_group_id(1), get_group_id(0)))
