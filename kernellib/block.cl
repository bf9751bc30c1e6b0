/* The indices and block operations of <halyard/kernel.h>.
 *
 * Each warp puts its own result in its slot of the scratch memory. Between two barriers, thread 0 combines
 * the slots. No third barrier is needed before the next operation: outside those two, a slot is touched by
 * its own warp alone, and the shared cell is only read.
 */
#include "collective.h"

/* Group memory that halyard-hlc adds to the kernel: the shared cell, then a slot for each warp. */
local ulong *scratch(void) __asm("halyard.scratch") __attribute__((const));

#define SHARED(T) (*(local T *)scratch())
#define SLOT(T, warp) (*(local T *)(scratch() + 1 + (warp)))

#define TRIPLE(name, query)                                             \
    uint3 name(void)                                                    \
    {                                                                   \
        return (uint3)((uint)query(0), (uint)query(1), (uint)query(2)); \
    }

TRIPLE(hy_thread_idx, get_local_id)
TRIPLE(hy_block_idx, get_group_id)
TRIPLE(hy_global_idx, get_global_id)
TRIPLE(hy_block_dim, get_local_size)
TRIPLE(hy_grid_dim, get_num_groups)

uint flat_id(void) PURE_INSTRUCTION("currentworkitemflatid_u32");

uint hy_thread_id(void)
{
    return flat_id();
}

uint hy_block_size(void)
{
    uint3 size = hy_block_dim();
    return size.x * size.y * size.z;
}

uint hy_warp_id(void)
{
    return hy_thread_id() >> __builtin_ctz(hy_warp_size());
}

uint hy_warp_count(void)
{
    return warps_for(hy_block_size());
}

void hy_barrier(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#define CORE(T, ...)                                                                                  \
    BUILTIN T hy_block_reduce(enum hy_operation operation, T value)                                   \
    {                                                                                                 \
        value = hy_warp_reduce(operation, value, MAX_WARP_SIZE);                                      \
        if (hy_lane_id() == 0)                                                                        \
            SLOT(T, hy_warp_id()) = value;                                                            \
        hy_barrier();                                                                                 \
        if (hy_thread_id() == 0) {                                                                    \
            T result = SLOT(T, 0);                                                                    \
            for (uint warp = 1; warp < hy_warp_count(); warp++)                                       \
                result = combine(operation, result, SLOT(T, warp));                                   \
            SHARED(T) = result;                                                                       \
        }                                                                                             \
        hy_barrier();                                                                                 \
        return SHARED(T);                                                                             \
    }                                                                                                 \
    BUILTIN T hy_block_broadcast(T value, uint thread)                                                \
    {                                                                                                 \
        hy_barrier();                                                                                 \
        if (hy_thread_id() == thread)                                                                 \
            SHARED(T) = value;                                                                        \
        hy_barrier();                                                                                 \
        return thread < hy_block_size() ? SHARED(T) : value;                                          \
    }                                                                                                 \
    /* The earlier warps combined, given each thread's inclusive scan within its own. */              \
    HELPER T before_warp(enum hy_operation operation, T within)                                       \
    {                                                                                                 \
        if (hy_lane_id() == hy_warp_size() - 1 || hy_thread_id() == hy_block_size() - 1)              \
            SLOT(T, hy_warp_id()) = within;                                                           \
        hy_barrier();                                                                                 \
        if (hy_thread_id() == 0) {                                                                    \
            T before = identity_##T(operation);                                                       \
            for (uint warp = 0; warp < hy_warp_count(); warp++) {                                     \
                T next = combine(operation, before, SLOT(T, warp));                                   \
                SLOT(T, warp) = before;                                                               \
                before = next;                                                                        \
            }                                                                                         \
        }                                                                                             \
        hy_barrier();                                                                                 \
        T earlier = SLOT(T, hy_warp_id());                                                            \
        hy_warp_barrier(); /* another lane may be the next to write it */                             \
        return earlier;                                                                               \
    }                                                                                                 \
    BUILTIN T hy_block_scan(enum hy_operation operation, T value)                                     \
    {                                                                                                 \
        T within = hy_warp_scan(operation, value);                                                    \
        return combine(operation, before_warp(operation, within), within);                            \
    }                                                                                                 \
    BUILTIN T hy_block_exclusive_scan(enum hy_operation operation, T value)                           \
    {                                                                                                 \
        T within = hy_warp_exclusive_scan(operation, value, identity_##T(operation));                 \
        return combine(operation, before_warp(operation, combine(operation, within, value)), within); \
    }

/* clang-format off */
#define OPERATIONS(T, ...) \
    BUILTIN T hy_block_sum(T value) { return hy_block_reduce(ADD, value); } \
    BUILTIN T hy_block_min(T value) { return hy_block_reduce(MIN, value); } \
    BUILTIN T hy_block_max(T value) { return hy_block_reduce(MAX, value); } \
    BUILTIN T hy_block_prefix_sum(T value) { return hy_block_scan(ADD, value); } \
    BUILTIN T hy_block_exclusive_prefix_sum(T value) { return hy_block_exclusive_scan(ADD, value); }
/* clang-format on */

FOR_WHOLE_TYPES(CORE)
FOR_WHOLE_TYPES(OPERATIONS)
