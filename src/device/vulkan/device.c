/* The Vulkan driver's devices. Listing one costs little: the logical device waits for its first use. */
#include "device/devices.h"
#include "device/vulkan/vulkan.h"
#include "runtime/float_mode.h"
#include "runtime/report.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(struct gpu_launch) <= 128, "every device has so many bytes of push constants");

static struct {
    unsigned turned_off;
    VkPhysicalDevice physical[GPU_LIMIT];
    char names[GPU_LIMIT][VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    struct vulkan_device *devices; /* they last as long as the process, usable or not */
} listed;

/* ---- Starting ---- */

static VkResult create_logical_device(const struct vulkan_device *device, VkDevice *handle)
{
    const struct vulkan_facts *facts = &device->facts;
    const struct spirv_features *features = &device->features;
    const char *extensions[3];
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = facts->queue_family, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkPhysicalDeviceFeatures features10 = {.shaderInt64 = features->has_int64,
                                           .shaderFloat64 = features->has_doubles};
    VkPhysicalDeviceVulkan11Features features11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                                   .storageBuffer16BitAccess = features->has_16bit_storage};
    VkPhysicalDeviceVulkan12Features features12 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &features11,
        .bufferDeviceAddress = true,
        .shaderBufferInt64Atomics = features->has_int64_atomics,
        .shaderSharedInt64Atomics = features->has_group_int64_atomics,
        .storageBuffer8BitAccess = features->has_8bit_storage,
        .vulkanMemoryModel = features->has_memory_model,
        .vulkanMemoryModelDeviceScope = facts->has_device_scope,
    };
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT size_control = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT,
        .subgroupSizeControl = facts->max_pinned_items != 0, .computeFullSubgroups = facts->fills_sub_groups};
    VkPhysicalDeviceShaderClockFeaturesKHR clock = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR, .shaderDeviceClock = true};
    VkDeviceCreateInfo info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features12,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .ppEnabledExtensionNames = extensions,
        .pEnabledFeatures = &features10,
    };
    if (facts->import_alignment)
        extensions[info.enabledExtensionCount++] = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
    if (facts->max_pinned_items || facts->fills_sub_groups) {
        extensions[info.enabledExtensionCount++] = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
        vulkan_chain(&info, &size_control);
    }
    if (features->has_clock) {
        extensions[info.enabledExtensionCount++] = VK_KHR_SHADER_CLOCK_EXTENSION_NAME;
        vulkan_chain(&info, &clock);
    }
    /* A software driver's threads inherit the mode. */
    float_mode host = float_mode_enter();
    VkResult result = vk.CreateDevice(device->physical, &info, NULL, handle);
    float_mode_leave(host);
    return result;
}

static VkResult start(struct vulkan_device *device)
{
    VkResult result = create_logical_device(device, &device->handle);
    if (result)
        return result;
    VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(struct gpu_launch)};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .pushConstantRangeCount = 1, .pPushConstantRanges = &constants};
    if ((result = vk.CreatePipelineLayout(device->handle, &layout, NULL, &device->layout))) {
        vk.DestroyDevice(device->handle, NULL);
        return result;
    }
    vk.GetDeviceQueue(device->handle, device->facts.queue_family, 0, &device->queue);
    device->is_started = true;
    return VK_SUCCESS;
}

enum hyrt_status vulkan_begin(struct vulkan_device *device, struct diag *log)
{
    if (!vulkan_enter())
        return report(log, HYRT_DEVICE_LOST, "%s", vulkan_refusal());
    VkResult result = device->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    if (!result && !device->is_started) {
        pthread_mutex_lock(&device->start_lock);
        result = device->is_started ? VK_SUCCESS : start(device);
        pthread_mutex_unlock(&device->start_lock);
    }
    if (result)
        vulkan_leave();
    return vulkan_status(device, result, log);
}

enum hyrt_status vulkan_status(struct vulkan_device *device, VkResult result, struct diag *log)
{
    if (result == VK_SUCCESS)
        return HYRT_OK;
    if (!vulkan_lacks_memory(result))
        device->is_lost = true;
    return report(log, vulkan_lacks_memory(result) ? HYRT_NO_MEMORY : HYRT_DEVICE_LOST, "%s: %s",
                  device->agent.name, vulkan_result_text(result));
}

/* ---- Listing ---- */

