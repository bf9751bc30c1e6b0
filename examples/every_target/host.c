/* host BRIG: runs kernel.cl's kernel on the default device, and writes its result to standard output. */
#include <halyard/halyard.h>
#include <stdio.h>

enum { N = 1024 };

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) kernel = hy_compile(context, argv[1], "steps_so_far");
    hy_host_buffer(unsigned) totals = hy_host_buffer_new(context, unsigned, N);
    hy_launch(context, kernel, hy_grid_for(N), hy_block(64), totals);
    if (hy_report(hy_synchronize(context)))
        return 1;
    return fwrite(&hy_item(totals, 0), sizeof(unsigned), N, stdout) != N;
}
