/* Finding the devices, saying what each can do, and its context. */
#include "device/cuda/device.h"

#include "device/devices.h"
#include "runtime/report.h"

#include <stdio.h>

enum { NVIDIA = 0x10de, CACHE_LINE_SIZE = 128, MAX_KERNARG_SIZE = 64 << 10 };

static struct cuda_device devices[GPU_LIMIT];

enum hyrt_status cuda_status(cu_result result, struct diag *log)
{
    enum hyrt_status status = HYRT_DEVICE_LOST; /* as the context is, once a kernel has faulted */
    switch (result) {
    case CU_OK: return HYRT_OK;
    case CU_NO_MEMORY: status = HYRT_NO_MEMORY; break;
    case CU_NO_RESOURCES: status = HYRT_OVER_LIMIT; break;
    case CU_BAD_PTX:
    case CU_NO_COMPILER:
    case CU_COMPILER_IS_OFF: status = HYRT_BAD_PROGRAM; break;
    }
    return report(log, status, "NVIDIA's driver reports: %s", cuda_error_text(result));
}

/* The primary context, so that other users of CUDA in this process share the device with us. */
static cu_result make_context(struct cuda_device *device)
{
    cu_result result = device->context ? CU_OK : cu.retain_context(&device->context, device->handle);
    if (result || (result = cu.push_context(device->context)))
        return result;
    result = cu.create_stream(&device->copies, CU_INDEPENDENT_STREAM);
    cuda_leave();
    device->has_context = !result;
    return result;
}

cu_result cuda_enter(struct cuda_device *device)
{
    cu_result result = CU_OK;
    if (!device->has_context) {
        pthread_mutex_lock(&device->lock);
        result = device->has_context ? CU_OK : make_context(device);
        pthread_mutex_unlock(&device->lock);
    }
    return result ? result : cu.push_context(device->context);
}

void cuda_leave(void)
{
    cu_context left;
    cu.pop_context(&left);
}

/* 0 if the driver does not know it. */
static uint32_t attribute(const struct cuda_device *device, unsigned which)
{
    int value = 0;
    return cu.device_attribute(&value, which, device->handle) == CU_OK ? (uint32_t)value : 0;
}

static uint32_t list_devices(struct gpu_candidate candidates[GPU_LIMIT], struct text *why)
{
    if (!cuda_load_driver(why))
        return 0;
    int count = 0;
    cu_result result = cu.device_count(&count);
    count = MIN(count, GPU_LIMIT);
    for (int i = 0; i < count && !result; i++) {
        struct cuda_device *device = &devices[i];
        if ((result = cu.device_at(&device->handle, i)) ||
            (result = cu.device_name(device->name, sizeof device->name - 1, device->handle)))
            break;
        candidates[i] = (struct gpu_candidate){.name = device->name,
                                               .rank = attribute(device, CU_IS_INTEGRATED) ? GPU_INTEGRATED
                                                                                           : GPU_DISCRETE};
        cu.device_uuid((struct CUuuid_st *)candidates[i].uuid, device->handle);
    }
    if (result)
        text_printf(why, "the driver cannot list its devices: %s", cuda_error_text(result));
    return result ? 0 : (uint32_t)count;
}

/* Where pageable memory is reached only by page faults that migrate it, copies are faster. */
static enum cuda_sharing sharing_of(const struct cuda_device *device)
{
    if (attribute(device, CU_REACHES_PAGEABLE) && attribute(device, CU_USES_HOST_PAGE_TABLES))
        return CUDA_PAGE_TABLES;
    return attribute(device, CU_IS_INTEGRATED) && attribute(device, CU_REGISTERS_HOST_MEMORY) ? CUDA_REGISTERS
                                                                                              : CUDA_COPIES;
}

static const char *find_obstacle(const struct cuda_device *device, uint32_t capability)
{
    if (capability < PTX_LEAST_CAPABILITY)
        return "its compute capability is below 7.0";
    if (attribute(device, CU_COMPUTE_MODE) == CU_MODE_PROHIBITED)
        return "its compute mode prohibits all use";
    return attribute(device, CU_MAPS_HOST_MEMORY) ? NULL : "it cannot map the host's memory";
}

static struct hyrt_agent *open_device(uint32_t index, struct text *why)
{
    static const struct gpu_ops gpu_ops = {.attach = cuda_attach,
                                           .detach = cuda_detach,
                                           .upload = cuda_upload,
                                           .download = cuda_download,
                                           .open_stream = cuda_open_stream,
                                           .close_stream = cuda_close_stream,
                                           .record = cuda_record,
                                           .run = cuda_run};
    static const struct device_ops ops = {.kernel_state_size = sizeof(struct cuda_kernel),
                                          .load = cuda_load,
                                          .unload = cuda_unload,
                                          .gpu = &gpu_ops};
    static const unsigned sharing_features[] = {
        [CUDA_REGISTERS] = HYRT_SHARED_MEMORY, [CUDA_PAGE_TABLES] = HYRT_SHARED_MEMORY | HYRT_HOST_ADDRESSES};

    struct cuda_device *device = &devices[index];
    uint32_t capability =
        10 * attribute(device, CU_CAPABILITY_MAJOR) + attribute(device, CU_CAPABILITY_MINOR);
    size_t memory_size = 0;
    cu_result result = cu.device_memory(&memory_size, device->handle);
    const char *obstacle = result ? cuda_error_text(result) : find_obstacle(device, capability);
    if (obstacle) {
        text_puts(why, obstacle);
        return NULL;
    }
    pthread_mutex_init(&device->lock, NULL);
    snprintf(device->target, sizeof device->target, "ptx-sm_%u", capability);
    device->sharing = sharing_of(device);
    for (unsigned d = 0; d < 3; d++)
        device->most_groups[d] = attribute(device, CU_MOST_GROUPS_X + d);
    device->usual_shared_size = attribute(device, CU_USUAL_SHARED_SIZE);
    device->largest_shared_size = MAX(attribute(device, CU_LARGEST_SHARED_SIZE), device->usual_shared_size);
    device->agent = (struct hyrt_agent){
        .name = device->name,
        .target = device->target,
        .vendor = "NVIDIA",
        .vendor_id = NVIDIA,
        .kind = HYRT_AGENT_GPU,
        .features = HYRT_DOUBLES | HYRT_LONG_ATOMICS | HYRT_SUBNORMAL_FLOATS | HYRT_IMAGES |
                    sharing_features[device->sharing],
        .unit_count = attribute(device, CU_UNIT_COUNT),
        .wave_size = PTX_WARP_SIZE,
        .vector_bytes = sizeof(float),
        .max_group_items = GPU_MAX_GROUP_ITEMS,
        .max_group_size = device->largest_shared_size,
        .max_private_size = PTX_MAX_LOCAL_SIZE / 2, /* the driver spills there too */
        .max_kernarg_size = MAX_KERNARG_SIZE,
        .clock_mhz = attribute(device, CU_CLOCK_KHZ) / 1000,
        .cache_line_size = CACHE_LINE_SIZE,
        .cache_size = attribute(device, CU_CACHE_SIZE),
        .memory_size = memory_size,
        .max_buffer_size = memory_size,
        .ops = &ops,
    };
    return &device->agent;
}

/* The usual node, Tegra's two, and what WSL has instead. */
static const char *const nodes[] = {"/dev/nvidiactl", "/dev/nvgpu", "/dev/nvhost-gpu",
                                    "/usr/lib/wsl/lib/libcuda.so.1", NULL};

const struct gpu_driver cuda_driver = {
    .name = "cuda", .nodes = nodes, .list = list_devices, .open = open_device};
