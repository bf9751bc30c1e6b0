/* The program's data: where each variable lies, and what it holds at first. */
#include "hsail/linker.h"
#include "hsail/types.h"

#define ADDRESS_PRAGMA "halyard.address"
#define MAX_DATA_SIZE (UINT64_C(1) << 40)

enum { IMAGE_ALIGNMENT = 64 };

static bool reserve(struct linker *linker, const struct hsail_definition *owner, uint64_t size,
                    uint32_t alignment, uint64_t *offset)
{
    struct hsail_program *program = linker->program;
    *offset = round_up(program->data_size, alignment);
    if (size > MAX_DATA_SIZE - *offset)
        return brig_error(owner->module, owner->entry, linker->diag,
                          "with '%.*s', the program's variables exceed the limit of 1 TiB",
                          BRIG_PRINTF(brig_name(owner->module, owner->entry)));
    program->data_size = *offset + size;
    program->data_alignment = MAX(program->data_alignment, alignment);
    return true;
}

/* Each gets a byte of the data, so that no two programs have a handle in common. */
bool link_place_handles(struct linker *linker)
{
    VEC_FOR_EACH (function, linker->indirect_functions)
        if (!reserve(linker, function, 1, 1, &function->data_offset))
            return false;
    VEC_FOR_EACH (export, linker->exports)
        if (export->definition.entry->kind == BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION)
            export->definition = linker->indirect_functions.items[export->index];
    return true;
}

/* Makes room for an image, whose handle goes at `handle_place`. */
static bool place_image(struct linker *linker, const struct hsail_definition *owner,
                        const BrigOperandConstantImage *constant, uint64_t handle_place)
{
    struct placed_image image = {0};
    if (!image_describe_constant(&image.descriptor, constant))
        return brig_error(owner->module, owner->entry, linker->diag,
                          "'%.*s' has an image whose format or size is not supported",
                          BRIG_PRINTF(brig_name(owner->module, owner->entry)));
    uint64_t size = image_bytes(&image.descriptor), texels;
    if (!reserve(linker, owner, size, IMAGE_ALIGNMENT, &texels) ||
        !reserve(linker, owner, sizeof image.descriptor, IMAGE_ALIGNMENT, &image.place))
        return false;
    struct hsail_symbols *symbols = linker->symbols;
    VEC_PUSH(linker->arena, symbols->images, image);
    VEC_PUSH(linker->arena, symbols->relocations, (struct relocation){handle_place, image.place});
    VEC_PUSH(linker->arena, symbols->relocations,
             (struct relocation){image.place + offsetof(struct image_descriptor, data), texels});
    return true;
}

static bool place_images(struct linker *linker, const struct hsail_definition *owner, const uint32_t *init)
{
    const BrigOperandConstantOperandList *list = brig_operand(owner->module, *init);
    struct brig_list elements = list->base.kind == BRIG_KIND_OPERAND_CONSTANT_OPERAND_LIST
                                    ? brig_list(owner->module, list->elements)
                                    : (struct brig_list){init, 1};
    uint64_t at = 0;
    for (uint32_t i = 0; i < elements.count; i++) {
        const BrigOperandConstantImage *element = brig_operand(owner->module, elements.offsets[i]);
        if (element->base.kind == BRIG_KIND_OPERAND_CONSTANT_IMAGE &&
            !place_image(linker, owner, element, owner->data_offset + at))
            return false;
        at = lay_out_constant(owner->module, &element->base, NULL, at);
    }
    return true;
}

bool link_place_variable(struct linker *linker, struct hsail_definition *variable)
{
    if (variable->is_imported)
        return reserve(linker, variable, sizeof(uint64_t), sizeof(uint64_t), &variable->data_offset);
    const BrigDirectiveVariable *entry = (const BrigDirectiveVariable *)variable->entry;
    return reserve(linker, variable, brig_variable_size(entry), brig_variable_alignment(entry),
                   &variable->data_offset) &&
           (!entry->init || place_images(linker, variable, &entry->init));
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

bool link_gather_relocations(struct linker *linker, const struct brig_module *module)
{
    for (uint32_t offset = module->code_begin; offset < module->code_end;
         offset = next_in_module(module, offset)) {
        const BrigBase *entry = brig_code(module, offset);
        if (entry->kind == BRIG_KIND_DIRECTIVE_PRAGMA && !read_address_pragma(linker, module, entry))
            return false;
    }
    return true;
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
    VEC_FOR_EACH (image, program->symbols->images)
        memcpy((uint8_t *)data + image->place, &image->descriptor, sizeof image->descriptor);
    for (uint32_t i = 0; i < program->symbols->relocations.count; i++) {
        const struct relocation *relocation = &program->symbols->relocations.items[i];
        uint64_t value = address + relocation->target;
        memcpy((uint8_t *)data + relocation->place, &value, sizeof value);
    }
}
