/* Separate compilation: objects, libraries, embedded headers, and what crosses from one module to another. */
#include "fixture.h"

#include <stdio.h>

static cl_program compiled(const char *source, const char *options)
{
    cl_program program = new_program(source);
    cl_int status = clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL);
    if (status)
        fail_msg("%s", QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
    return program;
}

/* These release the programs that they are given. */
static cl_program link_with_status(const char *options, cl_program a, cl_program b, cl_int expected)
{
    cl_int status = CL_SUCCESS;
    cl_program program =
        clLinkProgram(context, 0, NULL, options, b ? 2 : 1, (cl_program[]){a, b}, NULL, NULL, &status);
    if (program && status != expected)
        fail_msg("%s", QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
    assert_int_equal(status, expected);
    OK(clReleaseProgram(a));
    if (b)
        OK(clReleaseProgram(b));
    return program;
}

static cl_program linked(const char *options, cl_program a, cl_program b)
{
    return link_with_status(options, a, b, CL_SUCCESS);
}

/* What kernel k leaves in its buffer, as four work-items from global id 100 on. */
static cl_int result_of(cl_program program)
{
    cl_kernel kernel = new_kernel(program, "k");
    cl_mem out = new_buffer(sizeof(cl_int), NULL);
    set_buffer(kernel, 0, out);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){100}, &(size_t){4}, &(size_t){4}, 0, NULL, NULL));
    cl_int value = first_int(out);
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    return value;
}

static cl_program_binary_type type_of(cl_program program)
{
    return QUERY(cl_program_binary_type, clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE);
}

static unsigned char *binary_of(cl_program program, size_t *size)
{
    *size = QUERY(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    unsigned char *bytes = malloc(*size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, (void *)&bytes, NULL));
    OK(clReleaseProgram(program));
    return bytes;
}

static cl_program from_binary(const unsigned char *bytes, size_t size, cl_int *status)
{
    return clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, status);
}

static cl_program reloaded(cl_program program, cl_program_binary_type type)
{
    size_t size = 0;
    assert_int_equal(type_of(program), type);
    unsigned char *bytes = binary_of(program, &size);
    program = from_binary(bytes, size, NULL);
    free(bytes);
    assert_int_equal(type_of(program), type);
    return program;
}

static const char caller[] = "int f(int); kernel void k(global int *out) { *out = f(6); }";
static const char callee[] = "int f(int x) { return 7 * x; }";

#define RECORD "typedef struct { char tag; long table[5]; float3 v; } S;"

static void every_kind_of_value_is_passed(void **state)
{
    cl_program a = compiled(
        RECORD "S grow(S s, char c, bool b, short3 v, double d, int *own, local int *l, constant int *t);"
               "constant int t[] = {1, 2000};"
               "kernel void k(global int *out) {"
               "    local int shared[4]; int own = 0; S s = {1, {1, 2, 3, 4, 5}, (float3)(1, 2, 3)};"
               "    S r = grow(s, -3, true, (short3)(7, 8, -9), 0.5, &own, shared + get_local_id(0), t);"
               "    atomic_add(out, s.table[2] == 3 && r.table[2] == 30 && r.tag == -2 && r.v.z == -5.5f && "
               "own == 2000 &&"
               "                    shared[get_local_id(0)] == 8);"
               "}",
        NULL);
    cl_program b = compiled(
        RECORD "S grow(S s, char c, bool b, short3 v, double d, int *own, local int *l, constant int *t) {"
               "    s.table[b + 1] *= 10; s.tag += c; s.v.z += v.z + d; *own = t[b]; *l = v.y; return s;"
               "}",
        "-cl-std=CL3.0");
    assert_int_equal(result_of(linked(NULL, a, b)), 4);
}

