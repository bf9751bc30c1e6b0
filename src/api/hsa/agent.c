/* The agents, and the caches of the host's. */
#include "api/hsa/image.h"

#include <stdio.h>
#include <unistd.h>

static const struct cache {
    const char *name;
    int size_query; /* for sysconf */
} caches[] = {
    {"L1", _SC_LEVEL1_DCACHE_SIZE},
    {"L2", _SC_LEVEL2_CACHE_SIZE},
    {"L3", _SC_LEVEL3_CACHE_SIZE},
    {"L4", _SC_LEVEL4_CACHE_SIZE},
};

/* 0 if there is no such cache. */
static uint32_t cache_size(size_t index)
{
    long size = sysconf(caches[index].size_query);
    return (uint32_t)MIN(MAX(size, 0), UINT32_MAX);
}

static hsa_status_t answer_name(void *value, const char *name)
{
    char padded[64] = "";
    snprintf(padded, sizeof padded, "%s", name);
    return answer_bytes(value, padded, sizeof padded);
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    FIND_AGENT(found, agent);
    REQUIRE(value, INVALID_ARGUMENT);
    hsa_isa_t isa = isa_handle(found);
    switch (attribute) {
    case HSA_AGENT_INFO_NAME: return answer_name(value, found->name);
    case HSA_AGENT_INFO_VENDOR_NAME: return answer_name(value, found->vendor ? found->vendor : "Halyard");
    case HSA_AGENT_INFO_FEATURE: return ANSWER(value, hsa_agent_feature_t, HSA_AGENT_FEATURE_KERNEL_DISPATCH);
    case HSA_AGENT_INFO_MACHINE_MODEL: return ANSWER(value, hsa_machine_model_t, HSA_MACHINE_MODEL_LARGE);
    case HSA_AGENT_INFO_PROFILE:
        return ANSWER(value, hsa_profile_t, has_full_profile(found) ? HSA_PROFILE_FULL : HSA_PROFILE_BASE);
    case HSA_AGENT_INFO_DEFAULT_FLOAT_ROUNDING_MODE:
        return ANSWER(value, hsa_default_float_rounding_mode_t, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR);
    case HSA_AGENT_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES:
        return ANSWER(value, uint32_t,
                      HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO | HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR);
    case HSA_AGENT_INFO_FAST_F16_OPERATION:
        return hsa_isa_get_info_alt(isa, HSA_ISA_INFO_FAST_F16_OPERATION, value);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE: return ANSWER(value, uint32_t, found->wave_size);
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
        return hsa_isa_get_info_alt(isa, HSA_ISA_INFO_WORKGROUP_MAX_DIM, value);
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: return ANSWER(value, uint32_t, max_group_items(found));
    case HSA_AGENT_INFO_GRID_MAX_DIM: return hsa_isa_get_info_alt(isa, HSA_ISA_INFO_GRID_MAX_DIM, value);
    case HSA_AGENT_INFO_GRID_MAX_SIZE: return ANSWER(value, uint32_t, UINT32_MAX);
    case HSA_AGENT_INFO_FBARRIER_MAX_SIZE: return ANSWER(value, uint32_t, MAX_FBARRIERS);
    case HSA_AGENT_INFO_QUEUES_MAX: return ANSWER(value, uint32_t, MAX_QUEUES);
    case HSA_AGENT_INFO_QUEUE_MIN_SIZE: return ANSWER(value, uint32_t, MIN_QUEUE_SIZE);
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE: return ANSWER(value, uint32_t, MAX_QUEUE_SIZE);
    case HSA_AGENT_INFO_QUEUE_TYPE: return ANSWER(value, hsa_queue_type32_t, HSA_QUEUE_TYPE_MULTI);
    case HSA_AGENT_INFO_NODE: return ANSWER(value, uint32_t, 0);
    case HSA_AGENT_INFO_DEVICE:
        return ANSWER(value, hsa_device_type_t,
                      found->kind == HYRT_AGENT_GPU ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
    case HSA_AGENT_INFO_CACHE_SIZE:
        if (found->kind == HYRT_AGENT_GPU)
            return ANSWER(value, uint32_t, 0, 0, 0, 0); /* unknown */
        return ANSWER(value, uint32_t, cache_size(0), cache_size(1), cache_size(2), cache_size(3));
    case HSA_AGENT_INFO_ISA: return ANSWER(value, hsa_isa_t, isa);
    case HSA_AGENT_INFO_EXTENSIONS: return answer_extensions(found, value);
    case HSA_AGENT_INFO_VERSION_MAJOR: return ANSWER(value, uint16_t, VERSION_MAJOR);
    case HSA_AGENT_INFO_VERSION_MINOR: return ANSWER(value, uint16_t, VERSION_MINOR);
    default:
        return found->features & HYRT_IMAGES ? answer_image_info(attribute, value)
                                             : HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t agent, void *data), void *data)
{
    REQUIRE_INIT();
    REQUIRE(callback, INVALID_ARGUMENT);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (size_t i = 0; !status && agent_at(i); i++)
        status = callback(agent_handle(agent_at(i)), data);
    return status;
}

hsa_status_t hsa_agent_get_exception_policies(hsa_agent_t agent, hsa_profile_t profile, uint16_t *mask)
{
    FIND_AGENT(found, agent);
    return hsa_isa_get_exception_policies(isa_handle(found), profile, mask);
}

hsa_status_t hsa_agent_iterate_caches(hsa_agent_t agent,
                                      hsa_status_t (*callback)(hsa_cache_t cache, void *data), void *data)
{
    FIND_AGENT(found, agent);
    REQUIRE(callback, INVALID_ARGUMENT);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (size_t i = 0; !status && i < COUNT_OF(caches); i++)
        if (cache_size(i) && found->kind == HYRT_AGENT_CPU)
            status = callback((hsa_cache_t){(uintptr_t)&caches[i]}, data);
    return status;
}

hsa_status_t hsa_cache_get_info(hsa_cache_t cache, hsa_cache_info_t attribute, void *value)
{
    REQUIRE_INIT();
    size_t index = 0;
    while (index < COUNT_OF(caches) && cache.handle != (uintptr_t)&caches[index])
        index++;
    REQUIRE(index < COUNT_OF(caches), INVALID_CACHE);
    REQUIRE(value, INVALID_ARGUMENT);
    const char *name = caches[index].name;
    switch (attribute) {
    case HSA_CACHE_INFO_NAME_LENGTH: return ANSWER(value, uint32_t, (uint32_t)strlen(name));
    case HSA_CACHE_INFO_NAME: return answer_bytes(value, name, strlen(name) + 1);
    case HSA_CACHE_INFO_LEVEL: return ANSWER(value, uint8_t, (uint8_t)(index + 1));
    case HSA_CACHE_INFO_SIZE: return ANSWER(value, uint32_t, cache_size(index));
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}
