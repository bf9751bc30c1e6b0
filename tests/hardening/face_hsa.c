#include "faces.h"

#include "hsail/brig.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_finalize.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

struct objects {
    hsa_agent_t agent;
    hsa_region_t region;
    hsa_ext_program_t program;
    hsa_code_object_t code;
    hsa_executable_t executable;
    uint64_t kernel;
    hsa_signal_t done; /* 1, and then 0, or minus the status of a failure */
    hsa_queue_t *queue;
    int *buffer;
};

static hsa_status_t take_agent(hsa_agent_t found, void *agent)
{
    *(hsa_agent_t *)agent = found;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t take_region(hsa_region_t found, void *region)
{
    bool allocates = false;
    hsa_region_get_info(found, HSA_REGION_INFO_RUNTIME_ALLOC_ALLOWED, &allocates);
    if (allocates)
        *(hsa_region_t *)region = found;
    return HSA_STATUS_SUCCESS;
}

static void end_with_failure(hsa_status_t status, hsa_queue_t *queue, void *done)
{
    (void)queue;
    hsa_signal_store_screlease(*(hsa_signal_t *)done, -(hsa_signal_value_t)status);
}

static hsa_status_t open_device(struct objects *o)
{
    hsa_status_t status = hsa_iterate_agents(take_agent, &o->agent);
    if (!status)
        status = hsa_agent_iterate_regions(o->agent, take_region, &o->region);
    if (!status)
        status = hsa_signal_create(1, 0, NULL, &o->done);
    if (!status)
        status = hsa_queue_create(o->agent, 4, HSA_QUEUE_TYPE_SINGLE, end_with_failure, &o->done, UINT32_MAX,
                                  UINT32_MAX, &o->queue);
    return status;
}

static hsa_status_t finalize(struct objects *o, const struct program *program)
{
    hsa_isa_t isa;
    hsa_status_t status = hsa_agent_get_info(o->agent, HSA_AGENT_INFO_ISA, &isa);
    if (!status)
        status = hsa_ext_program_create(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_FULL,
                                        HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &o->program);
    if (!status)
        status = hsa_ext_program_add_module(o->program, (hsa_ext_module_t)program->brig);
    if (!status)
        status = hsa_ext_program_finalize(o->program, isa, HSA_EXT_FINALIZER_CALL_CONVENTION_AUTO,
                                          (hsa_ext_control_directives_t){0}, NULL,
                                          HSA_CODE_OBJECT_TYPE_PROGRAM, &o->code);
    return status;
}

static hsa_status_t load(struct objects *o)
{
    hsa_executable_symbol_t symbol;
    hsa_status_t status =
        hsa_executable_create(HSA_PROFILE_FULL, HSA_EXECUTABLE_STATE_UNFROZEN, NULL, &o->executable);
    if (!status)
        status = hsa_executable_load_code_object(o->executable, o->agent, o->code, NULL);
    if (!status)
        status = hsa_executable_freeze(o->executable, NULL);
    if (!status)
        status = hsa_executable_get_symbol_by_name(o->executable, "&add", &o->agent, &symbol);
    if (!status)
        status = hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &o->kernel);
    return status;
}

static hsa_status_t launch(struct objects *o, int *x, uint32_t items, int amount)
{
    hsa_status_t status = hsa_memory_allocate(o->region, items * sizeof *x, (void **)&o->buffer);
    if (status)
        return status;
    memcpy(o->buffer, x, items * sizeof *x);
    struct {
        alignas(16) int *x;
        int amount;
        uint64_t global_offset[3];
    } arguments = {o->buffer, amount, {0}};

    uint64_t index = hsa_queue_add_write_index_relaxed(o->queue, 1);
    hsa_kernel_dispatch_packet_t *packet = (hsa_kernel_dispatch_packet_t *)o->queue->base_address + index;
    packet->setup = 1;
    packet->workgroup_size_x = GROUP_ITEMS;
    packet->grid_size_x = items;
    packet->kernel_object = o->kernel;
    packet->kernarg_address = &arguments;
    packet->completion_signal = o->done;
    __atomic_store_n(&packet->header, HSA_PACKET_TYPE_KERNEL_DISPATCH, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(o->queue->doorbell_signal, (hsa_signal_value_t)index);

    hsa_signal_value_t ending =
        hsa_signal_wait_scacquire(o->done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
    return ending ? (hsa_status_t)-ending : hsa_memory_copy(x, o->buffer, items * sizeof *x);
}

static void release(const struct objects *o)
{
    if (o->queue)
        hsa_queue_destroy(o->queue);
    if (o->buffer)
        hsa_memory_free(o->buffer);
    if (o->done.handle)
        hsa_signal_destroy(o->done);
    if (o->executable.handle)
        hsa_executable_destroy(o->executable);
    if (o->code.handle)
        hsa_code_object_destroy(o->code);
    if (o->program.handle)
        hsa_ext_program_destroy(o->program);
}

static enum outcome run(const struct program *program, int *x, uint32_t items, int amount)
{
    struct objects objects = {0};
    hsa_status_t status = hsa_init();
    if (!status) {
        status = open_device(&objects);
        if (!status)
            status = finalize(&objects, program);
        if (!status)
            status = load(&objects);
        if (!status)
            status = launch(&objects, x, items, amount);
        release(&objects);
        hsa_shut_down();
    }
    if (!status || status == HSA_STATUS_ERROR_OUT_OF_RESOURCES)
        return status ? NO_MEMORY : RIGHT;
    fprintf(stderr, "HSA error %#x\n", status);
    return OTHER_ERROR;
}

const struct face hsa_face = {"hsa.h", run};
