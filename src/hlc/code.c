#include "hlc/code.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

struct operand code_register(struct code *code, unsigned bits)
{
    bits = bits == 1 ? 1 : bits <= 32 ? 32 : 64;
    VEC_PUSH(code->arena, code->register_bits, bits);
    return (struct operand){OPERAND_REGISTER, bits, code->register_bits.count - 1};
}

uint32_t code_label(struct code *code)
{
    return ++code->label_count;
}

struct instruction *code_append(struct code *code, const char *text, unsigned result_count,
                                const struct operand *operands)
{
    struct instruction inst = {
        .text = text, .result_count = result_count, .has_effect = !result_count, .loc = code->loc};

    for (const char *c = text; c && (c = strchr(c, '#')); c++, inst.operand_count++) {
        assert(operands && inst.operand_count < MAX_OPERANDS &&
               operands[inst.operand_count].kind != OPERAND_NONE);
        inst.operands[inst.operand_count] = operands[inst.operand_count];
    }
    VEC_PUSH(code->arena, code->instructions, inst);
    return &VEC_LAST(code->instructions);
}

void code_place(struct code *code, uint32_t label)
{
    code_append(code, NULL, 0, NULL)->label = label;
}

void code_jump(struct code *code, uint32_t label)
{
    code_append(code, "br", 0, NULL)->label = label;
}

void code_branch(struct code *code, struct operand condition, uint32_t label)
{
    code_append(code, "cbr_b1 #,", 0, &condition)->label = label;
}

struct writer {
    uint32_t index;
    const struct writer *next;
};

/* For each register, the instructions that write it. */
static const struct writer **find_writers(const struct code *code)
{
    const struct writer **writers =
        ARENA_ARRAY(code->arena, const struct writer *, code->register_bits.count);

    for (uint32_t index = 0; index < code->instructions.count; index++) {
        const struct instruction *inst = &code->instructions.items[index];
        for (unsigned i = 0; i < inst->result_count; i++) {
            struct writer *writer = ARENA_NEW(code->arena, struct writer);
            *writer = (struct writer){index, writers[inst->operands[i].value]};
            writers[inst->operands[i].value] = writer;
        }
    }
    return writers;
}

void code_remove_dead(struct code *code)
{
    const struct writer **writers = find_writers(code);
    bool *is_live = ARENA_ARRAY(code->arena, bool, code->instructions.count);
    bool *is_target = ARENA_ARRAY(code->arena, bool, code->label_count + 1);
    VEC(uint32_t) work = {0};

    for (uint32_t index = 0; index < code->instructions.count; index++)
        if (code->instructions.items[index].has_effect && code->instructions.items[index].text)
            VEC_PUSH(code->arena, work, index);
    while (work.count) {
        uint32_t index = VEC_POP(work);
        const struct instruction *inst = &code->instructions.items[index];
        is_live[index] = is_target[inst->label] = true;
        for (unsigned i = inst->result_count; i < inst->operand_count; i++) {
            if (inst->operands[i].kind != OPERAND_REGISTER)
                continue;
            for (const struct writer **w = &writers[inst->operands[i].value]; *w; *w = (*w)->next)
                VEC_PUSH(code->arena, work, (*w)->index);
        }
    }

    uint32_t kept = 0;
    for (uint32_t index = 0; index < code->instructions.count; index++) {
        const struct instruction *inst = &code->instructions.items[index];
        if (inst->text ? is_live[index] : is_target[inst->label])
            code->instructions.items[kept++] = *inst;
    }
    code->instructions.count = kept;
}

