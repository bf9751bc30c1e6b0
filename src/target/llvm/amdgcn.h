/* Prepared programs (simt/gpu.h) as LLVM IR, from which llc and ld.lld make a code object of AMD's HSA ABI.
 * docs/amdgcn.md says what a host sees. */
#pragma once

#include "hsail/program.h"
#include "simt/gpu.h"
#include "target/llvm/writer.h"

enum { AMDGCN_MAX_GROUP_SIZE = 64 << 10, AMDGCN_MAX_WAVE_PRIVATE_SIZE = 8191 << 10 };

/* Version 4 of the code object puts these right after a kernel's own arguments, as docs/abi.md does. */
enum { AMDGCN_HIDDEN_ALIGNMENT = 8, AMDGCN_GLOBAL_OFFSET_BYTES = 24 };

#define AMDGCN_TRIPLE "amdgcn-amd-amdhsa"
#define AMDGCN_DATA "@\"program data\""

struct amdgcn_processor {
    const char *name; /* such as "gfx90a" */
    unsigned wave_size;
};

/* False if the name is unknown. */
bool amdgcn_find_processor(const char *name, struct amdgcn_processor *processor);

struct amdgcn_kernel {
    struct amdgcn_processor processor;
    const struct kernel_abi *abi;
    struct gpu_program program; /* prepared with has_shaped_groups */
    struct gpu_shape shape;     /* only its `group` counts */
};

/* The group segment starts at address 0, since the host passes addresses for offsets. Scratch follows its
 * static part. */
static inline uint32_t amdgcn_scratch_at(struct gpu_program program)
{
    return (uint32_t)round_up(program.fn->kernel->group_size, program.scratch_size ? sizeof(uint32_t) : 1);
}

static inline uint32_t amdgcn_fixed_group_size(struct gpu_program program)
{
    return amdgcn_scratch_at(program) + program.scratch_size;
}

/* amdgcn.c */

/* llvm_end_module ends it. */
struct llvm_writer amdgcn_begin_module(struct arena *arena, struct text *out);
void amdgcn_write_kernel(struct llvm_writer *w, const struct amdgcn_kernel *kernel);

/* amdgcn_interface.c: what the host sees. */

/* The first argument that AMD's ABI would put elsewhere than HSAIL does, or NULL. */
const struct kernel_arg *amdgcn_misplaced_argument(const struct kernel_abi *abi);

/* For llvm_begin_function. llc makes the metadata from it. */
const char *amdgcn_kernel_head(struct llvm_writer *w, const struct amdgcn_kernel *kernel,
                               unsigned attributes);

/* The symbol that the host knows a variable by, or NULL. */
const char *amdgcn_variable_name(struct arena *arena, const struct hsail_definition *definition);

/* Defines AMDGCN_DATA, and the variables' symbols. */
void amdgcn_write_data(struct llvm_writer *w, const struct hsail_program *program);
