/* Arguments, ranges and printf. */
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

static const char add_source[] = "kernel void add(global int *sum, int n, local int *unused) { *sum += n; }";

static cl_int try_launch(cl_kernel kernel, cl_uint dimensions, const size_t *global, const size_t *local)
{
    return clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL);
}

static void bad_arguments_are_refused(void **state)
{
    cl_kernel kernel = build_kernel(add_source, NULL, "add");
    cl_mem sum = new_buffer(sizeof(cl_int), NULL);
    cl_long wide = 0;
    assert_int_equal(clSetKernelArg(kernel, 3, 4, &wide), CL_INVALID_ARG_INDEX);
    assert_int_equal(clSetKernelArg(kernel, 0, 4, &sum), CL_INVALID_ARG_SIZE);
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof queue, &queue), CL_INVALID_MEM_OBJECT);
    assert_int_equal(clSetKernelArg(kernel, 1, sizeof wide, &wide), CL_INVALID_ARG_SIZE);
    assert_int_equal(clSetKernelArg(kernel, 1, 4, NULL), CL_INVALID_ARG_VALUE);
    assert_int_equal(clSetKernelArg(kernel, 2, 4, &wide), CL_INVALID_ARG_VALUE);
    assert_int_equal(clSetKernelArg(kernel, 2, 0, NULL), CL_INVALID_ARG_SIZE);
    set_buffer(kernel, 0, sum);
    set_int(kernel, 1, 1);
    assert_int_equal(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    OK(clSetKernelArg(kernel, 2, SIZE_MAX, NULL));
    assert_int_equal(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    OK(clReleaseMemObject(sum));
    OK(clReleaseKernel(kernel));
}

static void bad_ranges_are_refused(void **state)
{
    cl_kernel kernel = build_kernel("kernel void k() {}", NULL, "k");
    size_t most = QUERY(size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    size_t ten = 10, three = 3, too_many[] = {most, 2}, too_long = 2 * most, far = SIZE_MAX - 5;
    assert_int_equal(try_launch(kernel, 0, &ten, NULL), CL_INVALID_WORK_DIMENSION);
    OK(try_launch(kernel, 1, NULL, NULL)); /* an empty grid */
    assert_int_equal(try_launch(kernel, 1, (size_t[]){(size_t)1 << 32}, NULL), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_int_equal(try_launch(kernel, 1, &ten, &three), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(try_launch(kernel, 1, &ten, (size_t[]){0}), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(try_launch(kernel, 2, too_many, too_many), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(try_launch(kernel, 1, &too_long, &too_long), CL_INVALID_WORK_ITEM_SIZE);
    assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 1, &far, &ten, NULL, 0, NULL, NULL),
                     CL_INVALID_GLOBAL_OFFSET);
    OK(clReleaseKernel(kernel));

    kernel = build_kernel("kernel __attribute__((reqd_work_group_size(5, 1, 1))) void k() {}", NULL, "k");
    assert_int_equal(try_launch(kernel, 1, &ten, &ten), CL_INVALID_WORK_GROUP_SIZE);
    launch(kernel, 10, 5);
    OK(clReleaseKernel(kernel));
}

/* More launches than any ring of packets holds, all held back until the last is queued. */
static void each_launch_keeps_the_arguments_that_it_was_given(void **state)
{
    enum { LAUNCHES = 20000 };
    cl_kernel kernel = build_kernel(add_source, NULL, "add");
    cl_mem sum = new_buffer(sizeof(cl_int), NULL);
    cl_event gate = new_user_event();
    set_buffer(kernel, 0, sum);
    OK(clSetKernelArg(kernel, 2, 4, NULL));
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    for (int i = 1; i <= LAUNCHES; i++) {
        set_int(kernel, 1, i);
        launch(kernel, 1, 1);
    }
    OK(clReleaseKernel(kernel));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(first_int(sum), LAUNCHES * (LAUNCHES + 1) / 2);
    OK(clReleaseEvent(gate));
    OK(clReleaseMemObject(sum));
}

static void arguments_of_every_kind_arrive(void **state)
{
    struct pair {
        cl_char small;
        cl_double big[100];
    } pair = {.small = 3, .big[99] = 40};
    cl_kernel kernel =
        build_kernel("struct pair { char small; double big[100]; };\n"
                     "kernel void k(global int *out, char c, struct pair p, int3 v, global int *none,\n"
                     "              local char *bytes, local long16 *wide) {\n"
                     "    local char fixed[3];\n"
                     "    fixed[c] = 1, bytes[0] = 2, wide[0] = 4;\n"
                     "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                     "    out[0] = c + p.small + p.big[99] + v.z, out[1] = none == 0;\n"
                     "    out[2] = fixed[2] + bytes[0] + wide[0].s0, out[3] = (size_t)wide % sizeof *wide;\n"
                     "}",
                     NULL, "k");
    cl_int seen[4], expected[] = {545, 1, 7, 0};
    cl_mem out = new_buffer(sizeof seen, NULL);
    set_buffer(kernel, 0, out);
    OK(clSetKernelArg(kernel, 1, 1, &(cl_char){2}));
    OK(clSetKernelArg(kernel, 2, sizeof pair, &pair));
    OK(clSetKernelArg(kernel, 3, sizeof(cl_int3), &(cl_int3){{0, 0, 500}}));
    set_buffer(kernel, 4, NULL);
    OK(clSetKernelArg(kernel, 5, 1, NULL));
    OK(clSetKernelArg(kernel, 6, sizeof(cl_long16), NULL));
    launch(kernel, 1, 1);
    read_buffer(out, sizeof seen, seen);
    assert_memory_equal(seen, expected, sizeof seen);
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

static void any_range_is_covered_once_from_its_offset(void **state)
{
    static const size_t ranges[][3] = {{1, 1, 1}, {1009, 1, 1}, {6, 35, 4}, {2048, 3, 1}, {1, 700, 2}};
    static cl_int seen[2048 * 3];
    const size_t offset[] = {5, 70, (size_t)1 << 33};
    cl_kernel kernel =
        build_kernel("kernel void k(global int *out) {\n"
                     "    size_t x = get_global_id(0) - 5, y = get_global_id(1) - 70, z = get_global_id(2) - "
                     "(1ul << 33);\n"
                     "    bool even = get_global_offset(1) == 70;\n"
                     "    for (int d = 0; d < 3; d++)\n"
                     "        even &= get_local_size(d) * get_num_groups(d) == get_global_size(d);\n"
                     "    out[(z * get_global_size(1) + y) * get_global_size(0) + x] += even;\n"
                     "}",
                     NULL, "k");
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        cl_mem out = new_buffer(sizeof seen, NULL);
        set_buffer(kernel, 0, out);
        OK(clEnqueueNDRangeKernel(queue, kernel, 3, offset, ranges[r], NULL, 0, NULL, NULL));
        read_buffer(out, sizeof seen, seen);
        for (size_t i = 0; i < COUNT_OF(seen); i++)
            assert_int_equal(seen[i], i < ranges[r][0] * ranges[r][1] * ranges[r][2]);
        OK(clReleaseMemObject(out));
    }
    OK(clReleaseKernel(kernel));
}

static void printf_output_is_there_when_the_launch_is_finished(void **state)
{
    cl_kernel kernel =
        build_kernel("kernel void k(int n) { printf(\"%d %s %.1f\\n\", n, \"and\", 0.5f); }", NULL, "k");
    char seen[64] = "";
    int ends[2], saved = dup(STDOUT_FILENO);
    if (saved < 0 || fflush(stdout) || pipe(ends)) {
        fail_msg("cannot redirect standard output");
        return;
    }
    dup2(ends[1], STDOUT_FILENO);
    for (int n = 1; n <= 2; n++) {
        set_int(kernel, 0, n);
        launch(kernel, 1, 1);
    }
    cl_int finished = clFinish(queue);
    dup2(saved, STDOUT_FILENO);
    OK(close(saved) || close(ends[1]) || finished);
    assert_true(read(ends[0], seen, sizeof seen - 1) > 0);
    assert_string_equal(seen, "1 and 0.5\n2 and 0.5\n");
    OK(close(ends[0]));
    OK(clReleaseKernel(kernel));
}

static void the_last_group_may_be_partial_from_version_2_on(void **state)
{
    static const char source[] = "kernel void k(global int *n) { n[get_global_id(0)] = get_local_size(0); }";
    static const char *const uniform[] = {"", "-cl-std=CL3.0 -cl-uniform-work-group-size"};
    cl_int sizes[6];
    cl_mem buffer = new_buffer(sizeof sizes, NULL);
    for (size_t i = 0; i < COUNT_OF(uniform); i++) {
        cl_kernel kernel = build_kernel(source, uniform[i], "k");
        set_buffer(kernel, 0, buffer);
        assert_int_equal(try_launch(kernel, 1, (size_t[]){5}, (size_t[]){3}), CL_INVALID_WORK_GROUP_SIZE);
        OK(clReleaseKernel(kernel));
    }
    cl_kernel kernel = build_kernel(source, "-cl-std=CL3.0", "k");
    set_buffer(kernel, 0, buffer);
    launch(kernel, 5, 3);
    read_buffer(buffer, sizeof sizes, sizes);
    assert_memory_equal(sizes, ((cl_int[]){3, 3, 3, 2, 2, 0}), sizeof sizes);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(buffer));
}

static void a_clone_has_its_own_copy_of_the_arguments(void **state)
{
    cl_kernel original =
        build_kernel("kernel void add(global int *n, int more) { *n += more; }", NULL, "add");
    cl_mem sum = new_buffer(sizeof(cl_int), NULL);
    set_buffer(original, 0, sum);
    cl_kernel unready = clCloneKernel(original, NULL);
    set_int(original, 1, 5);
    cl_kernel clone = clCloneKernel(original, NULL);
    set_int(original, 1, 70);
    launch(original, 1, 0);
    OK(clReleaseKernel(original));
    launch(clone, 1, 0);
    assert_int_equal(first_int(sum), 75);
    assert_int_equal(try_launch(unready, 1, (size_t[]){1}, NULL), CL_INVALID_KERNEL_ARGS);
    OK(clReleaseKernel(unready));
    OK(clReleaseKernel(clone));
    OK(clReleaseMemObject(sum));
}

static void a_kernel_may_take_all_the_arguments_that_are_promised(void **state)
{
    size_t size = QUERY(size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_PARAMETER_SIZE) - sizeof(cl_mem);
    char options[64], *bytes = calloc(1, size);
    snprintf(options, sizeof options, "-DSIZE=%zu", size);
    cl_kernel kernel = build_kernel(
        "struct all { char bytes[SIZE]; };"
        "kernel void k(global int *n, struct all a) { n[get_global_id(0)] = a.bytes[SIZE - 1]; }",
        options, "k");
    cl_mem last = new_buffer(sizeof(cl_int), NULL);
    bytes[size - 1] = 42;
    set_buffer(kernel, 0, last);
    OK(clSetKernelArg(kernel, 1, size, bytes));
    free(bytes);
    launch(kernel, 1, 0);
    assert_int_equal(first_int(last), 42);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(last));
}

static void sub_group_queries_agree_with_the_kernel(void **state)
{
    cl_kernel kernel = build_kernel(
        "kernel void k(global int2 *n) { *n = (int2)(get_max_sub_group_size(), get_num_sub_groups()); }",
        "-cl-std=CL3.0", "k");
    size_t shape[] = {11, 7}, three = 3, too_many = SIZE_MAX;
    cl_int seen[2];
    cl_mem buffer = new_buffer(sizeof seen, NULL);
    set_buffer(kernel, 0, buffer);
    OK(try_launch(kernel, 2, shape, shape));
    read_buffer(buffer, sizeof seen, seen);
#define ASK(name, input) \
    QUERY(size_t, clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_##name, sizeof(input), &(input))
    assert_int_equal(ASK(MAX_SUB_GROUP_SIZE_FOR_NDRANGE, shape), seen[0]);
    assert_int_equal(ASK(SUB_GROUP_COUNT_FOR_NDRANGE, shape), seen[1]);
    assert_int_equal(ASK(LOCAL_SIZE_FOR_SUB_GROUP_COUNT, three), 3 * seen[0]);
    assert_int_equal(ASK(LOCAL_SIZE_FOR_SUB_GROUP_COUNT, too_many), 0);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(buffer));
}

struct native_args {
    int factor;
    int *from; /* given as a cl_mem */
    int *to;
};

static void multiply(void *copy)
{
    struct native_args *args = copy;
    *args->to = *args->from * args->factor;
}

static void a_native_kernel_keeps_its_arguments_and_buffers(void **state)
{
    int product = 0;
    cl_mem buffer = new_buffer(sizeof(int), &(int){6});
    cl_event gate = new_user_event();
    struct native_args args = {7, (int *)buffer, &product};
    const void *place = (const void *)&args.from, *outside = &args + 1;
    assert_int_equal(
        clEnqueueNativeKernel(queue, multiply, &args, sizeof args, 1, &buffer, &outside, 0, NULL, NULL),
        CL_INVALID_VALUE);
    OK(clEnqueueNativeKernel(queue, multiply, &args, sizeof args, 1, &buffer, &place, 1, &gate, NULL));
    args.factor = 0;
    OK(clReleaseMemObject(buffer));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    assert_int_equal(product, 42);
    OK(clReleaseEvent(gate));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(bad_ranges_are_refused),
        cmocka_unit_test(each_launch_keeps_the_arguments_that_it_was_given),
        cmocka_unit_test(arguments_of_every_kind_arrive),
        cmocka_unit_test(any_range_is_covered_once_from_its_offset),
        cmocka_unit_test(printf_output_is_there_when_the_launch_is_finished),
        cmocka_unit_test(the_last_group_may_be_partial_from_version_2_on),
        cmocka_unit_test(a_clone_has_its_own_copy_of_the_arguments),
        cmocka_unit_test(a_kernel_may_take_all_the_arguments_that_are_promised),
        cmocka_unit_test(sub_group_queries_agree_with_the_kernel),
        cmocka_unit_test(a_native_kernel_keeps_its_arguments_and_buffers),
    };
    return RUN_TESTS(tests);
}
