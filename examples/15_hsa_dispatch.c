/* One dispatch through the standard hsa.h alone. The kernel comes from a file: HSAIL as here, BRIG, or a code
 * object that `halyard finalize` made ahead of time. */
#include <fcntl.h>
#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COUNT = 1000 };

static void check(hsa_status_t status)
{
    const char *text = "hsa_init failed";
    if (status != HSA_STATUS_SUCCESS && status != HSA_STATUS_INFO_BREAK) {
        hsa_status_string(status, &text);
        fprintf(stderr, "error: %s\n", text);
        exit(1);
    }
}

static hsa_status_t take_agent(hsa_agent_t agent, void *result)
{
    *(hsa_agent_t *)result = agent;
    return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t take_kernarg_region(hsa_region_t region, void *result)
{
    uint32_t flags;
    check(hsa_region_get_info(region, HSA_REGION_INFO_GLOBAL_FLAGS, &flags));
    *(hsa_region_t *)result = region;
    return flags & HSA_REGION_GLOBAL_FLAG_KERNARG ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static void on_queue_error(hsa_status_t status, hsa_queue_t *queue, void *data)
{
    (void)queue, (void)data;
    check(status);
}

static hsa_executable_symbol_t load_kernel(hsa_agent_t agent, int file, const char *name)
{
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    hsa_executable_symbol_t symbol;
    check(hsa_code_object_reader_create_from_file(file, &reader));
    check(
        hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &executable));
    check(hsa_executable_load_agent_code_object(executable, agent, reader, NULL, NULL));
    check(hsa_executable_freeze(executable, NULL));
    check(hsa_executable_get_symbol_by_name(executable, name, &agent, &symbol));
    return symbol;
}

int main(int argc, char **argv)
{
    hsa_agent_t agent;
    hsa_region_t region;
    hsa_queue_t *queue;
    check(hsa_init());
    check(hsa_iterate_agents(take_agent, &agent));
    check(hsa_agent_iterate_regions(agent, take_kernarg_region, &region));
    check(hsa_queue_create(agent, 16, HSA_QUEUE_TYPE_SINGLE, on_queue_error, NULL, UINT32_MAX, UINT32_MAX,
                           &queue));
    int file = open(argc > 1 ? argv[1] : HY_SOURCE_FOLDER "/15_hsa_dispatch.hsail", O_RDONLY);
    hsa_executable_symbol_t kernel = load_kernel(agent, file, "&square");

    /* On the CPU a kernel may use any of the host's memory. A GPU reaches only what it is told of. */
    static uint32_t numbers[COUNT];
    check(hsa_memory_register(numbers, sizeof numbers));
    for (uint32_t i = 0; i < COUNT; i++)
        numbers[i] = i;
    void *arguments;
    check(hsa_memory_allocate(region, sizeof(uint32_t *), &arguments));
    *(uint32_t **)arguments = numbers;

    /* Reserve a slot, fill it in, hand it over by writing the header, and ring. */
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    hsa_kernel_dispatch_packet_t *packet =
        (hsa_kernel_dispatch_packet_t *)queue->base_address + index % queue->size;
    packet->setup = 1; /* dimensions */
    packet->workgroup_size_x = 64;
    packet->grid_size_x = COUNT;
    packet->workgroup_size_y = packet->workgroup_size_z = 1;
    packet->grid_size_y = packet->grid_size_z = 1;
    packet->group_segment_size = packet->private_segment_size = 0;
    packet->kernarg_address = arguments;
    check(hsa_executable_symbol_get_info(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                         &packet->kernel_object));
    hsa_signal_t done;
    check(hsa_signal_create(1, 0, NULL, &done));
    packet->completion_signal = done;
    uint16_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    __atomic_store_n(&packet->header, header, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);

    while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED))
        continue;
    printf("%u %u %u\n", numbers[2], numbers[12], numbers[COUNT - 1]);
    check(hsa_shut_down()); /* frees all that the runtime made */
    close(file);
    return 0;
}
