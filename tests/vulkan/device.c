/* The Vulkan device on lavapipe, with whatever HALYARD_VULKAN turns off. */
#include "device/vulkan/vulkan.h"
#include "rig.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct hyrt_agent *agent;
static const struct gpu_ops *gpu;
static struct hyrt_executable *kernels;

static bool makes_copies(void)
{
    return is_set("copies") || is_set("staged");
}

static void promises_what_is_left_on(void **state)
{
    unsigned shared = HYRT_SHARED_MEMORY | HYRT_HOST_ADDRESSES, optional = HYRT_DOUBLES | HYRT_LONG_ATOMICS;
    assert_int_equal(agent->features & shared, makes_copies() ? 0 : shared);
    assert_int_equal(agent->features & optional, is_set("minimal") ? 0 : optional);
    assert_false(agent->features & HYRT_SYSTEM_MEMORY);
    assert_true(agent->is_software);
    static const struct spirv_features none;
    if (is_set("minimal"))
        assert_memory_equal(&vulkan_device_of(agent)->features, &none, offsetof(struct spirv_features, f32));
}

static void a_copy_has_an_address_of_its_own(void **state)
{
    uint64_t cells[3] = {0};
    OK(run_on(kernels, "own_address", row_of(1, 1), &cells[1], sizeof *cells, 0));
    assert_int_equal(cells[1] != (uintptr_t)&cells[1], makes_copies());
    assert_int_equal(cells[1] % 256, (uintptr_t)&cells[1] % 256);
    assert_true(cells[1] && !cells[0] && !cells[2]);
}

static void only_staged_copies_are_not_mapped(void **state)
{
    if (!makes_copies())
        skip(); /* there are no copies */
    char byte;
    struct gpu_block block;
    OK(gpu->attach(agent, &byte, 1, &block));
    assert_int_equal(!((struct span *)block.handle)->slab->mapped, is_set("staged"));
    gpu->detach(agent, &block);
}

static void ranges_may_overlap_and_outlive_each_other(void **state)
{
    enum { COUNT = 3000, INNER = 1001 };
    static uint32_t cells[COUNT];
    struct gpu_block whole;
    OK(gpu->attach(agent, cells, sizeof cells, &whole));
    OK(run_on(kernels, "advance", row_of(64, 64), &cells[INNER], 64 * sizeof *cells, 1));
    gpu->detach(agent, &whole);
    OK(run_on(kernels, "advance", row_of(64, 64), &cells[INNER], 64 * sizeof *cells, 0));
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(cells[i], i - INNER < 64 ? 4 * (i - INNER) + 3 : 0);
}

static void small_copies_share_a_slab_and_keep_apart(void **state)
{
    enum { COUNT = 100, MOST = 3 * COUNT };
    static char memory[COUNT + MOST], bytes[MOST], expected[MOST];
    struct gpu_block blocks[COUNT];
    if (!makes_copies())
        skip(); /* there are no copies */
    for (int i = 0; i < COUNT; i++) {
        OK(gpu->attach(agent, memory + i, 3 * i + 1, &blocks[i]));
        OK(gpu->upload(agent, &blocks[i], 0, memset(bytes, i, MOST), 3 * i + 1));
        assert_ptr_equal(((struct span *)blocks[i].handle)->slab, ((struct span *)blocks[0].handle)->slab);
    }
    for (int i = 0; i < COUNT; i++) {
        OK(gpu->download(agent, &blocks[i], 0, bytes, 3 * i + 1));
        assert_memory_equal(bytes, memset(expected, i, MOST), 3 * i + 1);
        gpu->detach(agent, &blocks[i]);
    }
}

