/* Between variables and SSA.
 *
 * Phis go on iterated dominance frontiers (Cytron et al., 1991), for those variables alone that some
 * block reads before it writes them. That works on irreducible graphs too.
 */
#include "ir/cfg.h"

struct variable {
    ir_type type;         /* IR_VOID unless it is live into some block */
    ir_index_vec writers; /* blocks */
    ir_ref value;         /* while renaming */
};

struct shadowed {
    uint32_t variable, until; /* restore it on reaching this preorder number */
    ir_ref value;
};

struct renamer {
    struct ir_func *fn;
    struct variable *variables;
    ir_index_vec phi_variable; /* by ref - first_phi */
    ir_ref first_phi;
    ir_ref unset[IR_F64 + 1];
    ir_ref *replacement;
    VEC(struct shadowed) shadowed;
};

static void scan_variables(struct renamer *r)
{
    for (uint32_t b = 0; b < r->fn->blocks.count; b++)
        VEC_FOR_EACH (ref, ir_block_at(r->fn, b)->insts) {
            const struct ir_inst *inst = ir_at(r->fn, *ref);
            if (inst->op != OP_GET && inst->op != OP_SET)
                continue;
            struct variable *variable = &r->variables[inst->imm];
            if (variable->writers.count && VEC_LAST(variable->writers) == b)
                continue;
            if (inst->op == OP_GET)
                variable->type = inst->type;
            else
                VEC_PUSH(r->fn->arena, variable->writers, b);
        }
}

static ir_index_vec *dominance_frontiers(const struct ir_func *fn)
{
    ir_index_vec *frontiers = ARENA_ARRAY(fn->arena, ir_index_vec, fn->blocks.count);
    for (uint32_t b = 1; b < fn->blocks.count; b++) {
        const struct ir_block *join = ir_block_at(fn, b);
        VEC_FOR_EACH (pred, join->preds)
            for (uint32_t at = *pred; at != join->idom; at = ir_block_at(fn, at)->idom) {
                if (frontiers[at].count && VEC_LAST(frontiers[at]) == b)
                    break;
                VEC_PUSH(fn->arena, frontiers[at], b);
            }
    }
    return frontiers;
}

static void place_phis(struct renamer *r, uint32_t variable_count)
{
    struct ir_func *fn = r->fn;
    const ir_index_vec *frontiers = dominance_frontiers(fn);
    uint32_t *placed = ARENA_ARRAY(fn->arena, uint32_t, fn->blocks.count); /* 1 + the latest variable */

    r->first_phi = fn->insts.count;
    for (uint32_t v = 0; v < variable_count; v++) {
        struct variable *variable = &r->variables[v];
        while (variable->type != IR_VOID && variable->writers.count) {
            uint32_t writer = VEC_POP(variable->writers);
            VEC_FOR_EACH (join, frontiers[writer]) {
                if (placed[*join] == v + 1)
                    continue;
                placed[*join] = v + 1;
                ir_ref *inputs = ARENA_ARRAY(fn->arena, ir_ref, ir_block_at(fn, *join)->preds.count);
                ir_append(fn, *join,
                          (struct ir_inst){.op = OP_PHI, .type = variable->type, .inputs = inputs});
                VEC_PUSH(fn->arena, r->phi_variable, v);
                VEC_PUSH(fn->arena, variable->writers, *join);
            }
        }
    }
}

/* These go first in the entry block, ahead of any use. */
static void make_unset_values(struct renamer *r)
{
    struct ir_block *entry = ir_block_at(r->fn, 0);
    ir_ref_vec rest = entry->insts;
    entry->insts = (ir_ref_vec){0};
    for (unsigned type = IR_BOOL; type <= IR_F64; type++)
        r->unset[type] = ir_append(
            r->fn, 0, (struct ir_inst){.op = type == IR_BOOL ? OP_CONST : OP_UNDEF, .type = (ir_type)type});
    VEC_FOR_EACH (ref, rest)
        VEC_PUSH(r->fn->arena, entry->insts, *ref);
}

static void assign(struct renamer *r, uint32_t variable, ir_ref value, uint32_t until)
{
    VEC_PUSH(r->fn->arena, r->shadowed, {variable, until, r->variables[variable].value});
    r->variables[variable].value = value;
}

static ir_ref value_of(const struct renamer *r, uint32_t variable, ir_type type)
{
    return r->variables[variable].value ? r->variables[variable].value : r->unset[type];
}

