/* Running a command buffer on the device's one queue, which every stream and copy shares. */
#include "device/vulkan/vulkan.h"

#include <time.h>

enum { WAIT_ATTEMPTS = 1000 };

static VkResult create_objects(struct vulkan_device *device, struct submission *submission)
{
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                         .queueFamilyIndex = device->facts.queue_family};
    struct submission made;
    VkResult result = vk.CreateCommandPool(device->handle, &pool_info, NULL, &made.pool);
    if (result)
        return result;
    VkCommandBufferAllocateInfo buffer_info = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = made.pool,
        .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY, .commandBufferCount = 1};
    VkFenceCreateInfo fence_info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if ((result = vk.AllocateCommandBuffers(device->handle, &buffer_info, &made.commands)) ||
        (result = vk.CreateFence(device->handle, &fence_info, NULL, &made.fence)))
        vk.DestroyCommandPool(device->handle, made.pool, NULL);
    else
        *submission = made;
    return result;
}

VkResult submission_begin(struct vulkan_device *device, struct submission *submission)
{
    VkResult result = submission->pool ? vk.ResetCommandPool(device->handle, submission->pool, 0)
                                       : create_objects(device, submission);
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return result ? result : vk.BeginCommandBuffer(submission->commands, &info);
}

static VkResult submit(struct vulkan_device *device, const struct submission *submission)
{
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &submission->commands};
    pthread_mutex_lock(&device->queue_lock);
    VkResult result = vk.QueueSubmit(device->queue, 1, &info, submission->fence);
    /* A lack of memory leaves everything as it was. After any other failure, the work counts as pending. */
    if (result && !vulkan_lacks_memory(result))
        vk.QueueWaitIdle(device->queue);
    pthread_mutex_unlock(&device->queue_lock);
    return result;
}

/* If only the wait lacks memory, the work goes on, and what it uses must stay. On a lost device it ends. */
static VkResult wait_for(struct vulkan_device *device, VkFence fence)
{
    for (unsigned failures = 0; failures < WAIT_ATTEMPTS;) {
        VkResult result = vk.WaitForFences(device->handle, 1, &fence, true, UINT64_MAX);
        if (vulkan_lacks_memory(result)) {
            failures++;
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        } else if (result != VK_TIMEOUT) {
            return result;
        }
    }
    return VK_ERROR_DEVICE_LOST;
}

VkResult submission_run(struct vulkan_device *device, struct submission *submission)
{
    /* A fence alone does not bring writes to the host. The other direction is part of every submission. */
    VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT};
    vk.CmdPipelineBarrier(submission->commands,
                          VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                          VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    VkResult result = vk.EndCommandBuffer(submission->commands);
    if (!result)
        result = vk.ResetFences(device->handle, 1, &submission->fence);
    if (!result)
        result = submit(device, submission);
    return result ? result : wait_for(device, submission->fence);
}

void submission_free(struct vulkan_device *device, struct submission *submission)
{
    vk.DestroyFence(device->handle, submission->fence, NULL);
    vk.DestroyCommandPool(device->handle, submission->pool, NULL);
}
