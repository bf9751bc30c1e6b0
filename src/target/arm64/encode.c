#include "target/arm64/encode.h"

#include <assert.h>

#define X(id, bits, form, ...) [A_##id] = {bits, form},
static const struct {
    uint32_t bits;
    uint8_t form;
} opcodes[A_ENCODABLE_COUNT] = {ARM64_OPCODES(X)};
#undef X

enum arm64_form arm64_form_of(enum arm64_op op)
{
    return (enum arm64_form)opcodes[op].form;
}

int32_t arm64_logical_immediate(uint64_t bits, unsigned width)
{
    unsigned period = width;
    bits &= low_bits(width);
    while (period > 2 && bits >> period / 2 == (bits & low_bits(period / 2)))
        bits &= low_bits(period /= 2);
    unsigned ones = (unsigned)__builtin_popcountll(bits);
    if (!ones || ones == period)
        return -1;
    /* A run that wraps round starts where the zeros end. */
    uint64_t zeros = ~bits & low_bits(period);
    unsigned start = bits & 1 ? (log2_floor(zeros) + 1) % period : (unsigned)__builtin_ctzll(bits);
    uint64_t turned = start ? (bits >> start | bits << (period - start)) & low_bits(period) : bits;
    if (turned != low_bits(ones))
        return -1;
    return (int32_t)((period == 64) << 12 | (period - start) % period << 6 | (-2 * period & 63) | (ones - 1));
}

static bool is_scaled_offset(int64_t offset, unsigned log2_size)
{
    return offset >= 0 && offset >> log2_size < 1 << 12 && !((uint64_t)offset & low_bits(log2_size));
}

bool arm64_offset_fits(int64_t offset, unsigned log2_size)
{
    return is_scaled_offset(offset, log2_size) || (offset >= -256 && offset < 256);
}

static uint32_t field(int32_t value, unsigned width, unsigned at)
{
    return ((uint32_t)value & (uint32_t)low_bits(width)) << at;
}

static uint32_t memory_fields(struct arm64_inst inst, unsigned size)
{
    uint32_t sized = size == 4 ? 1U << 23 : size << 30;
    if (inst.j != BY_OFFSET) {
        bool is_scaled = inst.j == BY_SCALED_INDEX || inst.j == BY_SCALED_WORD;
        return sized | 0x200800 | (inst.j >= BY_WORD ? 6U : 3U) << 13 | (uint32_t)is_scaled << 12;
    }
    assert(arm64_offset_fits(inst.i, size));
    return sized |
           (is_scaled_offset(inst.i, size) ? 1U << 24 | field(inst.i >> size, 12, 10) : field(inst.i, 9, 12));
}

static uint32_t lane_memory_fields(uint32_t lane, unsigned size)
{
    static const uint16_t sizes[] = {0, 0x4000, 0x8000, 0x8400};
    uint32_t byte = lane << size;
    return sizes[size] | (byte >> 3) << 30 | (byte & 7) << 10;
}

static uint32_t branch_fields(struct arm64_inst inst)
{
    unsigned width = inst.op == A_B ? 26 : inst.op == A_TBZ ? 14 : 19;
    assert(sign_extend((uint64_t)inst.i, width) == inst.i);
    uint32_t test = inst.op == A_TBZ ? field(inst.j >> 5, 1, 31) | field(inst.j, 5, 19) : (uint32_t)inst.j;
    return test | field(inst.i, width, inst.op == A_B ? 0 : 5);
}

static uint32_t further_fields(struct arm64_inst inst)
{
    uint32_t size = inst.as ? log2_size_of(inst.as) : 0, i = (uint32_t)inst.i, j = (uint32_t)inst.j,
             a = inst.a;
    uint32_t wide = size == 3, full = is_full(inst.as), byte = (i >> 5) << 16 | (i & 31) << 5;
    switch (arm64_form_of(inst.op)) {
    case FORM_FIXED: return 0;
    case FORM_GPR:
    case FORM_LOGICAL: return wide << 31 | i << 10;
    case FORM_GPR4: return wide << 31 | a << 10;
    case FORM_EXTENDED: return i << 10;
    case FORM_ARITHMETIC: return wide << 31 | j / 12 << 22 | i << 10;
    case FORM_MOVE_WIDE: return wide << 31 | j / 16 << 21 | i << 5;
    case FORM_BITFIELD: return wide << 31 | wide << 22 | i << 16 | j << 10;
    case FORM_CONDITION: return wide << 31 | j << 12;
    case FORM_FLOAT: return wide << 22 | j << 12 | a << 10;
    case FORM_CONVERT: return full << 31 | wide << 22;
    case FORM_VECTOR: return full << 30 | size << 22;
    case FORM_BYTES: return full << 30 | i << 11;
    case FORM_REALS: return full << 30 | wide << 22;
    case FORM_LEFT: return full << 30 | ((8U << size) + i) << 16;
    case FORM_RIGHT: return full << 30 | ((16U << size) - i) << 16;
    case FORM_LANE: return (2 * i + 1) << size << 16;
    case FORM_BYTE_MASK: return byte;
    case FORM_SHIFTED: return byte | j / 8 << 13;
    case FORM_MEMORY: return memory_fields(inst, size);
    case FORM_PAIR: return (size - 2) << 30 | field(inst.i / (1 << size), 7, 15) | a << 10;
    case FORM_LANE_MEMORY: return lane_memory_fields(i, size);
    case FORM_REPLICATE: return size << 10;
    case FORM_ATOMIC: return size << 30 | i << 23 | i << 22;
    case FORM_EXCLUSIVE: return size << 30 | i << 15;
    case FORM_COMPARE_SWAP: return size << 30 | i << 22 | i << 15;
    default: return branch_fields(inst);
    }
}

uint32_t arm64_encode(struct arm64_inst inst)
{
    /* cas has its result where the others have m. */
    uint32_t low = inst.op == A_CAS ? inst.m : inst.d, high = inst.op == A_CAS ? inst.d : inst.m;
    return opcodes[inst.op].bits | further_fields(inst) | high << 16 | (uint32_t)inst.n << 5 | low;
}
