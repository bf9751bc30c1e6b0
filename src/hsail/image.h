/* What image and sampler handles are. They are private to a release: a module only passes them around.
 *
 * An image's handle is the address of its descriptor, which says how to take a texel apart in terms that
 * need no branch for each format. A sampler's handle holds its properties.
 */
#pragma once

#include "hsail/brig.h"

enum {
    IMAGE_MAX_SIDE = 16384, /* of a 1-D or 2-D image */
    IMAGE_MAX_3D_SIDE = 2048,
    IMAGE_MAX_LAYERS = 2048,
    IMAGE_MAX_BUFFER_TEXELS = 1 << 27,
    MAX_TEXEL_SIZE = 16,
};

enum image_encoding { IMAGE_PLAIN, IMAGE_NORMALIZED, IMAGE_HALF, IMAGE_SRGB };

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
    uint32_t size[3];     /* along each coordinate, layers included; 1 past the last */
    uint32_t pitch[3];    /* in texels. No texel's number reaches 2^31 */
    uint32_t texel_size;  /* a power of two */
    uint32_t order, type; /* BrigImageChannelOrder and BrigImageChannelType */
    uint32_t encoding;
    struct image_component components[4];
    uint32_t geometry; /* BrigImageGeometry */
};

/* A descriptor is filled in by these three, in this order, and then given its data. */

/* False if HSAIL has no such format. */
bool image_describe_format(struct image_descriptor *image, BrigImageChannelOrder8_t order,
                           BrigImageChannelType8_t type);

struct image_extent {
    uint64_t width, height, depth, layers; /* those that the geometry lacks are ignored */
};

/* False if a size is 0, or past its limit. */
bool image_describe_size(struct image_descriptor *image, BrigImageGeometry8_t geometry,
                         struct image_extent extent);

enum image_fit { IMAGE_FITS, IMAGE_BAD_PITCH, IMAGE_TOO_LARGE };

/* In bytes; 0 leaves no gap. A slice is a plane of a 3-D image or a layer of an array. */
enum image_fit image_describe_pitches(struct image_descriptor *image, uint64_t row_pitch,
                                      uint64_t slice_pitch);

/* All three, for a variable's initializer. False if there can be no such image. */
bool image_describe_constant(struct image_descriptor *image, const BrigOperandConstantImage *constant);

/* The largest size along each coordinate. Returns how many coordinates the geometry has. */
unsigned image_limits(BrigImageGeometry8_t geometry, uint32_t limits[3]);

/* The bytes from one texel to the next along an axis. The layers of a 1-D array are its second axis. */
static inline size_t image_pitch(const struct image_descriptor *image, unsigned axis)
{
    return (size_t)image->pitch[axis] * image->texel_size;
}

/* Of its data. */
static inline size_t image_bytes(const struct image_descriptor *image)
{
    return image_pitch(image, 2) * image->size[2];
}

/* The bytes that the manual gives a texel. Where that is 3, ours have a fourth, which means nothing. */
unsigned image_element_size(const struct image_descriptor *image);

/* A color (four floats, ints or uints; one for a depth) as the texel that a kernel would write. */
void image_encode_color(const struct image_descriptor *image, const void *color,
                        uint32_t texel[MAX_TEXEL_SIZE / 4]);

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
