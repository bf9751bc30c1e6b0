/* A kernel sees the sub-groups that the host was told of. */
#include "fixture.h"

#include <CL/cl_ext.h>
#include <stdio.h>

enum { ITEMS = 100 };

static const char source[] = "REQUIRED kernel void k(global uint2 *seen) {"
                             "    seen[get_local_id(0)] = (uint2)(get_sub_group_id(), get_num_sub_groups());"
                             "}";

static size_t ask(cl_kernel kernel, cl_uint name)
{
    size_t items = ITEMS;
    return QUERY(size_t, clGetKernelSubGroupInfo, kernel, device, name, sizeof items, &items);
}

/* Returns the size of the sub-groups. */
static size_t check_kernel(const char *options)
{
    cl_uint2 seen[ITEMS];
    cl_kernel kernel = build_kernel(source, options, "k");
    cl_mem buffer = new_buffer(sizeof seen, NULL);
    size_t size = ask(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
    size_t count = ask(kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE);

    set_buffer(kernel, 0, buffer);
    launch(kernel, ITEMS, ITEMS);
    read_buffer(buffer, sizeof seen, seen);
    for (size_t i = 0; i < ITEMS; i++) {
        assert_int_equal(seen[i].s[0], i / size);
        assert_int_equal(seen[i].s[1], count);
    }
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    return size;
}

static void the_default_size_holds_in_every_language_version(void **state)
{
    assert_int_equal(check_kernel("-DREQUIRED="), check_kernel("-DREQUIRED= -cl-std=CL2.0"));
}

static void each_listed_size_can_be_required(void **state)
{
    size_t sizes[16], bytes;
    char options[128];

    OK(clGetDeviceInfo(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, &bytes));
    assert_int_equal(bytes, 4 * sizeof *sizes);
    for (size_t i = 0; i < bytes / sizeof *sizes; i++) {
        snprintf(options, sizeof options, "-DREQUIRED=__attribute__((intel_reqd_sub_group_size(%zu)))",
                 sizes[i]);
        assert_int_equal(check_kernel(options), sizes[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_size_holds_in_every_language_version),
        cmocka_unit_test(each_listed_size_can_be_required),
    };
    return RUN_TESTS(tests);
}
