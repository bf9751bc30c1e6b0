/* Loads, stores and atomics. Elements of 32 or 64 bits move as their own type, up to four at once;
 * anything else moves as words, which are then taken apart. */
#include "hlc/select.h"
#include "hsail/abi.h"

#include <string.h>

enum { MAX_ALIGNMENT = 256, MAX_UNROLLED_PIECES = 32 };

struct access {
    struct scalar address;
    uint64_t alignment;
    unsigned alias_class;
    bool is_store, is_volatile, extends_sign;
    bool is_system_wide; /* the atomics of OpenCL C 2.0, which kernellib marks as volatile */
    LLVMAtomicOrdering ordering;
};

static struct access access_through(struct selector *s, LLVMValueRef address, uint64_t alignment,
                                    bool is_store)
{
    struct access access = {
        .address = value_of(s, address).scalars[0], .alignment = alignment, .is_store = is_store};
    if (access.address.segment == SEGMENT_GLOBAL || access.address.segment == SEGMENT_GROUP)
        access.alias_class = origin_of(s, address).alias_class;
    return access;
}

static struct access advanced(struct access access, uint64_t bytes)
{
    access.address.offset += bytes;
    if (bytes)
        access.alignment = MIN(access.alignment, bytes & -bytes);
    return access;
}

static const char *order_name(LLVMAtomicOrdering ordering)
{
    switch (ordering) {
    case LLVMAtomicOrderingAcquire: return "scacq";
    case LLVMAtomicOrderingRelease: return "screl";
    case LLVMAtomicOrderingAcquireRelease:
    case LLVMAtomicOrderingSequentiallyConsistent: return "scar";
    default: return "rlx";
    }
}

static const char *equiv_suffix(struct selector *s, const struct access *access)
{
    return access->alias_class ? TEXT(s, "_equiv(%u)", access->alias_class) : "";
}

/* HSAIL forbids a fixed offset outside its variable. A right kernel may have one on a path that is never
 * taken, as when a guarded loop is unrolled, so there the offset goes through a register. */
static struct scalar legal_address(struct selector *s, struct scalar p, uint64_t size)
{
    uint64_t offset = p.offset & low_bits(p.bits);
    if (!p.symbol_size || p.operand.kind || (offset <= p.symbol_size && size <= p.symbol_size - offset))
        return p;
    p.operand = EMIT(s, p.bits, TEXT(s, "mov_b%u", p.bits), constant(p.bits, offset));
    p.offset = 0;
    return p;
}

/* The result, unless `has_result` is false, is the first operand. */
static void emit_atomic(struct selector *s, const struct access *access, const char *operation, char type,
                        bool has_result, const struct operand *operands, unsigned source_count)
{
    enum segment segment = access->address.segment;
    const char *scope = segment == SEGMENT_GROUP ? "wg" : access->is_system_wide ? "system" : "agent";
    const char *prefix = TEXT(s, "atomic%s_%s%s_%s_%s%s_%c%u %s", has_result ? "" : "noret", operation,
                              segment_suffix(segment), order_name(access->ordering), scope,
                              equiv_suffix(s, access), type, operands[0].bits, has_result ? "#, " : "");
    struct scalar address = legal_address(s, access->address, operands[0].bits / 8);
    emit_access(s, prefix, address, TEXT(s, "%.*s", (int)source_count * 3, ", #, #"), has_result, operands)
        ->has_effect = true;
}

