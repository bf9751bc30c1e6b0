/* Our float builtins, compiled for the host under plain names, with the few others that they call. */
#include "exponential.cl"
#include "remainder.cl"
#include "special.cl"
#include "trigonometric.cl"

/* clang-format off */
BUILTIN float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
BUILTIN float mad(float a, float b, float c) { return IS_FUSED ? fma(a, b, c) : a * b + c; }
BUILTIN float fabs(float x) { return __builtin_fabsf(x); }
BUILTIN float rint(float x) { return __builtin_rintf(x); }
BUILTIN float sqrt(float x) { return __builtin_sqrtf(x); }
BUILTIN float fmax(float x, float y) { return x != x || y > x ? y : x; }
BUILTIN float copysign(float x, float y) { return __builtin_copysignf(x, y); }
BUILTIN int signbit(float x) { return as_uint(x) >> 31; }
BUILTIN int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
BUILTIN uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
BUILTIN ulong upsample(uint high, uint low) { return (ulong)high << 32 | low; }

BUILTIN double mad(double a, double b, double c) { return IS_FUSED ? __builtin_fma(a, b, c) : a * b + c; }
BUILTIN double fabs(double x) { return __builtin_fabs(x); }
BUILTIN double rint(double x) { return __builtin_rint(x); }
BUILTIN double exp(double x) { return __builtin_exp(x); }
BUILTIN double sin(double x) { return __builtin_sin(x); }
BUILTIN double cos(double x) { return __builtin_cos(x); }
VECTORS_UNARY(sin, double) VECTORS_UNARY(cos, double)
BUILTIN double pow(double x, double y) { return __builtin_pow(x, y); }
BUILTIN double sinpi(double x) { return __builtin_sin(M_PI * __builtin_remainder(x, 2)); }

#define ONE(name) float our_##name(float x, float y) { return name(x); }
#define TWO(name, T) float our_##name(float x, float y) { return name(x, (T)y); }

ONE(exp) ONE(exp2) ONE(exp10) ONE(log) ONE(log2) ONE(log10) ONE(sin) ONE(cos) ONE(erfc) ONE(tgamma)
TWO(pow, float) TWO(powr, float) TWO(pown, int) TWO(rootn, int) TWO(ldexp, int)
TWO(fmod, float) TWO(remainder, float) TWO(hypot, float)

float our_quotient(float x, float y) { int quotient; remquo(x, y, &quotient); return quotient % 8; }
/* clang-format on */
