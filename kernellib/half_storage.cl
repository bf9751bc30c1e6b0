/* Loads and stores of half, with cvt doing the rounding. */
#include "kernellib.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/* clang-format off */
/* In an aligned vector of three there is room for four. */
#define ALIGNED_STEP(n) (n == 3 ? 4 : n)

#define LOADS_N(n, a, b, na, nb, space) \
    BUILTIN float##n vload_half##n(size_t i, const space half *p) \
    { \
        p += i * n; \
        return (float##n)(vload_half##na(0, p), vload_half##nb(0, p + n - vec_step(float##nb))); \
    } \
    BUILTIN float##n vloada_half##n(size_t i, const space half *p) \
    { return vload_half##n(0, p + i * ALIGNED_STEP(n)); }

#define LOADS(space) \
    BUILTIN float vload_half(size_t i, const space half *p) { return p[i]; } \
    FOR_SPLITS(LOADS_N, space)

LOADS(global) LOADS(local) LOADS(constant) LOADS(private)

#define STORES_N(n, a, b, na, nb, space, T, mode) \
    BUILTIN void vstore_half##n##mode(T##n v, size_t i, space half *p) \
    { \
        vstore_half##na##mode(v.a, 0, p + i * n); \
        vstore_half##nb##mode(v.b, 0, p + i * n + n - vec_step(T##nb)); \
    } \
    BUILTIN void vstorea_half##n##mode(T##n v, size_t i, space half *p) \
    { vstore_half##n##mode(v, 0, p + i * ALIGNED_STEP(n)); }

#define STORES(space, T, mode) \
    BUILTIN void vstore_half##mode(T x, size_t i, space half *p) \
    { ((space ushort *)p)[i] = narrow_##T##mode(x); } \
    FOR_SPLITS(STORES_N, space, T, mode)

#define ROUNDING(mode, opcode) \
    uint narrow_float##mode(float x) PURE_INSTRUCTION(opcode "_f16_f32"); \
    uint narrow_double##mode(double x) PURE_INSTRUCTION(opcode "_f16_f64"); \
    FOR_WRITABLE_SPACES(STORES, float, mode) \
    FOR_WRITABLE_SPACES(STORES, double, mode)

ROUNDING(, "cvt")
ROUNDING(_rte, "cvt_near")
ROUNDING(_rtz, "cvt_zero")
ROUNDING(_rtp, "cvt_up")
ROUNDING(_rtn, "cvt_down")
    /* clang-format on */
