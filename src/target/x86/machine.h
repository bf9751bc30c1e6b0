/* How x86-64 uses the machine form: what instruction selection leaves for emission. */
#pragma once

#include "target/native/func.h"
#include "target/x86/encode.h"
#include "target/x86/x86.h"

enum { FIRST_VECTOR = 16, FIRST_MASK = 48, FRAME_REG = RBP };

/* The roles of an instruction's operands. */
enum {
    USE_OLD = MACH_TIED_USE, /* what the result replaces; with no result, or one in rm, ModRM.reg */
    USE_A,                   /* VEX.vvvv */
    USE_B = MACH_FOLDED_USE, /* ModRM.rm */
    USE_BASE,
    USE_INDEX,
    USE_MASK, /* a mask register, or the selector of a blend */
};

/* The bits of an instruction's variant. */
enum {
    VARIANT_LENGTH = 3,
    VARIANT_WIDE = 1 << 2,
    VARIANT_ADDRESS = 1 << 3,
    VARIANT_ZEROES = 1 << 4,
    VARIANT_BROADCASTS = 1 << 5,
    VARIANT_LOCKS = 1 << 6,
    VARIANT_WANTS_RDX = 1 << 7,
    VARIANT_CONDITION_SHIFT = 8,
};

/* Lanes that must be handled one by one pass through these areas at the top of the frame. */
enum { SCRATCH_AREA_SIZE = 64 };
enum scratch_area { SCRATCH_RESULT, SCRATCH_FIRST, SCRATCH_SECOND, SCRATCH_AREAS };

static inline int32_t scratch_offset(enum scratch_area area)
{
    return -SCRATCH_AREA_SIZE * ((int32_t)area + 1);
}

/* X_LANES_IN and X_LANES_OUT overwrite this, rax, rcx and rdx. */
enum { LANES_VECTOR = 15 };

static inline bool is_fma(unsigned op)
{
    return op >= X_VFMADD && op <= X_VFNMSUB1;
}

void x86_select(struct native_func *out, struct ir_func *fn, enum x86_level level, unsigned frame_param);
struct native_code x86_emit(const struct native_func *fn, enum x86_level level);
