/* Native code as text. */
#pragma once

#include "finalize/finalize.h"

/* To standard output, with its constants. AArch64 takes llvm-mc. */
void print_disassembly(enum cpu_target target, const struct cpu_code *code);
