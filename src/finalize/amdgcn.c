#include "finalize/amdgcn.h"

#include <inttypes.h>
#include <string.h>

/* llc keeps the stack's alignment, and a word for spilling, besides the private segment. */
enum { MAX_DATA_SIZE = 1 << 30, STACK_SLACK = 256 };

static bool is_symbol_byte(unsigned char c)
{
    return c >= 0x80 || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           strchr("_.$", c);
}

/* LLVM, the assembler and the descriptors have names of their own. */
static bool can_be_symbol(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++)
        if (!is_symbol_byte((unsigned char)name[i]))
            return false;
    return length && name[0] != '.' && strncmp(name, "llvm.", strlen("llvm.")) != 0 &&
           (length < strlen(".kd") || strcmp(name + length - strlen(".kd"), ".kd") != 0);
}

static bool claim_symbol(struct amdgcn_module *module, const char *name, const struct brig_module *owner,
                         const void *entry, struct diag *diag)
{
    if (!can_be_symbol(name))
        return brig_error(owner, entry, diag, "'%s' cannot be a symbol of AMD's code objects", name);
    uint32_t *is_taken = name_map_at(module->writer.arena, &module->symbols,
                                     (struct brig_bytes){name, (uint32_t)strlen(name)});
    if (*is_taken)
        return brig_error(owner, entry, diag, "the code object would have two symbols named '%s'", name);
    *is_taken = true;
    return true;
}

bool finalize_amdgcn_begin(struct arena *arena, const struct hsail_program *program,
                           struct amdgcn_processor processor, struct text *out, struct amdgcn_module *module,
                           struct diag *diag)
{
    *module = (struct amdgcn_module){program, processor, amdgcn_begin_module(arena, out), {0}};
    if (program->data_size > MAX_DATA_SIZE)
        return brig_error(program->modules[0], brig_header(program->modules[0]), diag,
                          "the program's variables take %" PRIu64 " bytes, past the limit of 1 GiB for %s",
                          program->data_size, processor.name);
    for (uint32_t i = 0; i < program->export_count; i++) {
        const struct hsail_definition *variable = &program->exports[i].definition;
        const char *name = amdgcn_variable_name(arena, variable);
        if (name && !claim_symbol(module, name, variable->module, variable->entry, diag))
            return false;
    }
    amdgcn_write_data(&module->writer, program);
    return true;
}

/* AMD's runtimes have their own forms of these objects, which our code for them does not know. */
static bool uses_foreign_object(const BrigBase *entry)
{
    return is_signalling(entry) || entry->kind == BRIG_KIND_INST_IMAGE ||
           entry->kind == BRIG_KIND_INST_QUERY_IMAGE || entry->kind == BRIG_KIND_INST_QUERY_SAMPLER;
}

static bool check_features(const struct amdgcn_module *module, const struct hsail_kernel *kernel,
                           struct source_loc start, struct diag *diag)
{
    const struct kernel_abi *abi = &kernel->abi;
    const char *name = kernel->name, *processor = module->processor.name;
    for (const struct kernel_arg *arg = abi->args; arg < abi->args + abi->arg_count; arg++) {
        if (arg->kind == ARG_PRINTF_BUFFER)
            return diag_error(diag, start, "kernel '%s' calls printf, which is not supported on %s", name,
                              processor);
        if (abi_is_handle(arg->kind))
            return diag_error(diag, start,
                              "kernel '%s' takes the %s '%s', but images are not supported on %s", name,
                              abi_arg_kind_word(arg->kind), arg->name, processor);
    }
    const struct kernel_arg *misplaced = amdgcn_misplaced_argument(abi);
    if (misplaced)
        return brig_error(kernel->module, misplaced->variable, diag,
                          "argument '%s' of kernel '%s' has an alignment that AMD's metadata cannot state",
                          misplaced->name, name);
    struct found_entry found = find_in_kernel(module->program, kernel, uses_foreign_object);
    if (found.entry)
        return brig_error(found.module, found.entry, diag,
                          "kernel '%s' uses '%s', which is not supported on %s", name,
                          hsail_opcode_name(((const BrigInstBase *)found.entry)->opcode), processor);
    return true;
}

static bool check_sizes(const struct amdgcn_kernel *kernel, struct source_loc start, struct diag *diag)
{
    const struct ir_kernel *facts = kernel->program.fn->kernel;
    uint32_t group_size = amdgcn_fixed_group_size(kernel->program);
    uint32_t most_private = AMDGCN_MAX_WAVE_PRIVATE_SIZE / kernel->processor.wave_size - STACK_SLACK;
    if (group_size > AMDGCN_MAX_GROUP_SIZE)
        return diag_error(diag, start, "kernel '%s' needs %u bytes of group memory, but %s has at most %d",
                          facts->name, group_size, kernel->processor.name, AMDGCN_MAX_GROUP_SIZE);
    if (facts->private_size > most_private)
        return diag_error(diag, start, "kernel '%s' needs %u bytes of private memory, but %s has at most %u",
                          facts->name, facts->private_size, kernel->processor.name, most_private);
    return true;
}

bool finalize_amdgcn_kernel(struct amdgcn_module *module, const struct hsail_kernel *kernel,
                            struct gpu_shape shape, struct text *dump, struct diag *diag)
{
    unsigned wave_size = module->processor.wave_size;
    struct gpu_machine machine = {.sub_group_size = wave_size, .has_shaped_groups = true};
    /* Any group may be partial, so extents stay unknown. */
    struct amdgcn_kernel code = {.processor = module->processor, .abi = &kernel->abi};
    for (unsigned d = 0; d < 3; d++)
        code.shape.group[d] = shape.group[d] ? shape.group[d] : (uint16_t)kernel->abi.required_group[d];
    code.program = finalize_for_gpu(module->writer.arena, module->program, kernel, wave_size, machine,
                                    code.shape, dump, diag);
    if (!code.program.fn)
        return false;

    struct source_loc start = ir_first_line(code.program.fn->kernel);
    if (!check_features(module, kernel, start, diag) || !check_sizes(&code, start, diag) ||
        !claim_symbol(module, kernel->name, kernel->module, kernel->entry, diag))
        return false;
    amdgcn_write_kernel(&module->writer, &code);
    return true;
}

void finalize_amdgcn_end(struct amdgcn_module *module)
{
    llvm_end_module(&module->writer);
}
