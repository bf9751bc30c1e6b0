/* Instructions: the mnemonic field by field, then the operands that its form asks for. */
#include "hsail/instruction.h"
#include "hsail/number.h"
#include "hsail/parser.h"

/* A mnemonic is one token, unless a modifier has an argument: ld_align(4)_u32 is read in two pieces. */
struct mnemonic_reader {
    struct parser *parser;
    struct token piece;
    const char *next;
    struct mnemonic mnemonic;
    unsigned vector_length;
    struct text_place start, places[FIELD_COUNT]; /* line 0 if the field was not written */
};

static const char *piece_end(const struct mnemonic_reader *reader)
{
    return reader->piece.text.chars + reader->piece.text.length;
}

/* How many characters the modifier takes if it comes next, with its '_'; else 0. */
static size_t match(const struct mnemonic_reader *reader, const char *word)
{
    const char *next = reader->next;
    if (next == piece_end(reader) || next[0] != '_' || next[1] != word[0])
        return 0;
    size_t length = strlen(word) + 1;
    bool matches = strncmp(next + 1, word, length - 1) == 0 &&
                   (next + length == piece_end(reader) || next[length] == '_');
    return matches ? length : 0;
}

static bool accept_modifier(struct mnemonic_reader *reader, const char *word)
{
    size_t length = match(reader, word);
    reader->next += length;
    return length;
}

/* Takes the longest, since some are the start of others: pp, pp_sat. */
static bool accept_keyword(struct mnemonic_reader *reader, const struct keywords *keywords, uint16_t *value)
{
    size_t longest = 0;
    for (unsigned i = 0; i < keywords->count; i++) {
        size_t length = keywords->names[i] ? match(reader, keywords->names[i]) : 0;
        if (length > longest) {
            longest = length;
            *value = (uint16_t)i;
        }
    }
    reader->next += longest;
    return longest;
}

static BrigWidth8_t parse_width(struct lexer *lexer)
{
    if (accept_word(lexer, "all"))
        return BRIG_WIDTH_ALL;
    if (accept_word(lexer, "WAVESIZE"))
        return BRIG_WIDTH_WAVESIZE;
    uint64_t width = expect_integer(lexer, "a width", 1, UINT64_C(1) << 31);
    if (!is_power_of_two(width))
        fail_at(lexer, lexer->previous.place, "a width must be a power of two");
    return (BrigWidth8_t)(log2_floor(width) + 1);
}

static uint16_t parse_modifier_argument(struct mnemonic_reader *reader, enum field field)
{
    struct lexer *lexer = &reader->parser->lexer;
    if (reader->next != piece_end(reader))
        fail_at(lexer, place_within(&reader->piece, reader->next), "expected '(' after '%s'",
                field_table[field].word);
    uint16_t value;
    if (field == FIELD_ALIGN) {
        value = parse_alignment(reader->parser);
    } else {
        expect_token(lexer, '(');
        value = field == FIELD_WIDTH ? parse_width(lexer)
                                     : (uint16_t)expect_integer(lexer, "an equivalence class", 0, UINT8_MAX);
        expect_token(lexer, ')');
    }
    reader->next = lexer->previous.text.chars + 1;
    bool goes_on = lexer->token.kind == TOKEN_WORD && lexer->token.text.chars == reader->next;
    reader->piece = goes_on ? take_token(lexer) : lexer->previous;
    return value;
}

static void parse_field(struct mnemonic_reader *reader, enum field field)
{
    const struct field_info *info = &field_table[field];
    struct text_place place = place_within(&reader->piece, reader->next + (*reader->next == '_'));
    uint16_t *value = &reader->mnemonic.fields[field];
    if (info->keywords ? accept_keyword(reader, info->keywords, value)
                       : accept_modifier(reader, info->word)) {
        reader->places[field] = place;
        if (info->word)
            *value = info->greatest == 1 ? 1 : parse_modifier_argument(reader, field);
    } else if (info->keywords && info->is_required) {
        fail_at(&reader->parser->lexer, place, "'%s' needs its %s here, such as '%s'",
                hsail_opcode_name(reader->mnemonic.opcode), info->keywords->what, info->keywords->names[1]);
    }
}

