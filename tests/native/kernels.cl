#include <halyard/tensor.h>

typedef float real;
typedef struct {
    int count;
    float weight;
} item;

kernel void scale(global real *x, uint n, real factor)
{
    if (get_global_id(0) < n)
        x[get_global_id(0)] *= factor;
}

/* Holds its stream until the host opens the gate. */
kernel void gate(global volatile int *is_open)
{
    while (!*is_open)
        ;
}

kernel void shape(global long *out)
{
    for (int d = 0; d < 3 && get_global_id(0) + get_global_id(1) + get_global_id(2) == 0; d++) {
        out[d] = get_num_groups(d);
        out[3 + d] = get_local_size(d);
    }
}

kernel void numbers(global long *out, char a, uchar b, short c, uint d, long e, ulong f, double g)
{
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g * 4;
}

kernel void records(global item *items, item added, float4 factors, global float4 *vectors)
{
    items[1].count += added.count;
    items[1].weight += added.weight;
    vectors[0] *= factors;
}

kernel void reverse(global int *x, local int *stage)
{
    stage[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = stage[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void trace(global float *sum, hy_tensor_arg(const float, 2) matrix)
{
    for (int i = 0; i < hy_dim(matrix, 0); i++)
        *sum += hy_at(matrix, i, i);
}

kernel void nothing(void)
{
}

kernel void paint(write_only image1d_t picture)
{
    write_imagef(picture, 0, (float4)1);
}
