#include "hsail/instruction.h"

#include <stdio.h>

const struct field_info field_table[FIELD_COUNT] = {
    [FIELD_OPERATION] = {.keywords = &atomic_keywords, .is_required = true},
    [FIELD_COMPARE] = {.keywords = &compare_keywords, .is_required = true},
    [FIELD_GEOMETRY] = {.keywords = &geometry_keywords, .is_required = true},
    [FIELD_IMAGE_QUERY] = {.keywords = &image_query_keywords, .is_required = true},
    [FIELD_SAMPLER_QUERY] = {.keywords = &sampler_query_keywords, .is_required = true},
    [FIELD_SEGMENT] = {.keywords = &segment_keywords},
    [FIELD_NONULL] = {.word = "nonull", .greatest = 1},
    [FIELD_ORDER] = {.keywords = &order_keywords, .is_required = true},
    [FIELD_SCOPE] = {.keywords = &scope_keywords, .is_required = true},
    [FIELD_ALIGN] = {.word = "align", .greatest = BRIG_ALIGNMENT_MAX},
    [FIELD_CONST] = {.word = "const", .greatest = 1},
    [FIELD_EQUIV] = {.word = "equiv", .greatest = UINT8_MAX},
    [FIELD_WIDTH] = {.word = "width", .greatest = BRIG_WIDTH_ALL},
    [FIELD_FTZ] = {.word = "ftz", .greatest = 1},
    [FIELD_ROUND] = {.keywords = &round_keywords},
    [FIELD_PACK] = {.keywords = &pack_keywords},
    [FIELD_TYPE] = {.keywords = &type_keywords},
    [FIELD_SOURCE_TYPE] = {.keywords = &type_keywords},
    [FIELD_COORD_TYPE] = {.keywords = &type_keywords},
};

/* clang-format off */
#define FORMAT(id) [BRIG_KIND_INST_##id - BRIG_KIND_INST_BEGIN]
#define AT(field, name, member) [FIELD_##field] = offsetof(BrigInst##name, member)
#define TYPED AT(TYPE, Base, type)

/* Where each format keeps each field; 0 if it has none. Types take two bytes, the rest one. */
static const uint8_t field_offsets[BRIG_KIND_INST_END - BRIG_KIND_INST_BEGIN][FIELD_COUNT] = {
    FORMAT(ADDR) = {TYPED, AT(SEGMENT, Addr, segment)},
    FORMAT(ATOMIC) = {TYPED, AT(SEGMENT, Atomic, segment), AT(ORDER, Atomic, memoryOrder),
                      AT(SCOPE, Atomic, memoryScope), AT(OPERATION, Atomic, atomicOperation),
                      AT(EQUIV, Atomic, equivClass)},
    FORMAT(BASIC) = {TYPED},
    FORMAT(BR) = {TYPED, AT(WIDTH, Br, width)},
    FORMAT(CMP) = {TYPED, AT(SOURCE_TYPE, Cmp, sourceType), AT(FTZ, Cmp, modifier), AT(COMPARE, Cmp, compare),
                   AT(PACK, Cmp, pack)},
    FORMAT(CVT) = {TYPED, AT(SOURCE_TYPE, Cvt, sourceType), AT(FTZ, Cvt, modifier), AT(ROUND, Cvt, round)},
    FORMAT(IMAGE) = {TYPED, AT(SOURCE_TYPE, Image, imageType), AT(COORD_TYPE, Image, coordType),
                     AT(GEOMETRY, Image, geometry), AT(EQUIV, Image, equivClass)},
    FORMAT(LANE) = {TYPED, AT(SOURCE_TYPE, Lane, sourceType), AT(WIDTH, Lane, width)},
    FORMAT(MEM) = {TYPED, AT(SEGMENT, Mem, segment), AT(ALIGN, Mem, align), AT(EQUIV, Mem, equivClass),
                   AT(WIDTH, Mem, width), AT(CONST, Mem, modifier)},
    FORMAT(MEM_FENCE) = {TYPED, AT(ORDER, MemFence, memoryOrder), AT(SCOPE, MemFence, globalSegmentMemoryScope)},
    FORMAT(MOD) = {TYPED, AT(FTZ, Mod, modifier), AT(ROUND, Mod, round), AT(PACK, Mod, pack)},
    FORMAT(QUERY_IMAGE) = {TYPED, AT(SOURCE_TYPE, QueryImage, imageType), AT(GEOMETRY, QueryImage, geometry),
                           AT(IMAGE_QUERY, QueryImage, query)},
    FORMAT(QUERY_SAMPLER) = {TYPED, AT(SAMPLER_QUERY, QuerySampler, query)},
    FORMAT(QUEUE) = {TYPED, AT(SEGMENT, Queue, segment), AT(ORDER, Queue, memoryOrder)},
    FORMAT(SEG) = {TYPED, AT(SEGMENT, Seg, segment)},
    FORMAT(SEG_CVT) = {TYPED, AT(SOURCE_TYPE, SegCvt, sourceType), AT(SEGMENT, SegCvt, segment),
                       AT(NONULL, SegCvt, modifier)},
    FORMAT(SIGNAL) = {TYPED, AT(SOURCE_TYPE, Signal, signalType), AT(ORDER, Signal, memoryOrder),
                      AT(OPERATION, Signal, signalOperation)},
    FORMAT(SOURCE_TYPE) = {TYPED, AT(SOURCE_TYPE, SourceType, sourceType)},
};
/* clang-format on */

