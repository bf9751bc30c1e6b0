// Sums of products of bytes: those that are one instruction, and some that only look so.
// @global 64
// @in char 4*64 random -128 128
// @in char 4*64 random -128 128
// @out int 64*6
__kernel void dots(__global const char4 *first, __global const char4 *second, __global int *out)
{
    int n = get_global_id(0);
    char4 a = first[n], b = second[n];
    uchar4 u = as_uchar4(a), v = as_uchar4(b);
    out[6 * n] = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    out[6 * n + 1] = n + u.x * v.x + u.y * v.y + v.z * u.z + u.w * v.w + n * n;
    out[6 * n + 2] = a.w * v.w + a.z * v.z + a.y * v.y + a.x * v.x;
    out[6 * n + 3] = a.x * b.y + a.y * b.x + a.z * b.z + a.w * b.w;
    out[6 * n + 4] = u.x * b.x + u.y * b.y + u.z * b.z + a.w * b.w;
    out[6 * n + 5] = a.x * a.x + a.y * a.y + a.z * a.z + b.w * b.w;
}
