/* Building programs, and what they and their kernels tell about themselves. */
#include "fixture.h"

static const char two_kernels[] =
    "kernel void answer(global int *out) { *out = VALUE; }\n"
    "kernel __attribute__((reqd_work_group_size(4, 2, 1)))\n"
    "void described(global const float *restrict in, local int *scratch, constant uchar *table, uint n) {}\n";

static cl_program build_two_kernels(void)
{
    cl_program program = new_program(two_kernels);
    OK(clBuildProgram(program, 1, &device, "-D VALUE=42 -cl-kernel-arg-info", NULL, NULL));
    return program;
}

static cl_int run_answer(cl_program program)
{
    cl_kernel kernel = new_kernel(program, "answer");
    cl_mem out = new_buffer(sizeof(cl_int), NULL);
    set_buffer(kernel, 0, out);
    OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    cl_int value = first_int(out);
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
    return value;
}

static cl_build_status build_status(cl_program program)
{
    return QUERY(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
}

static void source_is_joined_from_its_pieces(void **state)
{
    const char *pieces[] = {"kernel void IGNORED", "k() {}"};
    cl_program program = clCreateProgramWithSource(context, 2, pieces, (size_t[]){12, 0}, NULL);
    assert_string_equal(QUERY_STRING(clGetProgramInfo, program, CL_PROGRAM_SOURCE), "kernel void k() {}");
    assert_int_equal(build_status(program), CL_BUILD_NONE);
    REFUSED(clCreateKernel(program, "k", &status), CL_INVALID_PROGRAM_EXECUTABLE);
    OK(clReleaseProgram(program));
}

static void count_call(cl_program program, void *calls)
{
    ++*(int *)calls;
}

static void a_failed_build_names_the_line_and_can_be_repeated(void **state)
{
    int calls = 0;
    cl_program program = new_program(two_kernels);
    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, count_call, &calls), CL_BUILD_PROGRAM_FAILURE);
    assert_int_equal(calls, 1);
    assert_int_equal(build_status(program), CL_BUILD_ERROR);
    assert_non_null(strstr(QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG),
                           ":1:46: error: use of undeclared identifier 'VALUE'"));
    assert_int_equal(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL),
                     CL_INVALID_BUILD_OPTIONS);
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=5", NULL, NULL));
    assert_string_equal(QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS),
                        "-DVALUE=5");
    assert_int_equal(run_answer(program), 5);
    OK(clReleaseProgram(program));
}

static void a_program_is_rebuilt_only_once_its_kernels_are_gone(void **state)
{
    cl_program program = build_two_kernels();
    cl_kernel kernel = new_kernel(program, "answer");
    assert_int_equal(clBuildProgram(program, 0, NULL, "-DVALUE=7", NULL, NULL), CL_INVALID_OPERATION);

    /* A launch that is still queued runs the old code. */
    cl_mem out = new_buffer(sizeof(cl_int), NULL);
    cl_event gate = new_user_event();
    set_buffer(kernel, 0, out);
    OK(clEnqueueTask(queue, kernel, 1, &gate, NULL));
    OK(clReleaseKernel(kernel));
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=7", NULL, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(first_int(out), 42);
    assert_int_equal(run_answer(program), 7);
    OK(clReleaseEvent(gate));
    OK(clReleaseMemObject(out));
    OK(clReleaseProgram(program));
}

static void a_binary_is_brig_and_runs_again(void **state)
{
    cl_program program = build_two_kernels();
    size_t size = QUERY(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    unsigned char *storage = malloc(size + 1), *binary = storage + 1; /* nothing says that it is aligned */
    const unsigned char *bytes = binary;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    OK(clReleaseProgram(program));
    assert_memory_equal(binary, "HSA BRIG", 8);

    cl_int verdict;
    REFUSED(clCreateProgramWithBinary(context, 1, &device, (size_t[]){size / 2}, &bytes, &verdict, &status),
            CL_INVALID_BINARY);
    assert_int_equal(verdict, CL_INVALID_BINARY);
    program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, &verdict, NULL);
    free(storage);
    OK(verdict);
    assert_int_equal(run_answer(program), 42); /* building is optional */
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(run_answer(program), 42);
    OK(clReleaseProgram(program));
}

