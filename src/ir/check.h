/* Checked mode: code that is added to a lifted kernel, and the memory through which it talks with the
 * runtime.
 *
 * A checked kernel has a longer kernarg segment, which goes on with a check_header, the bounds of its
 * objects, and a record for each site.
 */
#pragma once

#include "hsail/abi.h"
#include "ir/build.h"
#include "ir/launch.h"

enum {
    IR_CHECK_BOUNDS = 1 << 0, /* and barriers */
    IR_CHECK_RACES = 1 << 1,  /* only together with bounds */
    IR_CHECK_TIME = 1 << 2,   /* loops end once the launch has a fault; needs no longer segment */
};

/* The group segment is longer too: a check_scratch, and then the shadow of what came before it. */
struct check_header {
    uint32_t scratch_at, shadow_size;
};

struct check_scratch {
    uint64_t barrier; /* the last to have been reached: a number for it in the high word, and its loc */
    uint32_t epoch;   /* how many the group has passed */
    uint32_t unused;
};

/* For an argument, these are of what it points to. Addresses in the group and private segments are offsets.
 */
struct check_bounds {
    uint64_t low;
    uint64_t readable, writable; /* bytes from there */
    uint64_t space;
    uint64_t shadow; /* the address of the first cell for `low` */
    uint64_t plane;  /* bytes from a cell to the next of its granule; 0 if there is no shadow */
};

/* After the objects' bounds come those for an address of unknown origin. */
enum { CHECK_ANY_GLOBAL, CHECK_ANY_GROUP, CHECK_ANY_PRIVATE, CHECK_DEFAULTS };

/* Each granule of memory has three cells, each 0 or the tag of an access: the last write, the last read, and
 * a read by another work-item. A tag has the work-item's number in its high word. */
enum { CELL_WRITE, CELL_READ, CELL_OTHER_READ, CELL_COUNT };
enum { CELL_SIZE = sizeof(uint64_t) };
enum {
    TAG_SITE_MASK = 0x7fff /* 1 + its number */,
    TAG_IS_ATOMIC = 0x8000,
    TAG_EPOCH_SHIFT = 16,
    TAG_EPOCH_LIMIT = 0xffff
};

enum check_kind { CHECK_ACCESS, CHECK_RACE, CHECK_UNSET, CHECK_BARRIER };

#define CHECK_VARYING_BOUNDS UINT32_MAX

struct check_site {
    uint32_t loc, bounds;
    ir_ref failure; /* an instruction that runs when it fails */
    ir_ref offset;  /* of an access, from the start of its bounds */
    uint8_t kind, size, alignment;
    bool writes;
};

/* The first work-item to fail at a site fills it in. All barriers share one. */
struct check_record {
    uint64_t count, work_item;
    uint64_t bounds; /* their number */
    uint64_t offset; /* from `low`; or as check_scratch's barrier, 0 for the kernel's end */
    uint64_t other;  /* the tag that it raced with; or likewise the barrier that another has reached */
};

/* Where a kernel can see its groups, work-items are numbered group by group, each from a multiple of this.
 * Otherwise they have their flat ids. */
enum { CHECK_GROUP_STEP = 64 };

struct ir_checks {
    uint32_t header_at, bounds_at, records_at; /* in the kernarg segment */
    VEC(struct check_site) sites;
    bool finds_races;   /* as asked, unless... */
    bool orders_itself; /* ...atomics may put its accesses in order, which a shadow does not see */
    uint8_t global_granule, group_granule; /* in bytes */
};

/* A value that is the address of a variable. */
struct ir_anchor {
    ir_ref value;
    uint32_t object;
};

/* A set of bounds has a bit for each of the first 64. */
static inline uint64_t check_bounds_bit(uint32_t bounds)
{
    return bounds < 64 ? UINT64_C(1) << bounds : 0;
}

struct check_request {
    unsigned kinds;       /* IR_CHECK_BOUNDS and the others */
    uint64_t safe_bounds; /* the set that the launch is known to keep to; the sites are the same with any */
};

/* Adds the checks to a function that has been surveyed, and with bounds sets its kernel's `checks`. */
void ir_add_checks(struct ir_func *fn, struct check_request request, const struct kernel_abi *abi,
                   const struct ir_anchor *anchors, uint32_t anchor_count);

/* A work-item that was stopped has left its work undone, so the rest of its group must not pass a barrier. */
ir_ref ir_none_has_stopped(struct ir_builder *b);

/* The set of bounds that a launch might not keep to. `checked` was made with none taken as safe, and the
 * launch has its longer kernarg segment. */
uint64_t ir_doubted_bounds(struct arena *arena, const struct ir_func *checked, const struct launch *launch);
