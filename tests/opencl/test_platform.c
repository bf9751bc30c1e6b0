/* The platform, devices, contexts and queues. */
#include "fixture.h"

#include <CL/cl_ext.h>

static void queries_report_their_size_and_refuse_too_little_room(void **state)
{
    size_t size;
    char small[2];
    OK(clGetPlatformInfo(platform, CL_PLATFORM_PROFILE, 0, NULL, &size));
    assert_int_equal(size, sizeof "FULL_PROFILE");
    assert_int_equal(clGetPlatformInfo(platform, CL_PLATFORM_PROFILE, sizeof small, small, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(clGetPlatformInfo(platform, CL_DEVICE_NAME, 0, NULL, &size), CL_INVALID_VALUE);
    assert_int_equal(clGetDeviceInfo(device, CL_PLATFORM_NAME, 0, NULL, &size), CL_INVALID_VALUE);
}

static void the_device_answers_every_query_of_its_version(void **state)
{
    for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_PRINTF_BUFFER_SIZE; name++)
        if (clGetDeviceInfo(device, name, sizeof string_answer, string_answer, NULL) != CL_SUCCESS)
            fail_msg("no answer to query %#x", name);
    assert_ptr_equal(QUERY(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM), platform);
    assert_true(QUERY(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE) >= 32 << 10);
    assert_true(QUERY(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS) >= 1);
}

static void devices_are_found_by_type(void **state)
{
    cl_uint count;
    cl_device_id found;
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &found, NULL));
    assert_ptr_equal(found, device);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CUSTOM, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
    assert_int_equal(clGetDeviceIDs(platform, 1 << 20, 0, NULL, &count), CL_INVALID_DEVICE_TYPE);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &found, NULL), CL_INVALID_VALUE);
}

static void a_context_keeps_its_properties_and_each_device_once(void **state)
{
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0}, kept[3];
    cl_device_id twice[] = {device, device};
    cl_context made = clCreateContext(properties, 2, twice, NULL, NULL, NULL);
    assert_int_equal(QUERY(cl_uint, clGetContextInfo, made, CL_CONTEXT_NUM_DEVICES), 1);
    OK(clGetContextInfo(made, CL_CONTEXT_PROPERTIES, sizeof kept, kept, NULL));
    assert_memory_equal(kept, properties, sizeof kept);
    OK(clRetainContext(made));
    assert_int_equal(QUERY(cl_uint, clGetContextInfo, made, CL_CONTEXT_REFERENCE_COUNT), 2);
    OK(clReleaseContext(made));
    OK(clReleaseContext(made));
}

static void bad_contexts_and_queues_are_refused(void **state)
{
    cl_context_properties unknown[] = {0x7777, 1, 0}, us = (cl_context_properties)platform;
    cl_context_properties repeated[] = {CL_CONTEXT_PLATFORM, us, CL_CONTEXT_PLATFORM, us, 0};
    REFUSED(clCreateContext(unknown, 1, &device, NULL, NULL, &status), CL_INVALID_PROPERTY);
    REFUSED(clCreateContext(repeated, 1, &device, NULL, NULL, &status), CL_INVALID_PROPERTY);
    REFUSED(clCreateContext(NULL, 1, &device, NULL, &us, &status), CL_INVALID_VALUE);
    REFUSED(clCreateContextFromType(NULL, CL_DEVICE_TYPE_CUSTOM, NULL, NULL, &status), CL_DEVICE_NOT_FOUND);
    REFUSED(clCreateCommandQueue(context, NULL, 0, &status), CL_INVALID_DEVICE);
    REFUSED(clCreateCommandQueue(context, device, 1 << 20, &status), CL_INVALID_VALUE);
}

static void a_handle_of_another_kind_is_refused(void **state)
{
    assert_int_equal(clRetainContext((cl_context)queue), CL_INVALID_CONTEXT);
    assert_int_equal(clFinish((cl_command_queue)context), CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(clReleaseMemObject((cl_mem)context), CL_INVALID_MEM_OBJECT);
    assert_int_equal(clReleaseProgram((cl_program)context), CL_INVALID_PROGRAM);
    assert_int_equal(clReleaseKernel((cl_kernel)context), CL_INVALID_KERNEL);
    assert_int_equal(clReleaseEvent((cl_event)context), CL_INVALID_EVENT);
}

static void a_queue_outlives_the_handle_of_its_context(void **state)
{
    cl_context made = clCreateContextFromType(NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL);
    cl_command_queue own = clCreateCommandQueue(made, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    OK(clReleaseContext(made));
    assert_ptr_equal(QUERY(cl_context, clGetCommandQueueInfo, own, CL_QUEUE_CONTEXT), made);
    assert_int_equal(QUERY(cl_ulong, clGetCommandQueueInfo, own, CL_QUEUE_PROPERTIES),
                     CL_QUEUE_PROFILING_ENABLE);
    OK(clEnqueueMarkerWithWaitList(own, 0, NULL, NULL));
    OK(clFinish(own));
    OK(clReleaseCommandQueue(own));
}

static void what_is_not_advertised_returns_an_error(void **state)
{
    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    assert_int_equal(QUERY(cl_uint, clGetDeviceInfo, device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES), 0);
    assert_int_equal(clCreateSubDevices(device, equally, 0, NULL, NULL), CL_INVALID_VALUE);
}

static void the_dispatch_table_has_no_hole(void **state)
{
    enum { ENTRIES_OF_OPENCL_3 = 149 };
    void *const *table = *(void *const **)platform;
    for (int i = 0; i < ENTRIES_OF_OPENCL_3; i++)
        if (!table[i])
            fail_msg("entry %d is NULL", i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_report_their_size_and_refuse_too_little_room),
        cmocka_unit_test(the_device_answers_every_query_of_its_version),
        cmocka_unit_test(devices_are_found_by_type),
        cmocka_unit_test(a_context_keeps_its_properties_and_each_device_once),
        cmocka_unit_test(bad_contexts_and_queues_are_refused),
        cmocka_unit_test(a_handle_of_another_kind_is_refused),
        cmocka_unit_test(a_queue_outlives_the_handle_of_its_context),
        cmocka_unit_test(what_is_not_advertised_returns_an_error),
        cmocka_unit_test(the_dispatch_table_has_no_hole),
    };
    return RUN_TESTS(tests);
}
