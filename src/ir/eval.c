/* The meaning of the pure operations, shared by constant folding and the interpreter. */
#include "ir/ir.h"

#include <assert.h>
#include <math.h>
#include <string.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

/* A double holds every float exactly. */
static double real_of(ir_type type, uint64_t bits)
{
    if (ir_element(type) == IR_F64) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    }
    float narrow;
    uint32_t low = (uint32_t)bits;
    memcpy(&narrow, &low, sizeof narrow);
    return narrow;
}

static uint64_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t bits_of(ir_type type, double value)
{
    if (ir_element(type) == IR_F32)
        return float_bits((float)value);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double round_whole(double x, enum ir_rounding rounding)
{
    switch (rounding) {
    case IR_ROUND_DOWN: return floor(x);
    case IR_ROUND_UP: return ceil(x);
    case IR_ROUND_ZERO: return trunc(x);
    default: return rint(x);
    }
}

static double real_of_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = real_of(IR_F32, 0x7f800000 | (uint64_t)fraction << 13);
    return bits & 0x8000 ? -size : size;
}

static uint64_t half_of_real(double x, enum ir_rounding rounding)
{
    uint64_t sign = signbit(x) ? 0x8000 : 0;
    if (!isfinite(x))
        return sign | (isnan(x) ? 0x7e00 | (bits_of(IR_F64, x) >> 42 & 1023) : 0x7c00);

    /* Count units in the last place. A count of 2048 carries into the exponent by itself. */
    int exponent = x == 0 ? -14 : MAX(ilogb(x), -14);
    uint64_t units = (uint64_t)fabs(round_whole(ldexp(x, 10 - exponent), rounding));
    uint64_t size = ((uint64_t)(exponent + 14) << 10) + units;
    bool toward_zero = rounding == IR_ROUND_ZERO || rounding == (sign ? IR_ROUND_UP : IR_ROUND_DOWN);
    return sign | MIN(size, toward_zero ? 0x7bffU : 0x7c00U);
}

static uint64_t integer_of_real(double x, unsigned bits, bool is_signed)
{
    double limit = ldexp(1, (int)bits - is_signed);
    x = trunc(x);
    if (!(x >= (is_signed ? -limit : 0) && x < limit))
        return 0;
    return is_signed ? (uint64_t)(int64_t)x : (uint64_t)x;
}

static unsigned relation(double a, double b)
{
    if (a == b)
        return IR_EQUAL;
    if (a < b)
        return IR_LESS;
    return a > b ? IR_GREATER : IR_UNORDERED;
}

/* Computing in double and rounding once more is exact for a float sum, product, quotient or root. */
static uint64_t eval_float(enum ir_op op, ir_type type, ir_type source, uint64_t imm, const uint64_t args[])
{
    double a = real_of(source, args[0]);
    double b = ir_op_info[op].arg_count > 1 ? real_of(source, args[1]) : 0;
    uint64_t sign = UINT64_C(1) << (ir_element_bits(source) - 1);

    switch (op) {
    case OP_FADD: return bits_of(type, a + b);
    case OP_FSUB: return bits_of(type, a - b);
    case OP_FMUL: return bits_of(type, a * b);
    case OP_FDIV: return bits_of(type, a / b);
    case OP_FMA:
        if (ir_element(type) == IR_F32)
            return float_bits(fmaf((float)a, (float)b, (float)real_of(type, args[2])));
        return bits_of(type, fma(a, b, real_of(type, args[2])));
    case OP_FMIN: return a < b || isnan(b) ? args[0] : args[1];
    case OP_FMAX: return a > b || isnan(b) ? args[0] : args[1];
    case OP_FNEG: return args[0] ^ sign;
    case OP_FABS: return args[0] & ~sign;
    case OP_FSQRT: return bits_of(type, sqrt(a));
    case OP_FROUND: return bits_of(type, round_whole(a, (enum ir_rounding)imm));
    case OP_FRCP: return bits_of(type, 1 / a);
    case OP_FRSQRT: return bits_of(type, 1 / sqrt(a));
    case OP_FCMP: return (relation(a, b) & imm) != 0;
    case OP_BITCAST: return args[0];
    case OP_F_TO_S: return integer_of_real(a, ir_element_bits(type), true);
    case OP_F_TO_U: return integer_of_real(a, ir_element_bits(type), false);
    case OP_F_TO_F: return bits_of(type, a);
    case OP_F_TO_HALF: return half_of_real(a, (enum ir_rounding)imm);
    default: assert(!"not an operation on floats"); return 0;
    }
}

static uint64_t eval_unary(enum ir_op op, ir_type type, unsigned bits, uint64_t a)
{
    int64_t signed_a = sign_extend(a, bits);
    bool to_f32 = ir_element(type) == IR_F32;

    switch (op) {
    case OP_ABS: return signed_a < 0 ? 0 - a : a;
    case OP_POPCOUNT: return (uint64_t)__builtin_popcountll(a);
    case OP_CLZ: return a ? bits - 1 - log2_floor(a) : bits;
    case OP_CTZ: return a ? (unsigned)__builtin_ctzll(a) : bits;
    case OP_SEXT: return (uint64_t)signed_a;
    case OP_ZEXT:
    case OP_TRUNC:
    case OP_BITCAST: return a;
    case OP_S_TO_F: return to_f32 ? float_bits((float)signed_a) : bits_of(type, (double)signed_a);
    case OP_U_TO_F: return to_f32 ? float_bits((float)a) : bits_of(type, (double)a);
    case OP_HALF_TO_F: return bits_of(type, real_of_half(a));
    default: assert(!"not an operation on one integer"); return 0;
    }
}

