/* A first launch: 4 blocks of 128 threads. What is the global index of thread 7 in block 2? */
#include <halyard/halyard.h>
#include <stdio.h>

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) find = hy_compile(context, HY_BESIDE("03_thread_index.cl"), "find_thread");
    hy_host_buffer(unsigned) answer = hy_host_buffer_new(context, unsigned, 1);

    hy_launch(context, find, hy_grid(4), hy_block(128), answer, 2, 7);
    if (hy_report(hy_synchronize(context)))
        return 1;
    printf("%u\n", hy_item(answer, 0));
    return 0;
}
