/* image_kernels FOLDER: the kernels of images.cl, against the host's reference. */
#include "reference.h"

#include <math.h>
#include <stdio.h>

enum { SAMPLES = 203, MOST_TEXELS = 256 /* of the geometries */ };

static const struct geometry {
    const char *name;
    cl_mem_object_type type;
    size_t size[3];
} geometries[] = {
    {"2d", CL_MEM_OBJECT_IMAGE2D, {37, 5, 1}},
    {"1d", CL_MEM_OBJECT_IMAGE1D, {19, 1, 1}},
    {"3d", CL_MEM_OBJECT_IMAGE3D, {7, 4, 3}},
    {"1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, {9, 3, 1}},
    {"2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, {6, 5, 4}},
    {"1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, {70, 1, 1}},
};
static const struct geometry *const plane = &geometries[0];
static const struct sampling mirror = {CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_LINEAR};

static const char *folder;
static cl_program program;

static int open_program(void **state)
{
    char options[4096];
    fixture_open(state);
    program = new_program("#include <images.cl>");
    (void)snprintf(options, sizeof options, "-cl-std=CL3.0 -I \"%s\"", folder);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS)
        fail_msg("%s", QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
    return 0;
}

static int close_program(void **state)
{
    return clReleaseProgram(program) || fixture_close(state);
}

static struct picture picture_in(const struct geometry *geometry, cl_image_format format)
{
    return new_picture(format, geometry->type, geometry->size[0], geometry->size[1], geometry->size[2]);
}

/* The kernel takes as many as it has of: the image, the words, their kind and the sampler. */
static void run(const char *job, const struct geometry *geometry, const struct picture *picture,
                const size_t grid[3], void *words, cl_sampler sampler)
{
    char name[64];
    (void)snprintf(name, sizeof name, "%s_%s", job, geometry->name);
    cl_kernel kernel = new_kernel(program, name);
    cl_uint count = QUERY(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    size_t size = grid[0] * grid[1] * grid[2] * sizeof(cl_uint4);
    cl_mem buffer = new_buffer(size, words);

    set_buffer(kernel, 0, picture->image);
    if (count > 1)
        set_buffer(kernel, 1, buffer);
    if (count > 2)
        set_int(kernel, 2, kind_of(picture->format));
    if (count > 3)
        OK(clSetKernelArg(kernel, 3, sizeof(cl_sampler), (const void *)&sampler));
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, grid, NULL, 0, NULL, NULL));
    if (words)
        read_buffer(buffer, size, words);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
}

static void expect_color(const struct picture *picture, const uint32_t found[4], const double color[4],
                         double tolerance)
{
    enum kind kind = kind_of(picture->format);
    for (int c = 0; c < 4; c++) {
        double value = word_value(kind, found[c]), wanted = kind ? color[c] : (float)color[c];
        if (!(fabs(value - wanted) <= tolerance))
            fail_msg("image %#x, order %#x, type %#x: component %d is %.9g, not %.9g", picture->type,
                     picture->format.image_channel_order, picture->format.image_channel_data_type, c, value,
                     wanted);
    }
}

static void check_load_and_store(const struct geometry *geometry, cl_image_format format)
{
    struct picture picture = picture_in(geometry, format);
    size_t size = texel_size(format), count = picture_bytes(&picture) / size;
    uint32_t words[MOST_TEXELS][4] = {0};
    double color[4];

    run("load", geometry, &picture, picture.size, words, NULL);
    for (size_t i = 0; i < count; i++) {
        decode_texel(format, picture.texels + i * size, color);
        expect_color(&picture, words[i], color, 0);
        random_color(kind_of(format), color);
        if (i == 0 && kind_of(format) == KIND_FLOAT && format.image_channel_data_type < CL_HALF_FLOAT)
            memcpy(color, (double[4]){NAN, INFINITY, -INFINITY, NAN}, sizeof color);
        color_to_words(kind_of(format), color, words[i]);
        encode_texel(format, color, picture.texels + i * size);
    }
    run("store", geometry, &picture, picture.size, words, NULL);
    expect_picture(&picture);
    free_picture(&picture);
}

static void every_format_is_read_and_written(void **state)
{
    cl_image_format formats[256];
    for (cl_uint i = all_formats(formats); i--;)
        check_load_and_store(plane, formats[i]);
}

static void every_geometry_is_read_and_written(void **state)
{
    for (size_t i = 0; i < COUNT_OF(geometries); i++) {
        check_load_and_store(&geometries[i], (cl_image_format){CL_BGRA, CL_UNORM_INT8});
        check_load_and_store(&geometries[i], (cl_image_format){CL_RG, CL_SIGNED_INT32});
    }
}

static void writes_outside_are_dropped(void **state)
{
    struct picture picture = picture_in(plane, (cl_image_format){CL_R, CL_UNSIGNED_INT8});
    uint32_t words[8][48][4];
    for (size_t y = 0; y < 8; y++)
        for (size_t x = 0; x < 48; x++) {
            color_to_words(KIND_UINT, (double[4]){(double)(x + y)}, words[y][x]);
            if (x < picture.size[0] && y < picture.size[1])
                picture.texels[y * picture.size[0] + x] = (unsigned char)(x + y);
        }
    run("store", plane, &picture, (size_t[3]){48, 8, 1}, words, NULL);
    expect_picture(&picture);
    free_picture(&picture);
}

/* Coordinates are sixteenths, so that many fall on an edge, and reach well past both ends. */
static void check_sampling(const char *job, const struct geometry *geometry, cl_image_format format,
                           struct sampling sampling)
{
    struct picture picture = picture_in(geometry, format);
    float at[SAMPLES][4] = {0};
    uint32_t words[SAMPLES][4];
    cl_int status;

    for (size_t i = 0; i < SAMPLES; i++)
        for (size_t a = 0; a < 3; a++) {
            uint32_t extent = sampling.is_normalized ? 1 : (uint32_t)picture.size[a];
            at[i][a] = (float)(random_word() % (16 * (extent + 4))) / 16 - 2;
        }
    memcpy(words, at, sizeof words);
    cl_sampler sampler =
        clCreateSampler(context, sampling.is_normalized, sampling.addressing, sampling.filter, &status);
    OK(status);
    run(job, geometry, &picture, (size_t[3]){SAMPLES, 1, 1}, words, sampler);
    for (size_t i = 0; i < SAMPLES; i++) {
        double color[4];
        sample_picture(&picture, sampling, at[i], color);
        color[3] = format.image_channel_order == CL_DEPTH ? 1 : color[3];
        expect_color(&picture, words[i], color, sampling.filter == CL_FILTER_LINEAR ? 1e-6 : 0);
    }
    OK(clReleaseSampler(sampler));
    free_picture(&picture);
}

static void every_sampler_follows_the_formulas(void **state)
{
    static const cl_image_format formats[] = {
        {CL_RGBA, CL_FLOAT}, {CL_R, CL_UNORM_INT8}, {CL_RG, CL_SIGNED_INT16}, {CL_A, CL_UNSIGNED_INT8}};
    for (const struct geometry *g = geometries; g->type != CL_MEM_OBJECT_IMAGE1D_BUFFER; g++)
        for (cl_uint i = 0; i < 16 * COUNT_OF(formats); i++) {
            struct sampling sampling = {i & 1, CL_ADDRESS_CLAMP_TO_EDGE + (i >> 1 & 3),
                                        CL_FILTER_NEAREST + (i >> 3 & 1)};
            if ((sampling.is_normalized || sampling.addressing < CL_ADDRESS_REPEAT) &&
                (sampling.filter == CL_FILTER_NEAREST || kind_of(formats[i / 16]) == KIND_FLOAT))
                check_sampling("sample", g, formats[i / 16], sampling);
        }
}

static void constant_samplers_do_too(void **state)
{
    check_sampling("program_sampler", plane, (cl_image_format){CL_RGBA, CL_HALF_FLOAT}, mirror);
    check_sampling("inline_sampler", plane, (cl_image_format){CL_LUMINANCE, CL_SNORM_INT16},
                   (struct sampling){CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST});
}

static void depths_are_read_and_written(void **state)
{
    cl_image_format format = {CL_DEPTH, CL_UNORM_INT16};
    check_sampling("depth", plane, format, mirror);
    struct picture picture = picture_in(plane, format);
    run("clear_depth", plane, &picture, picture.size, NULL, NULL);
    memset(picture.texels, 0xff, picture_bytes(&picture));
    expect_picture(&picture);
    free_picture(&picture);
}

static void a_work_item_reads_what_it_wrote(void **state)
{
    struct picture picture = picture_in(plane, (cl_image_format){CL_RGBA, CL_HALF_FLOAT});
    run("swap_twice", plane, &picture, picture.size, NULL, NULL);
    for (size_t at = 0; at < picture_bytes(&picture); at += texel_size(picture.format)) {
        double old[4];
        decode_texel(picture.format, picture.texels + at, old);
        encode_texel(picture.format, (double[4]){old[2], old[1], old[3], old[0]}, picture.texels + at);
    }
    expect_picture(&picture);
    free_picture(&picture);
}

static void neighbours_may_read_different_images(void **state)
{
    enum { ITEMS = 53 };
    cl_kernel kernel = new_kernel(program, "either");
    struct picture a = picture_in(plane, (cl_image_format){CL_RGB, CL_UNORM_SHORT_565});
    struct picture b =
        picture_in(&(struct geometry){"2d", plane->type, {3, 8, 1}}, (cl_image_format){CL_RGBA, CL_FLOAT});
    uint32_t words[ITEMS][4];
    cl_mem out = new_buffer(sizeof words, NULL);

    set_buffer(kernel, 0, a.image);
    set_buffer(kernel, 1, b.image);
    set_buffer(kernel, 2, out);
    launch(kernel, ITEMS, ITEMS);
    read_buffer(out, sizeof words, words);
    for (int i = 0; i < ITEMS; i++) {
        double color[4];
        sample_picture(i % 3 ? &a : &b, mirror, (float[3]){(float)i / 32, (float)(3 * i) / 32}, color);
        expect_color(i % 3 ? &a : &b, words[ITEMS - 1 - i], color, 1e-6);
    }
    free_picture(&a);
    free_picture(&b);
    OK(clReleaseMemObject(out) | clReleaseKernel(kernel));
}

static void queries_describe_the_image(void **state)
{
    cl_kernel kernel = new_kernel(program, "describe");
    cl_image_format formats[256];
    cl_int found[10];
    cl_mem out = new_buffer(sizeof found, NULL);
    struct picture rows = picture_in(&geometries[3], (cl_image_format){CL_R, CL_FLOAT});
    struct picture planes = picture_in(&geometries[4], rows.format);

    set_buffer(kernel, 1, out);
    set_buffer(kernel, 2, rows.image);
    set_buffer(kernel, 3, planes.image);
    for (cl_uint i = all_formats(formats); i--;) {
        struct picture cube = picture_in(&geometries[2], formats[i]);
        cl_uint wanted[] = {
            7, 4, 3, 0, 6, 5, 4, 3, formats[i].image_channel_order, formats[i].image_channel_data_type};
        set_buffer(kernel, 0, cube.image);
        launch(kernel, 1, 0);
        read_buffer(out, sizeof found, found);
        assert_memory_equal(found, wanted, sizeof found);
        free_picture(&cube);
    }
    free_picture(&rows);
    free_picture(&planes);
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_read_and_written),
        cmocka_unit_test(every_geometry_is_read_and_written),
        cmocka_unit_test(writes_outside_are_dropped),
        cmocka_unit_test(every_sampler_follows_the_formulas),
        cmocka_unit_test(constant_samplers_do_too),
        cmocka_unit_test(depths_are_read_and_written),
        cmocka_unit_test(a_work_item_reads_what_it_wrote),
        cmocka_unit_test(neighbours_may_read_different_images),
        cmocka_unit_test(queries_describe_the_image),
    };
    folder = argc > 1 ? argv[1] : ".";
    return cmocka_run_group_tests(tests, open_program, close_program);
}
