// Packed RGB bytes to luminance, with a 1-D grid cut into rows by division.
// @global 1920*1080
// @local 64
// @in uchar 3*1920*1080 random 0 256
// @out uchar 1920*1080
// @scalar int 1920
__kernel void rgb_to_grey(__global const uchar *rgb, __global uchar *grey, int width)
{
    int x = get_global_id(0) % width, y = get_global_id(0) / width;
    __global const uchar *pixel = rgb + 3 * (y * width + x);
    grey[y * width + x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2] + (x ^ y) % 2) >> 8;
}
