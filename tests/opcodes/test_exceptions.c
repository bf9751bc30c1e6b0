/* The exception flags, and what raises them besides rounding: sections 5.19.4, 11.2 and 12.2. */
#include "check.h"

#include <inttypes.h>

enum { ITEMS = 40 };

/* Code for which $s1 is the lane, and the flags that each wavefront then has. */
static const struct example {
    const char *code;
    uint32_t flags;
} examples[] = {
    {"", 0},
    {"setdetectexcept_u32 5; setdetectexcept_u32 0x48;", 13},
    {"setdetectexcept_u32 31; cleardetectexcept_u32 6;", 25},
    {"sub_u32 $s1, $s1, 3; cvt_f32_s32 $s1, $s1; div_f32 $s1, 0.0f, $s1;", 1},
    {"cmp_ne_b1_u32 $c0, $s1, 5; cbr_b1 $c0, @skip; div_f32 $s1, 1.0f, 0.0f; @skip:", 2},
    {"cmp_lt_b1_u32 $c0, $s1, 99; cbr_b1 $c0, @skip; div_f32 $s1, 1.0f, 0.0f; @skip:", 0},
    {"cmp_lt_b1_f32 $c0, 0F7fc00000, 1.0f;", 0},
    {"cmp_slt_b1_f32 $c0, 0F7fc00000, 1.0f;", 1},
    {"cmp_eq_b1_f16 $c0, 0H7d00, 1.0h;", 1},
    {"min_f64 $d1, 0D7ff8000000000000, 1.0;", 0},
    {"max_f64 $d1, 0D7ff4000000000000, 1.0;", 1},
    {"neg_f32 $s1, 0F7fa00000; class_b1_f32 $c0, $s1, 1;", 0},
    {"ceil_f32 $s1, 0.5f; fract_f32 $s1, 0F7f800000;", 0},
    {"fract_f32 $s1, -1.0e-20f;", 16},
    {"cvt_u8_f32 $s1, 255.5f; cvt_u8_f32 $s1, -0.5f;", 0},
    {"cvt_neari_u8_f32 $s1, 255.5f;", 1},
    {"cvt_s64_f64 $d1, 9223372036854775808.0;", 1},
    {"cvt_zeroi_sat_s32_f32 $s1, 0F7fc00000;", 0},
    {"cvt_szeroi_s32_f32 $s1, 2.0f;", 0},
    {"cvt_supi_sat_s32_f32 $s1, 2.5f;", 16},
    {"mul_pp_f16x2 $s1, f16x2(1.0h, 60000.0h), f16x2(1.0h, 2.0h);", 20},
};

static uint32_t output[ITEMS];

static unsigned check_flags(const void *context, const char *where)
{
    const struct example *example = context;
    for (unsigned i = 0; i < ITEMS; i++)
        if (output[i] != example->flags) {
            print_error("%s (%s): item %u has flags %" PRIu32 "\n", example->code, where, i, output[i]);
            return 1;
        }
    return 0;
}

static void a_wavefront_shares_its_flags(void **state)
{
    (void)state;
    _Alignas(16) const uint64_t arguments[2] = {(uintptr_t)output};
    struct launch launch = {
        .kernarg = arguments, .grid = {ITEMS, 1, 1}, .group = {ITEMS, 1, 1}, .dimensions = 1};
    unsigned faults = 0;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct text text = {0};
        text_printf(&text,
                    "module &m:1:0:$full:$large:$default;\n"
                    "prog kernel &k(kernarg_u64 %%out) {\nenabledetectexceptions 31;\nlaneid_u32 $s1;\n%s\n"
                    "getdetectexcept_u32 $s0; ld_kernarg_u64 $d8, [%%out]; workitemabsid_u64 $d9, 0;\n"
                    "mad_u64 $d8, $d9, 4, $d8; st_global_u32 $s0, [$d8]; ret; };\n",
                    examples[i].code);
        faults += run_everywhere((struct kernel_check){.text = text_string(&text),
                                                       .launch = launch,
                                                       .name = examples[i].code,
                                                       .output = output,
                                                       .output_size = sizeof output,
                                                       .check = check_flags,
                                                       .context = &examples[i]});
        text_free(&text);
    }
    assert_int_equal(faults, 0);
}

/* clang-format off */
static const struct opcode_row special_values[] = {
    {"min_f#", "fff", "0 -0 = -0, -0 0 = -0, snan 1 = nan, 1 snan = nan"},
    {"max_f#", "fff", "0 -0 = 0, -0 0 = 0, snan 1 = nan, 1 snan = nan"},
    {"min_f16", "hhh", "0x7d00 0x3c00 = 0x7f00, 0x7e00 0x3c00 = 0x3c00, 0 0x8000 = 0x8000"},
    {"fract_down_f#", "ff", "3 = 0, -0 = -0, -inf = -0, 2.25 = 0.25"},
    {"fract_down_f32", "ss", "-0x1.000002p-3 = 0x1.bffffep-1"},
    {"fract_up_f32", "ss", "-0x1.000002p-3 = 0x1.cp-1, -tiny = 0x1.fffffep-1"},
};
/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_wavefront_shares_its_flags),
                                       ROW_TEST(special_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
