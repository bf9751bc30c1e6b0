#include "runtime/address_book.h"
#include "runtime/check.h"
#include "runtime/float_mode.h"
#include "runtime/report.h"
#include "runtime/residence.h"
#include "runtime/trace.h"

#include <stdlib.h>
#include <string.h>

struct build {
    struct hyrt_executable *executable;
    const struct hyrt_module *modules;
    uint32_t module_count;
    const struct hyrt_linking *linking; /* or NULL */
    enum hyrt_checking checking;
    bool needs_lines;
    struct text disassembly;
    struct arena scratch;
    struct kernel *kernel; /* the one being surveyed */
    bool is_surveyed;
    struct diag refusal; /* of that kernel */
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
    diag_free(&build->refusal);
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
    const struct hyrt_agent *agent = build->executable->agent;
    const struct hsail_program *program = build->executable->program;
    if (agent->ops->gpu) {
        build->is_surveyed = finalize_survey_for_gpu(&build->scratch, program, kernel->hsail,
                                                     agent->wave_size, &kernel->survey, &build->messages);
        return;
    }
    build->is_surveyed =
        finalize_survey(&build->scratch, program, kernel->hsail, &kernel->survey, &build->messages);
    /* What the host's kernel only reads may stay on the GPUs. */
    struct kernel_survey other;
    if (build->is_surveyed && gpus_are_expected() &&
        finalize_survey_for_gpu(&build->scratch, program, kernel->hsail, agent->wave_size, &other,
                                &build->messages))
        kernel->survey.demands = other.demands;
}

static struct source_loc place_of(const struct hsail_kernel *kernel)
{
    return brig_origin(kernel->module, &kernel->entry->base);
}

static bool offers(struct build *build, bool is_needed, enum hyrt_feature feature, const char *what)
{
    const struct hyrt_agent *agent = build->executable->agent;
    const struct hsail_kernel *kernel = build->kernel->hsail;
    return !is_needed || agent->features & feature ||
           diag_error(&build->refusal, place_of(kernel), "kernel '%s' needs %s, which %s lacks", kernel->name,
                      what, agent->id);
}

static bool suits_gpu(struct build *build)
{
    const struct kernel_survey *survey = &build->kernel->survey;
    return offers(build, survey->demands.has_images, HYRT_IMAGES, "images") &&
           offers(build, survey->demands.has_signals, HYRT_SYSTEM_MEMORY, "signals") &&
           offers(build, survey->demands.has_doubles, HYRT_DOUBLES, "doubles") &&
           offers(build, survey->demands.has_long_atomics, HYRT_LONG_ATOMICS, "64-bit atomics");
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
    if (!build->is_surveyed)
        return HYRT_BAD_PROGRAM;
    struct kernel_limits limits = {agent->max_group_items, agent->max_group_size, agent->max_private_size,
                                   agent->max_kernarg_size};
    if (finalize_check_limits(hsail, &kernel->survey, limits, &build->refusal) &&
        (!agent->ops->gpu || suits_gpu(build)) &&
        (!agent->ops->load || agent->ops->load(kernel, &build->refusal)))
        return HYRT_OK;
    kernel->face.refusal = arena_printf(&executable->arena, "%s", diag_string(&build->refusal));
    diag_free(&build->refusal);
    return HYRT_OK;
}

enum hyrt_status hyrt_kernel_check(const struct hyrt_kernel *kernel, struct diag *log)
{
    if (kernel->refusal && log) {
        text_puts(&log->log, kernel->refusal);
        log->error_count++;
    }
    return kernel->refusal ? HYRT_BAD_PROGRAM : HYRT_OK;
}

static void warn_of_refusal(struct text *log, const char *refusal)
{
    static const char severity[] = "error: ";
    for (const char *found; (found = strstr(refusal, severity)); refusal = found + strlen(severity))
        text_printf(log, "%.*swarning: ", (int)(found - refusal), refusal);
    text_puts(log, refusal);
}

static enum hyrt_status report_refusals(struct build *build)
{
    const struct kernel *first = build->executable->kernels, *end = first + build->executable->kernel_count;
    bool any_can_run = false;
    for (const struct kernel *kernel = first; kernel < end; kernel++)
        any_can_run |= !kernel->face.refusal;
    enum hyrt_status status = HYRT_OK;
    for (const struct kernel *kernel = first; kernel < end; kernel++)
        if (!any_can_run)
            status = hyrt_kernel_check(&kernel->face, &build->messages);
        else if (kernel->face.refusal)
            warn_of_refusal(&build->messages.log, kernel->face.refusal);
    return status;
}

