/* Scalars, and the small steps that every part of instruction selection takes. */
#include "hlc/select.h"

#include <assert.h>

enum { MAX_SCALARS = 1 << 16 };

struct operand constant(unsigned bits, uint64_t value)
{
    bits = bits == 1 ? 1 : bits <= 32 ? 32 : 64;
    return (struct operand){OPERAND_INTEGER, bits, value & low_bits(bits)};
}

struct operand emit_opcode(struct selector *s, unsigned bits, const char *opcode,
                           const struct operand *sources, size_t count)
{
    struct operand operands[MAX_OPERANDS] = {code_register(&s->code, bits)};

    assert(count < MAX_OPERANDS);
    for (size_t i = 0; i < count; i++)
        operands[i + 1] = sources[i];
    code_append(&s->code, TEXT(s, "%s #%.*s", opcode, (int)count * 3, ", #, #, #, #, #"), 1, operands);
    return operands[0];
}

struct operand unary(struct selector *s, const char *opcode, struct operand a)
{
    return EMIT(s, a.bits, TEXT(s, "%s%u", opcode, a.bits), a);
}

struct operand binary(struct selector *s, const char *opcode, struct operand a, struct operand b)
{
    return EMIT(s, a.bits, TEXT(s, "%s%u", opcode, a.bits), a, b);
}

struct operand with_constant(struct selector *s, const char *opcode, struct operand a, uint64_t b)
{
    return binary(s, opcode, a, constant(a.bits, b));
}

struct operand shifted(struct selector *s, const char *opcode, struct operand a, unsigned count)
{
    return count ? binary(s, opcode, a, constant(32, count)) : a;
}

struct operand compare(struct selector *s, const char *condition, char type, struct operand a,
                       struct operand b)
{
    return EMIT(s, 1, TEXT(s, "cmp_%s_b1_%c%u", condition, type, a.bits), a, b);
}

/* Instructions of the types b32 and b64 take a float constant only of their own width. */
static struct operand as_bits(struct operand operand)
{
    return operand.kind == OPERAND_FLOAT && operand.bits == 16 ? constant(32, operand.value) : operand;
}

struct operand choose(struct selector *s, struct operand condition, struct operand a, struct operand b)
{
    a = as_bits(a);
    return EMIT(s, a.bits, TEXT(s, "cmov_b%u", a.bits), condition, a, as_bits(b));
}

struct operand resized(struct selector *s, struct operand a, unsigned bits, bool is_signed)
{
    bits = bits <= 32 ? 32 : 64;
    if (a.bits == bits)
        return a;
    if (a.kind != OPERAND_REGISTER)
        return constant(bits, is_signed ? (uint64_t)sign_extend(a.value, a.bits) : a.value);
    return EMIT(s, bits, bits == 32 ? "cvt_u32_u64" : is_signed ? "cvt_s64_s32" : "cvt_u64_u32", a);
}

struct scalar integer(struct selector *s, struct operand operand, unsigned bits)
{
    if (operand.kind != OPERAND_REGISTER) {
        uint64_t value = operand.value & low_bits(bits);
        struct scalar x = {.operand = constant(bits, value), .bits = bits};
        if (bits == 64) {
            x.low = constant(32, value);
            x.high = x.low.value ? x.high : constant(32, value >> 32);
            x.is_zero_extended = value <= UINT32_MAX;
            x.is_sign_extended = sign_extend(value, 32) == (int64_t)value;
        }
        return x;
    }
    if (bits == 1 && operand.bits != 1)
        operand = compare(s, "ne", 'u', with_constant(s, "and_b", operand, 1), constant(operand.bits, 0));
    return (struct scalar){.operand = bits == 1 ? operand : resized(s, operand, bits, false), .bits = bits};
}

struct scalar floating(struct operand operand, unsigned bits)
{
    if (operand.kind != OPERAND_REGISTER)
        operand = (struct operand){OPERAND_FLOAT, bits, operand.value & low_bits(bits)};
    return (struct scalar){.operand = operand, .bits = bits, .is_float = true};
}

struct operand extended(struct selector *s, struct scalar x, bool is_signed)
{
    struct operand a = x.operand;

