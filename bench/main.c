#include "yardstick.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_ROUNDS = 100, LATENCY_ROUNDS = 3 };

/* One line of the report. A figure counts only while its fault is NULL. */
struct row {
    char name[64];
    double value[MAX_PLATFORMS], first_run[MAX_PLATFORMS];
    const char *fault[MAX_PLATFORMS];
};

enum {
    COLD_BUILD,
    WARM_BUILD,
    ROUND_TRIP,
    BACK_TO_BACK,
    COLD_START,
    WARM_START,
    COLD_RSS,
    WARM_RSS,
    LATENCIES
};

static struct row latencies[LATENCIES] = {
    {.name = "build_cold_ms"},   {.name = "build_warm_ms"}, {.name = "round_trip_us"},
    {.name = "back_to_back_us"}, {.name = "start_cold_ms"}, {.name = "start_warm_ms"},
    {.name = "rss_cold_mib"},    {.name = "rss_warm_mib"},
};

static struct platform platforms[MAX_PLATFORMS];
static int platform_count, rounds = 7;
static unsigned seed = 1;

static bool ask(struct row *row, int p, struct request q, struct reply *r, void *output, size_t bytes)
{
    if (!row->fault[p] && !child_call(&platforms[p], q, r, output, bytes))
        row->fault[p] = "FAILED";
    return !row->fault[p];
}

static bool compares_settings;

/* A result is right if a different library produced the same one; with -c, if any other platform did. */
static void verify(struct row *row, const struct bench_case *c)
{
    size_t bytes = case_output_bytes(c);
    char *outputs = allocate(bytes * platform_count);
    bool confirmed[MAX_PLATFORMS] = {0}, compared[MAX_PLATFORMS] = {0};
    struct reply r;
    for (int p = 0; p < platform_count; p++)
        ask(row, p, (struct request){.op = OP_CHECKED_LAUNCH}, &r, outputs + p * bytes, bytes);
    for (int p = 0; p < platform_count; p++)
        for (int o = p + 1; o < platform_count; o++) {
            if (row->fault[p] || row->fault[o] || (confirmed[p] && confirmed[o]) ||
                (!compares_settings && !strcmp(platforms[p].library, platforms[o].library)))
                continue;
            compared[p] = compared[o] = true;
            if (case_outputs_agree(c, outputs + p * bytes, outputs + o * bytes))
                confirmed[p] = confirmed[o] = true;
        }
    for (int p = 0; p < platform_count; p++)
        if (!row->fault[p] && !confirmed[p])
            row->fault[p] = compared[p] ? "WRONG" : "UNCHECKED";
    free(outputs);
}

static void measure_case(struct row *row, const struct bench_case *c, const char *path)
{
    static double samples[MAX_PLATFORMS][MAX_ROUNDS * MAX_SAMPLES];
    int counts[MAX_PLATFORMS] = {0};
    struct request load = {.op = OP_LOAD, .seed = seed};
    struct reply r;
    snprintf(load.path, sizeof load.path, "%s", path);
    snprintf(row->name, sizeof row->name, "%s", c->name);
    for (int p = 0; p < platform_count; p++)
        if (ask(row, p, load, &r, NULL, 0))
            row->first_run[p] = r.value[0];
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < platform_count; turn++) {
            int p = (round + turn) % platform_count;
            if (ask(row, p, (struct request){.op = OP_ROUND}, &r, NULL, 0))
                for (int i = 0; i < r.count; i++)
                    samples[p][counts[p]++] = r.value[i];
        }
    verify(row, c);
    for (int p = 0; p < platform_count; p++)
        row->value[p] = median(samples[p], counts[p]);
}

/* Runs a probe in a new process. Its figures are NaN if it fails. */
static struct reply probe(struct platform *p, enum op op, unsigned nonce)
{
    struct reply r;
    double start = now_ms();
    if (!child_call(p, (struct request){.op = op, .seed = nonce}, &r, NULL, 0))
        r.value[0] = r.value[1] = r.ready_at = NAN;
    r.ready_at -= start;
    child_end(p);
    return r;
}

