typedef struct {
    char tag;
    double values[3];
} record;

kernel void mixed(char c, global const float *restrict in, short s, constant int *table, local float4 *tile, record r,
                  float3 v, local record *records, double16 wide, volatile global float *out, uchar last)
{
    size_t i = get_global_id(0);
    tile[i] = c + s + in[i] + table[i] + r.values[i] + v.z + wide.sf + last;
    records[i] = r;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[0].y + records[1].tag;
}

__attribute__((reqd_work_group_size(8, 4, 3))) kernel void shaped(global int *out)
{
    local int cells[100];
    cells[get_local_id(2)] = get_group_id(2);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_group_id(0)] = cells[out[0]];
}

kernel void narrow(global char *out, char value)
{
    out[get_local_id(0)] = value;
}
