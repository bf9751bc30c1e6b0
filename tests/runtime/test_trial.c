#include "device/cpu/trial.h"
#include "unit.h"

enum { CONTESTANTS = 3 };

/* The contestants take `usual` times, except in every `period`th round. Returns the winner. */
static unsigned hold_trial(const uint64_t usual[], const uint64_t unusual[], unsigned period)
{
    struct trial trial = {0};
    for (unsigned round = 0; round < TRIAL_ROUNDS; round++) {
        assert_int_equal(trial.verdict, 0);
        trial_record(&trial, round % period ? usual : unusual, CONTESTANTS);
    }
    return trial.verdict - 1;
}

static void the_clearly_fastest_wins(void **state)
{
    (void)state;
    const uint64_t usual[] = {1000, 900, 700}, preempted[] = {1000, 900, 900000};
    assert_int_equal(hold_trial(usual, preempted, 8), 2);
}

static void a_narrow_lead_is_not_enough(void **state)
{
    (void)state;
    const uint64_t usual[] = {1000, 970, 990};
    assert_int_equal(hold_trial(usual, usual, 1), 0);
}

static void a_few_very_slow_rounds_do_not_unseat_the_choice(void **state)
{
    (void)state;
    const uint64_t usual[] = {1000, 1100, 1200}, preempted[] = {900000, 1100, 1200};
    assert_int_equal(hold_trial(usual, preempted, 3), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_clearly_fastest_wins),
        cmocka_unit_test(a_narrow_lead_is_not_enough),
        cmocka_unit_test(a_few_very_slow_rounds_do_not_unseat_the_choice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
