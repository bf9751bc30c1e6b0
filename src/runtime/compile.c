/* OpenCL C to BRIG: from the cache if what went into it is unchanged, and otherwise by the HLC. */
#include "base/limits.h"
#include "finalize/cache.h"
#include "finalize/word_list.h"
#include "runtime/check.h"
#include "runtime/dialect.h"
#include "runtime/hlc.h"
#include "runtime/report.h"
#include "runtime/trace.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Splits as a shell would, but expands nothing. False if a quotation is left open. */
static bool split_options(const char *at, struct text *words)
{
    for (; *at; at++) {
        if (is_space(*at))
            continue;
        char quote = 0;
        for (; *at && (quote || !is_space(*at)); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'') {
                quote = (char)(quote ? 0 : *at);
                continue;
            }
            if (*at == '\\' && at[1] && quote != '\'' && (!quote || at[1] == '"' || at[1] == '\\'))
                at++;
            text_append(words, at, 1);
        }
        text_append(words, "", 1);
        if (!*at)
            return !quote;
    }
    return true;
}

/* The size and time of each file of the compiler, summed so that their order does not matter. */
static uint64_t compiler_stamp(void)
{
    uint64_t stamp = 0;
    DIR *folder = opendir(hlc_folder());
    if (!folder)
        return 0;
    int fd = dirfd(folder);
    for (const struct dirent *entry; fd >= 0 && (entry = readdir(folder));) {
        struct stat file;
        if (fstatat(fd, entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode)) {
            int64_t facts[] = {file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
            stamp += cache_key(facts, sizeof facts).low;
        }
    }
    closedir(folder);
    return stamp;
}

static bool make_key(const struct hyrt_source *source, const struct text *options, struct cache_key *key)
{
    char here[PATH_MAX] = "";
    if (source->size && memmem(source->text, source->size, "include", strlen("include")) &&
        !getcwd(here, sizeof here))
        return false;
    struct cache_key parts[] = {
        cache_key(source->text, source->size),
        cache_key(source->name, source->name ? strlen(source->name) : 0),
        cache_key(options->chars, options->length),
        cache_key(here, strlen(here)),
        cache_key(HALYARD_VERSION, sizeof HALYARD_VERSION),
        {.low = compiler_stamp(),
         .high = source->is_object | source->allows_draft << 1 | source->is_draft << 2},
    };
    *key = cache_key(parts, sizeof parts);
    return true;
}

static void add_parent(struct text *folders, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash && !list_has(folders, path, (size_t)(slash - path)))
        list_add(folders, path, (size_t)(slash - path));
}

/* Everywhere that an #include may have looked. */
static void list_search_folders(const char *name, const struct text *options, const struct text *includes,
                                struct text *folders)
{
    list_add(folders, ".", 1);
    add_parent(folders, name ? name : "");
    const char *previous = "";
    for (const char *option = list_first(options); option; option = list_next(options, option)) {
        if (strcmp(previous, "-I") == 0)
            list_add(folders, option, strlen(option));
        else if (strncmp(option, "-I", 2) == 0 && option[2])
            list_add(folders, option + 2, strlen(option + 2));
        previous = option;
    }
    text_printf(folders, "%s/include%c", hlc_folder(), '\0');
    for (const char *path = list_first(includes); path; path = list_next(includes, path))
        add_parent(folders, path);
}

static void add_in_each_folder(struct text *inputs, const struct text *folders, const char *name)
{
    struct text path = {0};
    for (const char *folder = list_first(folders); folder; folder = list_next(folders, folder)) {
        path.length = 0;
        text_printf(&path, "%s/%s", folder, name);
        if (!list_has(inputs, text_string(&path), path.length))
            list_add(inputs, text_string(&path), path.length);
    }
    inputs->failed |= path.failed;
    text_free(&path);
}

