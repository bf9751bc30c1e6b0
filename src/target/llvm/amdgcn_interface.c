/* What the host sees: each kernel's arguments, and the program's variables. */
#include "hsail/linker.h"
#include "target/llvm/amdgcn.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A module does not say what a group argument points to, so it gets the alignment of a double16. */
enum { POINTEE_ALIGNMENT = 128, LONG_ZERO_RUN = 32 };

/* ---- Arguments. The code reads the kernarg segment itself, so parameters serve only the metadata. ---- */

const struct kernel_arg *amdgcn_misplaced_argument(const struct kernel_abi *abi)
{
    uint64_t end = 0;
    for (const struct kernel_arg *arg = abi->args; arg < abi->args + abi->arg_count; arg++) {
        uint32_t alignment = arg->kind == ARG_VALUE           ? arg->alignment
                             : arg->kind == ARG_GLOBAL_OFFSET ? AMDGCN_HIDDEN_ALIGNMENT
                                                              : arg->size;
        if (arg->offset != round_up(end, alignment))
            return arg;
        end = arg->offset + arg->size;
    }
    return NULL;
}

static const char *parameter(struct llvm_writer *w, const struct kernel_arg *arg)
{
    switch (arg->kind) {
    case ARG_GLOBAL: return llvm_pointer_type(w, IR_SPACE_GLOBAL);
    case ARG_CONSTANT: return llvm_pointer_type(w, IR_SPACE_CONSTANT);
    case ARG_GROUP:
        return arena_printf(w->arena, "%s align %d", llvm_pointer_type(w, IR_SPACE_GROUP), POINTEE_ALIGNMENT);
    default:
        return arena_printf(w->arena, "ptr addrspace(4) byref([%u x i8]) align %u", arg->size,
                            arg->alignment);
    }
}

static const char *metadata_string(struct llvm_writer *w, const char *string)
{
    return arena_printf(w->arena, "!%s", llvm_symbol(w, string) + 1);
}

static const char *argument_name(struct llvm_writer *w, const struct kernel_arg *arg)
{
    return metadata_string(w, arg->name);
}

static const char *argument_type(struct llvm_writer *w, const struct kernel_arg *arg)
{
    return metadata_string(w, arg->type_name);
}

static const char *argument_qualifiers(struct llvm_writer *w, const struct kernel_arg *arg)
{
    return arena_printf(w->arena, "!\"%s%s%s\"", arg->qualifiers & ARG_IS_CONST ? " const" : "",
                        arg->qualifiers & ARG_IS_RESTRICT ? " restrict" : "",
                        arg->qualifiers & ARG_IS_VOLATILE ? " volatile" : "");
}

static const char *list(struct llvm_writer *w, const struct kernel_abi *abi,
                        const char *(*describe)(struct llvm_writer *w, const struct kernel_arg *arg))
{
    const char **items = ARENA_ARRAY(w->arena, const char *, abi->visible_count);
    size_t length = 0;
    for (uint32_t i = 0; i < abi->visible_count; i++) {
        items[i] = describe(w, &abi->args[i]);
        length += strlen(items[i]) + strlen(", ");
    }
    char *joined = arena_alloc(w->arena, length + 1, 1), *end = joined;
    for (uint32_t i = 0; i < abi->visible_count; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), items[i]);
    return joined;
}

const char *amdgcn_kernel_head(struct llvm_writer *w, const struct amdgcn_kernel *kernel, unsigned attributes)
{
    const struct kernel_abi *abi = kernel->abi;
    const uint16_t *group = kernel->shape.group;
    const char *required = group[0]
                               ? arena_printf(w->arena, "\n  !reqd_work_group_size !{i32 %d, i32 %d, i32 %d}",
                                              group[0], group[1], group[2])
                               : "";
    return arena_printf(w->arena,
                        "protected amdgpu_kernel void %s(%s) #%u\n"
                        "  !kernel_arg_name !{%s}\n  !kernel_arg_type !{%s}\n  !kernel_arg_type_qual !{%s}%s",
                        llvm_symbol(w, abi->name), list(w, abi, parameter), attributes,
                        list(w, abi, argument_name), list(w, abi, argument_type),
                        list(w, abi, argument_qualifiers), required);
}

/* ---- Variables ---- */

/* Eight bytes of the data that the loader fills in. */
struct address {
    uint64_t place;
    uint32_t order;
    const char *value;
};

typedef VEC(struct address) address_vec;

const char *amdgcn_variable_name(struct arena *arena, const struct hsail_definition *definition)
{
    if (definition->entry->kind != BRIG_KIND_DIRECTIVE_VARIABLE ||
        (!definition->is_imported && symbol_linkage(definition->entry) != BRIG_LINKAGE_PROGRAM))
        return NULL;
    struct brig_bytes name = brig_name(definition->module, definition->entry);
    return arena_string(arena, name.chars + 1, name.length - 1);
}

