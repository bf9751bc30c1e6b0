/* The warp operations of <halyard/kernel.h>.
 *
 * A whole warp reduces or scans in log2(size) shuffles. That pattern passes values through every lane, so
 * a warp with idle lanes visits its active ones in turn instead.
 */
#include "collective.h"

enum { MAX_WARP_SIZE = 64 };

uint lane_id(void) PURE_INSTRUCTION("laneid_u32");
uint wave_size(void) PURE_INSTRUCTION("mov_u32:WAVESIZE");

/* These depend on who else is active, so they are not pure: LLVM must neither move nor merge them. */
ulong4 lane_mask(bool condition) INSTRUCTION("activelanemask_v4_b64_b1");
uint lane_count(bool condition) INSTRUCTION("activelanecount_u32_b1");
uint permute_uint(uint value, uint lane, uint own, bool keeps_own) INSTRUCTION("activelanepermute_b32");
ulong permute_ulong(ulong value, uint lane, ulong own, bool keeps_own) INSTRUCTION("activelanepermute_b64");
void release_to_wave(void) INSTRUCTION("memfence_screl_wave");
void acquire_from_wave(void) INSTRUCTION("memfence_scacq_wave");
void wait_for_wave(void) INSTRUCTION("wavebarrier");

uint hy_lane_id(void)
{
    return lane_id();
}

uint hy_warp_size(void)
{
    return wave_size();
}

void hy_warp_barrier(void)
{
    release_to_wave();
    wait_for_wave();
    acquire_from_wave();
}

ulong hy_warp_ballot(bool condition)
{
    return lane_mask(condition).x;
}

uint hy_warp_tally(bool condition)
{
    return lane_count(condition);
}

bool hy_warp_any(bool condition)
{
    return hy_warp_ballot(condition) != 0;
}

bool hy_warp_all(bool condition)
{
    return !hy_warp_any(!condition);
}

static bool is_whole(ulong lanes)
{
    return lanes == ULONG_MAX >> (MAX_WARP_SIZE - wave_size());
}

static uint first_of(ulong lanes)
{
    return (uint)__builtin_ctzl(lanes);
}

/* Only the finalizer knows the warp's size. It drops the steps that are too long. */
#define FOR_EACH_DISTANCE(distance)                                     \
    _Pragma("unroll") for (uint distance = 1; distance < MAX_WARP_SIZE; \
                           distance *= 2) if (distance < wave_size())

#define FOR_LANES_AFTER_FIRST(rest, lanes) \
    _Pragma("nounroll") for (ulong rest = (lanes) & ((lanes) - 1); rest; rest &= rest - 1)

#define SHUFFLES(T, Bits, Sum)                                                                     \
    HELPER T read_lane(T value, uint lane, T otherwise, bool is_outside)                           \
    {                                                                                              \
        return as_##T(permute_##Bits(as_##Bits(value), lane, as_##Bits(otherwise), is_outside));   \
    }                                                                                              \
    HELPER T read_active_lane(T value, uint lane)                                                  \
    {                                                                                              \
        return read_lane(value, lane, value, false);                                               \
    }                                                                                              \
    BUILTIN T hy_shuffle_idx(T value, uint lane)                                                   \
    {                                                                                              \
        return read_lane(value, lane, value, lane >= wave_size());                                 \
    }                                                                                              \
    BUILTIN T hy_shuffle_up(T value, uint distance)                                                \
    {                                                                                              \
        return read_lane(value, lane_id() - distance, value, distance > lane_id());                \
    }                                                                                              \
    BUILTIN T hy_shuffle_down(T value, uint distance)                                              \
    {                                                                                              \
        return read_lane(value, lane_id() + distance, value, distance >= wave_size() - lane_id()); \
    }                                                                                              \
    BUILTIN T hy_shuffle_xor(T value, uint mask)                                                   \
    {                                                                                              \
        return read_lane(value, lane_id() ^ mask, value, mask >= wave_size());                     \
    }                                                                                              \
    BUILTIN T hy_warp_broadcast(T value)                                                           \
    {                                                                                              \
        return read_active_lane(value, first_of(hy_warp_ballot(true)));                            \
    }

#define REDUCTION(T, name)                                                        \
    BUILTIN T hy_warp_##name(T value)                                             \
    {                                                                             \
        ulong active = hy_warp_ballot(true);                                      \
        if (is_whole(active)) {                                                   \
            FOR_EACH_DISTANCE(distance)                                           \
            value = combine_##name(value, hy_shuffle_xor(value, distance));       \
            return value;                                                         \
        }                                                                         \
        T result = read_active_lane(value, first_of(active));                     \
        FOR_LANES_AFTER_FIRST(rest, active)                                       \
        result = combine_##name(result, read_active_lane(value, first_of(rest))); \
        return result;                                                            \
    }

#define REDUCTIONS(T, Bits, Sum) REDUCTION(T, sum) REDUCTION(T, min) REDUCTION(T, max)

#define SCANS(T, Bits, Sum)                                                                               \
    HELPER T scan(T value, bool is_inclusive)                                                             \
    {                                                                                                     \
        ulong active = hy_warp_ballot(true);                                                              \
        if (is_whole(active)) {                                                                           \
            FOR_EACH_DISTANCE(distance)                                                                   \
            {                                                                                             \
                T sum = combine_sum(hy_shuffle_up(value, distance), value);                               \
                value = lane_id() >= distance ? sum : value;                                              \
            }                                                                                             \
            return is_inclusive ? value : read_lane(value, lane_id() - 1, (T)0, lane_id() == 0);          \
        }                                                                                                 \
        uint end = lane_id() + is_inclusive;                                                              \
        T first = read_active_lane(value, first_of(active)), result = first_of(active) < end ? first : 0; \
        FOR_LANES_AFTER_FIRST(rest, active)                                                               \
        {                                                                                                 \
            T sum = combine_sum(result, read_active_lane(value, first_of(rest)));                         \
            result = first_of(rest) < end ? sum : result;                                                 \
        }                                                                                                 \
        return result;                                                                                    \
    }                                                                                                     \
    BUILTIN T hy_warp_prefix_sum(T value)                                                                 \
    {                                                                                                     \
        return scan(value, true);                                                                         \
    }                                                                                                     \
    BUILTIN T hy_warp_exclusive_prefix_sum(T value)                                                       \
    {                                                                                                     \
        return scan(value, false);                                                                        \
    }

FOR_COLLECTIVE_TYPES(SHUFFLES)
FOR_COLLECTIVE_TYPES(REDUCTIONS)
FOR_COLLECTIVE_TYPES(SCANS)
