/* Instruction selection for x86-64. */
#pragma once

#include "target/native/select.h"
#include "target/x86/machine.h"

/* What goes in ModRM.rm: a value, or memory. */
struct source {
    mach_value value, base, index;
    int32_t displacement;
    uint8_t log2_scale;
    bool is_memory, broadcasts;
};

struct request {
    uint16_t op;
    ir_type type;  /* of the result; IR_VOID if there is none */
    ir_type shape; /* gives the operand size and vector length, if `type` does not */
    uint8_t condition, flags, swappable;
    uint16_t variant;
    mach_value old, a, mask;
    struct source b;
    int32_t immediate;
    mach_regs clobbers;
};

/* Appends an instruction and returns its result. A packed float operation on a scalar type becomes
 * the scalar one. */
mach_value x86_request(struct selector *s, const struct request *request);
#define EMIT(s, ...) x86_request(s, &(struct request){.op = __VA_ARGS__})

/* select.c */
mach_value x86_translate(struct selector *s, ir_ref ref);

/* Helpers on values. The sources go where the instruction wants them. */
mach_value x86_unary(struct selector *s, enum x86_op op, ir_type type, mach_value a);
mach_value x86_binary(struct selector *s, enum x86_op op, ir_type type, mach_value a, mach_value b);
mach_value x86_with_immediate(struct selector *s, enum x86_op op, ir_type type, mach_value a,
                              int32_t immediate);

/* The same on IR operands, which may become memory operands. */
mach_value x86_unary_of(struct selector *s, enum x86_op op, ir_type type, ir_ref a);
mach_value x86_binary_of(struct selector *s, enum x86_op op, ir_type type, ir_ref a, ir_ref b);

/* select_memory.c */
struct source x86_address(struct selector *s, ir_ref address, int64_t displacement);
bool x86_can_fold(const struct selector *s, enum x86_op op, ir_ref ref);
struct source x86_source(struct selector *s, enum x86_op op, ir_ref ref);
struct source x86_scratch(struct selector *s, enum scratch_area area, unsigned offset);
mach_value x86_load(struct selector *s, ir_type type, struct source from);
void x86_store(struct selector *s, ir_type type, struct source to, mach_value value);
mach_value x86_select_memory(struct selector *s, ir_ref ref);

/* select_scalar.c */
mach_value x86_select_scalar(struct selector *s, const struct ir_inst *inst);
mach_value x86_scalar_product(struct selector *s, enum ir_op op, ir_type type, mach_value a, mach_value b);
mach_value x86_move_if(struct selector *s, unsigned condition, ir_type type, mach_value then,
                       mach_value otherwise);

/* select_vector.c */
mach_value x86_select_packed(struct selector *s, const struct ir_inst *inst);
mach_value x86_select_vector(struct selector *s, const struct ir_inst *inst);

/* select_float.c */
mach_value x86_select_float(struct selector *s, const struct ir_inst *inst);
mach_value x86_convert(struct selector *s, enum ir_op op, ir_type to, ir_type from, mach_value a);
mach_value x86_select_conversion(struct selector *s, const struct ir_inst *inst);

/* select_compare.c */
unsigned x86_set_flags(struct selector *s, ir_ref condition);
mach_value x86_select_boolean(struct selector *s, ir_ref ref);
mach_value x86_select_choice(struct selector *s, const struct ir_inst *inst);
mach_value x86_float_mask(struct selector *s, ir_type type, unsigned relations, mach_value a,
                          struct source b);
mach_value x86_blend(struct selector *s, ir_type type, mach_value mask, mach_value then,
                     mach_value otherwise);
mach_value x86_mask_for(struct selector *s, ir_type type, mach_value mask);
mach_value x86_mask_bits(struct selector *s, ir_type type, mach_value mask);

/* select_lanes.c */
mach_value x86_select_lanes(struct selector *s, const struct ir_inst *inst);
mach_value x86_half(struct selector *s, ir_type half, mach_value whole, bool is_high);
mach_value x86_concat(struct selector *s, ir_type whole, mach_value low, mach_value high);
mach_value x86_truncate(struct selector *s, ir_type to, mach_value wide);
mach_value x86_pack(struct selector *s, ir_type from, mach_value value, unsigned size);

/* The last resort: a conversion, or with `b` a product, done on each lane in turn. */
mach_value x86_by_lanes(struct selector *s, enum ir_op op, ir_type to, ir_type from, mach_value a,
                        mach_value b);

static inline bool has_avx512(const struct selector *s)
{
    return s->features == X86_AVX512;
}

static inline bool fits_32(int64_t number)
{
    return number == (int32_t)number;
}

static inline struct source in_value(mach_value value)
{
    return (struct source){.value = value};
}

static inline bool match_immediate(const struct selector *s, ir_ref ref, int32_t *immediate)
{
    const struct ir_inst *inst = inst_of(s, ref);
    int64_t number = is_wide(inst->type) ? (int64_t)inst->imm : (int32_t)inst->imm;
    *immediate = (int32_t)number;
    return inst->op == OP_CONST && fits_32(number);
}
