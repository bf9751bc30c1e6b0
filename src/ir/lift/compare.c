/* cmp (PRM 5.18). */
#include "ir/lift/lifter.h"

enum { LT = IR_LESS, EQ = IR_EQUAL, GT = IR_GREATER, UN = IR_UNORDERED };

/* clang-format off */
static const uint8_t relations[] = {
    [BRIG_COMPARE_EQ] = EQ,                 [BRIG_COMPARE_SEQ] = EQ,
    [BRIG_COMPARE_NE] = LT | GT,            [BRIG_COMPARE_SNE] = LT | GT,
    [BRIG_COMPARE_LT] = LT,                 [BRIG_COMPARE_SLT] = LT,
    [BRIG_COMPARE_LE] = LT | EQ,            [BRIG_COMPARE_SLE] = LT | EQ,
    [BRIG_COMPARE_GT] = GT,                 [BRIG_COMPARE_SGT] = GT,
    [BRIG_COMPARE_GE] = GT | EQ,            [BRIG_COMPARE_SGE] = GT | EQ,
    [BRIG_COMPARE_NUM] = LT | EQ | GT,      [BRIG_COMPARE_SNUM] = LT | EQ | GT,
    [BRIG_COMPARE_EQU] = UN | EQ,           [BRIG_COMPARE_SEQU] = UN | EQ,
    [BRIG_COMPARE_NEU] = UN | LT | GT,      [BRIG_COMPARE_SNEU] = UN | LT | GT,
    [BRIG_COMPARE_LTU] = UN | LT,           [BRIG_COMPARE_SLTU] = UN | LT,
    [BRIG_COMPARE_LEU] = UN | LT | EQ,      [BRIG_COMPARE_SLEU] = UN | LT | EQ,
    [BRIG_COMPARE_GTU] = UN | GT,           [BRIG_COMPARE_SGTU] = UN | GT,
    [BRIG_COMPARE_GEU] = UN | GT | EQ,      [BRIG_COMPARE_SGEU] = UN | GT | EQ,
    [BRIG_COMPARE_NAN] = UN,                [BRIG_COMPARE_SNAN] = UN,
};
/* clang-format on */

static ir_ref compare_integers(struct ir_builder *b, unsigned relation, bool is_signed, ir_ref x, ir_ref y)
{
    if (ir_type_of(b->fn, x) == IR_BOOL) {
        ir_ref differ = ir_binary(b, OP_XOR, x, y);
        return relation == EQ ? ir_not(b, differ) : differ;
    }
    if (relation == EQ || relation == (LT | GT))
        return ir_binary(b, relation == EQ ? OP_EQ : OP_NE, x, y);
    static const uint8_t ops[2][2] = {{OP_LT_U, OP_LT_S}, {OP_LE_U, OP_LE_S}};
    enum ir_op op = ops[(relation & EQ) != 0][is_signed];
    return relation & GT ? ir_binary(b, op, y, x) : ir_binary(b, op, x, y);
}

ir_ref comparison(struct lifter *l, BrigType16_t type, ir_ref x, ir_ref y)
{
    const BrigInstCmp *cmp = (const BrigInstCmp *)l->inst;
    struct ir_builder *b = &l->b;
    if (!type_is_float(type))
        return compare_integers(b, relations[cmp->compare], type_is_signed(type), x, y);
    raise_if_signaling(l, x, type);
    raise_if_signaling(l, y, type);
    x = real_of(b, x, type, cmp->modifier & BRIG_ALU_FTZ);
    y = real_of(b, y, type, cmp->modifier & BRIG_ALU_FTZ);
    if (cmp->compare >= BRIG_COMPARE_SEQ && tracks_exceptions(l))
        raise_if(l, ir_fcmp(b, IR_UNORDERED, x, y), BRIG_EXCEPTIONS_INVALID_OPERATION);
    return ir_fcmp(b, relations[cmp->compare], x, y);
}

bool lift_comparison(struct lifter *l)
{
    if (l->inst->opcode != BRIG_OPCODE_CMP)
        return false;
    BrigType16_t type = ((const BrigInstCmp *)l->inst)->sourceType;
    ir_ref x = read_source(l, 1, type), holds = comparison(l, type, x, read_source(l, 2, type));
    write_result(l, l->inst->type == BRIG_TYPE_B1 ? holds
                                                  : number_of_bool(&l->b, holds, l->inst->type, UINT64_MAX));
    return true;
}
