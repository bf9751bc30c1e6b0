/* The symbols of code objects and of executables, which number their attributes alike. */
#include "hsail/symbol.h"
#include "api/hsa/code.h"

#include <stdlib.h>

const struct handle_kind code_symbol_kind = {0}, executable_symbol_kind = {0};

bool symbols_create(struct symbols *symbols, const struct handle_kind *kind,
                    const struct hyrt_executable *home, unsigned choice)
{
    const struct hsail_program *program = hyrt_executable_program(home);
    *symbols = (struct symbols){calloc(program->export_count + 1, sizeof(struct symbol)), 0, kind};
    if (!symbols->items)
        return false;
    for (uint32_t i = 0; i < program->export_count; i++) {
        const struct hsail_export *export = &program->exports[i];
        if (!(choice & (export->definition.is_imported ? IMPORTED_SYMBOLS : DEFINED_SYMBOLS)))
            continue;
        struct symbol *symbol = &symbols->items[symbols->count++];
        *symbol = (struct symbol){.home = home, .export = export};
        if (!handle_add(kind, (uintptr_t)symbol, symbol))
            return false;
    }
    return true;
}

void symbols_free(struct symbols *symbols)
{
    for (uint32_t i = 0; i < symbols->count; i++)
        handle_destroy(symbols->kind, (uintptr_t)&symbols->items[i]);
    free(symbols->items);
    *symbols = (struct symbols){0};
}

struct brig_bytes export_name(const struct hsail_export *export)
{
    return brig_name(export->definition.module, export->definition.entry);
}

/* Empty with program linkage. */
static struct brig_bytes export_module_name(const struct hsail_export *export)
{
    const struct brig_module *module = export->definition.module;
    return symbol_linkage(export->definition.entry) == BRIG_LINKAGE_MODULE
               ? brig_name(module, brig_header(module))
               : brig_string("");
}

const BrigDirectiveVariable *export_variable(const struct hsail_export *export)
{
    const BrigBase *entry = export->definition.entry;
    return entry->kind == BRIG_KIND_DIRECTIVE_VARIABLE ? (const BrigDirectiveVariable *)entry : NULL;
}

bool export_is_named(const struct hsail_export *export, const char *module_name, const char *name)
{
    struct brig_bytes module = brig_string(module_name ? module_name : "");
    const char *separator = module.length ? NULL : strstr(name, "::");
    if (separator) {
        module = (struct brig_bytes){name, (uint32_t)(separator - name)};
        name = separator + 2;
    }
    return brig_bytes_are(export_name(export), name) && brig_bytes_equal(export_module_name(export), module);
}

bool export_belongs_to_agent(const struct hsail_export *export)
{
    const BrigDirectiveVariable *variable = export_variable(export);
    return !variable || variable->allocation == BRIG_ALLOCATION_AGENT;
}

static hsa_symbol_kind_t kind_of(const struct symbol *symbol)
{
    switch (symbol->export->definition.entry->kind) {
    case BRIG_KIND_DIRECTIVE_KERNEL: return HSA_SYMBOL_KIND_KERNEL;
    case BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION: return HSA_SYMBOL_KIND_INDIRECT_FUNCTION;
    default: return HSA_SYMBOL_KIND_VARIABLE;
    }
}

/* A variable's address, or the handle of code. */
static uint64_t value_of(const struct symbol *symbol, hsa_symbol_kind_t kind)
{
    const struct hsail_export *export = symbol->export;
    if (!symbol->is_frozen || kind != kind_of(symbol))
        return 0;
    if (kind == HSA_SYMBOL_KIND_KERNEL)
        return (uintptr_t)hyrt_executable_kernel(symbol->home, export->index);
    if (export->definition.is_imported)
        return (uintptr_t)symbol->imported;
    return (uintptr_t)hyrt_executable_data(symbol->home) + export->definition.data_offset;
}

