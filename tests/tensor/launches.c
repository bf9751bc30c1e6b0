/* Tensors as arguments, on the device that HALYARD_DEVICE names. The argument is kernels.cl. */
#include "unit.h"

#include "scenes.h"

#include <halyard/device.h>

static hy_context context;
static hy_module module;

static void expect_success(void)
{
    assert_int_equal(hy_report(hy_synchronize(context)), 0);
}

static void expect_refusal(const char *words)
{
    const hy_error *error = hy_synchronize(context);
    assert_non_null(error);
    if (!strstr(error->message, words))
        fail_msg("'%s' lacks '%s'", error->message, words);
    hy_clear_error(context);
}

static void scenes_give_the_hosts_results(void **state)
{
    (void)state;
    hy_shared(hy_function) scenes = hy_find(context, module, "scenes");
    hy_host_buffer(int) elements = hy_host_buffer_new(context, int, HEIGHT *WIDTH);
    hy_host_buffer(int) rows = hy_host_buffer_new(context, int, SCENE_COUNT *MAX_NOTES);
    hy_tensor(int) t = hy_tensor_of(elements, HEIGHT, WIDTH);
    hy_tensor(int) results = hy_tensor_of(rows, SCENE_COUNT, MAX_NOTES);

    number_elements(t);
    hy_launch(context, scenes, hy_grid(1), hy_block(1), t, results);
    expect_success();
    assert_true(scenes_went_well(results));
}

static void views_travel_with_their_strides(void **state)
{
    (void)state;
    hy_shared(hy_function) copy = hy_find(context, module, "copy_strided");
    hy_host_buffer(int) in = hy_host_buffer_new(context, int, 9 * 9);
    hy_host_buffer(int) out = hy_host_buffer_new(context, int, 9 * 9);
    number_elements(hy_tensor_of(in, 9, 9));
    const hy_tensor(int) views[] = {
        hy_transpose(hy_tile(hy_tensor_of(in, 9, 9), (6, 5), (1, 1))),
        hy_distribute(hy_tensor_of(in, 9, 9), (2, 4), (1, 1)),
        hy_unsafe_strided_tensor(hy_buffer_address(in) + 8, (3, 9), (0, -1)),
    };

    for (const hy_tensor(int) *from = views; from < views + 3; from++) {
        hy_let to = hy_tensor_of(out, hy_dim(*from, 0), hy_dim(*from, 1));
        hy_launch(context, copy, hy_grid(1), hy_block(4, 2), hy_read_only(*from), to);
        expect_success();
        for (int i = 0; i < hy_dim(to, 0); i++)
            for (int j = 0; j < hy_dim(to, 1); j++)
                assert_int_equal(hy_at(to, i, j), hy_at(*from, i, j));
    }
}

/* Rows are 40 apart and 37 long: nothing between them may change. */
static void check_increment(const char *name, int rank, struct hy_block_size block)
{
    enum { ROWS = 2 * 3 * 5, PITCH = 40, LENGTH = 37, SIZE = ROWS * PITCH };
    hy_shared(hy_function) increment = hy_find(context, module, name);
    hy_host_buffer(int) buffer = hy_host_buffer_new(context, int, SIZE);
    hy_let padded = rank == 1   ? hy_tensor_of(buffer, SIZE)
                    : rank == 2 ? hy_tensor_of(buffer, ROWS, PITCH)
                                : hy_tensor_of(buffer, 2, 3, 5, PITCH);
    int length = rank == 1 ? SIZE - 3 : LENGTH;
    hy_let grid = rank == 1 ? hy_grid(26) : rank == 2 ? hy_grid(4, 4) : hy_grid(5, 2, 2);

    for (int i = 0; i < SIZE; i++)
        hy_item(buffer, i) = 2 * i;
    hy_launch(context, increment, grid, block, hy_slice(padded, rank - 1, 0, length));
    expect_success();
    for (int i = 0; i < SIZE; i++)
        assert_int_equal(hy_item(buffer, i), 2 * i + (i % hy_dim(padded, rank - 1) < length));
}

static void any_block_can_copy_any_tile(void **state)
{
    (void)state;
    const struct hy_block_size blocks[] = {hy_block(1),       hy_block(16),   hy_block(8, 2),
                                           hy_block(16, 8),   hy_block(5, 3), hy_block(4, 2, 2),
                                           hy_block(3, 2, 5), hy_block(100)};

    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        check_increment("increment1", 1, blocks[i]);
        check_increment("increment2", 2, blocks[i]);
        check_increment("increment4", 4, blocks[i]);
    }
}

static void wrong_tensors_are_refused(void **state)
{
    (void)state;
    hy_shared(hy_function) f = hy_find(context, module, "increment2");
    hy_buffer(int) ints = hy_buffer_new(context, int, 12);
    hy_buffer(unsigned) others = hy_buffer_new(context, unsigned, 12);
    hy_tensor(int) t = hy_tensor_of(ints, 3, 4);
    int stack[12] = {0};

#define REFUSED(argument, words)                              \
    hy_launch(context, f, hy_grid(1), hy_block(1), argument); \
    expect_refusal(words)
    REFUSED(hy_tensor_of(ints, 4, 4), "larger than its storage");
    REFUSED(hy_unsafe_tensor(hy_buffer_address(ints), 4, 4), "buffer");
    REFUSED(hy_tensor_over(stack, 3, 4), "buffer");
    REFUSED(hy_tensor_of(ints, 12), "rank");
    REFUSED(hy_tensor_of(others, 3, 4), "element type");
    REFUSED(hy_read_only(t), "read-only");
    REFUSED(hy_transpose(t), "last stride");
    REFUSED(hy_vectorize(t, (1, 2)), "vectorized");
    REFUSED(ints, "given a buffer");
    hy_launch(context, f, hy_grid(1), hy_block(1), hy_slice(t, 0, 3, 3));
    expect_success();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenes_give_the_hosts_results),
        cmocka_unit_test(views_travel_with_their_strides),
        cmocka_unit_test(any_block_can_copy_any_tile),
        cmocka_unit_test(wrong_tensors_are_refused),
    };

    context = hy_open(NULL);
    module = hy_load(context, argv[argc - 1], NULL);
    int failures = hy_report(hy_synchronize(context)) || cmocka_run_group_tests(tests, NULL, NULL);
    hy_drop(module);
    hy_drop(context);
    return failures;
}
