#include "pipeline.h"

#include "finalize/amdgcn.h"
#include "finalize/cache.h"
#include "finalize/llvm.h"
#include "finalize/ptx.h"
#include "finalize/spirv.h"
#include "finalize/tile_kind.h"
#include "ir/foresight.h"

#include <stdio.h>
#include <stdlib.h>

/* Segments that a caller would allocate are left out above this size. */
enum { SEGMENT_LIMIT = 1 << 20 };

struct job {
    struct arena *arena;
    struct dice dice;
    const struct hsail_program *program;
    const struct hsail_kernel *kernel;
    struct kernel_survey survey;
    struct launch launch;
    struct text output, *dump;
    struct diag log;
};

struct dice dice_from(const void *bytes, size_t size)
{
    return (struct dice){cache_key(bytes, size).low};
}

static void require(bool holds, const char *what, const char *details)
{
    if (holds)
        return;
    fprintf(stderr, "%s\nfault: %s\n", details, what);
    abort();
}

/* A refusal has a message, which blames the input. */
static bool is_accepted(bool is_ok, const struct diag *log)
{
    static const char own_fault[] = "error: internal fault";
    require(is_ok == !log->error_count, "the result and the log disagree", diag_string(log));
    require(strncmp(diag_string(log), own_fault, strlen(own_fault)) != 0, "the IR is not sound",
            diag_string(log));
    return is_ok;
}

static void check_round_trip(struct arena *arena, const struct brig_module *module)
{
    struct text first = {0}, second = {0};
    struct diag log = {0};
    hsail_print(module, &first);
    const struct brig_module *again = hsail_assemble(arena, "printed", first.chars, first.length, &log);
    require(again, "the printed module is refused", diag_string(&log));
    hsail_print(again, &second);
    require(strcmp(first.chars, second.chars) == 0, "the printed module reads back as another", first.chars);
    text_free(&first);
    text_free(&second);
    diag_free(&log);
}

static void choose_launch(struct job *job)
{
    static const uint32_t groups[][3] = {{256, 1, 1}, {64, 1, 1}, {1, 1, 1},   {16, 16, 1},
                                         {8, 8, 1},   {37, 1, 1}, {1, 64, 1},  {4, 4, 4},
                                         {3, 5, 7},   {32, 2, 2}, {1024, 1, 1}};
    static const uint32_t group_counts[] = {1, 2, 64, 1000};
    struct dice *dice = &job->dice;
    const struct kernel_abi *abi = &job->kernel->abi;
    const uint32_t *group = PICK(dice, groups), *required = abi->required_group;
    if (required[0] && (double)required[0] * required[1] * required[2] <= GPU_MAX_GROUP_ITEMS)
        group = required;

    struct launch *launch = &job->launch;
    launch->dimensions = group[2] > 1 ? 3 : group[1] > 1 ? 2 : 1;
    launch->group_size = job->survey.group_size;
    launch->unit_count = 1;
    launch->cache_size = one_in(dice, 4);
    for (uint32_t d = 0; d < 3; d++) {
        launch->group[d] = group[d];
        launch->grid[d] = d < launch->dimensions ? group[d] * PICK(dice, group_counts) + roll(dice, 4) : 1;
        if (!d && one_in(dice, 8))
            launch->grid[d] = 1U << 31;
        launch->group_count[d] = (uint32_t)divide_up(launch->grid[d], group[d]);
    }
    if (abi->kernarg_size > SEGMENT_LIMIT)
        return;
    uint8_t *kernarg = arena_alloc(job->arena, abi->kernarg_size, 1);
    for (uint32_t i = 0; i < abi->arg_count; i++)
        if (abi->args[i].size)
            kernarg[abi->args[i].offset] = one_in(dice, 2);
    launch->kernarg = kernarg;
}

static bool finalize_for_cpu(struct job *job, unsigned target)
{
    static const unsigned checks[] = {IR_CHECK_BOUNDS, IR_CHECK_BOUNDS | IR_CHECK_RACES, IR_CHECK_TIME,
                                      IR_CHECK_BOUNDS | IR_CHECK_RACES | IR_CHECK_TIME};
    static const struct simt_width widths[] = {{1, 1}, {16, 1}, {16, 2}, {16, 4}};
    struct dice *dice = &job->dice;
    struct finalize_report report = {0};
    struct finalize_options options = {.target = target, .verify = true, .dump = job->dump};
    options.report = one_in(dice, 4) ? &report : NULL;
    options.checks.kinds = one_in(dice, 4) ? PICK(dice, checks) : 0;
    options.checks.safe_bounds = one_in(dice, 2) ? awkward_number(dice) : 0;
    struct simt_width width = one_in(dice, 4) ? PICK(dice, widths) : (struct simt_width){0};
    options.shape = finalize_shape(&job->survey, &job->launch, width);
    unsigned edges = roll(dice, TILE_KINDS);
    if (tile_kind_occurs(&job->launch, &options.shape, edges))
        options.shape = finalize_edge_shape(&job->survey, &job->launch, options.shape, edges);
    struct cpu_code code;
    return finalize_cpu(job->arena, job->program, job->kernel, &options, &code, &job->log);
}

