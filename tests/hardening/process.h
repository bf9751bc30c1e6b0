/* Children to run a check in, and what /proc says of this process. */
#pragma once

#include "base/file.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a test that defines a function of the C library: the one that it hides. */
#define NEXT(name)                              \
    __extension__({                             \
        static void *_Atomic next;              \
        if (!next)                              \
            next = dlsym(RTLD_NEXT, #name);     \
        (__typeof__(name) *)atomic_load(&next); \
    })

enum { PATIENCE_SECONDS = 120 };

/* As fork, but a child that hangs is ended. */
static inline pid_t start_child(void)
{
    fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        abort();
    if (!child)
        alarm(PATIENCE_SECONDS);
    return child;
}

/* Its exit status, or minus the signal that ended it. */
static inline int await_child(pid_t child)
{
    int ending = 0;
    if (waitpid(child, &ending, 0) != child)
        abort();
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : -WTERMSIG(ending);
}

static inline size_t count_paths(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* How many files match, and hold `part`. */
static inline size_t count_files_with(const char *pattern, const char *part)
{
    glob_t found = {0};
    size_t count = 0;
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct text contents = {0};
        count += file_read(found.gl_pathv[i], &contents) == 0 && strstr(contents.chars, part);
        text_free(&contents);
    }
    globfree(&found);
    return count;
}

static inline size_t count_threads_with(const char *status)
{
    return count_files_with("/proc/self/task/*/status", status);
}

static inline void await_idle_threads(void)
{
    while (count_threads_with("State:\tS") + 1 < count_paths("/proc/self/task/*"))
        usleep(1000);
}
