#include "target/spirv/module.h"

#include <assert.h>
#include <string.h>

enum { VERSION_1_5 = 0x10500, KEY_WORDS = 5 };

struct declared {
    uint32_t key[KEY_WORDS];
    spirv_id id;
};

struct spirv_module module_start(struct arena *arena, uint32_t most_declarations)
{
    uint32_t size = UINT32_C(4) << log2_floor(most_declarations);
    return (struct spirv_module){
        .arena = arena, .table = ARENA_ARRAY(arena, struct declared, size), .table_mask = size - 1};
}

static void append(struct arena *arena, spirv_section *section, struct operands operands)
{
    VEC_RESERVE(arena, *section, (size_t)section->count + operands.count);
    for (unsigned i = 0; i < operands.count; i++)
        section->items[section->count++] = operands.words[i];
}

static void begin(struct spirv_module *m, spirv_section *section, SpvOp op, unsigned operand_count)
{
    VEC_PUSH(m->arena, *section, (operand_count + 1) << SpvWordCountShift | op);
}

void module_write(struct spirv_module *m, spirv_section *section, SpvOp op, struct operands operands)
{
    begin(m, section, op, operands.count);
    append(m->arena, section, operands);
}

void module_write_named(struct spirv_module *m, spirv_section *section, SpvOp op, struct operands before,
                        const char *name, struct operands after)
{
    size_t length = strlen(name);
    unsigned count = (unsigned)(length / sizeof(uint32_t)) + 1;
    uint32_t *words = ARENA_ARRAY(m->arena, uint32_t, count);
    for (size_t i = 0; i < length; i++)
        words[i / 4] |= (uint32_t)(unsigned char)name[i] << i % 4 * 8;
    begin(m, section, op, before.count + count + after.count);
    append(m->arena, section, before);
    append(m->arena, section, (struct operands){words, count});
    append(m->arena, section, after);
}

spirv_id module_define(struct spirv_module *m, spirv_section *section, SpvOp op, spirv_id type,
                       struct operands operands)
{
    spirv_id id = module_new_id(m);
    struct operands head = type ? OPERANDS(type, id) : OPERANDS(id);
    begin(m, section, op, head.count + operands.count);
    append(m->arena, section, head);
    append(m->arena, section, operands);
    return id;
}

spirv_id module_declare(struct spirv_module *m, SpvOp op, spirv_id type, struct operands operands)
{
    uint32_t key[KEY_WORDS] = {op, type};
    assert(operands.count <= KEY_WORDS - 2);
    for (unsigned i = 0; i < operands.count; i++)
        key[2 + i] = operands.words[i];
    uint64_t hash = 0;
    for (unsigned i = 0; i < KEY_WORDS; i++)
        hash = (hash + key[i]) * UINT64_C(0x9e3779b97f4a7c15);

    uint32_t at = (uint32_t)(hash >> 32) & m->table_mask;
    while (m->table[at].id && memcmp(m->table[at].key, key, sizeof key) != 0)
        at = (at + 1) & m->table_mask;
    if (!m->table[at].id) {
        memcpy(m->table[at].key, key, sizeof key);
        m->table[at].id = module_define(m, &m->declarations, op, type, operands);
    }
    return m->table[at].id;
}

bool module_require(struct spirv_module *m, SpvCapability capability)
{
    for (uint32_t at = 1; at < m->capabilities.count; at += 2)
        if (m->capabilities.items[at] == capability)
            return false;
    module_write(m, &m->capabilities, SpvOpCapability, OPERANDS(capability));
    return true;
}

spirv_section module_finish(const struct spirv_module *m)
{
    const spirv_section sections[] = {m->capabilities, m->extensions,   m->preamble,
                                      m->decorations,  m->declarations, m->code};
    spirv_section all = {0};
    append(m->arena, &all, OPERANDS(SpvMagicNumber, VERSION_1_5, 0, m->last_id + 1, 0));
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        append(m->arena, &all, (struct operands){sections[i].items, sections[i].count});
    return all;
}
