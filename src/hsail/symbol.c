#include "hsail/symbol.h"

#include "hsail/image.h"

#include "hsail/types.h"

const BrigDirectiveModule *brig_header(const struct brig_module *module)
{
    const BrigBase *entry = brig_code(module, module->code_begin);
    while (entry->kind != BRIG_KIND_DIRECTIVE_MODULE)
        entry = brig_next(entry);
    return (const BrigDirectiveModule *)entry;
}

struct brig_bytes brig_name(const struct brig_module *module, const void *entry)
{
    /* Every directive that has a name has it first. */
    return brig_bytes(module, *(const uint32_t *)((const BrigBase *)entry + 1));
}

uint64_t brig_variable_size(const BrigDirectiveVariable *variable)
{
    return type_bytes(variable->type) * (type_is_array(variable->type) ? brig_u64(variable->dim) : 1);
}

uint32_t brig_variable_alignment(const BrigDirectiveVariable *variable)
{
    return alignment_bytes(variable->align);
}

bool is_symbol(const BrigBase *entry)
{
    return brig_is_executable(entry) || entry->kind == BRIG_KIND_DIRECTIVE_VARIABLE ||
           entry->kind == BRIG_KIND_DIRECTIVE_FBARRIER;
}

bool symbol_is_definition(const BrigBase *entry)
{
    if (entry->kind == BRIG_KIND_DIRECTIVE_VARIABLE)
        return ((const BrigDirectiveVariable *)entry)->modifier & BRIG_VARIABLE_DEFINITION;
    if (entry->kind == BRIG_KIND_DIRECTIVE_FBARRIER)
        return ((const BrigDirectiveFbarrier *)entry)->modifier & BRIG_VARIABLE_DEFINITION;
    return ((const BrigDirectiveExecutable *)entry)->modifier & BRIG_EXECUTABLE_DEFINITION;
}

BrigLinkage8_t symbol_linkage(const BrigBase *entry)
{
    if (entry->kind == BRIG_KIND_DIRECTIVE_VARIABLE)
        return ((const BrigDirectiveVariable *)entry)->linkage;
    if (entry->kind == BRIG_KIND_DIRECTIVE_FBARRIER)
        return ((const BrigDirectiveFbarrier *)entry)->linkage;
    return ((const BrigDirectiveExecutable *)entry)->linkage;
}

const char *variable_difference(const BrigDirectiveVariable *a, const BrigDirectiveVariable *b)
{
    uint64_t dim_a = brig_u64(a->dim), dim_b = brig_u64(b->dim);
    if (a->type != b->type)
        return "type";
    if (a->segment != b->segment)
        return "segment";
    if (a->align != b->align)
        return "alignment";
    if (a->allocation != b->allocation)
        return "allocation";
    if ((a->modifier ^ b->modifier) & BRIG_VARIABLE_CONST)
        return "const qualifier";
    /* A declaration may leave the size open. */
    return dim_a && dim_b && dim_a != dim_b ? "array size" : NULL;
}

static bool same_formals(const BrigDirectiveExecutable *a, const BrigDirectiveExecutable *b)
{
    if (a->outArgCount != b->outArgCount || a->inArgCount != b->inArgCount)
        return false;
    for (uint32_t i = 0; i < formal_count(a); i++) {
        const BrigDirectiveVariable *left = formal_argument(a, i), *right = formal_argument(b, i);
        if (variable_difference(left, right) || brig_u64(left->dim) != brig_u64(right->dim))
            return false;
    }
    return true;
}

const char *symbol_difference(const BrigBase *a, const BrigBase *b)
{
    if (a->kind != b->kind)
        return "kind";
    if (symbol_linkage(a) != symbol_linkage(b))
        return "linkage";
    if (a->kind == BRIG_KIND_DIRECTIVE_VARIABLE)
        return variable_difference((const BrigDirectiveVariable *)a, (const BrigDirectiveVariable *)b);
    if (brig_is_executable(a) &&
        !same_formals((const BrigDirectiveExecutable *)a, (const BrigDirectiveExecutable *)b))
        return "argument list";
    return NULL;
}

uint64_t lay_out_constant(const struct brig_module *module, const BrigBase *constant, uint8_t *bytes,
                          uint64_t at)
{
    switch (constant->kind) {
    case BRIG_KIND_OPERAND_CONSTANT_BYTES: {
        struct brig_bytes value = brig_bytes(module, ((const BrigOperandConstantBytes *)constant)->bytes);
        if (bytes)
            memcpy(bytes + at, value.chars, value.length);
        return at + value.length;
    }
    case BRIG_KIND_OPERAND_CONSTANT_OPERAND_LIST: {
        struct brig_list list =
            brig_list(module, ((const BrigOperandConstantOperandList *)constant)->elements);
        for (uint32_t i = 0; i < list.count; i++)
            at = lay_out_constant(module, brig_operand(module, list.offsets[i]), bytes, at);
        return at;
    }
    case BRIG_KIND_OPERAND_ALIGN:
        return round_up(at, alignment_bytes(((const BrigOperandAlign *)constant)->align));
    case BRIG_KIND_OPERAND_CONSTANT_SAMPLER: {
        uint64_t handle = constant_sampler_handle((const BrigOperandConstantSampler *)constant);
        if (bytes)
            memcpy(bytes + at, &handle, sizeof handle);
        return at + sizeof handle;
    }
    default: return at + type_bytes(BRIG_TYPE_ROIMG);
    }
}

uint64_t constant_bits(const struct brig_module *module, const BrigOperandConstantBytes *constant)
{
    struct brig_bytes bytes = brig_bytes(module, constant->bytes);
    uint64_t bits = 0;
    memcpy(&bits, bytes.chars, MIN(bytes.length, sizeof bits));
    return bits;
}

const char *symbol_kind_name(const BrigBase *entry)
{
    switch (entry->kind) {
    case BRIG_KIND_DIRECTIVE_KERNEL: return "kernel";
    case BRIG_KIND_DIRECTIVE_FUNCTION: return "function";
    case BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION: return "indirect function";
    case BRIG_KIND_DIRECTIVE_SIGNATURE: return "signature";
    case BRIG_KIND_DIRECTIVE_FBARRIER: return "fbarrier";
    case BRIG_KIND_DIRECTIVE_LABEL: return "label";
    default: return "variable";
    }
}

BrigAllocation8_t usual_allocation(BrigSegment8_t segment)
{
    if (segment == BRIG_SEGMENT_GLOBAL)
        return BRIG_ALLOCATION_PROGRAM;
    return segment == BRIG_SEGMENT_READONLY ? BRIG_ALLOCATION_AGENT : BRIG_ALLOCATION_AUTOMATIC;
}

uint32_t next_in_module(const struct brig_module *module, uint32_t offset)
{
    const BrigBase *entry = brig_code(module, offset);
    return brig_is_executable(entry) ? ((const BrigDirectiveExecutable *)entry)->nextModuleEntry
                                     : offset + entry->byteCount;
}

bool extension_is_standard(struct brig_bytes name)
{
    return !name.length || brig_bytes_are(name, "CORE") || brig_bytes_are(name, "IMAGE");
}
