/* Every pure operation at every type, with its operands in registers, in memory and constant. */
#include "harness.h"

#include <string.h>

enum { STRIDE = 64, COPIES = 4 * STRIDE, RESULT = 8 * STRIDE, ROUNDS = 24 };
enum operand_form { IN_REGISTER, IN_MEMORY, BROADCAST, CONSTANT, FORM_COUNT };

struct operation {
    enum ir_op op;
    ir_type type, source;
    uint64_t imm;
};

static ir_type operand_type(struct operation o, unsigned arg)
{
    return o.op == OP_SELECT && !arg ? ir_vector(IR_BOOL, ir_lanes(o.type)) : o.source;
}

static bool is_specified(struct operation o, unsigned arg, uint64_t bits)
{
    ir_type to = ir_element(o.type), from = ir_element(o.source);
    switch (o.op) {
    case OP_DIV_S:
    case OP_DIV_U:
    case OP_REM_S:
    case OP_REM_U: return !arg || bits;
    case OP_SHL:
    case OP_SHR_S:
    case OP_SHR_U: return !arg || bits < ir_element_bits(to);
    case OP_F_TO_S:
    case OP_F_TO_U: /* out of range, ir_eval gives 0 */
        return ir_eval(o.op, to, from, 0, &bits) || (bits & low_bits(ir_element_bits(from) - 1)) >>
                                                        (from == IR_F32 ? 23 : 52) <
                                                        (from == IR_F32 ? 127U : 1023U);
    default: return true;
    }
}

static uint64_t sample_operand(struct rig *rig, struct operation o, unsigned arg)
{
    for (;;) {
        uint64_t bits = rig_sample(rig, operand_type(o, arg));
        if (is_specified(o, arg, bits))
            return bits;
    }
}

static ir_ref make_operand(struct rig *rig, struct operation o, unsigned arg, enum operand_form form)
{
    ir_type type = operand_type(o, arg);
    if (form == CONSTANT)
        return rig_const(rig, type, sample_operand(rig, o, arg));
    if (form == BROADCAST && ir_is_vector(type)) {
        ir_ref scalar = rig_load(rig, ir_element(type), arg * STRIDE);
        return OP(rig, SPLAT, type, scalar);
    }
    ir_ref value = rig_load(rig, type, arg * STRIDE);
    if (form == IN_REGISTER)
        rig_store(rig, value, COPIES + arg * STRIDE);
    return value;
}

static void fill_operand(struct rig *rig, struct operation o, unsigned arg)
{
    ir_type type = operand_type(o, arg);
    size_t size = ir_element_bits(type) / 8;
    rig_fill(rig, arg * STRIDE, STRIDE, type);
    for (size_t lane = 0; size && lane < ir_lanes(type); lane++) {
        uint64_t bits = sample_operand(rig, o, arg);
        if (arg && ir_has_flag(&(struct ir_inst){.op = o.op}, OPF_COMPARES) && !rig_below(rig, 4))
            memcpy(&bits, rig->memory + lane * size, size);
        memcpy(rig->memory + (size_t)arg * STRIDE + lane * size, &bits, size);
    }
}

static void check_operation(struct rig *rig, struct operation o)
{
    unsigned count = ir_op_info[o.op].arg_count;
    for (unsigned forms = 0; forms < 1U << 2 * count; forms++) {
        rig_begin(rig);
        struct ir_inst inst = {(uint8_t)o.op, o.type, .imm = o.imm};
        for (unsigned arg = 0; arg < count; arg++)
            inst.args[arg] =
                make_operand(rig, o, arg, (enum operand_form)(forms >> 2 * arg & (FORM_COUNT - 1)));
        rig_store(rig, rig_add(rig, inst), RESULT);
        rig_compile(rig);
        for (unsigned round = 0; round < (forms ? 4 : 16 * ROUNDS); round++) {
            for (unsigned arg = 0; arg < count; arg++)
                fill_operand(rig, o, arg);
            rig_compare(rig, o.op == OP_FRCP || o.op == OP_FRSQRT ? 2 : 0);
        }
    }
}

