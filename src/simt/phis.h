/* The phis of a block, while its `if` or loop is being widened. */
#pragma once

#include "simt/widener.h"

/* The needed phis that live in registers, and a value for each. */
struct phi_values {
    ir_ref_vec phis;
    struct slices *values;
};

/* Visits slice s of phi number i. */
#define FOR_EACH_PHI_SLICE(i, s, w, set)                \
    for (uint32_t i = 0; (i) < (set).phis.count; (i)++) \
        FOR_EACH_SLICE (s, w, varies((w)->plan, (set).phis.items[i]))

struct phi_values phis_of(struct widener *w, uint32_t block);
struct phi_values same_phis(struct widener *w, struct phi_values set);
ir_ref input_of(struct widener *w, ir_ref phi, unsigned edge, unsigned slice);
void read_inputs(struct widener *w, struct phi_values set, unsigned edge);
void fill_with_undef(struct widener *w, struct phi_values set);

/* Right after an `if`; the result replaces from_else. */
void merge_into(struct widener *w, struct phi_values from_then, struct phi_values from_else);
void define_phis(struct widener *w, struct phi_values set);
