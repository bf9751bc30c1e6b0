#include "stand_in.h"

#include <dlfcn.h>
#include <string.h>

struct stand_in stand_in;

static PFN_vkGetInstanceProcAddr find_real;
static VkInstance real_instance;

#define REAL(name) ((PFN_vk##name)find_real(real_instance, "vk" #name))

enum { MAY_LACK_MEMORY, MAY_LOSE_DEVICE };

static bool fails(const char *call, int kind)
{
    bool loses = stand_in.failure == VK_ERROR_DEVICE_LOST;
    if (loses && kind != MAY_LOSE_DEVICE)
        return false;
    if (stand_in.countdown && !--stand_in.countdown) {
        stand_in.failed_call = call;
        return true;
    }
    return loses && stand_in.failed_call;
}

/* ---- Calls that only fail, and objects that are counted ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FALLIBLE(name, kind, parameters, arguments)                          \
    static VkResult name parameters                                          \
    {                                                                        \
        return fails(#name, kind) ? stand_in.failure : REAL(name) arguments; \
    }

#define COUNTED(kind, count)                                                               \
    static VkResult Create##kind(VkDevice device, const Vk##kind##CreateInfo *info,        \
                                 const VkAllocationCallbacks *allocator, Vk##kind *object) \
    {                                                                                      \
        if (fails("Create" #kind, MAY_LACK_MEMORY))                                        \
            return stand_in.failure;                                                       \
        stand_in.count++;                                                                  \
        return REAL(Create##kind)(device, info, allocator, object);                        \
    }                                                                                      \
    DESTRUCTOR(Destroy##kind, Vk##kind, count)

#define DESTRUCTOR(name, type, count)                                                      \
    static void name(VkDevice device, type object, const VkAllocationCallbacks *allocator) \
    {                                                                                      \
        stand_in.count -= object != VK_NULL_HANDLE;                                        \
        REAL(name)(device, object, allocator);                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
FALLIBLE(CreateDevice, MAY_LOSE_DEVICE,
         (VkPhysicalDevice a, const VkDeviceCreateInfo *b, const VkAllocationCallbacks *c, VkDevice *d), (a, b, c, d))
FALLIBLE(QueueSubmit, MAY_LOSE_DEVICE, (VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d), (a, b, c, d))
FALLIBLE(GetQueryPoolResults, MAY_LOSE_DEVICE,
         (VkDevice a, VkQueryPool b, uint32_t c, uint32_t d, size_t e, void *f, VkDeviceSize g, VkFlags h),
         (a, b, c, d, e, f, g, h))
FALLIBLE(CreatePipelineLayout, MAY_LACK_MEMORY,
         (VkDevice a, const VkPipelineLayoutCreateInfo *b, const VkAllocationCallbacks *c, VkPipelineLayout *d),
         (a, b, c, d))
FALLIBLE(BindBufferMemory, MAY_LACK_MEMORY, (VkDevice a, VkBuffer b, VkDeviceMemory c, VkDeviceSize d), (a, b, c, d))
FALLIBLE(MapMemory, MAY_LACK_MEMORY,
         (VkDevice a, VkDeviceMemory b, VkDeviceSize c, VkDeviceSize d, VkFlags e, void **f), (a, b, c, d, e, f))
FALLIBLE(AllocateCommandBuffers, MAY_LACK_MEMORY,
         (VkDevice a, const VkCommandBufferAllocateInfo *b, VkCommandBuffer *c), (a, b, c))
FALLIBLE(ResetCommandPool, MAY_LACK_MEMORY, (VkDevice a, VkCommandPool b, VkFlags c), (a, b, c))
FALLIBLE(BeginCommandBuffer, MAY_LACK_MEMORY, (VkCommandBuffer a, const VkCommandBufferBeginInfo *b), (a, b))
FALLIBLE(EndCommandBuffer, MAY_LACK_MEMORY, (VkCommandBuffer a), (a))
FALLIBLE(ResetFences, MAY_LACK_MEMORY, (VkDevice a, uint32_t b, const VkFence *c), (a, b, c))

COUNTED(Buffer, allocation_count)
COUNTED(ShaderModule, object_count)
COUNTED(CommandPool, object_count)
COUNTED(Fence, object_count)
COUNTED(QueryPool, object_count)
DESTRUCTOR(FreeMemory, VkDeviceMemory, allocation_count)
DESTRUCTOR(DestroyPipeline, VkPipeline, object_count)
DESTRUCTOR(DestroyPipelineCache, VkPipelineCache, object_count)

/* A lost device has stopped working, but a wait that lacks memory returns while the work goes on. */
static VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout)
/* clang-format on */
{
    bool has_failed = fails("WaitForFences", MAY_LOSE_DEVICE);
    if (has_failed && stand_in.failure != VK_ERROR_DEVICE_LOST)
        return stand_in.failure;
    VkResult result = REAL(WaitForFences)(device, count, fences, all, timeout);
    return has_failed ? stand_in.failure : result;
}

