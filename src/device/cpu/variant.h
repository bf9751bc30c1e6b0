/* A kernel's native code: one variant for each shape that has been launched. */
#pragma once

#include "device/cpu/trial.h"
#include "runtime/device.h"

struct variant {
    struct simt_shape shape;
    uint64_t safe_bounds; /* that it does not check */
    simt_entry *entry;
    uint64_t frame_below, frame_above;
    size_t code_size;
    uint64_t finalize_ns;
    struct simt_rivals rivals;
    struct trial trial;
    struct variant *next;
};

/* Variants are only ever added, so readers need no lock. Zeroed, it is empty. */
struct variant_table {
    struct variant *_Atomic chains[16];
};

/* The dispatch's kernel in this shape, generated if need be. NULL if the dispatch has failed. */
struct variant *variant_get(struct variant_table *table, struct dispatch *dispatch, enum cpu_target target,
                            const struct simt_shape *shape, uint64_t safe_bounds);

void variant_table_free(struct variant_table *table);
