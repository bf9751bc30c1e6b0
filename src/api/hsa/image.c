/* Making images, and asking what can be made. The opaque layout is the linear one, but for formats of three
 * bytes, whose texels it pads to four. */
#include "api/hsa/image.h"

#include "hsail/opcodes.h"

#include <stdlib.h>

/* How the texels lie. Pitches are in bytes, and 0 leaves no gap. */
struct layout {
    hsa_ext_image_data_layout_t kind;
    size_t row_pitch, slice_pitch;
};

static const struct handle_kind image_kind = {.destroy = free};
static const struct layout opaque = {.kind = HSA_EXT_IMAGE_DATA_LAYOUT_OPAQUE};

static bool describe_format(struct image_descriptor *image, hsa_ext_image_geometry_t geometry,
                            hsa_ext_image_format_t format, hsa_ext_image_data_layout_t layout)
{
    if ((unsigned)geometry >= COUNT_OF(geometry_table) ||
        (unsigned)layout > HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR || format.channel_order > UINT8_MAX ||
        format.channel_type > UINT8_MAX ||
        !image_describe_format(image, (uint8_t)format.channel_order, (uint8_t)format.channel_type))
        return false;
    bool is_linear = layout == HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR || geometry == HSA_EXT_IMAGE_GEOMETRY_1DB;
    return geometry_table[geometry].holds_depths == (image->order >= BRIG_CHANNEL_ORDER_DEPTH) &&
           !(is_linear && image_element_size(image) != image->texel_size);
}

static hsa_status_t describe_pitches(struct image_descriptor *image, struct layout layout)
{
    const struct geometry_info *geometry = &geometry_table[image->geometry];
    size_t row_pitch = layout.row_pitch ? layout.row_pitch : (size_t)image->size[0] * image->texel_size;
    if (layout.slice_pitch % row_pitch || (layout.slice_pitch && !geometry->has_depth && !geometry->is_array))
        return (hsa_status_t)HSA_EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED;
    switch (image_describe_pitches(image, row_pitch, layout.slice_pitch)) {
    case IMAGE_FITS: return HSA_STATUS_SUCCESS;
    case IMAGE_BAD_PITCH: return (hsa_status_t)HSA_EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED;
    default: return (hsa_status_t)HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED;
    }
}

static hsa_status_t describe(struct image_descriptor *image, const hsa_ext_image_descriptor_t *wanted,
                             hsa_access_permission_t access, struct layout layout)
{
    REQUIRE(wanted && access >= HSA_ACCESS_PERMISSION_RO && access <= HSA_ACCESS_PERMISSION_RW,
            INVALID_ARGUMENT);
    if (!describe_format(image, wanted->geometry, wanted->format, layout.kind))
        return (hsa_status_t)HSA_EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED;
    struct image_extent extent = {wanted->width, wanted->height, wanted->depth, wanted->array_size};
    if (!image_describe_size(image, (uint8_t)wanted->geometry, extent))
        return (hsa_status_t)HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED;
    return describe_pitches(image, layout);
}

