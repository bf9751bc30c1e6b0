/* Seeded random functions with branches, nested loops and more live values than registers. They are
 * rich in the shapes that instruction selection merges. */
#include "harness.h"

enum { MAX_VARIABLES = 160, STRIDE = 64, INPUT_SIZE = 2048, SEEDS = 500 };

struct variables {
    ir_ref refs[MAX_VARIABLES];
};

struct generator {
    struct rig *rig;
    ir_type types[MAX_VARIABLES]; /* they repeat after type_count */
    unsigned type_count, count;
    struct variables now;
    uint32_t loop_depth;
    bool is_cold;
};

static ir_ref expression(struct generator *g, ir_type type, unsigned depth);

static ir_ref apply(struct generator *g, unsigned op, ir_type type, ir_ref a, ir_ref b)
{
    return rig_add(g->rig, (struct ir_inst){(uint8_t)op, type, .args = {a, b}});
}

static ir_ref with_constant(struct generator *g, unsigned op, ir_ref a, uint64_t bits)
{
    ir_type type = ir_type_of(g->rig->fn, a);
    return apply(g, op, type, a, rig_const(g->rig, type, bits));
}

static ir_ref binary(struct generator *g, unsigned op, ir_type type, ir_type source, unsigned depth)
{
    ir_ref a = expression(g, source, depth);
    return apply(g, op, type, a, expression(g, source, depth));
}

static ir_ref leaf(struct generator *g, ir_type type)
{
    struct rig *rig = g->rig;
    unsigned choice = rig_below(rig, 16), first = rig_below(rig, g->count);
    for (unsigned i = 0; i < g->count && choice > 3; i++)
        if (ir_type_of(rig->fn, g->now.refs[(first + i) % g->count]) == type)
            return g->now.refs[(first + i) % g->count];
    if (!choice)
        return rig_const(rig, type, rig_below(rig, 3) ? rig_sample(rig, type) : 0);
    ir_ref loaded =
        rig_load(rig, choice == 1 ? ir_element(type) : type, 8 * rig_below(rig, INPUT_SIZE / 8 - 8));
    return ir_type_of(rig->fn, loaded) == type ? loaded : OP(rig, SPLAT, type, loaded);
}

static ir_ref boolean(struct generator *g, ir_type type, unsigned depth)
{
    struct rig *rig = g->rig;
    ir_type element = (ir_type)(IR_I32 + rig_below(rig, 4));
    if (ir_lanes(type) == rig->lanes)
        element = ir_is_float(element) ? IR_F32 : IR_I32;
    ir_type source = ir_vector(element, ir_lanes(type));
    switch (rig_below(rig, 8)) {
    case 0: return with_constant(g, OP_XOR, expression(g, type, depth), 1);
    case 1: return binary(g, OP_AND, type, type, depth);
    case 2: return binary(g, OP_AND + rig_below(rig, 3), type, type, depth);
    case 3:
        if (type == IR_BOOL) {
            ir_ref mask = expression(g, ir_vector(IR_BOOL, rig->lanes >> rig_below(rig, 2)), depth);
            return apply(g, OP_ANY + rig_below(rig, 2), type, mask, IR_NONE);
        } else {
            ir_ref bits = binary(g, OP_AND, ir_integer_like(source), ir_integer_like(source), depth);
            ir_ref zero = rig_const(rig, ir_integer_like(source), 0);
            return apply(g, OP_EQ + rig_below(rig, 2), type, bits, zero);
        }
    default: {
        ir_ref result =
            binary(g, ir_is_float(source) ? OP_FCMP : OP_EQ + rig_below(rig, 6), type, source, depth);
        ir_at(rig->fn, result)->imm = ir_is_float(source) ? rig_below(rig, 16) : 0;
        return result;
    }
    }
}

static ir_ref rotation(struct generator *g, ir_type type, unsigned depth)
{
    struct rig *rig = g->rig;
    unsigned most = ir_element_bits(type) - 1, bits = 1 + rig_below(rig, most), turns = rig_below(rig, 2);
    ir_ref a = expression(g, type, depth),
           amounts[] = {rig_const(rig, type, bits), rig_const(rig, type, most + 1 - bits)};
    if (rig_below(rig, 2)) {
        ir_ref amount = leaf(g, type);
        amounts[0] = with_constant(g, OP_AND, amount, most);
        amounts[1] = with_constant(g, OP_AND, apply(g, OP_SUB, type, rig_const(rig, type, 0), amount), most);
    }
    ir_ref left = apply(g, OP_SHL, type, a, amounts[turns]);
    return apply(g, OP_OR, type, left, apply(g, OP_SHR_U, type, a, amounts[!turns]));
}

