/* Moving values between lanes, and between vectors and scalars. */
#include "target/arm64/select.h"

#include <assert.h>

enum { WORDS = 4, NOWHERE = 0xff /* a byte's number that tbx leaves alone */ };

mach_value arm64_to_vector(struct selector *s, ir_type type, mach_value scalar)
{
    return arm64_unary(s, is_wide(type) ? A_FMOV_D : A_FMOV_S, ANY_VECTOR, scalar);
}

mach_value arm64_from_lane(struct selector *s, ir_type type, mach_value vector, unsigned lane)
{
    return EMIT(s, is_wide(type) ? A_UMOV_X : A_UMOV_W, is_wide(type) ? IR_I64 : IR_I32, .n = vector,
                .i = (int32_t)lane);
}

static mach_value select_splat(struct selector *s, const struct ir_inst *inst)
{
    ir_ref scalar = inst->args[0];
    const struct ir_inst *source = inst_of(s, scalar);
    if (is_movable_load(s, scalar))
        return arm64_load_as(s, inst->type, scalar);
    if (source->op == OP_EXTRACT)
        return EMIT(s, A_VDUP, inst->type, .n = native_value(s, source->args[0]), .i = (int32_t)source->imm);
    return arm64_unary(s, ir_is_float(inst->type) ? A_VDUP : A_VDUP_GPR, inst->type, native_value(s, scalar));
}

static mach_value select_concat(struct selector *s, const struct ir_inst *inst)
{
    const struct ir_inst *low = inst_of(s, inst->args[0]), *high = inst_of(s, inst->args[1]);
    bool narrows = low->op == OP_TRUNC && high->op == OP_TRUNC;
    mach_value n = native_value(s, narrows ? low->args[0] : inst->args[0]);
    return EMIT(s, narrows ? A_VUZP1 : A_VZIP1, inst->type, narrows ? AS_4S : AS_2D, .n = n,
                .m = native_value(s, narrows ? high->args[0] : inst->args[1]));
}

/* A fixed permutation, as the 32-bit word of a then b that each word of the result takes. */
struct picks {
    uint8_t words[WORDS];
    unsigned count;
    mach_value sources[2];
};

/* Is it this pattern, with some source for each of its halves? Those are left in `request`. */
static bool fits(const struct picks *picks, const uint8_t pattern[WORDS], struct request *request)
{
    mach_value operands[2] = {0};
    for (unsigned i = 0; i < picks->count; i++) {
        mach_value source = picks->sources[picks->words[i] / WORDS], *operand = &operands[pattern[i] / WORDS];
        if (picks->words[i] % WORDS != pattern[i] % WORDS || (*operand && *operand != source))
            return false;
        *operand = source;
    }
    request->n = operands[0] ? operands[0] : operands[1];
    request->m = request->op == A_VDUP ? 0 : operands[1] ? operands[1] : operands[0];
    return true;
}

static mach_value look_up(struct selector *s, const struct picks *picks)
{
    mach_value result = 0;
    for (unsigned side = 0; side < 2; side++) {
        uint64_t bytes[WORDS];
        bool is_used = false;
        for (unsigned i = 0; i < WORDS; i++) {
            bool is_here = i < picks->count && picks->words[i] / WORDS == side;
            bytes[i] =
                is_here ? 0x03020100U + 0x04040404U * (picks->words[i] % WORDS) : 0x01010101U * NOWHERE;
            is_used |= is_here;
        }
        if (is_used)
            result = EMIT(s, result ? A_VTBX : A_VTBL, ANY_VECTOR, .d = result, .n = picks->sources[side],
                          .m = native_lanes(s, ANY_VECTOR, bytes));
    }
    return result;
}

