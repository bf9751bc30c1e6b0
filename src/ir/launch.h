/* One dispatch, as the code that runs it on the host's processor sees it. */
#pragma once

#include "base/util.h"

struct launch {
    const void *kernarg;
    void *data; /* the program's global and readonly variables */
    uint64_t packet_id, completion_signal;
    uint32_t grid[3];        /* in work-items; 1 in a dimension that is not used */
    uint32_t group[3];       /* the requested shape */
    uint32_t group_count[3]; /* partial groups too */
    uint32_t dimensions;
    uint32_t group_size;         /* bytes, static and dynamic together */
    uint32_t private_size;       /* bytes for each work-item, with its call stack */
    uint64_t cache_size;         /* of the last level, in bytes; 0 if unknown */
    uint32_t unit_count;         /* threads that may run it */
    _Atomic uint32_t *idle_flag; /* a group of a kernel that polls sets it while it waits */
    _Atomic uint64_t fault;      /* 0 until a work-item fails */
};

/* A fault has its kind in the low bits, then the number of its ir_kernel loc; the high word is a detail. */
enum fault_kind {
    FAULT_TRAP = 1, /* the operand of debugtrap */
    FAULT_STACK,    /* the size of the private segment */
    FAULT_BAD_CALL,
    FAULT_EXCEPTION, /* of BrigExceptionsMask */
    FAULT_TIME,      /* the limit, in milliseconds */
};

enum { FAULT_KIND_BITS = 5, LEAST_CALL_STACK = 64 << 10 };

/* FAULT_TIME has no loc until a work-item has stopped for it. */
static inline bool has_ended_a_work_item(uint64_t fault)
{
    return (uint32_t)fault != 0 && (uint32_t)fault != FAULT_TIME;
}

/* The private segment of a kernel with a call stack has 2 to this power of bytes. */
static inline unsigned private_size_log2(const struct launch *launch, uint32_t static_size)
{
    return 1 + log2_floor(MAX(launch->private_size, static_size + LEAST_CALL_STACK) - 1);
}
