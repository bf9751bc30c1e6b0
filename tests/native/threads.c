/* Threads share every type of handle at once. `make test-threads` runs it under ThreadSanitizer. */
#include "unit.h"

#include <halyard/halyard.h>
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 100, PART = 4096 };

struct worker {
    pthread_t thread;
    size_t index;
    /* Clones, so that the last drop may fall to any thread. */
    hy_context context, failing;
    hy_module module;
    hy_function add;
    hy_event ready;
    hy_buffer_int whole;
    bool is_right;
};

static atomic_int released;

static void free_memory(void *memory)
{
    free(memory);
    released++;
}

/* Adds 1 on the shared stream and then 2 on its own. */
static bool add_three(const struct worker *w, hy_context own)
{
    hy_shared(hy_function) found = hy_find(own, w->module, "add");
    hy_buffer(int) part = hy_sub_buffer(w->context, w->whole, w->index * PART, PART);

    hy_launch(w->context, w->add, hy_grid_for(PART), hy_block(64), part, 1);
    hy_shared(hy_event) added = hy_record(w->context);
    hy_wait_for(own, added);
    hy_launch(own, found, hy_grid_for(PART), hy_block(32), part, 2);

    int *memory = malloc(PART * sizeof *memory);
    hy_host_buffer(int) abandoned = hy_wrap_with(own, int, memory, PART, free_memory, memory);
    hy_copy(own, abandoned, part);
    hy_drop(abandoned);
    hy_shared(hy_event) end = hy_record(own);
    return hy_elapsed(w->ready, end) >= 0 && !hy_synchronize(w->context);
}

static bool fail_together(const struct worker *w)
{
    hy_launch(w->failing, w->add, hy_grid(1), hy_block(1), w->whole);
    hy_shared(hy_event) event = hy_record(w->failing);
    const hy_error *error = hy_synchronize(w->failing);
    return error && error == hy_wait(event) && strstr(error->message, "takes 2 arguments");
}

static void *work(void *argument)
{
    struct worker *w = argument;
    hy_shared(hy_context) own = hy_new_stream(w->context);
    hy_shared(hy_module) loaded = hy_load(w->context, HY_BESIDE("add.hsail"), NULL);
    hy_wait_for(own, w->ready);
    w->is_right = hy_device_of(own) == hy_device_at(0) && fail_together(w);
    for (int round = 0; round < ROUNDS; round++)
        w->is_right &= add_three(w, own);

    hy_host_buffer(int) mapped = hy_map(own, w->whole);
    for (size_t i = 0; i < PART; i++)
        w->is_right &= hy_item(mapped, w->index * PART + i) == 7 + 3 * ROUNDS;
    hy_drop(w->context);
    hy_drop(w->failing);
    hy_drop(w->module);
    hy_drop(w->add);
    hy_drop(w->ready);
    hy_drop(w->whole);
    return NULL;
}

static void start(struct worker workers[THREADS])
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_context) failing = hy_new_stream(context);
    hy_shared(hy_module) module = hy_load(context, HY_BESIDE("add.hsail"), NULL);
    hy_shared(hy_function) add = hy_find(context, module, "add");
    hy_buffer(int) whole = hy_buffer_new(context, int, THREADS *PART);
    hy_fill(context, whole, 7);
    hy_shared(hy_event) ready = hy_record(context);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){
            .index = i,
            .context = hy_clone(context),
            .failing = hy_clone(failing),
            .module = hy_clone(module),
            .add = hy_clone(add),
            .ready = hy_clone(ready),
            .whole = hy_clone(whole),
        };
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
}

static void threads_share_handles(void **state)
{
    (void)state;
    struct worker workers[THREADS];
    start(workers);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < THREADS; i++)
        assert_true(workers[i].is_right);
    assert_int_equal(released, THREADS * ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_handles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
