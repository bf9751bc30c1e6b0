/* Modules, directives and scopes. */
#include "hsail/validate.h"

#include "base/limits.h"
#include "hsail/lexer.h"
#include "hsail/opcodes.h"

#include <inttypes.h>

void reject(struct validator *validator, const void *entry, const char *format, ...)
{
    const struct brig_module *module = validator->module;
    va_list arguments;
    va_start(arguments, format);
    brig_verror(module, entry, validator->diag, format, arguments);
    va_end(arguments);
    if (!module->origins)
        diag_note(validator->diag, brig_origin(module, NULL), "at offset %u of hsa_code", validator->offset);
    longjmp(validator->failure, 1);
}

void spend(struct validator *validator, uint64_t work)
{
    if (work > validator->budget)
        reject(validator, brig_code(validator->module, validator->offset),
               "the module reuses long lists or names too often to be checked in reasonable time");
    validator->budget -= work;
}

struct brig_list visit_list(struct validator *validator, uint32_t offset)
{
    struct brig_list list = brig_list(validator->module, offset);
    spend(validator, list.count);
    return list;
}

static struct brig_bytes visit_name(struct validator *validator, const void *entry)
{
    struct brig_bytes name = brig_name(validator->module, entry);
    spend(validator, name.length);
    return name;
}

uint8_t *marks_of(const struct validator *validator, const void *entry)
{
    return &validator->marks[brig_code_offset(validator->module, entry) / 4];
}

void validate_name(struct validator *validator, const void *entry, char sigil)
{
    struct brig_bytes name = visit_name(validator, entry);
    if (!is_identifier(name) || name.chars[0] != sigil)
        reject(validator, entry, "this name must be '%c' and an identifier", sigil);
}

void validate_type(struct validator *validator, const void *entry, BrigType16_t type)
{
    if (!type_exists(type))
        reject(validator, entry, "there is no type numbered %u", type);
    const char *name = hsail_type_name(type);
    if (type_is_image_or_sampler(type) && !validator->has_images)
        reject(validator, entry, "type %s needs 'extension \"IMAGE\";'", name);
    if (type_element(type) == BRIG_TYPE_F64 && validator->header->profile == BRIG_PROFILE_BASE)
        reject(validator, entry, "the base profile has no type %s", name);
    if (type == (validator->header->machineModel == BRIG_MACHINE_LARGE ? BRIG_TYPE_SIG32 : BRIG_TYPE_SIG64))
        reject(validator, entry, "type %s is for the other machine model", name);
}

/* Whether a label or a local symbol belongs to the innermost scope. */
static bool is_in_innermost_scope(const struct validator *validator, const BrigBase *target)
{
    uint32_t offset = brig_code_offset(validator->module, target);
    if (validator->block.begin)
        return offset > validator->block.begin && offset < validator->block.end;
    return !(*marks_of(validator, target) & MARK_IN_BLOCK);
}

static bool is_visible(struct validator *validator, const BrigBase *target)
{
    const BrigDirectiveExecutable *function = validator->function;
    uint32_t offset = brig_code_offset(validator->module, target);
    if (*marks_of(validator, target) & MARK_DECLARED)
        return true;
    if (!function || target <= &function->base || offset >= function->nextModuleEntry)
        return false;
    if (target->kind == BRIG_KIND_DIRECTIVE_LABEL)
        return !brig_is_instruction(brig_code(validator->module, validator->offset)) ||
               is_in_innermost_scope(validator, target);
    if (!is_symbol(target) || offset >= validator->offset)
        return false;
    return is_in_innermost_scope(validator, target) ||
           (!(*marks_of(validator, target) & MARK_IN_BLOCK) &&
            !name_map_get(&validator->block.names, visit_name(validator, target)));
}

void validate_reference(struct validator *validator, const void *operand, uint32_t target)
{
    const BrigBase *entry = brig_code(validator->module, target);
    if (is_visible(validator, entry))
        return;
    if (entry->kind == BRIG_KIND_DIRECTIVE_LABEL)
        reject(validator, operand, "a branch cannot enter or leave a function or an argument block");
    reject(validator, operand, "this operand names something that is not in scope");
}

