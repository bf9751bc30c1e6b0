/* Reads the pragmas of docs/abi.md. The validator knows nothing of them, so nothing here trusts them. */
#include "hsail/abi.h"

#include "hsail/types.h"

#include <string.h>

enum { KERNARG_GRANULE = 16, KERNARG_LIMIT = 1 << 20, WAVE_LIMIT = 256 };

static const struct {
    const char *word;
    uint32_t size; /* 0: any */
    bool is_hidden;
} arg_kinds[] = {
    [ARG_VALUE] = {"value", 0, false},
    [ARG_GLOBAL] = {"global", 8, false},
    [ARG_CONSTANT] = {"constant", 8, false},
    [ARG_GROUP] = {"group", 4, false},
    [ARG_IMAGE] = {"image", 8, false},
    [ARG_SAMPLER] = {"sampler", 8, false},
    [ARG_GLOBAL_OFFSET] = {"global_offset", 24, true},
    [ARG_PRINTF_BUFFER] = {"printf_buffer", 8, true},
};

/* The operands of a pragma that are still to be read. */
struct operands {
    const struct brig_module *module;
    struct brig_list rest;
};

struct reader {
    struct arena *arena;
    const struct brig_module *module;
    struct kernel_abi *abi;
    struct kernel_arg *args;
    uint32_t described_count;
};

const char *abi_arg_kind_word(enum arg_kind kind)
{
    return arg_kinds[kind].word;
}

static const void *take(struct operands *operands, BrigKind16_t kind)
{
    if (!operands->rest.count)
        return NULL;
    const BrigBase *operand = brig_operand(operands->module, *operands->rest.offsets);
    if (operand->kind != kind)
        return NULL;
    operands->rest.offsets++;
    operands->rest.count--;
    return operand;
}

static bool take_bytes(struct operands *operands, struct brig_bytes *bytes)
{
    const BrigOperandString *string = take(operands, BRIG_KIND_OPERAND_STRING);
    if (string)
        *bytes = brig_bytes(operands->module, string->string);
    return string != NULL;
}

static bool take_string(struct operands *operands, struct arena *arena, const char **string)
{
    struct brig_bytes bytes;
    if (!take_bytes(operands, &bytes))
        return false;
    *string = arena_string(arena, bytes.chars, bytes.length);
    return true;
}

/* Takes the next operand only if it is this string. */
static bool take_word(struct operands *operands, const char *word)
{
    struct operands after = *operands;
    struct brig_bytes bytes;
    if (!take_bytes(&after, &bytes) || bytes.length != strlen(word) ||
        memcmp(bytes.chars, word, bytes.length) != 0)
        return false;
    *operands = after;
    return true;
}

static bool take_number(struct operands *operands, uint32_t *number)
{
    const BrigOperandConstantBytes *constant = take(operands, BRIG_KIND_OPERAND_CONSTANT_BYTES);
    if (!constant)
        return false;
    struct brig_bytes bytes = brig_bytes(operands->module, constant->bytes);
    uint64_t value = 0;
    if (bytes.length > sizeof value)
        return false;
    memcpy(&value, bytes.chars, bytes.length);
    *number = (uint32_t)value;
    return value <= UINT32_MAX;
}

static struct operands pragma_operands(const struct brig_module *module, const void *pragma)
{
    return (struct operands){module, brig_list(module, ((const BrigDirectivePragma *)pragma)->operands)};
}

bool abi_check_version(const struct brig_module *module, struct diag *diag)
{
    BRIG_FOR_EACH (entry, module, module->code_begin, module->code_end) {
        if (entry->kind == BRIG_KIND_DIRECTIVE_KERNEL || entry->kind == BRIG_KIND_DIRECTIVE_FUNCTION)
            break;
        if (entry->kind != BRIG_KIND_DIRECTIVE_PRAGMA)
            continue;
        struct operands operands = pragma_operands(module, entry);
        uint32_t version = 0;
        if (!take_word(&operands, "halyard.abi"))
            continue;
        if (!take_number(&operands, &version) || version == 0)
            return diag_error(diag, brig_origin(module, entry),
                              "pragma \"halyard.abi\" needs a version number");
        if (version > ABI_VERSION)
            return diag_error(
                diag, brig_origin(module, entry),
                "this module uses version %u of Halyard's kernel ABI, but this runtime knows only "
                "version %d; update the runtime, or compile the source again",
                version, ABI_VERSION);
    }
    return true;
}

