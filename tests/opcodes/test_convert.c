/* Section 5.19. */
#include "check.h"

static const struct opcode_row between_integers[] = {
    {"cvt_u#_u8 cvt_s#_u8", "iw", "0x1ff = 255, 0x17f = 127"},
    {"cvt_u#_s8 cvt_s#_s8", "iw", "0x1ff = -1, 0x180 = -128, 0x17f = 127"},
    {"cvt_u#_u16 cvt_s#_u16", "iw", "0x1ffff = 65535"},
    {"cvt_u#_s16 cvt_s#_s16", "iw", "0x18000 = -32768, 0x17fff = 32767"},
    {"cvt_u64_u32 cvt_s64_u32", "xw", "-1 = 0xffffffff, 5 = 5"},
    {"cvt_u64_s32 cvt_s64_s32", "xw", "-1 = -1, max = 0x7fffffff"},
    {"cvt_u32_u64 cvt_s32_u64 cvt_u32_s64", "wx", "0x1ffffffff = -1, min = 0"},
    {"cvt_u8_u# cvt_u8_s#", "wi", "-1 = 255, 0x180 = 128"},
    {"cvt_s8_u# cvt_s8_s#", "wi", "255 = -1, 0x17f = 127"},
    {"cvt_u16_s#", "wi", "-1 = 65535"},
    {"cvt_s16_u#", "wi", "0x18000 = -32768"},
    {"cvt_u16_s8", "ww", "0x80 = 0xff80"},
    {"cvt_s16_u8", "ww", "0x180 = 0x80"},
    {"cvt_s8_u16", "ww", "0x180 = -128"},
    {"cvt_b1_u# cvt_b1_s#", "ci", "0 = 0, 2 = 1, min = 1"},
    {"cvt_b1_u8", "cw", "0x100 = 0, 0x80 = 1"},
    {"cvt_b1_s16", "cw", "0x10000 = 0, 0x100 = 1"},
    {"cvt_u#_b1", "ic", "0 = 0, 1 = 1"},
    {"cvt_s#_b1", "ic", "0 = 0, 1 = -1"},
    {"cvt_u8_b1 cvt_u16_b1", "wc", "0 = 0, 1 = 1"},
};

static const struct opcode_row to_integers[] = {
    {"cvt_b1_f#", "cf", "0 = 0, -0 = 0, tiny = 1, nan = 1, -inf = 1"},
    {"cvt_ftz_b1_f#", "cf", "tiny = 0, least = 1"},
    {"cvt_s32_f# cvt_zeroi_s32_f# cvt_szeroi_s32_f#", "wf", "1.6 = 1, -1.6 = -1, -0.5 = 0, -0x1p31 = min"},
    {"cvt_upi_s32_f# cvt_supi_sat_s32_f#", "wf", "1.6 = 2, -1.6 = -1, tiny = 1, 3 = 3"},
    {"cvt_ftz_upi_s32_f#", "wf", "tiny = 0, 0.25 = 1"},
    {"cvt_downi_s32_f# cvt_sdowni_s32_f#", "wf", "1.6 = 1, -1.6 = -2, -tiny = -1"},
    {"cvt_neari_s32_f# cvt_sneari_s32_f#", "wf", "1.6 = 2, -1.6 = -2, 0.5 = 0, 1.5 = 2, 2.5 = 2, -2.5 = -2"},
    {"cvt_u32_f#", "wf", "-0.75 = 0, 0x1p31 = min, 0x1.fffffep31 = 0xffffff00, 7.9 = 7"},
    {"cvt_s64_f#", "xf",
     "-1.6 = -1, -0x1p63 = min, 0x1.fffffep62 = 0x7fffff8000000000, 0x1p32 = 0x100000000"},
    {"cvt_u64_f#", "xf", "1.6 = 1, 0x1p63 = min, 0x1.fffffep63 = 0xffffff0000000000"},
    {"cvt_neari_u64_f64", "xd", "4294967296.5 = 4294967296, 0x1.fffffffffffffp63 = 0xfffffffffffff800"},
    {"cvt_s8_f#", "wf", "-128.5 = -128, 127.5 = 127"},
    {"cvt_u16_f#", "wf", "65535.5 = 65535"},
    {"cvt_zeroi_sat_s32_f#", "wf",
     "nan = 0, inf = max, -inf = min, 0x1p31 = max, 0x1.fffffep30 = 0x7fffff80, -3e9 = min, -1.6 = -1"},
    {"cvt_zeroi_sat_u32_f#", "wf",
     "nan = 0, inf = -1, -inf = 0, -1 = 0, 0x1p32 = -1, 0x1.fffffep31 = 0xffffff00"},
    {"cvt_zeroi_sat_s64_f#", "xf", "nan = 0, inf = max, -inf = min, 0x1p63 = max, -0x1p63 = min, -2.5 = -2"},
    {"cvt_zeroi_sat_u64_f#", "xf", "nan = 0, inf = -1, -5 = 0, 0x1p64 = -1, 0x1p63 = min"},
    {"cvt_neari_sat_s32_f64", "wd", "2147483647.5 = max, 2147483646.5 = 0x7ffffffe, -2147483648.75 = min"},
    {"cvt_upi_sat_u32_f64", "wd", "4294967295.25 = -1, 4294967293.25 = -2, -0.5 = 0"},
    {"cvt_neari_sat_u8_f#", "wf", "254.5 = 254, 255.5 = 255, 1000 = 255, -3 = 0, nan = 0"},
    {"cvt_downi_sat_s8_f#", "wf", "-128.5 = -128, 128 = 127, -0.5 = -1, nan = 0"},
    {"cvt_upi_sat_s16_f#", "wf", "32767.25 = 32767, -inf = -32768"},
    {"cvt_zeroi_sat_u16_f#", "wf", "65536 = 65535, -1 = 0"},
    {"cvt_neari_sat_s32_f16", "wh", "0x4100 = 2, 0xfbff = -65504, 0x7c00 = max, 0x7e00 = 0"},
};

