#include "device/cpu/trial.h"

enum { WINNING_PERCENT = 94 };

/* Rivals take rounds from each other, so it is enough that the model's choice has lost two in three. */
static unsigned winner_of(const struct trial *trial, unsigned contestant_count)
{
    if (3 * trial->wins[0] > TRIAL_ROUNDS)
        return 0;
    unsigned best = 1;
    for (unsigned i = 2; i < contestant_count; i++)
        if (trial->wins[i] > trial->wins[best])
            best = i;
    return best;
}

void trial_record(struct trial *trial, const uint64_t ns[], unsigned contestant_count)
{
    unsigned fastest = 0;
    uint64_t to_beat = ns[0] * WINNING_PERCENT / 100;
    for (unsigned i = 1; i < contestant_count; i++)
        if (ns[i] < to_beat) {
            fastest = i;
            to_beat = ns[i];
        }
    trial->wins[fastest]++;
    if (++trial->rounds == TRIAL_ROUNDS)
        trial->verdict = 1 + winner_of(trial, contestant_count);
}
