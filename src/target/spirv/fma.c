/* The fused multiply-add, on a device that would round the product. */
#include "target/spirv/real.h"
#include "target/spirv/twin.h"

/* A double holds the product of two floats. The sum is rounded to odd, so that rounding it again does no
 * harm: Boldo and Melquiond, "Emulation of a FMA and Correctly Rounded Sums", 2008. */
static ir_ref fuse_in_doubles(const struct lowering *l, struct ir_builder *b, const ir_ref args[3])
{
    ir_ref wide[3];
    for (unsigned i = 0; i < 3; i++)
        wide[i] = ir_convert(b, OP_F_TO_F, IR_F64, args[i]);
    ir_ref product = ir_binary(b, OP_FMUL, wide[0], wide[1]), sum = ir_binary(b, OP_FADD, product, wide[2]);
    ir_ref added = ir_binary(b, OP_FSUB, sum, product);
    ir_ref error = ir_binary(b, OP_FSUB, product, ir_binary(b, OP_FSUB, sum, added));
    error = ir_binary(b, OP_FADD, error, ir_binary(b, OP_FSUB, wide[2], added));

    ir_ref bits = real_bits(b, sum);
    ir_ref overshoots = ir_with_const(b, OP_SHR_U, ir_binary(b, OP_XOR, bits, real_bits(b, error)), 63);
    ir_ref odd = ir_with_const(b, OP_OR, ir_binary(b, OP_SUB, bits, overshoots), 1);
    bits = ir_select(b, compare_with(b, IR_LESS | IR_GREATER, error, 0), odd, bits);
    return convert_exactly(l, b, OP_F_TO_F, IR_F32, ir_convert(b, OP_BITCAST, IR_F64, bits));
}

static ir_ref with_top_at(struct ir_builder *b, struct real_parts parts, unsigned top)
{
    return ir_with_const(b, OP_SHL, parts.significand, top - parts.top);
}

static struct twin shift_down_sticky(struct ir_builder *b, struct twin x, ir_ref count)
{
    ir_ref loses_bits = ir_binary(b, OP_LT_U, twin_count_zeros(b, OP_CTZ, x), count);
    x = twin_shift(b, OP_SHR_U, x, count);
    x.low = ir_binary(b, OP_OR, x.low, one_if(b, ir_type_of(b->fn, x.low), loses_bits));
    return x;
}

/* For operands that are finite and not 0. Both terms have their bit of weight 1 under three spare ones. */
static ir_ref fuse_ordinary(struct ir_builder *b, ir_type real, const ir_ref args[3])
{
    struct real_format format = format_of(real);
    unsigned width = format.width;
    struct real_parts x = real_unpack(b, args[0]), y = real_unpack(b, args[1]), z = real_unpack(b, args[2]);
    ir_ref zero = ir_const(b, format.integer, 0), factor = with_top_at(b, x, width - 2);
    struct twin product = twin_product(b, factor, with_top_at(b, y, width - 2));
    struct twin addend = {zero, with_top_at(b, z, width - 4)};
    ir_ref exponent =
        ir_with_const(b, OP_SUB, ir_binary(b, OP_ADD, x.exponent, y.exponent), format_bias(format));
    ir_ref product_is_negative = ir_binary(b, OP_XOR, x.is_negative, y.is_negative);

    ir_ref lead = ir_binary(b, OP_SUB, exponent, z.exponent),
           addend_leads = ir_with_const(b, OP_LT_S, lead, 0);
    ir_ref distance = ir_with_const(b, OP_MIN_U, ir_unary(b, OP_ABS, lead), 2 * width - 1);
    struct twin lesser = shift_down_sticky(b, twin_select(b, addend_leads, product, addend), distance);
    lesser = twin_negated_if(b, ir_binary(b, OP_XOR, product_is_negative, z.is_negative), lesser);
    struct twin sum = twin_add(b, twin_select(b, addend_leads, addend, product), lesser);
    ir_ref flips = ir_with_const(b, OP_LT_S, sum.high, 0);
    sum = twin_negated_if(b, flips, sum);

    ir_ref zeros = twin_count_zeros(b, OP_CLZ, sum);
    struct twin normal = twin_shift(b, OP_SHL, sum, zeros);
    ir_ref rest = ir_binary(b, OP_OR, normal.low, ir_with_const(b, OP_AND, normal.high, 3));
    struct real_parts result = {.significand = sticky(b, ir_with_const(b, OP_SHR_U, normal.high, 2), rest),
                                .top = width - 3};
    result.is_negative =
        ir_binary(b, OP_XOR, flips, ir_select(b, addend_leads, z.is_negative, product_is_negative));
    exponent = ir_with_const(b, OP_ADD, ir_binary(b, OP_MAX_S, exponent, z.exponent), 3);
    result.exponent = ir_binary(b, OP_SUB, exponent, zeros);
    ir_ref bits = real_pack(b, format, result, IR_ROUND_NEAR);
    return ir_convert(b, OP_BITCAST, real, ir_select(b, ir_with_const(b, OP_EQ, normal.high, 0), zero, bits));
}

static ir_ref fuse_in_integers(struct ir_builder *b, ir_type real, const ir_ref args[3])
{
    ir_ref addend = args[2], product = ir_binary(b, OP_FMUL, args[0], args[1]);
    ir_ref result = ir_select(b, compare_with(b, IR_EQUAL, addend, 0), product, addend);
    ir_ref fused = fuse_ordinary(b, real, args);
    result = ir_select(b, real_is_ordinary(b, addend), fused, result);
    ir_ref may_round = real_is_ordinary(b, args[0]);
    may_round = ir_binary(b, OP_AND, may_round, real_is_ordinary(b, args[1]));
    return ir_select(b, may_round, result, ir_binary(b, OP_FADD, product, addend));
}

ir_ref lower_fma(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    if (inst.type == IR_F32 ? l->features.f32.fuses : l->features.f64.fuses)
        return ir_emit(b, inst);
    ir_ref result = inst.type == IR_F32 && l->features.has_doubles
                        ? fuse_in_doubles(l, b, inst.args)
                        : fuse_in_integers(b, inst.type, inst.args);
    /* The addend's NaN goes before one that the product makes. */
    ir_ref addend = inst.args[2], is_nan = ir_fcmp(b, IR_UNORDERED, addend, addend);
    return ir_select(b, is_nan, ir_binary(b, OP_FADD, addend, addend), result);
}