static void parse_mnemonic(struct mnemonic_reader *reader)
{
    static const char *const vector_words[MAX_VECTOR + 1] = {[2] = "v2", "v3", "v4"};
    BrigOpcode16_t opcode = reader->mnemonic.opcode;
    for (unsigned length = 2; length <= MAX_VECTOR && reader->vector_length == 1; length++)
        if (vector_operand(opcode) >= 0 && accept_modifier(reader, vector_words[length]))
            reader->vector_length = length;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (format_has_field(reader->mnemonic.format, field))
            parse_field(reader, field);

    if (reader->next != piece_end(reader)) {
        struct brig_bytes rest = {reader->next, 1};
        while (rest.chars + rest.length < piece_end(reader) && rest.chars[rest.length] != '_')
            rest.length++;
        fail_at(&reader->parser->lexer, place_within(&reader->piece, rest.chars),
                "'%s' does not take '%.*s' here", hsail_opcode_name(opcode), BRIG_PRINTF(rest));
    }
}

static _Noreturn void fail_objecting(struct mnemonic_reader *reader, const struct objection *objection)
{
    bool was_written = objection->field < FIELD_COUNT && reader->places[objection->field].line;
    fail_at(&reader->parser->lexer, was_written ? reader->places[objection->field] : reader->start, "%s",
            objection->message);
}

/* Whether the form leaves no choice in the field, so that the text has no way to say it. */
static bool is_implied(const struct form *form, enum field field)
{
    switch (field) {
    case FIELD_SEGMENT: return default_field(form, field) != BRIG_SEGMENT_FLAT;
    case FIELD_WIDTH: return !(form->flags & TAKES_WIDTH);
    case FIELD_EQUIV: return !(form->flags & TAKES_EQUIV);
    default: return false;
    }
}

/* Fills in what was left out, and checks the whole. */
static const struct form *complete_mnemonic(struct mnemonic_reader *reader)
{
    struct mnemonic *mnemonic = &reader->mnemonic;
    struct objection objection;
    const struct form *form = choose_form(mnemonic, &objection);
    if (!form)
        fail_objecting(reader, &objection);

    bool has_modifiers = false;
    for (enum field field = 0; field < FIELD_TYPE; field++) {
        bool was_written = reader->places[field].line;
        if (was_written && is_implied(form, field))
            fail_at(&reader->parser->lexer, reader->places[field], "'%s' does not take this modifier",
                    hsail_opcode_name(mnemonic->opcode));
        if (!was_written && format_has_field(mnemonic->format, field))
            mnemonic->fields[field] = (uint16_t)default_field(form, field);
        has_modifiers |= was_written;
    }
    if (!check_modifiers(mnemonic, form, &reader->parser->header, &objection))
        fail_objecting(reader, &objection);
    if (mnemonic->format == BRIG_KIND_INST_MOD && !has_modifiers)
        mnemonic->format = BRIG_KIND_INST_BASIC;
    return form;
}

static uint32_t parse_register(struct parser *parser)
{
    struct token token = take_token(&parser->lexer);
    BrigRegisterKind16_t kind = 0;
    while (kind <= BRIG_REGISTER_KIND_QUAD && register_letter(kind) != token.text.chars[1])
        kind++;
    struct brig_bytes digits = {token.text.chars + 2, token.text.length - 2};
    struct number number;
    if (kind > BRIG_REGISTER_KIND_QUAD || read_number(digits, &number) || number.type != BRIG_TYPE_U64 ||
        number.bits > UINT16_MAX || (digits.length > 1 && digits.chars[0] == '0'))
        fail_at(&parser->lexer, token.place, "'%.*s' is not a register", BRIG_PRINTF(token.text));
    BrigOperandRegister operand = {
        .base.kind = BRIG_KIND_OPERAND_REGISTER, .regKind = kind, .regNum = (uint16_t)number.bits};
    return emit(parser, &operand.base, token.place);
}

