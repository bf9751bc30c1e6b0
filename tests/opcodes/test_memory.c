#include "check.h"

#define IN_GLOBAL(at) "st_global_u64 %1, [$d9]; @ %0, [$d9+" #at "];"
#define IN_GROUP(at) "st_group_u64 %1, [$s9]; @ %0, [$s9+" #at "];"
#define IN_PRIVATE(at) "st_private_u64 %1, [%own]; @ %0, [%own][" #at "];"

/* Sections 6.3 and 6.4. Memory is little endian, and an access needs no alignment. */
static const struct opcode_row loads_and_stores[] = {
    {"ld_global_u8 ld_u8", "wx", "0x8180 = 0x81", IN_GLOBAL(1)},
    {"ld_global_s8", "wx", "0x8180 = -127, 0x7f80 = 127", IN_GLOBAL(1)},
    {"ld_global_u16", "wx", "0x83828180 = 0x8281", IN_GLOBAL(1)},
    {"ld_group_s16", "wx", "0x83828180 = 0xffff8281", IN_GROUP(1)},
    {"ld_group_u32 ld_group_f32", "wx", "0x8786858483828180 = 0x86858483", IN_GROUP(3)},
    {"ld_private_s8", "wx", "0x8786858483828180 = 0xffffff87", IN_PRIVATE(7)},
    {"ld_private_u32", "wx", "0x8786858483828180 = 0x86858483", IN_PRIVATE(3)},
    {"ld_global_f16", "hx", "0x3c001234 = 0x3c00", IN_GLOBAL(2)},
    {"st_global_u8", "xw", "0x1234 = 0xffffffffffff34ff",
     "st_global_s64 -1, [$d9]; @ %1, [$d9+1]; ld_global_u64 %0, [$d9];"},
    {"st_private_s16", "xw", "0x12345678 = 0xffffff5678ffffff",
     "st_private_s64 -1, [%own]; @ %1, [%own][3]; ld_private_u64 %0, [%own];"},
    {"st_v3_group_u16", "xwww", "1 2 0x10003 = 0xffff000300020001",
     "st_group_s64 -1, [$s9]; @ (%1, %2, %3), [$s9]; ld_group_u64 %0, [$s9];"},
    {"ld_v4_global_s8", "wx", "0x83828180 = -126",
     "st_global_u64 %1, [$d9]; @ ($s20, $s21, %0, $s22), [$d9];"},
    {"ld_global_b128", "xxx", "1 2 = 2",
     "st_v2_global_u64 (%1, %2), [$d9]; @ $q0, [$d9]; expand_v2_b64_b128 ($d20, %0), $q0;"},
    /* The address register is read before any destination is written. */
    {"ld_v2_global_u64", "xxx", "1 2 = 2",
     "st_v2_global_u64 (%1, %2), [$d9]; mov_b64 $d20, $d9; @ ($d20, %0), [$d20];"},
    /* A group address wraps at 32 bits. */
    {"ld_group_u32", "ww", "7 = 7", "st_group_u32 %1, [$s9]; sub_u32 $s20, $s9, 4096; @ %0, [$s20+4096];"},
};

#define FLAT_GROUP "stof_group_u64_u32 $d20, $s9; "
#define FLAT_PRIVATE "lda_private_u32 $s20, [%own]; stof_private_u64_u32 $d20, $s20; "

