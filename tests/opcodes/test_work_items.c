/* Instructions whose result depends on where a work-item stands: sections 9.4 and 11.1. The grid has
 * partial groups in every dimension, and groups whose last wavefront is not full. */
#include "check.h"

#include <inttypes.h>

enum { GRID_X = 13, GRID_Y = 7, GRID_Z = 3, GROUP_X = 5, GROUP_Y = 4, GROUP_Z = 2, WAVE = 16 };
enum { ITEMS = GRID_X * GRID_Y * GRID_Z, PACKET_ID = 77, COMPLETION = 78, BEYOND_ARGUMENTS = 79 };

struct item {
    uint32_t x, y, z;
    uint32_t width, height, depth; /* of its group */
    uint32_t flat;                 /* within those */
    uint32_t lane, lanes;          /* that its wavefront has */
};

static struct item item_at(uint32_t number)
{
    struct item i = {.x = number % GRID_X, .y = number / GRID_X % GRID_Y, .z = number / GRID_X / GRID_Y};
    i.width = MIN(GROUP_X, GRID_X - i.x / GROUP_X * GROUP_X);
    i.height = MIN(GROUP_Y, GRID_Y - i.y / GROUP_Y * GROUP_Y);
    i.depth = MIN(GROUP_Z, GRID_Z - i.z / GROUP_Z * GROUP_Z);
    i.flat = i.x % GROUP_X + i.width * (i.y % GROUP_Y + i.height * (i.z % GROUP_Z));
    i.lane = i.flat % WAVE;
    i.lanes = MIN(WAVE, i.width * i.height * i.depth - (i.flat - i.lane));
    return i;
}

/* Lane n makes n % 3 + 1 trips, and adds up how many lanes make each with it. */
static uint32_t company_in_loop(struct item i)
{
    uint32_t sum = 0;
    for (uint32_t other = 0; other < i.lanes; other++)
        sum += MIN(other % 3, i.lane % 3) + 1;
    return sum;
}

#define XYZ(opcode)                              \
    opcode " $s0, 0; " opcode " $s1, 1; " opcode \
           " $s2, 2; mad_u32 $s0, $s1, 100, $s0; mad_u32 $s0, $s2, 10000, $s0;"
#define DIGITS(x, y, z) ((x) + 100 * (y) + 10000 * (z))
#define IF_ODD_LANE(code) \
    "laneid_u32 $s1; and_b32 $s2, $s1, 1; cmp_eq_b1_u32 $c0, $s2, 0; cbr_b1 $c0, @even; " code " @even: "

