#include "api/opencl/sampler.h"

static void destroy_sampler(void *handle)
{
    cl_sampler sampler = handle;
    object_drop(sampler->context);
    free(sampler);
}

/* The properties are as wide as in a list of them, so that no stray bit is lost. */
static cl_sampler create_sampler(cl_context context, cl_ulong normalized, cl_ulong addressing,
                                 cl_ulong filter, cl_int *error)
{
    static const BrigSamplerAddressing8_t addressings[] = {
        /* from CL_ADDRESS_NONE on */
        BRIG_ADDRESSING_UNDEFINED, BRIG_ADDRESSING_CLAMP_TO_EDGE, BRIG_ADDRESSING_CLAMP_TO_BORDER,
        BRIG_ADDRESSING_REPEAT, BRIG_ADDRESSING_MIRRORED_REPEAT};

    if (!object_is(context, OBJECT_CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!context_has_images(context))
        return refuse(error, CL_INVALID_OPERATION);
    if (normalized > CL_TRUE || addressing - CL_ADDRESS_NONE >= COUNT_OF(addressings) ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return refuse(error, CL_INVALID_VALUE);
    cl_sampler sampler = object_create(OBJECT_SAMPLER, sizeof *sampler, destroy_sampler);
    if (!sampler)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    sampler->context = object_hold(context);
    sampler->is_normalized = (cl_bool)normalized;
    sampler->addressing = (cl_addressing_mode)addressing;
    sampler->filter = (cl_filter_mode)filter;
    sampler->handle = sampler_handle(normalized ? BRIG_COORD_NORMALIZED : BRIG_COORD_UNNORMALIZED,
                                     filter == CL_FILTER_LINEAR ? BRIG_FILTER_LINEAR : BRIG_FILTER_NEAREST,
                                     addressings[addressing - CL_ADDRESS_NONE]);
    return deliver(error, sampler);
}

cl_sampler icdCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                            cl_filter_mode filter, cl_int *error)
{
    return create_sampler(context, normalized, addressing, filter, error);
}

cl_sampler icdCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *properties,
                                          cl_int *error)
{
    cl_ulong values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST}; /* in the order of their names */
    bool is_given[COUNT_OF(values)] = {false};
    size_t count = 0;

    for (; properties && properties[count]; count += 2) {
        cl_ulong index = properties[count] - CL_SAMPLER_NORMALIZED_COORDS;
        if (index >= COUNT_OF(values) || is_given[index])
            return refuse(error, CL_INVALID_VALUE);
        is_given[index] = true;
        values[index] = properties[count + 1];
    }
    cl_sampler sampler = create_sampler(context, values[0], values[1], values[2], error);
    if (sampler && properties) {
        sampler->property_count = count + 1;
        memcpy(sampler->properties, properties, sampler->property_count * sizeof *properties);
    }
    return sampler;
}

cl_int icdRetainSampler(cl_sampler sampler)
{
    return object_retain(sampler, OBJECT_SAMPLER, CL_INVALID_SAMPLER);
}

cl_int icdReleaseSampler(cl_sampler sampler)
{
    return object_release(sampler, OBJECT_SAMPLER, CL_INVALID_SAMPLER);
}

cl_int icdGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t capacity, void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(sampler, OBJECT_SAMPLER))
        return CL_INVALID_SAMPLER;
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return ANSWER(query, cl_uint, object_references(sampler));
    case CL_SAMPLER_CONTEXT: return ANSWER(query, cl_context, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS: return ANSWER(query, cl_bool, sampler->is_normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return ANSWER(query, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE: return ANSWER(query, cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES:
        return answer_bytes(query, sampler->properties,
                            sampler->property_count * sizeof *sampler->properties);
    default: return CL_INVALID_VALUE;
    }
}
