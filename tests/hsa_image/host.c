/* The functions of hsa_ext_image.h. */
#include "image_fixture.h"

#include <math.h>

#define RW HSA_ACCESS_PERMISSION_RW
#define LINEAR HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR
#define BAD(call) assert_int_equal(call, HSA_STATUS_ERROR_INVALID_ARGUMENT)
#define UNSUPPORTED(what, call) assert_int_equal(call, HSA_EXT_STATUS_ERROR_##what##_UNSUPPORTED)

static unsigned count_formats(hsa_ext_image_geometry_t geometry, bool is_linear)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < 20 * 300; i++) {
        hsa_ext_image_format_t format = {i % 20, i / 20};
        uint32_t mask;
        OK(is_linear ? hsa_ext_image_get_capability_with_layout(agent, geometry, &format, LINEAR, &mask)
                     : hsa_ext_image_get_capability(agent, geometry, &format, &mask));
        count += (mask & HSA_EXT_IMAGE_CAPABILITY_READ_WRITE) != 0;
    }
    return count;
}

static void the_formats_are_those_of_the_manual(void **state)
{
    enum { COLORS = 7 * 12 + 2 * 3 + 3 * 4 + 4 + 2 * 6, DEPTHS = 3 + 2 }; /* the rows of table 7-2 */
    assert_int_equal(count_formats(GEOMETRY(3D), false), COLORS);
    assert_int_equal(count_formats(GEOMETRY(2DADEPTH), false), DEPTHS);
    /* Texels of three bytes cannot lie in the linear layout. */
    assert_int_equal(count_formats(GEOMETRY(3D), true), COLORS - 2);
    assert_int_equal(count_formats(GEOMETRY(1DB), false), COLORS - 2);
    assert_int_equal(count_formats(GEOMETRY(2DDEPTH), true), DEPTHS - 1);
    assert_int_equal(count_formats(GEOMETRY(2DADEPTH) + 1, false), 0);
}

static hsa_status_t try_shape(hsa_ext_image_geometry_t geometry, size_t x, size_t y, size_t z)
{
    hsa_ext_image_descriptor_t shape = shape_of(geometry, FORMAT(R, FLOAT), x, y, z);
    return hsa_ext_image_data_get_info(agent, &shape, RW, &(hsa_ext_image_data_info_t){0});
}

static void the_limits_are_those_reported(void **state)
{
    uint32_t plane[3] = {0, 0, 77}, cube[3], layers, buffer;
    OK(hsa_agent_get_info(agent, (hsa_agent_info_t)HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS, plane));
    OK(hsa_agent_get_info(agent, (hsa_agent_info_t)HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS, cube));
    OK(hsa_agent_get_info(agent, (hsa_agent_info_t)HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS, &layers));
    OK(hsa_agent_get_info(agent, (hsa_agent_info_t)HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS, &buffer));
    assert_int_equal(plane[2], 77);

    OK(try_shape(GEOMETRY(2D), plane[0], plane[1], 0));
    OK(try_shape(GEOMETRY(3D), 1, cube[1], cube[2]));
    OK(try_shape(GEOMETRY(1DA), plane[0], layers, 0));
    OK(try_shape(GEOMETRY(1DB), buffer, 1, 1));
    UNSUPPORTED(IMAGE_SIZE, try_shape(GEOMETRY(2D), 1, plane[1] + 1, 0));
    UNSUPPORTED(IMAGE_SIZE, try_shape(GEOMETRY(2D), 1, 0, 0));
    UNSUPPORTED(IMAGE_SIZE, try_shape(GEOMETRY(2DA), 1, 1, layers + 1));
    UNSUPPORTED(IMAGE_SIZE, try_shape(GEOMETRY(1DB), buffer + 1, 0, 0));
    UNSUPPORTED(IMAGE_SIZE, try_shape(GEOMETRY(3D), cube[0], cube[1], cube[2]));
    UNSUPPORTED(IMAGE_FORMAT, try_shape(GEOMETRY(2DDEPTH), 1, 1, 0));
}

static void both_tables_hold_the_functions(void **state)
{
    hsa_ext_images_1_pfn_t table = {0};
    OK(hsa_system_get_extension_table(HSA_EXTENSION_IMAGES, 1, 0, &table));
    assert_true(table.hsa_ext_image_import == hsa_ext_image_import &&
                table.hsa_ext_sampler_destroy == hsa_ext_sampler_destroy);
    assert_null(table.hsa_ext_image_get_capability_with_layout);
    OK(hsa_system_get_major_extension_table(HSA_EXTENSION_IMAGES, 1, sizeof table, &table));
    assert_true(table.hsa_ext_image_create_with_layout == hsa_ext_image_create_with_layout);
}

