/* The finalizer's pipeline. */
#include "finalize/finalize.h"

#include "ir/lift.h"
#include "target/arm64/arm64.h"
#include "target/x86/x86.h"

#include <string.h>

static const struct cpu_description {
    const char *name;
    struct simt_machine machine;
    native_compiler *compile;
    unsigned level;
} descriptions[CPU_TARGET_COUNT] = {
    [CPU_X86_AVX2] = {"x86-avx2", {.lanes = 8, .vector_registers = 16}, x86_compile, X86_AVX2},
    [CPU_X86_AVX512] = {"x86-avx512",
                        {.lanes = 16, .vector_registers = 32, .has_mask_registers = true},
                        x86_compile,
                        X86_AVX512},
    [CPU_ARM64] = {"arm64", {.lanes = 4, .vector_registers = 32}, arm64_compile, ARM64_V8},
    [CPU_ARM64_V82] = {"arm64-v8.2", {.lanes = 4, .vector_registers = 32}, arm64_compile, ARM64_V82},
};

const char *cpu_target_name(enum cpu_target target)
{
    return descriptions[target].name;
}

bool cpu_target_find(const char *name, enum cpu_target *target)
{
    for (*target = 0; *target < CPU_TARGET_COUNT; ++*target)
        if (strcmp(name, descriptions[*target].name) == 0)
            return true;
    return false;
}

struct simt_machine cpu_target_machine(enum cpu_target target)
{
    return descriptions[target].machine;
}

struct ir_func *finalize_lift_for_cpu(struct arena *arena, const struct hsail_program *program,
                                      const struct hsail_kernel *kernel, struct check_request checks,
                                      struct diag *diag)
{
    return ir_lift(arena, program, kernel, (struct lift_options){.keeps_packed = true, .checks = checks},
                   diag);
}

static void measure(const struct ir_func *fn, struct kernel_survey *survey)
{
    const struct ir_kernel *facts = fn->kernel;
    *survey = (struct kernel_survey){.group_size = facts->group_size,
                                     .private_size = facts->private_size,
                                     .wave_size = facts->wave_size,
                                     .global_offset_at = facts->global_offset_at,
                                     .observes_wave = facts->observes_wave,
                                     .observes_group = facts->observes_group,
                                     .can_wait = facts->can_wait,
                                     .polls = facts->polls,
                                     .has_barrier = facts->has_barrier,
                                     .has_loop = facts->has_loop,
                                     .changes_signals = facts->changes_signals,
                                     .has_call_stack = facts->has_call_stack,
                                     .strides = facts->strides,
                                     .output_size = facts->output_size,
                                     .dimensions_used = facts->dimensions_used};
    ir_find_guard(fn, &survey->guard);
    VEC_FOR_EACH (block, fn->blocks)
        survey->instruction_count += block->insts.count;
}

bool finalize_survey(struct arena *arena, const struct hsail_program *program,
                     const struct hsail_kernel *kernel, struct kernel_survey *survey, struct diag *diag)
{
    const struct ir_func *fn = finalize_lift_for_cpu(arena, program, kernel, (struct check_request){0}, diag);
    if (fn)
        measure(fn, survey);
    return fn != NULL;
}

bool finalize_survey_for_gpu(struct arena *arena, const struct hsail_program *program,
                             const struct hsail_kernel *kernel, unsigned wave_size,
                             struct kernel_survey *survey, struct diag *diag)
{
    struct lift_options options = {.wave_size = wave_size, .schedules_itself = true};
    const struct ir_func *fn = ir_lift(arena, program, kernel, options, diag);
    if (!fn)
        return false;
    measure(fn, survey);
    survey->demands = find_demands(program, kernel, fn);
    return true;
}

static bool fits(const struct hsail_kernel *kernel, const char *segment, uint32_t size, uint32_t limit,
                 struct diag *diag)
{
    return size <= limit || diag_error(diag, brig_origin(kernel->module, &kernel->entry->base),
                                       "kernel '%s' needs %u bytes of %s, but the limit is %u", kernel->name,
                                       size, segment, limit);
}

