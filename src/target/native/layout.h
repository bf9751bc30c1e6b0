/* The order of an allocated function's blocks and the jumps between them, as steps for a back end to write.
 */
#pragma once

#include "target/native/func.h"

enum native_step_kind {
    STEP_LABEL,
    STEP_LOOP, /* a hot inner loop starts here, and ends at the label */
    STEP_BODY,
    STEP_MOVES,
    STEP_JUMP,
    STEP_BRANCH, /* to the label, on the condition */
    STEP_RETURN,
};

struct native_step {
    uint8_t kind, condition;
    uint32_t label;
    const struct mach_block *block;
    const mach_move_vec *moves;
};

struct native_layout {
    VEC(struct native_step) steps;
    uint32_t label_count;
};

struct native_layout native_lay_out(const struct mach_func *fn);