static void a_linear_layout_has_the_pitches_given(void **state)
{
    hsa_ext_image_descriptor_t shape = shape_of(GEOMETRY(2DA), FORMAT(R, UNSIGNED_INT16), 3, 2, 2);
    hsa_ext_image_data_info_t info;
    uint16_t data[2][3][4] = {0}, wanted[2][3][4] = {[1] = {{0, 9, 9}, {0, 9, 9}}};
    hsa_ext_image_t image;

    OK(hsa_ext_image_data_get_info_with_layout(agent, &shape, RW, LINEAR, 8, 24, &info));
    assert_int_equal(info.size, sizeof data);
    OK(hsa_ext_image_create_with_layout(agent, &shape, data, RW, LINEAR, 8, 24, &image));
    OK(hsa_ext_image_clear(agent, image, (uint32_t[4]){9}, REGION({1, 0, 1}, {2, 2, 1})));
    assert_memory_equal(data, wanted, sizeof data);
    OK(hsa_ext_image_destroy(agent, image));

    static const size_t bad[][2] = {{4, 0}, {7, 0}, {8, 8}, {8, 20}, {SIZE_MAX - 1, 0}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        UNSUPPORTED(IMAGE_PITCH, hsa_ext_image_create_with_layout(agent, &shape, data, RW, LINEAR, bad[i][0],
                                                                  bad[i][1], &image));
    shape.geometry = GEOMETRY(2D);
    UNSUPPORTED(IMAGE_PITCH,
                hsa_ext_image_create_with_layout(agent, &shape, data, RW, LINEAR, 8, 24, &image));
    BAD(hsa_ext_image_create_with_layout(agent, &shape, data, RW, HSA_EXT_IMAGE_DATA_LAYOUT_OPAQUE, 0, 0,
                                         &image));
}

static void regions_are_imported_copied_and_exported(void **state)
{
    struct image cube = new_image(shape_of(GEOMETRY(3D), FORMAT(R, UNORM_INT8), 4, 3, 2), RW);
    struct image rows = new_image(shape_of(GEOMETRY(1DA), FORMAT(R, UNORM_INT8), 3, 2, 0), RW);
    char out[] = "........";

    OK(hsa_ext_image_import(agent, "ab-cd--ef-gh", 3, 7, cube.handle, REGION({1, 1, 0}, {2, 2, 2})));
    assert_memory_equal(cube.data, "\0\0\0\0\0ab\0\0cd\0\0\0\0\0\0ef\0\0gh", 24);
    /* Pitches that are too small leave no gap. */
    OK(hsa_ext_image_export(agent, cube.handle, out, 1, 1, REGION({1, 1, 0}, {2, 2, 2})));
    assert_string_equal(out, "abcdefgh");
    OK(hsa_ext_image_copy(agent, cube.handle, &(hsa_dim3_t){1, 1, 1}, rows.handle, &(hsa_dim3_t){1, 0, 0},
                          &(hsa_dim3_t){2, 2, 1}));
    /* The layers of a 1-D array are a slice apart. */
    OK(hsa_ext_image_export(agent, rows.handle, out, 0, 5, REGION({1, 0, 0}, {2, 2, 1})));
    assert_string_equal(out, "efcdeghh");
    free_image(cube);
    free_image(rows);
}

static void texels_of_24_bits_travel_as_three_bytes(void **state)
{
    struct image colors = new_image(shape_of(GEOMETRY(2D), FORMAT(SRGB, UNORM_INT8), 2, 2, 0), RW);
    char out[] = ".......";
    OK(hsa_ext_image_import(agent, "abcdefghijkl", 0, 0, colors.handle, REGION({0}, {2, 2, 1})));
    OK(hsa_ext_image_export(agent, colors.handle, out, 0, 0, REGION({1, 0, 0}, {1, 2, 1})));
    assert_string_equal(out, "defjkl.");
    free_image(colors);
}

static void expect_cleared(hsa_ext_image_geometry_t geometry, hsa_ext_image_format_t format,
                           const void *color, size_t size, uint64_t wanted)
{
    struct image image = new_image(shape_of(geometry, format, 2, 2, 0), RW);
    uint64_t texel = UINT64_MAX, found = 0;
    OK(hsa_ext_image_import(agent, &texel, 0, 0, image.handle, REGION({1, 1, 0}, {1, 1, 1})));
    OK(hsa_ext_image_clear(agent, image.handle, color, REGION({0}, {2, 2, 1})));
    OK(hsa_ext_image_export(agent, image.handle, &texel, 0, 0, REGION({1, 1, 0}, {1, 1, 1})));
    memcpy(&found, &texel, size);
    assert_int_equal(found, wanted);
    free_image(image);
}

static void clearing_converts_the_color(void **state)
{
    expect_cleared(GEOMETRY(2D), FORMAT(SBGRA, UNORM_INT8), (float[]){0.5F, 0.001F, NAN, 0.5F}, 4,
                   0x80bc0300);
    expect_cleared(GEOMETRY(2D), FORMAT(SRGBX, UNORM_INT8), (float[]){INFINITY, -1, 1, 0}, 3, 0xff00ff);
    expect_cleared(GEOMETRY(2D), FORMAT(RGBA, HALF_FLOAT), (float[]){65520, -65519, 0x1.8p-24F, 0x1.ffep-15F},
                   8, 0x04000002fbff7c00);
    expect_cleared(GEOMETRY(2D), FORMAT(RG, SIGNED_INT8), (int32_t[4]){-300, 300}, 2, 0x7f80);
    expect_cleared(GEOMETRY(2DDEPTH), FORMAT(DEPTH, UNORM_INT24), &(float){0.25F}, 3, 0x400000);
    expect_cleared(GEOMETRY(2DDEPTH), FORMAT(DEPTH_STENCIL, UNORM_INT24), &(float){0.25F}, 4, 0xff400000);
    expect_cleared(GEOMETRY(2DDEPTH), FORMAT(DEPTH_STENCIL, FLOAT), &(float){0.25F}, 8, 0xffffffff3e800000);
}

static void bad_arguments_are_refused(void **state)
{
    hsa_ext_image_descriptor_t shape = shape_of(GEOMETRY(2D), FORMAT(RGBA, UNORM_INT8), 2, 2, 0);
    struct image plain = new_image(shape, RW);
    struct image srgb = new_image(shape_of(GEOMETRY(2D), FORMAT(SRGBA, UNORM_INT8), 2, 2, 0), RW);
    struct image other = new_image(shape_of(GEOMETRY(2D), FORMAT(BGRA, UNORM_INT8), 2, 2, 0), RW);
    hsa_dim3_t origin = {0}, one = {1, 1, 1};
    hsa_ext_image_t handle;
    float color[4] = {0};

    OK(hsa_ext_image_copy(agent, srgb.handle, &origin, plain.handle, &origin, &one));
    BAD(hsa_ext_image_copy(agent, srgb.handle, &origin, other.handle, &origin, &one));
    BAD(hsa_ext_image_copy(agent, srgb.handle, NULL, plain.handle, &origin, &one));
    BAD(hsa_ext_image_clear(agent, plain.handle, color, REGION({UINT32_MAX, 0, 0}, {2, 1, 1})));
    BAD(hsa_ext_image_clear(agent, plain.handle, color, REGION({0}, {1, 1, 2})));
    BAD(hsa_ext_image_clear(agent, plain.handle, NULL, REGION({0}, one)));
    BAD(hsa_ext_image_export(agent, plain.handle, color, 0, 0, NULL));
    BAD(hsa_ext_image_import(agent, color, 0, 0, (hsa_ext_image_t){0}, REGION({0}, one)));
    BAD(hsa_ext_image_create(agent, &shape, (char *)plain.data + 1, RW, &handle));
    BAD(hsa_ext_image_create(agent, &shape, plain.data, RW + 1, &handle));
    BAD(hsa_ext_image_create(agent, NULL, plain.data, RW, &handle));
    assert_int_equal(hsa_ext_image_destroy((hsa_agent_t){0}, plain.handle), HSA_STATUS_ERROR_INVALID_AGENT);
    free_image(plain);
    BAD(hsa_ext_image_destroy(agent, plain.handle));
    free_image(srgb);
    free_image(other);

    static const hsa_ext_sampler_descriptor_t samplers[] = {
        {.address_mode = HSA_EXT_SAMPLER_ADDRESSING_MODE_REPEAT}, {2, 0, 0}, {1, 2, 0}, {1, 1, 5}};
    for (size_t i = 0; i < COUNT_OF(samplers); i++)
        UNSUPPORTED(SAMPLER_DESCRIPTOR, hsa_ext_sampler_create(agent, &samplers[i], &(hsa_ext_sampler_t){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_formats_are_those_of_the_manual),
        cmocka_unit_test(the_limits_are_those_reported),
        cmocka_unit_test(both_tables_hold_the_functions),
        cmocka_unit_test(a_linear_layout_has_the_pitches_given),
        cmocka_unit_test(regions_are_imported_copied_and_exported),
        cmocka_unit_test(texels_of_24_bits_travel_as_three_bytes),
        cmocka_unit_test(clearing_converts_the_color),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, start_runtime, stop_runtime);
}
