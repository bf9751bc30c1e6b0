#include "device/cpu/doubts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct inquiry {
    struct arena arena;
    const struct ir_func *checked;
    const struct launch *launch;
    uint64_t doubted;
};

static void inquire(void *context)
{
    struct inquiry *inquiry = context;
    inquiry->doubted = ir_doubted_bounds(&inquiry->arena, inquiry->checked, inquiry->launch);
}

/* Of all that ir_foresee reads. Never 0. */
static uint64_t hash_of(const struct launch *launch, const struct ir_checks *checks)
{
    const uint32_t sizes[] = {launch->grid[0],  launch->grid[1],  launch->grid[2],
                              launch->group[0], launch->group[1], launch->group[2]};
    uint64_t seed = XXH64(sizes, sizeof sizes, (uintptr_t)launch->data);
    return XXH64(launch->kernarg, checks->records_at, seed) | 1;
}

uint64_t find_safe_bounds(struct doubts *doubts, const struct launch *launch)
{
    if (!doubts->checked || !doubts->checked->kernel->checks || doubts->bounds == UINT64_MAX)
        return 0;
    uint64_t hash = hash_of(launch, doubts->checked->kernel->checks);
    _Atomic uint64_t *answered = &doubts->answered[hash / 2 % COUNT_OF(doubts->answered)];
    if (*answered != hash) {
        struct inquiry inquiry = {.checked = doubts->checked, .launch = launch};
        bool has_answer = arena_try(&inquiry.arena, inquire, &inquiry);
        arena_free(&inquiry.arena);
        if (!has_answer)
            return 0;
        doubts->bounds |= inquiry.doubted;
        *answered = hash;
    }
    return ~doubts->bounds;
}
