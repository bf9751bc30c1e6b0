/* Arithmetic and comparisons on packed data (PRM 4.14). Each element is an operation of its own, which SIMT
 * lowering then widens across work-items; but bytes and shorts stay packed where the target can do so. */
#include "ir/lift/packed.h"

struct packing {
    bool broadcasts[2]; /* the lowest element of that source stands for all */
    bool saturates;
};

static struct packing packing_of(const BrigInstBase *inst)
{
    static const struct packing packings[] = {
        [BRIG_PACK_PS] = {{false, true}, false},    [BRIG_PACK_PSSAT] = {{false, true}, true},
        [BRIG_PACK_SP] = {{true, false}, false},    [BRIG_PACK_SPSAT] = {{true, false}, true},
        [BRIG_PACK_SS] = {{true, true}, false},     [BRIG_PACK_SSSAT] = {{true, true}, true},
        [BRIG_PACK_S] = {{true, true}, false},      [BRIG_PACK_SSAT] = {{true, true}, true},
        [BRIG_PACK_PPSAT] = {{false, false}, true}, [BRIG_PACK_PSAT] = {{false, false}, true},
    };
    if (inst->base.kind == BRIG_KIND_INST_CMP)
        return packings[((const BrigInstCmp *)inst)->pack];
    return packings[inst->base.kind == BRIG_KIND_INST_MOD ? ((const BrigInstMod *)inst)->pack : BRIG_PACK_PP];
}

/* `exact` is the true result, but for an unsigned difference, which may have wrapped below zero. */
static ir_ref saturate_narrow(struct ir_builder *b, enum ir_op op, BrigType16_t type, ir_ref exact)
{
    unsigned bits = hsail_type_bits(type);
    if (type_is_signed(type))
        return ir_with_const(b, OP_MAX_S, ir_with_const(b, OP_MIN_S, exact, low_bits(bits - 1)),
                             ~low_bits(bits - 1));
    return op == OP_SUB ? ir_with_const(b, OP_MAX_S, exact, 0)
                        : ir_with_const(b, OP_MIN_U, exact, low_bits(bits));
}

static ir_ref saturate_unsigned(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y)
{
    if (op == OP_SUB)
        return ir_binary(b, OP_SUB, ir_binary(b, OP_MAX_U, x, y), y);
    if (op == OP_ADD)
        return ir_binary(b, OP_ADD, ir_binary(b, OP_MIN_U, x, ir_not(b, y)), y);
    ir_ref fits = ir_with_const(b, OP_EQ, ir_binary(b, OP_MULHI_U, x, y), 0);
    ir_ref most = ir_const(b, ir_type_of(b->fn, x), UINT64_MAX);
    return ir_select(b, fits, ir_binary(b, OP_MUL, x, y), most);
}

static ir_ref saturate_signed(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y)
{
    unsigned sign_at = ir_element_bits(ir_type_of(b->fn, x)) - 1;
    ir_ref wrapped = ir_binary(b, op, x, y), differ = ir_binary(b, OP_XOR, x, y), overflows;
    if (op == OP_MUL) {
        ir_ref high = ir_binary(b, OP_MULHI_S, x, y);
        overflows = ir_binary(b, OP_NE, high, ir_with_const(b, OP_SHR_S, wrapped, sign_at));
    } else {
        ir_ref may = op == OP_SUB ? differ : ir_not(b, differ);
        overflows = ir_with_const(b, OP_LT_S, ir_binary(b, OP_AND, may, ir_binary(b, OP_XOR, x, wrapped)), 0);
    }
    ir_ref signs = ir_with_const(b, OP_SHR_S, op == OP_MUL ? differ : x, sign_at);
    return ir_select(b, overflows, ir_with_const(b, OP_XOR, signs, low_bits(sign_at)), wrapped);
}

/* Elements, or if `in_words` several at once, packed in an i32. */
struct integers {
    struct ir_builder *b;
    BrigType16_t type;
    bool saturates, in_words;
};

