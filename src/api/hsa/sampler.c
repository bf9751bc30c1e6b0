/* Samplers. A handle holds the properties themselves, so samplers that are alike share one. */
#include "api/hsa/image.h"

static const struct handle_kind sampler_kind = {0};

static bool is_valid(hsa_ext_sampler_descriptor_t sampler)
{
    bool is_normalized = sampler.coordinate_mode == BRIG_COORD_NORMALIZED;
    return sampler.coordinate_mode <= BRIG_COORD_NORMALIZED && sampler.filter_mode <= BRIG_FILTER_LINEAR &&
           sampler.address_mode <=
               (is_normalized ? BRIG_ADDRESSING_MIRRORED_REPEAT : BRIG_ADDRESSING_CLAMP_TO_BORDER);
}

hsa_status_t hsa_ext_sampler_create(hsa_agent_t agent, const hsa_ext_sampler_descriptor_t *sampler_descriptor,
                                    hsa_ext_sampler_t *sampler)
{
    hsa_status_t status = check_agent(agent);
    if (status || !sampler_descriptor || !sampler)
        return status ? status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
    hsa_ext_sampler_descriptor_t wanted = *sampler_descriptor;
    if (!is_valid(wanted))
        return (hsa_status_t)HSA_EXT_STATUS_ERROR_SAMPLER_DESCRIPTOR_UNSUPPORTED;
    sampler->handle = sampler_handle((uint8_t)wanted.coordinate_mode, (uint8_t)wanted.filter_mode,
                                     (uint8_t)wanted.address_mode);
    REQUIRE(handle_add(&sampler_kind, sampler->handle, NULL), OUT_OF_RESOURCES);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_ext_sampler_destroy(hsa_agent_t agent, hsa_ext_sampler_t sampler)
{
    hsa_status_t status = check_agent(agent);
    return status || handle_destroy(&sampler_kind, sampler.handle) ? status
                                                                   : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}
