#include "unit.h"

#include <halyard/tensor.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int storage[4096];

static int random_below(int n)
{
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)(seed >> 33) % n;
}

static void expect_view(hy_tensor(int) t, hy_layout_view expected)
{
    assert_int_equal(expected.layout.error, HY_LAYOUT_OK);
    assert_int_equal(hy_size(t), hy_layout_size(expected.layout));
    for (hy_index n = 0; n < hy_size(t); n++) {
        hy_index rows = hy_dim(t, 0), columns = hy_dim(t, 1);
        assert_ptr_equal(&hy_at(t, n % rows, n / rows % columns, n / rows / columns),
                         storage + expected.offset + hy_layout_at(expected.layout, n));
    }
}

static void tiles_and_fragments_are_the_layouts(void **state)
{
    (void)state;
    for (int trial = 0; trial < 300; trial++) {
        int n[3], part[3], tile[3];
        for (int k = 0; k < 3; k++) {
            n[k] = 1 + random_below(9);
            part[k] = 1 + random_below(4);
            tile[k] = random_below((n[k] + part[k] - 1) / part[k]);
        }
        hy_layout layout = trial % 2 ? HY_ROW_MAJOR(n[0], n[1], n[2]) : HY_COL_MAJOR(n[0], n[1], n[2]);
        hy_layout threads = hy_layout_ordered(HY_TUPLE(part[0], part[1], part[2]), HY_TUPLE(1, 2, 0));
        hy_index id = random_below((int)hy_layout_size(threads));
        hy_tensor(int) t = hy_with_layout(hy_tensor_over(storage, 4096), layout);

        assert_true(hy_layout_equal(hy_tensor_layout(t), layout));
        expect_view(hy_tile(t, (part[0], part[1], part[2]), (tile[0], tile[1], tile[2])),
                    hy_layout_tile(layout, hy_layout_shape(threads), HY_TUPLE(tile[0], tile[1], tile[2])));
        expect_view(hy_distribute_by(t, threads, id), hy_layout_distribute(layout, threads, id));
    }
}

static void count_visits(hy_tensor(int) t)
{
    for (int i = 0; i < hy_dim(t, 0); i++)
        for (int j = 0; j < hy_dim(t, 1); j++)
            hy_for_each_tile (one, hy_element(t, i, j), (1, 1))
                hy_at(one, 0, 0)++;
}

static void parts_of_parts_cover_each_element_once(void **state)
{
    (void)state;
    for (int trial = 0; trial < 200; trial++) {
        int height = random_below(20), width = random_below(20), size[6];
        for (int k = 0; k < 6; k++)
            size[k] = 1 + random_below(k < 2 ? 9 : 3);
        memset(storage, 0, sizeof storage);
        hy_let t = hy_slice(hy_slice(hy_tensor_over(storage, 32, 32), 0, 1, 1 + height), 1, 1, 1 + width);

        hy_for_each_tile (tile, t, (size[0], size[1])) {
            for (int id = 0; id < size[2] * size[3]; id++) {
                hy_layout threads = HY_ROW_MAJOR(size[2], size[3]);
                count_visits(trial % 2
                                 ? hy_distribute_by(hy_vectorize(tile, (size[4], size[5])), threads, id)
                                 : hy_vectorize(hy_distribute_by(tile, threads, id), (size[4], size[5])));
            }
        }
        for (int i = 0; i < 32 * 32; i++)
            assert_int_equal(storage[i], i / 32 >= 1 && i / 32 <= height && i % 32 >= 1 && i % 32 <= width);
    }
}

static void transposes_reverse_every_rank(void **state)
{
    (void)state;
    hy_tensor(int) t = hy_tensor_over(storage, 1, 2, 3, 4, 5, 6);

    for (int rank = 6; rank > 1; rank--, t = hy_select(t, 0, 0))
        for (int k = 0; k < rank; k++)
            assert_int_equal(hy_dim(hy_transpose(t), k), 6 - k);
}

static void expect_error(hy_tensor(int) t, const char *words)
{
    const char *error = hy_tensor_error(hy_transpose(t)); /* it passes to later views */
    if (!error || !strstr(error, words))
        fail_msg("'%s' lacks '%s'", error ? error : "no error", words);
}

