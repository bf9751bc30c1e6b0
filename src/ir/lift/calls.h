/* Calls. A function is inlined unless it is recursive. Functions that call each other then get one copy
 * for each call that enters them from outside, and call each other through a stack in private memory. So
 * the IR is always one graph, and what follows the lifter needs no calling convention.
 */
#pragma once

#include "ir/lift/lifter.h"

typedef VEC(struct hsail_definition) function_vec;

/* What one copy of a function comes to, with those that it calls. The counts stop at UINT32_MAX. */
struct growth {
    uint32_t statements, calls;
};

struct function_facts {
    struct growth growth;
    uint32_t cycle; /* the same for all functions that reach each other; 0 if it is not recursive */
    bool has_alloca;
};

/* The copy of a recursive function. Its callers set its variables. */
struct routine {
    struct hsail_definition function;
    uint32_t entry, exit;                                                /* blocks */
    uint32_t return_site, stack_at_entry, frame_pointer, first_argument; /* variables */
    ir_ref site;                                                         /* return_site, at the exit */
    ir_index_vec resumes;                                                /* by site */
    uint32_t frame_size, frame_alignment;
};

/* Until the end of lifting, `block` jumps straight to `resume`, which is empty. */
struct stack_call {
    struct routine *callee;
    bool is_outermost;
    uint32_t block, resume, loc;
    ir_ref *arguments; /* their addresses */
    ir_ref needed;     /* bytes of stack, a later constant */
    ir_index_vec saved;
};

struct recursion {
    uint32_t cycle;
    struct recursion *outer;
    VEC(struct routine *) routines;
    VEC(struct stack_call) calls; /* the first is the outermost */
    ir_index_vec meetings;        /* empty blocks in front of what lanes must reach together */
    bool observes_wave;
    uint32_t depth; /* a variable, if it does */
};

/* call_graph.c. What a call, scall or icall may reach; an entry is NULL if nothing defines it or, for an
 * icall, if that indirect function has another signature. */
function_vec callees_of(struct lifter *l, const struct brig_module *module, const BrigInstBase *call);
struct function_facts facts_of(struct lifter *l, struct hsail_definition function);

/* Refuses a kernel that inlining would make too large, before any of that work is done. */
void check_growth(struct lifter *l);

/* stack.c */
void call_through_stack(struct lifter *l, struct hsail_definition callee, uint32_t cycle,
                        const uint32_t *argument_objects);
void lift_alloca(struct lifter *l);

/* After the private objects have their places. */
void finish_recursions(struct lifter *l);

/* meeting.c */
void mark_meeting(struct lifter *l);
void note_cross_lane_instruction(struct lifter *l);
void keep_lanes_in_step(struct lifter *l, struct recursion *recursion);
