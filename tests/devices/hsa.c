/* hsa.h, with HALYARD_DEVICE=vulkan,interp. The fixture takes the last agent. */
#include "hsa/fixture.h"

#define INCREMENT "ld_global_u32 $s0, [$d0]; add_u32 $s0, $s0, 1; st_global_u32 $s0, [$d0];"

static hsa_status_t take_first_agent(hsa_agent_t found, void *result)
{
    *(hsa_agent_t *)result = found;
    return HSA_STATUS_INFO_BREAK;
}

static hsa_agent_t host_agent(void)
{
    hsa_agent_t host;
    assert_int_equal(hsa_iterate_agents(take_first_agent, &host), HSA_STATUS_INFO_BREAK);
    return host;
}

static hsa_status_t take_first_region(hsa_region_t found, void *result)
{
    *(hsa_region_t *)result = found;
    return HSA_STATUS_INFO_BREAK;
}

static uint32_t *new_word(uint32_t value)
{
    hsa_region_t region;
    uint32_t *word;
    assert_int_equal(hsa_agent_iterate_regions(agent, take_first_region, &region), HSA_STATUS_INFO_BREAK);
    OK(hsa_memory_allocate(region, sizeof *word, (void **)&word));
    *word = value;
    return word;
}

static uint32_t info(hsa_agent_t of, hsa_agent_info_t attribute)
{
    uint32_t value;
    OK(hsa_agent_get_info(of, attribute, &value));
    return value;
}

static void the_host_comes_first_and_the_gpu_has_the_base_profile(void **state)
{
    (void)state;
    assert_int_equal(info(host_agent(), HSA_AGENT_INFO_DEVICE), HSA_DEVICE_TYPE_CPU);
    assert_int_equal(info(host_agent(), HSA_AGENT_INFO_PROFILE), HSA_PROFILE_FULL);
    assert_int_equal(info(agent, HSA_AGENT_INFO_DEVICE), HSA_DEVICE_TYPE_GPU);
    assert_int_equal(info(agent, HSA_AGENT_INFO_PROFILE), HSA_PROFILE_BASE);
    bool profiles[2];
    OK(hsa_isa_get_info_alt(isa, HSA_ISA_INFO_PROFILES, profiles));
    assert_true(profiles[HSA_PROFILE_BASE] && !profiles[HSA_PROFILE_FULL]);
}

static void a_gpus_queue_waits_for_the_hosts(void **state)
{
    (void)state;
    static uint32_t registered = 7;
    uint32_t *word = new_word(1);
    OK(hsa_memory_register(&registered, sizeof registered));
    hsa_executable_t for_gpu = executable_of(HEADER KERNEL("", INCREMENT));
    hsa_kernel_dispatch_packet_t second = PACKET(for_gpu, "&k", (uintptr_t)word),
                                 third = PACKET(for_gpu, "&k", (uintptr_t)&registered);
    agent = host_agent();
    hsa_executable_t for_host = executable_of(HEADER KERNEL("", "st_global_u32 50, [$d0];"));
    hsa_kernel_dispatch_packet_t first = PACKET(for_host, "&k", (uintptr_t)word);

    submit(queue,
           &(hsa_barrier_and_packet_t){HSA_PACKET_TYPE_BARRIER_AND, .dep_signal = {first.completion_signal}});
    submit(queue, &second);
    submit(queue, &third);
    submit(new_queue(1), &first);
    wait_for(third.completion_signal, 0);
    assert_int_equal(*word, 51);
    assert_int_equal(registered, 8);
    OK(hsa_memory_deregister(&registered, sizeof registered));
}

static void the_host_shares_variables_with_the_gpu(void **state)
{
    (void)state;
    uint32_t *given = new_word(100), stray = 0;
    hsa_code_object_t code = code_of(
        program_of(HEADER "decl prog global_u32 &given; prog global_u32 &own = 1;" KERNEL(
                       "", "ld_global_u32 $s0, [&given]; ld_global_u32 $s1, [&own]; add_u32 $s0, $s0, $s1;"
                           "st_global_u32 $s0, [&own]; st_global_u32 0, [&given];"),
                   NULL));
    hsa_executable_t executables[] = {new_executable(), new_executable()};
    for (int i = 0; i < 2; i++) {
        OK(hsa_executable_global_variable_define(executables[i], "&given", i ? &stray : given));
        OK(hsa_executable_load_code_object(executables[i], agent, code, NULL));
    }
    capture_messages();
    FAILS(hsa_executable_freeze(executables[1], NULL), INVALID_ARGUMENT);
    expect_message("is not in memory that vulkan:0 can reach");
    capture_messages();
    FAILS(hsa_executable_load_code_object(executables[0], host_agent(), code, NULL), INCOMPATIBLE_ARGUMENTS);
    expect_message("the executable is for vulkan:0");

    OK(hsa_executable_freeze(executables[0], NULL));
    assert_int_equal(symbol_info(executables[0], "&given", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS),
                     (uintptr_t)given);
    uint32_t *own = (uint32_t *)(uintptr_t)symbol_info(executables[0], "&own",
                                                       HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS);
    *own += 1;
    hsa_kernel_dispatch_packet_t packet = PACKET(executables[0], "&k", 0);
    OK(outcome(&packet));
    assert_int_equal(*own, 102);
    assert_int_equal(*given, 0);
}

static void a_kernel_with_signals_is_refused(void **state)
{
    (void)state;
    hsa_code_object_t code;
    hsa_ext_program_t program = program_of(HEADER KERNEL("", "signalnoret_st_rlx_b64_sig64 $d0, 1;"), NULL);
    capture_messages();
    FAILS_EXT(finalize(program, (hsa_ext_control_directives_t){0}, &code), FINALIZATION_FAILED);
    expect_message("kernel 'k' needs signals, which vulkan:0 lacks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSA_TEST(the_host_comes_first_and_the_gpu_has_the_base_profile),
        HSA_TEST(a_gpus_queue_waits_for_the_hosts),
        HSA_TEST(the_host_shares_variables_with_the_gpu),
        HSA_TEST(a_kernel_with_signals_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
