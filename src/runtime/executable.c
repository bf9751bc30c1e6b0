#include "runtime/device.h"
#include "runtime/float_mode.h"
#include "runtime/report.h"
#include "runtime/trace.h"

#include <stdlib.h>
#include <string.h>

struct build {
    struct hyrt_executable *executable;
    const struct hyrt_module *modules;
    uint32_t module_count;
    const struct hyrt_linking *linking; /* or NULL */
    bool needs_lines;
    struct text disassembly;
    struct arena scratch;
    struct kernel *kernel; /* the one being surveyed */
    bool is_surveyed;
    struct diag messages;
    enum hyrt_status status;
};

static void open_alone(void *context)
{
    struct build *build = context;
    const struct hyrt_module *module = build->modules;
    struct code_object object;
    if (!code_object_open(&build->scratch, module->name, module->bytes, module->size, &object,
                          &build->messages))
        build->status = HYRT_BAD_MODULE;
}

static enum hyrt_status run_build(struct build *build, struct arena *arena, void (*work)(void *),
                                  struct diag *log)
{
    float_mode host = float_mode_enter();
    if (!arena_try(arena, work, build))
        build->status = HYRT_NO_MEMORY;
    float_mode_leave(host);
    arena_free(&build->scratch);
    text_free(&build->disassembly);
    report_messages(log, &build->messages);
    return build->status == HYRT_NO_MEMORY ? report(log, HYRT_NO_MEMORY, "out of memory") : build->status;
}

enum hyrt_status hyrt_module_check(const struct hyrt_module *module, struct diag *log)
{
    struct build build = {.modules = module, .module_count = 1};
    return run_build(&build, &build.scratch, open_alone, log);
}

/* BRIG has no lines, but a module that is assembled from its disassembly has. */
static const struct brig_module *with_lines(struct build *build, const struct brig_module *module)
{
    struct arena *arena = &build->executable->arena;
    build->disassembly.length = 0;
    hsail_print(module, &build->disassembly);
    if (build->disassembly.failed)
        return NULL;
    size_t size = build->disassembly.length;
    const char *name =
        arena_printf(arena, "%.*s (disassembled)", BRIG_PRINTF(brig_name(module, brig_header(module))));
    return hsail_assemble(arena, name, arena_string(arena, build->disassembly.chars, size), size,
                          &build->messages);
}

static bool add_lines(struct build *build, struct code_object *object)
{
    const struct brig_module **modules =
        ARENA_ARRAY(&build->executable->arena, const struct brig_module *, object->module_count);
    for (uint32_t i = 0; i < object->module_count; i++)
        if (!(modules[i] =
                  object->modules[i]->origins ? object->modules[i] : with_lines(build, object->modules[i])))
            return false;
    object->modules = modules;
    return true;
}

static enum hyrt_status link_modules(struct build *build)
{
    struct hyrt_executable *executable = build->executable;
    struct arena *arena = &executable->arena;
    struct code_object *objects = ARENA_ARRAY(arena, struct code_object, build->module_count);
    for (uint32_t i = 0; i < build->module_count; i++) {
        const struct hyrt_module *module = &build->modules[i];
        if (!code_object_open(arena, module->name, module->bytes, module->size, &objects[i],
                              &build->messages))
            return HYRT_BAD_MODULE;
        if (build->linking)
            code_object_set_rounding(&objects[i], build->linking->rounding);
        if (build->needs_lines && !add_lines(build, &objects[i]))
            return HYRT_BAD_MODULE;
    }
    if (build->module_count)
        executable->code_object = objects[0];
    /* Native code knows where the variables are, and another module would move them. */
    if (build->module_count > 1)
        executable->code_object.variant_count = 0;
    executable->program =
        code_objects_link(arena, objects, build->module_count, build->linking != NULL, &build->messages);
    return executable->program ? HYRT_OK : HYRT_BAD_PROGRAM;
}

static void survey_kernel(void *context)
{
    struct build *build = context;
    struct kernel *kernel = build->kernel;
    build->is_surveyed = finalize_survey(&build->scratch, build->executable->program, kernel->hsail,
                                         &kernel->survey, &build->messages);
}

static bool fits(struct build *build, const char *segment, uint32_t size, uint32_t limit)
{
    const struct hsail_kernel *kernel = build->kernel->hsail;
    return size <= limit || diag_error(&build->messages, brig_origin(kernel->module, &kernel->entry->base),
                                       "kernel '%s' needs %u bytes of %s, but the limit is %u", kernel->name,
                                       size, segment, limit);
}

static enum hyrt_status load_kernel(struct build *build, const struct hsail_kernel *hsail)
{
    struct hyrt_executable *executable = build->executable;
    const struct hyrt_agent *agent = executable->agent;
    void *state = arena_alloc(&executable->arena, 1, agent->ops->kernel_state_size);
    struct kernel *kernel = build->kernel = &executable->kernels[executable->kernel_count++];
    *kernel = (struct kernel){.hsail = hsail, .state = state};

