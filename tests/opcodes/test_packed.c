/* Packed data and multimedia: sections 4.14, 5.9, 5.10 and 5.15. */
#include "check.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

__extension__ typedef __int128 wide;

enum { CASES = 96 };

static struct trial {
    uint8_t sources[CASES][3][16]; /* the third is what the destination held before */
    uint8_t found[CASES][16];
    const char *name, *packing;
    bool is_signed;
    unsigned bits, count;
    char opcode[64];
} trial;

static wide element(const uint8_t *bytes, unsigned index, bool is_signed)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes + index * trial.bits / 8, trial.bits / 8);
    return is_signed ? (wide)sign_extend(bits, trial.bits) : (wide)bits;
}

static bool is(const char *name)
{
    return strcmp(trial.name, name) == 0;
}

/* Past 2^127, a product is only known to be too large. */
static wide product(wide x, wide y)
{
    wide result;
    return __builtin_mul_overflow(x, y, &result) ? ((wide)1 << 126) | (uint64_t)result : result;
}

static wide exact_result(wide x, wide y, unsigned shift)
{
    __extension__ typedef unsigned __int128 unsigned_wide;
    const struct {
        const char *name;
        wide value;
    } results[] = {
        {"add", x + y},
        {"sub", x - y},
        {"mul", product(x, y)},
        {"min", MIN(x, y)},
        {"max", MAX(x, y)},
        {"neg", -x},
        {"abs", MAX(x, -x)},
        {"shr", x >> shift},
        {"shl", (wide)((unsigned_wide)x << shift)},
        {"cmp_lt", -(x < y)},
        {"cmp_eq", -(x == y)},
        {"mulhi", (wide)((unsigned_wide)x * (unsigned_wide)y >> trial.bits)},
    };
    size_t i = 0;
    while (!is(results[i].name))
        i++;
    return results[i].value;
}

static uint64_t expected_element(unsigned k, unsigned i)
{
    const char *packing = *trial.packing ? trial.packing + 1 : "pp";
    bool first_is_lowest = packing[0] == 's', second_is_lowest = packing[1] != 'p';
    if (first_is_lowest && second_is_lowest && i > 0)
        return (uint64_t)element(trial.sources[k][2], i, false);
    wide x = element(trial.sources[k][0], first_is_lowest ? 0 : i, trial.is_signed);
    wide y = element(trial.sources[k][1], second_is_lowest ? 0 : i, trial.is_signed);
    wide result = exact_result(x, y, trial.sources[k][1][0] % trial.bits);
    wide most = low_bits(trial.bits - trial.is_signed), least = trial.is_signed ? ~most : 0;
    return (uint64_t)(strstr(packing, "sat") ? MAX(MIN(result, most), least) : result) & low_bits(trial.bits);
}

static unsigned check(const void *context, const char *where)
{
    (void)context;
    for (unsigned n = 0; n < CASES * trial.count; n++) {
        unsigned k = n / trial.count, i = n % trial.count;
        uint64_t found = (uint64_t)element(trial.found[k], i, false);
        if (found != expected_element(k, i)) {
            print_error("%s (%s), case %u, element %u: %#" PRIx64 ", not %#" PRIx64 "\n", trial.opcode, where,
                        k, i, found, expected_element(k, i));
            return 1;
        }
    }
    return 0;
}

static void choose_cases(void)
{
    uint64_t state = trial.bits, top = UINT64_C(1) << (trial.bits - 1);
    uint8_t *bytes = (uint8_t *)trial.sources;
    for (size_t at = 0; at < sizeof trial.sources; at += trial.bits / 8) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint64_t choices[] = {
            0, 1, 2, UINT64_MAX, top, top - 1, state >> 7, state >> 7, state >> (64 - trial.bits / 2)};
        memcpy(bytes + at, &choices[(state >> 40) % COUNT_OF(choices)], trial.bits / 8);
    }
}

