/* One dispatch, as the code that runs it on the host's processor sees it. */
#pragma once

#include <stdint.h>

struct launch {
    const void *kernarg;
    void *data; /* the program's global and readonly variables */
    uint64_t packet_id, completion_signal;
    uint32_t grid[3];        /* in work-items; 1 in a dimension that is not used */
    uint32_t group[3];       /* the requested shape */
    uint32_t group_count[3]; /* partial groups too */
    uint32_t dimensions;
    uint32_t group_size;   /* bytes, static and dynamic together */
    uint32_t private_size; /* bytes for each work-item, with its call stack */
    uint64_t cache_size;   /* of the last level, in bytes; 0 if unknown */
    uint32_t unit_count;   /* threads that may run it */
};
