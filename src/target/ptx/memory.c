/* Loads, stores, atomics and fences. */
#include "target/ptx/writer.h"

#include <inttypes.h>

enum { WIDEST_ACCESS = 16 };

static bool reads_parameter(const struct ptx_writer *w, const struct ir_inst *inst)
{
    return inst->op == OP_LOAD && (inst->flags & IR_INVARIANT) && w->entry.kernarg_size;
}

static bool has_short_address(const struct ir_inst *inst)
{
    enum ir_space space = inst->access.space;
    return space == IR_SPACE_GROUP || space == IR_SPACE_SCRATCH || space == IR_SPACE_PRIVATE;
}

/* ---- Planning ---- */

/* Do the first `length` of these accesses make one vector? */
static bool is_run(const struct ptx_writer *w, const ir_ref *refs, unsigned length)
{
    const struct ir_inst *first = ir_at(w->fn, refs[0]);
    if (length * first->access.size > MIN(first->access.vector_alignment, WIDEST_ACCESS))
        return false;
    for (unsigned i = 0; i < length; i++) {
        const struct ir_inst *inst = ir_at(w->fn, refs[i]);
        if (inst->op != first->op || inst->args[0] != first->args[0] || inst->access.is_volatile ||
            inst->imm != first->imm + (uint64_t)i * first->access.size ||
            inst->access.size != first->access.size || inst->access.space != first->access.space ||
            inst->access.is_signed != first->access.is_signed ||
            inst->access.alias_class != first->access.alias_class)
            return false;
    }
    return true;
}

/* A run's loads are all done at the first, and its stores at the last. */
static void find_runs(struct ptx_writer *w, const ir_ref_vec *effects)
{
    for (uint32_t at = 0, length; at < effects->count; at += length) {
        const ir_ref *refs = &effects->items[at];
        for (length = 4; length > 1 && (at + length > effects->count || !is_run(w, refs, length));)
            length /= 2;
        struct ptx_value *leader = &w->values[refs[ir_at(w->fn, refs[0])->op == OP_STORE ? length - 1 : 0]];
        leader->run_length = (uint8_t)length;
        for (unsigned i = 0; i < length; i++)
            leader->run[i] = refs[i];
    }
}

void ptx_plan_memory(struct ptx_writer *w)
{
    ir_ref_vec effects = {0};
    VEC_FOR_EACH (block, w->fn->blocks) {
        effects.count = 0;
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(w->fn, *ref);
            if (!ir_is_pure(inst))
                VEC_PUSH(w->fn->arena, effects, *ref);
            else if (inst->op == OP_LOAD)
                find_runs(w, &(ir_ref_vec){ref, 1, 1});
            w->synchronizes |=
                inst->op == OP_ATOMIC || (inst->op == OP_FENCE && inst->access.scope > IR_SCOPE_GROUP);
            if (inst->op == OP_STORE && !has_short_address(inst))
                w->is_written[inst->access.alias_class] = true;
        }
        find_runs(w, &effects);
    }
}

/* ---- Addresses ---- */

struct address {
    struct ptx_word base;
    int64_t offset;
    bool is_known; /* the base is that of a segment, so the offset tells the alignment */
};

/* May use %t1 or %x1. */
static struct address write_address(struct ptx_writer *w, const struct ir_inst *inst)
{
    const struct ir_inst *base = ir_at(w->fn, inst->args[0]);
    if (reads_parameter(w, inst))
        return (struct address){{"kernarg"}, (int64_t)inst->imm, true};
    if (has_short_address(inst)) {
        const char *segment = inst->access.space == IR_SPACE_PRIVATE ? "%private" : "%group";
        uint64_t offset = inst->imm + (inst->access.space == IR_SPACE_GROUP ? w->entry.group_at : 0);
        if (base->op == OP_CONST)
            return (struct address){ptx_word("%s", segment), sign_extend(base->imm + offset, 32), true};
        ptx_line(w, "add.s32 %%t1, %s, %s", segment, OPERAND(inst->args[0]));
        return (struct address){{"%t1"}, sign_extend(offset, 32), false};
    }
    int64_t offset = (int64_t)inst->imm;
    if (base->op != OP_CONST && base->op != OP_UNDEF && offset > INT32_MIN &&
        offset < INT32_MAX - WIDEST_ACCESS)
        return (struct address){ptx_operand(w, inst->args[0]), offset, false};
    ptx_line(w, "add.s64 %%x1, %s, 0x%" PRIx64, OPERAND(inst->args[0]), inst->imm);
    return (struct address){{"%x1"}, 0, false};
}

