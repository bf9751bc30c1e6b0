#include "finalize/cache.h"
#include "finalize/word_list.h"
#include "scratch.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

static const struct timespec far_future = {.tv_sec = INT64_MAX};
static const struct text nothing;

/* All on one shelf. */
static struct cache_key key(uint64_t number)
{
    return (struct cache_key){.high = number};
}

static void store(uint64_t number, const char *module, const struct text *inputs, struct timespec started)
{
    cache_store(key(number), &(struct text){.chars = (char *)module, .length = strlen(module)},
                &(struct text){.chars = "a warning", .length = 9}, inputs, started);
}

enum outcome { MISS, HIT, WRONG };

static enum outcome load(uint64_t number, const char *expected)
{
    struct text module = {0}, log = {0};
    enum outcome outcome = MISS;
    if (cache_load(key(number), &module, &log))
        outcome = strcmp(text_string(&module), expected) == 0 && strcmp(text_string(&log), "a warning") == 0
                      ? HIT
                      : WRONG;
    text_free(&module);
    text_free(&log);
    return outcome;
}

static size_t count_files(void)
{
    glob_t found = {0};
    size_t count = glob("deep/cache/*/*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void any_damage_is_a_miss_and_is_mended(void **state)
{
    (void)state;
    const char *path = "deep/cache/00/00000000000000010000000000000000";
    struct text entry = {0};
    store(1, "module", &nothing, far_future);
    assert_int_equal(load(1, "module"), HIT);
    assert_int_equal(load(2, "module"), MISS);
    assert_int_equal(file_read(path, &entry), 0);
    for (size_t at = 0; at < entry.length; at++) {
        file_replace(path, entry.chars, at);
        assert_int_equal(load(1, "module"), MISS);
        entry.chars[at] ^= 1;
        file_replace(path, entry.chars, entry.length);
        assert_int_equal(load(1, "module"), MISS);
        entry.chars[at] ^= 1;
    }
    store(1, "module", &nothing, far_future);
    assert_int_equal(load(1, "module"), HIT);
    text_free(&entry);
}

static void an_entry_holds_while_its_inputs_do(void **state)
{
    (void)state;
    struct text inputs = {0};
    list_add(&inputs, "there.h", 7);
    list_add(&inputs, "absent.h", 8);
    put_file("there.h", "one");
    store(1, "module", &inputs, far_future);
    assert_int_equal(load(1, "module"), HIT);
    put_file("there.h", "two");
    assert_int_equal(load(1, "module"), MISS);
    put_file("there.h", "one");
    assert_int_equal(load(1, "module"), HIT);
    put_file("absent.h", "");
    assert_int_equal(load(1, "module"), MISS);

    store(2, "edited while it was compiled", &inputs, (struct timespec){0});
    put_file("there.h", "__TIME__");
    store(3, "not repeatable", &inputs, far_future);
    assert_int_equal(count_files(), 1);
    text_free(&inputs);
}

static void a_full_shelf_drops_only_our_own_files(void **state)
{
    (void)state;
    static char module[1000000];
    memset(module, 'm', sizeof module - 1);
    for (uint64_t number = 0; number < 12; number++) {
        store(number, module, &nothing, far_future);
        assert_int_equal(load(number, module), HIT);
        if (number == 0)
            put_file("deep/cache/00/notes.txt", module);
    }
    assert_int_equal(count_files(), 4 + 1);
    assert_int_equal(access("deep/cache/00/notes.txt", F_OK), 0);
}

static void a_full_disk_or_an_unusable_folder_is_only_a_miss(void **state)
{
    (void)state;
    put_file("deep", "a file is in the way");
    store(1, "module", &nothing, far_future);
    assert_int_equal(load(1, "module"), MISS);
    unlink("deep");

    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, old.rlim_max});
    store(1, "module", &nothing, far_future);
    setrlimit(RLIMIT_FSIZE, &old);
    assert_int_equal(load(1, "module"), MISS);
    assert_int_equal(count_files(), 0);
}

static void processes_share_a_cache(void **state)
{
    (void)state;
    enum { PROCESSES = 4 };
    static char module[50000];
    memset(module, 'm', sizeof module - 1);
    for (int i = 0; i < PROCESSES; i++) {
        if (fork())
            continue;
        for (uint64_t round = 0; round < 100; round++) {
            store(round % 3, module, &nothing, far_future);
            if (load(round % 3, module) != HIT)
                _exit(1);
        }
        _exit(0);
    }
    for (int i = 0, ending = -1; i < PROCESSES; i++) {
        assert_true(wait(&ending) > 0);
        assert_int_equal(ending, 0);
    }
    assert_int_equal(count_files(), 3);
}

int main(void)
{
    setenv("HALYARD_CACHE_DIR", "deep/cache", 1);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(any_damage_is_a_miss_and_is_mended),
        SCRATCH_TEST(an_entry_holds_while_its_inputs_do),
        SCRATCH_TEST(a_full_shelf_drops_only_our_own_files),
        SCRATCH_TEST(a_full_disk_or_an_unusable_folder_is_only_a_miss),
        SCRATCH_TEST(processes_share_a_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
