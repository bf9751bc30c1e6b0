#include "finalize/demands.h"

#include "target/spirv/spirv.h"

bool is_signalling(const BrigBase *entry)
{
    return entry->kind == BRIG_KIND_INST_SIGNAL || entry->kind == BRIG_KIND_INST_QUEUE;
}

static bool is_call(const BrigBase *entry)
{
    BrigOpcode16_t opcode =
        brig_is_instruction(entry) ? ((const BrigInstBase *)entry)->opcode : BRIG_OPCODE_NOP;
    return opcode == BRIG_OPCODE_CALL || opcode == BRIG_OPCODE_SCALL || opcode == BRIG_OPCODE_ICALL;
}

static const BrigBase *find_in_body(const struct brig_module *module, const BrigDirectiveExecutable *code,
                                    bool (*matches)(const BrigBase *entry))
{
    BRIG_FOR_EACH (entry, module, code->firstCodeBlockEntry, code->nextModuleEntry)
        if (matches(entry))
            return entry;
    return NULL;
}

struct found_entry find_in_kernel(const struct hsail_program *program, const struct hsail_kernel *kernel,
                                  bool (*matches)(const BrigBase *entry))
{
    struct found_entry found = {kernel->module, find_in_body(kernel->module, kernel->entry, matches)};
    if (found.entry || !find_in_body(kernel->module, kernel->entry, is_call))
        return found;
    for (uint32_t i = 0; i < program->module_count; i++) {
        found.module = program->modules[i];
        BRIG_FOR_EACH (entry, found.module, found.module->code_begin, found.module->code_end) {
            if (entry->kind == BRIG_KIND_DIRECTIVE_FUNCTION ||
                entry->kind == BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION)
                found.entry = find_in_body(found.module, (const BrigDirectiveExecutable *)entry, matches);
            if (found.entry)
                return found;
        }
    }
    return found;
}

static bool stores_to_global(const struct ir_inst *inst)
{
    return (inst->op == OP_STORE || (inst->op == OP_ATOMIC && inst->access.atomic != IR_ATOMIC_LOAD)) &&
           inst->access.space <= IR_SPACE_GLOBAL;
}

static bool is_query(const struct ir_inst *inst, enum ir_query query)
{
    return inst->op == OP_QUERY && inst->imm == query;
}

/* Follows the addresses back through everything that they are computed from. */
static void trace_addresses(const struct ir_func *fn, ir_ref_vec pending, struct gpu_demands *demands)
{
    bool *is_seen = ARENA_ARRAY(fn->arena, bool, fn->insts.count);
    while (pending.count) {
        ir_ref ref = pending.items[--pending.count];
        if (ref == IR_NONE || is_seen[ref])
            continue;
        is_seen[ref] = true;
        const struct ir_inst *inst = ir_at(fn, ref);
        if (inst->op == OP_LOAD && inst->flags & IR_INVARIANT &&
            is_query(ir_at(fn, inst->args[0]), IR_Q_KERNARG_BASE)) {
            if (inst->imm / 8 < DEMANDS_WORD_COUNT)
                demands->written_words |= UINT64_C(1) << inst->imm / 8;
            continue;
        }
        demands->writes_data |= is_query(inst, IR_Q_DATA_BASE);
        if (ir_has_flag(inst, OPF_READS)) {
            demands->writes_elsewhere = true;
            continue;
        }
        struct ir_operands operands = ir_operands(fn, ref);
        for (unsigned i = 0; i < operands.count; i++)
            VEC_PUSH(fn->arena, pending, operands.refs[i]);
    }
}

struct gpu_demands find_demands(const struct hsail_program *program, const struct hsail_kernel *kernel,
                                const struct ir_func *lifted)
{
    struct gpu_demands demands = {
        .is_known = true, .has_signals = find_in_kernel(program, kernel, is_signalling).entry != NULL};
    for (uint32_t i = 0; i < kernel->abi.arg_count; i++)
        demands.has_images |= kernel->abi.args[i].kind == ARG_IMAGE;

    ir_ref_vec addresses = {0};
    VEC_FOR_EACH (block, lifted->blocks)
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(lifted, *ref);
            demands.has_doubles |= spirv_needs_doubles(lifted, inst);
            if (inst->op == OP_ATOMIC && is_query(ir_at(lifted, inst->args[0]), IR_Q_FAULT)) {
                demands.may_fault = true;
                continue;
            }
            demands.has_long_atomics |=
                inst->op == OP_ATOMIC && inst->access.size == 8 && inst->access.space != IR_SPACE_PRIVATE;
            if (stores_to_global(inst))
                VEC_PUSH(lifted->arena, addresses, inst->args[0]);
        }
    trace_addresses(lifted, addresses, &demands);
    return demands;
}
