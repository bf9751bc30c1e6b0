/* The device context as a program sees it. HY_CHECKED is on, so a handle that leaks fails its test. */
#include "base/file.h"
#include "unit.h"

#include <errno.h>
#include <halyard/halyard.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    int count;
    float weight;
} item;
HY_BUFFERS(item);

#define CONTEXT hy_shared(hy_context) context = hy_open(NULL)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define KERNEL(name) hy_shared(hy_function) name = hy_compile(context, HY_BESIDE("kernels.cl"), #name)

static void succeeds(hy_context context)
{
    assert_int_equal(hy_report(hy_synchronize(context)), 0);
}

static void fails(hy_context context, hy_status status, const char *words)
{
    const hy_error *error = hy_synchronize(context);
    if (!error || error->status != status || !strstr(error->message, words))
        fail_msg("expected status %d and \"%s\", but got \"%s\"", status, words,
                 error ? error->message : "success");
    hy_clear_error(context);
}

static void open_gate(hy_host_buffer_int flag)
{
    __atomic_store_n(&hy_item(flag, 0), 1, __ATOMIC_SEQ_CST);
}

static void count_call(void *count)
{
    ++*(atomic_int *)count;
}

static void devices_open_by_id(void **state)
{
    (void)state;
    const hy_device *device = hy_device_at(0);
    assert_true(device && device->unit_count && device->max_block_threads >= 1024);
    assert_null(hy_device_at(100));
    hy_shared(hy_context) context = hy_open(device->id);
    assert_ptr_equal(hy_device_of(context), device);
    succeeds(context);
}

static void a_missing_device_shows_at_the_one_check(void **state)
{
    (void)state;
    hy_shared(hy_context) context = hy_open("abacus");
    hy_shared(hy_context) other = hy_new_stream(context);
    KERNEL(scale);
    hy_host_buffer(float) x = hy_host_buffer_new(context, float, 4);
    hy_item(x, 3) = 1;
    hy_launch(context, scale, hy_grid(1), hy_block(1), x, 4, 2.0f);
    hy_shared(hy_event) event = hy_record(context);
    assert_null(hy_device_of(context));
    assert_int_equal(hy_wait(event)->status, HY_NO_DEVICE);
    fails(context, HY_NO_DEVICE, "there is no device 'abacus'");
    fails(context, HY_NO_DEVICE, "abacus"); /* clearing cannot cure it */
    fails(other, HY_NO_DEVICE, "abacus");
}

static void buffers_copy_fill_and_share(void **state)
{
    (void)state;
    CONTEXT;
    hy_buffer(int) whole = hy_buffer_from(context, int, ((int[]){1, 2, 3, 4, 5, 6, 7, 8}), 8);
    hy_buffer(int) head = hy_sub_buffer(context, whole, 0, 3);
    hy_buffer(int) tail = hy_sub_buffer(context, whole, 5, 3);
    hy_buffer(int) last = hy_sub_buffer(context, tail, 2, 1);
    hy_buffer(uint8_t) bytes = hy_buffer_cast(context, uint8_t, last);
    hy_buffer(int) none = hy_sub_buffer(context, whole, 8, 0);
    hy_copy(context, head, tail);
    hy_copy(context, whole, whole);
    hy_copy(context, none, none);
    hy_fill(context, none, 9);
    hy_fill(context, bytes, 1);
    hy_host_buffer(int) mapped = hy_map(context, whole);
    hy_drop(whole);
    assert_memory_equal(hy_buffer_address(mapped), ((int[]){6, 7, 8, 4, 5, 6, 7, 0x01010101}),
                        8 * sizeof(int));
    assert_int_equal(hy_buffer_length(bytes), 4);
    succeeds(context);
}

static void new_buffers_hold_zeros(void **state)
{
    (void)state;
    CONTEXT;
    for (size_t round = 0; round < 4; round++) {
        size_t length = round < 2 ? 1000 : 1 << 20;
        hy_host_buffer(int) x = hy_host_buffer_new(context, int, length);
        assert_int_equal(hy_item(x, 0) | hy_item(x, length / 2) | hy_item(x, length - 1), 0);
        hy_fill(context, x, -1);
        succeeds(context);
    }
}

