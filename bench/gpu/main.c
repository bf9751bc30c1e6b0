/* Checks and times kernels on GPUs. A device has a process to itself, so that losing it harms no other. */
#include "gpu.h"

#include "device/cpu/processor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const double BAR = 1.10;

enum { DEVICE_LIMIT = 16, EXIT_ABSENT = 77, EXIT_SOFTWARE = 78, SECONDS_FOR_A_KERNEL = 120 };

struct survey {
    const char *folder, *reference_id;
    char **paths;
    unsigned sample_count;
    const struct hyrt_agent *agent, *reference;
    unsigned verdicts[FAILED + 1], compared, over_bar;
    double log_ratios;
};

static enum verdict compare_with_nvcc(struct survey *survey, const struct trial *trial, const char *expected,
                                      struct result ours)
{
    struct result theirs = {.outputs = ours.outputs};
    memset(theirs.outputs, 0xff, case_output_bytes(&trial->c));
    enum verdict verdict =
        run_on_cuda(trial, (int)strtol(survey->agent->id + strlen("cuda:"), NULL, 10), &theirs);
    if (verdict != RIGHT)
        return verdict == SKIPPED ? RIGHT : verdict;
    if (!case_outputs_agree(&trial->c, theirs.outputs, expected)) {
        fputs("  nvcc's result is WRONG", stdout);
        return WRONG;
    }
    double ratio = ours.ms / theirs.ms;
    if (trial->sample_count) {
        printf(" %10.4f %7.3f%s", theirs.ms, ratio, ratio > BAR ? "  over the bar" : "");
        survey->compared++;
        survey->over_bar += ratio > BAR;
        survey->log_ratios += log(ratio);
    } else {
        fputs(" as is nvcc's", stdout);
    }
    return RIGHT;
}

/* Outputs start differently in the two, so that one that is left unwritten shows. */
static void fill_inputs(struct trial *trial, int poison)
{
    for (unsigned i = 0; i < trial->c.arg_count; i++) {
        const struct arg *arg = &trial->c.args[i];
        if (arg->role != OUT && !trial->inputs[i])
            arg_fill(arg, i + 1, trial->inputs[i] = allocate(arg->bytes));
        else if (arg->role == OUT)
            arg_poison(arg, poison,
                       trial->inputs[i] = trial->inputs[i] ? trial->inputs[i] : allocate(arg->bytes));
    }
}

static enum verdict measure(struct survey *survey, const char *path)
{
    struct trial trial = {.folder = survey->folder};
    case_read(&trial.c, path);
    struct result expected = {allocate(case_output_bytes(&trial.c)), 0};
    struct result found = {allocate(case_output_bytes(&trial.c)), 0};
    struct program program;
    fill_inputs(&trial, 0);
    alarm(0); /* the interpreter may take long */
    if (program_open(&program, survey->reference, trial.folder, trial.c.name) ||
        run_on_halyard(&trial, &program, &expected))
        die("%s fails on %s:\n%s", trial.c.name, survey->reference->id, diag_string(&program.log));
    program_close(&program);

    alarm(SECONDS_FOR_A_KERNEL);
    fill_inputs(&trial, 1);
    trial.sample_count = survey->sample_count;
    enum hyrt_status status = program_open(&program, survey->agent, trial.folder, trial.c.name);
    if (!status)
        status = run_on_halyard(&trial, &program, &found);
    enum verdict verdict =
        program_verdict(&program, status, case_outputs_agree(&trial.c, found.outputs, expected.outputs));
    program_close(&program);
    if (verdict == RIGHT) {
        printf(trial.sample_count ? " %10.4f" : " right", found.ms);
        if (strncmp(survey->agent->id, "cuda:", strlen("cuda:")) == 0)
            verdict = compare_with_nvcc(survey, &trial, expected.outputs, found);
    }
    for (unsigned i = 0; i < trial.c.arg_count; i++)
        free(trial.inputs[i]);
    free(trial.c.source);
    free(expected.outputs);
    free(found.outputs);
    return verdict;
}

static void try_file(struct survey *survey, const char *path)
{
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char name[64], *source = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&source, &capacity, '\0', file) < 0)
        die("cannot read %s", path);
    fclose(file);
    snprintf(name, sizeof name, "%.*s", (int)strcspn(base, "."), base);
    printf("%-32s", name);
    fflush(stdout);
    alarm(SECONDS_FOR_A_KERNEL);
    bool is_case = strncmp(source, "/*!", 3) == 0;
    enum verdict verdict =
        is_case ? check_case(survey->agent, survey->folder, name, source) : measure(survey, path);
    puts(is_case && verdict == RIGHT ? " right" : "");
    survey->verdicts[verdict]++;
    free(source);
}

