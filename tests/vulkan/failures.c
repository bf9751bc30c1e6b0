/* The Vulkan device over a driver that fails, or that looks like some other hardware. */
#include "device/devices.h"
#include "device/vulkan/vulkan.h"
#include "rig.h"
#include "runtime/scratch.h"
#include "stand_in.h"

static struct hyrt_agent *named(struct hyrt_agent *agent)
{
    assert_non_null(agent);
    agent->id = "vulkan:0";
    return agent;
}

static struct hyrt_agent *fresh_agent(void)
{
    return named((struct hyrt_agent *)vulkan_device_create(0, &(struct text){0}));
}

/* Two launches, so that objects are both made and used again. */
static enum hyrt_status work(const struct hyrt_executable *kernels)
{
    enum hyrt_status status = try_advance(kernels, row_of(16, 8));
    return status ? status : try_advance(kernels, row_of(8, 8));
}

static void check_for_leaks(const struct hyrt_agent *agent)
{
    const struct vulkan_device *device = vulkan_device_of(agent);
    int kept_slabs = device->staging.slab != NULL;
    for (unsigned use = 0; use < MEMORY_USE_COUNT; use++)
        for (const struct slab *slab = device->pools[use]; slab; slab = slab->next, kept_slabs++)
            assert_int_equal(slab->holes.taken_count, 0);
    assert_int_equal(device->slab_count, kept_slabs);
    assert_int_equal(stand_in.allocation_count, 2 * kept_slabs);
    assert_int_equal(stand_in.object_count, device->transfer.pool ? 2 : 0);
}

/* Fails each call of the work in turn, on a new device each time. Returns how many failures were errors. */
static unsigned fail_each_call(VkResult failure, enum hyrt_status error, enum hyrt_status afterwards)
{
    for (unsigned call = 1, error_count = 0;; call++) {
        stand_in = (struct stand_in){.countdown = call, .failure = failure};
        const struct hyrt_agent *agent = fresh_agent();
        struct hyrt_executable *kernels = load_kernels(agent);
        enum hyrt_status status = work(kernels);
        stand_in.countdown = 0;
        if (stand_in.failed_call && (status || afterwards) &&
            (status != error || work(kernels) != afterwards))
            fail_msg("call %u, %s, gave '%s'", call, stand_in.failed_call, hyrt_status_text(status));
        hyrt_executable_release(kernels);
        check_for_leaks(agent);
        if (!stand_in.failed_call) {
            OK(status);
            return error_count;
        }
        error_count += status != HYRT_OK;
    }
}

static void a_lack_of_memory_is_an_error_that_passes(void **state)
{
    assert_true(fail_each_call(VK_ERROR_OUT_OF_DEVICE_MEMORY, HYRT_NO_MEMORY, HYRT_OK) >= 20);
}

static void a_lost_device_is_an_error_for_good(void **state)
{
    assert_true(fail_each_call(VK_ERROR_DEVICE_LOST, HYRT_DEVICE_LOST, HYRT_DEVICE_LOST) >= 5);
}

static enum hyrt_status launch_through(struct hyrt_queue *queue, const struct hyrt_executable *kernels,
                                       struct diag *log)
{
    struct hyrt_buffer *cells = hyrt_buffer_create_zeroed(8 * sizeof(uint32_t));
    struct hyrt_task task = {.log = log};
    OK(hyrt_enqueue_kernel(queue, hyrt_executable_find(kernels, "advance"),
                           &(struct hyrt_range){1, .grid = {8}}, (struct hyrt_arg[2]){{.buffer = cells}},
                           &task, NULL));
    hyrt_queue_wait(queue, NULL);
    if (!task.done.value)
        assert_int_equal(((uint32_t *)hyrt_buffer_memory(cells))[7], 7);
    hyrt_buffer_release(cells);
    return (enum hyrt_status)(-task.done.value);
}

static void a_queue_reports_both(void **state)
{
    expect_gpus();
    struct hyrt_agent *agent = fresh_agent();
    struct hyrt_executable *kernels = load_kernels(agent);
    struct hyrt_queue *queue = hyrt_queue_create(agent, 0);
    struct diag log = {0};
    stand_in = (struct stand_in){.countdown = 1, .failure = VK_ERROR_OUT_OF_HOST_MEMORY};
    assert_int_equal(launch_through(queue, kernels, &log), HYRT_NO_MEMORY);
    OK(launch_through(queue, kernels, &log));
    stand_in = (struct stand_in){.countdown = 2, .failure = VK_ERROR_DEVICE_LOST};
    assert_int_equal(launch_through(queue, kernels, &log), HYRT_DEVICE_LOST);
    assert_int_equal(launch_through(queue, kernels, &log), HYRT_DEVICE_LOST);
    assert_non_null(strstr(diag_string(&log), "lost"));
    diag_free(&log);
    hyrt_queue_release(queue);
    hyrt_executable_release(kernels);
}

static void a_rejected_kernel_leaves_the_batch_as_it_was(void **state)
{
    const struct hyrt_agent *agent = fresh_agent();
    const struct gpu_ops *gpu = agent->ops->gpu;
    struct hyrt_executable *kernels = load_kernels(agent);
    uint32_t cells[9] = {0};
    struct gpu_block block;
    struct gpu_stream *stream;
    OK(gpu->attach(agent, cells, sizeof cells, &block));
    if (!block.is_shared)
        OK(gpu->upload(agent, &block, 0, cells, sizeof cells));
    OK(gpu->open_stream(agent, &stream));
    OK(record(stream, kernels, "advance", row_of(8, 8), block.address, 1));
    stand_in.rejects_pipelines = true; /* which only the partial group needs */
    assert_int_equal(record(stream, kernels, "advance", row_of(9, 8), block.address, 1), HYRT_BAD_PROGRAM);
    OK(gpu->run(stream, &(struct gpu_outcome){0}, NULL));
    if (!block.is_shared)
        OK(gpu->download(agent, &block, 0, cells, sizeof cells));
    assert_int_equal(cells[7], 8);
    gpu->close_stream(stream);
    gpu->detach(agent, &block);
    hyrt_executable_release(kernels);
    check_for_leaks(agent);
}

