/* The words of a SPIR-V module, in the sections that it must keep apart. */
#pragma once

#include "base/arena.h"

#include <spirv/unified1/spirv.h>

typedef uint32_t spirv_id;
typedef VEC(uint32_t) spirv_section;

struct operands {
    const uint32_t *words;
    unsigned count;
};

/* Each is evaluated once, in no fixed order. */
#define OPERANDS(...) ((struct operands){(uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__}))})
#define NO_OPERANDS ((struct operands){0})

struct spirv_module {
    struct arena *arena;
    spirv_id last_id;
    spirv_section capabilities, extensions, preamble, decorations, declarations, code;
    struct declared *table;
    uint32_t table_mask;
};

/* It can hold about `most_declarations` types and constants. */
struct spirv_module module_start(struct arena *arena, uint32_t most_declarations);
spirv_section module_finish(const struct spirv_module *m);

static inline spirv_id module_new_id(struct spirv_module *m)
{
    return ++m->last_id;
}

void module_write(struct spirv_module *m, spirv_section *section, SpvOp op, struct operands operands);

/* An instruction with a string among its operands. */
void module_write_named(struct spirv_module *m, spirv_section *section, SpvOp op, struct operands before,
                        const char *name, struct operands after);

/* An instruction with a new id as its result. A type has no `type`. */
spirv_id module_define(struct spirv_module *m, spirv_section *section, SpvOp op, spirv_id type,
                       struct operands operands);

/* A type or constant of up to three operands, which is defined once. */
spirv_id module_declare(struct spirv_module *m, SpvOp op, spirv_id type, struct operands operands);

/* False if the module had it already. */
bool module_require(struct spirv_module *m, SpvCapability capability);
