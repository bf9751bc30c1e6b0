/* Commands on buffers. Reads, writes and copies, straight or rectangular, are all one kind of copy. */
#include "api/opencl/transfer.h"

enum {
    HOST_CANNOT_READ = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
    HOST_CANNOT_WRITE = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
};

#define BYTES(size) ((const size_t[3]){size, 1, 1})

cl_int transfer_check_memory(cl_command_queue queue, cl_mem memory)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!object_is(memory, OBJECT_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    return memory->context == queue->context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

static cl_int check_buffer(cl_command_queue queue, cl_mem memory)
{
    cl_int error = transfer_check_memory(queue, memory);
    return error || is_buffer(memory) ? error : CL_INVALID_MEM_OBJECT;
}

/* False on overflow. */
static bool offset_of(const struct hyrt_place *place, size_t x, size_t y, size_t z, size_t *offset)
{
    size_t rows, slices;
    return !__builtin_mul_overflow(y, place->row_pitch, &rows) &&
           !__builtin_mul_overflow(z, place->slice_pitch, &slices) &&
           !__builtin_add_overflow(rows, slices, offset) && !__builtin_add_overflow(*offset, x, offset);
}

/* Fills in the default pitches; false if they are too small, or the region is not inside the buffer. */
static bool locate(const struct side *side, const size_t region[3], struct hyrt_place *place)
{
    size_t least_slice, span;
    if (!side->origin || (side->is_host && !side->host))
        return false;
    *place = (struct hyrt_place){.buffer = side->is_host ? NULL : side->memory->buffer,
                                 .host = (void *)side->host};
    place->row_pitch = side->row_pitch ? side->row_pitch : region[0];
    if (place->row_pitch < region[0] || __builtin_mul_overflow(place->row_pitch, region[1], &least_slice))
        return false;
    place->slice_pitch = side->slice_pitch ? side->slice_pitch : least_slice;
    return place->slice_pitch >= least_slice &&
           offset_of(place, side->origin[0], side->origin[1], side->origin[2], &place->offset) &&
           offset_of(place, region[0], region[1] - 1, region[2] - 1, &span) &&
           (side->is_host || memory_contains(side->memory, place->offset, span));
}

static cl_mem root_of(cl_mem memory)
{
    return memory->parent ? memory->parent : memory;
}

static size_t row_start(cl_mem memory, const struct hyrt_place *place, const size_t region[3], size_t row)
{
    return memory->offset + place->offset + row / region[1] * place->slice_pitch +
           row % region[1] * place->row_pitch;
}

/* Rectangles may interleave without sharing a byte. The rows of each rise, so walk the two lists together. */
static bool overlap(cl_mem a, const struct hyrt_place *in_a, cl_mem b, const struct hyrt_place *in_b,
                    const size_t region[3])
{
    size_t rows = region[1] * region[2];
    if (root_of(a) != root_of(b))
        return false;
    for (size_t i = 0, j = 0; i < rows && j < rows;) {
        size_t start_a = row_start(a, in_a, region, i), start_b = row_start(b, in_b, region, j);
        if (start_a + region[0] <= start_b)
            i++;
        else if (start_b + region[0] <= start_a)
            j++;
        else
            return true;
    }
    return false;
}

cl_int transfer_copy(struct command *command, cl_bool blocking, const struct side *to,
                     const struct side *from, const size_t *region)
{
    cl_int error = from->is_host || from->is_image ? CL_SUCCESS : check_buffer(command->queue, from->memory);
    if (!error && !to->is_host && !to->is_image)
        error = check_buffer(command->queue, to->memory);
    if (error)
        return error;

    struct hyrt_place target, source;
    if (!region || !region[0] || !region[1] || !region[2] || !locate(to, region, &target) ||
        !locate(from, region, &source))
        return CL_INVALID_VALUE;
    if (to->is_host ? from->memory->flags & HOST_CANNOT_READ
                    : from->is_host && to->memory->flags & HOST_CANNOT_WRITE)
        return CL_INVALID_OPERATION;
    if (to->memory == from->memory && target.row_pitch != source.row_pitch &&
        target.slice_pitch != source.slice_pitch)
        return CL_INVALID_VALUE;
    if (!to->is_host && !from->is_host && overlap(to->memory, &target, from->memory, &source, region))
        return CL_MEM_COPY_OVERLAP;

    command->is_blocking = blocking;
    error = command_begin(command);
    if (error)
        return error;
    return command_end(command,
                       hyrt_enqueue_copy(command->queue->packets, &target, &source, region, command->task));
}

cl_int icdEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                            size_t size, void *host, cl_uint wait_count, const cl_event *waits,
                            cl_event *event)
{
    return transfer_copy(&COMMAND(queue, CL_COMMAND_READ_BUFFER, wait_count, waits, event), blocking,
                         &IN_HOST(host, AT(0)), &IN_BUFFER(memory, AT(offset)), BYTES(size));
}

cl_int icdEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                             size_t size, const void *host, cl_uint wait_count, const cl_event *waits,
                             cl_event *event)
{
    return transfer_copy(&COMMAND(queue, CL_COMMAND_WRITE_BUFFER, wait_count, waits, event), blocking,
                         &IN_BUFFER(memory, AT(offset)), &IN_HOST(host, AT(0)), BYTES(size));
}

cl_int icdEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                            size_t to_offset, size_t size, cl_uint wait_count, const cl_event *waits,
                            cl_event *event)
{
    return transfer_copy(&COMMAND(queue, CL_COMMAND_COPY_BUFFER, wait_count, waits, event), CL_FALSE,
                         &IN_BUFFER(to, AT(to_offset)), &IN_BUFFER(from, AT(from_offset)), BYTES(size));
}

