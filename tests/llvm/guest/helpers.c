/* What LLVM's code calls, and a real toolchain has in its compiler-rt and libm. They are exact, and slow. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives the function that follows the name by which LLVM calls it. */
#define HELPER(symbol, head) \
    head __asm__(symbol);    \
    head
#define BITS_AS(to, from, value) \
    (((union {                   \
         from source;            \
         to result;              \
     }){value})                  \
         .result)

__extension__ typedef unsigned __int128 uint128;

static const uint64_t sign_bit = UINT64_C(1) << 63, infinity = UINT64_C(0x7ff) << 52,
                      quiet_bit = UINT64_C(1) << 51;
enum { FRACTION_BITS = 52, LEAST_EXPONENT = -1074 };

HELPER("memset", void *fill_bytes(char *to, int value, size_t size))
{
    while (size--)
        to[size] = (char)value;
    return to;
}

HELPER("memcpy", void *copy_bytes(char *to, const char *from, size_t size))
{
    while (size--)
        to[size] = from[size];
    return to;
}

static uint64_t bits_of(double x)
{
    return BITS_AS(uint64_t, double, x);
}

static double real_of(uint64_t bits)
{
    return BITS_AS(double, uint64_t, bits);
}

static uint64_t size_of(double x)
{
    return bits_of(x) & ~sign_bit;
}

/* Halves. */

static float widen_half(uint16_t half)
{
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, rest = (uint32_t)(half & 0x7fff) << 13;
    if ((half & 0x7c00) == 0x7c00)
        return BITS_AS(float, uint32_t, sign | rest | 0x7f800000 | (half & 0x3ff ? 1U << 22 : 0));
    return BITS_AS(float, uint32_t, sign | rest) * 0x1p112F;
}

