/* Passes and questions about a function's graph, of any shape. */
#pragma once

#include "ir/ir.h"

/* Drops unreachable blocks, renumbers the rest in reverse postorder and finds their dominators. */
void ir_order_blocks(struct ir_func *fn);

/* The dominator tree, numbered so that dominance is a range test. */
struct ir_dominators {
    uint32_t *preorder; /* by block */
    uint32_t *size;     /* by block: of its subtree */
    uint32_t *blocks;   /* by preorder number; siblings stay in reverse postorder */
};

struct ir_dominators ir_number_dominators(const struct ir_func *fn);

static inline bool ir_dominates(const struct ir_dominators *tree, uint32_t above, uint32_t below)
{
    return tree->preorder[below] - tree->preorder[above] < tree->size[above];
}

/* Points one edge at another block. Neither target may have phis. */
void ir_redirect(struct ir_func *fn, uint32_t from, uint32_t old_target, uint32_t new_target);

/* Moves the exit and the instructions from `first` on into a new block, which it returns. */
uint32_t ir_split_off(struct ir_func *fn, uint32_t number, uint32_t first);

/* Turns variables into SSA values, then cleans. Reading one that was never set gives UNDEF, or false. */
void ir_build_ssa(struct ir_func *fn, uint32_t variable_count);

/* The reverse, for every value that leaves its block, so that edges can be moved freely. Returns the
 * number of variables. */
uint32_t ir_demote_to_variables(struct ir_func *fn);

/* The variable that holds a demoted value. The next one carries a phi's input along its edge. */
static inline uint32_t ir_variable_of(ir_ref value)
{
    return 2 * value;
}

/* Removes phis that choose nothing and instructions that nothing needs. Keeps the graph, and the phis
 * that close a structured loop. */
void ir_clean(struct ir_func *fn);

/* Rewrites each use of a value to `replacement[value]`, where that is not IR_NONE. Chains are followed. */
void ir_replace_uses(struct ir_func *fn, ir_ref *replacement);

/* Gives every cycle a single entry. */
void ir_make_reducible(struct ir_func *fn);

/* Ends `block` with a jump to targets[index], by halving. `index` is an i32 that dominates it. */
void ir_dispatch(struct ir_func *fn, uint32_t block, ir_ref index, const uint32_t *targets, uint32_t count);

/* Appends "variable = value", for an i32 constant. */
void ir_set_constant(struct ir_func *fn, uint32_t block, uint32_t variable, uint32_t value);