/* One instruction for 1, 2 or 4 pieces of the same type. A load fills in their operands. */
static void move_pieces(struct selector *s, struct access access, struct scalar *pieces, unsigned count)
{
    struct operand operands[4];
    unsigned bits = pieces->bits;

    for (unsigned i = 0; i < count; i++) {
        if (!access.is_store)
            pieces[i] = held_in(pieces[i], code_register(&s->code, bits));
        operands[i] = in_register(s, pieces[i]);
    }
    if (access.is_volatile && bits >= 32 && access.alignment >= bits / 8) {
        if (access.ordering == LLVMAtomicOrderingSequentiallyConsistent)
            access.ordering = access.is_store ? LLVMAtomicOrderingRelease : LLVMAtomicOrderingAcquire;
        emit_atomic(s, &access, access.is_store ? "st" : "ld", 'b', !access.is_store, operands,
                    access.is_store);
        return;
    }
    if (!access.is_store && bits < 32) {
        pieces->is_sign_extended = access.extends_sign;
        pieces->is_zero_extended = !access.extends_sign;
    }
    const char *prefix =
        TEXT(s, "%s%s%s_align(%u)%s%s_%c%u %s, ", access.is_store ? "st" : "ld",
             count == 1 ? "" : TEXT(s, "_v%u", count), segment_suffix(access.address.segment),
             (unsigned)MIN(access.alignment, MAX_ALIGNMENT),
             access.address.is_const && !access.is_store ? "_const" : "", equiv_suffix(s, &access),
             pieces->is_float                   ? 'f'
             : access.extends_sign && bits < 32 ? 's'
                                                : 'u',
             bits,
             count == 1   ? "#"
             : count == 2 ? "(#, #)"
                          : "(#, #, #, #)");
    struct scalar address = legal_address(s, access.address, count * bits / 8);
    struct instruction *inst = emit_access(s, prefix, address, "", access.is_store ? 0 : count, operands);
    inst->has_effect |= access.is_volatile;
    inst->hints = access.is_volatile ? HINT_VOLATILE : 0;
}

static void move_all(struct selector *s, struct access access, struct value pieces)
{
    uint64_t offset = 0;

    for (unsigned first = 0, count = 0; first < pieces.count; first += count) {
        struct scalar *group = &pieces.scalars[first];
        unsigned limit = access.is_volatile || group->bits < 32 ? 1 : MIN(pieces.count - first, 4);
        for (count = 1; count < limit && group[count].bits == group->bits;)
            count++;
        count = count == 3 ? 2 : count;
        move_pieces(s, advanced(access, offset), group, count);
        offset += count * group->bits / 8;
    }
}

/* Zeroed integers of at most `piece_size` bytes that together have `size`. */
static struct value cut_into_pieces(struct selector *s, uint64_t size, unsigned piece_size)
{
    struct value pieces = {ARENA_ARRAY(&s->hlc->arena, struct scalar, size / piece_size + 3), 0};
    for (; size; piece_size /= 2)
        for (; size >= piece_size; size -= piece_size)
            pieces.scalars[pieces.count++] = integer(s, constant(64, 0), piece_size * 8);
    return pieces;
}

/* Private memory may be interleaved by words, which makes a misaligned word slow there. */
static unsigned word_size(const struct access *access)
{
    return access->address.segment == SEGMENT_PRIVATE ? (unsigned)MIN(access->alignment, 4) : 4;
}

static struct value pieces_for(struct selector *s, const struct access *access, LLVMTypeRef type)
{
    uint64_t element_bits = LLVMSizeOfTypeInBits(s->layout, element_type(type));
    if (is_pointer(element_type(type)))
        return cut_into_pieces(s, LLVMStoreSizeOfType(s->layout, type), 8);
    if (element_bits == 32 || element_bits == 64)
        return shape_of(s, type);
    return cut_into_pieces(s, LLVMStoreSizeOfType(s->layout, type), word_size(access));
}

/* Moves a value of the type, whose scalars start at `scalars`. Returns how many it has. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the type */
static unsigned move_value(struct selector *s, struct access access, LLVMTypeRef type, struct scalar *scalars)
{
    unsigned count = 0;

    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            count += move_value(s, advanced(access, LLVMOffsetOfElement(s->layout, type, i)),
                                LLVMStructGetTypeAtIndex(type, i), scalars + count);
        return count;
    }
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        for (uint64_t i = 0; i < LLVMGetArrayLength2(type); i++)
            count += move_value(s, advanced(access, i * LLVMABISizeOfType(s->layout, element)), element,
                                scalars + count);
        return count;
    }

    struct value pieces = pieces_for(s, &access, type), shape = shape_of(s, type);
    for (unsigned i = 0; access.is_store && i < shape.count; i++)
        shape.scalars[i] =
            scalars[i].segment ? pointer_in(s, scalars[i], shape.scalars[i].segment) : scalars[i];
    for (unsigned i = 0, offset = 0; access.is_store && i < pieces.count; offset += pieces.scalars[i++].bits)
        pieces.scalars[i] =
            pieces.scalars[i].is_float ? scalars[i] : bit_field(s, shape, offset, pieces.scalars[i].bits);
    move_all(s, access, pieces);
    if (!access.is_store)
        memcpy(scalars, reinterpret(s, pieces, type).scalars, shape.count * sizeof *scalars);
    return shape.count;
}

