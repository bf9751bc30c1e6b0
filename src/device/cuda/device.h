/* NVIDIA's GPUs, through the driver API. */
#pragma once

#include "device/cuda/driver.h"
#include "finalize/ptx.h"
#include "runtime/gpu.h"

#include <pthread.h>

enum cuda_sharing {
    CUDA_COPIES,      /* it has memory of its own */
    CUDA_REGISTERS,   /* it is integrated, and reaches the pages that the driver is told of */
    CUDA_PAGE_TABLES, /* it reaches all of the process's memory, coherently */
};

struct cuda_device {
    struct hyrt_agent agent; /* first, so that one converts to the other */
    char name[256], target[16];
    int handle;
    enum cuda_sharing sharing;
    uint32_t most_groups[3];
    uint32_t usual_shared_size, largest_shared_size;

    pthread_mutex_t lock; /* for making the rest, and kernels' variants; each stays as it is once made */
    cu_context context;
    cu_stream copies;
    _Atomic bool has_context;
    uint64_t clock_scale, clock_offset;
};

static inline struct cuda_device *cuda_device_of(const struct hyrt_agent *agent)
{
    return (struct cuda_device *)agent;
}

/* The driver's calls go between these two, which leave the thread's own context as it was. The device's
 * context is made at the first call, since that is slow and takes its memory. After a failure, do not leave.
 */
cu_result cuda_enter(struct cuda_device *device);
void cuda_leave(void);

/* `log` may be NULL. */
enum hyrt_status cuda_status(cu_result result, struct diag *log);

/* ---- memory.c ---- */

/* Memory of the host that the device reaches too. Zeroed, it is empty. These need the context. */
struct cuda_mapping {
    void *memory;
    cu_address address;
    size_t size;
};

cu_result cuda_map(struct cuda_mapping *mapping, size_t size);
void cuda_unmap(struct cuda_mapping *mapping);

enum hyrt_status cuda_attach(const struct hyrt_agent *agent, void *memory, size_t size,
                             struct gpu_block *block);
void cuda_detach(const struct hyrt_agent *agent, struct gpu_block *block);
enum hyrt_status cuda_upload(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                             const void *from, size_t size);
enum hyrt_status cuda_download(const struct hyrt_agent *agent, const struct gpu_block *block, size_t offset,
                               void *to, size_t size);

/* ---- variant.c ---- */

struct cuda_variant {
    struct cuda_variant *next;
    struct gpu_shape shape;
    struct ptx_entry entry; /* without its name */
    cu_module module;
    cu_function function;
};

struct cuda_kernel {
    struct cuda_variant *_Atomic variants;
};

/* Code that can run groups of this shape. Any time that goes to making it is added to `finalize_ns`. */
enum hyrt_status cuda_find_variant(const struct kernel *kernel, struct gpu_shape shape,
                                   const struct cuda_variant **variant, uint64_t *finalize_ns,
                                   struct diag *log);
bool cuda_load(struct kernel *kernel, struct diag *diag);
void cuda_unload(struct kernel *kernel);

/* ---- stream.c ---- */

enum hyrt_status cuda_open_stream(const struct hyrt_agent *agent, struct gpu_stream **opened);
void cuda_close_stream(struct gpu_stream *opened);
enum hyrt_status cuda_record(struct gpu_stream *opened, const struct kernel *kernel,
                             const struct launch *launch, uint64_t *finalize_ns, struct diag *log);
enum hyrt_status cuda_run(struct gpu_stream *opened, struct gpu_outcome outcomes[], struct diag *log);
