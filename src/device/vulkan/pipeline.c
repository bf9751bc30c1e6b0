/* A kernel's pipelines, one for each shape and size of group segment. */
#include "device/vulkan/vulkan.h"
#include "finalize/cache.h"
#include "runtime/float_mode.h"
#include "runtime/report.h"
#include "runtime/trace.h"

#include <stdlib.h>
#include <string.h>

struct pipeline {
    struct gpu_shape shape;
    uint32_t group_size;
    VkPipeline handle;
    struct pipeline *next;
};

/* ---- SPIR-V ---- */

struct generation {
    struct arena arena;
    const struct kernel *kernel;
    struct spirv_options options;
    struct spirv_code code;
    struct diag messages;
    bool is_sound;
};

static struct vulkan_device *device_of(const struct kernel *kernel)
{
    return vulkan_device_of(kernel->face.executable->agent);
}

static void run_finalizer(void *context)
{
    struct generation *work = context;
    work->is_sound = finalize_spirv(&work->arena, work->kernel->face.executable->program, work->kernel->hsail,
                                    &work->options, &work->code, &work->messages);
}

/* The caller frees the arena. */
static enum hyrt_status generate(struct generation *work, struct diag *log)
{
    const struct vulkan_device *device = device_of(work->kernel);
    work->options.features = device->features;
    work->options.wave_size = device->agent.wave_size;
    /* A group too large to be given the size of its sub-groups does without them. */
    if (device->facts.max_pinned_items &&
        gpu_group_items(work->options.shape) > device->facts.max_pinned_items)
        work->options.features.sub_group_size = 0;
    unsigned size = work->options.features.sub_group_size;
    work->options.has_full_sub_groups = work->kernel->survey.observes_wave &&
                                        device->facts.fills_sub_groups && size &&
                                        gpu_group_items(work->options.shape) % size == 0;
    float_mode host = float_mode_enter();
    bool had_memory = arena_try(&work->arena, run_finalizer, work);
    float_mode_leave(host);
    report_messages(log, &work->messages);
    if (!had_memory)
        return report(log, HYRT_NO_MEMORY, "%s", hyrt_status_text(HYRT_NO_MEMORY));
    return work->is_sound ? HYRT_OK : HYRT_BAD_PROGRAM;
}

/* So that what the device cannot do is refused when the program is built. */
bool vulkan_load(struct kernel *kernel, struct diag *diag)
{
    struct generation work = {.kernel = kernel};
    enum hyrt_status status = generate(&work, diag);
    arena_free(&work.arena);
    return !status;
}

/* ---- The driver's code. Each module has a VkPipelineCache of its own, so the disk cache drops old ones
 * singly, and processes never overwrite each other's additions. ---- */

static struct cache_key key_of(const struct vulkan_device *device, const struct spirv_code *code)
{
    const VkPhysicalDeviceProperties *properties = &device->facts.properties;
    struct cache_key parts[] = {
        cache_key(code->words, code->word_count * sizeof *code->words),
        cache_key(properties->pipelineCacheUUID, VK_UUID_SIZE),
        {properties->vendorID, properties->deviceID},
    };
    return cache_key(parts, sizeof parts);
}

/* VK_NULL_HANDLE if there can be none. A driver ignores data that is not its own. */
static VkPipelineCache load_cache(const struct vulkan_device *device, struct cache_key key, size_t *size)
{
    struct text data = {0}, unused = {0};
    *size = cache_load(key, &data, &unused) && !data.failed ? data.length : 0;
    VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, .initialDataSize = *size,
                                      .pInitialData = data.chars};
    VkPipelineCache cache;
    VkResult result = vk.CreatePipelineCache(device->handle, &info, NULL, &cache);
    text_free(&data);
    text_free(&unused);
    return result ? VK_NULL_HANDLE : cache;
}

static void store_cache(const struct vulkan_device *device, struct cache_key key, VkPipelineCache cache,
                        size_t loaded_size)
{
    struct text data = {0}, none = {0};
    if (vk.GetPipelineCacheData(device->handle, cache, &data.length, NULL) ||
        data.length <= MAX(loaded_size, sizeof(VkPipelineCacheHeaderVersionOne)))
        return;
    data.chars = malloc(data.length);
    if (data.chars && !vk.GetPipelineCacheData(device->handle, cache, &data.length, data.chars))
        cache_store(key, &data, &none, &none, (struct timespec){0});
    free(data.chars);
}

