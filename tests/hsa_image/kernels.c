/* HSAIL's image instructions, in what OpenCL C cannot reach. tests/image has the rest. */
#include "image_fixture.h"

#include "hsail/brig.h"

#include <math.h>

#define RO HSA_ACCESS_PERMISSION_RO
#define RW HSA_ACCESS_PERMISSION_RW
#define COLOR "($s4, $s5, $s6, $s7)"

/* A work-item's $s0 to $s3, and $s4 to $s7. */
struct item {
    union quad {
        uint32_t u[4];
        float f[4];
    } at, color;
};

struct arguments {
    _Alignas(16) struct item *items;
    hsa_ext_image_t image;
    hsa_ext_sampler_t sampler;
};

static void dispatch(hsa_executable_symbol_t kernel, struct arguments arguments, uint32_t count)
{
    hsa_queue_t *queue;
    hsa_signal_t done;
    OK(hsa_queue_create(agent, 4, HSA_QUEUE_TYPE_SINGLE, NULL, NULL, UINT32_MAX, UINT32_MAX, &queue));
    OK(hsa_signal_create(1, 0, NULL, &done));
    hsa_kernel_dispatch_packet_t *packet = queue->base_address;
    packet->setup = 1;
    packet->workgroup_size_x = 64;
    packet->workgroup_size_y = packet->workgroup_size_z = 1;
    packet->grid_size_x = count;
    packet->grid_size_y = packet->grid_size_z = 1;
    packet->group_segment_size = packet->private_segment_size = 0;
    packet->kernarg_address = &arguments;
    packet->completion_signal = done;
    OK(hsa_executable_symbol_get_info(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                      &packet->kernel_object));
    __atomic_store_n(&packet->header, HSA_PACKET_TYPE_KERNEL_DISPATCH, __ATOMIC_RELEASE);
    hsa_queue_store_write_index_screlease(queue, 1);
    hsa_signal_store_screlease(queue->doorbell_signal, 0);
    while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED))
        ;
    OK(hsa_queue_destroy(queue));
    OK(hsa_signal_destroy(done));
}

/* The instructions find the image, of the type that they name, in $d0, and the sampler in $d1. */
static hsa_executable_t build(const char *variables, const char *instructions)
{
    struct arena arena = {0};
    struct diag diag = {0};
    const char *type = strstr(instructions, "_roimg") ? "roimg" : "rwimg";
    const char *text = arena_printf(
        &arena,
        "module &m:1:0:$full:$large:$default; extension \"IMAGE\"; %s\n"
        "prog kernel &k(kernarg_u64 %%items, kernarg_%s %%image, kernarg_samp %%sampler) {\n"
        "ld_kernarg_%s $d0, [%%image]; ld_kernarg_samp $d1, [%%sampler]; ld_kernarg_u64 $d2, [%%items];\n"
        "workitemabsid_u64 $d3, 0; mad_u64 $d2, $d3, 32, $d2;\n"
        "ld_v4_global_u32 ($s0, $s1, $s2, $s3), [$d2]; ld_v4_global_u32 " COLOR ", [$d2 + 16];\n"
        "%s\n"
        "st_v4_global_u32 " COLOR ", [$d2 + 16]; };",
        variables, type, type, instructions);
    const struct brig_module *module = hsail_assemble(&arena, "m.hsail", text, strlen(text), &diag);
    assert_string_equal(diag_string(&diag), "");

    hsa_ext_program_t program;
    hsa_isa_t isa;
    hsa_code_object_t code;
    hsa_executable_t executable;
    OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_ISA, &isa));
    OK(hsa_ext_program_create(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_FULL,
                              HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &program));
    OK(hsa_ext_program_add_module(program, (hsa_ext_module_t)module->bytes));
    OK(hsa_ext_program_finalize(program, isa, 0, (hsa_ext_control_directives_t){0}, NULL,
                                HSA_CODE_OBJECT_TYPE_PROGRAM, &code));
    OK(hsa_executable_create(HSA_PROFILE_FULL, HSA_EXECUTABLE_STATE_UNFROZEN, NULL, &executable));
    OK(hsa_executable_load_code_object(executable, agent, code, NULL));
    OK(hsa_executable_freeze(executable, NULL));
    OK(hsa_code_object_destroy(code));
    OK(hsa_ext_program_destroy(program));
    arena_free(&arena);
    return executable;
}

