/* Invalid text: each rule's message, and where its caret points. In the cases, ` marks that place. */
#include "fixture.h"

struct error_case {
    const char *text, *message;
};

static void check_cases(const char *before, const struct error_case *cases, size_t count, const char *after)
{
    for (const struct error_case *error = cases; error < cases + count; error++) {
        int column = (int)strcspn(error->text, "`");
        const char *line = arena_printf(&arena, "%.*s%s", column, error->text, error->text + column + 1);
        const char *text = arena_printf(&arena, "%s\n%s\n%s", before, line, after);
        if (hsail_assemble(&arena, "m.hsail", text, strlen(text), &diag))
            fail_msg("accepted: %s", line);
        assert_contains(diag_string(&diag), arena_printf(&arena, "m.hsail:2:%d: error: ", column + 1));
        assert_contains(diag_string(&diag), error->message);
        assert_contains(diag_string(&diag), arena_printf(&arena, "\n%s\n%*s^\n", line, column, ""));
        assert_int_equal(diag.error_count, 1);
        diag_free(&diag);
    }
}

#define FULL "module &m:1:0:$full:$large:$default; "
#define KERNEL "global_u32 &g[2]; decl prog function &f(arg_u32 %r)(arg_f32 %x); kernel &k(kernarg_u64 %p) {"

static void syntax(void **state)
{
    (void)state;
    static const struct error_case cases[] = {
        {"`frob_u32 $s0;", "there is no instruction 'frob'"},
        {"add`_u33 $s0, $s0, 1;", "'add' does not take '_u33' here"},
        {"add_u32 $s0, $s0, 1`", "expected ';'"},
        {"add_u32 $s0 `$s0, 1;", "expected ',', but found '$s0'"},
        {"add_u32 $s0, $s0`;", "takes 3 operands"},
        {"add_u32 $s0, $s0, 1`, 2;", "takes 3 operands"},
        {"mov_u32 `$x0, 1;", "'$x0' is not a register"},
        {"mov_u32 `$s65536, 1;", "is not a register"},
        {"mov_u32`$s0, 1;", "white space is missing"},
        {"mov_u32 $s0, `#1;", "stray '#'"},
        {"mov_u32 $s0, `\x01;", "stray byte 0x01"},
        {"mov_u32 $s0, `09;", "not a well-formed number"},
        {"mov_u64 $d0, `18446744073709551616;", "does not fit in 64 bits"},
        {"mov_f32 $s0, `1e39f;", "too large"},
        {"mov_f32 $s0, `1.0;", "has type f64, but f32 is needed"},
        {"mov_f32 $s0, `1;", "is an integer, but f32 is needed"},
        {"mov_b64 $d0, `sig64(0);", "has type sig64, but b64 is needed"},
        {"ld_align(`3)_u32 $s0, [0];", "power of two"},
        {"ld_equiv(`256)_u32 $s0, [0];", "from 0 to 255"},
        {"ld_u32 $s0, `$d0;", "an address in brackets"},
        {"ld_u32 `($s0, $s1), [0];", "needs '_v2'"},
        {"ld_v2_u32 `$s0, [0];", "needs a vector of 2"},
        {"atomic_add_global_`agent_u32 $s0, [0], 1;", "needs its memory order"},
        {"pragma \"a`\\qb\";", "not a valid escape"},
        {"pragma `\"open;", "not closed"},
        {"`/* open", "never closed"},
    };
    check_cases(FULL KERNEL, cases, COUNT_OF(cases), "};");
    static const struct error_case vendors = {
        "`acme_frob_u32 $s0;",
        "'acme_frob_u32' is not a standard instruction, and the extension \"acme:frob\" is not supported"};
    check_cases(FULL "extension \"acme:frob\"; extension \"IMAGE\"; " KERNEL, &vendors, 1, "};");
}

