/* What surrounds widened programs in an object file: see halyard/object.h. */
#pragma once

#include "finalize/finalize.h"
#include "finalize/tile_kind.h"
#include "target/llvm/writer.h"

/* Of a frame, and of the variables. */
enum { LLVM_MAX_BLOCK_SIZE = 1 << 30, LLVM_GRID_LIMIT = 1 << 30 };

struct llvm_entry {
    const struct hsail_kernel *kernel;
    const struct kernel_survey *survey;
    /* A group is run by the first variant that suits it. */
    unsigned variant_count;
    struct simt_shape shapes[TILE_KINDS];
    const char *symbols[TILE_KINDS];
    uint32_t frame_sizes[TILE_KINDS];
};

/* Defines @variables. */
void llvm_write_variables(struct llvm_writer *w, const struct hsail_program *program);

/* Defines the kernel's hy_object_entry and hy_object_kernel. */
void llvm_write_entry(struct llvm_writer *w, const struct llvm_entry *entry);