bool format_has_field(BrigKind16_t format, enum field field)
{
    return field_offsets[format - BRIG_KIND_INST_BEGIN][field];
}

struct mnemonic decode_mnemonic(const BrigInstBase *instruction)
{
    struct mnemonic mnemonic = {.opcode = instruction->opcode, .format = instruction->base.kind};
    const uint8_t *offsets = field_offsets[mnemonic.format - BRIG_KIND_INST_BEGIN];
    const uint8_t *bytes = (const uint8_t *)instruction;
    for (enum field field = 0; field < FIELD_TYPE; field++)
        mnemonic.fields[field] = offsets[field] ? bytes[offsets[field]] : 0;
    for (enum field field = FIELD_TYPE; field < FIELD_COUNT; field++)
        if (offsets[field])
            memcpy(&mnemonic.fields[field], bytes + offsets[field], sizeof(BrigType16_t));
    return mnemonic;
}

union instruction encode_mnemonic(const struct mnemonic *mnemonic, uint32_t operands)
{
    union instruction instruction = {.bytes = {0}};
    instruction.base.base.kind = mnemonic->format;
    instruction.base.opcode = mnemonic->opcode;
    instruction.base.operands = operands;
    const uint8_t *offsets = field_offsets[mnemonic->format - BRIG_KIND_INST_BEGIN];
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (offsets[field]) /* Every legal type fits the low byte. */
            instruction.bytes[offsets[field]] = (uint8_t)mnemonic->fields[field];
    if (mnemonic->format == BRIG_KIND_INST_MEM_FENCE)
        instruction.bytes[offsetof(BrigInstMemFence, groupSegmentMemoryScope)] =
            (uint8_t)mnemonic->fields[FIELD_SCOPE];
    return instruction;
}

PRINTF_LIKE(3, 4) static bool object(struct objection *objection, enum field field, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    objection->field = field;
    vsnprintf(objection->message, sizeof objection->message, format, arguments);
    va_end(arguments);
    return false;
}

static const char *field_name(enum field field)
{
    if (field == FIELD_SOURCE_TYPE)
        return "source type";
    if (field == FIELD_COORD_TYPE)
        return "coordinate type";
    return field_table[field].keywords ? field_table[field].keywords->what : field_table[field].word;
}

/* The field that a form's `variants` speaks of. */
static enum field variant_field(const struct mnemonic *mnemonic)
{
    if (format_has_field(mnemonic->format, FIELD_COMPARE))
        return FIELD_COMPARE;
    return format_has_field(mnemonic->format, FIELD_GEOMETRY) ? FIELD_GEOMETRY : FIELD_OPERATION;
}

