/* Accesses to some elements of a vector in memory.
 *
 * For `p->y = x` clang loads the vector, changes it and stores it all, which undoes what another work-item
 * wrote to `p->x` meanwhile. Such loads are marked in clang's own output, where `t = *p; t.y = x; *p = t`
 * still looks different. They are narrowed after inlining, when private vectors have become values, and
 * before any pass merges or moves a load. In the end, neighbouring elements are joined again.
 *
 * To read too many elements does no harm but for a report of a race, and is faster. So `x = p->y` is
 * narrowed only in a module that also writes elements of that type.
 */
#include "hlc/hlc.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_JOINED = 16, JOINING_DISTANCE = 256 /* instructions */ };

static unsigned mark_kind(struct hlc *hlc)
{
    static const char name[] = "halyard.elements";
    return LLVMGetMDKindIDInContext(hlc->context, name, sizeof name - 1);
}

static uint64_t size_of(struct hlc *hlc, LLVMTypeRef type)
{
    return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(hlc->module), type);
}

static LLVMValueRef address_of(LLVMValueRef access)
{
    return LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
}

static LLVMTypeRef moved_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

static bool may_be_shared(const struct hlc *hlc, LLVMValueRef address)
{
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(address));
    if (space != SPACE_PRIVATE)
        return space == SPACE_GLOBAL || space == SPACE_LOCAL;
    while (opcode_of(address) == LLVMGetElementPtr)
        address = LLVMGetOperand(address, 0);
    return !LLVMIsAAllocaInst(address) &&
           (hlc->options.language->has_generic_space || hlc->options.is_object);
}

/* The value's one user, if that has it as its first operand. */
static LLVMValueRef only_user(LLVMValueRef value)
{
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use) && LLVMGetOperand(LLVMGetUser(use), 0) == value ? LLVMGetUser(use)
                                                                                       : NULL;
}

static bool reads_elements(LLVMValueRef load)
{
    LLVMValueRef user = only_user(load);
    return LLVMIsAExtractElementInst(user) ||
           (LLVMIsAShuffleVectorInst(user) && LLVMIsPoison(LLVMGetOperand(user, 1)));
}

static bool moves_first_operand(LLVMValueRef change)
{
    unsigned lanes = lane_count(LLVMTypeOf(change));
    for (unsigned lane = 0; LLVMIsAShuffleVectorInst(change) && lane < lanes; lane++) {
        unsigned from = (unsigned)LLVMGetMaskValue(change, lane);
        if (from < lanes && from != lane)
            return true;
    }
    return false;
}

/* The store that ends an assignment to elements which began with this load, or NULL. */
static LLVMValueRef store_of_elements(LLVMValueRef load)
{
    LLVMValueRef change = only_user(load);
    if (reads_elements(load) || !(LLVMIsAInsertElementInst(change) || LLVMIsAShuffleVectorInst(change)))
        return NULL;
    LLVMValueRef store = LLVMIsAStoreInst(only_user(change));
    if (!store || address_of(store) != address_of(load) || LLVMTypeOf(change) != LLVMTypeOf(load) ||
        moves_first_operand(change))
        return NULL;
    return store;
}

void mark_element_accesses(struct hlc *hlc)
{
    LLVMValueRef mark = LLVMMetadataAsValue(hlc->context, LLVMMDNodeInContext2(hlc->context, NULL, 0));

    FOR_EACH_FUNCTION (function, hlc->module)
        FOR_EACH_INSTRUCTION (load, function) {
            if (!LLVMIsALoadInst(load) || !is_vector(LLVMTypeOf(load)) ||
                !may_be_shared(hlc, address_of(load)))
                continue;
            LLVMValueRef store = store_of_elements(load);
            if (store ? LLVMInstructionGetDebugLoc(store) != LLVMInstructionGetDebugLoc(load)
                      : !reads_elements(load))
                continue;
            LLVMSetMetadata(load, mark_kind(hlc), mark);
            hlc->writes_elements |= store != NULL;
        }
}

