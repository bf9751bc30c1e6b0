/* The builder's algebra. */
#pragma once

#include "ir/build.h"

/* A simpler value that equals the pure instruction, or IR_NONE. It may reorder the operands. */
ir_ref ir_fold(struct ir_builder *b, struct ir_inst *inst);
ir_ref ir_fold_lanes(struct ir_builder *b, const struct ir_inst *inst);

/* For a sum of i32 vectors. */
ir_ref ir_fold_dot_product(struct ir_builder *b, const struct ir_inst *add);

/* Division and remainder by a constant other than 0, without dividing. */
ir_ref ir_divide_by_constant(struct ir_builder *b, enum ir_op op, ir_ref x, uint64_t divisor);

/* The range of the instruction's result. Adds the no-wrap flags that the operands' ranges prove. */
struct ir_range ir_infer_range(const struct ir_builder *b, struct ir_inst *inst);
struct ir_range ir_full_range(ir_type type);
struct ir_range ir_range_union(struct ir_range a, struct ir_range b);

/* 1 or 0 if the ranges decide an integer comparison, else -1. */
int ir_compare_ranges(const struct ir_builder *b, const struct ir_inst *compare);
