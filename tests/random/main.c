/* Compares native code, or a GPU, with the interpreter on random kernels. Trials run in a child process, so
 * that a crash or a hang is one more verdict. */
#include "trial.h"

#include "base/file.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: random_kernels [OPTION]... FIRST_SEED [COUNT]\n"
    "  --target NAME               as for HALYARD_CPU; by default, each that this processor has\n"
    "  --width auto|lane|1|2|4|8|all   one lane, or so many slices; by default, two for each seed\n"
    "  --print                     print the kernels instead of running them\n"
    "  --shrink                    cut each failing kernel down, and print what is left\n"
    "  --text FILE                 run this text, with the seed's launch and arguments\n"
    "  --dump                      print the IR after each stage\n"
    "  --patience SECONDS          of processor time before a kernel counts as hung; by default 20\n"
    "  --no-fork                   run in this process, for a debugger\n"
    "If HALYARD_DEVICE names a GPU, the kernels run there instead of as native code.\n";

enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

struct options {
    struct trial trial;
    uint64_t count;
    long patience;
    bool prints, shrinks, stays_in_process;
    struct outcome *shared; /* with the child */
    uint64_t *skip_count;   /* likewise */
};

static void run_trials(const struct options *options, struct trial trial, uint64_t end)
{
    for (; trial.seed < end; trial.seed++) {
        struct itimerval limit = {.it_value.tv_sec = options->stays_in_process ? 0 : options->patience};
        setitimer(ITIMER_PROF, &limit, NULL);
        run_trial(&trial, options->shared);
        if (options->shared->verdict == VERDICT_SKIPPED) {
            printf("// seed %" PRIu64 " is skipped: %s", trial.seed, options->shared->detail);
            (void)fflush(stdout);
            ++*options->skip_count;
            options->shared->verdict = VERDICT_AGREES;
        }
        if (options->shared->verdict != VERDICT_AGREES)
            return;
    }
}

/* The outcome of the first seed before `end` that fails, or else of the last. */
static struct outcome first_failure(const struct options *options, struct trial trial, uint64_t end,
                                    bool is_quiet)
{
    (void)fflush(stdout);
    if (options->stays_in_process) {
        run_trials(options, trial, end);
        return *options->shared;
    }
    pid_t child = fork();
    if (child == 0) {
        if (is_quiet)
            close(STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        run_trials(options, trial, end);
        _exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("random_kernels");
        exit(EXIT_FAILURE);
    }
    struct outcome outcome = *options->shared;
    if (status) {
        outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        outcome.verdict = outcome.signal == SIGPROF ? VERDICT_HANGS : VERDICT_CRASHES;
    }
    return outcome;
}

static void report(const struct outcome *outcome)
{
    static const char *const verdicts[] = {"agrees", "differs", "is refused", "crashes", "hangs"};
    static const char *const stages[] = {"in the generator", "while building", "on the interpreter",
                                         "on the GPU"};
    printf("seed %" PRIu64 " %s ", outcome->seed, verdicts[outcome->verdict]);
    if (outcome->stage == STAGE_NATIVE)
        printf("with --target %s --width %s", cpu_setting_name((enum cpu_target)outcome->target),
               width_names[outcome->width]);
    else
        printf("%s", stages[outcome->stage]);
    printf(": %s\n", outcome->signal ? strsignal(outcome->signal) : outcome->detail);
}

struct rendering {
    struct arena arena;
    const struct trial *trial;
    struct random_kernel kernel;
    const char *text; /* with the launch as a comment */
};

static void render_in_arena(void *context)
{
    struct rendering *r = context;
    r->kernel = generate_kernel(&r->arena, r->trial->seed, r->trial->dropped, gpu_is_named());
    const uint32_t *grid = r->kernel.launch.grid, *group = r->kernel.launch.group;
    const uint32_t *known = r->kernel.arguments.known;
    const uint64_t *offset = r->kernel.arguments.global_offset;
    r->text = arena_printf(&r->arena,
                           "// seed %" PRIu64 ": grid %u,%u,%u group %u,%u,%u n %u,%u,%u,%u offset %" PRIu64
                           ",%" PRIu64 ",%" PRIu64 "\n%s",
                           r->trial->seed, grid[0], grid[1], grid[2], group[0], group[1], group[2], known[0],
                           known[1], known[2], known[3], offset[0], offset[1], offset[2], r->kernel.text);
}

/* The caller frees the arena. */
static struct rendering render(const struct trial *trial)
{
    struct rendering r = {.trial = trial};
    if (!arena_try(&r.arena, render_in_arena, &r))
        abort();
    return r;
}

static bool fail_alike(const struct outcome *a, const struct outcome *b)
{
    return a->verdict == b->verdict && a->signal == b->signal && a->stage == b->stage;
}

/* Drops one part after another, for as long as the failure stays. */
static void shrink(const struct options *options, struct outcome failure)
{
    bool dropped[MAX_PARTS] = {0};
    struct trial trial = {.seed = failure.seed, .dropped = dropped, .widths = 1U << failure.width};
    trial.targets = failure.stage == STAGE_NATIVE ? 1U << failure.target : 0;
    struct rendering best = render(&trial);

    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        for (uint32_t part = 0; part < best.kernel.part_count; part++) {
            if (dropped[part])
                continue;
            dropped[part] = true;
            struct rendering next = render(&trial);
            struct outcome outcome = {0};
            if (strcmp(next.text, best.text) != 0)
                outcome = first_failure(options, trial, trial.seed + 1, true);
            dropped[part] = fail_alike(&outcome, &failure);
            arena_free(dropped[part] ? &best.arena : &next.arena);
            if (dropped[part]) {
                best = next;
                failure = outcome;
                has_shrunk = true;
            }
        }
    }
    printf("%s// ", best.text);
    report(&failure);
    arena_free(&best.arena);
}

