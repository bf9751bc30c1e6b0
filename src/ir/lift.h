/* HSAIL to SSA. */
#pragma once

#include "hsail/program.h"
#include "ir/check.h"

enum { IR_MIN_WAVE_SIZE = 8, IR_DEFAULT_WAVE_SIZE = 16, IR_MAX_WAVE_SIZE = 64 };

/* What the target would like. All zeros will do for any. */
struct lift_options {
    unsigned wave_size;    /* for a kernel that requires none; 0 for IR_DEFAULT_WAVE_SIZE */
    bool schedules_itself; /* its wavefronts make progress side by side, so one that polls need not yield */
    bool keeps_packed;     /* it has BYTES and SHORTS */
    struct check_request checks;
};

/* One work-item's program, with calls inlined, each opcode expanded into core operations and nothing
 * optimised. Its graph may be irreducible. NULL after an error that names the instruction and its line. */
struct ir_func *ir_lift(struct arena *arena, const struct hsail_program *program,
                        const struct hsail_kernel *kernel, struct lift_options options, struct diag *diag);

/* Reports a launch's `fault` as an error at its line. */
void ir_describe_fault(const struct ir_kernel *kernel, uint64_t fault, struct diag *diag);
