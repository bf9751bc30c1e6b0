/* The warp operations of <halyard/kernel.h>.
 *
 * A whole warp reduces or scans in log2(size) shuffles. That pattern passes values through every lane, so
 * a warp with idle lanes visits its active ones in turn instead.
 */
#include "collective.h"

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
    return lanes == first_lanes(wave_size());
}

/* Only the finalizer knows the warp's size. It drops the steps that are too long. */
#define FOR_EACH_DISTANCE(distance)                                     \
    _Pragma("unroll") for (uint distance = 1; distance < MAX_WARP_SIZE; \
                           distance *= 2) if (distance < wave_size())

#define SHUFFLES(T, Bits, ...)                                                                     \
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

#define CORE(T, ...)                                                                                         \
    /* Combines the active lanes from `begin` up to before `end`. If there is none, gives `result`. */       \
    HELPER T visit_lanes(enum hy_operation operation, T value, ulong active, uint begin, uint end, T result) \
    {                                                                                                        \
        bool is_first = true;                                                                                \
        _Pragma("nounroll") do                                                                               \
        {                                                                                                    \
            uint lane = first_of(active);                                                                    \
            T next = read_active_lane(value, lane);                                                          \
            if (begin <= lane && lane < end) {                                                               \
                result = is_first ? next : combine(operation, result, next);                                 \
                is_first = false;                                                                            \
            }                                                                                                \
        }                                                                                                    \
        while (active &= active - 1)                                                                         \
            ;                                                                                                \
        return result;                                                                                       \
    }                                                                                                        \
    HELPER T scan_whole_warp(enum hy_operation operation, T value)                                           \
    {                                                                                                        \
        FOR_EACH_DISTANCE(distance)                                                                          \
        {                                                                                                    \
            T both = combine(operation, hy_shuffle_up(value, distance), value);                              \
            value = lane_id() >= distance ? both : value;                                                    \
        }                                                                                                    \
        return value;                                                                                        \
    }                                                                                                        \
    BUILTIN T hy_warp_reduce(enum hy_operation operation, T value, uint cluster)                             \
    {                                                                                                        \
        ulong active = hy_warp_ballot(true);                                                                 \
        uint begin = cluster < MAX_WARP_SIZE ? lane_id() & -cluster : 0;                                     \
        if (!is_whole(active))                                                                               \
            return visit_lanes(operation, value, active, begin, begin + cluster, (T)0);                      \
        FOR_EACH_DISTANCE(distance)                                                                          \
        {                                                                                                    \
            T both = combine(operation, value, hy_shuffle_xor(value, distance));                             \
            value = distance < cluster ? both : value;                                                       \
        }                                                                                                    \
        return value;                                                                                        \
    }                                                                                                        \
    BUILTIN T hy_warp_scan(enum hy_operation operation, T value)                                             \
    {                                                                                                        \
        ulong active = hy_warp_ballot(true);                                                                 \
        if (!is_whole(active))                                                                               \
            return visit_lanes(operation, value, active, 0, lane_id() + 1, (T)0);                            \
        return scan_whole_warp(operation, value);                                                            \
    }                                                                                                        \
    BUILTIN T hy_warp_exclusive_scan(enum hy_operation operation, T value, T first)                          \
    {                                                                                                        \
        ulong active = hy_warp_ballot(true);                                                                 \
        if (!is_whole(active))                                                                               \
            return visit_lanes(operation, value, active, 0, lane_id(), first);                               \
        return read_lane(scan_whole_warp(operation, value), lane_id() - 1, first, lane_id() == 0);           \
    }

/* clang-format off */
#define OPERATIONS(T, ...) \
    BUILTIN T hy_warp_sum(T value) { return hy_warp_reduce(ADD, value, MAX_WARP_SIZE); } \
    BUILTIN T hy_warp_min(T value) { return hy_warp_reduce(MIN, value, MAX_WARP_SIZE); } \
    BUILTIN T hy_warp_max(T value) { return hy_warp_reduce(MAX, value, MAX_WARP_SIZE); } \
    BUILTIN T hy_warp_prefix_sum(T value) { return hy_warp_scan(ADD, value); } \
    BUILTIN T hy_warp_exclusive_prefix_sum(T value) { return hy_warp_exclusive_scan(ADD, value, (T)0); }
/* clang-format on */

FOR_WHOLE_TYPES(SHUFFLES)
FOR_WHOLE_TYPES(CORE)
FOR_WHOLE_TYPES(OPERATIONS)
