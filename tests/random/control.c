/* Statements that hold other statements, and the choice among all kinds. */
#include "generator.h"

#include <inttypes.h>

enum { MAX_TRIPS = 40 }; /* of all the loops around a statement together */

void emit_body(struct generator *g)
{
    g->scope.depth++;
    emit_statements(g, 1 + pick(g, 4));
    g->scope.depth--;
}

/* A part of its own, so that shrinking can lift a body out of its construct. */
static void emit_branch(struct generator *g, bool is_uniform, unsigned label)
{
    struct scope outer = g->scope;
    begin_part(g);
    g->scope.reads_uniform = is_uniform;
    emit_code(g, "cbr_b1 %s, @L%u", random_condition(g), label);
    g->scope = outer;
}

/* Decides whether the whole group takes one way through a construct. */
bool choose_uniform(struct generator *g)
{
    bool is_uniform = chance(g, has(g, HAS_BARRIERS) ? 55 : 35);
    g->scope.is_uniform &= is_uniform;
    return is_uniform;
}

void add_exit(struct generator *g, unsigned label)
{
    g->scope.exits[g->scope.exit_count++] = (struct exit){label, g->scope.is_uniform};
}

static void statement_if(struct generator *g)
{
    unsigned otherwise = new_label(g), done = new_label(g);
    emit_branch(g, choose_uniform(g), otherwise);
    emit_body(g);

    bool has_else = chance(g, 45), was_muted = begin_part(g);
    if (has_else)
        emit_code(g, "br @L%u", done);
    bool else_is_muted = g->scope.is_muted;
    end_part(g, was_muted);
    emit_label(g, otherwise);
    g->scope.is_muted = else_is_muted;
    if (has_else)
        emit_body(g);
    emit_label(g, done);
}

/* A linear function of an id, which may wrap among the lanes. The bound moves with it. */
static struct index disguised(struct generator *g, struct index id, struct index *bound)
{
    unsigned way = pick(g, 6);
    if (way == 0)
        return index_add(g, id, index_constant(g, pick_between(g, -3, 3), id.bits));
    if (way == 1)
        return index_subtract(g, index_unknown(g, id.high, id.bits), id);
    if (way > 3)
        return id;
    const char *sum = temporary(g, 32), *narrow = index_resize(g, id, 32).name;
    int64_t start = (g->scope.sign == 's' ? INT32_MAX : -1) - (int64_t)pick(g, (uint64_t)id.high + 1);
    emit_code(g, "add_u32 %s, %s, %s", sum, narrow, index_unknown(g, start, 32).name);
    *bound = index_unknown(g, g->scope.sign == 's' ? 0 : 1 << 30, id.bits);
    id.name = temporary(g, id.bits);
    emit_code(g, "%s %s, %s", id.bits == 64 ? "cvt_~64_~32" : "mov_b32", id.name, sum);
    return id;
}

/* The first or the last work-items along an axis stay; maybe none, or all. */
static void emit_branch_on_id(struct generator *g, bool is_local, unsigned label)
{
    bool was_muted = begin_part(g);
    unsigned bits = chance(g, 25) ? 64 : 32, way = pick(g, 10);
    struct axis axis = random_axis(g, bits, is_local);
    struct index bound;
    if (way < 6) {
        int64_t value = way == 0 ? pick_between(g, -2, 2) : pick_between(g, 1, axis.id.high + 3);
        if (chance(g, 40)) /* next to the start of a register */
            value = (value & -16) + pick_between(g, -1, 1);
        bound = (chance(g, 50) ? index_constant : index_unknown)(g, value, bits);
    } else if (way < 9) {
        bound = random_index_below(g, true, bits, 0);
    } else {
        bound.name = variable_name(g, bits == 64 ? TYPE_I64 : TYPE_I32, pick(g, UNIFORM_VARIABLES));
    }
    if (!is_local || chance(g, 50))
        axis.id = disguised(g, axis.id, &bound);
    if (chance(g, 70))
        emit_code(g, "cmp_<ge|ge|ge|gt|gt|lt|le|ne|eq>_b1_~%u <p>, %s, %s; cbr_b1 <p>, @L%u", bits,
                  axis.id.name, bound.name, label);
    else
        emit_code(g, "cmp_<gt|ge>_b1_~%u <p>, %s, %s; not_b1 <p>, <p>; cbr_b1 <p>, @L%u", bits, bound.name,
                  axis.id.name, label);
    end_part(g, was_muted);
}

