// A work-efficient exclusive scan of 512 values in each group: up a tree and down again.
// @global 524288
// @local 256
// @in uint 1048576 random 0 100
// @out uint 1048576
// @scratch uint 512
// @scalar uint 512
__kernel void blelloch(__global const uint *src, __global uint *dst, __local uint *tree, uint n)
{
    uint l = get_local_id(0), i = get_global_id(0), step = 1;
    tree[2 * l] = src[2 * i];
    tree[2 * l + 1] = src[2 * i + 1];
    for (uint busy = n / 2; busy > 0; busy /= 2, step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < busy)
            tree[step * (2 * l + 2) - 1] += tree[step * (2 * l + 1) - 1];
    }
    if (l == 0)
        tree[n - 1] = 0;
    for (uint busy = 1; busy < n; busy *= 2) {
        step /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < busy) {
            uint left = step * (2 * l + 1) - 1, right = left + step, carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    dst[2 * i] = tree[2 * l];
    dst[2 * i + 1] = tree[2 * l + 1];
}
