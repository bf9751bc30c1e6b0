/* Types, constants, names and control flow. */
#include "target/llvm/writer.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PRINTF_LIKE(2, 0) static const char *format_list(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *chars = arena_alloc(arena, size, 1);
    vsnprintf(chars, size, format, arguments);
    return chars;
}

static const char *join(struct llvm_writer *w, const char *list, const char *item)
{
    return *list ? arena_printf(w->arena, "%s, %s", list, item) : item;
}

const char *llvm_symbol(struct llvm_writer *w, const char *name)
{
    char *escaped = arena_alloc(w->arena, strlen(name) + 1, 3), *end = escaped;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        end += snprintf(end, 4, *c >= ' ' && *c <= '~' && *c != '"' && *c != '\\' ? "%c" : "\\%02X", *c);
    return arena_printf(w->arena, "@\"%s\"", escaped);
}

const char *llvm_vector_type(struct llvm_writer *w, const char *element, unsigned lanes)
{
    return lanes == 1 ? element : arena_printf(w->arena, "<%u x %s>", lanes, element);
}

const char *llvm_type(struct llvm_writer *w, ir_type type)
{
    static const char *const elements[] = {[IR_VOID] = "void", [IR_BOOL] = "i1",   [IR_I32] = "i32",
                                           [IR_I64] = "i64",   [IR_F32] = "float", [IR_F64] = "double"};
    return llvm_vector_type(w, elements[ir_element(type)], ir_lanes(type));
}

unsigned llvm_lanes_of(const char *type)
{
    return *type == '<' ? (unsigned)strtoul(type + 1, NULL, 10) : 1;
}

const char *llvm_suffix(struct llvm_writer *w, const char *type)
{
    if (*type == '<') {
        const char *element = strchr(type, 'x') + 2;
        element = arena_string(w->arena, element, strlen(element) - 1);
        return arena_printf(w->arena, "v%u%s", llvm_lanes_of(type), llvm_suffix(w, element));
    }
    const char *space = strchr(type, '(');
    switch (*type) {
    case 'p': return arena_printf(w->arena, "p%lu", space ? strtoul(space + 1, NULL, 10) : 0);
    case 'h': return "f16";
    case 'f': return "f32";
    case 'd': return "f64";
    default: return type;
    }
}

const char *llvm_intrinsic(struct llvm_writer *w, const char *stem, const char *type)
{
    return arena_printf(w->arena, "llvm.%s.%s", stem, llvm_suffix(w, type));
}

struct llvm_value llvm_value(struct llvm_writer *w, const char *type, const char *name)
{
    return (struct llvm_value){type, name, arena_printf(w->arena, "%s %s", type, name)};
}

/* LLVM spells a float with the bits of the equal double. Converting would quiet a signalling NaN. */
static uint64_t as_double_bits(uint32_t bits)
{
    if ((bits >> 23 & 0xff) == 0xff)
        return (uint64_t)(bits >> 31) << 63 | UINT64_C(0x7ff) << 52 | (bits & low_bits(23)) << 29;
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    double wide = narrow;
    uint64_t wide_bits;
    memcpy(&wide_bits, &wide, sizeof wide_bits);
    return wide_bits;
}

static const char *literal(struct llvm_writer *w, ir_type element, uint64_t bits)
{
    switch (element) {
    case IR_BOOL: return bits & 1 ? "true" : "false";
    case IR_F32: return arena_printf(w->arena, "0x%016" PRIX64, as_double_bits((uint32_t)bits));
    case IR_F64: return arena_printf(w->arena, "0x%016" PRIX64, bits);
    default: return arena_printf(w->arena, "%" PRId64, sign_extend(bits, ir_element_bits(element)));
    }
}

struct llvm_value llvm_constant(struct llvm_writer *w, ir_type type, uint64_t bits)
{
    const char *name = literal(w, ir_element(type), bits);
    if (ir_is_vector(type))
        name = arena_printf(w->arena, "splat (%s %s)", llvm_type(w, ir_element(type)), name);
    return llvm_value(w, llvm_type(w, type), name);
}

