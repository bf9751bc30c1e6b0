/* Trivial phis and dead code. Linear time, but for phis that become trivial only around a loop. */
#include "ir/cfg.h"

static ir_ref follow(ir_ref *replacement, ir_ref ref)
{
    ir_ref last = ref;
    while (replacement[last])
        last = replacement[last];
    while (ref != last) {
        ir_ref next = replacement[ref];
        replacement[ref] = last;
        ref = next;
    }
    return last;
}

static void replace_in(struct ir_func *fn, const ir_ref_vec *list, ir_ref *replacement)
{
    VEC_FOR_EACH (ref, *list) {
        struct ir_operands operands = ir_operands(fn, *ref);
        for (unsigned i = 0; i < operands.count; i++)
            operands.refs[i] = follow(replacement, operands.refs[i]);
    }
}

void ir_replace_uses(struct ir_func *fn, ir_ref *replacement)
{
    VEC_FOR_EACH (block, fn->blocks) {
        replace_in(fn, &block->phis, replacement);
        replace_in(fn, &block->insts, replacement);
        block->condition = follow(replacement, block->condition);
    }
}

/* The one value other than itself that a phi can take, or IR_NONE. */
static ir_ref only_input(const struct ir_func *fn, ir_ref phi, ir_ref *replacement)
{
    struct ir_operands inputs = ir_operands(fn, phi);
    ir_ref only = IR_NONE;
    for (unsigned i = 0; i < inputs.count; i++) {
        ir_ref input = follow(replacement, inputs.refs[i]);
        if (input == phi || input == only)
            continue;
        if (only)
            return IR_NONE;
        only = input;
    }
    return only;
}

static void remove_trivial_phis(struct ir_func *fn)
{
    ir_ref *replacement = ARENA_ARRAY(fn->arena, ir_ref, fn->insts.count);
    bool any = false;
    for (bool changed = true; changed; any |= changed) {
        changed = false;
        VEC_FOR_EACH (block, fn->blocks) {
            if (block->preds.count < 2)
                continue;
            VEC_FOR_EACH (phi, block->phis)
                if (!replacement[*phi]) {
                    replacement[*phi] = only_input(fn, *phi, replacement);
                    changed |= replacement[*phi] != IR_NONE;
                }
        }
    }
    if (any)
        ir_replace_uses(fn, replacement);
}

struct marker {
    bool *live;
    ir_ref *stack;
    uint32_t depth;
};

static void mark(struct marker *marker, ir_ref ref)
{
    if (!marker->live[ref]) {
        marker->live[ref] = true;
        marker->stack[marker->depth++] = ref;
    }
}

static void sweep(ir_ref_vec *list, const bool *live)
{
    uint32_t kept = 0;
    VEC_FOR_EACH (ref, *list)
        if (live[*ref])
            list->items[kept++] = *ref;
    list->count = kept;
}

void ir_clean(struct ir_func *fn)
{
    remove_trivial_phis(fn);
    struct marker marker = {ARENA_ARRAY(fn->arena, bool, fn->insts.count),
                            ARENA_ARRAY(fn->arena, ir_ref, fn->insts.count), 0};
    VEC_FOR_EACH (block, fn->blocks) {
        mark(&marker, block->condition);
        VEC_FOR_EACH (ref, block->insts)
            if (ir_has_flag(ir_at(fn, *ref), OPF_WRITES) || ir_at(fn, *ref)->access.is_volatile)
                mark(&marker, *ref);
    }
    while (marker.depth) {
        struct ir_operands operands = ir_operands(fn, marker.stack[--marker.depth]);
        for (unsigned i = 0; i < operands.count; i++)
            mark(&marker, operands.refs[i]);
    }
    VEC_FOR_EACH (block, fn->blocks) {
        sweep(&block->phis, marker.live);
        sweep(&block->insts, marker.live);
    }
}
