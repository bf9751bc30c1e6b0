/* Ids near 2^31 and 2^32, where what holds for small ones does not. Only the end of the grid runs. */
#include "check.h"

#include <inttypes.h>

enum { WINDOW = 200, RESULTS = 7 };

static const char format[] =
    "module &m:1:0:$full:$large:$default;\n"
    "prog kernel &k(kernarg_u64 %%out, kernarg_u32 %%first) {\n"
    "    %s\n"
    "    ld_kernarg_u32 $s1, [%%first]; sub_u32 $s1, $s0, $s1;\n"
    "    cmp_ge_b1_u32 $c0, $s1, %u; cbr_b1 $c0, @end;\n"
    "    ld_kernarg_u64 $d0, [%%out]; cvt_u64_u32 $d1, $s1; mad_u64 $d0, $d1, %u, $d0;\n"
    "    cvt_s64_s32 $d1, $s0; st_global_u64 $d1, [$d0];\n"
    "    workitemabsid_u64 $d1, 0; st_global_u64 $d1, [$d0+8];\n"
    "    add_u32 $s1, $s0, 9; cvt_u64_u32 $d1, $s1; st_global_u64 $d1, [$d0+16];\n"
    "    cmp_lt_s64_s32 $d1, $s0, 5; st_global_u64 $d1, [$d0+24];\n"
    "    div_s32 $s1, $s0, 16; cvt_s64_s32 $d1, $s1; st_global_u64 $d1, [$d0+32];\n"
    "    rem_u32 $s1, $s0, 7; cvt_u64_u32 $d1, $s1; st_global_u64 $d1, [$d0+40];\n"
    "    cvt_f64_u32 $d1, $s0; cvt_u64_f64 $d1, $d1; st_global_u64 $d1, [$d0+48];\n"
    "@end:\n"
    "    ret;\n"
    "};\n";

static int64_t output[WINDOW][RESULTS];

static unsigned check_window(const void *context, const char *where)
{
    for (uint32_t i = 0; i < WINDOW; i++) {
        uint32_t id = *(const uint32_t *)context + i;
        int64_t as_signed = sign_extend(id, 32);
        const int64_t expected[RESULTS] = {as_signed,      id,     id + 9, -(as_signed < 5),
                                           as_signed / 16, id % 7, id};
        for (unsigned n = 0; n < RESULTS; n++) {
            if (output[i][n] != expected[n]) {
                print_error("(%s) result %u of id 0x%x is %" PRId64 ", not %" PRId64 "\n", where, n, id,
                            output[i][n], expected[n]);
                return 1;
            }
        }
    }
    return 0;
}

static unsigned run_window(const char *id_code, uint32_t grid, uint32_t group)
{
    uint32_t first = grid - WINDOW;
    struct text text = {0};
    text_printf(&text, format, id_code, WINDOW, RESULTS * 8);
    _Alignas(16) const uint64_t arguments[] = {(uintptr_t)output, first};
    unsigned faults = run_everywhere((struct kernel_check){
        .text = text_string(&text),
        .launch = {.kernarg = arguments, .grid = {grid, 1, 1}, .group = {group, 1, 1}, .dimensions = 1},
        .first_item = first,
        .not_for_gpus = "a GPU would run all the billions of work-items before these",
        .output = output,
        .output_size = sizeof output,
        .check = check_window,
        .context = &first,
    });
    text_free(&text);
    return faults;
}

static void large_ids_keep_their_meaning(void **state)
{
    (void)state;
    static const char *const id_codes[] = {
        "workitemabsid_u32 $s0, 0;",
        "workgroupid_u32 $s0, 0; workgroupsize_u32 $s1, 0; workitemid_u32 $s2, 0; mad_u32 $s0, $s0, $s1, "
        "$s2;",
    };
    static const uint32_t grids[] = {0x7fffffff, 0x80000000, 0x80000064, 0xffffffff}, groups[] = {1, 64, 100};
    unsigned faults = 0;
    for (size_t code = 0; code < COUNT_OF(id_codes); code++)
        for (size_t grid = 0; grid < COUNT_OF(grids); grid++)
            for (size_t group = 0; group < COUNT_OF(groups); group++)
                faults += run_window(id_codes[code], grids[grid], groups[group]);
    assert_int_equal(faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(large_ids_keep_their_meaning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