/* Often this is all that stands between two barriers. */
static void statement_first_items(struct generator *g)
{
    bool is_enclosed = may_meet(g) && chance(g, 75);
    unsigned skip = new_label(g);
    if (is_enclosed)
        emit_barrier(g);
    emit_branch_on_id(g, has(g, HAS_GROUP_IDS) && chance(g, 85), skip);
    g->scope.is_uniform = false;
    if (chance(g, 60) && is_enclosed) /* so the others have nothing to do, not even to keep a variable */
        statement_store(g);
    else
        emit_body(g);
    emit_label(g, skip);
    if (chance(g, 15))
        emit_statements(g, 1);
    if (is_enclosed)
        emit_barrier(g);
}

/* A register that some work-items never set, and never read. */
static void statement_half_defined(struct generator *g)
{
    unsigned number = g->fresh_register_count++;
    bool is_boolean = chance(g, 20) && number < FRESH_CONDITIONS;
    const char *value = is_boolean ? arena_printf(g->arena, "$c%u", MAX_VARIABLES - 1 - number)
                                   : arena_printf(g->arena, "$s%u", FIRST_FRESH_REGISTER + number);
    const char *lacks = temporary(g, 1);
    unsigned set = new_label(g), unset = new_label(g), unread = new_label(g);
    struct index id = random_axis(g, 32, has(g, HAS_GROUP_IDS)).id;

    if (chance(g, 60))
        emit_code(g, "cmp_<lt|lt|ge>_b1_u32 %s, %s, %u", lacks, id.name, pick(g, (uint64_t)id.high + 1));
    else
        emit_code(g, "mov_b1 %s, %s", lacks, random_condition(g));
    if (chance(g, 50))
        emit_code(g, "cbr_b1 %s, @L%u", lacks, unset);
    else
        emit_code(g, "not_b1 <p>, %s; cbr_b1 <p>, @L%u; br @L%u", lacks, set, unset);
    emit_label(g, set);
    g->scope.reads_uniform = chance(g, 70);
    if (is_boolean)
        emit_code(g, "mov_b1 %s, %s", value, random_condition(g));
    else
        load_input(g, TYPE_I32, value);
    g->scope.reads_uniform = false;
    emit_label(g, unset);
    if (may_meet(g))
        emit_barrier(g);
    if (chance(g, 50))
        emit_body(g);
    emit_code(g, "cbr_b1 %s, @L%u", lacks, unread);
    add_to_checksum(g, value);
    emit_label(g, unread);
}

void emit_bounds_check(struct generator *g, unsigned end)
{
    emit_branch_on_id(g, has(g, HAS_GROUP_IDS) && chance(g, 50), end);
}

static void emit_switch_to(struct generator *g, bool is_uniform, unsigned first_label, unsigned label_count)
{
    bool was_muted = begin_part(g);
    unsigned count = 1 + pick(g, 7), bits = has(g, HAS_I64) && chance(g, 20) ? 64 : 32;
    struct index selector = random_index_below(g, is_uniform, bits, count);
    const char *list = "";
    for (unsigned i = 0; i < count; i++)
        list = arena_printf(g->arena, "%s%s@L%u", list, i ? ", " : "", first_label + pick(g, label_count));
    emit_code(g, "sbr_u%u %s [%s]", bits, selector.name, list);
    end_part(g, was_muted);
}

static unsigned new_labels(struct generator *g, unsigned count)
{
    g->label_count += count;
    return g->label_count - count;
}

static void statement_switch(struct generator *g)
{
    unsigned count = 2 + pick(g, 3), first = new_labels(g, count + 1);
    emit_switch_to(g, choose_uniform(g), first, count + 1);
    for (unsigned i = 0; i < count; i++) {
        emit_label(g, first + i);
        emit_body(g);
        bool was_muted = begin_part(g);
        if (chance(g, 75))
            emit_code(g, "br @L%u", first + count);
        end_part(g, was_muted);
    }
    emit_label(g, first + count);
}

/* Break, continue, or a return from a function, through any number of levels. */
static void statement_jump(struct generator *g)
{
    const struct scope *scope = &g->scope;
    if (!scope->exit_count)
        return;
    unsigned chosen = pick(g, scope->exit_count);
    bool needs_uniform = false;
    /* It also leaves every construct in between. */
    for (unsigned i = chosen; i < scope->exit_count; i++)
        needs_uniform |= scope->exits[i].is_uniform;
    if (needs_uniform && !scope->is_uniform)
        return;

    bool is_uniform = needs_uniform || chance(g, 20);
    unsigned label = scope->exits[chosen].label, stay = new_label(g);
    if (has(g, HAS_CROSS_LANE) || chance(g, 60)) {
        emit_branch(g, is_uniform, label);
        return;
    }
    emit_branch(g, is_uniform, stay);
    g->scope.is_uniform &= is_uniform;
    emit_body(g);
    emit_code(g, "br @L%u", label);
    emit_label(g, stay);
}