static hsa_executable_symbol_t symbol_of(hsa_executable_t executable, const char *name)
{
    hsa_executable_symbol_t symbol;
    OK(hsa_executable_get_symbol_by_name(executable, name, &agent, &symbol));
    return symbol;
}

/* The sampler filters, and has a border. */
static void run(const char *instructions, struct image image, struct item *items, uint32_t count)
{
    static const hsa_ext_sampler_descriptor_t wanted = {HSA_EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED,
                                                        HSA_EXT_SAMPLER_FILTER_MODE_LINEAR,
                                                        HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER};
    struct arguments arguments = {items, image.handle, {0}};
    hsa_executable_t executable = build("", instructions);
    OK(hsa_ext_sampler_create(agent, &wanted, &arguments.sampler));
    dispatch(symbol_of(executable, "&k"), arguments, count);
    OK(hsa_ext_sampler_destroy(agent, arguments.sampler));
    OK(hsa_executable_destroy(executable));
}

static void expect_near(double found, double wanted, double tolerance)
{
    if (!(fabs(found - wanted) <= tolerance))
        fail_msg("%.9g is not within %g of %.9g", found, tolerance, wanted);
}

static double linear_of(double level)
{
    double x = level / 255;
    return x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
}

static void srgb_is_read_as_linear(void **state)
{
    struct image image = new_image(shape_of(GEOMETRY(1DB), FORMAT(SBGRA, UNORM_INT8), 256, 0, 0), RO);
    struct item items[256] = {0};
    uint8_t(*texels)[4] = image.data;
    for (uint32_t i = 0; i < 256; i++) {
        items[i].at.u[0] = i;
        for (uint32_t channel = 0; channel < 4; channel++)
            texels[i][channel] = (uint8_t)(i + channel);
    }
    run("ldimage_v4_1db_f32_roimg_u32 " COLOR ", $d0, $s0;", image, items, 256);
    for (uint32_t i = 0; i < 256; i++) {
        for (uint32_t c = 0; c < 3; c++) {
            double wanted = linear_of(texels[i][2 - c]);
            expect_near(items[i].color.f[c], wanted, texels[i][2 - c] == 255 ? 0 : 3e-6 * wanted);
        }
        expect_near(items[i].color.f[3], (float)(texels[i][3] / 255.0), 0);
    }
    free_image(image);
}

/* Each level is reached from just inside both ends of its range. */
static void srgb_is_written_to_the_nearest_level(void **state)
{
    struct image image = new_image(shape_of(GEOMETRY(1D), FORMAT(SRGBA, UNORM_INT8), 257, 0, 0), RW);
    struct item items[257] = {[256] = {{{256}}, {.f = {NAN, INFINITY, -INFINITY, 7}}}};
    for (uint32_t i = 0; i < 256; i++)
        items[i] = (struct item){{{i}},
                                 {.f = {(float)linear_of(i - 0.48), (float)linear_of(i),
                                        (float)linear_of(i + 0.48), (float)i / 255}}};
    run("stimage_v4_1d_f32_rwimg_u32 " COLOR ", $d0, $s0;", image, items, 257);
    for (uint32_t i = 0; i < 257; i++)
        assert_int_equal(((uint32_t *)image.data)[i], i < 256 ? i * 0x01010101 : 0xff00ff00);
    free_image(image);
}