cl_int icdEnqueueReadBufferRect(cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t *origin,
                                const size_t *host_origin, const size_t *region, size_t row_pitch,
                                size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                                void *host, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return transfer_copy(&COMMAND(queue, CL_COMMAND_READ_BUFFER_RECT, wait_count, waits, event), blocking,
                         &IN_HOST(host, host_origin, host_row_pitch, host_slice_pitch),
                         &IN_BUFFER(memory, origin, row_pitch, slice_pitch), region);
}

cl_int icdEnqueueWriteBufferRect(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                                 const size_t *origin, const size_t *host_origin, const size_t *region,
                                 size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                                 size_t host_slice_pitch, const void *host, cl_uint wait_count,
                                 const cl_event *waits, cl_event *event)
{
    return transfer_copy(&COMMAND(queue, CL_COMMAND_WRITE_BUFFER_RECT, wait_count, waits, event), blocking,
                         &IN_BUFFER(memory, origin, row_pitch, slice_pitch),
                         &IN_HOST(host, host_origin, host_row_pitch, host_slice_pitch), region);
}

cl_int icdEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                                const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                                size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                                cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return transfer_copy(&COMMAND(queue, CL_COMMAND_COPY_BUFFER_RECT, wait_count, waits, event), CL_FALSE,
                         &IN_BUFFER(to, to_origin, to_row_pitch, to_slice_pitch),
                         &IN_BUFFER(from, from_origin, from_row_pitch, from_slice_pitch), region);
}

cl_int icdEnqueueFillBuffer(cl_command_queue queue, cl_mem memory, const void *pattern, size_t pattern_size,
                            size_t offset, size_t size, cl_uint wait_count, const cl_event *waits,
                            cl_event *event)
{
    cl_int error = check_buffer(queue, memory);
    if (error)
        return error;
    if (!is_valid_fill(pattern, pattern_size, offset, size) || !memory_contains(memory, offset, size))
        return CL_INVALID_VALUE;

    struct command command = COMMAND(queue, CL_COMMAND_FILL_BUFFER, wait_count, waits, event);
    struct hyrt_place target = {.buffer = memory->buffer, .offset = offset};
    error = command_begin(&command);
    if (error)
        return error;
    return command_end(&command,
                       hyrt_enqueue_fill(queue->packets, &target, size, pattern, pattern_size, command.task));
}

static cl_int check_map(cl_mem memory, cl_map_flags flags, size_t offset, size_t size)
{
    if (!are_map_flags(flags) || !size || !memory_contains(memory, offset, size))
        return CL_INVALID_VALUE;
    cl_mem_flags forbidding = (flags & CL_MAP_READ ? HOST_CANNOT_READ : 0) |
                              (flags & ~(cl_map_flags)CL_MAP_READ ? HOST_CANNOT_WRITE : 0);
    return memory->flags & forbidding ? CL_INVALID_OPERATION : CL_SUCCESS;
}

/* The gaps between an image's rows must be kept, whatever the flags say. */
static unsigned map_access(cl_mem memory, cl_map_flags flags)
{
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION && is_buffer(memory))
        return HYRT_WRITE;
    return flags == CL_MAP_READ ? HYRT_READ : HYRT_READ | HYRT_WRITE;
}

/* A map brings the bytes to the buffer's own memory, and they stay there until a device needs them. */
void *transfer_map(struct command *command, cl_bool blocking, cl_mem memory, cl_map_flags flags,
                   size_t offset, size_t size, cl_int *error)
{
    cl_int fault = check_map(memory, flags, offset, size);
    if (fault)
        return refuse(error, fault);

    char *pointer = (char *)hyrt_buffer_memory(memory->buffer) + offset;
    if (!memory_add_mapping(memory, pointer))
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    command->is_blocking = blocking;
    fault = command_move(command, true,
                         &(struct hyrt_use){memory->buffer, offset, size, map_access(memory, flags)}, 1);
    if (fault) {
        memory_remove_mapping(memory, pointer);
        return refuse(error, fault);
    }
    return deliver(error, pointer);
}

void *icdEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
                          size_t offset, size_t size, cl_uint wait_count, const cl_event *waits,
                          cl_event *event, cl_int *error)
{
    cl_int fault = check_buffer(queue, memory);
    if (fault)
        return refuse(error, fault);
    return transfer_map(&COMMAND(queue, CL_COMMAND_MAP_BUFFER, wait_count, waits, event), blocking, memory,
                        flags, offset, size, error);
}

cl_int icdEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint wait_count,
                                const cl_event *waits, cl_event *event)
{
    cl_int error = transfer_check_memory(queue, memory);
    if (error)
        return error;
    if (!memory_remove_mapping(memory, pointer))
        return CL_INVALID_VALUE;
    error = command_mark(&COMMAND(queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, waits, event));
    if (error)
        memory_add_mapping(memory, pointer);
    return error;
}

cl_int icdEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                                   cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits,
                                   cl_event *event)
{
    if (!count || !memories || !are_migration_flags(flags))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        cl_int error = transfer_check_memory(queue, memories[i]);
        if (error)
            return error;
    }
    struct hyrt_use *parts = calloc(count, sizeof *parts);
    if (!parts)
        return CL_OUT_OF_HOST_MEMORY;
    unsigned access = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? HYRT_WRITE : HYRT_READ;
    for (cl_uint i = 0; i < count; i++)
        parts[i] = (struct hyrt_use){memories[i]->buffer, .access = access};
    cl_int error = command_move(&COMMAND(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, waits, event),
                                flags & CL_MIGRATE_MEM_OBJECT_HOST, parts, count);
    free(parts);
    return error;
}
