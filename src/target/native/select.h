/* The part of instruction selection that knows no instruction set.
 *
 * The function is read backward, and a pure instruction is translated only if a later one has asked
 * for its value. So a pattern absorbs an operand just by not asking.
 */
#pragma once

#include "target/native/func.h"

#define NO_EPOCH UINT32_MAX /* keeps loads where they are */

struct ref_facts {
    mach_value value; /* once somebody has asked */
    uint32_t uses, address_uses;
    uint32_t epoch; /* how many writes to memory precede it */
    bool is_free;   /* its value is another's, or a constant */
};

struct selector {
    const struct ir_func *fn;
    struct native_func *out;
    const struct selection_rules *rules;
    unsigned features; /* the back end's */
    unsigned lanes;    /* of 32 bits in a register */
    bool has_mask_registers;
    unsigned frame_param;

    struct ref_facts *facts;
    VEC(struct mach_inst) insts;     /* in reverse, but for those of the current IR instruction */
    uint32_t *buckets, bucket_count; /* of constants */
    uint32_t block, epoch;
    mach_value frame;
};

struct selection_rules {
    uint8_t argument_regs[6], frame_reg;

    /* Appends the instructions, and returns the result. */
    mach_value (*translate)(struct selector *s, ir_ref ref);
    /* Returns the condition code that then says whether the scalar boolean holds; `^ 1` negates one. */
    unsigned (*set_flags)(struct selector *s, ir_ref condition);
    /* The value that a pure instruction needs no code for, such as its operand's; otherwise 0. */
    mach_value (*free_value)(struct selector *s, const struct ir_inst *inst);
};

/* Fills in `s.out`, but for its classes of registers. The selector needs its fields up to `frame_param`. */
void native_select(struct selector s);

mach_value native_value(struct selector *s, ir_ref ref);
mach_value native_splat(struct selector *s, ir_type type, uint64_t bits);
mach_value native_real(struct selector *s, ir_type type, double real);
mach_value native_lanes(struct selector *s, ir_type type, const uint64_t lanes[]);
mach_value native_copy(struct selector *s, ir_type type, mach_value value);

/* Appends an instruction that is blank but for its result, which it has unless the type is IR_VOID. */
struct mach_inst *native_append(struct selector *s, ir_type type);

/* Without mask registers, a boolean lane is all ones or all zeros, and the lanes fill a register. */
static inline ir_type storage_type(const struct selector *s, ir_type type)
{
    if (ir_element(type) != IR_BOOL || !ir_is_vector(type) || s->has_mask_registers)
        return type;
    return ir_vector(ir_lanes(type) == s->lanes ? IR_I32 : IR_I64, ir_lanes(type));
}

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

static inline mach_value all_ones(struct selector *s, ir_type type)
{
    return native_splat(s, type, UINT64_MAX);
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

/* A product with 1, 2, 4 or 8. */
static inline bool match_scaled(const struct selector *s, ir_ref ref, ir_ref *index, uint8_t *log2_scale)
{
    const struct ir_inst *inst = inst_of(s, ref);
    if ((inst->op != OP_SHL && inst->op != OP_MUL) || !is_constant(s, inst->args[1]))
        return false;
    uint64_t amount = inst_of(s, inst->args[1])->imm;
    if (inst->op == OP_MUL)
        amount = is_power_of_two(amount) ? log2_floor(amount) : UINT64_MAX;
    if (amount > 3)
        return false;
    *index = inst->args[0];
    *log2_scale = (uint8_t)amount;
    return true;
}

/* A sum that is needed in a register anyway is better used from there. */
static inline const struct ir_inst *match_sum(const struct selector *s, ir_ref ref)
{
    const struct ref_facts *facts = &s->facts[ref];
    bool is_absorbed = facts->uses == 1 || facts->uses == facts->address_uses;
    return inst_of(s, ref)->op == OP_ADD && is_absorbed && is_at_this_depth(s, ref) ? inst_of(s, ref) : NULL;
}

static inline ir_ref mask_of(const struct selector *s, const struct ir_inst *access)
{
    return is_number(s, access->args[1], 1) ? IR_NONE : access->args[1];
}

static inline bool is_narrow(const struct ir_inst *access)
{
    return access->access.size < 4;
}

static inline bool is_movable_load(const struct selector *s, ir_ref ref)
{
    const struct ir_inst *load = match_private(s, ref, OP_LOAD);
    return load && !s->facts[ref].value && !mask_of(s, load) && !is_narrow(load) &&
           !load->access.is_volatile &&
           (s->facts[ref].epoch == s->epoch || load->access.space == IR_SPACE_CONSTANT || ir_is_pure(load));
}

static inline ir_ref strip_negation(const struct selector *s, ir_ref ref, bool *is_negated)
{
    if (inst_of(s, ref)->op != OP_FNEG || (s->facts[ref].uses > 1 && !is_at_this_depth(s, ref)))
        return ref;
    *is_negated = !*is_negated;
    return inst_of(s, ref)->args[0];
}

static inline bool is_never_nan(const struct selector *s, ir_ref ref, unsigned depth)
{
    const struct ir_inst *inst = inst_of(s, ref);
    switch (inst->op) {
    case OP_CONST: {
        uint64_t twice[] = {inst->imm, inst->imm};
        return ir_eval(OP_FCMP, IR_BOOL, ir_element(inst->type), IR_EQUAL, twice);
    }
    case OP_S_TO_F:
    case OP_U_TO_F: return true;
    case OP_FMIN:
    case OP_FMAX: return depth && is_never_nan(s, inst->args[1], depth - 1);
    case OP_SPLAT:
    case OP_FNEG:
    case OP_FABS: return depth && is_never_nan(s, inst->args[0], depth - 1);
    default: return false;
    }
}
