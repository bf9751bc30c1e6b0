/* Barriers in control flow that is not provably the same for the whole group.
 *
 * The kernel becomes a coroutine. At a barrier a work-item notes where to resume and yields; one loop,
 * which the whole group runs together, resumes all work-items until each has finished. That copies no
 * code and is right for any graph, even where the work-items reach different barriers. The price is that
 * values which live across a barrier are no longer known to be uniform, unless the entry block made them.
 *
 * All barriers keep what is live in one set of variables. Otherwise every value that crosses any barrier
 * would be carried round the loop, past every other.
 *
 *     entry;  state = 0
 *     do { word = 0;  barrier
 *          go to resume[state] ... yield:
 *          if (state != done) word = 1;  barrier
 *          again = word;  barrier } while (again)
 *
 * A wavefront that waits for others yields likewise, and sets a second word. After a round in which that
 * was set, those at barriers stay there.
 */
#include "ir/cfg.h"
#include "ir/check.h"
#include "simt/plan.h"

/* A block after which a work-item yields, and the operation that made it. */
struct cut {
    uint32_t block;
    uint8_t op;
};

typedef VEC(struct cut) cut_vec;

static bool suspends(const struct ir_inst *inst)
{
    return inst->op == OP_BARRIER || inst->op == OP_YIELD;
}

static void mark_with_ancestors(const struct ir_func *fn, uint32_t block, bool *is_marked)
{
    ir_index_vec work = {0};
    VEC_PUSH(fn->arena, work, block);
    while (work.count) {
        uint32_t b = VEC_POP(work);
        for (uint32_t i = 0; !is_marked[b] && i < ir_block_at(fn, b)->preds.count; i++)
            VEC_PUSH(fn->arena, work, ir_block_at(fn, b)->preds.items[i]);
        is_marked[b] = true;
    }
}

/* An endless loop would lie outside the group's loop, and be a way for some work-items to leave that. So it
 * gets a return that is never taken. */
static void give_every_block_a_return(struct ir_func *fn)
{
    uint32_t count = fn->blocks.count;
    bool *may_return = ARENA_ARRAY(fn->arena, bool, count);
    ir_index_vec endless = {0};
    for (uint32_t b = 0; b < count; b++)
        if (ir_block_at(fn, b)->exit == IR_EXIT_RETURN)
            mark_with_ancestors(fn, b, may_return);
    for (uint32_t b = count; b-- > 0;)
        if (!may_return[b]) {
            mark_with_ancestors(fn, b, may_return);
            VEC_PUSH(fn->arena, endless, b);
        }
    VEC_FOR_EACH (b, endless) {
        uint32_t goes_on = ir_split_off(fn, *b, ir_block_at(fn, *b)->insts.count), returns = ir_new_block(fn);
        ir_block_at(fn, goes_on)->preds.count = 0;
        ir_ref always = ir_bool(&(struct ir_builder){.fn = fn, .is_literal = true, .block = *b}, true);
        ir_branch(fn, *b, always, goes_on, returns);
    }
}

/* The first is the entry's part before any barrier. */
static cut_vec cut_at_barriers(struct ir_func *fn)
{
    cut_vec cuts = {0};
    VEC_PUSH(fn->arena, cuts, {0, OP_NOP});
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        ir_ref_vec insts = ir_block_at(fn, b)->insts;
        uint32_t i = 0;
        while (i < insts.count && !suspends(ir_at(fn, insts.items[i])))
            i++;
        if (b == 0) {
            ir_split_off(fn, b, i);
        } else if (i < insts.count) {
            ir_split_off(fn, b, i + 1);
            ir_block_at(fn, b)->insts.count--;
            VEC_PUSH(fn->arena, cuts, {b, ir_at(fn, insts.items[i])->op});
        }
    }
    return cuts;
}

static void list_uses(const struct ir_func *fn, uint32_t b, ir_index_vec *by_value)
{
    const struct ir_block *block = ir_block_at(fn, b);
    VEC_FOR_EACH (phi, block->phis)
        for (uint32_t i = 0; i < block->preds.count; i++)
            VEC_PUSH(fn->arena, by_value[ir_at(fn, *phi)->inputs[i]], block->preds.items[i]);
    VEC_FOR_EACH (ref, block->insts)
        for (unsigned i = 0; i < ir_operands(fn, *ref).count; i++)
            VEC_PUSH(fn->arena, by_value[ir_at(fn, *ref)->args[i]], b);
    VEC_PUSH(fn->arena, by_value[block->condition], b);
}