static void measure_latencies(void)
{
    double samples[LATENCIES][MAX_PLATFORMS][LATENCY_ROUNDS];
    for (int round = 0; round < LATENCY_ROUNDS; round++)
        for (int p = 0; p < platform_count; p++) {
            struct platform *platform = &platforms[p];
            unsigned nonce = time(NULL) * LATENCY_ROUNDS + round;
            platform->cache++;
            samples[COLD_BUILD][p][round] = probe(platform, OP_BUILD, nonce).value[0];
            samples[WARM_BUILD][p][round] = probe(platform, OP_BUILD, nonce).value[0];
            platform->cache++;
            for (int warm = 0; warm < 2; warm++) {
                struct reply r = probe(platform, OP_VECTOR_ADD, 0);
                samples[COLD_START + warm][p][round] = r.ready_at;
                samples[COLD_RSS + warm][p][round] = r.value[0];
            }
            struct reply r = probe(platform, OP_EMPTY, 0);
            samples[ROUND_TRIP][p][round] = r.value[0];
            samples[BACK_TO_BACK][p][round] = r.value[1];
        }
    for (int i = 0; i < LATENCIES; i++)
        for (int p = 0; p < platform_count; p++) {
            for (int round = 0; round < LATENCY_ROUNDS; round++)
                if (isnan(samples[i][p][round]))
                    latencies[i].fault[p] = "FAILED";
            latencies[i].value[p] = median(samples[i][p], LATENCY_ROUNDS);
        }
}

/* The first platform's figure over the best of the others: below 1, the first wins. */
static double ratio(const struct row *row)
{
    double best = NAN;
    for (int p = 1; p < platform_count; p++)
        if (!row->fault[p])
            best = fmin(best, row->value[p]);
    return row->fault[0] ? NAN : row->value[0] / best;
}

static void print_heading(const char *title)
{
    printf("%-20s", title);
    for (int p = 0; p < platform_count; p++)
        printf(" %10s", platforms[p].name);
    printf(" %10s\n", "ratio");
}

static void print_figure(double value)
{
    if (isnan(value))
        printf(" %10s", "-");
    else
        printf(" %10.3f", value);
}

static void print_row(const struct row *row)
{
    printf("%-20s", row->name);
    for (int p = 0; p < platform_count; p++)
        if (row->fault[p])
            printf(" %10s", row->fault[p]);
        else
            print_figure(row->value[p]);
    print_figure(ratio(row));
    putchar('\n');
    fflush(stdout);
}

static void json_number(FILE *file, double value)
{
    if (isfinite(value))
        fprintf(file, "%.6g", value);
    else
        fputs("null", file);
}

static void json_rows(FILE *file, const char *key, const struct row *rows, size_t count)
{
    fprintf(file, "  \"%s\": {", key);
    for (const struct row *row = rows; row < rows + count; row++) {
        fprintf(file, "%s\n    \"%s\": {", row == rows ? "" : ",", row->name);
        for (int p = 0; p < platform_count; p++) {
            fprintf(file, "\"%s\": {\"status\": \"%s\", \"median\": ", platforms[p].name,
                    row->fault[p] ? row->fault[p] : "ok");
            json_number(file, row->fault[p] ? NAN : row->value[p]);
            if (!row->fault[p] && row->first_run[p])
                fprintf(file, ", \"build_and_first_run\": %.6g", row->first_run[p]);
            fputs("}, ", file);
        }
        fputs("\"ratio\": ", file);
        json_number(file, ratio(row));
        fputc('}', file);
    }
    fputs("\n  },\n", file);
}

static void write_json(const char *path, const struct row *cases, size_t case_count, size_t latency_count,
                       double mean, int failures)
{
    FILE *file = fopen(path, "w");
    if (!file)
        die("cannot write %s", path);
    fputs("{\n", file);
    json_rows(file, "kernels", cases, case_count);
    json_rows(file, "latency", latencies, latency_count);
    fprintf(file, "  \"failures\": %d,\n  \"geomean_ratio\": ", failures);
    json_number(file, mean);
    fputs("\n}\n", file);
    if (fclose(file))
        die("cannot write %s", path);
}