static bool at_symbol(const struct lexer *lexer)
{
    return lexer->token.kind == TOKEN_GLOBAL || lexer->token.kind == TOKEN_LOCAL;
}

uint32_t parse_operand(struct parser *parser, BrigType16_t type)
{
    struct lexer *lexer = &parser->lexer;
    struct token first = lexer->token;
    if (first.kind == TOKEN_DOLLAR)
        return parse_register(parser);
    if (accept_word(lexer, "WAVESIZE"))
        return emit(parser, &(BrigBase){.kind = BRIG_KIND_OPERAND_WAVESIZE}, first.place);
    if (at_symbol(lexer) || first.kind == TOKEN_LABEL) {
        BrigOperandCodeRef reference = {.base.kind = BRIG_KIND_OPERAND_CODE_REF};
        uint32_t offset = emit(parser, &reference.base, first.place);
        bind_name(parser, take_token(lexer), BRIG_SECTION_INDEX_OPERAND,
                  offset + offsetof(BrigOperandCodeRef, ref));
        return offset;
    }
    if (!first.kind || !strchr((const char[]){TOKEN_NUMBER, TOKEN_WORD, '+', '-', '{', '\0'}, first.kind))
        fail_expecting(lexer, "a register, a constant or a name");
    return parse_constant(parser, type);
}

static uint32_t parse_vector(struct parser *parser, BrigType16_t type, unsigned *length)
{
    struct lexer *lexer = &parser->lexer;
    struct text_place place = take_token(lexer).place;
    uint32_t elements[MAX_VECTOR];
    *length = 0;
    do {
        if (*length == MAX_VECTOR)
            fail_at(lexer, lexer->token.place, "a vector has at most %d elements", MAX_VECTOR);
        elements[(*length)++] = parse_operand(parser, type);
    } while (accept_token(lexer, ','));
    expect_token(lexer, ')');
    BrigOperandOperandList vector = {.base.kind = BRIG_KIND_OPERAND_OPERAND_LIST,
                                     .elements = brig_write_list(&parser->writer, elements, *length)};
    return emit(parser, &vector.base, place);
}

/* What stands in the brackets of "[$d0 + 4]", "[$d0]" or "[4]". */
static void parse_register_and_offset(struct parser *parser, BrigOperandAddress *address, unsigned bits)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer->token.kind == TOKEN_DOLLAR) {
        address->reg = parse_register(parser);
        if (lexer->token.kind != '+' && lexer->token.kind != '-')
            return;
    }
    bool is_negative = !accept_token(lexer, '+') && accept_token(lexer, '-');
    uint64_t offset = expect_integer(lexer, "an offset", 0, UINT64_MAX);
    address->offset = split_u64((is_negative ? -offset : offset) & low_bits(bits));
}

static uint32_t parse_address(struct parser *parser, BrigSegment8_t segment)
{
    struct lexer *lexer = &parser->lexer;
    struct text_place place = lexer->token.place;
    if (!accept_token(lexer, '['))
        fail_expecting(lexer, "an address in brackets");
    BrigOperandAddress address = {.base.kind = BRIG_KIND_OPERAND_ADDRESS};
    struct token name = {0};
    if (at_symbol(lexer)) {
        name = take_token(lexer);
        expect_token(lexer, ']');
    }
    if (!name.kind || accept_token(lexer, '[')) {
        parse_register_and_offset(parser, &address, address_bits(&parser->header, segment));
        expect_token(lexer, ']');
    }
    uint32_t offset = emit(parser, &address.base, place);
    if (name.kind)
        bind_name(parser, name, BRIG_SECTION_INDEX_OPERAND, offset + offsetof(BrigOperandAddress, symbol));
    return offset;
}

