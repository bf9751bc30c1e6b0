/* Vectors of a work-item's own, such as a float16, in a program that runs one lane at a time.
 *
 * A run of consecutive stores becomes one, if its values are computed alike from consecutive loads, constants
 * and shared values. Each vector instruction goes right after the last of the scalars that it stands for. No
 * scalar but the stores is removed: what falls out of use, or was built in vain, is left to ir_clean.
 */
#include "simt/pack.h"

#include "ir/cfg.h"

#include <string.h>

/* Vector instructions that one store may need. A longer chain is better run by many work-items side by side.
 */
enum { BUDGET = 32, WORD = 4 };

struct scalar {
    uint32_t position, writes_before; /* in its block */
    ir_ref_vec followers;             /* new instructions, to go right after it */
    ir_ref vector;                    /* the latest that has it as the first lane, */
    const ir_ref *lanes;              /* and all of that one's */
};

struct packer {
    struct ir_func *fn;
    unsigned lanes, budget;
    uint32_t block;
    struct scalar *scalars; /* by value */
};

static bool is_word(ir_type type)
{
    return type == IR_I32 || type == IR_F32;
}

/* Is it one instruction, or nearly, in a vector? */
static bool is_cheap(enum ir_op op)
{
    return (op >= OP_ADD && op <= OP_MUL) || (op >= OP_MIN_S && op <= OP_ABS) ||
           (op >= OP_FADD && op <= OP_FRSQRT) || (op >= OP_BITCAST && op <= OP_F_TO_U);
}

static bool are_consecutive(const struct packer *p, const ir_ref refs[])
{
    const struct ir_inst *first = ir_at(p->fn, refs[0]);
    for (unsigned lane = 0; lane < p->lanes; lane++) {
        const struct ir_inst *inst = ir_at(p->fn, refs[lane]);
        if (inst->op != first->op || inst->args[0] != first->args[0] || inst->args[1] ||
            inst->imm != first->imm + WORD * lane || inst->access.size != WORD || inst->access.is_volatile)
            return false;
    }
    return true;
}

/* It promises nothing, since each lane may have made other promises. */
static struct ir_inst vector_like(const struct packer *p, ir_ref scalar)
{
    struct ir_inst inst = *ir_at(p->fn, scalar);
    inst.type = inst.type == IR_VOID ? IR_VOID : ir_vector(inst.type, p->lanes);
    inst.flags = 0;
    if (inst.access.size)
        inst.access = (struct ir_access){.space = IR_SPACE_FLAT, .size = WORD, .alignment = 1};
    return inst;
}

static ir_ref insert_after(struct packer *p, ir_ref scalar, struct ir_inst inst)
{
    inst.block = p->block;
    VEC_PUSH(p->fn->arena, p->fn->insts, inst);
    VEC_PUSH(p->fn->arena, p->scalars[scalar].followers, p->fn->insts.count - 1);
    return p->fn->insts.count - 1;
}

static ir_ref splat(struct packer *p, ir_ref scalar)
{
    const struct ir_inst *inst = ir_at(p->fn, scalar);
    struct ir_inst made = {.op = OP_SPLAT, .type = ir_vector(inst->type, p->lanes), .args = {scalar}};
    if (inst->block != p->block)
        return ir_append(p->fn, inst->block, made);
    return inst->op == OP_PHI ? IR_NONE : insert_after(p, scalar, made);
}

static ir_ref pack_constants(struct packer *p, const ir_ref refs[])
{
    uint64_t *bits = ARENA_ARRAY(p->fn->arena, uint64_t, IR_MAX_LANES);
    bool are_equal = true;
    for (unsigned lane = 0; lane < p->lanes; lane++) {
        bits[lane] = ir_at(p->fn, refs[lane])->imm;
        are_equal &= bits[lane] == bits[0];
    }
    struct ir_inst inst = vector_like(p, refs[0]);
    if (!are_equal)
        inst = (struct ir_inst){.op = OP_VCONST, .type = inst.type, .lane_bits = bits};
    return ir_append(p->fn, 0, inst);
}

static ir_ref pack(struct packer *p, const ir_ref refs[]);

static ir_ref pack_operand(struct packer *p, const ir_ref users[], unsigned which)
{
    ir_ref operands[IR_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < p->lanes; lane++)
        operands[lane] = ir_at(p->fn, users[lane])->args[which];
    return pack(p, operands);
}