static void validate_header(struct validator *validator, const BrigDirectiveModule *header)
{
    if (validator->stage != STAGE_HEADER)
        reject(validator, header, "a module has only one header");
    validator->stage = STAGE_EXTENSIONS;
    *marks_of(validator, header) |= MARK_DECLARED;
}

static void validate_extension(struct validator *validator, const BrigDirectiveExtension *extension)
{
    if (validator->stage != STAGE_EXTENSIONS)
        reject(validator, extension, "extensions must come right after the module's header");
    bool is_core = brig_bytes_are(visit_name(validator, extension), "CORE");
    validator->has_core |= is_core;
    validator->has_extensions |= !is_core;
    if (validator->has_core && validator->has_extensions)
        reject(validator, extension, "the extension \"CORE\" excludes all others");
}

static void validate_pragma(struct validator *validator, const BrigDirectivePragma *pragma)
{
    struct brig_list operands = visit_list(validator, pragma->operands);
    if (!operands.count)
        reject(validator, pragma, "a pragma needs an operand");
    for (uint32_t i = 0; i < operands.count; i++) {
        const BrigBase *operand = brig_operand(validator->module, operands.offsets[i]);
        if (operand->kind == BRIG_KIND_OPERAND_CODE_REF)
            validate_reference(validator, operand, ((const BrigOperandCodeRef *)operand)->ref);
        else if (operand->kind == BRIG_KIND_OPERAND_REGISTER)
            validate_register(validator, (const BrigOperandRegister *)operand);
        else if (operand->kind != BRIG_KIND_OPERAND_STRING && operand->kind != BRIG_KIND_OPERAND_WAVESIZE)
            validate_constant(validator, operand);
    }
}

static void validate_comment(struct validator *validator, const BrigBase *comment)
{
    struct brig_bytes text = visit_name(validator, comment);
    if (text.length < 2 || memcmp(text.chars, "//", 2) != 0 || memchr(text.chars, '\n', text.length) ||
        memchr(text.chars, '\r', text.length) || memchr(text.chars, '\0', text.length))
        reject(validator, comment, "a comment must be one line that begins with '//'");
}

/* Those that may stand anywhere. False if the entry is not one. */
static bool validate_annotation(struct validator *validator, const BrigBase *entry)
{
    const BrigDirectiveLoc *loc = (const BrigDirectiveLoc *)entry;
    switch (entry->kind) {
    case BRIG_KIND_DIRECTIVE_PRAGMA:
        validate_pragma(validator, (const BrigDirectivePragma *)entry);
        return true;
    case BRIG_KIND_DIRECTIVE_COMMENT: validate_comment(validator, entry); return true;
    case BRIG_KIND_DIRECTIVE_LOC:
        if (!loc->line || !loc->column)
            reject(validator, loc, "lines and columns are counted from 1");
        return true;
    default: return entry->kind == BRIG_KIND_NONE;
    }
}

static void validate_control_operand(struct validator *validator, const struct control_info *info,
                                     const BrigBase *operand)
{
    if (operand->kind == BRIG_KIND_OPERAND_WAVESIZE && info->takes_wavesize)
        return;
    const BrigOperandConstantBytes *constant = (const BrigOperandConstantBytes *)operand;
    if (operand->kind != BRIG_KIND_OPERAND_CONSTANT_BYTES || constant->type != info->type)
        reject(validator, operand, "this operand must be a constant of type %s", hsail_type_name(info->type));
    validate_constant(validator, operand);
    uint64_t value = constant_bits(validator->module, constant);
    if (value < info->least || value > info->greatest)
        reject(validator, operand, "this operand must be from %" PRIu64 " to %" PRIu64, info->least,
               info->greatest);
}