#define IS_REFUSED(T, made, status, words)                               \
    do {                                                                 \
        hy_buffer(T) refused = made;                                     \
        assert_true(hy_is_empty(refused) && !hy_buffer_length(refused)); \
        fails(context, status, words);                                   \
    } while (0)

static void bad_buffer_requests_are_refused(void **state)
{
    (void)state;
    CONTEXT;
    hy_buffer(char) x = hy_buffer_new(context, char, 9);
    hy_buffer(char) front = hy_sub_buffer(context, x, 0, 8);
    hy_buffer(char) back = hy_sub_buffer(context, x, 1, 8);
    hy_buffer(char) empty = HY_EMPTY;
    IS_REFUSED(double, hy_buffer_new(context, double, SIZE_MAX / 8 + 2), HY_NO_MEMORY, "double");
    IS_REFUSED(int, hy_buffer_from(context, int, NULL, 1), HY_BAD_ARGUMENT, "NULL");
    IS_REFUSED(char, hy_sub_buffer(context, x, 2, 8), HY_BAD_ARGUMENT, "inside a buffer of 9");
    IS_REFUSED(char, hy_sub_buffer(context, x, 2, SIZE_MAX), HY_BAD_ARGUMENT, "inside a buffer of 9");
    IS_REFUSED(int, hy_buffer_cast(context, int, x), HY_BAD_ARGUMENT, "9 bytes");
    IS_REFUSED(int, hy_buffer_cast(context, int, back), HY_BAD_ARGUMENT, "not aligned");
    hy_copy(context, x, front);
    fails(context, HY_BAD_ARGUMENT, "cannot copy 8 elements to a buffer of 9");
    hy_copy(context, front, back);
    fails(context, HY_BAD_ARGUMENT, "overlap");
    hy_fill(context, empty, 0);
    fails(context, HY_BAD_ARGUMENT, "the buffer is empty");
}

static void queued_work_keeps_what_it_uses(void **state)
{
    (void)state;
    CONTEXT;
    KERNEL(gate);
    KERNEL(scale);
    KERNEL(trace);
    atomic_int released = 0;
    float numbers[] = {1, 2, 3, 4}, sum = 0;
    hy_host_buffer(int) flag = hy_host_buffer_new(context, int, 1);
    hy_host_buffer(float) x = hy_wrap_with(context, float, numbers, 4, count_call, &released);
    hy_host_buffer(float) only_in_a_tensor =
        hy_wrap_with(context, float, numbers + 1, 1, count_call, &released);
    hy_host_buffer(float) total = hy_wrap(context, float, &sum, 1);
    hy_launch(context, gate, hy_grid(1), hy_block(1), flag);
    hy_launch(context, scale, hy_grid(1), hy_block(4), x, 4, 2.0f);
    hy_drop(x);
    hy_launch(context, trace, hy_grid(1), hy_block(1), total, hy_tensor_of(only_in_a_tensor, 1, 1));
    hy_drop(only_in_a_tensor);
    hy_drop(scale);
    hy_drop(trace);
    int early = released;
    open_gate(flag);
    hy_drop(total); /* lent memory: this waits */
    assert_true(early == 0 && sum == 4);
    succeeds(context);
    assert_int_equal(released, 2);

    hy_host_buffer(float) refused = hy_wrap_with(context, float, NULL, 4, count_call, &released);
    fails(context, HY_BAD_ARGUMENT, "NULL");
    assert_int_equal(released, 3);
}

