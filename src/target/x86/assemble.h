/* A stream of x86-64 instructions with labels, jumps that are short where they can be, and constants. */
#pragma once

#include "base/arena.h"
#include "target/x86/encode.h"
#include "target/x86/x86.h"

enum { X86_ALWAYS = 16 }; /* a condition */

struct x86_assembler {
    struct arena *arena;
    VEC(uint8_t) bytes; /* without the jumps and the padding */
    VEC(struct x86_mark) marks;
    VEC(uint32_t) labels; /* their addresses, in the end */
    VEC(uint8_t) constants;
};

uint32_t x86_new_label(struct x86_assembler *as);
void x86_bind(struct x86_assembler *as, uint32_t label);
void x86_jump(struct x86_assembler *as, unsigned condition, uint32_t label);

/* Pads so that the loop from here to `end_label` spans as few cache lines as it can. */
void x86_align_loop(struct x86_assembler *as, uint32_t end_label);

/* The displacement of an address based on X86_RIP is an offset from x86_add_constant. */
void x86_put(struct x86_assembler *as, const struct x86_inst *inst);
void x86_put_bytes(struct x86_assembler *as, const void *bytes, unsigned size);

/* The size is a power of two up to 64, and also the alignment. */
uint32_t x86_add_constant(struct x86_assembler *as, const void *bytes, unsigned size);

/* Sets the bytes and their sizes. */
void x86_finish(struct x86_assembler *as, struct native_code *code);
