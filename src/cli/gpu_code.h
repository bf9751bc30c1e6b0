/* `finalize` for the targets that a GPU's driver reads. */
#pragma once

#include "hsail/program.h"

struct gpu_request {
    const char *target, *input;
    const char *output, *kernel; /* either may be NULL */
    const uint64_t *group;       /* NULL for any that the kernel allows */
    bool shows_ir, shows_asm;
};

bool is_gpu_target(const char *name);
void write_gpu_code(struct arena *arena, const struct hsail_program *program,
                    const struct gpu_request *request);
