// Loops that take their trips in batches, or step a pointer, at every count around a batch's size.
// @global 72
// @local 36
// @in int 4096 random -1000 1000
// @out int 72*6
// @scalar int 7
// @scalar int 2147483647
__kernel void batches(__global const int *x, __global int *out, int stride, int most)
{
    int n = get_global_id(0), sums[6] = {0};
    for (int i = 0; i < n; i++)
        sums[0] = 3 * sums[0] + x[i * stride + n];
    for (int i = -n; i <= n; i++)
        sums[1] = 3 * sums[1] + x[200 - i];
    for (uint i = 0x7ffffff0; i < 0x7ffffff0U + n; i++)
        sums[2] = 3 * sums[2] + x[i & 1023];
    for (int i = most - n; i < most; i++)
        sums[3] = 3 * sums[3] + x[most - i];
    for (int i = 0; i < 3 * n; i += 3)
        sums[4] = 3 * sums[4] + x[x[i] + 1000];
    for (uint i = 0; i < 2 * n; i += 2) // the product wraps, and is i
        sums[5] = 3 * sums[5] + x[(int)(i * (most + 2U))];
    for (int i = 0; i < 6; i++)
        out[6 * n + i] = sums[i];
}
