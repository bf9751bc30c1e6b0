/* A grid in two dimensions: how many blocks of 4 by 4 cover a range of 16 by 16? */
#include <halyard/halyard.h>
#include <stdio.h>

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) count_tiles = hy_compile(context, HY_BESIDE("05_tile_count.cl"), "count_tiles");
    hy_buffer(int) count = hy_buffer_new(context, int, 1); /* a new buffer holds zeros */

    hy_launch(context, count_tiles, hy_grid_for(16, 16), hy_block(4, 4), count);

    /* The host cannot index a device buffer, but it can index a map of one. */
    hy_host_buffer(int) mapped = hy_map(context, count);
    if (hy_report(hy_synchronize(context)))
        return 1;
    printf("%d\n", hy_item(mapped, 0));
    return 0;
}
