/* Buffers and the commands that move their bytes. */
#include "fixture.h"

enum { SIZE = 1024 };

static unsigned char counting[SIZE], seen[SIZE];

static cl_mem new_counting_buffer(void)
{
    for (int i = 0; i < SIZE; i++)
        counting[i] = i % 251;
    return new_buffer(SIZE, counting);
}

static cl_mem sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size, cl_int *status)
{
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size},
                             status);
}

static void bad_buffers_are_refused(void **state)
{
    REFUSED(clCreateBuffer(context, 0, 0, NULL, &status), CL_INVALID_BUFFER_SIZE);
    REFUSED(clCreateBuffer(context, 0, SIZE_MAX, NULL, &status), CL_INVALID_BUFFER_SIZE);
    REFUSED(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &status),
            CL_INVALID_VALUE);
    REFUSED(clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, seen, &status),
            CL_INVALID_VALUE);
    REFUSED(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, NULL, &status), CL_INVALID_HOST_PTR);
    REFUSED(clCreateBuffer(context, 0, 4, seen, &status), CL_INVALID_HOST_PTR);
}

static void writes_copies_and_fills_land_where_asked(void **state)
{
    cl_mem from = new_counting_buffer(), to = new_buffer(SIZE, NULL);
    unsigned char expected[SIZE] = {0}, pattern[] = {1, 2, 3, 4};
    OK(clEnqueueWriteBuffer(queue, to, CL_FALSE, 3, 5, "hello", 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(queue, from, to, 7, 100, 50, 0, NULL, NULL));
    OK(clEnqueueFillBuffer(queue, to, pattern, 4, 200, 700, 0, NULL, NULL));
    for (int i = 0; i < 5; i++)
        expected[3 + i] = "hello"[i];
    memcpy(expected + 100, counting + 7, 50);
    for (int i = 0; i < 700; i++)
        expected[200 + i] = pattern[i % 4];
    read_buffer(to, SIZE, seen);
    assert_memory_equal(seen, expected, SIZE);
    OK(clReleaseMemObject(from));
    OK(clReleaseMemObject(to));
}

static void ranges_outside_a_buffer_are_refused(void **state)
{
    cl_mem buffer = new_counting_buffer();
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1, SIZE, seen, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, seen, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, NULL, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 8, 9, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    OK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 8, 8, 0, NULL, NULL));
    assert_int_equal(clEnqueueFillBuffer(queue, buffer, seen, 3, 0, 9, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_int_equal(clEnqueueFillBuffer(queue, buffer, seen, 4, 2, 8, 0, NULL, NULL), CL_INVALID_VALUE);
    size_t zero[3] = {0}, region[] = {1, 3, 1}, huge_pitch = SIZE_MAX / 2 + 1;
    assert_int_equal(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, region, huge_pitch, 0, 0, 0,
                                             seen, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    OK(clReleaseMemObject(buffer));
}

static void host_access_flags_are_enforced(void **state)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY, 4, NULL, NULL);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, seen, 0, NULL, NULL));
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, seen, 0, NULL, NULL),
                     CL_INVALID_OPERATION);
    REFUSED(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, &status),
            CL_INVALID_OPERATION);
    REFUSED(sub_buffer(buffer, CL_MEM_HOST_READ_ONLY, 0, 4, &status), CL_INVALID_VALUE);
    OK(clReleaseMemObject(buffer));
}

static void rectangles_follow_both_sets_of_pitches(void **state)
{
    cl_mem from = new_counting_buffer(), to = new_buffer(SIZE, NULL);
    size_t source[] = {3, 2, 1}, target[] = {1, 1, 2}, zero[3] = {0}, region[] = {5, 3, 2};
    OK(clEnqueueCopyBufferRect(queue, from, to, source, target, region, 16, 128, 8, 40, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, to, CL_TRUE, target, zero, region, 8, 40, 0, 0, seen, 0, NULL, NULL));
    for (int i = 0; i < 5 * 3 * 2; i++)
        assert_int_equal(seen[i], counting[(3 + i % 5) + (2 + i / 5 % 3) * 16 + (1 + i / 15) * 128]);

    size_t column[] = {1, 4, 1};
    OK(clEnqueueWriteBufferRect(queue, to, CL_TRUE, zero, zero, column, 2, 0, 0, 0, "abcd", 0, NULL, NULL));
    read_buffer(to, 8, seen);
    assert_memory_equal(seen, "a\0b\0c\0d", 8);
    OK(clReleaseMemObject(from));
    OK(clReleaseMemObject(to));
}

