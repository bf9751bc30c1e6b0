/* Runs a kernel's text on the interpreter and as native code, on the calling thread and with no runtime.
 * Everything here must run inside arena_try. A failure is described in the runner's diag. */
#pragma once

#include "device/cpu/processor.h"

struct runner {
    struct arena *arena;
    struct diag *diag;
    struct text *dump;    /* if not NULL, gets the IR after each stage */
    uint32_t first_item;  /* in a grid of one dimension, those before it need not run */
    uint64_t *fault;      /* if not NULL, gets the launch's */
    unsigned wave_size;   /* on the interpreter and on a GPU; 0 for the default */
    bool tests_foresight; /* the interpreter also fails if ir_foresee was wrong */
    const char *text;
    const struct hsail_program *program;
    struct kernel_survey survey;
};

struct cpu_setting {
    enum cpu_target target;
    struct simt_width width;
};

/* Readable and writable pages between two that are not. */
struct fenced_memory {
    char *bytes;
    size_t size;
};

struct fenced_memory fenced_map(size_t size);
void fenced_unmap(struct fenced_memory memory);

/* Takes the module's first kernel. */
bool runner_build(struct runner *runner, const char *text);

/* Fills in the rest of a launch. The caller unmaps the program's data. */
struct fenced_memory runner_complete_launch(const struct runner *runner, struct launch *launch);

/* Of the launch, these need kernarg, grid, group, dimensions and group_size. */
bool runner_interpret(const struct runner *runner, struct launch launch);
bool runner_execute(const struct runner *runner, struct launch launch, struct cpu_setting setting);
