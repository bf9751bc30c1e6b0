/* Where in its text each entry of an assembled module stood. */
#pragma once

#include "hsail/brig.h"

struct text_place {
    uint32_t line, column;
};

struct entry_origin {
    uint32_t offset; /* in the entry's section */
    struct text_place place;
};

typedef VEC(struct entry_origin) entry_origins;

struct brig_origins {
    const char *text;
    size_t size;
    entry_origins code, operands; /* by rising offset */
};

/* Appends the message, the line of text and a caret. Returns false. */
bool text_verror(const char *name, const struct brig_origins *origins, struct text_place place,
                 struct diag *diag, const char *format, va_list arguments) PRINTF_LIKE(5, 0);

bool brig_verror(const struct brig_module *module, const void *entry, struct diag *diag, const char *format,
                 va_list arguments) PRINTF_LIKE(4, 0);
