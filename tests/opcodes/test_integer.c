#include "check.h"

/* Sections 5.2 to 5.4. */
static const struct opcode_row arithmetic[] = {
    {"abs_s#", "ii", "5 = 5, -5 = 5, 0 = 0, min = min, max = max"},
    {"neg_s#", "ii", "5 = -5, 0 = 0, min = min, -1 = 1"},
    {"add_s# add_u#", "iii", "2 3 = 5, -1 1 = 0, max 1 = min, min min = 0, 7 0 = 7"},
    {"add_u64", "xxx", "0xffffffff 1 = 0x100000000"},
    {"sub_s# sub_u#", "iii", "2 3 = -1, min 1 = max, 0 min = min, 7 7 = 0"},
    {"borrow_s# borrow_u#", "iii", "2 3 = 1, 3 3 = 0, 3 2 = 0, 0 -1 = 1, -1 0 = 0, max min = 1, min 1 = 0"},
    {"carry_s# carry_u#", "iii", "2 3 = 0, -1 1 = 1, -1 0 = 0, max 1 = 0, min min = 1, -1 -1 = 1"},
    {"mul_s# mul_u#", "iii", "6 7 = 42, -6 7 = -42, min -1 = min, max max = 1, 9 0 = 0, -3 8 = -24"},
    {"mul_u64", "xxx", "0x100000001 0x100000001 = 0x200000001, 0xffffffff 0xffffffff = 0xfffffffe00000001"},
    {"mulhi_s#", "iii", "-1 1 = -1, -1 -1 = 0, min 2 = -1, min -2 = 1, min 4 = -2, max 4 = 1, 5 0 = 0"},
    {"mulhi_u#", "iii", "-1 1 = 0, -1 -1 = -2, min 2 = 1, -1 2 = 1, min 6 = 3"},
    {"mulhi_s64 mulhi_u64", "xxx", "0x1ffffffff 0x1ffffffff = 3, max max = 0x3fffffffffffffff"},
    {"mad_s# mad_u#", "iiii", "2 3 4 = 10, -1 -1 -1 = 0, max 2 3 = 1"},
    {"div_s#", "iii",
     "22 7 = 3, -22 7 = -3, 22 -7 = -3, -22 -7 = 3, min 1 = min, min min = 1, max min = 0, -7 2 = -3, -1 4 = "
     "0, "
     "5 -1 = -5, -8 -4 = 2, min max = -1"},
    {"div_u#", "iii",
     "22 7 = 3, -1 1 = -1, -1 2 = max, -1 -1 = 1, -2 -1 = 0, -1 min = 1, max min = 0, -1 max = 2"},
    {"div_u32", "www", "-1 7 = 613566756, -1 10 = 429496729, 16777217 1 = 16777217, -1 641 = 6700416"},
    {"div_s32", "www", "max 7 = 306783378, min 7 = -306783378, min 3 = -715827882, min 2 = -1073741824"},
    {"div_u64", "xxx",
     "-1 7 = 2635249153387078802, -1 10 = 1844674407370955161, -1 0x100000000 = 0xffffffff"},
    {"div_s64", "xxx", "max 7 = 1317624576693539401, min 10 = -922337203685477580"},
    {"rem_s#", "iii",
     "22 7 = 1, -22 7 = -1, 22 -7 = 1, -22 -7 = -1, min -1 = 0, -7 4 = -3, -8 4 = 0, max min = max"},
    {"rem_u#", "iii", "22 7 = 1, -1 10 = 5, -1 16 = 15, -2 -1 = -2, -1 min = max, 5 1 = 0"},
    {"min_s#", "iii", "1 2 = 1, -1 1 = -1, max min = min"},
    {"min_u#", "iii", "1 2 = 1, -1 1 = 1, max min = max"},
    {"max_s#", "iii", "1 2 = 2, -1 1 = 1, max min = max"},
    {"max_u#", "iii", "1 2 = 2, -1 1 = -1, max min = min"},
    {"mul24_s32", "www", "-3 5 = -15, 0x7fffff 0x7fffff = 0xff000001, -0x800000 -0x800000 = 0"},
    {"mul24_u32", "www", "3 5 = 15, 0xffffff 0xffffff = 0xfe000001"},
    {"mul24hi_s32", "www", "-3 5 = -1, 0x7fffff 0x7fffff = 0x3fff, -0x800000 0x7fffff = -0x4000"},
    {"mul24hi_u32", "www", "3 5 = 0, 0xffffff 0xffffff = 0xffff"},
    {"mad24_s32", "wwww", "-3 5 max = 0x7ffffff0"},
    {"mad24_u32", "wwww", "0xffffff 0xffffff 0x02000000 = 1"},
    {"mad24hi_s32", "wwww", "-3 5 10 = 9"},
    {"mad24hi_u32", "wwww", "0xffffff 0xffffff 0xffff0001 = 0"},
};

