#include <halyard/halyard.h>
#include <stdio.h>

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL); /* handles are dropped at the end of the scope */
    hy_shared(hy_function) transpose = hy_compile(context, HY_BESIDE("00_first_look.cl"), "transpose");
    hy_host_buffer(float) a = hy_host_buffer_new(context, float, 100 * 70);
    hy_host_buffer(float) b = hy_host_buffer_new(context, float, 70 * 100);
    hy_tensor(float) from = hy_tensor_of(a, 100, 70), to = hy_tensor_of(b, 70, 100);
    hy_at(from, 99, 3) = 42;

    hy_launch(context, transpose, hy_grid_for(70, 100), hy_block(16, 16), to, from);
    if (hy_report(hy_synchronize(context))) /* one check covers every call above */
        return 1;
    printf("%g\n", hy_at(to, 3, 99));
}
