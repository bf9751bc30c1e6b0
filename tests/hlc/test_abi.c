#include "hsail/abi.h"
#include "unit.h"

#include <string.h>

struct reading {
    const char *header, *args, *body;
    struct arena arena;
    struct diag diag;
    struct kernel_abi abi;
    bool is_read;
    unsigned hints;
};

static void read_kernel(void *context)
{
    struct reading *r = context;
    const char *text =
        arena_printf(&r->arena, "module &m:1:0:$full:$large:$default; %s prog kernel &k(%s) { %s ret; };",
                     r->header, r->args, r->body);
    const struct brig_module *module = hsail_assemble(&r->arena, "m.hsail", text, strlen(text), &r->diag);

    assert_string_equal(diag_string(&r->diag), "");
    BRIG_FOR_EACH (entry, module, module->code_begin, module->code_end) {
        if (entry->kind == BRIG_KIND_DIRECTIVE_KERNEL)
            r->is_read =
                abi_read_kernel(&r->arena, module, (const BrigDirectiveExecutable *)entry, &r->abi, &r->diag);
        if (entry->kind == BRIG_KIND_DIRECTIVE_PRAGMA)
            r->hints |= abi_read_hints(module, (const BrigDirectivePragma *)entry);
    }
}

static void finish(struct reading *r)
{
    arena_free(&r->arena);
    diag_free(&r->diag);
}

static void lays_out_plain_hsail(void **state)
{
    (void)state;
    struct reading r = {
        .header = "", .args = "kernarg_u8 %a, align(32) kernarg_f32 %b[3], kernarg_u64 %c", .body = ""};

    assert_true(arena_try(&r.arena, read_kernel, &r) && r.is_read && !r.abi.is_described);
    assert_string_equal(r.abi.args[1].name, "b");
    assert_string_equal(r.abi.args[1].type_name, "f32[3]");
    assert_int_equal(r.abi.args[1].offset, 32);
    assert_int_equal(r.abi.args[2].offset, 48);
    assert_int_equal(r.abi.kernarg_size, 64);
    assert_int_equal(r.abi.kernarg_alignment, 32);
    finish(&r);
}

static void reads_descriptions(void **state)
{
    (void)state;
    struct reading r = {
        .header = "pragma \"halyard.abi\", 1;",
        .args = "kernarg_u64 %a, kernarg_u64 %b",
        .body = "pragma \"halyard.arg\", \"constant\", \"x\", \"real*\", \"float*\", 1; pragma "
                "\"halyard.arg\", \"printf_buffer\";"
                "pragma \"halyard.name\", \"a$b\"; pragma \"halyard.wave\", 32; pragma \"other\", 4;"
                "requiredworkgroupsize 8, 4, 1; pragma \"halyard.hint\", 258;",
    };

    assert_true(arena_try(&r.arena, read_kernel, &r) && r.is_read && r.abi.is_described);
    assert_string_equal(r.abi.name, "a$b");
    assert_string_equal(r.abi.args[0].base_type, "float*");
    assert_int_equal(r.abi.args[0].kind, ARG_CONSTANT);
    assert_int_equal(r.abi.visible_count, 1);
    assert_int_equal(r.abi.required_wave, 32);
    assert_int_equal(r.abi.required_group[1], 4);
    assert_int_equal(r.hints, HINT_NO_UNSIGNED_WRAP);
    finish(&r);
}

static void refuses_what_it_cannot_honour(void **state)
{
    (void)state;
    static const struct {
        const char *header, *body, *message;
    } cases[] = {
        {"pragma \"halyard.abi\", 2;", "", "uses version 2"},
        {"pragma \"halyard.abi\";", "", "needs a version"},
        {"", "pragma \"halyard.arg\", \"global\";", "has 2 arguments, but pragmas describe 1"},
        {"", "pragma \"halyard.arg\", \"group\";", "wrong size"},
        {"", "pragma \"halyard.arg\", \"image\";", "wrong type"},
        {"", "pragma \"halyard.arg\", \"pipe\";", "no known kind"},
        {"", "pragma \"halyard.arg\", \"value\", 1;", "takes a name"},
        {"", "pragma \"halyard.arg\", \"printf_buffer\"; pragma \"halyard.arg\", \"value\";", "must follow"},
        {"", "pragma \"halyard.wave\", 12;", "power of two"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reading r = {
            .header = cases[i].header, .args = "kernarg_u64 %a, kernarg_u64 %b", .body = cases[i].body};
        assert_true(arena_try(&r.arena, read_kernel, &r) && !r.is_read);
        assert_non_null(strstr(diag_string(&r.diag), cases[i].message));
        finish(&r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lays_out_plain_hsail),
        cmocka_unit_test(reads_descriptions),
        cmocka_unit_test(refuses_what_it_cannot_honour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