/* Says that a value is refused, naming the instruction by what was accepted before it: "atomic_add". */
static bool refuse(const struct mnemonic *mnemonic, enum field field, struct objection *objection)
{
    const enum field choosers[] = {variant_field(mnemonic), FIELD_TYPE, FIELD_SOURCE_TYPE};
    char name[64];
    size_t length = (size_t)snprintf(name, sizeof name, "%s", hsail_opcode_name(mnemonic->opcode));
    for (unsigned i = 0; i < COUNT_OF(choosers) && choosers[i] != field; i++) {
        const char *word = keyword_name(field_table[choosers[i]].keywords, mnemonic->fields[choosers[i]]);
        if (word && format_has_field(mnemonic->format, choosers[i]))
            length += (size_t)snprintf(name + length, sizeof name - length, "_%s", word);
    }

    const struct field_info *info = &field_table[field];
    if (!info->keywords)
        return object(objection, field, "'%s' does not take this '%s' modifier", name, info->word);
    const char *word = keyword_name(info->keywords, mnemonic->fields[field]);
    if (word)
        return object(objection, field, "'%s' does not take the %s '%s'", name, field_name(field), word);
    return object(objection, field, "'%s' needs a %s", name, field_name(field));
}

static bool in_set(uint32_t set, unsigned value)
{
    return set ? value < 32 && (set >> value & 1) : value == 0;
}

static bool in_type_set(type_set set, BrigType16_t type)
{
    if (type == BRIG_TYPE_NONE)
        return !set || (set & TYPE_BIT(BRIG_TYPE_NONE));
    return type_exists(type) && (set & TYPE_BIT(type));
}

/* The unsigned type of the same shape. */
static BrigType16_t mask_type(BrigType16_t type)
{
    return (BrigType16_t)((type & BRIG_TYPE_PACK_MASK) |
                          (BRIG_TYPE_U8 + log2_floor(type_bytes(type_element(type)))));
}

/* The type in which a register holds one element of a packed type. */
static BrigType16_t unpacked_type(BrigType16_t packed)
{
    BrigType16_t element = type_element(packed);
    if (type_is_float(element) || hsail_type_bits(element) >= 32)
        return element;
    return type_is_signed(element) ? BRIG_TYPE_S32 : BRIG_TYPE_U32;
}

static bool types_agree(const struct form *form, BrigType16_t type, BrigType16_t source)
{
    if (form->flags & SIZES_DIFFER)
        return hsail_type_bits(type) != hsail_type_bits(source);
    if (form->flags & TYPE_IS_MASK)
        return type == mask_type(source);
    if (form->flags & TYPE_IS_ELEMENT)
        return type == unpacked_type(source);
    return !(form->flags & SOURCE_IS_ELEMENT) || source == unpacked_type(type);
}

const struct form *choose_form(const struct mnemonic *mnemonic, struct objection *objection)
{
    const struct opcode_info *info = &opcode_table[mnemonic->opcode];
    BrigType16_t type = mnemonic->fields[FIELD_TYPE], source = mnemonic->fields[FIELD_SOURCE_TYPE];
    enum field variant = variant_field(mnemonic);
    enum field culprit = variant; /* the furthest that any form got */
    for (const struct form *form = info->forms; form < info->forms + info->form_count; form++) {
        if (!in_set(form->variants, mnemonic->fields[variant]))
            continue;
        culprit = MAX(culprit, FIELD_TYPE);
        if (!in_type_set(form->types, type))
            continue;
        culprit = FIELD_SOURCE_TYPE;
        if (in_type_set(form->sources, source) && types_agree(form, type, source))
            return form;
    }
    refuse(mnemonic, culprit, objection);
    return NULL;
}

static bool rounding_is_legal(const struct form *form, unsigned round)
{
    if (form->flags & ROUNDS_TO_FLOAT)
        return round >= BRIG_ROUND_FLOAT_DEFAULT && round <= BRIG_ROUND_FLOAT_MINUS_INFINITY;
    if (form->flags & ROUNDS_TO_INTEGER)
        return round >= BRIG_ROUND_INTEGER_NEAR_EVEN &&
               round <= BRIG_ROUND_INTEGER_SIGNALING_MINUS_INFINITY_SAT;
    return round == BRIG_ROUND_NONE;
}

