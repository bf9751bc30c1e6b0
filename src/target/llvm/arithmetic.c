/* The pure operations that work lane by lane, as ir/eval.c defines them. */
#include "target/llvm/writer.h"

#include <assert.h>

enum form {
    SPECIAL,
    BINARY,
    SHIFT,
    COMPARISON,
    CAST,
    PARTIAL_CAST, /* poison out of range */
    INTRINSIC,
    TOTAL_INTRINSIC, /* with a last argument that says that no input is poison */
};

static const struct spelling {
    enum form form;
    const char *word;
} spellings[OP_COUNT] = {
    [OP_ADD] = {BINARY, "add"},
    [OP_SUB] = {BINARY, "sub"},
    [OP_MUL] = {BINARY, "mul"},
    [OP_AND] = {BINARY, "and"},
    [OP_OR] = {BINARY, "or"},
    [OP_XOR] = {BINARY, "xor"},
    [OP_FADD] = {BINARY, "fadd"},
    [OP_FSUB] = {BINARY, "fsub"},
    [OP_FMUL] = {BINARY, "fmul"},
    [OP_FDIV] = {BINARY, "fdiv"},
    [OP_SHL] = {SHIFT, "shl"},
    [OP_SHR_S] = {SHIFT, "ashr"},
    [OP_SHR_U] = {SHIFT, "lshr"},
    [OP_EQ] = {COMPARISON, "icmp eq"},
    [OP_NE] = {COMPARISON, "icmp ne"},
    [OP_LT_S] = {COMPARISON, "icmp slt"},
    [OP_LT_U] = {COMPARISON, "icmp ult"},
    [OP_LE_S] = {COMPARISON, "icmp sle"},
    [OP_LE_U] = {COMPARISON, "icmp ule"},
    [OP_SEXT] = {CAST, "sext"},
    [OP_ZEXT] = {CAST, "zext"},
    [OP_TRUNC] = {CAST, "trunc"},
    [OP_BITCAST] = {CAST, "bitcast"},
    [OP_S_TO_F] = {CAST, "sitofp"},
    [OP_U_TO_F] = {CAST, "uitofp"},
    [OP_F_TO_S] = {PARTIAL_CAST, "fptosi"},
    [OP_F_TO_U] = {PARTIAL_CAST, "fptoui"},
    [OP_MIN_S] = {INTRINSIC, "smin"},
    [OP_MIN_U] = {INTRINSIC, "umin"},
    [OP_MAX_S] = {INTRINSIC, "smax"},
    [OP_MAX_U] = {INTRINSIC, "umax"},
    [OP_POPCOUNT] = {INTRINSIC, "ctpop"},
    [OP_FMA] = {INTRINSIC, "fma"},
    [OP_FABS] = {INTRINSIC, "fabs"},
    [OP_FSQRT] = {INTRINSIC, "sqrt"},
    [OP_ABS] = {TOTAL_INTRINSIC, "abs"},
    [OP_CLZ] = {TOTAL_INTRINSIC, "ctlz"},
    [OP_CTZ] = {TOTAL_INTRINSIC, "cttz"},
};

/* By the set of ir_relation. */
static const char *const float_tests[16] = {
    "fcmp false", "fcmp olt", "fcmp oeq", "fcmp ole", "fcmp ogt", "fcmp one", "fcmp oge", "fcmp ord",
    "fcmp uno",   "fcmp ult", "fcmp ueq", "fcmp ule", "fcmp ugt", "fcmp une", "fcmp uge", "fcmp true",
};

static struct llvm_value unary(struct llvm_writer *w, const char *stem, struct llvm_value a)
{
    return LLVM_CALL(w, a.type, llvm_intrinsic(w, stem, a.type), a);
}

static const char *integer_type(struct llvm_writer *w, unsigned bits, unsigned lanes)
{
    return llvm_vector_type(w, arena_printf(w->arena, "i%u", bits), lanes);
}

static struct llvm_value high_product(struct llvm_writer *w, struct llvm_value a, struct llvm_value b,
                                      unsigned bits, unsigned lanes, bool is_signed)
{
    const char *wide = integer_type(w, 2 * bits, lanes), *extend = is_signed ? "sext" : "zext";
    struct llvm_value wide_a = llvm_cast(w, extend, a, wide), wide_b = llvm_cast(w, extend, b, wide);
    const char *count = lanes == 1 ? arena_printf(w->arena, "%u", bits)
                                   : arena_printf(w->arena, "splat (i%u %u)", 2 * bits, bits);
    struct llvm_value product = llvm_binary(w, "mul", wide_a, wide_b);
    return llvm_cast(w, "trunc", llvm_binary(w, "lshr", product, llvm_value(w, wide, count)), a.type);
}

