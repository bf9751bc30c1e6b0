/* Cross-lane instructions in recursive functions.
 *
 * Once calls are jumps, lanes at different depths run the same code, and lanes of one call drift apart.
 * Neither may show. So lanes stop at meetings: before each call, return and cross-lane instruction, and after
 * each trip of a loop that holds one. Of the lanes that have stopped, only those go on that are deepest
 * and, among them, earliest in the function.
 */
#include "ir/cfg.h"
#include "ir/lift/calls.h"
#include "ir/order.h"

struct meeting {
    uint32_t block;
    struct ir_place place;
};

typedef VEC(struct meeting) meeting_vec;

void mark_meeting(struct lifter *l)
{
    if (!l->recursion)
        return;
    uint32_t meeting = ir_new_block(l->b.fn), next = ir_new_block(l->b.fn);
    jump_and_go_on_at(l, meeting, meeting);
    jump_and_go_on_at(l, next, next);
    VEC_PUSH(l->arena, l->recursion->meetings, meeting);
}

void note_cross_lane_instruction(struct lifter *l)
{
    mark_meeting(l);
    for (struct recursion *recursion = l->recursion; recursion; recursion = recursion->outer)
        recursion->observes_wave = true;
}

static uint32_t original_of(const struct ir_func *outline, uint32_t block)
{
    return (uint32_t)ir_at(outline, ir_block_at(outline, block)->insts.items[0])->imm;
}

/* The graph of one function, in order. Each block holds only the number of its original. */
static struct ir_func *outline_from(const struct ir_func *fn, uint32_t entry)
{
    struct ir_func *outline = ir_new_func(fn->arena, fn->kernel);
    uint32_t *copies = ARENA_ARRAY(fn->arena, uint32_t, fn->blocks.count);
    ir_append(outline, 0, (struct ir_inst){.imm = entry});
    for (uint32_t b = 0; b < outline->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, original_of(outline, b));
        for (unsigned i = 0; i < ir_succ_count(block); i++)
            if (!copies[block->succs[i]]) {
                copies[block->succs[i]] = ir_new_block(outline);
                ir_append(outline, copies[block->succs[i]], (struct ir_inst){.imm = block->succs[i]});
            }
        if (block->exit == IR_EXIT_BRANCH)
            ir_branch(outline, b, IR_NONE, copies[block->succs[0]], copies[block->succs[1]]);
        else if (block->exit == IR_EXIT_JUMP)
            ir_jump(outline, b, copies[block->succs[0]]);
    }
    ir_order_blocks(outline);
    return outline;
}

static uint32_t meet_after_trip(struct ir_func *fn, const struct ir_func *outline, uint32_t header)
{
    uint32_t meeting = ir_new_block(fn), original = original_of(outline, header);
    VEC_FOR_EACH (pred, ir_block_at(outline, header)->preds)
        if (*pred >= header)
            ir_redirect(fn, original_of(outline, *pred), original, meeting);
    ir_jump(fn, meeting, original);
    return meeting;
}

/* Appends the function's meetings, the latest first. */
static void list_meetings(struct ir_func *fn, uint32_t entry, const bool *is_meeting, ir_index_vec *blocks)
{
    const struct ir_func *outline = outline_from(fn, entry);
    struct ir_loop_nest nest = ir_find_loops(fn->arena, outline);
    bool *has_meeting = ARENA_ARRAY(fn->arena, bool, outline->blocks.count); /* by loop */
    meeting_vec meetings = {0};
    for (uint32_t b = 0; b < outline->blocks.count; b++) {
        if (!is_meeting[original_of(outline, b)])
            continue;
        VEC_PUSH(fn->arena, meetings, {original_of(outline, b), ir_place_in_block(&nest, b, 0)});
        for (int32_t loop = nest.loop_of[b]; loop != IR_OUTSIDE_LOOPS && !has_meeting[loop];
             loop = nest.parent_of[loop]) {
            has_meeting[loop] = true;
            VEC_PUSH(fn->arena, meetings,
                     {meet_after_trip(fn, outline, (uint32_t)loop), ir_place_after_trip((uint32_t)loop)});
        }
    }
    for (uint32_t sorted = 1; sorted < meetings.count; sorted++)
        for (struct meeting *at = &meetings.items[sorted];
             at > meetings.items && ir_compare_places(&nest, at[-1].place, at->place) > 0; at--) {
            struct meeting later = at[-1];
            at[-1] = *at;
            *at = later;
        }
    while (meetings.count)
        VEC_PUSH(fn->arena, *blocks, VEC_POP(meetings).block);
}

/* Lanes drop out of the contest, and wait at the hub, until those with the highest key are left. */
static void build_hub(struct lifter *l, uint32_t hub, uint32_t depth, uint32_t state, ir_index_vec resumes)
{
    struct ir_builder *b = &l->b;
    uint32_t contest = ir_new_block(b->fn), decided = ir_new_block(b->fn), won = ir_new_block(b->fn);
    ir_jump(b->fn, hub, contest);
    b->block = contest;
    ir_ref place = ir_get(b, state, IR_I32), key = ir_join_words(b, place, ir_get(b, depth, IR_I32));
    ir_ref leader = shuffle(b, key, first_active_lane(b)), is_ahead = ir_binary(b, OP_LT_U, leader, key);
    ir_ref is_beaten = holds_in_any_lane(b, is_ahead);
    ir_ref waits = ir_binary(b, OP_OR, is_beaten, ir_binary(b, OP_NE, key, leader));
    ir_branch(b->fn, contest, is_ahead, contest, decided);
    ir_branch(b->fn, decided, waits, hub, won);
    ir_dispatch(b->fn, won, place, resumes.items, resumes.count);
}

void keep_lanes_in_step(struct lifter *l, struct recursion *recursion)
{
    struct ir_func *fn = l->b.fn;
    bool *is_meeting = ARENA_ARRAY(l->arena, bool, fn->blocks.count);
    VEC_FOR_EACH (block, recursion->meetings)
        is_meeting[*block] = true;
    /* The first is at the outermost call, so that the hub is the only way in. */
    ir_index_vec meetings = {0}, resumes = {0};
    VEC_PUSH(l->arena, meetings, recursion->meetings.items[0]);
    VEC_FOR_EACH (routine, recursion->routines)
        list_meetings(fn, (*routine)->entry, is_meeting, &meetings);

    uint32_t state = new_variables(l, 1), hub = ir_new_block(fn);
    recursion->depth = new_variables(l, 1);
    ir_set_constant(fn, meetings.items[0], recursion->depth, 0);
    VEC_FOR_EACH (block, meetings) {
        uint32_t next = ir_block_at(fn, *block)->succs[0];
        ir_set_constant(fn, *block, state, resumes.count);
        ir_redirect(fn, *block, next, hub);
        VEC_PUSH(l->arena, resumes, next);
    }
    l->b.loc = recursion->calls.items[0].loc;
    build_hub(l, hub, recursion->depth, state, resumes);
}
