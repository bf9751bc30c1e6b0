/* hsa_ext_finalize.h: programs, which gather modules and become code objects. */
#include "api/hsa/code.h"

#include <pthread.h>
#include <stdlib.h>

#define EXT_STATUS(name) ((hsa_status_t)HSA_EXT_STATUS_ERROR_##name)

struct program {
    hsa_machine_model_t model;
    hsa_profile_t profile;
    hsa_default_float_rounding_mode_t rounding;
    pthread_mutex_t lock;
    struct arena arena;
    VEC(hsa_ext_module_t) given;
    VEC(const struct brig_module *) modules; /* checked copies of those */
};

static void destroy_program(void *object)
{
    struct program *program = object;
    pthread_mutex_destroy(&program->lock);
    arena_free(&program->arena);
    free(program);
}

static const struct handle_kind program_kind = {.destroy = destroy_program};

/* Declares `name`, or leaves the function. */
#define FIND_PROGRAM(name, program)                                            \
    REQUIRE_INIT();                                                            \
    struct program *const name = handle_find(&program_kind, (program).handle); \
    if (!(name))                                                               \
    return EXT_STATUS(INVALID_PROGRAM)

hsa_status_t hsa_ext_program_create(hsa_machine_model_t machine_model, hsa_profile_t profile,
                                    hsa_default_float_rounding_mode_t default_float_rounding_mode,
                                    const char *options, hsa_ext_program_t *program)
{
    (void)options;
    REQUIRE_INIT();
    REQUIRE(machine_model <= HSA_MACHINE_MODEL_LARGE && is_profile(profile) &&
                default_float_rounding_mode <= HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR && program,
            INVALID_ARGUMENT);
    struct program *made = malloc(sizeof *made);
    if (made)
        *made = (struct program){machine_model, profile, default_float_rounding_mode,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    return handle_publish(&program_kind, made, &program->handle);
}

hsa_status_t hsa_ext_program_destroy(hsa_ext_program_t program)
{
    REQUIRE_INIT();
    return handle_destroy(&program_kind, program.handle) ? HSA_STATUS_SUCCESS : EXT_STATUS(INVALID_PROGRAM);
}

/* ---- Finding out whether the modules link ---- */

struct rehearsal {
    const struct program *program;
    const struct controls *controls;
    struct arena arena;
    struct diag *log;
    enum link_fault fault;
};

static void run_rehearsal(void *context)
{
    struct rehearsal *work = context;
    uint32_t count = work->program->modules.count;
    struct hsail_input *inputs = ARENA_ARRAY(&work->arena, struct hsail_input, count);
    for (uint32_t i = 0; i < count; i++)
        inputs[i] = (struct hsail_input){work->program->modules.items[i], 0, work->controls};
    struct hsail_linking linking = {inputs, count, true, LINK_OK};
    hsail_link_inputs(&work->arena, &linking, work->log);
    work->fault = linking.fault;
}

/* The log gets the reason only if the fault is this one. */
static bool has_fault(const struct program *program, const struct controls *controls, enum link_fault fault,
                      struct diag *log)
{
    struct diag messages = {0};
    struct rehearsal work = {.program = program, .controls = controls, .log = &messages};
    arena_try(&work.arena, run_rehearsal, &work);
    arena_free(&work.arena);
    if (work.fault == fault && log)
        text_puts(&log->log, diag_string(&messages));
    diag_free(&messages);
    return work.fault == fault;
}

/* ---- Modules ---- */

struct addition {
    struct program *program;
    hsa_ext_module_t module;
    struct diag log;
    hsa_status_t status;
};

static hsa_status_t add_module(struct program *program, hsa_ext_module_t given, struct diag *log)
{
    static const char magic[8] = "HSA BRIG";
    VEC_FOR_EACH (known, program->given)
        if (*known == given)
            return EXT_STATUS(MODULE_ALREADY_INCLUDED);
    if (!given || strncmp((const char *)given, magic, sizeof magic) != 0) {
        diag_error(log, NO_LOC, "a module must be BRIG");
        return EXT_STATUS(INVALID_MODULE);
    }
    uint64_t size;
    memcpy(&size, (const char *)given + offsetof(BrigModuleHeader, byteCount), sizeof size);
    const char *name = arena_printf(&program->arena, "module %u", program->modules.count + 1);
    const struct brig_module *module = brig_open(&program->arena, name, given, size, log);
    if (!module)
        return EXT_STATUS(INVALID_MODULE);
    if (brig_header(module)->machineModel != program->model ||
        brig_header(module)->profile != program->profile)
        return EXT_STATUS(INCOMPATIBLE_MODULE);

    VEC_RESERVE(&program->arena, program->given, program->given.count + 1);
    VEC_PUSH(&program->arena, program->modules, module);
    if (program->modules.count > 1 && has_fault(program, NULL, LINK_BAD_SYMBOLS, log)) {
        program->modules.count--;
        return EXT_STATUS(SYMBOL_MISMATCH);
    }
    VEC_PUSH(&program->arena, program->given, given);
    return HSA_STATUS_SUCCESS;
}

static void run_addition(void *context)
{
    struct addition *work = context;
    work->status = add_module(work->program, work->module, &work->log);
}

hsa_status_t hsa_ext_program_add_module(hsa_ext_program_t program, hsa_ext_module_t module)
{
    FIND_PROGRAM(found, program);
    struct addition work = {found, module, .status = HSA_STATUS_ERROR_OUT_OF_RESOURCES};
    pthread_mutex_lock(&found->lock);
    arena_try(&found->arena, run_addition, &work);
    pthread_mutex_unlock(&found->lock);
    return show_log(&work.log, work.status);
}

/* NULL past the last. */
static hsa_ext_module_t module_at(struct program *program, uint32_t index)
{
    pthread_mutex_lock(&program->lock);
    hsa_ext_module_t module = index < program->given.count ? program->given.items[index] : NULL;
    pthread_mutex_unlock(&program->lock);
    return module;
}

hsa_status_t hsa_ext_program_iterate_modules(hsa_ext_program_t program,
                                             hsa_status_t (*callback)(hsa_ext_program_t program,
                                                                      hsa_ext_module_t module, void *data),
                                             void *data)
{
    FIND_PROGRAM(found, program);
    REQUIRE(callback, INVALID_ARGUMENT);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    hsa_ext_module_t module;
    for (uint32_t i = 0; !status && (module = module_at(found, i)); i++)
        status = callback(program, module, data);
    return status;
}

hsa_status_t hsa_ext_program_get_info(hsa_ext_program_t program, hsa_ext_program_info_t attribute,
                                      void *value)
{
    FIND_PROGRAM(found, program);
    REQUIRE(value, INVALID_ARGUMENT);
    switch (attribute) {
    case HSA_EXT_PROGRAM_INFO_MACHINE_MODEL: return ANSWER(value, hsa_machine_model_t, found->model);
    case HSA_EXT_PROGRAM_INFO_PROFILE: return ANSWER(value, hsa_profile_t, found->profile);
    case HSA_EXT_PROGRAM_INFO_DEFAULT_FLOAT_ROUNDING_MODE:
        return ANSWER(value, hsa_default_float_rounding_mode_t, found->rounding);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

/* ---- Finalizing ---- */

static struct controls read_controls(const hsa_ext_control_directives_t *given)
{
    const uint64_t *grid = given->required_grid_size;
    hsa_dim3_t group = given->required_workgroup_size;
    return (struct controls){
        .present = given->control_directives_mask,
        .values = {[BRIG_CONTROL_ENABLEBREAKEXCEPTIONS] = {given->break_exceptions_mask},
                   [BRIG_CONTROL_ENABLEDETECTEXCEPTIONS] = {given->detect_exceptions_mask},
                   [BRIG_CONTROL_MAXDYNAMICGROUPSIZE] = {given->max_dynamic_group_size},
                   [BRIG_CONTROL_MAXFLATGRIDSIZE] = {given->max_flat_grid_size},
                   [BRIG_CONTROL_MAXFLATWORKGROUPSIZE] = {given->max_flat_workgroup_size},
                   [BRIG_CONTROL_REQUIREDDIM] = {given->required_dim},
                   [BRIG_CONTROL_REQUIREDGRIDSIZE] = {grid[0], grid[1], grid[2]},
                   [BRIG_CONTROL_REQUIREDWORKGROUPSIZE] = {group.x, group.y, group.z}},
    };
}

static hsa_status_t finalize(struct program *program, const struct hyrt_agent *agent,
                             const struct code_settings *settings, hsa_code_object_t *code_object)
{
    struct text bytes = {0};
    pthread_mutex_lock(&program->lock);
    hyrt_code_object_write(program->modules.items, program->modules.count, settings, &bytes);
    pthread_mutex_unlock(&program->lock);
    hsa_status_t status = bytes.failed ? HSA_STATUS_ERROR_OUT_OF_RESOURCES
                                       : code_object_create(agent, bytes.chars, bytes.length,
                                                            EXT_STATUS(FINALIZATION_FAILED), code_object);
    text_free(&bytes);
    if (status != EXT_STATUS(FINALIZATION_FAILED))
        return status;

    pthread_mutex_lock(&program->lock);
    if (has_fault(program, &settings->controls, LINK_BAD_CONTROLS, NULL))
        status = EXT_STATUS(DIRECTIVE_MISMATCH);
    pthread_mutex_unlock(&program->lock);
    return status;
}

hsa_status_t hsa_ext_program_finalize(hsa_ext_program_t program, hsa_isa_t isa, int32_t call_convention,
                                      hsa_ext_control_directives_t control_directives, const char *options,
                                      hsa_code_object_type_t code_object_type, hsa_code_object_t *code_object)
{
    (void)options;
    FIND_PROGRAM(found, program);
    REQUIRE(isa_find(isa), INVALID_ISA);
    REQUIRE((call_convention == 0 || call_convention == HSA_EXT_FINALIZER_CALL_CONVENTION_AUTO) &&
                code_object_type == HSA_CODE_OBJECT_TYPE_PROGRAM && code_object,
            INVALID_ARGUMENT);
    struct code_settings settings = {
        .profile = found->profile,
        .rounding = found->rounding ? brig_rounding(found->rounding) : BRIG_ROUND_FLOAT_NEAR_EVEN,
        .controls = read_controls(&control_directives),
    };
    const char *fault = controls_check(&settings.controls);
    if (!fault)
        return finalize(found, isa_find(isa), &settings, code_object);
    struct diag log = {0};
    diag_error(&log, NO_LOC, "in hsa_ext_control_directives_t, %s", fault);
    return show_log(&log, EXT_STATUS(DIRECTIVE_MISMATCH));
}
