/* What can happen in one launch of a work-item's program, going by its arguments and its grid. */
#pragma once

#include "ir/build.h"
#include "ir/launch.h"

struct ir_foresight {
    const bool *is_reached;        /* by block: false only if no work-item gets there */
    const struct ir_range *ranges; /* by integer value of such a block */
    const bool *may_overflow;      /* likewise: it is arithmetic on i32 whose signed result may not fit */
};

/* Only reads the function, and allocates from `arena`. False if it would take more than linear time. */
bool ir_foresee(struct arena *arena, const struct ir_func *fn, const struct launch *launch,
                struct ir_foresight *foresight);