static struct ptx_word spell(struct address address, unsigned more)
{
    int32_t offset = (int32_t)sign_extend((uint64_t)address.offset + more, 32);
    return offset ? ptx_word("[%s+%d]", address.base.text, offset) : ptx_word("[%s]", address.base.text);
}

static const char *space_name(const struct ir_inst *inst)
{
    static const char *const names[] = {
        [IR_SPACE_FLAT] = "",         [IR_SPACE_GLOBAL] = ".global", [IR_SPACE_CONSTANT] = ".global",
        [IR_SPACE_GROUP] = ".shared", [IR_SPACE_PRIVATE] = ".local", [IR_SPACE_SCRATCH] = ".shared"};
    return names[inst->access.space];
}

/* ---- Loads and stores ---- */

static bool never_changes(const struct ptx_writer *w, struct ir_access access)
{
    return access.space == IR_SPACE_CONSTANT ||
           (access.space == IR_SPACE_GLOBAL && access.alias_class && !w->is_written[access.alias_class] &&
            !w->is_written[0] && !w->synchronizes);
}

/* All of the instruction's name but its type. */
static struct ptx_word transfer_name(const struct ptx_writer *w, const struct ir_inst *inst)
{
    bool is_volatile = inst->access.is_volatile && inst->access.space != IR_SPACE_PRIVATE;
    if (reads_parameter(w, inst))
        return ptx_word("ld.param");
    return ptx_word("%s%s%s%s", inst->op == OP_LOAD ? "ld" : "st", is_volatile ? ".volatile" : "",
                    space_name(inst),
                    inst->op == OP_LOAD && !is_volatile && never_changes(w, inst->access) ? ".nc" : "");
}

static ir_ref moved_value(const struct ptx_writer *w, ir_ref ref)
{
    return ir_at(w->fn, ref)->op == OP_LOAD ? ref : ir_at(w->fn, ref)->args[2];
}

/* A constant is first put in a register, since the elements of a vector may differ in type. */
static struct ptx_word element(struct ptx_writer *w, ir_ref ref, unsigned place)
{
    ir_ref value = moved_value(w, ref);
    const struct ir_inst *inst = ir_at(w->fn, value);
    if (inst->op != OP_CONST && inst->op != OP_UNDEF)
        return ptx_operand(w, value);
    struct ptx_word held = ptx_word("%%%s%u", ir_element_bits(inst->type) == 64 ? "y" : "e", place);
    ptx_line(w, "mov.%s %s, %s", ptx_type(inst->type, 'b'), held.text, OPERAND(value));
    return held;
}

static void write_aligned(struct ptx_writer *w, const struct ptx_value *run, struct address address)
{
    const struct ir_inst *inst = ir_at(w->fn, run->run[0]);
    bool is_vector = run->run_length > 1;
    struct ptx_word elements[4];
    for (unsigned i = 0; i < run->run_length; i++)
        elements[i] = element(w, run->run[i], i);
    text_printf(w->out, "\t%s%s.%c%d ", transfer_name(w, inst).text,
                is_vector ? ptx_word(".v%d", run->run_length).text : "",
                inst->access.size >= 4   ? 'b'
                : inst->access.is_signed ? 's'
                                         : 'u',
                8 * inst->access.size);
    if (inst->op == OP_STORE)
        text_printf(w->out, "%s, ", spell(address, 0).text);
    for (unsigned i = 0; i < run->run_length; i++)
        text_printf(w->out, "%s%s", i ? ", " : is_vector ? "{" : "", elements[i].text);
    text_puts(w->out, is_vector ? "}" : "");
    if (inst->op == OP_LOAD)
        text_printf(w->out, ", %s", spell(address, 0).text);
    text_puts(w->out, ";\n");
}