    if (!arena_try(&build->scratch, survey_kernel, build))
        return HYRT_NO_MEMORY;
    arena_free(&build->scratch);
    kernel->face = (struct hyrt_kernel){
        .name = hsail->name,
        .abi = &hsail->abi,
        .group_size = kernel->survey.group_size,
        .private_size = kernel->survey.private_size,
        .wave_size = kernel->survey.wave_size,
        .has_call_stack = kernel->survey.has_call_stack,
        .executable = executable,
    };
    bool is_sound = build->is_surveyed &&
                    fits(build, "private memory", kernel->survey.private_size, agent->max_private_size) &&
                    fits(build, "arguments", hsail->abi.kernarg_size, agent->max_kernarg_size) &&
                    (!agent->ops->load || agent->ops->load(kernel, &build->messages));
    return is_sound ? HYRT_OK : HYRT_BAD_PROGRAM;
}

static enum hyrt_status place_data(struct hyrt_executable *executable)
{
    const struct hsail_program *program = executable->program;
    if (!program->data_size)
        return HYRT_OK;
    size_t alignment = MAX(program->data_alignment, 1);
    if (program->data_size <= executable->agent->memory_size)
        executable->data_buffer = hyrt_buffer_create(program->data_size + alignment);
    if (!executable->data_buffer)
        return HYRT_NO_MEMORY;
    char *memory = hyrt_buffer_memory(executable->data_buffer);
    executable->data = memset(memory + -(uintptr_t)memory % alignment, 0, program->data_size);
    hsail_write_data(program, executable->data, (uintptr_t)executable->data);
    return HYRT_OK;
}

static void build_executable(void *context)
{
    struct build *build = context;
    struct hyrt_executable *executable = build->executable;
    build->status = link_modules(build);
    if (build->status)
        return;
    const struct hsail_program *program = executable->program;
    executable->kernels = ARENA_ARRAY(&executable->arena, struct kernel, program->kernel_count);
    for (uint32_t i = 0; i < program->kernel_count && !build->status; i++)
        build->status = load_kernel(build, &program->kernels[i]);
    if (!build->status && !(build->linking && build->linking->is_trial))
        build->status = place_data(executable);
}

static enum hyrt_status create(const struct hyrt_agent *agent, struct build build,
                               struct hyrt_executable **executable, struct diag *log)
{
    struct hyrt_executable *made = malloc(sizeof *made);
    *executable = NULL;
    if (!made)
        return report(log, HYRT_NO_MEMORY, "out of memory");
    *made = (struct hyrt_executable){.references = 1, .agent = agent};

    build.executable = made;
    uint64_t traced = trace_start();
    enum hyrt_status status = run_build(&build, &made->arena, build_executable, log);
    trace_span(traced, NULL, "load",
               build.module_count && build.modules->name ? build.modules->name : "module");
    if (status)
        hyrt_executable_release(made);
    else
        *executable = made;
    return status;
}

enum hyrt_status hyrt_executable_create(const struct hyrt_agent *agent, const struct hyrt_module *modules,
                                        uint32_t module_count, struct hyrt_executable **executable,
                                        struct diag *log)
{
    return create(agent, (struct build){.modules = modules, .module_count = module_count}, executable, log);
}

enum hyrt_status hyrt_executable_link(const struct hyrt_agent *agent, const struct hyrt_module *modules,
                                      uint32_t module_count, const struct hyrt_linking *linking,
                                      struct hyrt_executable **executable, struct diag *log)
{
    struct build build = {.modules = modules, .module_count = module_count, .linking = linking};
    struct diag plain = {0}, lined = {0};
    enum hyrt_status status = create(agent, build, executable, &plain);
    if (status == HYRT_BAD_PROGRAM) {
        struct hyrt_executable *again;
        build.needs_lines = true;
        if (create(agent, build, &again, &lined) == status)
            diag_free(&plain);
        else
            diag_free(&lined);
        hyrt_executable_release(again);
    }
    report_messages(log, &plain);
    report_messages(log, &lined);
    return status;
}

void hyrt_code_object_write(const struct brig_module *const *modules, uint32_t module_count,
                            const struct code_settings *settings, struct text *out)
{
    code_object_write(&(struct code_object){modules, module_count, .settings = *settings}, out);
}

const struct hsail_program *hyrt_executable_program(const struct hyrt_executable *executable)
{
    return executable->program;
}

const struct code_settings *hyrt_executable_settings(const struct hyrt_executable *executable)
{
    return &executable->code_object.settings;
}

void *hyrt_executable_data(const struct hyrt_executable *executable)
{
    return executable->data;
}

size_t hyrt_executable_data_size(const struct hyrt_executable *executable)
{
    return executable->program->data_size;
}

void hyrt_executable_retain(struct hyrt_executable *executable)
{
    executable->references++;
}

void hyrt_executable_release(struct hyrt_executable *executable)
{
    if (!executable || --executable->references)
        return;
    const struct device_ops *ops = executable->agent->ops;
    for (uint32_t i = 0; ops->unload && i < executable->kernel_count; i++)
        ops->unload(&executable->kernels[i]);
    hyrt_buffer_release(executable->data_buffer);
    arena_free(&executable->arena);
    free(executable);
}

const struct hyrt_kernel *hyrt_executable_kernel(const struct hyrt_executable *executable, uint32_t index)
{
    return index < executable->kernel_count ? &executable->kernels[index].face : NULL;
}

const struct hyrt_kernel *hyrt_executable_find(const struct hyrt_executable *executable, const char *name)
{
    for (uint32_t i = 0; i < executable->kernel_count; i++)
        if (strcmp(executable->kernels[i].face.name, name) == 0)
            return &executable->kernels[i].face;
    return NULL;
}