/* Halfway between a white texel and the border; sRGB is filtered after it is made linear. */
static void x_forms_fade_out_at_the_border(void **state)
{
    const struct {
        hsa_ext_image_format_t format;
        float wanted[4];
    } cases[] = {
        {FORMAT(R, FLOAT), {0.5F, 0, 0, 1}},
        {FORMAT(RX, FLOAT), {0.5F, 0, 0, 0.5F}},
        {FORMAT(RGX, HALF_FLOAT), {0.5F, 0.5F, 0, 0.5F}},
        {FORMAT(RGBX, UNORM_SHORT_565), {0.5F, 0.5F, 0.5F, 0.5F}},
        {FORMAT(SRGB, UNORM_INT8), {0.5F, 0.5F, 0.5F, 1}},
        {FORMAT(SRGBX, UNORM_INT8), {0.5F, 0.5F, 0.5F, 0.5F}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct image image = new_image(shape_of(GEOMETRY(1D), cases[i].format, 1, 0, 0), RO);
        struct item item = {0};
        OK(hsa_ext_image_clear(agent, image.handle, (float[]){1, 1, 1, 0}, REGION({0}, {1, 1, 1})));
        run("rdimage_v4_1d_f32_roimg_f32 " COLOR ", $d0, $d1, $s0;", image, &item, 1);
        for (size_t c = 0; c < 4; c++)
            expect_near(item.color.f[c], cases[i].wanted[c], 0);
        free_image(image);
    }
}

static void check_depths(hsa_ext_image_format_t format, size_t size, uint64_t quarter)
{
    enum { WIDTH = 21 };
    struct image image = new_image(shape_of(GEOMETRY(2DADEPTH), format, WIDTH, 2, 3), RW);
    struct item items[WIDTH];
    char bytes[WIDTH * sizeof quarter];
    hsa_ext_image_region_t row = {{0, 1, 2}, {WIDTH, 1, 1}};

    memset(bytes, 0xff, sizeof bytes);
    OK(hsa_ext_image_import(agent, bytes, 0, 0, image.handle, &row));
    for (uint32_t i = 0; i < WIDTH; i++)
        items[i] = (struct item){{{i, 1, 2}}, {.f = {0.25F}}};
    run("stimage_2dadepth_f32_rwimg_u32 $s4, $d0, ($s0, $s1, $s2); imagefence;"
        "ldimage_2dadepth_f32_rwimg_u32 $s5, $d0, ($s0, $s1, $s2);",
        image, items, WIDTH);
    OK(hsa_ext_image_export(agent, image.handle, bytes, 0, 0, &row));
    for (size_t i = 0; i < WIDTH; i++) {
        expect_near(items[i].color.f[1], 0.25, 0x1p-24);
        assert_memory_equal(bytes + i * size, &quarter, size);
    }
    free_image(image);
}

static void a_depth_leaves_its_stencil_alone(void **state)
{
    check_depths(FORMAT(DEPTH, UNORM_INT24), 3, 0x400000);
    check_depths(FORMAT(DEPTH_STENCIL, UNORM_INT24), 4, 0xff400000);
    check_depths(FORMAT(DEPTH_STENCIL, FLOAT), 8, 0xffffffff3e800000);
}

static void colors_may_be_halves(void **state)
{
    hsa_ext_image_descriptor_t shape = shape_of(GEOMETRY(1D), FORMAT(RG, UNORM_INT8), 1, 0, 0);
    struct image image = new_image(shape, RW), view = {0};
    struct item item = {.color = {{0xdead3400}}}; /* a quarter, under bits that mean nothing */

    run("stimage_v4_1d_f16_rwimg_u32 ($s4, 1.0h, $s6, $s7), $d0, $s0; imagefence;"
        "ldimage_v4_1d_f16_rwimg_u32 " COLOR ", $d0, $s0;",
        image, &item, 1);
    assert_memory_equal(image.data, "\x40\xff", 2);
    for (size_t c = 0; c < 4; c++)
        assert_int_equal((uint16_t)item.color.u[c], ((uint16_t[]){0x3404, 0x3c00, 0, 0x3c00}[c]));

    OK(hsa_ext_image_create(agent, &shape, image.data, RO, &view.handle));
    run("rdimage_v4_1d_f16_roimg_f32 " COLOR ", $d0, $d1, $s0;", view, &item, 1);
    for (size_t c = 0; c < 4; c++)
        assert_int_equal((uint16_t)item.color.u[c], ((uint16_t[]){0x3004, 0x3800, 0, 0x3c00}[c]));
    free_image(view);
    free_image(image);
}

/* The manual leaves this undefined, but programs for GPUs rely on it. */
static void the_format_decides_what_a_u32_holds(void **state)
{
    hsa_ext_image_descriptor_t shape = shape_of(GEOMETRY(1D), FORMAT(R, SNORM_INT8), 1, 0, 0);
    struct image image = new_image(shape, RW), view = {0};
    struct item item = {.color.f = {-1}};
    static const char store[] = "stimage_v4_1d_u32_rwimg_u32 " COLOR ", $d0, $s0;";
    static const char read[] = "rdimage_v4_1d_u32_roimg_f32 " COLOR ", $d0, $d1, $s0;";

    run(store, image, &item, 1);
    assert_int_equal(*(int8_t *)image.data, -127);
    OK(hsa_ext_image_create(agent, &shape, image.data, RO, &view.handle));
    run(read, view, &item, 1);
    expect_near(item.color.f[0], -0.5, 0);
    free_image(view);
    free_image(image);

    shape.format = FORMAT(R, SIGNED_INT8);
    image = new_image(shape, RW);
    item.color.u[0] = (uint32_t)-300;
    run(store, image, &item, 1);
    OK(hsa_ext_image_create(agent, &shape, image.data, RO, &view.handle));
    run(read, view, &item, 1);
    assert_int_equal(item.color.u[0], (uint32_t)-128); /* integers are not filtered */
    free_image(view);
    free_image(image);
}

static void queries_give_the_numbers_of_brig(void **state)
{
    struct image image =
        new_image(shape_of(GEOMETRY(2DADEPTH), FORMAT(DEPTH_STENCIL, UNORM_INT24), 5, 6, 7), RO);
    struct item item = {0};
    run("queryimage_2dadepth_height_u32_roimg $s4, $d0; queryimage_2dadepth_array_u32_roimg $s5, $d0;"
        "queryimage_2dadepth_channelorder_u32_roimg $s6, $d0; queryimage_2dadepth_channeltype_u32_roimg $s7, "
        "$d0;",
        image, &item, 1);
    assert_memory_equal(item.color.u,
                        ((uint32_t[]){6, 7, BRIG_CHANNEL_ORDER_DEPTH_STENCIL, BRIG_CHANNEL_TYPE_UNORM_INT24}),
                        16);
    run("querysampler_addressing_u32 $s4, $d1; querysampler_coord_u32 $s5, $d1;"
        "querysampler_filter_u32 $s6, $d1; queryimage_2dadepth_width_u32_roimg $s7, $d0;",
        image, &item, 1);
    assert_memory_equal(
        item.color.u,
        ((uint32_t[]){BRIG_ADDRESSING_CLAMP_TO_BORDER, BRIG_COORD_UNNORMALIZED, BRIG_FILTER_LINEAR, 5}), 16);
    free_image(image);
}

static void the_host_fills_an_image_that_a_variable_made(void **state)
{
    hsa_executable_t executable = build(
        "prog alloc(agent) global_roimg &picture = roimg(geometry = 1da, width = 3, array = 2,"
        "    channel_type = unsigned_int8, channel_order = r);"
        "readonly_samp &tiles[1] = samp[](samp(coord = normalized, filter = nearest, addressing = repeat));",
        "ld_global_roimg $d0, [&picture]; ld_readonly_samp $d1, [&tiles];"
        "rdimage_v4_1da_u32_roimg_f32 " COLOR ", $d0, $d1, ($s0, $s1);");
    struct item items[] = {{.at.f = {1.5F, 0.5F}}, {.at.f = {-0.1F, 9}}};
    const hsa_ext_image_t *picture;

    OK(hsa_executable_symbol_get_info(symbol_of(executable, "&picture"),
                                      HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, (void *)&picture));
    OK(hsa_ext_image_import(agent, "abcdef", 0, 0, *picture, REGION({0}, {3, 2, 1})));
    dispatch(symbol_of(executable, "&k"), (struct arguments){.items = items}, COUNT_OF(items));
    assert_int_equal(items[0].color.u[0], 'b');
    assert_int_equal(items[1].color.u[0], 'f');
    OK(hsa_executable_destroy(executable));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(srgb_is_read_as_linear),
        cmocka_unit_test(srgb_is_written_to_the_nearest_level),
        cmocka_unit_test(x_forms_fade_out_at_the_border),
        cmocka_unit_test(a_depth_leaves_its_stencil_alone),
        cmocka_unit_test(colors_may_be_halves),
        cmocka_unit_test(the_format_decides_what_a_u32_holds),
        cmocka_unit_test(queries_give_the_numbers_of_brig),
        cmocka_unit_test(the_host_fills_an_image_that_a_variable_made),
    };
    return cmocka_run_group_tests(tests, start_runtime, stop_runtime);
}
