/* From a linked kernel to a SPIR-V 1.5 module for Vulkan 1.2.
 *
 * The module has one compute entry point, "main", and no descriptors. Its push constants are struct
 * gpu_launch, at offset 0. The kernarg segment and the data are aligned to 16 bytes, and `fault` to 8. An
 * access to part of an aligned 4-byte word may read all of it, and rewrite the rest atomically.
 *
 * A workgroup has one dimension and gpu_group_items(shape) invocations; in a module for any shape, it must be
 * given the product of gpu_launch.extent. Groups are counted in three dimensions.
 */
#pragma once

#include "finalize/gpu.h"
#include "target/spirv/spirv.h"

/* Must run inside arena_try. False after an error, which names any feature that the kernel misses. */
bool finalize_spirv(struct arena *arena, const struct hsail_program *program,
                    const struct hsail_kernel *kernel, const struct spirv_options *options,
                    struct spirv_code *code, struct diag *diag);

/* The features of a desktop GPU, with sub-groups of unknown size: for a module whose device is not known. */
struct spirv_features spirv_usual_features(void);
