#include "hsail/lexer.h"

#include "hsail/number.h"

#include <inttypes.h>

enum { MAX_QUOTED_TOKEN = 60 };

/* <ctype.h> would follow the locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
}

static bool continues_name(char c)
{
    return is_letter(c) || is_digit(c) || c == '.';
}

bool is_identifier(struct brig_bytes name)
{
    for (uint32_t i = 2; i < name.length; i++)
        if (!continues_name(name.chars[i]))
            return false;
    return name.length > 1 && is_letter(name.chars[1]);
}

void fail_at(struct lexer *lexer, struct text_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_verror(lexer->name, lexer->origins, place, lexer->diag, format, arguments);
    va_end(arguments);
    longjmp(lexer->failure, 1);
}

void fail_expecting(struct lexer *lexer, const char *what)
{
    const struct token *token = &lexer->token;
    if (token->kind == TOKEN_END)
        fail_at(lexer, token->place, "expected %s, but the file ends", what);
    fail_at(lexer, token->place, "expected %s, but found '%.*s'", what,
            (int)MIN(token->text.length, MAX_QUOTED_TOKEN), token->text.chars);
}

struct text_place place_within(const struct token *token, const char *character)
{
    return (struct text_place){token->place.line,
                               token->place.column + (uint32_t)(character - token->text.chars)};
}

static struct text_place here(const struct lexer *lexer)
{
    return (struct text_place){lexer->line, (uint32_t)(lexer->next - lexer->line_start) + 1};
}

static bool at_end(const struct lexer *lexer)
{
    return lexer->next == lexer->origins->text + lexer->origins->size;
}

static void skip_character(struct lexer *lexer)
{
    if (*lexer->next++ == '\n') {
        lexer->line++;
        lexer->line_start = lexer->next;
    }
}

static bool at_comment_end(const struct lexer *lexer)
{
    return lexer->next[0] == '*' && lexer->next[1] == '/';
}

static bool at_line_end(const struct lexer *lexer)
{
    return at_end(lexer) || *lexer->next == '\n' || *lexer->next == '\r';
}

static void read_comment_line(struct lexer *lexer, bool in_block)
{
    const char *start = lexer->next;
    while (!at_line_end(lexer) && !(in_block && at_comment_end(lexer)))
        lexer->next++;
    VEC_PUSH(lexer->arena, lexer->comments,
             (struct brig_bytes){start, (uint32_t)strnlen(start, (size_t)(lexer->next - start))});
}

static void read_block_comment(struct lexer *lexer)
{
    struct text_place start = here(lexer);
    lexer->next += 2;
    if (!at_line_end(lexer) && !at_comment_end(lexer))
        read_comment_line(lexer, true);
    while (!at_comment_end(lexer)) {
        if (at_end(lexer))
            fail_at(lexer, start, "this comment is never closed");
        lexer->next += lexer->next[0] == '\r' && lexer->next[1] == '\n';
        skip_character(lexer);
        read_comment_line(lexer, true);
    }
    lexer->next += 2;
}

static void read_line_comment(struct lexer *lexer)
{
    lexer->next += 2;
    read_comment_line(lexer, false);
}

static void skip_blanks(struct lexer *lexer)
{
    for (;;) {
        const char *next = lexer->next;
        if (*next == ' ' || (*next >= '\t' && *next <= '\r'))
            skip_character(lexer);
        else if (next[0] == '/' && next[1] == '*')
            read_block_comment(lexer);
        else if (next[0] == '/' && next[1] == '/')
            read_line_comment(lexer);
        else
            return;
    }
}

static void skip_string(struct lexer *lexer)
{
    bool is_escaped = false;
    for (lexer->next++; is_escaped || *lexer->next != '"'; lexer->next++) {
        if (at_line_end(lexer))
            fail_at(lexer, lexer->token.place, "this string is not closed on its line");
        is_escaped = !is_escaped && *lexer->next == '\\';
    }
    lexer->next++;
}

/* Takes all that could belong to a number, and leaves the judgement to read_number. */
static void skip_number(struct lexer *lexer)
{
    const char *next = lexer->next;
    bool is_hex = next[0] == '0' && is_letter(next[1]) && (next[1] | 0x20) != 'e';
    while (continues_name(*next))
        if ((*next++ | 0x20) == (is_hex ? 'p' : 'e') && (*next == '+' || *next == '-'))
            next++;
    lexer->next = next;
}

static void skip_word(struct lexer *lexer)
{
    for (lexer->next++; continues_name(*lexer->next);)
        lexer->next++;
}

static int scan(struct lexer *lexer)
{
    const char *start = lexer->next;
    if (at_end(lexer))
        return TOKEN_END;
    if (is_letter(*start)) {
        skip_word(lexer);
        return TOKEN_WORD;
    }
    if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
        skip_number(lexer);
        return TOKEN_NUMBER;
    }
    if (*start && strchr("$%&@", *start)) {
        if (!is_letter(start[1]))
            fail_at(lexer, here(lexer), "after '%c', a name must begin with a letter or '_'", *start);
        skip_word(lexer);
    } else if (*start == '"') {
        skip_string(lexer);
    } else if (*start && strchr(",;:()[]{}+-=", *start)) {
        lexer->next++;
    } else if (*start > ' ' && *start <= '~') {
        fail_at(lexer, here(lexer), "stray '%c' in the text", *start);
    } else {
        fail_at(lexer, here(lexer), "stray byte 0x%02x in the text", (unsigned char)*start);
    }
    return *start;
}

