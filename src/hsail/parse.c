/* Modules, directives and scopes. */
#include "base/limits.h"
#include "hsail/opcodes.h"
#include "hsail/parser.h"
#include "hsail/symbol.h"
#include "hsail/validate.h"

enum variable_scope { IN_MODULE, IN_FUNCTION, IN_FORMALS, IN_SIGNATURE };

/* What may come before a module-level symbol. */
struct prefix {
    bool is_definition;
    BrigLinkage8_t linkage;
};

uint32_t emit(struct parser *parser, const BrigBase *entry, struct text_place place)
{
    struct brig_origins *origins = parser->lexer.origins;
    entry_origins *list = entry->kind >= BRIG_KIND_OPERAND_BEGIN ? &origins->operands : &origins->code;
    uint32_t offset = brig_write_entry(&parser->writer, entry);
    VEC_PUSH(parser->arena, *list, (struct entry_origin){offset, place});
    return offset;
}

static void *written_code(const struct parser *parser, uint32_t offset)
{
    return brig_written(&parser->writer, BRIG_SECTION_INDEX_CODE, offset);
}

static uint32_t write_name(struct parser *parser, struct token name)
{
    return brig_write_bytes(&parser->writer, name.text);
}

static struct name_map *scope_of(struct parser *parser, struct token name)
{
    if (name.kind == TOKEN_GLOBAL)
        return &parser->globals;
    return name.kind == TOKEN_LOCAL && parser->in_arg_block ? &parser->arguments : &parser->locals;
}

/* A clash is the validator's to report. */
static void declare(struct parser *parser, struct token name, uint32_t offset, bool is_definition)
{
    uint32_t *known = name_map_at(parser->arena, scope_of(parser, name), name.text);
    const BrigBase *other = *known ? written_code(parser, *known) : NULL;
    if (!other || (is_definition && is_symbol(other) && !symbol_is_definition(other)))
        *known = offset;
}

static void fill_in(struct parser *parser, struct fixup fixup)
{
    uint32_t target = name_map_get(scope_of(parser, fixup.name), fixup.name.text);
    if (!target)
        target = name_map_get(&parser->locals, fixup.name.text);
    if (!target)
        fail_at(&parser->lexer, fixup.name.place,
                fixup.name.kind == TOKEN_LABEL ? "there is no label '%.*s' in this function"
                                               : "'%.*s' has not been declared",
                BRIG_PRINTF(fixup.name.text));
    memcpy(brig_written(&parser->writer, fixup.section, fixup.offset), &target, sizeof target);
}

static void fill_in_all(struct parser *parser, fixup_list *fixups)
{
    VEC_FOR_EACH (fixup, *fixups)
        fill_in(parser, *fixup);
    fixups->count = 0;
}

void bind_name(struct parser *parser, struct token name, enum BrigSectionIndex section, uint32_t offset)
{
    struct fixup fixup = {section, offset, name};
    if (name.kind == TOKEN_LABEL && parser->in_function) {
        VEC_PUSH(parser->arena, parser->label_fixups, fixup);
        return;
    }
    fill_in(parser, fixup);
    if (name.kind == TOKEN_GLOBAL)
        VEC_PUSH(parser->arena, parser->global_fixups, fixup);
}

BrigAlignment8_t parse_alignment(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    expect_token(lexer, '(');
    uint64_t bytes = expect_integer(lexer, "an alignment", 1, 1U << (BRIG_ALIGNMENT_MAX - 1));
    if (!is_power_of_two(bytes))
        fail_at(lexer, lexer->previous.place, "an alignment must be a power of two");
    expect_token(lexer, ')');
    return (BrigAlignment8_t)(log2_floor(bytes) + 1);
}

/* BRIG has comments between statements only, so one inside a statement moves to its end. */
static void emit_comments(struct parser *parser)
{
    VEC_FOR_EACH (line, parser->lexer.comments) {
        const char *text = arena_printf(parser->arena, "//%.*s", BRIG_PRINTF(*line));
        BrigDirectiveComment comment = {.base.kind = BRIG_KIND_DIRECTIVE_COMMENT,
                                        .name = brig_write_bytes(&parser->writer, brig_string(text))};
        brig_write_entry(&parser->writer, &comment.base);
    }
    parser->lexer.comments.count = 0;
}

static void end_statement(struct parser *parser)
{
    expect_token(&parser->lexer, ';');
    emit_comments(parser);
}