/* Code that leaves a result in $s0, which starts as 0; and that result for the work-item `i`. */
/* clang-format off */
#define QUERIES(X)                                                                                           \
    X(XYZ("workitemabsid_u32"), DIGITS(i.x, i.y, i.z))                                                       \
    X(XYZ("workitemid_u32"), DIGITS(i.x % GROUP_X, i.y % GROUP_Y, i.z % GROUP_Z))                            \
    X(XYZ("workgroupid_u32"), DIGITS(i.x / GROUP_X, i.y / GROUP_Y, i.z / GROUP_Z))                           \
    X(XYZ("workgroupsize_u32"), DIGITS(GROUP_X, GROUP_Y, GROUP_Z))                                           \
    X(XYZ("currentworkgroupsize_u32"), DIGITS(i.width, i.height, i.depth))                                   \
    X(XYZ("gridsize_u32"), DIGITS(GRID_X, GRID_Y, GRID_Z))                                                   \
    X(XYZ("gridgroups_u32"), DIGITS(3, 2, 2))                                                                \
    X("workitemflatid_u32 $s0;", i.x % GROUP_X + GROUP_X * (i.y % GROUP_Y + GROUP_Y * (i.z % GROUP_Z)))      \
    X("currentworkitemflatid_u32 $s0;", i.flat)                                                              \
    X("workitemflatabsid_u64 $d0; cvt_u32_u64 $s0, $d0;", i.x + GRID_X * (i.y + GRID_Y * i.z))               \
    X("dim_u32 $s0;", 3)                                                                                     \
    X("packetid_u64 $d0; cvt_u32_u64 $s0, $d0;", PACKET_ID)                                                  \
    X("packetcompletionsig_sig64 $d0; nop; cvt_u32_u64 $s0, $d0;", COMPLETION)                               \
    X("waveid_u32 $s0; maxwaveid_u32 $s1; min_u32 $s0, $s0, $s1;", i.flat / WAVE)                            \
    X("cuid_u32 $s0; maxcuid_u32 $s1; add_u32 $s0, $s0, $s1; add_u32 $s0, $s0, 5;", 5)                       \
    X("groupbaseptr_u32 $s1; lda_group_u32 $s2, [%word]; cmp_eq_u32_u32 $s0, $s1, $s2;", UINT32_MAX)         \
    X("kernargbaseptr_u64 $d0; ld_kernarg_u32 $s0, [$d0+8];", BEYOND_ARGUMENTS)                              \
    X("clock_u64 $d0; @tick: clock_u64 $d1; cmp_eq_b1_u64 $c0, $d0, $d1; cbr_b1 $c0, @tick;"                 \
      "cmp_lt_u32_u64 $s0, $d0, $d1;", UINT32_MAX)                                                           \
    X("currentworkitemflatid_u32 $s1; laneid_u32 $s2; cmp_ne_b1_u32 $c0, $s2, 1; cbr_b1 $c0, @meet;"         \
      "shr_u32 $s3, $s1, 4; shl_u32 $s3, $s3, 2; st_group_u32 $s1, [%waves][$s3];"                           \
      "@meet: memfence_screl_wave; wavebarrier; memfence_scacq_wave;"                                        \
      "shr_u32 $s3, $s1, 4; shl_u32 $s3, $s3, 2; ld_group_u32 $s0, [%waves][$s3];", i.flat - i.lane + 1)     \
    X("workitemabsid_u32 $s1, 0; and_b32 $s2, $s1, 1; { arg_u32 %r; arg_u32 %n; st_arg_u32 $s1, [%n];"       \
      "scall_u32 $s2 (%r) (%n) [&negate, &triple]; ld_arg_u32 $s0, [%r]; }", i.x % 2 ? 3 * i.x : 0 - i.x)    \
    X("mov_b32 $s0, WAVESIZE;", WAVE)                                                                        \
    X("laneid_u32 $s0;", i.lane)                                                                             \
    X("activelanecount_u32_b1 $s0, 1;", i.lanes)                                                             \
    X(IF_ODD_LANE("activelaneid_u32 $s0;"), i.lane % 2 ? i.lane / 2 : 0)                                     \
    X(IF_ODD_LANE("activelanecount_u32_b1 $s3, 1;") "activelanecount_u32_b1 $s0, $c0;", (i.lanes + 1) / 2)   \
    X(IF_ODD_LANE("activelanemask_v4_b64_b1 ($d0, $d1, $d2, $d3), 1; cvt_u32_u64 $s0, $d0;"),                \
      i.lane % 2 ? 0xaaaa & low_bits(i.lanes) : 0)                                                           \
    X("laneid_u32 $s1; currentworkitemflatid_u32 $s2; cmp_eq_b1_u32 $c0, $s1, 0; sub_u32 $s1, $s1, 1;"       \
      "max_s32 $s1, $s1, 0; activelanepermute_b32 $s0, $s2, $s1, 99, $c0;", i.lane ? i.flat - 1 : 99)        \
    X(IF_ODD_LANE("shr_u32 $s2, $s1, 1; add_u32 $s2, $s2, 32; activelanepermute_b32 $s0, $s1, $s2, 99, 0;"), \
      i.lane % 2 == 0 ? 0 : i.lane / 2 % 2 ? i.lane / 2 : 99)                                                \
    X("laneid_u32 $s1; rem_u32 $s1, $s1, 3;"                                                                 \
      "@top: cmp_ge_b1_s32 $c0, $s1, 0; cbr_b1 $c0, @body; br @out;"                                         \
      "@body: activelanecount_u32_b1 $s2, 1; add_u32 $s0, $s0, $s2; sub_u32 $s1, $s1, 1; br @top;"           \
      "@out: activelanecount_u32_b1 $s2, 1; mad_u32 $s0, $s2, 100, $s0;", company_in_loop(i) + 100 * i.lanes) \
    /* Lanes that skip it in the first trip must not meet those that have reached it only in the second. */  \
    X("laneid_u32 $s1; mov_b32 $s3, 0;"                                                                      \
      "@top: xor_b32 $s2, $s1, $s3; and_b32 $s2, $s2, 1; cmp_ne_b1_u32 $c0, $s2, 0; cbr_b1 $c0, @next;"      \
      "activelanecount_u32_b1 $s0, 1;"                                                                       \
      "@next: add_u32 $s3, $s3, 1; cmp_lt_b1_u32 $c0, $s3, 2; cbr_b1 $c0, @top;",                            \
      (i.lanes + 1 - i.lane % 2) / 2)                                                                        \
    X("workitemabsid_u32 $s1, 0; { arg_u32 %r; arg_u32 %n; st_arg_u32 $s1, [%n]; call &triple (%r) (%n);"    \
      "ld_arg_u32 $s0, [%r]; } add_u32 $s0, $s0, $s1;", 4 * i.x)                                             \
    X("workitemabsid_u32 $s1, 0; rem_u32 $s1, $s1, 3; sbr_u32 $s1 [@b, @a, @c];"                             \
      "@a: add_u32 $s0, $s0, 1; @b: add_u32 $s0, $s0, 10; @c:", i.x % 3 == 2 ? 0 : 10 + i.x % 3)             \
    /* Each work-item reads the first of its group, which ends before the second barrier. */                 \
    X("currentworkitemflatid_u32 $s1; cmp_ne_b1_u32 $c0, $s1, 0; cbr_b1 $c0, @wait;"                         \
      "workitemabsid_u32 $s2, 0; st_group_u32 $s2, [%word]; @wait: memfence_screl_wg; barrier;"              \
      "memfence_scacq_wg; ld_group_u32 $s0, [%word]; not_b1 $c0, $c0; cbr_b1 $c0, @end; barrier; @end:",     \
      i.x / GROUP_X * GROUP_X)
