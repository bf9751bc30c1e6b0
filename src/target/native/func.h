/* A function of machine instructions, on its way from selection through the allocator to emission. */
#pragma once

#include "ir/ir.h"
#include "target/regalloc/mach.h"

enum { CLASS_GPR, CLASS_VECTOR, CLASS_MASK };

/* Every back end has these two, which stand for no instruction: the allocator makes any copy that is needed.
 */
enum { NATIVE_ARRIVE = UINT16_MAX - 1, NATIVE_COPY };

struct native_constant {
    uint64_t bits; /* of every lane, unless there are `lanes` */
    const uint64_t *lanes;
    ir_type type;
    mach_value value;
    uint32_t next; /* with the same hash */
};

struct native_func {
    struct mach_func mach;
    unsigned frame_arrives_in;
    VEC(struct native_constant) constants; /* by a constant value's tag; the first is unused */
};

/* NULL if the value is none. */
static inline const struct native_constant *native_constant_of(const struct native_func *fn, mach_value value)
{
    const struct mach_value_info *info = mach_info(&fn->mach, value);
    return info->kind == MACH_CONSTANT ? &fn->constants.items[info->tag] : NULL;
}

/* Fills `size` bytes with lanes of `lane_size`. */
static inline void native_write_constant(const struct native_constant *constant, unsigned lane_size,
                                         uint8_t *bytes, unsigned size)
{
    for (unsigned at = 0; at < size; at++) {
        uint64_t bits =
            constant->lanes ? constant->lanes[at / lane_size % ir_lanes(constant->type)] : constant->bits;
        bytes[at] = (uint8_t)(bits >> 8 * (at % lane_size));
    }
}
