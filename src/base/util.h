/* Small arithmetic that every room needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index, first_argument) \
    __attribute__((format(printf, format_index, first_argument)))

static inline bool is_power_of_two(uint64_t x)
{
    return x && !(x & (x - 1));
}

/* x must not be 0. */
static inline unsigned log2_floor(uint64_t x)
{
    return 63 - (unsigned)__builtin_clzll(x);
}

static inline uint64_t divide_up(uint64_t x, uint64_t divisor)
{
    return x / divisor + (x % divisor != 0);
}

static inline uint64_t round_up(uint64_t x, uint64_t multiple)
{
    return divide_up(x, multiple) * multiple;
}

/* The low `bits` bits set, for 0 to 64. */
static inline uint64_t low_bits(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

/* Reads the low `bits` bits of x, 1 to 64, as a signed number. */
static inline int64_t sign_extend(uint64_t x, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << ((bits - 1) & 63);
    return (int64_t)(((x & low_bits(bits)) ^ sign) - sign);
}
