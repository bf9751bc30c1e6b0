/* It calls through the platform's own table, so that no allocation or lock under test is the ICD loader's. */
#include "faces.h"

#include "api/opencl/entries.h"

#include <stdio.h>

struct objects {
    const cl_icd_dispatch *cl;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer;
    cl_event added;
};

static cl_int open_device(struct objects *o)
{
    cl_platform_id platform;
    cl_int error = clIcdGetPlatformIDsKHR(1, &platform, NULL);
    if (error)
        return error;
    o->cl = *(const cl_icd_dispatch **)platform;
    error = o->cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &o->device, NULL);
    if (!error)
        o->context = o->cl->clCreateContext(NULL, 1, &o->device, NULL, NULL, &error);
    if (!error)
        o->queue = o->cl->clCreateCommandQueue(o->context, o->device, 0, &error);
    return error;
}

static cl_int build(struct objects *o, const struct program *program)
{
    cl_int error;
    const char *source = program->source;
    const unsigned char *binary = program->brig;
    o->program = source ? o->cl->clCreateProgramWithSource(o->context, 1, &source, NULL, &error)
                        : o->cl->clCreateProgramWithBinary(o->context, 1, &o->device, &program->brig_size,
                                                           &binary, NULL, &error);
    if (!error)
        error = o->cl->clBuildProgram(o->program, 0, NULL, NULL, NULL, NULL);
    if (!error)
        o->kernel = o->cl->clCreateKernel(o->program, "add", &error);
    return error;
}

static cl_int launch(struct objects *o, int *x, size_t items, int amount)
{
    cl_int error, ending = CL_COMPLETE;
    o->buffer = o->cl->clCreateBuffer(o->context, CL_MEM_COPY_HOST_PTR, items * sizeof *x, x, &error);
    if (!error)
        error = o->cl->clSetKernelArg(o->kernel, 0, sizeof(cl_mem), (const void *)&o->buffer);
    if (!error)
        error = o->cl->clSetKernelArg(o->kernel, 1, sizeof amount, &amount);
    if (!error)
        error = o->cl->clEnqueueNDRangeKernel(o->queue, o->kernel, 1, NULL, &items, (size_t[]){GROUP_ITEMS},
                                              0, NULL, &o->added);
    if (!error)
        error = o->cl->clEnqueueReadBuffer(o->queue, o->buffer, CL_TRUE, 0, items * sizeof *x, x, 1,
                                           &o->added, NULL);
    if (error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        o->cl->clGetEventInfo(o->added, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof ending, &ending, NULL);
    return ending ? ending : error;
}

static void release(const struct objects *o)
{
    if (o->queue) {
        o->cl->clFinish(o->queue);
        o->cl->clReleaseCommandQueue(o->queue);
    }
    if (o->added)
        o->cl->clReleaseEvent(o->added);
    if (o->buffer)
        o->cl->clReleaseMemObject(o->buffer);
    if (o->kernel)
        o->cl->clReleaseKernel(o->kernel);
    if (o->program)
        o->cl->clReleaseProgram(o->program);
    if (o->context)
        o->cl->clReleaseContext(o->context);
}

static enum outcome run(const struct program *program, int *x, uint32_t items, int amount)
{
    struct objects objects = {0};
    cl_int error = open_device(&objects);
    if (!error)
        error = build(&objects, program);
    if (!error)
        error = launch(&objects, x, items, amount);
    release(&objects);
    if (!error || error == CL_OUT_OF_HOST_MEMORY || error == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return error ? NO_MEMORY : RIGHT;
    fprintf(stderr, "OpenCL error %d\n", error);
    return OTHER_ERROR;
}

const struct face opencl_face = {"OpenCL", run};