/* By block: the values that are live at its start, but for the entry block's. Only the blocks that follow
 * a cut are listed. */
static ir_ref_vec *find_live_values(const struct ir_func *fn, cut_vec cuts)
{
    ir_index_vec *users = ARENA_ARRAY(fn->arena, ir_index_vec, fn->insts.count);
    ir_ref_vec *live = ARENA_ARRAY(fn->arena, ir_ref_vec, fn->blocks.count);
    ir_ref *visitor = ARENA_ARRAY(fn->arena, ir_ref, fn->blocks.count);
    bool *is_resumed = ARENA_ARRAY(fn->arena, bool, fn->blocks.count);
    VEC_FOR_EACH (cut, cuts)
        is_resumed[ir_block_at(fn, cut->block)->succs[0]] = true;
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        list_uses(fn, b, users);

    for (ir_ref value = 1; value < fn->insts.count; value++)
        while (users[value].count && ir_at(fn, value)->block != 0) {
            uint32_t b = VEC_POP(users[value]);
            if (b == ir_at(fn, value)->block || visitor[b] == value)
                continue;
            visitor[b] = value;
            if (is_resumed[b])
                VEC_PUSH(fn->arena, live[b], value);
            VEC_FOR_EACH (pred, ir_block_at(fn, b)->preds)
                VEC_PUSH(fn->arena, users[value], *pred);
        }
    return live;
}

static void copy_variable(struct ir_func *fn, uint32_t block, ir_type type, uint32_t to, uint32_t from)
{
    ir_ref value = ir_append(fn, block, (struct ir_inst){.op = OP_GET, .type = type, .imm = from});
    ir_append(fn, block, (struct ir_inst){.op = OP_SET, .args = {value}, .imm = to});
}

/* Saves the values at the end of `cut` in variables from `first` on, and restores them in `resume`. Returns
 * the end of the variables. */
static uint32_t carry_values(struct ir_func *fn, ir_ref_vec values, uint32_t cut, uint32_t resume,
                             uint32_t first)
{
    uint32_t counts[IR_F64 + 1] = {0}, end = first;
    VEC_FOR_EACH (value, values) {
        ir_type type = ir_type_of(fn, *value);
        uint32_t shared = first + counts[type]++ * (uint32_t)COUNT_OF(counts) + type;
        copy_variable(fn, cut, type, shared, ir_variable_of(*value));
        copy_variable(fn, resume, type, ir_variable_of(*value), shared);
        end = MAX(end, shared + 1);
    }
    return end;
}

enum word { ANY_UNFINISHED, ANY_WAITING };

/* The variables, from the first free one on. */
enum { STATE, BARRIERS_HOLD, WAITING_ROUNDS, FIRST_CARRIED };

enum { ROUNDS_BEFORE_IDLING = 256 };

static ir_ref access_word(struct ir_builder *b, enum word word, ir_ref stored)
{
    struct ir_inst inst = {.op = stored ? OP_STORE : OP_LOAD,
                           .type = stored ? IR_VOID : IR_I32,
                           .args = {ir_query(b, IR_Q_SCRATCH_WORD), IR_NONE, stored},
                           .imm = sizeof(uint32_t) * word,
                           .access = {.space = IR_SPACE_SCRATCH, .size = 4, .alignment = 4}};
    return ir_emit(b, inst);
}

static ir_ref is_set(struct ir_builder *b, enum word word)
{
    return ir_with_const(b, OP_NE, access_word(b, word, IR_NONE), 0);
}

static void barrier(struct ir_builder *b)
{
    ir_emit(b, (struct ir_inst){.op = OP_BARRIER});
}

/* What the group waits for may be another thread's to do, or a group's that has no thread yet. */
static void idle_now_and_then(struct ir_builder *b, uint32_t first)
{
    ir_ref one = ir_i32(b, 1), zero = ir_i32(b, 0);
    ir_ref step = ir_select(b, ir_get(b, first + BARRIERS_HOLD, IR_BOOL), one, zero);
    ir_ref rounds = ir_binary(b, OP_ADD, step, ir_get(b, first + WAITING_ROUNDS, IR_I32));
    ir_ref condition = ir_with_const(b, OP_EQ, rounds, ROUNDS_BEFORE_IDLING);
    ir_set(b, first + WAITING_ROUNDS, ir_select(b, condition, zero, rounds));
    uint32_t idles = ir_new_block(b->fn), next = ir_new_block(b->fn);
    ir_branch(b->fn, b->block, condition, idles, next);
    b->block = idles;
    struct ir_inst store = {.op = OP_STORE, .args = {ir_query(b, IR_Q_IDLE_FLAG)}};
    store.args[2] = ir_i32(b, 1);
    store.access =
        (struct ir_access){.space = IR_SPACE_GLOBAL, .size = 4, .alignment = 4, .is_volatile = true};
    ir_emit(b, store);
    ir_emit(b, (struct ir_inst){.op = OP_IDLE});
    ir_jump(b->fn, idles, next);
    b->block = next;
}

