/* The disk cache stays sound and within its size, whatever happens to those who fill it. */
#include "finalize/cache.h"
#include "process.h"
#include "runtime/scratch.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { PROCESSES = 8, MODULE_SIZE = 400000, SHELF_LIMIT = 4 << 20, CACHE_LIMIT = 256 << 20 };

static const struct text nothing;

/* Its size and bytes follow from its number, so a mixture of two, or a part of one, is none of them. */
static struct text module_for(unsigned number)
{
    static char bytes[MODULE_SIZE];
    return (struct text){.chars = memset(bytes, 'a' + (int)number, sizeof bytes),
                         .length = sizeof bytes - number};
}

/* All on one shelf, which holds ten. */
static struct cache_key key_for(unsigned number)
{
    return (struct cache_key){.high = number};
}

static void store(struct cache_key key, struct text module)
{
    cache_store(key, &module, &nothing, &nothing, (struct timespec){0});
}

enum finding { MISS, HIT, WRONG };

static enum finding load(unsigned number)
{
    struct text module = {0}, log = {0}, expected = module_for(number);
    enum finding finding = MISS;
    if (cache_load(key_for(number), &module, &log))
        finding = module.length == expected.length && memcmp(module.chars, expected.chars, module.length) == 0
                      ? HIT
                      : WRONG;
    text_free(&module);
    text_free(&log);
    return finding;
}

static uint64_t cache_size(void)
{
    glob_t found = {0};
    uint64_t size = 0;
    glob("cache/*/*", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat file;
        assert_int_equal(stat(found.gl_pathv[i], &file), 0);
        size += (uint64_t)file.st_size;
    }
    globfree(&found);
    return size;
}

static void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

static void die(int number)
{
    (void)number;
    raise(SIGKILL);
}

static void die_in_the_middle_of_the_next_write(void)
{
    signal(SIGXFSZ, die);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MODULE_SIZE / 2, MODULE_SIZE / 2});
}

enum { KEYS = 24, ROUNDS = 24 };
enum fate { FINISHES, DIES_WRITING, IS_KILLED };

static enum fate fate_of(unsigned process)
{
    return process % 2 ? FINISHES : process % 4 ? DIES_WRITING : IS_KILLED;
}

static _Noreturn void fill(unsigned process, atomic_uint *progress)
{
    for (unsigned round = 0; round < ROUNDS || fate_of(process) == IS_KILLED; round++, ++*progress) {
        unsigned number = (process / 2 + round) % KEYS;
        if (fate_of(process) == DIES_WRITING && round == process)
            die_in_the_middle_of_the_next_write();
        store(key_for(number), module_for(number));
        if (load(number) == WRONG || load((number + 1) % KEYS) == WRONG)
            _exit(1);
    }
    _exit(0);
}

static void eight_processes_fill_it_while_half_are_killed(void **state)
{
    (void)state;
    pid_t children[PROCESSES];
    atomic_uint *progress = shared_memory(PROCESSES * sizeof *progress);
    for (unsigned i = 0; i < PROCESSES; i++)
        if (!(children[i] = start_child()))
            fill(i, &progress[i]);
    for (unsigned i = 0; i < PROCESSES; i++) {
        if (fate_of(i) != IS_KILLED)
            continue;
        for (siginfo_t ended = {0}; progress[i] < 3 + i && !ended.si_pid; usleep(100))
            waitid(P_PID, (id_t)children[i], &ended, WEXITED | WNOHANG | WNOWAIT);
        kill(children[i], SIGKILL);
    }
    for (unsigned i = 0; i < PROCESSES; i++)
        assert_int_equal(await_child(children[i]), fate_of(i) == FINISHES ? 0 : -SIGKILL);

    for (unsigned number = 0; number < KEYS; number++) {
        assert_int_not_equal(load(number), WRONG);
        store(key_for(number), module_for(number));
        assert_int_equal(load(number), HIT);
        assert_in_range(cache_size(), 1, SHELF_LIMIT);
    }
}

static void a_writer_that_dies_leaves_the_old_entry_and_its_litter_is_cleared(void **state)
{
    (void)state;
    store(key_for(0), module_for(0));
    pid_t child = start_child();
    if (!child) {
        die_in_the_middle_of_the_next_write();
        store(key_for(0), module_for(1));
        _exit(0);
    }
    assert_int_equal(await_child(child), -SIGKILL);
    assert_int_equal(load(0), HIT);
    assert_int_equal(count_paths("cache/*/*.tmp"), 1);
    for (unsigned number = 1; count_paths("cache/*/*.tmp"); number++) {
        assert_in_range(number, 1, 1000);
        store(key_for(number), module_for(number));
    }
}

static pthread_barrier_t *all_have_made_room;

/* A writer asks for its id to name its file. */
pid_t getpid(void)
{
    if (all_have_made_room)
        pthread_barrier_wait(all_have_made_room);
    return (pid_t)syscall(SYS_getpid);
}

static void writers_that_count_on_the_same_room_do_not_overfill_it(void **state)
{
    (void)state;
    pid_t children[PROCESSES];
    pthread_barrierattr_t shared;
    pthread_barrier_t *barrier = shared_memory(sizeof *barrier);
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(barrier, &shared, PROCESSES);
    for (unsigned number = PROCESSES; number < KEYS; number++)
        store(key_for(number), module_for(number));
    for (unsigned i = 0; i < PROCESSES; i++)
        if (!(children[i] = start_child())) {
            all_have_made_room = barrier;
            store(key_for(i), module_for(i));
            _exit(0);
        }
    for (unsigned i = 0; i < PROCESSES; i++)
        assert_int_equal(await_child(children[i]), 0);
    assert_in_range(cache_size(), 1, SHELF_LIMIT);
}

static void the_whole_cache_is_bounded(void **state)
{
    (void)state;
    enum { ENTRIES = 400, SWOLLEN_SIZE = 3 << 19 };
    for (unsigned number = 0; number < ENTRIES; number++)
        store(cache_key(&number, sizeof number), nothing);
    /* Sparse files stand in for large modules. */
    glob_t found = {0};
    assert_int_equal(glob("cache/*/*", GLOB_NOSORT, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_int_equal(truncate(found.gl_pathv[i], SWOLLEN_SIZE), 0);
    globfree(&found);
    assert_true(cache_size() > 2 * CACHE_LIMIT);

    for (unsigned number = ENTRIES; number < 2 * ENTRIES; number++)
        store(cache_key(&number, sizeof number), nothing);
    assert_in_range(cache_size(), 1, CACHE_LIMIT);
}

int main(void)
{
    setenv("HALYARD_CACHE_DIR", "cache", 1);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(eight_processes_fill_it_while_half_are_killed),
        SCRATCH_TEST(a_writer_that_dies_leaves_the_old_entry_and_its_litter_is_cleared),
        SCRATCH_TEST(writers_that_count_on_the_same_room_do_not_overfill_it),
        SCRATCH_TEST(the_whole_cache_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