static _Noreturn void usage(void)
{
    die("usage: yardstick [-c] [-d FOLDER] [-k GLOB] [-r ROUNDS] [-s SEED] [-j FILE] [-K | -L]\n"
        "                  NAME=LIBRARY[,VAR=VALUE...] NAME=LIBRARY[,VAR=VALUE...] ...");
}

static void add_platform(char *text)
{
    char *equals = strchr(text, '=');
    if (!equals || equals == text || platform_count == MAX_PLATFORMS)
        usage();
    *equals = '\0';
    char *library = equals + 1, *settings = strchr(library, ',');
    if (settings)
        *settings++ = '\0';
    char *resolved = strchr(library, '/') ? realpath(library, NULL) : library;
    if (!resolved)
        die("cannot find %s", library);
    platforms[platform_count] =
        (struct platform){.name = text, .library = resolved, .settings = settings, .index = platform_count};
    platform_count++;
}

/* Returns the geometric mean of the ratios, which is NaN if any of them is missing. */
static double run_cases(struct row *rows, const struct bench_case *cases, const glob_t *files)
{
    double log_time[MAX_PLATFORMS] = {0}, log_ratio = 0, count = files->gl_pathc;
    print_heading("kernel (ms)");
    for (size_t i = 0; i < files->gl_pathc; i++) {
        measure_case(&rows[i], &cases[i], files->gl_pathv[i]);
        print_row(&rows[i]);
        log_ratio += log(ratio(&rows[i])) / count;
        for (int p = 0; p < platform_count; p++)
            log_time[p] += rows[i].fault[p] ? NAN : log(rows[i].value[p]) / count;
    }
    printf("%-20s", "geomean");
    for (int p = 0; p < platform_count; p++) {
        print_figure(exp(log_time[p]));
        child_end(&platforms[p]);
    }
    print_figure(exp(log_ratio));
    puts("\n");
    return exp(log_ratio);
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "--worker"))
        return worker_main();

    const char *folder = "bench/kernels", *filter = "*", *json = NULL;
    bool kernels = true, latency = true;
    for (int option; (option = getopt(argc, argv, "cd:k:r:s:j:KL")) != -1;)
        switch (option) {
        case 'c': compares_settings = true; break;
        case 'd': folder = optarg; break;
        case 'k': filter = optarg; break;
        case 'r': rounds = (int)strtol(optarg, NULL, 10); break;
        case 's': seed = strtoul(optarg, NULL, 0); break;
        case 'j': json = optarg; break;
        case 'K': latency = false; break;
        case 'L': kernels = false; break;
        default: usage();
        }
    while (optind < argc)
        add_platform(argv[optind++]);
    if (platform_count < 2 || rounds < 1 || rounds > MAX_ROUNDS || !(kernels || latency))
        usage();

    char pattern[MAX_PATH_LENGTH];
    glob_t files = {0};
    snprintf(pattern, sizeof pattern, "%s/%s.cl", folder, filter);
    if (kernels && glob(pattern, 0, NULL, &files))
        die("nothing matches %s", pattern);
    struct bench_case *cases = allocate((files.gl_pathc + 1) * sizeof *cases);
    struct row *rows = allocate((files.gl_pathc + 1) * sizeof *rows);
    for (size_t i = 0; i < files.gl_pathc; i++)
        case_read(&cases[i], files.gl_pathv[i]);

    children_setup();
    double mean = kernels ? run_cases(rows, cases, &files) : NAN;
    if (latency) {
        measure_latencies();
        print_heading("latency");
        for (int i = 0; i < LATENCIES; i++)
            print_row(&latencies[i]);
    }
    children_cleanup();

    int failures = 0;
    for (size_t i = 0; i < files.gl_pathc; i++)
        failures += rows[i].fault[0] != NULL;
    for (int i = 0; i < LATENCIES; i++)
        failures += latencies[i].fault[0] != NULL;
    printf("failures of %s: %d\n", platforms[0].name, failures);
    if (json)
        write_json(json, rows, files.gl_pathc, latency ? LATENCIES : 0, mean, failures);
    return failures != 0;
}
