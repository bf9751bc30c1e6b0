/* The linker: gathers the definitions of all modules, then binds each declaration to one. */
#include "hsail/map.h"
#include "hsail/program.h"
#include "hsail/symbol.h"
#include "hsail/types.h"

#include <assert.h>

#define ADDRESS_PRAGMA "halyard.address"
#define MAX_DATA_SIZE (UINT64_C(1) << 40)

/* An entry that does not simply stand for itself, or that has a place in the data. */
struct binding {
    uint32_t code_offset;
    struct hsail_definition definition;
};

struct unit {
    const struct brig_module *module;
    VEC(struct binding) bindings; /* by rising offset */
    struct name_map names;        /* of module linkage, to 1 + an index into `named` */
};

/* The 64 bits at `place` in the data hold the address of `target` in the data. */
struct relocation {
    uint64_t place, target;
};

struct hsail_symbols {
    struct unit *units;
    VEC(struct relocation) relocations;
};

struct linker {
    struct arena *arena;
    struct diag *diag;
    struct hsail_program *program;
    struct hsail_symbols *symbols;
    struct name_map program_names;
    VEC(struct hsail_definition) named; /* for each name its definition, or else its first declaration */
    VEC(struct hsail_kernel) kernels;
};

static const BrigDirectiveVariable *as_data_variable(const BrigBase *entry)
{
    if (!entry || entry->kind != BRIG_KIND_DIRECTIVE_VARIABLE || !symbol_is_definition(entry))
        return NULL;
    const BrigDirectiveVariable *variable = (const BrigDirectiveVariable *)entry;
    return is_data_segment(variable->segment) ? variable : NULL;
}

/* The names among which the symbol is known; NULL if it is local to a function. */
static struct name_map *namespace_of(struct linker *linker, struct unit *unit, const BrigBase *entry)
{
    switch (symbol_linkage(entry)) {
    case BRIG_LINKAGE_PROGRAM: return &linker->program_names;
    case BRIG_LINKAGE_MODULE: return &unit->names;
    default: return NULL;
    }
}

static bool place_variable(struct linker *linker, struct hsail_definition *definition)
{
    const BrigDirectiveVariable *variable = (const BrigDirectiveVariable *)definition->entry;
    struct hsail_program *program = linker->program;
    uint32_t alignment = brig_variable_alignment(variable);
    uint64_t size = brig_variable_size(variable);
    definition->data_offset = round_up(program->data_size, alignment);
    if (size > MAX_DATA_SIZE - definition->data_offset)
        return brig_error(definition->module, variable, linker->diag,
                          "with '%.*s', the program's variables exceed the limit of 1 TiB",
                          BRIG_PRINTF(brig_name(definition->module, variable)));
    program->data_size = definition->data_offset + size;
    program->data_alignment = MAX(program->data_alignment, alignment);
    return true;
}

