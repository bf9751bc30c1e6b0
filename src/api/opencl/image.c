/* Making images, and asking about them. Texels lie in rows, just as the host sees them. */
#include "api/opencl/image.h"

/* An image that is being made. */
struct plan {
    const cl_image_desc *shape;
    struct image_descriptor descriptor;
    size_t row_pitch; /* in OpenCL's sense */
    size_t bytes;
};

static bool has_slices(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE1D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static cl_int plan_size(struct plan *plan)
{
    const cl_image_desc *shape = plan->shape;
    struct image_extent extent = {shape->image_width, shape->image_height, shape->image_depth,
                                  shape->image_array_size};
    BrigImageGeometry8_t geometry;

    switch (shape->image_type) {
    case CL_MEM_OBJECT_IMAGE1D: geometry = BRIG_GEOMETRY_1D; break;
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: geometry = BRIG_GEOMETRY_1DB; break;
    case CL_MEM_OBJECT_IMAGE2D: geometry = BRIG_GEOMETRY_2D; break;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: geometry = BRIG_GEOMETRY_1DA; break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: geometry = BRIG_GEOMETRY_2DA; break;
    case CL_MEM_OBJECT_IMAGE3D: geometry = BRIG_GEOMETRY_3D; break;
    default: return CL_INVALID_IMAGE_DESCRIPTOR;
    }
    return image_describe_size(&plan->descriptor, geometry, extent) ? CL_SUCCESS : CL_INVALID_IMAGE_SIZE;
}

/* A pitch of 0 leaves no gap. */
static cl_int plan_pitches(struct plan *plan, size_t row_pitch, size_t slice_pitch)
{
    struct image_descriptor *image = &plan->descriptor;
    enum image_fit fit =
        image_describe_pitches(image, row_pitch, has_slices(plan->shape->image_type) ? slice_pitch : 0);
    if (fit != IMAGE_FITS)
        return fit == IMAGE_BAD_PITCH ? CL_INVALID_IMAGE_DESCRIPTOR : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    plan->row_pitch = row_pitch ? row_pitch : (size_t)image->size[0] * image->texel_size;
    plan->bytes = image_bytes(image);
    return CL_SUCCESS;
}

/* Only a depth image and a red one can be views of each other. */
static bool can_be_view(const struct plan *plan, cl_mem parent)
{
    const struct image_descriptor *view = &plan->descriptor, *image = descriptor_of(parent);
    bool are_red = (view->order == BRIG_CHANNEL_ORDER_R || view->order == BRIG_CHANNEL_ORDER_DEPTH) &&
                   (image->order == BRIG_CHANNEL_ORDER_R || image->order == BRIG_CHANNEL_ORDER_DEPTH);
    return plan->shape->image_type == CL_MEM_OBJECT_IMAGE2D && parent->image.type == CL_MEM_OBJECT_IMAGE2D &&
           memcmp(view->size, image->size, sizeof view->size) == 0 && view->type == image->type &&
           (view->order == image->order || are_red) &&
           (!plan->shape->image_row_pitch || plan->shape->image_row_pitch == parent->image.row_pitch);
}

static cl_int plan_in_parent(struct plan *plan, cl_context context, cl_mem_flags *flags, cl_mem parent)
{
    cl_mem_object_type type = plan->shape->image_type;
    if (!object_is(parent, OBJECT_MEMORY) || parent->context != context ||
        (type != CL_MEM_OBJECT_IMAGE1D_BUFFER && type != CL_MEM_OBJECT_IMAGE2D) ||
        (is_image(parent) && !can_be_view(plan, parent)))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (!memory_inherit_flags(flags, parent))
        return CL_INVALID_VALUE;
    size_t row_pitch = type == CL_MEM_OBJECT_IMAGE2D ? plan->shape->image_row_pitch : 0;
    cl_int error = plan_pitches(plan, is_image(parent) ? parent->image.row_pitch : row_pitch, 0);
    return error ? error : plan->bytes > parent->size ? CL_INVALID_IMAGE_SIZE : CL_SUCCESS;
}

static cl_int plan_image(struct plan *plan, cl_context context, cl_mem_flags *flags,
                         const cl_image_format *format, const void *host)
{
    const cl_image_desc *shape = plan->shape;
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!context_has_images(context))
        return CL_INVALID_OPERATION;
    if (!memory_flags_are_valid(*flags))
        return CL_INVALID_VALUE;
    cl_int error = image_read_format(format, shape ? shape->image_type : 0, &plan->descriptor);
    if (error)
        return error;
    if (!shape || shape->num_mip_levels || shape->num_samples)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    error = plan_size(plan);
    if (error)
        return error;
    if (!host != !(*flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return CL_INVALID_HOST_PTR;
    if (shape->buffer || shape->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return plan_in_parent(plan, context, flags, shape->buffer);
    if (!host && (shape->image_row_pitch || (shape->image_slice_pitch && has_slices(shape->image_type))))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    *flags = *flags ? *flags : CL_MEM_READ_WRITE;
    return plan_pitches(plan, shape->image_row_pitch, shape->image_slice_pitch);
}

/* The pitches stay the host's. Its gaps are not read: the last one may not be there. */
static void copy_rows(const struct image_descriptor *image, char *to, const char *from)
{
    for (size_t z = 0; z < image->size[2]; z++)
        for (size_t y = 0; y < image->size[1]; y++) {
            size_t start = z * image_pitch(image, 2) + y * image_pitch(image, 1);
            memcpy(to + start, from + start, (size_t)image->size[0] * image->texel_size);
        }
}

static struct hyrt_buffer *create_texels(const struct plan *plan, cl_context context, cl_mem_flags flags,
                                         void *host)
{
    if (plan->shape->buffer)
        return hyrt_buffer_slice(plan->shape->buffer->buffer, 0, plan->bytes);
    if (flags & CL_MEM_USE_HOST_PTR)
        return hyrt_buffer_wrap(host, plan->bytes);
    struct hyrt_buffer *texels =
        context_can_allocate(context, plan->bytes) ? hyrt_buffer_create(plan->bytes) : NULL;
    if (texels && host)
        copy_rows(&plan->descriptor, hyrt_buffer_memory(texels), host);
    return hyrt_buffer_let_roam(texels, host != NULL);
}

cl_mem icdCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                      const cl_image_desc *shape, void *host, cl_int *error)
{
    struct plan plan = {.shape = shape};
    cl_int fault = plan_image(&plan, context, &flags, format, host);
    if (fault)
        return refuse(error, fault);
    cl_mem image = memory_create(context, flags, create_texels(&plan, context, flags, host), error);
    if (!image)
        return NULL;
    image->parent = shape->buffer ? object_hold(shape->buffer) : NULL;
    image->image = (struct image_facts){hyrt_buffer_create_image(image->buffer, &plan.descriptor),
                                        shape->image_type, *format, plan.row_pitch};
    if (image->image.handle)
        return image;
    icdReleaseMemObject(image);
    return refuse(error, CL_OUT_OF_HOST_MEMORY);
}

cl_mem icdCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, const cl_image_format *format,
                                    const cl_image_desc *shape, void *host, cl_int *error)
{
    if (properties && *properties)
        return refuse(error, CL_INVALID_PROPERTY);
    cl_mem image = icdCreateImage(context, flags, format, shape, host, error);
    if (image)
        image->has_property_list = properties;
    return image;
}

/* OpenCL 1.1 has no descriptor, and blames a bad pitch on the size. */
static cl_mem create_as_in_1_1(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                               cl_image_desc shape, void *host, cl_int *error)
{
    cl_mem image = icdCreateImage(context, flags, format, &shape, host, error);
    return error && *error == CL_INVALID_IMAGE_DESCRIPTOR ? refuse(error, CL_INVALID_IMAGE_SIZE) : image;
}

cl_mem icdCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                        size_t height, size_t row_pitch, void *host, cl_int *error)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    return create_as_in_1_1(context, flags, format, shape, host, error);
}

