/* Checks instructions against values worked out from the HSA Programmer's Reference Manual, on the
 * interpreter and on each instruction set of this processor or, if HALYARD_DEVICE names one, on a GPU. */
#pragma once

#include "random/gpu_runner.h"
#include "unit.h"

/* In `opcodes` and `code`, # stands for 32 and then for 64.
 *
 * `types` has a letter for the result and then one for each source: c for b1; w, x and i for integers of
 * 32, 64 and # bits; h, s, d and f for floats of 16, 32, 64 and # bits.
 *
 * `cases` is "source... = result, ...". Besides numbers as C writes them, an integer may be min or max
 * (signed), and a float may be inf, nan, snan, or with either sign tiny (the least subnormal), least (the
 * least normal) or most. An f16 is given by its bits. A result after ~ may be off by 2 ULP, and after ~~
 * by one part in 2,000.
 */
struct opcode_row {
    const char *opcodes; /* separated by spaces */
    const char *types;
    const char *cases;
    /* If not NULL, the code to run: @ is the opcode, %0 the result and %1 to %4 the sources. $d9 holds the
     * global address, and $s9 the group address, of 16 bytes of this work-item's own; so does %own. */
    const char *code;
};

struct opcode_table {
    const struct opcode_row *rows;
    size_t count;
};

/* Each case runs with sources that vary between lanes, that are uniform, that are constants, and mixed. */
void check_table(void **state);

#define ROW_TEST(rows)                                         \
    {                                                          \
        #rows, check_table, NULL, NULL, &(struct opcode_table) \
        {                                                      \
            rows, COUNT_OF(rows)                               \
        }                                                      \
    }

struct kernel_check {
    const char *name; /* for the message if it is skipped; or NULL */
    const char *text;
    struct launch launch;
    uint32_t first_item; /* as in struct runner */
    void *output;        /* is filled with a pattern before each run */
    size_t output_size;
    struct region memory;     /* that holds the output and all else that it reaches; by default, the output */
    const char *not_for_gpus; /* NULL, or why */
    /* If not NULL, is called after each run, with the place where it ran. Returns the number of wrong
     * results. */
    unsigned (*check)(const void *context, const char *where);
    const void *context;
    const char *failure; /* if not NULL, the launch must fail with a message that contains it */
};

/* Returns the number of faults. */
unsigned run_everywhere(struct kernel_check kernel);

/* For a kernel whose arguments are `sources` and `found`, with a work-item for each case. */
struct cases {
    const char *name;
    uint32_t count, group_items;
    struct region memory;
    void *sources, *found;
    size_t found_size;
    unsigned (*check)(const void *context, const char *where);
};

/* As run_everywhere. Frees the text. */
unsigned run_cases(struct text *text, struct cases cases);
