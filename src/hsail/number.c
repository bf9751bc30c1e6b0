#include "hsail/number.h"

#include "hsail/types.h"

#define MALFORMED "this is not a well-formed number"

/* No more than 768 decimal digits can decide how a double rounds. Past the limits on magnitude, any
 * float is zero or infinite; inside them, LIMBS holds both sides of the fraction. */
enum { MAX_DIGITS = 800, MAX_DECIMAL_MAGNITUDE = 400, LIMBS = 132, MAX_EXPONENT = 1 << 30 };

struct big {
    unsigned count;
    uint32_t limbs[LIMBS];
};

/* digits * radix^scale * (2 or 10)^exponent */
struct real {
    struct big digits;
    int64_t digit_count, scale, exponent;
    bool dropped_some; /* of the digits past MAX_DIGITS, one was not zero */
};

struct scanner {
    const char *next, *end;
};

unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (unsigned)((c | 0x20) - 'a' + 10) : 16;
}

static void big_multiply_add(struct big *big, uint32_t factor, uint32_t addend)
{
    uint64_t carry = addend;
    for (unsigned i = 0; i < big->count; i++) {
        carry += (uint64_t)big->limbs[i] * factor;
        big->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry)
        big->limbs[big->count++] = (uint32_t)carry;
}

static int big_bit_length(const struct big *big)
{
    return (int)(32 * (big->count - 1) + log2_floor(big->limbs[big->count - 1]) + 1);
}

static void big_shift_left(struct big *big, int bits)
{
    for (; bits > 0; bits -= 31)
        big_multiply_add(big, 1U << MIN(bits, 31), 0);
}

static bool big_is_less(const struct big *a, const struct big *b)
{
    if (a->count != b->count)
        return a->count < b->count;
    for (unsigned i = a->count; i-- > 0;)
        if (a->limbs[i] != b->limbs[i])
            return a->limbs[i] < b->limbs[i];
    return false;
}

static void big_subtract(struct big *a, const struct big *b)
{
    uint64_t borrow = 0;
    for (unsigned i = 0; i < a->count; i++) {
        uint64_t difference = a->limbs[i] - borrow - (i < b->count ? b->limbs[i] : 0);
        a->limbs[i] = (uint32_t)difference;
        borrow = difference >> 63;
    }
    while (a->count && !a->limbs[a->count - 1])
        a->count--;
}

/* The next binary digit of a fraction below 2. */
static bool next_bit(struct big *numerator, const struct big *denominator)
{
    bool bit = !big_is_less(numerator, denominator);
    if (bit)
        big_subtract(numerator, denominator);
    big_shift_left(numerator, 1);
    return bit;
}

/* Rounds numerator / denominator * 2^exponent to the nearest float, ties to even. False if that is infinite.
 */
static bool round_to_float(struct big *numerator, struct big *denominator, int64_t exponent, bool is_above,
                           struct number *number)
{
    int fraction_bits = number->type == BRIG_TYPE_F16 ? 10 : number->type == BRIG_TYPE_F32 ? 23 : 52;
    int bias = number->type == BRIG_TYPE_F16 ? 15 : number->type == BRIG_TYPE_F32 ? 127 : 1023;

    int shift = big_bit_length(numerator) - big_bit_length(denominator);
    big_shift_left(numerator, -shift);
    big_shift_left(denominator, shift);
    exponent += shift + bias;
    if (big_is_less(numerator, denominator)) {
        big_shift_left(numerator, 1);
        exponent--;
    }
    if (exponent > 2 * bias)
        return false;

    /* A normal number's leading 1 lands in the exponent field, as does a carry out of the fraction. */
    int64_t precision = fraction_bits + MIN(exponent, 1);
    uint64_t bits = 0;
    for (int64_t i = 0; i < precision; i++)
        bits = bits << 1 | next_bit(numerator, denominator);
    if (precision >= 0 && next_bit(numerator, denominator) && (is_above || numerator->count || (bits & 1)))
        bits++;
    number->bits = bits + ((uint64_t)MAX(exponent - 1, 0) << fraction_bits);
    return number->bits >> fraction_bits <= 2 * (uint64_t)bias;
}

static bool convert_real(struct real *real, unsigned radix, struct number *number)
{
    struct big denominator = {.count = 1, .limbs = {1}};
    number->bits = 0;
    if (!real->digits.count)
        return true;
    if (radix == 16)
        return round_to_float(&real->digits, &denominator, real->exponent + 4 * real->scale,
                              real->dropped_some, number);

    int64_t power = real->exponent + real->scale, magnitude = power + real->digit_count;
    if (magnitude > MAX_DECIMAL_MAGNITUDE || magnitude < -MAX_DECIMAL_MAGNITUDE)
        return magnitude < 0;
    for (int64_t i = 0; i < MAX(power, -power); i++)
        big_multiply_add(power > 0 ? &real->digits : &denominator, 5, 0);
    return round_to_float(&real->digits, &denominator, power, real->dropped_some, number);
}

