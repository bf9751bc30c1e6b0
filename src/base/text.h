/* A growing string or byte buffer on the heap; zeroed, it is empty.
 *
 * Running out of memory sets `failed` and drops what follows, so a writer checks once, at the end.
 */
#pragma once

#include "base/util.h"

#include <stdarg.h>

struct text {
    char *chars; /* NULL or followed by a zero byte */
    size_t length, capacity;
    bool failed;
};

void text_append(struct text *text, const void *bytes, size_t size);
void text_puts(struct text *text, const char *string);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_free(struct text *text);

/* By its byte-order mark, or by a zero beside each of its first two characters. */
bool looks_like_utf16(const char *bytes, size_t size);
#define UTF16_ADVICE "the file is in UTF-16; save it as UTF-8"

/* Reads a decimal number from 1 to `limit`, and moves past it. 0 if there is none. */
uint32_t parse_count(const char **text, uint32_t limit);

static inline const char *text_string(const struct text *text)
{
    return text->chars ? text->chars : "";
}
