/* Statements that compute. Operands are first brought into the range where an opcode is defined. */
#include "generator.h"

static const char *const common_integer[] = {
    "<add|add|sub|mul|min|max>_~# <I>, <i>, <i>",
    "<add|add|sub|mul|min|max>_~# <I>, <i>, <i>",
    "<and|or|xor|xor>_b# <I>, <i>, <i>",
    "<shl|shr>_~# <I>, <i>, <w>",
    "<shl|shr>_~# <I>, <i>, <1|2|4|7|16|24|31|32|33|63>",
    "mad_~# <I>, <i>, <i>, <i>",
    "<mov_b|not_b|neg_s|abs_s># <I>, <i>",
    "cmov_b# <I>, <c>, <i>, <i>",
    "cmp_<eq|ne|lt|le|gt|ge>_b1_~# <C>, <i>, <i>",
    "<and|or|xor|cmp_eq_b1|cmp_ne_b1>_b1 <C>, <c>, <c>",
    "<not|mov>_b1 <C>, <c>",
    "<div|rem>_~# <I>, <i>, <1|2|3|5|6|7|10|16|25|60|255|641|1000|65536|0x7fffffff|-2|-3|-7|-16|0x80000000>",
    "mov_b# <t>, <i>; mov_b# <I>, <i>; mov_b# <I>, <t>",
};

static const char *const rare_integer[] = {
    "<mulhi|mulhi|carry|borrow>_~# <I>, <i>, <i>",
    "or_b# <t>, <i>, 1; <div_u|rem_u|rem_s># <I>, <i>, <t>",
    "or_b# <t>, <i>, 2; and_b# <t>, <t>, <-2|-2|255>; div_s# <I>, <i>, <t>",
    "popcount_u32_b# <W>, <i>",
    "<firstbit|lastbit>_u32_~# <W>, <i>",
    "bitrev_b# <I>, <i>",
    "bitselect_b# <I>, <i>, <i>, <i>",
    "and_b32 <u>, <w>, 15; bitextract_~# <I>, <i>, <u>, <0|1|8|16|17>",
    "and_b32 <u>, <w>, 15; bitextract_~# <I>, <i>, <0|3|8|17>, <u>",
    "bitextract_~# <I>, <i>, <0|8|16>, <1|8|16>",
    "and_b32 <u>, <w>, 15; bitinsert_~# <I>, <i>, <i>, <u>, <0|1|8|17>",
    "and_b32 <u>, <w>, 15; bitmask_b# <I>, <0|5|17>, <u>",
    "shr_~32 <u>, <w>, 8; <mul24|mul24hi>_~32 <W>, <u>, <3|1000|0x7fffff>",
    "shr_~32 <u>, <w>, 8; <mad24|mad24hi>_~32 <W>, <u>, <u>, <w>",
    "cmp_<eq|ne|lt|le|gt|ge>_<s|u>32_~# <W>, <i>, <i>",
    "cmp_<eq|ne|lt|le|gt|ge>_<s|u>#_~32 <I>, <w>, <w>",
    "cmov_b1 <C>, <c>, <c>, <c>",
    "combine_v2_b64_b32 <X>, (<w>, <w>)",
    "expand_v2_b32_b64 (<W>, <u>), <x>",
    "expand_v2_b32_b64 (<u>, <W>), <x>",
    "combine_v2_b128_b64 $q0, (<x>, <x>); mov_b128 $q1, $q0; expand_v2_b64_b128 (<X>, $d99), $q1",
    "<dim|cuid|maxcuid>_u32 <W>",
    "<workgroupsize|gridgroups>_u32 <W>, <0|1|2>",
    "<packetid_u64|packetcompletionsig_sig64> <X>",
};

static const char *const common_float[] = {
    "<add|sub|mul>_f# <F>, <f>, <f>",
    "<add|sub|mul|div|min|max>_f# <F>, <f>, <f>",
    "<fma|mad>_f# <F>, <f>, <f>, <f>",
    "<neg|abs|mov>_f# <F>, <f>",
    "cmp_<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan|slt|sgeu>_b1_f# <C>, <f>, <f>",
    "mov_f# <t>, <f>; cmov_b# <t>, <c>, <t>, 0; add_f# <F>, <t>, <f>",
    "cvt_s32_s8 <u>, <w>; cvt_f#_s32 <F>, <u>",
};

static const char *const rare_float[] = {
    "<floor|ceil|rint|trunc|fract|sqrt><|_ftz>_f# <F>, <f>",
    "abs_f# <t>, <f>; sqrt_f# <F>, <t>",
    "<add|sub|mul|div|min|max>_ftz_f# <F>, <f>, <f>",
    "fma_ftz_f# <F>, <f>, <f>, <f>",
    "cvt_f#_s32 <t>, <w>; copysign_f# <F>, <f>, <t>",
    "class_b1_f# <C>, <f>, <3|0x204|0x60|0x90|0x108|0x3c|0x3c3>",
    "or_b32 <u>, <w>, 3; class_b1_f# <C>, <f>, <u>",
    "cmp_<eq|lt|geu|neu><|_ftz>_f#_f# <F>, <f>, <f>",
    "cmp_<eq|lt|geu|neu>_~32_f# <W>, <f>, <f>",
    "mov_b# <F>, <i>",
};

