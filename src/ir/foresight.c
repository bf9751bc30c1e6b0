/* Interval analysis, with the launch's own numbers for the arguments and the extents of the ids.
 *
 * The walk is down the dominator tree. A branch narrows the values that it compares, for the blocks that it
 * dominates; a trail undoes that. When an edge brings something new to a block that is behind, the walk goes
 * back there. A counter jumps to the limit that its loop compares it with, and any other value that keeps
 * growing is given up, so a loop takes a few rounds whatever its trips.
 */
#include "ir/foresight.h"

#include "ir/cfg.h"
#include "ir/fold.h"

#include <string.h>

enum {
    MAX_DEPTH = 8,   /* of the expressions that a fact is carried through */
    MAX_GROWTHS = 3, /* of a phi, without a limit to aim at */
    MAX_VISITS = 40, /* to each instruction, on average */
};

struct value {
    struct ir_range joined; /* of a phi: all that has arrived */
    struct ir_range wanted; /* by the last branch to narrow it */
    uint32_t age;           /* of the facts that its range was last worked out under */
    uint8_t growths;
    bool is_compared;
};

struct narrowing {
    ir_ref value;
    struct ir_range before;
};

struct seer {
    struct ir_builder b; /* has the function, and the ranges that hold here; a boolean's are of 0 and 1 */
    struct arena *arena;
    const struct launch *launch;
    struct value *values;
    bool *is_reached, *may_overflow;
    VEC(struct narrowing) trail;
    uint32_t age; /* changes with the facts */
};

static struct ir_range exactly(uint64_t bits, ir_type type)
{
    unsigned width = ir_element_bits(type);
    int64_t value = type == IR_BOOL ? (int64_t)bits : sign_extend(bits, width);
    return (struct ir_range){value, value, (uint8_t)(value ? (unsigned)__builtin_ctzll(bits) : width)};
}

static struct ir_range anything(ir_type type)
{
    return type == IR_BOOL ? (struct ir_range){0, 1, 0} : ir_full_range(type);
}

static bool is_same(struct ir_range a, struct ir_range b)
{
    return a.low == b.low && a.high == b.high && a.zeros == b.zeros;
}

/* If they have nothing in common this place is never reached, and any answer will do. */
static struct ir_range intersect(struct ir_range a, struct ir_range b)
{
    struct ir_range both = {MAX(a.low, b.low), MIN(a.high, b.high), MAX(a.zeros, b.zeros)};
    uint64_t low_part = low_bits(MIN(both.zeros, 63));
    both.high = (int64_t)((uint64_t)both.high & ~low_part);
    if (both.low > both.high)
        return a;
    both.low = (int64_t)(((uint64_t)both.low + low_part) & ~low_part);
    return both;
}

/* ---- From operands to results ---- */

static struct ir_range below(uint32_t count)
{
    return count - 1 <= INT32_MAX ? (struct ir_range){0, count - 1, 0} : ir_full_range(IR_I32);
}

static struct ir_range kernarg_at(const struct seer *s, uint64_t offset, ir_type type)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)s->launch->kernarg + offset, ir_element_bits(type) / 8);
    return exactly(bits, type);
}

static struct ir_range of_query(const struct seer *s, const struct ir_inst *inst)
{
    const struct launch *launch = s->launch;
    int32_t offset_at = s->b.fn->kernel->global_offset_at;
    unsigned d = inst->imm < IR_Q_DIMENSIONS ? inst->imm % 3 : 0;
    switch (inst->imm - d) {
    case IR_Q_LOCAL_ID: return below(MIN(launch->group[d], launch->grid[d]));
    case IR_Q_GROUP_ID: return below(launch->group_count[d]);
    case IR_Q_ABSOLUTE_ID: return below(launch->grid[d]);
    case IR_Q_LANE_ID: return below(s->b.fn->kernel->wave_size);
    case IR_Q_GROUP_SIZE: return exactly(launch->group[d], IR_I32);
    case IR_Q_GRID_SIZE: return exactly(launch->grid[d], IR_I32);
    case IR_Q_GROUP_COUNT: return exactly(launch->group_count[d], IR_I32);
    case IR_Q_DATA_BASE: return exactly((uintptr_t)launch->data, IR_I64);
    case IR_Q_CURRENT_SIZE:
        return ir_range_union(exactly(MIN(launch->group[d], launch->grid[d]), IR_I32),
                              exactly((launch->grid[d] - 1) % launch->group[d] + 1, IR_I32));
    case IR_Q_GLOBAL_OFFSET:
        return offset_at < 0 ? exactly(0, IR_I64)
                             : kernarg_at(s, (uint64_t)offset_at + d * sizeof(uint64_t), IR_I64);
    default: return anything(inst->type);
    }
}