/* Sections 5.16, 5.17 and 11.4. */
static const struct opcode_row segments[] = {
    {"st_u#", "ii", "min = min, 5 = 5", FLAT_GROUP "@ %1, [$d20+8]; ld_group_u# %0, [$s9+8];"},
    {"st_u#", "ii", "min = min, 5 = 5", FLAT_PRIVATE "@ %1, [$d20+8]; ld_private_u# %0, [%own][8];"},
    {"ftos_group_u32_u64 ftos_group_nonull_u32_u64", "w", "= 0",
     FLAT_GROUP "@ %0, $d20; sub_u32 %0, %0, $s9;"},
    {"ftos_private_u32_u64", "w", "= 0", FLAT_PRIVATE "@ %0, $d20; sub_u32 %0, %0, $s20;"},
    {"segmentp_group_b1_u64", "c", "= 1", FLAT_GROUP "@ %0, $d20;"},
    {"segmentp_global_b1_u64 segmentp_private_b1_u64", "c", "= 0", FLAT_GROUP "@ %0, $d20;"},
    {"segmentp_private_b1_u64", "c", "= 1", FLAT_PRIVATE "@ %0, $d20;"},
    {"segmentp_global_b1_u64 segmentp_group_b1_u64", "c", "= 0", FLAT_PRIVATE "@ %0, $d20;"},
    {"segmentp_global_b1_u64", "c", "= 1", "@ %0, $d9;"},
    {"segmentp_group_b1_u64 segmentp_private_b1_u64", "c", "= 0", "@ %0, $d9;"},
    {"segmentp_global_b1_u64 segmentp_group_b1_u64 segmentp_private_b1_u64", "c", "= 1",
     "nullptr_u64 $d20; @ %0, $d20;"},
    {"group private", "c", "= 1",
     "nullptr_@_u32 $s20; stof_@_u64_u32 $d20, $s20; nullptr_u64 $d21; cmp_eq_b1_u64 %0, $d20, $d21;"},
    {"group private", "c", "= 1",
     "nullptr_u64 $d20; ftos_@_u32_u64 $s20, $d20; nullptr_@_u32 $s21; cmp_eq_b1_u32 %0, $s20, $s21;"},
};

/* The result is what memory holds afterwards, or 0xbad if the old value did not come back. */
#define UPDATE(segment, address, operands)                                     \
    "st_" segment "_align(8)_u# %1, " address "; @ %0, " address ", " operands \
    "; cmp_eq_b1_u# $c9, %0, %1; "                                             \
    "ld_" segment "_align(8)_u# %0, " address "; cmov_b# %0, $c9, %0, 0xbad;"
#define ATOMIC(operation, type, types, cases, operands)                                                 \
    {"atomic_" operation "_global_scar_system_" type "#", types, cases,                                 \
     UPDATE("global", "[$d9]", operands)},                                                              \
    {                                                                                                   \
        "atomic_" operation "_group_rlx_wg_" type "#", types, cases, UPDATE("group", "[$s9]", operands) \
    }

/* Sections 6.6 and 6.7. */
static const struct opcode_row atomics[] = {
    ATOMIC("add", "s", "iii", "1 2 = 3, max 1 = min", "%2"),
    ATOMIC("sub", "u", "iii", "1 2 = -1, 0 min = min", "%2"),
    ATOMIC("and", "b", "iii", "12 10 = 8, -1 min = min", "%2"),
    ATOMIC("or", "b", "iii", "12 10 = 14", "%2"),
    ATOMIC("xor", "b", "iii", "12 10 = 6", "%2"),
    ATOMIC("exch", "b", "iii", "12 min = min", "%2"),
    ATOMIC("min", "s", "iii", "1 -1 = -1, min 0 = min", "%2"),
    ATOMIC("min", "u", "iii", "1 -1 = 1, min 0 = 0", "%2"),
    ATOMIC("max", "s", "iii", "1 -1 = 1, min 0 = 0", "%2"),
    ATOMIC("max", "u", "iii", "1 -1 = -1, min 0 = min", "%2"),
    ATOMIC("wrapinc", "u", "iii", "3 5 = 4, 5 5 = 0, 6 5 = 0, -1 5 = 0, max -1 = min", "%2"),
    ATOMIC("wrapdec", "u", "iii", "3 5 = 2, 5 5 = 4, 6 5 = 5, 0 5 = 5, -1 5 = 5", "%2"),
    ATOMIC("cas", "b", "iiii", "1 1 7 = 7, 1 2 7 = 1, min 0 7 = min", "%2, %3"),
    {"atomicnoret_st_global_screl_agent_b#", "ii", "min = min",
     "@ [$d9], %1; atomic_ld_global_scacq_agent_b# %0, [$d9];"},
    {"atomicnoret_add_rlx_wg_u#", "iii", "5 -7 = -2",
     FLAT_GROUP "st_group_u# %1, [$s9]; @ [$d20], %2; ld_group_u# %0, [$s9];"},
};

int main(void)
{
    const struct CMUnitTest tests[] = {ROW_TEST(loads_and_stores), ROW_TEST(segments), ROW_TEST(atomics)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
