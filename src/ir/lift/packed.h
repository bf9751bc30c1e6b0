/* A value of a packed type, held in units: 32-bit words, unless its elements have 64 bits. */
#pragma once

#include "ir/lift/lifter.h"

struct packed {
    BrigType16_t element;
    unsigned bits, count; /* of the elements */
    unsigned unit_count;
    ir_ref units[4];
};

struct packed packed_zero(struct ir_builder *b, BrigType16_t type);
struct packed read_packed(struct lifter *l, unsigned index, BrigType16_t type);
void write_packed(struct lifter *l, const struct packed *value);

/* Elements are as a register would hold them, so narrow integers are extended. */
ir_ref packed_element(struct ir_builder *b, const struct packed *value, unsigned index);
void set_packed_element(struct ir_builder *b, struct packed *value, unsigned index, ir_ref element);

/* packed_arithmetic.c: any instruction with a packing control, and the shifts. */
void lift_packed_arithmetic(struct lifter *l);