static const char *address_in_data(struct llvm_writer *w, uint64_t offset)
{
    return arena_printf(w->arena, "getelementptr (i8, ptr addrspace(1) " AMDGCN_DATA ", i64 %" PRId64 ")",
                        (int64_t)offset);
}

static void write_symbols(struct llvm_writer *w, const struct hsail_program *program, address_vec *addresses)
{
    for (uint32_t i = 0; i < program->export_count; i++) {
        const struct hsail_definition *variable = &program->exports[i].definition;
        const char *name = amdgcn_variable_name(w->arena, variable);
        if (name && variable->is_imported) {
            text_printf(w->out, "%s = external addrspace(1) global i8\n", llvm_symbol(w, name));
            VEC_PUSH(w->arena, *addresses, (struct address){variable->data_offset, 0, llvm_symbol(w, name)});
        } else if (name) {
            text_printf(w->out, "%s = protected alias [%" PRIu64 " x i8], %s\n", llvm_symbol(w, name),
                        brig_variable_size((const BrigDirectiveVariable *)variable->entry),
                        address_in_data(w, variable->data_offset));
        }
    }
}

/* Of two addresses for one place, the later comes first. */
static int compare_places(const void *first, const void *second)
{
    const struct address *a = first, *b = second;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
                                : (a->order < b->order) - (a->order > b->order);
}

/* The data is one packed structure. Its fields are written twice: as types, and then with their values. */
struct field {
    const char *type, *value;
};

typedef VEC(struct field) field_vec;

static const char *byte_string(struct llvm_writer *w, const uint8_t *bytes, uint64_t size)
{
    char *chars = arena_alloc(w->arena, size + 1, 3), *end = chars;
    for (uint64_t i = 0; i < size; i++) {
        *end++ = '\\';
        *end++ = "0123456789ABCDEF"[bytes[i] >> 4];
        *end++ = "0123456789ABCDEF"[bytes[i] & 15];
    }
    return arena_printf(w->arena, "c\"%s\"", chars);
}

static void add_bytes(struct llvm_writer *w, field_vec *fields, const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        const uint8_t *stop = at;
        while (stop < end && !*stop)
            stop++;
        bool is_zero = stop == end || stop - at >= LONG_ZERO_RUN;
        for (const uint8_t *next = stop; !is_zero && next < end && next - stop < LONG_ZERO_RUN; next++)
            if (*next)
                stop = next + 1;
        VEC_PUSH(w->arena, *fields,
                 (struct field){arena_printf(w->arena, "[%td x i8]", stop - at),
                                is_zero ? "zeroinitializer" : byte_string(w, at, (uint64_t)(stop - at))});
        at = stop;
    }
}

static field_vec lay_out_fields(struct llvm_writer *w, const struct hsail_program *program,
                                address_vec addresses)
{
    uint8_t *bytes = arena_alloc(w->arena, program->data_size, 1);
    hsail_write_data(program, bytes, 0);
    if (addresses.count)
        qsort(addresses.items, addresses.count, sizeof *addresses.items, compare_places);

    field_vec fields = {0};
    uint64_t done = 0;
    VEC_FOR_EACH (address, addresses) {
        if (address->place < done)
            continue;
        add_bytes(w, &fields, bytes + done, bytes + address->place);
        VEC_PUSH(w->arena, fields, (struct field){"ptr addrspace(1)", address->value});
        done = address->place + sizeof(uint64_t);
    }
    add_bytes(w, &fields, bytes + done, bytes + program->data_size);
    return fields;
}

void amdgcn_write_data(struct llvm_writer *w, const struct hsail_program *program)
{
    if (!program->data_size)
        return;
    address_vec addresses = {0};
    text_puts(w->out, "\n");
    write_symbols(w, program, &addresses);
    VEC_FOR_EACH (relocation, program->symbols->relocations) {
        struct address address = {relocation->place, addresses.count, address_in_data(w, relocation->target)};
        VEC_PUSH(w->arena, addresses, address);
    }

    field_vec fields = lay_out_fields(w, program, addresses);
    text_puts(w->out, AMDGCN_DATA " = private addrspace(1) externally_initialized global <{");
    VEC_FOR_EACH (field, fields)
        text_printf(w->out, "%s%s", field == fields.items ? "" : ", ", field->type);
    text_puts(w->out, "}> <{");
    VEC_FOR_EACH (field, fields)
        text_printf(w->out, "%s\n  %s %s", field == fields.items ? "" : ",", field->type, field->value);
    text_printf(w->out, "}>, align %u\n", MAX(program->data_alignment, 1));
}
