#include "hlc/hlc.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

LLVMValueRef first_instruction(LLVMValueRef function)
{
    LLVMBasicBlockRef entry = LLVMGetFirstBasicBlock(function);
    return entry ? LLVMGetFirstInstruction(entry) : NULL;
}

LLVMValueRef next_instruction(LLVMValueRef inst)
{
    if (!inst)
        return NULL;
    if (LLVMGetNextInstruction(inst))
        return LLVMGetNextInstruction(inst);
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(inst));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

const char *name_of(LLVMValueRef value)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *after_prefix(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0 ? string + strlen(prefix) : NULL;
}

static struct source_loc loc_at(struct hlc *hlc, LLVMMetadataRef place)
{
    unsigned length = 0;
    const char *file = LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(place)), &length);
    return (struct source_loc){arena_string(&hlc->arena, file, length), LLVMDILocationGetLine(place),
                               LLVMDILocationGetColumn(place)};
}

/* `place`, or the nearest call that it was inlined at, whichever is first outside our headers. */
static LLVMMetadataRef users_place(struct hlc *hlc, LLVMMetadataRef place)
{
    while (place && is_own_header(hlc, loc_at(hlc, place).file))
        place = LLVMDILocationGetInlinedAt(place);
    return place;
}

void note_callers(struct hlc *hlc, LLVMValueRef inst)
{
    LLVMMetadataRef place = users_place(hlc, LLVMInstructionGetDebugLoc(inst));
    while (place && (place = users_place(hlc, LLVMDILocationGetInlinedAt(place))))
        diag_note(&hlc->diag, loc_at(hlc, place), "called from here");
}

const char *string_at(struct hlc *hlc, LLVMValueRef pointer)
{
    while (opcode_of(pointer) == LLVMAddrSpaceCast)
        pointer = LLVMGetOperand(pointer, 0);
    LLVMValueRef chars = LLVMIsAGlobalVariable(pointer) ? LLVMGetInitializer(pointer) : NULL;
    if (!chars || !LLVMIsAConstantDataArray(chars) || !LLVMIsConstantString(chars))
        return NULL;
    size_t length = 0;
    const char *start = LLVMGetAsString(chars, &length);
    return arena_string(&hlc->arena, start, length);
}

struct source_loc loc_of(struct hlc *hlc, LLVMValueRef value)
{
    LLVMMetadataRef place =
        LLVMIsAInstruction(value) ? users_place(hlc, LLVMInstructionGetDebugLoc(value)) : NULL;
    if (place)
        return loc_at(hlc, place);

    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(value, &length);
    if (!length)
        return (struct source_loc){hlc->options.name, 0, 0};
    return (struct source_loc){arena_string(&hlc->arena, file, length), LLVMGetDebugLocLine(value),
                               LLVMGetDebugLocColumn(value)};
}

LLVMValueRef callee_of(LLVMValueRef inst)
{
    return LLVMIsACallInst(inst) ? LLVMIsAFunction(LLVMGetCalledValue(inst)) : NULL;
}

LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool is_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

LLVMTypeRef element_type(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetElementType(type) : type;
}

unsigned lane_count(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

static LLVMContextRef context_of(LLVMValueRef value)
{
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

static LLVMValueRef metadata_node(LLVMValueRef function, const char *kind)
{
    unsigned id = LLVMGetMDKindIDInContext(context_of(function), kind, (unsigned)strlen(kind));
    size_t count = 0;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    LLVMValueRef node = NULL;

    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == id)
            node = LLVMMetadataAsValue(context_of(function), LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

bool is_kernel(LLVMValueRef function)
{
    /* In C++, clang dresses the caller of program-scope constructors as a kernel too. */
    return !LLVMIsDeclaration(function) && metadata_node(function, "kernel_arg_addr_space") &&
           !after_prefix(name_of(function), "_GLOBAL__sub_I_");
}

LLVMValueRef function_metadata(LLVMValueRef function, const char *kind, unsigned index)
{
    LLVMValueRef node = metadata_node(function, kind);
    return node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
}

const char *kernel_arg_info(struct hlc *hlc, LLVMValueRef kernel, const char *kind, unsigned index)
{
    LLVMValueRef operand = function_metadata(kernel, kind, index);
    unsigned length = 0;
    const char *chars = operand ? LLVMGetMDString(operand, &length) : NULL;
    return length ? arena_string(&hlc->arena, chars, length) : "";
}

unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMTypeRef by_value_type(LLVMValueRef function, unsigned index)
{
    LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(function, index + 1, attribute_kind("byval"));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

void add_attribute(LLVMValueRef function, const char *name)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), 0));
}

