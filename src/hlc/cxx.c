/* What C++ and the generic address space need of a module before the builtins are linked. */
#include "hlc/hlc.h"

#include <string.h>

/* With a generic address space, clang mangles each space by its name, so that overloads on private and
 * generic pointers differ. The libraries have the numbers, in which those two are the same. */
static const char *with_numbered_spaces(struct hlc *hlc, const char *name)
{
    static const char *const spellings[][2] = {{"U9CLgeneric", ""},
                                               {"U9CLprivate", ""},
                                               {"U8CLglobal", "U3AS1"},
                                               {"U7CLlocal", "U3AS3"},
                                               {"U10CLconstant", "U3AS4"}};

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (const char *at; (at = strstr(name, spellings[i][0]));)
            name = arena_printf(&hlc->arena, "%.*s%s%s", (int)(at - name), name, spellings[i][1],
                                at + strlen(spellings[i][0]));
    return name;
}

void rename_builtins(struct hlc *hlc)
{
    LLVMValueRef mangled_printf = LLVMGetNamedFunction(hlc->module, "_Z6printfPU10CLconstantKcz");
    if (mangled_printf)
        LLVMSetValueName2(mangled_printf, "printf", strlen("printf"));

    FOR_EACH_FUNCTION (function, hlc->module) {
        const char *name = with_numbered_spaces(hlc, name_of(function));
        if (!LLVMIsDeclaration(function) || strcmp(name, name_of(function)) == 0 ||
            !is_in_a_library(hlc, name))
            continue;
        LLVMValueRef twin = LLVMGetNamedFunction(hlc->module, name);
        if (twin)
            LLVMReplaceAllUsesWith(function, twin);
        else
            LLVMSetValueName2(function, name, strlen(name));
    }
}

static bool has_constructors(struct hlc *hlc)
{
    LLVMValueRef list = LLVMGetNamedGlobal(hlc->module, "llvm.global_ctors");
    return list && LLVMGetArrayLength2(LLVMGlobalGetValueType(list)) > 0;
}

/* Nothing runs when a program is loaded, so LLVM has to work out what the constructors of program-scope
 * objects leave behind. Meanwhile every variable is external: of an internal one, that pass would assume
 * that a single thread uses it. */
bool evaluate_constructors(struct hlc *hlc)
{
    VEC(LLVMValueRef) internal = {0};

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
