/* Choosing a width by measuring, where the finalizer's model cannot tell.
 *
 * Once a kernel has run for much longer than finalizing takes, its rivals share the tiles of the next few
 * launches. No tile runs twice. A rival wins only by being clearly faster in most rounds, so neither a
 * preempted thread nor uneven tiles can pick it.
 */
#pragma once

#include "simt/simt.h"

#include <stdatomic.h>

enum {
    TRIAL_PATIENCE = 16, /* times the cost of finalizing, that a kernel runs before it is tried */
    TRIAL_ROUNDS = 48,
    TRIAL_LEAST_TILES = 256, /* in a launch; with fewer, a thread's bite cannot be shared out */
};

/* Contestant 0 is the model's choice. Zeroed, the trial has not begun. */
struct trial {
    _Atomic uint64_t busy_ns; /* before it */
    _Atomic uint32_t rounds;
    _Atomic uint32_t wins[1 + SIMT_MAX_RIVALS];
    _Atomic uint32_t verdict; /* 1 + the winner; 0 until there is one */
};

/* One round: every contestant has run as many tiles, in these times. */
void trial_record(struct trial *trial, const uint64_t ns[], unsigned contestant_count);
