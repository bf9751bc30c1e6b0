/* Inlines everything into the kernels, and optimises them for a finalizer that vectorises across
 * work-items. So there is no vectoriser, nothing that copies or threads control flow but the full
 * unrolling of small loops, nothing that widens a 32-bit value, and nothing that drops no-wrap flags. */
#include "hlc/hlc.h"

#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* The front end's layout, but with 32 bits as the only native integer, which keeps LLVM from widening. */
#define DATA_LAYOUT "e-i64:64-i128:128-v16:16-v32:32-n32"

#define COMBINE "instcombine<no-verify-fixpoint>"
#define TIDY COMBINE ",simplifycfg"
#define INLINE "function(lower-expect,sroa),always-inline,globaldce"
#define SIMPLIFY "function(sroa,scalarizer,early-cse,simplifycfg," TIDY ")"
#define UNROLL                                                                                     \
    "function(loop-mssa(loop-rotate,licm<allowspeculation>),loop(loop-deletion,loop-unroll-full)," \
    "sroa,scalarizer,early-cse<memssa>," TIDY ")"
#define UNROLL_ROUND "function(loop(loop-rotate,loop-unroll-full),sroa,instsimplify," TIDY ")"
#define FINISH                                                                                             \
    "function(lower-constant-intrinsics,gvn<no-pre;no-load-pre>,sccp,correlated-propagation," TIDY ",dse," \
    "loop-mssa(loop-rotate,licm<allowspeculation>),adce," TIDY                                             \
    ",scalarizer,early-cse,lower-switch,adce),globaldce"

/* A private array of up to this size is worth much more unrolling, which may turn it into registers. */
enum { SMALL_ARRAY_BYTES = 1024 };
#define USUAL_UNROLLING "-unroll-threshold=300"
#define EAGER_UNROLLING "-unroll-threshold=2000"

/* What LLVM may assume of an instruction's result: from the first number up to before the second. */
static const struct {
    const char *prefix;
    uint64_t range[2];
} ranges[] = {
    {INSTRUCTION_PREFIX "workitemid_", {0, 1 << 16}},
    {INSTRUCTION_PREFIX "workgroupsize_", {1, 1 << 16}},
    {INSTRUCTION_PREFIX "currentworkgroupsize_", {1, 1 << 16}},
};

static void set_option(const char *option)
{
    LLVMParseCommandLineOptions(2, (const char *[]){"halyard-hlc", option}, NULL);
}

/* LLVM does not speculate loads in code that is meant for its sanitizers, whether or not they then run. */
static void forbid_speculation(LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function)) {
            add_attribute(function, "sanitize_thread");
            add_attribute(function, "sanitize_address");
        }
}

bool run_passes(struct hlc *hlc, const char *passes)
{
    if (hlc->options.adds_no_reads)
        forbid_speculation(hlc->module);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(hlc->module, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (error)
        return diag_error(&hlc->diag, NO_LOC, "LLVM refuses the pipeline: %s", LLVMGetErrorMessage(error));
    reveal_safe_divisions(hlc);
    return true;
}

static void remove_attribute(LLVMValueRef function, const char *name)
{
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

static void describe_instruction(struct hlc *hlc, LLVMValueRef function)
{
    if (is_pure(function)) {
        add_attribute(function, "speculatable");
        remove_attribute(function, "convergent");
    }
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (after_prefix(name_of(function), ranges[i].prefix))
            LLVMAddAttributeAtIndex(function, LLVMAttributeReturnIndex,
                                    LLVMCreateConstantRangeAttribute(hlc->context, attribute_kind("range"),
                                                                     32, &ranges[i].range[0],
                                                                     &ranges[i].range[1]));
}

/* Clang marks every call as convergent. Only the callee's own attributes should count. */
static void defer_to_callees(LLVMValueRef function)
{
    unsigned noinline = attribute_kind("noinline"), convergent = attribute_kind("convergent");

    FOR_EACH_INSTRUCTION (inst, function) {
        if (!callee_of(inst))
            continue;
        LLVMRemoveCallSiteEnumAttribute(inst, LLVMAttributeFunctionIndex, noinline);
        LLVMRemoveCallSiteEnumAttribute(inst, LLVMAttributeFunctionIndex, convergent);
    }
}

static bool has_fence(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module)
        if (after_prefix(name_of(function), INSTRUCTION_PREFIX "memfence"))
            return true;
    return false;
}

static void prepare_to_inline(struct hlc *hlc)
{
    /* To LLVM, `restrict` also says that no other work-item writes there, even across a barrier. */
    bool keeps_restrict = !has_fence(hlc->module) && !hlc->options.is_object;

    FOR_EACH_FUNCTION (function, hlc->module) {
        if (after_prefix(name_of(function), INSTRUCTION_PREFIX))
            describe_instruction(hlc, function);
        if (strcmp(name_of(function), STATIC_ERROR) == 0)
            add_attribute(function, "nomerge"); /* two calls made into one would have no line */
        if (LLVMIsDeclaration(function))
            continue;
        LLVMSetLinkage(function, is_kernel(function) || is_exported(hlc, function) ? LLVMExternalLinkage
                                                                                   : LLVMInternalLinkage);
        remove_attribute(function, "optnone");
        remove_attribute(function, "noinline");
        add_attribute(function, "alwaysinline");
        for (unsigned i = 0; !keeps_restrict && i < LLVMCountParams(function); i++)
            LLVMRemoveEnumAttributeAtIndex(function, i + 1, attribute_kind("noalias"));
        defer_to_callees(function);
    }
    FOR_EACH_GLOBAL (global, hlc->module)
        if (!LLVMIsDeclaration(global) && !is_exported(hlc, global) &&
            !after_prefix(name_of(global), "llvm."))
            LLVMSetLinkage(global, LLVMInternalLinkage);
}

/* A struct argument becomes a private copy of a constant in SPACE_KERNARG. LLVM drops the copy
 * where the kernel only reads it. */
static void copy_struct_args(struct hlc *hlc, LLVMValueRef kernel)
{
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        LLVMTypeRef type = by_value_type(kernel, i);
        if (!type)
            continue;
        LLVMValueRef original =
            LLVMAddGlobalInAddressSpace(hlc->module, type, struct_arg_name(hlc, kernel, i), SPACE_KERNARG);
        LLVMSetGlobalConstant(original, true);
        LLVMSetAlignment(original, by_value_alignment(kernel, i));

        LLVMReplaceAllUsesWith(LLVMGetParam(kernel, i),
                               build_struct_copy(hlc, kernel, i, original, first_instruction(kernel)));
    }
}

