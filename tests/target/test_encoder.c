/* Every row of the opcode table, in every operand form, as Zydis decodes it. */
#include "harness.h"
#include "target/x86/encode.h"

#include <Zydis/Zydis.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define X(id, text, ...) [X_##id] = text,
static const char *const names[X_ENCODABLE_COUNT] = {X86_OPCODES(X)};
#undef X

#define CHECK(inst, holds) ((holds) ? (void)0 : mismatch(inst, #holds))

static void mismatch(const struct x86_inst *inst, const char *what)
{
    fail_msg("%s (wide %d, length %d, memory %d): %s", names[inst->op], inst->wide, inst->length,
             inst->has_address, what);
}

static void expected_name(const struct x86_inst *inst, bool is_evex, char name[32])
{
    char words[4][32];
    int count = sscanf(names[inst->op], "%31s %31s %31s %31s", words[0], words[1], words[2], words[3]);
    memcpy(name, words[count == 1 ? 0 : inst->wide + (count == 4 && is_evex ? 2 : 0)], sizeof words[0]);
}

static uint8_t pick_register(struct rig *rig, char kind, bool is_evex)
{
    switch (tolower(kind)) {
    case 'g': return (uint8_t)rig_below(rig, 16);
    case 'k': return (uint8_t)rig_below(rig, 8);
    case 'v':
    case 'x': return (uint8_t)rig_below(rig, is_evex ? 32 : 16);
    default: return 0;
    }
}

static struct x86_address pick_address(struct rig *rig, bool has_vector_index, bool is_evex)
{
    int32_t displacements[] = {0, (int32_t)rig_random(rig),
                               ((int32_t)rig_below(rig, 260) - 130) * (1 << rig_below(rig, 7))};
    struct x86_address address = {
        (uint8_t)rig_below(rig, 16), pick_register(rig, has_vector_index ? 'x' : 'g', is_evex),
        (uint8_t)rig_below(rig, 4), displacements[rig_below(rig, COUNT_OF(displacements))]};
    if (!has_vector_index && (address.index == RSP || rig_below(rig, 2))) {
        address.index = X86_NO_REG;
        address.log2_scale = 0;
    }
    if (!rig_below(rig, 8))
        address.base = address.index == X86_NO_REG ? X86_RIP : X86_NO_REG;
    return address;
}

static struct x86_inst pick_inst(struct rig *rig, unsigned op)
{
    const struct x86_op_info *info = &x86_op_info[op];
    bool is_evex = info->flags & X86_EVEX && (!(info->flags & X86_VEX) || rig_below(rig, 2));
    char rm = info->shape[SHAPE_RM];
    struct x86_inst inst = {(uint16_t)op, .wide = rig_below(rig, 2),
                            .length = (uint8_t)rig_below(rig, is_evex ? 3 : 2)};
    if (info->flags & X86_NOT_128)
        inst.length = MAX(inst.length, X86_256);
    inst.reg = pick_register(rig, info->shape[SHAPE_REG], is_evex);
    inst.vvvv = pick_register(rig, info->shape[SHAPE_VVVV], is_evex);
    inst.has_address = rm == 'm' || rm == 'x' || (islower(rm) && rig_below(rig, 2));
    if (inst.has_address)
        inst.address = pick_address(rig, rm == 'x', is_evex);
    else
        inst.rm = pick_register(rig, rm, is_evex);
    inst.broadcasts = is_evex && inst.has_address && info->tuple == T_FULL && rig_below(rig, 2);
    if (is_evex && info->flags & X86_MERGES) {
        inst.mask = (uint8_t)rig_below(rig, 8);
        inst.zeroes = inst.mask && rig_below(rig, 2);
    }
    if (is_evex && rm == 'x') {
        inst.mask = (uint8_t)(1 + rig_below(rig, 7));
        inst.vvvv = 0;
    }
    char immediate = info->shape[SHAPE_IMMEDIATE];
    inst.immediate = immediate == 'v' ? pick_register(rig, 'v', false) : (int32_t)rig_random(rig);
    if (immediate == 'b' || (immediate == 'z' && rig_below(rig, 2)))
        inst.immediate = (int32_t)sign_extend((uint64_t)inst.immediate, 8);
    return inst;
}

static void check_register(const struct x86_inst *inst, ZydisRegister reg, char kind, unsigned number)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (tolower(kind) == 'k')
        CHECK(inst, reg == ZYDIS_REGISTER_K0 + number);
    else
        CHECK(inst, whole == (tolower(kind) == 'g' ? ZYDIS_REGISTER_RAX : ZYDIS_REGISTER_ZMM0) + number);
}

static void check_address(const struct x86_inst *inst, const ZydisDecodedOperand *operand)
{
    const struct x86_op_info *info = &x86_op_info[inst->op];
    const struct x86_address *address = &inst->address;
    if (address->base < X86_RIP)
        check_register(inst, operand->mem.base, 'g', address->base);
    else
        CHECK(inst,
              operand->mem.base == (address->base == X86_RIP ? ZYDIS_REGISTER_RIP : ZYDIS_REGISTER_NONE));
    if (address->index == X86_NO_REG) {
        CHECK(inst, operand->mem.index == ZYDIS_REGISTER_NONE);
    } else {
        check_register(inst, operand->mem.index, info->shape[SHAPE_RM] == 'x' ? 'v' : 'g', address->index);
        CHECK(inst, operand->mem.scale == 1 << address->log2_scale);
    }
    CHECK(inst, operand->mem.disp.value == address->displacement);
    if (!(info->flags & X86_LEGACY) && info->shape[SHAPE_REG] != 'k' && info->shape[SHAPE_RM] != 'x')
        CHECK(inst, operand->size == 8 * x86_memory_size(inst));
}

