/* Large numbers, refusals and bad text. */
#include "cli/layout.h"
#include "unit.h"

#include <string.h>

#define MAX_INDEX "9223372036854775807"
#define TWO_TO_62 "4611686018427387904"
#define TWO_TO_32 "4294967296"

/* A refusal is known by its name, up to the colon. */
static const char *const cases[][4] = {
    {"size", "(" TWO_TO_32 ",4):(1,0)", NULL, "17179869184"},
    {"size", MAX_INDEX ":1", NULL, MAX_INDEX},
    {"size", "(" TWO_TO_32 "," TWO_TO_32 "):(0,0)", NULL, "overflow:"},
    {"cosize", "2:9223372036854775806", NULL, MAX_INDEX},
    {"cosize", "2:" MAX_INDEX, NULL, "overflow:"},
    {"cosize", "(2,2):(" TWO_TO_62 "," TWO_TO_62 ")", NULL, "overflow:"},
    {"cosize", "(0,4):(1,7)", NULL, "0"},
    {"crd2idx", "(" TWO_TO_32 ",8):(8,1)", "(4294967295,7)", "34359738367"},
    {"crd2idx", "(3,4):(4,1)", "12", "out-of-range:"},
    {"crd2idx", "(3,4):(4,1)", "(-1,0)", "out-of-range:"},
    {"crd2idx", "(3,4):(4,1)", "(_,0)", "out-of-range:"},
    {"idx2crd", "(4,3):(1,5)", "5", "(0,1)"},
    {"idx2crd", "(4,3):(1,5)", "4", "out-of-range:"},
    {"ordered", "(" TWO_TO_32 "," TWO_TO_32 ")", "(0,1)", "overflow:"},
    {"coalesce", "(2,2):(" TWO_TO_62 ",0)", NULL, "(2,2):(" TWO_TO_62 ",0)"},
    {"composition", "2:" TWO_TO_62, "2:4", "overflow:"},
    {"composition", "(4,2):(2,1)", "(2,4):(1,1)", "carry:"},
    {"composition", "(4,3):(3,1)", "6:1", "divisibility:"},
    {"composition", "(7,2):(2,1)", "3:2", "3:4"},
    {"composition", "0:1", "2:1", "empty:"},
    {"composition", "4:1", "[2:1,2:1]", "not-congruent:"},
    {"composition", "(2,2,2,2,2,2,2,2,2):(1,3,9,27,81,243,729,2187,6561)", "(512,512):(1,1)", "too-large:"},
    {"complement", "2:1", MAX_INDEX, TWO_TO_62 ":2"},
    {"complement", "(2,3):(3,2)", "16", "no-complement:"},
    {"complement", "2:1", "-4", "out-of-range:"},
    {"left_inverse", "(2,2):(1,1)", NULL, "not-injective:"},
    {"left_inverse", "(2,2):(2,5)", NULL, "divisibility:"},
    {"logical_divide", "10:1", "4:1", "(4,3):(1,4)"},
    {"logical_product", TWO_TO_32 ":1", TWO_TO_32 ":1", "overflow:"},
    {"slice", "(3,4):(4,1)", "(1,2)", "():()+6"},
    {"slice", "(3,4):(4,1)", "(3,_)", "out-of-range:"},
    {"tile", "(5,5):(5,1)", "(4,4)@(2,1)", "(0,1):(5,0)+44"},
    {"tile", "8:1", "4@" TWO_TO_62, "overflow:"},
    {"tile", "8:1", "0@0", "empty:"},
    {"tile", "((2,3),4):((1,8),2)", "(3,2)@0", "divisibility:"},
    {"distribute", "(4,4):(4,1)", "(2,2):(2,1)@4", "out-of-range:"},
    {"distribute", "(4,4):(4,1)", "(2,2):(1,0)@1", "not-injective:"},
    {"distribute", "(8,4):(4,1)", "((2,2),2):((1,4),2)@6", "(2,2):(16,2)+9"},
    {"swizzle", "(1,61,-1)", "2305843009213693952", "6917529027641081856"},
    {"swizzle", "(1,62,-1)", "0", "overflow:"},
    {"swizzle", "(3,0,2)", "0", "overlap:"},
    {"swizzle", "(3,0)", "0", "not-congruent:"},
};

