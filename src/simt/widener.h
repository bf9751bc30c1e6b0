/* What the parts of the widening pass share. */
#pragma once

#include "simt/lanes.h"
#include "simt/plan.h"

/* A value for each slice of the wavefront. Slices that cannot differ share the entry of the first of them. */
struct slices {
    ir_ref at[MAX_SLICES];
};

/* The lanes that are switched on. Each entry is a boolean vector, or a scalar for the whole slice. */
struct mask {
    struct slices slices;
    uint8_t varies;
    bool is_full;
    bool is_cut_by_ids; /* as by a bounds check, so idle lanes may point past the end of a buffer */
    bool has_a_lane;    /* in some slice */
};

struct widened {
    ir_ref *slices;
    uint32_t generation; /* that they belong to, if they are made on demand */
};

struct widener {
    const struct plan *plan;
    const struct ir_func *item; /* the program being widened */
    struct ir_builder *b;
    struct lanes lanes;
    struct widened *values;
    struct simt_report *report; /* or NULL */
    ir_ref launch, frame, tile[3];

    const struct region *region; /* NULL between regions */
    uint32_t generation;         /* changes with the region, and when a loop's values are made anew */
    unsigned slice_count;
    unsigned spread;  /* the ways in which a wavefront's work-items differ */
    ir_ref origin[3]; /* of the first slice */
    ir_ref first_item;
    struct mask mask;
    unsigned versions; /* how many branches around this point were emitted twice */
};

/* The bits of a slice's number that matter to a value which varies in these ways. */
static inline unsigned slice_bits(const struct widener *w, unsigned ways)
{
    if (!w->region)
        return 0;
    return (ways & BY_X ? w->region->across - 1 : 0) |
           (ways & BY_ROW ? w->slice_count - w->region->across : 0);
}

/* Visits the slices that stand for all the others. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares s */
#define FOR_EACH_SLICE(s, w, ways)                                               \
    for (unsigned s = 0, bits_##s = slice_bits(w, ways), more_##s = 1; more_##s; \
         (s) = ((s) - bits_##s) & bits_##s, more_##s = (s))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline ir_ref mask_at(const struct widener *w, const struct mask *mask, unsigned slice)
{
    return mask->slices.at[slice & slice_bits(w, mask->varies)];
}

/* Are the operands of this varying value to be had here? Not if it only arrives through its slot. */
static inline bool can_open(const struct widener *w, ir_ref ref)
{
    return is_derived(w->plan, ref) || &w->plan->regions.items[region_of_value(w->plan, ref)] == w->region;
}

/* values.c */
ir_ref value_at(struct widener *w, ir_ref ref, unsigned slice);
void define_value(struct widener *w, ir_ref ref, const struct slices *slices);
void widen_inst(struct widener *w, ir_ref ref);
void fetch_for_loop(struct widener *w, uint32_t header);
void copy_to_carried_phis(struct widener *w, uint32_t block);
ir_ref ask(struct widener *w, unsigned query, unsigned slice);

/* As a phi of that value holds it: a vector if it varies by lane. */
ir_ref as_varying(struct widener *w, ir_ref wide, unsigned ways);

/* The lanes that are on in any of the slices that `slice` stands for. */
ir_ref shared_mask(struct widener *w, const struct mask *mask, unsigned ways, unsigned slice);

ir_ref any_lane(struct widener *w, const struct mask *mask);

/* An i64 with a bit for each lane, from slice `first` on. */
ir_ref mask_bits(struct widener *w, const struct mask *mask, unsigned first);

/* widen.c: the blocks from `first` up to `end`, whole constructs and all. */
void widen_blocks(struct widener *w, uint32_t first, uint32_t end);
void widen_loop_body(struct widener *w, uint32_t header);

/* Notes how the instruction, or the construct with this condition, was widened. */
void remark(struct widener *w, ir_ref ref, enum simt_subject subject, enum simt_manner manner);
void remark_on_control(struct widener *w, ir_ref condition, enum simt_subject subject);

/* branch.c and loop.c */
void widen_if(struct widener *w, uint32_t head);
void widen_loop(struct widener *w, uint32_t header);

/* agreement.c. Is what this condition guards worth a second copy, for wavefronts in which all lanes agree? */
bool deserves_full_path(const struct widener *w, ir_ref condition);

/* A scalar that is true only if the condition is `wanted` in every lane, and as a rule whenever it is. */
ir_ref surely(struct widener *w, ir_ref condition, bool wanted);

/* place.c. A slice's lanes are at base + offset + scale * extend(index). */
struct place {
    ir_ref base;
    int64_t offset;
};

struct place base_of(struct widener *w, ir_ref access, unsigned slice);
ir_ref index_of(struct widener *w, ir_ref access, unsigned slice);
ir_ref add_index(struct widener *w, const struct address *address, ir_ref base, ir_ref index);

/* The part of the index that the lanes share, with the constant that came off it in `peeled`. */
ir_ref shared_index(struct widener *w, const struct address *address, unsigned slice, int64_t *peeled);

/* For an address that all lanes share. */
struct place scalar_place(struct widener *w, ir_ref access, unsigned slice);

/* access.c and serial.c */
void widen_load_or_store(struct widener *w, ir_ref leader);
void widen_atomic(struct widener *w, ir_ref ref);
ir_ref last_active_lane(struct widener *w, ir_ref value, ir_ref mask);
