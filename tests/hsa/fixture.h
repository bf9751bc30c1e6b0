/* A runtime and a queue for each test, and short ways from HSAIL text to a dispatch. */
#pragma once

#include "hsail/brig.h"
#include "unit.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_finalize.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HEADER "module &m:1:0:$full:$large:$default;\n"
#define HSA_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
#define OK(call) assert_int_equal(call, HSA_STATUS_SUCCESS)
#define FAILS(call, error) assert_int_equal(call, HSA_STATUS_ERROR_##error)
#define FAILS_EXT(call, error) assert_int_equal(call, HSA_EXT_STATUS_ERROR_##error)

/* Kernel &k, whose one argument is an address in $d0. */
#define KERNEL(directives, body) \
    "prog kernel &k(kernarg_u64 %out) {" directives " ld_kernarg_u64 $d0, [%out];" body " ret; };"

enum { PATIENCE_SECONDS = 60 };

static struct arena arena;
static hsa_agent_t agent;
static hsa_isa_t isa;
static hsa_queue_t *queue;
static hsa_signal_t queue_error; /* gets the status that a queue's callback was given */

static inline hsa_signal_t new_signal(hsa_signal_value_t value)
{
    hsa_signal_t signal;
    OK(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

static inline hsa_signal_value_t wait_until(hsa_signal_t signal, hsa_signal_condition_t condition,
                                            hsa_signal_value_t value)
{
    return hsa_signal_wait_scacquire(signal, condition, value, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
}

static inline void wait_for(hsa_signal_t signal, hsa_signal_value_t value)
{
    assert_int_equal(wait_until(signal, HSA_SIGNAL_CONDITION_EQ, value), value);
}

static inline void keep_error(hsa_status_t status, hsa_queue_t *source, void *data)
{
    (void)source;
    hsa_signal_store_screlease(*(hsa_signal_t *)data, status);
}

static inline hsa_queue_t *new_queue(uint32_t size)
{
    hsa_queue_t *made;
    OK(hsa_queue_create(agent, size, HSA_QUEUE_TYPE_MULTI, keep_error, &queue_error, UINT32_MAX, UINT32_MAX,
                        &made));
    return made;
}

static inline hsa_status_t take_agent(hsa_agent_t found, void *result)
{
    *(hsa_agent_t *)result = found;
    return HSA_STATUS_SUCCESS;
}

static inline int set_up(void **state)
{
    (void)state;
    alarm(PATIENCE_SECONDS); /* a lost wake-up must end the test */
    OK(hsa_init());
    OK(hsa_iterate_agents(take_agent, &agent));
    OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_ISA, &isa));
    queue_error = new_signal(0);
    queue = new_queue(8);
    return 0;
}

/* Shutting down frees what the test left, as the leak checker sees. */
static inline int tear_down(void **state)
{
    (void)state;
    OK(hsa_shut_down());
    arena_free(&arena);
    return 0;
}

/* ---- Standard error, where the messages go ---- */

static int captured, real_stderr;

static inline void capture_messages(void)
{
    captured = memfd_create("messages", 0);
    real_stderr = dup(STDERR_FILENO);
    if (captured < 0 || real_stderr < 0)
        abort();
    dup2(captured, STDERR_FILENO);
}

static inline void expect_message(const char *part)
{
    char text[4096] = "";
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    assert_true(pread(captured, text, sizeof text - 1, 0) >= 0);
    close(captured);
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in:\n%s", part, text);
}

/* ---- Programs ---- */

static inline const struct brig_module *assemble(const char *text)
{
    struct diag diag = {0};
    const struct brig_module *module = hsail_assemble(&arena, "test", text, strlen(text), &diag);
    assert_string_equal(diag_string(&diag), "");
    return module;
}

static inline hsa_ext_module_t module_of(const char *text)
{
    return (hsa_ext_module_t)assemble(text)->bytes;
}

/* The second module may be NULL. */
static inline hsa_ext_program_t program_of(const char *first, const char *second)
{
    hsa_ext_program_t program;
    OK(hsa_ext_program_create(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_FULL,
                              HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &program));
    OK(hsa_ext_program_add_module(program, module_of(first)));
    if (second)
        OK(hsa_ext_program_add_module(program, module_of(second)));
    return program;
}

static inline hsa_status_t finalize(hsa_ext_program_t program, hsa_ext_control_directives_t controls,
                                    hsa_code_object_t *code)
{
    return hsa_ext_program_finalize(program, isa, HSA_EXT_FINALIZER_CALL_CONVENTION_AUTO, controls, NULL,
                                    HSA_CODE_OBJECT_TYPE_PROGRAM, code);
}

static inline hsa_code_object_t code_of(hsa_ext_program_t program)
{
    hsa_code_object_t code;
    OK(finalize(program, (hsa_ext_control_directives_t){0}, &code));
    OK(hsa_ext_program_destroy(program));
    return code;
}

static inline hsa_executable_t new_executable(void)
{
    hsa_executable_t executable;
    OK(hsa_executable_create(HSA_PROFILE_FULL, HSA_EXECUTABLE_STATE_UNFROZEN, NULL, &executable));
    return executable;
}

static inline hsa_executable_t frozen(hsa_code_object_t code)
{
    hsa_executable_t executable = new_executable();
    OK(hsa_executable_load_code_object(executable, agent, code, NULL));
    OK(hsa_code_object_destroy(code));
    OK(hsa_executable_freeze(executable, NULL));
    return executable;
}

static inline hsa_executable_t executable_of(const char *text)
{
    return frozen(code_of(program_of(text, NULL)));
}

/* An attribute of up to 64 bits. */
static inline uint64_t symbol_info(hsa_executable_t executable, const char *name,
                                   hsa_executable_symbol_info_t attribute)
{
    hsa_executable_symbol_t symbol;
    uint64_t value = 0;
    OK(hsa_executable_get_symbol_by_name(executable, name, &agent, &symbol));
    OK(hsa_executable_symbol_get_info(symbol, attribute, &value));
    return value;
}

/* ---- Packets ---- */

/* Of one work-item. */
static inline hsa_kernel_dispatch_packet_t packet_for(hsa_executable_t executable, const char *name,
                                                      const uint64_t *arguments, size_t count)
{
    /* A kernarg segment is a multiple of 16 bytes. */
    uint64_t *segment = ARENA_ARRAY(&arena, uint64_t, round_up(count, 2));
    for (size_t i = 0; i < count; i++)
        segment[i] = arguments[i];
    return (hsa_kernel_dispatch_packet_t){
        .header = HSA_PACKET_TYPE_KERNEL_DISPATCH,
        .setup = 1,
        .workgroup_size_x = 1,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = 1,
        .grid_size_y = 1,
        .grid_size_z = 1,
        .kernel_object = symbol_info(executable, name, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT),
        .kernarg_address = segment,
        .completion_signal = new_signal(1),
    };
}

#define PACKET(executable, name, ...) \
    packet_for(executable, name, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static inline void submit(hsa_queue_t *to, const void *packet)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(to, 1);
    while (index - hsa_queue_load_read_index_scacquire(to) >= to->size)
        sched_yield();
    uint32_t *slot = (uint32_t *)((hsa_kernel_dispatch_packet_t *)to->base_address + index % to->size), first;
    memcpy(&first, packet, sizeof first);
    memcpy(slot + 1, (const char *)packet + sizeof first,
           sizeof(hsa_kernel_dispatch_packet_t) - sizeof first);
    __atomic_store_n(slot, first, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(to->doorbell_signal, (hsa_signal_value_t)index);
}

/* Runs a packet on a queue of its own: success if it completes, or else what the callback was given. */
static inline hsa_status_t outcome(const hsa_kernel_dispatch_packet_t *packet)
{
    hsa_queue_t *own = new_queue(1);
    hsa_signal_t signals[] = {packet->completion_signal, queue_error}, which;
    hsa_signal_group_t group;
    hsa_signal_value_t value;
    hsa_signal_store_relaxed(signals[0], 1);
    hsa_signal_store_relaxed(signals[1], 0);
    OK(hsa_signal_group_create(2, signals, 1, &agent, &group));
    submit(own, packet);
    OK(hsa_signal_group_wait_any_scacquire(
        group, (hsa_signal_condition_t[]){HSA_SIGNAL_CONDITION_EQ, HSA_SIGNAL_CONDITION_NE},
        (hsa_signal_value_t[]){0, 0}, HSA_WAIT_STATE_BLOCKED, &which, &value));
    OK(hsa_queue_destroy(own));
    return (hsa_status_t)value;
}

/* What one work-item of a KERNEL stores. */
static inline uint64_t result_of(hsa_executable_t executable)
{
    uint64_t result = 0;
    hsa_kernel_dispatch_packet_t packet = PACKET(executable, "&k", (uintptr_t)&result);
    OK(outcome(&packet));
    return result;
}
