/* The threads of a block add up an array of the host's, which is wrapped and never copied. */
#include <halyard/halyard.h>
#include <stdio.h>

int main(void)
{
    float numbers[] = {1, 2, 3, 4}, result = 0;

    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) sum = hy_compile(context, HY_BESIDE("04_sum.cl"), "sum");
    hy_host_buffer(float) values = hy_wrap(context, float, numbers, 4);
    hy_host_buffer(float) total = hy_wrap(context, float, &result, 1);

    hy_launch(context, sum, hy_grid(1), hy_block(4), total, values);
    if (hy_report(hy_synchronize(context)))
        return 1;
    printf("%.1f\n", result);
    return 0;
}
