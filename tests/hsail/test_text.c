/* Valid text: what it becomes, and that printing it loses nothing. */
#include "fixture.h"
#include "hsail/opcodes.h"

static void the_sample_uses_every_opcode(void **state)
{
    (void)state;
    const struct brig_module *module = assemble_file(samples[0]);
    bool used[OPCODE_COUNT] = {0};
    BRIG_FOR_EACH (entry, module, module->code_begin, module->code_end)
        if (brig_is_instruction(entry))
            used[((const BrigInstBase *)entry)->opcode] = true;
    assert_int_equal(OPCODE_COUNT, 137);
    for (unsigned opcode = 0; opcode < OPCODE_COUNT; opcode++)
        if (!used[opcode])
            fail_msg("no sample has '%s'", hsail_opcode_name(opcode));
}

static void printed_text_assembles_to_the_same_bytes(void **state)
{
    (void)state;
    for (unsigned i = 0; i < COUNT_OF(samples); i++) {
        const struct brig_module *first = assemble_file(samples[i]);
        const struct brig_module *reopened =
            accepted(brig_open(&arena, "m.brig", first->bytes, first->size, &diag));
        const struct brig_module *second = assemble(printed(reopened));
        assert_string_equal(printed(second), printed(first));
        assert_int_equal(second->size, first->size);
        assert_memory_equal(second->bytes, first->bytes, first->size);
    }
}

static void instructions_are_printed_in_one_spelling(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"mov_u32 $s0,-1", "mov_u32 $s0, 4294967295"},
        {"mov_s32 $s0, 0x1ffffffff", "mov_s32 $s0, -1"},
        {"mov_b32 $s0, -2.0f", "mov_b32 $s0, 3221225472"},
        {"mov_b1 $c0, 256", "mov_b1 $c0, 1"},
        {"mov_f32 $s0, f32(- 0x1.8p0f)", "mov_f32 $s0, 0Fbfc00000"},
        {"mov_f64 $d0, 1e+0", "mov_f64 $d0, 0D3ff0000000000000"},
        {"add_u32 $s0, 0xe, 010", "add_u32 $s0, 14, 8"},
        {"mov_b32 $s0, u8x4(1, 2, 3, 4)", "mov_b32 $s0, 16909060"},
        {"ld_align(1)_equiv(0)_width(1)_u8 $s0, [$d0+0]", "ld_u8 $s0, [$d0]"},
        {"ld_group_u8 $s0, [$s0 + 0xffffffff]", "ld_group_u8 $s0, [$s0-1]"},
        {"ld_global_u8 $s0, [$d0 + 0xffffffff]", "ld_global_u8 $s0, [$d0+4294967295]"},
        {"cvt_zeroi_s32_f32 $s0, /* why */ $s0", "cvt_s32_f32 $s0, $s0"},
    };
    for (unsigned i = 0; i < COUNT_OF(cases); i++) {
        const char *text =
            printed(assemble(arena_printf(&arena, HEADER "kernel &k() { %s; };", cases[i][0])));
        assert_contains(text, arena_printf(&arena, " %s;\n", cases[i][1]));
    }
}

static void modifiers_land_in_their_fields(void **state)
{
    (void)state;
    const struct brig_module *module =
        assemble(HEADER "kernel &k() {\n  ld_readonly_align(8)_const_equiv(9)_width(4)_s16 $s0, [0];\n};");
    const BrigInstMem *load = first_entry(module, BRIG_KIND_INST_MEM);
    assert_int_equal(load->base.opcode, BRIG_OPCODE_LD);
    assert_int_equal(load->base.type, BRIG_TYPE_S16);
    assert_int_equal(load->segment, BRIG_SEGMENT_READONLY);
    assert_int_equal(load->align, BRIG_ALIGNMENT_8);
    assert_int_equal(load->modifier, BRIG_MEMORY_CONST);
    assert_int_equal(load->equivClass, 9);
    assert_int_equal(load->width, BRIG_WIDTH_4);

    struct source_loc origin = brig_origin(module, &load->base.base);
    assert_string_equal(origin.file, "m.hsail");
    assert_int_equal(origin.line, 3);
    assert_int_equal(origin.column, 3);
}

static void line_ends_and_a_byte_order_mark_change_nothing(void **state)
{
    (void)state;
    struct brig_bytes clean = read_whole(samples[1]);
    struct text text = {0};
    text_puts(&text, "\xef\xbb\xbf");
    for (uint32_t i = 0; i + 1 < clean.length; i++) {
        text_puts(&text, clean.chars[i] == '\n' ? "\r" : "");
        text_append(&text, &clean.chars[i], 1);
    }
    assert_string_equal(printed(assemble(keep(&text).chars)), printed(assemble(clean.chars)));
    assert_contains(printed(assemble(HEADER "// caf\xe9")), "// caf\xe9\n");
}

static void utf16_is_named(void **state)
{
    (void)state;
    static const char texts[][6] = {"\xff\xfem\0o", "\xfe\xff\0m\0o", "m\0o\0d", "\0m\0o\0d"};
    for (unsigned i = 0; i < COUNT_OF(texts); i++) {
        assert_null(hsail_assemble(&arena, "m.hsail", texts[i], sizeof texts[i], &diag));
        assert_string_equal(diag_string(&diag), "m.hsail: error: the file is in UTF-16; save it as UTF-8\n");
        diag_free(&diag);
    }
}

static void a_long_function_keeps_its_labels_apart(void **state)
{
    (void)state;
    enum { LABELS = 50000 };
    struct text text = {0};
    text_puts(&text, HEADER "\nkernel &k()\n{\n");
    for (unsigned i = 0; i < LABELS; i++)
        text_printf(&text, "@l%u:\n    br @l%u;\n", i, (i * 7919 + 1) % LABELS);
    text_puts(&text, "};\n");
    const char *source = keep(&text).chars;
    assert_true(strcmp(printed(assemble(source)), source) == 0);
}

static void damaged_text_is_refused_or_stays_stable(void **state)
{
    (void)state;
    uint64_t seed = 1;
    unsigned refused = 0;
    for (unsigned round = 0; round < 3000; round++) {
        struct brig_bytes sample = read_whole(samples[round % COUNT_OF(samples)]);
        char *text = arena_copy(&arena, sample.chars, sample.length);
        size_t place = next_random(&seed) % sample.length, size = round % 8 ? sample.length : place;
        text[place] = sample.chars[next_random(&seed) % sample.length];
        const struct brig_module *module = hsail_assemble(&arena, "m.hsail", text, size, &diag);
        if (module)
            assert_string_equal(printed(assemble(printed(module))), printed(module));
        else
            assert_contains(diag_string(&diag), "^\n");
        refused += !module;
        clean_up(NULL);
    }
    assert_in_range(refused, 1500, 2900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSAIL_TEST(the_sample_uses_every_opcode),
        HSAIL_TEST(printed_text_assembles_to_the_same_bytes),
        HSAIL_TEST(instructions_are_printed_in_one_spelling),
        HSAIL_TEST(modifiers_land_in_their_fields),
        HSAIL_TEST(line_ends_and_a_byte_order_mark_change_nothing),
        HSAIL_TEST(utf16_is_named),
        HSAIL_TEST(a_long_function_keeps_its_labels_apart),
        HSAIL_TEST(damaged_text_is_refused_or_stays_stable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
