/* A kernel in C++ for OpenCL: the extension .clcpp chooses the language. */
#include <halyard/halyard.h>
#include <stdio.h>

enum { N = 4 };

int main(void)
{
    static const float cubes[N] = {2, 8, 27, 1000};
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) cube_roots = hy_compile(context, HY_BESIDE("14_cpp_kernel.clcpp"), "cube_roots");

    hy_host_buffer(float) host = hy_host_buffer_new(context, float, N);
    for (size_t i = 0; i < hy_buffer_length(host); i++)
        hy_item(host, i) = cubes[i];

    hy_buffer(float) numbers = hy_buffer_new(context, float, N);
    hy_copy(context, numbers, host);
    hy_launch(context, cube_roots, hy_grid(1), hy_block(N), numbers);
    hy_copy(context, host, numbers);
    if (hy_report(hy_synchronize(context)))
        return 1;

    for (size_t i = 0; i < N; i++)
        printf("the cube root of %g is %.3f\n", cubes[i], hy_item(host, i));
    return 0;
}