/* Divides by 1 in place of 0, and of -1 if signed. */
static struct llvm_value divide(struct llvm_writer *w, const struct ir_inst *inst)
{
    struct llvm_value a = llvm_arg(w, inst, 0), b = llvm_arg(w, inst, 1),
                      one = llvm_constant(w, inst->type, 1);
    if (inst->op == OP_DIV_U || inst->op == OP_REM_U)
        return llvm_binary(w, inst->op == OP_DIV_U ? "udiv" : "urem", a,
                           LLVM_CALL(w, b.type, llvm_intrinsic(w, "umax", b.type), b, one));

    struct llvm_value is_unsafe = llvm_compare(w, "icmp ule", llvm_binary(w, "add", b, one), one);
    struct llvm_value divisor = llvm_select(w, is_unsafe, one, b);
    if (inst->op == OP_REM_S)
        return llvm_binary(w, "srem", a, divisor);
    struct llvm_value negated = llvm_binary(w, "sub", llvm_constant(w, inst->type, 0), a);
    return llvm_select(w, is_unsafe, negated, llvm_binary(w, "sdiv", a, divisor));
}

static struct llvm_value packed(struct llvm_writer *w, const struct ir_inst *inst)
{
    static const struct spelling kinds[IR_PACKED_COUNT] = {
        [IR_PACKED_ADD] = {BINARY, "add"},
        [IR_PACKED_SUB] = {BINARY, "sub"},
        [IR_PACKED_MUL] = {BINARY, "mul"},
        [IR_PACKED_ADD_SAT_S] = {INTRINSIC, "sadd.sat"},
        [IR_PACKED_ADD_SAT_U] = {INTRINSIC, "uadd.sat"},
        [IR_PACKED_SUB_SAT_S] = {INTRINSIC, "ssub.sat"},
        [IR_PACKED_SUB_SAT_U] = {INTRINSIC, "usub.sat"},
        [IR_PACKED_MIN_S] = {INTRINSIC, "smin"},
        [IR_PACKED_MIN_U] = {INTRINSIC, "umin"},
        [IR_PACKED_MAX_S] = {INTRINSIC, "smax"},
        [IR_PACKED_MAX_U] = {INTRINSIC, "umax"},
    };
    unsigned bits = inst->op == OP_BYTES ? 8 : 16, lanes = ir_lanes(inst->type) * 32 / bits;
    const char *type = integer_type(w, bits, lanes);
    struct llvm_value a = llvm_cast(w, "bitcast", llvm_arg(w, inst, 0), type);
    struct llvm_value b = llvm_cast(w, "bitcast", llvm_arg(w, inst, 1), type), result;
    struct spelling kind = kinds[inst->imm];
    if (kind.form == BINARY)
        result = llvm_binary(w, kind.word, a, b);
    else if (kind.form == INTRINSIC)
        result = LLVM_CALL(w, type, llvm_intrinsic(w, kind.word, type), a, b);
    else
        result = high_product(w, a, b, bits, lanes, inst->imm == IR_PACKED_MULHI_S);
    return llvm_cast(w, "bitcast", result, llvm_type(w, inst->type));
}

/* LLVM's minnum and maxnum leave open which zero, or which NaN, they give. */
static struct llvm_value extreme(struct llvm_writer *w, const char *test, struct llvm_value a,
                                 struct llvm_value b)
{
    struct llvm_value wins = llvm_compare(w, test, a, b), is_alone = llvm_compare(w, "fcmp uno", b, b);
    return llvm_select(w, llvm_binary(w, "or", wins, is_alone), a, b);
}

static struct llvm_value from_half(struct llvm_writer *w, const struct ir_inst *inst)
{
    unsigned lanes = ir_lanes(inst->type);
    struct llvm_value bits = llvm_cast(w, "trunc", llvm_arg(w, inst, 0), integer_type(w, 16, lanes));
    struct llvm_value half = llvm_cast(w, "bitcast", bits, llvm_vector_type(w, "half", lanes));
    return llvm_cast(w, "fpext", half, llvm_type(w, inst->type));
}

/* Rounds to nearest, then steps to the neighbour if that went the wrong way. */
static struct llvm_value to_half(struct llvm_writer *w, const struct ir_inst *inst)
{
    unsigned lanes = ir_lanes(inst->type);
    struct llvm_value x = llvm_arg(w, inst, 0);
    struct llvm_value half = llvm_cast(w, "fptrunc", x, llvm_vector_type(w, "half", lanes));
    struct llvm_value bits = llvm_cast(w, "bitcast", half, integer_type(w, 16, lanes));
    bits = llvm_cast(w, "zext", bits, llvm_type(w, inst->type));
    if (inst->imm == IR_ROUND_NEAR)
        return bits;

