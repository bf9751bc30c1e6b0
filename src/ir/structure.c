/* Any reducible graph as ifs and loops, with no block copied.
 *
 * Each block is emitted once, inside its immediate dominator's construct. An edge that cannot simply
 * fall into its target becomes pending: a flag that says "this work-item is on its way there", with the
 * values for the target's phis. When the target's turn comes, it is guarded by that flag; if it is the
 * only place that a work-item can be going, it needs no guard, which is the case wherever the source was
 * structured already.
 *
 * A pending value is UNDEF on paths that go elsewhere, rather than stale. So a counter that is only
 * stepped on the way back to its loop's header is still seen to be the same in all lanes.
 */
#include "ir/structure.h"

#define NO_LOOP IR_NO_BLOCK

struct pending {
    uint32_t target; /* a block, or the count of blocks for the kernel's end */
    ir_ref flag;
    ir_ref *values;
};

/* Where a work-item may be going. Exactly one flag is true. */
typedef VEC(struct pending) pending_vec;

struct place {
    uint32_t loop;       /* the header of the innermost loop that holds the block */
    uint32_t outer_loop; /* of a header */
    uint32_t depth;      /* loops around the block */
    uint32_t forward_preds;
    ir_index_vec children; /* those that it dominates immediately, without leaving a loop */
    ir_index_vec exits;    /* of a header: those that are dominated from its loop, and follow it */
};

struct structurer {
    const struct ir_func *fn;
    struct ir_builder *b;
    struct ir_rewriter rewriter;
    struct place *places;
    ir_ref *copy;
    uint32_t *use_depth; /* by value: of the outermost loop that it is used in, at most its own */
    bool *is_real;       /* an integer phi that carries a float's bits */
    ir_ref_vec escaping; /* values emitted so far that are used after a loop that is still open */
    unsigned nesting;
    bool too_deep;
};

static void find_loop(struct structurer *s, uint32_t header, ir_index_vec *work)
{
    VEC_FOR_EACH (pred, ir_block_at(s->fn, header)->preds)
        if (*pred >= header)
            VEC_PUSH(s->fn->arena, *work, *pred);
    s->places[header].forward_preds = ir_block_at(s->fn, header)->preds.count - work->count;
    if (work->count)
        s->places[header].loop = header;

    while (work->count) {
        uint32_t block = VEC_POP(*work);
        if (s->places[block].loop == NO_LOOP) {
            s->places[block].loop = header;
        } else {
            /* Go on from the header of the widest loop known to hold it. */
            for (block = s->places[block].loop; s->places[block].outer_loop != NO_LOOP;)
                block = s->places[block].outer_loop;
            if (block == header)
                continue;
            s->places[block].outer_loop = header;
        }
        VEC_FOR_EACH (pred, ir_block_at(s->fn, block)->preds)
            VEC_PUSH(s->fn->arena, *work, *pred);
    }
}

/* The number of loops that hold both blocks. */
static uint32_t shared_depth(const struct structurer *s, uint32_t a, uint32_t b)
{
    uint32_t x = s->places[a].loop, y = s->places[b].loop;
    while (x != y && x != NO_LOOP && y != NO_LOOP) {
        if (x > y)
            x = s->places[x].outer_loop;
        else
            y = s->places[y].outer_loop;
    }
    return x == y && x != NO_LOOP ? s->places[x].depth : 0;
}

static void arrange_blocks(struct structurer *s)
{
    uint32_t count = s->fn->blocks.count;
    ir_index_vec work = {0};
    for (uint32_t b = 0; b < count; b++)
        s->places[b].loop = s->places[b].outer_loop = NO_LOOP;
    for (uint32_t b = count; b-- > 0;)
        find_loop(s, b, &work);

    for (uint32_t b = 1; b < count; b++) {
        struct place *place = &s->places[b];
        uint32_t around = place->loop == b ? place->outer_loop : place->loop;
        place->depth = (around == NO_LOOP ? 0 : s->places[around].depth) + (place->loop == b);

        uint32_t idom = ir_block_at(s->fn, b)->idom, shared = shared_depth(s, idom, b);
        ir_index_vec *siblings = &s->places[idom].children;
        for (uint32_t left = s->places[idom].loop; left != NO_LOOP && s->places[left].depth > shared;
             left = s->places[left].outer_loop)
            siblings = &s->places[left].exits;
        VEC_PUSH(s->fn->arena, *siblings, b);
    }
}

