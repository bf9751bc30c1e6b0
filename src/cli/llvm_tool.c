/* The tool's input and output are files in memory, so neither side waits for the other. */
#include "cli/llvm_tool.h"

#include "cli/cli.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUFFIX "-19"

enum { MAX_WORDS = 32, MAX_NAME = 64 };

static FILE *memory_file(void)
{
    int fd = memfd_create("halyard-llvm", MFD_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w+b");
    if (!file)
        fail("cannot make a file in memory: %s", strerror(errno));
    return file;
}

/* 0 or an errno value. */
static int spawn(pid_t *child, const char *name, const char *const arguments[], FILE *in, FILE *out)
{
    char *words[MAX_WORDS] = {(char *)name};
    for (unsigned i = 0; arguments[i]; i++) {
        assert(i + 2 < MAX_WORDS);
        words[i + 1] = (char *)arguments[i];
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    if (!error)
        error = posix_spawnp(child, name, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void await(pid_t child, const char *name)
{
    int ending;
    while (waitpid(child, &ending, 0) < 0)
        if (errno != EINTR)
            fail("cannot wait for %s: %s", name, strerror(errno));
    if (WIFSIGNALED(ending))
        fail("%s crashed: %s", name, strsignal(WTERMSIG(ending)));
    if (WEXITSTATUS(ending))
        fail("%s failed with status %d", name, WEXITSTATUS(ending));
}

static void read_back(FILE *file, const char *name, struct text *output)
{
    char block[16384];
    bool is_ok = fseek(file, 0, SEEK_SET) == 0;
    while (is_ok && !feof(file)) {
        text_append(output, block, fread(block, 1, sizeof block, file));
        is_ok = !ferror(file);
    }
    if (!is_ok || output->failed)
        fail("cannot read the output of %s", name);
}

void run_llvm_tool(const char *tool, const char *const arguments[], const struct text *input,
                   struct text *output)
{
    FILE *in = memory_file(), *out = memory_file();
    if (input->failed || fwrite(text_string(input), 1, input->length, in) != input->length ||
        fseek(in, 0, SEEK_SET) != 0)
        fail("out of memory");

    /* An ignored SIGCHLD is inherited, and would hide how the tool ended. */
    signal(SIGCHLD, SIG_DFL);
    char suffixed[MAX_NAME];
    snprintf(suffixed, sizeof suffixed, "%s" SUFFIX, tool);
    const char *name = suffixed;
    pid_t child;
    int error = spawn(&child, name, arguments, in, out);
    if (error == ENOENT) {
        name = tool;
        error = spawn(&child, name, arguments, in, out);
    }
    if (error == ENOENT)
        fail("this target needs LLVM 19, but PATH has neither %s nor %s", suffixed, tool);
    if (error)
        fail("cannot start %s: %s", name, strerror(error));
    await(child, name);
    read_back(out, name, output);
    fclose(in);
    fclose(out);
}
