/* Our IR as the text of LLVM 19's. This part serves every target; a struct llvm_dialect says how one differs.
 *
 * What our IR calls unspecified is some value, so nothing written here may become poison or trap: results
 * that LLVM could poison are frozen, divisors are made safe, and promises not to wrap are left out.
 */
#pragma once

#include "ir/ir.h"

enum { LLVM_SPACE_COUNT = IR_SPACE_SCRATCH + 1, LLVM_SCOPE_COUNT = IR_SCOPE_SYSTEM + 1 };

/* Such as "i32", "%v7" and "i32 %v7". */
struct llvm_value {
    const char *type, *name, *typed;
};

struct llvm_writer;

struct llvm_dialect {
    struct llvm_space {
        uint8_t number, pointer_bits;
        bool
            may_be_undefined; /* LLVM can see that nothing was stored, as in an alloca, so loads are frozen */
    } spaces[LLVM_SPACE_COUNT];
    const char *scopes[LLVM_SCOPE_COUNT]; /* the names for `syncscope`; NULL for the whole system */

    /* Is offered each instruction but phis. If it writes one, it returns true and gives any result. It must
     * take what the shared part does not know: CLOCK, IDLE and all that are OPF_ITEM or OPF_WIDE. */
    bool (*write)(struct llvm_writer *w, const struct ir_inst *inst, struct llvm_value *result);

    /* May be NULL. The pointer for an access at args[0] + imm, in place of llvm_address. */
    struct llvm_value (*address)(struct llvm_writer *w, const struct ir_inst *inst);
};

/* Zero it, but for the first four fields. One writer serves a whole module. */
struct llvm_writer {
    struct arena *arena;
    const struct llvm_dialect *dialect;
    struct text *out; /* the caller looks at `failed` in the end */
    void *context;    /* for the hooks */

    const struct ir_func *fn;
    struct llvm_value *values; /* by ir_ref */
    VEC(const char *) lines;   /* of the function in progress */
    VEC(const char *) declarations;
    const char *label; /* of the block in progress */
    uint32_t name_count;
};

/* writer.c */

/* Opens "define HEAD {". What is emitted before llvm_write_body dominates the body, so allocas go there. */
void llvm_begin_function(struct llvm_writer *w, const char *head);
/* Writes the blocks, whose returns are `ret void`. */
void llvm_write_body(struct llvm_writer *w, const struct ir_func *fn);
void llvm_end_function(struct llvm_writer *w);
/* Declares what was called. */
void llvm_end_module(struct llvm_writer *w);

/* `@"name"`, with any bytes escaped. */
const char *llvm_symbol(struct llvm_writer *w, const char *name);
const char *llvm_type(struct llvm_writer *w, ir_type type);
/* The element itself if there is one lane. */
const char *llvm_vector_type(struct llvm_writer *w, const char *element, unsigned lanes);
unsigned llvm_lanes_of(const char *type);
/* As in the name of an intrinsic: "v4f32" for "<4 x float>", "p1" for "ptr addrspace(1)". */
const char *llvm_suffix(struct llvm_writer *w, const char *type);

struct llvm_value llvm_value(struct llvm_writer *w, const char *type, const char *name);
/* The same bits in every lane. */
struct llvm_value llvm_constant(struct llvm_writer *w, ir_type type, uint64_t bits);
struct llvm_value llvm_lane_constants(struct llvm_writer *w, ir_type type, const uint64_t *lane_bits);

static inline struct llvm_value llvm_arg(const struct llvm_writer *w, const struct ir_inst *inst, unsigned i)
{
    return w->values[inst->args[i]];
}

/* An instruction with a result of this type, and one with none. */
struct llvm_value llvm_emit(struct llvm_writer *w, const char *type, const char *format, ...)
    PRINTF_LIKE(3, 4);
void llvm_do(struct llvm_writer *w, const char *format, ...) PRINTF_LIKE(2, 3);

/* A hook may split its block: it ends one with a branch of its own, and starts the next. */
const char *llvm_new_label(struct llvm_writer *w);
void llvm_start_block(struct llvm_writer *w, const char *label);

/* Calls a function that the module does not define, and declares it. The type may be "void". */
struct llvm_value llvm_call(struct llvm_writer *w, const char *type, const char *name, unsigned count,
                            const struct llvm_value args[]);
#define LLVM_CALL(w, type, name, ...)                                                                \
    llvm_call(w, type, name, sizeof((struct llvm_value[]){__VA_ARGS__}) / sizeof(struct llvm_value), \
              (struct llvm_value[]){__VA_ARGS__})

/* The name of an intrinsic that is overloaded on one type: "llvm.fma.f32" from "fma" and "float". */
const char *llvm_intrinsic(struct llvm_writer *w, const char *stem, const char *type);

struct llvm_value llvm_binary(struct llvm_writer *w, const char *opcode, struct llvm_value a,
                              struct llvm_value b);
/* The test is such as "icmp eq". */
struct llvm_value llvm_compare(struct llvm_writer *w, const char *test, struct llvm_value a,
                               struct llvm_value b);
struct llvm_value llvm_select(struct llvm_writer *w, struct llvm_value condition, struct llvm_value a,
                              struct llvm_value b);
/* Does nothing to a value that has the type already. */
struct llvm_value llvm_cast(struct llvm_writer *w, const char *opcode, struct llvm_value a, const char *type);
struct llvm_value llvm_freeze(struct llvm_writer *w, struct llvm_value a);

/* arithmetic.c: the pure operations that work lane by lane. */
struct llvm_value llvm_write_arithmetic(struct llvm_writer *w, const struct ir_inst *inst);

/* memory.c */

const char *llvm_pointer_type(struct llvm_writer *w, enum ir_space space);
/* Takes args[0] + imm for an address in the access's space. A narrower pointer has its low bits. */
struct llvm_value llvm_address(struct llvm_writer *w, const struct ir_inst *inst);
/* "", or `syncscope("...") ` with its space. */
const char *llvm_sync_scope(struct llvm_writer *w, enum ir_scope scope);

/* Between a value and the lanes of access.size bytes that it has in memory. */
const char *llvm_memory_type(struct llvm_writer *w, const struct ir_inst *inst, ir_type type);
struct llvm_value llvm_from_memory(struct llvm_writer *w, const struct ir_inst *inst,
                                   struct llvm_value loaded);
struct llvm_value llvm_to_memory(struct llvm_writer *w, const struct ir_inst *inst, unsigned arg);

/* LOAD and STORE without a mask, ATOMIC and FENCE. */
struct llvm_value llvm_write_memory(struct llvm_writer *w, const struct ir_inst *inst);
