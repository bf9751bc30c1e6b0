/* Commands on images. Each becomes the same command on a rectangle of bytes. */
#include "api/opencl/image.h"
#include "api/opencl/transfer.h"

/* A part of an image, in bytes. */
struct part {
    size_t origin[3], region[3];
    size_t offset; /* of its first texel */
};

static cl_int find_part(cl_command_queue queue, cl_mem memory, const size_t *origin, const size_t *region,
                        struct part *part)
{
    cl_int error = transfer_check_memory(queue, memory);
    if (error || !is_image(memory))
        return error ? error : CL_INVALID_MEM_OBJECT;
    if (!(queue->device->agent->features & HYRT_IMAGES))
        return CL_INVALID_OPERATION;
    if (!origin || !region)
        return CL_INVALID_VALUE;

    const struct image_descriptor *image = descriptor_of(memory);
    part->offset = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (!region[axis] || origin[axis] > image->size[axis] ||
            region[axis] > image->size[axis] - origin[axis])
            return CL_INVALID_VALUE;
        part->origin[axis] = origin[axis] * (axis ? 1 : image->texel_size);
        part->region[axis] = region[axis] * (axis ? 1 : image->texel_size);
        part->offset += origin[axis] * image_pitch(image, axis);
    }
    return CL_SUCCESS;
}

static struct side in_image(cl_mem image, const struct part *part)
{
    return (struct side){.is_image = true,
                         .memory = image,
                         .origin = part->origin,
                         .row_pitch = image_pitch(descriptor_of(image), 1),
                         .slice_pitch = image_pitch(descriptor_of(image), 2)};
}

/* Copies to the image if `writes`, and otherwise from it. */
static cl_int exchange(struct command *command, cl_bool blocking, cl_mem image, const size_t *origin,
                       const size_t *region, struct side other, bool writes)
{
    struct part part;
    cl_int error = find_part(command->queue, image, origin, region, &part);
    if (error)
        return error;
    if (image->image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && other.slice_pitch)
        other.row_pitch = other.slice_pitch;
    if (region[2] == 1)
        other.slice_pitch = 0;
    struct side own = in_image(image, &part);
    return transfer_copy(command, blocking, writes ? &own : &other, writes ? &other : &own, part.region);
}

cl_int icdEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                           const size_t *region, size_t row_pitch, size_t slice_pitch, void *host,
                           cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return exchange(&COMMAND(queue, CL_COMMAND_READ_IMAGE, wait_count, waits, event), blocking, image, origin,
                    region, IN_HOST(host, (const size_t[3]){0}, row_pitch, slice_pitch), false);
}

cl_int icdEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                            const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host,
                            cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return exchange(&COMMAND(queue, CL_COMMAND_WRITE_IMAGE, wait_count, waits, event), blocking, image,
                    origin, region, IN_HOST(host, (const size_t[3]){0}, row_pitch, slice_pitch), true);
}

cl_int icdEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                   const size_t *region, size_t offset, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event)
{
    return exchange(&COMMAND(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, wait_count, waits, event), CL_FALSE,
                    image, origin, region, IN_BUFFER(buffer, AT(offset)), false);
}

cl_int icdEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                   const size_t *origin, const size_t *region, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event)
{
    return exchange(&COMMAND(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, wait_count, waits, event), CL_FALSE,
                    image, origin, region, IN_BUFFER(buffer, AT(offset)), true);
}

cl_int icdEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                           const size_t *to_origin, const size_t *region, cl_uint wait_count,
                           const cl_event *waits, cl_event *event)
{
    struct part source, target;
    cl_int error = find_part(queue, from, from_origin, region, &source);
    if (!error)
        error = find_part(queue, to, to_origin, region, &target);
    if (error)
        return error;
    if (memcmp(&from->image.format, &to->image.format, sizeof(cl_image_format)) != 0)
        return CL_IMAGE_FORMAT_MISMATCH;
    struct side to_side = in_image(to, &target), from_side = in_image(from, &source);
    return transfer_copy(&COMMAND(queue, CL_COMMAND_COPY_IMAGE, wait_count, waits, event), CL_FALSE, &to_side,
                         &from_side, source.region);
}

/* One row of the color is copied to every row. */
static enum hyrt_status enqueue_fill(const struct command *command, cl_mem memory, const struct part *part,
                                     const void *color)
{
    const struct image_descriptor *image = descriptor_of(memory);
    struct hyrt_queue *packets = command->queue->packets;
    struct hyrt_place target = {memory->buffer, NULL, part->offset, image_pitch(image, 1),
                                image_pitch(image, 2)};
    uint32_t texel[MAX_TEXEL_SIZE / 4];

    image_encode_color(image, color, texel);
    if (part->region[1] == 1 && part->region[2] == 1)
        return hyrt_enqueue_fill(packets, &target, part->region[0], texel, image->texel_size, command->task);
    struct hyrt_place row = {.buffer = hyrt_buffer_create(part->region[0])};
    if (!row.buffer)
        return HYRT_NO_MEMORY;
    for (size_t at = 0; at < part->region[0]; at += image->texel_size)
        memcpy((char *)hyrt_buffer_memory(row.buffer) + at, texel, image->texel_size);
    enum hyrt_status status = hyrt_enqueue_copy(packets, &target, &row, part->region, command->task);
    hyrt_buffer_release(row.buffer);
    return status;
}

cl_int icdEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color, const size_t origin[3],
                           const size_t region[3], cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct command command = COMMAND(queue, CL_COMMAND_FILL_IMAGE, wait_count, waits, event);
    struct part part;
    cl_int error = find_part(queue, image, origin, region, &part);
    if (!error)
        error = color ? command_begin(&command) : CL_INVALID_VALUE;
    return error ? error : command_end(&command, enqueue_fill(&command, image, &part, color));
}

void *icdEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                         const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                         cl_uint wait_count, const cl_event *waits, cl_event *event, cl_int *error)
{
    struct part part;
    cl_int fault = find_part(queue, image, origin, region, &part);
    if (fault)
        return refuse(error, fault);
    if (!row_pitch || (!slice_pitch && image_slice_pitch(image)))
        return refuse(error, CL_INVALID_VALUE);
    *row_pitch = image->image.row_pitch;
    if (slice_pitch)
        *slice_pitch = image_slice_pitch(image);
    size_t span = part.region[0] + (part.region[1] - 1) * image_pitch(descriptor_of(image), 1) +
                  (part.region[2] - 1) * image_pitch(descriptor_of(image), 2);
    return transfer_map(&COMMAND(queue, CL_COMMAND_MAP_IMAGE, wait_count, waits, event), blocking, image,
                        flags, part.offset, span, error);
}