/* The longer kernarg segment of a checked launch, with any bounds at all. */
static void add_bounds(struct job *job, const struct ir_checks *checks)
{
    uint64_t *words = ARENA_ARRAY(job->arena, uint64_t, divide_up(checks->records_at, sizeof *words));
    for (size_t i = checks->bounds_at / sizeof *words; i < checks->records_at / sizeof *words; i++)
        words[i] = awkward_number(&job->dice);
    job->launch.kernarg = memcpy(words, job->launch.kernarg, job->kernel->abi.kernarg_size);
}

static bool foresee(struct job *job, unsigned checks)
{
    const struct ir_func *fn = finalize_lift_for_cpu(job->arena, job->program, job->kernel,
                                                     (struct check_request){.kinds = checks}, &job->log);
    if (!fn || !job->launch.kernarg)
        return fn != NULL;
    if (fn->kernel->checks)
        add_bounds(job, fn->kernel->checks);
    struct ir_foresight foresight;
    ir_foresee(job->arena, fn, &job->launch, &foresight);
    return true;
}

static struct gpu_shape choose_gpu_shape(struct job *job)
{
    struct kernel_survey survey;
    struct gpu_piece piece = {0};
    struct diag log = {0};
    if (is_accepted(finalize_survey_for_gpu(job->arena, job->program, job->kernel, 0, &survey, &log), &log) &&
        !one_in(&job->dice, 3))
        gpu_next_piece(&survey, &job->launch, (uint32_t[]){UINT16_MAX, UINT16_MAX, UINT16_MAX}, &piece);
    diag_free(&log);
    return piece.shape;
}

static bool finalize_to_spirv(struct job *job, unsigned has_features)
{
    static const uint8_t sub_group_sizes[] = {0, 8, 32, 64};
    struct spirv_options options = {.shape = choose_gpu_shape(job), .dump = job->dump};
    if (has_features)
        options.features = spirv_usual_features();
    options.features.sub_group_size = PICK(&job->dice, sub_group_sizes);
    struct spirv_code code;
    return finalize_spirv(job->arena, job->program, job->kernel, &options, &code, &job->log);
}

static bool finalize_to_ptx(struct job *job, unsigned variant)
{
    (void)variant;
    struct ptx_entry entry;
    return finalize_ptx(job->arena, job->program, job->kernel, choose_gpu_shape(job), &job->output, &entry,
                        job->dump, &job->log);
}

static bool finalize_to_llvm(struct job *job, unsigned row)
{
    struct simt_shape shape = finalize_shape(&job->survey, &job->launch, (struct simt_width){0});
    return finalize_llvm(job->arena, job->program, job->kernel, &llvm_processors[row], shape,
                         job->kernel->name, &job->output, NULL, &job->log);
}

static bool finalize_to_amdgcn(struct job *job, unsigned is_rdna)
{
    struct amdgcn_processor processor;
    struct amdgcn_module module;
    require(amdgcn_find_processor(is_rdna ? "gfx1100" : "gfx803", &processor), "the processor is unknown",
            "");
    if (!finalize_amdgcn_begin(job->arena, job->program, processor, &job->output, &module, &job->log) ||
        !finalize_amdgcn_kernel(&module, job->kernel, (struct gpu_shape){0}, job->dump, &job->log))
        return false;
    finalize_amdgcn_end(&module);
    return true;
}

static const struct back_end {
    bool (*finalize)(struct job *job, unsigned variant);
    unsigned variant;
} back_ends[] = {
    {finalize_for_cpu, CPU_X86_AVX2},
    {finalize_for_cpu, CPU_X86_AVX512},
    {finalize_for_cpu, CPU_ARM64},
    {finalize_for_cpu, CPU_ARM64_V82},
    {finalize_to_spirv, true},
    {finalize_to_spirv, false},
    {finalize_to_ptx, 0},
    {finalize_to_llvm, 0},
    {finalize_to_llvm, 1},
    {finalize_to_amdgcn, false},
    {finalize_to_amdgcn, true},
    {foresee, IR_CHECK_BOUNDS},
};

static void use_program(struct job *job)
{
    const struct hsail_program *program = job->program;
    if (program->data_size <= SEGMENT_LIMIT)
        hsail_write_data(program, arena_alloc(job->arena, program->data_size, 1), 0);
    if (!program->kernel_count)
        return;
    job->kernel = &program->kernels[roll(&job->dice, program->kernel_count)];
    if (!is_accepted(finalize_survey(job->arena, program, job->kernel, &job->survey, &job->log), &job->log))
        return;
    const struct back_end *back_end = &PICK(&job->dice, back_ends);
    struct text dump = {0};
    job->dump = one_in(&job->dice, 16) ? &dump : NULL;
    choose_launch(job);
    is_accepted(back_end->finalize(job, back_end->variant), &job->log);
    job->dump = NULL;
    text_free(&dump);
}

void use_object(struct arena *arena, const struct code_object *object, struct dice dice)
{
    for (uint32_t i = 0; i < object->module_count; i++)
        check_round_trip(arena, object->modules[i]);
    struct job job = {.arena = arena, .dice = dice};
    job.program = code_objects_link(arena, object, 1, one_in(&job.dice, 2), &job.log);
    if (is_accepted(job.program, &job.log))
        use_program(&job);
    text_free(&job.output);
    diag_free(&job.log);
}

void use_module(struct arena *arena, const struct brig_module *module, const struct diag *log,
                struct dice dice)
{
    if (is_accepted(module, log))
        use_object(arena, &(struct code_object){.modules = &module, .module_count = 1}, dice);
}
