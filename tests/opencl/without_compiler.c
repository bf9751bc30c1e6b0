/* without_compiler SQUARE.BRIG: what the platform does when halyard-hlc is not installed. */
#include "base/file.h"
#include "fixture.h"

static void a_brig_file_runs(void **state)
{
    struct text brig = {0};
    OK(file_read(*state, &brig));
    const unsigned char *bytes = (const unsigned char *)brig.chars;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &brig.length, &bytes, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = new_kernel(program, "square");
    cl_mem number = new_buffer(sizeof(cl_int), &(cl_int){12});
    set_buffer(kernel, 0, number);
    launch(kernel, 1, 1);
    assert_int_equal(first_int(number), 144);
    OK(clReleaseMemObject(number) || clReleaseKernel(kernel) || clReleaseProgram(program));
    text_free(&brig);
}

static void source_is_refused_with_the_reason(void **state)
{
    cl_program program = new_program("kernel void k() {}");
    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_COMPILER_NOT_AVAILABLE);
    assert_non_null(
        strstr(QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), "halyard-hlc"));
    OK(clReleaseProgram(program));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_brig_file_runs, argv[1]),
        cmocka_unit_test(source_is_refused_with_the_reason),
    };
    return argc == 2 ? RUN_TESTS(tests) : 2;
}
