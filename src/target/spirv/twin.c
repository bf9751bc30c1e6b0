#include "target/spirv/twin.h"

static ir_type word_type(const struct ir_builder *b, struct twin x)
{
    return ir_type_of(b->fn, x.low);
}

struct twin twin_add(struct ir_builder *b, struct twin x, struct twin y)
{
    ir_ref low = ir_binary(b, OP_ADD, x.low, y.low);
    ir_ref carry = one_if(b, word_type(b, x), ir_binary(b, OP_LT_U, low, y.low));
    return (struct twin){low, ir_binary(b, OP_ADD, ir_binary(b, OP_ADD, x.high, y.high), carry)};
}

struct twin twin_subtract(struct ir_builder *b, struct twin x, struct twin y)
{
    ir_ref low = ir_binary(b, OP_SUB, x.low, y.low);
    ir_ref borrow = one_if(b, word_type(b, x), ir_binary(b, OP_LT_U, x.low, y.low));
    return (struct twin){low, ir_binary(b, OP_SUB, ir_binary(b, OP_SUB, x.high, y.high), borrow)};
}

struct twin twin_select(struct ir_builder *b, ir_ref condition, struct twin if_true, struct twin if_false)
{
    ir_ref low = ir_select(b, condition, if_true.low, if_false.low);
    return (struct twin){low, ir_select(b, condition, if_true.high, if_false.high)};
}

struct twin twin_negated_if(struct ir_builder *b, ir_ref condition, struct twin x)
{
    ir_ref zero = ir_const(b, word_type(b, x), 0);
    return twin_select(b, condition, twin_subtract(b, (struct twin){zero, zero}, x), x);
}

struct twin twin_product(struct ir_builder *b, ir_ref x, ir_ref y)
{
    ir_ref low = ir_binary(b, OP_MUL, x, y);
    return (struct twin){low, ir_binary(b, OP_MULHI_U, x, y)};
}

struct twin twin_shift(struct ir_builder *b, enum ir_op op, struct twin x, ir_ref count)
{
    unsigned width = ir_element_bits(word_type(b, x));
    bool is_left = op == OP_SHL;
    enum ir_op along = is_left ? OP_SHL : OP_SHR_U, against = is_left ? OP_SHR_U : OP_SHL;
    ir_ref giver = is_left ? x.low : x.high, taker = is_left ? x.high : x.low;
    ir_ref bits = ir_with_const(b, OP_AND, count, width - 1),
           is_near = ir_with_const(b, OP_LT_U, count, width);

    /* Two shifts, since one by the whole width would not clear it. */
    ir_ref given = ir_with_const(b, against, giver, 1);
    given = shifted(b, against, given, ir_with_const(b, OP_XOR, bits, width - 1));
    ir_ref moved = shifted(b, op, giver, bits);
    ir_ref fill = op == OP_SHR_S ? ir_with_const(b, op, giver, width - 1) : ir_const(b, word_type(b, x), 0);
    taker = ir_select(b, is_near, ir_binary(b, OP_OR, shifted(b, along, taker, bits), given), moved);
    giver = ir_select(b, is_near, moved, fill);
    return is_left ? (struct twin){giver, taker} : (struct twin){taker, giver};
}

ir_ref twin_count_zeros(struct ir_builder *b, enum ir_op op, struct twin x)
{
    ir_ref first = op == OP_CLZ ? x.high : x.low, second = op == OP_CLZ ? x.low : x.high;
    ir_ref near = ir_word(b, ir_unary(b, op, first), 0), far = ir_word(b, ir_unary(b, op, second), 0);
    far = ir_with_const(b, OP_ADD, far, ir_element_bits(word_type(b, x)));
    return ir_select(b, ir_with_const(b, OP_EQ, first, 0), far, near);
}

ir_ref twin_compare(struct ir_builder *b, enum ir_op op, struct twin x, struct twin y)
{
    ir_ref highs_match = ir_binary(b, OP_EQ, x.high, y.high);
    if (op == OP_EQ || op == OP_NE) {
        ir_ref is_equal = ir_binary(b, OP_AND, highs_match, ir_binary(b, OP_EQ, x.low, y.low));
        return op == OP_EQ ? is_equal : ir_not(b, is_equal);
    }
    bool is_signed = op == OP_LT_S || op == OP_LE_S, is_strict = op == OP_LT_S || op == OP_LT_U;
    ir_ref by_low =
        ir_binary(b, OP_AND, highs_match, ir_binary(b, is_strict ? OP_LT_U : OP_LE_U, x.low, y.low));
    return ir_binary(b, OP_OR, by_low, ir_binary(b, is_signed ? OP_LT_S : OP_LT_U, x.high, y.high));
}
