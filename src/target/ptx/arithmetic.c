/* The pure operations. Every float operation names its rounding, which also forbids the driver to fuse it. */
#include "target/ptx/writer.h"

#include <assert.h>

struct form {
    const char *name;
    char kind; /* of its integer operands, as for ptx_type */
};

static const struct form forms[OP_COUNT] = {
    [OP_ADD] = {"add", 's'},         [OP_SUB] = {"sub", 's'},
    [OP_MUL] = {"mul.lo", 's'},      [OP_MULHI_S] = {"mul.hi", 's'},
    [OP_MULHI_U] = {"mul.hi", 'u'},  [OP_DIV_S] = {"div", 's'},
    [OP_DIV_U] = {"div", 'u'},       [OP_REM_S] = {"rem", 's'},
    [OP_REM_U] = {"rem", 'u'},       [OP_MIN_S] = {"min", 's'},
    [OP_MIN_U] = {"min", 'u'},       [OP_MAX_S] = {"max", 's'},
    [OP_MAX_U] = {"max", 'u'},       [OP_AND] = {"and", 'b'},
    [OP_OR] = {"or", 'b'},           [OP_XOR] = {"xor", 'b'},
    [OP_SHL] = {"shl", 'b'},         [OP_SHR_S] = {"shr", 's'},
    [OP_SHR_U] = {"shr", 'u'},       [OP_ABS] = {"abs", 's'},
    [OP_FADD] = {"add.rn", 'f'},     [OP_FSUB] = {"sub.rn", 'f'},
    [OP_FMUL] = {"mul.rn", 'f'},     [OP_FDIV] = {"div.rn", 'f'},
    [OP_FMA] = {"fma.rn", 'f'},      [OP_FMIN] = {"min", 'f'},
    [OP_FMAX] = {"max", 'f'},        [OP_FNEG] = {"neg", 'f'},
    [OP_FABS] = {"abs", 'f'},        [OP_FSQRT] = {"sqrt.rn", 'f'},
    [OP_FRCP] = {"rcp.approx", 'f'}, [OP_FRSQRT] = {"rsqrt.approx", 'f'},
    [OP_EQ] = {"setp.eq", 's'},      [OP_NE] = {"setp.ne", 's'},
    [OP_LT_S] = {"setp.lt", 's'},    [OP_LT_U] = {"setp.lt", 'u'},
    [OP_LE_S] = {"setp.le", 's'},    [OP_LE_U] = {"setp.le", 'u'},
    [OP_BITCAST] = {"mov", 'b'},
};

static const char *const roundings[] = {
    [IR_ROUND_NEAR] = "rn", [IR_ROUND_DOWN] = "rm", [IR_ROUND_UP] = "rp", [IR_ROUND_ZERO] = "rz"};

/* Is its result a NaN of the hardware's choosing whenever an operand is one? */
static bool makes_nans(enum ir_op op)
{
    bool moves_bits = op == OP_FMIN || op == OP_FMAX || op == OP_FNEG || op == OP_FABS;
    return (forms[op].kind == 'f' && !moves_bits) || op == OP_FROUND || op == OP_F_TO_F ||
           op == OP_F_TO_HALF || op == OP_HALF_TO_F;
}

void ptx_plan_arithmetic(struct ptx_writer *w)
{
    VEC_FOR_EACH (block, w->fn->blocks) {
        VEC_FOR_EACH (phi, block->phis)
            for (unsigned i = 0; i < block->preds.count; i++)
                w->values[ir_at(w->fn, *phi)->inputs[i]].shows_its_bits = true;
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(w->fn, *ref);
            bool hides = inst->op == OP_FCMP || (makes_nans(inst->op) && !w->options->is_exact_about_nans);
            for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
                w->values[inst->args[i]].shows_its_bits |= !hides;
        }
    }
}

static void write_form(struct ptx_writer *w, ir_ref ref, struct form form)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    assert(form.name);
    text_printf(w->out, "\t%s.%s %s", form.name, ptx_type(ir_type_of(w->fn, inst->args[0]), form.kind),
                OPERAND(ref));
    for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
        text_printf(w->out, ", %s", OPERAND(inst->args[i]));
    text_puts(w->out, ";\n");
}

/* ---- Integers ---- */

/* An index times an element's size, which then takes one instruction together with the base. */
static bool write_wide_product(struct ptx_writer *w, ir_ref ref, const struct ir_inst *inst)
{
    const struct ir_inst *index = ir_at(w->fn, inst->args[0]), *scale = ir_at(w->fn, inst->args[1]);
    uint64_t factor = inst->op == OP_MUL ? scale->imm : UINT64_C(1) << MIN(scale->imm, 32);
    if ((index->op != OP_SEXT && index->op != OP_ZEXT) || scale->op != OP_CONST || factor > INT32_MAX)
        return false;
    ptx_line(w, "mul.wide.%s %s, %s, %u", index->op == OP_SEXT ? "s32" : "u32", OPERAND(ref),
             OPERAND(index->args[0]), (unsigned)factor);
    return true;
}

