/* Loops with a counter. */
#include "generator.h"

#include <inttypes.h>

enum direction { COUNTS_UP, COUNTS_DOWN, HALVES };

struct loop {
    enum direction direction;
    struct index start, bound, step;
    unsigned trips;  /* at most */
    bool is_uniform; /* the counter and the bound are */
    bool is_exact;   /* the counter meets the bound */
    void (*emit_body)(struct generator *g, struct index counter);
};

/* How the loop is written. Its register holds the counter plus `bias`, and so does its bound. */
struct wording {
    const char *counter, *bound, *goes_on, *ends;
    char sign;
    int64_t bias;
};

static struct index pick_length(struct generator *g, bool is_uniform, unsigned trips, unsigned bits)
{
    if (chance(g, 30))
        return index_constant(g, trips, bits);
    if (!is_uniform && chance(g, 30))
        return index_resize(g, index_below(g, row_number(g, has(g, HAS_GROUP_IDS)), trips + 1), bits);
    if (chance(g, 25))
        return index_unknown(g, chance(g, 70) ? trips : pick(g, trips), bits);
    return random_index_below(g, is_uniform || chance(g, 30), bits, trips + 1);
}

static struct loop choose_loop(struct generator *g, bool is_uniform, unsigned trips)
{
    unsigned bits = has(g, HAS_I64) && chance(g, 30) ? 64 : 32;
    if (trips < 8 && chance(g, 15))
        return (struct loop){HALVES,
                             index_constant(g, 1 << (trips - 1), bits),
                             index_constant(g, 0, bits),
                             index_constant(g, 1, 32),
                             trips,
                             is_uniform,
                             true,
                             NULL};

    struct loop loop = {.trips = trips, .is_uniform = is_uniform};
    loop.start = chance(g, 50) ? index_constant(g, pick(g, 2), bits)
                               : random_index_below(g, is_uniform || chance(g, 40), bits, 1000);
    int64_t step = chance(g, 60) ? 1 : 1 + pick(g, chance(g, 50) ? 4 : 70);
    struct index length = pick_length(g, is_uniform, trips, bits);
    if (chance(g, 40)) { /* the bound does not follow the start */
        step = MAX(step, loop.start.high - loop.start.low + 1);
        loop.bound = index_add(g, index_scale(g, length, step), index_constant(g, loop.start.low, bits));
    } else {
        loop.direction = chance(g, 70) ? COUNTS_UP : COUNTS_DOWN;
        loop.bound = (loop.direction == COUNTS_UP ? index_add : index_subtract)(g, loop.start,
                                                                                index_scale(g, length, step));
        loop.is_exact = true;
    }
    if (step > 1 && chance(g, 40)) { /* the last step overshoots */
        int64_t excess = pick(g, (uint64_t)step);
        loop.bound =
            index_add(g, loop.bound, index_constant(g, loop.direction == COUNTS_UP ? -excess : excess, bits));
        loop.is_exact = false;
    }
    loop.step = (chance(g, 80) ? index_constant : index_unknown)(g, step, bits);
    return loop;
}

static struct index counter_range(const struct loop *loop)
{
    return (struct index){NULL, loop->start.bits, MIN(loop->start.low, loop->bound.low),
                          MAX(loop->start.high, loop->bound.high - 1)};
}

static const char *plus(struct generator *g, struct index a, int64_t addend)
{
    const char *sum = temporary(g, a.bits);
    emit_code(g, "add_u%u %s, %s, %" PRId64, a.bits, sum, a.name, addend);
    return sum;
}

static struct wording choose_wording(struct generator *g, const struct loop *loop, bool is_tested_first)
{
    struct index range = counter_range(loop);
    bool is_up = loop->direction == COUNTS_UP,
         may_be_unsigned = loop->direction != COUNTS_DOWN && range.low >= 0;
    struct wording w = {.goes_on = is_up ? "lt" : "gt", .ends = is_up ? "ge" : "le"};
    w.sign = chance(g, 40) && may_be_unsigned ? 'u' : 's';
    /* One step more than any work-item takes would wrap. */
    if (has(g, HAS_FAR_INDICES) && chance(g, 40) && is_up && range.low >= 0)
        w.bias = (w.sign == 's' ? INT32_MAX : UINT32_MAX) - range.high - loop->step.high;

    int64_t slack = 0;
    if (chance(g, 25) && loop->is_exact && is_tested_first) {
        w.goes_on = "ne";
        w.ends = "eq";
    } else if (chance(g, 20) && (w.sign == 's' || loop->bound.low > 0)) {
        w.goes_on = is_up ? "le" : "ge";
        w.ends = is_up ? "gt" : "lt";
        slack = is_up ? -1 : 1;
    }
    w.counter = plus(g, loop->start, w.bias);
    w.bound = plus(g, loop->bound, w.bias + slack);
    return w;
}

static void emit_test(struct generator *g, const struct wording *w, const char *relation, unsigned label)
{
    emit_code(g, "cmp_%s_b1_%c# <p>, %s, %s; cbr_b1 <p>, @L%u", relation, w->sign, w->counter, w->bound,
              label);
}

static void emit_step(struct generator *g, const struct loop *loop, const struct wording *w)
{
    static const char *const opcodes[] = {"add", "sub", "shr"};
    if (loop->direction != HALVES && chance(g, 70))
        emit_hint(g, w->sign == 's' ? NO_SIGNED_WRAP : NO_UNSIGNED_WRAP);
    emit_code(g, "%s_s# %s, %s, %s", opcodes[loop->direction], w->counter, w->counter, loop->step.name);
}

