#include <halyard/tensor.h>

/* A block of ACROSS x DOWN threads computes HEIGHT x WIDTH of the product, DEPTH terms at a time. Each
 * thread keeps ROWS x COLUMNS sums, which fit the processor's registers. */
enum { ACROSS = 16, DOWN = 32, ROWS = 4, COLUMNS = 4 };
#ifndef DEPTH
#define DEPTH 128 /* which takes 96 KiB of local memory */
#endif
enum { HEIGHT = DOWN * ROWS, WIDTH = ACROSS * COLUMNS };

/* c = a b, for any sizes: a tile is read as 0 past an edge, and is not written there. */
__attribute__((reqd_work_group_size(ACROSS, DOWN, 1)))
kernel void product(hy_tensor_arg(const float, 2) a, hy_tensor_arg(const float, 2) b, hy_tensor_arg(float, 2) c)
{
    size_t row = get_group_id(1), column = get_group_id(0), y = get_local_id(1), x = get_local_id(0);
    hy_local_tensor(a_tile, float, HEIGHT, DEPTH);
    hy_local_tensor(b_tile, float, DEPTH, WIDTH);
    hy_private_tensor(sums, float, ROWS, COLUMNS);

    /* A thread's rows are adjacent. Its columns are dealt out, so that neighbours touch neighbours. */
    hy_let my_a = hy_distribute(hy_vectorize(a_tile, (ROWS, 1)), (DOWN, 1), (y, 0));
    hy_let my_b = hy_distribute(b_tile, (1, ACROSS), (0, x));
    hy_let c_tile = hy_tile(c, (HEIGHT, WIDTH), (row, column));
    hy_let my_c = hy_distribute(hy_vectorize(c_tile, (ROWS, 1)), (DOWN, ACROSS), (y, x));

    hy_tensor_fill(sums, 0);
    for (hy_index step = 0; step < hy_tile_count(a, 1, DEPTH); step++) {
        hy_block_copy(a_tile, hy_tile(a, (HEIGHT, DEPTH), (row, step)));
        hy_block_copy(b_tile, hy_tile(b, (DEPTH, WIDTH), (step, column)));
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < ROWS; i++)
                for (int j = 0; j < COLUMNS; j++)
                    hy_at(sums, i, j) += hy_at(hy_element(my_a, 0, k), i, 0) * hy_at(my_b, k, j);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    hy_tensor_copy(my_c, sums);
}
