#pragma once

#include "api/opencl/context.h"

struct _cl_sampler {
    struct object object;
    cl_context context;
    cl_bool is_normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    uint64_t handle;                     /* what a kernel gets */
    cl_sampler_properties properties[7]; /* as given: each of the three at most once, and a 0 */
    size_t property_count;
};
