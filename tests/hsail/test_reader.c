/* Damaged BRIG gets an error, or is a module that all other code can trust. */
#include "fixture.h"
#include "hsail/program.h"
#include "hsail/writer.h"

/* Opens a copy in which some bytes are replaced. */
static const struct brig_module *open_changed(const struct brig_module *module, const void *place,
                                              uint32_t value, size_t size)
{
    uint8_t *bytes = arena_copy(&arena, module->bytes, module->size);
    memcpy(bytes + ((const uint8_t *)place - module->bytes), &value, size);
    diag_free(&diag);
    return brig_open(&arena, "m.brig", bytes, module->size, &diag);
}

#define ASSERT_REFUSED(module, member, value, message)                               \
    do {                                                                             \
        assert_null(open_changed(module, &(member), value, MIN(sizeof(member), 4))); \
        assert_contains(diag_string(&diag), "m.brig: error: ");                      \
        assert_contains(diag_string(&diag), message);                                \
    } while (0)

static void each_kind_of_damage_is_named(void **state)
{
    (void)state;
    const struct brig_module *module = assemble(HEADER "kernel &k() { ld_u8 $s0, [0]; };");
    const BrigModuleHeader *header = (const BrigModuleHeader *)module->bytes;
    const BrigDirectiveExecutable *kernel = first_entry(module, BRIG_KIND_DIRECTIVE_KERNEL);
    const BrigInstMem *load = first_entry(module, BRIG_KIND_INST_MEM);
    const uint32_t *operands = brig_list(module, load->base.operands).offsets;
    ASSERT_REFUSED(module, header->identification[0], 'X', "not a BRIG file");
    ASSERT_REFUSED(module, header->brigMinor, 1, "BRIG version 1.1 is not supported");
    ASSERT_REFUSED(module, header->sectionCount, UINT32_MAX, "table of sections");
    ASSERT_REFUSED(module, *(const uint32_t *)module->code, 1U << 30, "section 1 does not fit");
    ASSERT_REFUSED(module, kernel->base.byteCount, 0, "wrong size");
    ASSERT_REFUSED(module, kernel->base.kind, BRIG_KIND_OPERAND_ADDRESS, "unknown kind");
    ASSERT_REFUSED(module, kernel->name, kernel->name + 4, "leads to no entry");
    ASSERT_REFUSED(module, kernel->nextModuleEntry, module->code_begin, "not where it says");
    ASSERT_REFUSED(module, kernel->inArgCount, 1000, "not where it says");
    ASSERT_REFUSED(module, load->reserved[2], 1, "reserved field");
    ASSERT_REFUSED(module, load->base.opcode, BRIG_OPCODE_FIRST_USER_DEFINED, "no opcode numbered 32768");
    ASSERT_REFUSED(module, load->base.opcode, BRIG_OPCODE_CMP, "wrong format");
    ASSERT_REFUSED(module, load->base.type, BRIG_TYPE_U8_ARRAY, "type");
    ASSERT_REFUSED(module, operands[1], operands[0], "must be an address");
}

static void every_truncation_is_refused(void **state)
{
    (void)state;
    const struct brig_module *module = assemble_file(samples[2]);
    for (size_t size = 0; size < module->size; size++)
        assert_null(brig_open(&arena, "m.brig", module->bytes, size, &diag));
    assert_int_equal(diag.error_count, module->size);
}

static void filler_is_skipped(void **state)
{
    (void)state;
    const struct brig_module *module = assemble(HEADER "kernel &k() { barrier; nop; };");
    const BrigBase *barrier = first_entry(module, BRIG_KIND_INST_BR);
    const struct brig_module *changed = accepted(open_changed(module, &barrier->kind, BRIG_KIND_NONE, 2));
    assert_string_equal(printed(changed), printed(assemble(HEADER "kernel &k() { nop; };")));
}

static void a_list_shared_without_measure_is_refused(void **state)
{
    (void)state;
    enum { COUNT = 20000 };
    struct brig_writer writer;
    brig_writer_init(&writer, &arena);
    uint32_t *operands = ARENA_ARRAY(&arena, uint32_t, COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        operands[i] = brig_write_entry(&writer, &(BrigBase){.kind = BRIG_KIND_OPERAND_WAVESIZE});
    BrigDirectivePragma pragma = {.base.kind = BRIG_KIND_DIRECTIVE_PRAGMA,
                                  .operands = brig_write_list(&writer, operands, COUNT)};
    for (unsigned i = 0; i < COUNT; i++)
        brig_write_entry(&writer, &pragma.base);
    size_t size;
    const uint8_t *bytes = brig_finish(&writer, &size);
    assert_null(brig_open(&arena, "m.brig", bytes, size, &diag));
    assert_contains(diag_string(&diag), "overused list");
}

static void mutate(uint8_t *bytes, size_t size, uint64_t *seed)
{
    size_t place = next_random(seed) % size, other = next_random(seed) % size;
    switch (next_random(seed) % 4) {
    case 0: bytes[place] = (uint8_t)next_random(seed); break;
    case 1: bytes[place] ^= 1U << other % 8; break;
    case 2: bytes[place & ~3U] += 4 * (other % 16) - 32; break;        /* an offset moves to a neighbour */
    default: memmove(bytes + (place & ~3U), bytes + (other & ~3U), 4); /* or is replaced by another */
    }
}

/* What the reader accepts must be a module that the text can express, and that links or says why not. */
static void use(const struct brig_module *module)
{
    const char *text = printed(module);
    assert_string_equal(printed(assemble(text)), text);
    const struct hsail_program *program = hsail_link(&arena, &module, 1, &diag);
    assert_int_equal(diag.error_count, !program);
    if (program && program->data_size < 1 << 20)
        hsail_write_data(program, arena_alloc(&arena, program->data_size, 1), 0);
}

static void random_damage_is_refused_or_harmless(void **state)
{
    (void)state;
    enum { ROUNDS = 10000 };
    uint64_t seed = 1;
    for (unsigned i = 0; i < COUNT_OF(samples); i++) {
        const struct brig_module *sample = assemble_file(samples[i]);
        struct text original = {0};
        text_append(&original, sample->bytes, sample->size);
        unsigned refused = 0;
        for (unsigned round = 0; round < ROUNDS; round++) {
            clean_up(NULL);
            uint8_t *bytes = arena_copy(&arena, original.chars, original.length);
            for (unsigned count = 0; count <= round % 3; count++)
                mutate(bytes, original.length, &seed);
            const struct brig_module *module = brig_open(&arena, "m.brig", bytes, original.length, &diag);
            assert_int_equal(diag.error_count, !module);
            refused += !module;
            if (module)
                use(module);
        }
        clean_up(NULL);
        text_free(&original);
        assert_in_range(refused, ROUNDS / 2, ROUNDS - 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSAIL_TEST(each_kind_of_damage_is_named),
        HSAIL_TEST(every_truncation_is_refused),
        HSAIL_TEST(filler_is_skipped),
        HSAIL_TEST(a_list_shared_without_measure_is_refused),
        HSAIL_TEST(random_damage_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
