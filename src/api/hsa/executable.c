/* Executables. Loading only gathers code objects; freezing links them all into one program, which binds the
 * variables that one declares and another defines, and numbers all indirect functions. */
#include "api/hsa/code.h"
#include "hsail/symbol.h"

#include <pthread.h>
#include <stdlib.h>

enum load_kind { FOR_PROGRAM = 1, FOR_AGENT = 2 };

struct loaded_code {
    struct loaded_code *next;
    struct code code;
    unsigned kinds; /* ours have both parts in one, so either kind of load brings all */
};

struct host_variable {
    struct host_variable *next;
    void *address;
    BrigSegment8_t segment;
    BrigAllocation8_t allocation;
    char name[];
};

struct executable {
    hsa_profile_t profile;
    hsa_default_float_rounding_mode_t rounding;
    atomic_bool is_frozen;
    pthread_mutex_t lock;
    const struct hyrt_agent *agent; /* the first that was named to it, or NULL */
    struct loaded_code *loaded;     /* in order */
    uint32_t loaded_count;
    struct host_variable *variables;

    struct hyrt_executable *linked;
    struct symbols imports;
    bool has_mismatch; /* the host defined a variable as of another kind than its declaration's */
};

static const struct handle_kind kernel_kind = {0};

bool is_kernel_object(uint64_t handle)
{
    return handle_find(&kernel_kind, handle) != NULL;
}

static void unlink_executable(struct executable *executable)
{
    const struct hyrt_kernel *kernel;
    for (uint32_t i = 0; executable->linked && (kernel = hyrt_executable_kernel(executable->linked, i)); i++)
        handle_destroy(&kernel_kind, (uintptr_t)kernel);
    symbols_free(&executable->imports);
    hyrt_executable_release(executable->linked);
    executable->linked = NULL;
}

static void destroy_executable(void *object)
{
    struct executable *executable = object;
    unlink_executable(executable);
    for (struct loaded_code *loaded = executable->loaded, *next; loaded; loaded = next) {
        next = loaded->next;
        code_free(&loaded->code);
        free(loaded);
    }
    for (struct host_variable *variable = executable->variables, *next; variable; variable = next) {
        next = variable->next;
        free(variable);
    }
    pthread_mutex_destroy(&executable->lock);
    free(executable);
}

static const struct handle_kind executable_kind = {.destroy = destroy_executable};

/* Declares `name`, or leaves the function. */
#define FIND_EXECUTABLE(name, given)                                               \
    REQUIRE_INIT();                                                                \
    struct executable *const name = handle_find(&executable_kind, (given).handle); \
    REQUIRE(name, INVALID_EXECUTABLE)

static hsa_status_t create(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding, bool is_frozen,
                           hsa_executable_t *executable)
{
    REQUIRE(is_profile(profile) && executable, INVALID_ARGUMENT);
    struct executable *made = malloc(sizeof *made);
    if (made)
        *made = (struct executable){profile, rounding, is_frozen, .lock = PTHREAD_MUTEX_INITIALIZER};
    return handle_publish(&executable_kind, made, &executable->handle);
}

hsa_status_t hsa_executable_create(hsa_profile_t profile, hsa_executable_state_t executable_state,
                                   const char *options, hsa_executable_t *executable)
{
    (void)options;
    REQUIRE_INIT();
    REQUIRE(executable_state <= HSA_EXECUTABLE_STATE_FROZEN, INVALID_ARGUMENT);
    return create(profile, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                  executable_state == HSA_EXECUTABLE_STATE_FROZEN, executable);
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile,
                                       hsa_default_float_rounding_mode_t default_float_rounding_mode,
                                       const char *options, hsa_executable_t *executable)
{
    (void)options;
    REQUIRE_INIT();
    REQUIRE(default_float_rounding_mode <= HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, INVALID_ARGUMENT);
    return create(profile, default_float_rounding_mode, false, executable);
}

