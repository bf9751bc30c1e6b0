/* halyard layout: a calculator for the layout algebra, and drawings. */
#include "cli/layout.h"
#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

/* Returns the file to write, or NULL for standard output. */
static const char *draw(struct layout_answer *answer, struct invocation *call)
{
    const char *tile_word = NULL, *threads_word = NULL, *output = NULL;
    struct layout_drawing drawing = {0};
    if (!*call->words)
        fail_usage("usage: halyard layout show LAYOUT [OPTION...]");
    parse_words(call,
                (const struct flag[]){{"--tile", .value = &tile_word},
                                      {"--threads", .value = &threads_word},
                                      {"--svg", .is_set = &drawing.is_svg},
                                      {"-o", .value = &output},
                                      {0}},
                true);
    if (call->build_options.count)
        fail_usage("unknown option '%s'", call->build_options.items[0]);
    if (call->operands.count)
        fail_usage("only one layout is drawn, but '%s' follows it", call->operands.items[0]);
    if (output && !has_extension(output, ".svg") && !has_extension(output, ".txt"))
        fail_usage("the name of a drawing ends in .svg or .txt, unlike %s", output);

    drawing.layout = layout_read(answer, call->input);
    hy_tuple tile = tile_word ? layout_read_tuple(answer, tile_word) : hy_tuple_empty();
    hy_layout threads = threads_word ? layout_read(answer, threads_word) : hy_layout_empty();
    drawing.tile = tile_word ? &tile : NULL;
    drawing.threads = threads_word ? &threads : NULL;
    drawing.is_svg |= output && has_extension(output, ".svg");
    layout_draw(answer, call->arena, &drawing);
    return output;
}

static void compute(struct layout_answer *answer, const char *name, char **words)
{
    const char *usage = layout_usage(name);
    if (!usage)
        fail_usage("unknown layout operation '%s'", name);
    int wanted = strchr(usage, ' ') ? 2 : 1, given = 0;
    while (words[given])
        given++;
    if (given == 2 && strcmp(words[1], "-") == 0) /* stands for no argument */
        given = 1;
    if (given != wanted)
        fail_usage("usage: halyard layout %s %s", name, usage);
    layout_compute(answer, name, words[0], wanted == 2 ? words[1] : NULL);
}

void command_layout(struct invocation *call)
{
    struct layout_answer answer = {0};
    const char *name = *call->words++, *output = NULL;
    if (!name)
        fail_usage("no layout operation");
    if (strcmp(name, "show") == 0)
        output = draw(&answer, call);
    else
        compute(&answer, name, call->words);

    text_puts(&answer.text, "\n");
    if (answer.text.failed || answer.refusal.failed)
        fail("out of memory");
    if (answer.refusal.length)
        fail("%s", answer.refusal.chars);
    if (output)
        write_or_fail(output, &answer.text);
    else
        fputs(answer.text.chars, stdout);
    text_free(&answer.text);
}