static void impossible_views_say_why(void **state)
{
    (void)state;
    hy_tensor(int) t = hy_tensor_over(storage, 4, 6);

    expect_error(hy_tensor_over(storage, 4097), "larger than its storage");
    expect_error(hy_tensor_over(storage, -2, -2), "negative");
    expect_error(hy_tensor_over(storage, 1LL << 32, 1LL << 32), "overflows");
    expect_error(hy_unsafe_strided_tensor(storage, (2, 2), (1)), "one stride");
    expect_error(hy_tile(t, (2), (0)), "rank");
    expect_error(hy_tile(t, (2, 0), (0, 0)), "positive");
    expect_error(hy_tile(t, (2, 2), (0, -1)), "negative");
    expect_error(hy_tile(t, (2, 2), (0, INT64_MAX)), "overflows");
    expect_error(hy_vectorize(hy_vectorize(t, (1, 2)), (2, 1)), "vectorized");
    expect_error(hy_slice(t, 2, 0, 1), "no such axis");
    expect_error(hy_slice(t, 0, 2, 1), "begin <= end");
    expect_error(hy_select(hy_select(t, 0, 0), 0, 0), "only axis");
    expect_error(hy_select(t, -1, 0), "no such axis");
    expect_error(hy_reshape(t, 5, 5), "number of elements");
    expect_error(hy_reshape(hy_transpose(t), 24), "not contiguous");
    expect_error(hy_reshape(hy_tile(t, (3, 6), (1, 0)), 18), "edge");
    expect_error(hy_with_layout(t, HY_ROW_MAJOR(5, 5)), "past the tensor's end");
    expect_error(hy_with_layout(t, HY_ROW_MAJOR(1, 1, 1, 1, 1, 1, 1)), "leaves");
    expect_error(hy_with_layout(t, hy_layout_leaf(-1, 1)), "impossible");
    expect_error(hy_distribute_by(t, hy_layout_make(HY_TUPLE(2, 2), HY_TUPLE(1, 1)), 0), "exactly one place");
    expect_error(hy_distribute_by(t, hy_layout_make(HY_TUPLE(2, 2), HY_TUPLE(1, 4)), 0), "exactly one place");
}

static void arguments_are_evaluated_once(void **state)
{
    (void)state;
    hy_tensor(int) all[] = {hy_tensor_over(storage, 4, 4)};
    int uses[5] = {0};

    hy_tensor_fill(hy_tile(all[uses[0]++], (++uses[1], 2), (uses[2]++, 0)), ++uses[3]);
    assert_int_equal(hy_at(all[0], 0, uses[4]++), 1);
    for (int i = 0; i < 5; i++)
        assert_int_equal(uses[i], 1);
}

/* Gives true in a child, whose last words the parent then checks. */
static bool must_stop(int line, const char *words)
{
    char said[256] = "", wanted[256];
    int ends[2], status = 0;

    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0)
        return dup2(ends[1], STDERR_FILENO) >= 0;
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    assert_true(read(ends[0], said, sizeof said - 1) > 0);
    close(ends[0]);
    snprintf(wanted, sizeof wanted, "test_views.c:%d: error: %s", line, words);
    assert_non_null(strstr(said, wanted));
    return false;
}

#define STOPS(expression, words)    \
    if (must_stop(__LINE__, words)) \
    _exit(((void)(expression), 0))

static void misuse_stops_at_its_line(void **state)
{
    (void)state;
    hy_tensor(int) t = hy_tensor_over(storage, 4, 6);

    STOPS(hy_at(t, 1), "the number of indices");
    STOPS(hy_at(t, 1, 1, 0), "the number of indices");
    STOPS(hy_at(t, 0, 6), "the index is outside");
    STOPS(hy_at(hy_tile(t, (3, 3), (1, 0)), 1, 0), "the index is outside");
    STOPS(hy_at(hy_vectorize(t, (1, 2)), 0, 0), "the tensor is vectorized");
    STOPS(hy_load_vector(4, hy_vectorize(t, (1, 2)), 0, 0), "the vector's length");
    STOPS(hy_tensor_copy(t, hy_transpose(t)), "the two tensors");
    STOPS(hy_tensor_copy(t, hy_reshape(t, 7)), "the new shape");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_and_fragments_are_the_layouts),
        cmocka_unit_test(parts_of_parts_cover_each_element_once),
        cmocka_unit_test(transposes_reverse_every_rank),
        cmocka_unit_test(impossible_views_say_why),
        cmocka_unit_test(arguments_are_evaluated_once),
        cmocka_unit_test(misuse_stops_at_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
