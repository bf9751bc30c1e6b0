/* Statements that hold barriers. */
#include "memory.h"

void emit_barrier(struct generator *g)
{
    emit_code(g, "memfence_<screl|scar>_wg; barrier; memfence_<scacq|scar>_wg");
}

/* The work-items that the group really has, numbered without gaps. */
static struct axis current_items(struct generator *g)
{
    const struct launch *launch = &g->kernel.launch;
    uint32_t count = g->group_item_count;
    bool are_whole =
        g->item_count == count * launch->group_count[0] * launch->group_count[1] * launch->group_count[2];
    struct axis axis = {{temporary(g, 32), 32, 0, count - 1}, {temporary(g, 32), 32, 1, count}};

    emit_code(g, "%sworkitemflatid_u32 %s", chance(g, 50) && are_whole ? "" : "current", axis.id.name);
    emit_code(g, "currentworkgroupsize_u32 %s, 0", axis.size.name);
    for (unsigned d = 1; d < launch->dimensions; d++)
        emit_code(g, "currentworkgroupsize_u32 <u>, %u; mul_u32 %s, %s, <u>", d, axis.size.name,
                  axis.size.name);
    return axis;
}

/* A barrier that shows if it is lost: each work-item posts a new word before it, and then collects that of a
 * distant one. Another barrier must pass before the same box, 0 or 1, is used again. */
void emit_exchange(struct generator *g, unsigned array, unsigned box)
{
    const struct array *mail = &g->arrays[array];
    int64_t offset = (int64_t)box * mail->slots * 4;
    bool was_muted = begin_part(g);
    g->scope.is_muted |= !has(g, HAS_MAIL);
    bool is_silent = g->scope.is_muted;
    struct axis items = current_items(g);
    const char *id = items.id.name, *count = items.size.name,
               *own = element_address(g, mail, items.id, 4, offset);
    const char *word = temporary(g, 32);
    emit_code(g, "mad_u32 %s, %s, %u, " CHECKSUM, word, id, 1 + pick(g, 999));
    if (has(g, HAS_ATOMICS) && chance(g, 20))
        emit_code(g, "atomic_exch_group_rlx_wg_b32 <u>, %s, %s", own, word);
    else
        emit_code(g, "st_group_align(4)_u32 %s, %s", word, own);

    g->scope.is_muted = was_muted;
    emit_barrier(g);

    g->scope.is_muted = is_silent;
    struct index other = {temporary(g, 32), 32, 0, items.id.high};
    if (chance(g, 70))
        emit_code(g, "not_b32 <u>, %s; add_u32 %s, %s, <u>", id, other.name, count);
    else
        emit_code(g, "shr_u32 <u>, %s, 1; add_u32 <u>, <u>, %s; rem_u32 %s, <u>, %s", count, id, other.name,
                  count);
    emit_code(g, "ld_group_align(4)_u32 %s, %s", word, element_address(g, mail, other, 4, offset));
    add_to_checksum(g, word);
    end_part(g, was_muted);
}

void statement_sharing(struct generator *g)
{
    struct scope outer = g->scope;
    bool was_muted = begin_part(g);
    if (chance(g, 70))
        statement_group(g);
    end_part(g, was_muted);
    emit_exchange(g, ARRAY_MAIL, 0);
    g->scope.is_sharing = true;
    g->scope.exit_count = 0;
    begin_part(g);
    statement_group(g);
    end_part(g, was_muted);
    if (chance(g, 60))
        emit_body(g);
    emit_exchange(g, ARRAY_MAIL, 1);
    g->scope = outer;
}

static void emit_next_value(struct generator *g, const char *next, const char *variable)
{
    unsigned way = pick(g, 8);
    if (has(g, HAS_CROSS_LANE) && chance(g, 50))
        emit_code(g, "activelanecount_u32_b1 <u>, %s; cvt_u#_u16 %s, <u>", random_condition(g), next);
    else if (way == 0)
        emit_code(g, "mov_b# %s, <i>", next);
    else if (way == 1)
        load_input(g, g->scope.bits == 64 ? TYPE_I64 : TYPE_I32, next);
    else if (way < 4)
        load_by_row(g, next);
    else
        emit_code(g, "mad_u# %s, %s, 3, <i>", next, variable);
}

