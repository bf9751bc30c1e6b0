/* Integer and bit instructions (PRM 5.2 to 5.7), and moves (5.8, 5.10). */
#include "ir/lift/lifter.h"

/* The opcodes that are one core operation: unsigned, signed. */
static const uint8_t direct[][2] = {
    [BRIG_OPCODE_ABS] = {OP_ABS, OP_ABS},
    [BRIG_OPCODE_ADD] = {OP_ADD, OP_ADD},
    [BRIG_OPCODE_SUB] = {OP_SUB, OP_SUB},
    [BRIG_OPCODE_MUL] = {OP_MUL, OP_MUL},
    [BRIG_OPCODE_MUL24] = {OP_MUL, OP_MUL},
    [BRIG_OPCODE_MULHI] = {OP_MULHI_U, OP_MULHI_S},
    [BRIG_OPCODE_MUL24HI] = {OP_MULHI_U, OP_MULHI_S},
    [BRIG_OPCODE_DIV] = {OP_DIV_U, OP_DIV_S},
    [BRIG_OPCODE_REM] = {OP_REM_U, OP_REM_S},
    [BRIG_OPCODE_MIN] = {OP_MIN_U, OP_MIN_S},
    [BRIG_OPCODE_MAX] = {OP_MAX_U, OP_MAX_S},
    [BRIG_OPCODE_AND] = {OP_AND, OP_AND},
    [BRIG_OPCODE_OR] = {OP_OR, OP_OR},
    [BRIG_OPCODE_XOR] = {OP_XOR, OP_XOR},
    [BRIG_OPCODE_SHL] = {OP_SHL, OP_SHL},
    [BRIG_OPCODE_SHR] = {OP_SHR_U, OP_SHR_S},
};

static ir_ref source(struct lifter *l, unsigned index)
{
    return read_source(l, index, l->inst->type);
}

/* A shift count or field size: a u32, taken modulo the width. */
static ir_ref bit_count(struct lifter *l, unsigned index)
{
    ir_ref count = ir_with_const(&l->b, OP_AND, read_source(l, index, BRIG_TYPE_U32),
                                 hsail_type_bits(l->inst->type) - 1);
    return ir_convert(&l->b, OP_ZEXT, register_type(l->inst->type), count);
}

static ir_ref lift_direct(struct lifter *l, enum ir_op op)
{
    struct ir_inst inst = {.op = op, .type = register_type(l->inst->type), .args = {source(l, 1)}};
    if (ir_op_info[op].arg_count == 2)
        inst.args[1] = op == OP_SHL || op == OP_SHR_S || op == OP_SHR_U ? bit_count(l, 2) : source(l, 2);
    if (op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_SHL)
        inst.flags = (l->hints & HINT_NO_SIGNED_WRAP ? IR_NO_SIGNED_WRAP : 0) |
                     (l->hints & HINT_NO_UNSIGNED_WRAP ? IR_NO_UNSIGNED_WRAP : 0);
    return ir_emit(&l->b, inst);
}

static ir_ref multiply_add(struct lifter *l, enum ir_op multiply)
{
    ir_ref x = source(l, 1), product = ir_binary(&l->b, multiply, x, source(l, 2));
    return ir_binary(&l->b, OP_ADD, product, source(l, 3));
}

static ir_ref carry_out(struct lifter *l, bool subtracts)
{
    struct ir_builder *b = &l->b;
    ir_ref x = source(l, 1), y = source(l, 2);
    ir_ref one = ir_const(b, ir_type_of(b->fn, x), 1), zero = ir_const(b, ir_type_of(b->fn, x), 0);
    return ir_select(b, ir_binary(b, OP_LT_U, subtracts ? x : ir_binary(b, OP_ADD, x, y), y), one, zero);
}

static ir_ref low_ones(struct ir_builder *b, ir_ref count)
{
    ir_ref one = ir_const(b, ir_type_of(b->fn, count), 1);
    return ir_binary(b, OP_SUB, ir_binary(b, OP_SHL, one, count), one);
}

static ir_ref select_bits(struct ir_builder *b, ir_ref mask, ir_ref ones, ir_ref zeros)
{
    ir_ref taken = ir_binary(b, OP_AND, mask, ones);
    return ir_binary(b, OP_OR, taken, ir_binary(b, OP_AND, ir_not(b, mask), zeros));
}

static ir_ref extract_field(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    ir_ref x = source(l, 1), offset = bit_count(l, 2), width = bit_count(l, 3);
    if (!type_is_signed(l->inst->type)) {
        ir_ref shifted = ir_binary(b, OP_SHR_U, x, offset);
        return ir_binary(b, OP_AND, shifted, low_ones(b, width));
    }
    ir_ref zero = ir_const(b, ir_type_of(b->fn, x), 0), rest = ir_binary(b, OP_SUB, zero, width);
    unsigned last_bit = hsail_type_bits(l->inst->type) - 1;
    ir_ref top =
        ir_binary(b, OP_SHL, x, ir_with_const(b, OP_AND, ir_binary(b, OP_SUB, rest, offset), last_bit));
    ir_ref field = ir_binary(b, OP_SHR_S, top, ir_with_const(b, OP_AND, rest, last_bit));
    return ir_select(b, ir_binary(b, OP_EQ, width, zero), zero, field);
}

static ir_ref field_mask(struct lifter *l, unsigned offset_index)
{
    ir_ref ones = low_ones(&l->b, bit_count(l, offset_index + 1));
    return ir_binary(&l->b, OP_SHL, ones, bit_count(l, offset_index));
}

