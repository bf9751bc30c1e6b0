/* Each access compares its tag with those in the shadow of what it touches, and then leaves it there.
 *
 * Two accesses are in order if one work-item made both, or if they are of one group and a barrier came
 * between. That does not depend on which ran first, so a race is found even where lanes in step would hide
 * it. Lanes that write one cell at once find each other by reading it back.
 */
#include "ir/check/checker.h"

/* ---- Which kernels, and how finely ---- */

/* Those of a barrier lie on either side of it. */
static bool is_lone_fence(const struct ir_func *fn, const ir_ref_vec *insts, uint32_t index)
{
    for (uint32_t i = index ? index - 1 : 0; i < MIN(index + 3, insts->count); i++) {
        const struct ir_inst *near = ir_at(fn, insts->items[i]);
        if (near->op == OP_BARRIER || near->op == OP_BALLOT)
            return false;
    }
    return ir_at(fn, insts->items[index])->op == OP_FENCE;
}

/* By value: whether anything uses it. `but_copies` leaves out the stores that put it in local memory. */
static bool *find_used(const struct ir_func *fn, bool but_copies)
{
    bool *is_used = ARENA_ARRAY(fn->arena, bool, fn->insts.count);
    VEC_FOR_EACH (block, fn->blocks)
        VEC_FOR_EACH (phi, block->phis)
            for (unsigned i = 0; i < block->preds.count; i++)
                is_used[ir_at(fn, *phi)->inputs[i]] = true;
    for (uint32_t b = fn->blocks.count; b-- > 0;)
        for (uint32_t i = ir_block_at(fn, b)->insts.count; i-- > 0;) {
            ir_ref ref = ir_block_at(fn, b)->insts.items[i];
            const struct ir_inst *inst = ir_at(fn, ref);
            bool is_copy = but_copies && inst->op == OP_STORE && inst->access.space == IR_SPACE_GROUP;
            for (unsigned k = 0; k < (is_copy ? 1 : ir_op_info[inst->op].arg_count); k++)
                is_used[inst->args[k]] |= inst->op != OP_BITCAST || is_used[ref];
        }
    return is_used;
}

static bool orders_itself(const struct ir_func *fn)
{
    const bool *is_used = find_used(fn, false);
    bool hears = false, orders = false;
    VEC_FOR_EACH (block, fn->blocks)
        for (uint32_t i = 0; i < block->insts.count; i++) {
            const struct ir_inst *inst = ir_at(fn, block->insts.items[i]);
            hears |= inst->op == OP_ATOMIC && is_used[block->insts.items[i]];
            orders |= inst->op == OP_ATOMIC ? inst->access.order != IR_RELAXED
                                            : is_lone_fence(fn, &block->insts, i);
        }
    return fn->kernel->has_yield || (hears && (orders || fn->kernel->can_wait));
}

void plan_race_checks(struct checker *c)
{
    const struct ir_func *fn = c->b.fn;
    struct ir_checks *checks = c->checks;
    bool has_flat_accesses = false;
    checks->orders_itself = orders_itself(fn);
    checks->finds_races = !checks->orders_itself;
    c->is_examined = find_used(fn, true);
    checks->global_granule = checks->group_granule = CELL_SIZE;
    VEC_FOR_EACH (block, fn->blocks)
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            c->lanes_meet |= inst->op == OP_BALLOT && inst->access.is_volatile;
            if (!needs_guard(fn, inst))
                continue;
            uint8_t granule = MAX(inst->access.alignment, 1);
            if (inst->access.space == IR_SPACE_FLAT || inst->access.space == IR_SPACE_GLOBAL)
                checks->global_granule = MIN(checks->global_granule, granule);
            if (inst->access.space == IR_SPACE_FLAT || inst->access.space == IR_SPACE_GROUP)
                checks->group_granule = MIN(checks->group_granule, granule);
            has_flat_accesses |= inst->access.space == IR_SPACE_FLAT;
            c->may_miss_writes |= inst->access.space == IR_SPACE_FLAT && inst->op != OP_LOAD &&
                                  c->origins[inst->args[0]] < ORIGIN_FIRST_OBJECT;
        }
    /* One site then serves both kinds of memory. */
    if (has_flat_accesses)
        checks->global_granule = checks->group_granule = MIN(checks->global_granule, checks->group_granule);
}

