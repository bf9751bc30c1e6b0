#include "cli/cli.h"
#include "finalize/code_object.h"

void command_compile(struct invocation *call)
{
    const char *output = NULL;
    parse_words(call, (struct flag[]){{"-o", &output, NULL}, {0}}, false);
    if (!output || !(has_extension(output, ".hsail") || has_extension(output, ".brig")))
        fail_usage("'compile' needs -o with a name that ends in .hsail or .brig");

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
}
