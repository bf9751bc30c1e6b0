/* Packed values, and the instructions that rearrange them (PRM 5.9, 5.10). */
#include "ir/lift/packed.h"

static struct packed packed_shape(BrigType16_t type)
{
    unsigned bits = hsail_type_bits(type_element(type)), total = hsail_type_bits(type);
    return (struct packed){type_element(type), bits, total / bits, total / MAX(bits, 32), {IR_NONE}};
}

struct packed packed_zero(struct ir_builder *b, BrigType16_t type)
{
    struct packed value = packed_shape(type);
    for (unsigned i = 0; i < value.unit_count; i++)
        value.units[i] = ir_const(b, value.bits == 64 ? IR_I64 : IR_I32, 0);
    return value;
}

struct packed read_packed(struct lifter *l, unsigned index, BrigType16_t type)
{
    struct packed value = packed_shape(type);
    struct pair whole = read_operand(l, operand_at(l, index), type_as_bits(type));
    value.units[0] = whole.low;
    value.units[1] = whole.high;
    for (unsigned i = 0; value.bits < 64 && value.unit_count > 1 && i < value.unit_count; i++)
        value.units[i] = ir_word(&l->b, i / 2 ? whole.high : whole.low, i % 2);
    return value;
}

void write_packed(struct lifter *l, const struct packed *value)
{
    const ir_ref *units = value->units;
    struct pair whole = {units[0], units[1]};
    if (value->bits < 64 && value->unit_count > 1) {
        whole.low = ir_join_words(&l->b, units[0], units[1]);
        whole.high = value->unit_count == 4 ? ir_join_words(&l->b, units[2], units[3]) : IR_NONE;
    }
    write_operand(l, operand_at(l, 0), whole);
}

static unsigned elements_in_unit(const struct packed *value)
{
    return value->bits == 8 ? 4 : value->bits == 16 ? 2 : 1;
}

static ir_ref element_from(struct ir_builder *b, const struct packed *value, ir_ref shifted_unit)
{
    ir_ref bits = ir_extend(b, shifted_unit, value->bits, type_is_signed(value->element));
    return ir_convert(b, OP_BITCAST, register_type(value->element), bits);
}

ir_ref packed_element(struct ir_builder *b, const struct packed *value, unsigned index)
{
    unsigned per_unit = elements_in_unit(value), shift = index % per_unit * value->bits;
    return element_from(b, value, ir_with_const(b, OP_SHR_U, value->units[index / per_unit], shift));
}

static ir_ref with_element(struct ir_builder *b, const struct packed *value, ir_ref unit, ir_ref shift,
                           ir_ref element)
{
    if (value->bits >= 32)
        return bits_of_real(b, element);
    ir_ref field = ir_binary(b, OP_SHL, ir_i32(b, low_bits(value->bits)), shift);
    ir_ref placed = ir_binary(b, OP_SHL, ir_extend(b, element, value->bits, false), shift);
    return ir_binary(b, OP_OR, placed, ir_binary(b, OP_AND, unit, ir_not(b, field)));
}

void set_packed_element(struct ir_builder *b, struct packed *value, unsigned index, ir_ref element)
{
    unsigned per_unit = elements_in_unit(value), shift = index % per_unit * value->bits;
    ir_ref *unit = &value->units[index / per_unit];
    *unit = with_element(b, value, *unit, ir_i32(b, shift), element);
}

/* Where an element lies, by an index that is known at run time. */
struct position {
    ir_ref unit, shift;
};

static struct position read_position(struct lifter *l, unsigned operand, const struct packed *value)
{
    struct ir_builder *b = &l->b;
    unsigned per_unit = elements_in_unit(value);
    ir_ref index = ir_with_const(b, OP_AND, read_source(l, operand, BRIG_TYPE_U32), value->count - 1);
    ir_ref shift = ir_with_const(b, OP_MUL, ir_with_const(b, OP_AND, index, per_unit - 1), value->bits);
    return (struct position){ir_with_const(b, OP_SHR_U, index, log2_floor(per_unit)), shift};
}

static void lift_pack(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    struct packed value = read_packed(l, 1, l->inst->type);
    ir_ref element = read_source(l, 2, ((const BrigInstSourceType *)l->inst)->sourceType);
    struct position at = read_position(l, 3, &value);
    for (unsigned i = 0; i < value.unit_count; i++) {
        ir_ref changed = with_element(b, &value, value.units[i], at.shift, element);
        value.units[i] = ir_select(b, ir_with_const(b, OP_EQ, at.unit, i), changed, value.units[i]);
    }
    write_packed(l, &value);
}

static void lift_unpack(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    struct packed value = read_packed(l, 1, ((const BrigInstSourceType *)l->inst)->sourceType);
    struct position at = read_position(l, 2, &value);
    ir_ref unit = value.units[0];
    for (unsigned i = 1; i < value.unit_count; i++)
        unit = ir_select(b, ir_with_const(b, OP_EQ, at.unit, i), value.units[i], unit);
    ir_ref element = element_from(b, &value, value.bits < 32 ? ir_binary(b, OP_SHR_U, unit, at.shift) : unit);
    enum ir_op extension = type_is_signed(value.element) ? OP_SEXT : OP_ZEXT;
    write_result(l, ir_convert(b, extension, register_type(l->inst->type), element));
}

/* shuffle, unpacklo and unpackhi. */
static void lift_permutation(struct lifter *l)
{
    struct packed sources[2] = {read_packed(l, 1, l->inst->type)};
    sources[1] = read_packed(l, 2, l->inst->type);
    struct packed result = packed_zero(&l->b, l->inst->type);
    unsigned half = result.count / 2;
    for (unsigned i = 0; i < result.count; i++) {
        unsigned source = i % 2, index = i / 2 + (l->inst->opcode == BRIG_OPCODE_UNPACKHI ? half : 0);
        if (l->inst->opcode == BRIG_OPCODE_SHUFFLE) {
            source = i >= half;
            index = (immediate_word(l, operand_at(l, 3), 0) >> i * log2_floor(result.count)) % result.count;
        }
        set_packed_element(&l->b, &result, i, packed_element(&l->b, &sources[source], index));
    }
    write_packed(l, &result);
}

static void lift_choice(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    struct packed sources[3], result = packed_zero(b, l->inst->type);
    for (unsigned i = 0; i < 3; i++)
        sources[i] = read_packed(l, i + 1, l->inst->type);
    for (unsigned i = 0; i < result.count; i++) {
        ir_ref holds = ir_with_const(b, OP_NE, bits_of_real(b, packed_element(b, &sources[0], i)), 0);
        ir_ref if_true = packed_element(b, &sources[1], i), if_false = packed_element(b, &sources[2], i);
        set_packed_element(b, &result, i, ir_select(b, holds, if_true, if_false));
    }
    write_packed(l, &result);
}

bool lift_packed(struct lifter *l)
{
    if (!type_is_packed(l->inst->type) && l->inst->opcode != BRIG_OPCODE_UNPACK)
        return false;
    switch (l->inst->opcode) {
    case BRIG_OPCODE_MOV:
    case BRIG_OPCODE_LD:
    case BRIG_OPCODE_ST: return false;
    case BRIG_OPCODE_PACK: lift_pack(l); break;
    case BRIG_OPCODE_UNPACK: lift_unpack(l); break;
    case BRIG_OPCODE_CMOV: lift_choice(l); break;
    case BRIG_OPCODE_SHUFFLE:
    case BRIG_OPCODE_UNPACKLO:
    case BRIG_OPCODE_UNPACKHI: lift_permutation(l); break;
    default: lift_packed_arithmetic(l); break;
    }
    return true;
}