hsa_status_t hsa_executable_destroy(hsa_executable_t executable)
{
    REQUIRE_INIT();
    REQUIRE(handle_destroy(&executable_kind, executable.handle), INVALID_EXECUTABLE);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_info(hsa_executable_t executable, hsa_executable_info_t attribute,
                                     void *value)
{
    FIND_EXECUTABLE(found, executable);
    REQUIRE(value, INVALID_ARGUMENT);
    switch (attribute) {
    case HSA_EXECUTABLE_INFO_PROFILE: return ANSWER(value, hsa_profile_t, found->profile);
    case HSA_EXECUTABLE_INFO_STATE:
        return ANSWER(value, hsa_executable_state_t,
                      found->is_frozen ? HSA_EXECUTABLE_STATE_FROZEN : HSA_EXECUTABLE_STATE_UNFROZEN);
    case HSA_EXECUTABLE_INFO_DEFAULT_FLOAT_ROUNDING_MODE:
        return ANSWER(value, hsa_default_float_rounding_mode_t, found->rounding);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

/* ---- Its agent. These need the lock. ---- */

static const struct hyrt_agent *agent_of(const struct executable *executable)
{
    return executable->agent ? executable->agent : agent_at(0);
}

/* Variables lie beside their code, in one agent's memory, so a second could not share them. */
static hsa_status_t check_agent(const struct executable *executable, const struct hyrt_agent *agent)
{
    if (!agent || !executable->agent || agent == executable->agent)
        return HSA_STATUS_SUCCESS;
    struct diag log = {0};
    diag_error(&log, NO_LOC, "the executable is for %s; make another for %s", executable->agent->id,
               agent->id);
    return show_log(&log, HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
}

/* ---- Symbols ---- */

/* Those of the code objects in order, and then the host's variables. NULL past the last. */
static struct symbol *symbol_at(const struct executable *executable, uint32_t index)
{
    for (const struct loaded_code *loaded = executable->loaded; loaded; loaded = loaded->next) {
        if (index < loaded->code.symbols.count)
            return &loaded->code.symbols.items[index];
        index -= loaded->code.symbols.count;
    }
    return index < executable->imports.count ? &executable->imports.items[index] : NULL;
}

static const struct symbol *find_symbol(const struct executable *executable, const char *module_name,
                                        const char *name)
{
    const struct symbol *symbol;
    for (uint32_t i = 0; (symbol = symbol_at(executable, i)); i++)
        if (export_is_named(symbol->export, module_name, name))
            break;
    return symbol;
}

hsa_status_t hsa_executable_get_symbol(hsa_executable_t executable, const char *module_name,
                                       const char *symbol_name, hsa_agent_t agent, int32_t call_convention,
                                       hsa_executable_symbol_t *symbol)
{
    (void)call_convention;
    FIND_EXECUTABLE(found, executable);
    REQUIRE(symbol_name && symbol, INVALID_ARGUMENT);
    pthread_mutex_lock(&found->lock);
    const struct symbol *named = find_symbol(found, module_name, symbol_name);
    bool is_found =
        named && (agent_find(agent) == agent_of(found) || !export_belongs_to_agent(named->export));
    pthread_mutex_unlock(&found->lock);
    REQUIRE(is_found, INVALID_SYMBOL_NAME);
    symbol->handle = (uintptr_t)named;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *symbol_name,
                                               const hsa_agent_t *agent, hsa_executable_symbol_t *symbol)
{
    return hsa_executable_get_symbol(executable, NULL, symbol_name, agent ? *agent : (hsa_agent_t){0}, 0,
                                     symbol);
}

/* Finds the next symbol of these kinds from *index on. No lock is held while a callback runs. */
static bool next_symbol(struct executable *executable, unsigned kinds, uint32_t *index,
                        hsa_executable_symbol_t *handle)
{
    const struct symbol *symbol;
    pthread_mutex_lock(&executable->lock);
    do
        symbol = symbol_at(executable, (*index)++);
    while (symbol && !(kinds & (export_belongs_to_agent(symbol->export) ? FOR_AGENT : FOR_PROGRAM)));
    pthread_mutex_unlock(&executable->lock);
    handle->handle = (uintptr_t)symbol;
    return symbol != NULL;
}

typedef hsa_status_t symbol_callback(hsa_executable_t exec, hsa_executable_symbol_t symbol, void *data);

static hsa_status_t iterate(hsa_executable_t executable, unsigned kinds, symbol_callback *callback,
                            void *data)
{
    FIND_EXECUTABLE(found, executable);
    REQUIRE(callback, INVALID_ARGUMENT);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    hsa_executable_symbol_t symbol;
    for (uint32_t index = 0; !status && next_symbol(found, kinds, &index, &symbol);)
        status = callback(executable, symbol, data);
    return status;
}

hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t executable, symbol_callback *callback,
                                            void *data)
{
    return iterate(executable, FOR_PROGRAM | FOR_AGENT, callback, data);
}

hsa_status_t hsa_executable_iterate_program_symbols(hsa_executable_t executable, symbol_callback *callback,
                                                    void *data)
{
    return iterate(executable, FOR_PROGRAM, callback, data);
}

hsa_status_t
hsa_executable_iterate_agent_symbols(hsa_executable_t executable, hsa_agent_t agent,
                                     hsa_status_t (*callback)(hsa_executable_t exec, hsa_agent_t agent,
                                                              hsa_executable_symbol_t symbol, void *data),
                                     void *data)
{
    FIND_EXECUTABLE(found, executable);
    REQUIRE(is_agent(agent), INVALID_AGENT);
    REQUIRE(callback, INVALID_ARGUMENT);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    hsa_executable_symbol_t symbol;
    pthread_mutex_lock(&found->lock);
    unsigned kinds = agent_find(agent) == agent_of(found) ? FOR_AGENT : 0;
    pthread_mutex_unlock(&found->lock);
    for (uint32_t index = 0; !status && next_symbol(found, kinds, &index, &symbol);)
        status = callback(executable, agent, symbol, data);
    return status;
}

/* ---- The host's variables ---- */

static const struct host_variable *host_variable_for(const struct executable *executable,
                                                     const struct hsail_export *export)
{
    const struct host_variable *variable = executable->variables;
    while (variable && !export_is_named(export, NULL, variable->name))
        variable = variable->next;
    return variable;
}

static hsa_status_t add_variable(struct executable *executable, const char *name,
                                 const struct host_variable *facts)
{
    REQUIRE(!executable->is_frozen, FROZEN_EXECUTABLE);
    REQUIRE(!find_symbol(executable, NULL, name), VARIABLE_ALREADY_DEFINED);
    for (const struct host_variable *known = executable->variables; known; known = known->next)
        REQUIRE(strcmp(known->name, name) != 0, VARIABLE_ALREADY_DEFINED);
    struct host_variable *variable = malloc(sizeof *variable + strlen(name) + 1);
    REQUIRE(variable, OUT_OF_RESOURCES);
    *variable = *facts;
    memcpy(variable->name, name, strlen(name) + 1);
    variable->next = executable->variables;
    executable->variables = variable;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t define(hsa_executable_t executable, const hsa_agent_t *agent, const char *name,
                           void *address, BrigSegment8_t segment, BrigAllocation8_t allocation)
{
    FIND_EXECUTABLE(found, executable);
    const struct hyrt_agent *named = agent ? agent_find(*agent) : NULL;
    REQUIRE(named || !agent, INVALID_AGENT);
    REQUIRE(name, INVALID_ARGUMENT);
    pthread_mutex_lock(&found->lock);
    hsa_status_t status = check_agent(found, named);
    if (!status)
        status = add_variable(found, name, &(struct host_variable){NULL, address, segment, allocation});
    if (!status && named)
        found->agent = named;
    pthread_mutex_unlock(&found->lock);
    return status;
}

hsa_status_t hsa_executable_global_variable_define(hsa_executable_t executable, const char *variable_name,
                                                   void *address)
{
    return define(executable, NULL, variable_name, address, BRIG_SEGMENT_GLOBAL, BRIG_ALLOCATION_PROGRAM);
}

hsa_status_t hsa_executable_agent_global_variable_define(hsa_executable_t executable, hsa_agent_t agent,
                                                         const char *variable_name, void *address)
{
    return define(executable, &agent, variable_name, address, BRIG_SEGMENT_GLOBAL, BRIG_ALLOCATION_AGENT);
}

hsa_status_t hsa_executable_readonly_variable_define(hsa_executable_t executable, hsa_agent_t agent,
                                                     const char *variable_name, void *address)
{
    return define(executable, &agent, variable_name, address, BRIG_SEGMENT_READONLY, BRIG_ALLOCATION_AGENT);
}

/* ---- Loading ---- */

static bool is_defined(const struct executable *executable, const struct hsail_export *export)
{
    const struct symbol *known;
    for (uint32_t i = 0; (known = symbol_at(executable, i)); i++)
        if (symbol_linkage(known->export->definition.entry) == BRIG_LINKAGE_PROGRAM &&
            brig_bytes_equal(export_name(known->export), export_name(export)))
            return true;
    return host_variable_for(executable, export) != NULL;
}

static hsa_status_t check_fit(const struct executable *executable, const struct code *code)
{
    const struct code_settings *settings = hyrt_executable_settings(code->trial);
    struct diag log = {0};
    if (settings->profile != executable->profile ||
        (executable->rounding && settings->rounding != BRIG_ROUND_FLOAT_DEFAULT &&
         settings->rounding != brig_rounding(executable->rounding))) {
        diag_error(&log, NO_LOC, "the code object's profile or default rounding is not the executable's");
        return show_log(&log, HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
    }
    for (uint32_t i = 0; i < code->symbols.count; i++) {
        const struct hsail_export *export = code->symbols.items[i].export;
        if (symbol_linkage(export->definition.entry) != BRIG_LINKAGE_PROGRAM ||
            !is_defined(executable, export))
            continue;
        diag_error(&log, NO_LOC, "the executable already defines '%.*s'", BRIG_PRINTF(export_name(export)));
        return show_log(&log, export_variable(export) ? HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED
                                                      : HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
    }
    return HSA_STATUS_SUCCESS;
}

/* The trial link is made now unless the bytes have had one, for this agent. */
static hsa_status_t copy_code(struct code *code, const struct hyrt_agent *agent, const struct text *bytes,
                              struct hyrt_executable *trial)
{
    if (!trial || hyrt_executable_agent(trial) != agent)
        return code_open(code, agent, text_string(bytes), bytes->length,
                         HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
    hyrt_executable_retain(trial);
    *code = (struct code){.trial = trial};
    text_append(&code->bytes, bytes->chars, bytes->length);
    return code->bytes.failed ? HSA_STATUS_ERROR_OUT_OF_RESOURCES : HSA_STATUS_SUCCESS;
}

static bool same_bytes(const struct text *a, const struct text *b)
{
    return a->length == b->length && memcmp(a->chars, b->chars, a->length) == 0;
}

static hsa_status_t add_code(struct executable *executable, const struct text *bytes,
                             struct hyrt_executable *trial, const struct hyrt_agent *agent,
                             struct loaded_code **result)
{
    enum load_kind kind = agent ? FOR_AGENT : FOR_PROGRAM;
    REQUIRE(!executable->is_frozen, FROZEN_EXECUTABLE);
    struct loaded_code **link = &executable->loaded;
    for (; *link; link = &(*link)->next)
        if (!((*link)->kinds & kind) && same_bytes(&(*link)->code.bytes, bytes)) {
            (*link)->kinds |= kind;
            *result = *link;
            return HSA_STATUS_SUCCESS;
        }

    struct loaded_code *loaded = calloc(1, sizeof *loaded);
    REQUIRE(loaded, OUT_OF_RESOURCES);
    struct code *code = &loaded->code;
    hsa_status_t status = copy_code(code, agent ? agent : agent_of(executable), bytes, trial);
    if (!status)
        status = symbols_create(&code->symbols, &executable_symbol_kind, code->trial, DEFINED_SYMBOLS)
                     ? check_fit(executable, code)
                     : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    if (status) {
        code_free(code);
        free(loaded);
        return status;
    }
    loaded->kinds = kind;
    *result = *link = loaded;
    executable->loaded_count++;
    return HSA_STATUS_SUCCESS;
}

/* With no agent, it is loaded for the program. */
static hsa_status_t load(struct executable *executable, const struct text *bytes,
                         struct hyrt_executable *trial, const struct hyrt_agent *agent,
                         hsa_loaded_code_object_t *handle)
{
    struct loaded_code *loaded = NULL;
    pthread_mutex_lock(&executable->lock);
    hsa_status_t status = check_agent(executable, agent);
    if (!status)
        status = add_code(executable, bytes, trial, agent, &loaded);
    if (!status && agent)
        executable->agent = agent;
    pthread_mutex_unlock(&executable->lock);
    if (!status && handle)
        handle->handle = (uintptr_t)loaded;
    return status;
}

hsa_status_t hsa_executable_load_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                             hsa_code_object_t code_object, const char *options)
{
    (void)options;
    FIND_EXECUTABLE(found, executable);
    REQUIRE(is_agent(agent), INVALID_AGENT);
    const struct code *code = code_object_find(code_object);
    REQUIRE(code, INVALID_CODE_OBJECT);
    return load(found, &code->bytes, code->trial, agent_find(agent), NULL);
}

static hsa_status_t load_from_reader(hsa_executable_t executable, const hsa_agent_t *agent,
                                     hsa_code_object_reader_t reader, hsa_loaded_code_object_t *handle)
{
    FIND_EXECUTABLE(found, executable);
    REQUIRE(!agent || is_agent(*agent), INVALID_AGENT);
    const struct text *bytes = reader_find(reader);
    REQUIRE(bytes, INVALID_CODE_OBJECT_READER);
    return load(found, bytes, NULL, agent ? agent_find(*agent) : NULL, handle);
}

hsa_status_t hsa_executable_load_program_code_object(hsa_executable_t executable,
                                                     hsa_code_object_reader_t code_object_reader,
                                                     const char *options,
                                                     hsa_loaded_code_object_t *loaded_code_object)
{
    (void)options;
    return load_from_reader(executable, NULL, code_object_reader, loaded_code_object);
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t code_object_reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *loaded_code_object)
{
    (void)options;
    return load_from_reader(executable, &agent, code_object_reader, loaded_code_object);
}

/* ---- Freezing ---- */

static hsa_status_t link_loaded(struct executable *executable)
{
    struct hyrt_module *modules = calloc(executable->loaded_count + 1, sizeof *modules), *module = modules;
    REQUIRE(modules, OUT_OF_RESOURCES);
    for (const struct loaded_code *loaded = executable->loaded; loaded; loaded = loaded->next)
        *module++ = (struct hyrt_module){"code object", loaded->code.bytes.chars, loaded->code.bytes.length};
    struct hyrt_linking linking = {.rounding = brig_rounding(executable->rounding)};
    struct diag log = {0};
    enum hyrt_status status = hyrt_executable_link(agent_of(executable), modules, executable->loaded_count,
                                                   &linking, &executable->linked, &log);
    free(modules);
    return show_log(&log, status == HYRT_OK          ? HSA_STATUS_SUCCESS
                          : status == HYRT_NO_MEMORY ? HSA_STATUS_ERROR_OUT_OF_RESOURCES
                                                     : HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
}

static hsa_status_t bind_imports(struct executable *executable)
{
    REQUIRE(
        symbols_create(&executable->imports, &executable_symbol_kind, executable->linked, IMPORTED_SYMBOLS),
        OUT_OF_RESOURCES);
    for (uint32_t i = 0; i < executable->imports.count; i++) {
        const struct hsail_export *export = executable->imports.items[i].export;
        const struct host_variable *variable = host_variable_for(executable, export);
        struct diag log = {0};
        if (!variable) {
            diag_error(&log, NO_LOC, "nothing defines the variable '%.*s'", BRIG_PRINTF(export_name(export)));
            return show_log(&log, HSA_STATUS_ERROR_VARIABLE_UNDEFINED);
        }
        enum hyrt_status status = hyrt_executable_import(executable->linked, export->definition.data_offset,
                                                         variable->address, &log);
        if (status)
            return show_log(&log, status == HYRT_BAD_ARGUMENT ? HSA_STATUS_ERROR_INVALID_ARGUMENT
                                                              : HSA_STATUS_ERROR_OUT_OF_RESOURCES);
        executable->imports.items[i].imported = variable->address;
        executable->has_mismatch |= variable->segment != export_variable(export)->segment ||
                                    variable->allocation != export_variable(export)->allocation;
    }
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t publish_kernels(const struct hyrt_executable *linked)
{
    const struct hyrt_kernel *kernel;
    for (uint32_t i = 0; (kernel = hyrt_executable_kernel(linked, i)); i++)
        REQUIRE(handle_add(&kernel_kind, (uintptr_t)kernel, (void *)kernel), OUT_OF_RESOURCES);
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t freeze(struct executable *executable)
{
    REQUIRE(!executable->is_frozen, FROZEN_EXECUTABLE);
    hsa_status_t status = link_loaded(executable);
    if (status || (status = bind_imports(executable)) || (status = publish_kernels(executable->linked))) {
        unlink_executable(executable);
        return status;
    }
    /* Handles stay valid: the linked program lists its exports in the order that our symbols have. */
    const struct hsail_program *program = hyrt_executable_program(executable->linked);
    for (uint32_t i = 0; i < program->export_count; i++) {
        struct symbol *symbol = symbol_at(executable, i);
        *symbol = (struct symbol){executable->linked, &program->exports[i], true, symbol->imported};
    }
    executable->is_frozen = true;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options)
{
    (void)options;
    FIND_EXECUTABLE(found, executable);
    pthread_mutex_lock(&found->lock);
    hsa_status_t status = freeze(found);
    pthread_mutex_unlock(&found->lock);
    return status;
}

/* Freezing has checked the rest. */
hsa_status_t hsa_executable_validate_alt(hsa_executable_t executable, const char *options, uint32_t *result)
{
    (void)options;
    FIND_EXECUTABLE(found, executable);
    REQUIRE(result, INVALID_ARGUMENT);
    *result = !found->is_frozen || found->has_mismatch;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_validate(hsa_executable_t executable, uint32_t *result)
{
    return hsa_executable_validate_alt(executable, NULL, result);
}
