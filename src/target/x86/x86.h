/* A widened function to x86-64 machine code. */
#pragma once

#include "ir/ir.h"

enum x86_level {
    X86_AVX2,   /* x86-64-v3: AVX2, FMA, F16C, BMI1, BMI2, LZCNT; vectors of 256 bits */
    X86_AVX512, /* x86-64-v4: with AVX-512 F, CD, BW, DQ and VL; vectors of 512 bits */
};

struct x86_code {
    const uint8_t *bytes; /* position independent; the entry is the first byte, aligned to 64 */
    uint32_t size;
    uint32_t text_size;  /* constants follow the instructions */
    uint32_t spill_size; /* bytes that the code uses just below the address in `frame_param` */
    uint32_t spill_count, reload_count;
};

/* The entry follows the System V convention. Its parameter number `frame_param` is an address aligned
 * to 64; spills go below it, so the thread's stack holds only saved registers. With `check`, the
 * register assignment is verified. Never fails, and may change `fn`. */
struct x86_code x86_compile(struct ir_func *fn, enum x86_level level, unsigned frame_param, bool check);
