/* The platform, devices, contexts and queues. */
#include "fixture.h"

#include <CL/cl_ext.h>
#include <stdio.h>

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
    for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED; name++) {
        bool is_unassigned = name == 0x105f || (name >= 0x106a && name <= 0x106e);
        if (!is_unassigned && clGetDeviceInfo(device, name, sizeof string_answer, string_answer, NULL))
            fail_msg("no answer to query %#x", name);
    }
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
    cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES,
                                       CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
                                       CL_QUEUE_SIZE, 64, 0};
    assert_false(QUERY(cl_bool, clGetDeviceInfo, device, CL_DEVICE_PIPE_SUPPORT));
    REFUSED(clCreatePipe(context, 0, 4, 4, NULL, &status), CL_INVALID_OPERATION);
    assert_string_equal(QUERY_STRING(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION), "");
    REFUSED(clCreateProgramWithIL(context, "IL", 2, &status), CL_INVALID_OPERATION);
    assert_int_equal(QUERY(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), 0);
    REFUSED(clCreateCommandQueueWithProperties(context, device, on_device, &status),
            CL_INVALID_QUEUE_PROPERTIES);
    assert_int_equal(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_OPERATION);
    assert_int_equal(clGetCommandQueueInfo(queue, CL_QUEUE_SIZE, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
}

static void require_macros(FILE *source, cl_device_info list)
{
    cl_name_version items[128];
    size_t size;
    OK(clGetDeviceInfo(device, list, sizeof items, items, &size));
    assert_true(size >= 2 * sizeof *items);
    for (size_t i = 0; i < size / sizeof *items; i++)
        if (strcmp(items[i].name, "cl_khr_icd") != 0)
            fprintf(source, "#ifndef %s\n#error %s\n#endif\n", items[i].name, items[i].name);
}

static void the_compiler_defines_what_the_device_lists(void **state)
{
    char *text;
    size_t size;
    FILE *source = open_memstream(&text, &size);
    require_macros(source, CL_DEVICE_EXTENSIONS_WITH_VERSION);
    require_macros(source, CL_DEVICE_OPENCL_C_FEATURES);
    fputs("#if __OPENCL_VERSION__ != 300 || defined __opencl_c_pipes || defined __opencl_c_device_enqueue\n"
          "#error\n#endif\nkernel void k(void) {}\n",
          source);
    fclose(source);
    OK(clReleaseKernel(build_kernel(text, "-cl-std=CL3.0", "k")));
    free(text);
    assert_int_equal(QUERY(cl_version, clGetDeviceInfo, device, CL_DEVICE_NUMERIC_VERSION),
                     CL_MAKE_VERSION(3, 0, 0));
}

static void property_lists_come_back_as_they_were_given(void **state)
{
    cl_queue_properties given[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, kept[3];
    cl_queue_properties twice[] = {CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0, 0};
    cl_mem_properties none[] = {0}, unknown[] = {0x7777, 1, 0};
    size_t size;
    cl_command_queue own = clCreateCommandQueueWithProperties(context, device, given, NULL);
    OK(clGetCommandQueueInfo(own, CL_QUEUE_PROPERTIES_ARRAY, sizeof kept, kept, NULL));
    assert_memory_equal(kept, given, sizeof given);
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size));
    assert_int_equal(size, 0);
    REFUSED(clCreateCommandQueueWithProperties(context, device, twice, &status), CL_INVALID_VALUE);

    cl_mem buffer = clCreateBufferWithProperties(context, none, 0, 4, NULL, NULL);
    assert_int_equal(QUERY(cl_mem_properties, clGetMemObjectInfo, buffer, CL_MEM_PROPERTIES), 0);
    REFUSED(clCreateBufferWithProperties(context, unknown, 0, 4, NULL, &status), CL_INVALID_PROPERTY);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(own));
}

static void double_number(cl_context ended, void *number)
{
    *(int *)number *= 2;
}

static void add_one(cl_context ended, void *number)
{
    *(int *)number += 1;
}

static void a_contexts_destructors_run_last_first_when_its_objects_are_gone(void **state)
{
    int number = 10;
    cl_context made = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(made, 0, 4, NULL, NULL);
    OK(clSetContextDestructorCallback(made, double_number, &number));
    OK(clSetContextDestructorCallback(made, add_one, &number));
    OK(clReleaseContext(made));
    assert_int_equal(number, 10);
    OK(clReleaseMemObject(buffer));
    assert_int_equal(number, 22);
}

static void the_timers_read_the_clock_of_profiling(void **state)
{
    cl_ulong before, host, after;
    cl_event event;
    cl_command_queue own = new_queue(CL_QUEUE_PROFILING_ENABLE);
    OK(clGetDeviceAndHostTimer(device, &before, &host));
    OK(clEnqueueMarkerWithWaitList(own, 0, NULL, &event));
    OK(clFinish(own));
    OK(clGetHostTimer(device, &after));
    assert_in_range(QUERY(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_COMPLETE), before,
                    after);
    assert_int_equal(clGetHostTimer(device, NULL), CL_INVALID_VALUE);
    OK(clReleaseEvent(event));
    OK(clReleaseCommandQueue(own));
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
        cmocka_unit_test(the_compiler_defines_what_the_device_lists),
        cmocka_unit_test(property_lists_come_back_as_they_were_given),
        cmocka_unit_test(a_contexts_destructors_run_last_first_when_its_objects_are_gone),
        cmocka_unit_test(the_timers_read_the_clock_of_profiling),
    };
    return RUN_TESTS(tests);
}
