#include "ir/cfg.h"

struct verifier {
    const struct ir_func *fn;
    struct ir_dominators tree;
    uint32_t *position; /* from 1 within its block; 0 if no block lists it */
};

static bool is_available(const struct verifier *v, ir_ref value, uint32_t block, uint32_t position)
{
    uint32_t home = ir_at(v->fn, value)->block;
    if (!v->position[value])
        return false;
    return home == block ? v->position[value] < position : ir_dominates(&v->tree, home, block);
}

static bool is_mask_for(ir_type mask, ir_type value)
{
    return mask == IR_VOID || (ir_is_vector(value) && mask == ir_vector(IR_BOOL, ir_lanes(value)));
}

static bool is_address(ir_type type, const struct ir_inst *inst)
{
    return type == IR_I64 || (type == IR_I32 && (inst->access.space == IR_SPACE_GROUP ||
                                                 inst->access.space == IR_SPACE_SCRATCH ||
                                                 inst->access.space == IR_SPACE_PRIVATE));
}

static bool memory_types_fit(const struct ir_inst *inst, const ir_type args[])
{
    bool stores = inst->op == OP_STORE || inst->op == OP_SCATTER;
    ir_type value = stores ? args[2] : inst->type;
    if (inst->op == OP_ATOMIC)
        return is_address(args[0], inst) && !ir_is_vector(value) && !ir_is_vector(args[1]);
    if (inst->op == OP_GATHER || inst->op == OP_SCATTER)
        if (ir_lanes(args[2 + stores]) != ir_lanes(value) || !is_power_of_two(inst->access.scale))
            return false;
    bool size_fits = inst->access.size * 8 == ir_element_bits(value) ||
                     (inst->access.size < 4 && ir_element(value) == IR_I32);
    return is_address(args[0], inst) && is_mask_for(args[1], value) && size_fits;
}

static bool types_fit(const struct ir_func *fn, const struct ir_inst *inst)
{
    ir_type args[IR_MAX_ARGS], type = inst->type;
    for (unsigned i = 0; i < IR_MAX_ARGS; i++)
        args[i] = ir_type_of(fn, inst->args[i]);
    if (inst->access.size)
        return memory_types_fit(inst, args);
    if (ir_has_flag(inst, OPF_COMPARES))
        return args[0] == args[1] && type == ir_vector(IR_BOOL, ir_lanes(args[0])) && args[0] != type;
    if (ir_has_flag(inst, OPF_CONVERTS))
        return ir_lanes(args[0]) == ir_lanes(type) && args[0] != type;

    switch (inst->op) {
    case OP_SELECT:
        return args[0] == ir_vector(IR_BOOL, ir_lanes(type)) && args[1] == type && args[2] == type;
    case OP_SPLAT: return args[0] == ir_element(type);
    case OP_EXTRACT: return type == ir_element(args[0]) && inst->imm < ir_lanes(args[0]);
    case OP_HALF: return args[0] == ir_vector(type, 2 * ir_lanes(type));
    case OP_CONCAT: return args[0] == args[1] && type == ir_vector(args[0], 2 * ir_lanes(args[0]));
    case OP_PERMUTE: return args[0] == type && args[1] == ir_integer_like(type);
    case OP_PERMUTE2: return args[0] == type && args[1] == type && args[2] == ir_integer_like(type);
    case OP_SHUFFLE: return args[0] == type && args[1] == IR_I32;
    case OP_BITS_MASK: return args[0] == IR_I32;
    case OP_BALLOT: return args[0] == IR_BOOL;
    case OP_MASK_BITS:
    case OP_ANY:
    case OP_ALL: return ir_element(args[0]) == IR_BOOL && ir_is_vector(args[0]);
    default: break;
    }
    for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
        if (ir_has_flag(inst, OPF_PURE) && args[i] != type)
            return false;
    return true;
}

static const char *check_inst(const struct verifier *v, uint32_t b, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(v->fn, ref);
    struct ir_operands operands = ir_operands(v->fn, ref);
    if (inst->block != b)
        return "is listed in the wrong block";
    for (unsigned i = 0; i < operands.count; i++) {
        ir_ref value = operands.refs[i];
        if (inst->op != OP_PHI) {
            if (value && !is_available(v, value, b, v->position[ref]))
                return "uses a value that does not dominate it";
        } else if (!is_available(v, value, ir_block_at(v->fn, b)->preds.items[i], UINT32_MAX)) {
            return "has an input that does not dominate its edge";
        } else if (ir_type_of(v->fn, value) != inst->type) {
            return "has an input of another type";
        }
    }
    return types_fit(v->fn, inst) ? NULL : "has operands of the wrong types";
}

static bool check_list(const struct verifier *v, uint32_t b, const ir_ref_vec *list, struct text *problem)
{
    VEC_FOR_EACH (ref, *list) {
        const char *fault = check_inst(v, b, *ref);
        if (fault) {
            text_printf(problem, "%%%u (%s) in b%u %s", *ref, ir_op_info[ir_at(v->fn, *ref)->op].text, b,
                        fault);
            return false;
        }
    }
    return true;
}

static bool edges_fit(const struct verifier *v, uint32_t b)
{
    const struct ir_block *block = ir_block_at(v->fn, b);
    for (unsigned i = 0; i < ir_succ_count(block); i++) {
        unsigned mentions = 0;
        VEC_FOR_EACH (pred, ir_block_at(v->fn, block->succs[i])->preds)
            mentions += *pred == b;
        if (mentions != 1)
            return false;
    }
    VEC_FOR_EACH (pred, block->preds)
        if (b == 0 || !ir_dominates(&v->tree, block->idom, *pred))
            return false;
    return block->exit != IR_EXIT_BRANCH || (ir_type_of(v->fn, block->condition) == IR_BOOL &&
                                             is_available(v, block->condition, b, UINT32_MAX));
}

bool ir_verify(const struct ir_func *fn, struct text *problem)
{
    struct verifier v = {fn, ir_number_dominators(fn), ARENA_ARRAY(fn->arena, uint32_t, fn->insts.count)};
    VEC_FOR_EACH (block, fn->blocks) {
        uint32_t position = 0;
        VEC_FOR_EACH (phi, block->phis)
            v.position[*phi] = ++position;
        VEC_FOR_EACH (ref, block->insts)
            v.position[*ref] = ++position;
    }
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        if (!check_list(&v, b, &block->phis, problem) || !check_list(&v, b, &block->insts, problem))
            return false;
        if (!edges_fit(&v, b)) {
            text_printf(problem, "b%u has a bad edge, dominator or condition", b);
            return false;
        }
    }
    return true;
}
