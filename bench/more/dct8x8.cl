// The 8 x 8 cosine transform of an image, a block to each group.
// @global 2048 1024
// @local 8 8
// @in float 2048*1024 random 0 1
// @in float 64 random -0.5 0.5
// @out float 2048*1024
// @scalar uint 2048
// @tolerance 1e-4
__kernel void dct8x8(__global const float *image, __constant float *basis, __global float *result, uint width)
{
    __local float half_done[64];
    uint i = get_local_id(0), j = get_local_id(1), top = get_group_id(1) * 8;
    float sum = 0.0f;
    for (uint k = 0; k < 8; k++)
        sum += basis[j * 8 + k] * image[(top + k) * width + get_global_id(0)];
    half_done[j * 8 + i] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0.0f;
    for (uint k = 0; k < 8; k++)
        sum += half_done[j * 8 + k] * basis[k * 8 + i];
    result[get_global_id(1) * width + get_global_id(0)] = sum;
}
