/* A widened function to x86-64 machine code. */
#pragma once

#include "target/native/code.h"

enum x86_level {
    X86_AVX2,   /* x86-64-v3: AVX2, FMA, F16C, BMI1, BMI2, LZCNT; vectors of 256 bits */
    X86_AVX512, /* x86-64-v4: with AVX-512 F, CD, BW, DQ and VL; vectors of 512 bits */
};

native_compiler x86_compile;