/* Returns 1 for each operand that the row's shape names. */
static unsigned check_operand(const struct x86_inst *inst, const ZydisDecodedOperand *operand)
{
    const char *shape = x86_op_info[inst->op].shape;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        CHECK(inst, inst->has_address);
        check_address(inst, operand);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        uint64_t kept = low_bits(shape[SHAPE_IMMEDIATE] == 'b' ? 8 : 32);
        CHECK(inst, (operand->imm.value.u & kept) == ((uint64_t)inst->immediate & kept));
    } else if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK) {
        check_register(inst, operand->reg.value, 'k', inst->mask);
        return 0;
    } else if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG) {
        check_register(inst, operand->reg.value, shape[SHAPE_REG], inst->reg);
    } else if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM) {
        check_register(inst, operand->reg.value, shape[SHAPE_RM], inst->rm);
    } else if (operand->encoding == ZYDIS_OPERAND_ENCODING_NDSNDD) {
        check_register(inst, operand->reg.value, shape[SHAPE_VVVV], inst->vvvv);
    } else {
        check_register(inst, operand->reg.value, shape[SHAPE_IMMEDIATE], (unsigned)inst->immediate);
    }
    return 1;
}

/* False if no such instruction exists, by the table or the manual. */
static bool check_inst(const struct x86_inst *inst)
{
    const struct x86_op_info *info = &x86_op_info[inst->op];
    uint8_t bytes[X86_MAX_INST_SIZE];
    unsigned displacement_at, size = x86_encode(inst, bytes, &displacement_at);
    bool is_evex = bytes[0] == 0x62, is_scattered = info->shape[SHAPE_RM] == 'x';
    char name[32];
    expected_name(inst, is_evex, name);
    if (name[0] == '?' ||
        (is_scattered && (inst->reg == inst->address.index ||
                          (!is_evex && (inst->vvvv == inst->reg || inst->vvvv == inst->address.index)))))
        return false;

    ZydisDisassembledInstruction decoded;
    CHECK(inst, ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, bytes, size, &decoded)));
    assert_string_equal(ZydisMnemonicGetString(decoded.info.mnemonic), name);
    CHECK(inst, decoded.info.length == size);
    CHECK(inst, !inst->has_address || !decoded.info.raw.disp.size ||
                    decoded.info.raw.disp.offset == displacement_at);
    CHECK(inst, !is_evex ||
                    (decoded.info.raw.evex.z == inst->zeroes && decoded.info.raw.evex.b == inst->broadcasts));
    if (!(info->flags & (X86_LEGACY | X86_L128 | X86_L256 | X86_L512)))
        CHECK(inst, decoded.info.avx.vector_length == 128 << inst->length);
    if (info->flags & X86_LEGACY && info->w == W_SIZE)
        CHECK(inst, decoded.info.operand_width == (inst->wide ? 64 : 32));

    unsigned found = 0, named = 0;
    for (unsigned i = 0; i < decoded.info.operand_count_visible; i++)
        found += check_operand(inst, &decoded.operands[i]);
    for (unsigned i = 0; i <= SHAPE_IMMEDIATE; i++)
        named += isalpha(info->shape[i]) && !(i == SHAPE_VVVV && is_scattered && is_evex);
    CHECK(inst, found == named);
    return true;
}

static void every_row_decodes(void **state)
{
    enum { ROUNDS = 600 };
    for (unsigned op = X_NONE + 1; op < X_ENCODABLE_COUNT; op++) {
        unsigned checked = 0;
        for (unsigned round = 0; round < ROUNDS; round++) {
            struct x86_inst inst = pick_inst(*state, op);
            checked += check_inst(&inst);
        }
        assert_true(checked > ROUNDS / 2);
    }
}

static void takes_the_shortest_form(void **state)
{
    static const struct {
        struct x86_inst inst;
        unsigned size;
    } cases[] = {
        {{X_VADD, .length = X86_256, .reg = 9, .vvvv = 10, .rm = 3}, 4},
        {{X_VADD, .length = X86_256, .rm = 11}, 5},
        {{X_VADD, .length = X86_512, .has_address = true, .address = {RAX, X86_NO_REG, 0, 127 * 64}}, 7},
        {{X_VADD, .length = X86_512, .has_address = true, .address = {RAX, X86_NO_REG, 0, 128 * 64}}, 10},
        {{X_ADD_I, .rm = RCX, .immediate = -128}, 3},
    };
    (void)state;
    for (unsigned i = 0; i < COUNT_OF(cases); i++) {
        uint8_t bytes[X86_MAX_INST_SIZE];
        unsigned displacement_at;
        assert_int_equal(x86_encode(&cases[i].inst, bytes, &displacement_at), cases[i].size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {AT_TARGET(every_row_decodes, X86_AVX512),
                                       cmocka_unit_test(takes_the_shortest_form)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
