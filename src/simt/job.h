/* A bundle of loads or stores, on its way through one wavefront. */
#pragma once

#include "simt/transfer.h"
#include "simt/widener.h"

struct job {
    struct widener *w;
    ir_ref leader;
    const struct address *address;
    struct transfer transfer;
    unsigned varies;
    struct slices masks;
    struct slices values[MAX_BUNDLE]; /* to be stored, or as loaded, all with the leader's type */
};

static inline ir_ref member_of(const struct job *job, unsigned m)
{
    return job->address->bundle.items[m];
}

static inline void remark_on_job(const struct job *job, enum simt_manner manner)
{
    VEC_FOR_EACH (member, job->address->bundle)
        remark(job->w, *member, job->transfer.is_store ? SIMT_STORE : SIMT_LOAD, manner);
}

/* With no mask, index or value yet. */
static inline struct ir_inst access_like(const struct job *job, enum ir_op op, struct place place)
{
    return (struct ir_inst){.op = op,
                            .type = job->transfer.is_store ? IR_VOID : job->transfer.element,
                            .args = {place.base},
                            .imm = (uint64_t)place.offset,
                            .access = job->transfer.access};
}

/* scatter.c: for addresses with no pattern. If that `is_rare`, the code is kept small. */
void access_scattered(struct job *job, bool is_rare);