static bool image_has_property(const struct geometry_info *geometry, unsigned query)
{
    switch (query) {
    case BRIG_IMAGE_QUERY_HEIGHT: return geometry->has_height;
    case BRIG_IMAGE_QUERY_DEPTH: return geometry->has_depth;
    case BRIG_IMAGE_QUERY_ARRAY: return geometry->is_array;
    default: return query < image_query_keywords.count;
    }
}

static bool field_is_legal(const struct mnemonic *mnemonic, const struct form *form, enum field field)
{
    unsigned value = mnemonic->fields[field], segment = mnemonic->fields[FIELD_SEGMENT];
    if (field_table[field].word && value > field_table[field].greatest)
        return false;
    switch (field) {
    case FIELD_IMAGE_QUERY:
        return image_has_property(&geometry_table[mnemonic->fields[FIELD_GEOMETRY]], value);
    case FIELD_SAMPLER_QUERY: return value < sampler_query_keywords.count;
    case FIELD_SEGMENT: return in_set(form->segments, value);
    case FIELD_ORDER: return in_set(form->orders, value);
    case FIELD_SCOPE:
        return value >= BRIG_MEMORY_SCOPE_WAVEFRONT &&
               value <=
                   (segment == BRIG_SEGMENT_GROUP ? BRIG_MEMORY_SCOPE_WORKGROUP : BRIG_MEMORY_SCOPE_SYSTEM);
    case FIELD_ALIGN: return value != BRIG_ALIGNMENT_NONE;
    case FIELD_CONST: return !value || ((form->flags & TAKES_CONST) && segment <= BRIG_SEGMENT_READONLY);
    case FIELD_EQUIV: return !value || (form->flags & TAKES_EQUIV);
    case FIELD_WIDTH: return form->flags & TAKES_WIDTH ? value != BRIG_WIDTH_NONE : value == form->width;
    case FIELD_FTZ: return !value || (form->flags & TAKES_FTZ);
    case FIELD_ROUND: return rounding_is_legal(form, value);
    case FIELD_PACK: return in_set(form->packs, value);
    case FIELD_COORD_TYPE: return in_type_set(form->coords, (BrigType16_t)value);
    default: return true;
    }
}

static bool check_size(const struct mnemonic *mnemonic, enum field field, unsigned bits,
                       struct objection *objection)
{
    return hsail_type_bits(mnemonic->fields[field]) == bits ||
           object(objection, field, "in this segment and machine model, the %s of '%s' must have %u bits",
                  field_name(field), hsail_opcode_name(mnemonic->opcode), bits);
}

static bool check_sizes(const struct mnemonic *mnemonic, const struct form *form,
                        const BrigDirectiveModule *header, struct objection *objection)
{
    unsigned flat = address_bits(header, BRIG_SEGMENT_FLAT);
    unsigned segment = address_bits(header, (BrigSegment8_t)mnemonic->fields[FIELD_SEGMENT]);
    if ((form->flags & (TYPE_FITS_MODEL | TYPE_FITS_SEGMENT)) &&
        !check_size(mnemonic, FIELD_TYPE, form->flags & TYPE_FITS_MODEL ? flat : segment, objection))
        return false;
    return !(form->flags & (SOURCE_FITS_MODEL | SOURCE_FITS_SEGMENT)) ||
           check_size(mnemonic, FIELD_SOURCE_TYPE, form->flags & SOURCE_FITS_MODEL ? flat : segment,
                      objection);
}

