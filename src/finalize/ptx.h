/* From a linked kernel to PTX, the text that NVIDIA's driver compiles. */
#pragma once

#include "finalize/gpu.h"
#include "target/ptx/ptx.h"

/* Appends the kernel's entry to `module`, after the module's header if that is empty. A zeroed shape gives
 * code for any launch. If `dump` is not NULL, it gets the IR. Must run inside arena_try, and leaves it to the
 * caller to look at `module->failed`. False after an error. */
bool finalize_ptx(struct arena *arena, const struct hsail_program *program, const struct hsail_kernel *kernel,
                  struct gpu_shape shape, struct text *module, struct ptx_entry *entry, struct text *dump,
                  struct diag *diag);
