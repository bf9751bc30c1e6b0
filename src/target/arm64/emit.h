/* What the writing of the function (function.c) and of its instructions (emit.c) share. */
#pragma once

#include "target/arm64/assemble.h"

/* The lane-by-lane path of a masked access, which goes after all blocks. */
struct detour {
    const struct mach_inst *inst;
    uint32_t label, return_label;
};

struct emitter {
    const struct native_func *fn;
    struct arm64_assembler as;
    struct native_code code;
    uint32_t *pooled; /* by constant: where it is in the pool, plus one; 0 until it is needed there */
    VEC(struct detour) detours;
};

void arm64_emit_move(struct emitter *e, const struct mach_move *move);
void arm64_emit_body(struct emitter *e, const struct mach_block *block);
void arm64_emit_detour(struct emitter *e, const struct detour *detour);