static void validate_control(struct validator *validator, const BrigDirectiveControl *control)
{
    if (validator->stage != STAGE_CONTROLS)
        reject(validator, control, "control directives must come first in a kernel or function");
    struct brig_list operands = brig_list(validator->module, control->operands);
    if (!keyword_name(&control_keywords, control->control) ||
        operands.count != control_table[control->control].operand_count)
        reject(validator, control, "there is no control directive numbered %u with %u operands",
               control->control, operands.count);
    for (uint32_t i = 0; i < operands.count; i++)
        validate_control_operand(validator, &control_table[control->control],
                                 brig_operand(validator->module, operands.offsets[i]));
}

static _Noreturn void reject_redefinition(struct validator *validator, const void *entry)
{
    reject(validator, entry, "'%.*s' is already defined", BRIG_PRINTF(brig_name(validator->module, entry)));
}

static void define_local(struct validator *validator, struct name_map *scope, const void *entry, char sigil)
{
    validate_name(validator, entry, sigil);
    uint32_t *known = name_map_at(validator->arena, scope, brig_name(validator->module, entry));
    if (*known)
        reject_redefinition(validator, entry);
    *known = brig_code_offset(validator->module, entry);
}

static void validate_variable_or_fbarrier(struct validator *validator, const BrigBase *entry)
{
    if (entry->kind == BRIG_KIND_DIRECTIVE_VARIABLE)
        validate_variable(validator, (const BrigDirectiveVariable *)entry);
    else if (((const BrigDirectiveFbarrier *)entry)->modifier & ~BRIG_VARIABLE_DEFINITION)
        reject(validator, entry, "this fbarrier has an unknown modifier");
}

static void validate_local_linkage(struct validator *validator, const BrigBase *entry, BrigLinkage8_t linkage)
{
    if (!symbol_is_definition(entry) || symbol_linkage(entry) != linkage)
        reject(validator, entry, "a local symbol must be a definition, with the linkage of its scope");
}

/* An fbarrier lives in group memory. */
static BrigSegment8_t segment_of(const BrigBase *symbol)
{
    return symbol->kind == BRIG_KIND_DIRECTIVE_VARIABLE ? ((const BrigDirectiveVariable *)symbol)->segment
                                                        : BRIG_SEGMENT_GROUP;
}

static bool has_open_size(const BrigBase *symbol)
{
    const BrigDirectiveVariable *variable = (const BrigDirectiveVariable *)symbol;
    return symbol->kind == BRIG_KIND_DIRECTIVE_VARIABLE && type_is_array(variable->type) &&
           !brig_u64(variable->dim);
}

static void validate_local(struct validator *validator, const BrigBase *entry)
{
    bool in_block = validator->block.begin;
    BrigSegment8_t segment = segment_of(entry);
    if (validator->stage > STAGE_DEFINITIONS)
        reject(validator, entry, "definitions must come before labels and instructions");
    validator->stage = STAGE_DEFINITIONS;
    validate_variable_or_fbarrier(validator, entry);
    if (segment == BRIG_SEGMENT_KERNARG)
        reject(validator, entry, "only a kernel's arguments can be in the kernarg segment");
    if (in_block != (segment == BRIG_SEGMENT_ARG))
        reject(validator, entry,
               in_block ? "an argument block can define only arg variables"
                        : "an arg variable must be defined in an argument block");
    if (has_open_size(entry))
        reject(validator, entry, "this array needs a size");
    validate_local_linkage(validator, entry, in_block ? BRIG_LINKAGE_ARG : BRIG_LINKAGE_FUNCTION);
    define_local(validator, in_block ? &validator->block.names : &validator->locals, entry, '%');
}

/* Marks what lies in argument blocks, so that a branch forward into one is seen at once. */
static void mark_arg_blocks(struct validator *validator, const BrigDirectiveExecutable *function)
{
    const BrigBase *start = NULL;
    BRIG_FOR_EACH (entry, validator->module, function->firstCodeBlockEntry, function->nextModuleEntry) {
        if (entry->kind == (start ? BRIG_KIND_DIRECTIVE_ARG_BLOCK_START : BRIG_KIND_DIRECTIVE_ARG_BLOCK_END))
            reject(validator, entry, "the starts and ends of argument blocks must alternate");
        if (entry->kind == BRIG_KIND_DIRECTIVE_ARG_BLOCK_START)
            start = entry;
        else if (entry->kind == BRIG_KIND_DIRECTIVE_ARG_BLOCK_END)
            start = NULL;
        else if (start)
            *marks_of(validator, entry) |= MARK_IN_BLOCK;
    }
    if (start)
        reject(validator, start, "this argument block never ends");
}

