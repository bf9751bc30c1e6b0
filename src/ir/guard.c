#include "ir/guard.h"

#include <string.h>

/* ---- Finding ---- */

static bool has_effects(const struct ir_func *fn, const struct ir_block *block)
{
    VEC_FOR_EACH (ref, block->insts) {
        const struct ir_inst *inst = ir_at(fn, *ref);
        if (ir_has_flag(inst, OPF_WRITES | OPF_CONVERGENT) || inst->access.is_volatile)
            return true;
    }
    return false;
}

/* Follows jumps forward, up to a block that does something, branches or returns. */
static const struct ir_block *next_event(const struct ir_func *fn, uint32_t number)
{
    const struct ir_block *block = ir_block_at(fn, number);
    while (!has_effects(fn, block) && block->exit == IR_EXIT_JUMP && block->succs[0] > number)
        block = ir_block_at(fn, number = block->succs[0]);
    return block;
}

static bool only_returns(const struct ir_func *fn, uint32_t number)
{
    const struct ir_block *block = next_event(fn, number);
    return block->exit == IR_EXIT_RETURN && !has_effects(fn, block);
}

struct finder {
    const struct ir_func *fn;
    struct ir_guard *guard;
    ir_ref originals[GUARD_STEP_LIMIT];
};

/* What is the same for the whole launch, as an offset into the kernarg segment; or -1. */
static int64_t kernarg_offset(const struct ir_func *fn, const struct ir_inst *inst)
{
    if (inst->op == OP_QUERY && inst->imm / 3 * 3 == IR_Q_GLOBAL_OFFSET)
        return fn->kernel->global_offset_at + 8 * (int64_t)(inst->imm % 3);
    bool is_whole = inst->access.size * 8 == ir_element_bits(inst->type);
    return inst->flags & IR_INVARIANT && is_whole ? (int64_t)inst->imm : -1;
}

static bool is_understood(const struct ir_inst *inst)
{
    switch (inst->op) {
    case OP_QUERY: return inst->imm / 3 * 3 == IR_Q_ABSOLUTE_ID || inst->imm / 3 * 3 == IR_Q_GRID_SIZE;
    case OP_AND:
    case OP_OR:
    case OP_XOR: return inst->type == IR_BOOL;
    case OP_CONST:
    case OP_ADD:
    case OP_MUL:
    case OP_SEXT:
    case OP_ZEXT:
    case OP_TRUNC: return true;
    default: return inst->op >= OP_LT_S && inst->op <= OP_LE_U;
    }
}

/* The step's number, or -1 if the value is beyond this analysis. */
static int add_step(struct finder *f, ir_ref ref, unsigned depth)
{
    for (unsigned i = 0; i < f->guard->count; i++)
        if (f->originals[i] == ref)
            return (int)i;
    const struct ir_inst *inst = ir_at(f->fn, ref);
    struct guard_step step = {.op = inst->op, .bits = (uint8_t)ir_element_bits(inst->type), .imm = inst->imm};
    int64_t offset = kernarg_offset(f->fn, inst);
    if (offset >= 0) {
        step.op = OP_LOAD;
        step.imm = (uint64_t)offset;
    } else if (!is_understood(inst) || depth == GUARD_STEP_LIMIT) {
        return -1;
    }
    for (unsigned i = 0; offset < 0 && i < ir_op_info[inst->op].arg_count; i++) {
        int operand = add_step(f, inst->args[i], depth + 1);
        if (operand < 0)
            return -1;
        step.args[i] = (uint8_t)operand;
        step.source_bits = f->guard->steps[operand].bits;
    }
    if (f->guard->count == GUARD_STEP_LIMIT)
        return -1;
    f->originals[f->guard->count] = ref;
    f->guard->steps[f->guard->count] = step;
    return (int)f->guard->count++;
}

