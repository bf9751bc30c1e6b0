/* Integer arithmetic. Narrow types compute in 32 bits, and a 64-bit operation whose result is really an
 * extended 32-bit value is emitted as that, since a 64-bit lane costs twice as much. */
#include "hlc/select.h"
#include "hsail/abi.h"

const char *const wrapping_opcodes[] = {
    [LLVMAdd] = "add_u", [LLVMSub] = "sub_u", [LLVMMul] = "mul_u", [LLVMShl] = "shl_u",
    [LLVMAnd] = "and_b", [LLVMOr] = "or_b",   [LLVMXor] = "xor_b",
};

static bool is_constant(struct scalar x)
{
    return x.operand.kind == OPERAND_INTEGER;
}

static struct scalar widened(struct selector *s, struct operand low, bool is_signed)
{
    struct scalar x = integer(s, resized(s, low, 64, is_signed), 64);
    x.low = low;
    x.is_sign_extended |= is_signed;
    x.is_zero_extended |= !is_signed;
    return x;
}

struct scalar resize_integer(struct selector *s, struct scalar x, unsigned bits, bool is_signed)
{
    if (bits <= x.bits)
        return bit_field(s, (struct value){&x, 1}, 0, bits);

    struct operand operand = extended(s, x, is_signed);
    struct scalar result = bits == 64 && x.bits <= 32
                               ? widened(s, operand, is_signed)
                               : integer(s, resized(s, operand, bits, is_signed), bits);
    if (bits < 64 || x.bits < 32) {
        result.is_zero_extended = !is_signed;
        result.is_sign_extended = true;
    }
    return result;
}

static unsigned no_wrap_hints(LLVMValueRef operation)
{
    if (!LLVMIsAInstruction(operation))
        return 0;
    switch (opcode_of(operation)) {
    case LLVMOr: return LLVMGetIsDisjoint(operation) ? HINT_NO_SIGNED_WRAP | HINT_NO_UNSIGNED_WRAP : 0;
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
        return (LLVMGetNSW(operation) ? HINT_NO_SIGNED_WRAP : 0) |
               (LLVMGetNUW(operation) ? HINT_NO_UNSIGNED_WRAP : 0);
    default: return 0;
    }
}

/* A value that is not negative may be extended either way: take the one that its no-wrap hint serves. */
static struct scalar select_zero_extend(struct selector *s, LLVMValueRef inst, unsigned lane, unsigned bits)
{
    struct scalar x = argument(s, inst, 0, lane);
    if (x.bits != 32 || bits != 64 || !LLVMGetNNeg(inst))
        return resize_integer(s, x, bits, false);

    LLVMValueRef source = LLVMGetOperand(inst, 0);
    bool is_signed = !LLVMIsACallInst(source) && no_wrap_hints(source) != HINT_NO_UNSIGNED_WRAP;
    struct scalar result = widened(s, x.operand, is_signed);
    result.is_sign_extended = result.is_zero_extended = true;
    return result;
}

/* Notes either half of a 64-bit result that 32-bit arithmetic can give. */
static void note_halves(struct selector *s, struct scalar *result, LLVMOpcode opcode, struct scalar a,
                        struct scalar b)
{
    const char *name = wrapping_opcodes[opcode];

    if (opcode == LLVMShl && is_constant(b) && b.operand.value < 32) {
        result->low = shifted(s, name, low_word(s, a), (unsigned)b.operand.value);
    } else if (opcode == LLVMShl && is_constant(b)) {
        result->high = shifted(s, name, low_word(s, a), b.operand.value & 31);
    } else if (opcode == LLVMMul && (a.high.kind || b.high.kind)) {
        result->high = binary(s, name, low_word(s, a.high.kind ? b : a), a.high.kind ? a.high : b.high);
    } else if (opcode != LLVMShl && a.high.kind && b.high.kind) {
        result->high = binary(s, name, a.high, b.high);
    } else if (opcode != LLVMShl && (a.low.kind || b.low.kind)) {
        result->low = binary(s, name, low_word(s, a), low_word(s, b));
    }
}

