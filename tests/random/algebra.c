/* Statements that give the folding rules and the ranges of values something to get wrong. */
#include "generator.h"

#include <inttypes.h>

static const char *const first_links[] = {
    "mov_b# <t>, <i>",
    "and_b# <t>, <i>, <1|7|15|255|0xf0|0xffff|0x7fffffff|0x80000001|0xffffffff>",
    "cvt_~#_<s8|u8|s16|u16> <t>, <w>",
    "shr_~# <t>, <i>, <1|24|28|31|32|33|60>",
    "cmov_b# <t>, <c>, <0|1|-1|-8|16>, <0|1|5|-3|0x7fffffff>",
    "rem_~# <t>, <i>, <3|5|8>",
    "and_b# <v>, <i>, 1; add_u# <v>, <v>, <1|1|2|6>; <rem|rem|div>_<s|u|u># <t>, <i>, <v>",
    "and_b# <v>, <i>, 1; add_u# <v>, <v>, <1|2>; rem_u# <t>, <i>, <v>",
    "cvt_s#_s8 <t>, <w>; shr_u# <t>, <t>, <1|4|25>",
    "cvt_s#_s8 <v>, <w>; <min|max>_u# <t>, <i>, <v>",
};

static const char *const links[] = {
    "<add|sub>_u# <t>, <t>, <1|3|8|-1|-4|-16|0x7fffffff|0x7ffffff8|0x80000000>",
    "sub_u# <t>, <0|7|16|-1>, <t>",
    "mul_u# <t>, <t>, <3|4|12|-1|-4|0x10001|0x40000000|0x80000000>",
    "<shl|shr>_~# <t>, <t>, <1|2|3|4|8|16|28|31|32>",
    "shr_<s|u># <t>, <t>, <1|2|4|20|31>; shr_<s|u># <t>, <t>, <1|2|16|31|50>",
    "shl_u# <t>, <t>, 32; shr_~# <t>, <t>, 32",
    "shl_u# <t>, <t>, 24; shr_~# <t>, <t>, 24",
    "and_b32 <u>, <w>, <1|3|7|31>; <shl|shr>_~# <t>, <t>, <u>",
    "shl_u# <t>, <t>, 4; and_b32 <u>, <w>, 3; shr_~# <t>, <t>, <u>; and_b# <t>, <t>, <3|7|-4>",
    "<and|or|xor>_b# <t>, <t>, <1|3|4|7|15|16|21|48|255|-1|-4|-16|0xffffffff>",
    "<min|max>_<s|u># <t>, <t>, <0|1|7|100|-1|-5|0x7fffffff>",
    "cvt_s#_s8 <v>, <w>; <min|max|add|sub|mul>_<s|u># <t>, <t>, <v>",
    "cvt_u#_u8 <v>, <w>; shl_u# <t>, <t>, <4|7|8|9>; <add_u|or_b|xor_b># <t>, <t>, <v>",
    "<div|rem>_~# <t>, <t>, <2|3|4|7|16|-4>",
    "<not_b|neg_s|abs_s># <t>, <t>",
    "mov_b# <v>, <i>; add_u# <t>, <t>, <v>; sub_u# <t>, <t>, <v>",
    "mov_b1 <p>, <c>; cmov_b# <t>, <p>, <t>, <i>; cmov_b# <t>, <p>, <t>, <i>",
    "mov_b1 <p>, <c>; cmov_b# <t>, <p>, <i>, <t>; cmov_b# <t>, <p>, <i>, <t>",
};

static const char *const last_links[] = {
    "cmp_<lt|le|gt|ge|eq|ne>_u#_<s|u># <t>, <t>, <0|1|4|8|-1|-4|128|0x7fffffff|0x80000000>",
    "cvt_f#_<s|u># <t>, <t>",
    "mov_b# <t>, <t>",
    "mov_b# <t>, <t>",
};

static const char *const last_wide_links[] = {
    "cvt_~64_~32 <v>, <w>; cmp_<lt|le|gt>_u64_<s|u>64 <t>, <t>, <v>",
    "cvt_u32_u64 <u>, <t>; cvt_~64_~32 <t>, <u>",
    "cvt_f32_<s|u>64 <u>, <t>; cvt_u64_u32 <t>, <u>",
};

/* Up to `most` operations on one number. Returns the register of the result. */
static const char *emit_links(struct generator *g, const char *first, unsigned most)
{
    const char *code = first, *result = temporary(g, g->scope.bits);
    for (unsigned count = pick(g, most + 1); count; count--)
        code = arena_printf(g->arena, "%s; %s", code, PICK_FROM(g, links));
    emit_code(g, "%s; mov_b# %s, <t>", code, result);
    return result;
}

static const char *first_link(struct generator *g)
{
    if (g->in_kernel && has(g, HAS_PRAGMAS) && chance(g, 10))
        return arena_printf(g->arena, "%s <t>, %s", g->scope.bits == 64 ? "mov_b64" : "cvt_u32_u64",
                            global_id_bits(g, 0));
    if (chance(g, 40))
        return arena_printf(g->arena, "mov_b# <t>, %s",
                            chance(g, 50) ? random_index(g, g->scope.bits).name
                                          : random_axis(g, g->scope.bits, has(g, HAS_GROUP_IDS)).id.name);
    return PICK_FROM(g, first_links);
}

