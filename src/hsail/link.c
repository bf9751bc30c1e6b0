/* The linker: gathers the definitions of all modules, then binds each declaration to one. */
#include "hsail/linker.h"

#include <assert.h>

static bool is_data_variable(const BrigBase *entry)
{
    return entry->kind == BRIG_KIND_DIRECTIVE_VARIABLE &&
           is_data_segment(((const BrigDirectiveVariable *)entry)->segment);
}

/* Whether it is of a kind that the host, and other parts, can see. */
static bool is_exportable(const BrigBase *entry)
{
    return is_data_variable(entry) || entry->kind == BRIG_KIND_DIRECTIVE_KERNEL ||
           entry->kind == BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION;
}

/* The names among which the symbol is known; NULL if it is local to a function. */
static struct name_map *namespace_of(struct linker *linker, struct unit *unit, const BrigBase *entry)
{
    switch (symbol_linkage(entry)) {
    case BRIG_LINKAGE_PROGRAM: return is_exportable(entry) ? &linker->shared_names : unit->part_names;
    case BRIG_LINKAGE_MODULE: return &unit->names;
    default: return NULL;
    }
}

static bool report_clash(struct linker *linker, struct hsail_definition symbol, struct hsail_definition other,
                         const char *difference)
{
    struct brig_bytes name = brig_name(symbol.module, symbol.entry);
    if (difference)
        brig_error(symbol.module, symbol.entry, linker->diag, "'%.*s' has a different %s in another module",
                   BRIG_PRINTF(name), difference);
    else
        brig_error(symbol.module, symbol.entry, linker->diag, "'%.*s' is defined twice", BRIG_PRINTF(name));
    diag_note(linker->diag, brig_origin(other.module, other.entry), "the other one is here");
    linker->has_clash = true;
    return false;
}

static struct hsail_definition *named(const struct linker *linker, uint32_t number)
{
    assert(linker->named.items && number > 0 && number <= linker->named.count);
    return &linker->named.items[number - 1];
}

static bool enter_name(struct linker *linker, struct name_map *names, struct hsail_definition symbol)
{
    uint32_t *number = name_map_at(linker->arena, names, brig_name(symbol.module, symbol.entry));
    if (!*number) {
        VEC_PUSH(linker->arena, linker->named, symbol);
        *number = linker->named.count;
    } else if (symbol_is_definition(symbol.entry)) {
        struct hsail_definition *known = named(linker, *number);
        if (symbol_is_definition(known->entry))
            return report_clash(linker, symbol, *known, NULL);
        *known = symbol;
    }
    return true;
}

/* Within a part, one name of program linkage cannot be of two kinds, whichever namespaces those are in. */
static bool check_kind(struct linker *linker, struct unit *unit, struct hsail_definition symbol)
{
    uint32_t *number = name_map_at(linker->arena, unit->part_names, brig_name(symbol.module, symbol.entry));
    if (!*number) {
        VEC_PUSH(linker->arena, linker->named, symbol);
        *number = linker->named.count;
    }
    struct hsail_definition first = *named(linker, *number);
    return is_exportable(first.entry) == is_exportable(symbol.entry) ||
           report_clash(linker, symbol, first, symbol_difference(symbol.entry, first.entry));
}

static void add_export(struct linker *linker, struct hsail_definition symbol)
{
    struct hsail_export export = {symbol, 0};
    if (symbol.entry->kind == BRIG_KIND_DIRECTIVE_KERNEL) {
        export.index = linker->kernels.count;
        VEC_PUSH(linker->arena, linker->kernels,
                 (struct hsail_kernel){.module = symbol.module,
                                       .entry = (const BrigDirectiveExecutable *)symbol.entry});
    } else if (symbol.entry->kind == BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION) {
        export.index = linker->indirect_functions.count;
        VEC_PUSH(linker->arena, linker->indirect_functions, symbol);
    }
    VEC_PUSH(linker->arena, linker->exports, export);
}