static void note_use(struct structurer *s, ir_ref value, uint32_t block)
{
    uint32_t home = ir_at(s->fn, value)->block;
    if (s->use_depth[value] && s->places[home].loop != s->places[block].loop)
        s->use_depth[value] = MIN(s->use_depth[value], shared_depth(s, home, block));
}

static void find_escaping_values(struct structurer *s)
{
    const struct ir_func *fn = s->fn;
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        VEC_FOR_EACH (phi, ir_block_at(fn, b)->phis)
            s->use_depth[*phi] = s->places[b].depth;
        VEC_FOR_EACH (ref, ir_block_at(fn, b)->insts)
            s->use_depth[*ref] = s->places[b].depth;
    }
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        VEC_FOR_EACH (phi, block->phis)
            for (uint32_t i = 0; i < block->preds.count; i++)
                note_use(s, ir_at(fn, *phi)->inputs[i], block->preds.items[i]);
        VEC_FOR_EACH (ref, block->insts)
            for (unsigned i = 0; i < ir_operands(fn, *ref).count; i++)
                note_use(s, ir_at(fn, *ref)->args[i], b);
        note_use(s, block->condition, b);
    }
}

static bool takes_a_real(const struct structurer *s, ir_ref phi)
{
    struct ir_operands inputs = ir_operands(s->fn, phi);
    for (unsigned i = 0; i < inputs.count; i++) {
        const struct ir_inst *input = ir_at(s->fn, inputs.refs[i]);
        if (s->is_real[inputs.refs[i]] || (input->op == OP_BITCAST && !ir_is_float(input->type)))
            return true;
    }
    return false;
}

/* HSAIL's registers have no types, but a machine keeps floats in registers of their own. */
static void find_real_phis(struct structurer *s)
{
    for (bool changed = true; changed;) {
        changed = false;
        VEC_FOR_EACH (block, s->fn->blocks)
            VEC_FOR_EACH (phi, block->phis)
                if (!s->is_real[*phi] && takes_a_real(s, *phi))
                    changed = s->is_real[*phi] = true;
    }
}

static void define(struct structurer *s, ir_ref original, ir_ref copy)
{
    s->copy[original] = copy;
    if (s->use_depth[original] < s->b->loops.count)
        VEC_PUSH(s->fn->arena, s->escaping, original);
}

static ir_ref copy_of(struct structurer *s, ir_ref original)
{
    if (original == IR_NONE)
        return IR_NONE;
    return ir_convert(s->b, OP_BITCAST, ir_type_of(s->fn, original), s->copy[original]);
}

static uint32_t phi_count(const struct structurer *s, uint32_t target)
{
    return target < s->fn->blocks.count ? ir_block_at(s->fn, target)->phis.count : 0;
}

static void add_edge(struct structurer *s, pending_vec *list, uint32_t from, uint32_t to, ir_ref flag)
{
    struct pending edge = {to, flag, ARENA_ARRAY(s->fn->arena, ir_ref, phi_count(s, to))};
    unsigned index = phi_count(s, to) ? ir_pred_index(ir_block_at(s->fn, to), from) : 0;
    for (uint32_t i = 0; i < phi_count(s, to); i++) {
        ir_ref phi = ir_block_at(s->fn, to)->phis.items[i];
        ir_type type = ir_type_of(s->fn, phi);
        if (s->is_real[phi])
            type = ir_element_bits(type) == 32 ? IR_F32 : IR_F64;
        edge.values[i] = ir_convert(s->b, OP_BITCAST, type, s->copy[ir_at(s->fn, phi)->inputs[index]]);
    }
    VEC_PUSH(s->fn->arena, *list, edge);
}

static bool take(pending_vec *list, uint32_t target, struct pending *taken)
{
    VEC_FOR_EACH (entry, *list)
        if (entry->target == target) {
            *taken = *entry;
            *entry = VEC_POP(*list);
            return true;
        }
    return false;
}

/* Either value may be IR_NONE, for an arm that does not make it. */
static ir_ref merge_values(struct ir_builder *b, ir_ref from_then, ir_ref from_else)
{
    ir_ref undef = ir_undef(b, ir_type_of(b->fn, from_then ? from_then : from_else));
    return ir_merge(b, from_then ? from_then : undef, from_else ? from_else : undef);
}