/* False if the arguments are too large. */
static bool lay_out_args(struct reader *r, const BrigDirectiveExecutable *kernel)
{
    const BrigBase *entry = brig_code(r->module, kernel->firstInArg);
    uint64_t end = 0;

    for (uint32_t i = 0; i < r->abi->arg_count; i++, entry = brig_next(entry)) {
        const BrigDirectiveVariable *variable = (const BrigDirectiveVariable *)entry;
        struct brig_bytes name = brig_bytes(r->module, variable->name);
        uint32_t sigil = name.length > 0;
        uint64_t size = brig_variable_size(variable);
        uint32_t alignment = brig_variable_alignment(variable);
        uint64_t offset = round_up(end, alignment);
        if (size > KERNARG_LIMIT || offset + size > KERNARG_LIMIT)
            return false;

        const char *type = hsail_type_name(variable->type & ~BRIG_TYPE_ARRAY);
        if (variable->type & BRIG_TYPE_ARRAY)
            type = arena_printf(r->arena, "%s[%u]", type, variable->dim.lo);
        r->args[i] = (struct kernel_arg){
            .name = arena_string(r->arena, name.chars + sigil, name.length - sigil),
            .type_name = type,
            .base_type = type,
            .kind = type_is_image(variable->type)      ? ARG_IMAGE
                    : variable->type == BRIG_TYPE_SAMP ? ARG_SAMPLER
                                                       : ARG_VALUE,
            .offset = (uint32_t)offset,
            .size = (uint32_t)size,
            .alignment = alignment,
            .variable = variable,
        };
        end = offset + size;
        r->abi->kernarg_alignment = MAX(r->abi->kernarg_alignment, alignment);
    }
    r->abi->kernarg_size = (uint32_t)round_up(end, KERNARG_GRANULE);
    return true;
}

/* These return what is wrong with the pragma, or NULL. */

static const char *read_arg(struct reader *r, struct operands *operands)
{
    if (r->described_count == r->abi->arg_count)
        return "pragma \"halyard.arg\" describes an argument that the kernel does not have";
    struct kernel_arg *arg = &r->args[r->described_count++];

    unsigned kind = 0;
    while (kind < COUNT_OF(arg_kinds) && !take_word(operands, arg_kinds[kind].word))
        kind++;
    if (kind == COUNT_OF(arg_kinds))
        return "pragma \"halyard.arg\" has no known kind of argument";
    if (arg_kinds[kind].size && arg_kinds[kind].size != arg->size)
        return "the argument has the wrong size for the kind that pragma \"halyard.arg\" gives it";
    if (kind != arg->kind && (abi_is_handle(arg->kind) || abi_is_handle((enum arg_kind)kind)))
        return "the argument has the wrong type for the kind that pragma \"halyard.arg\" gives it";
    arg->kind = (enum arg_kind)kind;

    if (arg_kinds[kind].is_hidden) {
        r->abi->visible_count--;
        return NULL;
    }
    if (r->abi->visible_count != r->abi->arg_count)
        return "hidden arguments must follow all others";
    if (operands->rest.count &&
        !(take_string(operands, r->arena, &arg->name) && take_string(operands, r->arena, &arg->type_name) &&
          take_string(operands, r->arena, &arg->base_type) && take_number(operands, &arg->qualifiers)))
        return "after the kind, pragma \"halyard.arg\" takes a name, two type names and the qualifiers";
    return NULL;
}

