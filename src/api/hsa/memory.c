/* Regions and allocations. All memory is the host's. What is allocated or registered is published, so that
 * GPUs can reach it. */
#include "api/hsa/face.h"

static const struct region {
    hsa_region_segment_t segment;
    uint32_t flags;
} regions[] = {
    {HSA_REGION_SEGMENT_GLOBAL, HSA_REGION_GLOBAL_FLAG_KERNARG | HSA_REGION_GLOBAL_FLAG_FINE_GRAINED},
    {HSA_REGION_SEGMENT_GLOBAL, HSA_REGION_GLOBAL_FLAG_COARSE_GRAINED},
    {HSA_REGION_SEGMENT_READONLY, 0},
    {HSA_REGION_SEGMENT_GROUP, 0},
    {HSA_REGION_SEGMENT_PRIVATE, 0},
};

static void release_buffer(void *buffer)
{
    hyrt_buffer_release(buffer);
}

static const struct handle_kind allocation_kind = {.destroy = release_buffer},
                                registration_kind = {.destroy = release_buffer};

/* A region's handle lies inside its agent. */
static hsa_region_t region_handle(const struct hyrt_agent *agent, size_t index)
{
    return (hsa_region_t){(uintptr_t)agent + 1 + index};
}

static const struct hyrt_agent *agent_of(hsa_region_t region)
{
    size_t i = 0;
    while (agent_at(i) && region.handle - region_handle(agent_at(i), 0).handle >= COUNT_OF(regions))
        i++;
    return agent_at(i);
}

static const struct region *find_region(hsa_region_t region)
{
    const struct hyrt_agent *agent = agent_of(region);
    return agent ? &regions[region.handle - region_handle(agent, 0).handle] : NULL;
}

bool region_allows_allocation(hsa_region_t region)
{
    const struct region *found = find_region(region);
    return found &&
           (found->segment == HSA_REGION_SEGMENT_GLOBAL || found->segment == HSA_REGION_SEGMENT_READONLY);
}

static size_t region_size(const struct hyrt_agent *agent, const struct region *region)
{
    switch (region->segment) {
    case HSA_REGION_SEGMENT_GROUP: return agent->max_group_size;
    case HSA_REGION_SEGMENT_PRIVATE: return agent->max_private_size;
    default: return agent->memory_size;
    }
}

hsa_status_t hsa_region_get_info(hsa_region_t region, hsa_region_info_t attribute, void *value)
{
    REQUIRE_INIT();
    const struct region *found = find_region(region);
    REQUIRE(found, INVALID_REGION);
    REQUIRE(value, INVALID_ARGUMENT);
    const struct hyrt_agent *agent = agent_of(region);
    switch (attribute) {
    case HSA_REGION_INFO_SEGMENT: return ANSWER(value, hsa_region_segment_t, found->segment);
    case HSA_REGION_INFO_GLOBAL_FLAGS: return ANSWER(value, uint32_t, found->flags);
    case HSA_REGION_INFO_SIZE: return ANSWER(value, size_t, region_size(agent, found));
    case HSA_REGION_INFO_ALLOC_MAX_SIZE:
        return ANSWER(value, size_t, MIN(region_size(agent, found), agent->max_buffer_size));
    case HSA_REGION_INFO_ALLOC_MAX_PRIVATE_WORKGROUP_SIZE:
        return ANSWER(value, uint32_t,
                      (uint32_t)MIN((uint64_t)agent->max_private_size * max_group_items(agent), UINT32_MAX));
    case HSA_REGION_INFO_RUNTIME_ALLOC_ALLOWED: return ANSWER(value, bool, region_allows_allocation(region));
    case HSA_REGION_INFO_RUNTIME_ALLOC_GRANULE:
    case HSA_REGION_INFO_RUNTIME_ALLOC_ALIGNMENT: return ANSWER(value, size_t, ALLOCATION_ALIGNMENT);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_agent_iterate_regions(hsa_agent_t agent,
                                       hsa_status_t (*callback)(hsa_region_t region, void *data), void *data)
{
    FIND_AGENT(found, agent);
    REQUIRE(callback, INVALID_ARGUMENT);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (size_t i = 0; !status && i < COUNT_OF(regions); i++)
        status = callback(region_handle(found, i), data);
    return status;
}

hsa_status_t hsa_memory_allocate(hsa_region_t region, size_t size, void **ptr)
{
    REQUIRE_INIT();
    REQUIRE(ptr && size, INVALID_ARGUMENT);
    const struct region *found = find_region(region);
    REQUIRE(found, INVALID_REGION);
    REQUIRE(region_allows_allocation(region) && size <= agent_of(region)->max_buffer_size,
            INVALID_ALLOCATION);

    struct hyrt_buffer *buffer = hyrt_buffer_publish(hyrt_buffer_create(
        round_up(size, ALLOCATION_ALIGNMENT) + ALLOCATION_ALIGNMENT - HYRT_BUFFER_ALIGNMENT));
    REQUIRE(buffer, OUT_OF_RESOURCES);
    char *memory = hyrt_buffer_memory(buffer);
    memory += -(uintptr_t)memory % ALLOCATION_ALIGNMENT;
    if (!handle_add(&allocation_kind, (uintptr_t)memory, buffer)) {
        hyrt_buffer_release(buffer);
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    *ptr = memory;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_free(void *ptr)
{
    REQUIRE_INIT();
    REQUIRE(!ptr || handle_destroy(&allocation_kind, (uintptr_t)ptr), INVALID_ARGUMENT);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_copy(void *dst, const void *src, size_t size)
{
    REQUIRE_INIT();
    REQUIRE(dst && src, INVALID_ARGUMENT);
    memmove(dst, src, size);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_assign_agent(void *ptr, hsa_agent_t agent, hsa_access_permission_t access)
{
    REQUIRE_INIT();
    REQUIRE(ptr && access >= HSA_ACCESS_PERMISSION_RO && access <= HSA_ACCESS_PERMISSION_RW,
            INVALID_ARGUMENT);
    REQUIRE(is_agent(agent), INVALID_AGENT);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_register(void *ptr, size_t size)
{
    REQUIRE_INIT();
    REQUIRE(size || !ptr, INVALID_ARGUMENT);
    if (!ptr)
        return HSA_STATUS_SUCCESS;
    struct hyrt_buffer *buffer = hyrt_buffer_publish(hyrt_buffer_wrap(ptr, size));
    if (buffer && handle_add(&registration_kind, (uintptr_t)ptr, buffer))
        return HSA_STATUS_SUCCESS;
    hyrt_buffer_release(buffer);
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

hsa_status_t hsa_memory_deregister(void *ptr, size_t size)
{
    (void)size;
    REQUIRE_INIT();
    handle_destroy(&registration_kind, (uintptr_t)ptr);
    return HSA_STATUS_SUCCESS;
}
