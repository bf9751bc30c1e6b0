/* From a physical device's features and limits to what Halyard uses and promises. */
#include "device/host.h"
#include "device/vulkan/vulkan.h"
#include "ir/lift.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Vulkan sets no limit on these two, and has no query for a cache. */
    MAX_PRIVATE_SIZE = 64 << 10,
    MAX_KERNARG_SIZE = 64 << 10,
    USUAL_CACHE_LINE = 64,
    MAX_QUEUE_FAMILIES = 16,
};

/* The parts whose extension the device lacks stay 0. */
struct answers {
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDeviceVulkan11Features features11;
    VkPhysicalDeviceVulkan12Features features12;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT size_control;
    VkPhysicalDeviceShaderClockFeaturesKHR clock;

    VkPhysicalDeviceProperties2 properties;
    VkPhysicalDeviceVulkan11Properties properties11;
    VkPhysicalDeviceVulkan12Properties properties12;
    VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizes;
    VkPhysicalDeviceExternalMemoryHostPropertiesEXT host_memory;
    VkPhysicalDeviceMaintenance4PropertiesKHR maintenance4;
    VkPhysicalDeviceShaderCorePropertiesAMD amd;
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia;
    VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM arm;
};

static void add_question(void *head, void *link, VkStructureType type)
{
    memcpy(link, &type, sizeof type);
    vulkan_chain(head, link);
}

#define TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

static void ask_about_extension(struct answers *a, const char *name)
{
    const struct {
        const char *extension;
        void *head, *link;
        VkStructureType type;
    } questions[] = {
        {"VK_EXT_subgroup_size_control", &a->features, &a->size_control,
         TYPE(SUBGROUP_SIZE_CONTROL_FEATURES_EXT)},
        {"VK_EXT_subgroup_size_control", &a->properties, &a->sizes,
         TYPE(SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT)},
        {"VK_KHR_shader_clock", &a->features, &a->clock, TYPE(SHADER_CLOCK_FEATURES_KHR)},
        {"VK_EXT_external_memory_host", &a->properties, &a->host_memory,
         TYPE(EXTERNAL_MEMORY_HOST_PROPERTIES_EXT)},
        {"VK_KHR_maintenance4", &a->properties, &a->maintenance4, TYPE(MAINTENANCE_4_PROPERTIES_KHR)},
        {"VK_AMD_shader_core_properties", &a->properties, &a->amd, TYPE(SHADER_CORE_PROPERTIES_AMD)},
        {"VK_NV_shader_sm_builtins", &a->properties, &a->nvidia, TYPE(SHADER_SM_BUILTINS_PROPERTIES_NV)},
        {"VK_ARM_shader_core_builtins", &a->properties, &a->arm, TYPE(SHADER_CORE_BUILTINS_PROPERTIES_ARM)},
    };
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (strcmp(name, questions[i].extension) == 0)
            add_question(questions[i].head, questions[i].link, questions[i].type);
}

static VkResult ask(VkPhysicalDevice physical, struct answers *a)
{
    *a = (struct answers){.features.sType = TYPE(FEATURES_2), .properties.sType = TYPE(PROPERTIES_2)};
    add_question(&a->features, &a->features11, TYPE(VULKAN_1_1_FEATURES));
    add_question(&a->features, &a->features12, TYPE(VULKAN_1_2_FEATURES));
    add_question(&a->properties, &a->properties11, TYPE(VULKAN_1_1_PROPERTIES));
    add_question(&a->properties, &a->properties12, TYPE(VULKAN_1_2_PROPERTIES));

    uint32_t count = 0;
    VkResult result = vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    if (result)
        return result;
    VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
    result = extensions ? vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, extensions)
                        : VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; !result && i < count; i++)
        ask_about_extension(a, extensions[i].extensionName);
    free(extensions);
    vk.GetPhysicalDeviceFeatures2(physical, &a->features);
    vk.GetPhysicalDeviceProperties2(physical, &a->properties);
    return result;
}

static bool choose_queue_family(struct vulkan_device *device)
{
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = COUNT_OF(families);
    vk.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) {
            device->facts.queue_family = i;
            device->facts.timestamp_bits = families[i].timestampValidBits;
            return true;
        }
    }
    return false;
}

