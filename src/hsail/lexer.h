/* HSAIL text as tokens, with one of look-ahead. The first error ends the parse, by longjmp. */
#pragma once

#include "hsail/keywords.h"
#include "hsail/origin.h"
#include "hsail/writer.h"

/* Punctuation is its own character. */
enum token_kind {
    TOKEN_END = 0,
    TOKEN_DOLLAR = '$', /* a register, or a word such as $full */
    TOKEN_LOCAL = '%',
    TOKEN_GLOBAL = '&',
    TOKEN_LABEL = '@',
    TOKEN_STRING = '"',
    TOKEN_WORD = 'a',
    TOKEN_NUMBER = '0',
};

struct token {
    int kind;
    struct brig_bytes text;
    struct text_place place;
};

struct lexer {
    struct arena *arena;
    const char *name;
    struct brig_origins *origins; /* holds the text, which ends in a zero */
    struct diag *diag;
    jmp_buf failure;
    const char *next, *line_start;
    uint32_t line;
    struct token token;              /* the one not yet taken */
    struct token previous;           /* the one taken last */
    VEC(struct brig_bytes) comments; /* line by line, with no delimiters, until the parser clears them */
};

/* Reads the first token. */
void lexer_start(struct lexer *lexer);

_Noreturn void fail_at(struct lexer *lexer, struct text_place place, const char *format, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void fail_expecting(struct lexer *lexer, const char *what);

struct token take_token(struct lexer *lexer);
bool accept_token(struct lexer *lexer, int kind);
struct token expect_token(struct lexer *lexer, int kind);

bool at_word(const struct lexer *lexer, const char *word);
bool accept_word(struct lexer *lexer, const char *word);
unsigned expect_keyword(struct lexer *lexer, const struct keywords *keywords);

/* One with no sign, from `least` to `greatest`. */
uint64_t expect_integer(struct lexer *lexer, const char *what, uint64_t least, uint64_t greatest);

/* Joins adjacent strings and decodes their escapes. */
struct brig_bytes expect_string(struct lexer *lexer);

/* The place of a character of the token. */
struct text_place place_within(const struct token *token, const char *character);

/* Whether a name, after its sigil, is well formed. */
bool is_identifier(struct brig_bytes name);