static void write_shift(struct ptx_writer *w, ir_ref ref, const struct ir_inst *inst)
{
    const struct ir_inst *count = ir_at(w->fn, inst->args[1]);
    struct ptx_word narrow = ptx_operand(w, inst->args[1]);
    if (count->op == OP_CONST) {
        narrow = ptx_word("%u", (unsigned)count->imm % ir_element_bits(inst->type));
    } else if (inst->type == IR_I64) {
        ptx_line(w, "cvt.u32.u64 %%t0, %s", narrow.text);
        narrow = ptx_word("%%t0");
    }
    ptx_line(w, "%s.%s %s, %s, %s", forms[inst->op].name, ptx_type(inst->type, forms[inst->op].kind),
             OPERAND(ref), OPERAND(inst->args[0]), narrow.text);
}

/* PTX does not say what the least integer divided by -1 is. */
static void write_signed_division(struct ptx_writer *w, ir_ref ref, const struct ir_inst *inst)
{
    const char *type = ptx_type(inst->type, 's');
    write_form(w, ref, forms[inst->op]);
    ptx_line(w, "setp.eq.%s %%q, %s, -1", type, OPERAND(inst->args[1]));
    if (inst->op == OP_DIV_S)
        ptx_line(w, "@%%q sub.%s %s, 0, %s", type, OPERAND(ref), OPERAND(inst->args[0]));
    else
        ptx_line(w, "@%%q mov.%s %s, 0", type, OPERAND(ref));
}

static void write_bit_count(struct ptx_writer *w, ir_ref ref, const struct ir_inst *inst)
{
    const char *type = ptx_type(inst->type, 'b');
    struct ptx_word source = ptx_operand(w, inst->args[0]);
    if (inst->op == OP_CTZ) {
        struct ptx_word reversed = ptx_word(inst->type == IR_I64 ? "%%x0" : "%%t0");
        ptx_line(w, "brev.%s %s, %s", type, reversed.text, source.text);
        source = reversed;
    }
    ptx_line(w, "%s.%s %%t0, %s", inst->op == OP_POPCOUNT ? "popc" : "clz", type, source.text);
    ptx_line(w, "%s %s, %%t0", inst->type == IR_I64 ? "cvt.u64.u32" : "mov.b32", OPERAND(ref));
}

/* ---- Floats ---- */

static void write_comparison(struct ptx_writer *w, ir_ref ref, unsigned relations)
{
    static const char *const names[] = {NULL,  "lt",  "eq",  "le",  "gt",  "ne",  "ge",  "num",
                                        "nan", "ltu", "equ", "leu", "gtu", "neu", "geu", NULL};
    if (names[relations])
        write_form(w, ref, (struct form){ptx_word("setp.%s", names[relations]).text, 'f'});
    else
        ptx_line(w, "mov.pred %s, %d", OPERAND(ref), relations != 0);
}

static void write_extreme(struct ptx_writer *w, ir_ref ref, const struct ir_inst *inst)
{
    const char *type = ptx_type(inst->type, 'f');
    ir_ref a = inst->args[0], b = inst->args[1];
    ptx_line(w, "setp.nan.%s %%q, %s, %s", type, OPERAND(b), OPERAND(b));
    ptx_line(w, "setp.%s.or.%s %%q, %s, %s, %%q", inst->op == OP_FMIN ? "lt" : "gt", type, OPERAND(a),
             OPERAND(b));
    ptx_line(w, "selp.%s %s, %s, %s, %%q", type, OPERAND(ref), OPERAND(a), OPERAND(b));
}

/* neg and abs cost nothing as part of the next instruction, but may give any NaN for a NaN. */
static void write_sign_change(struct ptx_writer *w, ir_ref ref, const struct ir_inst *inst)
{
    unsigned bits = ir_element_bits(inst->type);
    ptx_line(w, "mov.%s %s, %s", ptx_type(inst->type, 'f'), OPERAND(ref), OPERAND(inst->args[0]));
    ptx_line(w, "%s.b%u %s, %s, 0x%llx", inst->op == OP_FNEG ? "xor" : "and", bits, OPERAND(ref),
             OPERAND(ref), (1ULL << (bits - 1)) - (inst->op == OP_FABS));
}

