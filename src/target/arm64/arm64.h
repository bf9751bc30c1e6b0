/* A widened function to AArch64 machine code, with NEON's vectors of 128 bits. */
#pragma once

#include "target/native/code.h"

enum arm64_level {
    ARM64_V8,  /* what every such processor has */
    ARM64_V82, /* with LSE's atomics and the dot products */
};

native_compiler arm64_compile;
