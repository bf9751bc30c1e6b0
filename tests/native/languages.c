/* Uses the macros of device.h, in what C11 and C++17 have in common. With -DWRONG=STATEMENT it must not
 * compile. */
#include <halyard/halyard.h>

typedef struct {
    int count;
    float weight;
} item;
HY_BUFFERS(item);

static hy_buffer_float make_matrix(hy_context context)
{
    static const float numbers[] = {1, 2, 3, 4};
    hy_buffer(float) matrix = hy_buffer_from(context, float, numbers, 4);
    return hy_move(matrix);
}

int main(void)
{
    int row[] = {1, 2, 3};
    item added = {2, 0.25f};
    struct {
        float x, y, z, w;
    } factors = {2, 2, 2, 2};
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_context) other = hy_new_stream(context);
    hy_shared(hy_module) module = hy_load(context, HY_BESIDE("kernels.cl"), NULL);
    hy_shared(hy_function) records = hy_find(context, module, "records");
    hy_shared(hy_function) reverse = hy_find(context, module, "reverse");
    hy_shared(hy_function) scale = hy_find(context, module, "scale");
    hy_shared(hy_function) nothing = hy_find(context, module, "nothing");
    hy_shared(hy_function) trace = hy_compile(context, HY_BESIDE("kernels.cl"), "trace");
    hy_buffer(float) matrix = make_matrix(context);
    hy_buffer(float) corner = hy_sub_buffer(context, matrix, 3, 1);
    hy_buffer(int) bits = hy_buffer_cast(context, int, corner);
    hy_buffer(item) items = hy_buffer_new(context, item, 2);
    hy_host_buffer(float) sum = hy_host_buffer_new(context, float, 1);
    hy_host_buffer(int) wrapped = hy_wrap(context, int, row, 3);
#ifdef WRONG
    WRONG;
#endif

    hy_fill(context, items, added);
    hy_copy(context, sum, corner);
    hy_launch(context, nothing, hy_grid(1, 1, 1), hy_block(1, 1));
    hy_launch(context, records, hy_grid(1), hy_block(1), items, hy_value(added), hy_value(factors), matrix);
    hy_launch(context, scale, hy_grid_for(4), hy_block(3), matrix, hy_buffer_length(matrix), 10.0f);
    hy_launch(context, trace, hy_grid(1), hy_block(1), sum, hy_tensor_of(matrix, 2, 2));
    hy_shared(hy_event) event = hy_record(context);
    hy_wait_for(other, event);
    hy_arg list[] = {hy_arg_of(wrapped), hy_local_memory(int, 3)};
    hy_launch_args(other, reverse, hy_grid(1), hy_block(3), list, 2);

    hy_host_buffer(item) mapped = hy_map(other, items);
    if (hy_report(hy_wait(event)) || hy_report(hy_synchronize(other)))
        return 1;
    return !(hy_item(sum, 0) == 104 && hy_item(mapped, 1).count == 4 && row[0] == 3 && hy_is_done(event));
}
