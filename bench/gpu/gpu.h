#pragma once

#include "case.h"
#include "runtime/runtime.h"

enum { SAMPLE_LIMIT = 101 };

enum verdict { RIGHT, SKIPPED, WRONG, FAILED };

/* run.c: launches through Halyard's runtime. */

struct program {
    struct hyrt_executable *executable;
    struct hyrt_queue *queue;
    struct diag log;
};

/* FOLDER/NAME.SUFFIX, or NULL. The caller frees it. */
char *read_prepared(const char *folder, const char *name, const char *suffix, size_t *size);

/* Close it whatever the status. */
enum hyrt_status program_open(struct program *program, const struct hyrt_agent *agent, const char *folder,
                              const char *name);
void program_close(struct program *program);

/* These wait, and add to `ms` the time on the device. */
enum hyrt_status program_launch(struct program *program, const char *kernel, const struct hyrt_range *range,
                                const struct hyrt_arg *args, double *ms);
enum hyrt_status program_copy(struct program *program, struct hyrt_place to, struct hyrt_place from,
                              size_t size);
struct hyrt_buffer *new_buffer(size_t size);

/* Prints what became of it, unless that is RIGHT. */
enum verdict program_verdict(const struct program *program, enum hyrt_status status, bool is_right);

/* A yardstick kernel with its inputs. A run takes `sample_count` samples after one to warm up. */
struct trial {
    struct bench_case c;
    void *inputs[MAX_ARGS];
    const char *folder;
    unsigned sample_count;
};

struct result {
    char *outputs;
    double ms; /* the median */
};

enum hyrt_status run_on_halyard(const struct trial *trial, struct program *program, struct result *result);

/* vendor.c: the same kernel as nvcc built it, on CUDA's device number `index`. */
enum verdict run_on_cuda(const struct trial *trial, int index, struct result *result);

/* piglit.c: a file of tests/cases, which holds its own results. */
enum verdict check_case(const struct hyrt_agent *agent, const char *folder, const char *name, char *source);