static const struct opcode_row from_integers[] = {
    {"cvt_f#_b1", "fc", "0 = 0, 1 = 1"},
    {"cvt_f#_s8", "fw", "0x180 = -128"},
    {"cvt_f#_u16", "fw", "-1 = 65535"},
    {"cvt_f64_s32", "dw", "min = -2147483648, max = 2147483647, 0 = 0"},
    {"cvt_f64_u32", "dw", "-1 = 4294967295, min = 2147483648"},
    {"cvt_f32_s# cvt_near_f32_s#", "si", "0 = 0, -7 = -7, 16777217 = 16777216, 16777219 = 16777220"},
    {"cvt_up_f32_s#", "si", "16777217 = 16777218, -16777217 = -16777216, 5 = 5, 0 = 0, 0x7fffffff = 0x1p31"},
    {"cvt_down_f32_s#", "si",
     "16777219 = 16777218, -16777217 = -16777218, 0 = 0, 0x7fffffff = 0x1.fffffep30"},
    {"cvt_zero_f32_s#", "si", "16777219 = 16777218, -16777219 = -16777218, -0x80000000 = -0x1p31"},
    {"cvt_f32_u32", "sw", "-1 = 0x1p32, 0x80000080 = 0x1p31, 0x80000081 = 0x1.000002p31"},
    {"cvt_zero_f32_u32 cvt_down_f32_u32", "sw", "-1 = 0x1.fffffep31, 0 = 0"},
    {"cvt_up_f32_u32", "sw", "0x80000001 = 0x1.000002p31, -1 = 0x1p32"},
    /* Going through a double would round these twice. */
    {"cvt_f32_s64", "sx", "0x4000004000000001 = 0x1.000002p62, 0x4000004000000000 = 0x1p62, min = -0x1p63"},
    {"cvt_f32_u64", "sx",
     "0x8000008000000001 = 0x1.000002p63, 0x8000008000000000 = 0x1p63, -1 = 0x1p64, 3 = 3"},
    {"cvt_zero_f32_u64", "sx", "-1 = 0x1.fffffep63"},
    {"cvt_f64_s64", "dx",
     "max = 0x1p63, 0x20000000000001 = 0x1p53, -0x20000000000003 = -0x1.0000000000002p53, 0 = 0"},
    {"cvt_f64_u64", "dx",
     "-1 = 0x1p64, 0x8000000000000400 = 0x1p63, 0x8000000000000401 = 0x1.0000000000001p63, 0 = 0"},
    {"cvt_up_f64_s64", "dx",
     "0x20000000000001 = 0x1.0000000000001p53, -0x20000000000001 = -0x1p53, max = 0x1p63"},
    {"cvt_down_f64_s64", "dx",
     "max = 0x1.fffffffffffffp62, -0x20000000000001 = -0x1.0000000000001p53, min = -0x1p63"},
    {"cvt_zero_f64_u64", "dx", "-1 = 0x1.fffffffffffffp63, 9 = 9"},
    {"cvt_f16_s#", "hi",
     "1 = 0x3c00, -2 = 0xc000, 2049 = 0x6800, 2051 = 0x6802, 65519 = 0x7bff, 65520 = 0x7c00"},
    {"cvt_zero_f16_u#", "hi", "2051 = 0x6801, -1 = 0x7bff"},
    {"cvt_up_f16_s#", "hi", "2049 = 0x6801, min = 0xfbff, 65505 = 0x7c00"},
};

