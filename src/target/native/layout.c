/* Hot blocks come first, in their given order; then cold blocks, and moves on side edges. A block's label is
 * its number. */
#include "target/native/layout.h"

#define NO_BLOCK UINT32_MAX
#define ADD_STEP(l, ...) VEC_PUSH((l)->fn->arena, (l)->out.steps, {.kind = __VA_ARGS__})

struct side_edge {
    const mach_move_vec *moves;
    uint32_t label, target;
};

struct spot {
    uint32_t target;      /* where a jump to the block should go */
    uint32_t rank;        /* its place in the order */
    uint32_t loop_length; /* in blocks, of the inner loop that starts here */
};

struct layout {
    struct native_layout out;
    const struct mach_func *fn;
    struct spot *spots; /* by block */
    VEC(uint32_t) order;
    VEC(struct side_edge) side_edges;
};

static bool is_empty(const struct mach_block *block)
{
    for (uint32_t i = 0; i < block->inst_count; i++)
        if (block->insts[i].op != NATIVE_COPY && block->insts[i].op != NATIVE_ARRIVE)
            return false;
    return block->succ_count == 1 && !block->moves.count && !block->edge_moves[0].count;
}

static void thread_jumps(struct layout *l)
{
    for (uint32_t b = l->fn->block_count; b-- > 0;) {
        const struct mach_block *block = &l->fn->blocks[b];
        uint32_t succ = block->succs[0];
        l->spots[b].target = b;
        if (b && is_empty(block) && (succ > b || !is_empty(&l->fn->blocks[succ])))
            l->spots[b].target = succ > b ? l->spots[succ].target : succ;
    }
}

static void append_blocks(struct layout *l, uint32_t first, uint32_t end, bool cold)
{
    for (uint32_t b = first; b < end; b++) {
        if (l->spots[b].target == b && (b && l->fn->blocks[b].is_cold) == cold) {
            l->spots[b].rank = l->order.count;
            VEC_PUSH(l->fn->arena, l->order, b);
        }
    }
}

static bool leaves_loop(const struct layout *l, uint32_t b, uint32_t end)
{
    const struct mach_block *block = &l->fn->blocks[b];
    uint32_t later = MAX(block->succs[0], block->succs[1]);
    return !block->is_cold && block->succ_count == 2 && later >= end && !l->fn->blocks[later].is_cold;
}

/* The loop is turned so that its last exit test comes last, and a round takes one jump. Returns its end. */
static uint32_t append_inner_loop(struct layout *l, uint32_t header)
{
    uint32_t end = header + 1, first_rank = l->order.count;
    for (uint32_t i = 0; i < l->fn->blocks[header].pred_count; i++)
        end = MAX(end, l->fn->blocks[header].preds[i] + 1);
    uint32_t top = end;
    while (top > header && !leaves_loop(l, top - 1, end))
        top--;
    append_blocks(l, top, end, false);
    append_blocks(l, header, top, false);
    if (l->order.count > first_rank)
        l->spots[l->order.items[first_rank]].loop_length = l->order.count - first_rank;
    return end;
}

static void choose_order(struct layout *l)
{
    for (uint32_t b = 0; b < l->fn->block_count;) {
        if (l->fn->blocks[b].heads_inner_loop && !l->fn->blocks[b].is_cold) {
            b = append_inner_loop(l, b);
        } else {
            append_blocks(l, b, b + 1, false);
            b++;
        }
    }
    append_blocks(l, 0, l->fn->block_count, true);
}

static void add_edge(struct layout *l, const mach_move_vec *moves, uint32_t target, uint32_t next)
{
    if (moves->count)
        ADD_STEP(l, STEP_MOVES, .moves = moves);
    if (target != next)
        ADD_STEP(l, STEP_JUMP, .label = target);
}

/* How much an edge gains from following the conditional jump directly, and not being its target. */
static unsigned claim_to_follow(const struct layout *l, uint32_t b, unsigned side, uint32_t next)
{
    const struct mach_block *block = &l->fn->blocks[b];
    uint32_t target = l->spots[block->succs[side]].target;
    bool has_moves = block->edge_moves[side].count, is_back = l->spots[target].rank <= l->spots[b].rank;
    if (l->fn->blocks[block->succs[side]].is_cold && !block->is_cold)
        return 0;
    if (is_back)
        return has_moves ? 5 : 1;
    return target == next ? 4 : 2 + has_moves;
}

static void add_branch(struct layout *l, uint32_t b, uint32_t next)
{
    const struct mach_block *block = &l->fn->blocks[b];
    unsigned taken = claim_to_follow(l, b, 0, next) > claim_to_follow(l, b, 1, next);
    uint32_t label = l->spots[block->succs[taken]].target;
    if (block->edge_moves[taken].count) {
        struct side_edge edge = {&block->edge_moves[taken], l->out.label_count++, label};
        VEC_PUSH(l->fn->arena, l->side_edges, edge);
        label = edge.label;
    }
    ADD_STEP(l, STEP_BRANCH, (uint8_t)(block->condition ^ taken), label);
    add_edge(l, &block->edge_moves[!taken], l->spots[block->succs[!taken]].target, next);
}

static void add_block(struct layout *l, uint32_t b, uint32_t next)
{
    const struct mach_block *block = &l->fn->blocks[b];
    ADD_STEP(l, STEP_LABEL, .label = b);
    ADD_STEP(l, STEP_BODY, .block = block);
    if (block->succ_count == 2)
        add_branch(l, b, next);
    else if (block->succ_count)
        add_edge(l, &block->edge_moves[0], l->spots[block->succs[0]].target, next);
    else
        ADD_STEP(l, STEP_RETURN);
}

static void add_blocks(struct layout *l)
{
    uint32_t loop_end = 0, end_label = 0;
    for (uint32_t i = 0; i < l->order.count; i++) {
        uint32_t b = l->order.items[i];
        if (l->spots[b].loop_length) {
            loop_end = i + l->spots[b].loop_length;
            end_label = l->out.label_count++;
            ADD_STEP(l, STEP_LOOP, .label = end_label);
        }
        add_block(l, b, i + 1 < l->order.count ? l->order.items[i + 1] : NO_BLOCK);
        if (i + 1 == loop_end)
            ADD_STEP(l, STEP_LABEL, .label = end_label);
    }
}

struct native_layout native_lay_out(const struct mach_func *fn)
{
    struct layout l = {.out.label_count = fn->block_count,
                       .fn = fn,
                       .spots = ARENA_ARRAY(fn->arena, struct spot, fn->block_count)};
    VEC_RESERVE(fn->arena, l.out.steps, 4 * (size_t)fn->block_count);
    thread_jumps(&l);
    choose_order(&l);
    add_blocks(&l);
    VEC_FOR_EACH (edge, l.side_edges) {
        ADD_STEP(&l, STEP_LABEL, .label = edge->label);
        add_edge(&l, edge->moves, edge->target, NO_BLOCK);
    }
    return l.out;
}
