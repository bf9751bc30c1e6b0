/* What SIMT lowering finds out about a kernel before it widens it.
 *
 * A tile's work-items are cut into slices of one register's lanes. Barriers cut the program into regions,
 * and each region becomes a loop over wavefronts of a few slices, as many as suit it. What lies between
 * regions is the same for the whole group, and runs once.
 */
#pragma once

#include "ir/build.h"
#include "simt/simt.h"

enum { MAX_SLICES = 16, MAX_TERMS = 8, MAX_BUNDLE = 16 };

/* How a tile is cut. If its rows do not fill the lanes, it is read as one long row of flat ids. */
struct slicing {
    unsigned lanes;
    bool is_flat;
    uint32_t row_length; /* in work-items; 0 if it is read at run time */
    uint32_t count[3];   /* slices along each axis */
};

/* What a value may differ with, as a set. A value with none is uniform: the same for the whole group. */
enum {
    BY_LANE = 1 << 0, /* so it is a vector */
    BY_X = 1 << 1,    /* the slice's place in its row */
    BY_ROW = 1 << 2,
    BY_WAVE = 1 << 3, /* it is the same in one wavefront's active lanes, but maybe not in the next's */
};

enum extension { EXTEND_NONE, EXTEND_SIGN, EXTEND_ZERO };

struct term {
    ir_ref value;
    uint8_t extension; /* of an i32 in a 64-bit sum */
    int64_t scale;
};

struct linear {
    struct term terms[MAX_TERMS];
    unsigned count;
    int64_t constant;
};

/* An address is  base + scale * extend(index + pattern[lane]).
 * The base is the same in all lanes. The index is summed in 32 bits, unless it is not extended. */
struct address {
    struct linear base, index;
    int64_t scale, pattern[IR_MAX_LANES];
    uint8_t extension;
    uint8_t varies;    /* all together */
    bool is_indexed;   /* a term of the index differs by lane, in a way that is known only at run time */
    bool is_scattered; /* and is unlikely to be consecutive */
    bool may_stream;   /* a store to a large buffer that the kernel does not read */
    bool may_wrap;     /* the index may overflow between one lane and the next */
    struct term leap;  /* how far it moves in each iteration of a grid-stride loop; else IR_NONE */
    /* Accesses to the fields of one structure are made together, where the leader stands. */
    ir_ref leader;
    ir_ref_vec bundle; /* of the leader: in program order */
};

struct value_plan {
    uint8_t varies;
    uint8_t cost;          /* to compute it again from ids and uniform values; UINT8_MAX if it cannot be */
    bool is_geometric : 1; /* it follows from those alone, at any cost */
    bool is_pattern : 1;   /* it follows from the lane's number and constants */
    bool is_regular : 1;   /* it is a linear sum of patterns and of values that all lanes share */
    bool is_loaded : 1;    /* its lanes come from memory */
    bool is_needed : 1;
    bool is_carried : 1;         /* a varying phi between regions, which lives in its slot */
    bool is_saved : 1;           /* another region reads it from its slot */
    uint32_t position, last_use; /* in program order */
    uint64_t slot;               /* in the frame: an array with an element for each work-item */
    struct address *address;     /* of a memory access */
};

/* Only the work-items for which `x OP value` holds have anything to do, x being their place in the row. */
struct bound {
    ir_ref value; /* uniform; IR_NONE if there is no bound */
    uint8_t op;
};

struct region {
    uint32_t first, end;   /* blocks */
    unsigned across, down; /* slices in a wavefront: powers of two */
    uint32_t row_slices;   /* those of each row that it visits */
    struct bound bound;
    bool is_uniform; /* it runs once, and not for each wavefront */
};

struct plan {
    struct ir_builder item; /* holds the structured program of one work-item, and its ranges */
    struct ir_func *fn;
    struct simt_machine machine;
    struct simt_shape shape;
    struct slicing slicing;
    uint8_t every_way; /* how one work-item can differ from another */
    struct value_plan *values;
    uint32_t *region_of; /* by block */
    uint32_t *end_of;    /* by block: the position of its exit */
    VEC(struct region) regions;
    struct simt_rivals rivals;
    bool is_coroutine;
    bool
        is_any_shape; /* only to learn what is uniform: the shape stands for all others, and is not assumed */
    double cycles;    /* for a tile, by the cost model */
    bool wastes_lanes; /* so another slicing may be better */
    uint64_t private_offset, private_stride, frame_size;
};

