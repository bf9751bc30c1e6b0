#include "base/diag.h"

#include <string.h>

/* Of a longer line, only this much to either side of the caret is shown. */
enum { CARET_CONTEXT = 120 };

static void begin_message(struct diag *diag, struct source_loc loc, const char *severity)
{
    if (loc.file) {
        text_printf(&diag->log, "%s:", loc.file);
        if (loc.line)
            text_printf(&diag->log, "%u:", loc.line);
        if (loc.line && loc.column)
            text_printf(&diag->log, "%u:", loc.column);
        text_puts(&diag->log, " ");
    }
    text_printf(&diag->log, "%s: ", severity);
}

bool diag_verror(struct diag *diag, struct source_loc loc, const char *format, va_list arguments)
{
    begin_message(diag, loc, "error");
    text_vprintf(&diag->log, format, arguments);
    text_puts(&diag->log, "\n");
    diag->error_count++;
    return false;
}

bool diag_error(struct diag *diag, struct source_loc loc, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag_verror(diag, loc, format, arguments);
    va_end(arguments);
    return false;
}

void diag_note(struct diag *diag, struct source_loc loc, const char *format, ...)
{
    begin_message(diag, loc, "note");
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&diag->log, format, arguments);
    va_end(arguments);
    text_puts(&diag->log, "\n");
}

static bool continues_a_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

void diag_caret(struct diag *diag, struct source_loc loc, const char *source, size_t source_size)
{
    if (!loc.line || !loc.column || !source)
        return;
    const char *line = source, *end = source + source_size;
    for (uint32_t number = 1; number < loc.line; number++) {
        line = memchr(line, '\n', (size_t)(end - line));
        if (!line++)
            return;
    }
    size_t length = 0;
    while (line + length < end && line[length] != '\n' && line[length] != '\r' && line[length] != '\0')
        length++;

    size_t caret = MIN(loc.column - 1, length);
    size_t first = caret > CARET_CONTEXT ? caret - CARET_CONTEXT : 0;
    text_append(&diag->log, line + first, MIN(length, caret + CARET_CONTEXT) - first);
    text_puts(&diag->log, "\n");
    for (size_t i = first; i < caret; i++)
        if (!continues_a_character(line[i]))
            text_puts(&diag->log, line[i] == '\t' ? "\t" : " ");
    text_puts(&diag->log, "^\n");
}

const char *diag_string(const struct diag *diag)
{
    if (diag->log.failed)
        return "error: out of memory\n";
    return text_string(&diag->log);
}

void diag_free(struct diag *diag)
{
    text_free(&diag->log);
    diag->error_count = 0;
}