static void emit_loop(struct generator *g, const struct loop *loop)
{
    unsigned again = new_label(g), next = new_label(g), done = new_label(g);
    bool tests_at_top = chance(g, 40), is_guarded = chance(g, 70);
    struct wording w = choose_wording(g, loop, tests_at_top || is_guarded);
    struct index counter = counter_range(loop);
    bool body_is_muted = begin_part(g), loop_is_muted = g->scope.is_muted;

    g->scope.bits = counter.bits;
    if (!tests_at_top && is_guarded)
        emit_test(g, &w, w.ends, done);
    emit_label(g, again);
    if (tests_at_top)
        emit_test(g, &w, w.ends, done);

    g->scope.is_muted = body_is_muted;
    counter.name = w.counter;
    if (w.bias)
        counter.name = plus(g, counter, -w.bias);
    g->scope.trips *= loop->trips;
    g->scope.counters[g->scope.counter_count++] = (struct counter){counter, loop->is_uniform};
    add_exit(g, next);
    add_exit(g, done);
    loop->emit_body(g, counter);
    emit_label(g, next);

    g->scope.is_muted = loop_is_muted;
    g->scope.bits = counter.bits;
    const char *old = temporary(g, counter.bits);
    emit_code(g, "mov_b# %s, %s", old, w.counter);
    emit_step(g, loop, &w);
    if (chance(g, 30) && !tests_at_top && loop->direction == COUNTS_UP && w.goes_on[0] == 'l' &&
        loop->bound.low > loop->step.high)
        emit_code(g, "sub_u# <t>, %s, %s; cmp_%s_b1_%c# <p>, %s, <t>; cbr_b1 <p>, @L%u", w.bound,
                  loop->step.name, w.goes_on, w.sign, old, again);
    else if (tests_at_top)
        emit_code(g, "br @L%u", again);
    else
        emit_test(g, &w, w.goes_on, again);
    g->scope.is_muted = body_is_muted;
    emit_label(g, done);

    begin_part(g);
    if (chance(g, 40))
        emit_code(g, "add_u# <I>, <i>, %s", w.counter);
}

static void emit_any_body(struct generator *g, struct index counter)
{
    (void)counter;
    emit_body(g);
}

/* The short body of a loop that a kernel spends its time in. */
static void emit_hot_body(struct generator *g, struct index counter)
{
    g->scope.depth++;
    for (unsigned count = 1 + pick(g, 2); count; count--) {
        struct scope outer = g->scope;
        begin_part(g);
        accumulate_input(g, counter);
        g->scope = outer;
    }
    if (chance(g, 12))
        statement_dot_product(g);
    else if (chance(g, 45))
        emit_statements(g, 1);
    g->scope.depth--;
}

static void emit_body_with_barriers(struct generator *g, struct index counter)
{
    if (chance(g, 30))
        accumulate_input(g, counter);
    bool was_muted = begin_part(g);
    (chance(g, 60) ? statement_delayed_write : statement_sharing)(g);
    end_part(g, was_muted);
    if (chance(g, 70))
        emit_body(g);
}

static void emit_counted(struct generator *g, bool is_uniform, unsigned trips,
                         void (*body)(struct generator *, struct index))
{
    struct loop loop = choose_loop(g, is_uniform, trips);
    loop.emit_body = body;
    emit_loop(g, &loop);
}

void statement_loop(struct generator *g)
{
    bool is_uniform = choose_uniform(g) || chance(g, 30);
    emit_counted(g, is_uniform, 2 + pick(g, 4), emit_any_body);
}

void statement_long_loop(struct generator *g)
{
    bool is_uniform = choose_uniform(g) || chance(g, 60);
    emit_counted(g, is_uniform, 1 + pick(g, g->scope.trips > 2 ? 9 : 35), emit_hot_body);
}

void statement_barrier_loop(struct generator *g)
{
    emit_counted(g, true, 2 + pick(g, 3), emit_body_with_barriers);
}

/* Work-items leave this one at different times although it holds barriers; none may follow it. */
void emit_last_loop(struct generator *g)
{
    struct scope outer = g->scope;
    begin_part(g);
    g->budget = 10;
    g->scope.exit_count = 0;
    emit_counted(g, false, 2 + pick(g, 4), emit_body_with_barriers);
    g->scope = outer;
}

/* for (i = id; i < n; i += size) */
void statement_grid_stride_loop(struct generator *g)
{
    unsigned bits = pick_index_bits(g);
    struct axis axis = random_axis(g, bits, has(g, HAS_GROUP_IDS) && chance(g, 60));
    struct loop loop = {
        .start = axis.id, .step = axis.size, .trips = 1 + pick(g, g->scope.trips > 2 ? 4 : 9)};
    int64_t end = loop.trips * axis.size.low - (chance(g, 25) ? 0 : pick(g, (uint64_t)axis.size.low + 1));

    loop.bound = (chance(g, 25) ? index_constant : index_unknown)(g, end, bits);
    if (chance(g, 25)) { /* each group has a row of its own */
        struct index row = random_index_below(g, true, bits, 1000);
        loop.start = index_add(g, row, loop.start);
        loop.bound = index_add(g, row, loop.bound);
    }
    loop.emit_body = chance(g, 70) ? emit_hot_body : emit_any_body;
    g->scope.is_uniform = false;
    emit_loop(g, &loop);
}
