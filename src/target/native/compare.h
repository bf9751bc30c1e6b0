/* Comparisons, in the form that instruction selection finds easiest. */
#pragma once

#include "target/native/select.h"

enum { ALL_RELATIONS = 15 };

static inline bool is_comparison(const struct ir_inst *inst)
{
    return ir_has_flag(inst, OPF_COMPARES);
}

static inline bool sets_flags(const struct ir_inst *inst)
{
    return is_comparison(inst) || inst->op == OP_ANY || inst->op == OP_ALL;
}

/* A comparison as the set of relations that satisfy it. */
struct comparison {
    ir_ref a, b;
    ir_type type;
    unsigned relations;
    bool is_unsigned;
};

static inline struct comparison mirrored(struct comparison c)
{
    unsigned kept = c.relations & (IR_EQUAL | IR_UNORDERED);
    unsigned turned = (c.relations & IR_LESS ? IR_GREATER : 0) | (c.relations & IR_GREATER ? IR_LESS : 0);
    return (struct comparison){c.b, c.a, c.type, kept | turned, c.is_unsigned};
}

static inline struct comparison comparison_of(const struct selector *s, const struct ir_inst *inst,
                                              bool negates)
{
    static const uint8_t relations[OP_COUNT] = {
        [OP_EQ] = IR_EQUAL,  [OP_NE] = IR_LESS | IR_GREATER, [OP_LT_S] = IR_LESS,
        [OP_LT_U] = IR_LESS, [OP_LE_S] = IR_LESS | IR_EQUAL, [OP_LE_U] = IR_LESS | IR_EQUAL,
    };
    struct comparison c = {inst->args[0], inst->args[1], ir_type_of(s->fn, inst->args[0]),
                           inst->op == OP_FCMP ? (unsigned)inst->imm : relations[inst->op],
                           inst->op == OP_LT_U || inst->op == OP_LE_U};
    if (negates)
        c.relations ^= inst->op == OP_FCMP ? ALL_RELATIONS : ALL_RELATIONS & ~IR_UNORDERED;
    return is_constant(s, c.a) ? mirrored(c) : c;
}

/* If it asks whether `x & y` is zero, returns the AND. */
static inline const struct ir_inst *match_bit_test(const struct selector *s, const struct comparison *c)
{
    bool is_equality = c->relations == IR_EQUAL || c->relations == (IR_LESS | IR_GREATER);
    return is_equality && is_number(s, c->b, 0) ? match_private(s, c->a, OP_AND) : NULL;
}

/* A comparison, or its negation, that only the current instruction needs. */
static inline bool match_comparison(const struct selector *s, ir_ref ref, struct comparison *c)
{
    ir_ref inner = match_not(s, ref) ? match_not(s, ref) : ref;
    if (!is_private(s, ref) || !is_private(s, inner) || !is_comparison(inst_of(s, inner)))
        return false;
    *c = comparison_of(s, inst_of(s, inner), inner != ref);
    return true;
}
