/* Which object each address was derived from. Registers have no types, so any integer might be one; a value
 * is traced only through the operations that pointer arithmetic takes, and never through memory. */
#include "ir/check/checker.h"

#include <string.h>

static bool is_pointer_argument(const struct ir_func *fn, const struct kernel_abi *abi,
                                const struct ir_inst *load)
{
    const struct ir_object *object = &fn->kernel->objects.items[load->access.object];
    if (!(load->flags & IR_INVARIANT) || object->argument < 0 || load->imm != object->offset)
        return false;
    const struct kernel_arg *formal = &abi->args[object->argument];
    if (formal->kind == ARG_GROUP)
        return load->type == IR_I32;
    bool may_point =
        formal->kind == ARG_VALUE && (!abi->is_described || strstr(formal->base_type, "hy_tensor_arg_"));
    return load->type == IR_I64 && (formal->kind == ARG_GLOBAL || formal->kind == ARG_CONSTANT || may_point);
}

static uint32_t either(uint32_t a, uint32_t b)
{
    if (a == b || a == ORIGIN_NEUTRAL || b == ORIGIN_NEUTRAL)
        return MAX(a, b);
    return is_traced(a) || is_traced(b) ? ORIGIN_VARYING : ORIGIN_DISTANCE;
}

static uint32_t sum(uint32_t a, uint32_t b)
{
    return MIN(a, b) >= ORIGIN_DISTANCE ? ORIGIN_UNKNOWN : MAX(a, b);
}

static uint32_t origin_of(const struct ir_func *fn, ir_ref ref, const uint32_t *origins)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    uint32_t a = origins[inst->args[0]], b = origins[inst->args[1]], joined = origins[ref];
    switch (inst->op) {
    case OP_UNDEF: return ORIGIN_NEUTRAL;
    case OP_ADD: return sum(a, b);
    case OP_SUB:
        return !is_traced(b) ? sum(a, b) : a == b && a != ORIGIN_VARYING ? ORIGIN_UNKNOWN : ORIGIN_DISTANCE;
    case OP_SELECT: return either(b, origins[inst->args[2]]);
    /* Between a segment's addresses and flat ones. */
    case OP_ZEXT: return a;
    case OP_AND: {
        const struct ir_inst *mask = ir_at(fn, inst->args[1]);
        return mask->op == OP_CONST && sign_extend(mask->imm, ir_element_bits(mask->type)) < 0
                   ? a
                   : ORIGIN_UNKNOWN;
    }
    case OP_PHI:
        for (unsigned i = 0; i < ir_operands(fn, ref).count; i++)
            joined = either(joined, origins[inst->inputs[i]]);
        return joined;
    default: return ORIGIN_UNKNOWN;
    }
}

static bool trace_list(const struct ir_func *fn, const ir_ref_vec *list, const bool *is_anchor,
                       uint32_t *origins)
{
    bool changed = false;
    VEC_FOR_EACH (ref, *list) {
        uint32_t origin = is_anchor[*ref] ? origins[*ref] : origin_of(fn, *ref, origins);
        changed |= origin != origins[*ref];
        origins[*ref] = origin;
    }
    return changed;
}

/* Phis only ever learn of more origins, so this ends. */
uint32_t *trace_origins(const struct ir_func *fn, const struct kernel_abi *abi,
                        const struct ir_anchor *anchors, uint32_t anchor_count)
{
    uint32_t *origins = ARENA_ARRAY(fn->arena, uint32_t, fn->insts.count);
    bool *is_anchor = ARENA_ARRAY(fn->arena, bool, fn->insts.count);
    for (uint32_t i = 0; i < anchor_count; i++) {
        origins[anchors[i].value] = ORIGIN_FIRST_OBJECT + anchors[i].object;
        is_anchor[anchors[i].value] = true;
    }
    VEC_FOR_EACH (block, fn->blocks)
        VEC_FOR_EACH (ref, block->insts)
            if (is_pointer_argument(fn, abi, ir_at(fn, *ref))) {
                origins[*ref] = ORIGIN_FIRST_OBJECT + ir_at(fn, *ref)->access.object;
                is_anchor[*ref] = true;
            }
    for (bool changed = true; changed;) {
        changed = false;
        VEC_FOR_EACH (block, fn->blocks) {
            changed |= trace_list(fn, &block->phis, is_anchor, origins);
            changed |= trace_list(fn, &block->insts, is_anchor, origins);
        }
    }
    return origins;
}
