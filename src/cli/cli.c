#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What has been written, and waits for the command to succeed. */
static struct output {
    const char *path;
    struct replacement replacement;
    struct output *next;
} *outputs;

/* With no other clean-up, and so no report of leaks: the process is over. */
void quit(int status)
{
    for (struct output *output = outputs; output; output = output->next)
        replacement_discard(&output->replacement);
    fflush(stdout);
    _Exit(status);
}

static PRINTF_LIKE(1, 0) void complain(const char *format, va_list arguments)
{
    fputs("halyard: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    quit(EXIT_BAD_INPUT);
}

void fail_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fputs("Try 'halyard --help'.\n", stderr);
    quit(EXIT_BAD_USAGE);
}

void show(struct diag *log)
{
    const char *messages = diag_string(log);
    fprintf(stderr, "%s%s", strncmp(messages, "error: ", strlen("error: ")) == 0 ? "halyard: " : "",
            messages);
    diag_free(log);
}

void write_or_fail(const char *path, const struct text *contents)
{
    struct output **last = &outputs;
    while (*last)
        last = &(*last)->next;
    if (contents->failed || !(*last = calloc(1, sizeof **last)))
        fail("out of memory");
    (*last)->path = path;
    fflush(stdout); /* the path may lead there */
    int error = replacement_prepare(&(*last)->replacement, path, contents->chars, contents->length);
    if (error)
        fail("cannot write %s: %s", path, strerror(error));
}

void commit_outputs(void)
{
    if (fflush(stdout) || ferror(stdout))
        fail("cannot write to standard output: %s", strerror(errno));
    while (outputs) {
        struct output *output = outputs;
        int error = replacement_commit(&output->replacement);
        if (error)
            fail("cannot write %s: %s", output->path, strerror(error));
        outputs = output->next;
        free(output);
    }
}

static bool is_option(const char *word)
{
    char *end;
    (void)strtod(word, &end);
    return word[0] == '-' && end == word;
}

/* These two take an option and its value from the words, if it is of their kind. */
static bool take_flag(struct invocation *call, const struct flag *flag)
{
    const char *word = *call->words;
    size_t length = strlen(flag->name);
    if (strncmp(word, flag->name, length) != 0 || (word[length] && word[length] != '='))
        return false;
    if (!flag->value && word[length])
        fail_usage("%s takes no value", flag->name);
    if (!flag->value)
        *flag->is_set = true;
    else if (*flag->value)
        fail_usage("%s is given twice", flag->name);
    else if (!(*flag->value = word[length] ? word + length + 1 : *++call->words))
        fail_usage("%s needs a value", flag->name);
    return true;
}

/* The compiler knows which of those with one dash exist. */
static bool take_build_option(struct invocation *call)
{
    const char *word = *call->words;
    if (!word[1] || word[1] == '-')
        return false;
    VEC_PUSH(call->arena, call->build_options, word);
    if (strchr("IDU", word[1]) && !word[2]) {
        if (!*++call->words)
            fail_usage("%s needs a value", word);
        VEC_PUSH(call->arena, call->build_options, *call->words);
    }
    return true;
}

static void take_option(struct invocation *call, const struct flag *flags)
{
    for (const struct flag *flag = flags; flag->name; flag++)
        if (take_flag(call, flag))
            return;
    if (!take_build_option(call))
        fail_usage("unknown option '%s'", *call->words);
}

void parse_words(struct invocation *call, const struct flag *flags, bool takes_operands)
{
    for (bool options_are_over = false; *call->words; call->words++) {
        const char *word = *call->words;
        if (!options_are_over && strcmp(word, "--") == 0)
            options_are_over = true;
        else if (!options_are_over && is_option(word))
            take_option(call, flags);
        else if (!call->input)
            call->input = word;
        else if (takes_operands)
            VEC_PUSH(call->arena, call->operands, word);
        else
            fail_usage("only one input file is taken, but '%s' follows '%s'", word, call->input);
    }
    if (!call->input)
        fail_usage("no input file");
}

uint32_t parse_sizes(const char *flag, const char *text, uint64_t least, uint64_t most, uint64_t sizes[3])
{
    const char *at = text;
    for (uint32_t count = 0; count < 3 && isdigit((unsigned char)*at);) {
        char *end;
        errno = 0;
        uint64_t size = sizes[count++] = strtoull(at, &end, 10);
        if (errno || size < least || size > most || (*end && *end != ','))
            break;
        if (!*end)
            return count;
        at = end + 1;
    }
    fail_usage("%s takes X[,Y[,Z]], each from %" PRIu64 " to %" PRIu64 ", not '%s'", flag, least, most, text);
}

static void compile_source(struct invocation *call, struct text *contents)
{
    /* As with any C compiler, the source's own folder is searched first. */
    const char *slash = strrchr(call->input, '/');
    const char **arguments = ARENA_ARRAY(call->arena, const char *, call->build_options.count + 3);
    arguments[0] = "-I";
    arguments[1] =
        slash ? arena_string(call->arena, call->input, MAX((size_t)(slash - call->input), 1)) : ".";
    for (uint32_t i = 0; i < call->build_options.count; i++)
        arguments[2 + i] = call->build_options.items[i];

    struct hyrt_source source = {call->input,
                                 contents->chars,
                                 contents->length,
                                 .arguments = arguments,
                                 .includes = call->includes,
                                 .agent = call->agent};
    struct text brig = {0};
    struct diag log = {0};
    enum hyrt_status status = hyrt_compile(&source, &brig, &log);
    show(&log);
    if (status)
        quit(status == HYRT_BAD_OPTION ? EXIT_BAD_USAGE : EXIT_BAD_INPUT);
    text_free(contents);
    *contents = brig;
}

struct hyrt_module load_input(struct invocation *call)
{
    const char *path = call->input;
    bool is_source = is_source_path(path);
    if (!is_source && call->build_options.count)
        fail_usage(
            "'%s' is no option of this command, and %s is not OpenCL source, which takes build options",
            call->build_options.items[0], path);

    struct text contents = {0};
    const char *problem = file_read_program(path, &contents);
    if (problem)
        fail("cannot read %s: %s", path, problem);
    bool is_binary = memchr(contents.chars, 0, contents.length);
    if (is_source)
        compile_source(call, &contents);
    else if (!is_binary && has_extension(path, ".brig"))
        fail("%s is not a BRIG file", path);
    else if (!is_binary && !has_extension(path, ".hsail"))
        fail_usage("%s is not a code object, and its name does not end in .cl, .clcpp, .hsail or .brig",
                   path);

    struct hyrt_module module = {path, arena_copy(call->arena, contents.chars, contents.length),
                                 contents.length};
    text_free(&contents);
    return module;
}

static const struct hyrt_agent *const *shown_agents(uint32_t *count)
{
    const struct hyrt_agent *const *agents;
    struct diag log = {0};
    check(hyrt_agents(&agents, count, &log) == HYRT_OK, &log);
    return agents;
}

const struct hyrt_agent *default_agent(void)
{
    uint32_t count;
    return shown_agents(&count)[0];
}

const struct hyrt_agent *host_agent(void)
{
    uint32_t count;
    const struct hyrt_agent *const *agents = shown_agents(&count);
    for (uint32_t i = 0; i < count; i++)
        if (agents[i]->kind == HYRT_AGENT_CPU)
            return agents[i];
    return NULL;
}
