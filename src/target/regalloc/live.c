/* Loops, dominance, uses, liveness and register pressure.
 *
 * Liveness takes one backward pass, since what is live into a loop's header is live in all of the loop
 * (Wimmer and Franz, "Linear Scan Register Allocation on SSA Form", 2010). Only values that outlive
 * their block get a bit, and bits are reused, so the sets grow with pressure and not with length.
 */
#include "target/regalloc/regalloc.h"

static void number_blocks(struct regalloc *ra)
{
    const struct mach_func *fn = ra->fn;
    uint32_t position = 1;
    for (uint32_t b = 0; b < fn->block_count; b++) {
        const struct mach_block *block = &fn->blocks[b];
        ra->facts[b].start = position;
        ra->facts[b].end = position + block->inst_count + 1;
        position = ra->facts[b].end + 1;
        for (uint32_t i = 0; i < block->pred_count; i++)
            ra->facts[block->preds[i]].pred_index[fn->blocks[block->preds[i]].succs[0] != b] = i;
    }
}

static void number_dominator_tree(struct regalloc *ra)
{
    const struct mach_func *fn = ra->fn;
    for (uint32_t b = fn->block_count; b-- > 0;) {
        struct block_facts *facts = &ra->facts[b];
        facts->dom_count++;
        if (b) {
            struct block_facts *parent = &ra->facts[fn->blocks[b].idom];
            facts->dom_first = 1 + parent->dom_count; /* relative to the parent, for now */
            parent->dom_count += facts->dom_count;
        }
    }
    for (uint32_t b = 1; b < fn->block_count; b++)
        ra->facts[b].dom_first += ra->facts[fn->blocks[b].idom].dom_first;
}

static void find_loops(struct regalloc *ra)
{
    struct mach_func *fn = ra->fn;
    uint32_t loop = NO_BLOCK;
    for (uint32_t b = 0; b < fn->block_count; b++) {
        struct block_facts *facts = &ra->facts[b];
        while (loop != NO_BLOCK && ra->facts[loop].last_block < b)
            loop = ra->facts[loop].outer_loop;
        for (uint32_t i = 0; i < fn->blocks[b].pred_count; i++)
            facts->last_block = MAX(facts->last_block, fn->blocks[b].preds[i]);
        facts->depth = loop == NO_BLOCK ? 0 : ra->facts[loop].depth;
        if (b && facts->last_block >= b) {
            facts->outer_loop = loop;
            facts->depth++;
            fn->blocks[b].heads_inner_loop = true;
            for (; loop != NO_BLOCK; loop = ra->facts[loop].outer_loop) {
                ra->facts[loop].last_block = MAX(ra->facts[loop].last_block, facts->last_block);
                fn->blocks[loop].heads_inner_loop &= fn->blocks[b].is_cold;
            }
            loop = b;
        }
        facts->loop = loop;
    }
}

/* With no `uses` yet, it only counts. */
static inline void note_use(struct regalloc *ra, mach_value value, uint32_t block, uint32_t at)
{
    struct life *life = &ra->lives[value];
    if (ra->uses)
        ra->uses[life->end_use] = (struct use){at, ra->fn->blocks[block].is_cold};
    life->end_use++;
    life->last_block = block;
}

static void note_uses(struct regalloc *ra, uint32_t b)
{
    const struct mach_block *block = &ra->fn->blocks[b];
    const struct block_facts *facts = &ra->facts[b];
    for (uint32_t i = 0; i < block->inst_count; i++)
        for (unsigned u = 0; u < MACH_USES; u++)
            if (block->insts[i].uses[u])
                note_use(ra, block->insts[i].uses[u], b, facts->start + 1 + i);
    for (unsigned s = 0; s < block->succ_count; s++) {
        const struct mach_block *succ = &ra->fn->blocks[block->succs[s]];
        for (uint32_t i = 0; i < succ->phi_count; i++) {
            mach_value input = succ->phis[i].inputs[facts->pred_index[s]];
            note_use(ra, input, b, facts->end);
            if (!ra->lives[input].feeds || block->succs[s] <= b)
                ra->lives[input].feeds = succ->phis[i].def;
        }
    }
}

