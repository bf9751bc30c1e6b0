/* `halyard finalize` for a processor that LLVM compiles the widened program for. */
#pragma once

#include "finalize/llvm.h"

/* Compiles the module to `path`, or writes it as it is if that ends in .ll. `path` may be NULL. */
void write_object_file(const struct llvm_processor *processor, const struct text *module, const char *path,
                       bool shows_asm);
