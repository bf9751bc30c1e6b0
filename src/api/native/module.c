/* Modules, from files and memory, and the functions in them. */
#include "api/native/native.h"

#include "base/file.h"

#define NO_MODULE ((hy_module)HY_EMPTY)
#define NO_FUNCTION ((hy_function)HY_EMPTY)

struct module {
    struct hyrt_executable *executable;
    struct text name;
    struct diag warnings;
};

static void destroy_module(void *value)
{
    struct module *module = value;
    hyrt_executable_release(module->executable);
    text_free(&module->name);
    diag_free(&module->warnings);
}

/* Without a device, the stream has its error already. */
static bool can_load(struct call call, const void *input, const char *what)
{
    if (!input)
        call_fail(call, HY_BAD_ARGUMENT, "the %s is NULL", what);
    return input && call.stream && call.stream->agent;
}

/* Takes over the log. */
static hy_module load_module(struct call call, const struct hyrt_module *input, struct diag *log)
{
    struct module module = {0};
    enum hyrt_status status = hyrt_executable_create_checked(call.stream->agent, input, call.stream->checking,
                                                             &module.executable, log);
    if (status) {
        call_fail_with_log(call, status, log);
        return NO_MODULE;
    }
    module.warnings = *log;
    text_puts(&module.name, input->name);
    hy_module handle = {handle_create("hy_module", &module, sizeof module, destroy_module, call.site)};
    if (hy_is_empty(handle))
        call_fail_no_memory(call);
    return handle;
}

static hy_module load_source(struct call call, struct hyrt_source source)
{
    struct text brig = {0};
    struct diag log = {0};
    hy_module module = NO_MODULE;
    const char *name = source.name ? source.name : "the module";
    source.agent = call.stream->agent;
    enum hyrt_status status = hyrt_compile(&source, &brig, &log);
    if (status)
        call_fail_with_log(call, status, &log);
    else
        module = load_module(call, &(struct hyrt_module){name, brig.chars, brig.length}, &log);
    text_free(&brig);
    return module;
}

/* HY_BESIDE gives "folder/file.c", the mark and "name"; this makes that "folder/name". */
static void resolve_path(const char *path, struct text *resolved)
{
    const char *mark = strstr(path, HY_BESIDE_MARK_);
    if (mark) {
        const char *slash = memrchr(path, '/', (size_t)(mark - path));
        text_append(resolved, path, slash ? (size_t)(slash + 1 - path) : 0);
        path = mark + strlen(HY_BESIDE_MARK_);
    }
    text_puts(resolved, path);
}

static hy_module load_file(struct call call, const char *path, const char *options, struct text *contents)
{
    const char *problem = file_read_program(path, contents);
    const char *bytes = text_string(contents);
    if (problem)
        call_fail(call, contents->failed ? HY_NO_MEMORY : HY_NO_FILE, "cannot read %s: %s", path, problem);
    else if (is_source_path(path))
        return load_source(
            call,
            (struct hyrt_source){.name = path, .text = bytes, .size = contents->length, .options = options});
    else if (options && *options)
        call_fail(call, HY_BAD_ARGUMENT, "%s is not source, so it takes no build options", path);
    else
        return load_module(call, &(struct hyrt_module){path, bytes, contents->length}, &(struct diag){0});
    return NO_MODULE;
}

hy_module hy_module_from_file(hy_context context, const char *path, const char *options, struct hy_site site)
{
    struct call call = call_begin(context, site);
    if (!can_load(call, path, "path"))
        return NO_MODULE;
    struct text resolved = {0}, contents = {0};
    hy_module module = NO_MODULE;
    resolve_path(path, &resolved);
    if (resolved.failed)
        call_fail_no_memory(call);
    else
        module = load_file(call, text_string(&resolved), options, &contents);
    text_free(&resolved);
    text_free(&contents);
    return module;
}

hy_module hy_module_from_source(hy_context context, const char *text, const char *options,
                                struct hy_site site)
{
    struct call call = call_begin(context, site);
    if (!can_load(call, text, "source"))
        return NO_MODULE;
    return load_source(call, (struct hyrt_source){.text = text, .size = strlen(text), .options = options});
}

hy_module hy_module_from_bytes(hy_context context, const void *bytes, size_t size, struct hy_site site)
{
    struct call call = call_begin(context, site);
    if (!can_load(call, bytes, "module"))
        return NO_MODULE;
    return load_module(call, &(struct hyrt_module){"the module", bytes, size}, &(struct diag){0});
}

const char *hy_module_warnings(hy_module module, struct hy_site site)
{
    const struct module *loaded = HANDLE_TARGET(module, site);
    return loaded ? diag_string(&loaded->warnings) : "";
}

/* ---- Functions ---- */

static void destroy_function(void *value)
{
    hyrt_executable_release(((struct function *)value)->kernel->executable);
}

static void refuse_name(struct call call, const struct module *module, const char *name)
{
    struct text names = {0};
    const struct hyrt_kernel *kernel;
    for (uint32_t i = 0; (kernel = hyrt_executable_kernel(module->executable, i)); i++)
        text_printf(&names, "%s%s", i ? ", " : "", kernel->name);
    call_fail(call, HY_NO_FUNCTION, "%s has no kernel '%s'; it has %s", text_string(&module->name), name,
              names.length ? text_string(&names) : "none");
    text_free(&names);
}

hy_function hy_function_find(hy_context context, hy_module module, const char *name, struct hy_site site)
{
    struct call call = call_begin(context, site);
    const struct module *loaded = HANDLE_TARGET(module, site);
    if (!loaded)
        call_fail_empty(call, "module");
    if (!loaded || !can_load(call, name, "name"))
        return NO_FUNCTION;
    struct function function = {hyrt_executable_find(loaded->executable, name)};
    if (!function.kernel) {
        refuse_name(call, loaded, name);
        return NO_FUNCTION;
    }
    struct diag log = {0};
    if (hyrt_kernel_check(function.kernel, &log)) {
        call_fail_with_log(call, HYRT_BAD_PROGRAM, &log);
        return NO_FUNCTION;
    }
    hyrt_executable_retain(loaded->executable);
    hy_function handle = {handle_create("hy_function", &function, sizeof function, destroy_function, site)};
    if (hy_is_empty(handle))
        call_fail_no_memory(call);
    return handle;
}

hy_function hy_function_from_file(hy_context context, const char *path, const char *name, struct hy_site site)
{
    hy_shared(hy_module) module = hy_module_from_file(context, path, NULL, site);
    return hy_function_find(context, module, name, site);
}