/* One element's part of the access `whole`: a store of `value`, or a load if that is NULL. */
static LLVMValueRef build_element_access(struct hlc *hlc, LLVMValueRef whole, LLVMValueRef lane,
                                         LLVMValueRef value)
{
    LLVMTypeRef type = element_type(moved_type(whole));
    /* A narrow index is unsigned, which an address's is not. */
    lane = LLVMBuildIntCast2(hlc->builder, lane, LLVMInt32TypeInContext(hlc->context), false, "");
    LLVMValueRef address = LLVMBuildInBoundsGEP2(hlc->builder, type, address_of(whole), &lane, 1, "");
    LLVMValueRef access = value ? LLVMBuildStore(hlc->builder, value, address)
                                : LLVMBuildLoad2(hlc->builder, type, address, "");
    uint64_t steps = LLVMIsAConstantInt(lane) ? LLVMConstIntGetZExtValue(lane) : 1;
    uint64_t multiples = LLVMGetAlignment(whole) | steps * size_of(hlc, type);
    LLVMSetAlignment(access, (unsigned)(multiples & -multiples));
    LLVMSetVolatile(access, LLVMGetVolatile(whole));
    return access;
}

static void narrow_store(struct hlc *hlc, LLVMValueRef load, LLVMValueRef store)
{
    LLVMValueRef change = LLVMGetOperand(store, 0), source = LLVMGetOperand(change, 1);
    unsigned lanes = lane_count(LLVMTypeOf(load));

    build_before(hlc, store);
    if (LLVMIsAInsertElementInst(change))
        build_element_access(hlc, store, LLVMGetOperand(change, 2), source);
    for (unsigned lane = 0; LLVMIsAShuffleVectorInst(change) && lane < lanes; lane++) {
        int from = LLVMGetMaskValue(change, lane) - (int)lanes;
        if (from >= 0)
            build_element_access(hlc, store, const_u32(hlc, lane),
                                 build_get_lane(hlc, source, (unsigned)from));
    }
    LLVMInstructionEraseFromParent(store);
    LLVMInstructionEraseFromParent(change);
    LLVMInstructionEraseFromParent(load);
}

static void narrow_load(struct hlc *hlc, LLVMValueRef load)
{
    LLVMValueRef choice = only_user(load), result = LLVMGetPoison(LLVMTypeOf(choice));

    build_before(hlc, choice); /* a subscript is computed after the load */
    if (LLVMIsAExtractElementInst(choice))
        result = build_element_access(hlc, load, LLVMGetOperand(choice, 1), NULL);
    for (unsigned lane = 0; LLVMIsAShuffleVectorInst(choice) && lane < LLVMGetNumMaskElements(choice);
         lane++) {
        unsigned from = (unsigned)LLVMGetMaskValue(choice, lane);
        if (from < lane_count(LLVMTypeOf(load)))
            result = build_set_lane(hlc, result, lane,
                                    build_element_access(hlc, load, const_u32(hlc, from), NULL));
    }
    replace_instruction(choice, result);
    LLVMInstructionEraseFromParent(load);
}

bool narrow_element_accesses(struct hlc *hlc)
{
    VEC(LLVMValueRef) reads = {0}, writes = {0};
    struct map written_types = {0};

    if (!hlc->writes_elements && !hlc->options.adds_no_reads)
        return true;
    if (!run_passes(hlc, "function(sroa)"))
        return false;
    FOR_EACH_FUNCTION (function, hlc->module)
        FOR_EACH_INSTRUCTION (load, function) {
            if (!LLVMGetMetadata(load, mark_kind(hlc)) || !may_be_shared(hlc, address_of(load)))
                continue;
            if (store_of_elements(load))
                VEC_PUSH(&hlc->arena, writes, load);
            else if (reads_elements(load))
                VEC_PUSH(&hlc->arena, reads, load);
        }
    VEC_FOR_EACH (load, writes) {
        map_put(&hlc->arena, &written_types, element_type(LLVMTypeOf(*load)), hlc);
        narrow_store(hlc, *load, store_of_elements(*load));
    }
    VEC_FOR_EACH (load, reads)
        if (hlc->options.adds_no_reads || map_get(&written_types, element_type(LLVMTypeOf(*load))))
            narrow_load(hlc, *load);
    hlc->writes_elements = writes.count;
    return true;
}

/* The bytes that a plain load or store reaches. For any other instruction, `base` is NULL. */
struct span {
    LLVMValueRef base;
    int64_t start, end;
};

