/* The widened program (simt/simt.h) as a function of LLVM's. */
#pragma once

#include "target/llvm/writer.h"

/* How a processor's vectors reach memory. */
enum llvm_vector_access {
    LLVM_ACCESS_GENERIC, /* LLVM's own masked accesses and gathers */
    LLVM_ACCESS_HVX,     /* see hvx.c */
};

/* A writer of widened programs for a processor with pointers of 32 or 64 bits. */
struct llvm_writer llvm_wide_writer(struct arena *arena, unsigned pointer_bits,
                                    enum llvm_vector_access access, struct text *out);

/* Defines a simt_entry, which has no CLOCK. The symbol is from llvm_symbol, and `linkage` may be "". */
void llvm_write_wide(struct llvm_writer *w, const struct ir_func *fn, const char *linkage, const char *symbol,
                     const char *attributes);

/* For the files of this folder. */

struct llvm_value llvm_insert(struct llvm_writer *w, struct llvm_value vector, struct llvm_value a,
                              unsigned lane);
struct llvm_value llvm_extract(struct llvm_writer *w, struct llvm_value vector, const char *element,
                               unsigned lane);
/* The lanes from `first` on of a, then of b, and then b's last again. */
struct llvm_value llvm_lane_run(struct llvm_writer *w, struct llvm_value a, struct llvm_value b,
                                const char *element, unsigned first, unsigned lanes);
struct llvm_value llvm_splat(struct llvm_writer *w, ir_type type, struct llvm_value a);

/* hvx.c: what a function starts with, and any access to a vector of this type. */
void llvm_prepare_for_hvx(struct llvm_writer *w);
struct llvm_value llvm_access_for_hvx(struct llvm_writer *w, const struct ir_inst *inst, ir_type type);
/* MASK_BITS, and what is OPF_WIDE and gives booleans. */
struct llvm_value llvm_mask_for_hvx(struct llvm_writer *w, const struct ir_inst *inst);
/* Writes arithmetic on vectors that HVX lacks, and is false for any other. */
bool llvm_unroll_for_hvx(struct llvm_writer *w, const struct ir_inst *inst, struct llvm_value *result);
/* PERMUTE and PERMUTE2 of 32-bit lanes. */
struct llvm_value llvm_permute_for_hvx(struct llvm_writer *w, const struct ir_inst *inst);
