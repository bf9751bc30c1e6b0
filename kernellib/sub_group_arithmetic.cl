/* OpenCL's sub-group reductions and scans. A warp operation is among the active lanes, so the uniform
 * functions and the non-uniform ones are the same. */
#include "collective.h"

#define REDUCE_AND_SCAN(prefix, T, Whole, name, operation)                                         \
    BUILTIN T prefix##_reduce_##name(T value)                                                      \
    {                                                                                              \
        return (T)hy_warp_reduce(operation, (Whole)value, MAX_WARP_SIZE);                          \
    }                                                                                              \
    BUILTIN T prefix##_scan_inclusive_##name(T value)                                              \
    {                                                                                              \
        return (T)hy_warp_scan(operation, (Whole)value);                                           \
    }                                                                                              \
    BUILTIN T prefix##_scan_exclusive_##name(T value)                                              \
    {                                                                                              \
        return (T)hy_warp_exclusive_scan(operation, (Whole)value, (Whole)identity_##T(operation)); \
    }

#define NON_UNIFORM(T, Whole, name, operation)                         \
    REDUCE_AND_SCAN(sub_group_non_uniform, T, Whole, name, operation)  \
    BUILTIN T sub_group_clustered_reduce_##name(T value, uint cluster) \
    {                                                                  \
        return (T)hy_warp_reduce(operation, (Whole)value, cluster);    \
    }

#define ARITHMETIC(T, Bits, Whole, ...)            \
    REDUCE_AND_SCAN(sub_group, T, Whole, add, ADD) \
    REDUCE_AND_SCAN(sub_group, T, Whole, min, MIN) \
    REDUCE_AND_SCAN(sub_group, T, Whole, max, MAX) \
    NON_UNIFORM(T, Whole, add, ADD)                \
    NON_UNIFORM(T, Whole, mul, MUL)                \
    NON_UNIFORM(T, Whole, min, MIN)                \
    NON_UNIFORM(T, Whole, max, MAX)

#define BITWISE(T, Bits, Whole, ...) \
    NON_UNIFORM(T, Whole, and, AND)  \
    NON_UNIFORM(T, Whole, or, OR)    \
    NON_UNIFORM(T, Whole, xor, XOR)

#define ON_PREDICATE(prefix, name)                         \
    BUILTIN int prefix##_logical_##name(int predicate)     \
    {                                                      \
        return prefix##_##name((int)(predicate != 0)) & 1; \
    }

#define LOGICAL(name)                                                                  \
    ON_PREDICATE(sub_group_non_uniform_reduce, name)                                   \
    ON_PREDICATE(sub_group_non_uniform_scan_inclusive, name)                           \
    ON_PREDICATE(sub_group_non_uniform_scan_exclusive, name)                           \
    BUILTIN int sub_group_clustered_reduce_logical_##name(int predicate, uint cluster) \
    {                                                                                  \
        return sub_group_clustered_reduce_##name((int)(predicate != 0), cluster);      \
    }

FOR_SCALAR_TYPES(ARITHMETIC)
FOR_WHOLE_INTEGERS(BITWISE)
FOR_NARROW_INTEGERS(BITWISE)
LOGICAL(and)
LOGICAL(or)
LOGICAL(xor)