static VkResult compile(const struct vulkan_device *device, const struct generation *work, VkPipeline *handle)
{
    VkShaderModuleCreateInfo module_info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                            .codeSize = work->code.word_count * sizeof *work->code.words,
                                            .pCode = work->code.words};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = device->layout,
    };
    VkResult result = vk.CreateShaderModule(device->handle, &module_info, NULL, &info.stage.module);
    if (result)
        return result;

    /* A kernel that cannot see its wavefront leaves the size of sub-groups to the driver. */
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT pinned = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
        .requiredSubgroupSize = work->options.features.sub_group_size};
    if (work->kernel->survey.observes_wave && pinned.requiredSubgroupSize && device->facts.max_pinned_items)
        info.stage.pNext = &pinned;
    if (work->options.has_full_sub_groups)
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;

    struct cache_key key = key_of(device, &work->code);
    size_t loaded_size;
    VkPipelineCache cache = load_cache(device, key, &loaded_size);
    float_mode host = float_mode_enter();
    result = vk.CreateComputePipelines(device->handle, cache, 1, &info, NULL, handle);
    float_mode_leave(host);
    if (cache && !result)
        store_cache(device, key, cache, loaded_size);
    vk.DestroyPipelineCache(device->handle, cache, NULL);
    vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    return result;
}

static enum hyrt_status build(const struct kernel *kernel, struct pipeline *pipeline, struct diag *log)
{
    struct vulkan_device *device = device_of(kernel);
    struct generation work = {.kernel = kernel,
                              .options = {.shape = pipeline->shape, .group_size = pipeline->group_size}};
    enum hyrt_status status = generate(&work, log);
    if (!status && work.code.shared_size > device->agent.max_group_size)
        status =
            report(log, HYRT_OVER_LIMIT,
                   "kernel '%s' needs %u bytes of local memory, with those for its barriers and cross-lane "
                   "operations, but the limit is %u",
                   kernel->face.name, work.code.shared_size, device->agent.max_group_size);
    VkResult result = status ? VK_SUCCESS : compile(device, &work, &pipeline->handle);
    arena_free(&work.arena);
    if (vulkan_lacks_memory(result) || result == VK_ERROR_DEVICE_LOST)
        return vulkan_status(device, result, log);
    if (result)
        return report(log, HYRT_BAD_PROGRAM, "the driver of %s cannot compile kernel '%s' (VkResult %d)",
                      device->agent.name, kernel->face.name, result);
    return status;
}

/* ---- The kernel's list, which only grows ---- */

static const struct pipeline *find(const struct pipeline *list, struct gpu_shape shape, uint32_t group_size)
{
    while (list && (list->group_size != group_size || memcmp(&list->shape, &shape, sizeof shape) != 0))
        list = list->next;
    return list;
}

/* Two streams may build the same pipeline at once; the loser's is dropped. */
static const struct pipeline *publish(const struct kernel *kernel, struct pipeline *pipeline)
{
    struct vulkan_kernel *state = kernel->state;
    while (!atomic_compare_exchange_strong(&state->pipelines, &pipeline->next, pipeline)) {
        const struct pipeline *twin = find(pipeline->next, pipeline->shape, pipeline->group_size);
        if (twin) {
            vk.DestroyPipeline(device_of(kernel)->handle, pipeline->handle, NULL);
            free(pipeline);
            return twin;
        }
    }
    return pipeline;
}

enum hyrt_status vulkan_pipeline(const struct kernel *kernel, struct gpu_shape shape, uint32_t group_size,
                                 VkPipeline *handle, uint64_t *finalize_ns, struct diag *log)
{
    const struct vulkan_kernel *state = kernel->state;
    const struct pipeline *found = find(state->pipelines, shape, group_size);
    if (!found) {
        struct pipeline *pipeline = malloc(sizeof *pipeline);
        if (!pipeline)
            return vulkan_status(device_of(kernel), VK_ERROR_OUT_OF_HOST_MEMORY, log);
        *pipeline = (struct pipeline){.shape = shape, .group_size = group_size};
        uint64_t start = hyrt_now(), traced = trace_start();
        enum hyrt_status status = build(kernel, pipeline, log);
        *finalize_ns += hyrt_now() - start;
        trace_span(traced, NULL, "finalize", kernel->face.name);
        if (status) {
            free(pipeline);
            return status;
        }
        found = publish(kernel, pipeline);
    }
    *handle = found->handle;
    return HYRT_OK;
}

void vulkan_unload(struct kernel *kernel)
{
    const struct vulkan_kernel *state = kernel->state;
    bool has_driver = vulkan_enter();
    for (struct pipeline *pipeline = state->pipelines, *next; pipeline; pipeline = next) {
        next = pipeline->next;
        if (has_driver)
            vk.DestroyPipeline(device_of(kernel)->handle, pipeline->handle, NULL);
        free(pipeline);
    }
    if (has_driver)
        vulkan_leave();
}
