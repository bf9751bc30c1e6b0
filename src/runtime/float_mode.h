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
#elif defined(__aarch64__)
#include <stdint.h>

/* FPCR, whose default is 0, and FPSR. */
typedef struct {
    uint64_t control, status;
} float_mode;

static inline float_mode float_mode_now(void)
{
    float_mode now;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(now.control), "=r"(now.status) : : "memory");
    return now;
}

static inline float_mode float_mode_enter(void)
{
    float_mode host = float_mode_now();
    if (host.control)
        __asm__ volatile("msr fpcr, xzr" : : : "memory");
    return host;
}

static inline void float_mode_leave(float_mode host)
{
    float_mode now = float_mode_now();
    if (now.control != host.control)
        __asm__ volatile("msr fpcr, %0" : : "r"(host.control) : "memory");
    if (now.status != host.status)
        __asm__ volatile("msr fpsr, %0" : : "r"(host.status) : "memory");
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
