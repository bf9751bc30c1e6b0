/* What the writing of the function (function.c) and of its instructions (emit.c) share. */
#pragma once

#include "target/x86/assemble.h"
#include "target/x86/machine.h"

/* The rare path of an instruction, which goes after all blocks. */
struct detour {
    const struct mach_inst *inst;
    uint32_t label, return_label;
};

/* Where a constant is in the pool, plus one; 0 until it is needed there. */
struct pooled {
    uint32_t element, whole;
};

struct emitter {
    const struct native_func *fn;
    bool has_avx512;
    struct x86_assembler as;
    struct native_code code;
    struct pooled *pooled;
    VEC(struct detour) detours;
};

void x86_emit_move(struct emitter *e, const struct mach_move *move);
void x86_emit_body(struct emitter *e, const struct mach_block *block);
void x86_emit_detour(struct emitter *e, const struct detour *detour);
