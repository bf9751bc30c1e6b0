/* The steps of 15_hsa_dispatch.c as functions, but with the kernels finalized from BRIG in the program. */
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_finalize.h>
#include <stdio.h>
#include <stdlib.h>

static hsa_agent_t agent;

static inline void check(hsa_status_t status)
{
    const char *text = "hsa_init failed";
    if (status != HSA_STATUS_SUCCESS && status != HSA_STATUS_INFO_BREAK) {
        hsa_status_string(status, &text);
        fprintf(stderr, "error: %s\n", text);
        exit(1);
    }
}

static inline hsa_status_t take_agent(hsa_agent_t found, void *unused)
{
    (void)unused;
    agent = found;
    return HSA_STATUS_INFO_BREAK;
}

static inline void on_queue_error(hsa_status_t status, hsa_queue_t *queue, void *data)
{
    (void)queue, (void)data;
    check(status);
}

static inline hsa_executable_t start_with(const void *brig)
{
    hsa_isa_t isa;
    hsa_ext_program_t program;
    hsa_code_object_t code;
    hsa_executable_t executable;
    check(hsa_init());
    check(hsa_iterate_agents(take_agent, NULL));
    check(hsa_agent_get_info(agent, HSA_AGENT_INFO_ISA, &isa));
    check(hsa_ext_program_create(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_FULL,
                                 HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &program));
    check(hsa_ext_program_add_module(program, (hsa_ext_module_t)brig));
    check(hsa_ext_program_finalize(program, isa, HSA_EXT_FINALIZER_CALL_CONVENTION_AUTO,
                                   (hsa_ext_control_directives_t){0}, NULL, HSA_CODE_OBJECT_TYPE_PROGRAM,
                                   &code));
    check(
        hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &executable));
    check(hsa_executable_load_code_object(executable, agent, code, NULL));
    check(hsa_executable_freeze(executable, NULL));
    return executable;
}

static inline uint64_t kernel_object(hsa_executable_t executable, const char *name)
{
    hsa_executable_symbol_t symbol;
    uint64_t object;
    check(hsa_executable_get_symbol_by_name(executable, name, &agent, &symbol));
    check(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object));
    return object;
}

static inline hsa_queue_t *new_queue(void)
{
    hsa_queue_t *queue;
    check(hsa_queue_create(agent, 16, HSA_QUEUE_TYPE_MULTI, on_queue_error, NULL, UINT32_MAX, UINT32_MAX,
                           &queue));
    return queue;
}

static inline hsa_signal_t new_signal(hsa_signal_value_t value)
{
    hsa_signal_t signal;
    check(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

/* A wait may end early, so it is repeated. */
static inline void wait_for(hsa_signal_t signal, hsa_signal_value_t value)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, value, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) != value)
        continue;
}

/* Starts one work-item on a queue that has room. The signal goes to 0 when it has ended. */
static inline hsa_signal_t dispatch_one(hsa_queue_t *queue, uint64_t kernel, void *arguments)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    hsa_kernel_dispatch_packet_t *packet =
        (hsa_kernel_dispatch_packet_t *)queue->base_address + index % queue->size;
    hsa_signal_t done = new_signal(1);
    packet->setup = 1;
    packet->workgroup_size_x = packet->workgroup_size_y = packet->workgroup_size_z = 1;
    packet->grid_size_x = packet->grid_size_y = packet->grid_size_z = 1;
    packet->group_segment_size = packet->private_segment_size = 0;
    packet->kernel_object = kernel;
    packet->kernarg_address = arguments;
    packet->completion_signal = done;
    uint16_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    __atomic_store_n(&packet->header, header, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
    return done;
}