/* Work-items that have ended count as having reached every barrier. */
static void statement_return(struct generator *g)
{
    unsigned stay = new_label(g);
    if (!g->in_kernel)
        return;
    const char *first = random_condition(g), *second = random_condition(g);
    emit_code(g, "or_b1 <p>, %s, %s; cbr_b1 <p>, @L%u", first, second, stay);
    store_digest(g, pick_source(g, TYPE_I32));
    emit_code(g, "ret");
    emit_label(g, stay);
}

/* Blocks that jump to each other at will, and so form irreducible loops, until fuel runs out. */
static void statement_gotos(struct generator *g)
{
    unsigned count = 2 + pick(g, 3), first = new_labels(g, count + 1), limit = 2 + pick(g, 4);
    const char *fuel = temporary(g, 32);
    bool is_uniform = choose_uniform(g);

    emit_code(g, "mov_b32 %s, 0", fuel);
    if (chance(g, 30))
        emit_switch_to(g, is_uniform, first, count);
    else
        emit_branch(g, is_uniform, first + 1 + pick(g, count - 1));
    g->scope.trips *= limit;
    add_exit(g, first + count);
    for (unsigned i = 0; i < count; i++) {
        emit_label(g, first + i);
        bool was_muted = begin_part(g);
        emit_body(g);
        begin_part(g);
        emit_code(g, "add_u32 %s, %s, 1; cmp_gt_b1_u32 <p>, %s, %u; cbr_b1 <p>, @L%u", fuel, fuel, fuel,
                  limit, first + count);
        emit_branch(g, is_uniform || chance(g, 25), first + pick(g, count));
        if (chance(g, 30))
            emit_code(g, "br @L%u", first + pick(g, count + 1));
        end_part(g, was_muted);
    }
    emit_label(g, first + count);
}

/* A divergent loop and a uniform one around it, with a barrier, begin at one label. */
static void statement_shared_header(struct generator *g)
{
    const char *inner = temporary(g, 32), *outer = temporary(g, 32);
    unsigned header = new_label(g);

    emit_code(g, "mov_b32 %s, 0; mov_b32 %s, 0", inner, outer);
    emit_label(g, header);
    g->scope.trips *= 6;
    g->scope.exit_count = 0;
    g->scope.is_uniform = false;
    emit_body(g);
    emit_code(g, "add_u32 %s, %s, 1; cmp_le_b1_u32 <p>, %s, %s; cbr_b1 <p>, @L%u", inner, inner, inner,
              random_index_below(g, false, 32, 3).name, header);
    g->scope.is_uniform = true;
    statement_sharing(g);
    emit_code(g, "mov_b32 %s, 0; add_u32 %s, %s, 1; cmp_lt_b1_u32 <p>, %s, <2|3>; cbr_b1 <p>, @L%u", inner,
              outer, outer, outer, header);
}

static void statement_spill(struct generator *g)
{
    unsigned at = 8 * g->scope.depth;
    emit_code(g, "st_spill_align(4)_u# <i>, [%%spilled][%u]", at);
    emit_body(g);
    emit_code(g, "ld_spill_align(4)_u# <I>, [%%spilled][%u]", at);
}

static void statement_call(struct generator *g)
{
    if (!g->function_count)
        return;
    unsigned callee = pick(g, g->function_count);
    if (g->function_is_uniform[callee] && (!g->scope.is_uniform || g->scope.is_sharing))
        return;
    g->budget -= 3;
    emit_line(g, "{");
    emit_code(g, "arg_u32 %%result; arg_u32 %%word; arg_u64 %%pair[2]");
    emit_code(g, "st_arg_u32 <w>, [%%word]; st_arg_u64 <x>, [%%pair]; st_arg_u64 <x>, [%%pair][8]");
    emit_code(g, "call &f%u (%%result) (%%word, %%pair); ld_arg_u32 <W>, [%%result]", callee);
    emit_line(g, "}");
}

static void statement_uniform(struct generator *g)
{
    static void (*const kinds[])(struct generator *) = {statement_arithmetic, statement_arithmetic,
                                                        statement_convert, statement_index, statement_input};
    g->scope.reads_uniform = true;
    PICK_FROM(g, kinds)(g);
}

enum {
    NESTS = 1 << 0,
    REPEATS = 1 << 1,
    NEEDS_ALL = 1 << 2,      /* the whole group, outside a time of sharing */
    LANES_MAY_PART = 1 << 3, /* so where they meet again is not defined */
    ONLY_IN_KERNEL = 1 << 4, /* a function cannot tell whether its caller is sharing */
};

