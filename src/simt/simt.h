/* SIMT lowering: one work-item's program becomes a program over vectors that runs whole tiles.
 *
 * A tile is the unit of work that a thread takes. It is a work-group, unless the kernel cannot tell
 * what shape its groups have; then it is whatever shape runs best.
 */
#pragma once

#include "ir/ir.h"
#include "ir/launch.h"
#include "simt/report.h"

/* The widened program's entry. It runs `count` tiles, at least one, along x from tile (x, y, z).
 * `frame` is this thread's scratch memory, aligned to SIMT_FRAME_ALIGNMENT. */
typedef void simt_entry(const struct launch *launch, void *frame, uint32_t x, uint32_t y, uint32_t z,
                        uint32_t count);

enum simt_param {
    SIMT_PARAM_LAUNCH,
    SIMT_PARAM_FRAME,
    SIMT_PARAM_X,
    SIMT_PARAM_Y,
    SIMT_PARAM_Z,
    SIMT_PARAM_COUNT
};

/* The frame starts with a uint32_t that the caller fills in: the number of this thread. */
enum { SIMT_FRAME_ALIGNMENT = 256 };

/* What lowering knows of a processor. */
struct simt_machine {
    unsigned lanes; /* of 32 bits, in a vector register */
    unsigned vector_registers;
    bool has_mask_registers; /* so masks are cheap and take no vector register */
};

/* How many work-items run in step. Zeros leave the choice to the lowering. A width that the kernel
 * could observe is never used. */
struct simt_width {
    uint8_t lanes;  /* 1, or any more for the machine's */
    uint8_t slices; /* registers side by side */
};

/* Everything about a launch that code is specialised on. It has no padding, so memcmp compares it. */
struct simt_shape {
    uint16_t tile[3];
    uint16_t extent[3]; /* of the tiles that this code runs; 0 if smaller than `tile` and read at run time */
    uint16_t unit_strides; /* bit i: the kernel's stride argument i is 1 */
    struct simt_width width;
    uint8_t private_log2; /* of the private segment's size, if the kernel has a call stack */
    bool streams;         /* stores may pass the caches by, and the entry's caller must fence them */
    bool is_large;        /* a grid size or global offset may reach 2^30 */
    bool has_offset;      /* a global offset is not 0 */
};

/* Sees the function after each stage. False stops the lowering. */
struct simt_observer {
    bool (*see)(void *context, const char *stage, const struct ir_func *fn);
    void *context;
    struct simt_report *report; /* NULL, or zeroed and to be filled in */
};

enum { SIMT_MAX_RIVALS = 3 };

/* Other widths that may well be as good as the chosen one. */
struct simt_rivals {
    struct simt_width widths[SIMT_MAX_RIVALS];
    unsigned count;
};

struct simt_program {
    struct ir_func *fn;  /* a simt_entry; NULL after an error */
    uint64_t frame_size; /* the group segment follows */
    struct simt_rivals rivals;
};

/* Changes `lifted`. The kernel's wave size must be at least the machine's lanes, if it can observe it. */
struct simt_program simt_lower(struct ir_func *lifted, struct simt_machine machine, struct simt_shape shape,
                               struct simt_observer observer, struct diag *diag);
