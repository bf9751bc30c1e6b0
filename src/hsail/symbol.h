/* What kernels, functions, variables and fbarriers have in common. */
#pragma once

#include "hsail/brig.h"

/* Whether the entry is one of those four, or a signature. */
bool is_symbol(const BrigBase *entry);

bool symbol_is_definition(const BrigBase *entry);
BrigLinkage8_t symbol_linkage(const BrigBase *entry);

/* How two declarations of one name disagree ("type"), or NULL if they agree. */
const char *symbol_difference(const BrigBase *a, const BrigBase *b);
const char *variable_difference(const BrigDirectiveVariable *a, const BrigDirectiveVariable *b);

/* "kernel", "label" and so on. */
const char *symbol_kind_name(const BrigBase *entry);

/* Of a variable that has no `alloc`. */
BrigAllocation8_t usual_allocation(BrigSegment8_t segment);

/* The offset of the next module-level entry. */
uint32_t next_in_module(const struct brig_module *module, uint32_t offset);

/* The low 64 bits. */
uint64_t constant_bits(const struct brig_module *module, const BrigOperandConstantBytes *constant);

/* Lays out a constant from byte `at`, and returns where it ends. Handles of images and samplers take
 * their room but are not written; with `bytes` NULL, nothing is. */
uint64_t lay_out_constant(const struct brig_module *module, const BrigBase *constant, uint8_t *bytes,
                          uint64_t at);

/* The variable at an index among an executable's formal arguments, of which the outputs come first. */
static inline const BrigDirectiveVariable *formal_argument(const BrigDirectiveExecutable *executable,
                                                           uint32_t index)
{
    return (const BrigDirectiveVariable *)brig_next(&executable->base) + index;
}

static inline uint32_t formal_count(const BrigDirectiveExecutable *executable)
{
    return (uint32_t)executable->outArgCount + executable->inArgCount;
}

static inline bool has_body(const BrigDirectiveExecutable *executable)
{
    return executable->base.kind != BRIG_KIND_DIRECTIVE_SIGNATURE && symbol_is_definition(&executable->base);
}

/* Whether the segment's variables are part of a program's data, and may have initial values. */
static inline bool is_data_segment(BrigSegment8_t segment)
{
    return segment == BRIG_SEGMENT_GLOBAL || segment == BRIG_SEGMENT_READONLY;
}

/* The others are vendors', and no device of ours has them (PRM 13.1). */
bool extension_is_standard(struct brig_bytes name);