bool finalize_check_limits(const struct hsail_kernel *kernel, const struct kernel_survey *survey,
                           struct kernel_limits limits, struct diag *diag)
{
    const uint32_t *group = kernel->abi.required_group;
    uint64_t layer = (uint64_t)group[0] * group[1];
    if (layer > limits.group_items || layer * group[2] > limits.group_items)
        return diag_error(diag, brig_origin(kernel->module, &kernel->entry->base),
                          "kernel '%s' requires work-groups of %u x %u x %u, but the limit is %u work-items",
                          kernel->name, group[0], group[1], group[2], limits.group_items);
    return fits(kernel, "local memory", survey->group_size, limits.group_size, diag) &&
           fits(kernel, "private memory", survey->private_size, limits.private_size, diag) &&
           fits(kernel, "arguments", kernel->abi.kernarg_size, limits.kernarg_size, diag);
}

struct inspector {
    const struct finalize_options *options;
    struct diag *diag;
};

static bool inspect(void *context, const char *stage, const struct ir_func *fn)
{
    const struct inspector *inspector = context;
    if (inspector->options->dump) {
        text_printf(inspector->options->dump, "; after %s\n", stage);
        ir_print(fn, inspector->options->dump);
    }
    struct text problem = {0};
    bool is_sound = !inspector->options->verify || ir_verify(fn, &problem);
    if (!is_sound)
        diag_error(inspector->diag, NO_LOC, "internal fault after %s kernel '%s': %s", stage,
                   fn->kernel->name, text_string(&problem));
    text_free(&problem);
    return is_sound;
}

static struct ir_func *lift_and_inspect(struct arena *arena, const struct hsail_program *program,
                                        const struct hsail_kernel *kernel, struct inspector inspector)
{
    struct ir_func *lifted =
        finalize_lift_for_cpu(arena, program, kernel, inspector.options->checks, inspector.diag);
    return lifted && inspect(&inspector, "lifting", lifted) ? lifted : NULL;
}

static struct simt_program lower(struct ir_func *lifted, struct simt_machine machine,
                                 struct inspector inspector)
{
    const struct finalize_options *options = inspector.options;
    struct simt_observer observer = {inspect, &inspector, options->report ? &options->report->simt : NULL};
    return simt_lower(lifted, machine, options->shape, observer, inspector.diag);
}

struct simt_program finalize_widen(struct arena *arena, const struct hsail_program *program,
                                   const struct hsail_kernel *kernel, struct simt_machine machine,
                                   const struct finalize_options *options, struct diag *diag)
{
    struct inspector inspector = {options, diag};
    struct ir_func *lifted = lift_and_inspect(arena, program, kernel, inspector);
    if (!lifted)
        return (struct simt_program){0};
    if (lifted->kernel->observes_wave)
        machine.lanes = MIN(machine.lanes, lifted->kernel->wave_size);
    return lower(lifted, machine, inspector);
}

bool finalize_cpu(struct arena *arena, const struct hsail_program *program, const struct hsail_kernel *kernel,
                  const struct finalize_options *options, struct cpu_code *code, struct diag *diag)
{
    struct inspector inspector = {options, diag};
    struct ir_func *lifted = lift_and_inspect(arena, program, kernel, inspector);
    if (!lifted)
        return false;

    /* A wavefront of eight lanes is too narrow only for AVX-512, which has AVX2's registers too. */
    const struct cpu_description *cpu = &descriptions[options->target];
    if (lifted->kernel->observes_wave && lifted->kernel->wave_size < cpu->machine.lanes)
        cpu = &descriptions[CPU_X86_AVX2];

    struct simt_program wide = lower(lifted, cpu->machine, inspector);
    if (!wide.fn)
        return false;
    struct native_code native = cpu->compile(wide.fn, cpu->level, SIMT_PARAM_FRAME, options->verify);
    *code = (struct cpu_code){native.bytes,      native.size,     native.text_size,
                              native.spill_size, wide.frame_size, wide.rivals};
    if (options->report) {
        options->report->spill_count = native.spill_count;
        options->report->reload_count = native.reload_count;
    }
    return true;
}
