#include "check.h"

/* Sections 5.11 and 5.12, with IEEE 754 for the values. */
static const struct opcode_row arithmetic[] = {
    {"add_f# add_near_f#", "fff",
     "1.5 2.25 = 3.75, -0 0 = 0, -0 -0 = -0, 0 -0 = 0, 1 -1 = 0, inf -inf = nan, most most = inf, tiny 0 = "
     "tiny, nan 1 = nan"},
    {"add_f32", "sss", "1 0x1p-24 = 1, 0x1.000002p0 0x1p-24 = 0x1.000004p0, tiny tiny = 0x1p-148"},
    {"add_f64", "ddd", "1 0x1p-53 = 1, 0x1.0000000000001p0 0x1p-53 = 0x1.0000000000002p0"},
    {"sub_f#", "fff", "1 3 = -2, 0 0 = 0, -0 0 = -0, -0 -0 = 0, inf inf = nan, 0 tiny = -tiny, 5 5 = 0"},
    {"mul_f#", "fff",
     "1.5 -2 = -3, inf 0 = nan, -3 0 = -0, tiny 0.5 = 0, -tiny 1 = -tiny, most 2 = inf, nan 0 = nan"},
    {"div_f#", "fff",
     "3 2 = 1.5, 1 0 = inf, 1 -0 = -inf, 0 0 = nan, inf inf = nan, -1 inf = -0, tiny tiny = 1, most most = "
     "1"},
    {"div_f32", "sss", "1 3 = 0x1.555556p-2, 5 3 = 0x1.aaaaaap0, least 4 = 0x1p-128, 0x1p127 0x1p127 = 1"},
    {"div_f64", "ddd", "1 3 = 0x1.5555555555555p-2, 5 3 = 0x1.aaaaaaaaaaaabp0"},
    {"fma_f#", "ffff",
     "2 3 4 = 10, most 2 -most = most, inf 0 1 = nan, -0 1 -0 = -0, -0 1 0 = 0, 1 1 nan = nan"},
    {"fma_f32", "ssss", "0x1.000002p0 0x1.000002p0 -0x1.000004p0 = 0x1p-46"},
    {"fma_f64", "dddd", "0x1.0000000000001p0 0x1.0000000000001p0 -0x1.0000000000002p0 = 0x1p-104"},
    {"mul_f32", "ssss", "0x1.000002p0 0x1.000002p0 -0x1.000004p0 = 0",
     "@ $s20, %1, %2; add_f32 %0, $s20, %3;"},
    {"mad_f# nfma_f#", "ffff", "2 3 4 = 10, -1.5 2 0.25 = -2.75"},
    {"sqrt_f#", "ff", "6.25 = 2.5, -0 = -0, -1 = nan, inf = inf, -tiny = nan"},
    {"sqrt_f32", "ss", "2 = 0x1.6a09e6p0, 0x1p-148 = 0x1p-74"},
    {"sqrt_f64", "dd", "2 = 0x1.6a09e667f3bcdp0, tiny = 0x1p-537"},
    {"min_f#", "fff",
     "1 2 = 1, 2 -1 = -1, nan 3 = 3, 3 nan = 3, nan nan = nan, -inf tiny = -inf, tiny least = tiny"},
    {"max_f#", "fff",
     "1 2 = 2, 2 -1 = 2, nan 3 = 3, 3 nan = 3, nan nan = nan, -inf nan = -inf, 0 tiny = tiny"},
    {"floor_f#", "ff",
     "1.5 = 1, -1.5 = -2, -0 = -0, tiny = 0, -tiny = -1, inf = inf, most = most, nan = nan"},
    {"ceil_f#", "ff", "1.5 = 2, -1.5 = -1, -0.5 = -0, tiny = 1, -inf = -inf"},
    {"trunc_f#", "ff", "1.75 = 1, -1.75 = -1, -0.5 = -0, 1e30 = 1e30"},
    {"rint_f#", "ff",
     "0.5 = 0, 1.5 = 2, 2.5 = 2, -0.5 = -0, -2.75 = -3, 8388607.5 = 8388608, 8388609 = 8388609"},
    {"fract_f#", "ff",
     "3.25 = 0.25, -3.25 = 0.75, 0 = 0, -0 = -0, inf = 0, -inf = -0, nan = nan, -2 = 0, tiny = tiny"},
    {"fract_f32", "ss", "-tiny = 0x1.fffffep-1, -1e-10 = 0x1.fffffep-1"},
    {"fract_f64", "dd", "-tiny = 0x1.fffffffffffffp-1"},
};

/* Section 4.19.3. */
static const struct opcode_row flushing[] = {
    {"add_ftz_f#", "fff", "tiny tiny = 0, -tiny -tiny = -0, least -tiny = least, 1 2 = 3"},
    {"sub_ftz_f32", "sss", "0x1.8p-126 least = 0, least 0x1.8p-126 = -0"},
    {"mul_ftz_f#", "fff", "tiny most = 0, least 0.5 = 0, -least 0.5 = -0, least 1 = least, tiny inf = nan"},
    {"div_ftz_f#", "fff", "1 tiny = inf, least 2 = 0, tiny tiny = nan"},
    {"fma_ftz_f#", "ffff", "tiny most 0 = 0, least 0.5 0 = 0, least 1 tiny = least"},
    {"sqrt_ftz_f#", "ff", "tiny = 0, -tiny = -0"},
    {"max_ftz_f#", "fff", "tiny -1 = 0"},
    {"min_ftz_f#", "fff", "-tiny 1 = -0"},
    {"floor_ftz_f# fract_ftz_f#", "ff", "-tiny = -0"},
    {"ceil_ftz_f#", "ff", "tiny = 0"},
    {"cmp_eq_ftz_b1_f#", "cff", "tiny 0 = 1, tiny -tiny = 1, least 0 = 0"},
};

