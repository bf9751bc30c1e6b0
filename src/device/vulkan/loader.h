/* The system's Vulkan loader, which is opened only when its devices are asked for. */
#pragma once

#include "base/text.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define VULKAN_FUNCTIONS(X)                      \
    X(EnumeratePhysicalDevices)                  \
    X(EnumerateDeviceExtensionProperties)        \
    X(GetPhysicalDeviceProperties)               \
    X(GetPhysicalDeviceProperties2)              \
    X(GetPhysicalDeviceFeatures2)                \
    X(GetPhysicalDeviceMemoryProperties)         \
    X(GetPhysicalDeviceQueueFamilyProperties)    \
    X(GetPhysicalDeviceExternalBufferProperties) \
    X(CreateDevice)                              \
    X(DestroyDevice)                             \
    X(GetDeviceQueue)                            \
    X(QueueSubmit)                               \
    X(QueueWaitIdle)                             \
    X(AllocateMemory)                            \
    X(FreeMemory)                                \
    X(MapMemory)                                 \
    X(CreateBuffer)                              \
    X(DestroyBuffer)                             \
    X(GetBufferMemoryRequirements)               \
    X(BindBufferMemory)                          \
    X(GetBufferDeviceAddress)                    \
    X(CreateShaderModule)                        \
    X(DestroyShaderModule)                       \
    X(CreatePipelineLayout)                      \
    X(CreatePipelineCache)                       \
    X(DestroyPipelineCache)                      \
    X(GetPipelineCacheData)                      \
    X(CreateComputePipelines)                    \
    X(DestroyPipeline)                           \
    X(CreateCommandPool)                         \
    X(DestroyCommandPool)                        \
    X(ResetCommandPool)                          \
    X(AllocateCommandBuffers)                    \
    X(BeginCommandBuffer)                        \
    X(EndCommandBuffer)                          \
    X(CreateFence)                               \
    X(DestroyFence)                              \
    X(ResetFences)                               \
    X(WaitForFences)                             \
    X(CreateQueryPool)                           \
    X(DestroyQueryPool)                          \
    X(GetQueryPoolResults)                       \
    X(CmdBindPipeline)                           \
    X(CmdPushConstants)                          \
    X(CmdDispatch)                               \
    X(CmdCopyBuffer)                             \
    X(CmdPipelineBarrier)                        \
    X(CmdResetQueryPool)                         \
    X(CmdWriteTimestamp)

struct vulkan_functions {
#define X(name) PFN_vk##name name; /* NOLINT(bugprone-macro-parentheses) */
    VULKAN_FUNCTIONS(X)
#undef X
    PFN_vkGetMemoryHostPointerPropertiesEXT GetMemoryHostPointerPropertiesEXT; /* may be NULL */
};

/* Fixed once the loader is open. They serve every device. */
extern struct vulkan_functions vk;

/* The process's one instance, or NULL with a reason. */
VkInstance vulkan_open_loader(struct text *why);

/* Brackets every later use of the driver. A driver cannot be used in the child of a fork, which lacks its
 * threads, nor once the process has begun to exit and run its destructors; then this is false. */
bool vulkan_enter(void);
void vulkan_leave(void);

/* Why vulkan_enter refuses. */
const char *vulkan_refusal(void);

const char *vulkan_result_text(VkResult result);

static inline bool vulkan_lacks_memory(VkResult result)
{
    return result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
           result == VK_ERROR_TOO_MANY_OBJECTS || result == VK_ERROR_MEMORY_MAP_FAILED;
}

/* Puts a structure into the pNext chain of another. */
static inline void vulkan_chain(void *head, void *link)
{
    const size_t next_at = offsetof(VkBaseOutStructure, pNext);
    __builtin_memcpy((char *)link + next_at, (char *)head + next_at, sizeof link);
    __builtin_memcpy((char *)head + next_at, (const void *)&link, sizeof link);
}
