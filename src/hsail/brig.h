/* A module in memory is its BRIG: the parser writes that form, and everything else reads it.
 *
 * Every function that takes an arena must run inside arena_try. Once brig_open or hsail_assemble
 * has accepted a module, each offset, kind, operand and type in it is sound, so the accessors here
 * check nothing.
 */
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "hsail/brig_types.h"

#include <string.h>

struct brig_module {
    const char *name;     /* of the file, for messages */
    const uint8_t *bytes; /* the whole container */
    size_t size;
    const uint8_t *data, *code, *operands; /* the three standard sections, from their headers */
    uint32_t code_begin, code_end;         /* offsets of the first entry and of the section's end */
    const struct brig_origins *origins;    /* where in the text each entry stood; NULL if read as BRIG */
};

struct brig_bytes {
    const char *chars; /* no final zero */
    uint32_t length;
};

struct brig_list {
    const uint32_t *offsets;
    uint32_t count;
};

/* Copies, checks and validates a container of any bytes at all. NULL after an error. */
const struct brig_module *brig_open(struct arena *arena, const char *name, const void *bytes, size_t size,
                                    struct diag *diag);

/* Parses and validates HSAIL text. NULL after an error. */
const struct brig_module *hsail_assemble(struct arena *arena, const char *name, const char *text, size_t size,
                                         struct diag *diag);

void hsail_print(const struct brig_module *module, struct text *out);

/* An entry's place in the module's text, or the module's name alone. It ignores `loc` directives. */
struct source_loc brig_origin(const struct brig_module *module, const BrigBase *entry);

/* Reports an error at an entry, with its line and a caret if the module came from text. Returns false. */
bool brig_error(const struct brig_module *module, const void *entry, struct diag *diag, const char *format,
                ...) PRINTF_LIKE(4, 5);

/* The module's header directive. */
const BrigDirectiveModule *brig_header(const struct brig_module *module);

/* With its sigil, of an executable, variable, fbarrier or label. */
struct brig_bytes brig_name(const struct brig_module *module, const void *entry);

const char *hsail_opcode_name(BrigOpcode16_t opcode);
const char *hsail_type_name(BrigType16_t type);
const char *hsail_segment_name(BrigSegment8_t segment);

/* The size of a value of the type, or of one element if it is an array: 1 for b1, 128 for f32x4. */
unsigned hsail_type_bits(BrigType16_t type);

/* Bytes, with all of an array's elements; and the alignment in bytes. */
uint64_t brig_variable_size(const BrigDirectiveVariable *variable);
uint32_t brig_variable_alignment(const BrigDirectiveVariable *variable);

static inline const void *brig_code(const struct brig_module *module, uint32_t offset)
{
    return module->code + offset;
}

static inline uint32_t brig_code_offset(const struct brig_module *module, const void *entry)
{
    return (uint32_t)((const uint8_t *)entry - module->code);
}

static inline const void *brig_operand(const struct brig_module *module, uint32_t offset)
{
    return module->operands + offset;
}

static inline const BrigBase *brig_next(const BrigBase *entry)
{
    return (const BrigBase *)((const uint8_t *)entry + entry->byteCount);
}

/* Visits the code entries from one offset up to another. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is being declared */
#define BRIG_FOR_EACH(entry, module, begin, end)                                              \
    for (const BrigBase *entry = brig_code(module, begin); (entry) != brig_code(module, end); \
         (entry) = brig_next(entry))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct brig_bytes brig_bytes(const struct brig_module *module, uint32_t offset)
{
    const uint8_t *entry = module->data + offset;
    return (struct brig_bytes){(const char *)entry + 4, offset ? *(const uint32_t *)entry : 0};
}

static inline struct brig_list brig_list(const struct brig_module *module, uint32_t offset)
{
    struct brig_bytes bytes = brig_bytes(module, offset);
    return (struct brig_list){(const uint32_t *)bytes.chars, bytes.length / 4};
}

static inline uint64_t brig_u64(BrigUInt64 halves)
{
    return (uint64_t)halves.hi << 32 | halves.lo;
}

static inline bool brig_is_instruction(const BrigBase *entry)
{
    return entry->kind >= BRIG_KIND_INST_BEGIN && entry->kind < BRIG_KIND_INST_END;
}

static inline bool brig_is_executable(const BrigBase *entry)
{
    return entry->kind == BRIG_KIND_DIRECTIVE_KERNEL || entry->kind == BRIG_KIND_DIRECTIVE_FUNCTION ||
           entry->kind == BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION ||
           entry->kind == BRIG_KIND_DIRECTIVE_SIGNATURE;
}

static inline bool brig_bytes_equal(struct brig_bytes a, struct brig_bytes b)
{
    return a.length == b.length && memcmp(a.chars, b.chars, a.length) == 0;
}

static inline struct brig_bytes brig_string(const char *string)
{
    return (struct brig_bytes){string, (uint32_t)strlen(string)};
}

static inline bool brig_bytes_are(struct brig_bytes bytes, const char *string)
{
    return brig_bytes_equal(bytes, brig_string(string));
}

/* The two arguments of a "%.*s". */
#define BRIG_PRINTF(bytes) (int)(bytes).length, (bytes).chars
