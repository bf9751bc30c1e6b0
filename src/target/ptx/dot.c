/* A sum that holds the products of all four bytes of two words is one instruction. The driver drops what that
 * leaves unused. */
#include "target/ptx/writer.h"

enum { MAX_TERMS = 6, ALL_BYTES = 15 };

struct byte {
    ir_ref word; /* IR_NONE if the value is no byte of a word */
    unsigned number;
    bool is_signed;
};

/* The bytes that it shifts by, or 0 if it is no such shift. */
static unsigned shifted_bytes(const struct ir_func *fn, const struct ir_inst *inst, enum ir_op op)
{
    const struct ir_inst *count = ir_at(fn, inst->args[1]);
    return inst->op == op && count->op == OP_CONST && count->imm % 8 == 0 && count->imm < 32
               ? (unsigned)count->imm / 8
               : 0;
}

static struct byte byte_of(const struct ir_func *fn, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(fn, ref), *inner = ir_at(fn, inst->args[0]),
                         *mask = ir_at(fn, inst->args[1]);
    if (inst->op == OP_AND && mask->op == OP_CONST && mask->imm == 0xff) {
        unsigned right = shifted_bytes(fn, inner, OP_SHR_U);
        return (struct byte){right ? inner->args[0] : inst->args[0], right, false};
    }
    bool is_signed = inst->op == OP_SHR_S;
    if (shifted_bytes(fn, inst, is_signed ? OP_SHR_S : OP_SHR_U) != 3)
        return (struct byte){IR_NONE, 0, false};
    unsigned left = shifted_bytes(fn, inner, OP_SHL);
    return (struct byte){left ? inner->args[0] : inst->args[0], 3 - left, is_signed};
}

static bool is_of_same_word(struct byte a, struct byte b)
{
    return a.word == b.word && a.is_signed == b.is_signed;
}

struct sum {
    struct byte factors[2]; /* of the first product */
    unsigned bytes, other_count;
    ir_ref others[MAX_TERMS];
};

static bool take_product(const struct ir_func *fn, const struct ir_inst *product, struct sum *sum)
{
    struct byte a = byte_of(fn, product->args[0]), b = byte_of(fn, product->args[1]);
    if (!a.word || !b.word || a.number != b.number || sum->bytes >> a.number & 1)
        return false;
    if (!sum->bytes) {
        sum->factors[0] = a;
        sum->factors[1] = b;
    }
    bool belongs = (is_of_same_word(a, sum->factors[0]) && is_of_same_word(b, sum->factors[1])) ||
                   (is_of_same_word(a, sum->factors[1]) && is_of_same_word(b, sum->factors[0]));
    sum->bytes |= (unsigned)belongs << a.number;
    return belongs;
}

/* Breadth first, so that of a long chain it takes the terms that are nearest. */
static void gather_terms(const struct ir_func *fn, ir_ref root, struct sum *sum)
{
    ir_ref queue[2 * MAX_TERMS] = {root};
    for (unsigned next = 0, end = 1, terms = 1; next < end; next++) {
        const struct ir_inst *inst = ir_at(fn, queue[next]);
        if (inst->op == OP_MUL && take_product(fn, inst, sum))
            continue;
        if (inst->op != OP_ADD || sum->bytes == ALL_BYTES || terms == MAX_TERMS) {
            sum->others[sum->other_count++] = queue[next];
            continue;
        }
        bool is_swapped = ir_at(fn, inst->args[1])->op == OP_MUL;
        queue[end++] = inst->args[is_swapped];
        queue[end++] = inst->args[!is_swapped];
        terms++;
    }
}

bool ptx_write_dot_product(struct ptx_writer *w, ir_ref ref)
{
    struct sum sum = {0};
    if (ir_type_of(w->fn, ref) == IR_I32)
        gather_terms(w->fn, ref, &sum);
    if (sum.bytes != ALL_BYTES)
        return false;
    ptx_line(w, "dp4a.%s.%s %s, %s, %s, %s", sum.factors[0].is_signed ? "s32" : "u32",
             sum.factors[1].is_signed ? "s32" : "u32", OPERAND(ref), OPERAND(sum.factors[0].word),
             OPERAND(sum.factors[1].word), sum.other_count ? OPERAND(sum.others[0]) : "0");
    for (unsigned i = 1; i < sum.other_count; i++)
        ptx_line(w, "add.s32 %s, %s, %s", OPERAND(ref), OPERAND(ref), OPERAND(sum.others[i]));
    return true;
}
