/* Kernels and constant folding need the default floating-point mode, whatever the host has set; and the
 * host gets its own back, exception flags included. */
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>

typedef unsigned float_mode;

static inline float_mode float_mode_enter(void)
{
    enum { DEFAULT_MXCSR = 0x1f80 };
    unsigned host = _mm_getcsr();
    if ((host & ~_MM_EXCEPT_MASK) != DEFAULT_MXCSR)
        _mm_setcsr(DEFAULT_MXCSR);
    return host;
}

static inline void float_mode_leave(float_mode host)
{
    if (_mm_getcsr() != host)
        _mm_setcsr(host);
}
#else
#include <fenv.h>

typedef fenv_t float_mode;

static inline float_mode float_mode_enter(void)
{
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}

static inline void float_mode_leave(float_mode host)
{
    fesetenv(&host);
}
#endif
