/* Addresses. Group and private ones have 32 bits, and a null that only the finalizer knows. As an
 * integer or in memory a pointer has 64 bits and null is 0, so there those two also have bit 32 set. */
#include "hlc/select.h"

#include <inttypes.h>

#define NOT_NULL (UINT64_C(1) << 32)

const char *segment_suffix(enum segment segment)
{
    static const char *const suffixes[] = {
        [SEGMENT_PRIVATE] = "_private", [SEGMENT_GROUP] = "_group", [SEGMENT_GLOBAL] = "_global",
        [SEGMENT_KERNARG] = "_kernarg", [SEGMENT_ARG] = "_arg",     [SEGMENT_FLAT] = "",
    };
    return suffixes[segment];
}

struct scalar pointer(enum segment segment, struct operand address)
{
    struct scalar p = {.segment = segment,
                       .bits = segment == SEGMENT_PRIVATE || segment == SEGMENT_GROUP ? 32 : 64};
    if (address.kind == OPERAND_REGISTER)
        p.operand = address;
    else
        p.offset = address.value;
    return p;
}

struct scalar null_pointer(struct selector *s, enum segment segment)
{
    struct scalar zero = pointer(segment, constant(64, 0));
    if (zero.bits == 64)
        return zero;
    return pointer(segment, emit_opcode(s, 32, TEXT(s, "nullptr%s_u32", segment_suffix(segment)), NULL, 0));
}

struct instruction *emit_access(struct selector *s, const char *prefix, struct scalar p, const char *suffix,
                                unsigned result_count, const struct operand *operands)
{
    struct operand all[MAX_OPERANDS];
    unsigned count = 0;
    int64_t offset = sign_extend(p.offset, p.bits);
    const char *rest = "";

    if (p.operand.kind)
        rest = offset ? TEXT(s, "[#%+" PRId64 "]", offset) : "[#]";
    else if (offset || !p.symbol)
        rest = TEXT(s, "[%" PRIu64 "]", p.offset & low_bits(p.bits));

    for (const char *c = prefix; *c; c++)
        if (*c == '#')
            all[count++] = *operands++;
    if (p.operand.kind)
        all[count++] = p.operand;
    for (const char *c = suffix; *c; c++)
        if (*c == '#')
            all[count++] = *operands++;
    const char *symbol = p.symbol ? TEXT(s, "[%s]", p.symbol) : "";
    return code_append(&s->code, TEXT(s, "%s%s%s%s", prefix, symbol, rest, suffix), result_count, all);
}

struct operand pointer_address(struct selector *s, struct scalar p)
{
    if (p.symbol) {
        struct operand result = code_register(&s->code, p.bits);
        emit_access(s, TEXT(s, "lda%s_u%u #, ", segment_suffix(p.segment), p.bits), p, "", 1, &result);
        return result;
    }
    if (!p.operand.kind)
        return constant(p.bits, p.offset);
    return p.offset ? with_constant(s, "add_u", p.operand, p.offset) : p.operand;
}

struct scalar pointer_in(struct selector *s, struct scalar p, enum segment segment)
{
    if (p.segment == segment)
        return p;

    struct operand address = pointer_address(s, p);
    if (p.bits == 32)
        address = EMIT(s, 64, TEXT(s, "stof%s_u64_u32", segment_suffix(p.segment)), address);
    if (pointer(segment, address).bits == 32)
        address = EMIT(s, 32, TEXT(s, "ftos%s_u32_u64", segment_suffix(segment)), address);
    return pointer(segment, address);
}

struct scalar pointer_to_integer(struct selector *s, struct scalar p)
{
    struct operand address = pointer_address(s, p);
    if (p.bits == 64)
        return integer(s, address, 64);

    struct operand wide = with_constant(s, "add_u", resized(s, address, 64, false), NOT_NULL);
    if (!p.symbol) {
        struct operand is_null = compare(s, "eq", 'u', address, null_pointer(s, p.segment).operand);
        return integer(s, choose(s, is_null, constant(64, 0), wide), 64);
    }
    struct scalar x = integer(s, wide, 64);
    x.low = address;
    return x;
}

struct scalar integer_to_pointer(struct selector *s, struct scalar x, enum segment segment)
{
    x = resize_integer(s, x, 64, false);
    struct scalar p = pointer(segment, x.operand);
    if (p.bits == 64)
        return p;
    struct operand is_null = compare(s, "eq", 'u', x.operand, constant(64, 0));
    return pointer(segment, choose(s, is_null, null_pointer(s, segment).operand, low_word(s, x)));
}

static void add_scaled(struct selector *s, struct scalar *p, struct scalar index, uint64_t scale)
{
    struct operand term = resize_integer(s, index, p->bits, true).operand;

    if (term.kind != OPERAND_REGISTER || !scale) {
        p->offset += term.value * scale;
        return;
    }
    term = is_power_of_two(scale) ? shifted(s, "shl_u", term, log2_floor(scale))
                                  : with_constant(s, "mul_u", term, scale);
    p->operand = p->operand.kind ? binary(s, "add_u", p->operand, term) : term;
}

struct scalar select_element_address(struct selector *s, LLVMValueRef gep, unsigned lane)
{
    struct scalar p = argument(s, gep, 0, lane);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);

    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++) {
        struct scalar index = argument(s, gep, i, lane);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            p.offset += LLVMOffsetOfElement(s->layout, type, (unsigned)index.operand.value);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)index.operand.value);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        add_scaled(s, &p, index, LLVMABISizeOfType(s->layout, type));
    }
    return p;
}