static void begin_arg_block(struct validator *validator, const BrigBase *entry)
{
    while (entry->kind != BRIG_KIND_DIRECTIVE_ARG_BLOCK_END)
        entry = brig_next(entry);
    validator->block =
        (struct arg_block){.begin = validator->offset, .end = brig_code_offset(validator->module, entry)};
    validator->stage = STAGE_DEFINITIONS;
}

static void end_arg_block(struct validator *validator, const BrigBase *end)
{
    if (!validator->block.has_call)
        reject(validator, end, "an argument block needs a call");
    BRIG_FOR_EACH (entry, validator->module, validator->block.begin, validator->block.end)
        if (entry->kind == BRIG_KIND_DIRECTIVE_VARIABLE && !(*marks_of(validator, entry) & MARK_PASSED))
            reject(validator, entry, "'%.*s' is not an argument of its block's call",
                   BRIG_PRINTF(brig_name(validator->module, entry)));
    validator->block = (struct arg_block){0};
    validator->stage = STAGE_CODE;
}

static void validate_body_entry(struct validator *validator, const BrigBase *entry)
{
    if (brig_is_instruction(entry)) {
        validator->stage = STAGE_CODE;
        validate_instruction(validator, (const BrigInstBase *)entry);
        return;
    }
    switch (entry->kind) {
    case BRIG_KIND_DIRECTIVE_LABEL:
        validator->stage = STAGE_CODE;
        define_local(validator, &validator->locals, entry, '@');
        break;
    case BRIG_KIND_DIRECTIVE_VARIABLE:
    case BRIG_KIND_DIRECTIVE_FBARRIER: validate_local(validator, entry); break;
    case BRIG_KIND_DIRECTIVE_CONTROL: validate_control(validator, (const BrigDirectiveControl *)entry); break;
    case BRIG_KIND_DIRECTIVE_ARG_BLOCK_START: begin_arg_block(validator, entry); break;
    case BRIG_KIND_DIRECTIVE_ARG_BLOCK_END: end_arg_block(validator, entry); break;
    default:
        if (!validate_annotation(validator, entry))
            reject(validator, entry, "this directive cannot stand inside a kernel or function");
    }
}

static void validate_formal(struct validator *validator, const BrigDirectiveExecutable *executable,
                            uint32_t index)
{
    const BrigDirectiveVariable *formal = formal_argument(executable, index);
    bool is_kernel = executable->base.kind == BRIG_KIND_DIRECTIVE_KERNEL;
    BrigSegment8_t segment = is_kernel ? BRIG_SEGMENT_KERNARG : BRIG_SEGMENT_ARG;
    if (formal->segment != segment)
        reject(validator, formal, "this argument must be in the %s segment", hsail_segment_name(segment));
    validate_variable(validator, formal);
    if (has_open_size(&formal->base) &&
        (is_kernel || index < executable->outArgCount || index + 1 < formal_count(executable)))
        reject(validator, formal, "only the last input of a function can be an array with no size");
    validate_local_linkage(validator, &formal->base,
                           has_body(executable) ? BRIG_LINKAGE_FUNCTION : BRIG_LINKAGE_NONE);
    if (executable->base.kind != BRIG_KIND_DIRECTIVE_SIGNATURE || brig_name(validator->module, formal).length)
        define_local(validator, &validator->locals, formal, '%');
}

