/* Which checks a launch could fail. The others need not be compiled.
 *
 * On the strength of no-wrap promises, SIMT lowering adds up the parts of an index in 64 bits. If a promise
 * is broken, that is not the address that was tested or foreseen. So an index that may overflow is doubted,
 * and a doubted one makes no promises.
 */
#include "ir/check/checker.h"
#include "ir/foresight.h"

/* The operands that may become parts of an address in the value's stead. */
static struct ir_operands parts_of(const struct ir_func *fn, ir_ref ref)
{
    switch (ir_at(fn, ref)->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_SEXT:
    case OP_ZEXT:
    case OP_TRUNC:
    case OP_SELECT:
    case OP_PHI: return ir_operands(fn, ref);
    default: return (struct ir_operands){0};
    }
}

static bool spread_overflow(const struct ir_func *fn, const ir_ref_vec *list, bool *is_affected)
{
    bool changed = false;
    VEC_FOR_EACH (ref, *list) {
        struct ir_operands parts = parts_of(fn, *ref);
        for (unsigned i = 0; i < parts.count && !is_affected[*ref]; i++)
            changed |= is_affected[*ref] = is_affected[parts.refs[i]];
    }
    return changed;
}

/* By value: whether it, or a part of it, may overflow. */
static bool *find_affected(struct arena *arena, const struct ir_func *fn, const bool *may_overflow)
{
    bool *is_affected = arena_copy(arena, may_overflow, fn->insts.count * sizeof *may_overflow);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_FOR_EACH (block, fn->blocks) {
            changed |= spread_overflow(fn, &block->phis, is_affected);
            changed |= spread_overflow(fn, &block->insts, is_affected);
        }
    }
    return is_affected;
}

uint64_t ir_doubted_bounds(struct arena *arena, const struct ir_func *checked, const struct launch *launch)
{
    const struct ir_checks *checks = checked->kernel->checks;
    struct ir_foresight foresight;
    if (!ir_foresee(arena, checked, launch, &foresight))
        return UINT64_MAX;
    const bool *is_affected = find_affected(arena, checked, foresight.may_overflow);
    uint64_t doubted = 0;
    VEC_FOR_EACH (site, checks->sites)
        if (site->kind == CHECK_ACCESS &&
            (foresight.is_reached[ir_at(checked, site->failure)->block] || is_affected[site->offset]))
            doubted |= check_bounds_bit(site->bounds);
    return doubted;
}

void drop_doubted_promises(struct checker *c)
{
    struct ir_func *fn = c->b.fn;
    bool *is_seen = ARENA_ARRAY(fn->arena, bool, fn->insts.count);
    ir_ref_vec work = {0};
    VEC_FOR_EACH (site, c->checks->sites)
        if (site->kind == CHECK_ACCESS && !(c->safe_bounds & check_bounds_bit(site->bounds)))
            VEC_PUSH(fn->arena, work, site->offset);
    while (work.count) {
        ir_ref ref = VEC_POP(work);
        if (is_seen[ref])
            continue;
        is_seen[ref] = true;
        if (ir_type_of(fn, ref) == IR_I32)
            ir_at(fn, ref)->flags &= (uint8_t)~(IR_NO_SIGNED_WRAP | IR_NO_UNSIGNED_WRAP);
        struct ir_operands parts = parts_of(fn, ref);
        for (unsigned i = 0; i < parts.count; i++)
            VEC_PUSH(fn->arena, work, parts.refs[i]);
    }
}
