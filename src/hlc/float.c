/* Floating-point arithmetic, comparisons and conversions. */
#include "hlc/select.h"

static struct scalar select_compare(struct selector *s, LLVMValueRef inst, unsigned lane)
{
    static const char *const conditions[] = {
        [LLVMRealOEQ] = "eq",  [LLVMRealOGT] = "gt",  [LLVMRealOGE] = "ge",           [LLVMRealOLT] = "lt",
        [LLVMRealOLE] = "le",  [LLVMRealONE] = "ne",  [LLVMRealORD] = "num",          [LLVMRealUNO] = "nan",
        [LLVMRealUEQ] = "equ", [LLVMRealUGT] = "gtu", [LLVMRealUGE] = "geu",          [LLVMRealULT] = "ltu",
        [LLVMRealULE] = "leu", [LLVMRealUNE] = "neu", [LLVMRealPredicateTrue] = NULL,
    };
    LLVMRealPredicate predicate = LLVMGetFCmpPredicate(inst);
    struct scalar a = argument(s, inst, 0, lane), b = argument(s, inst, 1, lane);

    if (!conditions[predicate])
        return integer(s, constant(1, predicate == LLVMRealPredicateTrue), 1);
    return integer(
        s, EMIT(s, 1, TEXT(s, "cmp_%s_b1_f%u", conditions[predicate], a.bits), a.operand, b.operand), 1);
}

/* Vector units convert signed 32-bit integers best, so that type stands in wherever it can. */
static struct scalar from_integer(struct selector *s, LLVMValueRef inst, struct scalar x, unsigned bits)
{
    bool is_signed = opcode_of(inst) == LLVMSIToFP;
    bool fits = x.bits == 64 && (x.is_zero_extended || (is_signed && x.is_sign_extended));
    struct operand source = fits ? x.low : extended(s, x, is_signed);

    if (fits)
        is_signed = is_signed && x.is_sign_extended;
    else if (!is_signed)
        is_signed = x.bits < source.bits || LLVMGetNNeg(inst);
    return floating(EMIT(s, bits, TEXT(s, "cvt_f%u_%c%u", bits, is_signed ? 's' : 'u', source.bits), source),
                    bits);
}

static struct scalar to_integer(struct selector *s, struct scalar x, unsigned bits, bool is_signed)
{
    unsigned whole = bits <= 32 ? 32 : 64;
    const char *opcode = TEXT(s, "cvt_%c%u_f%u", is_signed || bits < whole ? 's' : 'u', whole, x.bits);
    return integer(s, EMIT(s, whole, opcode, x.operand), bits);
}

struct scalar select_float(struct selector *s, LLVMValueRef inst, unsigned lane)
{
    static const char *const arithmetic[] = {
        [LLVMFAdd] = "add", [LLVMFSub] = "sub", [LLVMFMul] = "mul", [LLVMFDiv] = "div"};
    unsigned bits = (unsigned)LLVMSizeOfTypeInBits(s->layout, element_type(LLVMTypeOf(inst)));
    struct scalar a = argument(s, inst, 0, lane);

    switch (opcode_of(inst)) {
    case LLVMFCmp: return select_compare(s, inst, lane);
    case LLVMSIToFP:
    case LLVMUIToFP: return from_integer(s, inst, a, bits);
    case LLVMFPToSI: return to_integer(s, a, bits, true);
    case LLVMFPToUI: return to_integer(s, a, bits, false);
    case LLVMFPExt:
    case LLVMFPTrunc: return floating(EMIT(s, bits, TEXT(s, "cvt_f%u_f%u", bits, a.bits), a.operand), bits);
    case LLVMFNeg: return floating(EMIT(s, bits, TEXT(s, "neg_f%u", bits), a.operand), bits);
    default: break;
    }
    const char *opcode = TEXT(s, "%s_f%u", arithmetic[opcode_of(inst)], bits);
    return floating(EMIT(s, bits, opcode, a.operand, argument(s, inst, 1, lane).operand), bits);
}
