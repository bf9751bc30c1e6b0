/* How operands and statements are spelt. */
#include "target/ptx/writer.h"

#include <inttypes.h>
#include <stdio.h>

struct ptx_word ptx_word(const char *format, ...)
{
    struct ptx_word word;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    return word;
}

struct ptx_word ptx_register(ir_type type, uint32_t number)
{
    return ptx_word("%%%c%u", "prd"[ptx_class_of(type)], number);
}

struct ptx_word ptx_operand(const struct ptx_writer *w, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(w->fn, ref);
    if ((inst->op != OP_CONST && inst->op != OP_UNDEF) || inst->type == IR_BOOL)
        return ptx_register(inst->type, w->values[ref].number);
    uint64_t bits = inst->op == OP_CONST ? inst->imm : 0;
    if (ir_is_float(inst->type))
        return ptx_word(inst->type == IR_F32 ? "0f%08" PRIX64 : "0d%016" PRIX64, bits);
    int64_t value = sign_extend(bits, ir_element_bits(inst->type));
    return value >= INT16_MIN && value <= INT32_MAX ? ptx_word("%" PRId64, value)
                                                    : ptx_word("0x%" PRIx64, bits);
}

void ptx_line(struct ptx_writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_puts(w->out, "\t");
    text_vprintf(w->out, format, arguments);
    text_puts(w->out, ";\n");
    va_end(arguments);
}

const char *ptx_type(ir_type type, char kind)
{
    static const char *const names[][2] = {{"b32", "b64"}, {"s32", "s64"}, {"u32", "u64"}, {"f32", "f64"}};
    unsigned row = ir_is_float(type) ? 3 : kind == 'u' ? 2 : kind == 's';
    return type == IR_BOOL ? "pred" : names[row][ir_element_bits(type) == 64];
}
