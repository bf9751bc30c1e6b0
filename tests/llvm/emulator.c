#include "emulator.h"

#include "base/file.h"
#include "case.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct emulation emulation_open(const char *target)
{
    struct emulation e = {0};
    const char *parent = getenv("TMPDIR");
    if (asprintf(&e.folder, "%s/halyard-XXXXXX", parent ? parent : "/tmp") < 0 || !mkdtemp(e.folder))
        die("cannot make a folder");
    add_word(&e, "%s", EMULATE);
    add_word(&e, "%s", target);
    return e;
}

void emulation_close(struct emulation *e)
{
    run_program((char *[]){"rm", "-r", e->folder, NULL});
    free(e->folder);
    for (unsigned i = 0; i < e->word_count; i++)
        free(e->words[i]);
}

const char *add_word(struct emulation *e, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (e->word_count + 1 == MAX_WORDS || vasprintf(&e->words[e->word_count], format, arguments) < 0)
        die("too many words");
    va_end(arguments);
    return e->words[e->word_count++];
}

void add_bytes(struct emulation *e, const void *bytes, size_t size)
{
    struct text digits = {0};
    for (size_t i = 0; i < size; i++)
        text_printf(&digits, "%02x", ((const unsigned char *)bytes)[i]);
    add_word(e, "hex:%s", text_string(&digits));
    text_free(&digits);
}

void add_sizes(struct emulation *e, unsigned dimensions, size_t x, size_t y, size_t z)
{
    add_word(e, dimensions == 1 ? "%zu" : dimensions == 2 ? "%zu,%zu" : "%zu,%zu,%zu", x, y, z);
}

void write_file(const char *path, const void *bytes, size_t size)
{
    if (file_replace(path, bytes, size))
        die("cannot write %s", path);
}

void read_file(const char *path, void *bytes, size_t size)
{
    struct text contents = {0};
    if (file_read(path, &contents) || contents.length != size)
        die("cannot read %zu bytes from %s", size, path);
    memcpy(bytes, text_string(&contents), size);
    text_free(&contents);
}

int run_program(char *const words[])
{
    pid_t child;
    int ending;
    fflush(stdout);
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ) || waitpid(child, &ending, 0) < 0)
        die("cannot run %s", words[0]);
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : EXIT_FAILURE;
}
