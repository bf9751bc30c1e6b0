/* Instruction selection.
 *
 * The function is read backward, and a pure instruction is translated only if a later one has asked
 * for its value. So a pattern absorbs an operand just by not asking.
 */
#pragma once

#include "target/x86/machine.h"

#define NO_EPOCH UINT32_MAX /* keeps loads where they are */

struct ref_facts {
    mach_value value; /* once somebody has asked */
    uint32_t uses, address_uses;
    uint32_t epoch; /* how many writes to memory precede it */
};

struct selector {
    const struct ir_func *fn;
    struct x86_func *out;
    struct ref_facts *facts;
    VEC(struct mach_inst) insts;     /* in reverse, but for those of the current IR instruction */
    uint32_t *buckets, bucket_count; /* of constants */
    uint32_t block, epoch;
    mach_value frame;
    unsigned frame_param;
    unsigned lanes; /* of 32 bits in a register */
    bool has_avx512;
};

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
mach_value x86_value(struct selector *s, ir_ref ref);
mach_value x86_splat(struct selector *s, ir_type type, uint64_t bits);
mach_value x86_real(struct selector *s, ir_type type, double real);
mach_value x86_lanes(struct selector *s, ir_type type, const uint64_t lanes[]);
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
bool x86_match_scaled(const struct selector *s, ir_ref ref, ir_ref *index, uint8_t *log2_scale);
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

static inline const struct ir_inst *inst_of(const struct selector *s, ir_ref ref)
{
    return ir_at(s->fn, ref);
}

static inline bool is_wide(ir_type type)
{
    return ir_element_bits(type) == 64;
}

static inline bool is_boolean(ir_type type)
{
    return ir_element(type) == IR_BOOL;
}

static inline ir_type with_element(ir_type type, ir_type element)
{
    return ir_vector(element, ir_lanes(type));
}

static inline uint64_t sign_bit(ir_type type)
{
    return UINT64_C(1) << (ir_element_bits(type) - 1);
}

static inline bool fits_32(int64_t number)
{
    return number == (int32_t)number;
}

static inline struct source in_value(mach_value value)
{
    return (struct source){.value = value};
}

static inline mach_value all_ones(struct selector *s, ir_type type)
{
    return x86_splat(s, type, UINT64_MAX);
}

static inline bool is_constant(const struct selector *s, ir_ref ref)
{
    return inst_of(s, ref)->op == OP_CONST;
}

static inline bool is_number(const struct selector *s, ir_ref ref, uint64_t number)
{
    const struct ir_inst *inst = inst_of(s, ref);
    return inst->op == OP_CONST && inst->imm == (number & low_bits(ir_element_bits(inst->type)));
}

static inline bool match_immediate(const struct selector *s, ir_ref ref, int32_t *immediate)
{
    const struct ir_inst *inst = inst_of(s, ref);
    int64_t number = is_wide(inst->type) ? (int64_t)inst->imm : (int32_t)inst->imm;
    *immediate = (int32_t)number;
    return inst->op == OP_CONST && fits_32(number);
}

/* May it be computed here instead, at no cost? */
static inline bool is_private(const struct selector *s, ir_ref ref)
{
    return s->facts[ref].uses == 1 && inst_of(s, ref)->block == s->block;
}

static inline const struct ir_inst *match_private(const struct selector *s, ir_ref ref, enum ir_op op)
{
    return inst_of(s, ref)->op == op && is_private(s, ref) ? inst_of(s, ref) : NULL;
}

/* What `ref` is the complement of, or IR_NONE. */
static inline ir_ref match_not(const struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    return inst->op == OP_XOR && is_number(s, inst->args[1], UINT64_MAX) ? inst->args[0] : IR_NONE;
}

/* Computing it here would not undo hoisting. */
static inline bool is_at_this_depth(const struct selector *s, ir_ref ref)
{
    return ir_block_at(s->fn, inst_of(s, ref)->block)->loop_depth == ir_block_at(s->fn, s->block)->loop_depth;
}
