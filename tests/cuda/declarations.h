/* Compiles only if our declarations are those of NVIDIA's cuda.h. */

/* This declares each version of a function under its own symbol. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#include "device/cuda/driver.h"

#define X(ours, theirs, value) _Static_assert((int)(ours) == (int)(theirs), #theirs);
CUDA_NUMBERS(X)
#undef X

#define X(field, symbol, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(cu.field), __typeof__(&(symbol))), #symbol);
CUDA_FUNCTIONS(X)
#undef X

_Static_assert(sizeof(CUuuid) == 16, "CUuuid");
