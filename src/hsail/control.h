/* Control directives (PRM 13.4): what a kernel's author promises about its dispatches. */
#pragma once

#include "hsail/brig.h"

enum { CONTROL_COUNT = BRIG_CONTROL_REQUIRENOPARTIALWORKGROUPS + 1 };

/* By BrigControlDirective. Zeroed, there are none. Code objects store it as it is. */
struct controls {
    uint64_t present;                  /* a bit for each */
    uint64_t values[CONTROL_COUNT][3]; /* its operands, and zeros after them */
};

static inline bool controls_have(const struct controls *controls, BrigControlDirective16_t control)
{
    return controls->present >> control & 1;
}

/* Adds the directives of a kernel or function. False if one disagrees with what is there already. */
bool controls_read(struct controls *controls, const struct brig_module *module,
                   const BrigDirectiveExecutable *code, uint32_t wave_size, struct diag *diag);

/* These three return what is wrong, or NULL. The first is for values that no validator has seen. */
const char *controls_check(const struct controls *given);

/* Adds those that the finalizer was given. */
const char *controls_impose(struct arena *arena, struct controls *controls, const struct controls *given);
const char *controls_contradiction(const struct controls *controls);

struct dispatch_shape {
    uint32_t dimensions;
    uint64_t grid[3], group[3]; /* 1 where unused; a group has work-items, and a grid fewer than 2^64 */
    uint64_t dynamic_group_size;
};

/* The name of a directive that the dispatch breaks, or NULL. */
const char *controls_broken_by(const struct controls *controls, const struct dispatch_shape *shape);
