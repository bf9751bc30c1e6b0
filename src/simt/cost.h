/* A rough model of a wide, out-of-order core, good enough to compare ways of cutting wavefronts. */
#pragma once

#include "simt/plan.h"

/* Values are counted by whether they vary with x (1) and with the row (2), which gives their copies. */
enum { VALUE_CLASSES = 4 };
enum port { PORT_MULTIPLY, PORT_VECTOR, PORT_LOAD, PORT_STORE, PORT_SCALAR, PORT_COUNT };

/* A loop of a region, or the region itself, without the loops inside it. */
struct scope {
    double frequency;
    double work[VALUE_CLASSES][PORT_COUNT];
    unsigned latency;                  /* from one iteration to the next, or from start to end */
    unsigned registers[VALUE_CLASSES]; /* at the most crowded point */
    unsigned masks[VALUE_CLASSES];     /* that are live all through it */
    unsigned row_pointers;             /* bases that each row of slices needs one of */
    double stalls;                     /* cycles lost to mispredicted branches */
    bool is_ragged;                    /* its lanes' trip counts come straight from memory */
    bool diverges;                     /* as the data decides */
    bool leaps;                        /* through memory, so that longer runs are worth having */
};

struct cost_model {
    const struct plan *plan;
    VEC(struct scope) scopes; /* the region's own comes first */
    double size[VALUE_CLASSES];
    bool gathers, branches_on_data;
};

/* `ready` is scratch space with an element for each value. */
struct cost_model model_region(const struct plan *plan, const struct region *region, uint32_t *ready);
double cycles_per_slice(const struct cost_model *model, unsigned across, unsigned down);