LLVMValueRef build_call(struct hlc *hlc, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                        unsigned count)
{
    LLVMValueRef function = LLVMGetNamedFunction(hlc->module, name);
    if (!function) {
        LLVMTypeRef *types = ARENA_ARRAY(&hlc->arena, LLVMTypeRef, count);
        for (unsigned i = 0; i < count; i++)
            types[i] = LLVMTypeOf(args[i]);
        function = LLVMAddFunction(hlc->module, name, LLVMFunctionType(result, types, count, false));
    }
    return LLVMBuildCall2(hlc->builder, LLVMGlobalGetValueType(function), function, args, count, "");
}

LLVMValueRef build_pure_call(struct hlc *hlc, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                             unsigned count)
{
    LLVMValueRef call = build_call(hlc, name, result, args, count);
    add_attribute(callee_of(call), "memory"); /* its value, 0, means none */
    add_attribute(callee_of(call), "nounwind");
    add_attribute(callee_of(call), "willreturn");
    return call;
}

LLVMValueRef const_u32(struct hlc *hlc, uint64_t value)
{
    return LLVMConstInt(LLVMInt32TypeInContext(hlc->context), value, false);
}

LLVMValueRef build_get_lane(struct hlc *hlc, LLVMValueRef value, unsigned lane)
{
    if (!is_vector(LLVMTypeOf(value)))
        return value;
    return LLVMBuildExtractElement(hlc->builder, value, const_u32(hlc, lane), "");
}

LLVMValueRef build_set_lane(struct hlc *hlc, LLVMValueRef whole, unsigned lane, LLVMValueRef element)
{
    if (!is_vector(LLVMTypeOf(whole)))
        return element;
    return LLVMBuildInsertElement(hlc->builder, whole, element, const_u32(hlc, lane), "");
}

void build_before(struct hlc *hlc, LLVMValueRef inst)
{
    LLVMPositionBuilderBefore(hlc->builder, inst);
    LLVMSetCurrentDebugLocation2(hlc->builder, LLVMInstructionGetDebugLoc(inst));
}

void build_in_new_block(struct hlc *hlc, LLVMValueRef function)
{
    LLVMPositionBuilderAtEnd(hlc->builder, LLVMAppendBasicBlockInContext(hlc->context, function, ""));
    LLVMSetCurrentDebugLocation2(hlc->builder, NULL);
}

void replace_instruction(LLVMValueRef inst, LLVMValueRef value)
{
    LLVMReplaceAllUsesWith(inst, value);
    LLVMInstructionEraseFromParent(inst);
}

unsigned by_value_alignment(LLVMValueRef function, unsigned index)
{
    LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(function, index + 1, attribute_kind("align"));
    return attribute ? (unsigned)LLVMGetEnumAttributeValue(attribute) : 1;
}

LLVMValueRef build_struct_copy(struct hlc *hlc, LLVMValueRef function, unsigned index, LLVMValueRef original,
                               LLVMValueRef before)
{
    LLVMTypeRef type = by_value_type(function, index);
    unsigned alignment = by_value_alignment(function, index);

    build_before(hlc, first_instruction(LLVMGetBasicBlockParent(LLVMGetInstructionParent(before))));
    LLVMValueRef copy = LLVMBuildAlloca(hlc->builder, type, name_of(LLVMGetParam(function, index)));
    LLVMSetAlignment(copy, alignment);
    build_before(hlc, before);
    LLVMBuildMemCpy(hlc->builder, copy, alignment, original, alignment,
                    const_u32(hlc, LLVMABISizeOfType(LLVMGetModuleDataLayout(hlc->module), type)));
    return copy;
}

const char *struct_arg_name(struct hlc *hlc, LLVMValueRef kernel, unsigned index)
{
    return arena_printf(&hlc->arena, "%s.kernarg.%u", name_of(kernel), index);
}

bool is_pure(LLVMValueRef function)
{
    LLVMAttributeRef memory =
        LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind("memory"));
    return memory && LLVMGetEnumAttributeValue(memory) == 0;
}