/* At each lane count that fits a register. */
static void check_widths(struct rig *rig, enum ir_op op, ir_type to, ir_type from, uint64_t imm)
{
    unsigned counts[] = {1, rig->lanes / 2, rig->lanes};
    bool is_wide = ir_element_bits(to) == 64 || ir_element_bits(from) == 64;
    for (unsigned i = 0; i < COUNT_OF(counts) - is_wide; i++)
        check_operation(rig,
                        (struct operation){op, ir_vector(to, counts[i]), ir_vector(from, counts[i]), imm});
}

static void integer_arithmetic(void **state)
{
    struct rig *rig = rig_for_running(state);
    for (unsigned type = IR_I32; type <= IR_I64; type++)
        for (enum ir_op op = OP_ADD; op <= OP_CTZ; op++)
            check_widths(rig, op, type, type, 0);
    for (enum ir_op op = OP_AND; op <= OP_XOR; op++)
        check_widths(rig, op, IR_BOOL, IR_BOOL, 0);
    for (unsigned kind = 0; kind < IR_PACKED_COUNT; kind++)
        for (enum ir_op op = kind < IR_PACKED_MUL ? OP_BYTES : OP_SHORTS; op <= OP_SHORTS; op++)
            check_widths(rig, op, IR_I32, IR_I32, kind);
}

static void float_arithmetic(void **state)
{
    struct rig *rig = rig_for_running(state);
    for (unsigned type = IR_F32; type <= IR_F64; type++)
        for (enum ir_op op = OP_FADD; op <= OP_FRSQRT; op++)
            for (unsigned imm = 0; imm <= (op == OP_FROUND ? IR_ROUND_ZERO : 0); imm++)
                check_widths(rig, op, type, type, imm);
}

static void comparisons_and_choices(void **state)
{
    struct rig *rig = rig_for_running(state);
    for (unsigned type = IR_I32; type <= IR_F64; type++) {
        check_widths(rig, OP_SELECT, type, type, 0);
        for (unsigned relations = 0; ir_is_float(type) && relations < 16; relations++)
            check_widths(rig, OP_FCMP, IR_BOOL, type, relations);
        for (enum ir_op op = OP_EQ; !ir_is_float(type) && op <= OP_LE_U; op++)
            check_widths(rig, op, IR_BOOL, type, 0);
    }
}

static void conversions(void **state)
{
    struct rig *rig = rig_for_running(state);
    check_widths(rig, OP_SEXT, IR_I64, IR_I32, 0);
    check_widths(rig, OP_ZEXT, IR_I64, IR_I32, 0);
    check_widths(rig, OP_TRUNC, IR_I32, IR_I64, 0);
    check_widths(rig, OP_HALF_TO_F, IR_F32, IR_I32, 0);
    for (unsigned rounding = 0; rounding <= IR_ROUND_ZERO; rounding++)
        check_widths(rig, OP_F_TO_HALF, IR_I32, IR_F32, rounding);
    for (unsigned real = IR_F32; real <= IR_F64; real++) {
        check_widths(rig, OP_F_TO_F, real == IR_F32 ? IR_F64 : IR_F32, real, 0);
        check_widths(rig, OP_BITCAST, real, ir_integer_like(real), 0);
        check_widths(rig, OP_BITCAST, ir_integer_like(real), real, 0);
        for (unsigned integer = IR_I32; integer <= IR_I64; integer++) {
            check_widths(rig, OP_S_TO_F, real, integer, 0);
            check_widths(rig, OP_U_TO_F, real, integer, 0);
            check_widths(rig, OP_F_TO_S, integer, real, 0);
            check_widths(rig, OP_F_TO_U, integer, real, 0);
        }
    }
}

static void check_permutes(struct rig *rig, ir_type type)
{
    unsigned count = ir_lanes(type);
    for (unsigned pattern = 0; pattern < 24; pattern++) {
        uint64_t picks[IR_MAX_LANES], within[IR_MAX_LANES];
        for (unsigned i = 0; i < count; i++) {
            unsigned zip = i / 2 + i % 2 * count;
            uint64_t known[] = {2 * (uint64_t)i, 2 * i + 1,        zip, zip + count / 2, i,
                                i + count,       i + i % 2 * count};
            picks[i] = pattern < COUNT_OF(known) ? known[pattern] : rig_below(rig, 2 * count);
            within[i] = picks[i] % count;
        }
        rig_begin(rig);
        ir_ref a = rig_load(rig, type, 0), b = rig_load(rig, type, STRIDE);
        ir_ref both = rig_vconst(rig, ir_integer_like(type), picks);
        ir_ref one = rig_vconst(rig, pattern % 2 ? ir_integer_like(type) : ir_vector(IR_I32, count), within);
        if (pattern % 3)
            rig_store(rig, OP(rig, PERMUTE, type, a, one), COPIES);
        rig_store(rig, OP(rig, PERMUTE2, type, a, b, both), RESULT);
        rig_store(rig, OP(rig, PERMUTE, type, pattern % 3 == 1 ? a : b, one), RESULT + STRIDE);
        rig_compile(rig);
        rig_fill(rig, 0, 2 * STRIDE, type);
        rig_compare(rig, 0);
    }
}