static const struct statement_kind {
    void (*emit)(struct generator *g);
    unsigned weight, features, traits;
} statement_kinds[] = {
    {statement_arithmetic, 40, 0, 0},
    {statement_convert, 14, 0, 0},
    {statement_index, 10, 0, 0},
    {statement_chain, 22, 0, 0},
    {statement_probe, 6, 0, 0},
    {statement_dot_product, 5, 0, 0},
    {statement_uniform, 10, 0, 0},
    {statement_cross_lane, 14, HAS_CROSS_LANE, 0},
    {statement_input, 18, 0, 0},
    {statement_input_record, 7, 0, 0},
    {statement_permuted_input, 4, 0, 0},
    {statement_guarded_input, 9, HAS_BRANCHES, 0},
    {statement_wrapping_input, 20, HAS_FAR_INDICES, 0},
    {statement_walk_input, 2, HAS_LOOPS, REPEATS},
    {statement_long_strides, 4, HAS_LOOPS | HAS_FAR_INDICES, REPEATS},
    {statement_table, 2, 0, 0},
    {statement_output, 16, 0, 0},
    {statement_record, 10, 0, 0},
    {statement_own_vector, 10, 0, 0},
    {statement_update_in_loop, 4, HAS_LOOPS, REPEATS},
    {statement_single_writer, 2, HAS_BRANCHES, ONLY_IN_KERNEL},
    {statement_grid_stride, 5, HAS_LOOPS, REPEATS},
    {statement_native, 2, HAS_F32 | HAS_RARE_OPCODES, 0},
    {statement_group, 14, HAS_BARRIERS, ONLY_IN_KERNEL},
    {statement_private, 14, HAS_PRIVATE, 0},
    {statement_either_segment, 3, HAS_PRIVATE | HAS_FLAT, ONLY_IN_KERNEL},
    {statement_tally, 18, HAS_ATOMICS, ONLY_IN_KERNEL},
    {statement_tree, 9, HAS_BARRIERS, NEEDS_ALL | NESTS | REPEATS},
    {statement_barrier_loop, 16, HAS_BARRIERS | HAS_LOOPS, NEEDS_ALL | NESTS | REPEATS},
    {statement_delayed_write, 6, HAS_BARRIERS, NEEDS_ALL | NESTS},
    {statement_steps, 12, HAS_BARRIERS, NEEDS_ALL},
    {statement_pipeline, 8, HAS_BARRIERS, NEEDS_ALL | NESTS | REPEATS},
    {statement_half_defined, 7, HAS_BRANCHES, NESTS},
    {statement_first_items, 26, HAS_BRANCHES, NESTS},
    {statement_sharing, 18, HAS_BARRIERS, NEEDS_ALL | NESTS},
    {statement_shared_header, 3, HAS_BARRIERS | HAS_LOOPS, NEEDS_ALL | NESTS | REPEATS | LANES_MAY_PART},
    {statement_if, 20, HAS_BRANCHES, NESTS},
    {statement_switch, 3, HAS_BRANCHES | HAS_JUMPS, NESTS},
    {statement_loop, 16, HAS_LOOPS, NESTS | REPEATS},
    {statement_long_loop, 8, HAS_LOOPS, NESTS | REPEATS},
    {statement_grid_stride_loop, 8, HAS_LOOPS, NESTS | REPEATS},
    {statement_jump, 18, HAS_JUMPS, NESTS},
    {statement_return, 3, HAS_RETURNS, 0},
    {statement_gotos, 6, HAS_GOTOS, NESTS | REPEATS | LANES_MAY_PART},
    {statement_spill, 2, HAS_PRIVATE, NESTS},
    {statement_call, 8, HAS_CALLS, REPEATS},
};

static bool is_allowed(const struct generator *g, const struct statement_kind *kind)
{
    const struct scope *scope = &g->scope;
    unsigned barred = (scope->depth >= MAX_DEPTH || g->budget <= 0 ? NESTS : 0) |
                      (scope->trips * 4 > MAX_TRIPS ? REPEATS : 0) |
                      (!scope->is_uniform || scope->is_sharing ? NEEDS_ALL : 0) |
                      (has(g, HAS_CROSS_LANE) ? LANES_MAY_PART : 0) | (g->in_kernel ? 0 : ONLY_IN_KERNEL);
    return has(g, kind->features) && !(kind->traits & barred);
}

static const struct statement_kind *pick_kind(struct generator *g)
{
    for (;;) {
        const struct statement_kind *kind = &PICK_FROM(g, statement_kinds);
        if (is_allowed(g, kind) && pick(g, 40) < kind->weight)
            return kind;
    }
}

void emit_statements(struct generator *g, unsigned count)
{
    for (unsigned i = 0; i < count && (i == 0 || g->budget > 0); i++) {
        struct scope outer = g->scope;
        begin_part(g);
        g->budget--;
        g->scope.bits = has(g, HAS_I64) && chance(g, 35) ? 64 : 32;
        g->scope.sign = chance(g, 50) ? 's' : 'u';
        pick_kind(g)->emit(g);
        g->scope = outer;
    }
}
