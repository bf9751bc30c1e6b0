/* Every primitive, on values of type T, in warps of WARP lanes if that is defined.
 * Each block has a row of inputs, and each thread a row of results, in the order that test_primitives.py
 * expects. */
#include <halyard/kernel.h>

#ifdef WARP
#define KERNEL HY_REQUIRE_WARP(WARP) kernel
#else
#define KERNEL kernel
#endif

static size_t place(uint row_length)
{
    size_t block =
        get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
    size_t thread =
        get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    return block * row_length + thread;
}

KERNEL void indices(global uint *out, uint row_length)
{
    out += 21 * place(row_length);
    vstore3(hy_thread_idx(), 0, out);
    vstore3(hy_block_idx(), 1, out);
    vstore3(hy_global_idx(), 2, out);
    vstore3(hy_block_dim(), 3, out);
    vstore3(hy_grid_dim(), 4, out);
    vstore3((uint3)(hy_thread_id(), hy_block_size(), hy_lane_id()), 5, out);
    vstore3((uint3)(hy_warp_id(), hy_warp_size(), hy_warp_count()), 6, out);
}

KERNEL void votes(global ulong *out, uint row_length, global const uint *choices, global const uchar *active)
{
    size_t i = place(row_length);
    if (!active[i])
        return;
    bool often = choices[i] % 16 != 0;
    vstore4((ulong4)(hy_warp_ballot(often), hy_warp_tally(often), hy_warp_any(!often), hy_warp_all(often)), i,
            out);
}

/* The same call on both sides of a branch, in a loop that lanes leave at different times, and after it. */
KERNEL void divergence(global ulong *out, uint row_length, global const uint *choices)
{
    size_t i = place(row_length);
    uint choice = choices[i];
    ulong side, in_loop = 0;
    if (choice & 1)
        side = hy_warp_ballot(true);
    else
        side = hy_warp_ballot(true);
    for (uint trip = 0; trip < choice % 5; trip++)
        in_loop += hy_warp_sum(1);
    vstore3((ulong3)(side, in_loop, hy_warp_tally(true)), i, out);
}

KERNEL void warps(global T *out, uint row_length, global const T *values, global const uint *choices,
                  global const uchar *active)
{
    size_t i = place(row_length);
    T x = values[i];
    out += 12 * i;
    if (active[i]) {
        *out++ = hy_shuffle_idx(x, choices[i]);
        *out++ = hy_shuffle_up(x, choices[i]);
        *out++ = hy_shuffle_down(x, choices[i]);
        *out++ = hy_shuffle_xor(x, choices[i]);
        *out++ = hy_shuffle_down(x, 3);
        *out++ = hy_warp_broadcast(x);
        *out++ = hy_warp_sum(x);
        *out++ = hy_warp_min(x);
        *out++ = hy_warp_max(x);
        *out++ = hy_warp_prefix_sum(x);
        *out++ = hy_warp_exclusive_prefix_sum(x);
    } else {
        out += 11;
    }
    *out = hy_warp_max(x); /* the lanes have met again */
}

static void block_operations(global T *out, T x, uint source)
{
    *out++ = hy_block_sum(x);
    *out++ = hy_block_broadcast(x, source);
    *out++ = hy_block_min(x);
    *out++ = hy_block_prefix_sum(x);
    *out++ = hy_block_exclusive_prefix_sum(x);
    *out++ = hy_block_max(x);
}

/* Round r works on the values plus r, and broadcasts from thread 20 r. */
KERNEL void blocks(global T *out, uint row_length, global const T *values, uint rounds)
{
    size_t i = place(row_length);
    for (uint r = 0; r < rounds; r++)
        block_operations(out + 6 * (i * rounds + r), values[i] + r, 20 * r);
}

/* Each thread takes a value from across its warp, then from across its block. */
KERNEL void barriers(global T *out, uint row_length, global const T *values)
{
    local T own[128];
    size_t i = place(row_length);
    uint last = hy_block_size() - 1;
    own[hy_thread_id()] = values[i];
    hy_warp_barrier();
    out[3 * i] = own[min(hy_thread_id() ^ (hy_warp_size() - 1), last)];
    out[3 * i + 1] = hy_block_sum(values[i]); /* it leaves the kernel's own local memory alone */
    hy_barrier();
    out[3 * i + 2] = own[last - hy_thread_id()];
}
