/* Where an image's texels lie: in plain rows, just as the host sees them. */
#include "hsail/image.h"
#include "hsail/opcodes.h"

unsigned image_limits(BrigImageGeometry8_t geometry, uint32_t limits[3])
{
    const struct geometry_info *info = &geometry_table[geometry];
    uint32_t side = info->has_depth ? IMAGE_MAX_3D_SIDE : IMAGE_MAX_SIDE;
    unsigned axes = 1U + info->has_height + info->has_depth;

    for (unsigned axis = 0; axis < 3; axis++)
        limits[axis] = axis < axes ? side : 1;
    if (geometry == BRIG_GEOMETRY_1DB)
        limits[0] = IMAGE_MAX_BUFFER_TEXELS;
    if (info->is_array)
        limits[axes++] = IMAGE_MAX_LAYERS;
    return axes;
}

bool image_describe_size(struct image_descriptor *image, BrigImageGeometry8_t geometry,
                         struct image_extent extent)
{
    uint64_t sizes[3] = {extent.width, extent.height, extent.depth};
    uint32_t limits[3];
    unsigned axes = image_limits(geometry, limits);

    if (geometry_table[geometry].is_array)
        sizes[axes - 1] = extent.layers;
    image->geometry = geometry;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t size = axis < axes ? sizes[axis] : 1;
        if (!size || size > limits[axis])
            return false;
        image->size[axis] = (uint32_t)size;
    }
    return true;
}

enum image_fit image_describe_pitches(struct image_descriptor *image, uint64_t row_pitch,
                                      uint64_t slice_pitch)
{
    bool is_1d_array = image->geometry == BRIG_GEOMETRY_1DA;
    uint64_t texel = image->texel_size, least_row = image->size[0] * texel, least_slice, bytes;

    row_pitch = row_pitch ? row_pitch : least_row;
    if (row_pitch < least_row || row_pitch % texel ||
        __builtin_mul_overflow(row_pitch, is_1d_array ? 1 : image->size[1], &least_slice))
        return IMAGE_BAD_PITCH;
    slice_pitch = slice_pitch ? slice_pitch : least_slice;
    if (slice_pitch < least_slice || slice_pitch % texel)
        return IMAGE_BAD_PITCH;

    /* Kernels number texels with an int. */
    if (__builtin_mul_overflow(slice_pitch, image->size[is_1d_array ? 1 : 2], &bytes) ||
        bytes / texel > INT32_MAX)
        return IMAGE_TOO_LARGE;
    image->pitch[0] = 1;
    image->pitch[1] = (uint32_t)((is_1d_array ? slice_pitch : row_pitch) / texel);
    image->pitch[2] = (uint32_t)((is_1d_array ? bytes : slice_pitch) / texel);
    return IMAGE_FITS;
}

bool image_describe_constant(struct image_descriptor *image, const BrigOperandConstantImage *constant)
{
    struct image_extent extent = {brig_u64(constant->width), brig_u64(constant->height),
                                  brig_u64(constant->depth), brig_u64(constant->array)};
    return image_describe_format(image, constant->channelOrder, constant->channelType) &&
           image_describe_size(image, constant->geometry, extent) &&
           image_describe_pitches(image, 0, 0) == IMAGE_FITS;
}
