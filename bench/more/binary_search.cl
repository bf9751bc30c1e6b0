// The place of each key in a sorted table.
// @global 262144
// @local 256
// @in int 65537 offsets 4000000
// @in int 262144 random 0 4000000
// @out int 262144
// @scalar int 65537
__kernel void binary_search(__global const int *table, __global const int *keys, __global int *places, int n)
{
    int key = keys[get_global_id(0)], low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    places[get_global_id(0)] = low;
}
