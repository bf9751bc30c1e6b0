/* The tests by which a kernel's work-items leave before they have done anything, such as `if (i >= n)
 * return`. Evaluated on intervals, they show which parts of a grid need not run at all. */
#pragma once

#include "ir/ir.h"
#include "ir/launch.h"

enum { GUARD_STEP_LIMIT = 48 };

/* An instruction whose operands are earlier steps. */
struct guard_step {
    uint8_t op, bits, source_bits;
    uint8_t args[2];
    bool is_test, leaves_if;
    uint64_t imm;
};

struct ir_guard {
    struct guard_step steps[GUARD_STEP_LIMIT];
    unsigned count; /* 0 if the kernel has none */
};

/* Of a lifted kernel. */
void ir_find_guard(const struct ir_func *fn, struct ir_guard *guard);

enum guard_verdict { GUARD_STOPS_ALL, GUARD_STOPS_NONE, GUARD_MAY_STOP_SOME };

/* For the work-items whose absolute ids lie from `first` to `last` in each dimension. */
enum guard_verdict ir_guard_verdict(const struct ir_guard *guard, const struct launch *launch,
                                    const uint32_t first[3], const uint32_t last[3]);
