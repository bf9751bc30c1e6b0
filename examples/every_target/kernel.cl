/* Each work-item counts the Collatz steps of its number, and adds those of the ones before it in its group. */
kernel void steps_so_far(global uint *totals)
{
    local uint sums[64];
    uint item = get_local_id(0), steps = 0;
    for (uint n = get_global_id(0) + 1; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;

    for (uint distance = 1; distance < 64; distance *= 2) {
        sums[item] = steps;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= distance)
            steps += sums[item - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    totals[get_global_id(0)] = steps;
}