static void a_tensor_keeps_its_buffer_among_overlapping_ones(void **state)
{
    (void)state;
    CONTEXT;
    KERNEL(gate);
    KERNEL(trace);
    atomic_int released = 0;
    float numbers[] = {1, 2, 3, 4};
    hy_host_buffer(int) flag = hy_host_buffer_new(context, int, 1);
    hy_host_buffer(float) total = hy_host_buffer_new(context, float, 1);
    hy_host_buffer(float) used = hy_wrap_with(context, float, numbers, 4, count_call, &released);
    hy_host_buffer(float) alias = hy_wrap(context, float, numbers, 4);
    hy_launch(context, gate, hy_grid(1), hy_block(1), flag);
    hy_launch(context, trace, hy_grid(1), hy_block(1), total, hy_tensor_of(used, 2, 2));
    hy_drop(used);
    int early = released;
    open_gate(flag);
    succeeds(context);
    assert_true(early == 0 && released == 1 && hy_item(total, 0) == 5);
}

static void adds(hy_context context, hy_module module)
{
    hy_shared(hy_function) add = hy_find(context, module, "add");
    hy_host_buffer(int) x = hy_host_buffer_new(context, int, 3);
    hy_launch(context, add, hy_grid(3), hy_block(1), x, -5);
    succeeds(context);
    assert_int_equal(hy_item(x, 2), -5);
}

static void modules_load_in_every_form(void **state)
{
    (void)state;
    CONTEXT;
    const char *paths[] = {HY_BESIDE("add.hsail"), ADD_BRIG};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct text bytes = {0};
        assert_int_equal(file_read(paths[i], &bytes), 0);
        hy_shared(hy_module) from_file = hy_load(context, paths[i], NULL);
        hy_shared(hy_module) from_memory = hy_load_bytes(context, bytes.chars, bytes.length);
        text_free(&bytes);
        adds(context, from_file);
        adds(context, from_memory);
    }
    hy_shared(hy_module) source = hy_load_source(
        context, "#warning careful\nkernel void add(global T *x, T n) { x[get_global_id(0)] += n; }",
        "-DT=int");
    adds(context, source);
    assert_non_null(strstr(hy_warnings(source), "careful"));
    hy_shared(hy_module) beside = hy_load(context, HY_BESIDE("api.c") HY_BESIDE_MARK_ "add.hsail", NULL);
    adds(context, beside);

    static const char text[] = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }";
    char upper_case[] = "/tmp/halyard-XXXXXX.CL";
    assert_int_equal(close(mkstemps(upper_case, strlen(".CL"))), 0);
    assert_int_equal(file_replace(upper_case, text, strlen(text)), 0);
    hy_shared(hy_module) shouted = hy_load(context, upper_case, NULL);
    unlink(upper_case);
    adds(context, shouted);
}

#define DOES_NOT_LOAD(made, status, words)   \
    do {                                     \
        hy_shared(hy_module) refused = made; \
        assert_true(hy_is_empty(refused));   \
        fails(context, status, words);       \
    } while (0)

