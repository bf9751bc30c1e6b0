/* The layout parser, and the algebra behind it. An input is the words of `halyard layout`, one to a line. */
#include "cli/layout.h"
#include "fuzz.h"

static void check_syntax(const char *word, hy_layout_error error, hy_layout_syntax syntax)
{
    assert(!error == !syntax.message);
    assert(!error || (syntax.column >= 1 && syntax.column <= strlen(word) + 1));
}

static void parse_each_way(const char *word)
{
    hy_layout_syntax syntax;
    hy_tuple tuple = hy_tuple_parse(word, &syntax);
    check_syntax(word, tuple.error, syntax);
    assert(tuple.error || hy_tuple_equal(hy_tuple_parse(hy_tuple_print(tuple).chars, NULL), tuple));
    hy_layout layout = hy_layout_parse(word, &syntax);
    check_syntax(word, layout.error, syntax);
    assert(layout.error || hy_layout_equal(hy_layout_parse(hy_layout_print(layout).chars, NULL), layout));
    hy_tiler tiler = hy_tiler_parse(word, &syntax);
    check_syntax(word, tiler.modes.error, syntax);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    const char *words[3], *rest = arena_string(&arena, (const char *)bytes, size);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t length = strcspn(rest, "\n");
        words[i] = arena_string(&arena, rest, length);
        rest += length + (rest[length] != 0);
    }
    parse_each_way(words[1]);
    parse_each_way(words[2]);

    struct layout_answer answer = {0};
    if (layout_usage(words[0])) {
        layout_compute(&answer, words[0], words[1], words[2]);
        assert(answer.text.length || answer.refusal.length);
    }
    text_free(&answer.text);
    text_free(&answer.refusal);
    arena_free(&arena);
    return 0;
}