static void validate_executable(struct validator *validator, const BrigDirectiveExecutable *executable)
{
    validator->locals = (struct name_map){0};
    for (uint32_t i = 0; i < formal_count(executable); i++)
        validate_formal(validator, executable, i);

    validator->function = executable;
    validator->stage = STAGE_CONTROLS;
    memset(validator->register_counts, 0, sizeof validator->register_counts);
    mark_arg_blocks(validator, executable);
    BRIG_FOR_EACH (entry, validator->module, executable->firstCodeBlockEntry, executable->nextModuleEntry) {
        validator->offset = brig_code_offset(validator->module, entry);
        validate_body_entry(validator, entry);
    }
    validator->function = NULL;
}

static void validate_global_linkage(struct validator *validator, const BrigBase *symbol)
{
    BrigLinkage8_t linkage = symbol_linkage(symbol);
    bool is_sound = symbol->kind == BRIG_KIND_DIRECTIVE_SIGNATURE
                        ? linkage == BRIG_LINKAGE_NONE && symbol_is_definition(symbol)
                        : linkage == BRIG_LINKAGE_MODULE || linkage == BRIG_LINKAGE_PROGRAM;
    if (!is_sound)
        reject(validator, symbol, "this %s has an impossible linkage", symbol_kind_name(symbol));
}

static void validate_global(struct validator *validator, const BrigBase *symbol)
{
    struct brig_bytes name = brig_name(validator->module, symbol);
    const BrigBase *known = brig_code(validator->module, name_map_get(&validator->globals, name));
    validate_global_linkage(validator, symbol);
    if (symbol_linkage(symbol) == BRIG_LINKAGE_MODULE && !symbol_is_definition(known))
        reject(validator, symbol, "'%.*s' is never defined; if another module defines it, write 'decl prog'",
               BRIG_PRINTF(name));
    *marks_of(validator, known) |= MARK_DECLARED;

    if (brig_is_executable(symbol)) {
        validate_executable(validator, (const BrigDirectiveExecutable *)symbol);
    } else {
        validate_variable_or_fbarrier(validator, symbol);
        BrigSegment8_t segment = segment_of(symbol);
        if (segment == BRIG_SEGMENT_KERNARG || segment == BRIG_SEGMENT_SPILL || segment == BRIG_SEGMENT_ARG)
            reject(validator, symbol, "the %s segment has no module-level variables",
                   hsail_segment_name(segment));
        if (has_open_size(symbol) && symbol_is_definition(symbol))
            reject(validator, symbol, "this array needs a size");
    }
    validator->stage = STAGE_DEFINITIONS;
}

static void validate_module_entry(struct validator *validator, const BrigBase *entry)
{
    if (validate_annotation(validator, entry))
        return;
    if (entry->kind == BRIG_KIND_DIRECTIVE_MODULE)
        validate_header(validator, (const BrigDirectiveModule *)entry);
    else if (entry->kind == BRIG_KIND_DIRECTIVE_EXTENSION)
        validate_extension(validator, (const BrigDirectiveExtension *)entry);
    else if (is_symbol(entry))
        validate_global(validator, entry);
    else
        reject(validator, entry, "this entry cannot stand outside a kernel or function");
}

/* The first walk over the module's top level gathers what any entry may depend on. */

static void survey_header(struct validator *validator, const BrigDirectiveModule *header)
{
    validate_name(validator, header, '&');
    if (header->hsailMajor != BRIG_VERSION_HSAIL_MAJOR || header->hsailMinor > BRIG_VERSION_HSAIL_MINOR)
        reject(validator, header, "HSAIL version %u.%u is not supported; only 1.0 is", header->hsailMajor,
               header->hsailMinor);
    if (!keyword_name(&profile_keywords, header->profile) ||
        !keyword_name(&model_keywords, header->machineModel) ||
        !keyword_name(&default_round_keywords, header->defaultFloatRound))
        reject(validator, header, "the header has an unknown profile, machine model or rounding mode");
    validator->header = header;
}