static bool gather_symbol(struct linker *linker, struct unit *unit, const BrigBase *entry)
{
    struct hsail_definition symbol = {.module = unit->module, .entry = entry};
    struct name_map *names = namespace_of(linker, unit, entry);
    bool is_data = as_data_variable(entry) != NULL, is_definition = symbol_is_definition(entry);
    if (is_data && !link_place_variable(linker, &symbol))
        return false;
    if (names && !enter_name(linker, names, symbol))
        return false;
    if (symbol_linkage(entry) == BRIG_LINKAGE_PROGRAM && !check_kind(linker, unit, symbol))
        return false;
    if (is_data || (names && !is_definition))
        VEC_PUSH(linker->arena, unit->bindings,
                 (struct binding){brig_code_offset(unit->module, entry), symbol});
    if (names && is_definition && is_exportable(entry))
        add_export(linker, symbol);
    return true;
}

static bool gather_module(struct linker *linker, struct unit *unit)
{
    const struct brig_module *module = unit->module, *first = linker->program->modules[0];
    if (brig_header(module)->machineModel != brig_header(first)->machineModel)
        return brig_error(module, brig_header(module), linker->diag,
                          "this module's machine model is not that of %s", first->name);
    if (!abi_check_version(module, linker->diag))
        return false;
    BRIG_FOR_EACH (entry, module, module->code_begin, module->code_end)
        if (is_symbol(entry) && !gather_symbol(linker, unit, entry))
            return false;
    return true;
}

static struct hsail_definition *look_up(struct linker *linker, struct unit *unit, const BrigBase *declaration)
{
    const struct name_map *names = namespace_of(linker, unit, declaration);
    return named(linker, name_map_get(names, brig_name(unit->module, declaration)));
}

static bool import_operand(struct linker *linker, struct unit *unit, const BrigOperandAddress *operand)
{
    if (operand->base.kind != BRIG_KIND_OPERAND_ADDRESS || !operand->symbol)
        return true;
    const BrigBase *variable = brig_code(unit->module, operand->symbol);
    if (!is_data_variable(variable) || symbol_is_definition(variable))
        return true;
    struct hsail_definition *known = look_up(linker, unit, variable);
    if (symbol_is_definition(known->entry) || known->is_imported)
        return true;
    known->is_imported = true;
    if (!link_place_variable(linker, known))
        return false;
    add_export(linker, *known);
    return true;
}

/* The host need not provide a variable that is declared but never used. */
static bool import_variables(struct linker *linker, struct unit *unit)
{
    const struct brig_module *module = unit->module;
    BRIG_FOR_EACH (entry, module, module->code_begin, module->code_end) {
        if (!brig_is_instruction(entry))
            continue;
        struct brig_list operands = brig_list(module, ((const BrigInstBase *)entry)->operands);
        for (uint32_t i = 0; i < operands.count; i++)
            if (!import_operand(linker, unit, brig_operand(module, operands.offsets[i])))
                return false;
    }
    return true;
}

static bool bind_declarations(struct linker *linker, struct unit *unit)
{
    VEC_FOR_EACH (binding, unit->bindings) {
        struct hsail_definition declared = binding->definition;
        if (symbol_is_definition(declared.entry))
            continue;
        struct hsail_definition known = *look_up(linker, unit, declared.entry);
        const char *difference = symbol_difference(declared.entry, known.entry);
        if (difference)
            return report_clash(linker, declared, known, difference);
        bool is_bound = symbol_is_definition(known.entry) || known.is_imported;
        binding->definition = is_bound ? known : (struct hsail_definition){.module = unit->module};
    }
    return true;
}