static void parse_header(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    BrigDirectiveModule *header = &parser->header;
    struct token name = expect_token(lexer, TOKEN_GLOBAL);
    header->base.kind = BRIG_KIND_DIRECTIVE_MODULE;
    header->name = write_name(parser, name);
    expect_token(lexer, ':');
    header->hsailMajor = (uint32_t)expect_integer(lexer, "a version", 0, UINT32_MAX);
    expect_token(lexer, ':');
    header->hsailMinor = (uint32_t)expect_integer(lexer, "a version", 0, UINT32_MAX);
    expect_token(lexer, ':');
    header->profile = (uint8_t)expect_keyword(lexer, &profile_keywords);
    expect_token(lexer, ':');
    header->machineModel = (uint8_t)expect_keyword(lexer, &model_keywords);
    expect_token(lexer, ':');
    header->defaultFloatRound = (uint8_t)expect_keyword(lexer, &default_round_keywords);
    declare(parser, name, emit(parser, &header->base, name.place), false);
}

static void parse_extension(struct parser *parser)
{
    struct text_place place = parser->lexer.previous.place;
    struct brig_bytes name = expect_string(&parser->lexer);
    BrigDirectiveExtension extension = {.base.kind = BRIG_KIND_DIRECTIVE_EXTENSION,
                                        .name = brig_write_bytes(&parser->writer, name)};
    emit(parser, &extension.base, place);
    if (!extension_is_standard(name))
        parser->unknown_extension = name;
}

static void parse_loc(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct text_place place = lexer->previous.place;
    BrigDirectiveLoc loc = {.base.kind = BRIG_KIND_DIRECTIVE_LOC, .column = 1};
    loc.line = (uint32_t)expect_integer(lexer, "a line", 1, UINT32_MAX);
    if (lexer->token.kind == TOKEN_NUMBER)
        loc.column = (uint32_t)expect_integer(lexer, "a column", 1, UINT32_MAX);
    if (lexer->token.kind == TOKEN_STRING)
        parser->source_file = brig_write_bytes(&parser->writer, expect_string(lexer));
    loc.filename = parser->source_file;
    emit(parser, &loc.base, place);
}

static uint32_t parse_pragma_operand(struct parser *parser)
{
    if (parser->lexer.token.kind != TOKEN_STRING)
        return parse_operand(parser, BRIG_TYPE_NONE);
    struct text_place place = parser->lexer.token.place;
    struct brig_bytes text = expect_string(&parser->lexer);
    BrigOperandString string = {.base.kind = BRIG_KIND_OPERAND_STRING,
                                .string = brig_write_bytes(&parser->writer, text)};
    return emit(parser, &string.base, place);
}

static void parse_pragma(struct parser *parser)
{
    struct text_place place = parser->lexer.previous.place;
    offset_list operands = {0};
    do
        VEC_PUSH(parser->arena, operands, parse_pragma_operand(parser));
    while (accept_token(&parser->lexer, ','));
    BrigDirectivePragma pragma = {.base.kind = BRIG_KIND_DIRECTIVE_PRAGMA,
                                  .operands =
                                      brig_write_list(&parser->writer, operands.items, operands.count)};
    emit(parser, &pragma.base, place);
}

/* Those that may stand anywhere. */
static bool parse_annotation(struct parser *parser)
{
    if (accept_word(&parser->lexer, "loc"))
        parse_loc(parser);
    else if (accept_word(&parser->lexer, "pragma"))
        parse_pragma(parser);
    else
        return false;
    return true;
}

static uint32_t parse_control_operand(struct parser *parser, BrigType16_t type)
{
    if (at_word(&parser->lexer, "WAVESIZE"))
        return parse_operand(parser, type);
    uint64_t value = expect_integer(&parser->lexer, "an operand", 0, UINT64_MAX);
    return emit_constant(parser, type, (struct brig_bytes){(const char *)&value, type_bytes(type)},
                         parser->lexer.previous.place);
}

static void parse_control(struct parser *parser)
{
    struct text_place place = parser->lexer.token.place;
    BrigDirectiveControl control = {.base.kind = BRIG_KIND_DIRECTIVE_CONTROL};
    control.control = (uint16_t)expect_keyword(&parser->lexer, &control_keywords);
    const struct control_info *info = &control_table[control.control];
    uint32_t operands[MAX_OPERANDS];
    for (unsigned i = 0; i < info->operand_count; i++) {
        if (i)
            expect_token(&parser->lexer, ',');
        operands[i] = parse_control_operand(parser, info->type);
    }
    control.operands = brig_write_list(&parser->writer, operands, info->operand_count);
    emit(parser, &control.base, place);
}

