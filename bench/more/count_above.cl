// Counts the values above a threshold, and finds their largest, with global atomics.
// @global 2097152
// @local 256
// @in int 2097152 random 0 1000
// @inout int 2 zero
// @scalar int 750
__kernel void count_above(__global const int *values, __global int *totals, int threshold)
{
    int value = values[get_global_id(0)];
    if (value > threshold) {
        atomic_inc(&totals[0]);
        atomic_max(&totals[1], value);
    }
}
