/* What the parts of the checking pass share. They append to the builder's block, and may go on in another. */
#pragma once

#include "ir/build.h"
#include "ir/check.h"

/* Where an address came from. Other numbers are FIRST_OBJECT plus an object's. */
enum origin {
    ORIGIN_NEUTRAL, /* undefined, or not yet seen */
    ORIGIN_UNKNOWN,
    ORIGIN_DISTANCE, /* from one object to somewhere else */
    ORIGIN_VARYING,  /* it depends on the path */
    ORIGIN_FIRST_OBJECT,
};

static inline bool is_traced(uint32_t origin)
{
    return origin >= ORIGIN_VARYING;
}

struct checker {
    struct ir_builder b;
    struct ir_checks *checks;
    uint64_t safe_bounds;
    const uint32_t *origins; /* by value */
    ir_ref *numbers;         /* by value whose origin varies: of its object, or 0 if that is unknown */
    ir_ref *constants;       /* by object: its number */
    bool *ends_a_loop;       /* by value: it may decide to */
    bool *is_examined;       /* by value: it is more than copied into local memory */
    bool has_barriers;
    bool may_miss_writes;                      /* to local memory, through flat addresses of unknown origin */
    bool lanes_meet;                           /* it has barriers for a wavefront */
    ir_ref segment_bases[IR_SPACE_SCRATCH];    /* of the segments that have flat addresses in this kernel */
    ir_ref work_item, group_start, group_step; /* its number, its group's first, and from that to the next */
    ir_ref local_id, group_items;              /* flat */
    ir_ref scratch;
};

/* An access that is being checked. */
struct site {
    struct check_site facts;
    ir_ref bounds, offset; /* the number of its bounds, and where it is in them */
};

/* origin.c */
uint32_t *trace_origins(const struct ir_func *fn, const struct kernel_abi *abi,
                        const struct ir_anchor *anchors, uint32_t anchor_count);

/* emit.c */
ir_ref load_from(struct ir_builder *b, enum ir_space space, ir_type type, ir_ref address, uint64_t offset);
void store_to(struct ir_builder *b, enum ir_space space, ir_ref address, uint64_t offset, ir_ref value);
ir_ref read_kernarg(struct ir_builder *b, ir_type type, uint64_t offset);
ir_ref read_bounds(struct checker *c, const struct site *site, size_t field);
/* A field that is an address, in the type of the site's. */
ir_ref read_bounds_address(struct checker *c, const struct site *site, size_t field, ir_type type);
uint32_t add_site(struct checker *c, struct check_site facts);
void record_failure(struct checker *c, uint32_t number, const struct site *site, ir_ref other);

/* access.c */
bool *find_loop_enders(const struct ir_func *fn);
bool needs_guard(const struct ir_func *fn, const struct ir_inst *inst);
void guard_access(struct checker *c, ir_ref ref);

/* doubt.c */
void drop_doubted_promises(struct checker *c);

/* barrier.c. IR_NONE stands for the kernel's end. */
void check_barrier(struct checker *c, ir_ref barrier);

/* race.c */
void plan_race_checks(struct checker *c);
void clear_group_shadow(struct checker *c);
/* Emits the access too, and returns it. */
ir_ref watch_access(struct checker *c, const struct site *site, ir_ref ref);

/* loops.c */
void make_loops_stoppable(struct ir_func *fn);
