#include <halyard/kernel.h>

#include "factor.h"

kernel void scale(global int *out)
{
    uint i = hy_global_idx().x;
    out[i] = i * FACTOR + OFFSET;
}
