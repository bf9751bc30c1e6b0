/* What image and sampler handles are. They are private to a release: a module only passes them around.
 *
 * An image's handle is the address of its descriptor, which says how to take a texel apart in terms that
 * need no branch for each format. A sampler's handle holds its properties.
 */
#pragma once

#include "hsail/brig.h"

enum image_encoding { IMAGE_PLAIN, IMAGE_NORMALIZED, IMAGE_HALF };

/* One of r, g, b and a. It is read as ((word << shift_up) >> shift_down) & mask, shifting in the sign. */
struct image_component {
    uint32_t word; /* of the texel's up to four */
    uint32_t shift_up, shift_down, mask;
    uint32_t fill;                 /* or-ed into the result: the 1 of a missing alpha */
    uint32_t border;               /* the result outside the image */
    uint32_t position, store_mask; /* it is written as (value & store_mask) << position */
    uint32_t least, most;          /* of a stored integer */
    float scale, step, step_rest;  /* of a normalized one; 1 / scale is the sum of the others */
};

struct image_descriptor {
    uint64_t data;
    uint32_t size[3];  /* along each coordinate, layers included; 1 past the last */
    uint32_t pitch[3]; /* in texels. No texel's number reaches 2^31 */
    uint32_t texel_size;
    uint32_t order, type; /* BrigImageChannelOrder and BrigImageChannelType */
    uint32_t encoding;
    struct image_component components[4];
};

/* Fills in all but data, size and pitch. False if the format is not supported: that is, one that HSAIL does
 * not allow, sRGB, or depth with a stencil. */
bool image_describe_format(struct image_descriptor *image, BrigImageChannelOrder8_t order,
                           BrigImageChannelType8_t type);

enum {
    SAMPLER_COORD_SHIFT = 0,
    SAMPLER_FILTER_SHIFT = 4,
    SAMPLER_ADDRESSING_SHIFT = 8,
    SAMPLER_FIELD_MASK = 15
};

/* Never 0. */
static inline uint64_t sampler_handle(BrigSamplerCoordNormalization8_t coord, BrigSamplerFilter8_t filter,
                                      BrigSamplerAddressing8_t addressing)
{
    return 1U << 16 | (unsigned)coord << SAMPLER_COORD_SHIFT | (unsigned)filter << SAMPLER_FILTER_SHIFT |
           (unsigned)addressing << SAMPLER_ADDRESSING_SHIFT;
}

static inline uint64_t constant_sampler_handle(const BrigOperandConstantSampler *sampler)
{
    return sampler_handle(sampler->coord, sampler->filter, sampler->addressing);
}
