/* How AArch64 uses the machine form: what instruction selection leaves for emission.
 *
 * An instruction's `variant` is its arrangement, and `immediate` and `displacement` are its i and j. Its
 * `scale` is k: the lanes of a masked access, the bit that guards one lane, or the flags of a ccmp. A general
 * operand that is left out is the zero register.
 */
#pragma once

#include "target/arm64/arm64.h"
#include "target/arm64/encode.h"
#include "target/native/func.h"

/* x18 is the platform's, and x29 and x30 stay as the caller left them, for profilers and debuggers. */
enum {
    TEMPORARY_REG = 16, /* and the next: emission's own */
    ADDRESS_REG = 17,
    FIRST_PRESERVED_REG = 19,
    SPILL_REG = 27, /* the lowest spill slot, since offsets reach further up than down */
    FRAME_REG = 28,
    FIRST_VECTOR = 32,
    SYSTEM_CALL_REG = 8,
};

/* The roles of an instruction's operands. */
enum {
    USE_D = MACH_TIED_USE, /* what the result replaces, or what is stored */
    USE_N,
    USE_M,
    USE_A,
    USE_MASK, /* packed. An access to one lane is made only if bit k is set */
};

/* NEON cannot mask an access, so its lanes are tested in a general register. There each lane of a packed mask
 * has an equal share of the 64 bits, all set or all clear. This gives each access whose mask is not constant
 * a MASK_BITS of type i64 in its place, which stands for that. */
void arm64_pack_masks(struct ir_func *fn);

/* The lanes that are on, if that is a constant. */
bool arm64_fixed_lanes(const struct ir_func *fn, ir_ref mask, uint64_t *lanes);

static inline uint8_t packed_bit(unsigned lane, unsigned lanes)
{
    return (uint8_t)(lane * 64 / lanes);
}

void arm64_select(struct native_func *out, struct ir_func *fn, enum arm64_level level, unsigned frame_param);
struct native_code arm64_emit(const struct native_func *fn);
