/* code_objects FORMAT-1-FILE: saving and loading, damage, and when native code is used. */
#include "finalize/cache.h"
#include "finalize/code_object.h"
#include "fixture.h"

#include <fcntl.h>

/* Offsets in the file. */
enum { VERSION_AT = 8, CHECKSUM_AT = 16, BUILD_AT = 24, RELEASE_AT = 32, TARGET_AT = 64 };

static const char *old_file;

struct bytes {
    char *start;
    size_t size;
};

static hsa_status_t allocate(size_t size, hsa_callback_data_t data, void **address)
{
    (void)data;
    *address = arena_alloc(&arena, 1, size);
    return HSA_STATUS_SUCCESS;
}

static struct bytes serialized(hsa_code_object_t code)
{
    void *start;
    size_t size;
    OK(hsa_code_object_serialize(code, allocate, (hsa_callback_data_t){0}, NULL, &start, &size));
    return (struct bytes){start, size};
}

static hsa_executable_t from_reader(hsa_code_object_reader_t reader,
                                    hsa_default_float_rounding_mode_t rounding)
{
    hsa_executable_t executable;
    OK(hsa_executable_create_alt(HSA_PROFILE_FULL, rounding, NULL, &executable));
    OK(hsa_executable_load_program_code_object(executable, reader, NULL, NULL));
    OK(hsa_executable_load_agent_code_object(executable, agent, reader, NULL, NULL));
    OK(hsa_executable_freeze(executable, NULL));
    return executable;
}

static hsa_executable_t from_bytes(struct bytes bytes, hsa_default_float_rounding_mode_t rounding)
{
    hsa_code_object_reader_t reader;
    OK(hsa_code_object_reader_create_from_memory(bytes.start, bytes.size, &reader));
    return from_reader(reader, rounding);
}

static struct bytes two_modules(void)
{
    hsa_code_object_t code;
    OK(finalize(program_of(HEADER "decl prog global_u64 &x;" KERNEL(
                               "", "ld_global_u64 $d1, [&x]; st_global_u64 $d1, [$d0];"),
                           HEADER "prog global_u64 &x = 77;"),
                (hsa_ext_control_directives_t){1U << BRIG_CONTROL_MAXFLATGRIDSIZE, .max_flat_grid_size = 1},
                &code));
    return serialized(code);
}

static void modules_and_directives_survive_saving(void **state)
{
    (void)state;
    struct bytes bytes = two_modules();
    assert_int_equal(result_of(from_bytes(bytes, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR)), 77);

    hsa_code_object_t code;
    hsa_code_symbol_t symbol;
    uint32_t size;
    OK(hsa_code_object_deserialize(bytes.start, bytes.size, NULL, &code));
    OK(hsa_code_object_get_symbol(code, "&x", &symbol));
    OK(hsa_code_symbol_get_info(symbol, HSA_CODE_SYMBOL_INFO_VARIABLE_SIZE, &size));
    assert_int_equal(size, 8);
    assert_memory_equal(serialized(code).start, bytes.start, bytes.size);

    hsa_executable_t truncating;
    OK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO, NULL, &truncating));
    capture_messages();
    hsa_status_t loading = hsa_executable_load_code_object(truncating, agent, code, NULL);
    hsa_kernel_dispatch_packet_t packet = PACKET(frozen(code), "&k", 0);
    packet.grid_size_x = 2;
    hsa_status_t running = outcome(&packet);
    expect_message("maxflatgridsize");
    FAILS(loading, INCOMPATIBLE_ARGUMENTS);
    FAILS(running, INCOMPATIBLE_ARGUMENTS);
}

static void any_damage_is_an_error(void **state)
{
    (void)state;
    struct bytes bytes = two_modules();
    hsa_code_object_t code;
    size_t refusals = 0;
    capture_messages();
    for (size_t at = bytes.size; --at;) {
        refusals +=
            hsa_code_object_deserialize(bytes.start, at, NULL, &code) == HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        bytes.start[at] ^= 3;
        refusals += hsa_code_object_deserialize(bytes.start, bytes.size, NULL, &code) ==
                    HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        bytes.start[at] ^= 3;
    }
    expect_message("damaged or cut short");
    assert_int_equal(refusals, 2 * (bytes.size - 1));

    bytes.start[VERSION_AT] = 3;
    capture_messages();
    hsa_status_t status = hsa_code_object_deserialize(bytes.start, bytes.size, NULL, &code);
    expect_message("format version 3");
    FAILS(status, INVALID_CODE_OBJECT);
}