static bool reads_argument(const struct ir_func *fn, const struct ir_inst *inst)
{
    const struct ir_inst *base = ir_at(fn, inst->args[0]);
    return (inst->flags & IR_INVARIANT) && base->op == OP_QUERY && base->imm == IR_Q_KERNARG_BASE &&
           8U * inst->access.size == ir_element_bits(inst->type);
}

/* Whether the operands are known, and every target makes the same of them. */
static bool is_settled(const struct seer *s, const struct ir_inst *inst, uint64_t args[])
{
    for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++) {
        struct ir_range range = ir_range_of(&s->b, inst->args[i]);
        args[i] = (uint64_t)range.low & low_bits(ir_element_bits(ir_type_of(s->b.fn, inst->args[i])));
        if (range.low != range.high)
            return false;
    }
    if (inst->op >= OP_DIV_S && inst->op <= OP_REM_U)
        return args[1] != 0;
    if (inst->op >= OP_SHL && inst->op <= OP_SHR_U)
        return args[1] < ir_element_bits(inst->type);
    return ir_has_flag(inst, OPF_PURE) && inst->op != OP_UNDEF;
}

static struct ir_range of_boolean(const struct seer *s, const struct ir_inst *inst)
{
    struct ir_range x = ir_range_of(&s->b, inst->args[0]), y = ir_range_of(&s->b, inst->args[1]);
    if (inst->op == OP_AND)
        return (struct ir_range){x.low & y.low, x.high & y.high, 0};
    if (inst->op == OP_OR)
        return (struct ir_range){x.low | y.low, x.high | y.high, 0};
    int verdict =
        ir_has_flag(inst, OPF_COMPARES) && inst->op != OP_FCMP ? ir_compare_ranges(&s->b, inst) : -1;
    return verdict < 0 ? anything(IR_BOOL) : exactly((uint64_t)verdict, IR_BOOL);
}

static struct ir_range evaluate(const struct seer *s, ir_ref ref)
{
    struct ir_inst inst = *ir_at(s->b.fn, ref);
    struct ir_range first = ir_range_of(&s->b, inst.args[0]);
    uint64_t args[IR_MAX_ARGS] = {0};
    if (inst.type == IR_VOID || ir_is_float(inst.type))
        return anything(inst.type);
    if (inst.op == OP_CONST)
        return exactly(inst.imm, inst.type);
    if (inst.op == OP_QUERY)
        return of_query(s, &inst);
    if (reads_argument(s->b.fn, &inst))
        return kernarg_at(s, inst.imm, inst.type);
    if (inst.op == OP_SELECT && first.low == first.high)
        return ir_range_of(&s->b, inst.args[first.low ? 1 : 2]);
    if (inst.args[0] && is_settled(s, &inst, args))
        return exactly(ir_eval(inst.op, inst.type, ir_type_of(s->b.fn, inst.args[0]), inst.imm, args),
                       inst.type);
    return inst.type == IR_BOOL ? of_boolean(s, &inst) : ir_infer_range(&s->b, &inst);
}

/* An undefined value may be another at its next use. */
static bool tighten(struct seer *s, ir_ref ref, struct ir_range range)
{
    struct ir_range before = ir_range_of(&s->b, ref), after = intersect(before, range);
    if (is_same(before, after) || ir_is_undef(s->b.fn, ref))
        return false;
    VEC_PUSH(s->arena, s->trail, {ref, before});
    s->b.ranges.items[ref] = after;
    return true;
}

/* A value may have been computed before the branch that says more about its operands. */
static struct ir_range refreshed(struct seer *s, ir_ref ref, unsigned depth)
{
    const struct ir_inst *inst = ir_at(s->b.fn, ref);
    struct ir_range range = ir_range_of(&s->b, ref);
    if (s->values[ref].age == s->age || depth == MAX_DEPTH || range.low == range.high ||
        !ir_has_flag(inst, OPF_PURE) || ir_is_float(inst->type))
        return range;
    s->values[ref].age = s->age;
    for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
        refreshed(s, inst->args[i], depth + 1);
    tighten(s, ref, evaluate(s, ref));
    return ir_range_of(&s->b, ref);
}

/* ---- From a branch back to what it compares ---- */

static int64_t saturated_difference(int64_t a, int64_t b)
{
    int64_t difference;
    return __builtin_sub_overflow(a, b, &difference) ? (b < 0 ? INT64_MAX : INT64_MIN) : difference;
}

