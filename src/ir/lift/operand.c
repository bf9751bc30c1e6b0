/* Reading and writing the operands of the current instruction. */
#include "ir/lift/lifter.h"

#include <string.h>

struct entry_slot {
    const void *entry;
    uint32_t value;
};

static struct entry_slot *find_entry(const struct entry_map *map, const void *entry)
{
    uint32_t at = (uint32_t)((uintptr_t)entry * 0x9e3779b97f4a7c15 >> 32) & (map->size - 1);
    while (map->slots[at].entry && map->slots[at].entry != entry)
        at = (at + 1) & (map->size - 1);
    return &map->slots[at];
}

/* The entry's number, 0 at first. The pointer lasts until the next call. */
uint32_t *entry_map_at(struct arena *arena, struct entry_map *map, const void *entry)
{
    if (2 * map->count >= map->size) {
        struct entry_map old = *map;
        map->size = MAX(16, 2 * old.size);
        map->slots = ARENA_ARRAY(arena, struct entry_slot, map->size);
        for (uint32_t i = 0; i < old.size; i++)
            if (old.slots[i].entry)
                *find_entry(map, old.slots[i].entry) = old.slots[i];
    }
    struct entry_slot *slot = find_entry(map, entry);
    map->count += !slot->entry;
    slot->entry = entry;
    return &slot->value;
}

/* Lifting goes on to the end of the instruction; only the first error is told. */
void lift_error(struct lifter *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!l->failed)
        diag_verror(l->diag, l->kernel->locs.items[l->b.loc], format, arguments);
    va_end(arguments);
    l->failed = true;
}

void lift_past_limit(struct lifter *l, int limit, const char *things)
{
    lift_error(l, "with its calls inlined, kernel '%s' is past the limit of %d %s", l->kernel->name, limit,
               things);
}

void lift_unsupported(struct lifter *l, const char *what)
{
    lift_error(l, "cannot finalize '%s' in kernel '%s': %s not supported", hsail_opcode_name(l->inst->opcode),
               l->kernel->name, what);
}

/* Of one half, for 128 bits. An f16 is its bits. */
ir_type register_type(BrigType16_t type)
{
    if (type == BRIG_TYPE_F32 || type == BRIG_TYPE_F64)
        return type == BRIG_TYPE_F32 ? IR_F32 : IR_F64;
    if (type == BRIG_TYPE_B1)
        return IR_BOOL;
    return hsail_type_bits(type) > 32 ? IR_I64 : IR_I32;
}

unsigned count_operands(const struct lifter *l)
{
    return brig_list(l->frame->module, l->inst->operands).count;
}

const BrigBase *operand_at(const struct lifter *l, unsigned index)
{
    return brig_operand(l->frame->module, brig_list(l->frame->module, l->inst->operands).offsets[index]);
}

/* A single operand counts as a vector of one. */
unsigned element_count(const struct lifter *l, const BrigBase *operand)
{
    if (operand->kind != BRIG_KIND_OPERAND_OPERAND_LIST)
        return 1;
    return brig_list(l->frame->module, ((const BrigOperandOperandList *)operand)->elements).count;
}

const BrigBase *element_at(const struct lifter *l, const BrigBase *operand, unsigned index)
{
    const struct brig_module *module = l->frame->module;
    if (operand->kind != BRIG_KIND_OPERAND_OPERAND_LIST)
        return operand;
    return brig_operand(
        module, brig_list(module, ((const BrigOperandOperandList *)operand)->elements).offsets[index]);
}

/* A 64-bit word of a constant or of WAVESIZE. */
uint64_t immediate_word(const struct lifter *l, const BrigBase *operand, unsigned word)
{
    if (operand->kind == BRIG_KIND_OPERAND_WAVESIZE)
        return word ? 0 : l->kernel->wave_size;
    uint64_t words[2] = {0};
    if (operand->kind == BRIG_KIND_OPERAND_CONSTANT_BYTES) {
        struct brig_bytes bytes =
            brig_bytes(l->frame->module, ((const BrigOperandConstantBytes *)operand)->bytes);
        memcpy(words, bytes.chars, MIN(bytes.length, sizeof words));
    }
    return words[word];
}

uint32_t new_variables(struct lifter *l, uint32_t count)
{
    l->variable_count += count;
    return l->variable_count - count;
}

/* A $q register has two variables in a row. */
static uint32_t variable_of(struct lifter *l, const BrigOperandRegister *reg)
{
    ir_index_vec *known = &l->frame->registers[reg->regKind];
    while (known->count <= reg->regNum)
        VEC_PUSH(l->arena, *known, 0);
    if (!known->items[reg->regNum])
        known->items[reg->regNum] = 1 + new_variables(l, reg->regKind == BRIG_REGISTER_KIND_QUAD ? 2 : 1);
    return known->items[reg->regNum] - 1;
}

static ir_ref read_word(struct lifter *l, const BrigBase *operand, ir_type type, unsigned word)
{
    if (operand->kind != BRIG_KIND_OPERAND_REGISTER) {
        uint64_t bits = immediate_word(l, operand, word);
        l->kernel->observes_wave |= operand->kind == BRIG_KIND_OPERAND_WAVESIZE;
        return ir_const(&l->b, type, type == IR_BOOL ? bits != 0 : bits);
    }
    uint32_t variable = variable_of(l, (const BrigOperandRegister *)operand) + word;
    ir_ref bits = ir_get(&l->b, variable, ir_integer_like(type));
    return ir_convert(&l->b, OP_BITCAST, type, bits);
}

struct pair read_operand(struct lifter *l, const BrigBase *operand, BrigType16_t type)
{
    ir_ref low = read_word(l, operand, register_type(type), 0);
    return (struct pair){low, hsail_type_bits(type) == 128 ? read_word(l, operand, IR_I64, 1) : IR_NONE};
}

void write_operand(struct lifter *l, const BrigBase *operand, struct pair value)
{
    uint32_t variable = variable_of(l, (const BrigOperandRegister *)operand);
    ir_set(&l->b, variable, bits_of_real(&l->b, value.low));
    if (value.high)
        ir_set(&l->b, variable + 1, value.high);
}

ir_ref read_source(struct lifter *l, unsigned index, BrigType16_t type)
{
    return read_operand(l, operand_at(l, index), type).low;
}

void write_result(struct lifter *l, ir_ref value)
{
    write_operand(l, operand_at(l, 0), (struct pair){value, IR_NONE});
}

ir_ref later_constant(struct lifter *l)
{
    return ir_append(l->b.fn, 0, (struct ir_inst){.op = OP_CONST, .type = IR_I32});
}