    if (a.kind != OPERAND_REGISTER)
        return constant(MAX(x.bits, 32), is_signed ? (uint64_t)sign_extend(a.value, x.bits) : a.value);
    if (x.bits == 1)
        return choose(s, a, constant(32, is_signed ? UINT32_MAX : 1), constant(32, 0));
    if (x.bits == a.bits || (is_signed ? x.is_sign_extended : x.is_zero_extended))
        return a;
    if (x.shift + x.bits == a.bits)
        return shifted(s, is_signed ? "shr_s" : "shr_u", a, x.shift);
    if (!x.shift && !is_signed)
        return with_constant(s, "and_b", a, low_bits(x.bits));
    return EMIT(s, a.bits, TEXT(s, "bitextract_%c%u", is_signed ? 's' : 'u', a.bits), a,
                constant(32, x.shift), constant(32, x.bits));
}

struct operand any_extended(struct selector *s, struct scalar x)
{
    if (x.operand.kind != OPERAND_REGISTER || x.bits == 1)
        return extended(s, x, false);
    return shifted(s, "shr_u", x.operand, x.shift);
}

struct operand low_word(struct selector *s, struct scalar x)
{
    return x.low.kind ? x.low : resized(s, any_extended(s, x), 32, false);
}

struct operand in_register(struct selector *s, struct scalar x)
{
    if (x.segment)
        return pointer_address(s, x);
    return x.shift ? any_extended(s, x) : as_bits(x.operand);
}

struct scalar held_in(struct scalar shape, struct operand operand)
{
    return (struct scalar){
        .operand = operand, .bits = shape.bits, .is_float = shape.is_float, .segment = shape.segment};
}

/* The field lies within x. */
static struct scalar field_of(struct selector *s, struct scalar x, unsigned offset, unsigned bits)
{
    if (bits == x.bits && !x.is_float)
        return x;
    if (x.operand.kind != OPERAND_REGISTER)
        return integer(s, constant(64, x.operand.value >> offset), bits);
    if (x.bits > 32 && offset + bits <= 32)
        x = integer(s, low_word(s, x), 32);
    if (bits == 1 || (x.bits > 32 && bits <= 32))
        return integer(s, shifted(s, "shr_u", x.operand, x.shift + offset), bits);
    return (struct scalar){.operand = x.operand, .bits = bits, .shift = x.shift + offset};
}

struct scalar bit_field(struct selector *s, struct value value, int64_t offset, unsigned bits)
{
    struct operand sum = {0};
    int64_t start = 0;

    for (unsigned i = 0; i < value.count && start < offset + bits; i++) {
        struct scalar x = value.scalars[i];
        if (x.segment)
            x = pointer_to_integer(s, x);
        int64_t from = MAX(start, offset), to = MIN(start + x.bits, offset + bits);
        if (from < to) {
            struct scalar part = field_of(s, x, (unsigned)(from - start), (unsigned)(to - from));
            if (part.bits == bits)
                return part;
            struct operand piece = to == offset + bits ? any_extended(s, part) : extended(s, part, false);
            piece = shifted(s, "shl_u", resized(s, piece, bits, false), (unsigned)(from - offset));
            sum = sum.kind ? binary(s, "or_b", sum, piece) : piece;
        }
        start += x.bits;
    }
    return integer(s, sum.kind ? sum : constant(bits, 0), bits);
}

static unsigned member_count(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind: return LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind: return (unsigned)MIN(LLVMGetArrayLength2(type), MAX_SCALARS);
    case LLVMVectorTypeKind: return LLVMGetVectorSize(type);
    default: return 0;
    }
}

typedef VEC(struct scalar) scalar_list;

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the type */
static void append_shape(struct selector *s, scalar_list *list, LLVMTypeRef type)
{
    struct arena *arena = &s->hlc->arena;
    LLVMTypeKind kind = LLVMGetTypeKind(type);

    for (unsigned i = 0; i < member_count(type); i++)
        append_shape(s, list,
                     kind == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, i)
                                                : LLVMGetElementType(type));
    if (kind == LLVMPointerTypeKind)
        VEC_PUSH(arena, *list, pointer(default_segment(s, type), (struct operand){0}));
    if (kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind)
        VEC_PUSH(arena, *list, floating(constant(64, 0), (unsigned)LLVMSizeOfTypeInBits(s->layout, type)));
    if (kind == LLVMIntegerTypeKind)
        for (unsigned done = 0; done < LLVMGetIntTypeWidth(type); done += 64)
            VEC_PUSH(arena, *list, integer(s, constant(64, 0), MIN(LLVMGetIntTypeWidth(type) - done, 64)));
}

