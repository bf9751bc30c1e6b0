/* The SPIR-V back end. finalize/spirv.h has the module's contract. */
#pragma once

#include "simt/gpu.h"
#include "target/spirv/features.h"

/* The ids of the specialization constants, which have 32 bits. A module need not have either. */
enum {
    SPIRV_CONSTANT_GROUP_ITEMS, /* only in a module for any shape; 1 by default */
    SPIRV_CONSTANT_GROUP_SIZE,  /* bytes of the group segment, not 0; by default as in the options */
};

struct spirv_options {
    struct spirv_features features;
    unsigned wave_size; /* for a kernel that requires none; 0 for IR_DEFAULT_WAVE_SIZE */
    struct gpu_shape shape;
    bool has_full_sub_groups; /* the pipeline will require them */
    uint32_t group_size;      /* bytes, static and dynamic together; it counts as at least the static ones */
    struct text *dump;        /* if not NULL, gets the IR */
};

struct spirv_code {
    const uint32_t *words;
    uint32_t word_count;
    uint32_t shared_size;           /* bytes of Workgroup storage: the group segment, and our own */
    const struct ir_kernel *kernel; /* for ir_describe_fault */
};

/* A double that is only moved, or made from a float as printf does, is just its bits to any device. */
bool spirv_needs_doubles(const struct ir_func *fn, const struct ir_inst *inst);

/* False after an error. */
bool spirv_compile(struct gpu_program program, const struct spirv_options *options, struct spirv_code *code,
                   struct diag *diag);