static bool read_setting(unsigned *turned_off, struct text *why)
{
    static const struct {
        const char *word;
        unsigned turns_off;
    } words[] = {
        {"copies", VULKAN_NO_IMPORT},
        {"staged", VULKAN_NO_IMPORT | VULKAN_NO_MAPPING},
        {"minimal", VULKAN_NO_OPTIONS},
    };
    *turned_off = 0;
    for (const char *rest = setting("HALYARD_VULKAN"); rest;) {
        size_t length = strcspn(rest, ","), i = 0;
        while (i < COUNT_OF(words) &&
               (strlen(words[i].word) != length || strncmp(rest, words[i].word, length) != 0))
            i++;
        if (i == COUNT_OF(words)) {
            text_printf(why, "HALYARD_VULKAN has '%.*s', but its words are 'copies', 'staged' and 'minimal'",
                        (int)length, rest);
            return false;
        }
        *turned_off |= words[i].turns_off;
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    return true;
}

static struct gpu_candidate identify(uint32_t index)
{
    VkPhysicalDeviceIDProperties ids = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids};
    vk.GetPhysicalDeviceProperties(listed.physical[index], &all.properties);
    if (all.properties.apiVersion >= VK_API_VERSION_1_1)
        vk.GetPhysicalDeviceProperties2(listed.physical[index], &all);

    VkPhysicalDeviceType type = all.properties.deviceType;
    struct gpu_candidate candidate = {
        .name = memcpy(listed.names[index], all.properties.deviceName, sizeof *listed.names),
        .rank = type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? GPU_DISCRETE
                : type == VK_PHYSICAL_DEVICE_TYPE_CPU        ? GPU_SOFTWARE
                                                             : GPU_INTEGRATED,
    };
    memcpy(candidate.uuid, ids.deviceUUID, sizeof candidate.uuid);
    return candidate;
}

static uint32_t list_devices(struct gpu_candidate candidates[GPU_LIMIT], struct text *why)
{
    if (!read_setting(&listed.turned_off, why))
        return 0;
    uint32_t count = GPU_LIMIT;
    float_mode host = float_mode_enter();
    VkInstance instance = vulkan_open_loader(why);
    VkResult result = instance ? vk.EnumeratePhysicalDevices(instance, &count, listed.physical) : VK_SUCCESS;
    float_mode_leave(host);
    if (result < 0)
        text_puts(why, vulkan_result_text(result));
    if (!instance || result < 0)
        return 0;
    for (uint32_t i = 0; i < count; i++)
        candidates[i] = identify(i);
    return count;
}

struct vulkan_device *vulkan_device_create(uint32_t index, struct text *why)
{
    static const struct gpu_ops gpu = {
        .attach = vulkan_attach,
        .detach = vulkan_detach,
        .upload = vulkan_upload,
        .download = vulkan_download,
        .open_stream = vulkan_open_stream,
        .close_stream = vulkan_close_stream,
        .record = vulkan_record,
        .run = vulkan_run,
    };
    static const struct device_ops ops = {
        .kernel_state_size = sizeof(struct vulkan_kernel),
        .load = vulkan_load,
        .unload = vulkan_unload,
        .gpu = &gpu,
    };
    struct vulkan_device *device = malloc(sizeof *device);
    if (!device) {
        text_puts(why, vulkan_result_text(VK_ERROR_OUT_OF_HOST_MEMORY));
        return NULL;
    }
    *device = (struct vulkan_device){
        .physical = listed.physical[index],
        .start_lock = PTHREAD_MUTEX_INITIALIZER,
        .queue_lock = PTHREAD_MUTEX_INITIALIZER,
        .memory_lock = PTHREAD_MUTEX_INITIALIZER,
        .staging_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!vulkan_describe(device, listed.turned_off, why)) {
        free(device);
        return NULL;
    }
    device->agent.ops = &ops;
    device->next = listed.devices;
    return listed.devices = device;
}

static struct hyrt_agent *open_device(uint32_t index, struct text *why)
{
    struct vulkan_device *device = vulkan_device_create(index, why);
    if (device && !device->agent.max_buffer_size) {
        text_puts(why, "it has no memory");
        return NULL;
    }
    return device && vulkan_probe(device, why) ? &device->agent : NULL;
}

const struct gpu_driver vulkan_driver = {
    .name = "vulkan",
    /* Linux's own drivers; then Arm's, Qualcomm's, Imagination's, NVIDIA's and that of Windows's Linux. */
    .nodes = (const char *const[]){"/dev/dri/renderD*", "/dev/mali0", "/dev/kgsl-3d0", "/dev/pvr_sync",
                                   "/dev/pvrsrvkm", "/dev/nvidiactl", "/dev/dxg", NULL},
    .list = list_devices,
    .open = open_device,
};