/* The part of a word before its first '_'. */
static struct brig_bytes first_part(struct brig_bytes word)
{
    const char *underscore = memchr(word.chars, '_', word.length);
    return (struct brig_bytes){word.chars, underscore ? (uint32_t)(underscore - word.chars) : word.length};
}

static bool at_variable(const struct lexer *lexer)
{
    return at_word(lexer, "alloc") || at_word(lexer, "align") || at_word(lexer, "const") ||
           keyword_value(&segment_keywords, first_part(lexer->token.text)) >= 0;
}

/* "global_u32" */
static void parse_segment_and_type(struct lexer *lexer, BrigDirectiveVariable *variable)
{
    struct brig_bytes word = lexer->token.text, first = first_part(word);
    int segment = keyword_value(&segment_keywords, first);
    if (segment < 0 || first.length == word.length)
        fail_expecting(lexer, "a segment and a type, such as 'global_u32'");
    struct brig_bytes second = {word.chars + first.length + 1, word.length - first.length - 1};
    int type = keyword_value(&type_keywords, second);
    if (type < 0)
        fail_at(lexer, place_within(&lexer->token, second.chars), "'%.*s' is not a type",
                BRIG_PRINTF(second));
    variable->segment = (BrigSegment8_t)segment;
    variable->type = (BrigType16_t)type;
    take_token(lexer);
}

/* All that comes before the name. */
static void parse_variable_type(struct parser *parser, BrigDirectiveVariable *variable)
{
    struct lexer *lexer = &parser->lexer;
    struct text_place place = lexer->token.place;
    bool is_per_agent = accept_word(lexer, "alloc");
    if (is_per_agent) {
        expect_token(lexer, '(');
        if (!accept_word(lexer, "agent"))
            fail_expecting(lexer, "'agent'");
        expect_token(lexer, ')');
    }
    if (accept_word(lexer, "align"))
        variable->align = parse_alignment(parser);
    if (accept_word(lexer, "const"))
        variable->modifier |= BRIG_VARIABLE_CONST;
    parse_segment_and_type(lexer, variable);

    if (is_per_agent && variable->segment != BRIG_SEGMENT_GLOBAL)
        fail_at(lexer, place, "only a global variable takes 'alloc'");
    variable->allocation = is_per_agent ? BRIG_ALLOCATION_AGENT : usual_allocation(variable->segment);
    if (!variable->align)
        variable->align = natural_alignment(variable->type);
}

/* All that comes after it. */
static void parse_size_and_value(struct parser *parser, BrigDirectiveVariable *variable)
{
    struct lexer *lexer = &parser->lexer;
    uint64_t dim = 0;
    if (accept_token(lexer, '[')) {
        variable->type |= BRIG_TYPE_ARRAY;
        if (lexer->token.kind != ']')
            dim = expect_integer(lexer, "the size of an array", 1, UINT64_MAX);
        expect_token(lexer, ']');
    }
    if (accept_token(lexer, '=')) {
        bool is_array = type_is_array(variable->type);
        variable->init = parse_constant(parser, is_array ? BRIG_TYPE_NONE : variable->type);
        if (is_array && !dim)
            dim = divide_up(written_constant_size(parser, variable->init), type_bytes(variable->type));
    }
    variable->dim = split_u64(dim);
}

static void parse_variable(struct parser *parser, enum variable_scope scope, struct prefix prefix)
{
    struct lexer *lexer = &parser->lexer;
    BrigDirectiveVariable variable = {.base.kind = BRIG_KIND_DIRECTIVE_VARIABLE,
                                      .modifier = prefix.is_definition ? BRIG_VARIABLE_DEFINITION : 0,
                                      .linkage = prefix.linkage};
    struct token name = {.text = {"", 0}, .place = lexer->token.place};
    parse_variable_type(parser, &variable);
    if (scope != IN_SIGNATURE || lexer->token.kind == TOKEN_LOCAL)
        name = expect_token(lexer, scope == IN_MODULE ? TOKEN_GLOBAL : TOKEN_LOCAL);
    variable.name = write_name(parser, name);
    parse_size_and_value(parser, &variable);
    declare(parser, name, emit(parser, &variable.base, name.place), prefix.is_definition);
}

static void parse_fbarrier(struct parser *parser, struct prefix prefix)
{
    struct token name = expect_token(&parser->lexer, parser->in_function ? TOKEN_LOCAL : TOKEN_GLOBAL);
    BrigDirectiveFbarrier fbarrier = {.base.kind = BRIG_KIND_DIRECTIVE_FBARRIER,
                                      .name = write_name(parser, name),
                                      .modifier = prefix.is_definition ? BRIG_VARIABLE_DEFINITION : 0,
                                      .linkage = prefix.linkage};
    declare(parser, name, emit(parser, &fbarrier.base, name.place), prefix.is_definition);
}

