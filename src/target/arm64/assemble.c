#include "target/arm64/assemble.h"

#include <string.h>

enum { LINE = 64, WORD = 4, VECTOR = 16, NEAR = 1 << 20 };

/* An instruction whose distance is known only in the end. */
struct arm64_reference {
    struct arm64_inst inst;
    uint32_t at;
    uint32_t target; /* a label, or the offset of a constant */
};

void arm64_put(struct arm64_assembler *as, struct arm64_inst inst)
{
    VEC_PUSH(as->arena, as->words, arm64_encode(inst));
    as->pairable.op = A_NONE;
}

void arm64_put_integer(struct arm64_assembler *as, uint8_t to, uint64_t bits)
{
    int32_t width = bits >> 32 ? 64 : 32, zeros = 0, ones = 0;
    uint8_t size = width == 64 ? AS_1D : AS_2S;
    for (int32_t at = 0; at < width; at += 16) {
        zeros += (uint16_t)(bits >> at) == 0;
        ones += (uint16_t)(bits >> at) == UINT16_MAX;
    }
    int32_t field = MAX(zeros, ones) + 1 < width / 16 ? arm64_logical_immediate(bits, (unsigned)width) : -1;
    if (field >= 0) {
        PUT(as, A_ORR_I, size, to, ZERO_REG, .i = field);
        return;
    }
    uint16_t usual = ones > zeros ? UINT16_MAX : 0, op = usual ? A_MOVN : A_MOVZ;
    for (int32_t at = 0; at < width; at += 16) {
        uint16_t part = (uint16_t)(bits >> at);
        if (part != usual || (op != A_MOVK && at + 16 == width)) {
            PUT(as, op, size, to, .i = op == A_MOVK ? part : part ^ usual, .j = at);
            op = A_MOVK;
        }
    }
}

void arm64_put_sum(struct arm64_assembler *as, uint8_t to, uint8_t from, int64_t amount)
{
    uint64_t size = amount < 0 ? 0 - (uint64_t)amount : (uint64_t)amount;
    uint16_t op = amount < 0 ? A_SUB_I : A_ADD_I;
    if (size >> 24) {
        arm64_put_integer(as, ADDRESS_REG, (uint64_t)amount);
        PUT(as, A_ADD, AS_1D, to, from, ADDRESS_REG);
        return;
    }
    if (size >> 12)
        PUT(as, op, AS_1D, to, from, .i = (int32_t)(size >> 12), .j = 12);
    if (size & 0xfff || !size)
        PUT(as, op, AS_1D, to, size >> 12 ? to : from, .i = (int32_t)(size & 0xfff));
}

/* Two vector accesses in a row, to neighbouring places, are one instruction. */
static bool try_pairing(struct arm64_assembler *as, struct arm64_inst access)
{
    struct arm64_inst last = as->pairable;
    int32_t size = 1 << log2_size_of(access.as);
    if (last.op != access.op || last.as != access.as || last.n != access.n ||
        (last.op == A_VLDR && last.d == access.d))
        return false;
    struct arm64_inst low = last.i < access.i ? last : access, high = last.i < access.i ? access : last;
    if (high.i - low.i != size || low.i % size || low.i < -64 * size || low.i >= 64 * size)
        return false;
    as->words.count--;
    PUT(as, access.op == A_VLDR ? A_VLDP : A_VSTP, access.as, low.d, access.n, .a = high.d, .i = low.i);
    return true;
}

void arm64_put_access(struct arm64_assembler *as, struct arm64_inst access)
{
    unsigned log2_size = log2_size_of(access.as);
    if (!arm64_offset_fits(access.i, log2_size)) {
        int32_t rest = arm64_offset_fits(access.i & 0xfff, log2_size) ? access.i & 0xfff : 0;
        arm64_put_sum(as, ADDRESS_REG, access.n, (int64_t)access.i - rest);
        access.n = ADDRESS_REG;
        access.i = rest;
    }
    bool may_pair = (access.op == A_VLDR || access.op == A_VSTR) && access.j == BY_OFFSET && log2_size >= 2;
    if (may_pair && try_pairing(as, access))
        return;
    arm64_put(as, access);
    if (may_pair)
        as->pairable = access;
}