void print_quoted(struct text *out, const char *string)
{
    text_puts(out, "\"");
    for (const unsigned char *c = (const unsigned char *)string; *c; c++)
        text_printf(out, *c < ' ' || *c > '~' ? "\\%03o" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    text_puts(out, "\"");
}

static char register_letter(unsigned bits)
{
    return bits == 1 ? 'c' : bits == 32 ? 's' : 'd';
}

static void print_operand(struct text *out, const struct instruction *inst, unsigned index,
                          const struct home *homes)
{
    struct operand operand = inst->operands[index];
    int64_t number = operand.bits == 1 ? (int64_t)operand.value : sign_extend(operand.value, operand.bits);

    if (operand.kind == OPERAND_REGISTER)
        text_printf(out, "$%c%u", register_letter(operand.bits),
                    homes[operand.value].is_spilled ? index : homes[operand.value].number);
    else if (operand.kind == OPERAND_FLOAT)
        text_printf(out, "0%c%0*" PRIx64, "HFD"[operand.bits / 32], (int)operand.bits / 4, operand.value);
    else if (number > -(1 << 16) && number < 1 << 16)
        text_printf(out, "%" PRId64, number);
    else
        text_printf(out, "0x%" PRIx64, operand.value);
}

/* A spilled operand passes through the register that has its index. Memory cannot hold a b1. */
static void print_spills(struct text *out, const struct instruction *inst, bool of_results,
                         const struct home *homes)
{
    unsigned end = of_results ? inst->result_count : inst->operand_count;

    for (unsigned i = of_results ? 0 : inst->result_count; i < end; i++) {
        struct operand operand = inst->operands[i];
        if (operand.kind != OPERAND_REGISTER || !homes[operand.value].is_spilled)
            continue;
        unsigned bits = MAX(operand.bits, 32);
        if (operand.bits == 1 && of_results)
            text_printf(out, "    cvt_u32_b1 $s%u, $c%u;\n", i, i);
        text_printf(out, "    %s_spill_align(%u)_u%u $%c%u, [%%spill..%" PRIu64 "];\n",
                    of_results ? "st" : "ld", bits / 8, bits, register_letter(bits), i, operand.value);
        if (operand.bits == 1 && !of_results)
            text_printf(out, "    cvt_b1_u32 $c%u, $s%u;\n", i, i);
    }
}

static void print_instruction(struct text *out, const struct instruction *inst, const struct home *homes)
{
    print_spills(out, inst, false, homes);
    if (inst->hints)
        text_printf(out, "    pragma \"halyard.hint\", %u;\n", inst->hints);
    text_puts(out, "    ");
    unsigned index = 0;
    for (const char *c = inst->text; *c; c++) {
        if (*c == '#')
            print_operand(out, inst, index++, homes);
        else
            text_append(out, c, 1);
    }
    if (inst->label)
        text_printf(out, " @L%u", inst->label);
    text_puts(out, strchr("{}", *inst->text) ? "\n" : ";\n");
    print_spills(out, inst, true, homes);
}

/* `last` is the place that the text has reached. */
static void print_loc(struct text *out, struct source_loc loc, struct source_loc *last)
{
    bool is_same_file = loc.line && last->file && strcmp(loc.file, last->file) == 0;

    if (!loc.line || (is_same_file && loc.line == last->line))
        return;
    text_printf(out, "    loc %u %u", loc.line, MAX(loc.column, 1));
    if (!is_same_file) {
        text_puts(out, " ");
        print_quoted(out, loc.file);
    }
    text_puts(out, ";\n");
    *last = loc;
}

void code_print(const struct code *code, struct text *out)
{
    const struct home *homes = code_assign_registers(code);
    struct source_loc last = NO_LOC;

    for (uint32_t i = 0; i < code->register_bits.count; i++)
        if (homes[i].is_spilled)
            text_printf(out, "    spill_u%u %%spill..%u;\n", MAX(code->register_bits.items[i], 32), i);
    for (uint32_t at = 0; at < code->instructions.count; at++) {
        const struct instruction *inst = &code->instructions.items[at];
        if (!inst->text) {
            text_printf(out, "@L%u:\n", inst->label);
            continue;
        }
        print_loc(out, inst->loc, &last);
        print_instruction(out, inst, homes);
    }
}