static void narrow(struct seer *s, ir_ref ref, struct ir_range wanted, unsigned depth)
{
    struct ir_inst inst = *ir_at(s->b.fn, ref);
    s->values[ref].wanted = wanted;
    s->values[ref].is_compared = true;
    s->age += tighten(s, ref, wanted);
    if (depth == MAX_DEPTH || !inst.args[0])
        return;

    struct ir_range x = ir_range_of(&s->b, inst.args[0]), y = ir_range_of(&s->b, inst.args[1]);
    inst.flags = 0;
    ir_infer_range(&s->b, &inst);
    bool keeps_value = inst.op == OP_SEXT || (inst.op == OP_ZEXT && x.low >= 0) ||
                       (inst.op == OP_TRUNC && x.low >= INT32_MIN && x.high <= INT32_MAX);
    if (keeps_value)
        narrow(s, inst.args[0], wanted, depth + 1);
    else if (inst.op == OP_ADD && (inst.flags & IR_NO_SIGNED_WRAP) && y.low == y.high)
        narrow(s, inst.args[0],
               (struct ir_range){saturated_difference(wanted.low, y.low),
                                 saturated_difference(wanted.high, y.low), 0},
               depth + 1);
}

/* Only a range's ends can be cut off. A counter that is still short of `other` will stop there. */
static void assume_other_than(struct seer *s, ir_ref ref, struct ir_range other)
{
    struct ir_range range = ir_range_of(&s->b, ref);
    if (other.low != other.high)
        return;
    if (range.high <= other.low)
        narrow(s, ref, (struct ir_range){INT64_MIN, MAX(other.low, INT64_MIN + 1) - 1, 0}, 0);
    else if (range.low >= other.low)
        narrow(s, ref, (struct ir_range){other.low + 1, INT64_MAX, 0}, 0);
}

static void assume_relation(struct seer *s, struct ir_inst test)
{
    struct ir_range x = refreshed(s, test.args[0], 0), y = refreshed(s, test.args[1], 0);
    bool is_signed = test.op == OP_LT_S || test.op == OP_LE_S;
    int64_t gap = test.op == OP_LT_S || test.op == OP_LT_U;
    if (test.op == OP_EQ) {
        narrow(s, test.args[0], y, 0);
        narrow(s, test.args[1], x, 0);
    } else if (test.op == OP_NE) {
        assume_other_than(s, test.args[0], y);
        assume_other_than(s, test.args[1], x);
    } else if (is_signed || y.low >= 0) {
        int64_t least = is_signed ? INT64_MIN : 0;
        narrow(s, test.args[0], (struct ir_range){least, saturated_difference(y.high, gap), 0}, 0);
        narrow(s, test.args[1],
               (struct ir_range){saturated_difference(MAX(x.low, least), -gap), INT64_MAX, 0}, 0);
    }
}

static void assume(struct seer *s, ir_ref condition, bool holds, unsigned depth)
{
    const struct ir_inst *test = ir_at(s->b.fn, condition);
    if (depth == MAX_DEPTH)
        return;
    if (test->op == OP_XOR && ir_is_const(s->b.fn, test->args[1], true)) {
        assume(s, test->args[0], !holds, depth + 1);
    } else if (test->op == (holds ? OP_AND : OP_OR)) {
        assume(s, test->args[0], holds, depth + 1);
        assume(s, test->args[1], holds, depth + 1);
    } else if (ir_has_flag(test, OPF_COMPARES) && test->op != OP_FCMP) {
        assume_relation(s, holds ? *test : ir_opposite(*test));
    }
}

static void assume_edge(struct seer *s, const struct ir_block *from, uint32_t to)
{
    if (from->exit == IR_EXIT_BRANCH)
        assume(s, from->condition, to == from->succs[0], 0);
}

static void forget_down_to(struct seer *s, uint32_t trail_length)
{
    s->age += s->trail.count > trail_length;
    while (s->trail.count > trail_length) {
        struct narrowing last = VEC_POP(s->trail);
        s->b.ranges.items[last.value] = last.before;
    }
}

/* ---- The walk ---- */

/* Where a phi that has outgrown `joined` is likely to end up. Any answer that holds `grown` is right. */
static struct ir_range extrapolate(struct seer *s, ir_ref phi, ir_ref input, struct ir_range grown)
{
    struct value *value = &s->values[phi];
    const struct value *guide = s->values[input].is_compared ? &s->values[input] : value;
    struct ir_range all = anything(ir_type_of(s->b.fn, phi)), limits = all;
    if (guide->is_compared)
        limits = intersect(all, guide->wanted);
    bool falls = grown.low<value->joined.low, rises = grown.high> value->joined.high;
    bool has_floor = limits.low > all.low && limits.low <= grown.low;
    bool has_ceiling = limits.high < all.high && limits.high >= grown.high;
    bool gives_up = ((falls && !has_floor) || (rises && !has_ceiling)) && ++value->growths >= MAX_GROWTHS;