static struct access plain_access(struct selector *s, LLVMValueRef inst, bool is_store)
{
    struct access access =
        access_through(s, LLVMGetOperand(inst, is_store), LLVMGetAlignment(inst), is_store);
    bool is_shared = access.address.segment != SEGMENT_PRIVATE && access.address.segment != SEGMENT_KERNARG;

    access.ordering = LLVMGetOrdering(inst);
    access.is_system_wide = access.ordering != LLVMAtomicOrderingNotAtomic;
    access.is_volatile = is_shared && !access.address.is_const &&
                         (LLVMGetVolatile(inst) || access.ordering != LLVMAtomicOrderingNotAtomic);
    return access;
}

struct value select_load(struct selector *s, LLVMValueRef inst)
{
    struct access access = plain_access(s, inst, false);
    struct value result = shape_of(s, LLVMTypeOf(inst));
    LLVMOpcode use = LLVMGetFirstUse(inst) ? opcode_of(LLVMGetUser(LLVMGetFirstUse(inst))) : LLVMRet;

    access.extends_sign = use == LLVMSExt || use == LLVMSIToFP;
    move_value(s, access, LLVMTypeOf(inst), result.scalars);
    return result;
}

void select_store(struct selector *s, LLVMValueRef inst)
{
    LLVMValueRef stored = LLVMGetOperand(inst, 0);
    move_value(s, plain_access(s, inst, true), LLVMTypeOf(stored), value_of(s, stored).scalars);
}

struct value select_atomic(struct selector *s, LLVMValueRef inst)
{
    static const struct {
        const char *name;
        char type;
    } operations[] = {
        [LLVMAtomicRMWBinOpXchg] = {"exch", 'b'}, [LLVMAtomicRMWBinOpAdd] = {"add", 'u'},
        [LLVMAtomicRMWBinOpSub] = {"sub", 'u'},   [LLVMAtomicRMWBinOpAnd] = {"and", 'b'},
        [LLVMAtomicRMWBinOpOr] = {"or", 'b'},     [LLVMAtomicRMWBinOpXor] = {"xor", 'b'},
        [LLVMAtomicRMWBinOpMax] = {"max", 's'},   [LLVMAtomicRMWBinOpMin] = {"min", 's'},
        [LLVMAtomicRMWBinOpUMax] = {"max", 'u'},  [LLVMAtomicRMWBinOpUMin] = {"min", 'u'},
    };
    struct access access = access_through(s, LLVMGetOperand(inst, 0), 1, true);
    struct value result = shape_of(s, LLVMTypeOf(inst));
    struct scalar x = argument(s, inst, 1, 0);
    bool is_exchange = opcode_of(inst) == LLVMAtomicCmpXchg;
    size_t kind = is_exchange ? LLVMAtomicRMWBinOpXchg : LLVMGetAtomicRMWBinOp(inst);

    if (kind >= COUNT_OF(operations) || !operations[kind].name || (x.bits != 32 && x.bits != 64) ||
        x.segment || access.address.segment == SEGMENT_PRIVATE) {
        refuse(s, "this atomic operation is not supported");
        return result;
    }
    struct operand operands[3] = {code_register(&s->code, x.bits), x.operand};
    result.scalars[0] = held_in(x, operands[0]);
    access.is_system_wide = LLVMGetVolatile(inst);
    access.ordering = is_exchange ? LLVMGetCmpXchgSuccessOrdering(inst) : LLVMGetOrdering(inst);
    if (is_exchange) {
        operands[2] = argument(s, inst, 2, 0).operand;
        emit_atomic(s, &access, "cas", 'b', true, operands, 2);
        result.scalars[1] = integer(s, compare(s, "eq", 'u', operands[0], x.operand), 1);
    } else {
        bool has_result = LLVMGetFirstUse(inst) || kind == LLVMAtomicRMWBinOpXchg;
        emit_atomic(s, &access, operations[kind].name, operations[kind].type, has_result,
                    operands + !has_result, 1);
    }
    return result;
}

