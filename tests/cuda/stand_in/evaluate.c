/* What instructions compute. Where the manual promises no value, they give an unhelpful one. This shares no
 * code with the finalizer, so that the two do not share a mistake. */
#include "machine.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

#define UNSPECIFIED UINT64_C(0x5a5a5a5a5a5a5a5a)

/* ---- Floats ---- */

static double real_of(uint64_t bits, struct type type)
{
    if (type.bits == 16) {
        int exponent = (int)(bits >> 10 & 31);
        double fraction = (double)(bits & 1023);
        double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        return copysign(exponent < 31 ? size : fraction ? NAN : INFINITY, bits >> 15 & 1 ? -1 : 1);
    }
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } view = {bits};
    return type.bits == 32 ? view.narrow : view.wide;
}

/* In the current rounding mode. */
static uint64_t half_of(double x)
{
    double unit = ldexp(1, (isfinite(x) && fabs(x) >= 0x1p-14 ? ilogb(x) : -14) - 10),
           size = fabs(rint(x / unit) * unit);
    uint64_t sign = signbit(x) ? 0x8000 : 0;
    int mode = fegetround();
    if (size > 65504)
        return sign | (isinf(x) || mode == FE_TONEAREST || mode == (sign ? FE_DOWNWARD : FE_UPWARD) ? 0x7c00
                                                                                                    : 0x7bff);
    int exponent = size >= 0x1p-14 ? ilogb(size) : -14;
    return sign | (((uint64_t)(exponent + 14) << 10) + (uint64_t)ldexp(size, 10 - exponent));
}

/* Only doubles keep a NaN's payload. */
static uint64_t bits_of(double x, struct type type)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } view = {0};
    if (type.bits == 64)
        view.wide = x;
    else if (isnan(x))
        return low_bits(type.bits - 1U);
    else if (type.bits == 16)
        return half_of(x);
    else
        view.narrow = (float)x;
    return view.bits;
}

static double extreme(double a, double b, bool is_min)
{
    if (isnan(a) || isnan(b))
        return isnan(a) ? b : a;
    return (a == b ? signbit(a) != 0 : a < b) == is_min ? a : b;
}

static uint64_t evaluate_float(const struct instruction *inst, const uint64_t s[])
{
    double a = real_of(s[0], inst->type), b = real_of(s[1], inst->type), c = real_of(s[2], inst->type), x;
    switch (inst->opcode) {
    case DO_add: x = a + b; break;
    case DO_sub: x = a - b; break;
    case DO_mul: x = a * b; break;
    case DO_div: x = a / b; break;
    case DO_fma: x = inst->type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c); break;
    case DO_min:
    case DO_max: x = extreme(a, b, inst->opcode == DO_min); break;
    case DO_neg: x = isnan(a) ? NAN : -a; break;
    case DO_abs: x = isnan(a) ? NAN : fabs(a); break;
    case DO_sqrt: x = sqrt(a); break;
    case DO_rcp: x = 1 / a; break;
    case DO_rsqrt: x = 1 / sqrt(a); break;
    case DO_ex2: x = exp2(a); break;
    default: abort();
    }
    return bits_of(x, inst->type);
}

static uint64_t convert(const struct instruction *inst, uint64_t bits)
{
    struct type to = inst->type, from = inst->source;
    bits = extend(bits, from);
    if (from.kind != 'f' && to.kind != 'f')
        return bits;
    if (from.kind == 's')
        return bits_of(to.bits == 32 ? (float)(int64_t)bits : (double)(int64_t)bits, to);
    if (from.kind != 'f')
        return bits_of(to.bits == 32 ? (float)bits : (double)bits, to);
    double x = real_of(bits, from);
    if (HAS(inst, rni) || HAS(inst, rzi) || HAS(inst, rmi) || HAS(inst, rpi))
        x = HAS(inst, rni) ? rint(x) : HAS(inst, rzi) ? trunc(x) : HAS(inst, rmi) ? floor(x) : ceil(x);
    if (to.kind == 'f')
        return bits_of(HAS(inst, sat) ? fmin(fmax(x, 0), 1) : x, to);
    unsigned width = to.bits - (to.kind == 's');
    if (isnan(x) || x >= ldexp(1, (int)width))
        return isnan(x) ? UNSPECIFIED : low_bits(width);
    return to.kind == 's' ? (uint64_t)(int64_t)fmax(x, -ldexp(1, (int)width)) : (uint64_t)fmax(x, 0);
}