static const struct opcode_row between_floats[] = {
    {"cvt_f64_f32", "ds", "1.5 = 1.5, -0 = -0, tiny = 0x1p-149, -inf = -inf, nan = nan"},
    {"cvt_ftz_f64_f32", "ds", "-tiny = -0, least = 0x1p-126"},
    {"cvt_f32_f64 cvt_near_f32_f64", "sd",
     "0x1.000001p0 = 1, 0x1.000003p0 = 0x1.000004p0, 1e39 = inf, 0x1p-149 = tiny, 0x1p-150 = 0, -tiny = -0, "
     "nan = nan"},
    {"cvt_up_f32_f64", "sd",
     "0x1.00000001p0 = 0x1.000002p0, -0x1.000001fp0 = -1, tiny = tiny, -tiny = -0, 1e39 = inf, -1e39 = "
     "-most, 2 = 2, -inf = -inf"},
    {"cvt_down_f32_f64", "sd",
     "0x1.000001fp0 = 1, -0x1.00000001p0 = -0x1.000002p0, tiny = 0, -tiny = -tiny, 1e39 = most, inf = inf, "
     "nan = nan, 0 = 0"},
    {"cvt_zero_f32_f64", "sd",
     "0x1.000001fp0 = 1, -0x1.000001fp0 = -1, -1e39 = -most, -inf = -inf, -0x1.fp-150 = -0"},
    {"cvt_ftz_f32_f64", "sd", "0x1p-130 = 0, -0x1p-130 = -0, 0x1p-126 = least"},
    {"cvt_f#_f16", "fh",
     "0x3c00 = 1, 0x8000 = -0, 1 = 0x1p-24, 0x3ff = 0x1.ff8p-15, 0x7bff = 65504, 0xfc00 = -inf, 0x7e00 = "
     "nan"},
    {"cvt_f#_f16", "fw", "0xffff3c00 = 1"},
    {"cvt_ftz_f#_f16", "fh", "0x83ff = -0, 0x400 = 0x1p-14"},
    {"cvt_f16_f#", "hf",
     "1 = 0x3c00, 0x1.002p0 = 0x3c00, 0x1.006p0 = 0x3c02, 65519 = 0x7bff, 65520 = 0x7c00, 0x1p-25 = 0, "
     "0x1.1p-25 = 1, "
     "-0 = 0x8000, nan = 0x7e00"},
    {"cvt_f16_f64", "hd", "0x1.00200000001p0 = 0x3c01, 0x1.005ffffffffp0 = 0x3c01, 1e300 = 0x7c00"},
    {"cvt_up_f16_f#", "hf",
     "0x1.00001p0 = 0x3c01, -0x1.003p0 = 0xbc00, tiny = 1, -1e9 = 0xfbff, 65505 = 0x7c00"},
    {"cvt_down_f16_f#", "hf", "0x1.003p0 = 0x3c00, -tiny = 0x8001, 1e9 = 0x7bff, inf = 0x7c00"},
    {"cvt_zero_f16_f#", "hf", "0x1.003p0 = 0x3c00, -0x1.003p0 = 0xbc00, -most = 0xfbff"},
    {"cvt_ftz_f16_f#", "hf", "0x1p-16 = 0, -0x1p-16 = 0x8000, 0x1p-14 = 0x400"},
};

int main(void)
{
    const struct CMUnitTest tests[] = {ROW_TEST(between_integers), ROW_TEST(to_integers),
                                       ROW_TEST(from_integers), ROW_TEST(between_floats)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
