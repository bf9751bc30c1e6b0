/* Device memory. A driver may allow as few as 4,096 allocations, and each slows every submission, so small
 * spans share slabs. */
#include "device/vulkan/vulkan.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    MAPPABLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    PREFERENCE_COUNT = 3,
    NO_TYPE = VK_MAX_MEMORY_TYPES,
};

static const struct {
    uint32_t pooled_size; /* of a slab that spans of up to a quarter of it share */
    VkMemoryPropertyFlags preferences[PREFERENCE_COUNT];
} uses[MEMORY_USE_COUNT] = {
    [MEMORY_FOR_BLOCKS] = {16 << 20, {MAPPABLE | CACHED, MAPPABLE, LOCAL}},
    [MEMORY_FOR_LAUNCHES] = {1 << 20, {MAPPABLE | LOCAL, MAPPABLE, MAPPABLE}},
    [MEMORY_FOR_STAGING] = {0, {MAPPABLE | CACHED, MAPPABLE, MAPPABLE}},
};

/* ---- Slabs ---- */

/* Types with other properties, such as protected ones, need features that are not enabled. */
static uint32_t find_type(const struct vulkan_facts *facts, const VkMemoryRequirements *needs,
                          VkMemoryPropertyFlags wanted)
{
    for (uint32_t i = 0; i < facts->memory.memoryTypeCount; i++) {
        VkMemoryType type = facts->memory.memoryTypes[i];
        if (needs->memoryTypeBits >> i & 1 && (type.propertyFlags & wanted) == wanted &&
            !(type.propertyFlags & ~(LOCAL | MAPPABLE | CACHED)) &&
            needs->size <= facts->memory.memoryHeaps[type.heapIndex].size)
            return i;
    }
    return NO_TYPE;
}

static uint32_t choose_type(const struct vulkan_facts *facts, enum memory_use use, VkMemoryRequirements needs)
{
    /* Not the small window that the host may have on a discrete GPU's memory. */
    for (uint32_t i = 0; use == MEMORY_FOR_BLOCKS && i < facts->memory.memoryTypeCount; i++)
        if (facts->memory.memoryTypes[i].heapIndex != facts->main_heap)
            needs.memoryTypeBits &= ~(1U << i);
    uint32_t type = NO_TYPE;
    unsigned choice = use == MEMORY_FOR_BLOCKS && !facts->maps_blocks ? PREFERENCE_COUNT - 1 : 0;
    while (type == NO_TYPE && choice < PREFERENCE_COUNT)
        type = find_type(facts, &needs, uses[use].preferences[choice++]);
    return type;
}

static void destroy_slab(struct vulkan_device *device, struct slab *slab)
{
    vk.DestroyBuffer(device->handle, slab->buffer, NULL);
    vk.FreeMemory(device->handle, slab->memory, NULL);
    holes_free(&slab->holes);
    free(slab);
    device->slab_count--;
}

/* It has a buffer, but no memory yet. */
static VkResult begin_slab(struct vulkan_device *device, uint64_t size, const void *extension,
                           struct slab **made, VkMemoryRequirements *needs)
{
    struct slab *slab = *made = calloc(1, sizeof *slab);
    if (!slab)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (++device->slab_count > device->facts.properties.limits.maxMemoryAllocationCount)
        return VK_ERROR_TOO_MANY_OBJECTS;
    if (size > device->facts.max_slab_size)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, extension, .size = size,
                               .usage = SLAB_USAGE};
    VkBuffer buffer;
    VkResult result = vk.CreateBuffer(device->handle, &info, NULL, &buffer);
    if (result)
        return result;
    slab->buffer = buffer;
    vk.GetBufferMemoryRequirements(device->handle, buffer, needs);
    return VK_SUCCESS;
}

static VkResult give_memory(struct vulkan_device *device, struct slab *slab, uint64_t size, uint32_t type,
                            const void *extension)
{
    if (type == NO_TYPE)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, extension,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, size, type};
    VkDeviceMemory memory;
    VkResult result = vk.AllocateMemory(device->handle, &info, NULL, &memory);
    if (result)
        return result;
    slab->memory = memory;
    if ((result = vk.BindBufferMemory(device->handle, slab->buffer, memory, 0)))
        return result;
    VkBufferDeviceAddressInfo which = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = slab->buffer};
    slab->address = vk.GetBufferDeviceAddress(device->handle, &which);
    return VK_SUCCESS;
}

