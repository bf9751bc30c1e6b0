/* The algorithms of examples/10_transpose.cl and examples/11_matrix_product.cl, indexed by hand. */

#define TILE 16

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void transpose(global const float *from, global float *to, int height, int width)
{
    local float stage[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;

    stage[y][x] = top + y < height && left + x < width ? from[(top + y) * width + left + x] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < width && top + x < height)
        to[(left + y) * height + top + x] = stage[x][y];
}

enum { ACROSS = 16, DOWN = 32, ROWS = 4, COLUMNS = 4, DEPTH = 128 };
enum { HEIGHT = DOWN * ROWS, WIDTH = ACROSS * COLUMNS };

/* Copies the tile at (top, left) of a matrix of height x width. */
static void load_tile(local float *tile, int rows, int columns, global const float *matrix, int height,
                      int width, int top, int left)
{
    for (int i = 0; i < rows; i += DOWN) {
        for (int j = 0; j < columns; j += ACROSS) {
            int y = i + get_local_id(1), x = j + get_local_id(0);
            bool is_inside = top + y < height && left + x < width;
            tile[y * columns + x] = is_inside ? matrix[(top + y) * width + left + x] : 0;
        }
    }
}

__attribute__((reqd_work_group_size(ACROSS, DOWN, 1)))
kernel void product(global const float *a, global const float *b, global float *c, int height, int width,
                    int depth)
{
    local float a_tile[HEIGHT * DEPTH], b_tile[DEPTH * WIDTH];
    int x = get_local_id(0), y = get_local_id(1);
    int top = get_group_id(1) * HEIGHT, left = get_group_id(0) * WIDTH;
    float sums[ROWS][COLUMNS] = {{0}};

    for (int done = 0; done < depth; done += DEPTH) {
        load_tile(a_tile, HEIGHT, DEPTH, a, height, depth, top, done);
        load_tile(b_tile, DEPTH, WIDTH, b, depth, width, done, left);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < ROWS; i++)
                for (int j = 0; j < COLUMNS; j++)
                    sums[i][j] += a_tile[(y * ROWS + i) * DEPTH + k] * b_tile[k * WIDTH + j * ACROSS + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            int row = top + y * ROWS + i, column = left + j * ACROSS + x;
            if (row < height && column < width)
                c[row * width + column] = sums[i][j];
        }
    }
}