static bool compare(const struct instruction *inst, const uint64_t s[])
{
    bool less, equal, holds;
    if (inst->type.kind == 'f') {
        double a = real_of(s[0], inst->type), b = real_of(s[1], inst->type);
        less = a < b, equal = a == b;
    } else {
        uint64_t a = extend(s[0], inst->type), b = extend(s[1], inst->type);
        less = inst->type.kind == 's' ? (int64_t)a < (int64_t)b : a < b, equal = a == b;
    }
    if (inst->type.kind == 'f' && isunordered(real_of(s[0], inst->type), real_of(s[1], inst->type)))
        holds = HAS(inst, nan) || HAS(inst, equ) || HAS(inst, neu) || HAS(inst, ltu) || HAS(inst, leu) ||
                HAS(inst, gtu) || HAS(inst, geu);
    else if (equal)
        holds = HAS(inst, num) || HAS(inst, eq) || HAS(inst, equ) || HAS(inst, le) || HAS(inst, leu) ||
                HAS(inst, ge) || HAS(inst, geu);
    else
        holds = HAS(inst, num) || HAS(inst, ne) || HAS(inst, neu) ||
                (less ? HAS(inst, lt) || HAS(inst, ltu) || HAS(inst, le) || HAS(inst, leu)
                      : HAS(inst, gt) || HAS(inst, gtu) || HAS(inst, ge) || HAS(inst, geu));
    return HAS(inst, or) ? holds || (s[2] & 1) : HAS(inst, and) ? holds && (s[2] & 1) : holds;
}

/* ---- Integers ---- */

static uint64_t multiply(const struct instruction *inst, uint64_t a, uint64_t b)
{
    uint128 product = inst->type.kind == 's' ? (uint128)((int128)(int64_t)a * (int64_t)b) : (uint128)a * b;
    return (uint64_t)(HAS(inst, hi) ? product >> inst->type.bits : product);
}

static uint64_t divide(const struct instruction *inst, uint64_t a, uint64_t b)
{
    if (!b || (inst->type.kind == 's' && b == UINT64_MAX && a == ~low_bits(inst->type.bits - 1U)))
        return UNSPECIFIED;
    uint64_t quotient = inst->type.kind == 's' ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
    return inst->opcode == DO_div ? quotient : a - quotient * b;
}

static uint64_t reverse_bits(uint64_t a, unsigned bits)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bits; i++)
        reversed = reversed << 1 | (a >> i & 1);
    return reversed;
}

static uint64_t permute_bytes(uint64_t bytes, uint64_t selectors)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 255;
        result |= (selectors & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
    }
    return result;
}

static uint64_t dot_bytes(const struct instruction *inst, const uint64_t s[])
{
    uint64_t sum = s[2];
    for (unsigned at = 0; at < 32; at += 8)
        sum += extend(s[0] >> at, (struct type){inst->type.kind, 8}) *
               extend(s[1] >> at, (struct type){inst->source.kind, 8});
    return sum;
}