static VkResult map_if_useful(struct vulkan_device *device, enum memory_use use, uint32_t type,
                              struct slab *slab)
{
    VkMemoryPropertyFlags flags = device->facts.memory.memoryTypes[type].propertyFlags;
    if ((flags & MAPPABLE) != MAPPABLE || (use == MEMORY_FOR_BLOCKS && !device->facts.maps_blocks))
        return VK_SUCCESS;
    void *mapped = NULL;
    VkResult result = vk.MapMemory(device->handle, slab->memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    slab->mapped = mapped;
    slab->is_cached = flags & CACHED;
    return result;
}

/* A slab with `room` aligned bytes, from which the span is taken. */
static VkResult take_from_new_slab(struct vulkan_device *device, enum memory_use use, uint64_t room,
                                   struct span *span)
{
    struct slab *slab;
    VkMemoryRequirements needs = {0};
    VkResult result = begin_slab(device, room + SPAN_ALIGNMENT, NULL, &slab, &needs);
    uint32_t type = choose_type(&device->facts, use, needs);
    if (!result)
        result = give_memory(device, slab, needs.size, type, NULL);
    if (!result)
        result = map_if_useful(device, use, type, slab);
    if (!result) {
        uint64_t start = round_up(slab->address, SPAN_ALIGNMENT);
        if (!holes_start(&slab->holes, (struct hole){start, start + room}) ||
            !holes_take(&slab->holes, span->size, &span->address))
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    if (result && slab)
        destroy_slab(device, slab);
    span->slab = result ? NULL : slab;
    return result;
}

/* ---- Spans ---- */

static VkResult take_from_pool(struct vulkan_device *device, enum memory_use use, struct span *span)
{
    for (span->slab = device->pools[use]; span->slab; span->slab = span->slab->next)
        if (holes_take(&span->slab->holes, span->size, &span->address))
            return VK_SUCCESS;
    VkResult result = take_from_new_slab(device, use, uses[use].pooled_size, span);
    if (!result) {
        span->slab->is_pooled = true;
        span->slab->next = device->pools[use];
        device->pools[use] = span->slab;
    }
    return result;
}

/* Destroys the empty slabs of each pool but for `spared`. True if there were any. */
static bool trim_pools(struct vulkan_device *device, unsigned spared)
{
    bool has_trimmed = false;
    for (unsigned use = 0; use < MEMORY_USE_COUNT; use++) {
        unsigned empty_count = 0;
        for (struct slab **link = &device->pools[use], *slab; (slab = *link);) {
            if (!slab->holes.taken_count && ++empty_count > spared) {
                *link = slab->next;
                destroy_slab(device, slab);
                has_trimmed = true;
            } else {
                link = &slab->next;
            }
        }
    }
    return has_trimmed;
}

VkResult span_allocate(struct vulkan_device *device, enum memory_use use, uint64_t size, struct span *span)
{
    *span = (struct span){0};
    if (size > device->facts.max_slab_size)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    span->size = round_up(size, SPAN_ALIGNMENT);
    bool is_small = span->size <= uses[use].pooled_size / 4;
    pthread_mutex_lock(&device->memory_lock);
    VkResult result =
        is_small ? take_from_pool(device, use, span) : take_from_new_slab(device, use, span->size, span);
    /* The last of the memory may still hold a slab of just this size. */
    if (vulkan_lacks_memory(result) && (trim_pools(device, 0) || is_small))
        result = take_from_new_slab(device, use, span->size, span);
    pthread_mutex_unlock(&device->memory_lock);
    return result;
}

/* Whole units of the device's alignment are imported, so neighbours may overlap. Vulkan allows that, and
 * allows a driver to refuse it. */
bool span_import(struct vulkan_device *device, void *memory, size_t size, struct span *span)
{
    const struct vulkan_facts *facts = &device->facts;
    uint64_t unit = facts->import_alignment;
    if (!unit || size > facts->max_slab_size ||
        device->slab_count >= facts->properties.limits.maxMemoryAllocationCount / 2)
        return false;
    size_t before = (uintptr_t)memory % unit, whole_size = round_up(before + size, unit);
    /* What lies outside the range's own pages may not be mapped. */
    size_t page = (size_t)getpagesize();
    if (before >= page || whole_size > round_up(before + size, page))
        return false;

    VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                 .handleTypes = HOST_ALLOCATION};
    VkImportMemoryHostPointerInfoEXT import = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                               .handleType = HOST_ALLOCATION,
                                               .pHostPointer = (char *)memory - before};
    VkMemoryHostPointerPropertiesEXT allowed = {.sType =
                                                    VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    if (vk.GetMemoryHostPointerPropertiesEXT(device->handle, HOST_ALLOCATION, import.pHostPointer, &allowed))
        return false;
    struct slab *slab;
    VkMemoryRequirements needs = {0};
    bool is_imported = !begin_slab(device, whole_size, &external, &slab, &needs) && needs.size <= whole_size;
    needs.memoryTypeBits &= allowed.memoryTypeBits;
    is_imported = is_imported &&
                  !give_memory(device, slab, whole_size, find_type(facts, &needs, MAPPABLE), &import) &&
                  (slab->address - (uintptr_t)import.pHostPointer) % SPAN_ALIGNMENT == 0;
    if (is_imported)
        *span = (struct span){slab, slab->address + before, size};
    else if (slab)
        destroy_slab(device, slab);
    return is_imported;
}

void span_free(struct vulkan_device *device, const struct span *span)
{
    if (!span->slab->is_pooled) {
        destroy_slab(device, span->slab);
        return;
    }
    pthread_mutex_lock(&device->memory_lock);
    holes_give_back(&span->slab->holes, span->address, span->size);
    if (!span->slab->holes.taken_count)
        trim_pools(device, 1);
    pthread_mutex_unlock(&device->memory_lock);
}
