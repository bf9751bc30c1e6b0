/* Structured control flow: a function made only of sequences, two-armed ifs and do-while loops.
 *
 * Each construct is a range of block numbers.
 *
 *   if    head | then: head + 1 ... | else: succs[1] ... | head.merge
 *         The merge's phis take the then arm's value first.
 *   loop  preheader | header ... header.latch | exit
 *         The latch repeats while its condition holds. The header's phis take the initial value first.
 *         A value leaves the loop only through a phi of the exit block, which has one input.
 *
 * A barrier has a block to itself, so nothing is ever hoisted to between it and the next block.
 */
#pragma once

#include "ir/build.h"

/* Ifs and loops nest no deeper, which bounds the stack that the passes over them need. */
enum { IR_MAX_NESTING = 1024 };

/* Emits an instruction whose operands are already the copy's. */
struct ir_rewriter {
    ir_ref (*emit)(const void *context, struct ir_builder *b, struct ir_inst inst);
    const void *context;
};

/* Copies a reducible function into `b`, a fresh builder. False if it nests too deeply. */
bool ir_structure(const struct ir_func *fn, struct ir_builder *b, struct ir_rewriter rewriter);
