#include "samples.h"

kernel void sample(global long *out, int n)
{
    hy_index results[MOST_SAMPLES] = {0};
    GROUP(results, get_global_id(0), n);
#pragma unroll
    for (int k = 0; k < MOST_SAMPLES; k++)
        out[get_global_id(0) * MOST_SAMPLES + k] = results[k];
}