/* Where the agent's kernels see a byte of this root. */
static enum hyrt_status find_address(const struct hyrt_agent *agent, struct hyrt_buffer *root,
                                     const void *byte, uint64_t *address, struct diag *log)
{
    struct mirror *mirror;
    *address = (uintptr_t)byte;
    if (!agent->ops->gpu)
        return HYRT_OK;
    enum hyrt_status status = residence_attach(root, agent, &mirror, log);
    if (!status)
        *address += mirror->block.address - (uintptr_t)root->memory;
    return status;
}

static enum hyrt_status place_data(struct build *build)
{
    struct hyrt_executable *executable = build->executable;
    const struct hsail_program *program = executable->program;
    if (!program->data_size)
        return HYRT_OK;
    size_t alignment = MAX(program->data_alignment, 1);
    struct hyrt_buffer *buffer = program->data_size <= executable->agent->memory_size
                                     ? hyrt_buffer_create(program->data_size + alignment)
                                     : NULL;
    if (build->linking)
        buffer = hyrt_buffer_publish(buffer);
    else if (executable->agent->ops->gpu)
        hyrt_buffer_let_roam(buffer, true);
    if (!(executable->data_buffer = buffer))
        return HYRT_NO_MEMORY;
    executable->data = memset(buffer->memory + -(uintptr_t)buffer->memory % alignment, 0, program->data_size);
    uint64_t address;
    enum hyrt_status status =
        find_address(executable->agent, buffer, executable->data, &address, &build->messages);
    if (!status)
        hsail_write_data(program, executable->data, address);
    return status;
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
    if (!build->status)
        build->status = report_refusals(build);
    if (!build->status && !(build->linking && build->linking->is_trial))
        build->status = place_data(build);
}

static enum hyrt_status create(const struct hyrt_agent *agent, struct build build,
                               struct hyrt_executable **executable, struct diag *log)
{
    struct hyrt_executable *made = malloc(sizeof *made);
    *executable = NULL;
    if (!made)
        return report(log, HYRT_NO_MEMORY, "out of memory");
    *made =
        (struct hyrt_executable){.references = 1, .agent = agent, .checks = checks_wanted(build.checking)};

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

enum hyrt_status hyrt_executable_create_checked(const struct hyrt_agent *agent,
                                                const struct hyrt_module *module, enum hyrt_checking checking,
                                                struct hyrt_executable **executable, struct diag *log)
{
    return create(agent, (struct build){.modules = module, .module_count = 1, .checking = checking},
                  executable, log);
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

const struct hyrt_agent *hyrt_executable_agent(const struct hyrt_executable *executable)
{
    return executable->agent;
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

/* Takes over the reference. */
static bool keep_import(struct hyrt_executable *executable, struct hyrt_buffer *root)
{
    void *imports = realloc((void *)executable->imports, (executable->import_count + 1) * sizeof root);
    if (!imports) {
        hyrt_buffer_release(root);
        return false;
    }
    executable->imports = (struct hyrt_buffer **)imports;
    executable->imports[executable->import_count++] = root;
    return true;
}

enum hyrt_status hyrt_executable_import(struct hyrt_executable *executable, uint64_t offset,
                                        const void *variable, struct diag *log)
{
    const struct hyrt_agent *agent = executable->agent;
    uint64_t address = (uintptr_t)variable;
    struct hyrt_buffer *root = agent->ops->gpu ? address_book_find(address) : NULL;
    enum hyrt_status status = HYRT_OK;
    if (root)
        status = keep_import(executable, root) ? find_address(agent, root, variable, &address, log)
                                               : HYRT_NO_MEMORY;
    else if (!(agent->features & HYRT_SYSTEM_MEMORY))
        status = report(log, HYRT_BAD_ARGUMENT, "the variable at %p is not in memory that %s can reach",
                        variable, agent->id);
    memcpy((char *)executable->data + offset, &address, sizeof address);
    return status;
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
    for (uint32_t i = 0; ops->unload && !(ops->gpu && gpus_are_inherited()) && i < executable->kernel_count;
         i++)
        ops->unload(&executable->kernels[i]);
    for (uint32_t i = 0; i < executable->import_count; i++)
        hyrt_buffer_release(executable->imports[i]);
    free((void *)executable->imports);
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