/* Section 5.13. Results are read as integers where a NaN's bits matter. */
static const struct opcode_row bit_operations[] = {
    {"abs_f#", "ff", "-2 = 2, -0 = 0, -tiny = tiny, -inf = inf"},
    {"neg_f#", "ff", "2 = -2, 0 = -0, -0 = 0, tiny = -tiny"},
    {"abs_f32 neg_f32", "ww", "0xffa00001 = 0x7fa00001"},
    {"abs_f64 neg_f64", "xx", "0xfff4000000000001 = 0x7ff4000000000001"},
    {"copysign_f#", "fff", "2 -0 = -2, -2 0 = 2, tiny -1 = -tiny, inf -nan = -inf, -3 nan = 3"},
    {"class_b1_f#", "cfw",
     "snan 1 = 1, nan 2 = 1, -nan 2 = 1, -inf 4 = 1, -most 8 = 1, -least 8 = 1, -tiny 16 = 1, -0 32 = 1, 0 "
     "64 = 1, "
     "tiny 128 = 1, least 256 = 1, inf 512 = 1"},
    {"class_b1_f#", "cfw",
     "snan -2 = 0, nan -3 = 0, -inf -5 = 0, -1 -9 = 0, -tiny -17 = 0, -0 -33 = 0, 0 -65 = 0, tiny -129 = 0, "
     "most -257 = 0, inf -513 = 0"},
};

/* Section 5.14 leaves the accuracy to us. */
static const struct opcode_row native[] = {
    {"nrcp_f#", "ff",
     "4 = ~0.25, -3 = ~-0.333333333333333333, 1e-20 = ~1e20, 0 = inf, -0 = -inf, inf = 0, nan = nan"},
    {"nrsqrt_f#", "ff", "4 = ~0.5, 2 = ~0.707106781186547524, 1e20 = ~1e-10, 0 = inf, inf = 0, -1 = nan"},
    {"nsqrt_f#", "ff", "4 = ~2, 2 = ~1.41421356237309505, 0 = 0, inf = inf, -1 = nan"},
    {"nsin_f32", "ss", "0 = 0, 0.5 = ~~0.4794255, -2 = ~~-0.9092974, 4 = ~~-0.7568025, 100 = ~~-0.5063656"},
    {"ncos_f32", "ss", "0 = ~~1, 0.5 = ~~0.8775826, -2 = ~~-0.4161468, 4 = ~~-0.6536436, 100 = ~~0.8623189"},
    {"nexp2_f32", "ss",
     "0 = ~~1, 0.5 = ~~1.4142136, -10 = ~~0x1p-10, 127 = ~~0x1p127, 200 = inf, -inf = 0, nan = nan"},
    {"nlog2_f32", "ss", "8 = ~~3, 10 = ~~3.3219281, 0.75 = ~~-0.4150375, 0 = -inf, inf = inf, -1 = nan"},
};

#define RELATIONS(less, equal, greater, unordered)                                                       \
    "1 2 = " #less ", 2 2 = " #equal ", 3 2 = " #greater ", nan 2 = " #unordered ", 2 nan = " #unordered \
    ", nan nan = " #unordered ", -0 0 = " #equal ", inf inf = " #equal ", tiny 0 = " #greater

/* Table 5-26. */
static const struct opcode_row comparisons[] = {
    {"cmp_eq_b1_f# cmp_seq_b1_f32", "cff", RELATIONS(0, 1, 0, 0)},
    {"cmp_ne_b1_f# cmp_sne_b1_f32", "cff", RELATIONS(1, 0, 1, 0)},
    {"cmp_lt_b1_f# cmp_slt_b1_f32", "cff", RELATIONS(1, 0, 0, 0)},
    {"cmp_le_b1_f# cmp_sle_b1_f32", "cff", RELATIONS(1, 1, 0, 0)},
    {"cmp_gt_b1_f# cmp_sgt_b1_f32", "cff", RELATIONS(0, 0, 1, 0)},
    {"cmp_ge_b1_f# cmp_sge_b1_f32", "cff", RELATIONS(0, 1, 1, 0)},
    {"cmp_equ_b1_f# cmp_sequ_b1_f32", "cff", RELATIONS(0, 1, 0, 1)},
    {"cmp_neu_b1_f# cmp_sneu_b1_f32", "cff", RELATIONS(1, 0, 1, 1)},
    {"cmp_ltu_b1_f# cmp_sltu_b1_f32", "cff", RELATIONS(1, 0, 0, 1)},
    {"cmp_leu_b1_f# cmp_sleu_b1_f32", "cff", RELATIONS(1, 1, 0, 1)},
    {"cmp_gtu_b1_f# cmp_sgtu_b1_f32", "cff", RELATIONS(0, 0, 1, 1)},
    {"cmp_geu_b1_f# cmp_sgeu_b1_f32", "cff", RELATIONS(0, 1, 1, 1)},
    {"cmp_num_b1_f# cmp_snum_b1_f32", "cff", RELATIONS(1, 1, 1, 0)},
    {"cmp_nan_b1_f# cmp_snan_b1_f32", "cff", RELATIONS(0, 0, 0, 1)},
    {"cmp_lt_u32_f#", "wff", RELATIONS(-1, 0, 0, 0)},
    {"cmp_geu_s64_f#", "xff", RELATIONS(0, -1, -1, -1)},
    {"cmp_lt_f32_f#", "sff", RELATIONS(1, 0, 0, 0)},
};

int main(void)
{
    const struct CMUnitTest tests[] = {ROW_TEST(arithmetic), ROW_TEST(flushing), ROW_TEST(bit_operations),
                                       ROW_TEST(native), ROW_TEST(comparisons)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