static unsigned run_trial(void)
{
    unsigned size = trial.bits * trial.count;
    char letter = size == 32 ? 's' : size == 64 ? 'd' : 'q', type[16];
    const char *moved = size == 32 ? "u32" : size == 64 ? "u64" : "b128";
    snprintf(type, sizeof type, "%ux%u", trial.bits, trial.count);
    bool compares = trial.name[0] == 'c';
    snprintf(trial.opcode, sizeof trial.opcode, "%s%s%s%s_%c%s", trial.name, trial.packing,
             compares ? "_u" : "", compares ? type : "", "us"[trial.is_signed], type);

    struct text text = {0};
    text_puts(&text,
              "module &m:1:0:$full:$large:$default;\nprog kernel &k(kernarg_u64 %in, kernarg_u64 %out) {\n"
              "ld_kernarg_u64 $d8, [%in]; ld_kernarg_u64 $d9, [%out]; workitemabsid_u64 $d7, 0;\n"
              "mad_u64 $d8, $d7, 48, $d8; mad_u64 $d9, $d7, 16, $d9; ld_global_u32 $s4, [$d8+16];\n");
    for (unsigned i = 0; i < 3; i++)
        text_printf(&text, "ld_global_%s $%c%u, [$d8+%u];\n", moved, letter, i, 16 * i);
    text_printf(&text, "%s $%c2, $%c0", trial.opcode, letter, letter);
    if (!is("neg") && !is("abs"))
        text_printf(&text, ", $%c%d", *trial.packing ? letter : 's', *trial.packing ? 1 : 4);
    text_printf(&text, ";\nst_global_%s $%c2, [$d9];\nret;\n};\n", moved, letter);

    return run_cases(&text, (struct cases){trial.opcode,
                                           CASES,
                                           CASES,
                                           {&trial, sizeof trial},
                                           trial.sources,
                                           trial.found,
                                           sizeof trial.found,
                                           check});
}

static void integer_arithmetic_works_on_each_element(void **state)
{
    (void)state;
    static const char *const forms[][2] = {
        {"add", "_pp"},    {"add", "_ps_sat"}, {"add", "_ss_sat"}, {"sub", "_sp"},   {"sub", "_pp_sat"},
        {"mul", "_pp"},    {"mul", "_pp_sat"}, {"mul", "_ss"},     {"mulhi", "_pp"}, {"min", "_ps"},
        {"max", "_pp"},    {"neg", "_p"},      {"abs", "_p"},      {"abs", "_s"},    {"cmp_lt", "_pp"},
        {"cmp_eq", "_pp"}, {"shl", ""},        {"shr", ""},
    };
    static const unsigned shapes[][2] = {{8, 4}, {8, 16}, {16, 2}, {16, 4}, {32, 2}, {32, 4}, {64, 2}};
    unsigned faults = 0;
    for (size_t n = 0; n < COUNT_OF(shapes) * COUNT_OF(forms) * 2; n++) {
        const unsigned *shape = shapes[n / 2 / COUNT_OF(forms)];
        const char *const *form = forms[n / 2 % COUNT_OF(forms)];
        trial = (struct trial){
            .name = form[0], .packing = form[1], .is_signed = n % 2, .bits = shape[0], .count = shape[1]};
        choose_cases();
        if (trial.is_signed || (!is("neg") && !is("abs")))
            faults += run_trial();
    }
    assert_int_equal(faults, 0);
}

/* Applies the opcode to (%1, %2) and (%2, %1) as 128-bit values, and gives one half of the result. */
#define ON_QUADS(rest, half)                                                                          \
    "combine_v2_b128_b64 $q1, (%1, %2); combine_v2_b128_b64 $q2, (%2, %1); @ $q0, $q1, $q2" rest "; " \
    "expand_v2_b64_b128 ($d12, $d13), $q0; mov_b64 %0, " half ";"

/* clang-format off */
static const struct opcode_row constants[] = {
    {"add_pp_sat_s8x4", "www", "0x7f80017f 0x01ff0180 = 0x7f8002ff"},
    {"sub_pp_sat_u16x2", "www", "0x00010005 0x00020003 = 0x00000002"},
    {"mulhi_pp_s16x2", "www", "0x8000ffff 0x80000002 = 0x4000ffff"},
    {"min_pp_u8x4", "www", "0xff008001 0x01ff7f02 = 0x01007f01"},
};

static const struct opcode_row floats[] = {
    {"add_pp_f16x2", "www", "0x3c004000 0x3c004200 = 0x40004500"},
    {"add_up_ps_f16x2", "www", "0x3c00bc00 0x77770001 = 0x3c01bbff"},
    {"mul_sp_f32x2", "xxx", "0x7fc0000040000000 0x3f80000040400000 = 0x4000000040c00000"},
    {"div_ss_f32x2", "xxx", "0x3f800000 0x40800000 = 0x123456783e800000", "mov_b64 %0, 0x1234567800000000; @ %0, %1, %2;"},
    {"min_pp_f32x2", "xxx", "0x7fc0000000000000 0x3f80000080000000 = 0x3f80000080000000"},
    {"floor_ftz_p_f32x2", "xx", "0x80000001bfc00000 = 0x80000000c0000000"},
    {"sqrt_p_f16x4", "xx", "0x4400488000003c00 = 0x4000420000003c00"},
    {"neg_p_f16x2", "ww", "0x3c008000 = 0xbc000000"},
    {"copysign_pp_f16x2", "www", "0x3c00c000 0x80000000 = 0xbc004000"},
    {"cmp_ltu_pp_u16x2_f16x2", "www", "0x7e004000 0x00003c00 = 0xffff0000"},
    {"sub_pp_f64x2", "ddd", "5 2 = -3", ON_QUADS("", "$d13")},
};

