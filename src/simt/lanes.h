/* Building with values that have a slice's lanes, or are scalars that stand for all of them.
 *
 * Sixty-four-bit lanes take two registers. Such a value is the CONCAT of its halves, which is never
 * computed: every user takes a HALF of it, and that folds.
 */
#pragma once

#include "ir/build.h"

struct lanes {
    struct ir_builder *b;
    unsigned count;
};

static inline bool lanes_are_split(struct lanes lanes, ir_type type)
{
    return lanes.count > 1 && ir_lanes(type) == lanes.count && ir_element_bits(type) == 64;
}

ir_ref lanes_splat(struct lanes lanes, ir_ref x);
ir_ref lanes_half(struct ir_builder *b, ir_ref x, unsigned which);
ir_ref lanes_concat(struct ir_builder *b, ir_ref low, ir_ref high);

/* first, first + step, ... */
ir_ref lanes_ramp(struct lanes lanes, ir_type element, uint64_t first, uint64_t step);

/* A lane-by-lane instruction, gather or scatter, given with its element type. If one operand is a vector,
 * the others are made so. */
ir_ref lanes_emit(struct lanes lanes, struct ir_inst inst);
ir_ref lanes_binary(struct lanes lanes, enum ir_op op, ir_ref x, ir_ref y);
ir_ref lanes_with_const(struct lanes lanes, enum ir_op op, ir_ref x, uint64_t bits);
ir_ref lanes_convert(struct lanes lanes, enum ir_op op, ir_type element, ir_ref x);
ir_ref lanes_select(struct lanes lanes, ir_ref condition, ir_ref if_true, ir_ref if_false);

/* division.c: a quotient or remainder, given as to lanes_emit. */
ir_ref widen_division(struct lanes lanes, struct ir_inst inst);

/* OP_ANY or OP_ALL, of a boolean vector or scalar. */
ir_ref lanes_test(struct ir_builder *b, enum ir_op op, ir_ref mask);
ir_ref lanes_bits(struct lanes lanes, ir_ref mask);

/* An unmasked access to consecutive elements, or to one if the value is a scalar. */
ir_ref lanes_load(struct lanes lanes, ir_type type, ir_ref base, uint64_t offset);
void lanes_store(struct lanes lanes, ir_ref value, ir_ref base, uint64_t offset);

/* Emits a memory access, folding into its address a displacement that is too large for machines. */
ir_ref emit_access(struct ir_builder *b, struct ir_inst inst);

ir_ref lanes_merge(struct lanes lanes, ir_ref from_then, ir_ref from_else);
ir_ref lanes_loop_phi(struct lanes lanes, ir_ref initial);
void lanes_close_phi(struct lanes lanes, ir_ref phi, ir_ref next);