static uint64_t eval_binary(enum ir_op op, unsigned bits, uint64_t a, uint64_t b)
{
    int64_t signed_a = sign_extend(a, bits), signed_b = sign_extend(b, bits);

    switch (op) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_MULHI_S: return (uint64_t)((uint128)((int128)signed_a * signed_b) >> bits);
    case OP_MULHI_U: return (uint64_t)((uint128)a * b >> bits);
    case OP_DIV_S: return signed_b == -1 ? 0 - a : (uint64_t)(signed_b ? signed_a / signed_b : 0);
    case OP_DIV_U: return b ? a / b : 0;
    case OP_REM_S: return signed_b == -1 || signed_b == 0 ? 0 : (uint64_t)(signed_a % signed_b);
    case OP_REM_U: return b ? a % b : 0;
    case OP_MIN_S: return signed_a < signed_b ? a : b;
    case OP_MIN_U: return MIN(a, b);
    case OP_MAX_S: return signed_a > signed_b ? a : b;
    case OP_MAX_U: return MAX(a, b);
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_SHL: return a << (b & (bits - 1));
    case OP_SHR_S: return (uint64_t)(signed_a >> (b & (bits - 1)));
    case OP_SHR_U: return a >> (b & (bits - 1));
    case OP_EQ: return a == b;
    case OP_NE: return a != b;
    case OP_LT_S: return signed_a < signed_b;
    case OP_LT_U: return a < b;
    case OP_LE_S: return signed_a <= signed_b;
    case OP_LE_U: return a <= b;
    default: assert(!"not an operation on two integers"); return 0;
    }
}

static int64_t eval_element(enum ir_packed kind, unsigned bits, int64_t a, int64_t b)
{
    int64_t signed_a = sign_extend((uint64_t)a, bits), signed_b = sign_extend((uint64_t)b, bits);
    int64_t most = (int64_t)low_bits(bits - 1);
    switch (kind) {
    case IR_PACKED_ADD: return a + b;
    case IR_PACKED_SUB: return a - b;
    case IR_PACKED_ADD_SAT_S: return MAX(MIN(signed_a + signed_b, most), ~most);
    case IR_PACKED_ADD_SAT_U: return MIN(a + b, 2 * most + 1);
    case IR_PACKED_SUB_SAT_S: return MAX(MIN(signed_a - signed_b, most), ~most);
    case IR_PACKED_SUB_SAT_U: return MAX(a - b, 0);
    case IR_PACKED_MIN_S: return MIN(signed_a, signed_b);
    case IR_PACKED_MIN_U: return MIN(a, b);
    case IR_PACKED_MAX_S: return MAX(signed_a, signed_b);
    case IR_PACKED_MAX_U: return MAX(a, b);
    case IR_PACKED_MUL: return a * b;
    case IR_PACKED_MULHI_S: return signed_a * signed_b >> bits;
    default: return a * b >> bits;
    }
}

static uint64_t eval_packed(enum ir_packed kind, unsigned bits, uint64_t a, uint64_t b)
{
    uint64_t result = 0, mask = low_bits(bits);
    for (unsigned at = 0; at < 32; at += bits)
        result |=
            ((uint64_t)eval_element(kind, bits, (int64_t)(a >> at & mask), (int64_t)(b >> at & mask)) & mask)
            << at;
    return result;
}

uint64_t ir_eval(enum ir_op op, ir_type type, ir_type source, uint64_t imm, const uint64_t args[])
{
    uint64_t result;
    if (op == OP_SELECT)
        result = args[0] ? args[1] : args[2];
    else if (op == OP_BYTES || op == OP_SHORTS)
        result = eval_packed((enum ir_packed)imm, op == OP_BYTES ? 8 : 16, args[0], args[1]);
    else if (ir_is_float(source))
        result = eval_float(op, type, source, imm, args);
    else if (ir_op_info[op].arg_count == 1)
        result = eval_unary(op, type, ir_element_bits(source), args[0]);
    else
        result = eval_binary(op, ir_element_bits(source), args[0], args[1]);
    return result & low_bits(ir_element_bits(type));
}

uint64_t ir_eval_atomic(enum ir_atomic atomic, unsigned bits, uint64_t old, uint64_t a, uint64_t b)
{
    switch (atomic) {
    case IR_ATOMIC_LOAD: return old;
    case IR_ATOMIC_STORE:
    case IR_ATOMIC_EXCHANGE: return a;
    case IR_ATOMIC_COMPARE_SWAP: return old == a ? b : old;
    case IR_ATOMIC_WRAP_INC: return old >= a ? 0 : old + 1;
    case IR_ATOMIC_WRAP_DEC: return old == 0 || old > a ? a : old - 1;
    default: return eval_binary(ir_atomic_op(atomic), bits, old, a) & low_bits(bits);
    }
}

enum ir_op ir_atomic_op(enum ir_atomic atomic)
{
    static const uint8_t ops[IR_ATOMIC_WRAP_DEC + 1] = {
        [IR_ATOMIC_ADD] = OP_ADD,     [IR_ATOMIC_AND] = OP_AND,     [IR_ATOMIC_OR] = OP_OR,
        [IR_ATOMIC_XOR] = OP_XOR,     [IR_ATOMIC_MIN_S] = OP_MIN_S, [IR_ATOMIC_MIN_U] = OP_MIN_U,
        [IR_ATOMIC_MAX_S] = OP_MAX_S, [IR_ATOMIC_MAX_U] = OP_MAX_U,
    };
    return (enum ir_op)ops[atomic];
}
