/* Images: memory objects with a format and a shape. */
#pragma once

#include "api/opencl/memory.h"

enum {
    IMAGE_MAX_SIDE = 16384, /* of a 1-D or 2-D image */
    IMAGE_MAX_3D_SIDE = 2048,
    IMAGE_MAX_LAYERS = 2048,
    IMAGE_MAX_BUFFER_TEXELS = 1 << 27,
    MAX_TEXEL_SIZE = 16,
};

static inline const struct image_descriptor *descriptor_of(cl_mem image)
{
    return hyrt_buffer_memory(image->image.handle);
}

/* The bytes from one texel to the next along an axis. The layers of a 1-D array are its second axis. */
static inline size_t image_pitch(const struct image_descriptor *image, unsigned axis)
{
    return (size_t)image->pitch[axis] * image->texel_size;
}

size_t image_slice_pitch(cl_mem image); /* as OpenCL reports it */

/* image_format.c */

/* Fills in the format's part of the descriptor, or returns OpenCL's reason why not. */
cl_int image_read_format(const cl_image_format *format, cl_mem_object_type type,
                         struct image_descriptor *image);

/* A fill color (four floats, ints or uints) as the texel that a kernel would write. */
void image_encode_color(const struct image_descriptor *image, const void *color,
                        uint32_t texel[MAX_TEXEL_SIZE / 4]);