static mach_value permute_fixed(struct selector *s, const struct picks *picks)
{
    static const struct {
        uint8_t words[WORDS];
        uint16_t op;
        uint8_t as, immediate;
    } patterns[] = {
        {{0, 4, 1, 5}, A_VZIP1, AS_4S, 0},  {{2, 6, 3, 7}, A_VZIP2, AS_4S, 0},
        {{0, 2, 4, 6}, A_VUZP1, AS_4S, 0},  {{1, 3, 5, 7}, A_VUZP2, AS_4S, 0},
        {{0, 4, 2, 6}, A_VTRN1, AS_4S, 0},  {{1, 5, 3, 7}, A_VTRN2, AS_4S, 0},
        {{0, 1, 4, 5}, A_VZIP1, AS_2D, 0},  {{2, 3, 6, 7}, A_VZIP2, AS_2D, 0},
        {{1, 2, 3, 4}, A_VEXT, AS_16B, 4},  {{2, 3, 4, 5}, A_VEXT, AS_16B, 8},
        {{3, 4, 5, 6}, A_VEXT, AS_16B, 12}, {{0, 0, 0, 0}, A_VDUP, AS_4S, 0},
        {{1, 1, 1, 1}, A_VDUP, AS_4S, 1},   {{2, 2, 2, 2}, A_VDUP, AS_4S, 2},
        {{3, 3, 3, 3}, A_VDUP, AS_4S, 3},
    };
    for (unsigned i = 0; i < COUNT_OF(patterns); i++) {
        struct request request = {patterns[i].op, ANY_VECTOR, patterns[i].as, .i = patterns[i].immediate};
        if (fits(picks, patterns[i].words, &request))
            return arm64_request(s, &request);
    }
    return look_up(s, picks);
}

static mach_value permute_by(struct selector *s, ir_type type, mach_value source, ir_ref given)
{
    mach_value lanes = native_value(s, given);
    uint64_t size = ir_element_bits(type) / 8, first_bytes[WORDS];
    bool is_given_wide = is_wide(ir_type_of(s->fn, given));
    if (is_wide(type))
        lanes = arm64_binary(s, is_given_wide ? A_VTRN1 : A_VZIP1, ANY_VECTOR, lanes, lanes);
    else if (is_given_wide)
        lanes = arm64_unary(s, A_VXTN, type, lanes);
    for (uint64_t i = 0; i < WORDS; i++)
        first_bytes[i] = 0x03020100 + 0x01010101 * (4 * i % size);
    mach_value start = native_lanes(s, ANY_VECTOR, first_bytes);
    mach_value bytes = EMIT(s, A_VMLA, ANY_VECTOR, .d = start, .n = lanes,
                            .m = native_splat(s, ANY_VECTOR, 0x01010101 * size));
    return arm64_binary(s, A_VTBL, ANY_VECTOR, source, bytes);
}

static mach_value select_permute(struct selector *s, const struct ir_inst *inst)
{
    bool has_two = inst->op == OP_PERMUTE2;
    const struct ir_inst *given = inst_of(s, inst->args[1 + has_two]);
    unsigned lanes = ir_lanes(inst->type), per_lane = ir_element_bits(inst->type) / 32;
    struct picks picks = {.count = lanes * per_lane, .sources = {native_value(s, inst->args[0])}};
    if (given->op != OP_CONST && given->op != OP_VCONST)
        return permute_by(s, inst->type, picks.sources[0], inst->args[1]);
    picks.sources[1] = native_value(s, inst->args[has_two]);
    for (unsigned i = 0; i < picks.count; i++) {
        uint64_t lane = given->op == OP_CONST ? given->imm : given->lane_bits[i / per_lane];
        picks.words[i] = (uint8_t)((lane & lanes ? WORDS : 0) + lane % lanes * per_lane + i % per_lane);
    }
    return permute_fixed(s, &picks);
}

mach_value arm64_select_lanes(struct selector *s, const struct ir_inst *inst)
{
    switch (inst->op) {
    case OP_SPLAT: return select_splat(s, inst);
    case OP_CONCAT: return select_concat(s, inst);
    case OP_HALF: return EMIT(s, A_VDUP, inst->type, AS_2D, .n = native_value(s, inst->args[0]), .i = 1);
    case OP_EXTRACT:
        if (ir_is_float(inst->type))
            return EMIT(s, A_VDUP, inst->type, .n = native_value(s, inst->args[0]), .i = (int32_t)inst->imm);
        return arm64_from_lane(s, inst->type, native_value(s, inst->args[0]), (unsigned)inst->imm);
    default: assert(inst->op == OP_PERMUTE || inst->op == OP_PERMUTE2); return select_permute(s, inst);
    }
}
