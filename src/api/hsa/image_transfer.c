/* Importing, exporting, copying and clearing texels, on the caller's thread. */
#include "api/hsa/image.h"

/* Texels in memory. */
struct box {
    char *start;
    size_t pitch[3]; /* in bytes */
};

/* A region of an image. */
struct part {
    const struct image_descriptor *image;
    struct box box;
    size_t range[3];
};

/* An image that a variable's initializer made is as good as any, so handles are not looked up. */
static hsa_status_t find_part(hsa_agent_t agent, hsa_ext_image_t handle, const hsa_dim3_t *offset,
                              const hsa_dim3_t *range, struct part *part)
{
    hsa_status_t status = check_agent(agent);
    if (status || !handle.handle || !offset || !range)
        return status ? status : HSA_STATUS_ERROR_INVALID_ARGUMENT;

    const struct image_descriptor *image = (const struct image_descriptor *)(uintptr_t)handle.handle;
    size_t origin[3] = {offset->x, offset->y, offset->z};
    *part = (struct part){image, {.start = (char *)(uintptr_t)image->data}, {range->x, range->y, range->z}};
    for (unsigned axis = 0; axis < 3; axis++) {
        REQUIRE(origin[axis] + part->range[axis] <= image->size[axis], INVALID_ARGUMENT);
        part->box.pitch[axis] = image_pitch(image, axis);
        part->box.start += origin[axis] * part->box.pitch[axis];
    }
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t find_region(hsa_agent_t agent, hsa_ext_image_t handle,
                                const hsa_ext_image_region_t *region, const void *memory, struct part *part)
{
    bool has_both = region && memory;
    return find_part(agent, handle, has_both ? &region->offset : NULL, has_both ? &region->range : NULL,
                     part);
}

/* The caller's side of an import or export. Pitches that are too small leave no gap. */
static struct box box_in_memory(const struct part *part, const void *memory, size_t row_pitch,
                                size_t slice_pitch)
{
    size_t element = image_element_size(part->image), row = MAX(row_pitch, element * part->range[0]);
    if (part->image->geometry == BRIG_GEOMETRY_1DA)
        row = MAX(row, slice_pitch);
    return (struct box){(char *)memory, {element, row, MAX(slice_pitch, row * part->range[1])}};
}

/* Copies the first `size` bytes of each texel. */
static void copy_box(struct box to, struct box from, const size_t range[3], size_t size)
{
    bool has_whole_rows = to.pitch[0] == size && from.pitch[0] == size;
    size_t runs = has_whole_rows ? 1 : range[0], run = has_whole_rows ? size * range[0] : size;
    for (size_t z = 0; z < range[2]; z++)
        for (size_t y = 0; y < range[1]; y++)
            for (size_t x = 0; x < runs; x++)
                memmove(to.start + z * to.pitch[2] + y * to.pitch[1] + x * to.pitch[0],
                        from.start + z * from.pitch[2] + y * from.pitch[1] + x * from.pitch[0], run);
}

hsa_status_t hsa_ext_image_import(hsa_agent_t agent, const void *src_memory, size_t src_row_pitch,
                                  size_t src_slice_pitch, hsa_ext_image_t dst_image,
                                  const hsa_ext_image_region_t *image_region)
{
    struct part part;
    hsa_status_t status = find_region(agent, dst_image, image_region, src_memory, &part);
    if (!status)
        copy_box(part.box, box_in_memory(&part, src_memory, src_row_pitch, src_slice_pitch), part.range,
                 image_element_size(part.image));
    return status;
}

hsa_status_t hsa_ext_image_export(hsa_agent_t agent, hsa_ext_image_t src_image, void *dst_memory,
                                  size_t dst_row_pitch, size_t dst_slice_pitch,
                                  const hsa_ext_image_region_t *image_region)
{
    struct part part;
    hsa_status_t status = find_region(agent, src_image, image_region, dst_memory, &part);
    if (!status)
        copy_box(box_in_memory(&part, dst_memory, dst_row_pitch, dst_slice_pitch), part.box, part.range,
                 image_element_size(part.image));
    return status;
}

/* The other sRGB orders share no channel type with their plain forms. */
static uint32_t plain_order(const struct image_descriptor *image)
{
    switch (image->order) {
    case BRIG_CHANNEL_ORDER_SRGBA: return BRIG_CHANNEL_ORDER_RGBA;
    case BRIG_CHANNEL_ORDER_SBGRA: return BRIG_CHANNEL_ORDER_BGRA;
    default: return image->order;
    }
}

hsa_status_t hsa_ext_image_copy(hsa_agent_t agent, hsa_ext_image_t src_image, const hsa_dim3_t *src_offset,
                                hsa_ext_image_t dst_image, const hsa_dim3_t *dst_offset,
                                const hsa_dim3_t *range)
{
    struct part from, to;
    hsa_status_t status = find_part(agent, src_image, src_offset, range, &from);
    if (!status)
        status = find_part(agent, dst_image, dst_offset, range, &to);
    if (status)
        return status;
    REQUIRE(from.image->type == to.image->type && plain_order(from.image) == plain_order(to.image),
            INVALID_ARGUMENT);
    copy_box(to.box, from.box, to.range, to.image->texel_size);
    return HSA_STATUS_SUCCESS;
}

/* A stencil, which follows the bytes of its depth, stays as it was. */
hsa_status_t hsa_ext_image_clear(hsa_agent_t agent, hsa_ext_image_t image, const void *data,
                                 const hsa_ext_image_region_t *image_region)
{
    struct part part;
    uint32_t texel[MAX_TEXEL_SIZE / 4];
    hsa_status_t status = find_region(agent, image, image_region, data, &part);
    if (status || !part.range[1] || !part.range[2])
        return status;

    size_t size = part.image->texel_size;
    if (part.image->order == BRIG_CHANNEL_ORDER_DEPTH_STENCIL)
        size = part.image->type == BRIG_CHANNEL_TYPE_FLOAT ? sizeof(float) : 3;
    image_encode_color(part.image, data, texel);
    /* A pitch of 0 repeats the texel along the first row, and then that row through the others. */
    copy_box(part.box, (struct box){(char *)texel, {0}}, (size_t[3]){part.range[0], 1, 1}, size);
    copy_box(part.box, (struct box){part.box.start, {part.box.pitch[0]}}, part.range, size);
    return HSA_STATUS_SUCCESS;
}
