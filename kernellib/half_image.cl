// Images read and written as half, by way of float. Language: CL2.0
#include "kernellib.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/* clang-format off */
#define SAMPLE(C, image_t, n)                                                              \
    BUILTIN half4 read_imageh(read_only image_t image, sampler_t sampler, C##n coord)   \
    { return __builtin_convertvector(read_imagef(image, sampler, coord), half4); }
#define LOAD(access, image_t, n)                                                           \
    BUILTIN half4 read_imageh(access image_t image, int##n coord)                       \
    { return __builtin_convertvector(read_imagef(image, coord), half4); }
#define STORE(access, image_t, n)                                                          \
    BUILTIN void write_imageh(access image_t image, int##n coord, half4 texel)          \
    { write_imagef(image, coord, __builtin_convertvector(texel, float4)); }

#define UNSAMPLED(...)                                          \
    LOAD(read_only, __VA_ARGS__) LOAD(read_write, __VA_ARGS__)  \
    STORE(write_only, __VA_ARGS__) STORE(read_write, __VA_ARGS__)
#define SAMPLED(...) UNSAMPLED(__VA_ARGS__) SAMPLE(int, __VA_ARGS__) SAMPLE(float, __VA_ARGS__)

SAMPLED(image1d_t, )
SAMPLED(image2d_t, 2)
SAMPLED(image3d_t, 4)
SAMPLED(image1d_array_t, 2)
SAMPLED(image2d_array_t, 4)
UNSAMPLED(image1d_buffer_t, )
/* clang-format on */