    struct llvm_value rounded = llvm_cast(w, "fpext", half, x.type), size = unary(w, "fabs", x);
    struct llvm_value grew = llvm_compare(w, "fcmp ogt", unary(w, "fabs", rounded), size);
    struct llvm_value is_wrong = grew;
    if (inst->imm != IR_ROUND_ZERO)
        is_wrong = llvm_compare(w, inst->imm == IR_ROUND_UP ? "fcmp olt" : "fcmp ogt", rounded, x);
    struct llvm_value step =
        llvm_select(w, grew, llvm_constant(w, inst->type, UINT32_MAX), llvm_constant(w, inst->type, 1));
    return llvm_select(w, is_wrong, llvm_binary(w, "add", bits, step), bits);
}

static struct llvm_value reciprocal(struct llvm_writer *w, ir_type type, struct llvm_value a)
{
    uint64_t one = ir_element(type) == IR_F32 ? 0x3f800000 : UINT64_C(0x3ff) << 52;
    return llvm_binary(w, "fdiv", llvm_constant(w, type, one), a);
}

static struct llvm_value write_special(struct llvm_writer *w, const struct ir_inst *inst)
{
    static const char *const roundings[] = {[IR_ROUND_NEAR] = "rint",
                                            [IR_ROUND_DOWN] = "floor",
                                            [IR_ROUND_UP] = "ceil",
                                            [IR_ROUND_ZERO] = "trunc"};
    struct llvm_value a = llvm_arg(w, inst, 0), b = llvm_arg(w, inst, 1);
    const char *type = llvm_type(w, inst->type);
    unsigned bits = ir_element_bits(inst->type);
    switch (inst->op) {
    case OP_UNDEF: return llvm_freeze(w, llvm_value(w, type, "poison"));
    case OP_CONST: return llvm_constant(w, inst->type, inst->imm);
    case OP_MULHI_S:
    case OP_MULHI_U: return high_product(w, a, b, bits, ir_lanes(inst->type), inst->op == OP_MULHI_S);
    case OP_DIV_S:
    case OP_DIV_U:
    case OP_REM_S:
    case OP_REM_U: return divide(w, inst);
    case OP_BYTES:
    case OP_SHORTS: return packed(w, inst);
    case OP_FMIN: return extreme(w, "fcmp olt", a, b);
    case OP_FMAX: return extreme(w, "fcmp ogt", a, b);
    case OP_FNEG: return llvm_emit(w, type, "fneg %s", a.typed);
    case OP_FROUND: return unary(w, roundings[inst->imm], a);
    case OP_FRCP: return reciprocal(w, inst->type, a);
    case OP_FRSQRT: return reciprocal(w, inst->type, unary(w, "sqrt", a));
    case OP_FCMP: return llvm_compare(w, float_tests[inst->imm], a, b);
    case OP_SELECT: return llvm_select(w, a, b, llvm_arg(w, inst, 2));
    case OP_F_TO_F: return llvm_cast(w, bits == 64 ? "fpext" : "fptrunc", a, type);
    case OP_HALF_TO_F: return from_half(w, inst);
    default: assert(inst->op == OP_F_TO_HALF); return to_half(w, inst);
    }
}

static struct llvm_value shift(struct llvm_writer *w, const struct ir_inst *inst, const char *opcode)
{
    const struct ir_inst *count = ir_at(w->fn, inst->args[1]);
    struct llvm_value result = llvm_binary(w, opcode, llvm_arg(w, inst, 0), llvm_arg(w, inst, 1));
    return count->op == OP_CONST && count->imm < ir_element_bits(inst->type) ? result
                                                                             : llvm_freeze(w, result);
}

struct llvm_value llvm_write_arithmetic(struct llvm_writer *w, const struct ir_inst *inst)
{
    const struct llvm_value args[] = {llvm_arg(w, inst, 0), llvm_arg(w, inst, 1), llvm_arg(w, inst, 2)};
    const char *word = spellings[inst->op].word, *type = llvm_type(w, inst->type);
    switch (spellings[inst->op].form) {
    case BINARY: return llvm_binary(w, word, args[0], args[1]);
    case SHIFT: return shift(w, inst, word);
    case COMPARISON: return llvm_compare(w, word, args[0], args[1]);
    case CAST: return llvm_cast(w, word, args[0], type);
    case PARTIAL_CAST: return llvm_freeze(w, llvm_cast(w, word, args[0], type));
    case INTRINSIC:
        return llvm_call(w, type, llvm_intrinsic(w, word, type), ir_op_info[inst->op].arg_count, args);
    case TOTAL_INTRINSIC:
        return LLVM_CALL(w, type, llvm_intrinsic(w, word, type), args[0], llvm_constant(w, IR_BOOL, false));
    default: return write_special(w, inst);
    }
}
