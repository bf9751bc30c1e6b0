/* The shape of a BRIG container, apart from its meaning. */
#pragma once

#include "hsail/brig.h"

#define BRIG_MAGIC "HSA BRIG"

enum { STANDARD_SECTIONS = BRIG_SECTION_INDEX_BEGIN_IMPLEMENTATION_DEFINED };

const char *section_name(enum BrigSectionIndex section);

/* The size of an entry of this kind; 0 if there is no such kind. */
unsigned entry_size(BrigKind16_t kind);

/* Given the name, bytes, size and origins, fills in the rest of the module. Success means that every
 * entry is whole, and that every offset in one leads to the start of another, in the right section. */
bool check_structure(struct arena *arena, struct brig_module *module, struct diag *diag);

/* Entries may share a list or a name, so a small file could ask for quadratic work. A pass gives up
 * after visiting this many list elements and characters, which no real module comes near. */
static inline uint64_t work_budget(const struct brig_module *module)
{
    return (UINT64_C(1) << 24) + 64 * (uint64_t)module->size;
}
