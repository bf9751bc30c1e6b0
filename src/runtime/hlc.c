/* The child's input and outputs are files in memory. Unlike pipes they cannot fill up or raise SIGPIPE. */
#include "runtime/hlc.h"

#include "base/limits.h"
#include "finalize/word_list.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOURCE_FD, BRIG_FD, LOG_FD, INCLUDES_FD, FD_COUNT };
enum { EXIT_BAD_SOURCE = 1, EXIT_BAD_OPTION = 2 };

#define TIME_LIMIT_SETTING "HALYARD_COMPILE_LIMIT_MS"
enum { USUAL_TIME_LIMIT_MS = 10 * 60 * 1000, LONGEST_TIME_LIMIT_MS = 24 * 60 * 60 * 1000 };

static char folder[PATH_MAX + sizeof "halyard"];

/* At load time, because the library's path may be relative and the host may change folder. */
__attribute__((constructor)) static void find_folder(void)
{
    Dl_info library;
    if (dladdr(folder, &library) && library.dli_fname && realpath(library.dli_fname, folder))
        memcpy(strrchr(folder, '/') + 1, "halyard", sizeof "halyard");
    else
        *folder = '\0';
}

const char *hlc_folder(void)
{
    return folder;
}

/* Its number is past those that the child gets, even if the host has closed its standard streams. */
static int open_memory_file(void)
{
    int fd = memfd_create("halyard-hlc", MFD_CLOEXEC);
    if (fd < 0 || fd >= FD_COUNT)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, FD_COUNT);
    close(fd);
    return moved;
}

/* These four return 0 or an errno value. */
static int append_text(int fd, const struct hyrt_source *source)
{
    for (size_t at = 0; at < source->size;) {
        ssize_t put = write(fd, source->text + at, source->size - at);
        if (put < 0 && errno != EINTR)
            return errno;
        at += (size_t)MAX(put, 0);
    }
    return 0;
}

static int open_files(int fds[FD_COUNT], const struct hyrt_source *source)
{
    for (int i = 0; i < FD_COUNT; i++)
        if ((fds[i] = open_memory_file()) < 0)
            return errno;
    int error = append_text(fds[SOURCE_FD], source);
    for (uint32_t i = 0; !error && i < source->header_count; i++)
        error = append_text(fds[SOURCE_FD], &source->headers[i]);
    return error || lseek(fds[SOURCE_FD], 0, SEEK_SET) == 0 ? error : errno;
}

static int spawn(pid_t *child, char **argv, const int fds[FD_COUNT])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    /* In a process group of its own, it can be ended together with its children. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    int error = 0;
    for (int i = 0; i < FD_COUNT && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    if (!error)
        error = posix_spawn(child, argv[0], &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static int start(pid_t *child, const char *path, const struct hyrt_source *source, const struct text *options,
                 const int fds[FD_COUNT])
{
    struct text words = {0};
    text_printf(&words, "%s%c--as%c%s%c", path, 0, 0, source->is_object ? "object" : "program", 0);
    if (source->allows_draft || source->is_draft)
        text_printf(&words, "--draft%c%s%c", 0, source->is_draft ? "input" : "allowed", 0);
    if (source->name)
        text_printf(&words, "--name%c%s%c", 0, source->name, 0);
    for (uint32_t i = 0; i < source->header_count; i++)
        text_printf(&words, "--header%c%zu:%s%c", 0, source->headers[i].size, source->headers[i].name, 0);
    list_add(&words, "--", strlen("--"));
    text_append(&words, text_string(options), options->length);

    char **argv = words.failed ? NULL : (char **)calloc(words.length + 1, sizeof *argv);
    size_t count = 0;
    for (const char *word = list_first(&words); argv && word; word = list_next(&words, word))
        argv[count++] = (char *)word;
    int error = argv ? spawn(child, argv, fds) : ENOMEM;
    free((void *)argv);
    text_free(&words);
    return error;
}

static void read_back(int fd, struct text *contents)
{
    char block[16384];
    for (ssize_t got; !contents->failed && (got = pread(fd, block, sizeof block, (off_t)contents->length));)
        if (got > 0)
            text_append(contents, block, (size_t)got);
        else if (errno != EINTR)
            contents->failed = true;
}

static bool is_whole_module(const struct text *brig)
{
    struct BrigModuleHeader header;
    if (hyrt_is_draft(brig->chars, brig->length))
        return true; /* it tells no size, but reading it will show if it is cut short */
    if (brig->length < sizeof header)
        return false;
    memcpy(&header, brig->chars, sizeof header);
    return header.byteCount == brig->length;
}

/* A host that ignores SIGCHLD, or reaps every child, leaves only the outputs to go by. */
static int guess_exit_status(const struct hlc_result *result)
{
    const char *log = text_string(&result->log);
    if (is_whole_module(&result->brig))
        return 0;
    if (!strstr(log, "error: ") || strstr(log, "Stack dump"))
        return -1;
    return strstr(log, "build option") ? EXIT_BAD_OPTION : EXIT_BAD_SOURCE;
}