static void edge_cases(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct layout_answer answer = {0};
        layout_compute(&answer, cases[i][0], cases[i][1], cases[i][2]);
        if (answer.refusal.length)
            strchr(answer.refusal.chars, ':')[1] = 0;
        const char *got = text_string(answer.refusal.length ? &answer.refusal : &answer.text);
        if (strcmp(got, cases[i][3]) != 0)
            fail_msg("%s %s: expected %s, got %s", cases[i][0], cases[i][1], cases[i][3], got);
        text_free(&answer.text);
        text_free(&answer.refusal);
    }
}

static void the_first_error_stays(void **state)
{
    (void)state;
    hy_layout good = HY_ROW_MAJOR(4, 4), bad = hy_layout_complement(hy_layout_parse("(2,3):(3,2)", NULL), 16);
    const hy_layout results[] = {
        hy_layout_coalesce(bad),
        hy_layout_coalesce_modes(bad),
        hy_layout_transpose(bad),
        hy_layout_mode(bad, 9),
        hy_layout_composition(good, bad),
        hy_layout_composition(bad, good),
        hy_layout_complement(bad, -1),
        hy_layout_left_inverse(bad),
        hy_layout_right_inverse(bad),
        hy_layout_tiled_divide(good, bad),
        hy_layout_tiled_divide_by(good, HY_TILER(bad)),
        hy_layout_zipped_divide_by(bad, HY_TILER(good)),
        hy_layout_logical_product(good, bad),
        hy_layout_raked_product(good, bad),
        HY_MODES(good, bad),
        hy_layout_tile_to_shape(bad, hy_int(3)),
        hy_layout_slice(bad, hy_all()).layout,
        hy_layout_tile(bad, hy_int(0), hy_int(0)).layout,
        hy_layout_distribute(good, bad, 0).layout,
        hy_layout_vectorize(bad, hy_int(5)).element,
        hy_layout_row_major(hy_layout_shape(bad)),
    };
    for (size_t i = 0; i < COUNT_OF(results); i++)
        assert_string_equal(hy_layout_print(results[i]).chars, hy_layout_reason(HY_LAYOUT_NO_COMPLEMENT));
}

static void errors_have_columns(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t column;
        hy_layout_error error;
    } texts[] = {
        {NULL, 1, HY_LAYOUT_SYNTAX},
        {"(3,4)", 6, HY_LAYOUT_SYNTAX},
        {"(3,):(1,2)", 4, HY_LAYOUT_SYNTAX},
        {"(3 4):(1,3)", 4, HY_LAYOUT_SYNTAX},
        {"(3,()):(1,2)", 5, HY_LAYOUT_SYNTAX},
        {"3:1)", 4, HY_LAYOUT_SYNTAX},
        {"_:1", 1, HY_LAYOUT_SYNTAX},
        {"3.5:1", 2, HY_LAYOUT_SYNTAX},
        {"3: -1", 4, HY_LAYOUT_OUT_OF_RANGE},
        {"(3,4): (1)", 8, HY_LAYOUT_NOT_CONGRUENT},
        {"1:9223372036854775808", 3, HY_LAYOUT_OVERFLOW},
        {"((((((((((((((((1)))))))))))))))):1", 16, HY_LAYOUT_TOO_LARGE},
        {"(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1):1", 34, HY_LAYOUT_TOO_LARGE},
        {" (_3, _4) : (_4, 1) ", 0, HY_LAYOUT_OK},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        hy_layout_syntax syntax;
        assert_int_equal(hy_layout_parse(texts[i].text, &syntax).error, texts[i].error);
        assert_int_equal(syntax.column, texts[i].column);
        assert_int_equal(!syntax.message, !texts[i].error);
    }
}