/* clang-format on */

#define X(code, expected) code,
static const char *const codes[] = {QUERIES(X)};
#undef X

static uint64_t expected_result(size_t query, struct item i)
{
#define X(code, expected) expected,
    const uint64_t results[] = {QUERIES(X)};
#undef X
    return results[query];
}

static uint32_t output[ITEMS];

static unsigned check_query(const void *context, const char *where)
{
    size_t query = *(const size_t *)context;
    for (uint32_t n = 0; n < ITEMS; n++) {
        uint64_t expected = expected_result(query, item_at(n));
        if (output[n] != expected) {
            print_error("%s\n(%s) gives work-item %u %u, not %" PRIu64 "\n", codes[query], where, n,
                        output[n], expected);
            return 1;
        }
    }
    return 0;
}

static void each_work_item_gets_its_own_answer(void **state)
{
    (void)state;
    _Alignas(16) const uint64_t arguments[2] = {(uintptr_t)output, BEYOND_ARGUMENTS};
    struct launch launch = {.kernarg = arguments,
                            .packet_id = PACKET_ID,
                            .completion_signal = COMPLETION,
                            .grid = {GRID_X, GRID_Y, GRID_Z},
                            .group = {GROUP_X, GROUP_Y, GROUP_Z},
                            .dimensions = 3};
    unsigned faults = 0;
    for (size_t query = 0; query < COUNT_OF(codes); query++) {
        struct text text = {0};
        text_printf(&text,
                    "module &m:1:0:$full:$large:$default;\n"
                    "function &triple(arg_u32 %%r)(arg_u32 %%n) {\n"
                    "ld_arg_u32 $s1, [%%n]; mul_u32 $s1, $s1, 3; st_arg_u32 $s1, [%%r]; ret; };\n"
                    "function &negate(arg_u32 %%r)(arg_u32 %%n) {\n"
                    "ld_arg_u32 $s1, [%%n]; neg_s32 $s1, $s1; st_arg_u32 $s1, [%%r]; ret; };\n"
                    "prog kernel &k(kernarg_u64 %%out) {\ngroup_u32 %%word; group_u32 %%waves[3];\nmov_b32 "
                    "$s0, 0;\n%s\n"
                    "ld_kernarg_u64 $d8, [%%out]; workitemflatabsid_u64 $d9; mad_u64 $d8, $d9, 4, $d8;\n"
                    "st_global_u32 $s0, [$d8]; ret; };\n",
                    codes[query]);
        faults += run_everywhere((struct kernel_check){.text = text_string(&text),
                                                       .launch = launch,
                                                       .name = codes[query],
                                                       .output = output,
                                                       .output_size = sizeof output,
                                                       .check = check_query,
                                                       .context = &query});
        text_free(&text);
    }
    assert_int_equal(faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_work_item_gets_its_own_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
