#include "expect.h"

kernel void narrow_arithmetic(global int *out)
{
    char4 a = HIDE(char4, (char4)(-128, 127, -7, 100)), b = HIDE(char4, (char4)(2, -1, 3, 100));
    uchar4 u = as_uchar4(a), v = as_uchar4(b);

    EXPECT_BITS(char4, a + b, (char4)(-126, 126, -4, -56));
    EXPECT_BITS(char4, a / b, (char4)(-64, -127, -2, 1));
    EXPECT_BITS(char4, a % b, (char4)(0, 0, -1, 0));
    EXPECT_BITS(uchar4, u / v, (uchar4)(64, 0, 83, 1));
    EXPECT_BITS(char4, a >> b, (char4)(-32, 0, -1, 6));
    EXPECT_BITS(uchar4, u >> v, (uchar4)(32, 0, 31, 6));
    EXPECT_BITS(char4, a < b, (char4)(-1, 0, -1, 0));
    EXPECT_BITS(char4, u < v, (char4)(0, -1, 0, 0));
    EXPECT_BITS(char4, add_sat(a, b), (char4)(-126, 126, -4, 127));
    EXPECT_BITS(char4, sub_sat(a, b), (char4)(-128, 127, -10, 0));
    EXPECT_BITS(uchar4, add_sat(u, v), (uchar4)(130, 255, 252, 200));
    EXPECT_BITS(uchar4, sub_sat(u, v), (uchar4)(126, 0, 246, 0));
    EXPECT_BITS(uchar4, rotate(u, v), (uchar4)(2, 191, 207, 70));
    EXPECT_BITS(uchar4, clz(v), (uchar4)(6, 0, 6, 1));
    EXPECT_BITS(uchar4, abs(a), (uchar4)(128, 127, 7, 100));
    EXPECT(as_uint(a.wzyx) == 0x807ff964);
    EXPECT(as_short2(a).y == 0x64f9 && any(a) && !all(a));
}

kernel void words_within_longs(global int *out)
{
    long x = HIDE(long, 0x12345678fffffff0), y = HIDE(long, 0x100000003);
    int i = HIDE(int, -5);
    uint u = HIDE(uint, 0xfffffff0);

    EXPECT(HIDE(long, (int)x) == -16);
    EXPECT(HIDE(long, (long)(int)y * 8) == 24);
    EXPECT(HIDE(long, (long)((int)HIDE(long, x) >> 2)) == -4);
    EXPECT(HIDE(long, ((x << 32) + (20L << 32)) >> 32) == 4);
    EXPECT(HIDE(long, (x * (3L << 32)) >> 30) == -192);
    EXPECT(HIDE(ulong, (ulong)(uint)HIDE(long, x) * 16) == 0xfffffff00);
    EXPECT(HIDE(ulong, (ulong)u * u >> 32) == 0xffffffe0);
    EXPECT(HIDE(long, (long)i * INT_MAX >> 33) == -2);
    EXPECT(HIDE(ulong, (ulong)((long)i * 7) >> 32) == 0xffffffff);
    EXPECT(HIDE(long, (long)i * u >> 32) == -5);
    EXPECT((long)i < (long)u && (ulong)i > (ulong)u);
    EXPECT(HIDE(float, (float)(long)u) == 0x1p32f && HIDE(float, (float)(ulong)i) == 0x1p64f);
    EXPECT(HIDE(long, min((long)i, (long)u)) == -5);
}

kernel void overflow(global int *out)
{
    long big = HIDE(long, LONG_MAX - 1), two = HIDE(long, 2);
    uint u = HIDE(uint, 0x80000001), zero = HIDE(uint, 0);

    EXPECT(add_sat(big, two) == LONG_MAX && sub_sat(-big, two * 2) == LONG_MIN && add_sat(big, -two) == big - 2);
    EXPECT(mul_hi(big, -two) == -1 && mul_hi((ulong)-two, (ulong)-two) == ULONG_MAX - 3);
    EXPECT(mad_sat(u, u, 1U) == UINT_MAX && mad_hi(u, 4U, 1U) == 3);
    EXPECT(rotate(u, zero) == u && rotate(u, zero + 33) == 3 && rotate(big, two) == -7);
    EXPECT(clz(zero) == 32 && clz(two) == 62 && popcount(big) == 62);
    EXPECT(mad24(HIDE(int, -3), 5, 1) == -14 && clamp(HIDE(int, 9), -1, 4) == 4);
}