static uint16_t narrow_to_half(float x)
{
    uint32_t bits = BITS_AS(uint32_t, float, x), sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    float magnitude = BITS_AS(float, uint32_t, size);
    if (size > 0x7f800000)
        return (uint16_t)(sign | 0x7e00 | (size >> 13 & 0x3ff));
    if (magnitude >= 0x1p16F)
        return (uint16_t)(sign | 0x7c00);
    if (magnitude < 0x1p-14F) /* a half's least unit is that of 0.5 */
        return (uint16_t)(sign | (BITS_AS(uint32_t, float, magnitude + 0.5F) & 0x7ff));
    return (uint16_t)(sign | (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13);
}

#ifdef __riscv
HELPER("__extendhfsf2", float from_half(_Float16 half))
{
    return widen_half(BITS_AS(uint16_t, _Float16, half));
}

HELPER("__truncsfhf2", _Float16 to_half(float x))
{
    return BITS_AS(_Float16, uint16_t, narrow_to_half(x));
}
#else
HELPER("__extendhfsf2", float from_half(uint32_t half))
{
    return widen_half((uint16_t)half);
}

HELPER("__truncsfhf2", uint32_t to_half(float x))
{
    return narrow_to_half(x);
}
#endif

/* Integer division. */

static uint64_t divide(uint64_t a, uint64_t b)
{
    uint64_t quotient = 0;
    for (int shift = a < b ? -1 : __builtin_clzll(b) - __builtin_clzll(a); shift >= 0; shift--)
        if (a >= b << shift) {
            a -= b << shift;
            quotient |= UINT64_C(1) << shift;
        }
    return quotient;
}

static uint64_t divide_signed(int64_t a, int64_t b)
{
    uint64_t quotient = divide(a < 0 ? -(uint64_t)a : (uint64_t)a, b < 0 ? -(uint64_t)b : (uint64_t)b);
    return (a < 0) == (b < 0) ? quotient : -quotient;
}

#define DIVISION(prefix, suffix, type, quotient)                                    \
    HELPER("__hexagon_" prefix "div" suffix, type quotient_##type(type a, type b))  \
    {                                                                               \
        return (type)quotient(a, b);                                                \
    }                                                                               \
    HELPER("__hexagon_" prefix "mod" suffix, type remainder_##type(type a, type b)) \
    {                                                                               \
        return (type)((uint64_t)a - quotient(a, b) * (uint64_t)b);                  \
    }

DIVISION("", "si3", int32_t, divide_signed)
DIVISION("", "di3", int64_t, divide_signed)
DIVISION("u", "si3", uint32_t, divide)
DIVISION("u", "di3", uint64_t, divide)

/* Doubles, which the hardware adds, compares and converts. */

/* units * 2^exponent. The lowest bit may stand for any more below it. */
struct exact {
    uint64_t sign;
    uint128 units;
    int exponent;
};

static bool is_ordinary(double x)
{
    return size_of(x) && size_of(x) < infinity;
}

static bool is_nan(double x)
{
    return size_of(x) > infinity;
}

static int top_bit(uint128 x)
{
    return x >> 64 ? 127 - __builtin_clzll((uint64_t)(x >> 64)) : 63 - __builtin_clzll((uint64_t)x);
}

static struct exact with_exponent(struct exact x, int exponent)
{
    int shift = exponent - x.exponent;
    if (shift <= 0)
        return (struct exact){x.sign, x.units << -shift, exponent};
    uint128 kept = shift < 128 ? x.units >> shift : 0;
    return (struct exact){x.sign, kept | (!kept || kept << shift != x.units), exponent};
}

static struct exact with_top_bit(struct exact x, int bit)
{
    return with_exponent(x, x.exponent + top_bit(x.units) - bit);
}

static struct exact unpack(double x)
{
    int below = size_of(x) >> FRACTION_BITS ? (int)(size_of(x) >> FRACTION_BITS) - 1 : 0;
    uint64_t units = size_of(x) - ((uint64_t)below << FRACTION_BITS);
    return with_top_bit((struct exact){bits_of(x) & sign_bit, units, LEAST_EXPONENT + below}, FRACTION_BITS);
}

static double pack(struct exact x)
{
    if (!x.units)
        return 0;
    int last = x.exponent + top_bit(x.units) - FRACTION_BITS;
    last = last < LEAST_EXPONENT ? LEAST_EXPONENT : last;
    uint64_t quarters = (uint64_t)with_exponent(x, last - 2).units, field = (uint64_t)(last - LEAST_EXPONENT);
    uint64_t size = (field << FRACTION_BITS) + ((quarters + 1 + (quarters >> 2 & 1)) >> 2);
    return real_of(x.sign | (field >= 0x7ff || size > infinity ? infinity : size));
}

/* Where an operand is zero, infinite or NaN. */
static double odd_product(double a, double b)
{
    bool has_zero = !size_of(a) || !size_of(b),
         has_infinity = size_of(a) == infinity || size_of(b) == infinity;
    if (is_nan(a) || is_nan(b))
        return real_of(bits_of(is_nan(a) ? a : b) | quiet_bit);
    if (has_zero && has_infinity)
        return real_of(infinity | quiet_bit);
    return real_of(((bits_of(a) ^ bits_of(b)) & sign_bit) | (has_zero ? 0 : infinity));
}

HELPER("fma", double multiply_add(double a, double b, double c))
{
    enum { TOP = 125 };
    if (!is_ordinary(a) || !is_ordinary(b))
        return odd_product(a, b) + c;
    if (size_of(c) >= infinity)
        return c + c;
    struct exact x = unpack(a), y = unpack(b);
    struct exact product = {x.sign ^ y.sign, (uint128)(uint64_t)x.units * (uint64_t)y.units,
                            x.exponent + y.exponent};
    if (!size_of(c))
        return pack(product);

    x = with_top_bit(product, TOP);
    y = with_top_bit(unpack(c), TOP);
    bool is_x_larger = x.exponent == y.exponent ? x.units > y.units : x.exponent > y.exponent;
    struct exact sum = is_x_larger ? x : y, other = with_exponent(is_x_larger ? y : x, sum.exponent);
    sum.units += x.sign == y.sign ? other.units : -other.units;
    return pack(sum);
}

HELPER("__hexagon_muldf3", double multiply(double a, double b))
{
    return multiply_add(a, b, -0.0);
}

HELPER("__hexagon_divdf3", double divide_doubles(double a, double b))
{
    enum { STEPS = 60 };
    if (!is_ordinary(a) || !is_ordinary(b))
        return odd_product(a, is_ordinary(b) || is_nan(b) ? b : real_of(bits_of(b) ^ infinity));
    struct exact x = unpack(a), y = unpack(b);
    uint64_t rest = (uint64_t)x.units, divisor = (uint64_t)y.units, quotient = 0;
    for (int i = 0; i <= STEPS; i++, rest <<= 1) {
        quotient = quotient << 1 | (rest >= divisor);
        rest -= rest >= divisor ? divisor : 0;
    }
    return pack((struct exact){x.sign ^ y.sign, quotient | (rest != 0), x.exponent - y.exponent - STEPS});
}

HELPER("__hexagon_sqrtdf2", double root(double a))
{
    enum { ROOT_BITS = 58 };
    if (a < 0)
        return real_of(infinity | quiet_bit);
    if (!is_ordinary(a))
        return a + a;
    struct exact x = with_top_bit(unpack(a), 2 * ROOT_BITS - 2);
    x = with_exponent(x, x.exponent & ~1);
    uint64_t units = 0;
    for (uint64_t bit = UINT64_C(1) << (ROOT_BITS - 1); bit; bit >>= 1)
        units |= (uint128)(units | bit) * (units | bit) <= x.units ? bit : 0;
    return pack((struct exact){0, units | ((uint128)units * units != x.units), x.exponent / 2});
}

/* A double has so many more digits that rounding twice does no harm. */
HELPER("__hexagon_sqrtf", float root_of_float(float a))
{
    return (float)root(a);
}

HELPER("__hexagon_divsf3", float divide_floats(float a, float b))
{
    return (float)divide_doubles(a, b);
}

/* Whole numbers. */

static double nearest(double a)
{
    double size = real_of(size_of(a));
    return size < 0x1p52 ? size + 0x1p52 - 0x1p52 : size + 0.0;
}

#define ROUNDING(name, size)                                     \
    HELPER(#name, double whole_##name(double a))                 \
    {                                                            \
        double whole = nearest(a);                               \
        return real_of((bits_of(a) & sign_bit) | size_of(size)); \
    }                                                            \
    HELPER(#name "f", float whole_float_##name(float a))         \
    {                                                            \
        return (float)whole_##name(a);                           \
    }

static double toward_zero(double whole, double a)
{
    return whole - (whole > real_of(size_of(a)));
}

static double from_zero(double whole, double a)
{
    return whole + (whole < real_of(size_of(a)));
}

ROUNDING(rint, whole)
ROUNDING(trunc, toward_zero(whole, a))
ROUNDING(floor, a < 0 ? from_zero(whole, a) : toward_zero(whole, a))
ROUNDING(ceil, a > 0 ? from_zero(whole, a) : toward_zero(whole, a))
