#include "target/x86/machine.h"

#include <assert.h>

/* Logic on booleans counts on their being 0 or 1, or in vectors all ones: a stale register is neither. */
static void define_booleans(const struct ir_func *fn)
{
    VEC_FOR_EACH (ref, ir_block_at(fn, 0)->insts)
        if (ir_is_undef(fn, *ref) && ir_element(ir_type_of(fn, *ref)) == IR_BOOL)
            ir_at(fn, *ref)->op = OP_CONST;
}

struct x86_code x86_compile(struct ir_func *fn, enum x86_level level, unsigned frame_param, bool check)
{
    struct x86_func out = {.mach.arena = fn->arena, .has_avx512 = level == X86_AVX512};
    struct mach_func *mach = &out.mach;
    mach->classes[CLASS_GPR] = low_bits(16) & ~mach_reg_bit(RSP) & ~mach_reg_bit(FRAME_REG);
    mach->classes[CLASS_VECTOR] = low_bits(out.has_avx512 ? 32 : 16) << FIRST_VECTOR;
    mach->classes[CLASS_MASK] = out.has_avx512 ? low_bits(7) << (FIRST_MASK + 1) : 0; /* k0 cannot mask */
    mach->class_sizes[CLASS_GPR] = mach->class_sizes[CLASS_MASK] = 8;
    mach->class_sizes[CLASS_VECTOR] = out.has_avx512 ? 64 : 32;

    define_booleans(fn);
    x86_select(&out, fn, frame_param);
    mach_allocate(mach);
    const char *problem = check ? mach_check(mach) : NULL;
    assert(!problem);
    return x86_emit(&out);
}