/* LLVM would take the division as proof that the divisor is not zero. */
kernel void test_after_division(global int *out)
{
    int divisor = HIDE(int, 0);
    HIDE(int, 100 / divisor);
    EXPECT(divisor == 0);
}

kernel void conversions(global int *out)
{
    float4 f = HIDE(float4, (float4)(-2.5f, 2.5f, 300.7f, NAN));
    int4 i = HIDE(int4, (int4)(-200, 200, 0x1000001, -0x1000001));

    EXPECT_BITS(uchar4, convert_uchar4_sat(f), (uchar4)(0, 2, 255, 0));
    EXPECT_BITS(short4, convert_short4_sat_rte(f), (short4)(-2, 2, 301, 0));
    EXPECT_BITS(int3, convert_int3_rtn(f.xyz), (int3)(-3, 2, 300));
    EXPECT_BITS(long2, convert_long2_rtp(f.xy), (long2)(-2, 3));
    EXPECT_BITS(char4, convert_char4_sat(i), (char4)(-128, 127, 127, -128));
    EXPECT_BITS(ulong2, convert_ulong2_sat(i.xy), (ulong2)(0, 200));
    EXPECT_BITS(int2, convert_int2_sat(as_uint2(i.xy)), (int2)(INT_MAX, 200));
    EXPECT_BITS(int2, convert_float2_rtp(i.zw), (float2)(0x1000002, -0x1000000));
    EXPECT_BITS(int2, convert_float2_rtn(i.zw), (float2)(0x1000000, -0x1000002));
    EXPECT(convert_float_rtz(HIDE(double, 1e300)) == FLT_MAX);
    EXPECT(isnan(ldexp(HIDE(double, NAN), -20)) && ldexp(HIDE(double, 0x1p-1074), 2097) == 0x1p1023);
    EXPECT(fabs(tgamma(HIDE(double, 171)) / 7.257415615307999e306 - 1) < 16 * DBL_EPSILON);
    EXPECT(round(f.x) == -3 && round(HIDE(float, 0x1.fffffep-2f)) == 0 && round(HIDE(double, 0.5)) == 1);
}

/* OpenCL allows an error here, but programs count on none. */
kernel void round_results(global int *out)
{
    float zero = HIDE(float, 0), two = HIDE(float, 2);

    EXPECT(cos(zero) == 1 && sin(zero + M_PI_2_F) == 1 && cos(zero + M_PI_F) == -1 && erfc(zero) == 1);
    EXPECT(exp(zero) == 1 && exp2(two) == 4 && log(zero + 1) == 0 && log2(two * 4) == 3);
    EXPECT(pow(two, 10.0f) == 1024 && pow(two + 1, two) == 9 && log10(two * 50) == 2);
}

/* OpenCL only reserves `long long`, but programs write it, and clang gives it 128 bits. */
kernel void long_long(global int *out)
{
    ulong x = HIDE(ulong, ULONG_MAX - 2);
    long long minus_three = HIDE(long long, HIDE(int, -3));

    EXPECT((ulong)(1ULL << HIDE(int, 40)) == 1UL << 40 && HIDE(long long, 3LL << HIDE(int, 63)) >> 64 == 1);
    EXPECT(HIDE(long long, 5LL << HIDE(int, 70)) >> HIDE(int, 68) == 20 && minus_three >> HIDE(int, 0) == -3);
    EXPECT(minus_three >> HIDE(int, 100) == -1 && HIDE(long long, minus_three >> 1) == -2);
    EXPECT(HIDE(long long, x + 5ULL) == (1LL << 64) + 2 && HIDE(long long, minus_three - x) == -1LL << 64);
    EXPECT(HIDE(long long, minus_three * x) == 9 - (3LL << 64));
    EXPECT(minus_three < x && (unsigned long long)minus_three > x && minus_three != x && minus_three > -4);
}