static void modifiers_and_operands(void **state)
{
    (void)state;
    static const struct error_case cases[] = {
        {"add_`b32 $s0, $s0, 1;", "'add' does not take the type 'b32'"},
        {"`add $s0, $s0, 1;", "'add' needs a type"},
        {"add_`ftz_u32 $s0, $s0, 1;", "'add_u32' does not take this 'ftz'"},
        {"`add_u8x4 $s0, $s0, $s0;", "needs a packing control"},
        {"cvt_u32_`s32 $s0, $s0;", "'cvt_u32' does not take the source type 's32'"},
        {"cvt_`up_f64_f32 $d0, $s0;", "rounding mode 'up'"},
        {"cmp_ltu_b1_`u32 $c0, $s0, 1;", "'cmp_ltu_b1' does not take the source type 'u32'"},
        {"atomic_add_group_rlx_`agent_u32 $s0, [0], 1;", "memory scope 'agent'"},
        {"atomic_ld_`screl_wg_b32 $s0, [0];", "memory order 'screl'"},
        {"st_`kernarg_u32 0, [%p];", "segment 'kernarg'"},
        {"ld_group_`const_u32 $s0, [0];", "'const'"},
        {"br_`width(all) @a; @a:", "does not take this modifier"},
        {"lda_global_`u32 $s0, [&g];", "must have 64 bits"},
        {"`imagefence;", "needs 'extension \"IMAGE\";'"},
        {"add_u64 $d0, `$s0, 1;", "type u64, which needs a $d register"},
        {"add_u32 `1, $s0, 1;", "must be a register"},
        {"add_f32 $s0, $s0, `WAVESIZE;", "a register or a constant of type f32"},
        {"workitemid_u32 $s0, `3;", "from 0 to 2"},
        {"workitemid_u32 $s0, `$s1;", "must be a constant"},
        {"ld_v2_u32 ($s0, `$s0), [0];", "a register twice"},
        {"combine_v2_b128_b32 $q0, `($s0, $s1);", "a vector of 4"},
        {"ld_global_u32 $s0, [`$s0];", "needs a $d register"},
        {"ld_u32 $s0, `[&g];", "'&g' is in the global segment"},
        {"ld_v2_global_u32 ($s0, $s1), `[&g][4];", "8 bytes at offset 4 are outside '&g'"},
        {"ld_global_sig64 $d0, `[&g];", "cannot be accessed as sig64"},
        {"ld_spill_u32 $s0, `[0];", "must name a variable"},
        {"ld_global_u32 $s0, `[&f];", "only a variable"},
        {"mov_b1 `$c128, 0;", "$c127"},
        {"mov_b64 $d1023, 0; mov_b32 `$s0, 0;", "2049 words"},
    };
    check_cases(FULL KERNEL, cases, COUNT_OF(cases), "};");
}

static void scopes_and_calls(void **state)
{
    (void)state;
    static const struct error_case cases[] = {
        {"br `@nowhere;", "no label '@nowhere'"},
        {"br `&f;", "the name of some label"},
        {"@a: `@a:", "'@a' is already defined"},
        {"ld_group_u32 $s0, [`%x];", "'%x' has not been declared"},
        {"private_u32 `%p;", "'%p' is already defined"},
        {"nop; private_u32 `%x;", "definitions must come before"},
        {"private_u32 %x; `requireddim 1;", "must come first"},
        {"requireddim `4;", "from 1 to 3"},
        {"arg_u32 `%x;", "in an argument block"},
        {"private_u32 `%x[];", "needs a size"},
        {"`call &f () ();", "an argument block of its own"},
        {"{ `}", "needs a call"},
        {"{ `{", "cannot be nested"},
        {"{ `ret; }", "cannot stand in an argument block"},
        {"{ arg_u32 %r; call &f (%r) `(); }", "'&f' has 1 input, not 0"},
        {"{ arg_u32 %r; arg_u32 %x; call &f (%r) `(%x); }", "'%x' differs in its type"},
        {"{ arg_u32 %r; call &f (%r) `(%r); }", "passed twice"},
        {"{ arg_u32 %r; call &f (%r) `(%p); }", "not defined in this argument block"},
        {"{ arg_u32 %r; arg_f32 %x; arg_u8 `%y; call &f (%r) (%x); }", "not an argument"},
        {"br `@in; { arg_u32 %r; arg_f32 %x; @in: call &f (%r) (%x); }", "cannot enter or leave"},
        {"@out: { arg_u32 %r; arg_f32 %x; br `@out; call &f (%r) (%x); }", "cannot enter or leave"},
        {"{ call `&k () (); }", "the name of some function"},
    };
    check_cases(FULL KERNEL, cases, COUNT_OF(cases), "};");
}

