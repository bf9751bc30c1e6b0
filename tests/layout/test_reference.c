/* The command's operations against CuTe's results, which are kept outside the project. A line of either
 * file is the operation, two arguments ("-" for none) and the result or the reason, between tabs. */
#include "base/file.h"
#include "cli/layout.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_cases(const char *name, struct text *cases)
{
    const char *folder = getenv("HALYARD_LAYOUT_CASES");
    struct text path = {0};
    text_printf(&path, "%s/%s", folder ? folder : ".", name);
    int error = file_read(text_string(&path), cases);
    if (error)
        printf("skipped: cannot read %s: %s\n", text_string(&path), strerror(error));
    text_free(&path);
    return !error;
}

/* Off the image of the layout, a left inverse may do as it likes. */
static bool undoes(hy_layout inverse, hy_layout layout)
{
    for (hy_index i = 0; i < hy_layout_size(layout); i++)
        if (hy_layout_at(inverse, hy_layout_at(layout, i)) != i)
            return false;
    return !inverse.error;
}

static bool is_right(char *const field[4], bool is_refusal)
{
    struct layout_answer answer = {0};
    assert_non_null(layout_usage(field[0]));
    layout_compute(&answer, field[0], field[1], field[2]);
    const char *got = text_string(answer.refusal.length ? &answer.refusal : &answer.text);

    bool is_same = strcmp(got, field[3]) == 0;
    if (is_refusal)
        is_same = answer.refusal.length && strncmp(got, field[3], strlen(field[3])) == 0;
    else if (strcmp(field[0], "left_inverse_gaps") == 0)
        is_same = undoes(hy_layout_parse(got, NULL), hy_layout_parse(field[1], NULL));
    if (!is_same)
        print_error("%s %s %s: expected %s, got %s\n", field[0], field[1], field[2], field[3], got);
    text_free(&answer.text);
    text_free(&answer.refusal);
    return is_same;
}

static void check_all(struct text *cases, bool are_refusals)
{
    int count = 0, wrong = 0;
    for (char *rest = cases->chars; rest && *rest; count++) {
        char *field[4];
        for (int i = 0; i < 4; i++)
            assert_non_null(field[i] = strsep(&rest, "\t\n"));
        wrong += !is_right(field, are_refusals);
    }
    print_message("%d of %d are right\n", count - wrong, count);
    assert_true(count > 0);
    assert_int_equal(wrong, 0);
}

static void results(void **state)
{
    check_all(*state, false);
}

static void refusals(void **state)
{
    check_all(*state, true);
}

int main(void)
{
    struct text cases = {0}, refused = {0};
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(results, &cases),
                                       cmocka_unit_test_prestate(refusals, &refused)};
    bool are_there = read_cases("cases.tsv", &cases) && read_cases("refused.tsv", &refused);
    int status = are_there ? cmocka_run_group_tests(tests, NULL, NULL) : 77;
    text_free(&cases);
    text_free(&refused);
    return status;
}