struct token take_token(struct lexer *lexer)
{
    lexer->previous = lexer->token;
    skip_blanks(lexer);
    const char *start = lexer->next;
    lexer->token.place = here(lexer);
    lexer->token.kind = scan(lexer);
    lexer->token.text = (struct brig_bytes){start, (uint32_t)(lexer->next - start)};
    char after = *lexer->next;
    if (after && continues_name(lexer->next[-1]) && strchr("$%&@\"", after))
        fail_at(lexer, here(lexer), "white space is missing here");
    return lexer->previous;
}

void lexer_start(struct lexer *lexer)
{
    lexer->next = lexer->line_start = lexer->origins->text;
    lexer->line = 1;
    take_token(lexer);
}

bool accept_token(struct lexer *lexer, int kind)
{
    if (lexer->token.kind != kind)
        return false;
    take_token(lexer);
    return true;
}

struct token expect_token(struct lexer *lexer, int kind)
{
    if (lexer->token.kind == kind)
        return take_token(lexer);
    const struct token *previous = &lexer->previous;
    if (kind == ';' && lexer->token.place.line != previous->place.line)
        fail_at(lexer, place_within(previous, previous->text.chars + previous->text.length), "expected ';'");
    switch (kind) {
    case TOKEN_LOCAL: fail_expecting(lexer, "a name that begins with '%'");
    case TOKEN_GLOBAL: fail_expecting(lexer, "a name that begins with '&'");
    case TOKEN_LABEL: fail_expecting(lexer, "a label");
    case TOKEN_STRING: fail_expecting(lexer, "a string");
    default: fail_expecting(lexer, (const char[]){'\'', (char)kind, '\'', '\0'});
    }
}

bool at_word(const struct lexer *lexer, const char *word)
{
    return lexer->token.text.chars[0] == word[0] && brig_bytes_are(lexer->token.text, word);
}

bool accept_word(struct lexer *lexer, const char *word)
{
    return at_word(lexer, word) && accept_token(lexer, TOKEN_WORD);
}

unsigned expect_keyword(struct lexer *lexer, const struct keywords *keywords)
{
    int value = keyword_value(keywords, lexer->token.text);
    if (value < 0)
        fail_at(lexer, lexer->token.place, "expected the %s, such as '%s'", keywords->what,
                keywords->names[keywords->count - 1]);
    take_token(lexer);
    return (unsigned)value;
}

uint64_t expect_integer(struct lexer *lexer, const char *what, uint64_t least, uint64_t greatest)
{
    if (lexer->token.kind != TOKEN_NUMBER)
        fail_expecting(lexer, "an integer with no sign");
    struct number number;
    const char *fault = read_number(lexer->token.text, &number);
    if (fault)
        fail_at(lexer, lexer->token.place, "%s", fault);
    if (number.type != BRIG_TYPE_U64 || number.bits < least || number.bits > greatest)
        fail_at(lexer, lexer->token.place, "%s must be an integer from %" PRIu64 " to %" PRIu64, what, least,
                greatest);
    take_token(lexer);
    return number.bits;
}

/* Decodes the escape at `*next`, and steps over it. Returns -1 if there is no such escape. */
static int read_escape(const char **next)
{
    static const char letters[] = "\\'\"?abfnrtv", meanings[] = "\\'\"?\a\b\f\n\r\t\v";
    const char *at = *next + 1, *letter = *at ? strchr(letters, *at) : NULL;
    if (letter) {
        *next = at + 1;
        return meanings[letter - letters];
    }
    bool is_hex = (*at | 0x20) == 'x';
    unsigned radix = is_hex ? 16 : 8, value = 0;
    const char *first = at + is_hex;
    for (at = first; at - first < (is_hex ? 2 : 3) && digit_value(*at) < radix; at++)
        value = value * radix + digit_value(*at);
    *next = at;
    return at != first && value <= UINT8_MAX ? (int)value : -1;
}

struct brig_bytes expect_string(struct lexer *lexer)
{
    byte_buffer bytes = {0};
    do {
        struct token token = expect_token(lexer, TOKEN_STRING);
        VEC_RESERVE(lexer->arena, bytes, (size_t)bytes.count + token.text.length);
        for (const char *next = token.text.chars + 1; *next != '"';) {
            const char *start = next;
            int value = *next == '\\' ? read_escape(&next) : (unsigned char)*next++;
            if (value < 0)
                fail_at(lexer, place_within(&token, start), "this is not a valid escape sequence");
            VEC_PUSH(lexer->arena, bytes, (uint8_t)value);
        }
    } while (lexer->token.kind == TOKEN_STRING);
    return (struct brig_bytes){(const char *)bytes.items, bytes.count};
}