/* Functions that take a layout want another than the opaque one. */
static hsa_status_t check_layout(hsa_agent_t agent, hsa_ext_image_data_layout_t layout)
{
    hsa_status_t status = check_agent(agent);
    return status || layout != opaque.kind ? status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

static hsa_status_t get_capability(hsa_ext_image_geometry_t geometry, const hsa_ext_image_format_t *format,
                                   hsa_ext_image_data_layout_t layout, uint32_t *mask)
{
    struct image_descriptor image;
    REQUIRE(format && mask, INVALID_ARGUMENT);
    *mask = describe_format(&image, geometry, *format, layout)
                ? HSA_EXT_IMAGE_CAPABILITY_READ_ONLY | HSA_EXT_IMAGE_CAPABILITY_WRITE_ONLY |
                      HSA_EXT_IMAGE_CAPABILITY_READ_WRITE |
                      HSA_EXT_IMAGE_CAPABILITY_ACCESS_INVARIANT_DATA_LAYOUT
                : HSA_EXT_IMAGE_CAPABILITY_NOT_SUPPORTED;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_ext_image_get_capability(hsa_agent_t agent, hsa_ext_image_geometry_t geometry,
                                          const hsa_ext_image_format_t *image_format,
                                          uint32_t *capability_mask)
{
    hsa_status_t status = check_agent(agent);
    return status ? status : get_capability(geometry, image_format, opaque.kind, capability_mask);
}

hsa_status_t hsa_ext_image_get_capability_with_layout(hsa_agent_t agent, hsa_ext_image_geometry_t geometry,
                                                      const hsa_ext_image_format_t *image_format,
                                                      hsa_ext_image_data_layout_t image_data_layout,
                                                      uint32_t *capability_mask)
{
    hsa_status_t status = check_layout(agent, image_data_layout);
    return status ? status : get_capability(geometry, image_format, image_data_layout, capability_mask);
}

static hsa_status_t get_data_info(const hsa_ext_image_descriptor_t *wanted, hsa_access_permission_t access,
                                  struct layout layout, hsa_ext_image_data_info_t *info)
{
    struct image_descriptor image;
    hsa_status_t status = info ? describe(&image, wanted, access, layout) : HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (!status)
        *info = (hsa_ext_image_data_info_t){.size = image_bytes(&image), .alignment = image.texel_size};
    return status;
}

hsa_status_t hsa_ext_image_data_get_info(hsa_agent_t agent,
                                         const hsa_ext_image_descriptor_t *image_descriptor,
                                         hsa_access_permission_t access_permission,
                                         hsa_ext_image_data_info_t *image_data_info)
{
    hsa_status_t status = check_agent(agent);
    return status ? status : get_data_info(image_descriptor, access_permission, opaque, image_data_info);
}

hsa_status_t hsa_ext_image_data_get_info_with_layout(
    hsa_agent_t agent, const hsa_ext_image_descriptor_t *image_descriptor,
    hsa_access_permission_t access_permission, hsa_ext_image_data_layout_t image_data_layout,
    size_t image_data_row_pitch, size_t image_data_slice_pitch, hsa_ext_image_data_info_t *image_data_info)
{
    struct layout layout = {image_data_layout, image_data_row_pitch, image_data_slice_pitch};
    hsa_status_t status = check_layout(agent, layout.kind);
    return status ? status : get_data_info(image_descriptor, access_permission, layout, image_data_info);
}

static hsa_status_t create(const hsa_ext_image_descriptor_t *wanted, const void *data,
                           hsa_access_permission_t access, struct layout layout, hsa_ext_image_t *handle)
{
    struct image_descriptor described = {.data = (uintptr_t)data};
    hsa_status_t status =
        data && handle ? describe(&described, wanted, access, layout) : HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (status)
        return status;
    REQUIRE(described.data % described.texel_size == 0, INVALID_ARGUMENT);
    struct image_descriptor *image = malloc(sizeof *image);
    if (image)
        *image = described;
    return handle_publish(&image_kind, image, &handle->handle);
}

hsa_status_t hsa_ext_image_create(hsa_agent_t agent, const hsa_ext_image_descriptor_t *image_descriptor,
                                  const void *image_data, hsa_access_permission_t access_permission,
                                  hsa_ext_image_t *image)
{
    hsa_status_t status = check_agent(agent);
    return status ? status : create(image_descriptor, image_data, access_permission, opaque, image);
}

hsa_status_t
hsa_ext_image_create_with_layout(hsa_agent_t agent, const hsa_ext_image_descriptor_t *image_descriptor,
                                 const void *image_data, hsa_access_permission_t access_permission,
                                 hsa_ext_image_data_layout_t image_data_layout, size_t image_data_row_pitch,
                                 size_t image_data_slice_pitch, hsa_ext_image_t *image)
{
    struct layout layout = {image_data_layout, image_data_row_pitch, image_data_slice_pitch};
    hsa_status_t status = check_layout(agent, layout.kind);
    return status ? status : create(image_descriptor, image_data, access_permission, layout, image);
}

hsa_status_t hsa_ext_image_destroy(hsa_agent_t agent, hsa_ext_image_t image)
{
    hsa_status_t status = check_agent(agent);
    return status || handle_destroy(&image_kind, image.handle) ? status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

/* Version 1.0's attributes are of type uint32_t. The header of 1.1 calls them size_t, but AMD's library,
 * which comes with it, still writes 32 bits, and its clients leave room for no more. */
hsa_status_t answer_image_info(hsa_agent_info_t attribute, void *value)
{
    uint32_t limits[3];
    unsigned count = 1;

    switch ((unsigned)attribute) {
    case HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS: limits[0] = IMAGE_MAX_SIDE; break;
    case HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS: limits[0] = IMAGE_MAX_BUFFER_TEXELS; break;
    case HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_2DDEPTH_MAX_ELEMENTS:
    case HSA_EXT_AGENT_INFO_IMAGE_2DADEPTH_MAX_ELEMENTS:
        count = image_limits(BRIG_GEOMETRY_2D, limits);
        break;
    case HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS: count = image_limits(BRIG_GEOMETRY_3D, limits); break;
    case HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS: limits[0] = IMAGE_MAX_LAYERS; break;
    case HSA_EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES:
    case HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES:
    case HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS: limits[0] = INT32_MAX; break; /* only memory sets a limit */
    case HSA_EXT_AGENT_INFO_IMAGE_LINEAR_ROW_PITCH_ALIGNMENT: return ANSWER(value, size_t, 1);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
    return answer_bytes(value, limits, count * sizeof *limits);
}

const hsa_ext_images_1_pfn_t image_table = {
    hsa_ext_image_get_capability,
    hsa_ext_image_data_get_info,
    hsa_ext_image_create,
    hsa_ext_image_destroy,
    hsa_ext_image_copy,
    hsa_ext_image_import,
    hsa_ext_image_export,
    hsa_ext_image_clear,
    hsa_ext_sampler_create,
    hsa_ext_sampler_destroy,
    hsa_ext_image_get_capability_with_layout,
    hsa_ext_image_data_get_info_with_layout,
    hsa_ext_image_create_with_layout,
};
