/* What the parts of the PTX writer share. Every value has a register of its own, since the driver allocates.
 * Short sequences also use %q (a predicate), %h (16 bits), %t0 and %t1 (32) and %x0 to %x2 (64), and
 * constants are stored from %e0 to %e3 (32) and %y0 and %y1 (64). */
#pragma once

#include "target/ptx/ptx.h"

enum ptx_class { PTX_PREDICATE, PTX_WORD, PTX_LONG, PTX_CLASS_COUNT };

struct ptx_value {
    uint32_t number;     /* of its register; a phi's input arrives in the next one */
    bool is_varying;     /* it may differ between the work-items of a group that compute it together */
    bool shows_its_bits; /* something other than arithmetic reads it */
    uint8_t run_length;  /* of a load or store: the elements that it moves; 0 if another does it */
    ir_ref run[4];
};

struct ptx_writer {
    const struct ir_func *fn;
    const struct ptx_options *options;
    struct ptx_entry entry;
    struct text *out;
    struct ptx_value *values;
    uint32_t *masks; /* by block: the %m register that has the lanes that run it together */
    uint32_t mask_count, label_count;
    bool has_aligned_barriers;
    bool synchronizes; /* it has an atomic or a fence */
    /* By alias class: the kernel may write such memory outside its group and private segments. */
    bool is_written[UINT8_MAX + 1];
};

struct ptx_word {
    char text[48];
};

struct ptx_word ptx_word(const char *format, ...) PRINTF_LIKE(1, 2);
struct ptx_word ptx_register(ir_type type, uint32_t number);
struct ptx_word ptx_operand(const struct ptx_writer *w, ir_ref ref); /* a register or a constant */
void ptx_line(struct ptx_writer *w, const char *format, ...) PRINTF_LIKE(2, 3);

/* The text lasts to the end of the statement. */
#define OPERAND(ref) ptx_operand(w, ref).text

/* "pred", "f32", or for an integer the letter `kind` and its width. */
const char *ptx_type(ir_type type, char kind);

static inline enum ptx_class ptx_class_of(ir_type type)
{
    return type == IR_BOOL ? PTX_PREDICATE : ir_element_bits(type) == 32 ? PTX_WORD : PTX_LONG;
}

/* lanes.c */
void ptx_plan_lanes(struct ptx_writer *w);
void ptx_write_first_mask(struct ptx_writer *w);
void ptx_write_next_masks(struct ptx_writer *w, uint32_t number);
void ptx_write_convergent(struct ptx_writer *w, ir_ref ref);

/* loops.c */
void ptx_step_pointers(struct ir_func *fn);
unsigned ptx_unrolled_trips(const struct ir_func *fn,
                            uint32_t number); /* 0 unless the block is such a loop */

/* If the block is a loop that gains by batches, sets %q to whether it has that many trips to go. */
enum { PTX_BATCH_TRIPS = 16 };
bool ptx_write_batch_test(struct ptx_writer *w, uint32_t number);

/* dot.c: false if this ADD is no dot product. */
bool ptx_write_dot_product(struct ptx_writer *w, ir_ref ref);

/* memory.c */
void ptx_plan_memory(struct ptx_writer *w);
void ptx_write_memory(struct ptx_writer *w, ir_ref ref);

/* arithmetic.c */
void ptx_plan_arithmetic(struct ptx_writer *w);
void ptx_write_arithmetic(struct ptx_writer *w, ir_ref ref);
