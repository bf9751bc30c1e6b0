/* What commands on buffers and on images share. Origins and regions count bytes, rows and slices. */
#pragma once

#include "api/opencl/memory.h"
#include "api/opencl/queue.h"

/* One side of a copy, as the application gives it. */
struct side {
    bool is_host, is_image;
    cl_mem memory;
    const void *host;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

#define IN_BUFFER(memory_, ...) ((struct side){.memory = (memory_), .origin = __VA_ARGS__})
#define IN_HOST(host_, ...) ((struct side){.is_host = true, .host = (host_), .origin = __VA_ARGS__})
#define AT(offset) ((const size_t[3]){offset}), 0, 0

/* Whether the queue is valid, and can work on this buffer or image. */
cl_int transfer_check_memory(cl_command_queue queue, cl_mem memory);

cl_int transfer_copy(struct command *command, cl_bool blocking, const struct side *to,
                     const struct side *from, const size_t *region);

/* The memory object has been checked. */
void *transfer_map(struct command *command, cl_bool blocking, cl_mem memory, cl_map_flags flags,
                   size_t offset, size_t size, cl_int *error);
