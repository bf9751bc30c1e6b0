/* What needs no kernel: starting and stopping, attributes, memory, signals and bad handles. */
#include "fixture.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 2000 };

static void in_threads(void *(*body)(void *), void *argument)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, body, argument), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void the_last_shutdown_ends_every_handle(void **state)
{
    (void)state;
    hsa_signal_t signal = new_signal(0);
    OK(hsa_init());
    OK(hsa_shut_down());
    OK(hsa_queue_inactivate(queue));
    OK(hsa_shut_down());
    FAILS(hsa_shut_down(), NOT_INITIALIZED);
    FAILS(hsa_signal_destroy(signal), NOT_INITIALIZED);
    FAILS(hsa_iterate_agents(take_agent, &agent), NOT_INITIALIZED);
    OK(hsa_init());
    FAILS(hsa_signal_destroy(signal), INVALID_SIGNAL);
    FAILS(hsa_queue_destroy(queue), INVALID_QUEUE);
}

static void a_bad_handle_is_an_error(void **state)
{
    (void)state;
    hsa_signal_t gone = new_signal(0);
    OK(hsa_signal_destroy(gone));
    FAILS(hsa_signal_destroy(gone), INVALID_SIGNAL);
    FAILS(hsa_signal_destroy(queue->doorbell_signal), INVALID_SIGNAL);
    FAILS(hsa_signal_destroy((hsa_signal_t){0}), INVALID_ARGUMENT);

    /* The last is a live handle of another kind. */
    const uint64_t handles[] = {0, 1, UINT64_MAX, gone.handle, queue_error.handle};
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        uint64_t bad = handles[i], value[16];
        FAILS(hsa_agent_get_info((hsa_agent_t){bad}, HSA_AGENT_INFO_NAME, value), INVALID_AGENT);
        FAILS(hsa_cache_get_info((hsa_cache_t){bad}, HSA_CACHE_INFO_SIZE, value), INVALID_CACHE);
        FAILS(hsa_region_get_info((hsa_region_t){bad}, HSA_REGION_INFO_SIZE, value), INVALID_REGION);
        FAILS(hsa_isa_get_info_alt((hsa_isa_t){bad}, HSA_ISA_INFO_NAME, value), INVALID_ISA);
        FAILS(hsa_wavefront_get_info((hsa_wavefront_t){bad}, HSA_WAVEFRONT_INFO_SIZE, value),
              INVALID_WAVEFRONT);
        FAILS(hsa_signal_group_destroy((hsa_signal_group_t){bad}), INVALID_SIGNAL_GROUP);
        FAILS(hsa_code_object_destroy((hsa_code_object_t){bad}), INVALID_CODE_OBJECT);
        FAILS(hsa_code_object_reader_destroy((hsa_code_object_reader_t){bad}), INVALID_CODE_OBJECT_READER);
        FAILS(hsa_code_symbol_get_info((hsa_code_symbol_t){bad}, HSA_CODE_SYMBOL_INFO_TYPE, value),
              INVALID_CODE_SYMBOL);
        FAILS(hsa_executable_freeze((hsa_executable_t){bad}, NULL), INVALID_EXECUTABLE);
        FAILS(hsa_executable_symbol_get_info((hsa_executable_symbol_t){bad}, HSA_EXECUTABLE_SYMBOL_INFO_TYPE,
                                             value),
              INVALID_EXECUTABLE_SYMBOL);
        FAILS_EXT(hsa_ext_program_destroy((hsa_ext_program_t){bad}), INVALID_PROGRAM);
        if (bad) {
            FAILS(hsa_queue_destroy((hsa_queue_t *)(uintptr_t)bad), INVALID_QUEUE);
            FAILS(hsa_memory_free((void *)(uintptr_t)bad), INVALID_ARGUMENT);
        }
    }
}

static hsa_status_t take_wave_size(hsa_wavefront_t wavefront, void *size)
{
    return hsa_wavefront_get_info(wavefront, HSA_WAVEFRONT_INFO_SIZE, size);
}