/* False if the time ran out. Either way the child's group is ended, while its number is still taken. */
static bool await_group(pid_t child, uint32_t limit_ms)
{
    enum { NS_PER_MS = 1000000, POLLING_MS = 2 /* where Linux gives no descriptor to wait on */ };
    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, child, 0), .events = POLLIN};
    uint64_t deadline = hyrt_now() + (uint64_t)limit_ms * NS_PER_MS;
    siginfo_t ending = {0};
    bool is_ours; /* the host may reap it first */
    while ((is_ours = waitid(P_PID, (id_t)child, &ending, WEXITED | WNOHANG | WNOWAIT) == 0) &&
           !ending.si_pid) {
        uint64_t now = hyrt_now();
        if (now >= deadline)
            break;
        (void)poll(&end, 1, end.fd < 0 ? POLLING_MS : (int)divide_up(deadline - now, NS_PER_MS));
    }
    if (is_ours)
        kill(-child, SIGKILL);
    if (end.fd >= 0)
        close(end.fd);
    return !is_ours || ending.si_pid;
}

/* In the words of LLVM, and of the C++ library. */
static void note_memory_limit(struct text *log)
{
    if (strstr(text_string(log), "LLVM ERROR: out of memory") || strstr(text_string(log), "std::bad_alloc"))
        text_printf(log, "note: the compiler ran out of memory; its limit is %d GiB\n", COMPILER_MEMORY_GIB);
}

static enum hyrt_status collect(pid_t child, uint32_t limit_ms, const int fds[FD_COUNT],
                                struct hlc_result *result)
{
    bool is_in_time = await_group(child, limit_ms);
    int ending = 0;
    pid_t waited;
    while ((waited = waitpid(child, &ending, 0)) < 0 && errno == EINTR)
        continue;
    read_back(fds[BRIG_FD], &result->brig);
    read_back(fds[LOG_FD], &result->log);
    read_back(fds[INCLUDES_FD], &result->includes);
    if (result->brig.failed || result->log.failed || result->includes.failed)
        return HYRT_NO_MEMORY;

    if (!is_in_time) {
        text_printf(
            &result->log,
            "error: the compiler (halyard-hlc) was stopped at its time limit of %u ms (" TIME_LIMIT_SETTING
            ")\n",
            limit_ms);
        return HYRT_BAD_SOURCE;
    }
    if (WIFSIGNALED(ending)) {
        text_printf(&result->log, "error: the compiler (halyard-hlc) crashed: %s\n",
                    strsignal(WTERMSIG(ending)));
        return HYRT_NO_COMPILER;
    }
    int exit_status = waited < 0 ? guess_exit_status(result) : WEXITSTATUS(ending);
    if (exit_status == 0 && is_whole_module(&result->brig))
        return HYRT_OK;
    if (exit_status == EXIT_BAD_SOURCE && result->log.length)
        return HYRT_BAD_SOURCE;
    if (exit_status == EXIT_BAD_OPTION && result->log.length)
        return HYRT_BAD_OPTION;
    text_puts(&result->log,
              "error: the compiler (halyard-hlc) crashed or could not start: it gave no module\n");
    return HYRT_NO_COMPILER;
}

/* 0 after an error. */
static uint32_t time_limit_ms(struct text *log)
{
    const char *setting = secure_getenv(TIME_LIMIT_SETTING), *rest = setting;
    if (!setting || !*setting)
        return USUAL_TIME_LIMIT_MS;
    uint32_t limit = parse_count(&rest, LONGEST_TIME_LIMIT_MS);
    if (limit && !*rest)
        return limit;
    text_printf(log, "error: " TIME_LIMIT_SETTING " is '%s', but must be a number from 1 to %d\n", setting,
                LONGEST_TIME_LIMIT_MS);
    return 0;
}

enum hyrt_status hlc_run(const struct hyrt_source *source, const struct text *options,
                         struct hlc_result *result)
{
    uint32_t limit_ms = time_limit_ms(&result->log);
    if (!limit_ms)
        return HYRT_NO_COMPILER;
    char path[sizeof folder + sizeof "/halyard-hlc"];
    snprintf(path, sizeof path, "%s/halyard-hlc", folder);
    int fds[FD_COUNT] = {-1, -1, -1, -1};
    pid_t child = 0;
    int error = *folder ? open_files(fds, source) : ENOENT;
    if (!error)
        error = start(&child, path, source, options, fds);

    enum hyrt_status status = error == ENOMEM ? HYRT_NO_MEMORY : HYRT_NO_COMPILER;
    if (error == ENOENT)
        text_printf(&result->log, "error: the compiler is missing (%s); without it only BRIG and HSAIL run\n",
                    path);
    else if (error)
        text_printf(&result->log, "error: cannot start the compiler (%s): %s\n", path, strerror(error));
    else
        status = collect(child, limit_ms, fds, result);
    if (status)
        note_memory_limit(&result->log);
    for (int i = 0; i < FD_COUNT; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return status;
}
