/* What the stages of the register allocator share.
 *
 * Each block has a position for its phis, one for each instruction, and one for its end, where the
 * inputs of its successors' phis are used. A live value that is in no register is in its home.
 */
#pragma once

#include "target/regalloc/mach.h"

#define NO_BLOCK UINT32_MAX

/* NOLINTBEGIN(bugprone-macro-parentheses): `reg` is declared */
#define FOR_EACH_REG(reg, set) \
    for (mach_regs rest_ = (set), reg = 0; rest_ && (reg = mach_first_reg(rest_), true); rest_ &= rest_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

struct use {
    uint32_t at : 31, is_cold : 1;
};

struct life {
    uint32_t def_at, def_block;
    uint32_t last_block;         /* it is dead in all that follow */
    uint32_t first_use, end_use; /* its part of `uses` */
    uint32_t bit;                /* in the live sets, if it outlives def_block */

    uint32_t next_use;    /* the first that the walk has not passed */
    uint32_t last_hot_at; /* the latest that it has passed, outside cold blocks */
    mach_value feeds;     /* the phi or tied result whose register it would best share */
    mach_value leader;    /* of the values that share its home */
    mach_value next_sharer;
    uint32_t stored_in; /* its home is filled in the blocks that this one dominates */
    uint32_t mark;      /* for any one step's use; see new_mark */
    uint32_t weight;
    uint8_t reg, wish;
    bool is_stored_at_def, needs_home;
};

struct reg_state {
    mach_regs taken;
    mach_value holder[MACH_REGS];
};

struct block_facts {
    uint32_t start, end;           /* positions */
    uint32_t dom_first, dom_count; /* its subtree of the dominator tree, in preorder */
    uint32_t pred_index[2];        /* its place among each successor's predecessors */
    uint32_t loop, depth;          /* the header of its innermost loop, or NO_BLOCK */
    uint64_t *live_in;             /* without its phis */
    struct reg_state entry, exit;
    /* Of a loop's header: */
    uint32_t outer_loop, last_block;
    int pressure[MACH_CLASSES]; /* the most values live at once in the loop's hot blocks */
};

struct regalloc {
    struct mach_func *fn;
    struct arena *arena;
    struct life *lives;
    struct block_facts *facts;
    struct use *uses;
    uint32_t class_words[MACH_CLASSES + 1]; /* where each class starts in a live set */
    uint32_t last_mark;
    /* Homes in which an edge's moves may park a register: to break a cycle, and to borrow it. */
    mach_value cycle_homes[MACH_CLASSES], borrow_homes[MACH_CLASSES];
};

static inline uint32_t new_mark(struct regalloc *ra)
{
    return ++ra->last_mark;
}

static inline unsigned count_regs(mach_regs regs)
{
    return (unsigned)__builtin_popcountll(regs);
}

static inline unsigned class_of(const struct regalloc *ra, mach_value value)
{
    return mach_info(ra->fn, value)->reg_class;
}

static inline enum mach_kind kind_of(const struct regalloc *ra, mach_value value)
{
    return (enum mach_kind)mach_info(ra->fn, value)->kind;
}

static inline bool has_definition(const struct regalloc *ra, mach_value value)
{
    return kind_of(ra, value) == MACH_COMPUTED || kind_of(ra, value) == MACH_ARRIVES;
}

static inline bool dominates(const struct regalloc *ra, uint32_t a, uint32_t b)
{
    return ra->facts[b].dom_first - ra->facts[a].dom_first < ra->facts[a].dom_count;
}

static inline bool is_loop_header(const struct regalloc *ra, uint32_t block)
{
    return ra->facts[block].loop == block;
}

/* A rank of how often the block runs. */
static inline unsigned heat(const struct regalloc *ra, uint32_t block)
{
    return ra->fn->blocks[block].is_cold ? 0 : 1 + ra->facts[block].depth;
}

static inline bool is_live_in(const struct regalloc *ra, uint32_t block, mach_value value)
{
    const struct life *life = &ra->lives[value];
    return life->def_block < block && block <= life->last_block &&
           (ra->facts[block].live_in[life->bit / 64] >> life->bit % 64 & 1);
}

/* Being the input of a phi does not count. */
static inline bool is_live_out(const struct regalloc *ra, uint32_t block, mach_value value)
{
    const struct mach_block *from = &ra->fn->blocks[block];
    for (unsigned i = 0; i < from->succ_count; i++)
        if (is_live_in(ra, from->succs[i], value))
            return true;
    return false;
}

/* Is its home known to be filled, as far as the walk has come in this block? */
static inline bool is_stored(const struct regalloc *ra, mach_value value, uint32_t block)
{
    const struct life *life = &ra->lives[value];
    return !has_definition(ra, value) || life->is_stored_at_def ||
           (life->stored_in != NO_BLOCK && dominates(ra, life->stored_in, block));
}

/* live.c */
void regalloc_analyze(struct regalloc *ra);
unsigned regalloc_count_live_in(const struct regalloc *ra, uint32_t block, unsigned reg_class);

/* entry.c: chooses what is in registers where a block starts. */
void regalloc_choose_entry(struct regalloc *ra, uint32_t block);

/* assign.c */
void regalloc_assign(struct regalloc *ra);
unsigned regalloc_wished_reg(const struct regalloc *ra, mach_value value);

/* The value is about to lose its register, in or just after `block`, at a point of the given heat.
 * True if the caller must store it there; otherwise it is stored already, or will be where it is made. */
bool regalloc_must_store(struct regalloc *ra, mach_value value, uint32_t block, unsigned point_heat);

/* homes.c */
void regalloc_share_homes(struct regalloc *ra);
void regalloc_place_homes(struct regalloc *ra);

/* edges.c */
void regalloc_join_edges(struct regalloc *ra);
