/* OpenCL's sub-group queries, barriers, votes and shuffles. Language: CL2.0
 *
 * A sub-group is a warp. */
#include "collective.h"

BUILTIN uint get_max_sub_group_size(void)
{
    return hy_warp_size();
}

BUILTIN uint get_sub_group_size(void)
{
    return min(hy_warp_size(), hy_block_size() - hy_warp_id() * hy_warp_size());
}

BUILTIN uint get_num_sub_groups(void)
{
    return hy_warp_count();
}

BUILTIN uint get_enqueued_num_sub_groups(void)
{
    return warps_for(
        (uint)(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2)));
}

BUILTIN uint get_sub_group_id(void)
{
    return hy_warp_id();
}

BUILTIN uint get_sub_group_local_id(void)
{
    return hy_lane_id();
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags __attribute__((unused)))
{
    hy_warp_barrier();
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    atomic_work_item_fence(flags, memory_order_release, scope);
    hy_warp_barrier();
    atomic_work_item_fence(flags, memory_order_acquire, scope);
}

#define VOTE(name, vote)            \
    BUILTIN int name(int predicate) \
    {                               \
        return vote(predicate);     \
    }

VOTE(sub_group_all, hy_warp_all)
VOTE(sub_group_any, hy_warp_any)
VOTE(sub_group_non_uniform_all, hy_warp_all)
VOTE(sub_group_non_uniform_any, hy_warp_any)

BUILTIN int sub_group_elect(void)
{
    return hy_lane_id() == first_of(hy_warp_ballot(true));
}

/* A ballot has 128 bits, and no warp needs more than the first 64. */
static uint4 as_ballot(ulong lanes)
{
    return (uint4)((uint)lanes, (uint)(lanes >> 32), 0, 0);
}

/* Even in a partial warp, the bits of a whole one count. */
static ulong lanes_of(uint4 ballot)
{
    return upsample(ballot.y, ballot.x) & first_lanes(hy_warp_size());
}

static ulong own_lane(void)
{
    return 1UL << hy_lane_id();
}

static ulong earlier_lanes(void)
{
    return own_lane() - 1;
}

static ulong later_lanes(void)
{
    return first_lanes(hy_warp_size()) & ~(earlier_lanes() | own_lane());
}

#define MASK(relation, lanes)                           \
    BUILTIN uint4 get_sub_group_##relation##_mask(void) \
    {                                                   \
        return as_ballot(lanes);                        \
    }

MASK(eq, own_lane())
MASK(lt, earlier_lanes())
MASK(le, earlier_lanes() | own_lane())
MASK(gt, later_lanes())
MASK(ge, later_lanes() | own_lane())

BUILTIN uint4 sub_group_ballot(int predicate)
{
    return as_ballot(hy_warp_ballot(predicate));
}

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index)
{
    uint2 words = index & 64 ? ballot.hi : ballot.lo;
    return (index & 32 ? words.y : words.x) >> index & 1;
}

BUILTIN int sub_group_inverse_ballot(uint4 ballot)
{
    return sub_group_ballot_bit_extract(ballot.xyxy, hy_lane_id());
}

BUILTIN uint sub_group_ballot_bit_count(uint4 ballot)
{
    return (uint)popcount(lanes_of(ballot));
}

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot)
{
    return sub_group_ballot_bit_count(ballot & get_sub_group_le_mask());
}

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot)
{
    return sub_group_ballot_bit_count(ballot & get_sub_group_lt_mask());
}

BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot)
{
    return lanes_of(ballot) ? first_of(lanes_of(ballot)) : UINT_MAX;
}

BUILTIN uint sub_group_ballot_find_msb(uint4 ballot)
{
    return MAX_WARP_SIZE - 1 - (uint)clz(lanes_of(ballot));
}

#define SHUFFLE(T, Bits, name, shuffle)                \
    BUILTIN T name(T value, uint operand)              \
    {                                                  \
        return MOVE(T, Bits, shuffle, value, operand); \
    }

#define SPLIT_BROADCAST(n, a, b, na, nb, name, T)        \
    BUILTIN T##n name(T##n v, uint lane)                 \
    {                                                    \
        return (T##n)(name(v.a, lane), name(v.b, lane)); \
    }

#define BROADCAST(T, Bits, name) SHUFFLE(T, Bits, name, hy_shuffle_idx) FOR_SPLITS(SPLIT_BROADCAST, name, T)

#define MOVES(T, Bits, ...)                                                                       \
    BROADCAST(T, Bits, sub_group_broadcast)                                                       \
    BROADCAST(T, Bits, sub_group_non_uniform_broadcast)                                           \
    SHUFFLE(T, Bits, sub_group_shuffle, hy_shuffle_idx)                                           \
    SHUFFLE(T, Bits, sub_group_shuffle_xor, hy_shuffle_xor)                                       \
    SHUFFLE(T, Bits, sub_group_shuffle_up, hy_shuffle_up)                                         \
    SHUFFLE(T, Bits, sub_group_shuffle_down, hy_shuffle_down)                                     \
    BUILTIN T sub_group_broadcast_first(T value)                                                  \
    {                                                                                             \
        return MOVE(T, Bits, hy_warp_broadcast, value);                                           \
    }                                                                                             \
    BUILTIN T sub_group_clustered_rotate(T value, int distance, uint cluster)                     \
    {                                                                                             \
        uint lane = hy_lane_id();                                                                 \
        return sub_group_shuffle(value, (lane & -cluster) | ((lane + distance) & (cluster - 1))); \
    }                                                                                             \
    BUILTIN T sub_group_rotate(T value, int distance)                                             \
    {                                                                                             \
        return sub_group_clustered_rotate(value, distance, hy_warp_size());                       \
    }                                                                                             \
    BUILTIN int sub_group_non_uniform_all_equal(T value)                                          \
    {                                                                                             \
        return hy_warp_all(value == sub_group_broadcast_first(value));                            \
    }

FOR_SCALAR_TYPES(MOVES)
