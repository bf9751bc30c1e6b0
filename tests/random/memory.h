/* Loads, stores and addresses. Any work-item may read anywhere in the input. Elsewhere it keeps to its own
 * slot, but for group memory while that is shared, and for tallies. */
#pragma once

#include "generator.h"

/* A load or a store, but for its address. */
struct access {
    enum value_type type; /* of its registers */
    unsigned size, count; /* of one element in memory, and how many */
    const char *segment;  /* NULL for flat */
    unsigned equivalence;
    bool is_aligned;
    const char *destination; /* of a single load; NULL for any variable */
};

extern const char *const segment_names[];
extern const struct array input_array;

uint32_t array_words(const struct array *array);
const char *bracketed(struct generator *g, const char *symbol, const char *base, int64_t offset);

/* The address of element `index`, of `unit` bytes, plus `offset` bytes. */
const char *element_address(struct generator *g, const struct array *array, struct index index, unsigned unit,
                            int64_t offset);

/* Of some place in the input that follows `index`, and has room for `size` bytes. */
const char *input_address(struct generator *g, struct index index, unsigned unit, unsigned size);

struct access access_of_type(struct generator *g, enum value_type type);
void emit_load(struct generator *g, const struct access *access, const char *address);
void emit_store(struct generator *g, const struct access *access, const char *address, bool is_exact);
const char *atomic_modifiers(const struct array *array);
