/* Moving values between lanes, and between vectors and scalars. */
#include "target/x86/select.h"

#include <assert.h>

enum { AVX2_LANES = 8 };

mach_value x86_half(struct selector *s, ir_type half, mach_value whole, bool is_high)
{
    if (!is_high)
        return whole;
    bool is_512 = ir_lanes(half) * ir_element_bits(half) == 256;
    return EMIT(s, is_512 ? X_VEXTRACT256 : X_VEXTRACT128, half, ir_vector(half, 2 * ir_lanes(half)),
                .old = whole, .immediate = 1);
}

mach_value x86_concat(struct selector *s, ir_type whole, mach_value low, mach_value high)
{
    return EMIT(s, has_avx512(s) ? X_VINSERT256 : X_VINSERT128, whole, .a = low, .b = in_value(high),
                .immediate = 1);
}

/* The low half of each 64-bit lane. */
mach_value x86_truncate(struct selector *s, ir_type to, mach_value wide)
{
    if (has_avx512(s))
        return EMIT(s, X_VPMOVQD, to, with_element(to, IR_I64), .old = wide);
    mach_value high = x86_half(s, to, wide, true);
    return EMIT(s, X_VSHUFPS, to, .a = wide, .b = in_value(high), .immediate = 0x88);
}

/* The low `size` bytes of each 32-bit lane, side by side. */
mach_value x86_pack(struct selector *s, ir_type from, mach_value value, unsigned size)
{
    ir_type packed = ir_vector(IR_I32, MAX(ir_lanes(from) * size / 4, 4));
    if (has_avx512(s))
        return EMIT(s, size == 1 ? X_VPMOVDB : X_VPMOVDW, packed, from, .old = value);
    uint64_t picks[AVX2_LANES];
    for (unsigned i = 0; i < AVX2_LANES; i++)
        picks[i] = size == 1 ? 0x0c080400 : i % 2 ? 0x0d0c0908 : 0x05040100;
    value = x86_binary(s, X_VPSHUFB, from, value, native_lanes(s, from, picks));
    if (ir_lanes(from) < AVX2_LANES)
        return value;
    mach_value high = x86_half(s, packed, value, true);
    return x86_binary(s, X_VUNPCKL, size == 1 ? packed : ir_vector(IR_I64, 2), value, high);
}

mach_value x86_by_lanes(struct selector *s, enum ir_op op, ir_type to, ir_type from, mach_value a,
                        mach_value b)
{
    ir_type source = ir_element(from), result = ir_element(to);
    x86_store(s, from, x86_scratch(s, SCRATCH_FIRST, 0), a);
    if (b)
        x86_store(s, from, x86_scratch(s, SCRATCH_SECOND, 0), b);
    for (unsigned i = 0; i < ir_lanes(to); i++) {
        unsigned offset = i * ir_element_bits(from) / 8;
        mach_value lane = x86_load(s, source, x86_scratch(s, SCRATCH_FIRST, offset));
        if (b)
            lane = x86_scalar_product(s, op, result, lane,
                                      x86_load(s, source, x86_scratch(s, SCRATCH_SECOND, offset)));
        else
            lane = x86_convert(s, op, result, source, lane);
        x86_store(s, result, x86_scratch(s, SCRATCH_RESULT, i * ir_element_bits(to) / 8), lane);
    }
    return x86_load(s, to, x86_scratch(s, SCRATCH_RESULT, 0));
}

static mach_value select_splat(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    ir_ref a = inst->args[0];
    if (is_constant(s, a))
        return native_splat(s, type, inst_of(s, a)->imm);
    if (ir_is_float(type) || x86_can_fold(s, X_VBROADCAST, a))
        return x86_unary_of(s, X_VBROADCAST, type, a);
    if (has_avx512(s))
        return x86_unary(s, X_VBROADCAST_G, type, native_value(s, a));
    return x86_unary(s, X_VBROADCAST, type,
                     x86_unary(s, X_VMOV_IN, is_wide(type) ? IR_F64 : IR_F32, native_value(s, a)));
}

static mach_value select_extract(struct selector *s, const struct ir_inst *inst)
{
    ir_type from = ir_type_of(s->fn, inst->args[0]);
    unsigned per_part = 128 / ir_element_bits(from), lane = (unsigned)inst->imm % per_part;
    mach_value part = native_value(s, inst->args[0]);
    if (inst->imm >= per_part)
        part = EMIT(s, X_VEXTRACT128, ir_vector(from, per_part), from, .old = part,
                    .immediate = (int32_t)(inst->imm / per_part));
    if (!ir_is_float(from))
        return EMIT(s, lane ? X_VPEXTR : X_VMOV_OUT, inst->type, .old = part, .immediate = (int32_t)lane);
    if (!lane)
        return part;
    return x86_with_immediate(s, X_VPSHUFD, inst->type, part, is_wide(from) ? 0xee : (int32_t)lane);
}