/* Of different instructions with one operation and type. */
static ir_ref pack_alike(struct packer *p, const ir_ref refs[])
{
    struct ir_inst inst = vector_like(p, refs[0]);
    bool is_load = inst.op == OP_LOAD;
    ir_ref last = refs[0];
    if (is_load ? !are_consecutive(p, refs) : !is_cheap(inst.op))
        return IR_NONE;
    for (unsigned lane = 0; lane < p->lanes; lane++) {
        const struct scalar *scalar = &p->scalars[refs[lane]];
        if (ir_at(p->fn, refs[lane])->block != p->block)
            return IR_NONE;
        if (is_load ? scalar->writes_before != p->scalars[last].writes_before
                    : ir_at(p->fn, refs[lane])->imm != inst.imm)
            return IR_NONE;
        last = scalar->position > p->scalars[last].position ? refs[lane] : last;
    }
    for (unsigned i = 0; !is_load && i < ir_op_info[inst.op].arg_count; i++)
        if (!(inst.args[i] = pack_operand(p, refs, i)))
            return IR_NONE;
    return insert_after(p, last, inst);
}

/* The vector of these scalars, or IR_NONE. */
static ir_ref pack(struct packer *p, const ir_ref refs[])
{
    struct scalar *first = &p->scalars[refs[0]];
    size_t size = p->lanes * sizeof *refs;
    if (first->vector && memcmp(first->lanes, refs, size) == 0)
        return first->vector;

    struct ir_inst model = *ir_at(p->fn, refs[0]);
    bool are_same = true;
    for (unsigned lane = 0; lane < p->lanes; lane++) {
        if (ir_at(p->fn, refs[lane])->op != model.op || ir_type_of(p->fn, refs[lane]) != model.type)
            return IR_NONE;
        are_same &= refs[lane] == refs[0];
    }
    if (!is_word(model.type) || !p->budget)
        return IR_NONE;
    p->budget--;
    ir_ref vector = model.op == OP_CONST ? pack_constants(p, refs)
                    : are_same           ? splat(p, refs[0])
                                         : pack_alike(p, refs);
    first->vector = vector;
    first->lanes = arena_copy(p->fn->arena, refs, size);
    return vector;
}

/* `effects` follow each other with only pure instructions between them. */
static bool pack_stores(struct packer *p, const ir_ref effects[])
{
    if (ir_at(p->fn, effects[0])->op != OP_STORE || !are_consecutive(p, effects))
        return false;
    struct ir_inst store = vector_like(p, effects[0]);
    p->budget = BUDGET;
    if (!(store.args[2] = pack_operand(p, effects, 2)))
        return false;
    insert_after(p, effects[p->lanes - 1], store);
    for (unsigned lane = 0; lane < p->lanes; lane++)
        ir_at(p->fn, effects[lane])->op = OP_NOP;
    return true;
}

static bool pack_block(struct packer *p)
{
    struct ir_block *block = ir_block_at(p->fn, p->block);
    ir_ref_vec effects = {0}, merged = {0};
    uint32_t writes = 0;
    for (uint32_t i = 0; i < block->insts.count; i++) {
        ir_ref ref = block->insts.items[i];
        p->scalars[ref].position = i;
        p->scalars[ref].writes_before = writes;
        writes += ir_has_flag(ir_at(p->fn, ref), OPF_WRITES);
        if (!ir_is_pure(ir_at(p->fn, ref)))
            VEC_PUSH(p->fn->arena, effects, ref);
    }
    if (!effects.items || writes < p->lanes)
        return false;

    bool any = false;
    for (uint32_t i = 0; i + p->lanes <= effects.count; i++)
        any |= pack_stores(p, &effects.items[i]);
    VEC_FOR_EACH (ref, block->insts) {
        if (ir_at(p->fn, *ref)->op != OP_NOP)
            VEC_PUSH(p->fn->arena, merged, *ref);
        for (uint32_t i = 0; i < p->scalars[*ref].followers.count; i++)
            VEC_PUSH(p->fn->arena, merged, p->scalars[*ref].followers.items[i]);
    }
    block->insts = merged;
    return any;
}

bool pack_own_vectors(struct ir_func *fn, unsigned lanes)
{
    struct packer p = {
        .fn = fn, .lanes = lanes, .scalars = ARENA_ARRAY(fn->arena, struct scalar, fn->insts.count)};
    bool any = false;
    for (p.block = 1; p.block < fn->blocks.count; p.block++)
        any |= pack_block(&p);
    ir_clean(fn);
    return any;
}

/* Across work-items, a whole record costs about this many instructions to load or store, for each of them. */
enum { TRANSPOSE_COST = 8, LOOP_WEIGHT = 8, DEEPEST_LOOP = 8 };

bool is_mostly_vector_accesses(const struct ir_func *fn)
{
    double balance = 0;
    VEC_FOR_EACH (block, fn->blocks) {
        double weight = 1;
        for (uint32_t depth = 0; depth < MIN(block->loop_depth, DEEPEST_LOOP); depth++)
            weight *= LOOP_WEIGHT;
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            bool moves_vector = inst->access.size &&
                                ir_is_vector(ir_type_of(fn, inst->op == OP_STORE ? inst->args[2] : *ref));
            balance += moves_vector ? TRANSPOSE_COST * weight : -weight;
        }
    }
    return balance > 0;
}
