/* Each agent's one instruction set, with one call convention and one size of wavefront. */
#include "api/hsa/face.h"

#define VENDOR_PREFIX "Halyard:"

hsa_isa_t isa_handle(const struct hyrt_agent *agent)
{
    return (hsa_isa_t){(uintptr_t)agent + offsetof(struct hyrt_agent, target)};
}

const struct hyrt_agent *isa_find(hsa_isa_t isa)
{
    return agent_find((hsa_agent_t){isa.handle - offsetof(struct hyrt_agent, target)});
}

static bool is_isa(hsa_isa_t isa)
{
    return isa_find(isa) != NULL;
}

hsa_status_t hsa_isa_from_name(const char *name, hsa_isa_t *isa)
{
    REQUIRE_INIT();
    REQUIRE(name && isa, INVALID_ARGUMENT);
    REQUIRE(strncmp(name, VENDOR_PREFIX, strlen(VENDOR_PREFIX)) == 0, INVALID_ISA_NAME);
    size_t i = 0;
    while (agent_at(i) && strcmp(name + strlen(VENDOR_PREFIX), agent_at(i)->target) != 0)
        i++;
    REQUIRE(agent_at(i), INVALID_ISA_NAME);
    *isa = isa_handle(agent_at(i));
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t isa, void *data),
                                    void *data)
{
    FIND_AGENT(found, agent);
    REQUIRE(callback, INVALID_ARGUMENT);
    return callback(isa_handle(found), data);
}

hsa_status_t hsa_isa_get_info(hsa_isa_t isa, hsa_isa_info_t attribute, uint32_t index, void *value)
{
    REQUIRE_INIT();
    REQUIRE(is_isa(isa), INVALID_ISA);
    REQUIRE(index == 0, INVALID_INDEX);
    REQUIRE(value, INVALID_ARGUMENT);
    const struct hyrt_agent *agent = isa_find(isa);
    uint32_t most_items = max_group_items(agent);
    size_t prefix = strlen(VENDOR_PREFIX), target = strlen(agent->target);
    switch (attribute) {
    case HSA_ISA_INFO_NAME_LENGTH: return ANSWER(value, uint32_t, (uint32_t)(prefix + target));
    case HSA_ISA_INFO_NAME:
        answer_bytes(value, VENDOR_PREFIX, prefix);
        return answer_bytes((char *)value + prefix, agent->target, target);
    case HSA_ISA_INFO_CALL_CONVENTION_COUNT: return ANSWER(value, uint32_t, 1);
    case HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE: return ANSWER(value, uint32_t, agent->wave_size);
    case HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT:
        return ANSWER(value, uint32_t, most_items / agent->wave_size);
    case HSA_ISA_INFO_MACHINE_MODELS: return ANSWER(value, bool, false, true);
    case HSA_ISA_INFO_PROFILES: return ANSWER(value, bool, true, has_full_profile(agent));
    case HSA_ISA_INFO_DEFAULT_FLOAT_ROUNDING_MODES: return ANSWER(value, bool, true, true, true);
    case HSA_ISA_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES:
        return ANSWER(value, bool, false, true, true);
    case HSA_ISA_INFO_FAST_F16_OPERATION: return ANSWER(value, bool, false);
    case HSA_ISA_INFO_WORKGROUP_MAX_DIM: return ANSWER(value, uint16_t, most_items, most_items, most_items);
    case HSA_ISA_INFO_WORKGROUP_MAX_SIZE: return ANSWER(value, uint32_t, most_items);
    case HSA_ISA_INFO_GRID_MAX_DIM: return ANSWER(value, uint32_t, UINT32_MAX, UINT32_MAX, UINT32_MAX);
    case HSA_ISA_INFO_GRID_MAX_SIZE: return ANSWER(value, uint64_t, INT64_MAX);
    case HSA_ISA_INFO_FBARRIER_MAX_SIZE: return ANSWER(value, uint32_t, MAX_FBARRIERS);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value)
{
    return hsa_isa_get_info(isa, attribute, 0, value);
}

hsa_status_t hsa_isa_get_exception_policies(hsa_isa_t isa, hsa_profile_t profile, uint16_t *mask)
{
    REQUIRE_INIT();
    REQUIRE(is_isa(isa), INVALID_ISA);
    REQUIRE(is_profile(profile) && mask, INVALID_ARGUMENT);
    *mask = HSA_EXCEPTION_POLICY_BREAK | HSA_EXCEPTION_POLICY_DETECT;
    return HSA_STATUS_SUCCESS;
}

/* Of `mad`, which is fused. */
hsa_status_t hsa_isa_get_round_method(hsa_isa_t isa, hsa_fp_type_t fp_type, hsa_flush_mode_t flush_mode,
                                      hsa_round_method_t *round_method)
{
    REQUIRE_INIT();
    REQUIRE(is_isa(isa), INVALID_ISA);
    REQUIRE(fp_type == HSA_FP_TYPE_16 || fp_type == HSA_FP_TYPE_32 || fp_type == HSA_FP_TYPE_64,
            INVALID_ARGUMENT);
    REQUIRE(flush_mode == HSA_FLUSH_MODE_FTZ || flush_mode == HSA_FLUSH_MODE_NON_FTZ, INVALID_ARGUMENT);
    REQUIRE(round_method, INVALID_ARGUMENT);
    *round_method = HSA_ROUND_METHOD_SINGLE;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_isa_iterate_wavefronts(hsa_isa_t isa,
                                        hsa_status_t (*callback)(hsa_wavefront_t wavefront, void *data),
                                        void *data)
{
    REQUIRE_INIT();
    REQUIRE(is_isa(isa), INVALID_ISA);
    REQUIRE(callback, INVALID_ARGUMENT);
    return callback((hsa_wavefront_t){isa.handle + 1}, data);
}

hsa_status_t hsa_wavefront_get_info(hsa_wavefront_t wavefront, hsa_wavefront_info_t attribute, void *value)
{
    REQUIRE_INIT();
    const struct hyrt_agent *agent = isa_find((hsa_isa_t){wavefront.handle - 1});
    REQUIRE(agent, INVALID_WAVEFRONT);
    REQUIRE(attribute == HSA_WAVEFRONT_INFO_SIZE && value, INVALID_ARGUMENT);
    return ANSWER(value, uint32_t, agent->wave_size);
}

/* A code object holds its BRIG, so it suits every agent. */
hsa_status_t hsa_isa_compatible(hsa_isa_t code_object_isa, hsa_isa_t agent_isa, bool *result)
{
    REQUIRE_INIT();
    REQUIRE(is_isa(code_object_isa) && is_isa(agent_isa), INVALID_ISA);
    REQUIRE(result, INVALID_ARGUMENT);
    *result = true;
    return HSA_STATUS_SUCCESS;
}
