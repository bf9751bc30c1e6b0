/* What is past a limit fails the build, and the log names the limit. */
#include "fixture.h"

static void assert_refused(const char *source, const char *reason)
{
    cl_program program = new_program(source);
    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_non_null(
        strstr(QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), reason));
    OK(clReleaseProgram(program));
}

static void a_source_that_is_too_large(void **state)
{
    enum { SIZE = (64 << 20) + 1 };
    char *source = calloc(SIZE + 1, 1);
    assert_non_null(source);
    assert_refused(memset(source, ' ', SIZE), "limit of 64 MiB");
    free(source);
}

static void a_kernel_that_no_launch_could_run(void **state)
{
    assert_refused("kernel void k(int i) { volatile local char a[2 << 20]; a[i] = 1; }",
                   "local memory, but the limit is 1048576");
    assert_refused("kernel void k(int i) { volatile char a[32 << 20]; a[i] = 1; }",
                   "limit of 16777216 bytes of private memory");
    assert_refused("kernel __attribute__((reqd_work_group_size(128, 64, 1))) void k() {}",
                   "the limit is 4096 work-items");
}

static void a_compiler_that_takes_too_long(void **state)
{
    OK(setenv("HALYARD_COMPILE_LIMIT_MS", "50", true));
    assert_refused("#define TWICE(x) x x\n#define A(x) TWICE(TWICE(TWICE(TWICE(x))))\n"
                   "#define B(x) A(A(A(A(x))))\nB(B(B(;)))",
                   "time limit of 50 ms");
    OK(unsetenv("HALYARD_COMPILE_LIMIT_MS"));
    OK(clReleaseKernel(build_kernel("kernel void k() {}", NULL, "k")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_source_that_is_too_large),
        cmocka_unit_test(a_kernel_that_no_launch_could_run),
        cmocka_unit_test(a_compiler_that_takes_too_long),
    };
    return RUN_TESTS(tests);
}