static void bad_modules_say_why(void **state)
{
    (void)state;
    CONTEXT;
    DOES_NOT_LOAD(hy_load(context, "absent.cl", NULL), HY_NO_FILE, "cannot read absent.cl");
    size_t oversize = (1 << 30) + 1;
    void *zeros = mmap(NULL, oversize, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(zeros != MAP_FAILED);
    DOES_NOT_LOAD(hy_load_bytes(context, zeros, oversize), HY_BAD_MODULE, "limit of 1 GiB");
    munmap(zeros, oversize);
    DOES_NOT_LOAD(hy_load(context, NULL, NULL), HY_BAD_ARGUMENT, "NULL");
    DOES_NOT_LOAD(hy_load(context, ADD_BRIG, "-DX"), HY_BAD_ARGUMENT, "no build options");
    DOES_NOT_LOAD(hy_load_source(context, "\nkernel void k() { oops; }", NULL), HY_BAD_SOURCE,
                  ":2:19: error");
    DOES_NOT_LOAD(hy_load_source(context, "", "-frobnicate"), HY_BAD_SOURCE, "-frobnicate");
    DOES_NOT_LOAD(hy_load_bytes(context, "nonsense", 8), HY_BAD_MODULE, "module");
    hy_shared(hy_function) missing = hy_compile(context, ADD_BRIG, "subtract");
    fails(context, HY_NO_FUNCTION, "no kernel 'subtract'; it has add");
    hy_launch(context, missing, hy_grid(1), hy_block(1));
    fails(context, HY_BAD_ARGUMENT, "the function is empty");
}

static void grids_count_blocks(void **state)
{
    (void)state;
    CONTEXT;
    KERNEL(shape);
    KERNEL(nothing);
    hy_host_buffer(long) out = hy_host_buffer_new(context, long, 6);
    hy_launch(context, shape, hy_grid(0), hy_block(4), out);
    hy_launch(context, nothing, hy_grid(1), hy_block(1));
    succeeds(context);
    assert_int_equal(hy_item(out, 3), 0);
    hy_launch(context, shape, hy_grid(2, 3), hy_block(4, 1, 5), out);
    succeeds(context);
    assert_memory_equal(hy_buffer_address(out), ((long[]){2, 3, 1, 4, 1, 5}), 6 * sizeof(long));
    hy_launch(context, shape, hy_grid_for(9, 8, 1), hy_block(4, 4, 2), out);
    succeeds(context);
    assert_memory_equal(hy_buffer_address(out), ((long[]){3, 2, 1, 4, 4, 2}), 6 * sizeof(long));

    hy_launch(context, nothing, hy_grid(1, -1), hy_block(1));
    fails(context, HY_BAD_LAUNCH, "along y is -1");
    hy_launch(context, nothing, hy_grid(1), hy_block(0));
    fails(context, HY_BAD_LAUNCH, "0 threads along x");
    hy_launch(context, nothing, hy_grid(1), hy_block(65537));
    fails(context, HY_BAD_LAUNCH, "65537");
    hy_launch(context, nothing, hy_grid(INT64_C(1) << 62), hy_block(4));
    fails(context, HY_BAD_LAUNCH, "2^32");
}

static void arguments_arrive(void **state)
{
    (void)state;
    CONTEXT;
    KERNEL(numbers);
    KERNEL(records);
    KERNEL(reverse);
    hy_host_buffer(long) out = hy_host_buffer_new(context, long, 7);
    int once = 254;
    hy_launch(context, numbers, hy_grid(1), hy_block(1), out, -128, ++once, (char)-3, (size_t)UINT32_MAX, -1,
              UINT64_MAX, 1.25);
    succeeds(context);
    assert_memory_equal(hy_buffer_address(out), ((long[]){-128, 255, -3, UINT32_MAX, -1, -1, 5}),
                        7 * sizeof(long));

    hy_host_buffer(item) items = hy_host_buffer_new(context, item, 2);
    hy_host_buffer(float) vectors = hy_host_buffer_new(context, float, 4);
    hy_vector(float, 4) factors = {1, 2, 3, 4};
    hy_fill(context, items, (item){1, 0.5f});
    hy_fill(context, vectors, 2);
    hy_launch(context, records, hy_grid(1), hy_block(1), items, hy_value((item){2, 0.25f}), hy_value(factors),
              vectors);
    succeeds(context);
    assert_true(hy_item(items, 1).count == 3 && hy_item(items, 1).weight == 0.75f &&
                hy_item(vectors, 3) == 8);

    int row[] = {1, 2, 3, 4, 5, 6};
    hy_host_buffer(int) x = hy_wrap(context, int, row, 6);
    hy_arg list[] = {hy_arg_of(x), hy_local_memory(int, 3)};
    hy_launch_args(context, reverse, hy_grid(2), hy_block(3), list, 2);
    succeeds(context);
    assert_memory_equal(row, ((int[]){3, 2, 1, 6, 5, 4}), sizeof row);
}

#define REFUSES(words, function, ...)                                       \
    do {                                                                    \
        hy_launch(context, function, hy_grid(1), hy_block(1), __VA_ARGS__); \
        fails(context, HY_BAD_ARGUMENT, words);                             \
    } while (0)

static void wrong_arguments_are_named(void **state)
{
    (void)state;
    CONTEXT;
    KERNEL(scale);
    KERNEL(numbers);
    KERNEL(records);
    KERNEL(reverse);
    KERNEL(paint);
    hy_buffer(float) x = hy_buffer_new(context, float, 6);
    hy_buffer(float) askew = hy_sub_buffer(context, x, 1, 4);
    hy_buffer(int) integers = hy_buffer_new(context, int, 4);
    hy_buffer(long) out = hy_buffer_new(context, long, 7);
    hy_buffer(item) items = hy_buffer_new(context, item, 2);
    hy_buffer(float) empty = HY_EMPTY;
    item one = {0};
    hy_vector(float, 4) four = {0};
    REFUSES("takes 3 arguments (global real* x, uint n, real factor), but the launch has 2", scale, x, 1);
    REFUSES("but the launch has 4", scale, x, 1, 1.0f, 1);
    REFUSES("argument 1 of kernel 'scale' (global real* x): it was given a buffer of int", scale, integers, 1,
            1.0f);
    REFUSES("x): it was given a buffer of item", scale, items, 1, 1.0f);
    REFUSES("x): it was given a number of type long", scale, 0L, 1, 1.0f);
    REFUSES("x): it was given local memory", scale, hy_local_memory(float, 1), 1, 1.0f);
    REFUSES("x): it was given a hy_value", scale, hy_value(one), 1, 1.0f);
    REFUSES("x): the buffer is empty", scale, empty, 1, 1.0f);
    REFUSES("argument 2 of kernel 'scale' (uint n): -1 does not fit", scale, x, -1, 1.0f);
    REFUSES("n): 4294967296 does not fit", scale, x, 1L << 32, 1.0f);
    REFUSES("n): it was given a number of type float", scale, x, 1.0f, 1.0f);
    REFUSES("factor): it was given a number of type double", scale, x, 1, 1.0);
    REFUSES("factor): it was given a number of type int", scale, x, 1, 1);
    REFUSES("a): 128 does not fit", numbers, out, 128, 0, 0, 0, 0, 0, 0.0);
    REFUSES("a): -129 does not fit", numbers, out, -129, 0, 0, 0, 0, 0, 0.0);
    REFUSES("f): it was given a buffer", numbers, out, 0, 0, 0, 0, 0, out, 0.0);
    REFUSES("items): it was given a buffer of float", records, x, hy_value(one), hy_value(four), x);
    REFUSES("added): it has 8 bytes, but was given 16", records, items, hy_value(four), hy_value(four), x);
    REFUSES("vectors): 6 float are not a whole number", records, items, hy_value(one), hy_value(four), x);
    REFUSES("vectors): the buffer is not aligned to 16", records, items, hy_value(one), hy_value(four),
            askew);
    REFUSES("stage): it was given local memory of float", reverse, integers, hy_local_memory(float, 1));
    REFUSES("stage): local memory cannot hold -1", reverse, integers, hy_local_memory(int, -1));
    REFUSES("(image1d_t picture): images and samplers can be passed only through OpenCL", paint, x);
    REFUSES("stage): it was given a buffer", reverse, integers, integers);
    hy_launch(context, reverse, hy_grid(1), hy_block(1), integers, hy_local_memory(int, 1 << 30));
    fails(context, HY_BAD_LAUNCH, "local memory");
}

static void tensors_stay_inside_their_buffers(void **state)
{
    (void)state;
    CONTEXT;
    KERNEL(trace);
    float unwrapped[4] = {0};
    hy_host_buffer(float) sum = hy_host_buffer_new(context, float, 1);
    hy_buffer(float) x = hy_buffer_from(context, float, ((float[]){1, 2, 3, 4}), 4);
    hy_buffer(int) integers = hy_buffer_new(context, int, 4);
    hy_tensor(float) matrix = hy_tensor_of(x, 2, 2);
    hy_launch(context, trace, hy_grid(1), hy_block(1), sum, matrix);
    succeeds(context);
    assert_true(hy_item(sum, 0) == 5);

    REFUSES("argument 2 of kernel 'trace' (hy_tensor_arg(const float, 2) matrix)", trace, sum,
            hy_tensor_of(x, 2, 3));
    REFUSES("rank", trace, sum, hy_tensor_of(x, 4));
    REFUSES("element type", trace, sum, hy_tensor_of(integers, 2, 2));
    REFUSES("not a tensor", trace, matrix, matrix);
    REFUSES("it was given a buffer", trace, sum, x);
    REFUSES("not inside a live buffer", trace, sum, hy_unsafe_tensor(hy_buffer_address(x) + 1, 2, 2));
    REFUSES("not inside a live buffer", trace, sum, hy_tensor_over(unwrapped, 2, 2));
    hy_drop(x);
    REFUSES("not inside a live buffer", trace, sum, matrix);
}

static void the_first_error_stays_and_stops_later_work(void **state)
{
    (void)state;
    CONTEXT;
    KERNEL(scale);
    hy_host_buffer(float) x = hy_host_buffer_new(context, float, 1);
    hy_fill(context, x, 1);
    const char *site = (hy_launch(context, scale, hy_grid(1), hy_block(1), x), HY_HERE);
    hy_fill(context, x, 2);
    hy_launch(context, scale, hy_grid(-1), hy_block(1), x, 1, 1.0f);
    assert_string_equal(hy_synchronize(context)->site, site);
    fails(context, HY_BAD_ARGUMENT, "the launch has 1");
    assert_true(hy_item(x, 0) == 1);
    hy_fill(context, x, 3);
    succeeds(context);
    assert_true(hy_item(x, 0) == 3);
}

static void an_error_that_nobody_saw_is_printed(void **state)
{
    (void)state;
    int capture = memfd_create("stderr", 0);
    int saved = dup(STDERR_FILENO);
    if (capture < 0 || saved < 0)
        abort();
    dup2(capture, STDERR_FILENO);
    for (int is_seen = 0; is_seen < 2; is_seen++) {
        hy_shared(hy_context) context = hy_open(is_seen ? "seen" : "lost");
        if (is_seen)
            assert_non_null(hy_synchronize(context));
    }
    dup2(saved, STDERR_FILENO);
    close(saved);
    char printed[1000] = "";
    assert_true(pread(capture, printed, sizeof printed - 1, 0) > 0);
    close(capture);
    assert_non_null(strstr(printed, "error, never checked: there is no device 'lost'"));
    assert_null(strstr(printed, "'seen'"));
}

static void events_order_streams(void **state)
{
    (void)state;
    CONTEXT;
    KERNEL(gate);
    KERNEL(scale);
    hy_shared(hy_context) other = hy_new_stream(context);
    hy_host_buffer(int) flag = hy_host_buffer_new(context, int, 1);
    hy_host_buffer(float) x = hy_host_buffer_new(context, float, 1);
    hy_shared(hy_event) start = hy_record(context);
    hy_launch(context, gate, hy_grid(1), hy_block(1), flag);
    hy_fill(context, x, 3);
    hy_shared(hy_event) filled = hy_record(context);
    hy_wait_for(other, filled);
    hy_launch(other, scale, hy_grid(1), hy_block(1), x, 1, 2.0f);
    hy_shared(hy_event) end = hy_record(other);
    bool was_early = hy_is_done(filled) || hy_is_done(end);
    hy_drop(filled);
    open_gate(flag);
    assert_null(hy_wait(end));
    assert_true(!was_early && hy_is_done(end) && hy_item(x, 0) == 6);
    hy_drop(context);
    assert_true(hy_elapsed(start, end) > 0 && hy_elapsed(end, start) == -hy_elapsed(start, end));
}

static void an_event_carries_its_error(void **state)
{
    (void)state;
    CONTEXT;
    hy_shared(hy_context) other = hy_new_stream(context);
    hy_host_buffer(int) x = hy_host_buffer_new(context, int, 1);
    hy_shared(hy_event) before = hy_record(context);
    hy_shared(hy_module) absent = hy_load(context, "absent.cl", NULL);
    hy_shared(hy_event) after = hy_record(context);
    hy_clear_error(context);
    hy_wait_for(other, after);
    hy_fill(other, x, 1);
    fails(other, HY_NO_FILE, "absent.cl");
    assert_null(hy_wait(before));
    assert_true(hy_wait(after)->status == HY_NO_FILE && isnan(hy_elapsed(before, after)) && !hy_item(x, 0));
}

/* Stands in for libc's, so that generating a kernel's code can be made to fail after its launch has returned.
 */
static atomic_bool forbids_code;

int mprotect(void *addr, size_t len, int prot)
{
    if (!forbids_code || !(prot & PROT_EXEC))
        return (int)syscall(SYS_mprotect, addr, len, prot);
    errno = EACCES;
    return -1;
}

static void a_context_may_check_what_it_builds(void **state)
{
    (void)state;
    CONTEXT;
    hy_host_buffer(float) x = hy_host_buffer_new(context, float, 8);
    hy_check_kernels(context, HY_CHECK_BOUNDS);
    if (hy_device_at(0)->is_gpu) {
        fails(context, HY_BAD_ARGUMENT, "kernels are checked on 'cpu' and 'interp'");
        return;
    }
    KERNEL(scale);
    hy_launch(context, scale, hy_grid(1), hy_block(16), x, 8, 2.0F);
    succeeds(context);
    hy_launch(context, scale, hy_grid(1), hy_block(16), x, 9, 2.0F);
    fails(context, HY_KERNEL_FAILED, "kernel 'scale' failed its checks");
    hy_check_kernels(context, 3);
    fails(context, HY_BAD_ARGUMENT, "3 is not a kind of checking");
}

static void a_late_failure_stops_what_is_queued(void **state)
{
    (void)state;
    if (strcmp(hy_device_at(0)->id, "cpu") != 0)
        skip(); /* the interpreter generates no code */
    CONTEXT;
    KERNEL(gate);
    KERNEL(nothing);
    hy_host_buffer(int) flag = hy_host_buffer_new(context, int, 1);
    hy_launch(context, gate, hy_grid(1), hy_block(1), flag);
    hy_launch(context, nothing, hy_grid(1), hy_block(1));
    hy_fill(context, flag, 7);
    hy_shared(hy_event) end = hy_record(context);
    forbids_code = true;
    open_gate(flag);
    const hy_error *error = hy_wait(end);
    forbids_code = false;
    assert_non_null(error);
    fails(context, HY_KERNEL_FAILED, "cannot make code executable");
    assert_int_equal(hy_item(flag, 0), 1);
    hy_fill(context, flag, 7);
    succeeds(context);
    assert_int_equal(hy_item(flag, 0), 7);
}

static int count_leaks(void **state)
{
    (void)state;
    return (int)hy_report_leaks();
}

#define TEST(name) cmocka_unit_test_teardown(name, count_leaks)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(devices_open_by_id),
        TEST(a_missing_device_shows_at_the_one_check),
        TEST(buffers_copy_fill_and_share),
        TEST(new_buffers_hold_zeros),
        TEST(bad_buffer_requests_are_refused),
        TEST(queued_work_keeps_what_it_uses),
        TEST(a_tensor_keeps_its_buffer_among_overlapping_ones),
        TEST(modules_load_in_every_form),
        TEST(bad_modules_say_why),
        TEST(grids_count_blocks),
        TEST(arguments_arrive),
        TEST(wrong_arguments_are_named),
        TEST(tensors_stay_inside_their_buffers),
        TEST(the_first_error_stays_and_stops_later_work),
        TEST(an_error_that_nobody_saw_is_printed),
        TEST(events_order_streams),
        TEST(an_event_carries_its_error),
        TEST(a_context_may_check_what_it_builds),
        TEST(a_late_failure_stops_what_is_queued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
