/* Finalizing, control directives, linking and symbols. */
#include "fixture.h"

#define STORE_X "ld_global_u64 $d1, [&x]; st_global_u64 $d1, [$d0];"
#define CALL_F "{ call &f()(); }"
#define BIT(name) (1U << BRIG_CONTROL_##name)

static void expect_refusal(hsa_ext_program_t program, hsa_ext_control_directives_t controls, unsigned status,
                           const char *message)
{
    hsa_code_object_t code;
    capture_messages();
    unsigned result = finalize(program, controls, &code);
    expect_message(message);
    assert_int_equal(result, status);
}

static void a_program_takes_only_modules_that_fit(void **state)
{
    (void)state;
    hsa_ext_program_t program = program_of(HEADER "decl prog global_u32 &x;", NULL);
    hsa_ext_module_t good = module_of(HEADER "prog global_u32 &x;"), damaged = module_of(HEADER);
    FAILS_EXT(hsa_ext_program_add_module(program, module_of("module &m:1:0:$base:$large:$default;")),
              INCOMPATIBLE_MODULE);
    ((BrigModuleHeader *)damaged)->sectionCount = 0;
    capture_messages();
    hsa_status_t statuses[] = {hsa_ext_program_add_module(program, NULL),
                               hsa_ext_program_add_module(program, (hsa_ext_module_t) "text"),
                               hsa_ext_program_add_module(program, damaged),
                               hsa_ext_program_add_module(program, module_of(HEADER "prog global_u64 &x;"))};
    expect_message("'&x' has a different type");
    for (size_t i = 0; i < 3; i++)
        FAILS_EXT(statuses[i], INVALID_MODULE);
    FAILS_EXT(statuses[3], SYMBOL_MISMATCH);
    OK(hsa_ext_program_add_module(program, good));
    FAILS_EXT(hsa_ext_program_add_module(program, good), MODULE_ALREADY_INCLUDED);
    code_of(program);
}

static void a_failed_finalization_gives_the_line(void **state)
{
    (void)state;
    static const hsa_ext_control_directives_t none;
    static const char undefined[] = HEADER "decl prog function &f()();" KERNEL("", CALL_F);
    struct text printed = {0};
    hsail_print(assemble(undefined), &printed);
    unsigned line = 1;
    for (const char *at = printed.chars; strncmp(at, "call", 4) != 0; at++)
        line += *at == '\n';
    text_free(&printed);
    expect_refusal(program_of(undefined, NULL), none, HSA_EXT_STATUS_ERROR_FINALIZATION_FAILED,
                   arena_printf(&arena, "&m (disassembled):%u:", line));
    expect_refusal(program_of(HEADER "decl prog function &f()();" KERNEL("", "loc 40 \"a.c\";" CALL_F), NULL),
                   none, HSA_EXT_STATUS_ERROR_FINALIZATION_FAILED, "a.c:40:");
    expect_refusal(program_of(HEADER "extension \"amd:gcn\";", NULL), none,
                   HSA_EXT_STATUS_ERROR_FINALIZATION_FAILED, "extension \"amd:gcn\" is not supported");

    hsa_ext_program_t small;
    OK(hsa_ext_program_create(HSA_MACHINE_MODEL_SMALL, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR,
                              NULL, &small));
    OK(hsa_ext_program_add_module(small, module_of("module &m:1:0:$full:$small:$default;")));
    expect_refusal(small, none, HSA_EXT_STATUS_ERROR_FINALIZATION_FAILED, "(disassembled):1:");
}

static hsa_ext_program_t program_with_directives(const char *in_kernel, const char *in_function)
{
    return program_of(arena_printf(&arena,
                                   HEADER "decl prog function &f()(); prog kernel &k() { %s " CALL_F " };",
                                   in_kernel),
                      arena_printf(&arena, HEADER "prog function &f()() { %s ret; };", in_function));
}

