/* Instruction selection for AArch64.
 *
 * A vector of two 32-bit lanes, and a scalar float, lie at the low end of a register whose rest is unknown.
 * So is the upper half of an i32's.
 */
#pragma once

#include "target/arm64/machine.h"
#include "target/native/select.h"

struct request {
    uint16_t op;
    ir_type type; /* of the result; IR_VOID if there is none */
    uint8_t as;   /* if it is not that type's */
    uint8_t flags;
    mach_value d, n, m, a, mask;
    int32_t i, j;
    uint8_t k;
    mach_regs clobbers;
};

/* select.c. Appends an instruction and returns its result. */
mach_value arm64_request(struct selector *s, const struct request *request);
#define EMIT(s, ...) arm64_request(s, &(struct request){.op = __VA_ARGS__})

enum arm64_arrangement arm64_arrangement_of(const struct selector *s, ir_type type);
mach_value arm64_unary(struct selector *s, enum arm64_op op, ir_type type, mach_value n);
mach_value arm64_binary(struct selector *s, enum arm64_op op, ir_type type, mach_value n, mach_value m);
mach_value arm64_binary_of(struct selector *s, enum arm64_op op, const struct ir_inst *inst);

/* select_scalar.c */
mach_value arm64_select_scalar(struct selector *s, const struct ir_inst *inst);
mach_value arm64_scalar_operation(struct selector *s, enum ir_op op, ir_type type, mach_value a,
                                  mach_value b);
mach_value arm64_add_constant(struct selector *s, ir_type type, mach_value value, int64_t amount);

/* `op` is one with an immediate of 12 bits, and `opposite` the one for its negation. False if neither will
 * do. */
bool arm64_try_immediate(struct selector *s, struct request request, enum arm64_op opposite, int64_t amount);

/* select_vector.c */
mach_value arm64_select_vector(struct selector *s, const struct ir_inst *inst);
mach_value arm64_select_packed(struct selector *s, const struct ir_inst *inst);
mach_value arm64_count_ones(struct selector *s, ir_type type, mach_value vector);

/* select_float.c */
mach_value arm64_select_float(struct selector *s, const struct ir_inst *inst);
mach_value arm64_select_conversion(struct selector *s, const struct ir_inst *inst);

/* select_compare.c */
unsigned arm64_set_flags(struct selector *s, ir_ref condition);
mach_value arm64_select_boolean(struct selector *s, ir_ref ref);
mach_value arm64_select_choice(struct selector *s, const struct ir_inst *inst);
mach_value arm64_blend(struct selector *s, ir_type type, mach_value mask, mach_value then,
                       mach_value otherwise);

/* select_lanes.c */
mach_value arm64_select_lanes(struct selector *s, const struct ir_inst *inst);

/* Between a general register and the first lane of a vector, or from any. `type` has the lanes' size. */
mach_value arm64_to_vector(struct selector *s, ir_type type, mach_value scalar);
mach_value arm64_from_lane(struct selector *s, ir_type type, mach_value vector, unsigned lane);

/* select_memory.c */
mach_value arm64_select_memory(struct selector *s, ir_ref ref);

/* Makes a load that is_movable_load here: as this type, or into every lane of it. */
mach_value arm64_load_as(struct selector *s, ir_type type, ir_ref load);

/* select_atomic.c */
mach_value arm64_select_atomic(struct selector *s, const struct ir_inst *inst);

/* A register's worth of anything. */
#define ANY_VECTOR ir_vector(IR_I32, 4)

static inline int64_t constant_of(const struct selector *s, ir_ref ref)
{
    return sign_extend(inst_of(s, ref)->imm, ir_element_bits(ir_type_of(s->fn, ref)));
}
