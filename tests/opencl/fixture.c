#include "fixture.h"

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
char string_answer[1 << 16];

int fixture_open(void **state)
{
    cl_int status;
    OK(clGetPlatformIDs(1, &platform, NULL));
    assert_string_equal(QUERY_STRING(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "Halyard");
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    OK(status);
    queue = new_queue(0);
    return 0;
}

int fixture_close(void **state)
{
    return clFinish(queue) || clReleaseCommandQueue(queue) || clReleaseContext(context);
}

cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_int status;
    cl_command_queue made = clCreateCommandQueue(context, device, properties, &status);
    OK(status);
    return made;
}

cl_event new_user_event(void)
{
    cl_int status;
    cl_event event = clCreateUserEvent(context, &status);
    OK(status);
    return event;
}

cl_int status_of(cl_event event)
{
    return QUERY(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

cl_mem new_buffer(size_t size, const void *contents)
{
    cl_int status;
    void *zeros = contents ? NULL : calloc(1, size);
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, zeros ? zeros : (void *)contents, &status);
    free(zeros);
    OK(status);
    return buffer;
}

void read_buffer(cl_mem buffer, size_t size, void *contents)
{
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, contents, 0, NULL, NULL));
}

cl_int first_int(cl_mem buffer)
{
    cl_int value;
    read_buffer(buffer, sizeof value, &value);
    return value;
}

cl_program new_program(const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    OK(status);
    return program;
}

cl_kernel new_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    OK(status);
    return kernel;
}

cl_kernel build_kernel(const char *source, const char *options, const char *name)
{
    cl_program program = new_program(source);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS)
        fail_msg("%s", QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
    cl_kernel kernel = new_kernel(program, name);
    OK(clReleaseProgram(program));
    return kernel;
}

void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer)
{
    OK(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
}

void set_int(cl_kernel kernel, cl_uint index, cl_int value)
{
    OK(clSetKernelArg(kernel, index, sizeof value, &value));
}

void launch(cl_kernel kernel, size_t global, size_t local)
{
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, NULL));
}