static void check_lane_operations(struct rig *rig, ir_type type)
{
    ir_type element = ir_element(type), half = ir_vector(type, rig->lanes / 2);
    check_operation(rig, (struct operation){OP_SPLAT, type, element, 0});
    if (ir_lanes(type) == rig->lanes) {
        check_operation(rig, (struct operation){OP_HALF, half, type, 0});
        check_operation(rig, (struct operation){OP_HALF, half, type, 1});
        check_operation(rig, (struct operation){OP_CONCAT, type, half, 0});
    }
    if (element == IR_BOOL) {
        check_operation(rig, (struct operation){OP_ANY, IR_BOOL, type, 0});
        check_operation(rig, (struct operation){OP_ALL, IR_BOOL, type, 0});
        return;
    }
    for (unsigned lane = 0; lane < ir_lanes(type); lane++)
        check_operation(rig, (struct operation){OP_EXTRACT, element, type, lane});
    check_permutes(rig, type);
}

static void lane_operations(void **state)
{
    struct rig *rig = rig_for_running(state);
    for (unsigned element = IR_BOOL; element <= IR_F64; element++) {
        check_lane_operations(rig, ir_vector(element, rig->lanes / 2));
        if (ir_element_bits(element) < 64)
            check_lane_operations(rig, ir_vector(element, rig->lanes));
    }
}

static void division_by_zero_does_not_trap(void **state)
{
    struct rig *rig = rig_for_running(state);
    rig_begin(rig);
    for (unsigned type = IR_I32; type <= IR_I64; type++) {
        for (enum ir_op op = OP_DIV_S; op <= OP_REM_U; op++) {
            ir_ref zero = rig_load(rig, type, 0), one = rig_const(rig, type, 1);
            ir_ref result = rig_add(rig, (struct ir_inst){(uint8_t)op, type, .args = {one, zero}});
            rig_store(rig, result, COPIES);
        }
    }
    rig_store(rig, rig_const(rig, IR_I32, 7), RESULT);
    rig_compile(rig);
    rig_run(rig);
    assert_int_equal(rig->memory[RESULT], 7);
}

static void reciprocals_agree_at_every_width(void **state)
{
    struct rig *rig = rig_for_running(state);
    for (enum ir_op op = OP_FRCP; op <= OP_FRSQRT; op++) {
        rig_begin(rig);
        ir_type type = ir_vector(IR_F32, rig->lanes);
        rig_store(rig, rig_add(rig, (struct ir_inst){(uint8_t)op, type, .args = {rig_load(rig, type, 0)}}),
                  RESULT);
        for (unsigned at = 0; at < 4 * rig->lanes; at += 4)
            rig_store(
                rig, rig_add(rig, (struct ir_inst){(uint8_t)op, IR_F32, .args = {rig_load(rig, IR_F32, at)}}),
                COPIES + at);
        rig_compile(rig);
        for (unsigned round = 0; round < 2000; round++) {
            rig_fill(rig, 0, STRIDE, IR_F32);
            rig_compare(rig, 2);
            assert_memory_equal(rig->memory + RESULT, rig->memory + COPIES, (size_t)4 * rig->lanes);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AT_EACH_LEVEL(integer_arithmetic),
        AT_EACH_LEVEL(float_arithmetic),
        AT_EACH_LEVEL(comparisons_and_choices),
        AT_EACH_LEVEL(conversions),
        AT_EACH_LEVEL(lane_operations),
        AT_EACH_LEVEL(division_by_zero_does_not_trap),
        AT_EACH_LEVEL(reciprocals_agree_at_every_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
