#include "reference.h"

#include <CL/cl_half.h>
#include <math.h>

/* Which component each channel holds, from the lowest bits up. */
static const char *channels_of(cl_image_format format)
{
    switch (format.image_channel_order) {
    case CL_A: return "a";
    case CL_RG: return "rg";
    case CL_RA: return "ra";
    case CL_RGB: return "bgr";
    case CL_RGBA: return "rgba";
    case CL_BGRA: return "bgra";
    case CL_ARGB: return "argb";
    case CL_ABGR: return "abgr";
    default: return "r";
    }
}

static unsigned component_of(char channel)
{
    return channel == 'r' ? 0 : channel == 'g' ? 1 : channel == 'b' ? 2 : 3;
}

static unsigned channel_bits(cl_image_format format, char channel)
{
    switch (format.image_channel_data_type) {
    case CL_UNORM_SHORT_555: return 5;
    case CL_UNORM_SHORT_565: return channel == 'g' ? 6 : 5;
    case CL_UNORM_INT_101010: return 10;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8: return 8;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT: return 32;
    default: return 16;
    }
}

enum kind kind_of(cl_image_format format)
{
    cl_channel_type type = format.image_channel_data_type;
    if (type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32)
        return KIND_INT;
    return type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32 ? KIND_UINT : KIND_FLOAT;
}

static bool is_signed(cl_image_format format)
{
    return kind_of(format) == KIND_INT || format.image_channel_data_type <= CL_SNORM_INT16;
}

size_t texel_size(cl_image_format format)
{
    return divide_up(strlen(channels_of(format)) * channel_bits(format, 'r'), 8);
}

double word_value(enum kind kind, uint32_t word)
{
    float real;
    memcpy(&real, &word, sizeof real);
    return kind == KIND_FLOAT ? real : kind == KIND_INT ? (double)(int32_t)word : (double)word;
}

void color_to_words(enum kind kind, const double color[4], uint32_t words[4])
{
    for (int c = 0; c < 4; c++)
        if (kind == KIND_FLOAT)
            memcpy(&words[c], &(float){(float)color[c]}, sizeof *words);
        else
            words[c] = (uint32_t)(int64_t)color[c];
}

static double decode_channel(cl_image_format format, uint32_t bits, unsigned width)
{
    if (format.image_channel_data_type == CL_FLOAT)
        return word_value(KIND_FLOAT, bits);
    if (format.image_channel_data_type == CL_HALF_FLOAT)
        /* Khronos's function overflows an int on a negative number. */
        return copysignf(cl_half_to_float(bits & 0x7fff), bits & 0x8000 ? -1 : 1);
    double number = is_signed(format) ? (double)sign_extend(bits, width) : bits;
    return kind_of(format) ? number : fmax(-1, number / (double)low_bits(width - is_signed(format)));
}

static uint32_t encode_channel(cl_image_format format, double value, unsigned width)
{
    uint32_t words[4];
    color_to_words(KIND_FLOAT, (double[4]){value}, words);
    if (format.image_channel_data_type == CL_FLOAT)
        return words[0];
    if (format.image_channel_data_type == CL_HALF_FLOAT)
        return cl_half_from_float((float)value, CL_HALF_RTE);
    double most = (double)low_bits(width - is_signed(format)), least = is_signed(format) ? -most - 1 : 0;
    if (kind_of(format) == KIND_FLOAT)
        value = isnan(value) ? 0 : rintf((float)value * (float)most);
    return (uint32_t)((uint64_t)(int64_t)fmin(fmax(value, least), most) & low_bits(width));
}

void decode_texel(cl_image_format format, const void *texel, double color[4])
{
    unsigned __int128 bits = 0;
    memcpy(&bits, texel, texel_size(format));
    memcpy(color, (double[4]){0, 0, 0, 1}, sizeof(double[4]));
    for (const char *c = channels_of(format); *c; bits >>= channel_bits(format, *c++)) {
        unsigned width = channel_bits(format, *c);
        color[component_of(*c)] = decode_channel(format, (uint32_t)(bits & low_bits(width)), width);
    }
    if (format.image_channel_order == CL_INTENSITY || format.image_channel_order == CL_LUMINANCE)
        color[1] = color[2] = color[0];
    if (format.image_channel_order == CL_INTENSITY)
        color[3] = color[0];
}

void encode_texel(cl_image_format format, const double color[4], void *texel)
{
    unsigned __int128 bits = 0;
    unsigned at = 0;
    for (const char *c = channels_of(format); *c; at += channel_bits(format, *c++))
        bits |= (unsigned __int128)encode_channel(format, color[component_of(*c)], channel_bits(format, *c))
                << at;
    memcpy(texel, &bits, texel_size(format));
}

/* The two texels that a coordinate falls between, and the weight of the second. */
struct span {
    int index[2];
    double weight;
};

