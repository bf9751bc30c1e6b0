/* From a linked kernel to code for a GPU. The functions that take an arena must run inside arena_try. */
#pragma once

#include "finalize/finalize.h"
#include "simt/gpu.h"

/* Lifts and prepares the kernel, for wavefronts of `wave_size` unless it requires others. If `dump` is not
 * NULL, it gets the IR. */
struct gpu_program finalize_for_gpu(struct arena *arena, const struct hsail_program *program,
                                    const struct hsail_kernel *kernel, unsigned wave_size,
                                    struct gpu_machine machine, struct gpu_shape shape, struct text *dump,
                                    struct diag *diag);

/* One dispatch of the hardware. A launch takes several if it has partial groups, or more groups than fit. */
struct gpu_piece {
    struct gpu_shape shape;
    struct gpu_launch launch; /* but for `kernarg` and `fault`, which are the device's to fill in */
    uint32_t group_count[3];
};

/* Zero `piece` before the first call. False once the launch has no more. The launch's kernarg is read on the
 * host, and its `data` is an address on the device. */
bool gpu_next_piece(const struct kernel_survey *survey, const struct launch *launch,
                    const uint32_t most_groups[3], struct gpu_piece *piece);
