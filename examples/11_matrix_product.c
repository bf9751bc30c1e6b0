/* A tiled matrix product, at sizes that no tile divides. */
#include <halyard/device.h>
#include <halyard/tensor.h>
#include <stdio.h>

enum { M = 131, N = 70, K = 67 };
enum { TILE_HEIGHT = 128, TILE_WIDTH = 64 }; /* what one block computes */

static void fill(hy_tensor(float) t)
{
    for (int i = 0; i < hy_dim(t, 0); i++)
        for (int j = 0; j < hy_dim(t, 1); j++)
            hy_at(t, i, j) = (3 * i + 5 * j) % 11;
}

static float dot(hy_tensor(float) u, hy_tensor(float) v)
{
    float sum = 0;
    for (int k = 0; k < hy_dim(u, 0); k++)
        sum += hy_at(u, k) * hy_at(v, k);
    return sum;
}

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL);
    const hy_device *device = hy_device_of(context);
    const char *options = device && device->local_memory_size < 96 << 10 ? "-DDEPTH=32" : NULL;
    hy_shared(hy_module) module = hy_load(context, HY_BESIDE("11_matrix_product.cl"), options);
    hy_shared(hy_function) product = hy_find(context, module, "product");
    hy_host_buffer(float) a_buffer = hy_host_buffer_new(context, float, M *K);
    hy_host_buffer(float) b_buffer = hy_host_buffer_new(context, float, K *N);
    hy_host_buffer(float) c_buffer = hy_host_buffer_new(context, float, M *N);
    if (hy_report(hy_synchronize(context)))
        return 1;

    hy_tensor(float) a = hy_tensor_of(a_buffer, M, K);
    hy_tensor(float) b = hy_tensor_of(b_buffer, K, N);
    hy_tensor(float) c = hy_tensor_of(c_buffer, M, N);
    fill(a);
    fill(b);
    hy_let grid = hy_grid(hy_tile_count(c, 1, TILE_WIDTH), hy_tile_count(c, 0, TILE_HEIGHT));
    hy_launch(context, product, grid, hy_block(16, 32), a, b, c);
    if (hy_report(hy_synchronize(context)))
        return 1;

    int right = 0;
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++)
            right += hy_at(c, i, j) == dot(hy_select(a, 0, i), hy_select(b, 1, j));
    printf("%d of %d elements are right\n", right, M * N);
    return 0;
}