static void survey_executable(struct validator *validator, const BrigDirectiveExecutable *executable)
{
    uint64_t formals = (uint64_t)validator->offset + sizeof *executable;
    if (executable->firstInArg != formals + executable->outArgCount * sizeof(BrigDirectiveVariable) ||
        executable->firstCodeBlockEntry !=
            formals + formal_count(executable) * sizeof(BrigDirectiveVariable) ||
        executable->nextModuleEntry < executable->firstCodeBlockEntry ||
        (!has_body(executable) && executable->nextModuleEntry != executable->firstCodeBlockEntry) ||
        (executable->modifier & ~BRIG_EXECUTABLE_DEFINITION))
        reject(validator, executable, "the parts of this %s are not where it says",
               symbol_kind_name(&executable->base));
    for (uint32_t i = 0; i < formal_count(executable); i++)
        if (formal_argument(executable, i)->base.kind != BRIG_KIND_DIRECTIVE_VARIABLE)
            reject(validator, executable, "a formal argument must be a variable");
    if (executable->outArgCount > (executable->base.kind != BRIG_KIND_DIRECTIVE_KERNEL))
        reject(validator, executable, "a function has at most one result, and a kernel none");
}

static void survey_symbol(struct validator *validator, const BrigBase *symbol)
{
    if (!validator->header)
        reject(validator, symbol, "the module's header must come first");
    validate_name(validator, symbol, '&');
    if (brig_is_executable(symbol))
        survey_executable(validator, (const BrigDirectiveExecutable *)symbol);

    struct brig_bytes name = brig_name(validator->module, symbol);
    uint32_t *offset = name_map_at(validator->arena, &validator->globals, name);
    const BrigBase *known = brig_code(validator->module, *offset ? *offset : validator->offset);
    if (brig_bytes_equal(name, brig_name(validator->module, validator->header)) ||
        (known != symbol && symbol_is_definition(known) && symbol_is_definition(symbol)))
        reject_redefinition(validator, symbol);
    const char *difference = symbol_difference(symbol, known);
    if (difference)
        reject(validator, symbol, "'%.*s' was declared with a different %s", BRIG_PRINTF(name), difference);
    if (!*offset || symbol_is_definition(symbol))
        *offset = validator->offset;
}

static void survey_module_entry(struct validator *validator, const BrigBase *entry)
{
    if (entry->kind == BRIG_KIND_DIRECTIVE_MODULE && !validator->header)
        survey_header(validator, (const BrigDirectiveModule *)entry);
    else if (entry->kind == BRIG_KIND_DIRECTIVE_EXTENSION)
        validator->has_images |= brig_bytes_are(brig_name(validator->module, entry), "IMAGE");
    else if (is_symbol(entry))
        survey_symbol(validator, entry);
}

static void walk_module(struct validator *validator, void (*visit)(struct validator *, const BrigBase *))
{
    const struct brig_module *module = validator->module;
    for (uint32_t offset = module->code_begin; offset < module->code_end;
         offset = next_in_module(module, offset)) {
        validator->offset = offset;
        visit(validator, brig_code(module, offset));
    }
}

static bool try_validate(struct validator *validator)
{
    if (setjmp(validator->failure))
        return false;
    walk_module(validator, survey_module_entry);
    if (!validator->header)
        reject(validator, NULL, "the module has no header");
    walk_module(validator, validate_module_entry);
    return true;
}

const struct brig_module *admit_module(struct arena *arena, struct brig_module module, struct diag *diag)
{
    if (module.name)
        module.name = arena_string(arena, module.name, strlen(module.name));
    if (!check_structure(arena, &module, diag))
        return NULL;
    struct validator validator = {.arena = arena,
                                  .module = &module,
                                  .diag = diag,
                                  .budget = work_budget(&module),
                                  .marks = ARENA_ARRAY(arena, uint8_t, module.code_end / 4)};
    return try_validate(&validator) ? arena_copy(arena, &module, sizeof module) : NULL;
}

const struct brig_module *brig_open(struct arena *arena, const char *name, const void *bytes, size_t size,
                                    struct diag *diag)
{
    if (size > MAX_MODULE_SIZE) {
        diag_error(diag, (struct source_loc){.file = name}, MODULE_TOO_LARGE);
        return NULL;
    }
    return admit_module(
        arena, (struct brig_module){.name = name, .bytes = arena_copy(arena, bytes, size), .size = size},
        diag);
}
