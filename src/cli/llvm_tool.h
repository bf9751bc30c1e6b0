/* Runs LLVM's programs. */
#pragma once

#include "base/text.h"

/* Among the arguments, stands for the input where a tool cannot take "-". */
#define LLVM_TOOL_INPUT "/proc/self/fd/0"

/* Runs `tool` (such as "llc") with the suffix -19, or else without, from PATH. The arguments end with NULL.
 * `input` is its standard input, and its standard output is appended to `output`, which may not be `input`.
 * Ends the command if the tool is missing or fails. */
void run_llvm_tool(const char *tool, const char *const arguments[], const struct text *input,
                   struct text *output);
