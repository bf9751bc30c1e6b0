#include "cli/cli.h"
#include "cli/disassemble.h"
#include "cli/explain.h"
#include "cli/gpu_code.h"
#include "cli/object_file.h"
#include "finalize/code_object.h"
#include "finalize/tile_kind.h"
#include "simt/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_GROUP_ITEMS = 256, DEFAULT_GRID_EXTENT = 4096 };

struct request {
    const char *output, *target, *local, *grid, *kernel;
    bool shows_ir, shows_asm, explains;
};

struct finalizing {
    struct arena *arena;
    const struct request *request;
    const struct hsail_program *program;
    enum cpu_target target;
    const char *gpu_target;                 /* NULL if it is for the host */
    const struct llvm_processor *processor; /* NULL unless it is for an object file */
    uint64_t group[3], grid[3];
    uint32_t group_dimensions, grid_dimensions; /* 0 if not given */
    VEC(struct code_variant) variants;
};

static void add_variant(struct finalizing *work, uint32_t index, struct simt_shape shape)
{
    const struct hsail_kernel *kernel = &work->program->kernels[index];
    struct text dump = {0};
    struct finalize_report report = {0};
    struct finalize_options options = {.target = work->target,
                                       .shape = shape,
                                       .verify = true,
                                       .dump = work->request->shows_ir ? &dump : NULL,
                                       .report = &report};
    struct code_variant variant = {.kernel = index, .shape = shape};
    struct diag log = {0};
    check(finalize_cpu(work->arena, work->program, kernel, &options, &variant.code, &log), &log);
    if (dump.failed)
        fail("out of memory");

    if (work->request->shows_ir || work->request->shows_asm || work->request->explains)
        printf("%skernel %s for %s, %s of %u x %u x %u: %u bytes\n%s", work->request->explains ? "" : "; ",
               kernel->name, cpu_target_name(work->target),
               memcmp(shape.tile, shape.extent, sizeof shape.tile) ? "edges of tiles" : "tiles",
               shape.tile[0], shape.tile[1], shape.tile[2], variant.code.size, text_string(&dump));
    if (work->request->explains)
        print_explanation(&report);
    if (work->request->shows_asm)
        print_disassembly(work->target, &variant.code);
    text_free(&dump);
    VEC_PUSH(work->arena, work->variants, variant);
}

/* The launch that the options describe, with likely values for what they leave out. */
static struct launch imagine_launch(const struct finalizing *work, const struct hsail_kernel *kernel,
                                    const struct kernel_survey *survey)
{
    const uint32_t *required = kernel->abi.required_group;
    struct launch launch = {
        .dimensions = MAX(work->group_dimensions, work->grid_dimensions),
        .group_size = survey->group_size,
        .unit_count = 1,
    };
    if (!launch.dimensions)
        launch.dimensions =
            1 + log2_floor(survey->dimensions_used | 1 | (required[1] > 1) << 1 | (required[2] > 1) << 2);
    for (uint32_t d = 0; d < 3; d++) {
        uint32_t usual = required[0] ? required[d] : d ? 1 : DEFAULT_GROUP_ITEMS;
        launch.group[d] = work->group_dimensions ? (uint32_t)work->group[d] : usual;
        if (required[0] && launch.group[d] != required[d])
            fail("kernel '%s' requires work-groups of %u x %u x %u", kernel->name, required[0], required[1],
                 required[2]);
        bool is_guessed = !work->grid_dimensions && d < launch.dimensions;
        launch.grid[d] =
            (uint32_t)(is_guessed ? round_up(DEFAULT_GRID_EXTENT, launch.group[d]) : work->grid[d]);
        launch.group_count[d] = (uint32_t)divide_up(launch.grid[d], launch.group[d]);
    }
    if ((uint64_t)launch.group[0] * launch.group[1] * launch.group[2] > CPU_MAX_GROUP_ITEMS)
        fail("a work-group must have from 1 to %d work-items", CPU_MAX_GROUP_ITEMS);
    return launch;
}