static ir_ref resized(struct generator *g, ir_type type, unsigned depth)
{
    struct rig *rig = g->rig;
    if (ir_lanes(type) == rig->lanes)
        return binary(g, OP_CONCAT, type, ir_vector(type, rig->lanes / 2), depth);
    if (ir_element(type) == IR_I64) {
        ir_ref narrow = expression(g, ir_vector(IR_I32, ir_lanes(type)), depth);
        return apply(g, OP_SEXT + rig_below(rig, 2), type, narrow, IR_NONE);
    }
    if (!ir_is_vector(type) || rig_below(rig, 2))
        return apply(g, OP_TRUNC, type, expression(g, ir_vector(IR_I64, ir_lanes(type)), depth), IR_NONE);
    ir_ref whole = expression(g, ir_vector(type, rig->lanes), depth);
    return rig_add(rig, (struct ir_inst){OP_HALF, type, .args = {whole}, .imm = rig_below(rig, 2)});
}

static ir_ref integer(struct generator *g, ir_type type, unsigned depth)
{
    static const uint8_t ops[] = {OP_ADD, OP_ADD, OP_SUB, OP_MUL, OP_MIN_S,  OP_MAX_U,
                                  OP_AND, OP_OR,  OP_XOR, OP_XOR, OP_MULHI_U};
    struct rig *rig = g->rig;
    ir_ref a;
    switch (rig_below(rig, 14)) {
    case 0: return rotation(g, type, depth);
    case 1: return with_constant(g, OP_XOR, expression(g, type, depth), UINT64_MAX);
    case 2: a = expression(g, type, depth); return with_constant(g, OP_SHL, a, rig_below(rig, 5));
    case 3:
    case 4: return resized(g, type, depth);
    case 5: {
        a = expression(g, type, depth);
        ir_ref divisor = with_constant(g, OP_OR, leaf(g, type), 1);
        return apply(g, OP_DIV_S + rig_below(rig, 4), type, a, divisor);
    }
    case 6: a = leaf(g, type); return apply(g, OP_AND, type, a, with_constant(g, OP_ADD, a, UINT64_MAX));
    default: return binary(g, ops[rig_below(rig, COUNT_OF(ops))], type, type, depth);
    }
}

static ir_ref real(struct generator *g, ir_type type, unsigned depth)
{
    switch (rig_below(g->rig, 6)) {
    case 0: return apply(g, OP_FNEG, type, expression(g, type, depth), IR_NONE);
    case 1: return apply(g, OP_S_TO_F, type, expression(g, ir_integer_like(type), depth), IR_NONE);
    case 2:
    case 3: {
        ir_ref a = expression(g, type, depth), b = expression(g, type, depth), c = leaf(g, type);
        return OP(g->rig, FMA, type, a, b, c);
    }
    default: {
        static const uint8_t ops[] = {OP_FADD, OP_FSUB, OP_FMUL, OP_FMIN, OP_FMAX};
        return binary(g, ops[rig_below(g->rig, COUNT_OF(ops))], type, type, depth);
    }
    }
}

static ir_ref choice(struct generator *g, ir_type type, unsigned depth)
{
    ir_ref condition = expression(g, ir_vector(IR_BOOL, ir_lanes(type)), depth);
    ir_ref a = expression(g, type, depth), b = expression(g, type, depth);
    if (ir_at(g->rig->fn, a)->op == OP_FMA)
        b = ir_at(g->rig->fn, a)->args[rig_below(g->rig, 3)];
    return OP(g->rig, SELECT, type, condition, a, b);
}

static ir_ref expression(struct generator *g, ir_type type, unsigned depth)
{
    if (!depth || !rig_below(g->rig, 4))
        return leaf(g, type);
    if (ir_element(type) == IR_BOOL)
        return boolean(g, type, depth - 1);
    if (!rig_below(g->rig, 5))
        return choice(g, type, depth - 1);
    return ir_is_float(type) ? real(g, type, depth - 1) : integer(g, type, depth - 1);
}

static void statements(struct generator *g, unsigned nesting);

static uint32_t start_block(struct generator *g, uint32_t idom)
{
    uint32_t block = rig_block(g->rig, idom, g->loop_depth);
    ir_block_at(g->rig->fn, block)->is_cold = g->is_cold;
    return block;
}

/* Returns the arm's last block. */
static uint32_t arm(struct generator *g, uint32_t head, unsigned nesting)
{
    bool was_cold = g->is_cold;
    g->is_cold |= !rig_below(g->rig, 5);
    start_block(g, head);
    statements(g, nesting);
    g->is_cold = was_cold;
    return g->rig->block;
}

static void conditional(struct generator *g, unsigned nesting)
{
    struct rig *rig = g->rig;
    ir_ref condition = expression(g, IR_BOOL, 3);
    uint32_t head = rig->block, then_start = rig->fn->blocks.count;
    struct variables before = g->now;
    uint32_t then_end = arm(g, head, nesting), else_start = rig->fn->blocks.count;
    struct variables after_then = g->now;
    g->now = before;
    uint32_t else_end = rig_below(rig, 2) ? arm(g, head, nesting) : head;
    uint32_t merge = start_block(g, head);
    ir_jump(rig->fn, then_end, merge);
    ir_branch(rig->fn, head, condition, then_start, else_start);
    if (else_end != head)
        ir_jump(rig->fn, else_end, merge);
    for (unsigned i = 0; i < g->count; i++)
        if (after_then.refs[i] != g->now.refs[i])
            g->now.refs[i] =
                rig_phi(rig, ir_type_of(rig->fn, g->now.refs[i]), after_then.refs[i], g->now.refs[i]);
}