/* A variable's next value is ready a barrier early, maybe in a loop, and the present one may be used
 * meanwhile. */
static void emit_delayed_write(struct generator *g, const char *variable)
{
    const char *next = temporary(g, g->scope.bits), *rounds = temporary(g, 32);
    bool repeats = chance(g, 50), is_used_late = chance(g, 30);
    unsigned again = new_label(g);

    emit_code(g, "mov_b32 %s, 0", rounds);
    emit_label(g, again);
    add_to_checksum(g, variable);
    emit_next_value(g, next, variable);
    if (chance(g, 40) && !repeats)
        statement_sharing(g);
    else
        emit_barrier(g);
    if (is_used_late)
        add_to_checksum(g, variable);
    if (repeats)
        emit_code(g, "add_u32 %s, %s, 1; cmp_lt_b1_u32 <p>, %s, 2; cbr_b1 <p>, @L%u", rounds, rounds, rounds,
                  again);
    if (chance(g, 50))
        add_to_checksum(g, next);
    emit_code(g, "mov_b# %s, %s", variable, next);
    if (chance(g, 30))
        emit_barrier(g);
}

void statement_delayed_write(struct generator *g)
{
    emit_delayed_write(g, pick_destination(g, g->scope.bits == 64 ? TYPE_I64 : TYPE_I32));
}

/* The same in a loop of its own, so that the two values compete for one place. */
void statement_pipeline(struct generator *g)
{
    const char *value = temporary(g, g->scope.bits), *rounds = temporary(g, 32);
    unsigned again = new_label(g);
    emit_code(g, "add_u# %s, <i>, %s; mov_b32 %s, 0", value, flat_absolute_id(g, g->scope.bits).name, rounds);
    emit_label(g, again);
    g->scope.trips *= 3;
    emit_delayed_write(g, value);
    emit_code(g, "add_u32 %s, %s, 1; cmp_lt_b1_u32 <p>, %s, <2|3>; cbr_b1 <p>, @L%u", rounds, rounds, rounds,
              again);
    add_to_checksum(g, value);
}

/* As in an unrolled reduction, each step is for the work-items up to about the start of some register. */
void statement_steps(struct generator *g)
{
    const struct array *array = &g->arrays[ARRAY_TREE];
    const char *word = temporary(g, 32),
               *own = element_address(g, array, flat_local_id(g), array->field_size, 0);
    emit_code(g, "st_group_align(4)_u32 0, %s", own);
    emit_barrier(g);
    for (unsigned step = 0; step < 4; step++) {
        bool was_muted = begin_part(g);
        int64_t edge = 8 * (int64_t)pick(g, divide_up(g->kernel.launch.group[0], 8));
        edge += chance(g, 70) ? 0 : pick_between(g, -1, 1);
        const char *bound = (chance(g, 40) ? index_constant : index_unknown)(g, edge, 32).name;
        unsigned skip = new_label(g);
        const char *id = temporary(g, 32);
        emit_code(g, "workitemid_u32 %s, 0", id);
        if (chance(g, 60))
            emit_code(g, "cmp_<ge|gt|gt|ne|eq>_b1_<s|u>32 <p>, %s, %s; cbr_b1 <p>, @L%u", id, bound, skip);
        else
            emit_code(g, "cmp_<le|lt|ne|eq>_b1_<s|u>32 <p>, %s, %s; cbr_b1 <p>, @L%u", bound, id, skip);
        emit_code(g, "ld_group_align(4)_u32 <u>, %s; add_u32 <u>, <u>, %u; st_group_align(4)_u32 <u>, %s",
                  own, 1U << step, own);
        emit_label(g, skip);
        emit_barrier(g);
        end_part(g, was_muted);
    }
    emit_code(g, "ld_group_align(4)_u32 %s, %s", word, own);
    add_to_checksum(g, word);
}

enum tree_shape { TREE_HALVING, TREE_INTERLEAVED, TREE_SCAN };

struct tree {
    const struct array *array;
    enum tree_shape shape;
    enum value_type type;
    char letter; /* of that type */
    struct index step;
};

static const char *node(struct generator *g, const struct tree *tree, struct index index)
{
    return element_address(g, tree->array, index, tree->array->field_size, 0);
}

