/* Walks a kernel's blocks in reverse post-order, and hands each instruction to the file that knows it.
 * Control flow, and the operations that only move scalars about, are here. */
#include "hlc/select.h"

#include <string.h>

struct block {
    LLVMBasicBlockRef source;
    uint32_t label;
    unsigned successors_left;
};

struct walk {
    struct selector *s;
    struct map blocks;  /* to struct block */
    struct map inboxes; /* from a phi to the registers that its predecessors write */
};

void refuse(struct selector *s, const char *format, ...)
{
    if (s->has_failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    diag_verror(&s->hlc->diag, s->code.loc, format, arguments);
    va_end(arguments);
    s->has_failed = true;
}

static void define(struct selector *s, struct map *map, LLVMValueRef key, struct value value)
{
    map_put(&s->hlc->arena, map, key, arena_copy(&s->hlc->arena, &value, sizeof value));
}

/* Like shape_of, but a pointer is in the segment that was found for it. */
static struct value result_shape(struct selector *s, LLVMValueRef operation)
{
    if (is_pointer(LLVMTypeOf(operation)))
        return single(s, pointer(origin_of(s, operation).segment, (struct operand){0}));
    return shape_of(s, LLVMTypeOf(operation));
}

/* One scalar of `source`, ready to be moved to a place of that shape. */
static struct operand fitted(struct selector *s, LLVMValueRef source, unsigned index, struct scalar shape)
{
    if (shape.segment && (LLVMIsNull(source) || LLVMIsUndef(source)))
        return in_register(s, null_pointer(s, shape.segment));
    struct scalar x = value_of(s, source).scalars[index];
    return in_register(s, shape.segment ? pointer_in(s, x, shape.segment) : x);
}

static struct scalar select_choice(struct selector *s, LLVMValueRef inst, unsigned lane, struct scalar shape)
{
    struct operand condition = argument(s, inst, 0, lane).operand;
    struct operand a = fitted(s, LLVMGetOperand(inst, 1), lane, shape),
                   b = fitted(s, LLVMGetOperand(inst, 2), lane, shape);

    if (shape.bits == 1 && b.kind == OPERAND_INTEGER && !b.value)
        return held_in(shape, binary(s, "and_b", condition, a));
    if (shape.bits == 1 && a.kind == OPERAND_INTEGER && a.value)
        return held_in(shape, binary(s, "or_b", condition, b));
    return held_in(shape, choose(s, condition, a, b));
}

/* `x` if the index is `lane`, otherwise `other`. */
static struct scalar if_lane(struct selector *s, struct scalar index, unsigned lane, struct scalar x,
                             struct scalar other)
{
    if (index.operand.kind != OPERAND_REGISTER)
        return index.operand.value == lane ? x : other;

    struct operand is_lane =
        compare(s, "eq", 'u', resize_integer(s, index, 32, false).operand, constant(32, lane));
    if (x.segment != other.segment) {
        x = pointer_in(s, x, SEGMENT_FLAT);
        other = pointer_in(s, other, SEGMENT_FLAT);
    }
    return held_in(x, choose(s, is_lane, in_register(s, x), in_register(s, other)));
}

static struct scalar select_extract(struct selector *s, LLVMValueRef inst)
{
    struct value vector = value_of(s, LLVMGetOperand(inst, 0));
    struct scalar index = argument(s, inst, 1, 0), result = vector.scalars[0];
    for (unsigned lane = 1; lane < vector.count; lane++)
        result = if_lane(s, index, lane, vector.scalars[lane], result);
    return result;
}

static struct scalar select_shuffle(struct selector *s, LLVMValueRef inst, unsigned lane, struct scalar zero)
{
    int index = LLVMGetMaskValue(inst, lane);
    unsigned count = lane_count(LLVMTypeOf(LLVMGetOperand(inst, 0)));
    return index < 0 ? zero : argument(s, inst, (unsigned)index / count, (unsigned)index % count);
}

/* Where the member that an extractvalue or insertvalue names starts, among the scalars of the whole. */
static unsigned member_start(struct selector *s, LLVMValueRef inst)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(inst, 0));
    unsigned start = 0;

    for (unsigned depth = 0; depth < LLVMGetNumIndices(inst); depth++) {
        unsigned index = LLVMGetIndices(inst)[depth];
        bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
        for (unsigned i = 0; is_struct && i < index; i++)
            start += shape_of(s, LLVMStructGetTypeAtIndex(type, i)).count;
        type = is_struct ? LLVMStructGetTypeAtIndex(type, index) : LLVMGetElementType(type);
        start += is_struct ? 0 : index * shape_of(s, type).count;
    }
    return start;
}

static struct value select_insert_member(struct selector *s, LLVMValueRef inst)
{
    struct value whole = value_of(s, LLVMGetOperand(inst, 0)), member = value_of(s, LLVMGetOperand(inst, 1));
    whole.scalars = arena_copy(&s->hlc->arena, whole.scalars, whole.count * sizeof *whole.scalars);
    memcpy(whole.scalars + member_start(s, inst), member.scalars, member.count * sizeof *member.scalars);
    return whole;
}

