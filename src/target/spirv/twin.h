/* Integers of two words, which are both i32 or both i64. Counts of bits are i32. */
#pragma once

#include "target/spirv/lower.h"

struct twin {
    ir_ref low, high;
};

struct twin twin_add(struct ir_builder *b, struct twin x, struct twin y);
struct twin twin_subtract(struct ir_builder *b, struct twin x, struct twin y);
struct twin twin_select(struct ir_builder *b, ir_ref condition, struct twin if_true, struct twin if_false);
struct twin twin_negated_if(struct ir_builder *b, ir_ref condition, struct twin x);

/* The unsigned product of two words. */
struct twin twin_product(struct ir_builder *b, ir_ref x, ir_ref y);

/* SHL, SHR_S or SHR_U, by less than the two words' bits. */
struct twin twin_shift(struct ir_builder *b, enum ir_op op, struct twin x, ir_ref count);

/* CLZ or CTZ. */
ir_ref twin_count_zeros(struct ir_builder *b, enum ir_op op, struct twin x);

ir_ref twin_compare(struct ir_builder *b, enum ir_op op, struct twin x, struct twin y);