static void emit_skip_unless_below(struct generator *g, struct index a, struct index b, unsigned label)
{
    if (chance(g, 50))
        emit_code(g, "cmp_ge_b1_~32 <p>, %s, %s; cbr_b1 <p>, @L%u", a.name, b.name, label);
    else
        emit_code(g, "cmp_gt_b1_~32 <p>, %s, %s; not_b1 <p>, <p>; cbr_b1 <p>, @L%u", b.name, a.name, label);
}

static void emit_round(struct generator *g, const struct tree *tree)
{
    struct index own = flat_local_id(g), other;
    const char *addend = temporary(g, g->scope.bits);
    unsigned skip = new_label(g), joined = new_label(g);

    if (tree->shape == TREE_HALVING) {
        emit_skip_unless_below(g, own, tree->step, skip);
        other = index_add(g, own, tree->step);
    } else if (tree->shape == TREE_INTERLEAVED) {
        own = index_multiply(g, index_scale(g, tree->step, 2), own);
        emit_skip_unless_below(g, own, index_constant(g, tree->array->slots, 32), skip);
        other = index_add(g, own, tree->step);
    } else {
        emit_code(g, "mov_b# %s, 0; cmp_lt_b1_~32 <p>, %s, %s; cbr_b1 <p>, @L%u", addend, own.name,
                  tree->step.name, joined);
        other = index_subtract(g, own, tree->step);
    }
    emit_code(g, "ld_group_align(4)_%c# %s, %s", tree->letter, addend, node(g, tree, other));
    emit_label(g, joined);
    if (tree->shape == TREE_SCAN)
        emit_barrier(g);
    const char *address = node(g, tree, own);
    emit_code(g, "ld_group_align(4)_%c# <t>, %s; add_%c# <t>, <t>, %s; st_group_align(4)_%c# <t>, %s",
              tree->letter, address, tree->letter, addend, tree->letter, address);
    if (chance(g, 35))
        emit_body(g);
    emit_label(g, skip);
    emit_barrier(g);
}

/* The classic reductions and scan. */
void statement_tree(struct generator *g)
{
    static const enum tree_shape shapes[] = {TREE_HALVING, TREE_HALVING, TREE_HALVING, TREE_INTERLEAVED,
                                             TREE_SCAN};
    const struct array *array = &g->arrays[ARRAY_TREE];
    bool is_float = array->content == CONTENT_FLOATS;
    struct tree tree = {array,
                        PICK_FROM(g, shapes),
                        (is_float ? TYPE_F32 : TYPE_I32) + (array->field_size == 8),
                        is_float ? 'f' : 'u',
                        {temporary(g, 32), 32, 1, array->slots}};
    unsigned again = new_label(g);
    g->scope.bits = array->field_size * 8;
    g->scope.trips *= 6;
    g->scope.exit_count = 0;
    g->scope.is_uniform = false;

    const char *own = node(g, &tree, flat_local_id(g));
    emit_code(g, "st_group_align(4)_%c# %s, %s", tree.letter, pick_source(g, tree.type), own);
    int64_t first = tree.shape != TREE_HALVING ? 1 : chance(g, 80) ? MAX(array->slots / 2, 1) : array->slots;
    emit_code(g, "mov_b32 %s, %s", tree.step.name,
              (chance(g, 60) ? index_constant : index_unknown)(g, first, 32).name);
    emit_barrier(g);
    emit_label(g, again);
    emit_round(g, &tree);
    const char *step = tree.step.name;
    if (tree.shape == TREE_HALVING)
        emit_code(g, "shr_~32 %s, %s, 1; cmp_<ne|gt>_b1_~32 <p>, %s, 0; cbr_b1 <p>, @L%u", step, step, step,
                  again);
    else
        emit_code(g, "shl_u32 %s, %s, 1; cmp_lt_b1_~32 <p>, %s, %u; cbr_b1 <p>, @L%u", step, step, step,
                  array->slots, again);

    const char *result = temporary(g, g->scope.bits);
    emit_code(g, "ld_group_align(4)_%c# %s, %s", tree.letter, result, chance(g, 50) ? own : "[&tree]");
    add_to_checksum(g, bits_of_variable(g, tree.type, result));
    emit_barrier(g);
}
