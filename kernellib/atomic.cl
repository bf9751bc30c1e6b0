/* OpenCL 1.x atomics, which order nothing but themselves. */
#include "kernellib.h"

#define UPDATE(name, builtin, space, T)                        \
    BUILTIN T name(volatile space T *p, T value)               \
    {                                                          \
        return builtin((space T *)p, value, __ATOMIC_RELAXED); \
    }

#define ATOMICS(prefix, space, T)                                                            \
    UPDATE(prefix##_add, __atomic_fetch_add, space, T)                                       \
    UPDATE(prefix##_sub, __atomic_fetch_sub, space, T)                                       \
    UPDATE(prefix##_and, __atomic_fetch_and, space, T)                                       \
    UPDATE(prefix##_or, __atomic_fetch_or, space, T)                                         \
    UPDATE(prefix##_xor, __atomic_fetch_xor, space, T)                                       \
    UPDATE(prefix##_min, __atomic_fetch_min, space, T)                                       \
    UPDATE(prefix##_max, __atomic_fetch_max, space, T)                                       \
    UPDATE(prefix##_xchg, __atomic_exchange_n, space, T)                                     \
    BUILTIN T prefix##_inc(volatile space T *p)                                              \
    {                                                                                        \
        return prefix##_add(p, (T)1);                                                        \
    }                                                                                        \
    BUILTIN T prefix##_dec(volatile space T *p)                                              \
    {                                                                                        \
        return prefix##_sub(p, (T)1);                                                        \
    }                                                                                        \
    BUILTIN T prefix##_cmpxchg(volatile space T *p, T expected, T value)                     \
    {                                                                                        \
        __atomic_compare_exchange_n((space T *)p, &expected, value, false, __ATOMIC_RELAXED, \
                                    __ATOMIC_RELAXED);                                       \
        return expected;                                                                     \
    }

#define ATOMICS_IN(space)                                                       \
    ATOMICS(atomic, space, int)                                                 \
    ATOMICS(atomic, space, uint)                                                \
    ATOMICS(atom, space, int)                                                   \
    ATOMICS(atom, space, uint)                                                  \
    ATOMICS(atom, space, long)                                                  \
    ATOMICS(atom, space, ulong)                                                 \
    BUILTIN float atomic_xchg(volatile space float *p, float value)             \
    {                                                                           \
        return as_float(atomic_xchg((volatile space uint *)p, as_uint(value))); \
    }

ATOMICS_IN(global)
ATOMICS_IN(local)
ATOMICS_IN(private) /* for generic pointers, which C++ may pass */