static void a_large_copy_goes_in_parts(void **state)
{
    enum { SIZE = 9000001, OFFSET = 77 };
    if (!makes_copies())
        skip(); /* there are no copies */
    char *bytes = malloc(SIZE), *back = malloc(SIZE);
    for (uint32_t i = 0; i < SIZE; i++)
        bytes[i] = (char)(i % 251);
    struct gpu_block block;
    OK(gpu->attach(agent, bytes, SIZE, &block));
    OK(gpu->upload(agent, &block, OFFSET, bytes + OFFSET, SIZE - OFFSET));
    OK(gpu->upload(agent, &block, 0, bytes, OFFSET));
    OK(gpu->download(agent, &block, 1, back, SIZE - 1));
    assert_int_equal(memcmp(back, bytes + 1, SIZE - 1), 0);
    gpu->detach(agent, &block);
    free(back);
    free(bytes);
}

static void too_large_a_block_is_an_error(void **state)
{
    char byte;
    struct gpu_block block;
    assert_int_equal(gpu->attach(agent, &byte, agent->memory_size + 1, &block), HYRT_NO_MEMORY);
    assert_int_equal(gpu->attach(agent, &byte, SIZE_MAX, &block), HYRT_NO_MEMORY);
}

static void a_batch_runs_in_order_and_is_timed(void **state)
{
    uint32_t cells[64] = {0}, expected = 0;
    struct gpu_outcome outcomes[GPU_BATCH_LIMIT];
    struct gpu_block block;
    struct gpu_stream *stream;
    OK(gpu->attach(agent, cells, sizeof cells, &block));
    if (!block.is_shared)
        OK(gpu->upload(agent, &block, 0, cells, sizeof cells));
    OK(gpu->open_stream(agent, &stream));
    for (int batch = 0; batch < 2; batch++) {
        for (uint32_t i = 0; i < GPU_BATCH_LIMIT; i++) {
            OK(record(stream, kernels, "advance", row_of(64, 64), block.address, i));
            expected = 3 * expected + 63 + i;
        }
        OK(gpu->run(stream, outcomes, NULL));
        for (uint32_t i = 1; i < GPU_BATCH_LIMIT; i++)
            assert_in_range(outcomes[i].start_ns, outcomes[i - 1].end_ns, outcomes[i].end_ns);
        assert_int_equal(outcomes[GPU_BATCH_LIMIT - 1].end_ns > outcomes[0].start_ns, !is_set("minimal"));
    }
    if (!block.is_shared)
        OK(gpu->download(agent, &block, 0, cells, sizeof cells));
    assert_int_equal(cells[63], expected);
    gpu->close_stream(stream);
    gpu->detach(agent, &block);
}

static void a_fault_belongs_to_its_launch(void **state)
{
    struct gpu_outcome outcomes[3];
    struct gpu_stream *stream;
    OK(gpu->open_stream(agent, &stream));
    for (uint32_t culprit = 0; culprit < 3; culprit++) {
        for (uint32_t i = 0; i < 3; i++)
            OK(record(stream, kernels, "trap_unless_zero", row_of(1, 1), 0, i == culprit ? 42 : 0));
        OK(gpu->run(stream, outcomes, NULL));
        for (uint32_t i = 0; i < 3; i++)
            assert_int_equal(outcomes[i].fault >> 32, i == culprit ? 42 : 0);
    }
    gpu->close_stream(stream);
}

static void a_grid_may_pass_the_limits(void **state)
{
    const uint32_t *most = vulkan_device_of(agent)->facts.properties.limits.maxComputeWorkGroupCount;
    OK(try_advance(kernels, row_of(most[0] + 2, 1)));
    OK(try_advance(kernels, (struct extents){{1, 1, most[2] + 2}, {1, 1, 1}}));
}

static void fma_is_fused_and_subnormals_are_as_promised(void **state)
{
    float cells[3] = {1 + 0x1p-20F, 1 - 0x1p-20F, -1};
    OK(run_on(kernels, "arithmetic", row_of(1, 1), cells, sizeof cells, 0));
    assert_true(cells[2] == -0x1p-40F);
    cells[0] = 0x1p-100F;
    cells[1] = 0x1p-40F;
    OK(run_on(kernels, "arithmetic", row_of(1, 1), cells, sizeof cells, 0));
    assert_true(cells[0] == (agent->features & HYRT_SUBNORMAL_FLOATS ? 0x1p-140F : 0));
}

