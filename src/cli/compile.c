#include "cli/cli.h"
#include "finalize/code_object.h"

#include <string.h>

/* Each line of `paths`, as a word of a makefile. A semicolon would start a command, and no escape for it
 * suits both make and Ninja, so it becomes the wildcard for one character. */
static void put_paths(struct text *rule, const char *paths)
{
    for (const char *at = paths; *at; at++) {
        if (strchr(" \t#", *at))
            text_puts(rule, "\\");
        else if (*at == '$')
            text_puts(rule, "$");
        text_append(rule, *at == '\n' ? " " : *at == ';' ? "?" : at, 1);
    }
}

static void write_depfile(const char *path, const char *output, const struct invocation *call)
{
    struct text rule = {.failed = call->includes->failed};
    put_paths(&rule, output);
    text_puts(&rule, ": ");
    put_paths(&rule, call->input);
    text_puts(&rule, " ");
    put_paths(&rule, text_string(call->includes));
    text_puts(&rule, "\n");
    write_or_fail(path, &rule);
    text_free(&rule);
}

void command_compile(struct invocation *call)
{
    const char *output = NULL, *depfile = NULL;
    parse_words(call, (struct flag[]){{"-o", &output, NULL}, {"--depfile", &depfile, NULL}, {0}}, false);
    if (!output || !(has_extension(output, ".hsail") || has_extension(output, ".brig")))
        fail_usage("'compile' needs -o with a name that ends in .hsail or .brig");

    struct text includes = {0};
    call->includes = depfile ? &includes : NULL;
    struct hyrt_module input = load_input(call);
    struct diag log = {0};
    struct code_object object;
    const struct brig_module *module =
        module_open(call->arena, input.name, input.bytes, input.size, &object, &log);
    check(module, &log);

    struct text contents = {0};
    if (has_extension(output, ".hsail"))
        hsail_print(module, &contents);
    else
        text_append(&contents, module->bytes, module->size);
    write_or_fail(output, &contents);
    text_free(&contents);
    if (depfile)
        write_depfile(depfile, output, call);
    call->includes = NULL;
    text_free(&includes);
}
