// A 3 x 3 median by insertion into a private array.
// @global 1024 512
// @local 16 8
// @in float 1026*514 random 0 1
// @out float 1024*512
// @scalar int 1024
__kernel void median(__global const float *src, __global float *dst, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sorted[9];
    for (int n = 0; n < 9; n++) {
        float value = src[(y + n / 3) * (width + 2) + x + n % 3];
        int at = n;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    dst[y * width + x] = sorted[4];
}