static const char *const integer_conversions[] = {
    "cvt_~#_<s8|u8|s16|u16> <I>, <w>",
    "cvt_<s8|u8|s16|u16>_~# <W>, <i>",
    "cvt_~#_b1 <I>, <c>",
    "cvt_b1_~# <C>, <i>",
    "cvt_~64_<s|u>32 <X>, <w>",
    "cvt_~32_<s|u>64 <W>, <x>",
};

static const char *const float_conversions[] = {
    "cvt<||_near|_zero|_up|_down>_f#_<s32|s32|u32|s16|u8> <F>, <w>",
    "cvt<||_near|_zero|_up|_down>_f#_~64 <F>, <x>",
    "cvt_<zeroi|neari|upi|downi>_sat_<s32|u32|s16|u16|s8|u8>_f# <W>, <f>",
    "cvt_<zeroi|neari|upi|downi>_sat_~64_f# <X>, <f>",
    "cvt_f#_s16 <t>, <w>; cvt<|_neari|_upi|_downi>_s32_f# <W>, <t>",
    "cvt_f#_u16 <t>, <w>; cvt<|_neari>_~#_f# <I>, <t>",
    "cvt<|_ftz>_f64_f32 <D>, <s>",
    "cvt<|_ftz><||_zero|_up|_down>_f32_f64 <S>, <d>",
    "cvt<||_zero|_up|_down>_f16_f# <u>, <f>; cvt_f#_f16 <F>, <u>",
    "cvt_f16_~32 <u>, <w>; cvt_u32_u16 <W>, <u>",
    "mov_b32 <u>, <w>; cvt_f#_f16 <F>, <u>",
    "cvt_f#_b1 <F>, <c>",
    "cvt_b1_f# <C>, <f>",
};

/* Which bits a NaN has is not defined, so all become one. */
const char *bits_of_variable(struct generator *g, enum value_type type, const char *name)
{
    if (type == TYPE_I32 || type == TYPE_I64)
        return name;
    unsigned bits = MAX(type_bits(type), 32);
    const char *result = temporary(g, bits);
    if (type == TYPE_B1)
        emit_code(g, "cvt_u32_b1 %s, %s", result, name);
    else
        emit_code(g, "cmp_nan_b1_f%u <p>, %s, %s; cmov_b%u %s, <p>, 77, %s", bits, name, name, bits, result,
                  name);
    return result;
}

static bool chooses_floats(struct generator *g)
{
    enum value_type type = pick_type(g);
    g->scope.bits = type_bits(type);
    return type >= TYPE_F32;
}

static void emit_operation(struct generator *g)
{
    bool is_rare = has(g, HAS_RARE_OPCODES) && chance(g, 40);
    if (chooses_floats(g))
        emit_code(g, "%s", is_rare ? PICK_FROM(g, rare_float) : PICK_FROM(g, common_float));
    else
        emit_code(g, "%s", is_rare ? PICK_FROM(g, rare_integer) : PICK_FROM(g, common_integer));
}

void statement_arithmetic(struct generator *g)
{
    for (unsigned count = 1 + pick(g, 4); count; count--) {
        bool was_muted = begin_part(g);
        emit_operation(g);
        end_part(g, was_muted);
    }
}

void statement_convert(struct generator *g)
{
    if (!chooses_floats(g)) {
        emit_code(g, "%s", PICK_FROM(g, integer_conversions));
    } else if (chance(g, 85)) {
        emit_code(g, "%s", PICK_FROM(g, float_conversions));
    } else {
        enum value_type type = g->scope.bits == 32 ? TYPE_F32 : TYPE_F64;
        emit_code(g, "mov_b# <I>, %s", bits_of_variable(g, type, pick_source(g, type)));
    }
}

/* Ids also meet arithmetic that does wrap. */
void statement_index(struct generator *g)
{
    static const char *const uses[] = {"mov_b#", "add_~#", "add_~#", "sub_~#", "mul_~#", "xor_b#"};
    unsigned use = pick(g, COUNT_OF(uses));
    const char *index = random_index(g, g->scope.bits).name;

    if (chance(g, 15)) {
        const char *sum = temporary(g, 32), *narrow = random_index(g, 32).name;
        emit_code(g, "add_u32 %s, %s, <0x7ffffff9|0xfffffff5|0x7fffffe0|-17>", sum, narrow);
        if (chance(g, 50))
            emit_code(g, "cvt_~64_~32 <X>, %s", sum);
        else
            emit_code(g, "cmp_<lt|le|gt|ge>_b1_~32 <C>, %s, <0|5|0x7ffffffc|0x80000004|-3>", sum);
    } else if (chance(g, 20)) {
        emit_code(g, "mov_b1 <C>, %s", random_condition(g));
    } else {
        emit_code(g, "%s <I>, %s%s", uses[use], index, use ? ", <i>" : "");
    }
}

void statement_cross_lane(struct generator *g)
{
    static const char *const queries[] = {
        "activelanecount_u32_b1 <W>, <c>",
        "activelaneid_u32 <W>",
        "laneid_u32 <W>",
        "add_u32 <W>, <w>, WAVESIZE",
        "activelanemask_v4_b64_b1 (<X>, $d97, $d98, $d99), <c>",
    };
    if (chance(g, 70))
        emit_code(g, "%s", PICK_FROM(g, queries));
    else
        emit_code(g, "activelanepermute_b# <I>, <i>, %s, <i>, <c>", random_index(g, 32).name);
}
