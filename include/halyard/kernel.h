/* Block and warp primitives, for kernels. docs/kernels.md is the manual.
 *
 * A block is OpenCL's work-group, and a thread its work-item. A block's threads fill warps in the order of
 * hy_thread_id(), so only the last warp may be partial.
 */
#pragma once

#if defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)
#ifdef __cplusplus
extern "C" {
#endif

/* Before `kernel`: run it in warps of 8, 16, 32 or 64 lanes, rather than the device's own size. */
#define HY_REQUIRE_WARP(lanes) __attribute__((intel_reqd_sub_group_size(lanes)))

uint3 hy_thread_idx(void); /* in the block */
uint3 hy_block_idx(void);  /* in the grid */
uint3 hy_global_idx(void); /* of the thread, in the grid */
uint3 hy_block_dim(void);  /* in threads */
uint3 hy_grid_dim(void);   /* in blocks */

uint hy_thread_id(void);  /* in the block, with x counting fastest */
uint hy_block_size(void); /* in threads */
uint hy_lane_id(void);    /* hy_thread_id() % hy_warp_size() */
uint hy_warp_id(void);    /* hy_thread_id() / hy_warp_size() */
uint hy_warp_size(void);  /* the same in a partial warp */
uint hy_warp_count(void); /* in the block */

/* Wait for the rest of the block, or of the warp, and see what they wrote. */
void hy_barrier(void);
void hy_warp_barrier(void);

/* Warp operations are among the active lanes: those that make the call together. */
ulong hy_warp_ballot(bool condition); /* bit n is lane n's condition */
uint hy_warp_tally(bool condition);   /* in how many lanes it holds */
bool hy_warp_any(bool condition);
bool hy_warp_all(bool condition);

/* A shuffle whose source is outside the warp, or is not active, gives the caller's own value.
 * hy_warp_broadcast gives the first active lane's. Every thread of the block must reach a block operation. */
#define HY_DECLARE_COLLECTIVES_(T)                                            \
    __attribute__((overloadable)) T hy_shuffle_idx(T value, uint lane);       \
    __attribute__((overloadable)) T hy_shuffle_up(T value, uint distance);    \
    __attribute__((overloadable)) T hy_shuffle_down(T value, uint distance);  \
    __attribute__((overloadable)) T hy_shuffle_xor(T value, uint mask);       \
    __attribute__((overloadable)) T hy_warp_broadcast(T value);               \
    __attribute__((overloadable)) T hy_warp_sum(T value);                     \
    __attribute__((overloadable)) T hy_warp_min(T value);                     \
    __attribute__((overloadable)) T hy_warp_max(T value);                     \
    __attribute__((overloadable)) T hy_warp_prefix_sum(T value);              \
    __attribute__((overloadable)) T hy_warp_exclusive_prefix_sum(T value);    \
    __attribute__((overloadable)) T hy_block_broadcast(T value, uint thread); \
    __attribute__((overloadable)) T hy_block_sum(T value);                    \
    __attribute__((overloadable)) T hy_block_min(T value);                    \
    __attribute__((overloadable)) T hy_block_max(T value);                    \
    __attribute__((overloadable)) T hy_block_prefix_sum(T value);             \
    __attribute__((overloadable)) T hy_block_exclusive_prefix_sum(T value);

HY_DECLARE_COLLECTIVES_(int)
HY_DECLARE_COLLECTIVES_(uint)
HY_DECLARE_COLLECTIVES_(long)
HY_DECLARE_COLLECTIVES_(ulong)
HY_DECLARE_COLLECTIVES_(float)
HY_DECLARE_COLLECTIVES_(double)
#undef HY_DECLARE_COLLECTIVES_

#ifdef __cplusplus
}
#endif
#endif
