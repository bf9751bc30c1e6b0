/* Binding names across modules, and the program's initial data. */
#include "fixture.h"
#include "hsail/program.h"

static const struct hsail_program *link_texts(const char *first, const char *second)
{
    const struct brig_module *modules[] = {assemble(arena_printf(&arena, HEADER "%s", first)),
                                           assemble(arena_printf(&arena, HEADER "%s", second))};
    return hsail_link(&arena, modules, COUNT_OF(modules), &diag);
}

static struct hsail_definition resolve_first(const struct hsail_program *program, unsigned index,
                                             BrigKind16_t kind)
{
    const struct brig_module *module = program->modules[index];
    return hsail_resolve(program, module, brig_code_offset(module, first_entry(module, kind)));
}

static void declarations_find_their_definitions(void **state)
{
    (void)state;
    const struct hsail_program *program = link_texts(
        "decl prog global_u32 &x[]; decl prog function &f()(); decl prog fbarrier &never; kernel &one() {};",
        "global_u8 &pad; prog global_u32 &x[2]; prog function &f()() {}; decl prog kernel &no(); prog kernel "
        "&two() {};");
    assert_non_null(program);
    struct hsail_definition x = resolve_first(program, 0, BRIG_KIND_DIRECTIVE_VARIABLE);
    assert_ptr_equal(x.module, program->modules[1]);
    assert_true(brig_bytes_are(brig_name(x.module, x.entry), "&x"));
    assert_int_equal(x.data_offset, 4);
    assert_ptr_equal(resolve_first(program, 0, BRIG_KIND_DIRECTIVE_FUNCTION).entry,
                     first_entry(program->modules[1], BRIG_KIND_DIRECTIVE_FUNCTION));
    assert_null(resolve_first(program, 0, BRIG_KIND_DIRECTIVE_FBARRIER).entry);
    assert_int_equal(program->kernel_count, 2);
    assert_string_equal(program->kernels[0].name, "one");
    assert_string_equal(program->kernels[1].name, "two");
}

static void module_and_function_names_stay_private(void **state)
{
    (void)state;
    const struct hsail_program *program =
        link_texts("global_u32 &x;", "function &f()() { global_u32 %x; }; global_u32 &x;");
    assert_non_null(program);
    assert_int_equal(resolve_first(program, 0, BRIG_KIND_DIRECTIVE_VARIABLE).data_offset, 0);
    assert_int_equal(resolve_first(program, 1, BRIG_KIND_DIRECTIVE_VARIABLE).data_offset, 4);
    assert_int_equal(program->data_size, 12);
}

static void data_has_its_values_and_addresses(void **state)
{
    (void)state;
    const struct hsail_program *program = link_texts(
        "readonly_s8 &a = -2; group_u64 &not_data; decl prog align(32) global_u16 &table[];"
        "align(8) global_b8 &b[] = {u8(1), align(4), u16x2(2, 3), u64(0), u64(0)};"
        "pragma \"halyard.address\", &b, 8, &table, 2; pragma \"halyard.address\", &b, 16, &b, -1;",
        "prog align(32) global_u16 &table[] = u16[](0x405, 6); global_u8 &zero;");
    assert_non_null(program);
    static const uint8_t expected[] = {
        0xfe, 0, 0, 0, 0, 0, 0, 0, /* &a */
        1,    0, 0, 0, 3, 0, 2, 0, /* &b */
        34,   0, 0, 0, 0, 7, 0, 0, /* &table + 2 */
        7,    0, 0, 0, 0, 7, 0, 0, /* &b - 1 */
        5,    4, 6, 0, 0,          /* &table, &zero */
    };
    assert_int_equal(program->data_size, sizeof expected);
    assert_int_equal(program->data_alignment, 32);
    uint8_t data[sizeof expected] = {0};
    hsail_write_data(program, data, UINT64_C(7) << 40);
    assert_memory_equal(data, expected, sizeof expected);
}

static void only_used_variables_are_imported_and_only_on_request(void **state)
{
    (void)state;
    const struct hsail_program *closed = link_texts(
        "decl prog global_u8 &used[]; global_u8 &own; kernel &k() { lda_global_u64 $d0, [&used]; };",
        "decl prog global_u8 &unused; decl prog global_u8 &used[]; function &f()() { lda_global_u64 $d0, "
        "[&used]; };");
    assert_null(resolve_first(closed, 0, BRIG_KIND_DIRECTIVE_VARIABLE).entry);

    struct hsail_input inputs[] = {{.module = closed->modules[0]}, {.module = closed->modules[1]}};
    const struct hsail_program *open =
        hsail_link_inputs(&arena, &(struct hsail_linking){inputs, 2, .allows_imports = true}, &diag);
    struct hsail_definition used = resolve_first(open, 0, BRIG_KIND_DIRECTIVE_VARIABLE);
    assert_true(used.is_imported);
    assert_int_equal(used.data_offset, 8);
    assert_int_equal(open->data_size, 16);
    assert_null(resolve_first(open, 1, BRIG_KIND_DIRECTIVE_VARIABLE).entry);
    assert_int_equal(open->export_count, 3);
}

static void conflicts_are_errors(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"prog global_u32 &x;", "prog global_u32 &x;", "m.hsail:2:17: error: '&x' is defined twice"},
        {"decl prog global_u32 &x[2];", "prog global_u32 &x[3];", "different array size"},
        {"decl prog function &f()(arg_u32 %a);", "prog function &f()(arg_u64 %a) {};",
         "different argument list"},
        {"decl prog function &f()();", "prog global_u32 &f;", "different kind"},
        {"prog global_u32 &f;", "decl prog function &f()();", "different kind"},
        {"prog function &f()() {};", "prog function &f()() {};", "'&f' is defined twice"},
        {"global_u8 &x[0xffffffffffffffff];", "", "exceed the limit"},
        {"global_u64 &x; pragma \"halyard.address\", &x, 1, &x, 0;", "", "at offset 1 does not fit in '&x'"},
        {"global_u64 &x; pragma \"halyard.address\", &x, 0, &x;", "", "takes a variable, an offset"},
        {"global_u64 &x; decl prog global_u8 &y; pragma \"halyard.address\", &x, 0, &y, 0;", "",
         "that the program defines"},
    };
    for (unsigned i = 0; i < COUNT_OF(cases); i++) {
        assert_null(link_texts(cases[i][0], cases[i][1]));
        assert_contains(diag_string(&diag), cases[i][2]);
        diag_free(&diag);
    }
    const struct brig_module *models[] = {assemble(HEADER), assemble_file(samples[2])};
    assert_null(hsail_link(&arena, models, COUNT_OF(models), &diag));
    assert_contains(diag_string(&diag), "machine model");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSAIL_TEST(declarations_find_their_definitions),
        HSAIL_TEST(module_and_function_names_stay_private),
        HSAIL_TEST(data_has_its_values_and_addresses),
        HSAIL_TEST(only_used_variables_are_imported_and_only_on_request),
        HSAIL_TEST(conflicts_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
