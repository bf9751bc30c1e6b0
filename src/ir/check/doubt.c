/* Which checks a launch could fail. The others need not be compiled. */
#include "ir/check.h"
#include "ir/foresight.h"

uint64_t ir_doubted_bounds(struct arena *arena, const struct ir_func *checked, const struct launch *launch)
{
    const struct ir_checks *checks = checked->kernel->checks;
    struct ir_foresight foresight;
    if (!ir_foresee(arena, checked, launch, &foresight))
        return UINT64_MAX;
    uint64_t doubted = 0;
    VEC_FOR_EACH (site, checks->sites)
        if (site->kind == CHECK_ACCESS && foresight.is_reached[ir_at(checked, site->failure)->block])
            doubted |= check_bounds_bit(site->bounds);
    return doubted;
}