static void write_in_pieces(struct ptx_writer *w, ir_ref ref, struct address address, unsigned step)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    struct ptx_word name = transfer_name(w, inst), value = element(w, ref, 0);
    unsigned size = inst->access.size, bits = size == 8 ? 64 : 32;
    const char *piece = size == 8 ? "%x0" : "%t0";
    if (inst->op == OP_STORE) {
        for (unsigned at = 0; at < size; at += step) {
            ptx_line(w, "shr.u%u %s, %s, %u", bits, piece, value.text, 8 * at);
            ptx_line(w, "%s.u%u %s, %s", name.text, 8 * step, spell(address, at).text, piece);
        }
        return;
    }
    ptx_line(w, "%s.%c%u %s, %s", name.text, inst->access.is_signed ? 's' : 'u', 8 * step, value.text,
             spell(address, size - step).text);
    for (unsigned at = size - step; at; at -= step) {
        ptx_line(w, "%s.u%u %s, %s", name.text, 8 * step, piece, spell(address, at - step).text);
        ptx_line(w, "shl.b%u %s, %s, %u", bits, value.text, value.text, 8 * step);
        ptx_line(w, "or.b%u %s, %s, %s", bits, value.text, value.text, piece);
    }
}

/* A misaligned access would fault. Plain HSAIL seldom states an alignment but mostly has it, so this tests.
 */
static void write_transfer(struct ptx_writer *w, ir_ref ref)
{
    const struct ptx_value *run = &w->values[ref];
    if (!run->run_length)
        return;
    const struct ir_inst *inst = ir_at(w->fn, run->run[0]);
    struct address address = write_address(w, inst);
    unsigned size = inst->access.size, step = MAX(inst->access.alignment, 1);
    if (address.is_known)
        step = 1U << __builtin_ctz((unsigned)address.offset | size);
    if (step >= size || run->run_length > 1) {
        write_aligned(w, run, address);
    } else if (address.is_known) {
        write_in_pieces(w, ref, address, step);
    } else {
        uint32_t label = w->label_count++;
        ptx_line(w, "%s %%t0, %s", has_short_address(inst) ? "mov.b32" : "cvt.u32.u64", address.base.text);
        ptx_line(w, "and.b32 %%t0, %%t0, %u", size - 1);
        ptx_line(w, "setp.eq.u32 %%q, %%t0, %u", -(unsigned)address.offset & (size - 1));
        ptx_line(w, "@%%q bra $A%u", label);
        write_in_pieces(w, ref, address, step);
        text_printf(w->out, "\tbra $E%u;\n$A%u:\n", label, label);
        write_aligned(w, run, address);
        text_printf(w->out, "$E%u:\n", label);
    }
}

/* ---- Atomics ---- */

static const char *scope_name(struct ir_access access)
{
    return access.scope == IR_SCOPE_SYSTEM ? "sys" : access.scope == IR_SCOPE_AGENT ? "gpu" : "cta";
}

/* PTX wraps only 32-bit counters. */
static void write_wrapping_loop(struct ptx_writer *w, ir_ref ref, const char *modifiers, const char *place)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    struct ptx_word limit = ptx_operand(w, inst->args[1]);
    ptx_line(w, "ld.relaxed.%s%s.b64 %s, %s", scope_name(inst->access), space_name(inst), OPERAND(ref),
             place);
    uint32_t label = w->label_count++;
    text_printf(w->out, "$A%u:\n", label);
    ptx_line(w, "mov.b64 %%x0, %s", OPERAND(ref));
    if (inst->access.atomic == IR_ATOMIC_WRAP_INC) {
        ptx_line(w, "setp.ge.u64 %%q, %%x0, %s", limit.text);
        ptx_line(w, "add.s64 %%x2, %%x0, 1");
        ptx_line(w, "selp.b64 %%x2, 0, %%x2, %%q");
    } else {
        ptx_line(w, "sub.s64 %%x2, %%x0, 1");
        ptx_line(w, "min.u64 %%x2, %%x2, %s", limit.text);
    }
    ptx_line(w, "atom%s.cas.b64 %s, %s, %%x0, %%x2", modifiers, OPERAND(ref), place);
    ptx_line(w, "setp.ne.s64 %%q, %s, %%x0", OPERAND(ref));
    ptx_line(w, "@%%q bra $A%u", label);
}

static void write_atomic_move(struct ptx_writer *w, ir_ref ref, const char *guard, const char *modifiers,
                              const char *place)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    if (inst->access.atomic == IR_ATOMIC_LOAD)
        ptx_line(w, "%sld%s.b%d %s, %s", guard, modifiers, 8 * inst->access.size, OPERAND(ref), place);
    else
        ptx_line(w, "%sst%s.b%d %s, %s", guard, modifiers, 8 * inst->access.size, place,
                 OPERAND(inst->args[1]));
}