static ir_ref insert_field(struct lifter *l)
{
    ir_ref mask = field_mask(l, 3), field = source(l, 2),
           placed = ir_binary(&l->b, OP_SHL, field, bit_count(l, 3));
    return select_bits(&l->b, mask, placed, source(l, 1));
}

static ir_ref reverse_bits(struct ir_builder *b, ir_ref x)
{
    for (unsigned step = 1; step < ir_element_bits(ir_type_of(b->fn, x)); step *= 2) {
        uint64_t low_halves = UINT64_MAX / ((UINT64_C(1) << step) + 1);
        ir_ref raised = ir_with_const(b, OP_SHL, ir_with_const(b, OP_AND, x, low_halves), step);
        x = ir_binary(b, OP_OR, raised,
                      ir_with_const(b, OP_AND, ir_with_const(b, OP_SHR_U, x, step), low_halves));
    }
    return x;
}

static ir_ref count_bits(struct lifter *l, enum ir_op op)
{
    struct ir_builder *b = &l->b;
    BrigType16_t type = ((const BrigInstSourceType *)l->inst)->sourceType;
    ir_ref x = read_source(l, 1, type);
    if (op == OP_CLZ && type_is_signed(type))
        x = ir_binary(b, OP_XOR, x, ir_with_const(b, OP_SHR_S, x, hsail_type_bits(type) - 1));
    ir_ref count = ir_convert(b, OP_TRUNC, IR_I32, ir_unary(b, op, x));
    if (op == OP_POPCOUNT)
        return count;
    ir_ref none = ir_i32(b, UINT32_MAX);
    return ir_select(b, ir_with_const(b, OP_EQ, x, 0), none, count);
}

static ir_ref integer_result(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    BrigOpcode16_t opcode = l->inst->opcode;
    bool is_signed = type_is_signed(l->inst->type);
    if (opcode < COUNT_OF(direct) && direct[opcode][0])
        return lift_direct(l, direct[opcode][is_signed]);

    switch (opcode) {
    case BRIG_OPCODE_NEG: {
        ir_ref zero = ir_const(b, register_type(l->inst->type), 0);
        return ir_binary(b, OP_SUB, zero, source(l, 1));
    }
    case BRIG_OPCODE_BITSELECT: {
        ir_ref mask = source(l, 1), ones = source(l, 2);
        return select_bits(b, mask, ones, source(l, 3));
    }
    case BRIG_OPCODE_NOT: return ir_not(b, source(l, 1));
    case BRIG_OPCODE_MAD:
    case BRIG_OPCODE_MAD24: return multiply_add(l, OP_MUL);
    case BRIG_OPCODE_MAD24HI: return multiply_add(l, direct[BRIG_OPCODE_MULHI][is_signed]);
    case BRIG_OPCODE_BORROW: return carry_out(l, true);
    case BRIG_OPCODE_CARRY: return carry_out(l, false);
    case BRIG_OPCODE_BITEXTRACT: return extract_field(l);
    case BRIG_OPCODE_BITINSERT: return insert_field(l);
    case BRIG_OPCODE_BITMASK: return field_mask(l, 1);
    case BRIG_OPCODE_BITREV: return reverse_bits(b, source(l, 1));
    case BRIG_OPCODE_POPCOUNT: return count_bits(l, OP_POPCOUNT);
    case BRIG_OPCODE_FIRSTBIT: return count_bits(l, OP_CLZ);
    case BRIG_OPCODE_LASTBIT: return count_bits(l, OP_CTZ);
    default: return IR_NONE;
    }
}

bool lift_integer(struct lifter *l)
{
    ir_ref result = type_is_float(l->inst->type) ? IR_NONE : integer_result(l);
    if (result)
        write_result(l, result);
    return result != IR_NONE;
}

static void lift_combine(struct lifter *l)
{
    BrigType16_t part_type = ((const BrigInstSourceType *)l->inst)->sourceType;
    const BrigBase *list = operand_at(l, 1);
    ir_ref parts[4] = {IR_NONE};
    unsigned count = element_count(l, list);
    for (unsigned i = 0; i < count; i++)
        parts[i] = read_operand(l, element_at(l, list, i), part_type).low;

    struct pair whole = {parts[0], parts[1]};
    if (part_type == BRIG_TYPE_B32) {
        whole.low = ir_join_words(&l->b, parts[0], parts[1]);
        whole.high = count == 4 ? ir_join_words(&l->b, parts[2], parts[3]) : IR_NONE;
    }
    write_operand(l, operand_at(l, 0), whole);
}

static void lift_expand(struct lifter *l)
{
    struct pair whole = read_operand(l, operand_at(l, 1), ((const BrigInstSourceType *)l->inst)->sourceType);
    const BrigBase *list = operand_at(l, 0);
    for (unsigned i = 0; i < element_count(l, list); i++) {
        ir_ref part = i ? whole.high : whole.low;
        if (l->inst->type == BRIG_TYPE_B32)
            part = ir_word(&l->b, i / 2 ? whole.high : whole.low, i % 2);
        write_operand(l, element_at(l, list, i), (struct pair){part, IR_NONE});
    }
}

bool lift_move(struct lifter *l)
{
    switch (l->inst->opcode) {
    case BRIG_OPCODE_MOV:
        write_operand(l, operand_at(l, 0), read_operand(l, operand_at(l, 1), l->inst->type));
        break;
    case BRIG_OPCODE_COMBINE: lift_combine(l); break;
    case BRIG_OPCODE_EXPAND: lift_expand(l); break;
    case BRIG_OPCODE_CMOV: {
        ir_ref condition = read_source(l, 1, BRIG_TYPE_B1), if_true = source(l, 2);
        write_result(l, ir_select(&l->b, condition, if_true, source(l, 3)));
        break;
    }
    default: return false;
    }
    return true;
}
