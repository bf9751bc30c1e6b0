/* Constants: literals, typed and packed ones, arrays, aggregates, images and samplers. */
#include "hsail/number.h"
#include "hsail/parser.h"
#include "hsail/symbol.h"
#include "hsail/types.h"

enum { MAX_VALUE_BYTES = 16 };

uint32_t emit_constant(struct parser *parser, BrigType16_t type, struct brig_bytes bytes,
                       struct text_place place)
{
    BrigOperandConstantBytes constant = {.base.kind = BRIG_KIND_OPERAND_CONSTANT_BYTES,
                                         .type = type,
                                         .bytes = brig_write_bytes(&parser->writer, bytes)};
    return emit(parser, &constant.base, place);
}

uint64_t written_constant_size(const struct parser *parser, uint32_t offset)
{
    struct brig_module so_far = {.data = brig_written(&parser->writer, BRIG_SECTION_INDEX_DATA, 0),
                                 .operands = brig_written(&parser->writer, BRIG_SECTION_INDEX_OPERAND, 0)};
    return lay_out_constant(&so_far, brig_operand(&so_far, offset), NULL, 0);
}

/* The type whose name comes next, if a constant can have it; else `none`. */
static BrigType16_t peek_type(const struct lexer *lexer)
{
    int type = lexer->token.kind == TOKEN_WORD ? keyword_value(&type_keywords, lexer->token.text) : -1;
    return type < 0 || type_is_bits((BrigType16_t)type) ? BRIG_TYPE_NONE : (BrigType16_t)type;
}

/* A constant keeps its type, or becomes a bit type of its size. */
static void check_conversion(struct lexer *lexer, struct text_place place, BrigType16_t type,
                             BrigType16_t wanted)
{
    if (wanted && wanted != type && (wanted != type_as_bits(type) || type_is_opaque(type)))
        fail_at(lexer, place, "this constant has type %s, but %s is needed", hsail_type_name(type),
                hsail_type_name(wanted));
}

/* A number with no type name. Returns its type. */
static BrigType16_t parse_literal(struct lexer *lexer, BrigType16_t wanted, uint8_t *bytes)
{
    struct text_place place = lexer->token.place;
    bool is_negative = !accept_token(lexer, '+') && accept_token(lexer, '-');
    if (lexer->token.kind != TOKEN_NUMBER)
        fail_expecting(lexer, "a constant");
    struct number number;
    const char *fault = read_number(lexer->token.text, &number);
    if (fault)
        fail_at(lexer, lexer->token.place, "%s", fault);
    take_token(lexer);

    if (type_is_float(number.type)) {
        check_conversion(lexer, place, number.type, wanted);
        number.bits ^= (uint64_t)is_negative << (hsail_type_bits(number.type) - 1);
    } else if (wanted && !type_takes_integers(wanted)) {
        fail_at(lexer, place, "this constant is an integer, but %s is needed", hsail_type_name(wanted));
    } else {
        /* An integer is cut to the size that is needed. */
        number.type = wanted ? wanted : BRIG_TYPE_U64;
        number.bits = wanted == BRIG_TYPE_B1 ? number.bits != 0 : is_negative ? -number.bits : number.bits;
    }
    memcpy(bytes, &number.bits, type_bytes(number.type));
    return number.type;
}

/* What follows the type's name in "u8x4(3, 2, 1, 0)". The text has the highest element first. */
static void parse_elements(struct lexer *lexer, BrigType16_t type, uint8_t *bytes)
{
    BrigType16_t element = type_is_signal(type) ? BRIG_TYPE_U64 : type_element(type);
    expect_token(lexer, '(');
    for (unsigned end = type_bytes(type); end > 0; end -= type_bytes(element)) {
        if (end != type_bytes(type))
            expect_token(lexer, ',');
        parse_literal(lexer, element, bytes + end - type_bytes(element));
    }
    expect_token(lexer, ')');
}

static void parse_array_element(struct lexer *lexer, BrigType16_t wanted, uint8_t *bytes)
{
    BrigType16_t type = peek_type(lexer);
    if (!type) {
        parse_literal(lexer, wanted, bytes);
        return;
    }
    check_conversion(lexer, take_token(lexer).place, type, wanted);
    parse_elements(lexer, type, bytes);
}

/* What follows the type's name, in an array: "[](". */
static bool accept_array(struct lexer *lexer)
{
    if (!accept_token(lexer, '['))
        return false;
    expect_token(lexer, ']');
    expect_token(lexer, '(');
    return true;
}

static uint32_t parse_array(struct parser *parser, BrigType16_t type, struct text_place place)
{
    byte_buffer bytes = {0};
    do
        parse_array_element(&parser->lexer, type,
                            byte_buffer_extend(parser->arena, &bytes, type_bytes(type)));
    while (accept_token(&parser->lexer, ','));
    expect_token(&parser->lexer, ')');
    return emit_constant(parser, type | BRIG_TYPE_ARRAY,
                         (struct brig_bytes){(const char *)bytes.items, bytes.count}, place);
}