static uint64_t evaluate_integer(const struct instruction *inst, const uint64_t s[])
{
    struct type type = inst->type;
    uint64_t a = extend(s[0], type), b = extend(s[1], type), count = (uint32_t)s[1];
    bool less = type.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
    switch (inst->opcode) {
    case DO_add: return a + b;
    case DO_sub: return a - b;
    case DO_mul: return multiply(inst, a, b);
    case DO_mad: return multiply(inst, a, b) + s[2];
    case DO_div:
    case DO_rem: return divide(inst, a, b);
    case DO_min: return less ? a : b;
    case DO_max: return less ? b : a;
    case DO_neg: return -a;
    case DO_abs: return (int64_t)a < 0 ? -a : a;
    case DO_and: return a & b;
    case DO_or: return a | b;
    case DO_xor: return a ^ b;
    case DO_not: return ~a;
    case DO_shl: return count < type.bits ? a << count : 0;
    case DO_shr:
        return type.kind == 's'    ? (uint64_t)((int64_t)a >> MIN(count, 63))
               : count < type.bits ? a >> count
                                   : 0;
    case DO_shf: return HAS(inst, l) ? (b << 32 | a) << (s[2] & 31) >> 32 : (b << 32 | a) >> (s[2] & 31);
    case DO_popc: return (uint64_t)__builtin_popcountll(a);
    case DO_clz: return a ? (uint64_t)__builtin_clzll(a) - (64 - type.bits) : type.bits;
    case DO_brev: return reverse_bits(a, type.bits);
    case DO_bfe: return extend(a >> (count & 63), (struct type){type.kind, (uint8_t)s[2]});
    case DO_bfi:
        return (b & ~(low_bits((uint8_t)s[3]) << (s[2] & 63))) | (a & low_bits((uint8_t)s[3])) << (s[2] & 63);
    case DO_prmt: return permute_bytes(b << 32 | a, s[2]);
    case DO_dp4a: return dot_bytes(inst, s);
    default: abort();
    }
}

static uint64_t evaluate_rounded(const struct instruction *inst, const uint64_t s[])
{
    return inst->opcode == DO_cvt ? convert(inst, s[0]) : evaluate_float(inst, s);
}

uint64_t evaluate(const struct instruction *inst, const uint64_t s[])
{
    switch (inst->opcode) {
    case DO_mov: return s[0];
    case DO_selp: return s[2] & 1 ? s[0] : s[1];
    case DO_setp: return compare(inst, s);
    case DO_isspacep: return s[0] >> 56 == (HAS(inst, local) ? LOCAL_WINDOW : SHARED_WINDOW) >> 56;
    case DO_cvta: return s[0] ^ (HAS(inst, local) ? LOCAL_WINDOW : HAS(inst, shared) ? SHARED_WINDOW : 0);
    default: break;
    }
    if (inst->opcode != DO_cvt && inst->type.kind != 'f')
        return evaluate_integer(inst, s);
    if (!HAS(inst, rz) && !HAS(inst, rm) && !HAS(inst, rp))
        return evaluate_rounded(inst, s);
    fesetround(HAS(inst, rz) ? FE_TOWARDZERO : HAS(inst, rm) ? FE_DOWNWARD : FE_UPWARD);
    uint64_t result = evaluate_rounded(inst, s);
    fesetround(FE_TONEAREST);
    return result;
}

uint64_t evaluate_atomic(const struct instruction *inst, uint64_t old, uint64_t b, uint64_t c)
{
    old = extend(old, inst->type);
    b = extend(b, inst->type);
    if (HAS(inst, exch) || HAS(inst, cas))
        return HAS(inst, exch) ? b : old == b ? c : old;
    if (HAS(inst, inc))
        return old >= b ? 0 : old + 1;
    if (HAS(inst, dec))
        return old == 0 || old > b ? b : old - 1;
    struct instruction plain = {.type = inst->type};
    plain.opcode = HAS(inst, add)   ? DO_add
                   : HAS(inst, and) ? DO_and
                   : HAS(inst, or)  ? DO_or
                   : HAS(inst, xor) ? DO_xor
                   : HAS(inst, min) ? DO_min
                                    : DO_max;
    return evaluate_integer(&plain, (const uint64_t[4]){old, b});
}