static bool has_small_array(struct hlc *hlc, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (inst, function)
        if (LLVMIsAAllocaInst(inst) && LLVMABISizeOfType(LLVMGetModuleDataLayout(hlc->module),
                                                         LLVMGetAllocatedType(inst)) <= SMALL_ARRAY_BYTES)
            return true;
    return false;
}

static bool unroll_for_arrays(struct hlc *hlc)
{
    bool is_needed = false;

    FOR_EACH_FUNCTION (function, hlc->module) {
        if (has_small_array(hlc, function))
            is_needed = true;
        else if (!LLVMIsDeclaration(function))
            add_attribute(function, "optnone");
    }
    set_option(EAGER_UNROLLING);
    bool is_done = !is_needed || run_passes(hlc, UNROLL);
    FOR_EACH_FUNCTION (function, hlc->module)
        remove_attribute(function, "optnone");
    return is_done;
}

static bool asks_for_full_unrolling(struct hlc *hlc, LLVMValueRef branch)
{
    static const char loop_kind[] = "llvm.loop", full[] = "llvm.loop.unroll.full";
    LLVMValueRef loop =
        LLVMGetMetadata(branch, LLVMGetMDKindIDInContext(hlc->context, loop_kind, sizeof loop_kind - 1));

    for (int i = 1; loop && i < LLVMGetNumOperands(loop); i++) {
        LLVMValueRef hint = LLVMGetOperand(loop, i);
        unsigned length = 0;
        const char *name = hint && LLVMGetNumOperands(hint) == 1 && LLVMGetOperand(hint, 0)
                               ? LLVMGetMDString(LLVMGetOperand(hint, 0), &length)
                               : NULL;
        if (name && length == sizeof full - 1 && memcmp(name, full, length) == 0)
            return true;
    }
    return false;
}

/* The number of instructions, or 0 if no loop asks to be fully unrolled. */
static size_t size_while_unrolling(struct hlc *hlc)
{
    size_t size = 0;
    bool has_loop = false;

    FOR_EACH_FUNCTION (function, hlc->module)
        FOR_EACH_INSTRUCTION (inst, function) {
            size++;
            has_loop = has_loop || (LLVMIsABranchInst(inst) && asks_for_full_unrolling(hlc, inst));
        }
    return has_loop ? size : 0;
}

/* The trip count of a loop marked `unroll(full)` may be the result of an earlier one, as in the layout
 * algebra, so this goes on while it makes progress. It comes before the scalariser, which would turn each
 * vector subscript that is not yet constant into a chain of selects. */
static bool unroll_marked_loops(struct hlc *hlc)
{
    enum { MOST_ROUNDS = 256 };
    size_t size = size_while_unrolling(hlc), before = 0;

    if (size && !run_passes(hlc, "function(sroa,early-cse,simplifycfg," TIDY ")"))
        return false;
    for (int round = 0; size && size != before && round < MOST_ROUNDS; round++) {
        if (!run_passes(hlc, UNROLL_ROUND))
            return false;
        before = size;
        size = size_while_unrolling(hlc);
    }
    return true;
}

bool optimize(struct hlc *hlc)
{
    LLVMSetDataLayout(hlc->module, DATA_LAYOUT);
    if (hlc->options.adds_no_reads)
        set_option("-disable-licm-promotion");
    set_option("-unroll-allow-peeling=false");
    set_option(USUAL_UNROLLING);
    prepare_to_inline(hlc);
    if (!run_passes(hlc, INLINE) || !evaluate_constructors(hlc))
        return false;
    FOR_EACH_FUNCTION (function, hlc->module) {
        copy_passed_structs(hlc, function);
        if (is_kernel(function))
            copy_struct_args(hlc, function);
    }
    if (!narrow_element_accesses(hlc) || !unroll_marked_loops(hlc) || !run_passes(hlc, SIMPLIFY) ||
        !run_passes(hlc, UNROLL) || !unroll_for_arrays(hlc) || !run_passes(hlc, FINISH))
        return false;
    join_element_accesses(hlc);
    return true;
}
