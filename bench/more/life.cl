// A step of Conway's life on a torus.
// @global 2048 1024
// @local 8 8
// @in int 2048*1024 random 0 2
// @out int 2048*1024
// @scalar int 2048
// @scalar int 1024
__kernel void life(__global const int *now, __global int *next, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), alive = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            alive += now[(y + dy + height) % height * width + (x + dx + width) % width];
    next[y * width + x] = alive == 3 || (alive == 4 && now[y * width + x]);
}
