/* Images and samplers as the host sees them. */
#include "reference.h"

#define NO_EVENTS 0, NULL, NULL

static const cl_image_format bytes = {CL_R, CL_UNSIGNED_INT8}, colors = {CL_RGBA, CL_UNORM_INT8};
static const size_t start[3] = {0};
static const char source[] = "kernel void peek(image2d_t image, sampler_t sampler, global uint *out)"
                             "{ *out = read_imageui(image, sampler, (int2)(2, 1)).x; }";

static cl_mem new_image(cl_mem_flags flags, cl_image_desc shape, void *host)
{
    cl_int status;
    cl_mem image = clCreateImage(context, flags, &bytes, &shape, host, &status);
    OK(status);
    return image;
}

static unsigned char *texel_at(const struct picture *picture, size_t x, size_t y, size_t z)
{
    return picture->texels +
           ((z * picture->size[1] + y) * picture->size[0] + x) * texel_size(picture->format);
}

static void a_fill_writes_what_a_kernel_would(void **state)
{
    cl_image_format formats[256];
    for (cl_uint i = all_formats(formats); i--;)
        for (size_t side = 1; side <= 2; side++) {
            struct picture picture = new_picture(formats[i], CL_MEM_OBJECT_IMAGE3D, 5, 4, 3);
            double color[4];
            uint32_t words[4];
            random_color(kind_of(formats[i]), color);
            color_to_words(kind_of(formats[i]), color, words);
            OK(clEnqueueFillImage(queue, picture.image, words, (size_t[]){1, 2, 1}, (size_t[]){3, side, side},
                                  NO_EVENTS));
            for (size_t n = 0; n < 3 * side * side; n++)
                encode_texel(formats[i], color, texel_at(&picture, 1 + n % 3, 2 + n / 3 % 2, 1 + n / 6));
            expect_picture(&picture);
            free_picture(&picture);
        }
}

static void parts_are_copied_between_images_and_buffers(void **state)
{
    struct picture cube = new_picture(colors, CL_MEM_OBJECT_IMAGE3D, 5, 4, 3);
    struct picture plane = new_picture(colors, CL_MEM_OBJECT_IMAGE2D, 7, 6, 1);
    const size_t region[] = {2, 2, 1}, in_cube[] = {3, 1, 2}, in_plane[] = {1, 4, 0};
    cl_mem buffer = new_buffer(20, NULL);

    OK(clEnqueueCopyImage(queue, cube.image, plane.image, in_cube, in_plane, region, NO_EVENTS));
    OK(clEnqueueCopyImageToBuffer(queue, plane.image, buffer, in_plane, region, 4, NO_EVENTS));
    OK(clEnqueueCopyBufferToImage(queue, buffer, cube.image, 4, start, region, NO_EVENTS));
    for (size_t y = 0; y < 2; y++) {
        memcpy(texel_at(&plane, 1, 4 + y, 0), texel_at(&cube, 3, 1 + y, 2), 8);
        memcpy(texel_at(&cube, 0, y, 0), texel_at(&cube, 3, 1 + y, 2), 8);
    }
    expect_picture(&plane);
    expect_picture(&cube);

    assert_int_equal(clEnqueueCopyImageToBuffer(queue, plane.image, buffer, start, region, 8, NO_EVENTS),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueCopyImage(queue, cube.image, plane.image, start, in_cube, region, NO_EVENTS),
                     CL_INVALID_VALUE);
    assert_int_equal(
        clEnqueueCopyImage(queue, cube.image, cube.image, start, (size_t[]){1, 1, 0}, region, NO_EVENTS),
        CL_MEM_COPY_OVERLAP);
    assert_int_equal(clEnqueueCopyImage(queue, buffer, cube.image, start, start, region, NO_EVENTS),
                     CL_INVALID_MEM_OBJECT);
    assert_int_equal(clEnqueueCopyBuffer(queue, cube.image, buffer, 0, 0, 4, NO_EVENTS),
                     CL_INVALID_MEM_OBJECT);
    OK(clReleaseMemObject(buffer));
    free_picture(&cube);
    free_picture(&plane);
}

static void the_layers_of_a_1d_array_are_a_slice_pitch_apart(void **state)
{
    char host[] = "abc.....def.....", found[] = "......";
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 3, .image_array_size = 2, .image_row_pitch = 4,
                           .image_slice_pitch = 8};
    cl_mem image = new_image(CL_MEM_USE_HOST_PTR, shape, host);
    size_t row_pitch, slice_pitch;
    cl_int status;

    OK(clEnqueueReadImage(queue, image, CL_TRUE, start, (size_t[]){2, 2, 1}, 2, 3, found, NO_EVENTS));
    assert_string_equal(found, "ab.de.");
    OK(clEnqueueWriteImage(queue, image, CL_TRUE, start, (size_t[]){1, 2, 1}, 0, 0, "XY", NO_EVENTS));
    char *mapped = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, (size_t[]){1, 1, 0},
                                     (size_t[]){1, 1, 1}, &row_pitch, &slice_pitch, NO_EVENTS, &status);
    assert_ptr_equal(mapped, host + 9);
    assert_string_equal(host, "Xbc.....Yef.....");
    assert_int_equal(row_pitch, 4);
    assert_int_equal(slice_pitch, 8);
    OK(clEnqueueUnmapMemObject(queue, image, mapped, NO_EVENTS));
    assert_int_equal(QUERY(size_t, clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE), 2);
    assert_int_equal(QUERY(size_t, clGetImageInfo, image, CL_IMAGE_HEIGHT), 0);
    assert_int_equal(QUERY(cl_uint, clGetMemObjectInfo, image, CL_MEM_TYPE), CL_MEM_OBJECT_IMAGE1D_ARRAY);
    OK(clReleaseMemObject(image));
}

