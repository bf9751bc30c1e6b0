/* Variables and constants. */
#include "hsail/opcodes.h"
#include "hsail/validate.h"

#include <inttypes.h>

static void validate_bytes(struct validator *validator, const BrigOperandConstantBytes *constant)
{
    BrigType16_t type = type_without_array(constant->type);
    validate_type(validator, constant, type);
    if (type_is_bits(type) || type_is_image_or_sampler(type))
        reject(validator, constant, "there are no constants of type %s", hsail_type_name(type));
    struct brig_bytes bytes = brig_bytes(validator->module, constant->bytes);
    if (type_is_array(constant->type) ? !bytes.length || bytes.length % type_bytes(type)
                                      : bytes.length != type_bytes(type))
        reject(validator, constant, "a constant of type %s cannot have %u bytes", hsail_type_name(type),
               bytes.length);
    if (type_is_signal(type)) {
        spend(validator, bytes.length);
        for (uint32_t i = 0; i < bytes.length; i++)
            if (bytes.chars[i])
                reject(validator, constant, "the only constant signal is 0");
    }
}

static void validate_properties(struct validator *validator, const struct property *properties,
                                const void *constant)
{
    for (const struct property *property = properties; property->name; property++)
        if (property->keywords && property_value(property, constant) >= property->keywords->count)
            reject(validator, constant, "this constant has an unknown %s", property->keywords->what);
}

static void validate_extent(struct validator *validator, const BrigOperandConstantImage *image,
                            const char *name, BrigUInt64 extent, bool is_needed)
{
    if ((brig_u64(extent) != 0) != is_needed)
        reject(validator, image, "a %s image %s '%s'", geometry_keywords.names[image->geometry],
               is_needed ? "needs" : "has no", name);
}

static void validate_image(struct validator *validator, const BrigOperandConstantImage *image)
{
    if (!type_is_image(image->type))
        reject(validator, image, "an image constant needs an image type");
    validate_type(validator, image, image->type);
    validate_properties(validator, image_properties, image);
    const struct geometry_info *geometry = &geometry_table[image->geometry];
    validate_extent(validator, image, "width", image->width, true);
    validate_extent(validator, image, "height", image->height, geometry->has_height);
    validate_extent(validator, image, "depth", image->depth, geometry->has_depth);
    validate_extent(validator, image, "array", image->array, geometry->is_array);
    if (geometry->holds_depths != (image->channelOrder >= BRIG_CHANNEL_ORDER_DEPTH))
        reject(validator, image, "a %s image cannot have the channel order '%s'",
               geometry_keywords.names[image->geometry], channel_order_keywords.names[image->channelOrder]);
}

static void validate_sampler(struct validator *validator, const BrigOperandConstantSampler *sampler)
{
    if (sampler->type != BRIG_TYPE_SAMP)
        reject(validator, sampler, "a sampler constant needs type samp");
    validate_type(validator, sampler, sampler->type);
    validate_properties(validator, sampler_properties, sampler);
    if (sampler->coord == BRIG_COORD_UNNORMALIZED && sampler->addressing >= BRIG_ADDRESSING_REPEAT)
        reject(validator, sampler, "'%s' needs normalized coordinates",
               addressing_keywords.names[sampler->addressing]);
}

/* Every kind of constant has its type first. An aggregate's is `none`. */
static BrigType16_t constant_type(const BrigBase *constant)
{
    return ((const BrigOperandConstantBytes *)constant)->type;
}

static void validate_list(struct validator *validator, const BrigOperandConstantOperandList *list)
{
    BrigType16_t type = type_without_array(list->type);
    if (list->type && !(type_is_array(list->type) && type_is_image_or_sampler(type)))
        reject(validator, list, "only images and samplers make a typed list of constants");
    struct brig_list elements = visit_list(validator, list->elements);
    bool has_data = false;
    for (uint32_t i = 0; i < elements.count; i++) {
        const BrigBase *element = brig_operand(validator->module, elements.offsets[i]);
        if (element->kind == BRIG_KIND_OPERAND_ALIGN && !type) {
            BrigAlignment8_t align = ((const BrigOperandAlign *)element)->align;
            if (align == BRIG_ALIGNMENT_NONE || align > BRIG_ALIGNMENT_MAX)
                reject(validator, element, "there is no alignment numbered %u", align);
            continue;
        }
        if (element->kind == BRIG_KIND_OPERAND_CONSTANT_OPERAND_LIST)
            reject(validator, element, "lists of constants cannot be nested");
        validate_constant(validator, element);
        if (type && constant_type(element) != type)
            reject(validator, element, "this element must have type %s", hsail_type_name(type));
        has_data = true;
    }
    if (!has_data)
        reject(validator, list, "this list holds no constant");
}

