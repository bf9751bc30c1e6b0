/* Kernels that use signals and queues, or that fail. */
#include "fixture.h"

#include <sys/resource.h>

/* &relay enqueues a ready-made packet, and waits for a signal to be 0. &again enqueues one for
 * as long as its signal is not 0. */
static const char text[] = HEADER
    "function &enqueue()(arg_u64 %queue, arg_u64 %packet) {"
    "  ld_arg_u64 $d0, [%queue]; ld_arg_u64 $d1, [%packet];"
    "  addqueuewriteindex_global_rlx_u64 $d2, [$d0], 1;"
    "  ld_global_u32 $s0, [$d0 + 24]; cvt_u64_u32 $d3, $s0; rem_u64 $d3, $d2, $d3;"
    "  ld_global_u64 $d4, [$d0 + 8]; mad_u64 $d3, $d3, 64, $d4;"
    "  ld_v3_global_u32 ($s0, $s1, $s2), [$d1 + 4]; st_v3_global_u32 ($s0, $s1, $s2), [$d3 + 4];"
    "  ld_v3_global_u64 ($d4, $d5, $d6), [$d1 + 16]; st_v3_global_u64 ($d4, $d5, $d6), [$d3 + 16];"
    "  ld_v3_global_u64 ($d4, $d5, $d6), [$d1 + 40]; st_v3_global_u64 ($d4, $d5, $d6), [$d3 + 40];"
    "  ld_global_u32 $s0, [$d1]; atomicnoret_st_global_screl_system_b32 [$d3], $s0;"
    "  ld_global_sig64 $d4, [$d0 + 16]; signalnoret_st_screl_b64_sig64 $d4, $d2; ret; };"
    "prog kernel &relay(kernarg_u64 %queue, kernarg_u64 %packet, kernarg_sig64 %awaited) {"
    "  workitemabsid_u32 $s0, 0; cmp_ne_b1_u32 $c0, $s0, 0; cbr_b1 $c0, @wait;"
    "  ld_kernarg_u64 $d0, [%queue]; ld_kernarg_u64 $d1, [%packet];"
    "  { arg_u64 %q; arg_u64 %p; st_arg_u64 $d0, [%q]; st_arg_u64 $d1, [%p]; call &enqueue()(%q, %p); }"
    "  @wait: ld_kernarg_sig64 $d2, [%awaited]; signal_wait_eq_scacq_s64_sig64 $d3, $d2, 0;"
    "  cmp_ne_b1_s64 $c0, $d3, 0; cbr_b1 $c0, @wait; ret; };"
    "prog kernel &again(kernarg_u64 %queue, kernarg_u64 %packet, kernarg_sig64 %going) {"
    "  ld_kernarg_sig64 $d2, [%going]; signal_ld_scacq_b64_sig64 $d3, $d2;"
    "  cmp_eq_b1_s64 $c0, $d3, 0; cbr_b1 $c0, @done;"
    "  packetcompletionsig_sig64 $d2; signalnoret_add_rlx_s64_sig64 $d2, 1;"
    "  ld_kernarg_u64 $d0, [%queue]; ld_kernarg_u64 $d1, [%packet];"
    "  { arg_u64 %q; arg_u64 %p; st_arg_u64 $d0, [%q]; st_arg_u64 $d1, [%p]; call &enqueue()(%q, %p); }"
    "  @done: ret; };"
    "prog kernel &clear(kernarg_sig64 %signal) {"
    "  ld_kernarg_sig64 $d0, [%signal]; signalnoret_st_screl_b64_sig64 $d0, 0; ret; };"
    "prog kernel &trade(kernarg_sig64 %cleared, kernarg_sig64 %awaited) {"
    "  ld_kernarg_sig64 $d0, [%cleared]; signalnoret_st_screl_b64_sig64 $d0, 0;"
    "  @wait: ld_kernarg_sig64 $d2, [%awaited]; signal_wait_eq_scacq_s64_sig64 $d3, $d2, 0;"
    "  cmp_ne_b1_s64 $c0, $d3, 0; cbr_b1 $c0, @wait; ret; };";

/* The kernel's signal opens a barrier on another queue, whose completion the kernel waits for. */
static void a_running_kernel_opens_a_barrier(void **state)
{
    (void)state;
    hsa_signal_t gate = new_signal(1), passed = new_signal(1);
    submit(new_queue(2), &(hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND,
                                                     .dep_signal = {gate},
                                                     .completion_signal = passed});
    hsa_kernel_dispatch_packet_t packet = PACKET(executable_of(text), "&trade", gate.handle, passed.handle);
    OK(outcome(&packet));
}

static void a_short_kernel_opens_a_barrier(void **state)
{
    (void)state;
    hsa_signal_t gate = new_signal(1), passed = new_signal(1);
    submit(new_queue(2), &(hsa_barrier_or_packet_t){.header = HSA_PACKET_TYPE_BARRIER_OR,
                                                    .dep_signal = {gate},
                                                    .completion_signal = passed});
    hsa_kernel_dispatch_packet_t packet = PACKET(executable_of(text), "&clear", gate.handle);
    submit(queue, &packet);
    wait_for(passed, 0);
}

