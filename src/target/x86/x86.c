#include "target/x86/machine.h"

#include <assert.h>

struct native_code x86_compile(struct ir_func *fn, unsigned level, unsigned frame_param, bool check)
{
    struct native_func out = {.mach.arena = fn->arena};
    bool has_avx512 = level == X86_AVX512;
    struct mach_func *mach = &out.mach;
    mach->classes[CLASS_GPR] = low_bits(16) & ~mach_reg_bit(RSP) & ~mach_reg_bit(FRAME_REG);
    mach->classes[CLASS_VECTOR] = low_bits(has_avx512 ? 32 : 16) << FIRST_VECTOR;
    mach->classes[CLASS_MASK] = has_avx512 ? low_bits(7) << (FIRST_MASK + 1) : 0; /* k0 cannot mask */
    mach->class_sizes[CLASS_GPR] = mach->class_sizes[CLASS_MASK] = 8;
    mach->class_sizes[CLASS_VECTOR] = has_avx512 ? 64 : 32;

    x86_select(&out, fn, level, frame_param);
    mach_allocate(mach);
    const char *problem = check ? mach_check(mach) : NULL;
    assert(!problem);
    return x86_emit(&out, level);
}
