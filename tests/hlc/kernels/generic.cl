/* Build with -cl-std=CL2.0 */
#include "expect.h"

static int bump(int *p)
{
    return p ? ++*p : -1;
}

kernel void generic_pointers(global int *out, global char *g, local char *l)
{
    int own = 10;
    int *places[] = {(global int *)g, (local int *)l, &own, 0};

    *(local int *)l = 5;
    EXPECT(bump((global int *)g) == 1 && bump((local int *)l) == 6 && bump(&own) == 11);
    EXPECT(bump(places[HIDE(int, 0)]) == 2 && bump(places[HIDE(int, 1)]) == 7);
    EXPECT(bump(places[HIDE(int, 2)]) == 12 && bump(places[HIDE(int, 3)]) == -1);
    EXPECT(bump(HIDE(int, 1) ? &own : (int *)(local int *)l) == 13);
}

kernel void narrowing(global int *out, global char *g, local char *l)
{
    char own = 0;
    char *places[] = {g, l, &own};
    char *in_global = places[HIDE(int, 0)], *in_local = places[HIDE(int, 1)], *in_private = places[HIDE(int, 2)];

    EXPECT(to_global(in_global) == g && !to_local(in_global) && !to_private(in_global));
    EXPECT(!to_global(in_local) && to_local(in_local) == l && !to_private(in_local));
    EXPECT(!to_global(in_private) && !to_local(in_private) && to_private(in_private) == &own);
    EXPECT(to_local((char *)l) == l && !to_global((char *)l) && !to_local(&own));
    EXPECT(get_fence(in_local) == CLK_LOCAL_MEM_FENCE && get_fence(in_global) == CLK_GLOBAL_MEM_FENCE);
}

kernel void generic_builtins(global int *out, global char *g, local char *l)
{
    float own[4];
    float *places[] = {(global float *)g, (local float *)l, own};

    for (int i = HIDE(int, 0); i < 3; i++) {
        float *p = places[i];
        vstore4((float4)(1, 2, 3, 4), 0, p);
        EXPECT(all(vload2(1, p) == (float2)(3, 4)));
        EXPECT(fract(HIDE(float, 2.25f), p) == 0.25f && *p == 2);
        EXPECT(sincos(HIDE(float, 0), p) == 0 && *p == 1);
        EXPECT(frexp(HIDE(float, 8), (int *)p) == 0.5f && *(int *)p == 4);
        vstore_half(1.5f, 1, (half *)p);
        EXPECT(vload_half(1, (half *)p) == 1.5f);
    }
}

static __attribute__((overloadable)) int space_of(private int *p)
{
    return 1;
}

static __attribute__((overloadable)) int space_of(int *p)
{
    return 2;
}

kernel void overloads_on_spaces(global int *out)
{
    int own;
    EXPECT(space_of(&own) == 1 && space_of(out) == 2);
}
