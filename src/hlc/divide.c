/* Division by a constant becomes a multiplication, since vector units cannot divide integers.
 * See Granlund and Montgomery, "Division by Invariant Integers using Multiplication", PLDI 1994. */
#include "hlc/select.h"

__extension__ typedef unsigned __int128 u128;

static struct operand unsigned_quotient(struct selector *s, struct operand n, uint64_t d)
{
    unsigned log = log2_floor(d);
    if (is_power_of_two(d))
        return shifted(s, "shr_u", n, log);

    u128 scale = (u128)1 << (n.bits + log);
    if (d - (uint64_t)(scale % d) <= UINT64_C(1) << log) /* the rounding error is small enough */
        return shifted(s, "shr_u", with_constant(s, "mulhi_u", n, (uint64_t)(scale / d) + 1), log);

    /* The multiplier needs one bit more than a register has. */
    u128 excess = ((u128)2 << log) - d;
    struct operand high = with_constant(s, "mulhi_u", n, (uint64_t)((excess << n.bits) / d) + 1);
    struct operand half = shifted(s, "shr_u", binary(s, "sub_u", n, high), 1);
    return shifted(s, "shr_u", binary(s, "add_u", half, high), log);
}

/* d is positive, read as unsigned. */
static struct operand signed_quotient(struct selector *s, struct operand n, uint64_t d)
{
    if (d == 1)
        return n;

    unsigned log = log2_floor(d);
    struct operand sign = shifted(s, "shr_s", n, n.bits - 1);
    if (is_power_of_two(d))
        return shifted(s, "shr_s", binary(s, "add_u", n, shifted(s, "shr_u", sign, n.bits - log)), log);

    uint64_t multiplier = (uint64_t)(((u128)1 << (n.bits + log)) / d) + 1;
    struct operand high = binary(s, "add_u", with_constant(s, "mulhi_s", n, multiplier), n);
    return binary(s, "sub_u", shifted(s, "shr_s", high, log), sign);
}

struct operand divide(struct selector *s, struct operand a, struct operand b, bool is_signed,
                      bool wants_remainder)
{
    if (b.kind != OPERAND_INTEGER || !b.value)
        return binary(s, TEXT(s, "%s_%c", wants_remainder ? "rem" : "div", is_signed ? 's' : 'u'), a, b);

    bool is_negative = is_signed && sign_extend(b.value, b.bits) < 0;
    uint64_t magnitude = (is_negative ? -b.value : b.value) & low_bits(b.bits);
    struct operand quotient =
        is_signed ? signed_quotient(s, a, magnitude) : unsigned_quotient(s, a, magnitude);
    if (wants_remainder)
        return binary(s, "sub_u", a, with_constant(s, "mul_u", quotient, magnitude));
    return is_negative ? unary(s, "neg_s", quotient) : quotient;
}
