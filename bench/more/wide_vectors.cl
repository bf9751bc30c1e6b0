// Code written for a CPU: each item walks its own chunk in float16 steps.
// @global 512
// @local 8
// @in float 512*4096 random -1 1
// @out float 512*4096
// @scalar int 256
// @tolerance 1e-5
__kernel void wide_vectors(__global const float16 *src, __global float16 *dst, int steps)
{
    size_t first = get_global_id(0) * steps;
    for (int i = 0; i < steps; i++) {
        float16 x = src[first + i];
        dst[first + i] = mad(mad(mad(x, 0.25f, 0.5f), x, 1.0f), x, 1.0f);
    }
}