static struct span span_of(struct hlc *hlc, LLVMValueRef inst)
{
    if (!(LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) || LLVMGetVolatile(inst) ||
        LLVMGetOrdering(inst) != LLVMAtomicOrderingNotAtomic)
        return (struct span){0};
    LLVMValueRef base = address_of(inst);
    uint64_t start = 0;
    for (; opcode_of(base) == LLVMGetElementPtr && LLVMGetNumOperands(base) == 2 &&
           LLVMIsAConstantInt(LLVMGetOperand(base, 1));
         base = LLVMGetOperand(base, 0))
        start += (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(base, 1)) *
                 LLVMABISizeOfType(LLVMGetModuleDataLayout(hlc->module), LLVMGetGEPSourceElementType(base));
    return (struct span){base, (int64_t)start, (int64_t)(start + size_of(hlc, moved_type(inst)))};
}

static bool touches_memory(LLVMValueRef inst)
{
    if (LLVMIsACallInst(inst))
        return !callee_of(inst) || !is_pure(callee_of(inst));
    return LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst) || LLVMIsAAtomicRMWInst(inst) ||
           LLVMIsAAtomicCmpXchgInst(inst) || LLVMIsAFenceInst(inst);
}

/* Finds the accesses to the elements that follow run[0]'s, as far as they can be made together with it.
 * Loads will move up to the first, and stores down to the last. Returns a power of two. */
static unsigned find_run(struct hlc *hlc, LLVMValueRef run[MAX_JOINED])
{
    LLVMValueRef first = run[0], inst = first;
    struct span joined = span_of(hlc, first);
    bool is_load = LLVMIsALoadInst(first);
    unsigned count = 1,
             most = (unsigned)MIN(LLVMGetAlignment(first) / size_of(hlc, moved_type(first)), MAX_JOINED);

    for (int i = 0; i < JOINING_DISTANCE && count < most && (inst = LLVMGetNextInstruction(inst)); i++) {
        if (!touches_memory(inst))
            continue;
        struct span span = span_of(hlc, inst);
        bool is_near = span.base == joined.base;
        if (is_near && span.start == joined.end && opcode_of(inst) == opcode_of(first) &&
            moved_type(inst) == moved_type(first)) {
            run[count++] = inst;
            joined.end = span.end;
        } else if (is_load ? !(span.base && LLVMIsALoadInst(inst)) && (!is_near || span.end > joined.end)
                           : !is_near || (span.start < joined.end && span.end > joined.start)) {
            break;
        }
    }
    return 1U << log2_floor(count);
}

/* Erases all but run[0], which is left with no use. */
static void join_run(struct hlc *hlc, LLVMValueRef *run, unsigned count)
{
    LLVMTypeRef type = LLVMVectorType(moved_type(run[0]), count);
    LLVMValueRef whole = LLVMGetPoison(type);

    if (LLVMIsALoadInst(run[0])) {
        build_before(hlc, run[0]);
        whole = LLVMBuildLoad2(hlc->builder, type, address_of(run[0]), "");
        for (unsigned i = 0; i < count; i++)
            LLVMReplaceAllUsesWith(run[i], build_get_lane(hlc, whole, i));
    } else {
        build_before(hlc, run[count - 1]);
        for (unsigned i = 0; i < count; i++)
            whole = build_set_lane(hlc, whole, i, LLVMGetOperand(run[i], 0));
        whole = LLVMBuildStore(hlc->builder, whole, address_of(run[0]));
    }
    LLVMSetAlignment(whole, LLVMGetAlignment(run[0]));
    for (unsigned i = 1; i < count; i++)
        LLVMInstructionEraseFromParent(run[i]);
}

static bool may_start_run(struct hlc *hlc, LLVMValueRef inst)
{
    if (!span_of(hlc, inst).base || !may_be_shared(hlc, address_of(inst)))
        return false;
    LLVMTypeRef type = moved_type(inst);
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind: return true;
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(type);
        return bits >= 8 && bits <= 64 && is_power_of_two(bits);
    }
    default: return false;
    }
}

void join_element_accesses(struct hlc *hlc)
{
    if (!hlc->writes_elements)
        return;
    FOR_EACH_FUNCTION (function, hlc->module)
        for (LLVMValueRef inst = first_instruction(function); inst;) {
            LLVMValueRef run[MAX_JOINED] = {inst};
            unsigned count = may_start_run(hlc, inst) ? find_run(hlc, run) : 1;
            if (count > 1)
                join_run(hlc, run, count);
            inst = next_instruction(inst);
            if (count > 1)
                LLVMInstructionEraseFromParent(run[0]);
        }
}
