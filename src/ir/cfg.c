#include "ir/cfg.h"

/* Each block's number in reverse postorder, or IR_NO_BLOCK. */
static uint32_t *reverse_postorder(const struct ir_func *fn, uint32_t *reachable)
{
    uint32_t count = fn->blocks.count, depth = 0, finished = 0;
    uint32_t *number = ARENA_ARRAY(fn->arena, uint32_t, count);
    uint32_t *stack = ARENA_ARRAY(fn->arena, uint32_t, count);
    uint8_t *steps = ARENA_ARRAY(fn->arena, uint8_t, count); /* 0: unseen; else 1 + successors tried */

    stack[depth++] = 0;
    steps[0] = 1;
    while (depth) {
        uint32_t at = stack[depth - 1];
        const struct ir_block *block = ir_block_at(fn, at);
        if (steps[at] > ir_succ_count(block)) {
            number[at] = finished++;
            depth--;
            continue;
        }
        /* The later block first, which keeps the order of the source where the graph allows. */
        bool swapped = block->exit == IR_EXIT_BRANCH && block->succs[0] < block->succs[1];
        uint32_t next = block->succs[(steps[at]++ - 1) ^ swapped];
        if (!steps[next]) {
            steps[next] = 1;
            stack[depth++] = next;
        }
    }
    for (uint32_t b = 0; b < count; b++)
        number[b] = steps[b] ? finished - 1 - number[b] : IR_NO_BLOCK;
    *reachable = finished;
    return number;
}

static void renumber_block(struct ir_func *fn, struct ir_block *block, uint32_t self, const uint32_t *number)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->preds.count; i++) {
        if (number[block->preds.items[i]] == IR_NO_BLOCK)
            continue;
        VEC_FOR_EACH (phi, block->phis)
            ir_at(fn, *phi)->inputs[kept] = ir_at(fn, *phi)->inputs[i];
        block->preds.items[kept++] = number[block->preds.items[i]];
    }
    block->preds.count = kept;
    for (unsigned i = 0; i < ir_succ_count(block); i++)
        block->succs[i] = number[block->succs[i]];
    VEC_FOR_EACH (phi, block->phis)
        ir_at(fn, *phi)->block = self;
    VEC_FOR_EACH (ref, block->insts)
        ir_at(fn, *ref)->block = self;
    block->idom = IR_NO_BLOCK;
}

static uint32_t common_dominator(const struct ir_func *fn, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (a > b)
            a = ir_block_at(fn, a)->idom;
        else
            b = ir_block_at(fn, b)->idom;
    }
    return a;
}

/* Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
static void find_dominators(struct ir_func *fn)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = 1; b < fn->blocks.count; b++) {
            struct ir_block *block = ir_block_at(fn, b);
            uint32_t idom = IR_NO_BLOCK;
            VEC_FOR_EACH (pred, block->preds)
                if (*pred == 0 || ir_block_at(fn, *pred)->idom != IR_NO_BLOCK)
                    idom = idom == IR_NO_BLOCK ? *pred : common_dominator(fn, idom, *pred);
            changed |= idom != block->idom;
            block->idom = idom;
        }
    }
}

void ir_order_blocks(struct ir_func *fn)
{
    uint32_t reachable;
    const uint32_t *number = reverse_postorder(fn, &reachable);
    struct ir_block *ordered = ARENA_ARRAY(fn->arena, struct ir_block, reachable);
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        if (number[b] != IR_NO_BLOCK) {
            ordered[number[b]] = fn->blocks.items[b];
            renumber_block(fn, &ordered[number[b]], number[b], number);
        }
    fn->blocks.items = ordered;
    fn->blocks.count = fn->blocks.capacity = reachable;
    find_dominators(fn);
}

struct ir_dominators ir_number_dominators(const struct ir_func *fn)
{
    uint32_t count = fn->blocks.count;
    struct ir_dominators tree = {ARENA_ARRAY(fn->arena, uint32_t, count),
                                 ARENA_ARRAY(fn->arena, uint32_t, count),
                                 ARENA_ARRAY(fn->arena, uint32_t, count)};
    for (uint32_t b = count; b-- > 0;) {
        tree.size[b]++;
        if (b)
            tree.size[ir_block_at(fn, b)->idom] += tree.size[b];
    }
    uint32_t *given = ARENA_ARRAY(fn->arena, uint32_t, count); /* numbers handed to children so far */
    for (uint32_t b = 1; b < count; b++) {
        uint32_t parent = ir_block_at(fn, b)->idom;
        tree.preorder[b] = tree.preorder[parent] + 1 + given[parent];
        tree.blocks[tree.preorder[b]] = b;
        given[parent] += tree.size[b];
    }
    return tree;
}

void ir_redirect(struct ir_func *fn, uint32_t from, uint32_t old_target, uint32_t new_target)
{
    struct ir_block *source = ir_block_at(fn, from), *old = ir_block_at(fn, old_target);
    source->succs[source->succs[0] != old_target] = new_target;
    unsigned index = ir_pred_index(old, from);
    old->preds.items[index] = VEC_POP(old->preds);
    VEC_PUSH(fn->arena, ir_block_at(fn, new_target)->preds, from);
}

uint32_t ir_split_off(struct ir_func *fn, uint32_t number, uint32_t first)
{
    uint32_t tail_number = ir_new_block(fn);
    struct ir_block *head = ir_block_at(fn, number), *tail = ir_block_at(fn, tail_number);
    for (uint32_t i = first; i < head->insts.count; i++) {
        ir_at(fn, head->insts.items[i])->block = tail_number;
        VEC_PUSH(fn->arena, tail->insts, head->insts.items[i]);
    }
    head->insts.count = first;
    tail->exit = head->exit;
    tail->condition = head->condition;
    for (unsigned i = 0; i < ir_succ_count(head); i++) {
        struct ir_block *succ = ir_block_at(fn, tail->succs[i] = head->succs[i]);
        succ->preds.items[ir_pred_index(succ, number)] = tail_number;
    }
    head->condition = IR_NONE;
    ir_jump(fn, number, tail_number);
    return tail_number;
}

static ir_ref append_i32(struct ir_func *fn, uint32_t block, uint32_t value)
{
    return ir_append(fn, block, (struct ir_inst){.op = OP_CONST, .type = IR_I32, .imm = value});
}

void ir_set_constant(struct ir_func *fn, uint32_t block, uint32_t variable, uint32_t value)
{
    ir_append(fn, block,
              (struct ir_inst){.op = OP_SET, .args = {append_i32(fn, block, value)}, .imm = variable});
}

static void dispatch_range(struct ir_func *fn, uint32_t block, ir_ref index, const uint32_t *targets,
                           uint32_t first, uint32_t end)
{
    uint32_t same = first + 1;
    while (same < end && targets[same] == targets[first])
        same++;
    if (same == end) {
        ir_jump(fn, block, targets[first]);
        return;
    }
    uint32_t middle = first + (end - first) / 2, low = ir_new_block(fn), high = ir_new_block(fn);
    struct ir_inst below = {.op = OP_LT_U, .type = IR_BOOL, .args = {index, append_i32(fn, block, middle)}};
    ir_branch(fn, block, ir_append(fn, block, below), low, high);
    dispatch_range(fn, low, index, targets, first, middle);
    dispatch_range(fn, high, index, targets, middle, end);
}

void ir_dispatch(struct ir_func *fn, uint32_t block, ir_ref index, const uint32_t *targets, uint32_t count)
{
    dispatch_range(fn, block, index, targets, 0, count);
}
