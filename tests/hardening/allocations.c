/* Each request for memory or a thread fails in turn, through a whole
 * scenario. The end must be the right result or "out of memory", with nothing leaked or left broken. */
#include "faces.h"
#include "process.h"
#include "runtime/runtime.h"
#include "runtime/scratch.h"
#include "supply.h"

#include <limits.h>
#include <spawn.h>

enum {
    NEVER_REACHED = 100, /* a child's exit status */
    MOST_KEPT = 256,
    MOST_SWEEPS = 10,
};

struct sweep {
    unsigned face;
    bool misses_cache;
    bool stays_short; /* later requests fail too */
};

static const struct program *chosen;
static bool is_checked;
static bool is_slow; /* then the kernel is smaller, and only one request fails at a time */
static bool replays_compiler;

/* A thousand compilations would take minutes, so after the first the child only repeats its answer. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
    static char *const replay[] = {"/bin/cat", "answer.brig", NULL};
    return replays_compiler ? NEXT(posix_spawn)(child, *replay, actions, attributes, replay, environment)
                            : NEXT(posix_spawn)(child, path, actions, attributes, argv, environment);
}

static enum outcome run(const struct sweep *sweep, bool misses_cache, uint32_t items)
{
    static unsigned serial;
    char source[1024];
    struct program program = *chosen;
    snprintf(source, sizeof source, "%s// %d %u\n", program.source, (int)getpid(), serial++);
    if (misses_cache)
        program.source = source;
    return run_scenario(sweep->face, &program, items);
}

static _Noreturn void give_up(long request, const char *what)
{
    printf("when request %ld fails: %s\n", request, what);
    fflush(stdout);
    _exit(1);
}

/* False if the scenario ends before that request. */
static bool survive(const struct sweep *sweep, long request)
{
    supply_refuse(request, sweep->stays_short ? LONG_MAX : request);
    enum outcome outcome = run(sweep, sweep->misses_cache, POOL_ITEMS);
    bool was_reached = supply_restore();
    if (outcome != RIGHT && (outcome != NO_MEMORY || !was_reached))
        give_up(request, outcome_text(outcome));
    return was_reached;
}

static _Noreturn void survive_and_recover(const struct sweep *sweep, long request)
{
    bool was_reached = survive(sweep, request);
    if (run(sweep, false, POOL_ITEMS) != RIGHT)
        give_up(request, "it does not work again when memory is back");
    _exit(was_reached ? 0 : NEVER_REACHED);
}

/* Each in a new process, which has yet to open the device and start its threads. Returns how many requests
 * there are. */
static long sweep_first_use(const struct sweep *sweep)
{
    for (long request = 0;; request++) {
        pid_t child = start_child();
        if (!child)
            survive_and_recover(sweep, request);
        int ending = await_child(child);
        if (ending == NEVER_REACHED)
            return request;
        if (ending)
            give_up(request, ending < 0 ? strsignal(-ending) : "the first use has failed");
    }
}

/* Checked mode keeps the last sources and buffers, so those are replaced by ones that are always the same. */
static struct holdings settle(void)
{
    for (int round = 0; is_checked && round < MOST_KEPT; round++) {
        struct text brig = {0};
        hyrt_compile(&(struct hyrt_source){.text = "", .size = 0}, &brig, NULL);
        text_free(&brig);
        hyrt_buffer_release(hyrt_buffer_publish(hyrt_buffer_create(1)));
    }
    return supply_holdings();
}

/* What is made once and kept, such as a thread's frame, may come late. A leak grows with every sweep. */
static bool sweep_for_leaks(const struct sweep *sweep)
{
    for (int round = 0; round < 4; round++)
        run(sweep, false, POOL_ITEMS);
    struct holdings before = settle();
    for (int count = 0; count < MOST_SWEEPS; count++) {
        for (long request = 0; survive(sweep, request); request++)
            continue;
        struct holdings after = settle();
        if (after.blocks <= before.blocks && after.mapped_pages <= before.mapped_pages)
            return true;
        printf("%ld more blocks, %ld more pages\n", after.blocks - before.blocks,
               after.mapped_pages - before.mapped_pages);
        before = after;
    }
    return false;
}

static void each_request_fails(unsigned face, bool misses_cache)
{
    for (int stays_short = 0; stays_short <= !is_slow; stays_short++) {
        struct sweep sweep = {face, misses_cache, stays_short};
        pid_t child = start_child();
        if (!child) {
            long count = sweep_first_use(&sweep);
            printf("%s: %ld requests\n", face_name(face), count);
            exit(!count || !sweep_for_leaks(&sweep));
        }
        assert_int_equal(await_child(child), 0);
    }
}

static void the_c_api_survives(void **state)
{
    (void)state;
    each_request_fails(NATIVE, false);
}

static void opencl_survives(void **state)
{
    (void)state;
    each_request_fails(OPENCL, false);
}

static void hsa_survives(void **state)
{
    (void)state;
    each_request_fails(HSA, false);
}

static void compiling_and_filling_the_cache_survive(void **state)
{
    (void)state;
    each_request_fails(NATIVE, true);
}

static int set_up(void **state)
{
    chosen = is_slow ? least_program() : full_program();
    replays_compiler = true;
    if (enter_scratch(state) || setenv("HALYARD_CACHE_DIR", "cache", 1) ||
        file_replace("answer.brig", chosen->brig, chosen->brig_size))
        return -1;
    pid_t child = start_child();
    if (!child)
        _exit(run_everywhere(chosen)); /* which fills the cache */
    return await_child(child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_c_api_survives),
        cmocka_unit_test(opencl_survives),
        cmocka_unit_test(hsa_survives),
        cmocka_unit_test(compiling_and_filling_the_cache_survive),
    };
    is_checked = getenv("HALYARD_CHECK");
    is_slow = is_checked || SANITIZED;
    if (is_checked)
        cmocka_set_skip_filter("compiling*");
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
