/* The one platform, and a device for each of the runtime's agents. They last as long as the process. */
#pragma once

#include "api/opencl/object.h"

#define PLATFORM_NAME "Halyard"
#define PLATFORM_PROFILE "FULL_PROFILE"
#define PLATFORM_VERSION "OpenCL 3.0 Halyard " HALYARD_VERSION
#define PLATFORM_NUMERIC_VERSION CL_MAKE_VERSION(3, 0, 0)
#define ICD_EXTENSION {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"}

enum { MAX_DEVICES = 32 };

struct _cl_platform_id {
    struct object object;
};

struct _cl_device_id {
    struct object object;
    const struct hyrt_agent *agent;
};

extern struct _cl_platform_id the_platform;

static inline cl_device_type device_type(cl_device_id device)
{
    return device->agent->kind == HYRT_AGENT_GPU ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
}

/* Whether hsail/language.h lists this extension or feature, and the device has what it takes. */
bool language_has(cl_device_id device, const char *name);

/* A device whose kernels see other addresses than the host has none. */
static inline cl_device_svm_capabilities device_svm(cl_device_id device)
{
    const cl_device_svm_capabilities buffers =
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    if (device->agent->features & HYRT_SYSTEM_MEMORY)
        return buffers | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
    return device->agent->features & HYRT_HOST_ADDRESSES ? buffers : 0;
}

/* The largest buffer. */
static inline uint64_t device_max_allocation(cl_device_id device)
{
    return MIN(device->agent->memory_size / 2, device->agent->max_buffer_size);
}
