/* Kernels in an object file, as `halyard finalize --target hexagon` or `riscv64` writes it. They need no
 * runtime, and this header needs no libc. Needs C11. */
#ifndef HALYARD_OBJECT_H
#define HALYARD_OBJECT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { HY_OBJECT_FRAME_ALIGNMENT = 256, HY_OBJECT_GRID_LIMIT = 1 << 30 };

/* Threads that share a launch each have their own copy, with their own frame and number. */
struct hy_object_launch {
    const void *arguments; /* aligned to 16, or as the most aligned argument */
    /* Scratch memory, aligned to HY_OBJECT_FRAME_ALIGNMENT: the kernel's frame_size bytes and then group_size
     * more, for local memory. */
    void *frame;
    uint32_t group_size; /* the kernel's, and what its local pointers point to */
    uint32_t dimensions; /* 1 to 3 */
    uint32_t grid[3];    /* in work-items: at least 1, and below HY_OBJECT_GRID_LIMIT */
    uint32_t thread, thread_count;
};

enum hy_object_status {
    HY_OBJECT_DONE,
    HY_OBJECT_BAD_LAUNCH, /* a field or the range is not valid, or no code suits a partial group */
    HY_OBJECT_FAULT,      /* a work-item trapped, overflowed its call stack or raised an exception */
};

/* Runs `count` work-groups from number `first` on the calling thread, and gives an hy_object_status. Groups
 * are numbered along x, then y, then z; there are grid / group in each dimension, rounded up. */
typedef uint32_t hy_object_entry(const struct hy_object_launch *launch, uint32_t first, uint32_t count);

enum hy_object_argument_kind {
    HY_OBJECT_VALUE,
    HY_OBJECT_ADDRESS,       /* 8 bytes on every processor: (uint64_t)(uintptr_t)pointer */
    HY_OBJECT_LOCAL,         /* a 4-byte offset into local memory, past the kernel's own group_size */
    HY_OBJECT_GLOBAL_OFFSET, /* three uint64_t below HY_OBJECT_GRID_LIMIT, usually zeros */
    HY_OBJECT_PRINTF_BUFFER, /* an address */
};

struct hy_object_argument {
    const char *name;
    uint32_t kind, offset, size;
};

struct hy_object_kernel {
    hy_object_entry *run;
    const struct hy_object_argument *arguments;
    uint32_t argument_count, arguments_size;
    uint32_t group[3];
    uint32_t frame_size, group_size; /* in bytes */
};

/* Declares hy_run_NAME and hy_kernel_NAME. The program's variables are in the object, ready for use. */
#define HY_OBJECT_KERNEL(name)            \
    extern hy_object_entry hy_run_##name; \
    extern const struct hy_object_kernel hy_kernel_##name

#ifdef __cplusplus
}
#endif

#endif