void validate_constant(struct validator *validator, const BrigBase *constant)
{
    const void *entry = constant;
    switch (constant->kind) {
    case BRIG_KIND_OPERAND_CONSTANT_BYTES: validate_bytes(validator, entry); break;
    case BRIG_KIND_OPERAND_CONSTANT_IMAGE: validate_image(validator, entry); break;
    case BRIG_KIND_OPERAND_CONSTANT_SAMPLER: validate_sampler(validator, entry); break;
    case BRIG_KIND_OPERAND_CONSTANT_OPERAND_LIST: validate_list(validator, entry); break;
    default: reject(validator, constant, "this operand must be a constant");
    }
}

static void validate_initializer(struct validator *validator, const BrigDirectiveVariable *variable)
{
    const BrigBase *init = brig_operand(validator->module, variable->init);
    BrigType16_t element = type_without_array(variable->type);
    bool is_array = type_is_array(variable->type);
    if (!symbol_is_definition(&variable->base))
        reject(validator, init, "a declaration cannot have an initializer");
    if (type_is_image_or_sampler(element) && variable->allocation != BRIG_ALLOCATION_AGENT)
        reject(validator, variable, "an image or sampler with an initializer needs 'alloc(agent)'");

    validate_constant(validator, init);
    if (is_array && type_is_bits(element)) {
        if (constant_type(init) != BRIG_TYPE_NONE)
            reject(validator, init, "an array of %s needs an aggregate, such as '{u8[](1, 2)}'",
                   hsail_type_name(element));
    } else if (constant_type(init) != type_of_constant(variable->type)) {
        reject(validator, init, "this initializer must have type %s%s", hsail_type_name(element),
               is_array ? "[]" : "");
    }
    uint64_t size = lay_out_constant(validator->module, init, NULL, 0);
    if (size != brig_variable_size(variable))
        reject(validator, init, "this initializer has %" PRIu64 " bytes, but the variable has %" PRIu64, size,
               brig_variable_size(variable));
}

static void validate_storage(struct validator *validator, const BrigDirectiveVariable *variable)
{
    BrigType16_t element = type_without_array(variable->type);
    BrigSegment8_t segment = variable->segment;
    if (!keyword_name(&segment_keywords, segment))
        reject(validator, variable, "a variable cannot be in the segment numbered %u", segment);
    if (variable->allocation != usual_allocation(segment) &&
        !(segment == BRIG_SEGMENT_GLOBAL && variable->allocation == BRIG_ALLOCATION_AGENT))
        reject(validator, variable, "this allocation is not for the %s segment", hsail_segment_name(segment));
    if (type_is_image_or_sampler(element) && segment >= BRIG_SEGMENT_GROUP && segment <= BRIG_SEGMENT_SPILL)
        reject(validator, variable, "an image or sampler cannot be in the %s segment",
               hsail_segment_name(segment));
    if (variable->align < natural_alignment(element) || variable->align > BRIG_ALIGNMENT_MAX)
        reject(validator, variable, "type %s needs an alignment from %u to 256", hsail_type_name(element),
               type_bytes(element));
    if (brig_u64(variable->dim) > (type_is_array(variable->type) ? UINT64_MAX / type_bytes(element) : 0))
        reject(validator, variable, "this variable has too many elements");
}

void validate_variable(struct validator *validator, const BrigDirectiveVariable *variable)
{
    validate_type(validator, variable, type_without_array(variable->type));
    if (type_without_array(variable->type) == BRIG_TYPE_B1)
        reject(validator, variable, "a variable cannot have type b1");
    if (variable->modifier & ~(BRIG_VARIABLE_DEFINITION | BRIG_VARIABLE_CONST))
        reject(validator, variable, "this variable has an unknown modifier");
    validate_storage(validator, variable);

    bool is_const = variable->modifier & BRIG_VARIABLE_CONST;
    if ((is_const || variable->init) && !is_data_segment(variable->segment))
        reject(validator, variable, "only global and readonly variables can be const or have an initializer");
    if (variable->init)
        validate_initializer(validator, variable);
    else if (is_const && symbol_is_definition(&variable->base))
        reject(validator, variable, "a const variable needs an initializer");
}