/* What is asked of the wrong kind of symbol is undefined, but no error. */
static hsa_status_t answer_symbol(const struct symbol *symbol, hsa_code_symbol_info_t attribute, void *value)
{
    static const BrigDirectiveVariable no_variable = {.type = BRIG_TYPE_U8_ARRAY, .align = BRIG_ALIGNMENT_1};
    static const struct kernel_abi no_abi;
    static const struct hyrt_kernel no_kernel = {.abi = &no_abi};
    const struct hsail_export *export = symbol->export;
    const BrigDirectiveVariable *variable = export_variable(export) ? export_variable(export) : &no_variable;
    const struct hyrt_kernel *kernel = kind_of(symbol) == HSA_SYMBOL_KIND_KERNEL
                                           ? hyrt_executable_kernel(symbol->home, export->index)
                                           : &no_kernel;
    struct brig_bytes name = export_name(export), module = export_module_name(export);

    switch (attribute) {
    case HSA_CODE_SYMBOL_INFO_TYPE: return ANSWER(value, hsa_symbol_kind_t, kind_of(symbol));
    case HSA_CODE_SYMBOL_INFO_NAME_LENGTH: return ANSWER(value, uint32_t, name.length);
    case HSA_CODE_SYMBOL_INFO_NAME: return answer_bytes(value, name.chars, name.length);
    case HSA_CODE_SYMBOL_INFO_MODULE_NAME_LENGTH: return ANSWER(value, uint32_t, module.length);
    case HSA_CODE_SYMBOL_INFO_MODULE_NAME: return answer_bytes(value, module.chars, module.length);
    case HSA_CODE_SYMBOL_INFO_LINKAGE:
        return ANSWER(value, hsa_symbol_linkage_t,
                      module.length ? HSA_SYMBOL_LINKAGE_MODULE : HSA_SYMBOL_LINKAGE_PROGRAM);
    case HSA_CODE_SYMBOL_INFO_IS_DEFINITION:
        return ANSWER(value, bool, !export->definition.is_imported || symbol->is_frozen);
    case HSA_CODE_SYMBOL_INFO_VARIABLE_ALLOCATION:
        return ANSWER(value, hsa_variable_allocation_t,
                      export_belongs_to_agent(export) ? HSA_VARIABLE_ALLOCATION_AGENT
                                                      : HSA_VARIABLE_ALLOCATION_PROGRAM);
    case HSA_CODE_SYMBOL_INFO_VARIABLE_SEGMENT:
        return ANSWER(value, hsa_variable_segment_t,
                      variable->segment == BRIG_SEGMENT_READONLY ? HSA_VARIABLE_SEGMENT_READONLY
                                                                 : HSA_VARIABLE_SEGMENT_GLOBAL);
    case HSA_CODE_SYMBOL_INFO_VARIABLE_ALIGNMENT:
        return ANSWER(value, uint32_t, brig_variable_alignment(variable));
    case HSA_CODE_SYMBOL_INFO_VARIABLE_SIZE:
        return ANSWER(value, uint32_t, (uint32_t)MIN(brig_variable_size(variable), UINT32_MAX));
    case HSA_CODE_SYMBOL_INFO_VARIABLE_IS_CONST:
        return ANSWER(value, bool, variable->modifier &BRIG_VARIABLE_CONST);
    case HSA_CODE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE:
        return ANSWER(value, uint32_t, kernel->abi->kernarg_size);
    case HSA_CODE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT:
        return ANSWER(value, uint32_t, kernel->abi->kernarg_alignment);
    case HSA_CODE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE: return ANSWER(value, uint32_t, kernel->group_size);
    case HSA_CODE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
        return ANSWER(value, uint32_t, kernel->private_size);
    case HSA_CODE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK: return ANSWER(value, bool, kernel->has_call_stack);
    case HSA_CODE_SYMBOL_INFO_KERNEL_CALL_CONVENTION:
    case HSA_CODE_SYMBOL_INFO_INDIRECT_FUNCTION_CALL_CONVENTION: return ANSWER(value, uint32_t, 0);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_code_symbol_get_info(hsa_code_symbol_t code_symbol, hsa_code_symbol_info_t attribute,
                                      void *value)
{
    REQUIRE_INIT();
    const struct symbol *symbol = handle_find(&code_symbol_kind, code_symbol.handle);
    REQUIRE(symbol, INVALID_CODE_SYMBOL);
    REQUIRE(value, INVALID_ARGUMENT);
    return answer_symbol(symbol, attribute, value);
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void *value)
{
    REQUIRE_INIT();
    const struct symbol *symbol = handle_find(&executable_symbol_kind, executable_symbol.handle);
    REQUIRE(symbol, INVALID_EXECUTABLE_SYMBOL);
    REQUIRE(value, INVALID_ARGUMENT);
    switch (attribute) {
    case HSA_EXECUTABLE_SYMBOL_INFO_AGENT:
        return ANSWER(value, hsa_agent_t, agent_handle(hyrt_executable_agent(symbol->home)));
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
        return ANSWER(value, uint64_t, value_of(symbol, HSA_SYMBOL_KIND_VARIABLE));
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
        return ANSWER(value, uint64_t, value_of(symbol, HSA_SYMBOL_KIND_KERNEL));
    case HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_OBJECT:
        return ANSWER(value, uint64_t, value_of(symbol, HSA_SYMBOL_KIND_INDIRECT_FUNCTION));
    default: return answer_symbol(symbol, (hsa_code_symbol_info_t)attribute, value);
    }
}