void ir_find_guard(const struct ir_func *fn, struct ir_guard *guard)
{
    struct finder f = {fn, guard, {IR_NONE}};
    guard->count = 0;
    const struct ir_block *block = next_event(fn, 0);
    while (block->exit == IR_EXIT_BRANCH && !has_effects(fn, block)) {
        bool leaves_if = only_returns(fn, block->succs[0]);
        unsigned before = guard->count;
        int test = leaves_if || only_returns(fn, block->succs[1]) ? add_step(&f, block->condition, 0) : -1;
        if (test < 0 || guard->steps[test].is_test) {
            guard->count = before;
            return;
        }
        guard->steps[test].is_test = true;
        guard->steps[test].leaves_if = leaves_if;
        block = next_event(fn, block->succs[leaves_if]);
    }
}

/* ---- Evaluating. Intervals are unsigned, and one that might wrap is everything. ---- */

struct interval {
    uint64_t low, high;
};

static struct interval exactly(uint64_t value)
{
    return (struct interval){value, value};
}

static struct interval everything(unsigned bits)
{
    return (struct interval){0, low_bits(bits)};
}

static bool keeps_sign(struct interval x, unsigned bits)
{
    return x.low >> (bits - 1) == x.high >> (bits - 1);
}

static struct interval compare(const struct guard_step *step, struct interval x, struct interval y)
{
    unsigned bits = step->source_bits;
    if ((step->op == OP_LT_S || step->op == OP_LE_S) && !(keeps_sign(x, bits) && keeps_sign(y, bits)))
        return everything(1);
    ir_type source = bits == 64 ? IR_I64 : IR_I32;
    return (struct interval){ir_eval(step->op, IR_BOOL, source, 0, (uint64_t[]){x.high, y.low}),
                             ir_eval(step->op, IR_BOOL, source, 0, (uint64_t[]){x.low, y.high})};
}

static struct interval combine(const struct guard_step *step, struct interval x, struct interval y)
{
    uint64_t most = low_bits(step->bits), high;
    switch (step->op) {
    case OP_ADD:
        return __builtin_add_overflow(x.high, y.high, &high) || high > most
                   ? everything(step->bits)
                   : (struct interval){x.low + y.low, high};
    case OP_MUL:
        return __builtin_mul_overflow(x.high, y.high, &high) || high > most
                   ? everything(step->bits)
                   : (struct interval){x.low * y.low, high};
    case OP_AND: return (struct interval){x.low & y.low, x.high & y.high};
    case OP_OR: return (struct interval){x.low | y.low, x.high | y.high};
    case OP_XOR: return x.low == x.high && y.low == y.high ? exactly(x.low ^ y.low) : everything(1);
    case OP_ZEXT: return x;
    case OP_TRUNC:
        return x.low >> 32 == x.high >> 32 ? (struct interval){x.low & most, x.high & most} : everything(32);
    case OP_SEXT:
        return (struct interval){(uint64_t)sign_extend(x.low, 32), (uint64_t)sign_extend(x.high, 32)};
    default: return compare(step, x, y);
    }
}

enum guard_verdict ir_guard_verdict(const struct ir_guard *guard, const struct launch *launch,
                                    const uint32_t first[3], const uint32_t last[3])
{
    struct interval values[GUARD_STEP_LIMIT] = {{0}};
    enum guard_verdict verdict = GUARD_STOPS_NONE;
    for (unsigned i = 0; i < guard->count; i++) {
        const struct guard_step *step = &guard->steps[i];
        struct interval *value = &values[i];
        unsigned d = step->imm % 3;
        if (step->op == OP_CONST) {
            *value = exactly(step->imm);
        } else if (step->op == OP_QUERY) {
            *value = step->imm - d == IR_Q_GRID_SIZE ? exactly(launch->grid[d])
                                                     : (struct interval){first[d], last[d]};
        } else if (step->op == OP_LOAD) {
            memcpy(&value->low, (const char *)launch->kernarg + step->imm, step->bits / 8);
            value->high = value->low;
        } else {
            *value = combine(step, values[step->args[0]], values[step->args[1]]);
        }
        if (step->is_test && value->low != value->high)
            verdict = GUARD_MAY_STOP_SOME;
        else if (step->is_test && value->low == step->leaves_if)
            return GUARD_STOPS_ALL;
    }
    return verdict;
}
