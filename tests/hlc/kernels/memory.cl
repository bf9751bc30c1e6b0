#include "expect.h"

typedef struct {
    char tag;
    short few[3];
    float many[50];
} Record;

typedef struct __attribute__((packed)) {
    char tag;
    long value;
} Packed;

constant int primes[] = {2, 3, 5, 7};
constant Record record = {'r', {1, -2, 3}, {[49] = 0.5f}};
constant char *constant words[] = {"one", "three" + 2, 0};
constant int *constant last_prime = &primes[3];

kernel void constant_tables(global int *out)
{
    int one = HIDE(int, 1);
    EXPECT(primes[one + 1] == 5 && last_prime[-one] == 5);
    EXPECT(record.few[one] == -2 && record.many[48 + one] == 0.5f);
    EXPECT(words[one][0] == 'r' && words[one - 1][2] == 'e' && !words[one + 1]);
}

kernel void struct_copies(global int *out, global char *g, local char *l)
{
    int one = HIDE(int, 1);
    Record blank = {0}, copy = record;

    copy.many[one] = 4;
    blank.few[one] = 9;
    ((global Record *)g)[one] = copy;
    ((local Record *)l)[one] = ((global Record *)g)[HIDE(int, 1)];
    ((local Record *)l)[one + 1] = blank;
    local Record *back = (local Record *)l + HIDE(int, 1);
    EXPECT(back->tag == 'r' && back->many[1] == 4 && back->many[49] == 0.5f);
    EXPECT(back[1].few[1] == 9 && back[1].many[49] == 0);

    ((global Packed *)g)[one] = (Packed){1, -2};
    EXPECT(((volatile global Packed *)g)[HIDE(int, 1)].value == -2 && g[10] == -2);
}

kernel void small_vectors(global int *out, global char *g, local char *l)
{
    int one = HIDE(int, 1);
    char bytes[20] = {0};

    vstore8(HIDE(char8, (char8)(1, 2, 3, 4, -5, 6, 7, 8)), 0, g + one);
    vstore3(vload3(1, g + HIDE(int, 1)), 0, l + one);
    vstore4(vload4(0, g + HIDE(int, 2)), 0, bytes + one);
    EXPECT(l[HIDE(int, 2)] == -5 && bytes[HIDE(int, 4)] == -5 && bytes[HIDE(int, 5)] == 0);

    float4 v = HIDE(float4, (float4)(1, 2, 3, 4));
    v[one] = v[one + 2];
    EXPECT_BITS(int4, v, (float4)(1, 4, 3, 4));

    vstore_half3_rtp(HIDE(float3, (float3)(1.0001f, -1.0001f, 1e-8f)), one, (global half *)g);
    EXPECT_BITS(int3, vload_half3(HIDE(int, 1), (global half *)g), (float3)(0x1.004p0f, -1, 0x1p-24f));
}

/* The first variable of a segment may be at address 0, and still is not null. */
kernel void null_pointers(global int *out)
{
    local int shared[4];
    int own[4] = {1, 2, 3, 4}, one = HIDE(int, 1);
    struct {
        local int *shared;
        int *own;
    } table[3] = {0};

    table[one].shared = shared;
    table[one].own = own;
    EXPECT(table[HIDE(int, 1)].shared && table[HIDE(int, 1)].own[2] == 3);
    EXPECT(!table[HIDE(int, 0)].shared && !table[HIDE(int, 2)].own);
    EXPECT(HIDE(size_t, (size_t)(one ? 0 : shared)) == 0 && HIDE(size_t, (size_t)shared) != 0);
    EXPECT(HIDE(size_t, (size_t)(shared + one)) - HIDE(size_t, (size_t)shared) == 4);
}

kernel void atomics(global int *out, global char *g, local char *l)
{
    global long *wide = (global long *)g;
    local uint *word = (local uint *)l;

    *word = 5;
    EXPECT(atomic_max(word, UINT_MAX) == 5 && atomic_inc(word) == UINT_MAX && atomic_cmpxchg(word, 1, 2) == 0);
    EXPECT(atomic_cmpxchg(word, 0, 2) == 0 && *word == 2);
    EXPECT(atom_min(wide, -1L << 40) == 0 && atom_xchg(wide, 1) == -1L << 40 && *wide == 1);
}

kernel void callee(global int *result, int x)
{
    *result = x;
}

kernel void kernel_calls_kernel(global int *out, global char *g, local char *l)
{
    callee((global int *)g, 3);
    EXPECT(g[HIDE(int, 0)] == 3);
}

constant int four[4] = {1, 2, 3, 4};

/* Unrolling leaves fixed offsets outside the arrays, on paths that are never taken. */
kernel void untaken_paths_leave_their_variables(global int *out)
{
    local int shared[4];
    int own[4], n = HIDE(int, 4), far = 1 << 28, sum = 0;

#pragma unroll
    for (int i = -2; i < 8; i++)
        if ((uint)i < (uint)n)
            shared[i] = own[i] = four[(i + n) % 4];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = -2; i < 8; i++)
        if ((uint)i < (uint)n)
            sum += atomic_inc(&shared[i]) + own[i] + own[(i + n) % 4] + ((constant volatile int *)four)[i];
    if (n + get_local_id(0) > 9)
        sum += *(shared + far);
    EXPECT(sum == 40 && shared[3] == 5);
}
