/* The whole round trip: fill on the host, copy, launch, and read back. */
#include <halyard/halyard.h>
#include <stdio.h>

enum { N = 1000 };

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) add = hy_compile(context, HY_BESIDE("08_vector_add.cl"), "add");

    hy_host_buffer(float) host = hy_host_buffer_new(context, float, N);
    for (size_t i = 0; i < hy_buffer_length(host); i++)
        hy_item(host, i) = (float)i;

    hy_buffer(float) a = hy_buffer_new(context, float, N);
    hy_buffer(float) b = hy_buffer_new(context, float, N);
    hy_buffer(float) sum = hy_buffer_new(context, float, N);

    /* These only queue work, which runs in order. 256 does not divide N, so the kernel tests its index. */
    hy_copy(context, a, host);
    hy_fill(context, b, 0.5f);
    hy_launch(context, add, hy_grid_for(N), hy_block(256), sum, a, b, N);
    hy_copy(context, host, sum);

    /* One check covers every call above. */
    if (hy_report(hy_synchronize(context)))
        return 1;
    printf("%.1f %.1f ... %.1f\n", hy_item(host, 0), hy_item(host, 1), hy_item(host, N - 1));
    return 0;
}
