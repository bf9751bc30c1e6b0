/* What kernels, functions, variables and fbarriers have in common. */
#pragma once

#include "hsail/brig.h"

/* Whether the entry is one of those four, or a signature. */
bool is_symbol(const BrigBase *entry);

bool symbol_is_definition(const BrigBase *entry);
BrigLinkage8_t symbol_linkage(const BrigBase *entry);

/* How two declarations of one name disagree ("type"), or NULL if they agree. */
const char *symbol_difference(const BrigBase *a, const BrigBase *b);

/* Whether the formal arguments agree in all but their names. */
bool same_formals(const BrigDirectiveExecutable *a, const BrigDirectiveExecutable *b);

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
