/* Holds ir_foresee to what a launch then does. */
#pragma once

#include "ir/foresight.h"

/* Makes the function, in this launch, store to `surprise` the number of a value that leaves its foreseen
 * range, or UINT32_MAX in a block that was not foreseen. */
void watch_for_surprises(struct ir_func *fn, const struct launch *launch, uint32_t *surprise);