/* The start of the frame. */
enum {
    FRAME_UNIT_ID = 0,
    FRAME_SCRATCH_WORD = 4,
    FRAME_NOWHERE = 256, /* may be read and written at will, for 128 bytes to either side */
    FRAME_LANE_ARRAYS = 512,
    LANE_ARRAY_SIZE = 8 * MAX_SLICES * IR_MAX_LANES,
    FRAME_SLOTS = FRAME_LANE_ARRAYS + 4 * LANE_ARRAY_SIZE
};

/* A value is computed where it is wanted, in any region, if that costs no more than this. */
enum { MAX_DERIVED_COST = 24 };

static inline unsigned varies(const struct plan *plan, ir_ref ref)
{
    return plan->values[ref].varies;
}

static inline bool is_derived(const struct plan *plan, ir_ref ref)
{
    return varies(plan, ref) && plan->values[ref].cost <= MAX_DERIVED_COST;
}

static inline uint32_t region_of_value(const struct plan *plan, ir_ref ref)
{
    return plan->region_of[ir_at(plan->fn, ref)->block];
}

static inline bool is_loop_header(const struct ir_block *block)
{
    return block->latch != IR_NO_BLOCK;
}

static inline bool is_if_head(const struct ir_block *block)
{
    return block->merge != IR_NO_BLOCK;
}

static inline uint64_t padded_item_count(const struct slicing *slicing)
{
    return (uint64_t)slicing->lanes * slicing->count[0] * slicing->count[1] * slicing->count[2];
}

/* specialize.c. `step` is what rows are padded to. */
struct slicing slice_rows(struct simt_shape shape, unsigned lanes, unsigned step);
struct slicing slice_tile(const struct ir_kernel *kernel, struct simt_shape shape, unsigned lanes);

/* Sets fn. False if the program nests too deeply. */
bool specialize(struct plan *plan, const struct ir_func *lifted);
ir_ref current_size(struct ir_builder *b, ir_ref grid_size, ir_ref id, uint32_t tile);

/* yield.c */
void yield_at_barriers(struct ir_func *fn);

/* regions.c */
void find_regions(struct plan *plan);
bool barriers_are_uniform(const struct plan *plan);

/* divergence.c */
void analyse_divergence(struct plan *plan);

/* A sum, a difference, an extension or a constant multiple. */
bool is_linear(const struct ir_func *fn, const struct ir_inst *inst);

/* induction.c: true if it changed anything. */
bool simplify_loops(struct plan *plan);

/* address.c and bundle.c */
void analyse_addresses(struct plan *plan);
void bundle_accesses(struct plan *plan);

/* Is the access better made from a whole variable in registers? Or, lane by lane, with its bundle? */
bool is_small_table(const struct plan *plan, ir_ref access);
bool is_record(const struct plan *plan, ir_ref access);

/* The bytes by which an address's constants move it, if its index does not wrap. */
int64_t fixed_offset(const struct address *address);

/* The values that an instruction needs, seeing through its address. */
struct uses {
    ir_ref refs[2 * MAX_TERMS + IR_MAX_ARGS];
    unsigned count;
};

void find_uses(const struct plan *plan, ir_ref ref, struct uses *uses);

/* slots.c */
void find_needed_values(struct plan *plan);
void assign_slots(struct plan *plan);
void place_private_memory(struct plan *plan);

/* Must the input on this edge be written to the phi's slot? */
bool needs_copy(const struct plan *plan, ir_ref phi, unsigned edge);

/* coverage.c: sets is_uniform, bound and row_slices. */
void find_coverage(struct plan *plan);

/* width.c: also sets cycles, wastes_lanes and rivals. */
void choose_wavefronts(struct plan *plan);

/* widen.c */
struct ir_func *widen(const struct plan *plan, struct simt_report *report);