static void parse_label(struct parser *parser)
{
    struct token name = take_token(&parser->lexer);
    expect_token(&parser->lexer, ':');
    BrigDirectiveLabel label = {.base.kind = BRIG_KIND_DIRECTIVE_LABEL, .name = write_name(parser, name)};
    declare(parser, name, emit(parser, &label.base, name.place), false);
}

static void fail_on_unknown_instruction(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (parser->unknown_extension.length)
        fail_at(lexer, lexer->token.place,
                "'%.*s' is not a standard instruction, and the extension \"%.*s\" is not supported",
                BRIG_PRINTF(lexer->token.text), BRIG_PRINTF(parser->unknown_extension));
    fail_at(lexer, lexer->token.place, "there is no instruction '%.*s'",
            BRIG_PRINTF(first_part(lexer->token.text)));
}

/* One that ends in a semicolon. */
static void parse_body_statement(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct prefix local = {true, parser->in_arg_block ? BRIG_LINKAGE_ARG : BRIG_LINKAGE_FUNCTION};
    if (lexer->token.kind != TOKEN_WORD)
        fail_expecting(lexer, "an instruction, a label, a variable or '}'");
    uint32_t opcode = name_map_get(&parser->opcodes, first_part(lexer->token.text));
    if (opcode)
        parse_instruction(parser, (BrigOpcode16_t)(opcode - 1));
    else if (at_variable(lexer))
        parse_variable(parser, IN_FUNCTION, local);
    else if (accept_word(lexer, "fbarrier"))
        parse_fbarrier(parser, local);
    else if (keyword_value(&control_keywords, lexer->token.text) >= 0)
        parse_control(parser);
    else if (!parse_annotation(parser))
        fail_on_unknown_instruction(parser);
    expect_token(lexer, ';');
}

static void parse_arg_block_brace(struct parser *parser)
{
    struct token brace = take_token(&parser->lexer);
    if (brace.kind == '{' && parser->in_arg_block)
        fail_at(&parser->lexer, brace.place, "argument blocks cannot be nested");
    parser->in_arg_block = brace.kind == '{';
    parser->arguments = (struct name_map){0};
    BrigBase entry = {.kind = parser->in_arg_block ? BRIG_KIND_DIRECTIVE_ARG_BLOCK_START
                                                   : BRIG_KIND_DIRECTIVE_ARG_BLOCK_END};
    emit(parser, &entry, brace.place);
}

static void parse_body(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    expect_token(lexer, '{');
    parser->in_function = true;
    for (emit_comments(parser); parser->in_arg_block || !accept_token(lexer, '}'); emit_comments(parser)) {
        if (lexer->token.kind == '{' || lexer->token.kind == '}')
            parse_arg_block_brace(parser);
        else if (lexer->token.kind == TOKEN_LABEL)
            parse_label(parser);
        else
            parse_body_statement(parser);
    }
    parser->in_function = false;
    fill_in_all(parser, &parser->label_fixups);
}

static uint16_t parse_formals(struct parser *parser, enum variable_scope scope, bool has_body)
{
    struct lexer *lexer = &parser->lexer;
    uint16_t count = 0;
    expect_token(lexer, '(');
    if (accept_token(lexer, ')'))
        return 0;
    do {
        if (count++ == UINT16_MAX)
            fail_at(lexer, lexer->token.place, "BRIG allows no more than %u arguments", UINT16_MAX);
        parse_variable(parser, scope,
                       (struct prefix){true, has_body ? BRIG_LINKAGE_FUNCTION : BRIG_LINKAGE_NONE});
    } while (accept_token(lexer, ','));
    expect_token(lexer, ')');
    return count;
}

static void parse_executable(struct parser *parser, BrigKind16_t kind, struct prefix prefix)
{
    struct token name = expect_token(&parser->lexer, TOKEN_GLOBAL);
    enum variable_scope scope = kind == BRIG_KIND_DIRECTIVE_SIGNATURE ? IN_SIGNATURE : IN_FORMALS;
    bool has_body = prefix.is_definition && scope != IN_SIGNATURE;
    BrigDirectiveExecutable executable = {.base = {sizeof executable, kind},
                                          .name = write_name(parser, name),
                                          .modifier = prefix.is_definition ? BRIG_EXECUTABLE_DEFINITION : 0,
                                          .linkage = prefix.linkage};
    uint32_t offset = emit(parser, &executable.base, name.place);
    declare(parser, name, offset, prefix.is_definition);

    if (kind != BRIG_KIND_DIRECTIVE_KERNEL)
        executable.outArgCount = parse_formals(parser, scope, has_body);
    executable.firstInArg = brig_next_code_offset(&parser->writer);
    executable.inArgCount = parse_formals(parser, scope, has_body);
    executable.firstCodeBlockEntry = brig_next_code_offset(&parser->writer);
    if (has_body)
        parse_body(parser);
    executable.nextModuleEntry = brig_next_code_offset(&parser->writer);
    memcpy(written_code(parser, offset), &executable, sizeof executable);
    parser->locals = (struct name_map){0};
}

