#include "cli/argument.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct stopwatch {
    bool is_shown;
    uint64_t last;
};

static void show_time(const struct stopwatch *watch, const char *stage, uint64_t ns)
{
    if (watch->is_shown)
        fprintf(stderr, "%-9s %10.3f ms\n", stage, (double)ns / 1e6);
}

static void lap(struct stopwatch *watch, const char *stage)
{
    show_time(watch, stage, hyrt_now() - watch->last);
    watch->last = hyrt_now();
}

static struct hyrt_range read_range(const char *grid, const char *local, const char *offset)
{
    struct hyrt_range range = {0};
    if (!grid)
        fail_usage("'run' needs --grid, the number of work-items");
    range.dimensions = parse_sizes("--grid", grid, 0, UINT32_MAX, range.grid);
    if (local) {
        range.group[1] = range.group[2] = 1;
        parse_sizes("--local", local, 1, UINT32_MAX, range.group);
    }
    if (offset)
        parse_sizes("--offset", offset, 0, UINT64_MAX, range.offset);
    for (uint32_t d = range.dimensions; d < 3; d++)
        if (range.group[d] > 1 || range.offset[d])
            fail_usage("--local and --offset may not have more dimensions than --grid");
    return range;
}

static const struct hyrt_kernel *choose_kernel(struct invocation *call,
                                               const struct hyrt_executable *executable, const char *name)
{
    const struct hyrt_kernel *kernel = hyrt_executable_kernel(executable, 0);
    if (!kernel)
        fail("%s has no kernel", call->input);
    if (name ? (kernel = hyrt_executable_find(executable, name)) != NULL
             : !hyrt_executable_kernel(executable, 1))
        return kernel;

    const char *names = "";
    for (uint32_t i = 0; (kernel = hyrt_executable_kernel(executable, i)); i++)
        names = arena_printf(call->arena, "%s%s%s", names, i ? ", " : "", kernel->name);
    if (name)
        fail("%s has no kernel '%s'; it has %s", call->input, name, names);
    fail_usage("%s has several kernels, so choose one with --kernel: %s", call->input, names);
}

static void on_fault(int signal_number)
{
    static const char stray[] = "halyard: error: the kernel touched memory outside its arguments; "
                                "is the grid larger than an array?\n";
    static const char trapped[] = "halyard: error: the kernel stopped at a trap\n";
    bool is_stray = signal_number == SIGSEGV || signal_number == SIGBUS;
    (void)!write(STDERR_FILENO, is_stray ? stray : trapped, (is_stray ? sizeof stray : sizeof trapped) - 1);
    _exit(EXIT_BAD_INPUT);
}

/* The library installs no handler, but this process is ours. */
static void handle_faults(void (*handler)(int))
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &(struct sigaction){.sa_handler = handler}, NULL);
}

static void launch(const struct hyrt_agent *agent, const struct hyrt_kernel *kernel,
                   const struct hyrt_range *range, const struct hyrt_arg *args, struct stopwatch *watch)
{
    struct hyrt_queue *queue = hyrt_queue_create(agent, 0);
    if (!queue)
        fail("out of memory");
    struct diag log = {0};
    struct hyrt_task task = {.is_timed = true, .log = &log};
    handle_faults(on_fault);
    enum hyrt_status status = hyrt_enqueue_kernel(queue, kernel, range, args, &task, &log);
    hyrt_queue_wait(queue, NULL);
    handle_faults(SIG_DFL);
    check(!status && task.done.value == 0, &log);
    hyrt_queue_release(queue);

    show_time(watch, "finalize", task.finalize_ns);
    show_time(watch, "run", task.end_ns - task.start_ns - task.finalize_ns);
    watch->last = hyrt_now();
}

static const struct hyrt_agent *checking_agent(void)
{
    const struct hyrt_agent *agent = host_agent();
    if (!agent)
        fail("kernels are checked on 'cpu' and 'interp', not on '%s'", default_agent()->id);
    hyrt_expect_checks();
    return agent;
}

void command_run(struct invocation *call)
{
    const char *grid = NULL, *local = NULL, *offset = NULL, *name = NULL;
    struct stopwatch watch = {0};
    bool checks_bounds = false, checks_races = false;
    const struct flag flags[] = {
        {"--grid", &grid, NULL},
        {"--local", &local, NULL},
        {"--offset", &offset, NULL},
        {"--kernel", &name, NULL},
        {"--time", NULL, &watch.is_shown},
        {"--check", NULL, &checks_bounds},
        {"--check-races", NULL, &checks_races},
        {0},
    };
    parse_words(call, flags, true);
    enum hyrt_checking checking = checks_races    ? HYRT_CHECK_RACES
                                  : checks_bounds ? HYRT_CHECK_BOUNDS
                                                  : HYRT_CHECK_NOTHING;
    struct hyrt_range range = read_range(grid, local, offset);
    const struct hyrt_agent *agent = call->agent = checking ? checking_agent() : default_agent();

    watch.last = hyrt_now();
    struct hyrt_module module = load_input(call);
    lap(&watch, "compile");

    struct hyrt_executable *executable;
    struct diag log = {0};
    if (hyrt_executable_create_checked(agent, &module, checking, &executable, &log))
        check(false, &log);
    diag_free(&log); /* its warnings are of other kernels, or are repeated here */
    const struct hyrt_kernel *kernel = choose_kernel(call, executable, name);
    check(hyrt_kernel_check(kernel, &log) == HYRT_OK, &log);
    lap(&watch, "load");

    struct arguments arguments = arguments_read(call, kernel);
    lap(&watch, "read");
    launch(agent, kernel, &range, arguments.values, &watch);
    arguments_write(&arguments);
    lap(&watch, "write");
    hyrt_executable_release(executable);
}
