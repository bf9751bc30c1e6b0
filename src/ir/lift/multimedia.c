/* Multimedia instructions (PRM 5.15). */
#include "ir/lift/packed.h"

static ir_ref word(struct lifter *l, unsigned index)
{
    return read_source(l, index, BRIG_TYPE_U32);
}

static ir_ref align_bits(struct lifter *l, unsigned step)
{
    struct ir_builder *b = &l->b;
    ir_ref count = ir_with_const(b, OP_AND, ir_with_const(b, OP_MUL, word(l, 3), step), 31);
    ir_ref low = ir_binary(b, OP_SHR_U, word(l, 1), count);
    /* In two steps, since the whole may be 32. */
    ir_ref high = ir_with_const(b, OP_SHL, word(l, 2), 1);
    return ir_binary(b, OP_OR, low, ir_binary(b, OP_SHL, high, ir_with_const(b, OP_XOR, count, 31)));
}

/* x + y is 2 * (x & y) + (x ^ y), so no byte carries into the next. */
static ir_ref average_bytes(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    ir_ref x = word(l, 1), y = word(l, 2), differ = ir_binary(b, OP_XOR, x, y);
    ir_ref rounding = ir_with_const(b, OP_AND, ir_binary(b, OP_AND, differ, word(l, 3)), 0x01010101);
    ir_ref halves = ir_with_const(b, OP_AND, ir_with_const(b, OP_SHR_U, differ, 1), 0x7f7f7f7f);
    return ir_binary(b, OP_ADD, ir_binary(b, OP_ADD, ir_binary(b, OP_AND, x, y), halves), rounding);
}

static ir_ref pack_reals(struct lifter *l)
{
    struct packed bytes = packed_zero(&l->b, BRIG_TYPE_U8X4);
    for (unsigned i = 0; i < bytes.count; i++) {
        ir_ref real = read_source(l, i + 1, BRIG_TYPE_F32);
        set_packed_element(&l->b, &bytes, i,
                           integer_of_real(&l->b, real, BRIG_TYPE_U8, BRIG_ROUND_INTEGER_NEAR_EVEN_SAT));
    }
    return bytes.units[0];
}

static ir_ref unpack_real(struct lifter *l)
{
    struct packed bytes = read_packed(l, 1, BRIG_TYPE_U8X4);
    unsigned index = immediate_word(l, operand_at(l, 2), 0) % bytes.count;
    return ir_convert(&l->b, OP_S_TO_F, IR_F32, packed_element(&l->b, &bytes, index));
}

static ir_ref sum_of_differences(struct lifter *l, unsigned shift)
{
    struct ir_builder *b = &l->b;
    BrigType16_t type = ((const BrigInstSourceType *)l->inst)->sourceType;
    struct packed first = read_packed(l, 1, type), second = read_packed(l, 2, type);
    ir_ref sum = ir_i32(b, 0);
    for (unsigned i = 0; i < first.count; i++) {
        ir_ref x = packed_element(b, &first, i), y = packed_element(b, &second, i);
        ir_ref larger = ir_binary(b, OP_MAX_U, x, y);
        sum = ir_binary(b, OP_ADD, sum, ir_binary(b, OP_SUB, larger, ir_binary(b, OP_MIN_U, x, y)));
    }
    sum = ir_with_const(b, OP_SHL, sum, shift);
    return ir_binary(b, OP_ADD, sum, word(l, 3));
}

bool lift_multimedia(struct lifter *l)
{
    switch (l->inst->opcode) {
    case BRIG_OPCODE_BITALIGN: write_result(l, align_bits(l, 1)); break;
    case BRIG_OPCODE_BYTEALIGN: write_result(l, align_bits(l, 8)); break;
    case BRIG_OPCODE_LERP: write_result(l, average_bytes(l)); break;
    case BRIG_OPCODE_PACKCVT: write_result(l, pack_reals(l)); break;
    case BRIG_OPCODE_UNPACKCVT: write_result(l, unpack_real(l)); break;
    case BRIG_OPCODE_SAD: write_result(l, sum_of_differences(l, 0)); break;
    case BRIG_OPCODE_SADHI: write_result(l, sum_of_differences(l, 16)); break;
    default: return false;
    }
    return true;
}