static bool check_base_profile(const struct mnemonic *mnemonic, const struct form *form,
                               struct objection *objection)
{
    const char *name = hsail_opcode_name(mnemonic->opcode);
    if (form->flags & NEEDS_FULL_PROFILE)
        return object(objection, FIELD_COUNT, "the base profile has no '%s'", name);
    if ((form->flags & TAKES_FTZ) && !mnemonic->fields[FIELD_FTZ])
        return object(objection, FIELD_FTZ, "in the base profile, '%s' needs the 'ftz' modifier", name);
    switch (mnemonic->fields[FIELD_ROUND]) {
    case BRIG_ROUND_NONE:
    case BRIG_ROUND_FLOAT_DEFAULT:
    case BRIG_ROUND_INTEGER_ZERO:
    case BRIG_ROUND_INTEGER_ZERO_SAT:
    case BRIG_ROUND_INTEGER_SIGNALING_ZERO:
    case BRIG_ROUND_INTEGER_SIGNALING_ZERO_SAT: return true;
    default:
        return object(objection, FIELD_ROUND, "the base profile has no rounding mode '%s'",
                      keyword_name(&round_keywords, mnemonic->fields[FIELD_ROUND]));
    }
}

bool check_modifiers(const struct mnemonic *mnemonic, const struct form *form,
                     const BrigDirectiveModule *header, struct objection *objection)
{
    if (form->packs && !mnemonic->fields[FIELD_PACK])
        return refuse(mnemonic, FIELD_PACK, objection);
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (format_has_field(mnemonic->format, field) && !field_is_legal(mnemonic, form, field))
            return refuse(mnemonic, field, objection);
    return check_sizes(mnemonic, form, header, objection) &&
           (header->profile == BRIG_PROFILE_FULL || check_base_profile(mnemonic, form, objection));
}

unsigned default_field(const struct form *form, enum field field)
{
    switch (field) {
    case FIELD_SEGMENT:
        return form->segments == 1U << BRIG_SEGMENT_PRIVATE ? BRIG_SEGMENT_PRIVATE : BRIG_SEGMENT_FLAT;
    case FIELD_ALIGN: return BRIG_ALIGNMENT_1;
    case FIELD_WIDTH: return form->width;
    case FIELD_ROUND:
        if (form->flags & ROUNDS_TO_INTEGER)
            return BRIG_ROUND_INTEGER_ZERO;
        return form->flags & ROUNDS_TO_FLOAT ? BRIG_ROUND_FLOAT_DEFAULT : BRIG_ROUND_NONE;
    default: return 0;
    }
}

const struct operand_rule *operand_rules(const struct mnemonic *mnemonic, const struct form *form)
{
    return form->operands[0].role != ROLE_END ? form->operands : opcode_table[mnemonic->opcode].operands;
}

unsigned operand_count(const struct operand_rule *rules)
{
    unsigned count = 0;
    while (count < MAX_OPERANDS && rules[count].role != ROLE_END)
        count++;
    return count;
}

BrigType16_t operand_type(const struct mnemonic *mnemonic, struct operand_rule rule)
{
    switch (rule.type) {
    case AS_TYPE: return mnemonic->fields[FIELD_TYPE];
    case AS_SOURCE_TYPE: return mnemonic->fields[FIELD_SOURCE_TYPE];
    case AS_COORD_TYPE: return mnemonic->fields[FIELD_COORD_TYPE];
    case AS_MASK: return mask_type(mnemonic->fields[FIELD_TYPE]);
    default: return rule.type;
    }
}

unsigned operand_length(const struct mnemonic *mnemonic, struct operand_rule rule)
{
    const struct geometry_info *geometry = &geometry_table[mnemonic->fields[FIELD_GEOMETRY]];
    switch (rule.length) {
    case 0: return 1;
    case LENGTH_OF_TEXEL: return geometry->holds_depths ? 1 : 4;
    case LENGTH_OF_COORDS: return 1U + geometry->has_height + geometry->has_depth + geometry->is_array;
    case LENGTH_OF_PARTS: {
        unsigned a = type_bytes(mnemonic->fields[FIELD_TYPE]),
                 b = type_bytes(mnemonic->fields[FIELD_SOURCE_TYPE]);
        return MAX(a, b) / MIN(a, b);
    }
    default: return rule.length;
    }
}

int vector_operand(BrigOpcode16_t opcode)
{
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (opcode_table[opcode].operands[i].length)
            return i;
    return -1;
}

unsigned address_bits(const BrigDirectiveModule *header, BrigSegment8_t segment)
{
    return header->machineModel == BRIG_MACHINE_LARGE && segment <= BRIG_SEGMENT_KERNARG ? 64 : 32;
}