static struct span find_span(struct sampling sampling, float s, int size)
{
    bool is_linear = sampling.filter == CL_FILTER_LINEAR;
    if (sampling.addressing == CL_ADDRESS_REPEAT)
        s -= floorf(s);
    if (sampling.addressing == CL_ADDRESS_MIRRORED_REPEAT)
        s = fabsf(s - 2 * rintf(s / 2));
    float u = sampling.is_normalized ? s * (float)size : s;
    u -= is_linear ? 0.5f : 0;
    struct span span = {{(int)floorf(u), (int)floorf(u) + 1}, is_linear ? u - floorf(u) : 0};
    for (int *i = span.index; i < span.index + 2; i++)
        if (sampling.addressing == CL_ADDRESS_REPEAT)
            *i = (*i + size) % size;
        else if (sampling.addressing != CL_ADDRESS_CLAMP)
            *i = MIN(MAX(*i, 0), size - 1);
    return span;
}

static void texel_or_border(const struct picture *picture, const int at[3], double color[4])
{
    size_t number = 0;
    for (int axis = 2; axis >= 0; axis--) {
        if (at[axis] < 0 || (size_t)at[axis] >= picture->size[axis]) {
            bool has_alpha = strchr(channels_of(picture->format), 'a') ||
                             picture->format.image_channel_order == CL_INTENSITY;
            memcpy(color, (double[4]){0, 0, 0, !has_alpha}, sizeof(double[4]));
            return;
        }
        number = number * picture->size[axis] + (size_t)at[axis];
    }
    decode_texel(picture->format, picture->texels + number * texel_size(picture->format), color);
}

void sample_picture(const struct picture *picture, struct sampling sampling, const float at[3],
                    double color[4])
{
    cl_mem_object_type type = picture->type;
    int axes = type == CL_MEM_OBJECT_IMAGE3D                                          ? 3
               : type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? 2
                                                                                      : 1;
    struct span spans[3];
    for (int a = 0; a < 3; a++) {
        int size = (int)picture->size[a], layer = MIN(MAX((int)rintf(at[a]), 0), size - 1);
        spans[a] = a < axes ? find_span(sampling, at[a], size) : (struct span){{layer, layer}, 0};
    }
    memset(color, 0, sizeof(double[4]));
    for (int corner = 0; corner < 8; corner++) {
        int index[3];
        double weight = 1, texel[4];
        for (int a = 0; a < 3; a++) {
            index[a] = spans[a].index[corner >> a & 1];
            weight *= corner >> a & 1 ? spans[a].weight : 1 - spans[a].weight;
        }
        texel_or_border(picture, index, texel);
        for (int c = 0; c < 4; c++)
            color[c] += weight * texel[c];
    }
}

uint32_t random_word(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

void random_color(enum kind kind, double color[4])
{
    for (int c = 0; c < 4; c++) {
        uint32_t word = random_word(), shift = random_word() % 32;
        color[c] = kind == KIND_FLOAT ? (float)(int32_t)word * 0x1.4p-31f
                   : kind == KIND_INT ? (double)((int32_t)word >> shift)
                                      : (double)(word >> shift);
    }
}

size_t picture_bytes(const struct picture *picture)
{
    return picture->size[0] * picture->size[1] * picture->size[2] * texel_size(picture->format);
}

struct picture new_picture(cl_image_format format, cl_mem_object_type type, size_t x, size_t y, size_t z)
{
    struct picture picture = {format, type, {x, y, z}, NULL, NULL};
    picture.texels = malloc(picture_bytes(&picture));
    for (size_t at = 0; at < picture_bytes(&picture); at += texel_size(format)) {
        double color[4];
        random_color(kind_of(format), color);
        encode_texel(format, color, picture.texels + at);
    }
    cl_int status;
    cl_image_desc shape = {type, x, y, z, .image_array_size = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? y : z};
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        shape.buffer = new_buffer(picture_bytes(&picture), picture.texels);
    picture.image = clCreateImage(context, shape.buffer ? 0 : CL_MEM_COPY_HOST_PTR, &format, &shape,
                                  shape.buffer ? NULL : picture.texels, &status);
    OK(status);
    if (shape.buffer)
        OK(clReleaseMemObject(shape.buffer));
    return picture;
}

void expect_picture(const struct picture *picture)
{
    void *found = malloc(picture_bytes(picture));
    OK(clEnqueueReadImage(queue, picture->image, CL_TRUE, (size_t[3]){0}, picture->size, 0, 0, found, 0, NULL,
                          NULL));
    if (memcmp(found, picture->texels, picture_bytes(picture)) != 0)
        print_error("order %#x, type %#x\n", picture->format.image_channel_order,
                    picture->format.image_channel_data_type);
    assert_memory_equal(found, picture->texels, picture_bytes(picture));
    free(found);
}

void free_picture(struct picture *picture)
{
    OK(clReleaseMemObject(picture->image));
    free(picture->texels);
}

cl_uint all_formats(cl_image_format formats[256])
{
    cl_uint count;
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE3D, 256, formats, &count));
    assert_int_equal(count, 5 * 12 + 3 * 4 + 2 * 6 + 3); /* plain; reordered bytes; gray; packed */
    return count;
}