/* Sections 5.5 to 5.7. */
static const struct opcode_row bits[] = {
    {"shl_s# shl_u#", "iiw", "1 0 = 1, 3 4 = 48, 1 -1 = min, 5 64 = 5, 5 65 = 10"},
    {"shl_u32", "www", "5 33 = 10"},
    {"shl_u64", "xxw", "5 33 = 0xa00000000"},
    {"shr_s#", "iiw", "-16 2 = -4, min -1 = -1, max -1 = 0, -5 64 = -5, -5 65 = -3"},
    {"shr_u#", "iiw", "16 2 = 4, min -1 = 1, -1 1 = max, -5 64 = -5"},
    {"shr_s64", "xxw", "min 32 = 0xffffffff80000000, 0x80000000 1 = 0x40000000"},
    {"and_b#", "iii", "12 10 = 8, -1 min = min, 5 0 = 0"},
    {"or_b#", "iii", "12 10 = 14, max min = -1, 5 0 = 5"},
    {"xor_b#", "iii", "12 10 = 6, -1 min = max, 5 5 = 0"},
    {"not_b#", "ii", "0 = -1, min = max"},
    {"and_b1", "ccc", "0 0 = 0, 0 1 = 0, 1 0 = 0, 1 1 = 1"},
    {"or_b1", "ccc", "0 0 = 0, 0 1 = 1, 1 0 = 1, 1 1 = 1"},
    {"xor_b1 cmp_ne_b1_b1", "ccc", "0 0 = 0, 0 1 = 1, 1 0 = 1, 1 1 = 0"},
    {"not_b1", "cc", "0 = 1, 1 = 0"},
    {"popcount_u32_b#", "wi", "0 = 0, 0xffffff = 24, 0xffff0f00 = 20, min = 1"},
    {"popcount_u32_b64", "wx", "-1 = 64, max = 63"},
    {"bitextract_u#", "iiww",
     "0xabcd 4 8 = 0xbc, -1 3 0 = 0, -1 0 64 = 0, 0xabcd 68 72 = 0xbc, min -1 1 = 1, -1 1 -1 = max"},
    {"bitextract_s#", "iiww", "0xabcd 4 8 = -0x44, 0xa7cd 4 8 = 0x7c, -1 3 0 = 0, min -1 1 = -1, 1 0 1 = -1"},
    {"bitextract_u64", "xxww", "0xabcdef0123456789 28 36 = 0xabcdef012"},
    {"bitinsert_u# bitinsert_s#", "iiiww",
     "0xabcd 0x123 4 8 = 0xa23d, 7 -1 1 0 = 7, 0 1 -1 1 = min, 0 -1 64 -1 = max"},
    {"bitmask_b#", "iww", "4 8 = 0xff0, 5 0 = 0, 0 64 = 0, 0 -1 = max, -1 1 = min, 65 66 = 6"},
    {"bitrev_b32", "ww", "0x12345678 = 0x1e6a2c48, 1 = min"},
    {"bitrev_b64", "xx", "0x12345678 = 0x1e6a2c4800000000, min = 1, 0x0123456789abcdef = 0xf7b3d591e6a2c480"},
    {"bitselect_b#", "iiii", "0xf0 0xab 0xcd = 0xad, -1 1 2 = 1, 0 1 2 = 2, min -1 0 = min"},
    {"firstbit_u32_u32", "ww", "0 = -1, 0xffffff = 8, max = 1, 0x1ffffff = 7, -1 = 0, 1 = 31"},
    {"firstbit_u32_u64", "wx", "0 = -1, 1 = 63, 0x100000000 = 31, 0xffffffff = 32, -1 = 0, max = 1"},
    {"firstbit_u32_s32", "ww", "0 = -1, -1 = -1, 1 = 31, -2 = 31, min = 1, max = 1, 0xffff0f00 = 16"},
    {"firstbit_u32_s64", "wx", "0 = -1, -1 = -1, 1 = 63, -2 = 63, min = 1"},
    {"lastbit_u32_u# lastbit_u32_s#", "wi", "0 = -1, 1 = 0, -1 = 0, 0xffff0f00 = 8, 0x80000000 = 31"},
    {"lastbit_u32_u64", "wx", "min = 63, 0x100000000 = 32"},
};