static int run_all(const struct options *options)
{
    struct trial trial = options->trial;
    uint64_t end = trial.seed + options->count, failures = 0;
    while (trial.seed < end) {
        struct outcome outcome = first_failure(options, trial, end, false);
        trial.seed = outcome.seed + 1;
        if (outcome.verdict == VERDICT_AGREES)
            continue;
        failures++;
        printf("%s", options->shrinks ? "// " : "");
        report(&outcome);
        if (options->shrinks)
            shrink(options, outcome);
    }
    printf("%s%" PRIu64 " of %" PRIu64 " kernels failed\n", options->shrinks ? "// " : "", failures,
           options->count);
    if (*options->skip_count)
        printf("// %" PRIu64 " were beyond the device\n", *options->skip_count);
    if (!failures && *options->skip_count == options->count)
        return EXIT_SKIPPED;
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int print_all(const struct options *options)
{
    struct trial trial = options->trial;
    for (uint64_t i = 0; i < options->count; i++, trial.seed++) {
        struct rendering r = render(&trial);
        printf("%s", r.text);
        arena_free(&r.arena);
    }
    return EXIT_SUCCESS;
}

static bool read_number(const char *word, uint64_t *number)
{
    char *end;
    *number = strtoull(word, &end, 10);
    return end != word && !*end;
}

static bool read_option(struct options *options, int letter, const char *word)
{
    static struct text text;
    struct trial *trial = &options->trial;
    unsigned chosen = 0;

    switch (letter) {
    case 't':
        for (enum cpu_target target = 0; target < CPU_TARGET_COUNT; target++)
            chosen |= (unsigned)(strcmp(word, cpu_setting_name(target)) == 0) << target;
        trial->targets &= chosen;
        return chosen;
    case 'w':
        for (unsigned width = 0; width < WIDTH_COUNT; width++)
            chosen |= (unsigned)(strcmp(word, width_names[width]) == 0 || strcmp(word, "all") == 0) << width;
        trial->widths |= chosen;
        return chosen;
    case 'x':
        if (file_read(word, &text)) {
            perror(word);
            return false;
        }
        trial->text = text_string(&text);
        return true;
    case 'P': return (options->patience = strtol(word, NULL, 10)) > 0;
    case 'p': return options->prints = true;
    case 's': return options->shrinks = true;
    case 'd': return trial->dumps = true;
    case 'n': return options->stays_in_process = true;
    default: return false;
    }
}

static bool read_command_line(struct options *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"target", 1, NULL, 't'},   {"width", 1, NULL, 'w'},   {"text", 1, NULL, 'x'},
        {"patience", 1, NULL, 'P'}, {"print", 0, NULL, 'p'},   {"shrink", 0, NULL, 's'},
        {"dump", 0, NULL, 'd'},     {"no-fork", 0, NULL, 'n'}, {0},
    };
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (!read_option(options, letter, optarg))
            return false;
    int words = argc - optind;
    return (words == 1 || (words == 2 && read_number(argv[optind + 1], &options->count))) &&
           read_number(argv[optind], &options->trial.seed) && !(options->shrinks && options->trial.text);
}

static void *map_shared(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv)
{
    static const bool nothing_dropped[MAX_PARTS];
    struct options options = {.trial.dropped = nothing_dropped, .count = 1, .patience = 20};
    for (enum cpu_target target = 0; target < CPU_TARGET_COUNT; target++)
        options.trial.targets |= (unsigned)processor_runs(target) << target;

    if (!read_command_line(&options, argc, argv)) {
        (void)fputs(usage, stderr);
        return EXIT_USAGE;
    }
    if (options.prints)
        return print_all(&options);
    if (!options.trial.targets && !gpu_is_named()) {
        puts("skipped: this processor has none of the instruction sets");
        return EXIT_SKIPPED;
    }
    options.shared = map_shared(sizeof *options.shared);
    options.skip_count = map_shared(sizeof *options.skip_count);
    if (options.shared == MAP_FAILED || options.skip_count == MAP_FAILED || !prepare_trials()) {
        perror("random_kernels: cannot map the buffers");
        return EXIT_FAILURE;
    }
    return run_all(&options);
}
