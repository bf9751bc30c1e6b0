/* unloading PLUGIN: a host that does not link Halyard loads a plugin that does, and unloads it again. */
#include "faces.h"
#include "process.h"
#include "unit.h"

#include <dlfcn.h>
#include <pthread.h>

#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

static const char *plugin_path;

/* The thread ends after dlclose, with a frame of ours to release. */
static void *load_run_and_unload(void *unused)
{
    (void)unused;
    void *plugin = dlopen(plugin_path, RTLD_NOW);
    if (!plugin)
        return dlerror();
    enum outcome outcome = FUNCTION(plugin, run_everywhere)(FUNCTION(plugin, full_program)());
    return dlclose(plugin) || outcome != RIGHT ? "it has failed" : NULL;
}

static void the_host_outlives_its_plugin(void **state)
{
    (void)state;
    assert_int_equal(count_files_with("/proc/self/maps", "libhalyard"), 0);
    for (int round = 0; round < 5; round++) {
        pthread_t thread;
        void *problem;
        assert_int_equal(pthread_create(&thread, NULL, load_run_and_unload, NULL), 0);
        pthread_join(thread, &problem);
        if (problem)
            fail_msg("%s", (const char *)problem);
        assert_null(dlopen(plugin_path, RTLD_NOW | RTLD_NOLOAD));
        await_idle_threads();
        assert_in_range(count_threads_with("Name:\thalyard-"), 1, POOL_THREADS);

        pid_t child = start_child(); /* which calls our handlers */
        if (!child)
            _exit(0);
        assert_int_equal(await_child(child), 0);
    }
}

int main(int argc, char **argv)
{
    plugin_path = argv[argc - 1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_host_outlives_its_plugin)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
