/* From a linked kernel to LLVM IR text, for a processor that runs the widened program. The functions that
 * take an arena must run inside arena_try, and leave it to the caller to look at `out->failed`. */
#pragma once

#include "finalize/finalize.h"
#include "target/llvm/wide.h"

struct llvm_processor {
    const char *name; /* for --target */
    const char *triple, *cpu, *features;
    const char *abi;            /* NULL if the triple says it */
    const char *passes;         /* for opt; NULL for those of -O2 */
    const char *llc_options[5]; /* any that are NULL come last */
    struct simt_machine machine;
    unsigned pointer_bits; /* 32 or 64; it is little endian */
    enum llvm_vector_access access;
    bool lacks_float_vectors; /* so a kernel that would compute with them runs one work-item at a time */
};

/* It ends with a NULL name. */
extern const struct llvm_processor llvm_processors[];

/* NULL if there is none of that name. */
const struct llvm_processor *llvm_processor_find(const char *name);

/* Appends a module whose one function, `symbol`, is a simt_entry. `frame_size` may be NULL. False after an
 * error. */
bool finalize_llvm(struct arena *arena, const struct hsail_program *program,
                   const struct hsail_kernel *kernel, const struct llvm_processor *processor,
                   struct simt_shape shape, const char *symbol, struct text *out, uint64_t *frame_size,
                   struct diag *diag);

/* A module with the entry points of halyard/object.h, in the making. */
struct llvm_object {
    const struct hsail_program *program;
    const struct llvm_processor *processor;
    struct llvm_writer writer;
    VEC(const char *) kernel_names;
};

/* These two are false after an error. */
bool llvm_object_begin(struct llvm_object *object, struct arena *arena, const struct hsail_program *program,
                       const struct llvm_processor *processor, struct text *out, struct diag *diag);

struct llvm_kernel_options {
    const struct kernel_survey *survey;
    const struct launch *launch; /* its group is the code's */
    bool is_for_any_grid;        /* or only for those that leave the launch's partial groups */
    struct simt_width width;
    struct text *dump; /* if not NULL, gets the IR after each stage */
};

bool llvm_object_add(struct llvm_object *object, const struct hsail_kernel *kernel,
                     const struct llvm_kernel_options *options, struct diag *diag);
void llvm_object_end(struct llvm_object *object);
