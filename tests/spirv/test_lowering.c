/* Lowered arithmetic against ir_eval, on a model of a loose device: its estimates are
 * off by 2 ULP of a float, it does not fuse, and it truncates where it has no rounding mode. */
#include "random/generate.h"
#include "target/spirv/lower.h"
#include "unit.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { CASES = 6000 };

struct operation {
    enum ir_op op;
    ir_type type, source;
    uint64_t imm;
};

struct trial {
    struct arena arena;
    struct operation operation;
    struct spirv_features features;
    uint64_t state;
};

static unsigned fraction_bits(ir_type real)
{
    return real == IR_F64 ? 52 : 23;
}

static double real_of(ir_type type, uint64_t bits)
{
    double real;
    if (type == IR_F32)
        bits = ir_eval(OP_F_TO_F, IR_F64, IR_F32, 0, &bits);
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* Often with long runs of zeros or ones, which is where rounding and carries go wrong. */
static uint64_t random_bits(struct trial *t)
{
    uint64_t any = next_random(&t->state), choice = next_random(&t->state);
    uint64_t run = low_bits(choice >> 8 & 63), other = UINT64_C(1) << (choice >> 16 & 63);
    const uint64_t choices[] = {any,        any,         any & run,    any | run,
                                any & ~run, run ^ other, ~run + other, any % 5 - 2};
    return choices[choice % COUNT_OF(choices)];
}

static uint64_t random_value(struct trial *t, ir_type type)
{
    uint64_t bits = random_bits(t) & low_bits(ir_element_bits(type)), any = next_random(&t->state);
    if (!ir_is_float(type))
        return bits;
    unsigned fraction = fraction_bits(type), width = ir_element_bits(type);
    uint64_t most = low_bits(width - 1 - fraction), near = any >> 8 & 63;
    const uint64_t fields[] = {0,
                               most,
                               near,
                               most - near,
                               any >> 16 & most,
                               most / 2 + near % 4,
                               most / 2 + near,
                               most / 2 - near % 32};
    return any >> 63 << (width - 1) | fields[any % COUNT_OF(fields)] << fraction |
           (bits & low_bits(fraction));
}

static void choose_operands(struct trial *t, uint64_t args[3])
{
    struct operation o = t->operation;
    for (unsigned i = 0; i < 3; i++)
        args[i] = random_value(t, o.source);
    uint64_t choice = next_random(&t->state), nudge = choice / 4 % 3 - 1,
             all = low_bits(ir_element_bits(o.source));
    if (choice % 4)
        return;
    if (o.op == OP_FMA) /* cancellation */
        args[2] = ((ir_eval(OP_FMUL, o.type, o.type, 0, args) ^ (all / 2 + 1)) + nudge) & all;
    else if (o.op == OP_FSQRT) /* nearly exact results */
        args[0] = (ir_eval(OP_FMUL, o.type, o.type, 0, (uint64_t[]){args[0], args[0]}) + nudge) & all;
    else if (o.op == OP_FDIV || o.op == OP_DIV_U || o.op == OP_REM_S)
        args[0] = (ir_eval(o.op == OP_FDIV ? OP_FMUL : OP_MUL, o.type, o.type, 0, args) + nudge) & all;
}

static bool is_specified(struct operation o, const uint64_t args[3])
{
    if (o.op >= OP_DIV_S && o.op <= OP_REM_U)
        return args[1] != 0;
    if (o.op != OP_F_TO_S && o.op != OP_F_TO_U)
        return true;
    double x = real_of(o.source, args[0]),
           limit = ldexp(1, (int)ir_element_bits(o.type) - (o.op == OP_F_TO_S));
    return x < limit && (o.op == OP_F_TO_S ? x >= -limit : x > -1);
}

static uint64_t device_result(struct trial *t, const struct ir_inst *inst, ir_type source,
                              const uint64_t args[3])
{
    assert_true(t->features.has_int64 || (inst->type != IR_I64 && source != IR_I64));
    assert_true(t->features.has_doubles || inst->type != IR_F64);
    assert_true(inst->op != OP_FDIV && inst->op != OP_FSQRT && inst->op != OP_FMA);
    assert_false(inst->op == OP_DIV_U && args[1] == 0);
    uint64_t exact = ir_eval(inst->op, inst->type, source, inst->imm, args);
    if (inst->op == OP_FRCP || inst->op == OP_FRSQRT) {
        uint64_t error = next_random(&t->state) % 5 - 2;
        if (inst->op == OP_FRSQRT && inst->type == IR_F32 && t->operation.op == OP_FRSQRT)
            return exact; /* all of its error is the device's */
        return (exact + (error << (fraction_bits(inst->type) - 23))) & low_bits(ir_element_bits(inst->type));
    }
    if (inst->type != IR_F32 || inst->op == OP_BITCAST || !ir_has_flag(inst, OPF_CONVERTS) ||
        t->features.f32.rounds_to_nearest)
        return exact;
    uint64_t wide = source == IR_F64 ? args[0] : ir_eval(inst->op, IR_F64, source, 0, args);
    return exact - (fabs(real_of(IR_F32, exact)) > fabs(real_of(IR_F64, wide)));
}

/* The function is one block. It loads operand n from address 8n, and stores its result. */
static uint64_t run(struct trial *t, const struct ir_func *fn, uint64_t *values, const uint64_t operands[3])
{
    VEC_FOR_EACH (ref, ir_block_at(fn, 0)->insts) {
        const struct ir_inst *inst = ir_at(fn, *ref);
        const uint64_t args[3] = {values[inst->args[0]], values[inst->args[1]], values[inst->args[2]]};
        uint64_t *value = &values[*ref];
        switch (inst->op) {
        case OP_STORE: return args[2];
        case OP_LOAD: *value = operands[args[0] / 8]; break;
        case OP_CONST: *value = inst->type == WORD_PAIR ? inst->imm << 32 | inst->imm : inst->imm; break;
        case OP_VCONST: *value = inst->lane_bits[0] | inst->lane_bits[1] << 32; break;
        case OP_CONCAT: *value = args[0] | args[1] << 32; break;
        case OP_EXTRACT: *value = (uint32_t)(args[0] >> 32 * inst->imm); break;
        case OP_BITCAST: *value = args[0]; break;
        default: *value = device_result(t, inst, ir_type_of(fn, inst->args[0]), args);
        }
    }
    fail_msg("nothing is stored");
    return 0;
}

static ir_ref access_at(struct ir_builder *b, uint64_t address, ir_type type, ir_ref stored)
{
    uint8_t size = (uint8_t)(ir_element_bits(type) / 8);
    return ir_emit(b,
                   (struct ir_inst){.op = stored ? OP_STORE : OP_LOAD,
                                    .type = stored ? IR_VOID : type,
                                    .args = {ir_const(b, IR_I64, address), IR_NONE, stored},
                                    .access = {.space = IR_SPACE_GLOBAL, .size = size, .alignment = size}});
}

static const struct ir_func *lowered(struct trial *t)
{
    struct operation o = t->operation;
    struct ir_builder b = ir_start(&t->arena, ir_new_kernel(&t->arena, "k"));
    struct ir_inst inst = {.op = o.op, .type = o.type, .imm = o.imm};
    for (unsigned i = 0; i < ir_op_info[o.op].arg_count; i++)
        inst.args[i] = access_at(&b, 8 * (uint64_t)i, o.source, IR_NONE);
    ir_ref result = ir_emit(&b, inst);
    if (o.type == IR_BOOL)
        result = one_if(&b, IR_I32, result);
    access_at(&b, 0, ir_type_of(b.fn, result), result);
    return lower_function(&(struct lowering){.features = t->features}, b.fn);
}

static bool is_right(struct operation o, uint64_t found, uint64_t expected)
{
    if (ir_is_float(o.type) && isnan(real_of(o.type, expected)))
        return isnan(real_of(o.type, found));
    return MAX(found, expected) - MIN(found, expected) <= (o.op == OP_FRCP || o.op == OP_FRSQRT ? 2 : 0);
}

static void run_trial(void *context)
{
    struct trial *t = context;
    struct operation o = t->operation;
    const struct ir_func *fn = lowered(t);
    uint64_t *values = ARENA_ARRAY(&t->arena, uint64_t, fn->insts.count), args[3];
    for (unsigned i = 0; i < CASES; i++) {
        choose_operands(t, args);
        uint64_t found = run(t, fn, values, args), expected = ir_eval(o.op, o.type, o.source, o.imm, args);
        if (is_specified(o, args) && !is_right(o, found, expected))
            fail_msg("%s of 0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64 " is 0x%" PRIx64 ", not 0x%" PRIx64,
                     ir_op_info[o.op].text, args[0], args[1], args[2], found, expected);
    }
}

static void check(enum ir_op op, ir_type type, ir_type source, uint64_t imm)
{
    const struct spirv_features devices[] = {
        {.has_int64 = true, .has_doubles = true, .f32.rounds_to_nearest = true}, {.has_doubles = true}, {0}};
    bool needs_doubles = source == IR_F64 || (type == IR_F64 && op != OP_F_TO_F);
    for (size_t i = 0; i < COUNT_OF(devices) - needs_doubles; i++) {
        struct trial t = {.operation = {op, type, source, imm}, .features = devices[i], .state = i};
        assert_true(arena_try(&t.arena, run_trial, &t));
        arena_free(&t.arena);
    }
}

static void integers_are_exact(void **state)
{
    (void)state;
    for (enum ir_op op = OP_ADD; op <= OP_CTZ; op++) {
        check(op, IR_I32, IR_I32, 0);
        check(op, IR_I64, IR_I64, 0);
    }
    for (enum ir_op op = OP_EQ; op <= OP_LE_U; op++)
        check(op, IR_BOOL, IR_I64, 0);
    check(OP_SEXT, IR_I64, IR_I32, 0);
    check(OP_ZEXT, IR_I64, IR_I32, 0);
}

static void floats_are_rounded_once(void **state)
{
    (void)state;
    static const enum ir_op ops[] = {OP_FDIV, OP_FSQRT, OP_FMA, OP_FMIN, OP_FMAX, OP_FRCP, OP_FRSQRT};
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        check(ops[i], IR_F32, IR_F32, 0);
        check(ops[i], IR_F64, IR_F64, 0);
    }
    for (unsigned rounding = IR_ROUND_NEAR; rounding <= IR_ROUND_ZERO; rounding++)
        check(OP_FROUND, IR_F64, IR_F64, rounding);
}

static void conversions_are_rounded_once(void **state)
{
    (void)state;
    for (unsigned integer = IR_I32; integer <= IR_I64; integer++)
        for (unsigned real = IR_F32; real <= IR_F64; real++) {
            check(OP_S_TO_F, real, integer, 0);
            check(OP_U_TO_F, real, integer, 0);
            check(OP_F_TO_S, integer, real, 0);
            check(OP_F_TO_U, integer, real, 0);
        }
    check(OP_F_TO_F, IR_F32, IR_F64, 0);
    check(OP_F_TO_F, IR_F64, IR_F32, 0);
    check(OP_HALF_TO_F, IR_F32, IR_I32, 0);
    for (unsigned rounding = IR_ROUND_NEAR; rounding <= IR_ROUND_ZERO; rounding++)
        check(OP_F_TO_HALF, IR_I32, IR_F32, rounding);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(integers_are_exact),
                                       cmocka_unit_test(floats_are_rounded_once),
                                       cmocka_unit_test(conversions_are_rounded_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