static ir_ref on_words(struct integers n, enum ir_op op, ir_ref x, ir_ref y)
{
    static const uint8_t plain[] = {
        [OP_ADD] = IR_PACKED_ADD,         [OP_SUB] = IR_PACKED_SUB,         [OP_MUL] = IR_PACKED_MUL,
        [OP_MULHI_S] = IR_PACKED_MULHI_S, [OP_MULHI_U] = IR_PACKED_MULHI_U, [OP_MIN_S] = IR_PACKED_MIN_S,
        [OP_MIN_U] = IR_PACKED_MIN_U,     [OP_MAX_S] = IR_PACKED_MAX_S,     [OP_MAX_U] = IR_PACKED_MAX_U,
    };
    unsigned kind = plain[op];
    if (n.saturates && op == OP_ADD)
        kind = type_is_signed(n.type) ? IR_PACKED_ADD_SAT_S : IR_PACKED_ADD_SAT_U;
    if (n.saturates && op == OP_SUB)
        kind = type_is_signed(n.type) ? IR_PACKED_SUB_SAT_S : IR_PACKED_SUB_SAT_U;
    enum ir_op packed = hsail_type_bits(n.type) == 8 ? OP_BYTES : OP_SHORTS;
    return ir_emit(n.b, (struct ir_inst){.op = packed, .type = IR_I32, .args = {x, y}, .imm = kind});
}

static ir_ref apply(struct integers n, enum ir_op op, ir_ref x, ir_ref y)
{
    unsigned bits = hsail_type_bits(n.type);
    if (n.in_words)
        return on_words(n, op, x, y);
    if ((op == OP_MULHI_S || op == OP_MULHI_U) && bits < 32)
        return ir_with_const(n.b, OP_SHR_U, ir_binary(n.b, OP_MUL, x, y), bits);
    if (!n.saturates || (op != OP_ADD && op != OP_SUB && op != OP_MUL))
        return ir_binary(n.b, op, x, y);
    if (bits < 32)
        return saturate_narrow(n.b, op, n.type, ir_binary(n.b, op, x, y));
    return type_is_signed(n.type) ? saturate_signed(n.b, op, x, y) : saturate_unsigned(n.b, op, x, y);
}

static ir_ref integer_result(struct integers n, BrigOpcode16_t opcode, ir_ref x, ir_ref y)
{
    bool is_signed = type_is_signed(n.type);
    switch (opcode) {
    case BRIG_OPCODE_ADD: return apply(n, OP_ADD, x, y);
    case BRIG_OPCODE_SUB: return apply(n, OP_SUB, x, y);
    case BRIG_OPCODE_MUL: return apply(n, OP_MUL, x, y);
    case BRIG_OPCODE_MULHI: return apply(n, is_signed ? OP_MULHI_S : OP_MULHI_U, x, y);
    case BRIG_OPCODE_MIN: return apply(n, is_signed ? OP_MIN_S : OP_MIN_U, x, y);
    case BRIG_OPCODE_MAX: return apply(n, is_signed ? OP_MAX_S : OP_MAX_U, x, y);
    case BRIG_OPCODE_NEG: return apply(n, OP_SUB, ir_const(n.b, ir_type_of(n.b->fn, x), 0), x);
    default: return apply(n, OP_MAX_S, x, integer_result(n, BRIG_OPCODE_NEG, x, y));
    }
}

static bool stays_packed(const struct lifter *l, const struct packed *value, struct packing packing)
{
    BrigOpcode16_t opcode = l->inst->opcode;
    if (!l->options.keeps_packed || value->bits > 16 || type_is_float(value->element) ||
        opcode == BRIG_OPCODE_CMP)
        return false;
    return (opcode != BRIG_OPCODE_MUL && opcode != BRIG_OPCODE_MULHI) ||
           (value->bits == 16 && !packing.saturates);
}

