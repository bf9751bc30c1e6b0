#include "api/opencl/platform.h"

#include <pthread.h>
#include <stdio.h>

struct _cl_platform_id the_platform = {{.dispatch = &icd_dispatch, .kind = OBJECT_PLATFORM}};

static struct _cl_device_id all_devices[MAX_DEVICES];
static uint32_t device_count;

static void find_devices(void)
{
    const struct hyrt_agent *const *agents;
    struct diag log = {0};
    if (hyrt_agents(&agents, &device_count, &log) != HYRT_OK) /* OpenCL has no way to say why */
        fprintf(stderr, "halyard: %s", diag_string(&log));
    diag_free(&log);
    device_count = MIN(device_count, MAX_DEVICES);
    for (uint32_t i = 0; i < device_count; i++)
        all_devices[i] =
            (struct _cl_device_id){{.dispatch = &icd_dispatch, .kind = OBJECT_DEVICE}, agents[i]};
}

/* NULL means the default platform. */
static bool is_our_platform(cl_platform_id platform)
{
    return !platform || platform == &the_platform;
}

cl_int icdGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? capacity == 0 : !count)
        return CL_INVALID_VALUE;
    if (platforms)
        platforms[0] = &the_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int icdGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity, void *value,
                          size_t *size)
{
    static const cl_name_version extensions[] = {ICD_EXTENSION};
    struct query query = {capacity, value, size};
    if (!is_our_platform(platform))
        return CL_INVALID_PLATFORM;
    switch (name) {
    case CL_PLATFORM_PROFILE: return answer_string(query, PLATFORM_PROFILE);
    case CL_PLATFORM_VERSION: return answer_string(query, PLATFORM_VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return answer_string(query, PLATFORM_NAME);
    case CL_PLATFORM_EXTENSIONS: return answer_names(query, extensions, COUNT_OF(extensions));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return answer_bytes(query, extensions, sizeof extensions);
    case CL_PLATFORM_NUMERIC_VERSION: return ANSWER(query, cl_version, PLATFORM_NUMERIC_VERSION);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return ANSWER(query, cl_ulong, 1);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return answer_string(query, "HALYARD");
    default: return CL_INVALID_VALUE;
    }
}

/* The compiler is a process of its own, which ends after each build. */
cl_int icdUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int icdUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform == &the_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int icdGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                       cl_uint *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    if (!is_our_platform(platform))
        return CL_INVALID_PLATFORM;
    if (type != CL_DEVICE_TYPE_ALL && (!type || type & ~known))
        return CL_INVALID_DEVICE_TYPE;
    if (devices ? capacity == 0 : !count)
        return CL_INVALID_VALUE;

    pthread_once(&once, find_devices);
    cl_uint found = 0;
    for (uint32_t i = 0; i < device_count; i++) {
        if (!(type & (device_type(&all_devices[i]) | (i == 0 ? CL_DEVICE_TYPE_DEFAULT : 0))))
            continue;
        if (devices && found < capacity)
            devices[found] = &all_devices[i];
        found++;
    }
    if (count)
        *count = found;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

/* Only sub-devices are counted, and there are none. */
cl_int icdRetainDevice(cl_device_id device)
{
    return object_is(device, OBJECT_DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int icdReleaseDevice(cl_device_id device)
{
    return icdRetainDevice(device);
}

/* Devices and the host read the same clock. */
cl_int icdGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
    if (!object_is(device, OBJECT_DEVICE))
        return CL_INVALID_DEVICE;
    if (!device_time || !host_time)
        return CL_INVALID_VALUE;
    *device_time = *host_time = hyrt_now();
    return CL_SUCCESS;
}

cl_int icdGetHostTimer(cl_device_id device, cl_ulong *time)
{
    return icdGetDeviceAndHostTimer(device, time, time);
}