static void work_on(const struct hyrt_agent *agent)
{
    struct hyrt_executable *kernels = load_kernels(agent);
    OK(work(kernels));
    hyrt_executable_release(kernels);
}

static void a_driver_that_refuses_imports_gets_copies(void **state)
{
    stand_in.refuses_imports = true;
    const struct hyrt_agent *agent = named(vulkan_driver.open(0, &(struct text){0}));
    assert_false(agent->features & (HYRT_SHARED_MEMORY | HYRT_HOST_ADDRESSES));
    work_on(agent);
}

static void a_discrete_gpu_keeps_buffers_in_its_own_memory(void **state)
{
    stand_in.is_discrete = true;
    const struct hyrt_agent *agent = fresh_agent();
    assert_int_equal(agent->memory_size, 1 << 30);
    char byte = 0;
    struct gpu_block block;
    OK(agent->ops->gpu->attach(agent, &byte, 1, &block));
    assert_false(block.is_shared);
    assert_int_equal(stand_in.last_type, TYPE_OF_DEVICE);
    OK(agent->ops->gpu->upload(agent, &block, 0, &byte, 1));
    assert_int_equal(stand_in.last_type, TYPE_OF_HOST);
    agent->ops->gpu->detach(agent, &block);
    work_on(agent);
    assert_int_equal(stand_in.last_type, TYPE_OF_WINDOW);
}

static void shrink_limits(VkPhysicalDeviceProperties *properties)
{
    properties->limits.maxMemoryAllocationCount = 8;
    properties->limits.maxComputeWorkGroupInvocations = 128;
    for (unsigned d = 0; d < 3; d++)
        properties->limits.maxComputeWorkGroupCount[d] = 2 + d;
}

static void small_limits_are_kept(void **state)
{
    stand_in.edit_properties = shrink_limits;
    const struct hyrt_agent *agent = fresh_agent();
    assert_int_equal(agent->max_group_items, 128);
    char bytes[20];
    struct gpu_block blocks[sizeof bytes];
    for (size_t i = 0; i < sizeof bytes; i++)
        OK(agent->ops->gpu->attach(agent, &bytes[i], 1, &blocks[i]));
    struct hyrt_executable *kernels = load_kernels(agent);
    OK(try_advance(kernels, (struct extents){{11, 7, 19}, {2, 1, 2}}));
    hyrt_executable_release(kernels);
    assert_in_range(stand_in.allocation_count, 1, 2 * 8);
    for (size_t i = 0; i < sizeof bytes; i++)
        agent->ops->gpu->detach(agent, &blocks[i]);
}

static void check_refusal(const char *reason)
{
    struct text why = {0};
    assert_null(vulkan_driver.open(0, &why));
    assert_string_equal(text_string(&why), reason);
    text_free(&why);
}

static void make_old(VkPhysicalDeviceProperties *properties)
{
    properties->apiVersion = VK_API_VERSION_1_1;
}

static void a_device_that_cannot_be_used_says_why(void **state)
{
    stand_in = (struct stand_in){.edit_properties = make_old};
    check_refusal("its driver is older than Vulkan 1.2");
    stand_in = (struct stand_in){.lacks_addresses = true};
    check_refusal("it lacks the feature bufferDeviceAddress");
    stand_in = (struct stand_in){.countdown = 1, .failure = VK_ERROR_DEVICE_LOST};
    check_refusal("a first kernel did not run: the device has been lost");
}

static void the_disk_cache_keeps_probes_and_pipelines(void **state)
{
    stand_in = (struct stand_in){0};
    setenv("HALYARD_CACHE_DIR", *state, 1);
    const struct hyrt_agent *cold = named(vulkan_driver.open(0, &(struct text){0}));
    work_on(cold);
    assert_int_equal(stand_in.cache_hits, 0);

    const struct hyrt_agent *warm = named(vulkan_driver.open(0, &(struct text){0}));
    assert_false(vulkan_device_of(warm)->is_started);
    assert_int_equal(warm->features, cold->features);
    work_on(warm);
    assert_int_equal(stand_in.cache_hits, 1);
}

static int start_afresh(void **state)
{
    stand_in = (struct stand_in){0};
    return setenv("HALYARD_CACHE_DIR", "/dev/null", 1);
}

static int list_devices(void **state)
{
    struct gpu_candidate candidates[GPU_LIMIT];
    return vulkan_driver.list(candidates, &(struct text){0}) == 1 ? 0 : -1;
}

#define TEST(test) cmocka_unit_test_setup(test, start_afresh)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_lack_of_memory_is_an_error_that_passes),
        TEST(a_lost_device_is_an_error_for_good),
        TEST(a_rejected_kernel_leaves_the_batch_as_it_was),
        TEST(a_driver_that_refuses_imports_gets_copies),
        TEST(a_discrete_gpu_keeps_buffers_in_its_own_memory),
        TEST(small_limits_are_kept),
        TEST(a_device_that_cannot_be_used_says_why),
        SCRATCH_TEST(the_disk_cache_keeps_probes_and_pipelines),
        TEST(a_queue_reports_both),
    };
    return cmocka_run_group_tests(tests, list_devices, NULL);
}