static void loop(struct generator *g, unsigned nesting)
{
    struct rig *rig = g->rig;
    uint32_t before = rig->block;
    g->loop_depth++;
    uint32_t header = start_block(g, before);
    ir_jump(rig->fn, before, header);
    ir_ref counter = rig_phi(rig, IR_I32, rig_const(rig, IR_I32, 0), IR_NONE);
    struct variables phis = {{0}};
    for (unsigned i = 0, share = 1 + rig_below(rig, 6); i < g->count; i++)
        if (!rig_below(rig, share))
            g->now.refs[i] = phis.refs[i] =
                rig_phi(rig, ir_type_of(rig->fn, g->now.refs[i]), g->now.refs[i], IR_NONE);
    statements(g, nesting);

    ir_ref next = with_constant(g, OP_ADD, counter, 1);
    ir_ref again = apply(g, OP_LT_U, IR_BOOL, next, rig_const(rig, IR_I32, 3));
    uint32_t test = rig->block, latch = header;
    struct variables at_exit = g->now;
    if (rig_below(rig, 2)) {
        latch = rig->fn->blocks.count;
        ir_jump(rig->fn, arm(g, test, nesting / 2), header);
    }
    ir_at(rig->fn, counter)->inputs[1] = next;
    for (unsigned i = 0; i < g->count; i++)
        if (phis.refs[i])
            ir_at(rig->fn, phis.refs[i])->inputs[1] = g->now.refs[i];
    g->now = at_exit;
    g->loop_depth--;
    ir_branch(rig->fn, test, again, latch, start_block(g, test));
}

static void statement(struct generator *g, unsigned nesting)
{
    struct rig *rig = g->rig;
    unsigned kind = rig_below(rig, 16), i = rig_below(rig, g->count),
             other = i + g->type_count < g->count ? i + g->type_count : i;
    ir_ref old = g->now.refs[i];
    ir_type type = ir_type_of(rig->fn, old);
    if (kind < 3 && nesting) {
        conditional(g, nesting - 1);
    } else if (kind < 5 && nesting) {
        loop(g, nesting - 1);
    } else if (kind < 8 && ir_type_of(rig->fn, g->now.refs[other]) == type) {
        g->now.refs[i] = g->now.refs[other];
        g->now.refs[other] = old;
    } else if (kind == 8 && !ir_is_float(type)) { /* a NaN's bits are open, so none is read back */
        rig_store(rig, old, 8 * rig_below(rig, INPUT_SIZE / 8 - 8));
    } else {
        g->now.refs[i] = expression(g, type, 3);
    }
}

static void statements(struct generator *g, unsigned nesting)
{
    for (unsigned count = rig_below(g->rig, 9); count > 0; count--)
        statement(g, nesting);
}

static void choose_types(struct generator *g)
{
    struct rig *rig = g->rig;
    g->type_count = 1 + rig_below(rig, 13);
    for (unsigned i = 0; i < g->type_count; i++) {
        ir_type element = (ir_type)(IR_BOOL + rig_below(rig, 5));
        unsigned counts[] = {1, rig->lanes / 2, rig->lanes};
        g->types[i] = ir_vector(element, counts[rig_below(rig, ir_element_bits(element) == 64 ? 2 : 3)]);
    }
    for (unsigned i = g->type_count; i < MAX_VARIABLES; i++)
        g->types[i] = g->types[i - g->type_count];
}

static void random_functions(void **state)
{
    struct rig *rig = rig_for_running(state);
    unsigned spilling = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct generator g = {.rig = rig};
        rig->random = (uint64_t)seed << 32;
        rig_begin(rig);
        choose_types(&g);
        g.count = 1 + rig_below(rig, seed % 2 ? MAX_VARIABLES : 24);
        for (unsigned i = 0; i < g.count; i++)
            g.now.refs[i] = rig_load(rig, g.types[i], 8 * i);
        for (unsigned i = 0; i < 6; i++)
            statement(&g, 3);
        for (unsigned i = 0; i < g.count; i++)
            rig_store(rig, g.now.refs[i], INPUT_SIZE + i * STRIDE);
        rig_compile(rig);
        spilling += rig->code.spill_count > 0;
        for (unsigned type = IR_I32; type <= IR_F64; type++) {
            rig_fill(rig, 0, INPUT_SIZE, type);
            rig_compare(rig, 0);
        }
    }
    assert_true(spilling > SEEDS / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {AT_EACH_LEVEL(random_functions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
