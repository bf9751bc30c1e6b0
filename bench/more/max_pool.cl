// 2 x 2 pooling over channels, on a flat grid as machine-learning libraries launch it.
// @global 64*112*112
// @in float 64*224*224 random -1 1
// @out float 64*112*112
// @scalar int 112
// @scalar int 112
// @scalar int 2
__kernel void max_pool(__global const float *src, __global float *dst, int width, int height, int size)
{
    int i = get_global_id(0), x = i % width, y = i / width % height, channel = i / width / height;
    float best = -INFINITY;
    for (int dy = 0; dy < size; dy++)
        for (int dx = 0; dx < size; dx++)
            best = fmax(best, src[((channel * height + y) * size + dy) * width * size + x * size + dx]);
    dst[i] = best;
}