static bool can_import(VkPhysicalDevice physical)
{
    VkPhysicalDeviceExternalBufferInfo info = {TYPE(EXTERNAL_BUFFER_INFO), .usage = SLAB_USAGE,
                                               .handleType = HOST_ALLOCATION};
    VkExternalBufferProperties answer = {.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    vk.GetPhysicalDeviceExternalBufferProperties(physical, &info, &answer);
    VkExternalMemoryFeatureFlags flags = answer.externalMemoryProperties.externalMemoryFeatures;
    return vk.GetMemoryHostPointerPropertiesEXT && flags & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT &&
           !(flags & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT);
}

static void describe_memory(struct vulkan_device *device, const struct answers *a, unsigned turned_off)
{
    struct vulkan_facts *facts = &device->facts;
    struct hyrt_agent *agent = &device->agent;
    vk.GetPhysicalDeviceMemoryProperties(device->physical, &facts->memory);
    for (uint32_t i = 0; i < facts->memory.memoryHeapCount; i++) {
        const VkMemoryHeap *heap = &facts->memory.memoryHeaps[i];
        if (heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT && heap->size > agent->memory_size) {
            agent->memory_size = heap->size;
            facts->main_heap = i;
        }
    }
    facts->max_slab_size = MIN(a->properties11.maxMemoryAllocationSize, agent->memory_size);
    if (a->maintenance4.maxBufferSize)
        facts->max_slab_size = MIN(facts->max_slab_size, a->maintenance4.maxBufferSize);
    /* A slab has some room to align its block. */
    enum { SLACK = 1 << 20 };
    agent->max_buffer_size = MAX(facts->max_slab_size, SLACK) - SLACK;

    /* A discrete GPU could import too, but would then cross the bus for every access. */
    if (!(turned_off & VULKAN_NO_IMPORT) && a->host_memory.minImportedHostPointerAlignment &&
        facts->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU && can_import(device->physical))
        facts->import_alignment = a->host_memory.minImportedHostPointerAlignment;
    facts->maps_blocks = !(turned_off & VULKAN_NO_MAPPING);
}

static void describe_sub_groups(struct vulkan_device *device, const struct answers *a)
{
    const VkSubgroupFeatureFlags needed =
        VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    if (!(a->properties11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) ||
        (a->properties11.subgroupSupportedOperations & needed) != needed)
        return;
    uint32_t size = a->properties11.subgroupSize;
    bool pins = a->size_control.subgroupSizeControl &&
                a->sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
    if (pins && size > IR_MAX_WAVE_SIZE)
        size = MAX(a->sizes.minSubgroupSize, IR_MAX_WAVE_SIZE);
    if (size > IR_MAX_WAVE_SIZE)
        return;
    device->features.sub_group_size = (uint8_t)size;
    device->facts.fills_sub_groups = a->size_control.computeFullSubgroups;
    if (pins)
        device->facts.max_pinned_items =
            size * MIN(a->sizes.maxComputeWorkgroupSubgroups, GPU_MAX_GROUP_ITEMS);
    if (size >= IR_MIN_WAVE_SIZE)
        device->agent.wave_size = size;
}

static void describe_floats(struct spirv_features *features, const VkPhysicalDeviceVulkan12Properties *p)
{
    struct spirv_floats *f32 = &features->f32, *f64 = &features->f64;
    f32->keeps_subnormals = p->shaderDenormPreserveFloat32;
    f32->keeps_specials = p->shaderSignedZeroInfNanPreserveFloat32;
    f32->rounds_to_nearest = p->shaderRoundingModeRTEFloat32;
    if (!features->has_doubles)
        return;
    f64->keeps_subnormals = p->shaderDenormPreserveFloat64;
    f64->keeps_specials = p->shaderSignedZeroInfNanPreserveFloat64;
    f64->rounds_to_nearest = p->shaderRoundingModeRTEFloat64;
    if (p->denormBehaviorIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE)
        f32->keeps_subnormals = f64->keeps_subnormals = f32->keeps_subnormals && f64->keeps_subnormals;
    if (p->roundingModeIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE)
        f32->rounds_to_nearest = f64->rounds_to_nearest = f32->rounds_to_nearest && f64->rounds_to_nearest;
}

static void describe_options(struct vulkan_device *device, const struct answers *a)
{
    bool has_int64 = a->features.features.shaderInt64;
    device->features = (struct spirv_features){
        .has_int64 = has_int64,
        .has_doubles = a->features.features.shaderFloat64,
        .has_int64_atomics = has_int64 && a->features12.shaderBufferInt64Atomics,
        .has_group_int64_atomics = has_int64 && a->features12.shaderSharedInt64Atomics,
        .has_8bit_storage = a->features12.storageBuffer8BitAccess,
        .has_16bit_storage = a->features11.storageBuffer16BitAccess,
        .has_memory_model = a->features12.vulkanMemoryModel,
        .has_clock = a->clock.shaderDeviceClock,
    };
    device->facts.has_device_scope = a->features12.vulkanMemoryModelDeviceScope;
    describe_floats(&device->features, &a->properties12);
    describe_sub_groups(device, a);
    if (device->features.has_doubles)
        device->agent.features |= HYRT_DOUBLES;
    if (device->features.has_int64_atomics && device->features.has_group_int64_atomics)
        device->agent.features |= HYRT_LONG_ATOMICS;
}

/* Only vendors' extensions tell. */
static uint32_t count_units(const struct answers *a)
{
    if (a->properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        return host_core_count();
    uint32_t amd =
        a->amd.shaderEngineCount * a->amd.shaderArraysPerEngineCount * a->amd.computeUnitsPerShaderArray;
    return MAX(amd + a->nvidia.shaderSMCount + a->arm.shaderCoreCount, 1);
}

static const char *vendor_name(uint32_t id)
{
    switch (id) {
    case 0x1002: return "AMD";
    case 0x1010: return "Imagination Technologies";
    case 0x10de: return "NVIDIA";
    case 0x13b5: return "Arm";
    case 0x14e4: return "Broadcom";
    case 0x5143: return "Qualcomm";
    case 0x8086: return "Intel";
    case VK_VENDOR_ID_MESA: return "Mesa";
    default: return "Unknown vendor";
    }
}

static bool refuse(struct text *why, const char *reason)
{
    text_puts(why, reason);
    return false;
}

bool vulkan_describe(struct vulkan_device *device, unsigned turned_off, struct text *why)
{
    const VkPhysicalDeviceProperties *properties = &device->facts.properties;
    const VkPhysicalDeviceLimits *limits = &properties->limits;
    vk.GetPhysicalDeviceProperties(device->physical, &device->facts.properties);
    if (properties->apiVersion < VK_API_VERSION_1_2)
        return refuse(why, "its driver is older than Vulkan 1.2");
    struct answers answers;
    VkResult result = ask(device->physical, &answers);
    if (result)
        return refuse(why, vulkan_result_text(result));
    if (!answers.features12.bufferDeviceAddress)
        return refuse(why, "it lacks the feature bufferDeviceAddress");
    if (!choose_queue_family(device))
        return refuse(why, "it has no queue for compute shaders");

    uint32_t most_items = MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]);
    device->agent = (struct hyrt_agent){
        .name = properties->deviceName,
        .target = "spirv",
        .vendor = vendor_name(properties->vendorID),
        .vendor_id = properties->vendorID,
        .kind = HYRT_AGENT_GPU,
        .features = HYRT_IMAGES, /* which are plain loads and stores by now */
        .unit_count = count_units(&answers),
        .wave_size = IR_DEFAULT_WAVE_SIZE,
        .vector_bytes = sizeof(uint32_t),
        .max_group_items = MIN(most_items, GPU_MAX_GROUP_ITEMS),
        .max_group_size = limits->maxComputeSharedMemorySize,
        .max_private_size = MAX_PRIVATE_SIZE,
        .max_kernarg_size = MAX_KERNARG_SIZE,
        .cache_line_size = USUAL_CACHE_LINE,
    };
    memcpy(device->facts.driver_uuid, answers.properties11.driverUUID, VK_UUID_SIZE);
    describe_memory(device, &answers, turned_off);
    if (turned_off & VULKAN_NO_OPTIONS)
        device->facts.timestamp_bits = 0;
    else
        describe_options(device, &answers);
    return true;
}