static struct simt_width pinned_width(void)
{
    struct simt_width width = {0};
    struct diag log = {0};
    check(finalize_read_width(getenv("HALYARD_WIDTH"), &width, &log), &log);
    return width;
}

static bool is_chosen(const struct finalizing *work, const struct hsail_kernel *kernel)
{
    return !work->request->kernel || strcmp(work->request->kernel, kernel->name) == 0;
}

/* A GPU's memories are not known here, so they are held to the host's. */
static struct kernel_survey survey_within_limits(const struct finalizing *work,
                                                 const struct hsail_kernel *kernel)
{
    struct kernel_limits limits = {work->gpu_target ? GPU_MAX_GROUP_ITEMS : CPU_MAX_GROUP_ITEMS,
                                   CPU_MAX_GROUP_SIZE, CPU_MAX_PRIVATE_SIZE, CPU_MAX_KERNARG_SIZE};
    struct kernel_survey survey;
    struct diag log = {0};
    check(finalize_survey(work->arena, work->program, kernel, &survey, &log) &&
              finalize_check_limits(kernel, &survey, limits, &log),
          &log);
    return survey;
}

static void finalize_kernel(struct finalizing *work, uint32_t index)
{
    const struct hsail_kernel *kernel = &work->program->kernels[index];
    struct kernel_survey survey = survey_within_limits(work, kernel);
    struct launch launch = imagine_launch(work, kernel, &survey);
    launch.kernarg = arena_alloc(work->arena, 1, kernel->abi.kernarg_size);
    struct simt_shape whole = finalize_shape(&survey, &launch, pinned_width());
    for (unsigned edges = 0; edges < TILE_KINDS; edges++)
        if (tile_kind_occurs(&launch, &whole, edges))
            add_variant(work, index, edges ? finalize_edge_shape(&survey, &launch, whole, edges) : whole);
}

static void add_to_object(const struct finalizing *work, struct llvm_object *object,
                          const struct hsail_kernel *kernel)
{
    struct kernel_survey survey = survey_within_limits(work, kernel);
    struct launch launch = imagine_launch(work, kernel, &survey);
    struct text dump = {0};
    struct llvm_kernel_options options = {&survey, &launch, !work->grid_dimensions, pinned_width(),
                                          work->request->shows_ir ? &dump : NULL};
    struct diag log = {0};
    check(llvm_object_add(object, kernel, &options, &log), &log);
    if (dump.failed)
        fail("out of memory");
    if (options.dump)
        printf("; kernel %s for %s\n%s", kernel->name, work->processor->name, text_string(&dump));
    text_free(&dump);
}

static void finalize_object(const struct finalizing *work, const char *input)
{
    struct llvm_object object;
    struct text module = {0};
    struct diag log = {0};
    check(llvm_object_begin(&object, work->arena, work->program, work->processor, &module, &log), &log);
    for (uint32_t i = 0; i < work->program->kernel_count; i++)
        if (is_chosen(work, &work->program->kernels[i]))
            add_to_object(work, &object, &work->program->kernels[i]);
    if (work->request->kernel && !object.kernel_names.count)
        fail("%s has no kernel '%s'", input, work->request->kernel);
    llvm_object_end(&object);
    write_object_file(work->processor, &module, work->request->output, work->request->shows_asm);
    text_free(&module);
}

/* The host's processor, unless HALYARD_DEVICE leaves it out. */
static const char *default_target(void)
{
    const struct hyrt_agent *host = host_agent();
    if (host)
        return host->target;
    return strncmp(default_agent()->target, "ptx", strlen("ptx")) == 0 ? "ptx" : "spirv";
}