    if (falls && (has_floor || gives_up))
        grown.low = has_floor ? limits.low : grown.low >= 0 ? 0 : all.low;
    if (rises && (has_ceiling || gives_up))
        grown.high = has_ceiling ? limits.high : all.high;
    return intersect(grown, all);
}

/* True if it brings anything new. */
static bool follow_edge(struct seer *s, uint32_t from, uint32_t to)
{
    const struct ir_block *block = ir_block_at(s->b.fn, to);
    bool is_first = !s->is_reached[to], is_news = is_first;
    s->is_reached[to] = true;
    if (!block->phis.count)
        return is_news;

    uint32_t trail_length = s->trail.count, index = ir_pred_index(block, from);
    assume_edge(s, ir_block_at(s->b.fn, from), to);
    VEC_FOR_EACH (phi, block->phis) {
        ir_ref input = ir_at(s->b.fn, *phi)->inputs[index];
        struct ir_range *joined = &s->values[*phi].joined, range = refreshed(s, input, 0);
        range = is_first ? range : ir_range_union(*joined, range);
        if (is_first || !is_same(range, *joined)) {
            *joined = to <= from ? extrapolate(s, *phi, input, range) : range;
            is_news = true;
        }
    }
    forget_down_to(s, trail_length);
    return is_news;
}

static bool may_overflow(const struct seer *s, struct ir_inst inst)
{
    if (inst.type != IR_I32 ||
        !(inst.op == OP_ADD || inst.op == OP_SUB || inst.op == OP_MUL || inst.op == OP_SHL))
        return false;
    inst.flags = 0;
    ir_infer_range(&s->b, &inst);
    return !(inst.flags & IR_NO_SIGNED_WRAP);
}

static void visit(struct seer *s, uint32_t number)
{
    const struct ir_block *block = ir_block_at(s->b.fn, number);
    if (block->preds.count == 1)
        assume_edge(s, ir_block_at(s->b.fn, block->preds.items[0]), number);
    VEC_FOR_EACH (phi, block->phis)
        s->b.ranges.items[*phi] = s->values[*phi].joined;
    VEC_FOR_EACH (ref, block->insts) {
        const struct ir_inst *inst = ir_at(s->b.fn, *ref);
        for (unsigned i = 0; ir_has_flag(inst, OPF_PURE) && i < ir_op_info[inst->op].arg_count; i++)
            refreshed(s, inst->args[i], 0);
        s->b.ranges.items[*ref] = evaluate(s, *ref);
        s->may_overflow[*ref] = may_overflow(s, *inst);
        s->values[*ref].age = s->age;
    }
}

bool ir_foresee(struct arena *arena, const struct ir_func *fn, const struct launch *launch,
                struct ir_foresight *foresight)
{
    struct ir_func view = *fn;
    view.arena = arena;
    struct ir_dominators tree = ir_number_dominators(&view);
    struct seer s = {.b = {.fn = &view, .ranges.items = ARENA_ARRAY(arena, struct ir_range, fn->insts.count)},
                     .arena = arena,
                     .launch = launch,
                     .values = ARENA_ARRAY(arena, struct value, fn->insts.count),
                     .is_reached = ARENA_ARRAY(arena, bool, fn->blocks.count),
                     .may_overflow = ARENA_ARRAY(arena, bool, fn->insts.count)};
    uint32_t *trail_after = ARENA_ARRAY(arena, uint32_t, fn->blocks.count);
    int64_t budget = MAX_VISITS * ((int64_t)fn->insts.count + fn->blocks.count);

    s.is_reached[0] = true;
    for (uint32_t place = 0; place < fn->blocks.count && budget > 0; budget--) {
        uint32_t number = tree.blocks[place++];
        const struct ir_block *block = ir_block_at(fn, number);
        if (!s.is_reached[number])
            continue;
        forget_down_to(&s, number ? trail_after[block->idom] : 0);
        visit(&s, number);
        struct ir_range taken =
            block->condition ? refreshed(&s, block->condition, 0) : exactly(true, IR_BOOL);
        for (unsigned i = 0; i < ir_succ_count(block); i++)
            if ((i ? !taken.low : taken.high) && follow_edge(&s, number, block->succs[i]))
                place = MIN(place, tree.preorder[block->succs[i]]);
        trail_after[number] = s.trail.count;
        budget -= block->insts.count + block->phis.count;
    }
    forget_down_to(&s, 0);
    *foresight = (struct ir_foresight){s.is_reached, s.b.ranges.items, s.may_overflow};
    return budget > 0;
}
