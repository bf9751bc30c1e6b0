/* The order of the blocks, the jumps between them, and the function's entry and exit.
 *
 * Hot blocks come first, in their given order; then cold blocks, moves on side edges, and detours.
 * A block's label is its number.
 */
#include "target/x86/emit.h"

#define NO_BLOCK UINT32_MAX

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
    struct emitter e;
    const struct mach_func *fn;
    struct spot *spots; /* by block */
    VEC(uint32_t) order;
    VEC(struct side_edge) side_edges;
    mach_regs saved;
};

static bool is_empty(const struct mach_block *block)
{
    for (uint32_t i = 0; i < block->inst_count; i++)
        if (block->insts[i].op != X_COPY && block->insts[i].op != X_ARRIVE)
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

static void push_or_pop(struct layout *l, unsigned reg, uint8_t opcode)
{
    uint8_t bytes[] = {0x41, (uint8_t)(opcode | (reg & 7))};
    x86_put_bytes(&l->e.as, bytes + (reg < R8), 1 + (reg >= R8));
}

static void emit_entry(struct layout *l)
{
    mach_regs preserved = mach_reg_bit(RBX) | low_bits(4) << R12;
    l->saved = (l->fn->used_regs & preserved) | mach_reg_bit(FRAME_REG);
    for (unsigned reg = RAX; reg <= R15; reg++)
        if (l->saved & mach_reg_bit(reg))
            push_or_pop(l, reg, 0x50);
    x86_put(&l->e.as, &(struct x86_inst){X_MOV, .wide = true, .reg = FRAME_REG,
                                         .rm = (uint8_t)l->e.fn->frame_arrives_in});
}

static void emit_return(struct layout *l)
{
    static const uint8_t vzeroupper_ret[] = {0xc5, 0xf8, 0x77, 0xc3};
    for (unsigned reg = R15 + 1; reg-- > RAX;)
        if (l->saved & mach_reg_bit(reg))
            push_or_pop(l, reg, 0x58);
    x86_put_bytes(&l->e.as, vzeroupper_ret, sizeof vzeroupper_ret);
}

static void emit_edge(struct layout *l, const mach_move_vec *moves, uint32_t target, uint32_t next)
{
    VEC_FOR_EACH (move, *moves)
        x86_emit_move(&l->e, move);
    if (target != next)
        x86_jump(&l->e.as, X86_ALWAYS, target);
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

static void emit_branch(struct layout *l, uint32_t b, uint32_t next)
{
    const struct mach_block *block = &l->fn->blocks[b];
    unsigned taken = claim_to_follow(l, b, 0, next) > claim_to_follow(l, b, 1, next);
    uint32_t label = l->spots[block->succs[taken]].target;
    if (block->edge_moves[taken].count) {
        struct side_edge edge = {&block->edge_moves[taken], x86_new_label(&l->e.as), label};
        VEC_PUSH(l->fn->arena, l->side_edges, edge);
        label = edge.label;
    }
    x86_jump(&l->e.as, block->condition ^ taken, label);
    emit_edge(l, &block->edge_moves[!taken], l->spots[block->succs[!taken]].target, next);
}

static void emit_block(struct layout *l, uint32_t b, uint32_t next)
{
    const struct mach_block *block = &l->fn->blocks[b];
    x86_bind(&l->e.as, b);
    x86_emit_body(&l->e, block);
    if (block->succ_count == 2)
        emit_branch(l, b, next);
    else if (block->succ_count)
        emit_edge(l, &block->edge_moves[0], l->spots[block->succs[0]].target, next);
    else
        emit_return(l);
}

static void emit_blocks(struct layout *l)
{
    uint32_t loop_end = 0, end_label = 0;
    for (uint32_t i = 0; i < l->order.count; i++) {
        uint32_t b = l->order.items[i];
        if (l->spots[b].loop_length) {
            loop_end = i + l->spots[b].loop_length;
            end_label = x86_new_label(&l->e.as);
            x86_align_loop(&l->e.as, end_label);
        }
        emit_block(l, b, i + 1 < l->order.count ? l->order.items[i + 1] : NO_BLOCK);
        if (i + 1 == loop_end)
            x86_bind(&l->e.as, end_label);
    }
}

struct x86_code x86_emit(const struct x86_func *fn)
{
    struct arena *arena = fn->mach.arena;
    struct layout l = {.e = {.fn = fn, .as.arena = arena}, .fn = &fn->mach};
    l.e.pooled = ARENA_ARRAY(arena, struct pooled, fn->constants.count);
    l.spots = ARENA_ARRAY(arena, struct spot, l.fn->block_count);
    VEC_RESERVE(arena, l.e.as.bytes, 8 * (size_t)l.fn->values.count);
    for (uint32_t b = 0; b < l.fn->block_count; b++)
        x86_new_label(&l.e.as);
    thread_jumps(&l);
    choose_order(&l);

    emit_entry(&l);
    emit_blocks(&l);
    VEC_FOR_EACH (edge, l.side_edges) {
        x86_bind(&l.e.as, edge->label);
        emit_edge(&l, edge->moves, edge->target, NO_BLOCK);
    }
    VEC_FOR_EACH (detour, l.e.detours)
        x86_emit_detour(&l.e, detour);
    x86_finish(&l.e.as, &l.e.code);
    l.e.code.spill_size = l.fn->frame_size;
    return l.e.code;
}