/* The runtime lists a device that its driver has, but that cannot be used, as "ID (NAME): why". */
static bool was_passed_over(const char *id)
{
    char entry[64];
    snprintf(entry, sizeof entry, "%s (", id);
    return strstr(hyrt_agents_passed_over(), entry) != NULL;
}

static int try_device(struct survey *survey, const char *id, bool is_named)
{
    const struct hyrt_agent *const *agents;
    uint32_t count;
    struct diag log = {0};
    char both[128];
    snprintf(both, sizeof both, "%s,%s", id, survey->reference_id);
    setenv("HALYARD_DEVICE", both, 1);
    if (hyrt_agents(&agents, &count, &log)) {
        bool is_present = was_passed_over(id);
        if (is_present || is_named || strcmp(strchr(id, ':'), ":0") == 0)
            printf("%s %s:\n%s", id, is_present ? "FAILED to open" : "is not there", diag_string(&log));
        diag_free(&log);
        return is_present ? EXIT_FAILURE : EXIT_ABSENT;
    }
    survey->agent = agents[0];
    survey->reference = agents[count - 1];
    if (survey->agent->is_software && !is_named) {
        printf("%s (%s) is software, and is left out\n", id, survey->agent->name);
        return EXIT_SOFTWARE;
    }
    printf("\n%s (%s), against %s\n", survey->agent->id, survey->agent->name, survey->reference->id);
    if (survey->sample_count)
        printf("%-32s %10s %10s %7s\n", "kernel", "ms", "nvcc", "ratio");
    for (char **path = survey->paths; *path; path++)
        try_file(survey, *path);
    const unsigned *verdicts = survey->verdicts;
    printf("%u right, %u skipped, %u wrong, %u failed\n", verdicts[RIGHT], verdicts[SKIPPED], verdicts[WRONG],
           verdicts[FAILED]);
    if (survey->compared)
        printf("against nvcc: the geometric mean is %.3f, and %u of %u are over the bar of %.2f\n",
               exp(survey->log_ratios / survey->compared), survey->over_bar, survey->compared, BAR);
    return verdicts[WRONG] || verdicts[FAILED] || !verdicts[RIGHT];
}

static int try_in_child(struct survey *survey, const char *id, bool is_named)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        exit(try_device(survey, id, is_named));
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        die("cannot start a process");
    if (WIFSIGNALED(status))
        printf(" FAILED: %s\n", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

static int try_all(struct survey *survey)
{
    static const char *const drivers[] = {"cuda", "vulkan"};
    unsigned tried = 0, failed = 0;
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        for (int index = 0, status = 0; index < DEVICE_LIMIT && status != EXIT_ABSENT; index++) {
            char id[32];
            snprintf(id, sizeof id, "%s:%d", drivers[i], index);
            status = try_in_child(survey, id, false);
            if (status != EXIT_ABSENT && status != EXIT_SOFTWARE) {
                tried++;
                failed += status != 0;
            }
        }
    }
    if (!tried)
        puts("No GPU is present, so nothing was run.");
    return failed != 0;
}

int main(int argc, char **argv)
{
    static const char usage[] =
        "usage: gpu_yardstick [-d DEVICE] [-r REFERENCE-DEVICE] [-n SAMPLES] FOLDER KERNEL.cl...";
    bool has_native_code = processor_best_target(NULL) != CPU_TARGET_COUNT;
    struct survey survey = {.reference_id = has_native_code ? "cpu" : "interp", .sample_count = 31};
    const char *device = NULL;
    for (int option; (option = getopt(argc, argv, "d:r:n:")) != -1;)
        switch (option) {
        case 'd': device = optarg; break;
        case 'r': survey.reference_id = optarg; break;
        case 'n': survey.sample_count = (unsigned)strtoul(optarg, NULL, 10); break;
        default: die("%s", usage);
        }
    if (argc - optind < 2 || survey.sample_count > SAMPLE_LIMIT)
        die("%s", usage);
    survey.folder = argv[optind];
    survey.paths = argv + optind + 1;
    return device ? try_in_child(&survey, device, true) != 0 : try_all(&survey);
}