static struct pending merge_edges(struct structurer *s, struct pending from_then, struct pending from_else)
{
    struct pending merged = from_then.flag ? from_then : from_else;
    ir_ref never = ir_bool(s->b, false);
    merged.flag =
        ir_merge(s->b, from_then.flag ? from_then.flag : never, from_else.flag ? from_else.flag : never);
    for (uint32_t i = 0; i < phi_count(s, merged.target); i++)
        merged.values[i] = merge_values(s->b, from_then.flag ? from_then.values[i] : IR_NONE,
                                        from_else.flag ? from_else.values[i] : IR_NONE);
    return merged;
}

/* Carries out of an `if` the escaping values of its arms, which begin at these places in the list. */
static void merge_escaping(struct structurer *s, uint32_t then_begin, uint32_t else_begin)
{
    for (uint32_t i = then_begin; i < s->escaping.count; i++) {
        ir_ref *copy = &s->copy[s->escaping.items[i]];
        *copy = i < else_begin ? merge_values(s->b, *copy, IR_NONE) : merge_values(s->b, IR_NONE, *copy);
    }
}

static pending_vec emit_tree(struct structurer *s, struct pending entry);

static bool is_arm(const struct structurer *s, uint32_t head, uint32_t succ)
{
    return succ > head && s->places[succ].forward_preds == 1 &&
           shared_depth(s, head, succ) == s->places[head].depth;
}

static pending_vec emit_arm(struct structurer *s, uint32_t head, uint32_t succ)
{
    pending_vec edge = {0};
    add_edge(s, &edge, head, succ, ir_bool(s->b, true));
    return is_arm(s, head, succ) ? emit_tree(s, edge.items[0]) : edge;
}

static pending_vec emit_branch(struct structurer *s, uint32_t head, ir_ref condition)
{
    const uint32_t *succs = ir_block_at(s->fn, head)->succs;
    pending_vec merged = {0};
    if (!is_arm(s, head, succs[0]) && !is_arm(s, head, succs[1])) {
        add_edge(s, &merged, head, succs[0], condition);
        add_edge(s, &merged, head, succs[1], ir_not(s->b, condition));
        return merged;
    }
    uint32_t then_begin = s->escaping.count;
    struct ir_if branch = ir_begin_if(s->b, condition, IR_EITHER_ARM);
    pending_vec from_then = emit_arm(s, head, succs[0]);
    uint32_t else_begin = s->escaping.count;
    ir_begin_else(s->b, &branch);
    pending_vec from_else = emit_arm(s, head, succs[1]);
    ir_end_if(s->b, &branch);

    merge_escaping(s, then_begin, else_begin);
    VEC_FOR_EACH (edge, from_then) {
        struct pending other = {0};
        take(&from_else, edge->target, &other);
        VEC_PUSH(s->fn->arena, merged, merge_edges(s, *edge, other));
    }
    VEC_FOR_EACH (edge, from_else)
        VEC_PUSH(s->fn->arena, merged, merge_edges(s, (struct pending){0}, *edge));
    return merged;
}

static pending_vec emit_block(struct structurer *s, uint32_t number)
{
    const struct ir_block *block = ir_block_at(s->fn, number);
    VEC_FOR_EACH (ref, block->insts) {
        struct ir_inst inst = *ir_at(s->fn, *ref);
        s->b->loc = inst.loc;
        for (unsigned i = 0; i < ir_op_info[inst.op].arg_count; i++)
            inst.args[i] = copy_of(s, inst.args[i]);
        if (inst.op == OP_BARRIER)
            ir_split_block(s->b);
        /* Floats leave loops as floats: copy_of puts the cast back. */
        bool hides_real = inst.op == OP_BITCAST && !ir_is_float(inst.type);
        define(s, *ref, hides_real ? inst.args[0] : s->rewriter.emit(s->rewriter.context, s->b, inst));
        if (inst.op == OP_BARRIER)
            ir_split_block(s->b);
    }
    ir_ref condition = copy_of(s, block->condition);
    if (block->exit == IR_EXIT_BRANCH && ir_at(s->b->fn, condition)->op != OP_CONST)
        return emit_branch(s, number, condition);

    pending_vec edge = {0};
    uint32_t target = block->succs[block->exit == IR_EXIT_BRANCH && ir_is_const(s->b->fn, condition, false)];
    add_edge(s, &edge, number, block->exit == IR_EXIT_RETURN ? s->fn->blocks.count : target,
             ir_bool(s->b, true));
    return edge;
}

