// Vectors at their own alignment and below it, with constants, in each kind of memory.
// @global 64
// @local 32
// @in float 16*64 random -1 1
// @out float 12*64
// @out double 2*64
// @out float 3*64
__kernel void vectors(__global const float *restrict x, __global float4 *restrict wide,
                      __global double2 *restrict pairs, __global float *restrict odd)
{
    __local float4 tile[32];
    int n = get_global_id(0), l = get_local_id(0);
    float4 own[3] = {((__global const float4 *)x)[n], vload4(0, x + n + 1), (float4)(1.0f, x[n], -0.0f, 2.0f)};
    tile[l] = own[n % 3];
    barrier(CLK_LOCAL_MEM_FENCE);
    wide[3 * n] = tile[31 - l];
    wide[3 * n + 1] = (float4)(tile[l / 2].yz, 0.0f, 5.0f);
    wide[3 * n + 2] = -fabs(own[(n + 1) % 3]);
    pairs[n] = (double2)(x[n], 0.5);
    vstore3(own[0].xyz, n, odd);
}