static void build_loop(struct ir_func *fn, uint32_t header, uint32_t yield, ir_index_vec resumes,
                       uint32_t first)
{
    uint32_t unfinished = ir_new_block(fn), latch = ir_new_block(fn), end = ir_new_block(fn);
    struct ir_builder b = {.fn = fn, .is_literal = true, .block = header};
    access_word(&b, ANY_UNFINISHED, ir_i32(&b, 0));
    if (fn->kernel->has_yield)
        access_word(&b, ANY_WAITING, ir_i32(&b, 0));
    barrier(&b);
    ir_dispatch(fn, header, ir_get(&b, first + STATE, IR_I32), resumes.items, resumes.count);

    b.block = yield;
    ir_ref goes_on = ir_with_const(&b, OP_NE, ir_get(&b, first + STATE, IR_I32), resumes.count - 1);
    ir_branch(fn, yield, goes_on, unfinished, latch);
    b.block = unfinished;
    access_word(&b, ANY_UNFINISHED, ir_i32(&b, 1));
    ir_jump(fn, unfinished, latch);

    b.block = latch;
    barrier(&b);
    ir_ref again = is_set(&b, ANY_UNFINISHED);
    if (fn->kernel->is_stoppable)
        again = ir_binary(&b, OP_AND, again, ir_none_has_stopped(&b));
    if (fn->kernel->has_yield)
        ir_set(&b, first + BARRIERS_HOLD, is_set(&b, ANY_WAITING));
    barrier(&b);
    if (fn->kernel->polls)
        idle_now_and_then(&b, first);
    ir_branch(fn, b.block, again, header, end);
}

/* Where the loop enters to go on at `resume`. */
static uint32_t way_to(struct ir_func *fn, struct cut cut, uint32_t resume, uint32_t yield, uint32_t first)
{
    struct ir_builder b = {.fn = fn, .is_literal = true, .block = cut.block};
    if (cut.op == OP_YIELD)
        access_word(&b, ANY_WAITING, ir_i32(&b, 1));
    if (cut.op != OP_BARRIER || !fn->kernel->has_yield)
        return resume;
    b.block = ir_new_block(fn);
    ir_branch(fn, b.block, ir_get(&b, first + BARRIERS_HOLD, IR_BOOL), yield, resume);
    return b.block;
}

void yield_at_barriers(struct ir_func *fn)
{
    give_every_block_a_return(fn);
    cut_vec cuts = cut_at_barriers(fn);
    const ir_ref_vec *live = find_live_values(fn, cuts);
    uint32_t first = ir_demote_to_variables(fn), variable_count = first + FIRST_CARRIED;
    uint32_t block_count = fn->blocks.count, header = ir_new_block(fn), yield = ir_new_block(fn);

    for (uint32_t b = 0; b < block_count; b++)
        if (ir_block_at(fn, b)->exit == IR_EXIT_RETURN) {
            ir_set_constant(fn, b, first + STATE, cuts.count);
            ir_jump(fn, b, yield);
        }
    ir_set_constant(fn, 0, first + WAITING_ROUNDS, 0);
    ir_index_vec resumes = {0};
    VEC_FOR_EACH (cut, cuts) {
        uint32_t next = ir_block_at(fn, cut->block)->succs[0], resume = ir_new_block(fn);
        uint32_t end = carry_values(fn, live[next], cut->block, resume, first + FIRST_CARRIED);
        variable_count = MAX(variable_count, end);
        ir_set_constant(fn, cut->block, first + STATE, resumes.count);
        ir_redirect(fn, cut->block, next, cut->block ? yield : header);
        ir_jump(fn, resume, next);
        VEC_PUSH(fn->arena, resumes, way_to(fn, *cut, resume, yield, first));
    }
    VEC_PUSH(fn->arena, resumes, yield);
    build_loop(fn, header, yield, resumes, first);
    ir_build_ssa(fn, variable_count);
    ir_make_reducible(fn);
}
