/* One x86-64 instruction to bytes. It knows nothing of the IR or of register allocation. */
#pragma once

#include "base/util.h"
#include "target/x86/opcodes.h"

enum { X86_MAX_INST_SIZE = 15 };

enum x86_gpr { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };
enum { X86_NO_REG = 255, X86_RIP = 254 };

enum x86_length { X86_128, X86_256, X86_512 };

/* Flipping the lowest bit negates one. */
enum x86_condition {
    CC_B = 2,
    CC_AE,
    CC_E,
    CC_NE,
    CC_BE,
    CC_A,
    CC_S,
    CC_NS,
    CC_P,
    CC_NP,
    CC_L,
    CC_GE,
    CC_LE,
    CC_G
};

/* What to add to the opcode of a fused multiply-add. */
enum { X86_FMA_132 = 0, X86_FMA_213 = 0x10, X86_FMA_231 = 0x20 };

struct x86_address {
    uint8_t base, index; /* either may be X86_NO_REG, and the base X86_RIP */
    uint8_t log2_scale;
    int32_t displacement;
};

/* Registers are numbered from 0 within their kind. */
struct x86_inst {
    uint16_t op;
    uint8_t opcode_offset; /* a condition, or the form of a fused multiply-add */
    uint8_t length;
    uint8_t reg, vvvv, rm;
    uint8_t mask; /* 0 for none */
    bool wide, has_address, zeroes, broadcasts, locks;
    struct x86_address address; /* in place of rm */
    int32_t immediate;
};

/* Takes the shortest encoding, and returns its size. `displacement_at` gets the offset of the field. */
unsigned x86_encode(const struct x86_inst *inst, uint8_t *out, unsigned *displacement_at);

/* The bytes that a vector instruction's memory operand covers. */
unsigned x86_memory_size(const struct x86_inst *inst);
