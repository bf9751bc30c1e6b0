/* What ends a launch with an error that names the line. */
#include "check.h"

enum { ITEMS = 40 };

/* `code` is on line 4, and only work-item 21 runs it. `functions` is on line 2. */
struct example {
    const char *functions, *controls, *code;
    uint32_t private_size;
    const char *failure;
    const char *not_for_gpus;
};

#define COUNT_DOWN                                                                                        \
    "function &down()(arg_u32 %n) { ld_arg_u32 $s0, [%n]; cmp_eq_b1_u32 $c0, $s0, 0; cbr_b1 $c0, @done; " \
    "sub_u32 $s0, $s0, 1; { arg_u32 %a; st_arg_u32 $s0, [%a]; call &down()(%a); } @done: ret; };"
#define DOWN_FROM(n) "{ arg_u32 %a; st_arg_u32 " #n ", [%a]; call &down()(%a); }"
#define HOST_STACK "it knows the size of the host's call stack"
#define INDIRECT "global_u8 &last; signature &none()(); indirect function &f()(arg_u32 %n) { ret; };"

static const struct example examples[] = {
    {"", "", "debugtrap_u32 $s0;", 0, ":4:1: error: kernel 'k' reached debugtrap 21"},
    {"", "", "debugtrap_u32 7; barrier;", 0, "debugtrap 7"},
    {"function &f()() { { call &f()(); } ret; };", "", "{ call &f()(); }", 0,
     ":2:21: error: kernel 'k' overflowed its call stack"},
    {COUNT_DOWN, "", DOWN_FROM(2000), 0, NULL, HOST_STACK},
    {COUNT_DOWN, "", DOWN_FROM(20000), 0, "overflowed its call stack: a work-item has 131072 bytes",
     HOST_STACK},
    {COUNT_DOWN, "", DOWN_FROM(20000), 1 << 19, NULL, HOST_STACK},
    {"", "", "alloca_u32 $s1, 65536; st_private_u8 1, [$s1+65535];", 0, NULL, HOST_STACK},
    {"", "", "alloca_u32 $s1, 65537;", 0, ":4:1: error: kernel 'k' overflowed"},
    {"", "", "alloca_u32 $s1, 4; alloca_u32 $s1, -4;", 0, ":4:20: error: kernel 'k' overflowed"},
    {INDIRECT, "", "lda_global_u64 $d0, [&last][1]; { icall_u64 $d0()() &none; }", 0,
     ":4:35: error: kernel 'k' called a handle"},
    {INDIRECT, "", "mov_b64 $d0, 1; { icall_u64 $d0()() &none; }", 0, "called a handle"},
    {"", "enablebreakexceptions 2;", "div_f32 $s1, 1.0f, 3.0f;", 0, NULL},
    {"", "enablebreakexceptions 2;", "div_f32 $s1, 1.0f, 0.0f;", 0,
     ":4:1: error: kernel 'k' stopped at a floating-point exception: division by zero"},
};

static void the_launch_fails_at_the_line(void **state)
{
    (void)state;
    unsigned faults = 0, unused = 0;
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++) {
        struct text text = {0};
        text_printf(
            &text,
            "module &m:1:0:$full:$large:$default;\n%s\n"
            "prog kernel &k() { %s workitemabsid_u32 $s0, 0; cmp_ne_b1_u32 $c0, $s0, 21; cbr_b1 $c0, @skip;\n"
            "%s\n@skip: ret; };\n",
            example->functions, example->controls, example->code);
        struct launch launch = {.grid = {ITEMS, 1, 1},
                                .group = {ITEMS, 1, 1},
                                .dimensions = 1,
                                .private_size = example->private_size};
        unsigned more = run_everywhere((struct kernel_check){.text = text_string(&text),
                                                             .launch = launch,
                                                             .output = &unused,
                                                             .failure = example->failure,
                                                             .name = example->code,
                                                             .not_for_gpus = example->not_for_gpus});
        if (more)
            print_error("in %s\n", example->code);
        faults += more;
        text_free(&text);
    }
    assert_int_equal(faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_launch_fails_at_the_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