static bool at_digit(const struct scanner *scanner, unsigned radix)
{
    return scanner->next < scanner->end && digit_value(*scanner->next) < radix;
}

/* Takes one of the characters, if it comes next. */
static bool take(struct scanner *scanner, const char *choices)
{
    bool found = scanner->next < scanner->end && *scanner->next && strchr(choices, *scanner->next);
    scanner->next += found;
    return found;
}

static bool read_digits(struct scanner *scanner, unsigned radix, bool is_fraction, struct real *real)
{
    const char *first = scanner->next;
    for (; at_digit(scanner, radix); scanner->next++) {
        unsigned digit = digit_value(*scanner->next);
        if (real->digit_count < MAX_DIGITS) {
            big_multiply_add(&real->digits, radix, digit);
            real->digit_count += real->digits.count != 0;
            real->scale -= is_fraction;
        } else {
            real->dropped_some |= digit != 0;
            real->scale += !is_fraction;
        }
    }
    return scanner->next != first;
}

static bool read_exponent(struct scanner *scanner, int64_t *exponent)
{
    bool is_negative = !take(scanner, "+") && take(scanner, "-");
    const char *first = scanner->next;
    for (; at_digit(scanner, 10); scanner->next++)
        *exponent = MIN(*exponent * 10 + digit_value(*scanner->next), INT64_C(16) * MAX_EXPONENT);
    if (is_negative)
        *exponent = -*exponent;
    return scanner->next != first;
}

static BrigType16_t read_float_letter(struct scanner *scanner)
{
    if (take(scanner, "hH"))
        return BRIG_TYPE_F16;
    if (take(scanner, "fF"))
        return BRIG_TYPE_F32;
    return take(scanner, "dD") ? BRIG_TYPE_F64 : BRIG_TYPE_NONE;
}

static const char *read_real(struct scanner scanner, unsigned radix, struct number *number)
{
    struct real real = {0};
    bool has_digits = read_digits(&scanner, radix, false, &real);
    bool has_point = take(&scanner, ".");
    has_digits |= has_point && read_digits(&scanner, radix, true, &real);
    bool has_exponent = take(&scanner, radix == 16 ? "pP" : "eE");
    if (!has_digits || (has_exponent ? !read_exponent(&scanner, &real.exponent) : radix == 16 || !has_point))
        return MALFORMED;
    BrigType16_t type = read_float_letter(&scanner);
    number->type = type ? type : BRIG_TYPE_F64;
    if (scanner.next != scanner.end)
        return MALFORMED;
    return convert_real(&real, radix, number) ? NULL : "this number is too large for its floating-point type";
}

static bool all_digits(struct scanner scanner, unsigned radix)
{
    const char *first = scanner.next;
    while (at_digit(&scanner, radix))
        scanner.next++;
    return scanner.next == scanner.end && scanner.next != first;
}

static const char *read_integer(struct scanner scanner, unsigned radix, uint64_t *value)
{
    if (!all_digits(scanner, radix))
        return MALFORMED;
    for (*value = 0; scanner.next < scanner.end; scanner.next++)
        if (__builtin_mul_overflow(*value, radix, value) ||
            __builtin_add_overflow(*value, digit_value(*scanner.next), value))
            return "this integer does not fit in 64 bits";
    return NULL;
}

const char *read_number(struct brig_bytes literal, struct number *number)
{
    struct scanner whole = {literal.chars, literal.chars + literal.length}, rest = whole;
    bool leading_zero = take(&rest, "0");
    number->type = BRIG_TYPE_U64;
    if (all_digits(whole, 10))
        return read_integer(whole, leading_zero ? 8 : 10, &number->bits);
    if (leading_zero && take(&rest, "xX"))
        return all_digits(rest, 16) ? read_integer(rest, 16, &number->bits) : read_real(rest, 16, number);
    if (!leading_zero || !(number->type = read_float_letter(&rest)))
        return read_real(whole, 10, number);
    /* The bits of a float: 0F3f800000. */
    if (rest.end - rest.next != hsail_type_bits(number->type) / 4)
        return "the bits of a float take 4 hexadecimal digits after 0H, 8 after 0F and 16 after 0D";
    return read_integer(rest, 16, &number->bits);
}
