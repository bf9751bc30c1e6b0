/* A lowered function (lower.h) as SPIR-V. */
#pragma once

#include "target/spirv/lower.h"
#include "target/spirv/module.h"
#include "target/spirv/spirv.h"

struct spirv_code emit_module(struct gpu_program program, const struct spirv_options *options,
                              unsigned group_cell_size);

/* How a buffer is declared. */
enum buffer_kind { BUFFER_PLAIN, BUFFER_CONSTANT, BUFFER_COHERENT, BUFFER_KIND_COUNT };

struct emitter {
    struct spirv_module m;
    const struct ir_func *fn;
    const struct spirv_options *options;
    uint32_t scratch_size, group_cell_size;
    bool synchronizes; /* it has a fence or a barrier */
    spirv_id *ids;     /* by value */
    spirv_id glsl;     /* the set of extended instructions */

    /* Each is declared on its first use. */
    spirv_id launch, local_id, group_id, sub_group_id, lane_id;
    spirv_id arrays[IR_SPACE_SCRATCH + 1];  /* by space */
    spirv_id buffers[BUFFER_KIND_COUNT][4]; /* pointer types, by log2 of the size */
    spirv_section variables;
    uint32_t shared_size;
};

/* emit_values.c */
spirv_id type_id(struct emitter *e, ir_type type);
spirv_id word_id(struct emitter *e, uint32_t value);
spirv_id emit_value(struct emitter *e, const struct ir_inst *inst);

/* emit_memory.c: whatever reaches outside the work-item. */
spirv_id emit_outward(struct emitter *e, const struct ir_inst *inst);

static inline spirv_id emit(struct emitter *e, SpvOp op, ir_type type, struct operands operands)
{
    return module_define(&e->m, &e->m.code, op, type_id(e, type), operands);
}

static inline void emit_statement(struct emitter *e, SpvOp op, struct operands operands)
{
    module_write(&e->m, &e->m.code, op, operands);
}

static inline void decorate(struct emitter *e, struct operands operands)
{
    module_write(&e->m, &e->m.decorations, SpvOpDecorate, operands);
}
