/* What no query says about a device is found by running a kernel once, and kept in the disk cache. */
#include "device/vulkan/vulkan.h"
#include "finalize/cache.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const uint64_t finalizer_build_id;

struct findings {
    bool fuses_f32, fuses_f64, keeps_subnormals;
    bool imports, keeps_addresses;
};

/* The kernels' memory. With x = 1 + e, x * x - (1 + 2e) is e squared if it is fused, and otherwise 0. */
struct sums {
    double x64, minus_square64, residue64;
    float x32, minus_square32, residue32;
    float subnormal, two, sum, product;
};

static const struct sums questions = {
    .x64 = 1 + 0x1p-30,
    .minus_square64 = -1 - 0x1p-29,
    .x32 = 1 + 0x1p-14F,
    .minus_square32 = -1 - 0x1p-13F,
    .subnormal = 0x1p-140F,
    .two = 2,
};

static const struct sums right = {
    .residue64 = 0x1p-60,
    .residue32 = 0x1p-28F,
    .sum = 0x1p-139F,
    .product = 0x1p-139F,
};

#define PROBE(body)                                                                  \
    "module &probe:1:0:$full:$large:$default; prog kernel &ask(kernarg_u64 %sums) {" \
    "ld_kernarg_u64 $d0, [%sums];" body "ret; };"
#define FLOATS                                                      \
    "ld_global_f32 $s0, [$d0 + 24]; ld_global_f32 $s1, [$d0 + 28];" \
    "fma_f32 $s2, $s0, $s0, $s1; st_global_f32 $s2, [$d0 + 32];"    \
    "ld_global_f32 $s0, [$d0 + 36]; ld_global_f32 $s1, [$d0 + 40];" \
    "add_f32 $s2, $s0, $s0; st_global_f32 $s2, [$d0 + 44];"         \
    "mul_f32 $s2, $s0, $s1; st_global_f32 $s2, [$d0 + 48];"
#define DOUBLES                                               \
    "ld_global_f64 $d1, [$d0]; ld_global_f64 $d2, [$d0 + 8];" \
    "fma_f64 $d3, $d1, $d1, $d2; st_global_f64 $d3, [$d0 + 16];"

static const char *source_for(const struct vulkan_device *device)
{
    return device->features.has_doubles ? PROBE(FLOATS DOUBLES) : PROBE(FLOATS);
}

static enum hyrt_status launch_on(const struct hyrt_executable *executable, const struct gpu_block *block,
                                  struct diag *log)
{
    struct gpu_stream *stream;
    enum hyrt_status status = vulkan_open_stream(executable->agent, &stream);
    if (status)
        return status;
    struct launch launch = {.kernarg = &block->address,
                            .grid = {1, 1, 1},
                            .group = {1, 1, 1},
                            .group_count = {1, 1, 1},
                            .dimensions = 1,
                            .unit_count = 1};
    uint64_t finalize_ns = 0;
    status = vulkan_record(stream, executable->kernels, &launch, &finalize_ns, log);
    if (!status)
        status = vulkan_run(stream, &(struct gpu_outcome){0}, log);
    vulkan_close_stream(stream);
    return status;
}

/* The bits are compared, since the host's own mode may take subnormals for 0. */
#define IS_RIGHT(sums, field) \
    (memcmp((const char *)&(sums)->field, (const char *)&right.field, sizeof right.field) == 0)

static enum hyrt_status run_probe(const struct hyrt_executable *executable, struct sums *sums, size_t size,
                                  struct findings *findings, struct diag *log)
{
    const struct hyrt_agent *agent = executable->agent;
    struct gpu_block block;
    *sums = questions;
    enum hyrt_status status = vulkan_attach(agent, sums, size, &block);
    if (status)
        return status;
    if (!block.is_shared)
        status = vulkan_upload(agent, &block, 0, sums, sizeof *sums);
    if (!status)
        status = launch_on(executable, &block, log);
    if (!status && !block.is_shared)
        status = vulkan_download(agent, &block, 0, sums, sizeof *sums);
    *findings = (struct findings){
        .fuses_f32 = IS_RIGHT(sums, residue32),
        .fuses_f64 = IS_RIGHT(sums, residue64),
        .keeps_subnormals = IS_RIGHT(sums, sum) && IS_RIGHT(sums, product),
        .imports = block.is_shared,
        .keeps_addresses = block.is_shared && block.address == (uintptr_t)sums,
    };
    vulkan_detach(agent, &block);
    return status;
}

static bool find_out(struct vulkan_device *device, struct findings *findings, struct text *why)
{
    const char *source = source_for(device);
    struct hyrt_executable *executable = NULL;
    struct diag log = {0};
    size_t page = (size_t)getpagesize();
    struct sums *sums = aligned_alloc(page, page);
    device->features.f32.fuses = device->features.f64.fuses = true;
    enum hyrt_status status =
        sums ? hyrt_executable_create(&device->agent, &(struct hyrt_module){"probe", source, strlen(source)},
                                      1, &executable, &log)
             : HYRT_NO_MEMORY;
    if (!status)
        status = run_probe(executable, sums, page, findings, &log);
    if (status)
        text_printf(why, "a first kernel did not run: %s", hyrt_status_text(status));
    hyrt_executable_release(executable);
    diag_free(&log);
    free(sums);
    return !status;
}

static struct cache_key key_of(const struct vulkan_device *device)
{
    const struct vulkan_facts *facts = &device->facts;
    const VkPhysicalDeviceProperties *properties = &facts->properties;
    struct cache_key parts[] = {
        cache_key(source_for(device), strlen(source_for(device))),
        cache_key(&device->features, sizeof device->features),
        cache_key(properties->deviceName, strlen(properties->deviceName)),
        cache_key(properties->pipelineCacheUUID, VK_UUID_SIZE),
        cache_key(facts->driver_uuid, VK_UUID_SIZE),
        {properties->deviceID, properties->driverVersion},
        {facts->import_alignment, finalizer_build_id},
    };
    return cache_key(parts, sizeof parts);
}

bool vulkan_probe(struct vulkan_device *device, struct text *why)
{
    struct findings findings = {0};
    struct text saved = {0}, none = {0};
    struct cache_key key = key_of(device);
    bool is_known = cache_load(key, &saved, &none) && saved.length == sizeof findings;
    if (is_known)
        memcpy(&findings, saved.chars, sizeof findings);
    text_free(&saved);
    text_free(&none);
    if (!is_known && !find_out(device, &findings, why))
        return false;
    /* An import may have failed by chance. */
    if (!is_known && findings.imports == (device->facts.import_alignment != 0))
        cache_store(key, &(struct text){.chars = (char *)&findings, .length = sizeof findings}, &none, &none,
                    (struct timespec){0});

    device->features.f32.fuses = findings.fuses_f32;
    device->features.f64.fuses = findings.fuses_f64;
    if (findings.keeps_subnormals)
        device->agent.features |= HYRT_SUBNORMAL_FLOATS;
    if (findings.imports)
        device->agent.features |= HYRT_SHARED_MEMORY;
    /* On a real GPU, equal addresses would be no promise. */
    if (findings.keeps_addresses && device->facts.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        device->agent.features |= HYRT_HOST_ADDRESSES;
    return true;
}
