#include "device/cpu/processor.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

const char *cpu_setting_name(enum cpu_target target)
{
    const char *name = cpu_target_name(target);
    return strncmp(name, "x86-", strlen("x86-")) == 0 ? name + strlen("x86-") : name;
}

uint8_t cpu_lanes(enum cpu_target target)
{
    return (uint8_t)cpu_target_machine(target).lanes;
}

bool processor_runs(enum cpu_target target)
{
#ifdef __x86_64__
    /* Before cpuid, which is slow in a virtual machine. */
    if (target != CPU_X86_AVX2 && target != CPU_X86_AVX512)
        return false;
    unsigned unused, basic = 0, extended = 0;
    __cpuid(1, unused, unused, basic, unused);
    __cpuid(0x80000001, unused, unused, extended, unused);
    /* These builtins also check that the system saves the registers. */
    bool has_v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && basic & bit_F16C &&
                  extended & bit_LZCNT;
    bool has_v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
    return has_v3 && (target == CPU_X86_AVX2 || has_v4);
#elif defined(__aarch64__)
    unsigned long has = getauxval(AT_HWCAP);
    bool has_v8 = has & HWCAP_FP && has & HWCAP_ASIMD, has_v82 = has & HWCAP_ATOMICS && has & HWCAP_ASIMDDP;
    return has_v8 && (target == CPU_ARM64 || (target == CPU_ARM64_V82 && has_v82));
#else
    (void)target;
    return false;
#endif
}

enum cpu_target processor_best_target(const char *wanted)
{
    for (int target = CPU_TARGET_COUNT - 1; target >= 0; target--)
        if (processor_runs(target) && (!wanted || strcmp(wanted, cpu_setting_name(target)) == 0))
            return target;
    return CPU_TARGET_COUNT;
}
