/* One random kernel, run on the interpreter and then natively or on a GPU, with the outputs compared. */
#pragma once

#include "generate.h"
#include "gpu_runner.h"

enum { WIDTH_COUNT = 6 };

extern const char *const width_names[WIDTH_COUNT];

struct trial {
    uint64_t seed;
    const bool *dropped;
    const char *text;         /* to run instead of the seed's kernel, with the seed's launch; or NULL */
    unsigned targets, widths; /* a bit for each; no widths: two on each target, chosen by the seed */
    bool dumps;
};

enum verdict {
    VERDICT_AGREES,
    VERDICT_DIFFERS,
    VERDICT_REFUSED,
    VERDICT_CRASHES,
    VERDICT_HANGS,
    VERDICT_SKIPPED
};
enum stage { STAGE_GENERATE, STAGE_BUILD, STAGE_INTERPRET, STAGE_GPU, STAGE_NATIVE };

/* Always up to date, so that it tells where a process died. */
struct outcome {
    uint64_t seed;
    enum verdict verdict;
    int signal;
    enum stage stage;
    unsigned target, width;
    char detail[600];
};

/* Once, before any trial. False if the address space is too small. */
bool prepare_trials(void);

void run_trial(const struct trial *trial, struct outcome *outcome);
