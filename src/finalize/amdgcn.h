/* From a linked program to the LLVM IR of a code object for AMD's GPUs. All must run inside arena_try. */
#pragma once

#include "finalize/gpu.h"
#include "hsail/map.h"
#include "target/llvm/amdgcn.h"

struct amdgcn_module {
    const struct hsail_program *program;
    struct amdgcn_processor processor;
    struct llvm_writer writer;
    struct name_map symbols;
};

/* Writes the program's variables. The caller looks at `out->failed` in the end. False after an error. */
bool finalize_amdgcn_begin(struct arena *arena, const struct hsail_program *program,
                           struct amdgcn_processor processor, struct text *out, struct amdgcn_module *module,
                           struct diag *diag);

/* The code requires the shape's `group`, or if that is zeroed what the kernel does. If `dump` is not NULL, it
 * gets the IR. False after an error. */
bool finalize_amdgcn_kernel(struct amdgcn_module *module, const struct hsail_kernel *kernel,
                            struct gpu_shape shape, struct text *dump, struct diag *diag);

void finalize_amdgcn_end(struct amdgcn_module *module);