/* The other pending flags are false wherever the guard holds, so those that it does not touch stay valid. */
static void emit_guarded(struct structurer *s, struct pending entry, pending_vec *others)
{
    uint32_t then_begin = s->escaping.count;
    struct ir_if guard = ir_begin_if(s->b, entry.flag, IR_EITHER_ARM);
    pending_vec inner = emit_tree(s, entry);
    ir_end_if(s->b, &guard);

    merge_escaping(s, then_begin, s->escaping.count);
    VEC_FOR_EACH (edge, inner) {
        struct pending other = {0};
        take(others, edge->target, &other);
        VEC_PUSH(s->fn->arena, *others, merge_edges(s, *edge, other));
    }
}

/* Emits those of `blocks` that are pending. If the last one needs no guard, it is left to the caller and
 * the result is true: long sequences then take no stack. */
static bool emit_sequence(struct structurer *s, const ir_index_vec *blocks, pending_vec *list)
{
    VEC_FOR_EACH (block, *blocks) {
        struct pending entry;
        if (list->count == 1 && list->items[0].target == *block && block == &VEC_LAST(*blocks))
            return true;
        if (!take(list, *block, &entry))
            continue;
        if (list->count)
            emit_guarded(s, entry, list);
        else
            *list = emit_tree(s, entry);
    }
    if (list->count == 1)
        list->items[0].flag = ir_bool(s->b, true);
    return false;
}

static void leave_loop(struct structurer *s, pending_vec *list, uint32_t first_escaping)
{
    VEC_FOR_EACH (edge, *list) {
        edge->flag = ir_exit_phi(s->b, edge->flag);
        for (uint32_t i = 0; i < phi_count(s, edge->target); i++)
            edge->values[i] = ir_exit_phi(s->b, edge->values[i]);
    }
    uint32_t end = s->escaping.count;
    s->escaping.count = first_escaping;
    for (uint32_t i = first_escaping; i < end; i++)
        define(s, s->escaping.items[i], ir_exit_phi(s->b, s->copy[s->escaping.items[i]]));
}

static pending_vec emit_loop(struct structurer *s, struct pending entry)
{
    const ir_ref_vec *phis = &ir_block_at(s->fn, entry.target)->phis;
    uint32_t first_escaping = s->escaping.count;
    ir_begin_loop(s->b);
    for (uint32_t i = 0; i < phis->count; i++) {
        entry.values[i] = ir_loop_phi(s->b, entry.values[i]);
        define(s, phis->items[i], entry.values[i]);
    }
    pending_vec list = emit_block(s, entry.target);
    if (emit_sequence(s, &s->places[entry.target].children, &list))
        list = emit_tree(s, list.items[0]);

    struct pending again = {0};
    if (take(&list, entry.target, &again))
        for (uint32_t i = 0; i < phis->count; i++)
            ir_close_phi(s->b, entry.values[i], again.values[i]);
    ir_end_loop(s->b, again.flag ? again.flag : ir_bool(s->b, false));
    leave_loop(s, &list, first_escaping);
    return list;
}

/* The entry's target, and all that it dominates. */
static pending_vec emit_tree(struct structurer *s, struct pending entry)
{
    pending_vec list = {0};
    s->too_deep |= ++s->nesting > IR_MAX_NESTING;
    while (!s->too_deep) {
        const struct place *place = &s->places[entry.target];
        bool is_header = place->loop == entry.target;
        for (uint32_t i = 0; !is_header && i < phi_count(s, entry.target); i++)
            define(s, ir_block_at(s->fn, entry.target)->phis.items[i], entry.values[i]);
        list = is_header ? emit_loop(s, entry) : emit_block(s, entry.target);
        if (!emit_sequence(s, is_header ? &place->exits : &place->children, &list))
            break;
        entry = VEC_POP(list);
    }
    s->nesting--;
    return list;
}

bool ir_structure(const struct ir_func *fn, struct ir_builder *b, struct ir_rewriter rewriter)
{
    struct structurer s = {.fn = fn,
                           .b = b,
                           .rewriter = rewriter,
                           .places = ARENA_ARRAY(fn->arena, struct place, fn->blocks.count),
                           .copy = ARENA_ARRAY(fn->arena, ir_ref, fn->insts.count),
                           .use_depth = ARENA_ARRAY(fn->arena, uint32_t, fn->insts.count),
                           .is_real = ARENA_ARRAY(fn->arena, bool, fn->insts.count)};
    arrange_blocks(&s);
    find_escaping_values(&s);
    find_real_phis(&s);
    emit_tree(&s, (struct pending){.target = 0});
    return !s.too_deep;
}