/* And the scratch before it. The work-items share the work. */
void clear_group_shadow(struct checker *c)
{
    struct ir_builder *b = &c->b;
    struct ir_func *fn = b->fn;
    ir_ref size = read_kernarg(b, IR_I32, c->checks->header_at + offsetof(struct check_header, shadow_size));
    size = ir_with_const(b, OP_ADD, size, sizeof(struct check_scratch));
    ir_ref step = ir_with_const(b, OP_MUL, c->group_items, CELL_SIZE),
           *inputs = ARENA_ARRAY(fn->arena, ir_ref, 2);
    inputs[0] = ir_with_const(b, OP_MUL, c->local_id, CELL_SIZE);
    uint32_t header = ir_new_block(fn);
    ir_rejoin(b, header);
    ir_ref at = ir_append(fn, header, (struct ir_inst){.op = OP_PHI, .type = IR_I32, .inputs = inputs});
    uint32_t done = ir_only_if(b, ir_binary(b, OP_LT_U, at, size));
    store_to(b, IR_SPACE_GROUP, ir_binary(b, OP_ADD, c->scratch, at), 0, ir_const(b, IR_I64, 0));
    inputs[1] = ir_binary(b, OP_ADD, at, step);
    ir_jump(fn, b->block, header);
    b->block = done;
    ir_emit(b, (struct ir_inst){.op = OP_BARRIER});
    fn->kernel->has_barrier = fn->kernel->has_loop = true;
}

/* ---- One access ---- */

struct watch {
    struct checker *c;
    const struct site *site;
    enum ir_space space; /* of the shadow */
    bool is_atomic;
    ir_ref tag, epoch;
    ir_ref cells[CELL_COUNT];
    ir_ref rival;    /* the tag of an access that it races with, or 0 */
    ir_ref is_unset; /* nothing has written any of what it reads */
};

static ir_ref both(struct ir_builder *b, ir_ref x, ir_ref y)
{
    return ir_binary(b, OP_AND, x, y);
}

static ir_ref is_concurrent(const struct watch *w, ir_ref tag)
{
    struct checker *c = w->c;
    struct ir_builder *b = &c->b;
    ir_ref who = ir_word(b, tag, 1), what = ir_word(b, tag, 0);
    ir_ref apart = ir_binary(b, OP_XOR, who, ir_word(b, c->work_item, 0));
    /* Where a wavefront has barriers of its own, its lanes are trusted to have used them. */
    ir_ref is_other = ir_binary(b, OP_LE_U, ir_i32(b, c->lanes_meet ? b->fn->kernel->wave_size : 1), apart);
    ir_ref result = both(b, is_other, ir_with_const(b, OP_NE, what, 0));
    if (!c->has_barriers)
        return result;
    ir_ref is_outsider =
        ir_binary(b, OP_LE_U, c->group_step, ir_binary(b, OP_SUB, who, ir_word(b, c->group_start, 0)));
    ir_ref is_now = both(b, ir_binary(b, OP_EQ, ir_with_const(b, OP_SHR_U, what, TAG_EPOCH_SHIFT), w->epoch),
                         ir_with_const(b, OP_NE, w->epoch, TAG_EPOCH_LIMIT));
    return both(b, result, ir_binary(b, OP_OR, is_outsider, is_now));
}

static void consider(struct watch *w, ir_ref tag, ir_ref matters)
{
    struct ir_builder *b = &w->c->b;
    ir_ref races = both(b, is_concurrent(w, tag), matters);
    if (w->is_atomic)
        races = both(b, races,
                     ir_with_const(b, OP_EQ, ir_with_const(b, OP_AND, ir_word(b, tag, 0), TAG_IS_ATOMIC), 0));
    w->rival = ir_select(b, races, tag, w->rival);
}