static struct scalar select_address_cast(struct selector *s, LLVMValueRef cast, unsigned lane, unsigned bits)
{
    LLVMTypeRef type = element_type(LLVMTypeOf(LLVMGetOperand(cast, 0)));
    struct scalar p = pointer_in(s, argument(s, cast, 0, lane), default_segment(s, type));
    return resize_integer(s, pointer_to_integer(s, p), bits, false);
}

static struct scalar select_lane(struct selector *s, LLVMValueRef op, unsigned lane, struct scalar shape)
{
    switch (opcode_of(op)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt: return select_integer(s, op, lane);
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFNeg:
    case LLVMFCmp:
    case LLVMFPToUI:
    case LLVMFPToSI:
    case LLVMUIToFP:
    case LLVMSIToFP:
    case LLVMFPTrunc:
    case LLVMFPExt: return select_float(s, op, lane);
    case LLVMICmp: return select_integer_compare(s, op, lane);
    case LLVMSelect: return select_choice(s, op, lane, shape);
    case LLVMGetElementPtr: return select_element_address(s, op, lane);
    case LLVMPtrToInt: return select_address_cast(s, op, lane, shape.bits);
    case LLVMIntToPtr: return integer_to_pointer(s, argument(s, op, 0, lane), shape.segment);
    case LLVMAddrSpaceCast: return pointer_in(s, argument(s, op, 0, lane), shape.segment);
    case LLVMExtractElement: return select_extract(s, op);
    case LLVMInsertElement:
        return if_lane(s, argument(s, op, 2, 0), lane, argument(s, op, 1, 0), argument(s, op, 0, lane));
    case LLVMShuffleVector: return select_shuffle(s, op, lane, shape);
    case LLVMExtractValue: return argument(s, op, 0, member_start(s, op) + lane);
    default: refuse(s, "this operation is not supported"); return shape;
    }
}

static bool is_wide(LLVMValueRef value)
{
    LLVMTypeRef type = element_type(LLVMTypeOf(value));
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 64;
}

static struct value select_alloca(struct selector *s, LLVMValueRef inst)
{
    LLVMValueRef count = LLVMGetOperand(inst, 0);
    LLVMTypeRef type = LLVMGetAllocatedType(inst);

    if (LLVMIsAConstantInt(count))
        type = LLVMArrayType2(type, LLVMConstIntGetZExtValue(count));
    else
        refuse(s, "the size of a private variable must be a constant");
    return single(s, declare_variable(s, inst, type, SEGMENT_PRIVATE));
}

struct value select_operation(struct selector *s, LLVMValueRef operation)
{
    switch (opcode_of(operation)) {
    case LLVMAlloca: return select_alloca(s, operation);
    case LLVMLoad: return select_load(s, operation);
    case LLVMStore: select_store(s, operation); return (struct value){0};
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return select_atomic(s, operation);
    case LLVMFence: code_append(&s->code, "memfence_scar_system", 0, NULL); return (struct value){0};
    case LLVMCall: return select_call(s, operation);
    case LLVMFreeze: return value_of(s, LLVMGetOperand(operation, 0));
    case LLVMBitCast: return reinterpret(s, value_of(s, LLVMGetOperand(operation, 0)), LLVMTypeOf(operation));
    case LLVMInsertValue: return select_insert_member(s, operation);
    case LLVMSelect:
    case LLVMExtractValue: break;
    default:
        if (is_wide(operation) || is_wide(LLVMGetOperand(operation, 0)))
            return select_wide(s, operation);
    }
    struct value result = result_shape(s, operation);
    for (unsigned lane = 0; lane < result.count; lane++)
        result.scalars[lane] = select_lane(s, operation, lane, result.scalars[lane]);
    return result;
}

/* A phi reads registers of its own, so its predecessors may write them on any edge and in any order. */
static struct value inbox_of(struct walk *w, LLVMValueRef phi)
{
    const struct value *known = map_get(&w->inboxes, phi);
    if (known)
        return *known;
    struct value inbox = result_shape(w->s, phi);
    for (struct scalar *x = inbox.scalars; x < inbox.scalars + inbox.count; x++)
        *x = held_in(*x, code_register(&w->s->code, x->bits));
    define(w->s, &w->inboxes, phi, inbox);
    return inbox;
}

static struct value select_phi(struct walk *w, LLVMValueRef phi)
{
    struct value inbox = inbox_of(w, phi), result = result_shape(w->s, phi);
    for (unsigned i = 0; i < inbox.count; i++)
        result.scalars[i] = held_in(inbox.scalars[i], unary(w->s, "mov_b", inbox.scalars[i].operand));
    return result;
}

static void feed_phis(struct walk *w, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        unsigned edge = 0;
        while (LLVMGetIncomingBlock(phi, edge) != from)
            edge++;
        struct value inbox = inbox_of(w, phi);
        for (unsigned i = 0; i < inbox.count; i++) {
            struct operand operands[] = {inbox.scalars[i].operand,
                                         fitted(w->s, LLVMGetIncomingValue(phi, edge), i, inbox.scalars[i])};
            code_append(&w->s->code, TEXT(w->s, "mov_b%u #, #", operands[0].bits), 1, operands);
        }
    }
}

