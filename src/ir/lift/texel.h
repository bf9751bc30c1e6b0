/* Reading and writing one texel of an image whose format is known only at run time. */
#pragma once

#include "hsail/image.h"
#include "ir/lift/lifter.h"

#include <stddef.h>

/* A field of the image's descriptor. */
ir_ref image_field(struct lifter *l, ir_ref image, size_t offset, ir_type type);
#define IMAGE_FIELD(l, image, field) image_field(l, image, offsetof(struct image_descriptor, field), IR_I32)

/* The same field of one of the three axes, or four components. */
#define AXIS_FIELD(l, image, field, axis) \
    image_field(l, image, offsetof(struct image_descriptor, field) + sizeof(uint32_t) * (axis), IR_I32)
#define COMPONENT_FIELD(l, image, c, field, type)                                                      \
    image_field(l, image,                                                                              \
                offsetof(struct image_descriptor, components) + sizeof(struct image_component) * (c) + \
                    offsetof(struct image_component, field),                                           \
                type)

/* The manual wants an instruction's type to agree with the image's format, and OpenCL C sees to that. Other
 * HSAIL, having been written for GPUs, may use u32 for any, and leave it to the format what the bits mean. */
static inline bool is_surely_integer(const struct lifter *l)
{
    return !type_is_float(l->inst->type) && l->source->abi.is_described;
}

/* `number` counts texels from the image's start. Components are the bits of an integer or an f32. */
void load_texel(struct lifter *l, ir_ref image, ir_ref number, ir_ref components[4]);
void store_texel(struct lifter *l, ir_ref image, ir_ref number, const ir_ref components[4]);