static void the_first_format_still_opens(void **state)
{
    (void)state;
    hsa_code_object_reader_t reader;
    FAILS(hsa_code_object_reader_create_from_file(-1, &reader), INVALID_FILE);
    int file = open(old_file, O_RDONLY);
    OK(hsa_code_object_reader_create_from_file(file, &reader));
    assert_int_equal(result_of(from_reader(reader, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR)), 1234);
    close(file);
}

/* Its BRIG stores 1, but its native code stores 2, which shows which of them ran. */
static struct bytes two_faced_object(enum cpu_target target)
{
    const struct brig_module *told = assemble(HEADER KERNEL("", "st_global_u64 1, [$d0];"));
    const struct brig_module *compiled = assemble(HEADER KERNEL("", "st_global_u64 2, [$d0];"));
    struct diag diag = {0};
    const struct hsail_program *program = hsail_link(&arena, &compiled, 1, &diag);
    struct kernel_survey survey;
    assert_true(finalize_survey(&arena, program, program->kernels, &survey, &diag));
    struct launch launch = {.kernarg = (uint64_t[2]){0},
                            .grid = {1, 1, 1},
                            .group = {1, 1, 1},
                            .group_count = {1, 1, 1},
                            .dimensions = 1,
                            .unit_count = 1};
    struct simt_shape whole = finalize_shape(&survey, &launch, (struct simt_width){0});
    struct code_variant variants[] = {{.shape = whole},
                                      {.shape = finalize_edge_shape(&survey, &launch, whole, 1)}};
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_true(finalize_cpu(&arena, program, program->kernels,
                                 &(struct finalize_options){.target = target, .shape = variants[i].shape},
                                 &variants[i].code, &diag));
    struct code_settings settings = {.profile = BRIG_PROFILE_FULL, .rounding = BRIG_ROUND_FLOAT_DEFAULT};
    struct text text = {0};
    code_object_write(&(struct code_object){&told, 1, settings, target, variants, COUNT_OF(variants)}, &text);
    struct bytes bytes = {arena_copy(&arena, text.chars, text.length), text.length};
    text_free(&text);
    return bytes;
}

static void native_code_is_used_only_where_it_is_right(void **state)
{
    (void)state;
    char name[64] = "";
    enum cpu_target target = CPU_X86_AVX2;
    OK(hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name));
    bool is_native = cpu_target_find(strchr(name, ':') + 1, &target);
    target = is_native ? target : CPU_X86_AVX2;
    const hsa_default_float_rounding_mode_t near = HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR;
    assert_int_equal(result_of(from_bytes(two_faced_object(target), near)), is_native ? 2 : 1);
    assert_int_equal(result_of(from_bytes(two_faced_object(target), HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO)),
                     1);
    assert_int_equal(result_of(from_bytes(two_faced_object((target + 1) % CPU_TARGET_COUNT), near)), 1);

    static const size_t fields[] = {BUILD_AT, RELEASE_AT, TARGET_AT};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct bytes bytes = two_faced_object(target);
        bytes.start[fields[i]]++;
        uint64_t checksum = cache_key(bytes.start + BUILD_AT, bytes.size - BUILD_AT).low;
        memcpy(bytes.start + CHECKSUM_AT, &checksum, sizeof checksum);
        assert_int_equal(result_of(from_bytes(bytes, near)), 1);
    }
}

int main(int argc, char **argv)
{
    old_file = argv[argc - 1];
    const struct CMUnitTest tests[] = {
        HSA_TEST(modules_and_directives_survive_saving),
        HSA_TEST(any_damage_is_an_error),
        HSA_TEST(the_first_format_still_opens),
        HSA_TEST(native_code_is_used_only_where_it_is_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