static void the_agent_describes_itself(void **state)
{
    (void)state;
    uint32_t wave = 0, length;
    OK(hsa_isa_iterate_wavefronts(isa, take_wave_size, &wave));
    assert_int_equal(wave, 16);
    bool profiles[3] = {false, false, true};
    OK(hsa_isa_get_info_alt(isa, HSA_ISA_INFO_MACHINE_MODELS, profiles));
    assert_memory_equal(profiles, ((bool[]){false, true, true}), sizeof profiles);

    char name[64] = "";
    hsa_isa_t named;
    OK(hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length));
    OK(hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name));
    assert_int_equal(strlen(name), length);
    OK(hsa_isa_from_name(name, &named));
    assert_int_equal(named.handle, isa.handle);
    FAILS(hsa_isa_from_name("AMD:AMDGPU:8:0:1", &named), INVALID_ISA_NAME);
    FAILS(hsa_isa_get_info(isa, HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE, 1, &wave), INVALID_INDEX);
    FAILS(hsa_agent_get_info(agent, (hsa_agent_info_t)999, name), INVALID_ARGUMENT);

    uint64_t frequency;
    OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency));
    assert_in_range(frequency, 1000000, 400000000);
    const char *text;
    OK(hsa_status_string((hsa_status_t)HSA_EXT_STATUS_ERROR_SYMBOL_MISMATCH, &text));
    assert_non_null(strstr(text, "SYMBOL_MISMATCH"));
    FAILS(hsa_status_string((hsa_status_t)77, &text), INVALID_ARGUMENT);
}

static void an_extension_table_is_cut_to_its_length(void **state)
{
    (void)state;
    hsa_ext_finalizer_1_00_pfn_t table = {0};
    OK(hsa_system_get_major_extension_table(HSA_EXTENSION_FINALIZER, 1, sizeof(void *), &table));
    assert_non_null(table.hsa_ext_program_create);
    assert_null(table.hsa_ext_program_destroy);
    OK(hsa_system_get_extension_table(HSA_EXTENSION_FINALIZER, 1, 0, &table));
    assert_non_null(table.hsa_ext_program_finalize);
    bool is_supported = true;
    OK(hsa_system_extension_supported(HSA_EXTENSION_FINALIZER, 2, 0, &is_supported));
    assert_false(is_supported);
    FAILS(hsa_system_get_extension_table(HSA_EXTENSION_PROFILING_EVENTS, 1, 0, &table), INVALID_ARGUMENT);
}

static hsa_status_t try_region(hsa_region_t region, void *allocatable)
{
    bool is_allowed;
    size_t limit, alignment;
    void *memory;
    OK(hsa_region_get_info(region, HSA_REGION_INFO_RUNTIME_ALLOC_ALLOWED, &is_allowed));
    OK(hsa_region_get_info(region, HSA_REGION_INFO_ALLOC_MAX_SIZE, &limit));
    OK(hsa_region_get_info(region, HSA_REGION_INFO_RUNTIME_ALLOC_ALIGNMENT, &alignment));
    assert_true(is_power_of_two(alignment));
    FAILS(hsa_memory_allocate(region, is_allowed ? limit + 1 : 1, &memory), INVALID_ALLOCATION);
    for (size_t size = 1; is_allowed && size < 8 << 20; size = 3 * size + 1) {
        OK(hsa_memory_allocate(region, size, &memory));
        assert_int_equal((uintptr_t)memory % MAX(alignment, 256), 0);
        memset(memory, 1, size);
        OK(hsa_memory_free(memory));
        FAILS(hsa_memory_free(memory), INVALID_ARGUMENT);
        *(hsa_region_t *)allocatable = region;
    }
    return HSA_STATUS_SUCCESS;
}

static void regions_give_memory_and_soft_queues(void **state)
{
    (void)state;
    hsa_region_t region = {0};
    OK(hsa_agent_iterate_regions(agent, try_region, &region));

    hsa_signal_t doorbell = new_signal(-1);
    hsa_queue_t *soft;
    OK(hsa_soft_queue_create(region, 4, HSA_QUEUE_TYPE_MULTI, HSA_QUEUE_FEATURE_AGENT_DISPATCH, doorbell,
                             &soft));
    const hsa_agent_dispatch_packet_t *packets = soft->base_address;
    submit(soft, &(hsa_agent_dispatch_packet_t){.header = HSA_PACKET_TYPE_AGENT_DISPATCH, .type = 0x8000});
    assert_int_equal(hsa_signal_load_scacquire(doorbell), 0);
    assert_int_equal(packets[0].type, 0x8000);
    assert_int_equal(packets[1].header, HSA_PACKET_TYPE_INVALID);
    assert_int_equal(hsa_queue_load_read_index_relaxed(soft), 0);
    hsa_queue_store_read_index_screlease(soft, 1);
    assert_int_equal(hsa_queue_load_read_index_relaxed(soft), 1);
    assert_int_equal(hsa_queue_cas_write_index_scacq_screl(soft, 0, 9), 1);
    assert_int_equal(hsa_queue_cas_write_index_scacq_screl(soft, 1, 9), 1);
    assert_int_equal(hsa_queue_load_write_index_relaxed(soft), 9);
    assert_int_not_equal(soft->id, queue->id);
    OK(hsa_queue_destroy(soft));
    OK(hsa_signal_destroy(doorbell));
}