static void the_largest_tuples(void **state)
{
    (void)state;
    hy_tuple wide = HY_TUPLE(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, INT64_MIN), deep = hy_all();
    for (int depth = 0; depth < HY_MAX_DEPTH; depth++)
        deep = HY_NEST(deep);
    assert_true(hy_tuple_equal(hy_tuple_parse(hy_tuple_print(wide).chars, NULL), wide));
    assert_true(hy_tuple_equal(hy_tuple_parse(hy_tuple_print(deep).chars, NULL), deep));
    assert_int_equal(hy_tuple_append(wide, hy_int(1)).error, HY_LAYOUT_TOO_LARGE);
    assert_int_equal(HY_NEST(deep).error, HY_LAYOUT_TOO_LARGE);
    assert_int_equal(HY_NEST(hy_int(1), deep, hy_int(1)).error, HY_LAYOUT_TOO_LARGE);
}

static unsigned pick(uint64_t *seed, size_t limit)
{
    *seed = *seed * 2862933555777941757U + 3037000493U;
    return (unsigned)((*seed >> 33) % limit);
}

/* Fills each `n` of a pattern with an awkward number, and now and then garbles a letter. */
static void fill_pattern(struct text *word, uint64_t *seed)
{
    static const char *const patterns[] = {"n:n",
                                           "(n,n):(n,n)",
                                           "((n,n),n):((n,n),n)",
                                           "():()",
                                           "n",
                                           "(n,n)",
                                           "(n,n,n)",
                                           "(_,n)",
                                           "[n:n,n:n]",
                                           "n@n",
                                           "(n,n)@(n,n)",
                                           "(n,n):(n,n)@n",
                                           "(n,n,n,n,n,n,n,n,2,2,2,2,2,2,2):(n,n,n,n,n,n,n,n,1,3,9,5,7,2,4)"};
    static const char *const numbers[] = {"0", "1", "1",  "2",       "2",       "3",
                                          "4", "8", "-1", TWO_TO_32, TWO_TO_62, MAX_INDEX};
    for (const char *at = patterns[pick(seed, COUNT_OF(patterns))]; *at; at++)
        if (*at == 'n')
            text_puts(word, numbers[pick(seed, COUNT_OF(numbers))]);
        else
            text_append(word, pick(seed, 100) ? at : &"(),:[]@_-\xff"[pick(seed, 10)], 1);
}

/* A layout that is printed can be read back, so it is within the limits. This earns most under sanitizers. */
static void awkward_input(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int answered = 0;
    for (int trial = 0; trial < 60000; trial++) {
        struct text first = {0}, second = {0};
        struct layout_answer answer = {0};
        static const char *const others[] = {"tiled_divide",  "zipped_divide", "raked_product",
                                             "tile_to_shape", "right_inverse", "coalesce_modes",
                                             "vectorize",     "natural"};
        fill_pattern(&first, &seed);
        fill_pattern(&second, &seed);
        layout_compute(&answer,
                       trial % 4 ? cases[pick(&seed, COUNT_OF(cases))][0]
                                 : others[pick(&seed, COUNT_OF(others))],
                       first.chars, second.chars);
        if (!answer.refusal.length && strchr(answer.text.chars, ':')) {
            answer.text.chars[strcspn(answer.text.chars, "+|")] = 0;
            if (hy_layout_parse(answer.text.chars, NULL).error)
                fail_msg("%s and %s gave %s", first.chars, second.chars, answer.text.chars);
            answered++;
        }
        text_free(&first);
        text_free(&second);
        text_free(&answer.text);
        text_free(&answer.refusal);
    }
    assert_true(answered > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_cases),          cmocka_unit_test(the_first_error_stays),
        cmocka_unit_test(errors_have_columns), cmocka_unit_test(the_largest_tuples),
        cmocka_unit_test(awkward_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
