/* neon_job CASE CORE: in the current folder, turns case.brig into our code (halyard.bin), LLVM's IR for the
 * same widened program (llvm.ll) and the memory that both start from (image).
 *
 * neon_job CASE: fails unless the outputs in halyard.image and llvm.image agree.
 */
#include "job.h"

#include "../case.h"
#include "base/file.h"
#include "finalize/llvm.h"

#include <string.h>

enum { USUAL_GROUP = 64 };

struct work {
    struct arena arena;
    struct bench_case c;
    const char *core;
    struct text image;
    size_t arg_at[MAX_ARGS];
    struct diag log;
};

/* Returns where the zeros are in the image. */
static size_t reserve(struct work *work, size_t size)
{
    size_t at = round_up(work->image.length, SIMT_FRAME_ALIGNMENT), added = at + size - work->image.length;
    text_append(&work->image, arena_alloc(&work->arena, added, 1), added);
    if (work->image.failed)
        die("out of memory");
    return at;
}

static void *in_guest(size_t at)
{
    return (void *)(IMAGE_ADDRESS + at); /* NOLINT(performance-no-int-to-ptr) */
}

static struct text load(const char *path)
{
    struct text contents = {0};
    if (file_read(path, &contents))
        die("cannot read %s", path);
    return contents;
}

static void save(const char *path, const void *bytes, size_t size)
{
    if (file_replace(path, bytes, size))
        die("cannot write %s", path);
}

static void place_inputs(struct work *work)
{
    reserve(work, sizeof(struct job));
    for (unsigned i = 0; i < work->c.arg_count; i++) {
        const struct arg *arg = &work->c.args[i];
        work->arg_at[i] = reserve(work, arg->bytes);
        if (arg->role == IN || arg->role == INOUT || arg->role == SCALAR)
            arg_fill(arg, i + 1, work->image.chars + work->arg_at[i]);
    }
}

static struct launch describe_launch(struct work *work, const struct kernel_abi *abi,
                                     const struct kernel_survey *survey)
{
    const struct bench_case *c = &work->c;
    char *kernarg = arena_alloc(&work->arena, abi->kernarg_size, 1);
    struct launch launch = {
        .kernarg = kernarg, .dimensions = c->dims, .group_size = survey->group_size, .unit_count = 1};
    for (unsigned i = 0; i < c->arg_count; i++) {
        uint64_t value = IMAGE_ADDRESS + work->arg_at[i];
        if (c->args[i].role == SCRATCH) {
            value = round_up(launch.group_size, 16);
            launch.group_size = (uint32_t)(value + c->args[i].bytes);
        } else if (c->args[i].role == SCALAR || c->args[i].role == STEP) {
            memcpy(&value, work->image.chars + work->arg_at[i], c->args[i].bytes);
        }
        memcpy(kernarg + abi->args[i].offset, &value, abi->args[i].size);
    }
    for (unsigned d = 0; d < 3; d++) {
        launch.grid[d] = (uint32_t)MAX(c->global[d], 1);
        launch.group[d] = (uint32_t)(c->local[d] ? c->local[d] : d ? 1 : USUAL_GROUP);
        launch.group_count[d] = (uint32_t)divide_up(launch.grid[d], launch.group[d]);
    }
    return launch;
}

static void save_image(struct work *work, const struct hsail_program *program, struct launch launch,
                       struct simt_shape shape, const struct cpu_code *code)
{
    size_t kernarg_size = program->kernels->abi.kernarg_size, kernarg_at = reserve(work, kernarg_size);
    size_t data_at = reserve(work, program->data_size), launch_at = reserve(work, sizeof launch);
    reserve(work, code->frame_below);
    struct job job = {IMAGE_ADDRESS + launch_at,
                      IMAGE_ADDRESS + reserve(work, code->frame_above + launch.group_size),
                      launch.grid[1] / shape.tile[1] / 2,
                      launch.grid[2] / shape.tile[2] / 2,
                      launch.grid[0] / shape.tile[0],
                      launch.grid[1] / shape.tile[1]};
    char *image = work->image.chars;
    memcpy(image + kernarg_at, launch.kernarg, kernarg_size);
    hsail_write_data(program, image + data_at, IMAGE_ADDRESS + data_at);
    launch.kernarg = in_guest(kernarg_at);
    launch.data = in_guest(data_at);
    memcpy(image + launch_at, &launch, sizeof launch);
    memcpy(image, &job, sizeof job);
    save("image", image, work->image.length);
}

static void prepare(struct work *work)
{
    struct arena *arena = &work->arena;
    struct text brig = load("case.brig"), ir = {0};
    struct kernel_survey survey;
    const struct brig_module *module = brig_open(arena, "case.brig", brig.chars, brig.length, &work->log);
    const struct hsail_program *program = module ? hsail_link(arena, &module, 1, &work->log) : NULL;
    if (!program || !finalize_survey(arena, program, program->kernels, &survey, &work->log))
        die("%s", diag_string(&work->log));

    struct launch launch = describe_launch(work, &program->kernels->abi, &survey);
    struct finalize_options options = {.target = CPU_ARM64_V82,
                                       .shape = finalize_shape(&survey, &launch, (struct simt_width){0})};
    struct llvm_processor processor = {.name = "NEON",
                                       .triple = "aarch64-unknown-linux-gnu",
                                       .cpu = work->core,
                                       .features = "-sve,-sve2",
                                       .machine = cpu_target_machine(options.target),
                                       .pointer_bits = 64};
    struct cpu_code code;
    if (!finalize_cpu(arena, program, program->kernels, &options, &code, &work->log) ||
        !finalize_llvm(arena, program, program->kernels, &processor, options.shape, "_start", &ir, NULL,
                       &work->log))
        die("%s", diag_string(&work->log));
    save("halyard.bin", code.bytes, code.size);
    save("llvm.ll", ir.chars, ir.length);
    save_image(work, program, launch, options.shape, &code);
    text_free(&brig);
    text_free(&ir);
}

static const char *outputs_in(struct work *work, struct text image)
{
    char *outputs = arena_alloc(&work->arena, case_output_bytes(&work->c), 1), *next = outputs;
    for (unsigned i = 0; i < work->c.arg_count; i++)
        if (is_output(&work->c.args[i]))
            next = mempcpy(next, image.chars + work->arg_at[i], work->c.args[i].bytes);
    text_free(&image);
    return outputs;
}

static void run(void *context)
{
    struct work *work = context;
    place_inputs(work);
    if (work->core)
        prepare(work);
    else if (!case_outputs_agree(&work->c, outputs_in(work, load("halyard.image")),
                                 outputs_in(work, load("llvm.image"))))
        die("%s: the results differ", work->c.name);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3)
        die("usage: neon_job CASE [CORE]");
    static struct work work;
    work.core = argv[2];
    case_read(&work.c, argv[1]);
    if (!arena_try(&work.arena, run, &work))
        die("out of memory");
    return 0;
}
