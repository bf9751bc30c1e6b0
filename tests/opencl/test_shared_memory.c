/* Shared virtual memory. examples/13_shared_memory.c tests atomics between the host and a running kernel. */
#include "fixture.h"

static void *new_block(size_t size)
{
    void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
    assert_non_null(block);
    return block;
}

static void blocks_are_aligned_as_asked(void **state)
{
    for (cl_uint alignment = 1; alignment <= 1 << 16; alignment *= 4) {
        char *block = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 100, alignment);
        assert_non_null(block);
        assert_int_equal((uintptr_t)block % alignment, 0);
        memset(block, 1, 100);
        clSVMFree(context, block);
    }
}

static void bad_blocks_are_refused(void **state)
{
    assert_null(clSVMAlloc(context, 0, 0, 0));
    assert_null(clSVMAlloc(context, 0, SIZE_MAX, 0));
    assert_null(clSVMAlloc(context, 0, 8, 24));
    assert_null(clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 8, 0));
    assert_null(clSVMAlloc(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, 0));
    assert_null(clSVMAlloc(context, CL_MEM_USE_HOST_PTR, 8, 0));
}

static void a_kernel_follows_pointers_into_any_memory(void **state)
{
    static int in_data = 1;
    int on_stack = 2, *in_block = new_block(2 * sizeof(int)),
        *pointers[] = {&in_data, &on_stack, in_block + 1};
    in_block[1] = 3;
    cl_kernel kernel =
        build_kernel("kernel void scale(global int *global *p, int by) { *p[get_global_id(0)] *= by; }",
                     "-cl-std=CL3.0", "scale");
    OK(clSetKernelArgSVMPointer(kernel, 0, (const void *)pointers));
    assert_int_equal(clSetKernelArgSVMPointer(kernel, 1, in_block), CL_INVALID_ARG_VALUE);
    assert_int_equal(clSetKernelArgSVMPointer(kernel, 2, in_block), CL_INVALID_ARG_INDEX);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointers, (const void *)pointers));
    assert_int_equal(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 3, in_block),
                     CL_INVALID_VALUE);
    set_int(kernel, 1, 10);
    launch(kernel, 3, 0);
    OK(clFinish(queue));
    assert_memory_equal(((int[]){in_data, on_stack, in_block[1]}), ((int[]){10, 20, 30}), sizeof(int[3]));
    clSVMFree(context, in_block);
    OK(clReleaseKernel(kernel));
}

static void blocks_are_filled_copied_and_mapped(void **state)
{
    int *block = new_block(8 * sizeof(int)), pair[] = {4, 5}, copied[8];
    const void *start = block;
    memset(block, 0, sizeof copied);
    OK(clEnqueueSVMMemFill(queue, block + 2, pair, sizeof pair, 2 * sizeof pair, 0, NULL, NULL));
    OK(clEnqueueSVMMigrateMem(queue, 1, &start, NULL, 0, 0, NULL, NULL));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block, sizeof copied, 0, NULL, NULL));
    block[7] = 9;
    OK(clEnqueueSVMUnmap(queue, block, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, copied, block, sizeof copied, 0, NULL, NULL));
    assert_memory_equal(copied, ((int[]){0, 0, 4, 5, 4, 5, 0, 9}), sizeof copied);

    assert_int_equal(clEnqueueSVMMemFill(queue, block + 1, pair, sizeof pair, sizeof pair, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueSVMMemcpy(queue, CL_TRUE, block, block + 1, 5, 0, NULL, NULL),
                     CL_MEM_COPY_OVERLAP);
    assert_int_equal(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, block, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_int_equal(clEnqueueSVMMigrateMem(queue, 1, &start, (size_t[]){33}, 0, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    clSVMFree(context, block);
}

static cl_bool is_in_a_block(void *pointer)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 1, pointer, NULL);
    cl_bool answer = QUERY(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER);
    OK(clReleaseMemObject(buffer));
    return answer;
}

static void a_buffer_may_lie_in_a_block(void **state)
{
    char *block = new_block(300), own;
    assert_true(is_in_a_block(block + 299));
    assert_false(is_in_a_block(&own));
    REFUSED(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 200, block + 128, &status), CL_INVALID_BUFFER_SIZE);
    clSVMFree(context, block);
}

static void note_and_free(cl_command_queue from, cl_uint count, void **pointers, void *noted)
{
    *(void **)noted = pointers[count - 1];
    clSVMFree(context, pointers[count - 1]);
}

static void a_queued_free_waits_for_its_turn_and_keeps_its_list(void **state)
{
    void *first = new_block(8), *second = new_block(8), *list = first, *noted = NULL;
    cl_event gate = new_user_event();
    OK(clEnqueueSVMFree(queue, 1, &list, NULL, NULL, 1, &gate, NULL));
    list = second;
    OK(clEnqueueSVMFree(queue, 1, &list, note_and_free, (void *)&noted, 0, NULL, NULL));
    list = NULL;
    assert_true(is_in_a_block(first));
    assert_null(noted);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    assert_false(is_in_a_block(first));
    assert_ptr_equal(noted, second);
    OK(clReleaseEvent(gate));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_aligned_as_asked),
        cmocka_unit_test(bad_blocks_are_refused),
        cmocka_unit_test(a_kernel_follows_pointers_into_any_memory),
        cmocka_unit_test(blocks_are_filled_copied_and_mapped),
        cmocka_unit_test(a_buffer_may_lie_in_a_block),
        cmocka_unit_test(a_queued_free_waits_for_its_turn_and_keeps_its_list),
    };
    return RUN_TESTS(tests);
}
