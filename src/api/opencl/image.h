/* Images: memory objects with a format and a shape. */
#pragma once

#include "api/opencl/memory.h"

static inline const struct image_descriptor *descriptor_of(cl_mem image)
{
    return hyrt_buffer_memory(image->image.handle);
}

size_t image_slice_pitch(cl_mem image); /* as OpenCL reports it */

/* image_format.c */

/* Fills in the format's part of the descriptor, or returns OpenCL's reason why not. */
cl_int image_read_format(const cl_image_format *format, cl_mem_object_type type,
                         struct image_descriptor *image);