static void note_destruction(cl_mem memory, void *flag)
{
    *(_Atomic bool *)flag = true;
}

static void a_queued_launch_keeps_its_image_and_the_buffer_under_it(void **state)
{
    static _Atomic bool is_gone;
    cl_kernel kernel = build_kernel(source, "", "peek");
    cl_mem buffer = new_buffer(10, "abc..def.."), out = new_buffer(4, NULL);
    cl_mem image = new_image(
        0, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 3, 2, .image_row_pitch = 5, .buffer = buffer}, NULL);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    cl_event gate = new_user_event();

    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, (void *)&is_gone));
    set_buffer(kernel, 0, image);
    OK(clSetKernelArg(kernel, 1, sizeof(cl_sampler), (const void *)&sampler));
    set_buffer(kernel, 2, out);
    OK(clEnqueueTask(queue, kernel, 1, &gate, NULL));
    OK(clReleaseMemObject(image) | clReleaseMemObject(buffer) | clReleaseSampler(sampler));
    assert_false(is_gone);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(first_int(out), 'f');
    OK(clFinish(queue));
    assert_true(is_gone);
    OK(clReleaseEvent(gate) | clReleaseMemObject(out) | clReleaseKernel(kernel));
}

static void arguments_are_described_and_checked(void **state)
{
    cl_kernel kernel = build_kernel(source, "", "peek");
    cl_mem buffer = new_buffer(4, NULL), none = NULL;
    cl_mem image =
        new_image(CL_MEM_WRITE_ONLY, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 3, .image_height = 2}, NULL);
    const struct {
        const cl_mem *value;
        cl_uint index;
        cl_int error;
    } cases[] = {{&buffer, 0, CL_INVALID_MEM_OBJECT}, {&none, 0, CL_INVALID_MEM_OBJECT},
                 {&image, 0, CL_INVALID_ARG_VALUE},   {NULL, 0, CL_INVALID_ARG_VALUE},
                 {&image, 1, CL_INVALID_SAMPLER},     {&image, 2, CL_INVALID_MEM_OBJECT}};

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(clSetKernelArg(kernel, cases[i].index, sizeof(cl_mem), (const void *)cases[i].value),
                         cases[i].error);
    assert_string_equal(QUERY_STRING(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "image2d_t");
    assert_int_equal(QUERY(cl_uint, clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_ACCESS_QUALIFIER),
                     CL_KERNEL_ARG_ACCESS_READ_ONLY);
    assert_int_equal(QUERY(cl_uint, clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                     CL_KERNEL_ARG_ADDRESS_PRIVATE);
    OK(clReleaseMemObject(buffer) | clReleaseMemObject(image) | clReleaseKernel(kernel));
}

static void bad_images_and_samplers_are_refused(void **state)
{
    char host[64] = {0};
    cl_image_desc line = {CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 5};
    REFUSED(clCreateImage2D(context, 0, &(cl_image_format){CL_R, 7}, 4, 4, 0, NULL, &status),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    REFUSED(clCreateImage2D(context, 0, &(cl_image_format){CL_Rx, CL_FLOAT}, 4, 4, 0, NULL, &status),
            CL_IMAGE_FORMAT_NOT_SUPPORTED);
    REFUSED(clCreateImage2D(context, 0, &bytes, 0, 4, 0, NULL, &status), CL_INVALID_IMAGE_SIZE);
    REFUSED(clCreateImage2D(context, 0, &bytes, 1 << 20, 4, 0, NULL, &status), CL_INVALID_IMAGE_SIZE);
    REFUSED(clCreateImage2D(context, 0, &bytes, 4, 4, 0, host, &status), CL_INVALID_HOST_PTR);
    REFUSED(clCreateImage2D(context, CL_MEM_USE_HOST_PTR, &colors, 2, 2, 9, host, &status),
            CL_INVALID_IMAGE_SIZE);
    REFUSED(clCreateImage3D(context, 0, &bytes, 2048, 2048, 2048, 0, 0, NULL, &status),
            CL_MEM_OBJECT_ALLOCATION_FAILURE);
    REFUSED(clCreateImage(context, 0, &bytes, &line, NULL, &status), CL_INVALID_IMAGE_DESCRIPTOR);
    line.buffer = new_buffer(4, NULL);
    REFUSED(clCreateImage(context, 0, &bytes, &line, NULL, &status), CL_INVALID_IMAGE_SIZE);
    OK(clReleaseMemObject(line.buffer));
    REFUSED(clCreateSampler(context, CL_FALSE, CL_FILTER_NEAREST, CL_FILTER_NEAREST, &status),
            CL_INVALID_VALUE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fill_writes_what_a_kernel_would),
        cmocka_unit_test(parts_are_copied_between_images_and_buffers),
        cmocka_unit_test(the_layers_of_a_1d_array_are_a_slice_pitch_apart),
        cmocka_unit_test(a_queued_launch_keeps_its_image_and_the_buffer_under_it),
        cmocka_unit_test(arguments_are_described_and_checked),
        cmocka_unit_test(bad_images_and_samplers_are_refused),
    };
    return RUN_TESTS(tests);
}
