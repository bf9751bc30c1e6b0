/* Rewriting a program until each instruction is one that the device has, and does exactly.
 *
 * Afterwards:
 *   - No access is flat, has a displacement or an order, or extends a sign. Each is aligned and moves an
 *     integer. In group, private and scratch memory it moves one cell of an array, and its address is the
 * index.
 *   - FRCP and FRSQRT are the device's own estimates. There is no FDIV, FSQRT, FMIN, FMAX, half, remainder
 *     or signed division.
 *   - QUERY reads an id.
 *   - If the device lacks doubles, one is an i64.
 *   - If the device lacks 64-bit integers, an i64 is a WORD_PAIR, which is only moved.
 */
#pragma once

#include "ir/structure.h"
#include "simt/gpu.h"
#include "target/spirv/features.h"

#define WORD_PAIR ir_vector(IR_I32, 2)

struct lowering {
    struct spirv_features features;
    bool flat_reaches_group, flat_reaches_private;
    unsigned group_cell_size; /* 4 bytes, or 8 if atomics need that */
};

struct ir_func *lower_function(const struct lowering *l, const struct ir_func *fn);

/* copy.c: copies a structured function, and keeps its shape. */
struct ir_func *copy_rewriting(const struct ir_func *fn, struct ir_rewriter rewriter);

/* Each emits what stands for `inst`, and returns its value. */
ir_ref lower_address_source(struct ir_builder *b, struct ir_inst inst);                       /* flat.c */
ir_ref lower_memory(const struct lowering *l, struct ir_builder *b, struct ir_inst inst);     /* flat.c */
ir_ref lower_access(const struct lowering *l, struct ir_builder *b, struct ir_inst inst);     /* access.c */
ir_ref lower_atomic(const struct lowering *l, struct ir_builder *b, struct ir_inst inst);     /* atomic.c */
ir_ref lower_division(const struct lowering *l, struct ir_builder *b, struct ir_inst inst);   /* division.c */
ir_ref lower_quotient(const struct lowering *l, struct ir_builder *b, struct ir_inst inst);   /* quotient.c */
ir_ref lower_fma(const struct lowering *l, struct ir_builder *b, struct ir_inst inst);        /* fma.c */
ir_ref lower_conversion(const struct lowering *l, struct ir_builder *b, struct ir_inst inst); /* convert.c */
ir_ref lower_rounding(struct ir_builder *b, struct ir_inst inst);                             /* whole.c */

/* pairs.c: a rewriter for what the others leave. Its context is the lowering. */
ir_ref lower_to_pairs(const void *context, struct ir_builder *b, struct ir_inst inst);

/* convert.c */
ir_ref convert_exactly(const struct lowering *l, struct ir_builder *b, enum ir_op op, ir_type type, ir_ref x);

/* access.c: emits an aligned access of a size that the device has. */
ir_ref access_directly(const struct lowering *l, struct ir_builder *b, struct ir_inst inst);

static inline bool is_fault_address(const struct ir_func *fn, ir_ref address)
{
    return ir_at(fn, address)->op == OP_FIELD &&
           ir_at(fn, address)->imm == offsetof(struct gpu_launch, fault);
}

static inline bool is_in_array(struct ir_access access)
{
    return access.space == IR_SPACE_GROUP || access.space == IR_SPACE_PRIVATE ||
           access.space == IR_SPACE_SCRATCH;
}

static inline unsigned cell_size(const struct lowering *l, struct ir_access access)
{
    return access.space == IR_SPACE_GROUP ? l->group_cell_size : 4;
}

/* Where the byte at `address` lies in its aligned `size` bytes, in bits. */
static inline ir_ref bit_position(struct ir_builder *b, ir_ref address, unsigned size)
{
    return ir_with_const(b, OP_SHL, ir_with_const(b, OP_AND, ir_word(b, address, 0), size - 1), 3);
}

/* 1 or 0. */
static inline ir_ref one_if(struct ir_builder *b, ir_type type, ir_ref condition)
{
    ir_ref one = ir_const(b, type, 1);
    return ir_select(b, condition, one, ir_const(b, type, 0));
}

static inline ir_ref negated_if(struct ir_builder *b, ir_ref condition, ir_ref x)
{
    return ir_select(b, condition, ir_binary(b, OP_SUB, ir_const(b, ir_type_of(b->fn, x), 0), x), x);
}

/* The count is an i32, whatever x is. */
static inline ir_ref shifted(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref count)
{
    return ir_binary(b, op, x, ir_convert(b, OP_ZEXT, ir_type_of(b->fn, x), count));
}
