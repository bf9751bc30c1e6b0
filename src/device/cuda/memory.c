/* The device's view of the host's memory: that memory itself where it can be, and otherwise a copy. */
#include "device/cuda/device.h"

#include <string.h>

/* The driver's allocations have it, and a copy starts as far past it as its original does. */
enum { ALIGNMENT = 256 };

cu_result cuda_map(struct cuda_mapping *mapping, size_t size)
{
    void *memory;
    cu_result result = cu.allocate_host(&memory, size, CU_ALLOCATE_MAPPED);
    if (result)
        return result;
    *mapping = (struct cuda_mapping){.memory = memory, .size = size};
    if ((result = cu.address_of_host(&mapping->address, memory, 0)))
        cuda_unmap(mapping);
    return result;
}

void cuda_unmap(struct cuda_mapping *mapping)
{
    if (mapping->memory)
        cu.release_host(mapping->memory);
    *mapping = (struct cuda_mapping){0};
}

/* The driver refuses a range that is read-only, or that overlaps one that it has already. */
static bool share(void *memory, size_t size, struct gpu_block *block)
{
    cu_address address;
    if (cu.register_host(memory, size, CU_REGISTER_MAPPED))
        return false;
    if (cu.address_of_host(&address, memory, 0)) {
        cu.unregister_host(memory);
        return false;
    }
    *block = (struct gpu_block){.address = address, .is_shared = true, .handle = memory};
    return true;
}

/* An integrated device's copy is the host's memory too, and `handle` is where the host has it. */
static cu_result make_copy(const struct cuda_device *device, size_t lead, size_t size,
                           struct gpu_block *block)
{
    struct cuda_mapping copy = {0};
    if (size > SIZE_MAX - lead)
        return CU_NO_MEMORY;
    cu_result result = device->sharing == CUDA_REGISTERS ? cuda_map(&copy, lead + size)
                                                         : cu.allocate(&copy.address, lead + size);
    if (!result)
        *block = (struct gpu_block){.address = copy.address + lead,
                                    .handle = copy.memory ? (char *)copy.memory + lead : NULL};
    return result;
}

enum hyrt_status cuda_attach(const struct hyrt_agent *agent, void *memory, size_t size,
                             struct gpu_block *block)
{
    struct cuda_device *device = cuda_device_of(agent);
    if (device->sharing == CUDA_PAGE_TABLES) {
        *block = (struct gpu_block){.address = (uintptr_t)memory, .is_shared = true};
        return HYRT_OK;
    }
    cu_result result = cuda_enter(device);
    if (result)
        return cuda_status(result, NULL);
    if (device->sharing == CUDA_COPIES || !share(memory, size, block))
        result = make_copy(device, (uintptr_t)memory % ALIGNMENT, size, block);
    cuda_leave();
    return cuda_status(result, NULL);
}

void cuda_detach(const struct hyrt_agent *agent, struct gpu_block *block)
{
    struct cuda_device *device = cuda_device_of(agent);
    if (device->sharing == CUDA_PAGE_TABLES || cuda_enter(device))
        return;
    if (block->is_shared)
        cu.unregister_host(block->handle);
    else if (block->handle)
        cu.release_host((char *)block->handle - block->address % ALIGNMENT);
    else
        cu.release(block->address - block->address % ALIGNMENT);
    cuda_leave();
}

/* One of `to` and `from` is NULL. Even cuMemcpyHtoD may return early, so this waits for a stream instead. */
static enum hyrt_status copy(struct cuda_device *device, cu_address address, void *to, const void *from,
                             size_t size)
{
    cu_result result = cuda_enter(device);
    if (result)
        return cuda_status(result, NULL);
    result =
        to ? cu.download(to, address, size, device->copies) : cu.upload(address, from, size, device->copies);
    if (!result)
        result = cu.wait_for_stream(device->copies);
    cuda_leave();
    return cuda_status(result, NULL);
}

enum hyrt_status cuda_upload(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                             const void *from, size_t size)
{
    if (!block->handle)
        return copy(cuda_device_of(agent), block->address + offset, NULL, from, size);
    memcpy((char *)block->handle + offset, from, size);
    return HYRT_OK;
}

enum hyrt_status cuda_download(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                               void *to, size_t size)
{
    if (!block->handle)
        return copy(cuda_device_of(agent), block->address + offset, to, NULL, size);
    memcpy(to, (const char *)block->handle + offset, size);
    return HYRT_OK;
}
