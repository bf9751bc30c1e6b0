#include "hsail/abi.h"
#include "runtime/printf.h"
#include "unit.h"

#include <string.h>

enum { CAPACITY, USED, FIRST_RECORD };

struct buffer {
    uint32_t words[128];
    size_t record; /* the index of the last one */
};

static void add_item(struct buffer *b, enum printf_item kind, unsigned size, size_t count,
                     const void *elements)
{
    uint32_t *tag = &b->words[FIRST_RECORD + b->words[USED] / 4];
    uint32_t total = 4 + (uint32_t)round_up(size * count, 4);

    *tag = kind | size << 4 | (uint32_t)count << 8;
    memcpy(tag + 1, elements, size * count);
    b->words[USED] += total;
    b->words[b->record] += total;
}

static void add_record(struct buffer *b, const char *format)
{
    if (!b->record)
        printf_buffer_init(b->words, sizeof b->words);
    b->record = FIRST_RECORD + b->words[USED] / 4;
    b->words[USED] += 4;
    add_item(b, PRINTF_STRING, 1, strlen(format), format);
}

static void add_int(struct buffer *b, int32_t value)
{
    add_item(b, PRINTF_INTEGER, 4, 1, &value);
}

static void expect(const struct buffer *b, const char *expected, bool is_whole)
{
    struct text out = {0};
    assert_int_equal(printf_buffer_format(b->words, sizeof b->words, &out), is_whole);
    assert_string_equal(text_string(&out), expected);
    text_free(&out);
}

static void formats_scalars_and_vectors(void **state)
{
    (void)state;
    struct buffer b = {0};
    add_record(&b, "%+04d %hhu %*x|%5.2s|");
    add_int(&b, 7);
    add_int(&b, -1);
    add_int(&b, -4);
    add_int(&b, 255);
    add_item(&b, PRINTF_STRING, 1, 3, "abc");
    add_record(&b, "%v2hd %v3hg 100%%");
    add_item(&b, PRINTF_INTEGER, 2, 2, (int16_t[]){-1, 2});
    add_item(&b, PRINTF_FLOAT, 2, 3, (uint16_t[]){0x3e00, 0x8001, 0x7c00});
    expect(&b, "+007 255 ff  |   ab|-1,2 1.5,-5.96046e-08,inf 100%", true);
}

static void shows_conversions_that_do_not_fit(void **state)
{
    (void)state;
    struct buffer b = {0};
    add_record(&b, "%s %n %v4d %d %d %");
    for (int i = 0; i < 4; i++)
        add_int(&b, i);
    expect(&b, "%s %n %v4d 3 %d %", true);
}

static void reports_a_full_buffer(void **state)
{
    (void)state;
    struct buffer b = {0};
    add_record(&b, "kept");
    b.words[USED] += 1000;
    expect(&b, "kept", false);
}

static void keeps_what_precedes_damage(void **state)
{
    (void)state;
    struct buffer sound = {0};
    add_record(&sound, "first");
    add_record(&sound, "%s %v2d");
    add_item(&sound, PRINTF_STRING, 1, 3, "abc");
    add_item(&sound, PRINTF_INTEGER, 4, 2, (int32_t[]){1, 2});

    for (size_t bit = sound.record * 32; bit < (size_t)(8 + sound.words[USED]) * 8; bit++) {
        struct buffer b = sound;
        struct text out = {0};
        b.words[bit / 32] ^= 1U << bit % 32;
        printf_buffer_format(b.words, sizeof b.words, &out);
        assert_memory_equal(text_string(&out), "first", 5);
        text_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_scalars_and_vectors),
        cmocka_unit_test(shows_conversions_that_do_not_fit),
        cmocka_unit_test(reports_a_full_buffer),
        cmocka_unit_test(keeps_what_precedes_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
