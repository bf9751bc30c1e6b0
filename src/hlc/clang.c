/* Runs clang's front end as a child: source in, unoptimised bitcode out, through files in memory. */
#include "base/file.h"
#include "hlc/hlc.h"
#include "hsail/language.h"

#include <errno.h>
#include <llvm-c/BitReader.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Clang switches on the names that it knows, and leaves the macros of the others to us. */
#define ENABLE(name, ...) ",+" #name
#define DEFINE(name, ...) "-D" #name "=1",
static const char extensions[] = "-cl-ext=-all" LANGUAGE_EXTENSIONS(ENABLE) LANGUAGE_FEATURES(ENABLE);

/* clang-format off */
static const char *const fixed_args[] = {
    HLC_CLANG, "-cc1", extensions, "-emit-llvm-bc", "-o", "-", "-disable-free",
    /* The triple is libclc's, and stands for a data layout alone. */
    "-triple", HLC_TRIPLE, "-U__NVPTX__", "-U__PTX__", "-U__CUDA_ARCH__", "-D__HALYARD__=1",
    "-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1", LANGUAGE_EXTENSIONS(DEFINE)
    "-D__opencl_subgroup_builtins=1", /* the sub-group extensions need these in OpenCL C 1.2 too */
    "-nostdsysteminc", "-internal-isystem", HLC_CLANG_HEADERS, "-finclude-default-header",
    "-O2", "-disable-llvm-passes", "-disable-llvm-verifier", "-ffp-contract=on", "-fno-builtin",
    /* Kernels in the wild pun types, spin for ever, and pass values that they never set. */
    "-relaxed-aliasing", "-fno-finite-loops", "-no-enable-noundef-analysis",
    "-cl-kernel-arg-info", "-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=.",
    "-fno-diagnostics-show-line-numbers", "-ferror-limit", "20",
};
/* clang-format on */

static const char *const feature_macros[] = {LANGUAGE_FEATURES(DEFINE)};

static const char *descriptor_path(struct hlc *hlc, int descriptor)
{
    return arena_printf(&hlc->arena, "/proc/self/fd/%d", descriptor);
}

static char **command_line(struct hlc *hlc, const struct clang_job *job)
{
    struct arena *arena = &hlc->arena;
    VEC(const char *) args = {0};
    const struct language *language = hlc->options.language;
    const char *name = hlc->options.name, *slash = strrchr(name, '/');

    for (size_t i = 0; i < COUNT_OF(fixed_args); i++)
        VEC_PUSH(arena, args, fixed_args[i]);
    VEC_PUSH(arena, args, language->is_cxx ? "-xclcpp" : "-xcl");
    VEC_PUSH(arena, args, arena_printf(arena, "-cl-std=%s", language->name));
    if (language->has_generic_space)
        VEC_PUSH(arena, args, "-faddress-space-map-mangling=no"); /* see cxx.c */
    for (size_t i = 0; language->has_generic_space && i < COUNT_OF(feature_macros); i++)
        VEC_PUSH(arena, args, feature_macros[i]);
    if (language->is_cxx)
        VEC_PUSH(arena, args, "-fno-threadsafe-statics");
    if (!job->has_full_header)
        VEC_PUSH(arena, args, "-fdeclare-opencl-builtins");
    VEC_PUSH(arena, args, "-header-include-file");
    VEC_PUSH(arena, args, descriptor_path(hlc, job->includes));
    if (hlc->options.overlay) {
        VEC_PUSH(arena, args, hlc->options.overlay);
        VEC_PUSH(arena, args, "-I.");
    }
    if (slash)
        VEC_PUSH(arena, args, arena_printf(arena, "-iquote%.*s", (int)MAX(slash - name, 1), name));
    VEC_FOR_EACH (arg, hlc->options.clang_args)
        VEC_PUSH(arena, args, *arg);
    VEC_PUSH(arena, args, arena_printf(arena, "-I%s", hlc->include_folder));
    VEC_PUSH(arena, args, "-");
    VEC_PUSH(arena, args, NULL);
    return (char **)args.items;
}

/* The source under the name that messages should give it. Returns a descriptor, or -1. */
static int source_file(const char *name, const struct text *source)
{
    const char *chars = text_string(source), *unmarked = after_prefix(chars, "\xef\xbb\xbf");
    const char *start = unmarked ? unmarked : chars;
    struct text named = {0};

    text_puts(&named, "#line 1 \"");
    for (const char *c = name; *c; c++)
        text_printf(&named, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c == '\n' || *c == '\r' ? ' ' : *c);
    text_puts(&named, "\"\n");
    text_append(&named, start, source->length - (size_t)(start - chars));
    text_puts(&named, "\n"); /* on an unfinished line, clang finds each column by searching back */

    int file = named.failed ? -1 : memfd_create("source", MFD_CLOEXEC);
    bool is_written = file >= 0 && pwrite(file, named.chars, named.length, 0) == (ssize_t)named.length;
    text_free(&named);
    return is_written ? file : -1;
}

