#include <halyard/halyard.h>

#include <stdio.h>

#include "scale.brig.h"

int main(void)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_module) module = hy_load_bytes(context, scale_brig, sizeof scale_brig);
    hy_shared(hy_function) scale = hy_find(context, module, "scale");
    hy_host_buffer(int) out = hy_host_buffer_new(context, int, 4);
    hy_launch(context, scale, hy_grid(1), hy_block(4), out);
    if (hy_report(hy_synchronize(context)))
        return 1;
    printf("%d %d %d %d\n", hy_item(out, 0), hy_item(out, 1), hy_item(out, 2), hy_item(out, 3));
    return 0;
}