static void note_definitions(struct regalloc *ra, uint32_t b)
{
    const struct mach_block *block = &ra->fn->blocks[b];
    for (uint32_t i = 0; i < block->phi_count; i++) {
        struct life *life = &ra->lives[block->phis[i].def];
        life->def_block = b;
        life->def_at = ra->facts[b].start;
    }
    for (uint32_t i = 0; i < block->inst_count; i++) {
        const struct mach_inst *inst = &block->insts[i];
        ra->lives[inst->def].def_block = b;
        ra->lives[inst->def].def_at = ra->facts[b].start + 1 + i;
        if (inst->flags & MACH_TIED && !ra->lives[inst->uses[MACH_TIED_USE]].feeds)
            ra->lives[inst->uses[MACH_TIED_USE]].feeds = inst->def;
    }
}

static void list_uses(struct regalloc *ra)
{
    const struct mach_func *fn = ra->fn;
    for (uint32_t b = 0; b < fn->block_count; b++) {
        note_uses(ra, b);
        note_definitions(ra, b);
    }
    uint32_t total = 0;
    for (mach_value value = 1; value < fn->values.count; value++) {
        struct life *life = &ra->lives[value];
        uint32_t count = life->end_use;
        life->first_use = life->next_use = life->end_use = total;
        total += count;
    }
    ra->uses = ARENA_ARRAY(ra->arena, struct use, total + 1);
    for (uint32_t b = 0; b < fn->block_count; b++)
        note_uses(ra, b);
}

/* A value from outside a loop lives to the loop's end. */
static void extend_over_loops(const struct regalloc *ra, struct life *life)
{
    for (uint32_t loop = ra->facts[life->last_block].loop; loop != NO_BLOCK && loop > life->def_block;
         loop = ra->facts[loop].outer_loop)
        life->last_block = ra->facts[loop].last_block;
}

static void assign_bits(struct regalloc *ra)
{
    const struct mach_func *fn = ra->fn;
    struct chain {
        mach_value born, dying;
    };
    struct chain *heads = ARENA_ARRAY(ra->arena, struct chain, fn->block_count);
    struct chain *links = ARENA_ARRAY(ra->arena, struct chain, fn->values.count);
    for (mach_value value = 1; value < fn->values.count; value++) {
        struct life *life = &ra->lives[value];
        if (life->last_block <= life->def_block)
            continue;
        extend_over_loops(ra, life);
        links[value] = (struct chain){heads[life->def_block].born, heads[life->last_block].dying};
        heads[life->def_block].born = heads[life->last_block].dying = value;
    }

    VEC(uint32_t) spare[MACH_CLASSES] = {{0}};
    uint32_t counts[MACH_CLASSES] = {0};
    for (uint32_t b = 0; b < fn->block_count; b++) {
        for (mach_value value = heads[b].born; value; value = links[value].born) {
            unsigned c = class_of(ra, value);
            ra->lives[value].bit = spare[c].count ? VEC_POP(spare[c]) : counts[c]++;
        }
        for (mach_value value = heads[b].dying; value; value = links[value].dying)
            VEC_PUSH(ra->arena, spare[class_of(ra, value)], ra->lives[value].bit);
    }
    for (unsigned c = 0; c < MACH_CLASSES; c++)
        ra->class_words[c + 1] = ra->class_words[c] + (counts[c] + 63) / 64;
    for (uint32_t b = 0; b < fn->block_count; b++)
        for (mach_value value = heads[b].born; value; value = links[value].born)
            ra->lives[value].bit += 64 * ra->class_words[class_of(ra, value)];
}

static void merge_set(const struct regalloc *ra, uint64_t *into, const uint64_t *from)
{
    for (uint32_t w = 0; w < ra->class_words[MACH_CLASSES]; w++)
        into[w] |= from[w];
}

/* The value is used or made in the block. */
static inline void update_live_in(struct regalloc *ra, uint32_t block, mach_value value)
{
    const struct life *life = &ra->lives[value];
    if (!value || life->last_block <= life->def_block)
        return;
    uint64_t *word = &ra->facts[block].live_in[life->bit / 64], bit = UINT64_C(1) << life->bit % 64;
    *word = life->def_block == block ? *word & ~bit : *word | bit;
}