static void select_terminator(struct walk *w, LLVMValueRef inst, const struct block *next)
{
    struct selector *s = w->s;
    const struct block *targets[2] = {0};

    if (opcode_of(inst) == LLVMRet || opcode_of(inst) == LLVMUnreachable) {
        if (LLVMGetNumOperands(inst))
            store_result(s, LLVMGetOperand(inst, 0));
        code_append(&s->code, "ret", 0, NULL);
        return;
    }
    if (opcode_of(inst) != LLVMBr) {
        refuse(s, "this kind of jump is not supported");
        return;
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(inst); i++) {
        targets[i] = map_get(&w->blocks, LLVMGetSuccessor(inst, i));
        feed_phis(w, LLVMGetInstructionParent(inst), targets[i]->source);
    }
    const struct block *last = targets[0];
    if (targets[1]) {
        struct operand condition = value_of(s, LLVMGetCondition(inst)).scalars->operand;
        bool is_inverted = targets[0] == next;
        if (is_inverted || condition.kind != OPERAND_REGISTER)
            condition = unary(s, is_inverted ? "not_b" : "mov_b", condition);
        code_branch(&s->code, condition, targets[is_inverted]->label);
        last = targets[!is_inverted];
    }
    if (last && last != next)
        code_jump(&s->code, last->label);
}

static void select_block(struct walk *w, const struct block *block, const struct block *next)
{
    struct selector *s = w->s;

    code_place(&s->code, block->label);
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block->source); inst && !s->has_failed;
         inst = LLVMGetNextInstruction(inst)) {
        if (LLVMGetDebugLocLine(inst))
            s->code.loc = loc_of(s->hlc, inst);
        if (LLVMIsATerminatorInst(inst))
            select_terminator(w, inst, next);
        else
            define(s, &s->values, inst,
                   LLVMIsAPHINode(inst) ? select_phi(w, inst) : select_operation(s, inst));
    }
}

static struct block *discover(struct walk *w, LLVMBasicBlockRef source)
{
    struct block *block = ARENA_NEW(&w->s->hlc->arena, struct block);
    *block = (struct block){source, code_label(&w->s->code),
                            LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(source))};
    map_put(&w->s->hlc->arena, &w->blocks, source, block);
    return block;
}

static void select_blocks(struct selector *s)
{
    struct walk w = {.s = s};
    VEC(struct block *) path = {0}, post_order = {0};

    VEC_PUSH(&s->hlc->arena, path, discover(&w, LLVMGetEntryBasicBlock(s->kernel)));
    while (path.count) {
        struct block *block = VEC_LAST(path);
        if (!block->successors_left) {
            VEC_PUSH(&s->hlc->arena, post_order, VEC_POP(path));
            continue;
        }
        LLVMBasicBlockRef successor =
            LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block->source), --block->successors_left);
        if (!map_get(&w.blocks, successor))
            VEC_PUSH(&s->hlc->arena, path, discover(&w, successor));
    }
    for (uint32_t i = post_order.count; i-- > 0;)
        select_block(&w, post_order.items[i], i ? post_order.items[i - 1] : NULL);
}

static void define_argument(struct selector *s, unsigned index)
{
    LLVMValueRef arg = LLVMGetParam(s->kernel, index);
    LLVMTypeRef type = LLVMTypeOf(arg);
    struct scalar place = pointer(SEGMENT_KERNARG, (struct operand){0});
    place.symbol = arg_symbol(s->hlc, s->kernel, index);
    const char *handle = handle_type(s->hlc, s->kernel, index);

    if (by_value_type(s->kernel, index) && is_kernel(s->kernel)) {
        LLVMValueRef original = LLVMGetNamedGlobal(s->hlc->module, struct_arg_name(s->hlc, s->kernel, index));
        if (original)
            define(s, &s->values, original, s->is_function ? load_formal(s, index) : single(s, place));
    } else if (s->is_function) {
        define(s, &s->values, arg, load_formal(s, index));
    } else if (handle) {
        struct operand loaded = code_register(&s->code, 64);
        emit_access(s, TEXT(s, "ld_kernarg_align(8)_%s #, ", handle), place, "", 1, &loaded);
        define(s, &s->values, arg, single(s, pointer(SEGMENT_GLOBAL, loaded)));
    } else if (is_pointer(type) && default_segment(s, type) == SEGMENT_GROUP) {
        struct value offset = load_value(s, place, LLVMInt32TypeInContext(s->hlc->context));
        define(s, &s->values, arg, single(s, pointer(SEGMENT_GROUP, offset.scalars->operand)));
    } else {
        define(s, &s->values, arg, load_value(s, place, type));
    }
}

void select_kernel(struct selector *s)
{
    find_origins(s);
    for (unsigned i = 0; i < LLVMCountParams(s->kernel); i++)
        define_argument(s, i);
    select_blocks(s);
    if (!s->has_failed)
        code_remove_dead(&s->code);
}