static const char *read_pragma(struct reader *r, struct operands *operands)
{
    struct kernel_abi *abi = r->abi;

    if (take_word(operands, "halyard.arg"))
        return read_arg(r, operands);
    if (take_word(operands, "halyard.name"))
        return take_string(operands, r->arena, &abi->name) ? NULL : "pragma \"halyard.name\" needs a string";
    if (take_word(operands, "halyard.partial_groups"))
        abi->allows_partial_groups = true;
    if (take_word(operands, "halyard.attributes") && !take_string(operands, r->arena, &abi->attributes))
        return "pragma \"halyard.attributes\" needs a string";
    if (take_word(operands, "halyard.wave") &&
        !(take_number(operands, &abi->required_wave) && is_power_of_two(abi->required_wave) &&
          abi->required_wave <= WAVE_LIMIT))
        return "pragma \"halyard.wave\" needs a power of two, at most 256";
    return NULL;
}

bool abi_read_controls(struct kernel_abi *abi, const struct brig_module *module,
                       const BrigDirectiveExecutable *code, struct diag *diag)
{
    return controls_read(&abi->controls, module, code,
                         abi->required_wave ? abi->required_wave : ABI_WAVE_SIZE, diag);
}

void abi_apply_controls(struct kernel_abi *abi)
{
    const struct controls *controls = &abi->controls;
    for (unsigned d = 0; d < 3; d++)
        abi->required_group[d] = (uint32_t)controls->values[BRIG_CONTROL_REQUIREDWORKGROUPSIZE][d];
    abi->detected_exceptions = (uint32_t)controls->values[BRIG_CONTROL_ENABLEDETECTEXCEPTIONS][0];
    abi->breaking_exceptions = (uint32_t)controls->values[BRIG_CONTROL_ENABLEBREAKEXCEPTIONS][0];
}

bool abi_read_kernel(struct arena *arena, const struct brig_module *module,
                     const BrigDirectiveExecutable *kernel, struct kernel_abi *abi, struct diag *diag)
{
    struct reader r = {arena, module, abi, ARENA_ARRAY(arena, struct kernel_arg, kernel->inArgCount), 0};
    struct brig_bytes name = brig_bytes(module, kernel->name);

    *abi = (struct kernel_abi){
        .name = arena_string(arena, name.chars + 1, name.length - 1),
        .args = r.args,
        .arg_count = kernel->inArgCount,
        .visible_count = kernel->inArgCount,
        .kernarg_alignment = KERNARG_GRANULE,
        .attributes = "",
    };
    if (!abi_check_version(module, diag))
        return false;
    if (!lay_out_args(&r, kernel))
        return diag_error(diag, brig_origin(module, &kernel->base),
                          "the arguments of kernel '%s' take more than %d bytes", abi->name, KERNARG_LIMIT);

    BRIG_FOR_EACH (entry, module, kernel->firstCodeBlockEntry, kernel->nextModuleEntry) {
        if (brig_is_instruction(entry))
            break;
        if (entry->kind != BRIG_KIND_DIRECTIVE_PRAGMA)
            continue;
        struct operands operands = pragma_operands(module, entry);
        const char *fault = read_pragma(&r, &operands);
        if (fault)
            return diag_error(diag, brig_origin(module, entry), "kernel '%s': %s", abi->name, fault);
    }
    if (r.described_count && r.described_count != abi->arg_count)
        return diag_error(diag, brig_origin(module, &kernel->base),
                          "kernel '%s' has %u arguments, but pragmas describe %u", abi->name, abi->arg_count,
                          r.described_count);
    abi->is_described = r.described_count == abi->arg_count;

    struct diag disagreement = {0};
    abi_read_controls(abi, module, kernel, &disagreement);
    diag_free(&disagreement);
    abi_apply_controls(abi);
    return true;
}

unsigned abi_read_hints(const struct brig_module *module, const BrigDirectivePragma *pragma)
{
    struct operands operands = pragma_operands(module, pragma);
    uint32_t hints = 0;

    if (!take_word(&operands, "halyard.hint") || !take_number(&operands, &hints))
        return 0;
    return hints & (HINT_NO_SIGNED_WRAP | HINT_NO_UNSIGNED_WRAP | HINT_VOLATILE);
}