static void refuse_target(const char *target, bool needs_cpu)
{
    struct text names = {0};
    if (!needs_cpu) {
        text_puts(&names, "spirv, ptx, amdgcn-gfxNNN, ");
        for (const struct llvm_processor *processor = llvm_processors; processor->name; processor++)
            text_printf(&names, "%s, ", processor->name);
    }
    for (enum cpu_target cpu = 0; cpu + 1 < CPU_TARGET_COUNT; cpu++)
        text_printf(&names, "%s%s", cpu ? ", " : "", cpu_target_name(cpu));
    fail_usage("--target must be %s or %s, not '%s'", text_string(&names),
               cpu_target_name(CPU_TARGET_COUNT - 1), target);
}

static void read_request(struct invocation *call, struct request *request, struct finalizing *work)
{
    const struct flag flags[] = {
        {"-o", &request->output, NULL},
        {"--show-ir", NULL, &request->shows_ir},
        {"--show-asm", NULL, &request->shows_asm},
        {"--target", &request->target, NULL},
        {"--local", &request->local, NULL},
        {"--grid", &request->grid, NULL},
        {"--kernel", &request->kernel, NULL},
        {0},
    };
    enum { FINALIZE_ONLY = 3 };
    parse_words(call, flags + (request->explains ? FINALIZE_ONLY : 0), false);
    if (!request->explains && !request->output && !request->shows_ir && !request->shows_asm)
        fail_usage("'finalize' needs -o, --show-ir or --show-asm");
    const char *target = request->target ? request->target : default_target();
    if (!request->explains && is_gpu_target(target))
        work->gpu_target = target;
    else if (!request->explains && llvm_processor_find(target))
        work->processor = llvm_processor_find(target);
    else if (!cpu_target_find(target, &work->target))
        refuse_target(target, request->explains);
    if (work->gpu_target && request->grid)
        fail_usage("code for %s suits every grid, so it takes no --grid", target);
    if (request->local)
        work->group_dimensions = parse_sizes("--local", request->local, 1, CPU_MAX_GROUP_ITEMS, work->group);
    if (request->grid)
        work->grid_dimensions = parse_sizes("--grid", request->grid, 1, UINT32_MAX, work->grid);
}

static void finalize_input(struct invocation *call, struct request request)
{
    struct finalizing work = {
        .arena = call->arena, .request = &request, .group = {1, 1, 1}, .grid = {1, 1, 1}};
    read_request(call, &request, &work);

    struct hyrt_module input = load_input(call);
    struct diag log = {0};
    struct code_object object;
    check(code_object_open(call->arena, input.name, input.bytes, input.size, &object, &log), &log);
    work.program = code_objects_link(call->arena, &object, 1, true, &log);
    check(work.program, &log);
    if (work.processor) {
        finalize_object(&work, input.name);
        return;
    }
    if (work.gpu_target) {
        for (uint32_t i = 0; i < work.program->kernel_count; i++)
            if (is_chosen(&work, &work.program->kernels[i]))
                survey_within_limits(&work, &work.program->kernels[i]);
        write_gpu_code(call->arena, work.program,
                       &(struct gpu_request){work.gpu_target, input.name, request.output, request.kernel,
                                             request.local ? work.group : NULL, request.shows_ir,
                                             request.shows_asm});
        return;
    }

    for (uint32_t i = 0; i < work.program->kernel_count; i++)
        if (is_chosen(&work, &work.program->kernels[i]))
            finalize_kernel(&work, i);
    if (request.kernel && !work.variants.count)
        fail("%s has no kernel '%s'", input.name, request.kernel);
    if (!request.output)
        return;
    struct text contents = {0};
    object.target = work.target;
    object.variants = work.variants.items;
    object.variant_count = work.variants.count;
    code_object_write(&object, &contents);
    write_or_fail(request.output, &contents);
    text_free(&contents);
}

void command_finalize(struct invocation *call)
{
    finalize_input(call, (struct request){0});
}

void command_explain(struct invocation *call)
{
    finalize_input(call, (struct request){.explains = true});
}
