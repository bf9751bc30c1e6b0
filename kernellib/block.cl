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

static uint whole_warps_in(uint threads)
{
    return threads >> __builtin_ctz(hy_warp_size());
}

uint hy_warp_id(void)
{
    return whole_warps_in(hy_thread_id());
}

uint hy_warp_count(void)
{
    return whole_warps_in(hy_block_size() + hy_warp_size() - 1);
}

void hy_barrier(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#define REDUCTION(T, name)                                      \
    BUILTIN T hy_block_##name(T value)                          \
    {                                                           \
        value = hy_warp_##name(value);                          \
        if (hy_lane_id() == 0)                                  \
            SLOT(T, hy_warp_id()) = value;                      \
        hy_barrier();                                           \
        if (hy_thread_id() == 0) {                              \
            T result = SLOT(T, 0);                              \
            for (uint warp = 1; warp < hy_warp_count(); warp++) \
                result = combine_##name(result, SLOT(T, warp)); \
            SHARED(T) = result;                                 \
        }                                                       \
        hy_barrier();                                           \
        return SHARED(T);                                       \
    }

#define OPERATIONS(T, Bits, Sum)                                                          \
    REDUCTION(T, sum)                                                                     \
    REDUCTION(T, min)                                                                     \
    REDUCTION(T, max)                                                                     \
    BUILTIN T hy_block_broadcast(T value, uint thread)                                    \
    {                                                                                     \
        hy_barrier();                                                                     \
        if (hy_thread_id() == thread)                                                     \
            SHARED(T) = value;                                                            \
        hy_barrier();                                                                     \
        return thread < hy_block_size() ? SHARED(T) : value;                              \
    }                                                                                     \
    /* The sum of the earlier warps, given each thread's inclusive sum within its own. */ \
    HELPER T sum_before_warp(T within)                                                    \
    {                                                                                     \
        if (hy_lane_id() == hy_warp_size() - 1 || hy_thread_id() == hy_block_size() - 1)  \
            SLOT(T, hy_warp_id()) = within;                                               \
        hy_barrier();                                                                     \
        if (hy_thread_id() == 0) {                                                        \
            T sum = 0;                                                                    \
            for (uint warp = 0; warp < hy_warp_count(); warp++) {                         \
                T next = combine_sum(sum, SLOT(T, warp));                                 \
                SLOT(T, warp) = sum;                                                      \
                sum = next;                                                               \
            }                                                                             \
        }                                                                                 \
        hy_barrier();                                                                     \
        return SLOT(T, hy_warp_id());                                                     \
    }                                                                                     \
    BUILTIN T hy_block_prefix_sum(T value)                                                \
    {                                                                                     \
        T within = hy_warp_prefix_sum(value);                                             \
        return combine_sum(sum_before_warp(within), within);                              \
    }                                                                                     \
    BUILTIN T hy_block_exclusive_prefix_sum(T value)                                      \
    {                                                                                     \
        T within = hy_warp_exclusive_prefix_sum(value);                                   \
        return combine_sum(sum_before_warp(combine_sum(within, value)), within);          \
    }

FOR_COLLECTIVE_TYPES(OPERATIONS)
