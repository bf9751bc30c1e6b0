/* Whole files. The functions that return an int give 0 or an errno value. */
#pragma once

#include "base/text.h"

/* In either case of letters. */
bool has_extension(const char *path, const char *extension);
bool is_source_path(const char *path);

/* Appends the file to `contents`. EFBIG for a pipe or device that gives more than MAX_STREAM_SIZE. */
int file_read(const char *path, struct text *contents);

/* For a source or a module, each within its limit. Returns what went wrong, or NULL. */
const char *file_read_program(const char *path, struct text *contents);

/* For a line to quote, from a file that a module names. It never waits on a pipe or a terminal. */
bool file_read_to_quote(const char *path, struct text *contents);

/* Replaces the file in one step: a reader, or a failure, sees the old contents or the new.
 * What is not a regular file (a pipe, /dev/stdout) is written in place. */
int file_replace(const char *path, const void *bytes, size_t size);