uint32_t arm64_new_label(struct arm64_assembler *as)
{
    VEC_PUSH(as->arena, as->labels, 0);
    return as->labels.count - 1;
}

void arm64_bind(struct arm64_assembler *as, uint32_t label)
{
    as->labels.items[label] = as->words.count;
    as->pairable.op = A_NONE;
}

static void refer(struct arm64_assembler *as, struct arm64_inst inst, uint32_t target)
{
    VEC_PUSH(as->arena, as->references, {inst, as->words.count, target});
    arm64_put(as, inst);
}

void arm64_jump(struct arm64_assembler *as, uint32_t label)
{
    refer(as, (struct arm64_inst){.op = A_B}, label);
}

void arm64_branch(struct arm64_assembler *as, unsigned condition, uint32_t label)
{
    if (!as->is_far) {
        refer(as, (struct arm64_inst){A_B_IF, .j = (int32_t)condition}, label);
        return;
    }
    PUT(as, A_B_IF, .i = 2, .j = (int32_t)condition ^ 1);
    arm64_jump(as, label);
}

uint32_t arm64_add_vector(struct arm64_assembler *as, const uint8_t bytes[VECTOR])
{
    VEC_RESERVE(as->arena, as->constants, as->constants.count + VECTOR);
    memcpy(as->constants.items + as->constants.count, bytes, VECTOR);
    as->constants.count += VECTOR;
    return as->constants.count - VECTOR;
}

/* Far away, each half of the distance is from the adr, which follows both. */
void arm64_load_vector(struct arm64_assembler *as, uint8_t to, uint32_t offset)
{
    if (!as->is_far) {
        refer(as, (struct arm64_inst){A_VLDR_NEAR, .d = to}, offset);
        return;
    }
    refer(as, (struct arm64_inst){A_MOVZ, AS_2S, .d = TEMPORARY_REG}, offset - 2 * WORD);
    refer(as, (struct arm64_inst){A_MOVK, AS_2S, TEMPORARY_REG, .j = 16}, offset - WORD);
    PUT(as, A_ADR, .d = ADDRESS_REG);
    PUT(as, A_VLDR, AS_1Q, to, ADDRESS_REG, TEMPORARY_REG, .j = BY_INDEX);
}

bool arm64_finish(struct arm64_assembler *as, struct native_code *code)
{
    code->text_size = WORD * as->words.count;
    uint32_t constants_at = (uint32_t)round_up(code->text_size, as->constants.count ? VECTOR : WORD);
    code->size = constants_at + as->constants.count;
    if (code->size >= NEAR && !as->is_far)
        return false;
    VEC_FOR_EACH (reference, as->references) {
        struct arm64_inst inst = reference->inst;
        bool is_jump = inst.op == A_B || inst.op == A_B_IF;
        uint32_t target =
            is_jump ? WORD * as->labels.items[reference->target] : constants_at + reference->target;
        int32_t distance = (int32_t)(target - WORD * reference->at);
        inst.i = arm64_form_of(inst.op) == FORM_MOVE_WIDE ? distance >> inst.j & 0xffff : distance / WORD;
        as->words.items[reference->at] = arm64_encode(inst);
    }
    uint8_t *out = arena_alloc(as->arena, code->size + LINE, 1);
    out += -(uintptr_t)out % LINE;
    code->bytes = out;
    for (uint32_t at = 0; at < code->text_size; at++)
        out[at] = (uint8_t)(as->words.items[at / WORD] >> 8 * (at % WORD));
    if (as->constants.count)
        memcpy(out + constants_at, as->constants.items, as->constants.count);
    return true;
}
