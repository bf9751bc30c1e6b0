/* Threads that work together: the sum of 1 to 10,000, by shuffles within warps, then by whole blocks. */
#include <halyard/halyard.h>
#include <stdio.h>

enum { N = 10000 };

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_module) module = hy_load(context, HY_BESIDE("09_warp_reduction.cl"), NULL);

    hy_host_buffer(int) x = hy_host_buffer_new(context, int, N);
    for (size_t i = 0; i < hy_buffer_length(x); i++)
        hy_item(x, i) = (int)i + 1;

    const char *const kernels[] = {"sum_by_warps", "sum_by_blocks"};
    for (int k = 0; k < 2; k++) {
        hy_shared(hy_function) sum = hy_find(context, module, kernels[k]);
        hy_host_buffer(int) total = hy_host_buffer_new(context, int, 1);
        hy_launch(context, sum, hy_grid_for(N), hy_block(256), total, x, N);
        if (hy_report(hy_synchronize(context)))
            return 1;
        printf("%s: %d\n", kernels[k], hy_item(total, 0));
    }
    return 0;
}
