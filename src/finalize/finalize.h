/* From a linked kernel to native code. The functions that take an arena must run inside arena_try;
 * all are safe to call from several threads on one program. */
#pragma once

#include "finalize/demands.h"
#include "ir/check.h"
#include "ir/guard.h"
#include "simt/simt.h"

enum cpu_target { CPU_X86_AVX2, CPU_X86_AVX512, CPU_ARM64, CPU_ARM64_V82, CPU_TARGET_COUNT };

/* As `halyard finalize --target` spells it. */
const char *cpu_target_name(enum cpu_target target);
bool cpu_target_find(const char *name, enum cpu_target *target);
struct simt_machine cpu_target_machine(enum cpu_target target);

/* What building finds out about a kernel, before any launch. */
struct kernel_survey {
    uint32_t group_size, private_size; /* static bytes */
    uint32_t wave_size;
    int32_t global_offset_at; /* kernarg offset, or -1 */
    bool observes_wave, observes_group, can_wait, polls, has_barrier, has_loop;
    bool changes_signals; /* which wakes nobody, so the runtime must watch them while it runs */
    bool has_call_stack;  /* it recurses or calls alloca, so it may need more than private_size */
    struct ir_guard guard;
    struct ir_strides strides;
    uint32_t output_size;
    uint32_t instruction_count; /* with no loop, a bound on one work-item's work */
    uint8_t dimensions_used;    /* bit d: it reads an id of dimension d */
    struct gpu_demands demands; /* only from finalize_survey_for_gpu */
};

/* Checks that the kernel can be finalized, and measures it. False after an error. */
bool finalize_survey(struct arena *arena, const struct hsail_program *program,
                     const struct hsail_kernel *kernel, struct kernel_survey *survey, struct diag *diag);
bool finalize_survey_for_gpu(struct arena *arena, const struct hsail_program *program,
                             const struct hsail_kernel *kernel, unsigned wave_size,
                             struct kernel_survey *survey, struct diag *diag);

/* The host's limits: work-items of a group, then bytes. No GPU's are higher. */
enum {
    CPU_MAX_GROUP_ITEMS = 4096,
    CPU_MAX_GROUP_SIZE = 1 << 20,
    CPU_MAX_PRIVATE_SIZE = 16 << 20,
    CPU_MAX_KERNARG_SIZE = 64 << 10
};

struct kernel_limits {
    uint32_t group_items, group_size, private_size, kernarg_size;
};

/* False, after an error, if no launch of the kernel could keep to the limits. */
bool finalize_check_limits(const struct hsail_kernel *kernel, const struct kernel_survey *survey,
                           struct kernel_limits limits, struct diag *diag);

/* Reads HALYARD_WIDTH's "LANESxSLICES". NULL or "" pins nothing. False after an error. */
bool finalize_read_width(const char *text, struct simt_width *width, struct diag *diag);

/* The shape of the code for a launch's whole tiles. The grid is cut into tiles of shape.tile. Cheap. */
struct simt_shape finalize_shape(const struct kernel_survey *survey, const struct launch *launch,
                                 struct simt_width width);

/* The shape for the last, smaller tiles along the dimensions whose bit is set in `edges`. */
struct simt_shape finalize_edge_shape(const struct kernel_survey *survey, const struct launch *launch,
                                      struct simt_shape whole, unsigned edges);

struct finalize_report {
    struct simt_report simt;
    uint32_t spill_count, reload_count; /* instructions, hot or not */
};

struct finalize_options {
    enum cpu_target target;
    struct simt_shape shape;
    bool verify;                    /* check the IR after each stage, and the register assignment */
    struct text *dump;              /* if not NULL, gets the IR after each stage */
    struct finalize_report *report; /* if not NULL, is filled in */
    struct check_request checks;
};

/* A simt_entry. A thread's frame needs frame_below bytes before it, and after it frame_above bytes
 * and then the launch's group_size. */
struct cpu_code {
    const uint8_t *bytes; /* position independent; to be aligned to 64 */
    uint32_t size, text_size;
    uint64_t frame_below, frame_above;
    struct simt_rivals rivals;
};

bool finalize_cpu(struct arena *arena, const struct hsail_program *program, const struct hsail_kernel *kernel,
                  const struct finalize_options *options, struct cpu_code *code, struct diag *diag);

/* The stages before instructions are chosen, for any machine; the options' target is not read. Vectors are no
 * wider than a wavefront that the kernel can observe. */
struct simt_program finalize_widen(struct arena *arena, const struct hsail_program *program,
                                   const struct hsail_kernel *kernel, struct simt_machine machine,
                                   const struct finalize_options *options, struct diag *diag);

/* The first stage of finalize_cpu. */
struct ir_func *finalize_lift_for_cpu(struct arena *arena, const struct hsail_program *program,
                                      const struct hsail_kernel *kernel, struct check_request checks,
                                      struct diag *diag);
