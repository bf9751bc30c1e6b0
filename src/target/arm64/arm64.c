#include "target/arm64/machine.h"

#include <assert.h>

struct native_code arm64_compile(struct ir_func *fn, unsigned level, unsigned frame_param, bool check)
{
    struct native_func out = {.mach.arena = fn->arena};
    struct mach_func *mach = &out.mach;
    mach->classes[CLASS_GPR] =
        low_bits(TEMPORARY_REG) | (low_bits(SPILL_REG) & ~low_bits(FIRST_PRESERVED_REG));
    mach->classes[CLASS_VECTOR] = low_bits(32) << FIRST_VECTOR;
    mach->class_sizes[CLASS_GPR] = mach->class_sizes[CLASS_MASK] = 8;
    mach->class_sizes[CLASS_VECTOR] = 16;

    arm64_pack_masks(fn);
    arm64_select(&out, fn, level, frame_param);
    mach_allocate(mach);
    const char *problem = check ? mach_check(mach) : NULL;
    assert(!problem);
    return arm64_emit(&out);
}
