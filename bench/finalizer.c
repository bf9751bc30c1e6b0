/* finalizer CASE...: times finalizing each case against clang on its source, and how it grows with length. */
#include "case.h"

#include "finalize/code_object.h"
#include "runtime/runtime.h"

#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 5, REPEATS = 3, SHORT_STAGES = 30, LONG_STAGES = 10 * SHORT_STAGES };

/* From BRIG's bytes to the native code for whole tiles; not that for a ragged edge, nor mapping it. */
struct trip {
    struct arena arena;
    struct text brig;
    struct launch launch;
    enum cpu_target target;
};

static void finalize(void *context)
{
    struct trip *trip = context;
    struct diag log = {0};
    struct kernel_survey survey;
    struct cpu_code code;
    const struct brig_module *module =
        brig_open(&trip->arena, "case", trip->brig.chars, trip->brig.length, &log);
    const struct hsail_program *program = module ? hsail_link(&trip->arena, &module, 1, &log) : NULL;
    if (!program || !finalize_survey(&trip->arena, program, program->kernels, &survey, &log))
        die("%s", diag_string(&log));
    struct finalize_options options = {
        .target = trip->target, .shape = finalize_shape(&survey, &trip->launch, (struct simt_width){0})};
    if (!finalize_cpu(&trip->arena, program, program->kernels, &options, &code, &log))
        die("%s", diag_string(&log));
}

static struct trip prepare(const char *source, const char *options, const size_t global[3],
                           const size_t local[3])
{
    struct trip trip = {0};
    struct diag log = {0};
    const struct hyrt_agent *const *agents;
    uint32_t count;
    if (hyrt_agents(&agents, &count, &log) || !cpu_target_find(agents[0]->target, &trip.target))
        die("no native target: %s", diag_string(&log));
    if (hyrt_compile(&(struct hyrt_source){.text = source, .size = strlen(source), .options = options},
                     &trip.brig, &log))
        die("%s", diag_string(&log));
    diag_free(&log);
    for (int d = 0; d < 3; d++) {
        trip.launch.grid[d] = (uint32_t)MAX(global[d], 1);
        trip.launch.group[d] = (uint32_t)MAX(local[d], 1);
    }
    return trip;
}

static double time_finalizer(struct trip *trip, size_t *bytes)
{
    double start = now_ms();
    if (!arena_try(&trip->arena, finalize, trip))
        die("out of memory");
    *bytes = trip->arena.reserved;
    arena_free(&trip->arena);
    return now_ms() - start;
}

static double time_clang(char *path)
{
    char *words[] = {"clang-19", "-O2", "-c", "-w", "-cl-std=CL1.2", "-o", "/dev/null", path, NULL};
    double start = now_ms();
    pid_t child;
    int status;
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ) || waitpid(child, &status, 0) < 0 ||
        status)
        die("clang-19 failed on %s", path);
    return now_ms() - start;
}

static double compare_with_clang(char *path)
{
    struct bench_case c;
    case_read(&c, path);
    struct trip trip = prepare(c.source, c.options, c.global, c.local);
    double ours[ROUNDS], theirs[ROUNDS];
    size_t bytes;
    for (int round = 0; round < ROUNDS; round++) {
        theirs[round] = time_clang(path);
        ours[round] = time_finalizer(&trip, &bytes);
    }
    double ratio = median(ours, ROUNDS) / median(theirs, ROUNDS);
    printf("%-20s %10.3f %10.1f %10.4f\n", c.name, median(ours, ROUNDS), median(theirs, ROUNDS), ratio);
    text_free(&trip.brig);
    free(c.source);
    return ratio;
}

/* Each stage has a loop, a divergent branch, local memory and barriers. */
static struct trip staged_kernel(int stages)
{
    struct text source = {0};
    text_puts(&source,
              "kernel void stages(global float *data, int n) {\n"
              "local float shared[64]; int i = get_global_id(0), l = get_local_id(0); float x = data[i];\n");
    for (int stage = 1; stage <= stages; stage++)
        text_printf(&source,
                    "for (int k = 0; k < n; k++) x = x * 0.5f + data[i + k * %d];\n"
                    "if (x > %d) data[i] = sqrt(x);\n"
                    "shared[l] = x; barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "x += shared[63 - l]; barrier(CLK_LOCAL_MEM_FENCE);\n",
                    stage, stage);
    text_puts(&source, "data[i] = x; }\n");
    struct trip trip = prepare(text_string(&source), "", (size_t[]){4096, 1, 1}, (size_t[]){64, 1, 1});
    text_free(&source);
    return trip;
}

static void measure_growth(void)
{
    struct trip trips[2] = {staged_kernel(SHORT_STAGES), staged_kernel(LONG_STAGES)};
    double times[2][ROUNDS * REPEATS], ms[2];
    size_t bytes[2];
    for (int round = 0; round < ROUNDS * REPEATS; round++)
        for (int i = 0; i < 2; i++)
            times[i][round] = time_finalizer(&trips[i], &bytes[i]);
    for (int i = 0; i < 2; i++) {
        ms[i] = median(times[i], ROUNDS * REPEATS);
        text_free(&trips[i].brig);
    }
    printf("ten times as long: %.1f times the time (%.2f and %.1f ms), %.1f times the memory\n",
           ms[1] / ms[0], ms[0], ms[1], (double)bytes[1] / (double)bytes[0]);
}

int main(int argc, char **argv)
{
    double logs = 0;
    printf("%-20s %10s %10s %10s\n", "finalizing (ms)", "halyard", "clang -O2", "ratio");
    for (int i = 1; i < argc; i++)
        logs += log(compare_with_clang(argv[i]));
    if (argc > 1)
        printf("%-42s %10.4f\n", "geomean", exp(logs / (argc - 1)));
    measure_growth();
    return 0;
}