/* The included files, and each place where a new file would be found instead of one of them. */
static void list_inputs(const char *name, const struct text *options, struct text *includes,
                        struct text *inputs)
{
    for (size_t i = 0; i < includes->length; i++)
        if (includes->chars[i] == '\n')
            includes->chars[i] = '\0';
    struct text folders = {0};
    list_search_folders(name, options, includes, &folders);
    for (const char *path = list_first(includes); path; path = list_next(includes, path)) {
        if (!list_has(inputs, path, strlen(path)))
            list_add(inputs, path, strlen(path));
        for (const char *folder = list_first(&folders); folder; folder = list_next(&folders, folder)) {
            size_t length = strlen(folder);
            if (length && strncmp(path, folder, length) == 0 &&
                (path[length] == '/' || folder[length - 1] == '/'))
                add_in_each_folder(inputs, &folders, path + length + (path[length] == '/'));
        }
    }
    inputs->failed |= folders.failed;
    text_free(&folders);
}

/* Why the compiler need not be asked, or NULL. */
static const char *unreadable(const struct hyrt_source *source)
{
    if (source->is_draft)
        return source->size > MAX_MODULE_SIZE ? MODULE_TOO_LARGE : NULL;
    size_t size = source->size;
    for (uint32_t i = 0; i < source->header_count; i++)
        size += source->headers[i].size;
    if (size > MAX_SOURCE_SIZE)
        return SOURCE_TOO_LARGE;
    return looks_like_utf16(source->text, source->size) ? UTF16_ADVICE : NULL;
}

static enum hyrt_status compile(const struct hyrt_source *source, const struct text *options,
                                struct hlc_result *result)
{
    const char *fault = unreadable(source);
    if (fault) {
        text_printf(&result->log, "%s: error: %s\n", source->name ? source->name : "<source>", fault);
        return HYRT_BAD_SOURCE;
    }
    struct cache_key key;
    bool may_cache = !source->includes && !source->header_count &&
                     cache_is_repeatable(source->text, source->size) &&
                     cache_is_repeatable(options->chars, options->length) && make_key(source, options, &key);
    if (may_cache && cache_load(key, &result->brig, &result->log))
        return HYRT_OK;

    struct timespec started;
    clock_gettime(CLOCK_REALTIME_COARSE, &started); /* the clock that stamps files */
    enum hyrt_status status = hlc_run(source, options, result);
    if (may_cache && !status) {
        struct text inputs = {0};
        list_inputs(source->name, options, &result->includes, &inputs);
        if (!inputs.failed)
            cache_store(key, &result->brig, &result->log, &inputs, started);
        text_free(&inputs);
    }
    return status;
}

enum hyrt_status hyrt_compile(const struct hyrt_source *source, struct text *brig, struct diag *log)
{
    struct text options = {0};
    struct hlc_result result = {0};
    uint64_t traced = trace_start();
    if (source->agent)
        dialect_add_options(source->agent, &options);
    bool is_split = !source->options || split_options(source->options, &options);
    for (const char *const *argument = source->arguments; argument && *argument; argument++)
        list_add(&options, *argument, strlen(*argument));

    enum hyrt_status status = HYRT_NO_MEMORY;
    if (!is_split)
        status = report(log, HYRT_BAD_OPTION, "a quotation in the build options is not closed");
    else if (!options.failed)
        status = compile(source, &options, &result);
    if (!status)
        text_append(brig, result.brig.chars, result.brig.length);
    if (!status && checks_are_expected())
        check_remember_source(source, &result.brig);
    if (!status && source->includes)
        text_append(source->includes, result.includes.chars, result.includes.length);
    if (brig->failed || result.brig.failed)
        status = HYRT_NO_MEMORY;

    trace_span(traced, NULL, "compile", source->name ? source->name : "source");
    report_messages(log, &(struct diag){result.log, status != HYRT_OK});
    text_free(&result.includes);
    text_free(&result.brig);
    text_free(&options);
    return status == HYRT_NO_MEMORY ? report(log, status, "out of memory") : status;
}