static bool bind_symbols(struct linker *linker, bool allows_imports)
{
    struct unit *units = linker->symbols->units;
    uint32_t count = linker->program->module_count;
    for (uint32_t i = 0; i < count; i++)
        if (!gather_module(linker, &units[i]))
            return false;
    for (uint32_t i = 0; allows_imports && i < count; i++)
        if (!import_variables(linker, &units[i]))
            return false;
    for (uint32_t i = 0; i < count; i++)
        if (!bind_declarations(linker, &units[i]))
            return false;
    return true;
}

static bool read_pragmas(struct linker *linker)
{
    for (uint32_t i = 0; i < linker->program->module_count; i++)
        if (!link_gather_relocations(linker, linker->program->modules[i]))
            return false;
    VEC_FOR_EACH (kernel, linker->kernels) {
        if (!abi_read_kernel(linker->arena, kernel->module, kernel->entry, &kernel->abi, linker->diag))
            return false;
        kernel->name = kernel->abi.name;
    }
    return true;
}

static void list_units(struct linker *linker, const struct hsail_input *inputs, uint32_t count)
{
    const struct brig_module **modules = ARENA_ARRAY(linker->arena, const struct brig_module *, count);
    struct unit *units = linker->symbols->units = ARENA_ARRAY(linker->arena, struct unit, count);
    for (uint32_t i = 0; i < count; i++) {
        modules[i] = units[i].module = inputs[i].module;
        units[i].controls = inputs[i].controls;
        bool starts_part = !i || inputs[i].part != inputs[i - 1].part;
        units[i].part_names =
            starts_part ? ARENA_NEW(linker->arena, struct name_map) : units[i - 1].part_names;
    }
    *linker->program = (struct hsail_program){
        .modules = modules, .module_count = count, .data_alignment = 1, .symbols = linker->symbols};
}

const struct hsail_program *hsail_link_inputs(struct arena *arena, struct hsail_linking *linking,
                                              struct diag *diag)
{
    struct hsail_program *program = ARENA_NEW(arena, struct hsail_program);
    struct linker linker = {
        .arena = arena, .diag = diag, .program = program, .symbols = ARENA_NEW(arena, struct hsail_symbols)};
    list_units(&linker, linking->inputs, linking->input_count);
    if (!bind_symbols(&linker, linking->allows_imports) || !read_pragmas(&linker) ||
        !link_place_handles(&linker))
        linking->fault = linker.has_clash ? LINK_BAD_SYMBOLS : LINK_BAD_MODULE;
    else
        linking->fault = link_controls(&linker) ? LINK_OK : LINK_BAD_CONTROLS;
    program->kernels = linker.kernels.items;
    program->kernel_count = linker.kernels.count;
    program->indirect_functions = linker.indirect_functions.items;
    program->indirect_function_count = linker.indirect_functions.count;
    program->exports = linker.exports.items;
    program->export_count = linker.exports.count;
    return linking->fault ? NULL : program;
}

const struct hsail_program *hsail_link(struct arena *arena, const struct brig_module *const *modules,
                                       uint32_t module_count, struct diag *diag)
{
    struct hsail_input *inputs = ARENA_ARRAY(arena, struct hsail_input, module_count);
    for (uint32_t i = 0; i < module_count; i++)
        inputs[i].module = modules[i];
    return hsail_link_inputs(arena, &(struct hsail_linking){.inputs = inputs, .input_count = module_count},
                             diag);
}

uint32_t module_index(const struct hsail_program *program, const struct brig_module *module)
{
    uint32_t index = 0;
    while (index < program->module_count && program->modules[index] != module)
        index++;
    assert(index < program->module_count);
    return index;
}

struct hsail_definition hsail_resolve(const struct hsail_program *program, const struct brig_module *module,
                                      uint32_t code_offset)
{
    const struct unit *unit = &program->symbols->units[module_index(program, module)];
    for (uint32_t low = 0, high = unit->bindings.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct binding *binding = &unit->bindings.items[middle];
        if (binding->code_offset == code_offset)
            return binding->definition;
        if (binding->code_offset < code_offset)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct hsail_definition){.module = module, .entry = brig_code(module, code_offset)};
}
