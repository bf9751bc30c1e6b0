/* Each kernel's name ends in its geometry. Colors travel as bits, and `kind` picks float, int or uint. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define READ(...)                                     \
    (kind == 0   ? as_uint4(read_imagef(__VA_ARGS__)) \
     : kind == 1 ? as_uint4(read_imagei(__VA_ARGS__)) \
                 : read_imageui(__VA_ARGS__))
#define ID (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)
#define PLACE get_global_linear_id()

#define UNSAMPLED(name, axes)                                                         \
    kernel void load_##name(read_only image##name##_t image, global uint4 *colors, int kind)   \
    {                                                                                 \
        colors[PLACE] = READ(image, (ID).axes);                                       \
    }                                                                                 \
    kernel void store_##name(write_only image##name##_t image, global uint4 *colors, int kind) \
    {                                                                                 \
        if (kind == 0)                                                                \
            write_imagef(image, (ID).axes, as_float4(colors[PLACE]));                 \
        else if (kind == 1)                                                           \
            write_imagei(image, (ID).axes, as_int4(colors[PLACE]));                   \
        else                                                                          \
            write_imageui(image, (ID).axes, colors[PLACE]);                           \
    }

#define SAMPLED(name, axes)                                                                        \
    UNSAMPLED(name, axes)                                                                          \
    kernel void sample_##name(image##name##_t image, global uint4 *io, int kind, sampler_t sampler) \
    {                                                                                              \
        io[PLACE] = READ(image, sampler, as_float4(io[PLACE]).axes);                               \
    }

SAMPLED(1d, x)
SAMPLED(2d, xy)
SAMPLED(3d, xyzw)
SAMPLED(1d_array, xy)
SAMPLED(2d_array, xyzw)
UNSAMPLED(1d_buffer, x)

constant sampler_t mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;

kernel void program_sampler_2d(image2d_t image, global float4 *io)
{
    io[PLACE] = read_imagef(image, mirror, io[PLACE].xy);
}

kernel void inline_sampler_2d(image2d_t image, global float4 *io)
{
    const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    io[PLACE] = read_imagef(image, border, convert_int2_rtn(io[PLACE].xy));
}

kernel void depth_2d(image2d_depth_t image, global float4 *io)
{
    io[PLACE] = (float4)(read_imagef(image, mirror, io[PLACE].xy), 0, 0, 1);
}

kernel void clear_depth_2d(write_only image2d_depth_t image)
{
    write_imagef(image, (ID).xy, 1.0f);
}

kernel void swap_twice_2d(read_write image2d_t image)
{
    write_imageh(image, (ID).xy, read_imageh(image, (ID).xy).yzwx);
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    write_imagef(image, (ID).xy, read_imagef(image, (ID).xy).yxzw);
}

kernel void describe(image3d_t cube, global int *out, write_only image1d_array_t rows, image2d_array_t planes)
{
    vstore4(get_image_dim(cube), 0, out);
    vstore4((int4)(get_image_dim(planes), get_image_array_size(planes), get_image_array_size(rows)), 1, out);
    vstore2((int2)(get_image_channel_order(cube), get_image_channel_data_type(cube)), 4, out);
}

/* Neighbours part ways, around a barrier, between images of different formats. */
kernel void either(image2d_t a, image2d_t b, global float4 *out)
{
    local float4 shared[64];
    int i = get_local_id(0);
    float2 at = (float2)(i, 3 * i) / 32;
    shared[i] = i % 3 ? read_imagef(a, mirror, at) : read_imagef(b, mirror, at);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[get_local_size(0) - 1 - i];
}