static void rename_block(struct renamer *r, uint32_t b, uint32_t until)
{
    struct ir_func *fn = r->fn;
    struct ir_block *block = ir_block_at(fn, b);
    VEC_FOR_EACH (phi, block->phis)
        assign(r, r->phi_variable.items[*phi - r->first_phi], *phi, until);

    uint32_t kept = 0;
    VEC_FOR_EACH (ref, block->insts) {
        const struct ir_inst *inst = ir_at(fn, *ref);
        if (inst->op == OP_GET)
            r->replacement[*ref] = value_of(r, (uint32_t)inst->imm, inst->type);
        else if (inst->op == OP_SET)
            assign(r, (uint32_t)inst->imm, inst->args[0], until);
        else
            block->insts.items[kept++] = *ref;
    }
    block->insts.count = kept;

    for (unsigned i = 0; i < ir_succ_count(block); i++) {
        const struct ir_block *succ = ir_block_at(fn, block->succs[i]);
        unsigned edge = succ->phis.count ? ir_pred_index(succ, b) : 0;
        VEC_FOR_EACH (phi, succ->phis)
            ir_at(fn, *phi)->inputs[edge] =
                value_of(r, r->phi_variable.items[*phi - r->first_phi], ir_type_of(fn, *phi));
    }
}

void ir_build_ssa(struct ir_func *fn, uint32_t variable_count)
{
    ir_order_blocks(fn);
    struct renamer r = {.fn = fn, .variables = ARENA_ARRAY(fn->arena, struct variable, variable_count)};
    scan_variables(&r);
    make_unset_values(&r);
    place_phis(&r, variable_count);
    r.replacement = ARENA_ARRAY(fn->arena, ir_ref, fn->insts.count);

    struct ir_dominators tree = ir_number_dominators(fn);
    for (uint32_t number = 0; number < fn->blocks.count; number++) {
        while (r.shadowed.count && VEC_LAST(r.shadowed).until <= number) {
            struct shadowed old = VEC_POP(r.shadowed);
            r.variables[old.variable].value = old.value;
        }
        rename_block(&r, tree.blocks[number], number + tree.size[tree.blocks[number]]);
    }
    ir_replace_uses(fn, r.replacement);
    ir_clean(fn);
}

static ir_ref local_copy(struct ir_func *fn, uint32_t block, ir_ref value)
{
    if (value == IR_NONE || ir_at(fn, value)->block == block)
        return value;
    struct ir_inst get = {.op = OP_GET, .type = ir_type_of(fn, value), .imm = ir_variable_of(value)};
    return ir_append(fn, block, get);
}

static void keep_demoted(struct ir_func *fn, uint32_t block, ir_ref ref)
{
    VEC_PUSH(fn->arena, ir_block_at(fn, block)->insts, ref);
    if (ir_type_of(fn, ref) != IR_VOID)
        ir_append(fn, block, (struct ir_inst){.op = OP_SET, .args = {ref}, .imm = ir_variable_of(ref)});
}

static void demote_block(struct ir_func *fn, uint32_t b)
{
    struct ir_block *block = ir_block_at(fn, b);
    ir_ref_vec insts = block->insts;
    block->insts = (ir_ref_vec){0};
    VEC_FOR_EACH (phi, block->phis)
        keep_demoted(fn, b, *phi);
    VEC_FOR_EACH (ref, insts) {
        for (unsigned i = 0; i < ir_operands(fn, *ref).count; i++) {
            ir_ref copy = local_copy(fn, b, ir_at(fn, *ref)->args[i]);
            ir_at(fn, *ref)->args[i] = copy;
        }
        keep_demoted(fn, b, *ref);
    }
    block->condition = local_copy(fn, b, block->condition);
    for (unsigned i = 0; i < ir_succ_count(block); i++) {
        const struct ir_block *succ = ir_block_at(fn, block->succs[i]);
        VEC_FOR_EACH (phi, succ->phis) {
            ir_ref input = local_copy(fn, b, ir_at(fn, *phi)->inputs[ir_pred_index(succ, b)]);
            ir_append(fn, b,
                      (struct ir_inst){.op = OP_SET, .args = {input}, .imm = ir_variable_of(*phi) + 1});
        }
    }
}

uint32_t ir_demote_to_variables(struct ir_func *fn)
{
    uint32_t variable_count = ir_variable_of(fn->insts.count);
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        demote_block(fn, b);
    VEC_FOR_EACH (block, fn->blocks) {
        VEC_FOR_EACH (phi, block->phis) {
            ir_at(fn, *phi)->op = OP_GET;
            ir_at(fn, *phi)->imm = ir_variable_of(*phi) + 1;
        }
        block->phis.count = 0;
    }
    return variable_count;
}
