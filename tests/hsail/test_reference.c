/* HSAILasm, the HSA Foundation's assembler, agrees with us on text and on BRIG. */
#include "fixture.h"
#include "hsail/instruction.h"
#include "hsail/writer.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77 };

static bool run_hsailasm(char *action, char *input, char *output)
{
    char *arguments[] = {"HSAILasm", action, input, "-o", output, NULL};
    pid_t child;
    int status;
    return posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

static struct brig_bytes hsailasm(char *action, struct brig_bytes bytes)
{
    const char *parent = getenv("TMPDIR");
    char *folder = arena_printf(&arena, "%s/halyard-XXXXXX", parent ? parent : P_tmpdir);
    assert_non_null(mkdtemp(folder));
    char *input = arena_printf(&arena, "%s/in", folder), *output = arena_printf(&arena, "%s/out", folder);
    bool succeeded =
        file_replace(input, bytes.chars, bytes.length) == 0 && run_hsailasm(action, input, output);
    struct brig_bytes result = succeeded ? read_whole(output) : brig_string("");
    unlink(input);
    unlink(output);
    rmdir(folder);
    assert_true(succeeded);
    return result;
}

/* HSAILasm must see the same module in `text` as in ours, and so must we in its BRIG. */
static void assert_agreement(const struct brig_module *ours, const char *text)
{
    struct brig_bytes theirs = hsailasm("-assemble", brig_string(text));
    struct brig_bytes disassembly =
        hsailasm("-disassemble", (struct brig_bytes){(const char *)ours->bytes, (uint32_t)ours->size});
    assert_string_equal(disassembly.chars, hsailasm("-disassemble", theirs).chars);
    assert_string_equal(
        printed(accepted(brig_open(&arena, "theirs.brig", theirs.chars, theirs.length, &diag))),
        printed(ours));
    assert_string_equal(printed(assemble(disassembly.chars)), printed(ours));
}

static void the_samples(void **state)
{
    (void)state;
    for (unsigned i = 0; i < COUNT_OF(samples); i++) {
        const struct brig_module *module = assemble_file(samples[i]);
        assert_agreement(module, read_whole(samples[i]).chars);
        assert_agreement(module, printed(module));
    }
}

struct generator {
    struct brig_writer writer;
    BrigDirectiveModule header;
    unsigned count;
};

static uint32_t write_scalar(struct brig_writer *writer, enum operand_role role, BrigType16_t type,
                             unsigned number)
{
    static const char zeros[16];
    if (role == ROLE_DESTINATION || role == ROLE_REGISTER || type_is_opaque(type)) {
        BrigOperandRegister reg = {
            {.kind = BRIG_KIND_OPERAND_REGISTER}, type_register_kind(type), (uint16_t)number};
        return brig_write_entry(writer, &reg.base);
    }
    BrigOperandConstantBytes constant = {
        .base.kind = BRIG_KIND_OPERAND_CONSTANT_BYTES,
        .type = type_of_constant(type),
        .bytes = brig_write_bytes(writer, (struct brig_bytes){zeros, type_bytes(type)})};
    return brig_write_entry(writer, &constant.base);
}

static uint32_t write_operand(struct brig_writer *writer, const struct mnemonic *mnemonic,
                              struct operand_rule rule)
{
    if (rule.role == ROLE_ADDRESS)
        return brig_write_entry(writer, &(BrigOperandAddress){.base.kind = BRIG_KIND_OPERAND_ADDRESS}.base);
    uint32_t elements[MAX_VECTOR] = {0}, length = MIN(operand_length(mnemonic, rule), MAX_VECTOR);
    for (uint32_t i = 0; i < length; i++)
        elements[i] = write_scalar(writer, rule.role, operand_type(mnemonic, rule), i);
    if (length == 1)
        return elements[0];
    BrigOperandOperandList vector = {{.kind = BRIG_KIND_OPERAND_OPERAND_LIST},
                                     brig_write_list(writer, elements, length)};
    return brig_write_entry(writer, &vector.base);
}

/* Leaves to the samples what needs a name: labels, calls, fbarriers, and the spill and arg segments. */
static void write_if_legal(struct generator *generator, const struct mnemonic *mnemonic)
{
    struct objection objection;
    const struct form *form = choose_form(mnemonic, &objection);
    if (!form || !check_modifiers(mnemonic, form, &generator->header, &objection) ||
        mnemonic->fields[FIELD_SEGMENT] >= BRIG_SEGMENT_SPILL)
        return;
    const struct operand_rule *rules = operand_rules(mnemonic, form);
    uint32_t operands[MAX_OPERANDS], count = operand_count(rules);
    for (uint32_t i = 0; i < count; i++) {
        if (rules[i].role > ROLE_ADDRESS)
            return;
        operands[i] = write_operand(&generator->writer, mnemonic, rules[i]);
    }
    union instruction instruction =
        encode_mnemonic(mnemonic, brig_write_list(&generator->writer, operands, count));
    brig_write_entry(&generator->writer, &instruction.base.base);
    generator->count++;
}

/* Numbers are tried at their ends only, and a large module has no sig32. */
static bool is_worth_trying(enum field field, unsigned value)
{
    if (field >= FIELD_TYPE)
        return value == BRIG_TYPE_NONE || (type_exists(value) && value != BRIG_TYPE_SIG32);
    return field_table[field].keywords || value <= 1 || value == field_table[field].greatest;
}

/* Tries every value of the fields below `end`, types first. */
static void write_variants(struct generator *generator, struct mnemonic mnemonic, enum field end)
{
    struct objection objection;
    if (end == FIELD_TYPE && !choose_form(&mnemonic, &objection) && objection.field >= FIELD_TYPE &&
        !format_has_field(mnemonic.format, FIELD_OPERATION))
        return;
    if (end == 0) {
        write_if_legal(generator, &mnemonic);
        return;
    }
    enum field field = end - 1;
    const struct field_info *info = &field_table[field];
    unsigned count = info->keywords ? info->keywords->count : info->greatest + 1U;
    for (unsigned value = 0; value < (format_has_field(mnemonic.format, field) ? count : 1); value++) {
        mnemonic.fields[field] = (uint16_t)value;
        if (is_worth_trying(field, value))
            write_variants(generator, mnemonic, field);
    }
}

static void every_mnemonic_that_the_table_allows(void **state)
{
    (void)state;
    struct generator generator = {.header = *brig_header(assemble(HEADER))};
    struct brig_writer *writer = &generator.writer;
    brig_writer_init(writer, &arena);
    generator.header.name = brig_write_bytes(writer, brig_string("&m"));
    brig_write_entry(writer, &generator.header.base);
    BrigDirectiveExtension images = {{.kind = BRIG_KIND_DIRECTIVE_EXTENSION},
                                     brig_write_bytes(writer, brig_string("IMAGE"))};
    brig_write_entry(writer, &images.base);
    uint32_t offset = brig_write_entry(
        writer, &(BrigDirectiveExecutable){.base.kind = BRIG_KIND_DIRECTIVE_KERNEL,
                                           .name = brig_write_bytes(writer, brig_string("&k")),
                                           .modifier = BRIG_EXECUTABLE_DEFINITION,
                                           .linkage = BRIG_LINKAGE_MODULE}
                     .base);
    for (unsigned opcode = 0; opcode < OPCODE_COUNT; opcode++)
        write_variants(&generator, (struct mnemonic){.opcode = opcode, .format = opcode_table[opcode].format},
                       FIELD_COUNT);
    BrigDirectiveExecutable *kernel = brig_written(writer, BRIG_SECTION_INDEX_CODE, offset);
    kernel->firstInArg = kernel->firstCodeBlockEntry = offset + sizeof *kernel;
    kernel->nextModuleEntry = brig_next_code_offset(writer);

    size_t size;
    const uint8_t *bytes = brig_finish(writer, &size);
    const struct brig_module *module = accepted(brig_open(&arena, "all.brig", bytes, size, &diag));
    print_message("%u mnemonics\n", generator.count);
    assert_true(generator.count > 10000);
    assert_agreement(module, printed(module));
}

int main(void)
{
    if (!run_hsailasm("-version", NULL, NULL)) {
        puts("skipped: HSAILasm (Debian's hsail-tools) is not installed");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {HSAIL_TEST(the_samples),
                                       HSAIL_TEST(every_mnemonic_that_the_table_allows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
