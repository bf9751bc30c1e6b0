/* Whether all lanes of a wavefront agree on a condition, asked without computing it in any lane.
 *
 * A value that is linear in the ids spans a known width above one scalar. Comparing the ends of the spans
 * decides a bounds check for the whole wavefront, and leaves the vector of ids unused.
 */
#include "simt/widener.h"

enum {
    MAX_VERSIONS = 2, /* nested constructs that get a second copy */
    MAX_DEPTH = 8,
    MAX_WIDTH = 1 << 20,
};

/* Each lane holds low + d for some d up to `width`, in wrapping arithmetic. `low` is IR_NONE if unknown. */
struct span {
    ir_ref low;
    uint64_t width;
};

struct prover {
    struct widener *w;
    ir_ref is_sound; /* no span that has been relied on wraps */
};

bool deserves_full_path(const struct widener *w, ir_ref condition)
{
    return w->mask.is_full && w->versions < MAX_VERSIONS && w->plan->values[condition].is_geometric;
}

static ir_ref high_end(struct prover *p, struct span span, bool is_signed)
{
    struct ir_builder *b = p->w->b;
    ir_ref high = ir_with_const(b, OP_ADD, span.low, span.width);
    uint64_t most = low_bits(ir_element_bits(ir_type_of(b->fn, span.low)) - is_signed);
    p->is_sound = ir_binary(b, OP_AND, p->is_sound,
                            ir_with_const(b, is_signed ? OP_LE_S : OP_LE_U, span.low, most - span.width));
    return high;
}

static struct span span_of(struct prover *p, ir_ref ref, unsigned depth);

static struct span span_of_arithmetic(struct prover *p, const struct ir_inst *inst, unsigned depth)
{
    struct ir_builder *b = p->w->b;
    const struct ir_inst *second = ir_at(p->w->item, inst->args[1]);
    struct span x = span_of(p, inst->args[0], depth + 1), unknown = {IR_NONE, 0};
    if (!x.low)
        return unknown;
    if (inst->op == OP_SEXT || inst->op == OP_ZEXT) {
        high_end(p, x, inst->op == OP_SEXT);
        return (struct span){ir_convert(b, inst->op, IR_I64, x.low), x.width};
    }
    if (inst->op == OP_SHL || inst->op == OP_MUL) {
        if (second->op != OP_CONST || second->imm > (inst->op == OP_SHL ? 20 : MAX_WIDTH))
            return unknown;
        uint64_t factor = inst->op == OP_SHL ? UINT64_C(1) << second->imm : second->imm;
        return (struct span){ir_with_const(b, OP_MUL, x.low, factor), x.width * factor};
    }
    struct span y = span_of(p, inst->args[1], depth + 1);
    if (!y.low)
        return unknown;
    ir_ref other = inst->op == OP_SUB ? ir_with_const(b, OP_ADD, y.low, y.width) : y.low;
    return (struct span){ir_binary(b, inst->op, x.low, other), x.width + y.width};
}

static struct span span_of(struct prover *p, ir_ref ref, unsigned depth)
{
    struct widener *w = p->w;
    const struct ir_inst *inst = ir_at(w->item, ref);
    struct span span = {IR_NONE, 0};
    if (!(varies(w->plan, ref) & w->spread)) {
        span.low = value_at(w, ref, 0);
    } else if (w->plan->values[ref].is_pattern) {
        struct ir_range range = ir_range_of(&w->plan->item, ref);
        span = (struct span){ir_const(w->b, inst->type, (uint64_t)range.low),
                             (uint64_t)range.high - (uint64_t)range.low};
    } else if (inst->op == OP_QUERY && inst->imm >= IR_Q_SLICE_ORIGIN) {
        uint64_t widths[] = {(uint64_t)(w->region->across - 1) * w->lanes.count, w->region->down - 1, 0};
        span = (struct span){value_at(w, ref, 0), widths[inst->imm - IR_Q_SLICE_ORIGIN]};
    } else if (depth < MAX_DEPTH && can_open(w, ref) && is_linear(w->item, inst)) {
        span = span_of_arithmetic(p, inst, depth);
    }
    return span.width <= MAX_WIDTH ? span : (struct span){IR_NONE, 0};
}

/* IR_NONE if the spans are not known. */
static ir_ref surely_holds(struct widener *w, struct ir_inst test)
{
    struct ir_builder *b = w->b;
    struct prover p = {w, ir_bool(b, true)};
    struct span x = span_of(&p, test.args[0], 0), y = span_of(&p, test.args[1], 0);
    if (!x.low || !y.low || test.op == OP_EQ)
        return IR_NONE;
    bool is_signed = test.op != OP_LT_U && test.op != OP_LE_U;
    ir_ref x_high = high_end(&p, x, is_signed), y_high = high_end(&p, y, is_signed);
    ir_ref holds = ir_binary(b, test.op == OP_NE ? OP_LT_S : test.op, x_high, y.low);
    if (test.op == OP_NE)
        holds = ir_binary(b, OP_OR, holds, ir_binary(b, OP_LT_S, y_high, x.low));
    return ir_binary(b, OP_AND, p.is_sound, holds);
}

static ir_ref ask_every_lane(struct widener *w, ir_ref condition, bool wanted)
{
    ir_ref all = ir_bool(w->b, true);
    FOR_EACH_SLICE (s, w, varies(w->plan, condition)) {
        ir_ref holds = value_at(w, condition, s);
        all = lanes_binary(w->lanes, OP_AND, all, wanted ? holds : ir_not(w->b, holds));
    }
    return lanes_test(w->b, OP_ALL, all);
}

static ir_ref prove(struct widener *w, ir_ref condition, bool wanted, unsigned depth)
{
    struct ir_inst test = *ir_at(w->item, condition);
    if (!(varies(w->plan, condition) & w->spread) || depth == MAX_DEPTH || !can_open(w, condition))
        return ask_every_lane(w, condition, wanted);
    if (test.op == OP_XOR && ir_is_const(w->item, test.args[1], true))
        return prove(w, test.args[0], !wanted, depth + 1);
    if (test.op == OP_AND || test.op == OP_OR) {
        ir_ref first = prove(w, test.args[0], wanted, depth + 1),
               second = prove(w, test.args[1], wanted, depth + 1);
        return ir_binary(w->b, (test.op == OP_AND) == wanted ? OP_AND : OP_OR, first, second);
    }
    bool compares_integers = ir_has_flag(&test, OPF_COMPARES) && test.op != OP_FCMP;
    ir_ref holds = compares_integers ? surely_holds(w, wanted ? test : ir_opposite(test)) : IR_NONE;
    return holds ? holds : ask_every_lane(w, condition, wanted);
}

ir_ref surely(struct widener *w, ir_ref condition, bool wanted)
{
    return prove(w, condition, wanted, 0);
}
