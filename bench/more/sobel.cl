// Edge strength of a byte image, with a border test and unsigned indices.
// @global 2048 1024
// @local 16 16
// @in uchar 2048*1024 random 0 256
// @out uchar 2048*1024
// @scalar uint 2048
// @scalar uint 1024
// @slack 1
__kernel void sobel(__global const uchar *src, __global uchar *dst, uint width, uint height)
{
    uint x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    float strength = 0.0f;
    if (x >= 1 && x < width - 1 && y >= 1 && y < height - 1) {
        int nw = src[i - width - 1], n = src[i - width], ne = src[i - width + 1], w = src[i - 1];
        int e = src[i + 1], sw = src[i + width - 1], s = src[i + width], se = src[i + width + 1];
        strength = hypot((float)(ne + 2 * e + se - nw - 2 * w - sw), (float)(sw + 2 * s + se - nw - 2 * n - ne));
    }
    dst[i] = convert_uchar_sat(strength / 2);
}