static ir_ref read_cell(const struct watch *w, unsigned cell, uint64_t at)
{
    return load_from(&w->c->b, w->space, IR_I64, w->cells[cell], at);
}

static void note_read(struct watch *w, uint64_t at)
{
    struct ir_builder *b = &w->c->b;
    ir_ref earlier = read_cell(w, CELL_READ, at);
    store_to(b, w->space, w->cells[CELL_READ], at, w->tag);
    ir_ref has_lost = ir_binary(b, OP_NE, read_cell(w, CELL_READ, at), w->tag);
    uint32_t join = ir_only_if(b, ir_binary(b, OP_OR, has_lost, is_concurrent(w, earlier)));
    store_to(b, w->space, w->cells[CELL_OTHER_READ], at, ir_select(b, has_lost, w->tag, earlier));
    ir_rejoin(b, join);
}

static void note_write(struct watch *w, uint64_t at)
{
    struct ir_builder *b = &w->c->b;
    consider(w, read_cell(w, CELL_OTHER_READ, at), ir_bool(b, true));
    consider(w, read_cell(w, CELL_READ, at), ir_bool(b, true));
    store_to(b, w->space, w->cells[CELL_WRITE], at, w->tag);
}

/* Whether memory does not hold what this store writes. */
static ir_ref differs(struct ir_builder *b, struct ir_inst store)
{
    ir_type type = ir_integer_like(ir_type_of(b->fn, store.args[2]));
    struct ir_inst load = {
        .op = OP_LOAD, .type = type, .args = {store.args[0]}, .imm = store.imm, .access = store.access};
    ir_ref bits = ir_binary(b, OP_XOR, ir_emit(b, load), ir_convert(b, OP_BITCAST, type, store.args[2]));
    return ir_with_const(b, OP_NE, ir_with_const(b, OP_AND, bits, low_bits(8U * store.access.size)), 0);
}

static struct watch start_watch(struct checker *c, const struct site *site, const struct ir_inst *access,
                                uint32_t number, unsigned granule)
{
    struct ir_builder *b = &c->b;
    struct watch w = {.c = c,
                      .site = site,
                      .space = access->access.space,
                      .is_atomic = access->op == OP_ATOMIC,
                      .rival = ir_const(b, IR_I64, 0),
                      .is_unset = ir_bool(b, true)};
    w.epoch = c->has_barriers
                  ? load_from(b, IR_SPACE_GROUP, IR_I32, c->scratch, offsetof(struct check_scratch, epoch))
                  : ir_i32(b, 0);
    ir_ref what = ir_with_const(b, OP_OR, ir_with_const(b, OP_SHL, w.epoch, TAG_EPOCH_SHIFT),
                                MIN(number + 1, TAG_SITE_MASK) | (w.is_atomic ? TAG_IS_ATOMIC : 0));
    w.tag = ir_join_words(b, what, ir_word(b, c->work_item, 0));

    ir_type type = ir_type_of(b->fn, site->offset);
    ir_ref plane = ir_convert(b, OP_TRUNC, type, read_bounds(c, site, offsetof(struct check_bounds, plane)));
    w.cells[0] =
        ir_binary(b, OP_ADD, read_bounds_address(c, site, offsetof(struct check_bounds, shadow), type),
                  ir_with_const(b, OP_MUL, site->offset, CELL_SIZE / granule));
    for (unsigned i = 1; i < CELL_COUNT; i++)
        w.cells[i] = ir_binary(b, OP_ADD, w.cells[i - 1], plane);
    return w;
}

