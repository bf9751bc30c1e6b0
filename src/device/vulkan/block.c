/* The device's view of the host's memory: that memory itself, or a copy that is mapped or filled in stages.
 */
#include "device/vulkan/vulkan.h"

#include <stdlib.h>
#include <string.h>

enum { STAGING_SIZE = 4 << 20 };

static VkResult place(struct vulkan_device *device, void *memory, size_t size, struct span *span,
                      struct gpu_block *block)
{
    if (span_import(device, memory, size, span)) {
        *block = (struct gpu_block){span->address, true, span};
        return VK_SUCCESS;
    }
    if (device->agent.features & HYRT_HOST_ADDRESSES || size > device->facts.max_slab_size)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    /* A copy is aligned as the original is. */
    size_t skew = (uintptr_t)memory % SPAN_ALIGNMENT;
    VkResult result = span_allocate(device, MEMORY_FOR_BLOCKS, skew + size, span);
    if (!result)
        *block = (struct gpu_block){span->address + skew, false, span};
    return result;
}

enum hyrt_status vulkan_attach(const struct hyrt_agent *agent, void *memory, size_t size,
                               struct gpu_block *block)
{
    struct vulkan_device *device = vulkan_device_of(agent);
    enum hyrt_status status = vulkan_begin(device, NULL);
    if (status)
        return status;
    struct span *span = malloc(sizeof *span);
    VkResult result = span ? place(device, memory, size, span, block) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result)
        free(span);
    vulkan_leave();
    return vulkan_status(device, result, NULL);
}

void vulkan_detach(const struct hyrt_agent *agent, struct gpu_block *block)
{
    if (vulkan_enter()) {
        span_free(vulkan_device_of(agent), block->handle);
        vulkan_leave();
    }
    free(block->handle);
}

/* One of `from` and `to` is NULL, and stands for the slab. */
struct transfer {
    const struct slab *slab;
    uint64_t offset;
    const char *from;
    char *to;
    size_t size;
};

static VkResult stage_part(struct vulkan_device *device, const struct transfer *transfer, size_t done)
{
    const struct span *staging = &device->staging;
    size_t size = MIN(transfer->size - done, STAGING_SIZE);
    VkResult result = submission_begin(device, &device->transfer);
    if (result)
        return result;
    if (transfer->from) {
        memcpy(span_memory(staging), transfer->from + done, size);
        vk.CmdCopyBuffer(device->transfer.commands, staging->slab->buffer, transfer->slab->buffer, 1,
                         &(VkBufferCopy){span_offset(staging), transfer->offset + done, size});
    } else {
        vk.CmdCopyBuffer(device->transfer.commands, transfer->slab->buffer, staging->slab->buffer, 1,
                         &(VkBufferCopy){transfer->offset + done, span_offset(staging), size});
    }
    result = submission_run(device, &device->transfer);
    if (!result && transfer->to)
        memcpy(transfer->to + done, span_memory(staging), size);
    return result;
}

static VkResult stage(struct vulkan_device *device, const struct transfer *transfer)
{
    VkResult result = VK_SUCCESS;
    pthread_mutex_lock(&device->staging_lock);
    if (!device->staging.slab)
        result = span_allocate(device, MEMORY_FOR_STAGING, STAGING_SIZE, &device->staging);
    for (size_t done = 0; !result && done < transfer->size; done += STAGING_SIZE)
        result = stage_part(device, transfer, done);
    pthread_mutex_unlock(&device->staging_lock);
    return result;
}

static enum hyrt_status copy(const struct hyrt_agent *agent, const struct gpu_block *block,
                             struct transfer transfer)
{
    struct vulkan_device *device = vulkan_device_of(agent);
    enum hyrt_status status = vulkan_begin(device, NULL);
    if (status)
        return status;
    const struct slab *slab = transfer.slab = ((const struct span *)block->handle)->slab;
    transfer.offset += block->address - slab->address;
    /* The host reads uncached memory far more slowly than the device copies it. */
    if (slab->mapped && transfer.from)
        memcpy(slab->mapped + transfer.offset, transfer.from, transfer.size);
    else if (slab->mapped && slab->is_cached && transfer.to)
        memcpy(transfer.to, slab->mapped + transfer.offset, transfer.size);
    else
        status = vulkan_status(device, stage(device, &transfer), NULL);
    vulkan_leave();
    return status;
}

enum hyrt_status vulkan_upload(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                               const void *from, size_t size)
{
    return copy(agent, block, (struct transfer){.offset = offset, .from = from, .size = size});
}

enum hyrt_status vulkan_download(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                                 void *to, size_t size)
{
    return copy(agent, block, (struct transfer){.offset = offset, .to = to, .size = size});
}