static void module_level(void **state)
{
    (void)state;
    static const struct error_case cases[] = {
        {"global_u32 &x; global_u32 `&x;", "'&x' is already defined"},
        {"decl global_u32 &x; global_s32 `&x;", "a different type"},
        {"decl function `&f()();", "never defined"},
        {"global_u32 &x; `extension \"IMAGE\";", "right after the module's header"},
        {"`extension \"CORE\";", "excludes all others"},
        {"global_`u33 &x;", "'u33' is not a type"},
        {"global_b1 `&x;", "type b1"},
        {"global_sig32 `&x;", "the other machine model"},
        {"align(2) global_u32 `&x;", "an alignment from 4"},
        {"spill_u32 `&x;", "no module-level variables"},
        {"group_u32 `&x = 1;", "only global and readonly"},
        {"const global_u32 `&x;", "needs an initializer"},
        {"global_u64 `&x[0x2000000000000000];", "too many elements"},
        {"global_u32 &x[3] = `u32[](1, 2);", "8 bytes, but the variable has 12"},
        {"global_u32 &x[1] = `s32[](1);", "must have type u32[]"},
        {"global_b8 &x[1] = `u8[](1);", "needs an aggregate"},
        {"global_b8 &x[] = {`1};", "a constant with its type"},
        {"global_sig64 &x = `sig64(1);", "only constant signal"},
        {"readonly_samp &s = samp(coord = normalized, filter = linear`);", "'addressing' is missing"},
        {"readonly_roimg &i = `roimg(geometry = 2d, width = 1, channel_type = float, channel_order = r);",
         "needs 'height'"},
        {"kernel &k(arg_u32 `%x) {};", "kernarg segment"},
        {"function &f(arg_u32 %r)() { ld_arg_u32 $s0, `[%r]; };", "can only be stored"},
        {"function &f()(arg_u8 `%a[], arg_u8 %b) {};", "only the last input"},
        {"pragma `$s0;", "no registers outside"},
    };
    check_cases(FULL "extension \"IMAGE\";", cases, COUNT_OF(cases), "");
}

static void headers_and_the_base_profile(void **state)
{
    (void)state;
    static const struct error_case headers[] = {
        {"`kernel &k() {};", "expected a header"},
        {"module `&m:1:1:$full:$large:$default;", "version 1.1 is not supported"},
        {"module &m:1:0:`$half:$large:$default;", "expected the profile"},
    };
    static const struct error_case base[] = {
        {"`add_f32 $s0, $s0, $s0;", "needs the 'ftz'"},
        {"add_ftz_`up_f32 $s0, $s0, $s0;", "no rounding mode 'up'"},
        {"`mov_f64 $d0, $d0;", "no type f64"},
    };
    check_cases("", headers, COUNT_OF(headers), "");
    check_cases("module &m:1:0:$base:$large:$default; kernel &k() {", base, COUNT_OF(base), "};");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSAIL_TEST(syntax),       HSAIL_TEST(modifiers_and_operands),       HSAIL_TEST(scopes_and_calls),
        HSAIL_TEST(module_level), HSAIL_TEST(headers_and_the_base_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
