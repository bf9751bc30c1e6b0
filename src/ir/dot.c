/* Sums of products of packed bytes. Bytes 0 and 2 of a word widen to a pair of 16-bit numbers in one step,
 * as do 1 and 3, and one instruction multiplies two such pairs and adds the products. */
#include "ir/fold.h"

enum { MAX_DISTANCE = 4 }; /* between the two products, in a chain of sums */

struct byte {
    ir_ref word; /* IR_NONE if the value is no byte of a word; it may be a scalar */
    unsigned number;
    bool is_signed;
};

static bool is_shift(const struct ir_func *fn, ir_ref ref, enum ir_op op, unsigned *bytes)
{
    const struct ir_inst *inst = ir_at(fn, ref), *count = ir_at(fn, inst->args[1]);
    if (inst->op != op || count->op != OP_CONST || count->imm % 8 || count->imm >= 32)
        return false;
    *bytes = (unsigned)count->imm / 8;
    return true;
}

static struct byte byte_of(const struct ir_func *fn, ir_ref ref)
{
    if (ir_at(fn, ref)->op == OP_SPLAT)
        ref = ir_at(fn, ref)->args[0];
    const struct ir_inst *inst = ir_at(fn, ref);
    ir_ref inner = inst->args[0];
    unsigned bytes = 0;
    if (inst->op == OP_AND && ir_is_const(fn, inst->args[1], 0xff))
        return is_shift(fn, inner, OP_SHR_U, &bytes) ? (struct byte){ir_at(fn, inner)->args[0], bytes, false}
                                                     : (struct byte){inner, 0, false};
    bool is_signed = inst->op == OP_SHR_S;
    if (!is_shift(fn, ref, is_signed ? OP_SHR_S : OP_SHR_U, &bytes) || bytes != 3)
        return (struct byte){IR_NONE, 0, false};
    return is_shift(fn, inner, OP_SHL, &bytes)
               ? (struct byte){ir_at(fn, inner)->args[0], 3 - bytes, is_signed}
               : (struct byte){inner, 3, is_signed};
}

static bool is_byte_product(const struct ir_func *fn, ir_ref ref, struct byte factors[2])
{
    const struct ir_inst *product = ir_at(fn, ref);
    if (product->op != OP_MUL)
        return false;
    factors[0] = byte_of(fn, product->args[0]);
    factors[1] = byte_of(fn, product->args[1]);
    return factors[0].word && factors[1].word && factors[0].number == factors[1].number;
}

static bool is_twin(struct byte a, struct byte b)
{
    return a.word == b.word && a.is_signed == b.is_signed && (a.number ^ b.number) == 2;
}

static bool is_partner(const struct ir_func *fn, ir_ref ref, const struct byte factors[2])
{
    struct byte others[2];
    return is_byte_product(fn, ref, others) &&
           ((is_twin(factors[0], others[0]) && is_twin(factors[1], others[1])) ||
            (is_twin(factors[0], others[1]) && is_twin(factors[1], others[0])));
}

/* The sum without the partner, or IR_NONE if that is not in it. */
static ir_ref without_partner(struct ir_builder *b, ir_ref sum, const struct byte factors[2],
                              unsigned distance)
{
    struct ir_inst add = *ir_at(b->fn, sum);
    if (is_partner(b->fn, sum, factors))
        return ir_const(b, add.type, 0);
    for (unsigned i = 0; add.op == OP_ADD && distance < MAX_DISTANCE && i < 2; i++) {
        ir_ref rest = without_partner(b, add.args[i], factors, distance + 1);
        if (rest)
            return ir_binary(b, OP_ADD, add.args[!i], rest);
    }
    return IR_NONE;
}

static ir_ref widen_pair(struct ir_builder *b, ir_type type, struct byte byte)
{
    ir_ref word = byte.word;
    if (ir_type_of(b->fn, word) != type)
        word = ir_emit(b, (struct ir_inst){.op = OP_SPLAT, .type = type, .args = {word}});
    if (byte.is_signed)
        return ir_unary(b, OP_HIGH_BYTES, byte.number % 2 ? word : ir_with_const(b, OP_SHL, word, 8));
    return ir_with_const(b, OP_AND, byte.number % 2 ? ir_with_const(b, OP_SHR_U, word, 8) : word, 0x00ff00ff);
}

ir_ref ir_fold_dot_product(struct ir_builder *b, const struct ir_inst *add)
{
    for (unsigned i = 0; i < 2; i++) {
        struct byte factors[2];
        ir_ref rest = is_byte_product(b->fn, add->args[i], factors)
                          ? without_partner(b, add->args[!i], factors, 0)
                          : IR_NONE;
        if (rest) {
            ir_ref first = widen_pair(b, add->type, factors[0]);
            return ir_binary(b, OP_ADD, rest,
                             ir_binary(b, OP_DOT2, first, widen_pair(b, add->type, factors[1])));
        }
    }
    return IR_NONE;
}