static struct scalar shifted_left(struct selector *s, struct scalar x, unsigned count)
{
    if (!count)
        return x;
    struct scalar result = integer(s, shifted(s, "shl_u", x.operand, count), 64);
    note_halves(s, &result, LLVMShl, x, integer(s, constant(64, count), 64));
    return result;
}

/* LLVM writes a zero extension of a truncation, even a scaled one, as a mask. */
static bool select_masked_word(struct selector *s, LLVMValueRef inst, unsigned lane, struct scalar *result)
{
    struct scalar a = argument(s, inst, 0, lane), b = argument(s, inst, 1, lane);
    LLVMValueRef source = LLVMGetOperand(inst, 0);

    if (a.is_zero_extended || b.is_zero_extended) {
        bool keeps_all = is_constant(b) && b.operand.value == UINT32_MAX;
        *result = widened(s, keeps_all ? low_word(s, a) : binary(s, "and_b", low_word(s, a), low_word(s, b)),
                          false);
        return true;
    }
    if (!is_constant(b) || opcode_of(source) != LLVMShl)
        return false;
    struct scalar count = argument(s, source, 1, lane);
    if (!is_constant(count) || count.operand.value >= 32 ||
        b.operand.value != (uint64_t)UINT32_MAX << count.operand.value)
        return false;
    struct scalar word = widened(s, low_word(s, argument(s, source, 0, lane)), false);
    *result = shifted_left(s, word, (unsigned)count.operand.value);
    return true;
}

static struct scalar select_wrapping(struct selector *s, LLVMValueRef operation, unsigned lane)
{
    struct scalar a = argument(s, operation, 0, lane), b = argument(s, operation, 1, lane), result;
    LLVMOpcode opcode = opcode_of(operation);
    unsigned hints = no_wrap_hints(operation);
    bool is_bitwise = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;

    if (a.bits == 1 && is_bitwise)
        return integer(s, binary(s, wrapping_opcodes[opcode], a.operand, b.operand), 1);
    if (a.bits == 64 && opcode == LLVMAnd && select_masked_word(s, operation, lane, &result))
        return result;
    if (opcode == LLVMOr && hints && (a.bits == 32 || a.bits == 64))
        opcode = LLVMAdd;

    struct operand right = opcode != LLVMShl ? any_extended(s, b)
                           : b.bits < 32     ? extended(s, b, false)
                                             : low_word(s, b);
    struct operand operand = binary(s, wrapping_opcodes[opcode], any_extended(s, a), right);
    if (a.bits == 32)
        VEC_LAST(s->code.instructions).hints = hints;
    result = integer(s, operand, a.bits);
    if (a.bits == 64)
        note_halves(s, &result, opcode, a, b);
    return result;
}

/* The high word of a product of two 32-bit numbers, or no operand. */
static struct operand high_product(struct selector *s, LLVMValueRef product, unsigned lane)
{
    if (opcode_of(product) != LLVMMul)
        return (struct operand){0};
    struct scalar a = argument(s, product, 0, lane), b = argument(s, product, 1, lane);
    if (a.is_zero_extended && b.is_zero_extended)
        return binary(s, "mulhi_u", a.low, b.low);
    return a.is_sign_extended && b.is_sign_extended ? binary(s, "mulhi_s", a.low, b.low)
                                                    : (struct operand){0};
}

static struct scalar select_shift_right(struct selector *s, LLVMValueRef inst, unsigned lane, bool is_signed)
{
    struct scalar a = argument(s, inst, 0, lane), b = argument(s, inst, 1, lane);
    const char *name = is_signed ? "shr_s" : "shr_u";