/* The kernel has its say only once the host is likely asleep, and then waits for the host. */
static void a_running_kernel_wakes_the_host(void **state)
{
    (void)state;
    static const char late[] = HEADER KERNEL(
        "",
        "ld_global_sig64 $d1, [$d0]; ld_global_sig64 $d2, [$d0 + 8];"
        "signal_waittimeout_eq_rlx_s64_sig64 $d3, $d2, 0, 2000000; signalnoret_st_screl_b64_sig64 $d1, 0;"
        "@wait: signal_wait_eq_scacq_s64_sig64 $d3, $d2, 0; cmp_ne_b1_s64 $c0, $d3, 0; cbr_b1 $c0, @wait;");
    hsa_signal_t signals[] = {new_signal(1), new_signal(1)};
    hsa_kernel_dispatch_packet_t packet = PACKET(executable_of(late), "&k", (uintptr_t)signals);
    submit(queue, &packet);
    wait_for(signals[0], 0);
    hsa_signal_store_screlease(signals[1], 0);
    wait_for(packet.completion_signal, 0);
}

/* Each level has work-groups enough to hold every thread while it waits for the next. */
static void waiting_kernels_do_not_starve_their_children(void **state)
{
    (void)state;
    hsa_executable_t executable = executable_of(text);
    hsa_signal_t reached = new_signal(1);
    hsa_kernel_dispatch_packet_t levels[4] = {PACKET(executable, "&trade", reached.handle, reached.handle)};
    for (size_t i = 1; i < COUNT_OF(levels); i++) {
        levels[i] = PACKET(executable, "&relay", (uintptr_t)new_queue(2), (uintptr_t)&levels[i - 1],
                           levels[i - 1].completion_signal.handle);
        levels[i].grid_size_x = 256;
    }
    OK(outcome(&levels[COUNT_OF(levels) - 1]));
    assert_int_equal(hsa_signal_load_relaxed(reached), 0);
}

static void a_kernel_that_enqueues_itself_lets_the_host_go(void **state)
{
    (void)state;
    hsa_signal_t going = new_signal(1);
    hsa_kernel_dispatch_packet_t packet;
    packet = PACKET(executable_of(text), "&again", (uintptr_t)queue, (uintptr_t)&packet, going.handle);
    submit(queue, &packet);
    while (hsa_queue_load_read_index_scacquire(queue) < 600)
        sched_yield();
    hsa_signal_store_screlease(going, 0);
    wait_for(packet.completion_signal, 0);
    assert_int_equal(hsa_queue_load_read_index_scacquire(queue), hsa_queue_load_write_index_scacquire(queue));
}

static long sleeps_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* If some thread went on polling, no pause would ever pass with our own sleep as the only one. */
static void polling_ends_with_the_kernel(void **state)
{
    a_running_kernel_opens_a_barrier(state);
    long before;
    do {
        before = sleeps_so_far();
        usleep(20000);
    } while (sleeps_so_far() > before + 1);
}

static void a_failed_kernel_reaches_the_callback(void **state)
{
    (void)state;
    hsa_kernel_dispatch_packet_t packet =
        PACKET(executable_of(HEADER KERNEL("", "debugtrap_u32 77;")), "&k", 0);
    capture_messages();
    hsa_status_t status = outcome(&packet);
    expect_message("77");
    FAILS(status, EXCEPTION);
    assert_int_equal(hsa_signal_load_relaxed(packet.completion_signal), 1);
}

static void the_packet_sizes_the_call_stack(void **state)
{
    (void)state;
    hsa_executable_t executable = executable_of(HEADER KERNEL(
        "", "ld_global_u32 $s1, [$d0]; alloca_align(8)_u32 $s0, $s1; add_u32 $s0, $s0, $s1;"
            "st_private_u64 5, [$s0 - 8]; ld_private_u64 $d1, [$s0 - 8]; st_global_u64 $d1, [$d0];"));
    assert_true(symbol_info(executable, "&k", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK));
    uint64_t value = 400000;
    hsa_kernel_dispatch_packet_t packet = PACKET(executable, "&k", (uintptr_t)&value);
    capture_messages();
    hsa_status_t status = outcome(&packet);
    expect_message("stack");
    FAILS(status, EXCEPTION);
    value = 400000;
    packet.private_segment_size = 500000;
    OK(outcome(&packet));
    assert_int_equal(value, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSA_TEST(a_running_kernel_opens_a_barrier),
        HSA_TEST(a_short_kernel_opens_a_barrier),
        HSA_TEST(a_running_kernel_wakes_the_host),
        HSA_TEST(waiting_kernels_do_not_starve_their_children),
        HSA_TEST(a_kernel_that_enqueues_itself_lets_the_host_go),
        HSA_TEST(polling_ends_with_the_kernel),
        HSA_TEST(a_failed_kernel_reaches_the_callback),
        HSA_TEST(the_packet_sizes_the_call_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