struct value shape_of(struct selector *s, LLVMTypeRef type)
{
    scalar_list list = {ARENA_NEW(&s->hlc->arena, struct scalar), 0, 1};
    append_shape(s, &list, type);
    return (struct value){list.items, list.count};
}

struct value single(struct selector *s, struct scalar scalar)
{
    return (struct value){arena_copy(&s->hlc->arena, &scalar, sizeof scalar), 1};
}

struct value reinterpret(struct selector *s, struct value value, LLVMTypeRef type)
{
    struct value result = shape_of(s, type);
    int64_t offset = 0;

    for (struct scalar *x = result.scalars; x < result.scalars + result.count; x++) {
        struct scalar field = bit_field(s, value, offset, x->segment ? 64 : x->bits);
        offset += field.bits;
        if (x->segment)
            *x = integer_to_pointer(s, field, x->segment);
        else
            *x = x->is_float ? floating(any_extended(s, field), x->bits) : field;
    }
    return result;
}

uint64_t number_bits(struct hlc *hlc, LLVMValueRef number, unsigned part)
{
    unsigned bits = (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(hlc->module), LLVMTypeOf(number));
    LLVMTypeRef type = LLVMIntTypeInContext(hlc->context, bits);

    number = LLVMConstBitCast(number, type);
    if (bits > 64) /* the builder folds this, and inserts nothing */
        number =
            LLVMConstTrunc(LLVMBuildLShr(hlc->builder, number, LLVMConstInt(type, part * 64ULL, false), ""),
                           LLVMInt64TypeInContext(hlc->context));
    return LLVMConstIntGetZExtValue(number);
}

static struct value variable_address(struct selector *s, LLVMValueRef variable)
{
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == SPACE_LOCAL) {
        struct value address =
            single(s, declare_variable(s, variable, LLVMGlobalGetValueType(variable), SEGMENT_GROUP));
        map_put(&s->hlc->arena, &s->values, variable, arena_copy(&s->hlc->arena, &address, sizeof address));
        return address;
    }
    struct scalar p = pointer(SEGMENT_GLOBAL, (struct operand){0});
    p.symbol = map_get(s->symbols, variable);
    p.is_const = LLVMIsGlobalConstant(variable);
    if (p.symbol)
        p.symbol_size = MAX(LLVMABISizeOfType(s->layout, LLVMGlobalGetValueType(variable)), 1);
    else
        refuse(s, "variable '%s' is declared but never defined", name_of(variable));
    return single(s, p);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the constant */
struct value value_of(struct selector *s, LLVMValueRef value)
{
    const struct value *known = map_get(&s->values, value);
    if (known)
        return *known;
    if (LLVMIsAGlobalVariable(value))
        return variable_address(s, value);
    if (LLVMIsAConstantExpr(value))
        return select_operation(s, value);

    assert(LLVMIsAConstant(value));
    struct value result = shape_of(s, LLVMTypeOf(value));
    if (LLVMIsAGlobalValue(value) || LLVMIsABlockAddress(value))
        refuse(s, "the address of a function or label cannot be taken");
    for (unsigned i = 0, filled = 0; i < member_count(LLVMTypeOf(value)); i++) {
        struct value member = value_of(s, LLVMGetAggregateElement(value, i));
        for (unsigned j = 0; j < member.count; j++)
            result.scalars[filled++] = member.scalars[j];
    }
    if (LLVMIsAConstantPointerNull(value))
        result.scalars[0] = null_pointer(s, result.scalars[0].segment);
    if (LLVMIsAConstantFP(value))
        result.scalars[0] = floating(constant(64, number_bits(s->hlc, value, 0)), result.scalars[0].bits);
    for (unsigned i = 0; LLVMIsAConstantInt(value) && i < result.count; i++)
        result.scalars[i] = integer(s, constant(64, number_bits(s->hlc, value, i)), result.scalars[i].bits);
    return result; /* what is undefined stays zero */
}

/* A scalar operand of a vector operation is the same in every lane. */
struct scalar argument(struct selector *s, LLVMValueRef operation, unsigned index, unsigned lane)
{
    struct value value = value_of(s, LLVMGetOperand(operation, index));
    return value.scalars[value.count == 1 ? 0 : lane];
}
