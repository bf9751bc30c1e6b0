/* A tiled transpose. A tensor is one argument, and carries its extents into the kernel. */
#include <halyard/device.h>
#include <halyard/tensor.h>
#include <stdio.h>

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) transpose = hy_compile(context, HY_BESIDE("10_transpose.cl"), "transpose");
    hy_host_buffer(float) input = hy_host_buffer_new(context, float, 50 * 70);
    hy_host_buffer(float) output = hy_host_buffer_new(context, float, 70 * 50);
    hy_tensor(float) from = hy_tensor_of(input, 50, 70), to = hy_tensor_of(output, 70, 50);
    if (hy_report(hy_synchronize(context)))
        return 1;

    for (int i = 0; i < 50; i++)
        for (int j = 0; j < 70; j++)
            hy_at(from, i, j) = 100 * i + j;

    hy_launch(context, transpose, hy_grid_for(70, 50), hy_block(16, 16), from, to);
    if (hy_report(hy_synchronize(context)))
        return 1;
    printf("%.0f %.0f %.0f\n", hy_at(to, 0, 1), hy_at(to, 33, 20), hy_at(to, 69, 49));
    return 0;
}