static mach_value select_permute(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type, wanted = ir_integer_like(type);
    mach_value a = native_value(s, inst->args[0]), picks = native_value(s, inst->args[1]);
    if (ir_type_of(s->fn, inst->args[1]) != wanted)
        picks = is_wide(type) ? x86_unary(s, X_VPMOVZXDQ, wanted, picks) : x86_truncate(s, wanted, picks);
    if (!is_wide(type))
        return ir_lanes(type) == 4 ? x86_binary(s, X_VPERMILPS, type, a, picks)
                                   : x86_binary(s, X_VPERMD, type, picks, a);
    if (has_avx512(s))
        return x86_binary(s, X_VPERMQ, type, picks, a);
    /* Lane i is the 32-bit lanes 2i and 2i + 1. */
    picks = x86_with_immediate(s, X_VPSHUFD, wanted, x86_binary(s, X_VPADD, wanted, picks, picks), 0xa0);
    picks = x86_binary(s, X_VPOR, wanted, picks, native_splat(s, wanted, UINT64_C(1) << 32));
    return x86_binary(s, X_VPERMD, type, picks, a);
}

/* 0 if the picks are the even lanes of both sources, 1 if the odd; else -1. */
static int match_unzip(const uint64_t picks[], unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (picks[0] > 1 || picks[i] != 2 * (uint64_t)i + picks[0])
            return -1;
    return (int)picks[0];
}

/* 0 if the picks interleave the low halves of both sources, 1 if the high; else -1. */
static int match_zip(const uint64_t picks[], unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if ((picks[0] && picks[0] != count / 2) || picks[i] != picks[0] + i / 2 + (i % 2 ? count : 0))
            return -1;
    return picks[0] != 0;
}

static mach_value permute_words(struct selector *s, mach_value source, const uint64_t picks[AVX2_LANES],
                                unsigned used)
{
    ir_type words = ir_vector(IR_I32, AVX2_LANES);
    bool moves = false;
    for (unsigned i = 0; i < AVX2_LANES; i++)
        moves |= used >> i & 1 && picks[i] != i;
    return moves ? x86_binary(s, X_VPERMD, words, native_lanes(s, words, picks), source) : source;
}

static mach_value permute_and_blend(struct selector *s, ir_type type, mach_value a, mach_value b,
                                    const uint64_t lanes[])
{
    unsigned per_lane = ir_element_bits(type) / 32, count = ir_lanes(type) * per_lane, from_b = 0;
    uint64_t picks[AVX2_LANES] = {0};
    for (unsigned i = 0; i < count; i++) {
        uint64_t pick = lanes[i / per_lane] * per_lane + i % per_lane;
        picks[i] = pick % AVX2_LANES;
        from_b |= (unsigned)(pick >= AVX2_LANES) << i;
    }
    if (count < AVX2_LANES)
        return permute_words(s, x86_concat(s, ir_vector(type, AVX2_LANES), a, b), picks, 0xf);
    a = permute_words(s, a, picks, ~from_b);
    b = permute_words(s, b, picks, from_b);
    if (!from_b || from_b == 0xff)
        return from_b ? b : a;
    return EMIT(s, X_VPBLENDD, type, .a = a, .b = in_value(b), .immediate = (int32_t)from_b);
}

static mach_value select_permute2(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    unsigned count = ir_lanes(type);
    const struct ir_inst *given = inst_of(s, inst->args[2]);
    uint64_t picks[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < count; i++)
        picks[i] = given->op == OP_CONST ? given->imm : given->lane_bits[i];
    mach_value a = native_value(s, inst->args[0]);
    if (has_avx512(s)) {
        mach_value lanes = native_lanes(s, type, picks);
        return EMIT(s, X_VPERMT2, type, .old = a, .a = lanes, .b = x86_source(s, X_VPERMT2, inst->args[1]),
                    .swappable = 1 << USE_OLD | 1 << USE_A);
    }
    mach_value b = native_value(s, inst->args[1]);
    bool is_whole = count * ir_element_bits(type) == 256;
    int odd = match_unzip(picks, count), high = match_zip(picks, count);
    if (odd >= 0) {
        mach_value mixed = is_wide(type) ? x86_binary(s, odd ? X_VUNPCKH : X_VUNPCKL, type, a, b)
                                         : EMIT(s, X_VSHUFPS, type, .a = a, .b = in_value(b),
                                                .immediate = odd ? 0xdd : 0x88);
        return is_whole ? x86_with_immediate(s, X_VPERMQ_I, type, mixed, 0xd8) : mixed;
    }
    if (high < 0 || !is_whole)
        return permute_and_blend(s, type, a, b, picks);
    mach_value lows = x86_binary(s, X_VUNPCKL, type, a, b), highs = x86_binary(s, X_VUNPCKH, type, a, b);
    return EMIT(s, X_VPERM2X128, type, .a = lows, .b = in_value(highs), .immediate = high ? 0x31 : 0x20);
}

mach_value x86_select_lanes(struct selector *s, const struct ir_inst *inst)
{
    switch (inst->op) {
    case OP_SPLAT: return select_splat(s, inst);
    case OP_EXTRACT: return select_extract(s, inst);
    case OP_HALF: return x86_half(s, inst->type, native_value(s, inst->args[0]), inst->imm);
    case OP_HIGH_BYTES:
        return x86_with_immediate(s, X_VPSRAW_I, inst->type, native_value(s, inst->args[0]), 8);
    case OP_DOT2: return x86_binary_of(s, X_VPMADDWD, inst->type, inst->args[0], inst->args[1]);
    case OP_PERMUTE: return select_permute(s, inst);
    case OP_PERMUTE2: return select_permute2(s, inst);
    default: {
        assert(inst->op == OP_CONCAT);
        mach_value low = native_value(s, inst->args[0]);
        return x86_concat(s, inst->type, low, native_value(s, inst->args[1]));
    }
    }
}