/* Clang can declare builtins as they are used, which is five times faster than reading its full header.
 * But then the user's own overload of such a name hides all the others. C++ needs no keyword to do so. */
static bool may_overload(const struct text *source)
{
    static const char word[] = "overloadable";
    return memmem(text_string(source), source->length, word, strlen(word)) != NULL;
}

static bool spawn(struct hlc *hlc, struct clang_job *job)
{
    job->bitcode = memfd_create("bitcode", MFD_CLOEXEC);
    job->log = memfd_create("log", MFD_CLOEXEC);
    job->includes = memfd_create("includes", 0);
    if (job->source < 0 || job->bitcode < 0 || job->log < 0 || job->includes < 0 ||
        lseek(job->source, 0, SEEK_SET) < 0)
        return diag_error(&hlc->diag, NO_LOC, "cannot make a file in memory: %s", strerror(errno));

    char **args = command_line(hlc, job);
    const int standard[] = {
        [STDIN_FILENO] = job->source, [STDOUT_FILENO] = job->bitcode, [STDERR_FILENO] = job->log};
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    for (int i = 0; !error && i < (int)COUNT_OF(standard); i++)
        error = posix_spawn_file_actions_adddup2(&actions, standard[i], i);
    if (!error)
        error = posix_spawn(&job->pid, HLC_CLANG, &actions, NULL, args, environ);
    posix_spawn_file_actions_destroy(&actions);
    return !error || diag_error(&hlc->diag, NO_LOC, "cannot run %s: %s; is clang-19 installed?", HLC_CLANG,
                                strerror(error));
}

bool clang_start(struct hlc *hlc, const struct text *source, struct clang_job *job)
{
    *job = (struct clang_job){.source = source_file(hlc->options.name, source),
                              .has_full_header = hlc->options.language->is_cxx || may_overload(source)};
    VEC_FOR_EACH (header, hlc->options.headers)
        job->has_full_header |= may_overload(&(struct text){(char *)header->text, .length = header->size});
    return spawn(hlc, job);
}

/* Clang lists the paths with C's escapes. */
static int read_includes(struct hlc *hlc, const struct clang_job *job, struct text *includes)
{
    struct text listed = {0};
    int error = file_read(descriptor_path(hlc, job->includes), &listed);

    text_free(includes);
    for (const char *c = text_string(&listed); *c; c++) {
        c += c[0] == '\\' && c[1];
        text_append(includes, c, 1);
    }
    text_free(&listed);
    return error;
}

/* Our own headers overload no builtin. */
static bool any_may_overload(struct hlc *hlc, const char *paths)
{
    bool found = false;

    for (const char *end; !found && (end = strchr(paths, '\n')); paths = end + 1) {
        struct text header = {0};
        const char *path = arena_string(&hlc->arena, paths, (size_t)(end - paths));
        found = !is_own_header(hlc, path) && file_read_to_quote(path, &header) && may_overload(&header);
        text_free(&header);
    }
    return found;
}

static bool await(struct hlc *hlc, const struct clang_job *job, int *status, struct text *includes)
{
    while (waitpid(job->pid, status, 0) < 0)
        if (errno != EINTR)
            return diag_error(&hlc->diag, NO_LOC, "cannot wait for clang: %s", strerror(errno));
    int error = read_includes(hlc, job, includes);
    return !error ||
           diag_error(&hlc->diag, NO_LOC, "cannot read the list of included files: %s", strerror(error));
}

bool clang_finish(struct hlc *hlc, struct clang_job *job, struct text *includes)
{
    struct source_loc source = {hlc->options.name, 0, 0};
    int status = 0;

    if (!await(hlc, job, &status, includes))
        return false;
    if (!job->has_full_header && any_may_overload(hlc, text_string(includes))) {
        job->has_full_header = true;
        if (!spawn(hlc, job) || !await(hlc, job, &status, includes))
            return false;
    }
    if (file_read(descriptor_path(hlc, job->log), &hlc->diag.log) != 0)
        return diag_error(&hlc->diag, source, "cannot read clang's messages");
    if (WIFSIGNALED(status))
        return diag_error(&hlc->diag, source, "clang crashed: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        return false;

    LLVMMemoryBufferRef bitcode = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(descriptor_path(hlc, job->bitcode), &bitcode, &message) ||
        LLVMParseBitcodeInContext2(hlc->context, bitcode, &hlc->module))
        return diag_error(&hlc->diag, source, "cannot read what clang wrote");
    return true;
}
