/* From the words of `halyard run` to a kernel's arguments, and from its results to files. */
#pragma once

#include "cli/array.h"
#include "cli/cli.h"

struct result {
    const char *path; /* NULL for an argument that is not written */
    struct array array;
};

/* Each has an entry for each visible argument. */
struct arguments {
    struct hyrt_arg *values;
    struct result *results;
    uint32_t count;
};

struct arguments arguments_read(struct invocation *call, const struct hyrt_kernel *kernel);

/* Also releases the buffers. */
void arguments_write(const struct arguments *arguments);