/* Sequential consistency is a fence.sc first, and then an acquire if it reads: the mapping of libcu++. */
static void write_atomic(struct ptx_writer *w, ir_ref ref)
{
    static const char *const names[] = {[IR_ATOMIC_EXCHANGE] = "exch.b", [IR_ATOMIC_COMPARE_SWAP] = "cas.b",
                                        [IR_ATOMIC_ADD] = "add.u",       [IR_ATOMIC_AND] = "and.b",
                                        [IR_ATOMIC_OR] = "or.b",         [IR_ATOMIC_XOR] = "xor.b",
                                        [IR_ATOMIC_MIN_S] = "min.s",     [IR_ATOMIC_MIN_U] = "min.u",
                                        [IR_ATOMIC_MAX_S] = "max.s",     [IR_ATOMIC_MAX_U] = "max.u",
                                        [IR_ATOMIC_WRAP_INC] = "inc.u",  [IR_ATOMIC_WRAP_DEC] = "dec.u"};
    const struct ir_inst *inst = ir_at(w->fn, ref);
    struct ir_access access = inst->access;
    struct address address = write_address(w, inst);
    struct ptx_word place = spell(address, 0);
    struct ptx_word modifiers =
        ptx_word(".%s.%s%s", access.order & IR_ACQUIRE && inst->type ? "acquire" : "relaxed",
                 scope_name(access), space_name(inst));
    if (access.order)
        ptx_line(w, "fence.sc.%s", scope_name(access));
    if (!names[access.atomic] && access.space == IR_SPACE_FLAT && w->fn->kernel->private_escapes) {
        /* A volatile pointer may lead to private memory, where PTX has no atomics. */
        ptx_line(w, "add.s64 %%x0, %s, %" PRId64, address.base.text, address.offset);
        ptx_line(w, "isspacep.local %%q, %%x0");
        write_atomic_move(w, ref, "@%q ", "", place.text);
        write_atomic_move(w, ref, "@!%q ", modifiers.text, place.text);
    } else if (!names[access.atomic]) {
        write_atomic_move(w, ref, "", modifiers.text, place.text);
    } else if (access.size == 8 &&
               (access.atomic == IR_ATOMIC_WRAP_INC || access.atomic == IR_ATOMIC_WRAP_DEC)) {
        write_wrapping_loop(w, ref, modifiers.text, place.text);
    } else {
        ptx_line(w, "atom%s.%s%d %s, %s, %s%s%s", modifiers.text, names[access.atomic], 8 * access.size,
                 OPERAND(ref), place.text, OPERAND(inst->args[1]), inst->args[2] ? ", " : "",
                 inst->args[2] ? OPERAND(inst->args[2]) : "");
    }
}

static bool is_barrier(const struct ir_func *fn, uint32_t number)
{
    const struct ir_block *block = ir_block_at(fn, number);
    return block->insts.count && ir_at(fn, block->insts.items[0])->op == OP_BARRIER;
}

/* A barrier orders all of a group's accesses by itself. */
static bool is_implied_by_barrier(const struct ir_func *fn, ir_ref fence)
{
    const struct ir_block *block = ir_block_at(fn, ir_at(fn, fence)->block);
    const ir_ref *first = block->insts.items, *last = &VEC_LAST(block->insts);
    while (ir_is_pure(ir_at(fn, *first)))
        first++;
    while (ir_is_pure(ir_at(fn, *last)))
        last--;
    return ir_at(fn, fence)->access.scope <= IR_SCOPE_GROUP &&
           ((*first == fence && block->preds.count == 1 && is_barrier(fn, block->preds.items[0])) ||
            (*last == fence && block->exit == IR_EXIT_JUMP && is_barrier(fn, block->succs[0])));
}

void ptx_write_memory(struct ptx_writer *w, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    if (inst->op == OP_ATOMIC)
        write_atomic(w, ref);
    else if (inst->op != OP_FENCE)
        write_transfer(w, ref);
    else if (!is_implied_by_barrier(w->fn, ref))
        ptx_line(w, "fence.sc.%s", scope_name(inst->access));
}