/* "(name = value, ...)", in any order. The validator knows which sizes an image needs. */
static void parse_properties(struct lexer *lexer, const struct property *properties, uint8_t *constant)
{
    unsigned seen = 0;
    expect_token(lexer, '(');
    do {
        const struct property *property = properties;
        while (property->name && !accept_word(lexer, property->name))
            property++;
        if (!property->name)
            fail_expecting(lexer, "the name of a property");
        if (seen & 1U << (property - properties))
            fail_at(lexer, lexer->previous.place, "'%s' is given twice", property->name);
        seen |= 1U << (property - properties);
        expect_token(lexer, '=');
        if (property->keywords) {
            constant[property->offset] = (uint8_t)expect_keyword(lexer, property->keywords);
        } else {
            BrigUInt64 size = split_u64(expect_integer(lexer, "a size", 1, UINT64_MAX));
            memcpy(constant + property->offset, &size, sizeof size);
        }
    } while (accept_token(lexer, ','));
    struct token end = expect_token(lexer, ')');
    for (const struct property *property = properties; property->name; property++)
        if (property->keywords && !(seen & 1U << (property - properties)))
            fail_at(lexer, end.place, "the property '%s' is missing", property->name);
}

static uint32_t parse_handle(struct parser *parser, BrigType16_t type, struct text_place place)
{
    if (type == BRIG_TYPE_SAMP) {
        BrigOperandConstantSampler sampler = {.base.kind = BRIG_KIND_OPERAND_CONSTANT_SAMPLER, .type = type};
        parse_properties(&parser->lexer, sampler_properties, (uint8_t *)&sampler);
        return emit(parser, &sampler.base, place);
    }
    BrigOperandConstantImage image = {.base.kind = BRIG_KIND_OPERAND_CONSTANT_IMAGE, .type = type};
    parse_properties(&parser->lexer, image_properties, (uint8_t *)&image);
    return emit(parser, &image.base, place);
}

static void parse_handle_array(struct parser *parser, BrigType16_t type, offset_list *elements)
{
    struct lexer *lexer = &parser->lexer;
    do {
        if (!accept_word(lexer, hsail_type_name(type)))
            fail_at(lexer, lexer->token.place, "expected a constant of type %s", hsail_type_name(type));
        VEC_PUSH(parser->arena, *elements, parse_handle(parser, type, lexer->previous.place));
    } while (accept_token(lexer, ','));
    expect_token(lexer, ')');
}

static uint32_t emit_list(struct parser *parser, BrigType16_t type, offset_list elements,
                          struct text_place place)
{
    BrigOperandConstantOperandList list = {
        .base.kind = BRIG_KIND_OPERAND_CONSTANT_OPERAND_LIST,
        .type = type,
        .elements = brig_write_list(&parser->writer, elements.items, elements.count)};
    return emit(parser, &list.base, place);
}

static void parse_aggregate_element(struct parser *parser, offset_list *elements)
{
    struct lexer *lexer = &parser->lexer;
    struct text_place place = lexer->token.place;
    BrigType16_t type = peek_type(lexer);
    if (accept_word(lexer, "align")) {
        BrigOperandAlign align = {.base.kind = BRIG_KIND_OPERAND_ALIGN, .align = parse_alignment(parser)};
        VEC_PUSH(parser->arena, *elements, emit(parser, &align.base, place));
    } else if (type_is_image_or_sampler(type)) {
        take_token(lexer);
        if (accept_array(lexer))
            parse_handle_array(parser, type, elements);
        else
            VEC_PUSH(parser->arena, *elements, parse_handle(parser, type, place));
    } else if (type) {
        VEC_PUSH(parser->arena, *elements, parse_constant(parser, BRIG_TYPE_NONE));
    } else {
        fail_expecting(lexer, "a constant with its type, such as 'u32(1)'");
    }
}

static uint32_t parse_aggregate(struct parser *parser, struct text_place place)
{
    offset_list elements = {0};
    do
        parse_aggregate_element(parser, &elements);
    while (accept_token(&parser->lexer, ','));
    expect_token(&parser->lexer, '}');
    return emit_list(parser, BRIG_TYPE_NONE, elements, place);
}

uint32_t parse_constant(struct parser *parser, BrigType16_t wanted)
{
    struct lexer *lexer = &parser->lexer;
    struct text_place place = lexer->token.place;
    if (accept_token(lexer, '{'))
        return parse_aggregate(parser, place);

    uint8_t bytes[MAX_VALUE_BYTES];
    BrigType16_t type = peek_type(lexer);
    if (type) {
        take_token(lexer);
        bool is_array = accept_array(lexer);
        if (type_is_image_or_sampler(type) && is_array) {
            offset_list elements = {0};
            parse_handle_array(parser, type, &elements);
            return emit_list(parser, type | BRIG_TYPE_ARRAY, elements, place);
        }
        if (type_is_image_or_sampler(type))
            return parse_handle(parser, type, place);
        if (is_array)
            return parse_array(parser, type, place);
        check_conversion(lexer, place, type, wanted);
        parse_elements(lexer, type, bytes);
    } else {
        type = parse_literal(lexer, wanted, bytes);
    }
    return emit_constant(parser, type_of_constant(wanted ? wanted : type),
                         (struct brig_bytes){(const char *)bytes, type_bytes(type)}, place);
}
