/* What the files of the Vulkan device share. A function that takes a device must run between vulkan_enter and
 * vulkan_leave, unless it is one of gpu_ops or device_ops. */
#pragma once

#include "device/vulkan/holes.h"
#include "device/vulkan/loader.h"
#include "finalize/spirv.h"
#include "runtime/gpu.h"

#include <pthread.h>

/* What HALYARD_VULKAN turns off. */
enum { VULKAN_NO_IMPORT = 1 << 0, VULKAN_NO_MAPPING = 1 << 1, VULKAN_NO_OPTIONS = 1 << 2 };

enum { SPAN_ALIGNMENT = 256 };

#define SLAB_USAGE                                                                    \
    (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | \
     VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)
#define HOST_ALLOCATION VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT

/* One VkDeviceMemory, under one buffer. */
struct slab {
    VkDeviceMemory memory;
    VkBuffer buffer;
    uint64_t address;
    char *mapped;   /* coherent; NULL if the host does not see it */
    bool is_cached; /* so the host reads it at full speed */
    bool is_pooled; /* small spans share it; otherwise it has one */
    struct holes holes;
    struct slab *next;
};

struct span {
    struct slab *slab;
    uint64_t address, size;
};

enum memory_use {
    MEMORY_FOR_BLOCKS,
    MEMORY_FOR_LAUNCHES, /* arguments and faults; mapped */
    MEMORY_FOR_STAGING,  /* mapped */
    MEMORY_USE_COUNT,
};

/* A command buffer, and the means to wait for it. */
struct submission {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
};

/* What the device's queries say. */
struct vulkan_facts {
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    uint8_t driver_uuid[VK_UUID_SIZE];
    uint32_t queue_family, timestamp_bits; /* 0 bits: it has no clock */
    uint32_t main_heap;
    uint64_t max_slab_size;
    uint64_t import_alignment; /* 0 if host memory is not imported */
    bool maps_blocks;
    uint32_t max_pinned_items; /* of a group whose sub-groups are given their size; 0 if none can be */
    bool fills_sub_groups;
    bool has_device_scope;
};

struct vulkan_device {
    struct hyrt_agent agent; /* first, so that one converts to the other */
    struct vulkan_device *next;
    VkPhysicalDevice physical;
    struct vulkan_facts facts;
    struct spirv_features features;

    pthread_mutex_t start_lock;
    _Atomic bool is_started, is_lost;
    VkDevice handle;
    VkPipelineLayout layout;

    pthread_mutex_t queue_lock;
    VkQueue queue;

    pthread_mutex_t memory_lock;
    struct slab *pools[MEMORY_USE_COUNT];
    _Atomic uint32_t slab_count;

    pthread_mutex_t staging_lock;
    struct span staging;
    struct submission transfer;
};

static inline struct vulkan_device *vulkan_device_of(const struct hyrt_agent *agent)
{
    return (struct vulkan_device *)agent;
}

/* ---- describe.c ---- */

/* Fills in the agent, facts and features from `physical`. False, with a reason, if it cannot run our code. */
bool vulkan_describe(struct vulkan_device *device, unsigned turned_off, struct text *why);

/* ---- device.c ---- */

/* A device that is described, but neither started nor probed; or NULL. */
struct vulkan_device *vulkan_device_create(uint32_t index, struct text *why);

/* Enters the driver, and creates the logical device at its first use. Leave only after HYRT_OK. */
enum hyrt_status vulkan_begin(struct vulkan_device *device, struct diag *log);

/* What a result means to the caller. Anything but a lack of memory loses the device for good. */
enum hyrt_status vulkan_status(struct vulkan_device *device, VkResult result, struct diag *log);

/* ---- probe.c ---- */

/* Completes the agent and the features with what only running a kernel shows. */
bool vulkan_probe(struct vulkan_device *device, struct text *why);

/* ---- memory.c ---- */

/* The span is aligned to SPAN_ALIGNMENT, and so is its size. */
VkResult span_allocate(struct vulkan_device *device, enum memory_use use, uint64_t size, struct span *span);

/* Makes the host's memory itself a span. False if the device will not have it. */
bool span_import(struct vulkan_device *device, void *memory, size_t size, struct span *span);

void span_free(struct vulkan_device *device, const struct span *span);

static inline uint64_t span_offset(const struct span *span)
{
    return span->address - span->slab->address;
}

static inline char *span_memory(const struct span *span)
{
    return span->slab->mapped + span_offset(span);
}

/* ---- submission.c ---- */

/* Starts an empty command buffer. A zeroed submission gets its objects here. */
VkResult submission_begin(struct vulkan_device *device, struct submission *submission);

/* Runs it to its end, after which the host and later submissions see what it wrote. */
VkResult submission_run(struct vulkan_device *device, struct submission *submission);

void submission_free(struct vulkan_device *device, struct submission *submission);

/* ---- pipeline.c ---- */

struct vulkan_kernel {
    struct pipeline *_Atomic pipelines;
};

bool vulkan_load(struct kernel *kernel, struct diag *diag);
void vulkan_unload(struct kernel *kernel);

/* The kernel's pipeline for a shape and a size of group segment. Time spent making it is added up. */
enum hyrt_status vulkan_pipeline(const struct kernel *kernel, struct gpu_shape shape, uint32_t group_size,
                                 VkPipeline *handle, uint64_t *finalize_ns, struct diag *log);

/* ---- block.c and stream.c: struct gpu_ops ---- */

enum hyrt_status vulkan_attach(const struct hyrt_agent *agent, void *memory, size_t size,
                               struct gpu_block *block);
void vulkan_detach(const struct hyrt_agent *agent, struct gpu_block *block);
enum hyrt_status vulkan_upload(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                               const void *from, size_t size);
enum hyrt_status vulkan_download(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                                 void *to, size_t size);

enum hyrt_status vulkan_open_stream(const struct hyrt_agent *agent, struct gpu_stream **stream);
void vulkan_close_stream(struct gpu_stream *stream);
enum hyrt_status vulkan_record(struct gpu_stream *stream, const struct kernel *kernel,
                               const struct launch *launch, uint64_t *finalize_ns, struct diag *log);
enum hyrt_status vulkan_run(struct gpu_stream *stream, struct gpu_outcome outcomes[], struct diag *log);
