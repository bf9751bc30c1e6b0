/* What a program demands of its dispatches, and of the device. */
#include "hsail/linker.h"

/* The functions that one kernel can reach by `call` and `scall`. */
struct call_walk {
    struct linker *linker;
    VEC(struct hsail_definition) reached;
    struct name_map is_reached; /* by the bytes of an entry's address */
};

static void reach(struct call_walk *walk, const struct brig_module *module, uint32_t code_offset)
{
    struct arena *arena = walk->linker->arena;
    if (!brig_is_executable(brig_code(module, code_offset)))
        return;
    struct hsail_definition code = hsail_resolve(walk->linker->program, module, code_offset);
    struct brig_bytes key = {(const char *)&code.entry, sizeof(void *)};
    if (!code.entry || !has_body((const BrigDirectiveExecutable *)code.entry) ||
        name_map_get(&walk->is_reached, key))
        return;
    key.chars = arena_copy(arena, key.chars, key.length);
    *name_map_at(arena, &walk->is_reached, key) = true;
    VEC_PUSH(arena, walk->reached, code);
}

static void reach_callees(struct call_walk *walk, const struct brig_module *module, const BrigInstBase *call)
{
    struct brig_list operands = brig_list(module, call->operands);
    for (uint32_t i = 0; i < operands.count; i++) {
        const BrigBase *operand = brig_operand(module, operands.offsets[i]);
        if (operand->kind == BRIG_KIND_OPERAND_CODE_REF)
            reach(walk, module, ((const BrigOperandCodeRef *)operand)->ref);
        if (operand->kind != BRIG_KIND_OPERAND_CODE_LIST)
            continue;
        struct brig_list list = brig_list(module, ((const BrigOperandCodeList *)operand)->elements);
        for (uint32_t j = 0; j < list.count; j++)
            reach(walk, module, list.offsets[j]);
    }
}

static bool read_all_controls(struct linker *linker, struct hsail_kernel *kernel)
{
    struct call_walk walk = {.linker = linker};
    reach(&walk, kernel->module, brig_code_offset(kernel->module, kernel->entry));
    for (uint32_t i = 0; i < walk.reached.count; i++) {
        const struct brig_module *module = walk.reached.items[i].module;
        const BrigDirectiveExecutable *code = (const BrigDirectiveExecutable *)walk.reached.items[i].entry;
        if (!abi_read_controls(&kernel->abi, module, code, linker->diag))
            return false;
        BRIG_FOR_EACH (entry, module, code->firstCodeBlockEntry, code->nextModuleEntry) {
            const BrigInstBase *inst = (const BrigInstBase *)entry;
            if (brig_is_instruction(entry) &&
                (inst->opcode == BRIG_OPCODE_CALL || inst->opcode == BRIG_OPCODE_SCALL))
                reach_callees(&walk, module, inst);
        }
    }
    return true;
}

bool link_controls(struct linker *linker)
{
    VEC_FOR_EACH (kernel, linker->kernels) {
        if (!read_all_controls(linker, kernel))
            return false;
        const struct unit *unit = &linker->symbols->units[module_index(linker->program, kernel->module)];
        struct controls *controls = &kernel->abi.controls;
        const char *fault = unit->controls ? controls_impose(linker->arena, controls, unit->controls) : NULL;
        if (fault || (fault = controls_contradiction(controls)))
            return brig_error(kernel->module, kernel->entry, linker->diag, "kernel '%s': %s", kernel->name,
                              fault);
        abi_apply_controls(&kernel->abi);
    }
    return true;
}

static bool check_module_demands(const struct brig_module *module, struct diag *diag)
{
    if (brig_header(module)->machineModel != BRIG_MACHINE_LARGE)
        return brig_error(module, brig_header(module), diag, "the small machine model is not supported");
    BRIG_FOR_EACH (entry, module, module->code_begin, module->code_end) {
        if (is_symbol(entry))
            break;
        if (entry->kind != BRIG_KIND_DIRECTIVE_EXTENSION)
            continue;
        struct brig_bytes name = brig_name(module, entry);
        if (!extension_is_standard(name))
            return brig_error(module, entry, diag, "the extension \"%.*s\" is not supported",
                              BRIG_PRINTF(name));
    }
    return true;
}

bool hsail_check_demands(const struct hsail_program *program, struct diag *diag)
{
    for (uint32_t i = 0; i < program->module_count; i++)
        if (!check_module_demands(program->modules[i], diag))
            return false;
    return true;
}
