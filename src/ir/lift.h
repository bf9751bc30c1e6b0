/* HSAIL to SSA. */
#pragma once

#include "hsail/program.h"
#include "ir/ir.h"

enum { IR_MIN_WAVE_SIZE = 8, IR_DEFAULT_WAVE_SIZE = 16, IR_MAX_WAVE_SIZE = 64 };

/* One work-item's program, with calls inlined, each opcode expanded into core operations and nothing
 * optimised. Its graph may be irreducible. NULL after an error that names the instruction and its line. */
struct ir_func *ir_lift(struct arena *arena, const struct hsail_program *program,
                        const struct hsail_kernel *kernel, struct diag *diag);