static void find_live_in(struct regalloc *ra, uint32_t b)
{
    const struct mach_block *block = &ra->fn->blocks[b];
    struct block_facts *facts = &ra->facts[b];
    facts->live_in = ARENA_ARRAY(ra->arena, uint64_t, ra->class_words[MACH_CLASSES] + 1);
    for (unsigned s = 0; s < block->succ_count; s++)
        if (block->succs[s] > b)
            merge_set(ra, facts->live_in, ra->facts[block->succs[s]].live_in);
    for (unsigned s = 0; s < block->succ_count; s++) {
        const struct mach_block *succ = &ra->fn->blocks[block->succs[s]];
        for (uint32_t i = 0; i < succ->phi_count; i++)
            update_live_in(ra, b, succ->phis[i].inputs[facts->pred_index[s]]);
    }
    for (uint32_t i = 0; i < block->inst_count; i++) {
        update_live_in(ra, b, block->insts[i].def);
        for (unsigned u = 0; u < MACH_USES; u++)
            update_live_in(ra, b, block->insts[i].uses[u]);
    }
    for (uint32_t i = 0; i < block->phi_count; i++)
        update_live_in(ra, b, block->phis[i].def);
    if (is_loop_header(ra, b))
        for (uint32_t inner = b + 1; inner <= facts->last_block; inner++)
            merge_set(ra, ra->facts[inner].live_in, facts->live_in);
}

unsigned regalloc_count_live_in(const struct regalloc *ra, uint32_t block, unsigned reg_class)
{
    unsigned count = 0;
    for (uint32_t w = ra->class_words[reg_class]; w < ra->class_words[reg_class + 1]; w++)
        count += count_regs(ra->facts[block].live_in[w]);
    return count;
}

/* Going backward: does the value come to life here? */
static inline bool revives(struct regalloc *ra, uint32_t block, mach_value value, uint32_t mark)
{
    if (!value || ra->lives[value].mark == mark)
        return false;
    ra->lives[value].mark = mark;
    return !is_live_out(ra, block, value);
}

static void count_live_at_end(struct regalloc *ra, uint32_t b, uint32_t mark, int live[MACH_CLASSES])
{
    const struct mach_block *block = &ra->fn->blocks[b];
    const uint64_t *first = ra->facts[block->succs[0]].live_in;
    const uint64_t *last = ra->facts[block->succs[block->succ_count - 1]].live_in;
    for (unsigned c = 0; c < MACH_CLASSES; c++)
        for (uint32_t w = ra->class_words[c]; w < ra->class_words[c + 1]; w++)
            live[c] += (int)count_regs(first[w] | last[w]);
    for (unsigned s = 0; s < block->succ_count; s++) {
        const struct mach_block *succ = &ra->fn->blocks[block->succs[s]];
        for (uint32_t i = 0; i < succ->phi_count; i++) {
            mach_value input = succ->phis[i].inputs[ra->facts[b].pred_index[s]];
            live[class_of(ra, input)] += revives(ra, b, input, mark);
        }
    }
}

static void measure_pressure(struct regalloc *ra, uint32_t b)
{
    const struct mach_block *block = &ra->fn->blocks[b];
    int live[MACH_CLASSES] = {0}, peak[MACH_CLASSES] = {0};
    uint32_t mark = new_mark(ra);
    if (block->succ_count)
        count_live_at_end(ra, b, mark, live);
    for (uint32_t i = block->inst_count; i-- > 0;) {
        const struct mach_inst *inst = &block->insts[i];
        for (unsigned c = 0; c < MACH_CLASSES; c++)
            peak[c] = MAX(peak[c], live[c]);
        if (inst->def && !revives(ra, b, inst->def, mark))
            live[class_of(ra, inst->def)]--;
        for (unsigned u = 0; u < MACH_USES; u++)
            if (revives(ra, b, inst->uses[u], mark))
                live[class_of(ra, inst->uses[u])]++;
    }
    for (uint32_t loop = ra->facts[b].loop; loop != NO_BLOCK; loop = ra->facts[loop].outer_loop)
        for (unsigned c = 0; c < MACH_CLASSES; c++)
            ra->facts[loop].pressure[c] = MAX(ra->facts[loop].pressure[c], MAX(peak[c], live[c]));
}

void regalloc_analyze(struct regalloc *ra)
{
    const struct mach_func *fn = ra->fn;
    number_blocks(ra);
    number_dominator_tree(ra);
    find_loops(ra);
    list_uses(ra);
    assign_bits(ra);
    for (uint32_t b = fn->block_count; b-- > 0;)
        find_live_in(ra, b);
    for (uint32_t b = 0; b < fn->block_count; b++) {
        uint32_t loop = ra->facts[b].loop;
        if (loop != NO_BLOCK && (!fn->blocks[b].is_cold || fn->blocks[loop].is_cold))
            measure_pressure(ra, b);
    }
}
