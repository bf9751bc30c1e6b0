/* Which targets this processor runs, and what it needs around their code. */
#pragma once

#include "finalize/finalize.h"

/* For messages: what the least of this architecture's targets needs, and HALYARD_CPU's values here. */
#ifdef __x86_64__
#define NATIVE_CODE_NEEDS "x86-64 with AVX2 and FMA"
#define CPU_SETTINGS "'avx2' or 'avx512'"
#elif defined(__aarch64__)
#define NATIVE_CODE_NEEDS "AArch64 with NEON"
#define CPU_SETTINGS "'arm64' or 'arm64-v8.2'"
#else
#define NATIVE_CODE_NEEDS "x86-64 or AArch64"
#define CPU_SETTINGS "a target of x86-64 or AArch64"
#endif

/* As HALYARD_CPU spells it. */
const char *cpu_setting_name(enum cpu_target target);

uint8_t cpu_lanes(enum cpu_target target);

bool processor_runs(enum cpu_target target);

/* The best that it runs and that a value of HALYARD_CPU, or NULL, allows; or CPU_TARGET_COUNT. */
enum cpu_target processor_best_target(const char *wanted);

/* Before running code that another thread may have mapped. That thread has cleaned the caches of every core,
 * but an Arm core may still hold instructions that it fetched from the address earlier. */
static inline void processor_forget_fetched_code(void)
{
#ifdef __aarch64__
    __asm__ volatile("isb" ::: "memory");
#endif
}

/* Puts stores that went past the cache in order with later ones. On AArch64 any release does that. */
static inline void processor_end_streaming(void)
{
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}