static void report(const struct watch *w, uint32_t number, bool may_be_unset)
{
    struct checker *c = w->c;
    struct ir_builder *b = &c->b;
    uint32_t join = ir_only_if(b, ir_with_const(b, OP_NE, w->rival, 0));
    record_failure(c, number, w->site, w->rival);
    ir_rejoin(b, join);
    if (!may_be_unset)
        return;
    struct check_site facts = w->site->facts;
    facts.kind = CHECK_UNSET;
    ir_ref is_local = ir_with_const(b, OP_EQ, read_bounds(c, w->site, offsetof(struct check_bounds, space)),
                                    IR_SPACE_GROUP);
    join = ir_only_if(b, both(b, is_local, w->is_unset));
    record_failure(c, add_site(c, facts), w->site, IR_NONE);
    ir_rejoin(b, join);
}

static void watch_load_or_atomic(struct watch *w, uint64_t cells_size)
{
    struct ir_builder *b = &w->c->b;
    for (uint64_t at = 0; at < cells_size; at += CELL_SIZE) {
        ir_ref writer = read_cell(w, CELL_WRITE, at);
        /* A part that is unset may be a struct's padding. */
        w->is_unset = both(b, w->is_unset, ir_with_const(b, OP_EQ, writer, 0));
        consider(w, writer, ir_bool(b, true));
        (w->site->facts.writes ? note_write : note_read)(w, at);
    }
}

static void keep_order(const struct watch *w)
{
    if (w->space != IR_SPACE_GROUP)
        ir_emit(&w->c->b,
                (struct ir_inst){.op = OP_FENCE, .access = {.order = IR_RELAXED, .scope = IR_SCOPE_AGENT}});
}

/* Writes of one value do not race with each other. Tags are read before the data and written after it, so the
 * value of a write whose tag has been seen is there too. */
static void watch_store(struct watch *w, uint64_t cells_size, struct ir_inst store)
{
    struct ir_builder *b = &w->c->b;
    ir_ref writers[CELL_SIZE] = {0};
    for (uint64_t at = 0; at < cells_size; at += CELL_SIZE)
        writers[at / CELL_SIZE] = read_cell(w, CELL_WRITE, at);
    keep_order(w);
    ir_ref changes = differs(b, store);
    ir_emit(b, store);
    keep_order(w);
    ir_ref was_overwritten = differs(b, store);
    for (uint64_t at = 0; at < cells_size; at += CELL_SIZE) {
        consider(w, writers[at / CELL_SIZE], changes);
        note_write(w, at);
        consider(w, read_cell(w, CELL_WRITE, at), was_overwritten);
    }
}

ir_ref watch_access(struct checker *c, const struct site *site, ir_ref ref)
{
    struct ir_builder *b = &c->b;
    struct ir_inst access = *ir_at(b->fn, ref);
    if (access.access.space == IR_SPACE_PRIVATE || access.access.space == IR_SPACE_CONSTANT)
        return ir_emit(b, access);
    bool is_store = access.op == OP_STORE;
    ir_ref has_shadow =
        ir_with_const(b, OP_NE, read_bounds(c, site, offsetof(struct check_bounds, plane)), 0);
    ir_ref result = is_store ? IR_NONE : ir_emit(b, access);
    if (is_store) {
        uint32_t after = ir_only_if(b, ir_not(b, has_shadow));
        ir_emit(b, access);
        ir_rejoin(b, after);
    }

    struct check_site facts = site->facts;
    facts.kind = CHECK_RACE;
    uint32_t number = add_site(c, facts), join = ir_only_if(b, has_shadow);
    unsigned granule =
        access.access.space == IR_SPACE_GROUP ? c->checks->group_granule : c->checks->global_granule;
    uint64_t cells_size = (uint64_t)facts.size / granule * CELL_SIZE;
    struct watch w = start_watch(c, site, &access, number, granule);
    if (is_store)
        watch_store(&w, cells_size, access);
    else
        watch_load_or_atomic(&w, cells_size);
    /* What is only copied within local memory need not have been set. */
    bool reads = access.op == OP_LOAD ? c->is_examined[ref] : access.type != IR_VOID;
    report(&w, number, reads && access.access.space != IR_SPACE_GLOBAL && !c->may_miss_writes);
    ir_rejoin(b, join);
    return result;
}
