/* One AArch64 instruction as its word. */
#pragma once

#include "base/util.h"
#include "target/arm64/opcodes.h"

/* As a base, and in an addition with an immediate, the number of the zero register means the stack pointer.
 */
enum { ZERO_REG = 31, STACK_REG = 31 };

/* The size of a lane, and whether the lanes fill the register or half. A scalar is one lane. */
enum arm64_arrangement { AS_8B = 2, AS_16B, AS_4H, AS_8H, AS_2S, AS_4S, AS_1D, AS_2D, AS_1Q };

static inline enum arm64_arrangement arrangement(unsigned log2_size, bool is_full)
{
    return (enum arm64_arrangement)(AS_8B + 2 * log2_size + is_full);
}

static inline unsigned log2_size_of(unsigned as)
{
    return (as - AS_8B) / 2;
}

static inline bool is_full(unsigned as)
{
    return as & 1;
}

/* Each is negated by `^ 1`. */
enum arm64_condition {
    IF_EQ,
    IF_NE,
    IF_HS,
    IF_LO,
    IF_MI,
    IF_PL,
    IF_VS,
    IF_VC,
    IF_HI,
    IF_LS,
    IF_GE,
    IF_LT,
    IF_GT,
    IF_LE,
};

/* What is added to the base: the offset, or m. A scaled one is multiplied by the size of the access. */
enum arm64_addressing { BY_OFFSET, BY_INDEX, BY_SCALED_INDEX, BY_WORD, BY_SCALED_WORD };

/* A field that the instruction lacks must be 0. */
struct arm64_inst {
    uint16_t op;
    uint8_t as;
    uint8_t d, n, m, a;
    int32_t i, j;
};

enum arm64_form arm64_form_of(enum arm64_op op);
uint32_t arm64_encode(struct arm64_inst inst);

/* The field that gives `bits` in a register of this width, or -1 if they are no repeated run of ones. */
int32_t arm64_logical_immediate(uint64_t bits, unsigned width);

bool arm64_offset_fits(int64_t offset, unsigned log2_size);

static inline bool arm64_arithmetic_fits(uint64_t amount)
{
    return amount < 1 << 12 || (amount < 1 << 24 && amount % (1 << 12) == 0);
}
