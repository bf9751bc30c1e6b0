/* Numeric literals. Only integers are used to read them, so neither the locale nor the host's
 * floating-point mode has a say, and an f16 is rounded once. */
#pragma once

#include "hsail/brig.h"

struct number {
    BrigType16_t type; /* u64 for an integer, else f16, f32 or f64 */
    uint64_t bits;
};

/* Reads a whole literal, with no sign. Returns NULL, or what is wrong with it. */
const char *read_number(struct brig_bytes literal, struct number *number);

/* From 0 to 15, or 16 if the character is no digit. */
unsigned digit_value(char c);