/* A word with a 1 in each element. */
static uint32_t ones_of(const struct packed *value)
{
    return (uint32_t)(UINT32_MAX / low_bits(value->bits));
}

static void broadcast_lowest(struct ir_builder *b, struct packed *value)
{
    ir_ref unit = value->units[0];
    if (value->bits < 32)
        unit = ir_with_const(b, OP_MUL, ir_extend(b, unit, value->bits, false), ones_of(value));
    for (unsigned i = 0; i < value->unit_count; i++)
        value->units[i] = unit;
}

/* Bits that a logical shift moves into a neighbour are masked off. */
static void lift_shift(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    struct packed value = read_packed(l, 1, l->inst->type), result = packed_zero(b, l->inst->type);
    ir_ref count = ir_with_const(b, OP_AND, read_source(l, 2, BRIG_TYPE_U32), value.bits - 1);
    count = ir_convert(b, OP_ZEXT, register_type(value.element), count);
    enum ir_op op = l->inst->opcode == BRIG_OPCODE_SHL ? OP_SHL
                    : type_is_signed(value.element)    ? OP_SHR_S
                                                       : OP_SHR_U;
    if (op == OP_SHR_S || value.bits >= 32) {
        for (unsigned i = 0; i < value.count; i++)
            set_packed_element(b, &result, i, ir_binary(b, op, packed_element(b, &value, i), count));
    } else {
        ir_ref kept =
            ir_extend(b, ir_binary(b, op, ir_i32(b, low_bits(value.bits)), count), value.bits, false);
        kept = ir_with_const(b, OP_MUL, kept, ones_of(&value));
        for (unsigned i = 0; i < value.unit_count; i++)
            result.units[i] = ir_binary(b, OP_AND, kept, ir_binary(b, op, value.units[i], count));
    }
    write_packed(l, &result);
}

static ir_ref element_result(struct lifter *l, struct integers n, const ir_ref x[2])
{
    if (l->inst->opcode == BRIG_OPCODE_CMP)
        return number_of_bool(&l->b, comparison(l, n.type, x[0], x[1]), type_element(l->inst->type),
                              UINT64_MAX);
    return type_is_float(n.type) ? float_result(l, n.type, x)
                                 : integer_result(n, l->inst->opcode, x[0], x[1]);
}

void lift_packed_arithmetic(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    BrigOpcode16_t opcode = l->inst->opcode;
    if (opcode == BRIG_OPCODE_SHL || opcode == BRIG_OPCODE_SHR) {
        lift_shift(l);
        return;
    }
    BrigType16_t type =
        opcode == BRIG_OPCODE_CMP ? ((const BrigInstCmp *)l->inst)->sourceType : l->inst->type;
    struct packing packing = packing_of(l->inst);
    bool only_lowest = packing.broadcasts[0] && packing.broadcasts[1];
    struct packed sources[2];
    for (unsigned i = 0; i < 2; i++) {
        sources[i] = read_packed(l, MIN(i + 1, count_operands(l) - 1), type);
        if (packing.broadcasts[i] && !only_lowest)
            broadcast_lowest(b, &sources[i]);
    }

    struct packed result = only_lowest ? read_packed(l, 0, l->inst->type) : packed_zero(b, l->inst->type);
    struct integers n = {b, type_element(type), packing.saturates,
                         !only_lowest && stays_packed(l, &result, packing)};
    for (unsigned i = 0; n.in_words && i < result.unit_count; i++)
        result.units[i] = integer_result(n, opcode, sources[0].units[i], sources[1].units[i]);
    for (unsigned i = 0; !n.in_words && i < (only_lowest ? 1 : result.count); i++) {
        ir_ref x[2] = {packed_element(b, &sources[0], i)};
        x[1] = packed_element(b, &sources[1], i);
        set_packed_element(b, &result, i, element_result(l, n, x));
    }
    write_packed(l, &result);
}
