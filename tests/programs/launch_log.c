/* A layer for the OpenCL loader that writes down what a program launches, and the builds and launches that
 * fail.
 *
 * Name this library in OPENCL_LAYERS, and a file in LAUNCH_LOG. Each line is "ran KERNEL" or "failed WHAT".
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

static const cl_icd_dispatch *below;
static cl_icd_dispatch layer;
static FILE *log_file;

static cl_int record(cl_int status, const char *what)
{
    fprintf(log_file, "%s %s\n", status == CL_SUCCESS ? "ran" : "failed", what);
    fflush(log_file);
    return status;
}

static cl_int CL_API_CALL build(cl_program program, cl_uint device_count, const cl_device_id *devices,
                                const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                void *data)
{
    cl_int status = below->clBuildProgram(program, device_count, devices, options, notify, data);
    return status == CL_SUCCESS ? status : record(status, "clBuildProgram");
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    char name[256] = "";
    below->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    return record(below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                                waits, event),
                  name);
}

EXPORTED cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                           void *param_value, size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION ||
        (param_value && param_value_size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (param_value)
        *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

EXPORTED cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                        cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    const cl_uint entry_count = sizeof layer / sizeof(void *);
    const char *path = getenv("LAUNCH_LOG");

    if (num_entries < entry_count || !path)
        return CL_INVALID_VALUE;
    log_file = fopen(path, "a");
    if (!log_file)
        return CL_INVALID_VALUE;

    below = target_dispatch;
    layer = *below;
    layer.clBuildProgram = build;
    layer.clEnqueueNDRangeKernel = launch;
    *num_entries_ret = entry_count;
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