cl_mem icdCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                        size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host,
                        cl_int *error)
{
    cl_image_desc shape = {
        CL_MEM_OBJECT_IMAGE3D,           width, height, depth, .image_row_pitch = row_pitch,
        .image_slice_pitch = slice_pitch};
    return create_as_in_1_1(context, flags, format, shape, host, error);
}

size_t image_slice_pitch(cl_mem image)
{
    cl_mem_object_type type = image->image.type;
    return has_slices(type) ? image_pitch(descriptor_of(image), type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2)
                            : 0;
}

cl_int icdGetImageInfo(cl_mem image, cl_image_info name, size_t capacity, void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!is_image(image))
        return CL_INVALID_MEM_OBJECT;
    cl_mem_object_type type = image->image.type;
    const uint32_t *extent = descriptor_of(image)->size;
    bool is_3d = type == CL_MEM_OBJECT_IMAGE3D, is_2d_array = type == CL_MEM_OBJECT_IMAGE2D_ARRAY;

    switch (name) {
    case CL_IMAGE_FORMAT: return ANSWER(query, cl_image_format, image->image.format);
    case CL_IMAGE_ELEMENT_SIZE: return ANSWER(query, size_t, descriptor_of(image)->texel_size);
    case CL_IMAGE_ROW_PITCH: return ANSWER(query, size_t, image->image.row_pitch);
    case CL_IMAGE_SLICE_PITCH: return ANSWER(query, size_t, image_slice_pitch(image));
    case CL_IMAGE_WIDTH: return ANSWER(query, size_t, extent[0]);
    case CL_IMAGE_HEIGHT:
        return ANSWER(query, size_t, type == CL_MEM_OBJECT_IMAGE2D || is_2d_array || is_3d ? extent[1] : 0);
    case CL_IMAGE_DEPTH: return ANSWER(query, size_t, is_3d ? extent[2] : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return ANSWER(query, size_t, has_slices(type) && !is_3d ? extent[is_2d_array ? 2 : 1] : 0);
    case CL_IMAGE_BUFFER: return ANSWER(query, cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return ANSWER(query, cl_uint, 0);
    default: return CL_INVALID_VALUE;
    }
}