static const struct opcode_row rearrangements[] = {
    {"shuffle_u8x4", "www", "0xa3a2a1a0 0xb3b2b1b0 = 0xb0b1a2a3", "@ %0, %1, %2, 0x1b;"},
    {"shuffle_s16x4", "xxx", "0xa3a3a2a2a1a1a0a0 0xb3b3b2b2b1b1b0b0 = 0xb2b2b1b1a0a0a3a3", "@ %0, %1, %2, 0x93;"},
    {"shuffle_f32x2", "xxx", "0x1111111122222222 0x3333333344444444 = 0x4444444411111111", "@ %0, %1, %2, 1;"},
    {"unpacklo_u8x4", "www", "0xa3a2a1a0 0xb3b2b1b0 = 0xb1a1b0a0"},
    {"unpackhi_s8x8", "xxx", "0xa7a6a5a4a3a2a1a0 0xb7b6b5b4b3b2b1b0 = 0xb7a7b6a6b5a5b4a4"},
    {"pack_u8x8_u32", "xxww", "0x1111111111111111 0xabcd 0 = 0x11111111111111cd, 0x1111111111111111 0xabcd 14 = 0x11cd111111111111"},
    {"pack_f32x2_f32", "xxsw", "0x1111111122222222 1 1 = 0x3f80000022222222, 0x1111111122222222 1 2 = 0x111111113f800000"},
    {"pack_f16x2_f16", "wwww", "0x11112222 0xffff3c00 0 = 0x11113c00"},
    {"unpack_s32_s8x8", "wxw", "0x0080000000007f00 1 = 127, 0x0080000000007f00 6 = -128, 0x0080000000007f00 9 = 127"},
    {"unpack_u32_u16x4", "wxw", "0x8001000000000000 3 = 0x8001"},
    {"unpack_f64_f64x2", "dddw", "3 4 0 = 3, 3 4 1 = 4", "combine_v2_b128_b64 $q1, (%1, %2); @ %0, $q1, %3;"},
    {"cmov_u8x4", "wwww", "0x00800100 0xaaaaaaaa 0xbbbbbbbb = 0xbbaaaabb"},
    {"cmov_f32x2", "xxxx", "0x8000000000000000 0x1111111122222222 0x3333333344444444 = 0x1111111144444444"},
    {"cmov_s64x2", "xxx", "0 9 = 0, 7 9 = 9, 0x100000000 5 = 5", ON_QUADS(", $q1", "$d12")},
};

static const struct opcode_row multimedia[] = {
    {"bitalign_b32", "wwww", "0xa3a2a1a0 0xb3b2b1b0 8 = 0xb0a3a2a1, 0xa3a2a1a0 0xb3b2b1b0 32 = 0xa3a2a1a0, 0 3 31 = 6"},
    {"bytealign_b32", "wwww", "0xa3a2a1a0 0xb3b2b1b0 3 = 0xb2b1b0a3, 0xa3a2a1a0 0xb3b2b1b0 4 = 0xa3a2a1a0"},
    {"lerp_u8x4", "wwww", "0xffff0003 0xfffe0104 0x01010102 = 0xffff0103, 0xfe 0xff 0 = 0xfe"},
    {"packcvt_u8x4_f32", "wssss", "0.5 1.5 300 -2 = 0x00ff0200, nan 254.5 inf 7 = 0x07fffe00"},
    {"unpackcvt_f32_u8x4", "sw", "0x00fe0000 = 254", "@ %0, %1, 2;"},
    {"sad_u32_u32", "wwww", "1 0xffffffff 3 = 1, 9 4 1 = 6"},
    {"sad_u32_u16x2", "wwww", "0xffff0001 0x00000003 1 = 0x10002"},
    {"sad_u32_u8x4", "wwww", "0xff000a01 0x00ff0103 1 = 522"},
    {"sadhi_u16x2_u8x4", "wwww", "0xff000a01 0x00ff0103 0xffff1234 = 0x02081234"},
};
/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(integer_arithmetic_works_on_each_element),
                                       ROW_TEST(constants), ROW_TEST(floats), ROW_TEST(rearrangements),
                                       ROW_TEST(multimedia)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
