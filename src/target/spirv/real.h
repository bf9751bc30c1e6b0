/* Taking floats apart and putting them together in integers, which no device rounds or flushes. */
#pragma once

#include "target/spirv/lower.h"

struct real_format {
    ir_type integer; /* that holds one */
    unsigned width, fraction_bits;
};

static inline struct real_format format_of(ir_type real)
{
    return real == IR_F64 ? (struct real_format){IR_I64, 64, 52} : (struct real_format){IR_I32, 32, 23};
}

static inline unsigned format_bias(struct real_format format)
{
    return (unsigned)low_bits(format.width - format.fraction_bits - 2);
}

static inline uint64_t format_infinity(struct real_format format)
{
    return (2 * (uint64_t)format_bias(format) + 1) << format.fraction_bits;
}

/* A number that is finite and not 0. The exponent is a biased i32, and may be outside the format's range. */
struct real_parts {
    ir_ref is_negative, exponent, significand;
    unsigned top; /* the significand's leading bit */
};

struct real_parts real_unpack(struct ir_builder *b, ir_ref x);

/* The bits of the rounded number. `top` is from 2 above the fraction's bits to 3 below the integer's, and the
 * significand is odd if it is inexact. */
ir_ref real_pack(struct ir_builder *b, struct real_format format, struct real_parts parts,
                 enum ir_rounding rounding);

/* Is it finite and not 0? */
ir_ref real_is_ordinary(struct ir_builder *b, ir_ref x);

static inline ir_ref real_bits(struct ir_builder *b, ir_ref x)
{
    return ir_convert(b, OP_BITCAST, ir_integer_like(ir_type_of(b->fn, x)), x);
}

static inline ir_ref with_real(struct ir_builder *b, enum ir_op op, ir_ref x, double value)
{
    return ir_binary(b, op, x, ir_real(b, ir_type_of(b->fn, x), value));
}

static inline ir_ref compare_with(struct ir_builder *b, unsigned relations, ir_ref x, double value)
{
    return ir_fcmp(b, relations, x, ir_real(b, ir_type_of(b->fn, x), value));
}

/* x, made odd if `rest` is not 0. */
static inline ir_ref sticky(struct ir_builder *b, ir_ref x, ir_ref rest)
{
    return ir_binary(b, OP_OR, x, one_if(b, ir_type_of(b->fn, x), ir_with_const(b, OP_NE, rest, 0)));
}