static void rectangles_side_by_side_do_not_overlap(void **state)
{
    cl_mem buffer = new_counting_buffer();
    size_t left[3] = {0}, right[] = {4, 0, 0}, touching[] = {3, 3, 0}, region[] = {4, 4, 1};
    OK(clEnqueueCopyBufferRect(queue, buffer, buffer, left, right, region, 8, 0, 8, 0, 0, NULL, NULL));
    assert_int_equal(
        clEnqueueCopyBufferRect(queue, buffer, buffer, left, touching, region, 8, 0, 8, 0, 0, NULL, NULL),
        CL_MEM_COPY_OVERLAP);
    OK(clReleaseMemObject(buffer));
}

static void a_sub_buffer_is_a_window_that_keeps_its_parent(void **state)
{
    cl_mem parent = new_counting_buffer(), window = sub_buffer(parent, 0, 256, 512, NULL);
    REFUSED(sub_buffer(parent, 0, 4, 4, &status), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    REFUSED(sub_buffer(parent, 0, 512, SIZE, &status), CL_INVALID_VALUE);
    REFUSED(sub_buffer(window, 0, 0, 4, &status), CL_INVALID_MEM_OBJECT);
    assert_int_equal(clEnqueueCopyBuffer(queue, parent, window, 260, 0, 8, 0, NULL, NULL),
                     CL_MEM_COPY_OVERLAP);
    assert_ptr_equal(QUERY(cl_mem, clGetMemObjectInfo, window, CL_MEM_ASSOCIATED_MEMOBJECT), parent);
    assert_int_equal(QUERY(size_t, clGetMemObjectInfo, window, CL_MEM_OFFSET), 256);
    OK(clReleaseMemObject(parent));
    read_buffer(window, 512, seen);
    assert_memory_equal(seen, counting + 256, 512);
    OK(clReleaseMemObject(window));
}

static void host_memory_is_used_and_mapped_in_place(void **state)
{
    cl_int host[4] = {0}, seven = 7;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL);
    OK(clEnqueueFillBuffer(queue, buffer, &seven, sizeof seven, 0, sizeof host, 0, NULL, NULL));
    cl_int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 8, 8, 0, NULL, NULL, NULL);
    assert_ptr_equal(mapped, host + 2);
    assert_int_equal(host[3], 7);
    assert_int_equal(QUERY(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    assert_int_equal(clEnqueueUnmapMemObject(queue, buffer, host, 0, NULL, NULL), CL_INVALID_VALUE);
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    assert_int_equal(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL), CL_INVALID_VALUE);
    OK(clReleaseMemObject(buffer));
}

static char destroyed[4];

static void note_destruction(cl_mem buffer, void *letter)
{
    destroyed[strlen(destroyed)] = *(char *)letter;
}

static void queued_work_keeps_a_released_buffer(void **state)
{
    cl_mem buffer = new_counting_buffer();
    cl_event gate = new_user_event();
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, "a"));
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, "b"));
    memset(seen, 0, SIZE);
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, SIZE, seen, 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    assert_string_equal(destroyed, "");
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    assert_memory_equal(seen, counting, SIZE);
    assert_string_equal(destroyed, "ba");
    OK(clReleaseEvent(gate));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_buffers_are_refused),
        cmocka_unit_test(writes_copies_and_fills_land_where_asked),
        cmocka_unit_test(ranges_outside_a_buffer_are_refused),
        cmocka_unit_test(host_access_flags_are_enforced),
        cmocka_unit_test(rectangles_follow_both_sets_of_pitches),
        cmocka_unit_test(rectangles_side_by_side_do_not_overlap),
        cmocka_unit_test(a_sub_buffer_is_a_window_that_keeps_its_parent),
        cmocka_unit_test(host_memory_is_used_and_mapped_in_place),
        cmocka_unit_test(queued_work_keeps_a_released_buffer),
    };
    return RUN_TESTS(tests);
}