static void plain_hsail_takes_buffers_and_numbers(void **state)
{
    static const unsigned char hsail[] =
        "module &m:1:0:$full:$large:$default;\n"
        "prog kernel &put(kernarg_u64 %out, kernarg_u64 %value) {\n"
        "    ld_kernarg_u64 $d0, [%out]; ld_kernarg_u64 $d1, [%value]; st_global_u64 $d1, [$d0]; ret;\n"
        "};\n";
    const unsigned char *bytes = hsail;
    cl_ulong value = 0x123456789, seen;
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, (size_t[]){sizeof hsail - 1}, &bytes, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = new_kernel(program, "put");
    cl_mem out = new_buffer(sizeof seen, NULL);
    set_buffer(kernel, 0, out);
    OK(clSetKernelArg(kernel, 1, sizeof value, &value));
    launch(kernel, 1, 1);
    read_buffer(out, sizeof seen, &seen);
    assert_int_equal(seen, value);
    OK(clReleaseMemObject(out) || clReleaseKernel(kernel) || clReleaseProgram(program));
}

static void a_program_lists_its_kernels(void **state)
{
    cl_program program = build_two_kernels();
    cl_kernel kernels[2];
    cl_uint count;
    assert_string_equal(QUERY_STRING(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "answer;described");
    REFUSED(clCreateKernel(program, "absent", &status), CL_INVALID_KERNEL_NAME);
    assert_int_equal(clCreateKernelsInProgram(program, 1, kernels, NULL), CL_INVALID_VALUE);
    OK(clCreateKernelsInProgram(program, 2, kernels, &count));
    assert_int_equal(count, 2);
    assert_string_equal(QUERY_STRING(clGetKernelInfo, kernels[1], CL_KERNEL_FUNCTION_NAME), "described");
    OK(clReleaseProgram(program));
    OK(clReleaseKernel(kernels[0]));
    OK(clReleaseKernel(kernels[1]));
}

static void a_kernel_describes_its_arguments_and_its_group(void **state)
{
    static const struct {
        const char *name, *type;
        cl_kernel_arg_address_qualifier space;
        cl_kernel_arg_type_qualifier qualifiers;
    } args[] = {
        {"in", "float*", CL_KERNEL_ARG_ADDRESS_GLOBAL,
         CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT},
        {"scratch", "int*", CL_KERNEL_ARG_ADDRESS_LOCAL, 0},
        {"table", "uchar*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST},
        {"n", "uint", CL_KERNEL_ARG_ADDRESS_PRIVATE, 0},
    };
    cl_program program = build_two_kernels();
    cl_kernel kernel = new_kernel(program, "described");
    assert_int_equal(QUERY(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), COUNT_OF(args));
    for (cl_uint i = 0; i < COUNT_OF(args); i++) {
        assert_string_equal(QUERY_STRING(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_NAME), args[i].name);
        assert_string_equal(QUERY_STRING(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME),
                            args[i].type);
        assert_int_equal(QUERY(cl_uint, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                         args[i].space);
        assert_int_equal(QUERY(cl_ulong, clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER),
                         args[i].qualifiers);
    }
    size_t group[3], required[] = {4, 2, 1};
    OK(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, group, NULL));
    assert_memory_equal(group, required, sizeof group);
    OK(clSetKernelArg(kernel, 1, 4000, NULL));
    assert_in_range(QUERY(cl_ulong, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE), 4000,
                    4200);
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_is_joined_from_its_pieces),
        cmocka_unit_test(a_failed_build_names_the_line_and_can_be_repeated),
        cmocka_unit_test(a_program_is_rebuilt_only_once_its_kernels_are_gone),
        cmocka_unit_test(a_binary_is_brig_and_runs_again),
        cmocka_unit_test(plain_hsail_takes_buffers_and_numbers),
        cmocka_unit_test(a_program_lists_its_kernels),
        cmocka_unit_test(a_kernel_describes_its_arguments_and_its_group),
    };
    return RUN_TESTS(tests);
}
