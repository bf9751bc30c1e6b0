/* Loads, stores, atomics and fences. */
#include "target/llvm/writer.h"

#include <assert.h>

const char *llvm_pointer_type(struct llvm_writer *w, enum ir_space space)
{
    unsigned number = w->dialect->spaces[space].number;
    return number ? arena_printf(w->arena, "ptr addrspace(%u)", number) : "ptr";
}

struct llvm_value llvm_address(struct llvm_writer *w, const struct ir_inst *inst)
{
    const char *type = llvm_pointer_type(w, inst->access.space);
    ir_type offset = w->dialect->spaces[inst->access.space].pointer_bits == 32 ? IR_I32 : IR_I64;
    struct llvm_value base = llvm_cast(w, "inttoptr", llvm_arg(w, inst, 0), type);
    if (!inst->imm)
        return base;
    return llvm_emit(w, type, "getelementptr i8, %s, %s", base.typed,
                     llvm_constant(w, offset, inst->imm).typed);
}

static struct llvm_value address(struct llvm_writer *w, const struct ir_inst *inst)
{
    return w->dialect->address ? w->dialect->address(w, inst) : llvm_address(w, inst);
}

const char *llvm_sync_scope(struct llvm_writer *w, enum ir_scope scope)
{
    const char *name = w->dialect->scopes[scope];
    return name ? arena_printf(w->arena, "syncscope(\"%s\") ", name) : "";
}

const char *llvm_memory_type(struct llvm_writer *w, const struct ir_inst *inst, ir_type type)
{
    if (inst->access.size >= 4)
        return llvm_type(w, type);
    return llvm_vector_type(w, inst->access.size == 1 ? "i8" : "i16", ir_lanes(type));
}

struct llvm_value llvm_from_memory(struct llvm_writer *w, const struct ir_inst *inst,
                                   struct llvm_value loaded)
{
    if (w->dialect->spaces[inst->access.space].may_be_undefined)
        loaded = llvm_freeze(w, loaded);
    return llvm_cast(w, inst->access.is_signed ? "sext" : "zext", loaded, llvm_type(w, inst->type));
}

struct llvm_value llvm_to_memory(struct llvm_writer *w, const struct ir_inst *inst, unsigned arg)
{
    const char *type = llvm_memory_type(w, inst, ir_type_of(w->fn, inst->args[arg]));
    return llvm_cast(w, "trunc", llvm_arg(w, inst, arg), type);
}

static struct llvm_value write_atomic(struct llvm_writer *w, const struct ir_inst *inst)
{
    static const char *const updates[] = {
        [IR_ATOMIC_EXCHANGE] = "xchg",
        [IR_ATOMIC_ADD] = "add",
        [IR_ATOMIC_AND] = "and",
        [IR_ATOMIC_OR] = "or",
        [IR_ATOMIC_XOR] = "xor",
        [IR_ATOMIC_MIN_S] = "min",
        [IR_ATOMIC_MIN_U] = "umin",
        [IR_ATOMIC_MAX_S] = "max",
        [IR_ATOMIC_MAX_U] = "umax",
        [IR_ATOMIC_WRAP_INC] = "uinc_wrap",
        [IR_ATOMIC_WRAP_DEC] = "udec_wrap",
    };
    const char *at = address(w, inst).typed, *order = inst->access.order ? "seq_cst" : "monotonic";
    const char *scope = llvm_sync_scope(w, inst->access.scope);
    const char *manner = arena_printf(w->arena, "%s%s, align %u", scope, order, inst->access.size);
    const char *type = llvm_memory_type(w, inst, inst->type);
    if (inst->access.atomic == IR_ATOMIC_LOAD)
        return llvm_from_memory(w, inst,
                                llvm_emit(w, type, "load atomic volatile %s, %s %s", type, at, manner));

    const char *a = llvm_to_memory(w, inst, 1).typed;
    if (inst->access.atomic == IR_ATOMIC_STORE) {
        llvm_do(w, "store atomic %s, %s %s", a, at, manner);
        return (struct llvm_value){0};
    }
    if (inst->access.atomic != IR_ATOMIC_COMPARE_SWAP)
        return llvm_from_memory(
            w, inst,
            llvm_emit(w, type, "atomicrmw %s %s, %s %s", updates[inst->access.atomic], at, a, manner));

    struct llvm_value pair =
        llvm_emit(w, arena_printf(w->arena, "{%s, i1}", type), "cmpxchg %s, %s, %s %s%s %s, align %u", at, a,
                  llvm_to_memory(w, inst, 2).typed, scope, order, order, inst->access.size);
    return llvm_from_memory(w, inst, llvm_emit(w, type, "extractvalue %s, 0", pair.typed));
}

struct llvm_value llvm_write_memory(struct llvm_writer *w, const struct ir_inst *inst)
{
    if (inst->op == OP_ATOMIC)
        return write_atomic(w, inst);
    if (inst->op == OP_FENCE) {
        if (inst->access.order)
            llvm_do(w, "fence %sseq_cst", llvm_sync_scope(w, inst->access.scope));
        return (struct llvm_value){0};
    }

    assert((inst->op == OP_LOAD || inst->op == OP_STORE) && !inst->args[1]);
    const char *at = address(w, inst).typed, *manner = inst->access.is_volatile ? "volatile " : "";
    unsigned alignment = MAX(inst->access.alignment, 1U);
    if (inst->op == OP_STORE) {
        llvm_do(w, "store %s%s, %s, align %u", manner, llvm_to_memory(w, inst, 2).typed, at, alignment);
        return (struct llvm_value){0};
    }
    const char *type = llvm_memory_type(w, inst, inst->type);
    return llvm_from_memory(w, inst,
                            llvm_emit(w, type, "load %s%s, %s, align %u%s", manner, type, at, alignment,
                                      inst->flags & IR_INVARIANT ? ", !invariant.load !{}" : ""));
}
