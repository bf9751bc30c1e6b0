#include "brig_mutator.h"

#include "hsail/brig.h"
#include "hsail/opcodes.h"

typedef VEC(BrigBase *) entry_vec;

struct mutation {
    struct dice *dice;
    const struct brig_module *module; /* the arena's own copy, which is changed */
    entry_vec code, operands;
};

static entry_vec entries_of(struct arena *arena, const uint8_t *section)
{
    BrigSectionHeader header = {0};
    memcpy(&header, section, offsetof(BrigSectionHeader, name));
    entry_vec entries = {0};
    for (uint64_t at = header.headerByteCount; at < header.byteCount; at += VEC_LAST(entries)->byteCount)
        VEC_PUSH(arena, entries, (BrigBase *)(section + at));
    return entries;
}

static BrigBase *any_of(struct mutation *m, entry_vec entries)
{
    return entries.items[roll(m->dice, entries.count)];
}

/* Another of its kind, or else itself. */
static BrigBase *one_like(struct mutation *m, entry_vec entries, BrigBase *entry)
{
    for (uint32_t i = 0, start = roll(m->dice, entries.count); i < entries.count; i++) {
        BrigBase *other = entries.items[(start + i) % entries.count];
        if (other != entry && other->kind == entry->kind && other->byteCount == entry->byteCount)
            return other;
    }
    return entry;
}

static void change_field(struct mutation *m, entry_vec entries)
{
    BrigBase *entry = any_of(m, entries);
    if (entry->byteCount == sizeof *entry)
        return;
    size_t width = 1U << roll(m->dice, 3);
    size_t at = sizeof *entry + roll(m->dice, (entry->byteCount - sizeof *entry) / width) * width;
    uint64_t number = awkward_number(m->dice);
    const void *value = one_in(m->dice, 2) ? (void *)&number : (char *)one_like(m, entries, entry) + at;
    memmove((char *)entry + at, value, width);
}

static void change_constant(struct mutation *m, const BrigOperandConstantBytes *constant)
{
    struct brig_bytes bytes = brig_bytes(m->module, constant->bytes);
    uint64_t number = awkward_number(m->dice);
    memcpy((char *)bytes.chars, &number, MIN(bytes.length, sizeof number));
}

static void change_operand(struct mutation *m, const BrigInstBase *instruction)
{
    struct brig_list list = brig_list(m->module, instruction->operands);
    if (!list.count)
        return;
    uint32_t *offset = (uint32_t *)&list.offsets[roll(m->dice, list.count)];
    BrigBase *operand = (BrigBase *)brig_operand(m->module, *offset);
    if (operand->kind == BRIG_KIND_OPERAND_CONSTANT_BYTES && !one_in(m->dice, 4)) {
        change_constant(m, (BrigOperandConstantBytes *)operand);
        return;
    }
    BrigBase *other = one_in(m->dice, 3) ? any_of(m, m->operands) : one_like(m, m->operands, operand);
    *offset = (uint32_t)((uint8_t *)other - m->module->operands);
}

static void change_instruction(struct mutation *m, BrigInstBase *instruction)
{
    switch (roll(m->dice, 8)) {
    case 0:
    case 1: instruction->opcode = (BrigOpcode16_t)roll(m->dice, OPCODE_COUNT); break;
    case 2: instruction->type = (BrigType16_t)roll(m->dice, BRIG_TYPE_ARRAY); break;
    case 3: instruction->base.kind = BRIG_KIND_NONE; break;
    case 4:
        memmove(instruction, one_like(m, m->code, &instruction->base), instruction->base.byteCount);
        break;
    default: change_operand(m, instruction);
    }
}

static void change_module(struct mutation *m)
{
    BrigBase *entry = any_of(m, m->code);
    if (one_in(m->dice, 32))
        ((BrigModuleHeader *)m->module->bytes)->hash[0] = (uint8_t)roll(m->dice, UINT8_MAX);
    else if (m->operands.count && one_in(m->dice, 6))
        change_field(m, m->operands);
    else if (brig_is_instruction(entry) && !one_in(m->dice, 4))
        change_instruction(m, (BrigInstBase *)entry);
    else
        change_field(m, m->code);
}

bool mutate_brig(uint8_t *bytes, size_t size, struct dice *dice)
{
    struct arena arena = {0};
    struct diag log = {0};
    const struct brig_module *module = brig_open(&arena, "mutant", bytes, size, &log);
    if (module) {
        change_module(&(struct mutation){dice, module, entries_of(&arena, module->code),
                                         entries_of(&arena, module->operands)});
        memcpy(bytes, module->bytes, size);
    }
    diag_free(&log);
    arena_free(&arena);
    return module != NULL;
}