struct llvm_value llvm_lane_constants(struct llvm_writer *w, ir_type type, const uint64_t *lane_bits)
{
    const char *lanes = "";
    for (unsigned i = 0; i < ir_lanes(type); i++)
        lanes = join(w, lanes, llvm_constant(w, ir_element(type), lane_bits[i]).typed);
    return llvm_value(w, llvm_type(w, type), arena_printf(w->arena, "<%s>", lanes));
}

static struct llvm_value new_value(struct llvm_writer *w, const char *type)
{
    return llvm_value(w, type, arena_printf(w->arena, "%%v%u", w->name_count++));
}

struct llvm_value llvm_emit(struct llvm_writer *w, const char *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *instruction = format_list(w->arena, format, arguments);
    va_end(arguments);
    struct llvm_value result = new_value(w, type);
    llvm_do(w, "%s = %s", result.name, instruction);
    return result;
}

void llvm_do(struct llvm_writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *instruction = format_list(w->arena, format, arguments);
    va_end(arguments);
    VEC_PUSH(w->arena, w->lines, arena_printf(w->arena, "  %s", instruction));
}

const char *llvm_new_label(struct llvm_writer *w)
{
    return arena_printf(w->arena, "s%u", w->name_count++);
}

void llvm_start_block(struct llvm_writer *w, const char *label)
{
    w->label = label;
    VEC_PUSH(w->arena, w->lines, arena_printf(w->arena, "%s:", label));
}

static void declare(struct llvm_writer *w, const char *declaration)
{
    VEC_FOR_EACH (known, w->declarations)
        if (strcmp(*known, declaration) == 0)
            return;
    VEC_PUSH(w->arena, w->declarations, declaration);
}

struct llvm_value llvm_call(struct llvm_writer *w, const char *type, const char *name, unsigned count,
                            const struct llvm_value args[])
{
    const char *types = "", *list = "";
    for (unsigned i = 0; i < count; i++) {
        types = join(w, types, args[i].type);
        list = join(w, list, args[i].typed);
    }
    declare(w, arena_printf(w->arena, "declare %s @%s(%s)", type, name, types));
    if (strcmp(type, "void") != 0)
        return llvm_emit(w, type, "call %s @%s(%s)", type, name, list);
    llvm_do(w, "call void @%s(%s)", name, list);
    return (struct llvm_value){0};
}

struct llvm_value llvm_binary(struct llvm_writer *w, const char *opcode, struct llvm_value a,
                              struct llvm_value b)
{
    return llvm_emit(w, a.type, "%s %s, %s", opcode, a.typed, b.name);
}

struct llvm_value llvm_compare(struct llvm_writer *w, const char *test, struct llvm_value a,
                               struct llvm_value b)
{
    return llvm_emit(w, llvm_vector_type(w, "i1", llvm_lanes_of(a.type)), "%s %s, %s", test, a.typed, b.name);
}

struct llvm_value llvm_select(struct llvm_writer *w, struct llvm_value condition, struct llvm_value a,
                              struct llvm_value b)
{
    return llvm_emit(w, a.type, "select %s, %s, %s", condition.typed, a.typed, b.typed);
}

struct llvm_value llvm_cast(struct llvm_writer *w, const char *opcode, struct llvm_value a, const char *type)
{
    return strcmp(a.type, type) == 0 ? a : llvm_emit(w, type, "%s %s to %s", opcode, a.typed, type);
}

struct llvm_value llvm_freeze(struct llvm_writer *w, struct llvm_value a)
{
    return llvm_emit(w, a.type, "freeze %s", a.typed);
}