static void directives_must_agree(void **state)
{
    (void)state;
    static const struct {
        const char *in_kernel, *in_function;
        hsa_ext_control_directives_t given;
        const char *message;
    } cases[] = {
        {"requireddim 1; requireddim 2;", "", {0}, "'requireddim' with another value"},
        {"maxflatgridsize 8;", "maxflatgridsize 9;", {0}, "'maxflatgridsize' with another value"},
        {"requiredgridsize 4, 4, 1;", "maxflatgridsize 15;", {0}, "exceeds 'maxflatgridsize'"},
        {"requiredworkgroupsize WAVESIZE, 1, 1;",
         "maxflatworkgroupsize 15;",
         {0},
         "exceeds 'maxflatworkgroupsize'"},
        {"requiredgridsize 1, 1, 2;", "", {BIT(REQUIREDDIM), .required_dim = 2}, "more dimensions"},
        {"",
         "maxflatgridsize 8;",
         {BIT(MAXFLATGRIDSIZE), .max_flat_grid_size = 9},
         "'maxflatgridsize' disagrees"},
        {"maxdynamicgroupsize 8;", "", {BIT(MAXDYNAMICGROUPSIZE), .max_dynamic_group_size = 4}, "disagrees"},
        {"", "", {BIT(REQUIREDDIM), .required_dim = 4}, "above 3"},
        {"", "", {BIT(REQUIREDGRIDSIZE), .required_grid_size = {1, 1}}, "is 0"},
        {"", "", {.required_dim = 1}, "not in the mask"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(program_with_directives(cases[i].in_kernel, cases[i].in_function), cases[i].given,
                       HSA_EXT_STATUS_ERROR_DIRECTIVE_MISMATCH, cases[i].message);
}

/* Each allows 32 work-items in groups of 16, and refuses the other dispatch. */
static void a_dispatch_must_keep_to_the_directives(void **state)
{
    (void)state;
    static const struct {
        const char *name, *in_function;
        hsa_ext_control_directives_t given;
        uint16_t dimensions, grid, group, dynamic;
    } cases[] = {
        {"maxdynamicgroupsize", "maxdynamicgroupsize 0;", {0}, 1, 32, 16, 1},
        {"maxflatgridsize",
         "maxflatgridsize 64;",
         {BIT(MAXFLATGRIDSIZE), .max_flat_grid_size = 32},
         1,
         33,
         16,
         0},
        {"maxflatworkgroupsize", "maxflatworkgroupsize WAVESIZE;", {0}, 1, 32, 17, 0},
        {"requireddim", "requireddim 1;", {0}, 2, 32, 16, 0},
        {"requiredgridsize", "requiredgridsize 32, 1, 1;", {0}, 1, 16, 16, 0},
        {"16 x 1 x 1", "", {BIT(REQUIREDWORKGROUPSIZE), .required_workgroup_size = {16, 1, 1}}, 1, 32, 8, 0},
        {"requirenopartialworkgroups",
         "",
         {.control_directives_mask = BIT(REQUIRENOPARTIALWORKGROUPS)},
         1,
         33,
         16,
         0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        hsa_code_object_t code;
        OK(finalize(program_with_directives("", cases[i].in_function), cases[i].given, &code));
        hsa_kernel_dispatch_packet_t packet = PACKET(frozen(code), "&k", 0);
        packet.grid_size_x = 32;
        packet.workgroup_size_x = 16;
        OK(outcome(&packet));
        packet.setup = cases[i].dimensions;
        packet.grid_size_x = cases[i].grid;
        packet.workgroup_size_x = cases[i].group;
        packet.group_segment_size = cases[i].dynamic;
        capture_messages();
        hsa_status_t status = outcome(&packet);
        expect_message(cases[i].name);
        FAILS(status, INCOMPATIBLE_ARGUMENTS);
    }
}

static void the_finalizer_may_be_asked_to_detect_exceptions(void **state)
{
    (void)state;
    hsa_code_object_t code;
    OK(finalize(
        program_of(HEADER KERNEL("enabledetectexceptions 1;",
                                 "ld_global_f32 $s0, [$d0]; div_f32 $s1, 1.0f, $s0; div_f32 $s2, $s0, $s0;"
                                 "getdetectexcept_u32 $s0; st_global_u32 $s0, [$d0];"),
                   NULL),
        (hsa_ext_control_directives_t){BIT(ENABLEDETECTEXCEPTIONS), .detect_exceptions_mask = 2}, &code));
    assert_int_equal(result_of(frozen(code)),
                     BRIG_EXCEPTIONS_INVALID_OPERATION | BRIG_EXCEPTIONS_DIVIDE_BY_ZERO);
}

static void the_program_settles_the_default_rounding(void **state)
{
    (void)state;
    static const uint32_t two_thirds[] = {[HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT] = 0x3f2aaaab,
                                          [HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO] = 0x3f2aaaaa,
                                          [HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR] = 0x3f2aaaab};
    for (unsigned mode = 0; mode < COUNT_OF(two_thirds); mode++) {
        hsa_ext_program_t program;
        OK(hsa_ext_program_create(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_FULL, mode, NULL, &program));
        OK(hsa_ext_program_add_module(
            program, module_of(HEADER KERNEL("", "div_f32 $s0, 2.0f, 3.0f; st_global_f32 $s0, [$d0];"))));
        assert_int_equal(result_of(frozen(code_of(program))), two_thirds[mode]);
    }
}

static void the_host_defines_variables(void **state)
{
    (void)state;
    uint64_t x = 41, y[] = {0, 1};
    hsa_code_object_t code = code_of(program_of(
        HEADER "decl prog global_u64 &x; decl prog readonly_u64 &y[]; decl prog global_u8 &unused;" KERNEL(
            "", "ld_readonly_u64 $d1, [&y][8]; atomicnoret_add_global_rlx_system_u64 [&x], $d1;" STORE_X),
        NULL));
    hsa_executable_t executable = new_executable();
    OK(hsa_executable_global_variable_define(executable, "&x", &x));
    FAILS(hsa_executable_global_variable_define(executable, "&x", &x), VARIABLE_ALREADY_DEFINED);
    OK(hsa_executable_load_code_object(executable, agent, code, NULL));
    capture_messages();
    hsa_status_t status = hsa_executable_freeze(executable, NULL);
    expect_message("'&y'");
    FAILS(status, VARIABLE_UNDEFINED);

    OK(hsa_executable_readonly_variable_define(executable, agent, "&y", y));
    OK(hsa_executable_freeze(executable, NULL));
    FAILS(hsa_executable_global_variable_define(executable, "&z", &x), FROZEN_EXECUTABLE);
    uint32_t verdict = 1;
    OK(hsa_executable_validate(executable, &verdict));
    assert_int_equal(verdict, 0);
    assert_int_equal(result_of(executable), 42);
    assert_int_equal(x, 42);
    assert_int_equal(symbol_info(executable, "&y", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS),
                     (uintptr_t)y);
}

/* Each has its own &f, and the first calls the second's indirect function, which sets the second's variable.
 */
static void code_objects_share_variables_and_indirect_functions(void **state)
{
    (void)state;
    hsa_code_object_t user = code_of(program_of(
        HEADER "decl prog global_u64 &x; signature &plain()(); prog indirect function &other()() { ret; };"
               "prog function &f()() { atomicnoret_add_global_rlx_system_u64 [&x], 1; ret; };" KERNEL(
                   "", "ld_global_u64 $d1, [$d0]; { icall_u64 $d1 ()() &plain; }" CALL_F STORE_X),
        NULL));
    hsa_code_object_t library =
        code_of(program_of(HEADER "prog global_u64 &x = 100; prog function &f()() { "
                                  "atomicnoret_add_global_rlx_system_u64 [&x], 20; ret; };"
                                  "prog indirect function &add()() {" CALL_F " ret; };",
                           NULL));
    hsa_executable_t executable = new_executable();
    OK(hsa_executable_load_code_object(executable, agent, user, NULL));
    OK(hsa_executable_load_code_object(executable, agent, library, NULL));
    capture_messages();
    hsa_status_t status = hsa_executable_load_code_object(executable, agent, library, NULL);
    expect_message("already defines '&x'");
    FAILS(status, VARIABLE_ALREADY_DEFINED);

    hsa_executable_symbol_t add;
    uint64_t value = 1;
    OK(hsa_executable_get_symbol_by_name(executable, "&add", &agent, &add));
    OK(hsa_executable_symbol_get_info(add, HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_OBJECT, &value));
    assert_int_equal(value, 0);
    OK(hsa_executable_freeze(executable, NULL));
    OK(hsa_executable_symbol_get_info(add, HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_OBJECT, &value));
    hsa_kernel_dispatch_packet_t packet = PACKET(executable, "&k", (uintptr_t)&value);
    OK(outcome(&packet));
    assert_int_equal(value, 121);
}

static hsa_status_t list_name(hsa_executable_t executable, hsa_executable_symbol_t symbol, void *names)
{
    (void)executable;
    return hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, strchr(names, '\0'));
}

static void symbols_describe_themselves(void **state)
{
    (void)state;
    hsa_executable_t executable = frozen(code_of(program_of(
        HEADER
        "align(256) const global_u16 &x[3] = u16[](7, 8, 9); function &f()() { global_u8 %local; ret; };"
        "prog kernel &k(kernarg_u8 %a, align(64) kernarg_u32 %b[5]) { group_u32 %g[10]; st_group_u32 0, "
        "[%g]; };",
        "module &n:1:0:$full:$large:$default; readonly_u8 &x;")));
    char all[32] = "", of_program[32] = "";
    OK(hsa_executable_iterate_symbols(executable, list_name, all));
    OK(hsa_executable_iterate_program_symbols(executable, list_name, of_program));
    assert_string_equal(all, "&x&k&x");
    assert_string_equal(of_program, "&x");

    hsa_executable_symbol_t symbol;
    FAILS(hsa_executable_get_symbol(executable, NULL, "&x", agent, 0, &symbol), INVALID_SYMBOL_NAME);
    FAILS(hsa_executable_get_symbol_by_name(executable, "&k", NULL, &symbol), INVALID_SYMBOL_NAME);
    OK(hsa_executable_get_symbol(executable, "&n", "&x", agent, 0, &symbol));
    uint64_t address = symbol_info(executable, "&m::&x", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS);
    assert_int_equal(address % 256, 0);
    assert_int_equal(((const uint16_t *)(uintptr_t)address)[2], 9);
    static const struct {
        const char *name;
        hsa_executable_symbol_info_t attribute;
        uint32_t value;
    } facts[] = {
        {"&m::&x", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, 6},
        {"&m::&x", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ALIGNMENT, 256},
        {"&m::&x", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST, true},
        {"&m::&x", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ALLOCATION, HSA_VARIABLE_ALLOCATION_PROGRAM},
        {"&n::&x", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SEGMENT, HSA_VARIABLE_SEGMENT_READONLY},
        {"&n::&x", HSA_EXECUTABLE_SYMBOL_INFO_MODULE_NAME_LENGTH, 2},
        {"&k", HSA_EXECUTABLE_SYMBOL_INFO_LINKAGE, HSA_SYMBOL_LINKAGE_PROGRAM},
        {"&k", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, 96},
        {"&k", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT, 64},
        {"&k", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, 40},
        {"&k", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK, false},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        assert_int_equal(symbol_info(executable, facts[i].name, facts[i].attribute), facts[i].value);
    OK(hsa_executable_destroy(executable));
    FAILS(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &address),
          INVALID_EXECUTABLE_SYMBOL);
}

static void initializers_create_images_and_samplers(void **state)
{
    (void)state;
#define IMAGE(width) \
    "rwimg(geometry = 2d, width = " #width ", height = 3, channel_type = unsigned_int16, channel_order = r)"
#define SAMPLER(filter) "samp(coord = normalized, filter = " #filter ", addressing = repeat)"
    hsa_executable_t executable = executable_of(
        HEADER "extension \"IMAGE\"; alloc(agent) global_rwimg &images[2] = rwimg[](" IMAGE(4) "," IMAGE(
            9) ");"
               "alloc(agent) global_samp &samplers[2] = samp[](" SAMPLER(nearest) "," SAMPLER(
                   linear) ");" KERNEL("",
                                       "ld_global_rwimg $d1, [&images][8]; mov_b32 $s4, 8; mov_b32 $s5, 2; "
                                       "mov_b32 $s0, 500;"
                                       "stimage_v4_2d_u32_rwimg_u32 ($s0, $s0, $s0, $s0), $d1, ($s4, $s5); "
                                       "imagefence;"
                                       "ldimage_v4_2d_u32_rwimg_u32 ($s0, $s1, $s2, $s3), $d1, ($s4, $s5); "
                                       "st_global_u16 $s0, [$d0];"
                                       "queryimage_2d_width_u32_rwimg $s0, $d1; st_global_u16 $s0, [$d0 + 2];"
                                       "ld_global_samp $d1, [&samplers][8]; querysampler_filter_u32 $s0, $d1;"
                                       "st_global_u16 $s0, [$d0 + 4];"));
    assert_int_equal(result_of(executable), 500 | 9 << 16 | (uint64_t)BRIG_FILTER_LINEAR << 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HSA_TEST(a_program_takes_only_modules_that_fit),
        HSA_TEST(a_failed_finalization_gives_the_line),
        HSA_TEST(directives_must_agree),
        HSA_TEST(a_dispatch_must_keep_to_the_directives),
        HSA_TEST(the_finalizer_may_be_asked_to_detect_exceptions),
        HSA_TEST(the_program_settles_the_default_rounding),
        HSA_TEST(the_host_defines_variables),
        HSA_TEST(code_objects_share_variables_and_indirect_functions),
        HSA_TEST(symbols_describe_themselves),
        HSA_TEST(initializers_create_images_and_samplers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