/* A memcpy, or a memset if there is a `fill`: a word of four equal bytes. */
struct block_write {
    struct access to, from;
    struct operand fill;
    unsigned piece_size;
};

static void write_pieces(struct selector *s, const struct block_write *w, uint64_t size)
{
    struct value pieces = cut_into_pieces(s, size, w->piece_size);

    if (!w->fill.kind)
        move_all(s, w->from, pieces);
    for (unsigned i = 0; w->fill.kind && i < pieces.count; i++)
        pieces.scalars[i] = integer(s, w->fill, pieces.scalars[i].bits);
    move_all(s, w->to, pieces);
}

static void index_by(struct selector *s, struct access *access, struct operand index, unsigned step)
{
    struct scalar *p = &access->address;
    index = resized(s, index, p->bits, false);
    p->operand = p->operand.kind ? binary(s, "add_u", p->operand, index) : index;
    access->alignment = MIN(access->alignment, step);
}

static void write_in_loop(struct selector *s, struct block_write w, struct operand size)
{
    struct operand index = EMIT(s, size.bits, TEXT(s, "mov_b%u", size.bits), constant(size.bits, 0));
    uint32_t again = code_label(&s->code), done = code_label(&s->code);

    if (size.kind == OPERAND_REGISTER)
        code_branch(&s->code, compare(s, "eq", 'u', index, size), done);
    code_place(&s->code, again);
    index_by(s, &w.to, index, w.piece_size);
    index_by(s, &w.from, index, w.piece_size);
    write_pieces(s, &w, w.piece_size);
    code_append(&s->code, TEXT(s, "add_u%u #, #, #", size.bits), 1,
                (struct operand[]){index, index, constant(size.bits, w.piece_size)});
    code_branch(&s->code, compare(s, "lt", 'u', index, size), again);
    code_place(&s->code, done);
}

static struct access block_access(struct selector *s, LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef align = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
    struct access access = access_through(s, LLVMGetOperand(call, index),
                                          align ? LLVMGetEnumAttributeValue(align) : 1, index == 0);
    access.is_volatile = !LLVMIsNull(LLVMGetOperand(call, 3)) && !access.address.is_const &&
                         access.address.segment != SEGMENT_PRIVATE &&
                         access.address.segment != SEGMENT_KERNARG;
    return access;
}

void select_block_write(struct selector *s, LLVMValueRef call, bool is_fill)
{
    struct block_write w = {.to = block_access(s, call, 0), .from = block_access(s, call, !is_fill)};
    struct operand size = extended(s, argument(s, call, 2, 0), false);

    if (is_fill) {
        struct operand byte = extended(s, argument(s, call, 1, 0), false);
        w.fill = byte.kind == OPERAND_REGISTER ? with_constant(s, "mul_u", byte, 0x01010101)
                                               : constant(32, byte.value * 0x01010101);
    }
    w.piece_size = size.kind == OPERAND_REGISTER ? 1 : MIN(word_size(&w.to), word_size(&w.from));
    if (size.kind == OPERAND_REGISTER) {
        write_in_loop(s, w, size);
        return;
    }
    uint64_t looped =
        size.value / w.piece_size > MAX_UNROLLED_PIECES ? size.value - size.value % w.piece_size : 0;
    if (looped)
        write_in_loop(s, w, constant(looped > INT32_MAX ? 64 : 32, looped));
    w.to = advanced(w.to, looped);
    w.from = advanced(w.from, looped);
    write_pieces(s, &w, size.value - looped);
}

struct value load_value(struct selector *s, struct scalar address, LLVMTypeRef type)
{
    struct value result = shape_of(s, type);
    move_value(s, (struct access){.address = address, .alignment = LLVMABIAlignmentOfType(s->layout, type)},
               type, result.scalars);
    return result;
}

void store_value(struct selector *s, struct scalar address, LLVMTypeRef type, struct value value)
{
    struct access access = {
        .address = address, .alignment = LLVMABIAlignmentOfType(s->layout, type), .is_store = true};
    move_value(s, access, type, value.scalars);
}
