#include "expect.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half_arithmetic(global int *out)
{
    half4 a = HIDE(half4, (half4)(1, 2048, HALF_MAX, 0x1p-24h)), b = HIDE(half4, (half4)(3, 1, 32, 0.5h));

    EXPECT_BITS(short4, a + b, (half4)(4, 2048, INFINITY, 0.5h));
    EXPECT_BITS(short4, a - b, (half4)(-2, 2047, 65472, -0.5h));
    EXPECT_BITS(short4, a * b, (half4)(3, 2048, INFINITY, 0));
    EXPECT_BITS(short4, a / -b, (half4)(-0x1.554p-2h, -2048, -2047, -0x1p-23h));
    EXPECT_BITS(short4, a < b, (short4)(-1, 0, 0, -1));
    EXPECT_BITS(short4, a > b ? a : b, (half4)(3, 2048, HALF_MAX, 0.5h));
    EXPECT(as_uint(a.xy) == 0x68003c00 && as_half2(HIDE(uint, 0x40003c00)).y == 2);

    half sum = 0;
    for (int i = 0; i < HIDE(int, 3000); i++)
        sum += a.x;
    EXPECT(sum == 2048);
}

kernel void half_conversions(global int *out)
{
    half2 h = HIDE(half2, (half2)(-2.5h, 300));
    int4 i = HIDE(int4, (int4)(2049, -2049, 70000, 7));

    EXPECT((int)h.x == -2 && (ulong)h.y == 300 && (double)h.x == -2.5);
    EXPECT_BITS(char2, convert_char2_sat_rtn(h), (char2)(-3, 127));
    EXPECT_BITS(long2, convert_ulong2_sat_rtp(h), (long2)(0, 300));
    EXPECT_BITS(short4, convert_half4(i), (half4)(2048, -2048, INFINITY, 7));
    EXPECT_BITS(short4, convert_half4_rtz(i), (half4)(2048, -2048, HALF_MAX, 7));
    EXPECT_BITS(short4, convert_half4_rtp(i), (half4)(2050, -2048, INFINITY, 7));
    EXPECT_BITS(short4, convert_half4_rtn(convert_long4(i)), (half4)(2048, -2050, HALF_MAX, 7));
    EXPECT(convert_half_rtp(HIDE(ushort, 2049)) == 2050 && convert_half_rtz(HIDE(short, -2051)) == -2050);
    EXPECT(convert_half_rtp(HIDE(float, 1e-30f)) == 0x1p-24h);
    EXPECT((half)HIDE(double, 2049 + 0x1p-30) == 2050); /* through float it would be 2048 */
}

kernel void half_relations(global int *out)
{
    half4 x = HIDE(half4, (half4)(-0.0h, 0x1p-15h, -INFINITY, NAN)), y = HIDE(half4, (half4)(0, 1, 2, 3));

    EXPECT_BITS(short4, isequal(x, y), (short4)(-1, 0, 0, 0));
    EXPECT_BITS(short4, islessgreater(x, y), (short4)(0, -1, -1, 0));
    EXPECT_BITS(short4, isunordered(x, y), (short4)(0, 0, 0, -1));
    EXPECT_BITS(short4, isfinite(x), (short4)(-1, -1, 0, 0));
    EXPECT_BITS(short4, isinf(x), (short4)(0, 0, -1, 0));
    EXPECT(!any(isnormal(x)) && isnormal(y.y) == 1 && isnan(x.w) == 1 && signbit(x.x) == 1);
    EXPECT(isnan(nan(HIDE(ushort, 0))) && signbit(x.xy).x == -1);
    EXPECT_BITS(short4, select(y, y.wzyx, HIDE(short4, (short4)(-1, 1, 0, -2))), (half4)(3, 1, 2, 0));
    EXPECT(select(y.y, y.z, HIDE(ushort, 1)) == 2 && bitselect(y.w, x.z, x.x) == -3);
    EXPECT_BITS(short2, shuffle2(x, y, HIDE(ushort2, (ushort2)(7, 9))), (half2)(3, 0x1p-15h));
}

kernel void half_geometry(global int *out)
{
    half3 p = HIDE(half3, (half3)(3000, 4000, 0)), q = HIDE(half3, (half3)(1, 2, 3));

    EXPECT(length(p) == 5000 && distance(p.xy, -p.xy) == 10000 && dot(p, q) == 11000);
    EXPECT(all(normalize(p) == (half3)(0.6h, 0.8h, 0)));
    EXPECT(all(cross(p, q) == (half3)(12000, -9000, 2000)));
    EXPECT(all(clamp(q, 1.5h, 2.5h) == (half3)(1.5h, 2, 2.5h)));
    EXPECT(all(mix(q, q * 3.0h, 0.5h) == q + q) && all(step(2.0h, q) == (half3)(0, 1, 1)));
    EXPECT(all(smoothstep(1.0h, 3.0h, q) == (half3)(0, 0.5h, 1)) && sign(-p.x) == -1);
}

kernel void half_memory(global int *out, global half *g, local half *l)
{
    half own[8] = {0};

    vstore4(HIDE(half4, (half4)(1, 2, 3, 4)), 0, g + 1);
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t event = async_work_group_strided_copy(l, g + 2, 2, 2, 0);
    wait_group_events(1, &event);
    vstore3(vload3(0, g + 2), HIDE(int, 1), own);
    EXPECT(l[0] == 2 && l[1] == 4 && own[2] == 0 && own[3] == 2 && own[5] == 4 && own[6] == 0);
}
