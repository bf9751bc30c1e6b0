/* Literals: known values, and random ones against the C library. */
#include "fixture.h"
#include "hsail/number.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

static void assert_reads(const char *literal, BrigType16_t type, uint64_t bits)
{
    struct number number = {0};
    const char *fault = read_number(brig_string(literal), &number);
    if (fault || number.type != type || number.bits != bits)
        fail_msg("%s gives %s 0x%llx, not 0x%llx", literal, fault ? fault : hsail_type_name(number.type),
                 (unsigned long long)number.bits, (unsigned long long)bits);
}

static void assert_refused(const char *literal)
{
    struct number number;
    if (!read_number(brig_string(literal), &number))
        fail_msg("%s is accepted", literal);
}

static void known_values(void **state)
{
    (void)state;
    static const struct {
        const char *literal;
        BrigType16_t type;
        uint64_t bits;
    } good[] = {
        {"18446744073709551615", BRIG_TYPE_U64, UINT64_MAX},
        {"0777", BRIG_TYPE_U64, 511},
        {"0X1f", BRIG_TYPE_U64, 31},
        {"0h7E01", BRIG_TYPE_F16, 0x7e01},
        {"0e0", BRIG_TYPE_F64, 0},
        {"65519.9h", BRIG_TYPE_F16, 0x7bff},
        {"2049.0h", BRIG_TYPE_F16, 0x6800},
        {"2051.0h", BRIG_TYPE_F16, 0x6802},
        {"2049.0000000001h", BRIG_TYPE_F16, 0x6801}, /* by way of f32, this would be a tie */
        {"0x1p-24h", BRIG_TYPE_F16, 1},
        {"0x1p-25h", BRIG_TYPE_F16, 0},
        {"0x1.01p-25h", BRIG_TYPE_F16, 1},
        {"0x1.ffep-15h", BRIG_TYPE_F16, 0x0400},
        {"4.9e-324", BRIG_TYPE_F64, 1},
        {"1.7976931348623157e308d", BRIG_TYPE_F64, 0x7fefffffffffffff},
        {"1e-99999999999999999999", BRIG_TYPE_F64, 0},
    };
    for (unsigned i = 0; i < COUNT_OF(good); i++)
        assert_reads(good[i].literal, good[i].type, good[i].bits);

    assert_reads(arena_printf(&arena, "16777217.%02000df", 0), BRIG_TYPE_F32, 0x4b800000);
    assert_reads(arena_printf(&arena, "16777217.%02000df", 1), BRIG_TYPE_F32, 0x4b800001);
    assert_reads(arena_printf(&arena, "1%02000de-2000", 0), BRIG_TYPE_F64, 0x3ff0000000000000);
    assert_reads(arena_printf(&arena, "0.%02000de2000", 1), BRIG_TYPE_F64, 0x3ff0000000000000);

    static const char *const bad[] = {"",
                                      "1f",
                                      "0x",
                                      "0x1.8",
                                      "1e",
                                      "1.0.0",
                                      "1.0ff",
                                      "0F123",
                                      "65520.0h",
                                      "1.8e308",
                                      "0x1p99999999999999999999"};
    for (unsigned i = 0; i < COUNT_OF(bad); i++)
        assert_refused(bad[i]);
}

static void the_rounding_mode_of_the_host_is_ignored(void **state)
{
    (void)state;
    assert_int_equal(fesetround(FE_TOWARDZERO), 0);
    assert_reads("0.1f", BRIG_TYPE_F32, 0x3dcccccd);
    fesetround(FE_TONEAREST);
}

static void assert_like_the_c_library(const char *literal)
{
    union {
        double value;
        uint64_t bits;
    } wide = {strtod(literal, NULL)};
    union {
        float value;
        uint32_t bits;
    } narrow = {strtof(literal, NULL)};
    const char *suffixed = arena_printf(&arena, "%sf", literal);
    if (isinf(wide.value))
        assert_refused(literal);
    else
        assert_reads(literal, BRIG_TYPE_F64, wide.bits);
    if (isinf(narrow.value))
        assert_refused(suffixed);
    else
        assert_reads(suffixed, BRIG_TYPE_F32, narrow.bits);
}

static void random_values(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (unsigned round = 0; round < 10000; round++) {
        unsigned long long whole = next_random(&seed) >> round % 64,
                           fraction = next_random(&seed) >> round % 61;
        int range = round % 2 ? 60 : 350, exponent = (int)(next_random(&seed) % (2 * range)) - range;
        assert_like_the_c_library(arena_printf(&arena, "%llu.%llue%d", whole, fraction, exponent));
        assert_like_the_c_library(arena_printf(&arena, "0x%llx.%llxp%d", whole, fraction, 3 * exponent));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSAIL_TEST(known_values),
        HSAIL_TEST(the_rounding_mode_of_the_host_is_ignored),
        HSAIL_TEST(random_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
