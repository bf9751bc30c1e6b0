/* One work-item's program, made ready for a processor that runs wavefronts by itself.
 *
 * The hardware's work-groups have one dimension, and exactly the work-items that exist: partial groups are
 * launched apart, with their own size. The program that comes out is structured (ir/structure.h) and scalar.
 *
 *   QUERY    IR_Q_LOCAL_ID is the flat id in the hardware's group, and IR_Q_GROUP_ID (x, y, z) the
 * hardware's. The others that remain are IR_Q_KERNARG_BASE, IR_Q_GROUP_BASE and IR_Q_PRIVATE_BASE. A LOAD
 * that is IR_INVARIANT reads the kernarg segment at `imm`. FIELD    reads struct gpu_launch. BARRIER  must
 * also order group and scratch memory. BALLOT and SHUFFLE are of the hardware's sub-group, and remain only if
 * that can stand for a wavefront.
 *
 * IR_SPACE_SCRATCH is a second piece of group memory, with i32 addresses from 0 and only aligned words.
 * There is no YIELD, IDLE, BYTES or SHORTS.
 */
#pragma once

#include "ir/ir.h"

/* What every work-item may read. Addresses are the device's. It fits Vulkan's least push constants. */
struct gpu_launch {
    uint64_t kernarg, data;
    uint64_t fault; /* of 8 bytes, as in struct launch */
    uint64_t packet_id, completion_signal;
    uint32_t grid[3], group[3], group_count[3];
    uint32_t first_group[3]; /* is added to the hardware's group id */
    uint32_t extent[3];      /* of these groups, which may be partial */
    uint32_t dimensions, group_size, unit_count;
};

/* What code is specialised on. It has no padding, and all zeros give code for any launch. */
struct gpu_shape {
    uint16_t group[3], extent[3];
    uint8_t is_small;     /* grid sizes and global offsets are below 2^30 */
    uint8_t lacks_offset; /* global offsets are 0 */
    uint16_t stack_kib;   /* of the call stack, if the kernel has one; 0 for GPU_LEAST_STACK_KIB */
};

enum { GPU_LEAST_STACK_KIB = 4, GPU_MAX_GROUP_ITEMS = 1024 };

struct gpu_machine {
    /* Consecutive flat ids that run in step and have ballots and shuffles: a power of two up to 64, or 0. */
    unsigned sub_group_size;
    /* Work-items may meet at different barriers, and those that have ended are not waited for. */
    bool has_loose_barriers;
    /* Its groups have three dimensions, and IR_Q_SLICE_ORIGIN (x, y, z) is the work-item's place in them. */
    bool has_shaped_groups;
};

struct gpu_program {
    struct ir_func *fn; /* NULL after an error; its kernel's private_size includes the call stack */
    uint32_t scratch_size;
};

static inline uint32_t gpu_group_items(struct gpu_shape shape)
{
    return shape.extent[0] ? (uint32_t)shape.extent[0] * shape.extent[1] * shape.extent[2]
                           : GPU_MAX_GROUP_ITEMS;
}

/* Changes `lifted`, which must have been lifted with `schedules_itself`. */
struct gpu_program gpu_prepare(struct ir_func *lifted, struct gpu_machine machine, struct gpu_shape shape,
                               struct diag *diag);

/* lockstep.c: does cross-lane operations through scratch memory from `first_byte` on, and returns its end.
 * The function is structured before, and only reducible after. */
uint32_t gpu_emulate_wavefronts(struct ir_func *fn, uint32_t first_byte, uint32_t item_count);
