/* OpenCL's image formats, as HSAIL's. */
#include "api/opencl/image.h"

enum { UNSUPPORTED = UINT8_MAX };

struct name {
    cl_uint opencl;
    uint8_t hsail;
};

/* clang-format off */
#define ORDER(name) {CL_##name, BRIG_CHANNEL_ORDER_##name}
static const struct name orders[] = {
    ORDER(R), ORDER(A), ORDER(RG), ORDER(RA), ORDER(RGB), ORDER(RGBA), ORDER(BGRA), ORDER(ARGB), ORDER(ABGR),
    ORDER(INTENSITY), ORDER(LUMINANCE), ORDER(DEPTH),
    {CL_Rx, UNSUPPORTED}, {CL_RGx, UNSUPPORTED}, {CL_RGBx, UNSUPPORTED}, {CL_DEPTH_STENCIL, UNSUPPORTED},
    {CL_sRGB, UNSUPPORTED}, {CL_sRGBx, UNSUPPORTED}, {CL_sRGBA, UNSUPPORTED}, {CL_sBGRA, UNSUPPORTED},
};

#define TYPE(name) {CL_##name, BRIG_CHANNEL_TYPE_##name}
static const struct name types[] = {
    TYPE(SNORM_INT8), TYPE(SNORM_INT16), TYPE(UNORM_INT8), TYPE(UNORM_INT16), TYPE(UNORM_SHORT_565),
    TYPE(UNORM_SHORT_555), TYPE(UNORM_INT_101010), TYPE(SIGNED_INT8), TYPE(SIGNED_INT16), TYPE(SIGNED_INT32),
    TYPE(UNSIGNED_INT8), TYPE(UNSIGNED_INT16), TYPE(UNSIGNED_INT32), TYPE(HALF_FLOAT), TYPE(FLOAT),
    {CL_UNORM_INT24, UNSUPPORTED}, {CL_UNORM_INT_101010_2, UNSUPPORTED},
};
/* clang-format on */

static const struct name *find_name(const struct name *names, size_t count, cl_uint opencl)
{
    for (size_t i = 0; i < count; i++)
        if (names[i].opencl == opencl)
            return &names[i];
    return NULL;
}

cl_int image_read_format(const cl_image_format *format, cl_mem_object_type type,
                         struct image_descriptor *image)
{
    if (!format)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    const struct name *order = find_name(orders, COUNT_OF(orders), format->image_channel_order);
    const struct name *channel = find_name(types, COUNT_OF(types), format->image_channel_data_type);
    if (!order || !channel)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    if (order->opencl == CL_DEPTH && type != CL_MEM_OBJECT_IMAGE2D && type != CL_MEM_OBJECT_IMAGE2D_ARRAY)
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    return image_describe_format(image, order->hsail, channel->hsail) ? CL_SUCCESS
                                                                      : CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

cl_int icdGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                   cl_uint capacity, cl_image_format *formats, cl_uint *count)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!memory_flags_are_valid(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE) ||
        type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER || (formats && !capacity))
        return CL_INVALID_VALUE;

    cl_uint found = 0;
    for (size_t i = 0; context_has_images(context) && i < COUNT_OF(orders) * COUNT_OF(types); i++) {
        cl_image_format format = {orders[i / COUNT_OF(types)].opencl, types[i % COUNT_OF(types)].opencl};
        struct image_descriptor image;
        if (image_read_format(&format, type, &image) != CL_SUCCESS)
            continue;
        if (formats && found < capacity)
            formats[found] = format;
        found++;
    }
    if (count)
        *count = found;
    return CL_SUCCESS;
}
