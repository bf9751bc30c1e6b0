/* Build with -cl-std=CL3.0 */
#include "expect.h"

#define MOVES(T, p)                                                                                   \
    atomic_init(p, (T)3);                                                                             \
    EXPECT(atomic_exchange(p, (T)5) == 3 && atomic_load_explicit(p, memory_order_acquire) == 5);      \
    atomic_store_explicit(p, (T)6, HIDE(memory_order, memory_order_release), memory_scope_device);    \
    T expected = 7;                                                                                   \
    EXPECT(!atomic_compare_exchange_strong(p, &expected, (T)8) && expected == 6);                     \
    EXPECT(atomic_compare_exchange_weak_explicit(p, &expected, (T)12, memory_order_relaxed,           \
                                                 memory_order_relaxed, memory_scope_work_group));     \
    EXPECT(atomic_load(p) == 12)

#define UPDATES(T, p)                                                                                 \
    EXPECT(atomic_fetch_add(p, (T)3) == 12 && atomic_fetch_sub(p, (T)1) == 15);                       \
    EXPECT(atomic_fetch_and_explicit(p, (T)7, memory_order_relaxed) == 14);                           \
    EXPECT(atomic_fetch_or_explicit(p, (T)3, memory_order_acq_rel, memory_scope_all_devices) == 6);   \
    EXPECT(atomic_fetch_xor(p, (T)2) == 7 && atomic_fetch_max(p, (T)-1) == 5);                        \
    EXPECT(atomic_fetch_min(p, (T)2) == max((T)-1, (T)5) && atomic_load(p) == 2)

#define FLOATING(T, p) { MOVES(T, ((atomic_##T *)p)); }
#define INTEGER(T, p) { MOVES(T, ((atomic_##T *)p)); UPDATES(T, ((atomic_##T *)p)); }

kernel void atomics(global int *out, global char *g, local char *l)
{
    char *places[] = {g, l};

    INTEGER(int, g) INTEGER(ulong, g) INTEGER(uint, l) INTEGER(long, l) FLOATING(float, l) FLOATING(double, g)
    for (int i = HIDE(int, 0); i < 2; i++) {
        atomic_flag *flag = (atomic_flag *)places[i];
        INTEGER(long, places[i])
        atomic_flag_clear(flag);
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
        EXPECT(!atomic_flag_test_and_set(flag) && atomic_flag_test_and_set(flag));
        work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    }
}

global int counter = 4, table[100];
global int *global pointer = &table[3];

kernel void program_scope_variables(global int *out)
{
    static global long calls = 9;
    *pointer = counter++;
    EXPECT(table[HIDE(int, 3)] == 4 && table[HIDE(int, 99)] == 0 && counter == 5 && calls++ == 9);
}

kernel void small_additions(global int *out)
{
    EXPECT(__OPENCL_VERSION__ == 300 && __OPENCL_C_VERSION__ == 300 && __opencl_c_generic_address_space);
    EXPECT(ctz(HIDE(char, 0)) == 8 && ctz(HIDE(char, -128)) == 7 && ctz(HIDE(ulong, 1UL << 40)) == 40);
    EXPECT(all(ctz(HIDE(int3, (int3)(0, 1, 12))) == (int3)(32, 0, 2)));
    EXPECT(get_enqueued_local_size(3) == 1 && get_global_linear_id() == 0 && get_local_linear_id() == 0);
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half_through_generic_pointers(global int *out)
{
    half stored[4];
    half2 whole;
    generic half *p = stored;

    vstore2(fract(HIDE(half2, (half2)(1.5h, -0.25h)), (generic half2 *)&whole), 0, p);
    vstore_half2_rtp(HIDE(float2, (float2)(2049, 7)), 1, p);
    EXPECT(all(vload4(0, p) == (half4)(0.5h, 0.75h, 2050, 7)) && vload_half(3, p) == 7 && whole.y == -1);
}
