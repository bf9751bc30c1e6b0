// A dense matrix times a vector, one item per row, so neighbouring items are a row apart.
// @global 2048
// @local 64
// @in float 2048*1024 random -1 1
// @in float 1024 random -1 1
// @out float 2048
// @scalar uint 1024
// @tolerance 1e-4
__kernel void matvec_rows(__global const float *matrix, __global const float *x, __global float *y, uint columns)
{
    uint row = get_global_id(0);
    float sum = 0.0f;
    for (uint k = 0; k < columns; k++)
        sum += matrix[row * columns + k] * x[k];
    y[row] = sum;
}