/* A range that is too narrow is likely to decide one of these wrongly. */
static void test_range(struct generator *g, const char *value)
{
    static const char *const bounds[] = {"<0|-1|-128>", "<1|2|3|7>", "<128|256|65536>"};
    const char *sum = temporary(g, 32);
    emit_code(g, "mov_b32 %s, 0", sum);
    for (unsigned i = 0; i < COUNT_OF(bounds); i++)
        emit_code(g, "cmp_lt_u32_<s|s|u># <u>, %s, %s; add_u32 %s, %s, <u>", value, bounds[i], sum, sum);
    add_to_checksum(g, sum);
}

void statement_chain(struct generator *g)
{
    g->scope.bits = chance(g, 25) ? 64 : 32;
    const char *first = first_link(g);
    if (g->scope.bits == 32 && chance(g, 35)) {
        const char *narrow = emit_links(g, first, 2);
        first = arena_printf(g->arena, "cvt_%s <t>, %s", chance(g, 50) ? "s64_s32" : "u64_u32", narrow);
        g->scope.bits = 64;
    }
    const char *last =
        g->scope.bits == 64 && chance(g, 40) ? PICK_FROM(g, last_wide_links) : PICK_FROM(g, last_links);
    const char *value = emit_links(g, first, 0);
    test_range(g, value);
    value = emit_links(g, arena_printf(g->arena, "mov_b# <t>, %s", value), 3);
    test_range(g, value);
    emit_code(g, "mov_b# <t>, %s; %s; mov_b# %s, <t>", value, last, value);
    add_to_checksum(g, value);
}

/* Compares a number with the ends of its range. */
void statement_probe(struct generator *g)
{
    struct index x = chance(g, 20) ? load_narrow_input(g) : random_index(g, g->scope.bits);
    for (unsigned i = 0; i < 4; i++) {
        const char *holds = temporary(g, 1);
        int64_t edge = i % 2 ? x.high - pick(g, 2) : x.low + pick(g, 2);
        emit_code(g, "cmp_<lt|le|gt|ge|eq|ne>_b1_<s|u>%u %s, %s, %" PRId64, x.bits, holds, x.name, edge);
        add_to_checksum(g, holds);
    }
}

static void unpack(struct generator *g, const char *word, unsigned width, const char *const parts[4])
{
    unsigned way = pick(g, 3);
    for (unsigned i = 0; i < 32 / width; i++) {
        unsigned at = i * width;
        if (way == 0)
            emit_code(g, "bitextract_~32 %s, %s, %u, %u", parts[i], word, at, width);
        else if (way == 1)
            emit_code(g, "shl_u32 <u>, %s, %u; shr_~32 %s, <u>, %u", word, 32 - width - at, parts[i],
                      32 - width);
        else
            emit_code(g, "shr_<s|u>32 <u>, %s, %u; cvt_~32_~%u %s, <u>", word, at, width, parts[i]);
    }
}

static void pick_factors(struct generator *g, unsigned width, const char *parts[4])
{
    const char *word = temporary(g, 32);
    for (unsigned i = 0; i < 4; i++)
        parts[i] = temporary(g, 32);
    if (width == 8 && chance(g, 30)) {
        load_four_bytes(g, g->scope.sign, parts);
        return;
    }
    if (chance(g, 50))
        load_input(g, TYPE_I32, word);
    else
        emit_code(g, "mov_b32 %s, %s", word, chance(g, 15) ? "<0x80808080|0xffffffff|0x7f80ff01>" : "<w>");
    unpack(g, word, width, parts);
}

/* Of packed bytes or halves. Now and then it only looks like one: a term is missing, or is another's. */
void statement_dot_product(struct generator *g)
{
    unsigned width = chance(g, 85) ? 8 : 16, count = 32 / width, first = chance(g, 70) ? 0 : pick(g, count);
    const char *left[4], *right[4], *variable = pick_destination(g, TYPE_I32), *sum = temporary(g, 32);
    pick_factors(g, width, left);
    if (chance(g, 35))
        g->scope.sign = g->scope.sign == 's' ? 'u' : 's';
    pick_factors(g, width, right);

    bool starts_from_variable = chance(g, 50), is_fused = chance(g, 40);
    emit_code(g, "mov_b32 %s, %s", sum, starts_from_variable ? variable : "0");
    for (unsigned i = 0; i < count; i++) {
        const char *a = left[(first + i) % count], *b = right[(first + i + chance(g, 3)) % count];
        if (chance(g, 3))
            continue;
        if (is_fused)
            emit_code(g, "mad_~32 %s, %s, %s, %s", sum, a, b, sum);
        else
            emit_code(g, "mul_~32 <u>, %s, %s; %s_~32 %s, %s, <u>", a, b, chance(g, 3) ? "sub" : "add", sum,
                      sum);
    }
    emit_code(g, "add_u32 %s, %s, %s", variable, sum, starts_from_variable ? "0" : variable);
}
