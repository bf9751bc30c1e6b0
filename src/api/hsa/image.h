/* The images extension. An image's handle is the address of its descriptor, as kernels expect. */
#pragma once

#include "api/hsa/face.h"
#include "hsail/image.h"

static inline hsa_status_t check_agent(hsa_agent_t agent)
{
    FIND_AGENT(found, agent);
    REQUIRE(found->features & HYRT_IMAGES, INVALID_AGENT);
    return HSA_STATUS_SUCCESS;
}

/* Version 1.0's table is the start of this one. */
extern const hsa_ext_images_1_pfn_t image_table;

/* For hsa_agent_get_info. */
hsa_status_t answer_image_info(hsa_agent_info_t attribute, void *value);
