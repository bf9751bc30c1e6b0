/* Turns each printf into a function that writes one record, as docs/abi.md lays it out, with the
 * helpers of kernellib/printf.cl. */
#include "hlc/hlc.h"
#include "hsail/abi.h"

#include <math.h>
#include <string.h>

struct item {
    LLVMValueRef value;
    LLVMValueRef length; /* of a string; NULL for anything else */
};

/* The letter of the conversion that takes the argument at `index`, the format being at 0. */
static char conversion_letter(const char *format, unsigned index)
{
    while ((format = strchr(format, '%'))) {
        size_t length = strspn(++format, "-+ #.*0123456789vhlztj");
        for (size_t i = 0; i < length; i++)
            if (format[i] == '*' && --index == 0)
                return '*';
        format += length;
        if (!*format || (*format != '%' && --index == 0))
            return *format;
        format++;
    }
    return 0;
}

static bool is_string(struct hlc *hlc, LLVMValueRef call, unsigned index)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, index));
    const char *format = string_at(hlc, LLVMGetOperand(call, 0));

    if (!is_pointer(type) || LLVMGetPointerAddressSpace(type) != SPACE_CONSTANT)
        return false;
    return index == 0 || !format || conversion_letter(format, index) == 's';
}

static uint64_t element_size(struct hlc *hlc, LLVMTypeRef type)
{
    return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(hlc->module), element_type(type));
}

/* With its tag. */
static LLVMValueRef item_size(struct hlc *hlc, struct item item)
{
    LLVMTypeRef type = LLVMTypeOf(item.value);
    LLVMValueRef size =
        item.length ? item.length : const_u32(hlc, element_size(hlc, type) * lane_count(type));
    return LLVMBuildAnd(hlc->builder, LLVMBuildAdd(hlc->builder, size, const_u32(hlc, 4 + 3), ""),
                        const_u32(hlc, ~3U), "");
}

static LLVMValueRef advance(struct hlc *hlc, LLVMValueRef place, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(hlc->builder, LLVMInt8TypeInContext(hlc->context), place, &bytes, 1, "");
}

static void write_item(struct hlc *hlc, LLVMValueRef place, struct item item)
{
    LLVMBuilderRef builder = hlc->builder;
    LLVMTypeRef type = LLVMTypeOf(item.value);
    LLVMTypeKind kind = LLVMGetTypeKind(element_type(type));
    LLVMValueRef contents = advance(hlc, place, const_u32(hlc, 4));

    if (item.length) {
        LLVMValueRef count = LLVMBuildShl(builder, item.length, const_u32(hlc, 8), "");
        LLVMBuildStore(builder, LLVMBuildOr(builder, count, const_u32(hlc, PRINTF_STRING | 1 << 4), ""),
                       place);
        build_call(hlc, "__halyard_printf_copy", LLVMVoidTypeInContext(hlc->context),
                   (LLVMValueRef[]){contents, item.value, item.length}, 3);
        return;
    }
    unsigned tag = kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind ? PRINTF_INTEGER : PRINTF_FLOAT;
    LLVMBuildStore(builder, const_u32(hlc, tag | element_size(hlc, type) << 4 | lane_count(type) << 8),
                   place);
    LLVMSetAlignment(LLVMBuildStore(builder, item.value, contents), 4);
}

static void define_writer(struct hlc *hlc, LLVMValueRef writer, LLVMValueRef call)
{
    unsigned count = LLVMCountParams(writer);
    struct item *items = ARENA_ARRAY(&hlc->arena, struct item, count);
    LLVMValueRef size = const_u32(hlc, 0);

    build_in_new_block(hlc, writer);
    for (unsigned i = 0; i < count; i++) {
        const char *known = string_at(hlc, LLVMGetOperand(call, i));
        items[i].value = LLVMGetParam(writer, i);
        if (is_string(hlc, call, i))
            items[i].length =
                known ? const_u32(hlc, strlen(known))
                      : build_call(hlc, "__halyard_printf_length", LLVMTypeOf(size), &items[i].value, 1);
        size = LLVMBuildAdd(hlc->builder, size, item_size(hlc, items[i]), "");
    }
    LLVMValueRef place = build_call(hlc, "__halyard_printf_reserve",
                                    LLVMPointerTypeInContext(hlc->context, SPACE_GLOBAL), &size, 1);
    LLVMBasicBlockRef full = LLVMAppendBasicBlockInContext(hlc->context, writer, "");
    LLVMBasicBlockRef fits = LLVMAppendBasicBlockInContext(hlc->context, writer, "");
    LLVMBuildCondBr(hlc->builder, LLVMBuildIsNull(hlc->builder, place, ""), full, fits);

    LLVMPositionBuilderAtEnd(hlc->builder, full);
    LLVMBuildRet(hlc->builder, const_u32(hlc, UINT32_MAX));

    LLVMPositionBuilderAtEnd(hlc->builder, fits);
    for (unsigned i = 0; i < count; i++) {
        write_item(hlc, place, items[i]);
        place = advance(hlc, place, item_size(hlc, items[i]));
    }
    LLVMBuildRet(hlc->builder, const_u32(hlc, 0));
}

/* C promotes a float to a double, which a device may lack. A record holds either. */
static LLVMValueRef unpromoted(struct hlc *hlc, LLVMValueRef value)
{
    LLVMTypeRef single = LLVMFloatTypeInContext(hlc->context);
    if (LLVMIsAFPExtInst(value) && LLVMTypeOf(LLVMGetOperand(value, 0)) == single)
        return LLVMGetOperand(value, 0);
    if (!LLVMIsAConstantFP(value) || LLVMTypeOf(value) != LLVMDoubleTypeInContext(hlc->context))
        return value;
    LLVMBool is_inexact;
    double constant = LLVMConstRealGetDouble(value, &is_inexact);
    return (float)constant == constant || isnan(constant) ? LLVMConstReal(single, constant) : value;
}

static bool lower_call(struct hlc *hlc, LLVMValueRef call, unsigned number)
{
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef *args = ARENA_ARRAY(&hlc->arena, LLVMValueRef, count);

    for (unsigned i = 0; i < count; i++) {
        args[i] = unpromoted(hlc, LLVMGetOperand(call, i));
        if (LLVMGetCallSiteEnumAttribute(call, i + 1, attribute_kind("byval")) ||
            LLVMGetTypeKind(LLVMTypeOf(args[i])) == LLVMStructTypeKind)
            return diag_error(&hlc->diag, loc_of(hlc, call), "printf cannot print a struct or union");
    }
    build_before(hlc, call);
    LLVMValueRef lowered =
        build_call(hlc, arena_printf(&hlc->arena, "printf.%u", number), LLVMTypeOf(call), args, count);
    define_writer(hlc, callee_of(lowered), call);
    replace_instruction(call, lowered);
    return true;
}

bool lower_printf(struct hlc *hlc)
{
    LLVMValueRef function = LLVMGetNamedFunction(hlc->module, "printf");
    if (!function || !LLVMIsDeclaration(function) || !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        return true;
    for (unsigned number = 0; LLVMGetFirstUse(function); number++) {
        LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(function));
        if (callee_of(call) != function)
            return diag_error(&hlc->diag, (struct source_loc){hlc->options.name, 0, 0},
                              "printf may only be called");
        if (!lower_call(hlc, call, number))
            return false;
    }
    LLVMDeleteFunction(function);
    return true;
}
