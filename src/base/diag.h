/* Messages for the user, gathered as text in the form that compilers print. Zeroed, it is empty. */
#pragma once

#include "base/text.h"

struct source_loc {
    const char *file;      /* NULL: no place at all */
    uint32_t line, column; /* from 1; 0 when unknown */
};

#define NO_LOC ((struct source_loc){0})

struct diag {
    struct text log;
    unsigned error_count;
};

/* Appends "file:line:column: error: message". Returns false, for `return diag_error(...)`. */
bool diag_error(struct diag *diag, struct source_loc loc, const char *format, ...) PRINTF_LIKE(3, 4);
bool diag_verror(struct diag *diag, struct source_loc loc, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);
void diag_note(struct diag *diag, struct source_loc loc, const char *format, ...) PRINTF_LIKE(3, 4);

/* Appends the line of `source` that loc names, and a caret under its column. */
void diag_caret(struct diag *diag, struct source_loc loc, const char *source, size_t source_size);

/* All messages so far, each ending in a newline. */
const char *diag_string(const struct diag *diag);
void diag_free(struct diag *diag);
