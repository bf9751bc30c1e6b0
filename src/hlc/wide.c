/* Integers of more than 64 bits, in parts. LLVM makes them to move the members of unions and vectors
 * about, and clang gives `long long` 128 bits. */
#include "hlc/select.h"

static struct value operand_parts(struct selector *s, LLVMValueRef operation, unsigned index)
{
    return value_of(s, LLVMGetOperand(operation, index));
}

/* The bits of x from `offset` on, with its sign or zeros above it. */
static struct value window(struct selector *s, struct value x, int64_t offset, bool is_signed,
                           struct value result)
{
    struct value all = {ARENA_ARRAY(&s->hlc->arena, struct scalar, x.count + result.count + 1), x.count};

    for (unsigned i = 0; i < x.count; i++)
        all.scalars[i] = x.scalars[i];
    if (is_signed) {
        struct operand top = resize_integer(s, x.scalars[x.count - 1], 64, true).operand;
        struct scalar sign = integer(s, shifted(s, "shr_s", top, 63), 64);
        while (all.count <= x.count + result.count)
            all.scalars[all.count++] = sign;
    }
    for (unsigned i = 0; i < result.count; i++)
        result.scalars[i] = bit_field(s, all, offset + i * 64LL, result.scalars[i].bits);
    return result;
}

/* A count that is not constant shifts in stages, one for each of its bits. */
static struct value select_shift(struct selector *s, LLVMValueRef inst)
{
    struct value x = operand_parts(s, inst, 0);
    struct operand count = low_word(s, argument(s, inst, 1, 0));
    int64_t direction = opcode_of(inst) == LLVMShl ? -1 : 1;
    bool is_signed = opcode_of(inst) == LLVMAShr;

    if (count.kind != OPERAND_REGISTER)
        return window(s, x, direction * (int64_t)count.value, is_signed, shape_of(s, LLVMTypeOf(inst)));
    for (int64_t step = 1; step < LLVMGetIntTypeWidth(LLVMTypeOf(inst)); step *= 2) {
        struct operand applies =
            compare(s, "ne", 'u', with_constant(s, "and_b", count, step), constant(32, 0));
        struct value moved = window(s, x, direction * step, is_signed, shape_of(s, LLVMTypeOf(inst)));
        for (unsigned i = 0; i < x.count; i++)
            moved.scalars[i] = held_in(x.scalars[i], choose(s, applies, in_register(s, moved.scalars[i]),
                                                            in_register(s, x.scalars[i])));
        x = moved;
    }
    return x;
}

/* The highest parts that differ decide. */
static struct value select_compare(struct selector *s, LLVMValueRef inst)
{
    struct value a = operand_parts(s, inst, 0), b = operand_parts(s, inst, 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(inst);
    struct operand verdict = {0};

    for (unsigned i = 0; i < a.count; i++) {
        bool is_signed = predicate >= LLVMIntSGT && i + 1 == a.count;
        struct operand x = extended(s, a.scalars[i], is_signed), y = extended(s, b.scalars[i], is_signed);
        struct operand here = compare(s, condition_name(predicate), is_signed ? 's' : 'u', x, y);
        verdict = i ? choose(s, compare(s, "eq", 'u', x, y), verdict, here) : here;
    }
    return single(s, integer(s, verdict, 1));
}

static struct value select_bitwise(struct selector *s, LLVMValueRef inst, struct value result)
{
    for (unsigned i = 0; i < result.count; i++) {
        struct operand a = any_extended(s, argument(s, inst, 0, i)),
                       b = any_extended(s, argument(s, inst, 1, i));
        result.scalars[i] =
            integer(s, binary(s, wrapping_opcodes[opcode_of(inst)], a, b), result.scalars[i].bits);
    }
    return result;
}

/* A sum, difference or product of two parts each. */
static struct value select_arithmetic(struct selector *s, LLVMValueRef inst, struct value result)
{
    const char *opcode = wrapping_opcodes[opcode_of(inst)];
    struct operand a[2], b[2], high;

    for (unsigned i = 0; i < 2; i++) {
        a[i] = resize_integer(s, argument(s, inst, 0, i), 64, false).operand;
        b[i] = resize_integer(s, argument(s, inst, 1, i), 64, false).operand;
    }
    if (opcode_of(inst) == LLVMMul) {
        high = binary(s, "add_u", binary(s, opcode, a[0], b[1]), binary(s, opcode, a[1], b[0]));
        high = binary(s, "add_u", high, binary(s, "mulhi_u", a[0], b[0]));
    } else {
        struct operand carry = binary(s, opcode_of(inst) == LLVMAdd ? "carry_u" : "borrow_u", a[0], b[0]);
        high = binary(s, opcode, binary(s, opcode, a[1], b[1]), carry);
    }
    result.scalars[0] = integer(s, binary(s, opcode, a[0], b[0]), 64);
    result.scalars[1] = integer(s, high, result.scalars[1].bits);
    return result;
}

struct value select_wide(struct selector *s, LLVMValueRef operation)
{
    struct value result = shape_of(s, LLVMTypeOf(operation));

    switch (is_vector(LLVMTypeOf(operation)) ? LLVMShuffleVector : opcode_of(operation)) {
    case LLVMTrunc:
    case LLVMZExt: return window(s, operand_parts(s, operation, 0), 0, false, result);
    case LLVMSExt: return window(s, operand_parts(s, operation, 0), 0, true, result);
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr: return select_shift(s, operation);
    case LLVMICmp: return select_compare(s, operation);
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor: return select_bitwise(s, operation, result);
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
        if (result.count == 2)
            return select_arithmetic(s, operation, result);
        break;
    default: break;
    }
    refuse(s, "this operation is not supported on integers of more than 64 bits; 'long' has 64");
    return result;
}
