// Forces from a list of neighbours, with a cut-off.
// @global 16384
// @local 128
// @in float 4*16384 random 0 8
// @in int 64*16384 random 0 16384
// @out float 4*16384
// @scalar int 64
// @tolerance 1e-3
__kernel void lennard_jones(__global const float4 *atoms, __global const int *neighbours, __global float4 *forces, int count)
{
    int i = get_global_id(0);
    float4 me = atoms[i], force = 0.0f;
    for (int j = 0; j < count; j++) {
        float4 d = me - atoms[neighbours[j * get_global_size(0) + i]];
        float r2 = d.x * d.x + d.y * d.y + d.z * d.z + 0.5f;
        if (r2 < 16.0f) {
            float inverse = 1.0f / r2, sixth = inverse * inverse * inverse;
            force.xyz += d.xyz * (inverse * sixth * (1.5f * sixth - 2.0f));
        }
    }
    forces[i] = force;
}