/* Makes the result a quiet NaN with the payload of `source`, if that is a NaN. */
static void keep_payload(struct ptx_writer *w, ir_ref ref, ir_ref source)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    ir_type from = ir_type_of(w->fn, source);
    ir_ref tested = inst->op == OP_HALF_TO_F ? ref : source;
    const char *type = ptx_type(ir_type_of(w->fn, tested), 'f'),
               *bits = ir_element_bits(from) == 64 ? "%x0" : "%t0";
    ptx_line(w, "setp.nan.%s %%q, %s, %s", type, OPERAND(tested), OPERAND(tested));
    ptx_line(w, "mov.%s %s, %s", ptx_type(from, 'b'), bits, OPERAND(source));
    if (inst->op == OP_F_TO_HALF) {
        ptx_line(w, "bfe.u32 %%t0, %%t0, 13, 10");
    } else if (inst->op == OP_HALF_TO_F) {
        ptx_line(w, "shl.b32 %%t0, %%t0, 13");
    } else if (from == IR_F64 && inst->type == IR_F32) {
        ptx_line(w, "shr.u64 %%x0, %%x0, 29");
        ptx_line(w, "cvt.u32.u64 %%t0, %%x0");
    } else if (from == IR_F32 && inst->type == IR_F64) {
        ptx_line(w, "mul.wide.u32 %%x0, %%t0, 0x20000000");
    }
    if (inst->type == IR_F64)
        ptx_line(w, "@%%q or.b64 %s, %%x0, 0x7ff8000000000000", OPERAND(ref));
    else
        ptx_line(w, "@%%q or.b32 %s, %%t0, %s", OPERAND(ref), inst->type == IR_F32 ? "0x7fc00000" : "0x7e00");
}

static void write_conversion(struct ptx_writer *w, ir_ref ref, const struct ir_inst *inst)
{
    ir_type from = ir_type_of(w->fn, inst->args[0]);
    char kind = inst->op == OP_SEXT || inst->op == OP_S_TO_F || inst->op == OP_F_TO_S ? 's' : 'u';
    const char *rounding = "";
    if (ir_is_float(inst->type) && from != IR_F32)
        rounding = ".rn";
    else if (ir_is_float(from) && !ir_is_float(inst->type))
        rounding = ".rzi";
    ptx_line(w, "cvt%s.%s.%s %s, %s", rounding, ptx_type(inst->type, kind), ptx_type(from, kind),
             OPERAND(ref), OPERAND(inst->args[0]));
}

/* False if its plain form will do. */
static bool write_special(struct ptx_writer *w, ir_ref ref, const struct ir_inst *inst)
{
    const char *type = ptx_type(inst->type, 'b');
    switch (inst->op) {
    case OP_ADD: return ptx_write_dot_product(w, ref);
    case OP_MUL: return write_wide_product(w, ref, inst);
    case OP_SHL:
    case OP_SHR_S:
    case OP_SHR_U:
        if (inst->op != OP_SHL || !write_wide_product(w, ref, inst))
            write_shift(w, ref, inst);
        return true;
    case OP_DIV_S:
    case OP_REM_S: write_signed_division(w, ref, inst); return true;
    case OP_POPCOUNT:
    case OP_CLZ:
    case OP_CTZ: write_bit_count(w, ref, inst); return true;
    case OP_FMIN:
    case OP_FMAX:
        if (w->options->is_exact_about_nans)
            write_extreme(w, ref, inst);
        return w->options->is_exact_about_nans;
    case OP_FNEG:
    case OP_FABS:
        if (w->values[ref].shows_its_bits)
            write_sign_change(w, ref, inst);
        return w->values[ref].shows_its_bits;
    case OP_FRCP:
    case OP_FRSQRT:
        if (inst->type == IR_F32)
            return false;
        write_form(w, ref, (struct form){inst->op == OP_FRCP ? "mov" : "sqrt.rn", 'f'});
        ptx_line(w, "rcp.rn.f64 %s, %s", OPERAND(ref), OPERAND(ref));
        return true;
    case OP_FROUND:
        write_form(w, ref, (struct form){ptx_word("cvt.%si.%s", roundings[inst->imm], type).text, 'f'});
        return true;
    case OP_FCMP: write_comparison(w, ref, inst->imm & 15); return true;
    case OP_SELECT:
        ptx_line(w, "selp.%s %s, %s, %s, %s", type, OPERAND(ref), OPERAND(inst->args[1]),
                 OPERAND(inst->args[2]), OPERAND(inst->args[0]));
        return true;
    case OP_HALF_TO_F:
        ptx_line(w, "cvt.u16.u32 %%h, %s", OPERAND(inst->args[0]));
        ptx_line(w, "cvt.f32.f16 %s, %%h", OPERAND(ref));
        return true;
    case OP_F_TO_HALF:
        ptx_line(w, "cvt.%s.f16.f32 %%h, %s", roundings[inst->imm], OPERAND(inst->args[0]));
        ptx_line(w, "cvt.u32.u16 %s, %%h", OPERAND(ref));
        return true;
    default:
        if (!forms[inst->op].name && ir_has_flag(inst, OPF_CONVERTS)) {
            write_conversion(w, ref, inst);
            return true;
        }
        return false;
    }
}

void ptx_write_arithmetic(struct ptx_writer *w, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    if (!write_special(w, ref, inst))
        write_form(w, ref, forms[inst->op]);
    if (w->options->is_exact_about_nans && makes_nans(inst->op))
        for (unsigned i = ir_op_info[inst->op].arg_count; i-- > 0;)
            keep_payload(w, ref, inst->args[i]);
}
