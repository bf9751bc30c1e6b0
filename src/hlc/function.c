/* Separate compilation: the functions that a compiled object offers to others, and its calls to theirs.
 * docs/abi.md has the convention. Every value travels as the bytes that it has in memory, and the kernel's
 * hidden arguments follow, since a function cannot read the kernarg segment by name. */
#include "hlc/select.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char RESULT[] = "%result..0";

/* The same in every module, and different for different names. */
const char *linked_name(struct hlc *hlc, LLVMValueRef value)
{
    const char *name = name_of(value), *symbol = LLVMIsAFunction(value) ? "&function.." : "&variable..";

    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        symbol = arena_printf(&hlc->arena, isalnum(*c) || *c == '_' ? "%s%c" : "%s.%02x", symbol, *c);
    return symbol;
}

bool is_exported(const struct hlc *hlc, LLVMValueRef value)
{
    return map_get(&hlc->exports, value) != NULL;
}

/* The names of instructions and intrinsics have dots. */
bool is_imported(const struct hlc *hlc, LLVMValueRef value)
{
    return hlc->options.is_object && LLVMIsDeclaration(value) && LLVMGetFirstUse(value) &&
           !strchr(name_of(value), '.') && strcmp(name_of(value), STATIC_ERROR) != 0;
}

static void export_if_external(struct hlc *hlc, LLVMValueRef value)
{
    if (!LLVMIsDeclaration(value) && LLVMGetLinkage(value) == LLVMExternalLinkage)
        map_put(&hlc->arena, &hlc->exports, value, value);
}

void find_exports(struct hlc *hlc)
{
    FOR_EACH_FUNCTION (function, hlc->module)
        export_if_external(hlc, function);
    FOR_EACH_GLOBAL (variable, hlc->module)
        export_if_external(hlc, variable);
}

void copy_passed_structs(struct hlc *hlc, LLVMValueRef caller)
{
    FOR_EACH_INSTRUCTION (call, caller) {
        LLVMValueRef callee = callee_of(call);
        for (unsigned i = 0; callee && i < LLVMCountParams(callee); i++) {
            if (!by_value_type(callee, i))
                continue;
            LLVMValueRef copy = build_struct_copy(hlc, callee, i, LLVMGetOperand(call, i), call);
            LLVMSetOperand(call, i, copy);
        }
    }
}

static struct scalar in_arg(const char *symbol, uint64_t offset)
{
    struct scalar place = pointer(SEGMENT_ARG, constant(64, offset));
    place.symbol = symbol;
    return place;
}

static const char *formal_symbol(struct selector *s, unsigned index)
{
    return TEXT(s, "%%arg..%u", index);
}

static const char *arg_variable(struct selector *s, const char *symbol, LLVMTypeRef type)
{
    return TEXT(s, "align(%u) arg_u8 %s[%llu]", LLVMABIAlignmentOfType(s->layout, type), symbol,
                MAX(LLVMABISizeOfType(s->layout, type), 1));
}

static const char *hidden_variable(struct selector *s, const char *symbol, size_t index)
{
    return TEXT(s, "arg_u64 %s[%u]", symbol, hidden_args[index].word_count);
}

/* NULL if it returns nothing. */
static LLVMTypeRef result_type(LLVMValueRef function)
{
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    return LLVMGetTypeKind(type) == LLVMVoidTypeKind ? NULL : type;
}

void write_signature(struct selector *s, LLVMValueRef function, struct text *out)
{
    LLVMTypeRef result = result_type(function);

    text_printf(out, "prog function %s(%s)(", linked_name(s->hlc, function),
                result ? arg_variable(s, RESULT, result) : "");
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        text_printf(out, "\n    %s,",
                    arg_variable(s, formal_symbol(s, i), LLVMTypeOf(LLVMGetParam(function, i))));
    for (size_t i = 0; i < HIDDEN_ARG_COUNT; i++)
        text_printf(out, "\n    %s%s", hidden_variable(s, hidden_args[i].symbol, i),
                    i + 1 < HIDDEN_ARG_COUNT ? "," : ")");
}

struct value load_formal(struct selector *s, unsigned index)
{
    return load_value(s, in_arg(formal_symbol(s, index), 0), LLVMTypeOf(LLVMGetParam(s->kernel, index)));
}

void store_result(struct selector *s, LLVMValueRef value)
{
    store_value(s, in_arg(RESULT, 0), LLVMTypeOf(value), value_of(s, value));
}

static struct value load_hidden(struct selector *s, size_t index, LLVMTypeRef word)
{
    struct value words = shape_of(s, LLVMArrayType2(word, hidden_args[index].word_count));
    for (unsigned i = 0; i < words.count; i++) {
        struct scalar place = in_arg(hidden_args[index].symbol, i * sizeof(uint64_t));
        place.segment = s->is_function ? SEGMENT_ARG : SEGMENT_KERNARG;
        words.scalars[i] = load_value(s, place, word).scalars[0];
    }
    return words;
}

struct actual {
    LLVMTypeRef type;
    struct value value;
    const char *symbol, *declaration;
};

/* These are read before the arg block opens, where the function's own arguments are out of reach. */
static struct actual *read_actuals(struct selector *s, LLVMValueRef call, unsigned count)
{
    struct actual *actuals = ARENA_ARRAY(&s->hlc->arena, struct actual, count + HIDDEN_ARG_COUNT);
    LLVMTypeRef word = LLVMInt64TypeInContext(s->hlc->context);

    for (unsigned i = 0; i < count + HIDDEN_ARG_COUNT; i++) {
        struct actual *actual = &actuals[i];
        actual->symbol = TEXT(s, "%%passed..%u", i);
        if (i < count) {
            actual->type = LLVMTypeOf(LLVMGetOperand(call, i));
            actual->value = value_of(s, LLVMGetOperand(call, i));
            actual->declaration = arg_variable(s, actual->symbol, actual->type);
        } else {
            actual->value = load_hidden(s, i - count, word);
            actual->type = LLVMArrayType2(word, actual->value.count);
            actual->declaration = hidden_variable(s, actual->symbol, i - count);
        }
    }
    return actuals;
}

struct value select_external_call(struct selector *s, LLVMValueRef call)
{
    static const char returned[] = "%returned..0";
    LLVMValueRef callee = callee_of(call);
    LLVMTypeRef type = result_type(callee);
    unsigned count = LLVMGetNumArgOperands(call);
    const struct actual *actuals = read_actuals(s, call, count);
    const char *list = "";

    code_append(&s->code, "{", 0, NULL);
    if (type)
        code_append(&s->code, arg_variable(s, returned, type), 0, NULL);
    for (unsigned i = 0; i < count + HIDDEN_ARG_COUNT; i++)
        code_append(&s->code, actuals[i].declaration, 0, NULL);
    for (unsigned i = 0; i < count + HIDDEN_ARG_COUNT; i++) {
        store_value(s, in_arg(actuals[i].symbol, 0), actuals[i].type, actuals[i].value);
        list = TEXT(s, "%s%s%s", list, i ? ", " : "", actuals[i].symbol);
    }
    code_append(&s->code, TEXT(s, "call %s(%s)(%s)", linked_name(s->hlc, callee), type ? returned : "", list),
                0, NULL);
    struct value result = type ? load_value(s, in_arg(returned, 0), type) : (struct value){0};
    code_append(&s->code, "}", 0, NULL);
    return result;
}
