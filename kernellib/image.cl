// Images, by HSAIL's image instructions. Language: CL2.0
#include "kernellib.h"

/* A read_only image does not change during a launch, so reading it is as pure as arithmetic. */
#define READS_roimg PURE_INSTRUCTION
#define READS_rwimg INSTRUCTION

/* For each number of axes: the part of a coordinate that is used, and the type that it is given in. */
#define USED_(coord) coord
#define USED_2(coord) coord
#define USED_3(coord) coord.xyz
#define GIVEN_(T) T
#define GIVEN_2(T) T##2
#define GIVEN_3(T) T##4

float in_register(float) PURE_INSTRUCTION("mov_f32");

/* clang-format off */
#define SAMPLE(C, c, name, T, t, image_t, geometry, n)                                          \
    T rd_##geometry##t##c(read_only image_t, sampler_t, C##n)                                   \
        PURE_INSTRUCTION("rdimage" LENGTH_##T "_" #geometry "_" #t "_roimg_" #c);               \
    BUILTIN T name(read_only image_t image, sampler_t sampler, GIVEN_##n(C) coord)              \
    { return rd_##geometry##t##c(image, sampler, USED_##n(coord)); }

#define LOAD(access, a, name, T, t, image_t, geometry, n)                                       \
    T ld_##geometry##t##a(access image_t, int##n)                                               \
        READS_##a("ldimage" LENGTH_##T "_" #geometry "_" #t "_" #a "_u32");                     \
    BUILTIN T name(access image_t image, GIVEN_##n(int) coord)                                  \
    { return ld_##geometry##t##a(image, USED_##n(coord)); }

#define STORE(access, a, name, T, t, image_t, geometry, n)                                      \
    void st_##geometry##t##a(T, access image_t, int##n)                                         \
        INSTRUCTION("stimage" LENGTH_##T "_" #geometry "_" #t "_" #a "_u32");                   \
    BUILTIN void name(access image_t image, GIVEN_##n(int) coord, T texel)                      \
    { st_##geometry##t##a(STORED_##T(texel), image, USED_##n(coord)); }

#define LENGTH_float4 "_v4"
#define LENGTH_int4 "_v4"
#define LENGTH_uint4 "_v4"
#define LENGTH_float ""
#define STORED_float4
#define STORED_int4
#define STORED_uint4
#define STORED_float in_register /* HSAIL stores no constant depth */

#define SAMPLES(suffix, ...) \
    SAMPLE(int, s32, read_image##suffix, __VA_ARGS__) SAMPLE(float, f32, read_image##suffix, __VA_ARGS__)
#define ACCESSES(suffix, ...)                                   \
    LOAD(read_only, roimg, read_image##suffix, __VA_ARGS__)     \
    LOAD(read_write, rwimg, read_image##suffix, __VA_ARGS__)    \
    STORE(write_only, woimg, write_image##suffix, __VA_ARGS__)  \
    STORE(read_write, rwimg, write_image##suffix, __VA_ARGS__)
#define FOR_COLORS(X, ...) \
    X(f, float4, f32, __VA_ARGS__) X(i, int4, s32, __VA_ARGS__) X(ui, uint4, u32, __VA_ARGS__)

#define COLORS(...) FOR_COLORS(ACCESSES, __VA_ARGS__) FOR_COLORS(SAMPLES, __VA_ARGS__)
#define DEPTHS(...) SAMPLES(f, float, f32, __VA_ARGS__) ACCESSES(f, float, f32, __VA_ARGS__)

COLORS(image1d_t, 1d, )
COLORS(image2d_t, 2d, 2)
COLORS(image3d_t, 3d, 3)
COLORS(image1d_array_t, 1da, 2)
COLORS(image2d_array_t, 2da, 3)
FOR_COLORS(ACCESSES, image1d_buffer_t, 1db, )
DEPTHS(image2d_depth_t, 2ddepth, 2)
DEPTHS(image2d_array_depth_t, 2dadepth, 3)

/* OpenCL's numbers, in the order of HSAIL's. */
static constant ushort channel_orders[] = {
    CLK_A, CLK_R, CLK_Rx, CLK_RG, CLK_RGx, CLK_RA, CLK_RGB, CLK_RGBx, CLK_RGBA, CLK_BGRA, CLK_ARGB, CLK_ABGR,
    CLK_sRGB, CLK_sRGBx, CLK_sRGBA, CLK_sBGRA, CLK_INTENSITY, CLK_LUMINANCE, CLK_DEPTH, CLK_DEPTH_STENCIL};
static constant ushort channel_types[] = {
    CLK_SNORM_INT8, CLK_SNORM_INT16, CLK_UNORM_INT8, CLK_UNORM_INT16, CLK_UNORM_INT24, CLK_UNORM_SHORT_555,
    CLK_UNORM_SHORT_565, CLK_UNORM_INT_101010, CLK_SIGNED_INT8, CLK_SIGNED_INT16, CLK_SIGNED_INT32,
    CLK_UNSIGNED_INT8, CLK_UNSIGNED_INT16, CLK_UNSIGNED_INT32, CLK_HALF_FLOAT, CLK_FLOAT};

#define AS_IS(answer) answer
#define AS_ORDER(answer) channel_orders[answer]
#define AS_TYPE(answer) channel_types[answer]
#define QUERY(T, name, query, translate, access, a, image_t, geometry)                          \
    uint query##geometry##a(access image_t) PURE_INSTRUCTION("queryimage_" #geometry "_" #query "_u32_" #a); \
    BUILTIN T get_image_##name(access image_t image) { return translate(query##geometry##a(image)); }

#define LINE(...)                                                    \
    QUERY(int, width, width, AS_IS, __VA_ARGS__)                     \
    QUERY(int, channel_order, channelorder, AS_ORDER, __VA_ARGS__)   \
    QUERY(int, channel_data_type, channeltype, AS_TYPE, __VA_ARGS__)
#define PLANE(access, a, image_t, geometry)                                                     \
    LINE(access, a, image_t, geometry) QUERY(int, height, height, AS_IS, access, a, image_t, geometry) \
    BUILTIN int2 get_image_dim(access image_t image)                                            \
    { return (int2)(get_image_width(image), get_image_height(image)); }
#define ARRAY(layer, ...) layer(__VA_ARGS__) QUERY(size_t, array_size, array, AS_IS, __VA_ARGS__)

#define QUERIES(access, a)                                                                      \
    LINE(access, a, image1d_t, 1d) LINE(access, a, image1d_buffer_t, 1db)                       \
    PLANE(access, a, image2d_t, 2d) PLANE(access, a, image2d_depth_t, 2ddepth)                  \
    ARRAY(LINE, access, a, image1d_array_t, 1da) ARRAY(PLANE, access, a, image2d_array_t, 2da)  \
    ARRAY(PLANE, access, a, image2d_array_depth_t, 2dadepth)                                    \
    LINE(access, a, image3d_t, 3d) QUERY(int, height, height, AS_IS, access, a, image3d_t, 3d)  \
    QUERY(int, depth, depth, AS_IS, access, a, image3d_t, 3d)                                   \
    BUILTIN int4 get_image_dim(access image3d_t image)                                          \
    { return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0); }

QUERIES(read_only, roimg)
QUERIES(write_only, woimg)
QUERIES(read_write, rwimg)
/* clang-format on */
