/* Moving a slice's lanes to or from addresses that lie at known distances from each other, with vector
 * accesses and permutes. */
#pragma once

#include "simt/lanes.h"
#include "simt/plan.h"

/* Lane i of member m is at the start address + lane_offsets[i] + member_offsets[m]. */
struct transfer {
    struct lanes lanes;
    bool is_store;
    bool is_masked; /* some lanes may be off */
    ir_type element;
    struct ir_access access;
    unsigned member_count;
    int64_t lane_offsets[IR_MAX_LANES], member_offsets[MAX_BUNDLE];
};

/* The vector accesses that it takes, or 0 if a gather or scatter would do better. */
unsigned transfer_cost(const struct transfer *transfer);

/* Where the first lane's lowest member is, from the start address. With access.is_streaming, the caller
 * promises that this is aligned to a vector, and whole vectors that are so too are streamed. */
int64_t transfer_origin(const struct transfer *transfer);

/* `values` has a vector for each member. */
void emit_transfer(const struct transfer *transfer, ir_ref start, int64_t offset, ir_ref mask,
                   ir_ref values[]);

/* For 32-bit members close together, when each lane has an address of its own: those are in an array at
 * `base + offset`, and lane_offsets is not used. */
void transfer_records(const struct transfer *transfer, ir_ref base, uint64_t offset, ir_ref values[]);
