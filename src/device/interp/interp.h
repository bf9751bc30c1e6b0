/* The oracle: runs one work-item's program as it stands, with no vectors and no optimisation. */
#pragma once

#include "ir/ir.h"
#include "ir/launch.h"

/* Runs `count` work-groups in rising order from flat number `first` (x varies fastest). `fn` comes from
 * ir_lift and is only read, so threads may share it; `unit` is the number of the calling thread, below
 * launch->unit_count. False if memory ran out, and then no work-item has run. */
bool interp_run_groups(const struct ir_func *fn, const struct launch *launch, uint32_t unit, uint64_t first,
                       uint64_t count);
