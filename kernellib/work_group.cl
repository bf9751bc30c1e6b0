/* OpenCL's work-group collective functions, which are the block operations under other names. */
#include "collective.h"

BUILTIN int work_group_all(int predicate)
{
    return hy_block_min((int)(predicate != 0));
}

BUILTIN int work_group_any(int predicate)
{
    return hy_block_max((int)(predicate != 0));
}

#define ARITHMETIC(T, Whole, name, operation)                       \
    BUILTIN T work_group_reduce_##name(T value)                     \
    {                                                               \
        return (T)hy_block_reduce(operation, (Whole)value);         \
    }                                                               \
    BUILTIN T work_group_scan_inclusive_##name(T value)             \
    {                                                               \
        return (T)hy_block_scan(operation, (Whole)value);           \
    }                                                               \
    BUILTIN T work_group_scan_exclusive_##name(T value)             \
    {                                                               \
        return (T)hy_block_exclusive_scan(operation, (Whole)value); \
    }

#define FUNCTIONS(T, Bits, Whole, ...)                                    \
    ARITHMETIC(T, Whole, add, ADD)                                        \
    ARITHMETIC(T, Whole, min, MIN)                                        \
    ARITHMETIC(T, Whole, max, MAX)                                        \
    BUILTIN T work_group_broadcast(T value, size_t x)                     \
    {                                                                     \
        return MOVE(T, Bits, hy_block_broadcast, value, (uint)x);         \
    }                                                                     \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y)           \
    {                                                                     \
        return work_group_broadcast(value, x + get_local_size(0) * y);    \
    }                                                                     \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) \
    {                                                                     \
        return work_group_broadcast(value, x, y + get_local_size(1) * z); \
    }

FOR_WHOLE_TYPES(FUNCTIONS)
FOR_HALF(FUNCTIONS)