static struct llvm_value write_inst(struct llvm_writer *w, const struct ir_inst *inst)
{
    struct llvm_value result = {0};
    if (inst->op == OP_NOP || w->dialect->write(w, inst, &result))
        return result;
    assert(!ir_has_flag(inst, OPF_ITEM | OPF_WIDE));
    return ir_has_flag(inst, OPF_PURE) ? llvm_write_arithmetic(w, inst) : llvm_write_memory(w, inst);
}

static void write_exit(struct llvm_writer *w, const struct ir_block *block)
{
    if (block->exit == IR_EXIT_RETURN) {
        llvm_do(w, "ret void");
    } else if (block->exit == IR_EXIT_JUMP) {
        llvm_do(w, "br label %%b%u", block->succs[0]);
    } else {
        bool first_is_cold = ir_block_at(w->fn, block->succs[0])->is_cold;
        bool second_is_cold = ir_block_at(w->fn, block->succs[1])->is_cold;
        const char *weights = first_is_cold == second_is_cold ? ""
                              : first_is_cold ? ", !prof !{!\"branch_weights\", i32 1, i32 2000}"
                                              : ", !prof !{!\"branch_weights\", i32 2000, i32 1}";
        llvm_do(w, "br %s, label %%b%u, label %%b%u%s", w->values[block->condition].typed, block->succs[0],
                block->succs[1], weights);
    }
}

/* Where a block's phis belong among the lines, and the label under which it ended. */
struct written_block {
    uint32_t first_phi;
    const char *last_label;
};

static const char *phi_line(struct llvm_writer *w, const struct written_block *written, ir_ref phi)
{
    const struct ir_inst *inst = ir_at(w->fn, phi);
    const ir_index_vec *preds = &ir_block_at(w->fn, inst->block)->preds;
    const char *inputs = "";
    for (uint32_t i = 0; i < preds->count; i++)
        inputs = join(w, inputs,
                      arena_printf(w->arena, "[%s, %%%s]", w->values[inst->inputs[i]].name,
                                   written[preds->items[i]].last_label));
    return arena_printf(w->arena, "  %s = phi %s %s", w->values[phi].name, w->values[phi].type, inputs);
}

void llvm_write_body(struct llvm_writer *w, const struct ir_func *fn)
{
    struct written_block *written = ARENA_ARRAY(w->arena, struct written_block, fn->blocks.count);
    w->fn = fn;
    w->values = ARENA_ARRAY(w->arena, struct llvm_value, fn->insts.count);
    llvm_do(w, "br label %%b0");
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        llvm_start_block(w, arena_printf(w->arena, "b%u", b));
        written[b].first_phi = w->lines.count;
        VEC_FOR_EACH (phi, block->phis) {
            w->values[*phi] = new_value(w, llvm_type(w, ir_type_of(fn, *phi)));
            VEC_PUSH(w->arena, w->lines, NULL);
        }
        VEC_FOR_EACH (ref, block->insts)
            w->values[*ref] = write_inst(w, ir_at(fn, *ref));
        write_exit(w, block);
        written[b].last_label = w->label;
    }
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const ir_ref_vec *phis = &ir_block_at(fn, b)->phis;
        for (uint32_t i = 0; i < phis->count; i++)
            w->lines.items[written[b].first_phi + i] = phi_line(w, written, phis->items[i]);
    }
}

void llvm_begin_function(struct llvm_writer *w, const char *head)
{
    w->lines.count = w->name_count = 0;
    VEC_PUSH(w->arena, w->lines, arena_printf(w->arena, "\ndefine %s {", head));
    llvm_start_block(w, "entry");
}

void llvm_end_function(struct llvm_writer *w)
{
    VEC_FOR_EACH (line, w->lines)
        text_printf(w->out, "%s\n", *line);
    text_puts(w->out, "}\n");
}

void llvm_end_module(struct llvm_writer *w)
{
    text_puts(w->out, "\n");
    VEC_FOR_EACH (declaration, w->declarations)
        text_printf(w->out, "%s\n", *declaration);
}
