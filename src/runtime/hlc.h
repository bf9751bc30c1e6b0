/* The high-level compiler, as a child process. */
#pragma once

#include "runtime/runtime.h"

struct hlc_result {
    struct text brig, log;
    struct text includes; /* paths, one to a line */
};

/* The folder that holds the compiler and its library of builtins. */
const char *hlc_folder(void);

/* `options` is a word list. The log says what went wrong, whatever did. */
enum hyrt_status hlc_run(const struct hyrt_source *source, const struct text *options,
                         struct hlc_result *result);