    if (a.bits == 64 && is_constant(b)) {
        unsigned count = b.operand.value & 63;
        struct operand high =
            a.high.kind || count < 32 ? a.high : high_product(s, LLVMGetOperand(inst, 0), lane);
        if (high.kind && count >= 32)
            return widened(s, shifted(s, name, high, count - 32), is_signed);
        if (high.kind) /* a sign extension of a truncation, as LLVM writes it */
            return shifted_left(s, widened(s, high, is_signed), 32 - count);
        if (count < 32 && (is_signed ? a.is_sign_extended : a.is_zero_extended))
            return widened(s, shifted(s, name, a.low, count), is_signed);
    }
    struct operand count = b.bits < 32 ? extended(s, b, false) : low_word(s, b);
    return integer(s, binary(s, name, extended(s, a, is_signed), count), a.bits);
}

static struct scalar select_division(struct selector *s, LLVMValueRef inst, unsigned lane, const char *opcode,
                                     bool is_signed)
{
    struct scalar a = argument(s, inst, 0, lane), b = argument(s, inst, 1, lane);
    return integer(s, binary(s, opcode, extended(s, a, is_signed), extended(s, b, is_signed)), a.bits);
}

struct scalar select_integer(struct selector *s, LLVMValueRef operation, unsigned lane)
{
    unsigned bits = LLVMGetIntTypeWidth(element_type(LLVMTypeOf(operation)));

    switch (opcode_of(operation)) {
    case LLVMTrunc:
    case LLVMSExt: return resize_integer(s, argument(s, operation, 0, lane), bits, true);
    case LLVMZExt: return select_zero_extend(s, operation, lane, bits);
    case LLVMLShr: return select_shift_right(s, operation, lane, false);
    case LLVMAShr: return select_shift_right(s, operation, lane, true);
    case LLVMUDiv: return select_division(s, operation, lane, "div_u", false);
    case LLVMURem: return select_division(s, operation, lane, "rem_u", false);
    case LLVMSDiv: return select_division(s, operation, lane, "div_s", true);
    case LLVMSRem: return select_division(s, operation, lane, "rem_s", true);
    default: return select_wrapping(s, operation, lane);
    }
}

static struct scalar address_as_integer(struct selector *s, LLVMValueRef inst, unsigned index, unsigned lane)
{
    struct scalar p = argument(s, inst, index, lane), other = argument(s, inst, !index, lane);

    if (LLVMIsNull(LLVMGetOperand(inst, index)))
        p = null_pointer(s, other.segment);
    else if (p.segment != other.segment && !LLVMIsNull(LLVMGetOperand(inst, !index)))
        p = pointer_in(s, p, SEGMENT_FLAT);
    return integer(s, pointer_address(s, p), p.bits);
}

const char *condition_name(LLVMIntPredicate predicate)
{
    static const char *const conditions[] = {"eq", "ne", "gt", "ge", "lt", "le", "gt", "ge", "lt", "le"};
    return conditions[predicate - LLVMIntEQ];
}

struct scalar select_integer_compare(struct selector *s, LLVMValueRef inst, unsigned lane)
{
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(inst);
    const char *condition = condition_name(predicate);
    struct scalar a = argument(s, inst, 0, lane), b = argument(s, inst, 1, lane);
    bool is_signed = predicate >= LLVMIntSGT;

    if (a.segment) {
        a = address_as_integer(s, inst, 0, lane);
        b = address_as_integer(s, inst, 1, lane);
        /* A loop may step to just before the variable at address 0, and these segments are small. */
        is_signed = a.bits == 32;
    }
    if (a.bits == 64 && a.is_sign_extended && b.is_sign_extended)
        return integer(s, compare(s, condition, is_signed ? 's' : 'u', a.low, b.low), 1);
    if (a.bits == 64 && a.is_zero_extended && b.is_zero_extended)
        return integer(s, compare(s, condition, 'u', a.low, b.low), 1);
    if (a.bits == 64 && a.high.kind && b.high.kind)
        return integer(s, compare(s, condition, is_signed ? 's' : 'u', a.high, b.high), 1);
    return integer(
        s, compare(s, condition, is_signed ? 's' : 'u', extended(s, a, is_signed), extended(s, b, is_signed)),
        1);
}