static void queues_are_counted(void **state)
{
    (void)state;
    uint32_t limit, least_size;
    hsa_queue_t *more;
    OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_QUEUE_MIN_SIZE, &least_size));
    assert_int_equal(queue->size, least_size);
    OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_QUEUES_MAX, &limit));
    FAILS(hsa_queue_create(agent, 3, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &more), INVALID_ARGUMENT);
    for (uint32_t i = 1; i < limit; i++)
        new_queue(1);
    FAILS(hsa_queue_create(agent, 1, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &more), OUT_OF_RESOURCES);
    OK(hsa_queue_destroy(queue));
    new_queue(1);
}

static void signals_compute_and_time_out(void **state)
{
    (void)state;
    hsa_signal_t signal = new_signal(INT64_MAX);
    hsa_signal_add_release(signal, 13);
    assert_int_equal(hsa_signal_exchange_acq_rel(signal, 12), INT64_MIN + 12);
    hsa_signal_and_scacquire(signal, 10);
    hsa_signal_or_screlease(signal, 9);
    hsa_signal_xor_relaxed(signal, 3);
    hsa_signal_subtract_scacq_screl(signal, 11);
    assert_int_equal(hsa_signal_cas_acquire(signal, 0, 5), -1);
    assert_int_equal(hsa_signal_cas_acquire(signal, -1, 5), -1);

    uint64_t before, after, ticks = 200000;
    OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &before));
    assert_int_equal(
        hsa_signal_wait_relaxed(signal, HSA_SIGNAL_CONDITION_LT, 5, ticks, HSA_WAIT_STATE_ACTIVE), 5);
    OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &after));
    assert_true(after - before > ticks / 2);
}

/* Each thread takes every fourth turn, and makes and drops handles meanwhile. */
static void *take_turns(void *signals)
{
    hsa_signal_t turn = ((hsa_signal_t *)signals)[0], places = ((hsa_signal_t *)signals)[1];
    hsa_signal_value_t place = 0;
    while (hsa_signal_cas_relaxed(places, place, place + 1) != place)
        place++;
    for (; place < ROUNDS; place += THREADS) {
        hsa_signal_t own;
        bool is_sound =
            hsa_init() == HSA_STATUS_SUCCESS && hsa_signal_create(0, 0, NULL, &own) == HSA_STATUS_SUCCESS;
        if (wait_until(turn, HSA_SIGNAL_CONDITION_EQ, place) == place && is_sound &&
            hsa_shut_down() == HSA_STATUS_SUCCESS &&
            (place % 2 || hsa_signal_destroy(own) == HSA_STATUS_SUCCESS))
            hsa_signal_add_screlease(turn, 1);
    }
    return NULL;
}

static void threads_wake_each_other(void **state)
{
    (void)state;
    hsa_signal_t signals[] = {new_signal(0), new_signal(0)};
    in_threads(take_turns, signals);
    assert_int_equal(hsa_signal_load_relaxed(signals[0]), ROUNDS);
}

static void *store_later(void *signal)
{
    usleep(5000); /* so that the waiter is likely asleep */
    hsa_signal_store_screlease(*(hsa_signal_t *)signal, -7);
    return NULL;
}

static void a_group_tells_which_signal_was_ready(void **state)
{
    (void)state;
    hsa_signal_t signals[] = {new_signal(1), new_signal(1), new_signal(1)}, which;
    const hsa_signal_condition_t conditions[] = {HSA_SIGNAL_CONDITION_NE, HSA_SIGNAL_CONDITION_LT,
                                                 HSA_SIGNAL_CONDITION_GTE};
    hsa_signal_group_t group;
    hsa_signal_value_t value;
    pthread_t thread;
    OK(hsa_signal_group_create(3, signals, 1, &agent, &group));
    assert_int_equal(pthread_create(&thread, NULL, store_later, &signals[1]), 0);
    OK(hsa_signal_group_wait_any_relaxed(group, conditions, (hsa_signal_value_t[]){1, 0, 2},
                                         HSA_WAIT_STATE_BLOCKED, &which, &value));
    assert_int_equal(which.handle, signals[1].handle);
    assert_int_equal(value, -7);
    pthread_join(thread, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSA_TEST(the_last_shutdown_ends_every_handle),  HSA_TEST(a_bad_handle_is_an_error),
        HSA_TEST(the_agent_describes_itself),           HSA_TEST(an_extension_table_is_cut_to_its_length),
        HSA_TEST(regions_give_memory_and_soft_queues),  HSA_TEST(queues_are_counted),
        HSA_TEST(signals_compute_and_time_out),         HSA_TEST(threads_wake_each_other),
        HSA_TEST(a_group_tells_which_signal_was_ready),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
