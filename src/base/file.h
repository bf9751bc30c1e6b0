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

/* Replaces the file in one step: a reader, or a failure, sees the old contents or the new. It keeps its
 * permissions, and a symbolic link to it stays one. What has no name to replace (a pipe, a device,
 * /dev/stdout) is written in place. */
int file_replace(const char *path, const void *bytes, size_t size);

/* The same in two halves, so that several files change only if all can. Zeroed, there is nothing to do. */
struct replacement {
    struct text temporary, target;
};

/* After a failure there is nothing to finish. Otherwise either of the other two is due. */
int replacement_prepare(struct replacement *replacement, const char *path, const void *bytes, size_t size);
int replacement_commit(struct replacement *replacement);
void replacement_discard(struct replacement *replacement);
