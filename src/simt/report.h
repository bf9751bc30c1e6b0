/* What SIMT lowering decided, for `halyard explain`. */
#pragma once

#include "base/arena.h"
#include "base/diag.h"

#define SIMT_SUBJECTS(X) \
    X(LOAD, "load") X(STORE, "store") X(ATOMIC, "atomic") X(BRANCH, "branch") X(LOOP, "loop")

#define SIMT_MANNERS(X)                                                 \
    X(SCALAR, "scalar")                                                 \
    X(UNIFORM, "uniform")                                               \
    X(CONTIGUOUS, "contiguous")                                         \
    X(STRIDED, "strided")                                               \
    X(TESTED, "contiguous or strided if a test says so, else gathered") \
    X(TABLE, "from a table in registers")                               \
    X(RECORDS, "gathered as whole records")                             \
    X(GATHERED, "gathered")                                             \
    X(SERIAL, "lane by lane")                                           \
    X(COMBINED, "combined into one")                                    \
    X(EDGE, "divergent only where the ids decide so")                   \
    X(DIVERGENT, "divergent")

#define X(id, text) SIMT_##id,
enum simt_subject { SIMT_SUBJECTS(X) };
enum simt_manner { SIMT_MANNERS(X) };
#undef X

/* There may be several alike, where code was emitted more than once. */
struct simt_remark {
    struct source_loc loc;
    enum simt_subject subject;
    enum simt_manner manner;
};

/* Of the code between two barriers. */
struct simt_wavefront {
    struct source_loc start;
    unsigned across, down;
};

struct simt_report {
    unsigned lanes;
    bool is_coroutine; /* as a barrier may not be reached by the whole group */
    VEC(struct simt_wavefront) wavefronts;
    VEC(struct simt_remark) remarks;
};
