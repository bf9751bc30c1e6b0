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

struct layout {
    struct emitter e;
    const struct mach_func *fn;
    uint32_t *targets; /* where a jump to each block should go */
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
        l->targets[b] = b;
        if (b && is_empty(block) && (succ > b || !is_empty(&l->fn->blocks[succ])))
            l->targets[b] = succ > b ? l->targets[succ] : succ;
    }
}

static void choose_order(struct layout *l)
{
    for (unsigned wants_cold = 0; wants_cold < 2; wants_cold++)
        for (uint32_t b = 0; b < l->fn->block_count; b++)
            if (l->targets[b] == b && (b && l->fn->blocks[b].is_cold) == wants_cold)
                VEC_PUSH(l->fn->arena, l->order, b);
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
    uint32_t target = l->targets[block->succs[side]];
    bool has_moves = block->edge_moves[side].count, is_back = target <= b;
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
    uint32_t label = l->targets[block->succs[taken]];
    if (block->edge_moves[taken].count) {
        struct side_edge edge = {&block->edge_moves[taken], x86_new_label(&l->e.as), label};
        VEC_PUSH(l->fn->arena, l->side_edges, edge);
        label = edge.label;
    }
    x86_jump(&l->e.as, block->condition ^ taken, label);
    emit_edge(l, &block->edge_moves[!taken], l->targets[block->succs[!taken]], next);
}

static void emit_block(struct layout *l, uint32_t b, uint32_t next)
{
    const struct mach_block *block = &l->fn->blocks[b];
    x86_bind(&l->e.as, b);
    x86_emit_body(&l->e, block);
    if (block->succ_count == 2)
        emit_branch(l, b, next);
    else if (block->succ_count)
        emit_edge(l, &block->edge_moves[0], l->targets[block->succs[0]], next);
    else
        emit_return(l);
}

static uint32_t last_latch(const struct mach_block *header)
{
    uint32_t last = 0;
    for (uint32_t i = 0; i < header->pred_count; i++)
        last = MAX(last, header->preds[i]);
    return last;
}

static void emit_blocks(struct layout *l)
{
    uint32_t loop_end = NO_BLOCK, end_label = 0;
    for (uint32_t i = 0; i < l->order.count; i++) {
        uint32_t b = l->order.items[i], next = i + 1 < l->order.count ? l->order.items[i + 1] : NO_BLOCK;
        const struct mach_block *block = &l->fn->blocks[b];
        if (block->heads_inner_loop && !block->is_cold && loop_end == NO_BLOCK) {
            loop_end = last_latch(block);
            end_label = x86_new_label(&l->e.as);
            x86_align_loop(&l->e.as, end_label);
        }
        emit_block(l, b, next);
        if (loop_end != NO_BLOCK && (next > loop_end || l->fn->blocks[next].is_cold)) {
            x86_bind(&l->e.as, end_label);
            loop_end = NO_BLOCK;
        }
    }
}

struct x86_code x86_emit(const struct x86_func *fn)
{
    struct arena *arena = fn->mach.arena;
    struct layout l = {.e = {.fn = fn, .as.arena = arena}, .fn = &fn->mach};
    l.e.pooled = ARENA_ARRAY(arena, struct pooled, fn->constants.count);
    l.targets = ARENA_ARRAY(arena, uint32_t, l.fn->block_count);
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
