/* What C++ and the generic address space need of a module before the builtins are linked. */
#include "hlc/hlc.h"

#include <string.h>

/* With a generic address space, clang mangles each space by its name, so that overloads on private and
 * generic pointers differ. The libraries have the numbers, in which those two are the same. */
static const char *respelt(struct hlc *hlc, const char *name, bool keeps_spaces)
{
    static const char *const spellings[][2] = {{"U9CLgeneric", ""},
                                               {"U9CLprivate", ""},
                                               {"U8CLglobal", "U3AS1"},
                                               {"U7CLlocal", "U3AS3"},
                                               {"U10CLconstant", "U3AS4"}};

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (const char *at; (at = strstr(name, spellings[i][0]));)
            name = arena_printf(&hlc->arena, "%.*s%s%s", (int)(at - name), name,
                                keeps_spaces ? spellings[i][1] : "", at + strlen(spellings[i][0]));
    return name;
}

static void rename_or_merge(struct hlc *hlc, LLVMValueRef function, const char *name)
{
    LLVMValueRef twin = LLVMGetNamedFunction(hlc->module, name);
    if (twin && twin != function)
        LLVMReplaceAllUsesWith(function, twin);
    else
        LLVMSetValueName2(function, name, strlen(name));
}

/* Clang's full header also declares the C11 atomics for every mix of named spaces. */
static void forward_to_generic(struct hlc *hlc, LLVMValueRef function, const char *name)
{
    unsigned count = LLVMCountParams(function);
    LLVMValueRef *args = ARENA_ARRAY(&hlc->arena, LLVMValueRef, count);
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));

    build_in_new_block(hlc, function);
    LLVMGetParams(function, args);
    for (unsigned i = 0; i < count; i++)
        if (is_pointer(LLVMTypeOf(args[i])))
            args[i] = LLVMBuildPointerCast(hlc->builder, args[i],
                                           LLVMPointerTypeInContext(hlc->context, SPACE_PRIVATE), "");
    LLVMValueRef result = build_call(hlc, name, type, args, count);
    if (LLVMGetTypeKind(type) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(hlc->builder);
    else
        LLVMBuildRet(hlc->builder, result);
}

void rename_builtins(struct hlc *hlc)
{
    LLVMValueRef mangled_printf = LLVMGetNamedFunction(hlc->module, "_Z6printfPU10CLconstantKcz");
    if (mangled_printf)
        LLVMSetValueName2(mangled_printf, "printf", strlen("printf"));

    FOR_EACH_FUNCTION (function, hlc->module) {
        if (!LLVMIsDeclaration(function) || !strstr(name_of(function), "CL"))
            continue;
        const char *numbered = respelt(hlc, name_of(function), true),
                   *generic = respelt(hlc, name_of(function), false);
        if (is_in_a_library(hlc, numbered))
            rename_or_merge(hlc, function, numbered);
        else if (is_in_a_library(hlc, generic) && strstr(generic, "_Atomic"))
            forward_to_generic(hlc, function, generic);
    }
}

static bool has_constructors(struct hlc *hlc)
{
    LLVMValueRef list = LLVMGetNamedGlobal(hlc->module, "llvm.global_ctors");
    return list && LLVMGetArrayLength2(LLVMGlobalGetValueType(list)) > 0;
}

/* Nothing runs when a program is unloaded. */
static void forget_destructors(struct hlc *hlc)
{
    FOR_EACH_FUNCTION (function, hlc->module)
        FOR_EACH_INSTRUCTION (inst, function)
            if (callee_of(inst) && strcmp(name_of(callee_of(inst)), "__cxa_atexit") == 0)
                replace_instruction(inst, LLVMConstNull(LLVMTypeOf(inst)));
}

/* Nothing runs when a program is loaded, so LLVM has to work out what the constructors of program-scope
 * objects leave behind. Meanwhile every variable is external: of an internal one, that pass would assume
 * that a single thread uses it. */
bool evaluate_constructors(struct hlc *hlc)
{
    VEC(LLVMValueRef) internal = {0};

    if (!hlc->options.language->is_cxx)
        return true;
    forget_destructors(hlc);
    if (!has_constructors(hlc))
        return true;
    FOR_EACH_GLOBAL (variable, hlc->module)
        if (LLVMGetLinkage(variable) == LLVMInternalLinkage) {
            VEC_PUSH(&hlc->arena, internal, variable);
            LLVMSetLinkage(variable, LLVMExternalLinkage);
        }
    if (!run_passes(hlc, "function(sroa,instcombine<no-verify-fixpoint>),globalopt"))
        return false;
    VEC_FOR_EACH (variable, internal)
        LLVMSetLinkage(*variable, LLVMInternalLinkage);
    return !has_constructors(hlc) ||
           diag_error(&hlc->diag, (struct source_loc){hlc->options.name, 0, 0},
                      "the constructor of a program-scope object cannot be worked out while compiling; "
                      "make it constexpr, or set the object in a kernel");
}
