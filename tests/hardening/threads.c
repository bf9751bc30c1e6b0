/* Sixteen threads open the device, build and launch at once, through all faces, from the process's first
 * call.
 */
#include "faces.h"
#include "runtime/scratch.h"

#include <pthread.h>

enum { THREADS = 16, ROUNDS = 12 };

struct worker {
    pthread_t thread;
    unsigned index;
    enum outcome outcome;
};

static pthread_barrier_t start;
static const struct program *program;

static void *work(void *argument)
{
    struct worker *worker = argument;
    /* The cache is empty, and each that has source runs the compiler. */
    struct program own = worker->index < 4 ? *program : without_source(program);
    pthread_barrier_wait(&start);
    for (unsigned round = 0; round < ROUNDS && worker->outcome == RIGHT; round++)
        worker->outcome =
            run_scenario((worker->index + round) % FACE_COUNT, &own, round % 2 ? GROUP_ITEMS : POOL_ITEMS);
    return NULL;
}

static void threads_build_and_launch_at_once(void **state)
{
    (void)state;
    struct worker workers[THREADS] = {0};
    program = full_program();
    setenv("HALYARD_CACHE_DIR", "cache", 1);
    pthread_barrier_init(&start, NULL, THREADS);
    for (unsigned i = 0; i < THREADS; i++) {
        workers[i].index = i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(workers[i].outcome, RIGHT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(threads_build_and_launch_at_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