static bool add_kernel(struct linker *linker, const struct brig_module *module, const BrigBase *entry)
{
    struct hsail_kernel kernel = {.module = module, .entry = (const BrigDirectiveExecutable *)entry};
    if (!abi_read_kernel(linker->arena, module, kernel.entry, &kernel.abi, linker->diag))
        return false;
    kernel.name = kernel.abi.name;
    VEC_PUSH(linker->arena, linker->kernels, kernel);
    return true;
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

static bool gather_symbol(struct linker *linker, struct unit *unit, const BrigBase *entry)
{
    struct hsail_definition symbol = {.module = unit->module, .entry = entry};
    struct name_map *names = namespace_of(linker, unit, entry);
    bool is_data = as_data_variable(entry) != NULL, is_definition = symbol_is_definition(entry);
    if (is_data && !place_variable(linker, &symbol))
        return false;
    if (names && !enter_name(linker, names, symbol))
        return false;
    if (is_data || (names && !is_definition))
        VEC_PUSH(linker->arena, unit->bindings,
                 (struct binding){brig_code_offset(unit->module, entry), symbol});
    return entry->kind != BRIG_KIND_DIRECTIVE_KERNEL || !is_definition ||
           add_kernel(linker, unit->module, entry);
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

static bool bind_declarations(struct linker *linker, struct unit *unit)
{
    VEC_FOR_EACH (binding, unit->bindings) {
        struct hsail_definition declared = binding->definition;
        if (symbol_is_definition(declared.entry))
            continue;
        const struct name_map *names = namespace_of(linker, unit, declared.entry);
        uint32_t number = name_map_get(names, brig_name(unit->module, declared.entry));
        struct hsail_definition known = *named(linker, number);
        const char *difference = symbol_difference(declared.entry, known.entry);
        if (difference)
            return report_clash(linker, declared, known, difference);
        binding->definition =
            symbol_is_definition(known.entry) ? known : (struct hsail_definition){.module = unit->module};
    }
    return true;
}

static bool read_integer(const struct brig_module *module, uint32_t operand, uint64_t *value)
{
    const BrigOperandConstantBytes *constant = brig_operand(module, operand);
    if (constant->base.kind != BRIG_KIND_OPERAND_CONSTANT_BYTES || !type_is_integer(constant->type))
        return false;
    *value = constant_bits(module, constant);
    if (type_is_signed(constant->type))
        *value = (uint64_t)sign_extend(*value, hsail_type_bits(constant->type));
    return true;
}

static bool read_variable(const struct linker *linker, const struct brig_module *module, uint32_t operand,
                          struct hsail_definition *variable)
{
    const BrigOperandCodeRef *reference = brig_operand(module, operand);
    if (reference->base.kind != BRIG_KIND_OPERAND_CODE_REF)
        return false;
    *variable = hsail_resolve(linker->program, module, reference->ref);
    return as_data_variable(variable->entry) != NULL;
}

static bool read_address_pragma(struct linker *linker, const struct brig_module *module,
                                const BrigBase *entry)
{
    struct brig_list operands = brig_list(module, ((const BrigDirectivePragma *)entry)->operands);
    const BrigOperandString *tag = brig_operand(module, operands.offsets[0]);
    if (tag->base.kind != BRIG_KIND_OPERAND_STRING ||
        !brig_bytes_are(brig_bytes(module, tag->string), ADDRESS_PRAGMA))
        return true;

    struct hsail_definition holder, target;
    uint64_t offset, addend;
    if (operands.count != 5 || !read_integer(module, operands.offsets[2], &offset) ||
        !read_integer(module, operands.offsets[4], &addend))
        return brig_error(module, entry, linker->diag,
                          ADDRESS_PRAGMA " takes a variable, an offset, a variable and an addend");
    if (!read_variable(linker, module, operands.offsets[1], &holder) ||
        !read_variable(linker, module, operands.offsets[3], &target))
        return brig_error(module, entry, linker->diag,
                          ADDRESS_PRAGMA " needs two global or readonly variables that the program defines");
    uint64_t size = brig_variable_size(as_data_variable(holder.entry));
    if (size < sizeof(uint64_t) || offset > size - sizeof(uint64_t))
        return brig_error(module, entry, linker->diag, "an address at offset %llu does not fit in '%.*s'",
                          (unsigned long long)offset, BRIG_PRINTF(brig_name(holder.module, holder.entry)));
    VEC_PUSH(linker->arena, linker->symbols->relocations,
             (struct relocation){holder.data_offset + offset, target.data_offset + addend});
    return true;
}

static bool gather_relocations(struct linker *linker, const struct brig_module *module)
{
    for (uint32_t offset = module->code_begin; offset < module->code_end;
         offset = next_in_module(module, offset)) {
        const BrigBase *entry = brig_code(module, offset);
        if (entry->kind == BRIG_KIND_DIRECTIVE_PRAGMA && !read_address_pragma(linker, module, entry))
            return false;
    }
    return true;
}

const struct hsail_program *hsail_link(struct arena *arena, const struct brig_module *const *modules,
                                       uint32_t module_count, struct diag *diag)
{
    struct hsail_program *program = ARENA_NEW(arena, struct hsail_program);
    struct hsail_symbols *symbols = ARENA_NEW(arena, struct hsail_symbols);
    const struct brig_module **copies = ARENA_ARRAY(arena, const struct brig_module *, module_count);
    symbols->units = ARENA_ARRAY(arena, struct unit, module_count);
    for (uint32_t i = 0; i < module_count; i++)
        copies[i] = symbols->units[i].module = modules[i];
    *program = (struct hsail_program){
        .modules = copies, .module_count = module_count, .data_alignment = 1, .symbols = symbols};

    struct linker linker = {.arena = arena, .diag = diag, .program = program, .symbols = symbols};
    for (uint32_t i = 0; i < module_count; i++)
        if (!gather_module(&linker, &symbols->units[i]))
            return NULL;
    for (uint32_t i = 0; i < module_count; i++)
        if (!bind_declarations(&linker, &symbols->units[i]) || !gather_relocations(&linker, modules[i]))
            return NULL;
    program->kernels = linker.kernels.items;
    program->kernel_count = linker.kernels.count;
    return program;
}

struct hsail_definition hsail_resolve(const struct hsail_program *program, const struct brig_module *module,
                                      uint32_t code_offset)
{
    uint32_t index = 0;
    while (index < program->module_count && program->modules[index] != module)
        index++;
    assert(index < program->module_count);

    const struct unit *unit = &program->symbols->units[index];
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

static void write_initializers(struct unit *unit, uint8_t *data)
{
    VEC_FOR_EACH (binding, unit->bindings) {
        const BrigDirectiveVariable *variable =
            as_data_variable(brig_code(unit->module, binding->code_offset));
        if (variable && variable->init)
            lay_out_constant(unit->module, brig_operand(unit->module, variable->init),
                             data + binding->definition.data_offset, 0);
    }
}

void hsail_write_data(const struct hsail_program *program, void *data, uint64_t address)
{
    for (uint32_t i = 0; i < program->module_count; i++)
        write_initializers(&program->symbols->units[i], data);
    for (uint32_t i = 0; i < program->symbols->relocations.count; i++) {
        const struct relocation *relocation = &program->symbols->relocations.items[i];
        uint64_t value = address + relocation->target;
        memcpy((uint8_t *)data + relocation->place, &value, sizeof value);
    }
}
