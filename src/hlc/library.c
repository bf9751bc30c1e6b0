/* The builtins: kernellib first, and libclc for what remains. Only the bodies that are needed are read. */
#include "hlc/hlc.h"

#include <limits.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>
#include <unistd.h>

static void report(LLVMDiagnosticInfoRef info, void *context)
{
    struct hlc *hlc = context;
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError)
        return;
    char *message = LLVMGetDiagInfoDescription(info);
    diag_error(&hlc->diag, (struct source_loc){hlc->options.name, 0, 0}, "%s", message);
    LLVMDisposeMessage(message);
}

const char *beside_program(struct hlc *hlc, const char *name)
{
    char path[PATH_MAX] = {0};
    const char *slash = readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    return slash ? arena_printf(&hlc->arena, "%.*s/%s", (int)(slash - path), path, name) : name;
}

bool is_own_header(const struct hlc *hlc, const char *path)
{
    const char *rest = after_prefix(path, hlc->include_folder);
    return rest && *rest == '/';
}

static bool open_library(struct hlc *hlc, const char *path, LLVMModuleRef *library)
{
    LLVMMemoryBufferRef bitcode = NULL;
    char *message = NULL;

    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &message) ||
        LLVMGetBitcodeModuleInContext2(hlc->context, bitcode, library))
        return diag_error(&hlc->diag, NO_LOC, "cannot read the builtins in %s: %s", path,
                          message ? message : "the file is damaged");
    return true;
}

static bool open_own_library(struct hlc *hlc, const char *name, LLVMModuleRef *library)
{
    if (!open_library(hlc, beside_program(hlc, name), library))
        return false;

    /* The linker takes a function of this linkage only if it is called, and not yet defined. */
    FOR_EACH_FUNCTION (function, *library)
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    return true;
}

bool open_libraries(struct hlc *hlc)
{
    LLVMContextSetDiagnosticHandler(hlc->context, report, hlc);
    return open_own_library(hlc, "kernellib.bc", &hlc->libraries[KERNELLIB]) &&
           open_library(hlc, HLC_LIBCLC, &hlc->libraries[LIBCLC]);
}

/* Each of its builtins has "Dh", for half, in its mangled name, but for nan, which takes a ushort. */
bool open_half_library(struct hlc *hlc)
{
    FOR_EACH_FUNCTION (function, hlc->module)
        if (LLVMIsDeclaration(function) &&
            (strstr(name_of(function), "Dh") || after_prefix(name_of(function), "_Z3nan")))
            return open_own_library(hlc, "half.bc", &hlc->libraries[HALF_LIBRARY]);
    return true;
}

bool is_in_a_library(const struct hlc *hlc, const char *name)
{
    for (size_t i = 0; i < LIBRARY_COUNT; i++)
        if (hlc->libraries[i] && LLVMGetNamedFunction(hlc->libraries[i], name))
            return true;
    return false;
}

/* kernellib calls libclc's form of a function that it replaces by this prefix and the mangled name. */
#define ORIGINAL_PREFIX "__libclc"

static void rename_originals(LLVMModuleRef module, LLVMModuleRef library)
{
    FOR_EACH_FUNCTION (function, module) {
        const char *name = name_of(function), *mangled = after_prefix(name, ORIGINAL_PREFIX);
        LLVMValueRef original = mangled ? LLVMGetNamedFunction(library, mangled) : NULL;
        if (original)
            LLVMSetValueName2(original, name, strlen(name));
    }
}

static bool lacks_a_builtin(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module)
        if (LLVMIsDeclaration(function) && !strchr(name_of(function), '.') &&
            strcmp(name_of(function), STATIC_ERROR) != 0)
            return true;
    return false;
}

/* OpenCL C lets only a kernel declare group memory, so kernellib's block operations ask for theirs here:
 * a word for the block, and one for each warp (docs/abi.md). */
static void define_scratch(struct hlc *hlc)
{
    enum { MAX_BLOCK_SIZE = 4096 };
    LLVMValueRef function = LLVMGetNamedFunction(hlc->module, "halyard.scratch");
    if (!function || !LLVMIsDeclaration(function))
        return;

    LLVMTypeRef type =
        LLVMArrayType2(LLVMInt64TypeInContext(hlc->context), 1 + MAX_BLOCK_SIZE / MIN_WARP_SIZE);
    LLVMValueRef scratch =
        LLVMAddGlobalInAddressSpace(hlc->module, type, "halyard.block_scratch", SPACE_LOCAL);
    LLVMSetInitializer(scratch, LLVMGetUndef(type));
    LLVMSetAlignment(scratch, sizeof(uint64_t));
    build_in_new_block(hlc, function);
    LLVMBuildRet(hlc->builder, scratch);
}

bool link_libraries(struct hlc *hlc)
{
    for (size_t i = 0; i < LIBRARY_COUNT; i++) {
        define_conversions(hlc);
        if (i == LIBCLC)
            rename_originals(hlc->module, hlc->libraries[i]);
        if (hlc->libraries[i] && lacks_a_builtin(hlc->module) &&
            LLVMLinkModules2(hlc->module, hlc->libraries[i]))
            return false;
    }
    define_scratch(hlc);
    return true;
}
