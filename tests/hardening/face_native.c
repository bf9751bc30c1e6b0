#include "faces.h"

#include <halyard/halyard.h>

static enum outcome run(const struct program *program, int *x, uint32_t items, int amount)
{
    hy_shared(hy_context) context = hy_open(NULL);
    if (hy_is_empty(context))
        return NO_MEMORY;
    if (!hy_device_at(0))
        return OTHER_ERROR;
    hy_shared(hy_module) module = program->source ? hy_load_source(context, program->source, NULL)
                                                  : hy_load_bytes(context, program->brig, program->brig_size);
    hy_shared(hy_function) add = hy_find(context, module, "add");
    hy_buffer(int) buffer = hy_buffer_from(context, int, x, items);
    hy_host_buffer(int) result = hy_wrap(context, int, x, items);

    hy_launch(context, add, hy_grid_for(items), hy_block(GROUP_ITEMS), buffer, amount);
    hy_shared(hy_event) added = hy_record(context);
    hy_wait_for(context, added);
    hy_copy(context, result, buffer);
    const hy_error *error = hy_synchronize(context);
    if (!error || error->status == HY_NO_MEMORY)
        return error ? NO_MEMORY : RIGHT;
    hy_report(error);
    return OTHER_ERROR;
}

const struct face native_face = {"the C API", run};