static void a_function_has_ids_barriers_and_printf(void **state)
{
    cl_program a = compiled("int neighbour(local int *); kernel void k(global int *out) {"
                            "    local int ids[4]; atomic_add(out, neighbour(ids) * (int)get_local_id(0)); }",
                            NULL);
    cl_program b = compiled("size_t id(void); int neighbour(local int *ids) {"
                            "    ids[get_local_id(0)] = id(); barrier(CLK_LOCAL_MEM_FENCE);"
                            "    return ids[get_local_id(0) ^ 1] + printf(\"\"); }",
                            NULL);
    cl_program c = compiled("size_t id(void) { return get_global_id(0); }", NULL);
    assert_int_equal(result_of(linked(NULL, a, linked("-create-library", b, c))), 100 + 2 * 103 + 3 * 102);
}

static void kernels_and_variables_are_linked_and_statics_are_not(void **state)
{
    cl_program a = compiled(
        RECORD "extern constant int table[]; extern global int count; static int own(void) { return 1; }"
               "constant int *constant second = &table[1]; kernel void inner(global int *out, S s);"
               "kernel void k(global int *out) { inner(out, (S){.table[1] = *second + own()}); "
               "atomic_add(out, count); }",
        "-cl-std=CL2.0");
    cl_program b = compiled(
        RECORD "constant int table[] = {5, 20}; global int count = 1000; static int own(void) { return 2; }"
               "kernel void inner(global int *out, S s) { atomic_add(out, s.table[s.tag + 1] * own()); }",
        "-cl-std=CL2.0");
    cl_program program = linked(NULL, a, b);
    assert_string_equal(QUERY_STRING(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k;inner");
    assert_int_equal(result_of(program), 4 * 1042);
}

static void each_type_of_binary_can_be_stored(void **state)
{
    cl_program object = reloaded(compiled(caller, NULL), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    REFUSED(clCreateKernel(object, "k", &status), CL_INVALID_PROGRAM_EXECUTABLE);
    cl_program library =
        reloaded(linked(" -create-library -enable-link-options", compiled(callee, NULL), NULL),
                 CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program program =
        reloaded(linked("-cl-fast-relaxed-math", object, library), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(result_of(program), 42);
}

static void a_damaged_or_later_binary_is_refused(void **state)
{
    enum { VERSION_AT = 8, HEADER_SIZE = 16 };
    size_t size = 0;
    unsigned char *bytes = binary_of(compiled(callee, NULL), &size);
    const size_t cuts[] = {HEADER_SIZE - 1, HEADER_SIZE, HEADER_SIZE + 7, HEADER_SIZE + 8, size - 1};
    for (size_t i = 0; i < COUNT_OF(cuts); i++)
        REFUSED(from_binary(bytes, cuts[i], &status), CL_INVALID_BINARY);
    bytes[VERSION_AT]++;
    REFUSED(from_binary(bytes, size, &status), CL_INVALID_BINARY);
    free(bytes);
}

static void embedded_headers_are_found_by_name(void **state)
{
    const char *names[] = {"a \"folder\"/one.h", "a \"folder\"/two.h", "a \"folder\"/two.h", "../up.h"};
    cl_program headers[] = {new_program("#include \"two.h\""), new_program("#define TWO 2"),
                            new_program("#error hidden"), new_program("#define UP 30\n")};
    cl_program program = new_program("#include <a \"folder\"/one.h>\n#include \"../up.h\"\n"
                                     "kernel void k(global int *out) { *out = TWO + UP; }");
    assert_int_equal(clCompileProgram(program, 0, NULL, NULL, 1, headers, names, NULL, NULL),
                     CL_COMPILE_PROGRAM_FAILURE);
    assert_non_null(
        strstr(QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), "one.h:1:10:"));
    OK(clCompileProgram(program, 0, NULL, NULL, COUNT_OF(names), headers, names, NULL, NULL));
    assert_int_equal(result_of(linked(NULL, program, NULL)), 32);
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        OK(clReleaseProgram(headers[i]));
}

static void expect_link_failure(const char *a, const char *b, const char *message)
{
    cl_program program =
        link_with_status(NULL, compiled(a, NULL), compiled(b, NULL), CL_LINK_PROGRAM_FAILURE);
    assert_non_null(
        strstr(QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), message));
    assert_int_equal(type_of(program), CL_PROGRAM_BINARY_TYPE_NONE);
    OK(clReleaseProgram(program));
}

static void a_failed_link_says_why(void **state)
{
    expect_link_failure(caller, "", "f' is declared but never defined");
    expect_link_failure(callee, callee, "f' is defined twice");
    expect_link_failure(caller, "int f(long x) { return 0; }", "different argument list");
}

static void objects_may_call_each_other_in_a_circle(void **state)
{
    const char *first =
        "int f(int); int g(int x) { return x + f(x); } kernel void k(global int *p) { *p = g(10); }";
    const char *second = "int g(int); int f(int x) { return x ? g(x - 1) : 0; }";
    assert_int_equal(result_of(linked(NULL, compiled(first, NULL), compiled(second, NULL))), 55);
}

/* A kernel that gives 42 + `tail`, among a hundred functions of which it uses two. */
static cl_program large_object(const char *tail)
{
    char source[8192] = "int f(int);";
    for (int i = 0; i < 100; i++)
        snprintf(source + strlen(source), 64, "int add%d(int x) { return x + %d; }", i, i);
    snprintf(source + strlen(source), 256, "kernel void k(global int *p) { *p = add40(add2(ZERO)) + %s; }",
             tail);
    return compiled(source, "-DZERO=0");
}

static void a_large_object_links_in_every_way(void **state)
{
    assert_int_equal(result_of(linked(NULL, large_object("0"), NULL)), 42);
    cl_program other = compiled("int add7(int); int f(int x) { return add7(x); }", NULL);
    assert_int_equal(result_of(linked(NULL, large_object("f(1)"), other)), 50);
    assert_int_equal(result_of(linked(NULL, linked("-create-library", large_object("1"), NULL), NULL)), 43);
    cl_program stored = reloaded(large_object("2"), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    assert_int_equal(result_of(linked(NULL, stored, NULL)), 44);

    cl_program failed = link_with_status(NULL, large_object("f(1)"), NULL, CL_LINK_PROGRAM_FAILURE);
    assert_non_null(strstr(QUERY_STRING(clGetProgramBuildInfo, failed, device, CL_PROGRAM_BUILD_LOG), "'f'"));
    OK(clReleaseProgram(failed));
}

static void wrong_calls_get_the_standard_errors(void **state)
{
    cl_program source = new_program(callee), program = linked(NULL, compiled(callee, NULL), NULL);
    assert_int_equal(clCompileProgram(source, 0, NULL, "-what", 0, NULL, NULL, NULL, NULL),
                     CL_INVALID_COMPILER_OPTIONS);
    assert_int_equal(clCompileProgram(source, 0, NULL, NULL, 1, NULL, NULL, NULL, NULL), CL_INVALID_VALUE);
    assert_int_equal(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL),
                     CL_INVALID_OPERATION);
    assert_null(link_with_status(NULL, compiled(callee, NULL), source, CL_INVALID_OPERATION));
    assert_null(link_with_status(NULL, program, NULL, CL_INVALID_OPERATION));
    assert_null(link_with_status("-create", compiled(callee, NULL), NULL, CL_INVALID_LINKER_OPTIONS));
    assert_null(
        link_with_status("-enable-link-options", compiled(callee, NULL), NULL, CL_INVALID_LINKER_OPTIONS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value_is_passed),
        cmocka_unit_test(a_function_has_ids_barriers_and_printf),
        cmocka_unit_test(kernels_and_variables_are_linked_and_statics_are_not),
        cmocka_unit_test(each_type_of_binary_can_be_stored),
        cmocka_unit_test(a_damaged_or_later_binary_is_refused),
        cmocka_unit_test(embedded_headers_are_found_by_name),
        cmocka_unit_test(a_failed_link_says_why),
        cmocka_unit_test(objects_may_call_each_other_in_a_circle),
        cmocka_unit_test(a_large_object_links_in_every_way),
        cmocka_unit_test(wrong_calls_get_the_standard_errors),
    };
    return RUN_TESTS(tests);
}
