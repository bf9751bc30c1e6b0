// Paths of a price under Brownian motion: a 64-bit generator, log, sqrt, cos and exp in a loop.
// @global 16384
// @local 64
// @out float 16384
// @scalar int 64
// @tolerance 1e-3
float uniform(ulong *state)
{
    *state = *state * 6364136223846793005ul + 1442695040888963407ul;
    return ((uint)(*state >> 40) + 1) * 0x1p-24f;
}

__kernel void monte_carlo(__global float *average, int steps)
{
    ulong state = get_global_id(0) * 0x9E3779B97F4A7C15ul;
    float price = 100.0f, sum = 0.0f;
    for (int i = 0; i < steps; i++) {
        float radius = sqrt(-2.0f * log(uniform(&state)));
        price *= exp(0.0001f + 0.02f * radius * cos(2.0f * M_PI_F * uniform(&state)));
        sum += price;
    }
    average[get_global_id(0)] = sum / steps;
}