/* Sections 5.8 and 5.10. */
static const struct opcode_row moves[] = {
    {"mov_b# mov_u# mov_s#", "ii", "min = min, -2 = -2"},
    {"mov_b1", "cc", "0 = 0, 1 = 1"},
    {"cmov_b#", "icii", "1 min 7 = min, 0 min 7 = 7"},
    {"cmov_b1", "cccc", "1 1 0 = 1, 1 0 1 = 0, 0 1 0 = 0, 0 0 1 = 1"},
    {"combine_v2_b64_b32", "xww", "-1 2 = 0x2ffffffff, 1 min = 0x8000000000000001", "@ %0, (%1, %2);"},
    {"expand_v2_b32_b64", "wx", "0x1122334455667788 = 0x55667788", "@ (%0, $s20), %1;"},
    {"expand_v2_b32_b64", "wx", "0x1122334455667788 = 0x11223344", "@ ($s20, %0), %1;"},
    {"combine_v4_b128_b32", "xwwww", "1 2 3 4 = 0x400000003",
     "@ $q0, (%1, %2, %3, %4); mov_b128 $q1, $q0; expand_v2_b64_b128 ($d20, %0), $q1;"},
    {"expand_v4_b32_b128", "wxx", "0x200000001 0x400000003 = 2",
     "combine_v2_b128_b64 $q0, (%1, %2); @ ($s20, %0, $s21, $s22), $q0;"},
};

#define ORDERS(less, equal, greater) "1 2 = " #less ", 2 2 = " #equal ", 3 2 = " #greater ", 0 0 = " #equal
#define SIGNED(less, equal, greater) ORDERS(less, equal, greater) ", -1 0 = " #less ", max min = " #greater
#define UNSIGNED(less, equal, greater) ORDERS(less, equal, greater) ", -1 0 = " #greater ", max min = " #less

/* Section 5.18. */
static const struct opcode_row comparisons[] = {
    {"cmp_eq_b1_s# cmp_eq_b1_u#", "cii", SIGNED(0, 1, 0) ", min 0 = 0"},
    {"cmp_ne_b1_s# cmp_ne_b1_u#", "cii", SIGNED(1, 0, 1)},
    {"cmp_lt_b1_s#", "cii", SIGNED(1, 0, 0)},
    {"cmp_le_b1_s#", "cii", SIGNED(1, 1, 0)},
    {"cmp_gt_b1_s#", "cii", SIGNED(0, 0, 1)},
    {"cmp_ge_b1_s#", "cii", SIGNED(0, 1, 1)},
    {"cmp_lt_b1_u#", "cii", UNSIGNED(1, 0, 0)},
    {"cmp_le_b1_u#", "cii", UNSIGNED(1, 1, 0)},
    {"cmp_gt_b1_u#", "cii", UNSIGNED(0, 0, 1)},
    {"cmp_ge_b1_u#", "cii", UNSIGNED(0, 1, 1)},
    {"cmp_eq_b1_b1", "ccc", "0 0 = 1, 0 1 = 0, 1 0 = 0, 1 1 = 1"},
    {"cmp_lt_u#_s32 cmp_lt_s#_s32", "iww", SIGNED(-1, 0, 0)},
    {"cmp_lt_u32_u64", "wxx", UNSIGNED(-1, 0, 0)},
    {"cmp_lt_f#_s32", "fww", SIGNED(1, 0, 0)},
    {"cmp_lt_f16_s32", "hww", SIGNED(0x3c00, 0, 0)},
    {"cmp_ne_s#_b1", "icc", "0 1 = -1, 1 1 = 0"},
};

int main(void)
{
    const struct CMUnitTest tests[] = {ROW_TEST(arithmetic), ROW_TEST(bits), ROW_TEST(moves),
                                       ROW_TEST(comparisons)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