/* "(%a, %b)", which may be empty, or "[@a, @b]". */
static uint32_t parse_names(struct parser *parser, int kind)
{
    struct lexer *lexer = &parser->lexer;
    bool is_arguments = kind == TOKEN_LOCAL;
    struct text_place place = expect_token(lexer, is_arguments ? '(' : '[').place;
    VEC(struct token) names = {0};
    if (!is_arguments || lexer->token.kind != ')') {
        do
            VEC_PUSH(parser->arena, names, expect_token(lexer, kind));
        while (accept_token(lexer, ','));
    }
    expect_token(lexer, is_arguments ? ')' : ']');

    const uint32_t *blanks = ARENA_ARRAY(parser->arena, uint32_t, names.count);
    BrigOperandCodeList list = {.base.kind = BRIG_KIND_OPERAND_CODE_LIST,
                                .elements = brig_write_list(&parser->writer, blanks, names.count)};
    for (uint32_t i = 0; i < names.count; i++)
        bind_name(parser, names.items[i], BRIG_SECTION_INDEX_DATA,
                  list.elements + offsetof(BrigData, bytes) + i * sizeof *blanks);
    return emit(parser, &list.base, place);
}

static uint32_t parse_by_rule(struct mnemonic_reader *reader, struct operand_rule rule, bool has_suffix)
{
    struct parser *parser = reader->parser;
    switch (rule.role) {
    case ROLE_ADDRESS: return parse_address(parser, (BrigSegment8_t)reader->mnemonic.fields[FIELD_SEGMENT]);
    case ROLE_LABELS: return parse_names(parser, TOKEN_LABEL);
    case ROLE_FUNCTIONS: return parse_names(parser, TOKEN_GLOBAL);
    case ROLE_ARGUMENTS: return parse_names(parser, TOKEN_LOCAL);
    default: break;
    }
    struct token first = parser->lexer.token;
    BrigType16_t type = operand_type(&reader->mnemonic, rule);
    unsigned length = 1;
    uint32_t offset = first.kind == '(' ? parse_vector(parser, type, &length) : parse_operand(parser, type);
    if (has_suffix && length != reader->vector_length && length > 1)
        fail_at(&parser->lexer, first.place, "a vector of %u needs '_v%u' after the opcode", length, length);
    if (has_suffix && length != reader->vector_length)
        fail_at(&parser->lexer, first.place, "'_v%u' needs a vector of %u here", reader->vector_length,
                reader->vector_length);
    return offset;
}

static _Noreturn void fail_counting(struct mnemonic_reader *reader, unsigned count)
{
    struct lexer *lexer = &reader->parser->lexer;
    fail_at(lexer, lexer->token.place, "this '%s' takes %u operand%s",
            hsail_opcode_name(reader->mnemonic.opcode), count, count == 1 ? "" : "s");
}

static uint32_t parse_operands(struct mnemonic_reader *reader, const struct operand_rule *rules)
{
    struct lexer *lexer = &reader->parser->lexer;
    BrigOpcode16_t opcode = reader->mnemonic.opcode;
    unsigned count = operand_count(rules);
    uint32_t operands[MAX_OPERANDS];
    for (unsigned position = 0; position < count; position++) {
        unsigned index = operand_at(opcode, position);
        if (lexer->token.kind == ';')
            fail_counting(reader, count);
        if (position && follows_comma(opcode, rules[index]))
            expect_token(lexer, ',');
        operands[index] = parse_by_rule(reader, rules[index], (int)index == vector_operand(opcode));
    }
    if (lexer->token.kind == ',')
        fail_counting(reader, count);
    return brig_write_list(&reader->parser->writer, operands, count);
}

void parse_instruction(struct parser *parser, BrigOpcode16_t opcode)
{
    struct token word = take_token(&parser->lexer);
    struct mnemonic_reader reader = {.parser = parser,
                                     .piece = word,
                                     .next = word.text.chars + strlen(hsail_opcode_name(opcode)),
                                     .mnemonic = {.opcode = opcode, .format = opcode_table[opcode].format},
                                     .vector_length = 1,
                                     .start = word.place};
    parse_mnemonic(&reader);
    const struct form *form = complete_mnemonic(&reader);
    uint32_t operands = parse_operands(&reader, operand_rules(&reader.mnemonic, form));
    union instruction instruction = encode_mnemonic(&reader.mnemonic, operands);
    emit(parser, &instruction.base.base, word.place);
}