/* ---- Pipelines. Lavapipe puts nothing in a cache, so this does. ---- */

static const char cached_code[64] = "what a driver would have compiled";

static VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkPipelineCache *cache)
{
    if (fails("CreatePipelineCache", MAY_LACK_MEMORY))
        return stand_in.failure;
    stand_in.object_count++;
    stand_in.cache_hits += info->initialDataSize == sizeof cached_code &&
                           !memcmp(info->pInitialData, cached_code, sizeof cached_code);
    return REAL(CreatePipelineCache)(device, &(VkPipelineCacheCreateInfo){.sType = info->sType}, allocator,
                                     cache);
}

static VkResult GetPipelineCacheData(VkDevice device, VkPipelineCache cache, size_t *size, void *data)
{
    if (fails("GetPipelineCacheData", MAY_LACK_MEMORY))
        return stand_in.failure;
    if (data)
        memcpy(data, cached_code, *size);
    *size = sizeof cached_code;
    return VK_SUCCESS;
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const VkComputePipelineCreateInfo *infos,
                                       const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    if (fails("CreateComputePipelines", MAY_LACK_MEMORY))
        return stand_in.failure;
    if (stand_in.rejects_pipelines)
        return VK_ERROR_UNKNOWN;
    stand_in.object_count += (int)count;
    return REAL(CreateComputePipelines)(device, cache, count, infos, allocator, pipelines);
}

/* ---- Disguises ---- */

static const void *find_link(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                               const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    if (fails("AllocateMemory", MAY_LACK_MEMORY))
        return stand_in.failure;
    if (stand_in.refuses_imports && find_link(info, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT))
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    VkMemoryAllocateInfo real = *info;
    real.memoryTypeIndex = 0;
    stand_in.last_type = info->memoryTypeIndex;
    stand_in.allocation_count++;
    return REAL(AllocateMemory)(device, &real, allocator, memory);
}

static void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs)
{
    REAL(GetBufferMemoryRequirements)(device, buffer, needs);
    if (stand_in.is_discrete)
        needs->memoryTypeBits = (1U << TYPE_COUNT) - 1;
}

static void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
                                              VkPhysicalDeviceMemoryProperties *memory)
{
    enum {
        LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
        MAPPABLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    };
    static const VkPhysicalDeviceMemoryProperties discrete = {
        .memoryTypeCount = TYPE_COUNT,
        .memoryTypes = {[TYPE_OF_DEVICE] = {LOCAL, 1},
                        [TYPE_OF_HOST] = {MAPPABLE | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 0},
                        [TYPE_OF_WINDOW] = {LOCAL | MAPPABLE, 2}},
        .memoryHeapCount = 3,
        .memoryHeaps = {{2U << 30, 0},
                        {1 << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
                        {256 << 20, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}},
    };
    REAL(GetPhysicalDeviceMemoryProperties)(physical, memory);
    if (stand_in.is_discrete)
        *memory = discrete;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
    REAL(GetPhysicalDeviceProperties)(physical, properties);
    if (stand_in.is_discrete)
        properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    if (stand_in.edit_properties)
        stand_in.edit_properties(properties);
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *features)
{
    REAL(GetPhysicalDeviceFeatures2)(physical, features);
    VkPhysicalDeviceVulkan12Features *features12 =
        (void *)find_link(features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    if (features12 && stand_in.lacks_addresses)
        features12->bufferDeviceAddress = false;
}

/* ---- The entry point ---- */

/* clang-format off */
#define REPLACED(X)                                                                                        \
    X(CreateDevice) X(QueueSubmit) X(GetQueryPoolResults) X(CreatePipelineLayout) X(BindBufferMemory)      \
    X(MapMemory) X(AllocateCommandBuffers) X(ResetCommandPool) X(BeginCommandBuffer) X(EndCommandBuffer)   \
    X(ResetFences) X(CreateBuffer) X(DestroyBuffer) X(CreateShaderModule) X(DestroyShaderModule)           \
    X(CreateCommandPool) X(DestroyCommandPool) X(CreateFence) X(DestroyFence) X(CreateQueryPool)           \
    X(DestroyQueryPool) X(FreeMemory) X(DestroyPipeline) X(DestroyPipelineCache) X(WaitForFences)          \
    X(CreatePipelineCache) X(GetPipelineCacheData) X(CreateComputePipelines) X(AllocateMemory)             \
    X(GetBufferMemoryRequirements) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties)     \
    X(GetPhysicalDeviceFeatures2)
/* clang-format on */

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name);

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
    if (!find_real)
        find_real = (PFN_vkGetInstanceProcAddr)dlsym(dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL),
                                                     "vkGetInstanceProcAddr");
    if (instance)
        real_instance = instance;
#define X(function)                        \
    if (strcmp(name, "vk" #function) == 0) \
        return (PFN_vkVoidFunction)(function);
    REPLACED(X)
#undef X
    return find_real(instance, name);
}
