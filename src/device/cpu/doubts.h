/* Which of a checked kernel's bounds its code must test. A launch's own numbers prove most of them safe. */
#pragma once

#include "ir/check.h"

struct doubts {
    const struct ir_func *checked; /* with every test; NULL in an unchecked kernel */
    _Atomic uint64_t bounds;       /* those ever doubted stay so, which keeps the variants few */
    _Atomic uint64_t answered[16]; /* hashes of launches that `bounds` has taken in */
};

uint64_t find_safe_bounds(struct doubts *doubts, const struct launch *launch);
