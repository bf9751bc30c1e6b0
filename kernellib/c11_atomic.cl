/* The atomics of OpenCL C 2.0. Language: CL2.0
 *
 * With the generic address space, clang declares these for generic pointers alone. The scope is ignored:
 * the compiler gives a volatile atomic the widest one, which is right for every other. */
#include "kernellib.h"

/* clang-format off */
#define UNPACK(...) __VA_ARGS__
#define ANY_SCOPE memory_scope scope __attribute__((unused))

/* The three forms of an operation: with an order and a scope, with an order, and with neither. */
#define FORMS(Result, name, parameters, body) \
    BUILTIN Result name##_explicit(UNPACK parameters, memory_order order, ANY_SCOPE) { body; } \
    BUILTIN Result name##_explicit(UNPACK parameters, memory_order order) { body; } \
    BUILTIN Result name(UNPACK parameters) { const memory_order order = memory_order_seq_cst; body; }

/* HSAIL has one order for both outcomes. */
#define COMPARE_EXCHANGE(name, T, Bits) \
    BUILTIN bool name##_explicit(volatile atomic_##T *p, T *expected, T value, memory_order success, \
                                 memory_order failure) \
    { \
        if (success == memory_order_relaxed && failure == memory_order_relaxed) \
            return SWAP_IF_EQUAL(Bits, __ATOMIC_RELAXED); \
        return SWAP_IF_EQUAL(Bits, __ATOMIC_SEQ_CST); \
    } \
    BUILTIN bool name##_explicit(volatile atomic_##T *p, T *expected, T value, memory_order success, \
                                 memory_order failure, ANY_SCOPE) \
    { return name##_explicit(p, expected, value, success, failure); } \
    BUILTIN bool name(volatile atomic_##T *p, T *expected, T value) \
    { return name##_explicit(p, expected, value, memory_order_seq_cst, memory_order_seq_cst); }
#define SWAP_IF_EQUAL(Bits, order) \
    __atomic_compare_exchange_n((volatile Bits *)p, (Bits *)expected, as_##Bits(value), false, order, order)

#define MOVES(T, Bits) \
    BUILTIN void atomic_init(volatile atomic_##T *p, T value) { *(T *)p = value; } \
    FORMS(T, atomic_load, (volatile atomic_##T *p), \
          return as_##T(__atomic_load_n((volatile Bits *)p, order))) \
    FORMS(void, atomic_store, (volatile atomic_##T *p, T value), \
          __atomic_store_n((volatile Bits *)p, as_##Bits(value), order)) \
    FORMS(T, atomic_exchange, (volatile atomic_##T *p, T value), \
          return as_##T(__atomic_exchange_n((volatile Bits *)p, as_##Bits(value), order))) \
    COMPARE_EXCHANGE(atomic_compare_exchange_strong, T, Bits) \
    COMPARE_EXCHANGE(atomic_compare_exchange_weak, T, Bits)

#define UPDATE(key, T, Operand) \
    FORMS(T, atomic_fetch_##key, (volatile atomic_##T *p, Operand value), \
          return __atomic_fetch_##key((volatile T *)p, (T)value, order))

#define UPDATES(T, Operand) \
    UPDATE(add, T, Operand) UPDATE(sub, T, Operand) UPDATE(and, T, Operand) UPDATE(or, T, Operand) \
    UPDATE(xor, T, Operand) UPDATE(min, T, Operand) UPDATE(max, T, Operand)
#define INTEGER(T) MOVES(T, T) UPDATES(T, T)

INTEGER(int) INTEGER(uint) INTEGER(long) INTEGER(ulong)
MOVES(float, uint) MOVES(double, ulong)

/* atomic_intptr_t and atomic_uintptr_t also take an operand of the other sign. */
UPDATES(ulong, long) UPDATES(long, ulong)

FORMS(bool, atomic_flag_test_and_set, (volatile atomic_flag *p),
      return __atomic_exchange_n((volatile int *)p, 1, order) != 0)
FORMS(void, atomic_flag_clear, (volatile atomic_flag *p), __atomic_store_n((volatile int *)p, 0, order))
    /* clang-format on */

    void fence_group(void) INSTRUCTION("memfence_scar_wg");
void fence_agent(void) INSTRUCTION("memfence_scar_agent");
void fence_system(void) INSTRUCTION("memfence_scar_system");

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope)
{
    if (order == memory_order_relaxed)
        return;
    if (flags != CLK_LOCAL_MEM_FENCE && scope == memory_scope_all_svm_devices)
        fence_system();
    else if (flags != CLK_LOCAL_MEM_FENCE && scope == memory_scope_device)
        fence_agent();
    else
        fence_group();
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags)
{
    barrier(flags);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    bool is_wider = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
    if (is_wider)
        atomic_work_item_fence(flags, memory_order_release, scope);
    barrier(flags);
    if (is_wider)
        atomic_work_item_fence(flags, memory_order_acquire, scope);
}