static void wavefronts_have_the_size_that_is_promised(void **state)
{
    for (uint32_t group = 64; group <= agent->max_group_items; group *= 16) {
        uint32_t cells[GPU_MAX_GROUP_ITEMS + 3] = {0};
        OK(run_on(kernels, "count_lanes", row_of(group + 3, group), cells, sizeof cells, 0));
        for (size_t i = 0; i < group + 3; i++)
            assert_int_equal(cells[i], i < group ? agent->wave_size : 3);
    }
}

static void *advance_often(void *unused)
{
    for (uint32_t round = 0; round < 12; round++)
        OK(try_advance(kernels, row_of(420, 5 + round % 3)));
    return NULL;
}

static void threads_share_pipelines_and_memory(void **state)
{
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, advance_often, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

static bool is_refused(void)
{
    bool was_refused = try_advance(kernels, row_of(64, 64)) == HYRT_DEVICE_LOST;
    hyrt_executable_release(kernels);
    return was_refused;
}

static void the_child_of_a_fork_gets_an_error(void **state)
{
    assert_int_equal(status_of_child(is_refused), 0);
    OK(try_advance(kernels, row_of(64, 64)));
}

/* ---- The validation layer must be able to fail these tests. ---- */

static VkDevice quiet_device(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    close(STDOUT_FILENO);
    return vulkan_device_of(agent)->handle;
}

static bool make_an_empty_buffer(void)
{
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .usage = SLAB_USAGE};
    vk.CreateBuffer(quiet_device(), &info, NULL, &(VkBuffer){0});
    return true;
}

static bool make_a_module_of_only_a_header(void)
{
    static const uint32_t words[] = {0x07230203, 0x10500, 0, 1, 0};
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof words,
                                     .pCode = words};
    vk.CreateShaderModule(quiet_device(), &info, NULL, &(VkShaderModule){0});
    return true;
}

static void a_validation_message_stops_the_process(void **state)
{
    OK(try_advance(kernels, row_of(64, 64)));
    assert_int_equal(WTERMSIG(status_of_child(make_an_empty_buffer)), SIGTRAP);
    assert_int_equal(WTERMSIG(status_of_child(make_a_module_of_only_a_header)), SIGTRAP);
}

static int open_device(void **state)
{
    const struct hyrt_agent *const *agents;
    uint32_t count;
    struct diag log = {0};
    if (hyrt_agents(&agents, &count, &log))
        fail_msg("%s", diag_string(&log));
    agent = agents[0];
    gpu = agent->ops->gpu;
    kernels = load_kernels(agent);
    return 0;
}

static int close_device(void **state)
{
    hyrt_executable_release(kernels);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_validation_message_stops_the_process),
        cmocka_unit_test(promises_what_is_left_on),
        cmocka_unit_test(a_copy_has_an_address_of_its_own),
        cmocka_unit_test(only_staged_copies_are_not_mapped),
        cmocka_unit_test(ranges_may_overlap_and_outlive_each_other),
        cmocka_unit_test(small_copies_share_a_slab_and_keep_apart),
        cmocka_unit_test(a_large_copy_goes_in_parts),
        cmocka_unit_test(too_large_a_block_is_an_error),
        cmocka_unit_test(a_batch_runs_in_order_and_is_timed),
        cmocka_unit_test(a_fault_belongs_to_its_launch),
        cmocka_unit_test(a_grid_may_pass_the_limits),
        cmocka_unit_test(fma_is_fused_and_subnormals_are_as_promised),
        cmocka_unit_test(wavefronts_have_the_size_that_is_promised),
        cmocka_unit_test(threads_share_pipelines_and_memory),
        cmocka_unit_test(the_child_of_a_fork_gets_an_error),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
