/* Whole files. Both functions return 0 or an errno value. */
#pragma once

#include "base/text.h"

/* Appends the file to `contents`. */
int file_read(const char *path, struct text *contents);

/* Replaces the file in one step: a reader, or a failure, sees the old contents or the new.
 * What is not a regular file (a pipe, /dev/stdout) is written in place. */
int file_replace(const char *path, const void *bytes, size_t size);
