/* Building a structured function, optimised as it is built.
 *
 * Each pure instruction is folded, shared with an equal one that dominates it, and placed outside every
 * loop that it does not depend on. Loads are shared until something writes. Passes copy a function
 * through a builder instead of editing it.
 */
#pragma once

#include "ir/ir.h"

/* What is known of an integer in every lane, read as signed. */
struct ir_range {
    int64_t low, high;
    uint8_t zeros; /* trailing zero bits */
};

struct ir_builder {
    struct ir_func *fn;
    uint32_t block;  /* where instructions go */
    uint32_t loc;    /* that they get */
    bool is_literal; /* append them as they are; the caller then makes the graph itself */

    VEC(struct ir_range) ranges; /* by value */
    struct ir_shared *table;
    uint32_t table_mask, table_count;
    ir_ref last_write;       /* loads before it are stale */
    ir_index_vec loops;      /* headers of the open ones, outermost first */
    ir_index_vec dominators; /* the blocks whose values may be shared */
    VEC(bool) is_dominator;  /* the same, by block */
};

struct ir_builder ir_start(struct arena *arena, struct ir_kernel *kernel);
ir_ref ir_emit(struct ir_builder *b, struct ir_inst inst);

/* May this value, built earlier, be used here? */
bool ir_is_in_scope(const struct ir_builder *b, ir_ref ref);

ir_ref ir_const(struct ir_builder *b, ir_type type, uint64_t bits);
ir_ref ir_real(struct ir_builder *b, ir_type type, double value);
ir_ref ir_lane_consts(struct ir_builder *b, ir_type type, const uint64_t lane_bits[]);
ir_ref ir_undef(struct ir_builder *b, ir_type type);
ir_ref ir_query(struct ir_builder *b, unsigned query);
ir_ref ir_unary(struct ir_builder *b, enum ir_op op, ir_ref x);
ir_ref ir_binary(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y);
ir_ref ir_with_const(struct ir_builder *b, enum ir_op op, ir_ref x, uint64_t bits);
ir_ref ir_fma(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref addend);
ir_ref ir_fcmp(struct ir_builder *b, unsigned relations, ir_ref x, ir_ref y);
ir_ref ir_round(struct ir_builder *b, enum ir_rounding rounding, ir_ref x);
ir_ref ir_not(struct ir_builder *b, ir_ref x);

/* Variables, for a literal builder. */
ir_ref ir_get(struct ir_builder *b, uint32_t variable, ir_type type);
void ir_set(struct ir_builder *b, uint32_t variable, ir_ref value);

/* For a literal builder: goes on in a block that runs if the condition holds, until ir_rejoin with the
 * result. */
uint32_t ir_only_if(struct ir_builder *b, ir_ref condition);
void ir_rejoin(struct ir_builder *b, uint32_t join);

/* Also chooses between booleans. */
ir_ref ir_select(struct ir_builder *b, ir_ref condition, ir_ref if_true, ir_ref if_false);

/* To `element`, in as many lanes as x has. If x has that type already, it is x. */
ir_ref ir_convert(struct ir_builder *b, enum ir_op op, ir_type element, ir_ref x);

/* The low bits of an i32, extended. With 32 bits or more, it is x. */
ir_ref ir_extend(struct ir_builder *b, ir_ref x, unsigned bits, bool is_signed);

/* Two i32 halves of an i64. */
ir_ref ir_join_words(struct ir_builder *b, ir_ref low, ir_ref high);
ir_ref ir_word(struct ir_builder *b, ir_ref x, unsigned which);

static inline ir_ref ir_i32(struct ir_builder *b, uint64_t value)
{
    return ir_const(b, IR_I32, value);
}

static inline ir_ref ir_bool(struct ir_builder *b, bool value)
{
    return ir_const(b, IR_BOOL, value);
}

static inline bool ir_is_const(const struct ir_func *fn, ir_ref ref, uint64_t bits)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    return inst->op == OP_CONST && inst->imm == (bits & low_bits(ir_element_bits(inst->type)));
}

/* The bits of every lane of a CONST or VCONST; false for any other value. */
bool ir_constant_lanes(const struct ir_func *fn, ir_ref ref, uint64_t lane_bits[IR_MAX_LANES]);

static inline struct ir_range ir_range_of(const struct ir_builder *b, ir_ref ref)
{
    return b->ranges.items[ref];
}

/* States a fact that holds wherever the value is used. Returns the value, or the constant that it must be. */
ir_ref ir_assume(struct ir_builder *b, ir_ref ref, struct ir_range range);

/* Control flow, in the shapes of ir/structure.h. An `if` always gets both arms:
 *
 *     struct ir_if branch = ir_begin_if(b, condition, IR_EITHER_ARM);
 *     ... ir_begin_else(b, &branch); ... ir_end_if(b, &branch);
 *     result = ir_merge(b, from_then, from_else);
 */
enum ir_likelihood { IR_EITHER_ARM, IR_THEN_IS_COLD, IR_ELSE_IS_COLD };

struct ir_if {
    uint32_t head, then_end, else_begin;
    ir_ref condition;
    enum ir_likelihood likelihood;
};

struct ir_if ir_begin_if(struct ir_builder *b, ir_ref condition, enum ir_likelihood likelihood);
void ir_begin_else(struct ir_builder *b, struct ir_if *branch);
void ir_end_if(struct ir_builder *b, struct ir_if *branch);
ir_ref ir_merge(struct ir_builder *b, ir_ref from_then, ir_ref from_else);

/* A loop runs at least once. Its phis are made right after it begins, and closed before it ends. */
void ir_begin_loop(struct ir_builder *b);
ir_ref ir_loop_phi(struct ir_builder *b, ir_ref initial);
void ir_close_phi(struct ir_builder *b, ir_ref phi, ir_ref next);
void ir_end_loop(struct ir_builder *b, ir_ref repeats);

/* Right after a loop: the value as it was in this work-item's last iteration. */
ir_ref ir_exit_phi(struct ir_builder *b, ir_ref value);

/* Goes on in a new block. */
void ir_split_block(struct ir_builder *b);