static void parse_symbol(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct prefix prefix = {.is_definition = !accept_word(lexer, "decl")};
    prefix.linkage = accept_word(lexer, "prog") ? BRIG_LINKAGE_PROGRAM : BRIG_LINKAGE_MODULE;
    if (accept_word(lexer, "indirect")) {
        if (!accept_word(lexer, "function"))
            fail_expecting(lexer, "'function'");
        parse_executable(parser, BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION, prefix);
    } else if (accept_word(lexer, "function")) {
        parse_executable(parser, BRIG_KIND_DIRECTIVE_FUNCTION, prefix);
    } else if (accept_word(lexer, "kernel")) {
        parse_executable(parser, BRIG_KIND_DIRECTIVE_KERNEL, prefix);
    } else if (accept_word(lexer, "fbarrier")) {
        parse_fbarrier(parser, prefix);
    } else if (at_variable(lexer)) {
        parse_variable(parser, IN_MODULE, prefix);
    } else {
        fail_expecting(lexer, "a kernel, a function, a variable or an fbarrier");
    }
}

/* Out of line, so that none of its variables shares a frame with setjmp. */
__attribute__((noinline)) static void parse_module(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    lexer_start(lexer);
    emit_comments(parser);
    while (parse_annotation(parser))
        end_statement(parser);
    if (!accept_word(lexer, "module"))
        fail_expecting(lexer, "a header such as 'module &name:1:0:$full:$large:$default;'");
    parse_header(parser);
    for (end_statement(parser); lexer->token.kind != TOKEN_END; end_statement(parser)) {
        if (accept_word(lexer, "extension"))
            parse_extension(parser);
        else if (accept_word(lexer, "signature"))
            parse_executable(parser, BRIG_KIND_DIRECTIVE_SIGNATURE, (struct prefix){true, BRIG_LINKAGE_NONE});
        else if (!parse_annotation(parser))
            parse_symbol(parser);
    }
    fill_in_all(parser, &parser->global_fixups);
}

static bool try_parse(struct parser *parser)
{
    if (setjmp(parser->lexer.failure))
        return false;
    parse_module(parser);
    return true;
}

static bool begins_with(const char *text, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* Why the bytes cannot be HSAIL text at all, or NULL. */
static const char *unreadable(const char *text, size_t size)
{
    if (looks_like_utf16(text, size))
        return UTF16_ADVICE;
    if (begins_with(text, size, BRIG_MAGIC))
        return "the file is BRIG, not HSAIL text";
    return size > MAX_MODULE_SIZE ? MODULE_TOO_LARGE : NULL;
}

const struct brig_module *hsail_assemble(struct arena *arena, const char *name, const char *text, size_t size,
                                         struct diag *diag)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *fault = unreadable(text, size);
    if (fault) {
        diag_error(diag, (struct source_loc){.file = name}, "%s", fault);
        return NULL;
    }
    if (begins_with(text, size, byte_order_mark)) {
        text += strlen(byte_order_mark);
        size -= strlen(byte_order_mark);
    }

    struct brig_origins *origins = ARENA_NEW(arena, struct brig_origins);
    origins->text = arena_string(arena, text, size);
    origins->size = size;
    struct parser parser = {.lexer = {.arena = arena, .name = name, .origins = origins, .diag = diag},
                            .arena = arena};
    brig_writer_init(&parser.writer, arena);
    parser.source_file = brig_write_bytes(&parser.writer, brig_string(""));
    for (uint32_t opcode = 0; opcode < OPCODE_COUNT; opcode++)
        *name_map_at(arena, &parser.opcodes, brig_string(opcode_table[opcode].name)) = opcode + 1;
    if (!try_parse(&parser))
        return NULL;

    struct brig_module module = {.name = name, .origins = origins};
    module.bytes = brig_finish(&parser.writer, &module.size);
    return admit_module(arena, module, diag);
}
