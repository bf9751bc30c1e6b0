/* Masks, vector accesses and missing arithmetic for Hexagon's HVX, which loads and stores aligned blocks of
 * 128 bytes.
 *
 * LLVM makes a shorter or masked load into one of 128 bytes from the same address, which may cross into a
 * page that is not there. So an access goes to the blocks of its first and last active bytes, and is rotated
 * into place. Gathers and 64-bit lanes go one by one, and a lane that is off then goes to a spare word.
 */
#include "target/llvm/wide.h"

#define BLOCK_TYPE "<32 x i32>"
#define HVX(name) "llvm.hexagon.V6." name ".128B"

enum { BLOCK_SIZE = 128 };

struct access {
    struct llvm_writer *w;
    const struct ir_inst *inst;
    unsigned lanes, size;
    const char *element;             /* in memory */
    struct llvm_value address, bits; /* both i32; a bit for each active lane */
};

static struct llvm_value with(struct llvm_writer *w, const char *opcode, struct llvm_value a, uint32_t b)
{
    return llvm_binary(w, opcode, a, llvm_constant(w, IR_I32, b));
}

/* The same i32 lanes, of which LLVM then knows nothing. It makes wrong code for a mask that it builds from
 * single bits or takes apart, so masks come only of comparing whole registers, and only choose among them. */
static struct llvm_value disguise(struct llvm_writer *w, struct llvm_value a)
{
    struct llvm_value zeros = llvm_value(w, a.type, "zeroinitializer");
    struct llvm_value block = llvm_lane_run(w, a, zeros, "i32", 0, BLOCK_SIZE / sizeof(uint32_t));
    block = LLVM_CALL(w, BLOCK_TYPE, HVX("vassign"), block);
    return llvm_lane_run(w, block, block, "i32", 0, llvm_lanes_of(a.type));
}

static struct llvm_value mask_of(struct llvm_writer *w, struct llvm_value integers)
{
    return llvm_compare(w, "icmp ne", disguise(w, integers), llvm_value(w, integers.type, "zeroinitializer"));
}

static struct llvm_value integers_of(struct llvm_writer *w, struct llvm_value mask)
{
    return disguise(w, llvm_cast(w, "sext", mask, llvm_vector_type(w, "i32", llvm_lanes_of(mask.type))));
}

/* Bit i in lane i. */
static struct llvm_value lane_weights(struct llvm_writer *w, unsigned lanes)
{
    uint64_t weights[IR_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        weights[i] = UINT64_C(1) << i;
    return llvm_lane_constants(w, ir_vector(IR_I32, lanes), weights);
}

/* LLVM 19 gives four bits for each lane if a short mask is cast to an integer. It cannot see through the
 * rotations, and so does not make that cast of this. */
static struct llvm_value mask_bits(struct llvm_writer *w, struct llvm_value mask)
{
    unsigned lanes = llvm_lanes_of(mask.type);
    struct llvm_value zeros = llvm_constant(w, ir_vector(IR_I32, lanes), 0);
    struct llvm_value bits = llvm_select(w, mask, lane_weights(w, lanes), zeros);
    bits = llvm_lane_run(w, bits, zeros, "i32", 0, BLOCK_SIZE / sizeof(uint32_t));
    for (unsigned step = lanes / 2; step; step /= 2) {
        struct llvm_value distance = llvm_constant(w, IR_I32, step * sizeof(uint32_t));
        bits = llvm_binary(w, "or", bits, LLVM_CALL(w, BLOCK_TYPE, HVX("vror"), bits, distance));
    }
    return llvm_extract(w, bits, "i32", 0);
}

struct llvm_value llvm_mask_for_hvx(struct llvm_writer *w, const struct ir_inst *inst)
{
    struct llvm_value a = llvm_arg(w, inst, 0);
    unsigned lanes = ir_lanes(inst->type);
    ir_type type = ir_vector(IR_I32, lanes);
    if (inst->op == OP_BITS_MASK)
        return mask_of(w, llvm_binary(w, "and", llvm_splat(w, type, a), lane_weights(w, lanes)));
    if (inst->op == OP_SPLAT)
        return mask_of(w, llvm_splat(w, type, llvm_cast(w, "sext", a, "i32")));
    if (inst->op == OP_HALF || inst->op == OP_CONCAT) {
        struct llvm_value low = integers_of(w, a),
                          high = inst->args[1] ? integers_of(w, llvm_arg(w, inst, 1)) : low;
        return mask_of(w, llvm_lane_run(w, low, high, "i32",
                                        inst->op == OP_HALF ? (unsigned)inst->imm * lanes : 0, lanes));
    }
    struct llvm_value bits = mask_bits(w, a);
    if (inst->op == OP_ALL)
        return llvm_compare(w, "icmp eq", bits, llvm_constant(w, IR_I32, low_bits(llvm_lanes_of(a.type))));
    return inst->op == OP_ANY ? llvm_compare(w, "icmp ne", bits, llvm_constant(w, IR_I32, 0)) : bits;
}

static bool is_foreign(ir_type type)
{
    return ir_is_vector(type) && ir_element(type) != IR_BOOL && ir_element(type) != IR_I32;
}

/* The operands are swapped for their lanes while the scalar instruction is written. */
static struct llvm_value write_lane(struct llvm_writer *w, const struct ir_inst *inst,
                                    const struct llvm_value vectors[], unsigned lane)
{
    for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++) {
        ir_type element = ir_element(ir_type_of(w->fn, inst->args[i]));
        struct llvm_value a =
            llvm_extract(w, vectors[i], llvm_type(w, element == IR_BOOL ? IR_I32 : element), lane);
        w->values[inst->args[i]] = llvm_cast(w, "trunc", a, llvm_type(w, element));
    }
    struct ir_inst scalar = *inst;
    scalar.type = ir_element(inst->type);
    return llvm_write_arithmetic(w, &scalar);
}

/* LLVM would split floats and 64-bit lanes into pairs, and then cannot select all that their masks need. Here
 * a mask's lanes pass through integers. */
bool llvm_unroll_for_hvx(struct llvm_writer *w, const struct ir_inst *inst, struct llvm_value *result)
{
    unsigned count = ir_op_info[inst->op].arg_count;
    if (!ir_has_flag(inst, OPF_PURE) || !count || inst->op == OP_BITCAST ||
        !(is_foreign(inst->type) || is_foreign(ir_type_of(w->fn, inst->args[0]))))
        return false;

    ir_type integers = ir_vector(IR_I32, ir_lanes(inst->type));
    struct llvm_value originals[IR_MAX_ARGS], vectors[IR_MAX_ARGS];
    for (unsigned i = 0; i < count; i++) {
        vectors[i] = originals[i] = llvm_arg(w, inst, i);
        if (ir_element(ir_type_of(w->fn, inst->args[i])) == IR_BOOL)
            vectors[i] = integers_of(w, vectors[i]);
    }
    bool is_mask = ir_has_flag(inst, OPF_COMPARES);
    *result = llvm_value(w, llvm_type(w, is_mask ? integers : inst->type), "poison");
    for (unsigned lane = 0; lane < ir_lanes(inst->type); lane++) {
        struct llvm_value value = write_lane(w, inst, vectors, lane);
        *result = llvm_insert(w, *result, is_mask ? llvm_cast(w, "sext", value, "i32") : value, lane);
    }
    if (is_mask)
        *result = mask_of(w, *result);
    for (unsigned i = 0; i < count; i++)
        w->values[inst->args[i]] = originals[i];
    return true;
}

static struct llvm_value pointer_if(const struct access *a, uint32_t lanes, struct llvm_value address)
{
    struct llvm_writer *w = a->w;
    struct llvm_value pointer = llvm_cast(w, "inttoptr", address, "ptr");
    if (!a->inst->args[1])
        return pointer;
    struct llvm_value is_on =
        llvm_compare(w, "icmp ne", with(w, "and", a->bits, lanes), llvm_constant(w, IR_I32, 0));
    return llvm_select(w, is_on, pointer, llvm_value(w, "ptr", "%spare"));
}

void llvm_prepare_for_hvx(struct llvm_writer *w)
{
    llvm_do(w, "%%spare = alloca " BLOCK_TYPE ", align %d", BLOCK_SIZE);
}

/* Through memory, since some shuffles that repeat a lane come out of LLVM 19 as repeats of its low byte. */
struct llvm_value llvm_permute_for_hvx(struct llvm_writer *w, const struct ir_inst *inst)
{
    unsigned sources = ir_op_info[inst->op].arg_count - 1U, lanes = ir_lanes(inst->type);
    const char *element = llvm_type(w, ir_element(inst->type));
    struct llvm_value table = llvm_lane_run(w, llvm_arg(w, inst, 0), llvm_arg(w, inst, sources - 1), element,
                                            0, BLOCK_SIZE / sizeof(uint32_t));
    llvm_do(w, "store volatile %s, ptr %%spare, align %d", table.typed, BLOCK_SIZE);
    struct llvm_value result = llvm_value(w, llvm_type(w, inst->type), "poison");
    for (unsigned i = 0; i < lanes; i++) {
        struct llvm_value index =
            with(w, "and", llvm_extract(w, llvm_arg(w, inst, sources), "i32", i), sources * lanes - 1);
        struct llvm_value at = llvm_emit(w, "ptr", "getelementptr i32, ptr %%spare, %s", index.typed);
        result = llvm_insert(w, result,
                             llvm_emit(w, element, "load volatile %s, %s, align 4", element, at.typed), i);
    }
    return result;
}

static struct llvm_value block_at(const struct access *a, struct llvm_value offset)
{
    struct llvm_value address = llvm_binary(a->w, "add", a->address, offset);
    return pointer_if(a, UINT32_MAX, with(a->w, "and", address, ~(BLOCK_SIZE - 1U)));
}

static struct llvm_value count_zeros(const struct access *a, const char *name)
{
    return LLVM_CALL(a->w, "i32", name, a->bits, llvm_constant(a->w, IR_BOOL, false));
}

static struct llvm_value first_block(const struct access *a)
{
    return block_at(a, with(a->w, "mul", count_zeros(a, "llvm.cttz.i32"), a->size));
}

static struct llvm_value last_block(const struct access *a)
{
    struct llvm_value unused = with(a->w, "mul", count_zeros(a, "llvm.ctlz.i32"), a->size);
    return block_at(a, llvm_binary(a->w, "sub", llvm_constant(a->w, IR_I32, 32 * a->size - 1), unused));
}

static struct llvm_value load_blocks(const struct access *a)
{
    struct llvm_writer *w = a->w;
    struct llvm_value first =
        llvm_emit(w, BLOCK_TYPE, "load " BLOCK_TYPE ", %s, align %d", first_block(a).typed, BLOCK_SIZE);
    struct llvm_value last =
        llvm_emit(w, BLOCK_TYPE, "load " BLOCK_TYPE ", %s, align %d", last_block(a).typed, BLOCK_SIZE);
    struct llvm_value all = llvm_freeze(w, LLVM_CALL(w, BLOCK_TYPE, HVX("valignb"), last, first, a->address));
    all = llvm_cast(w, "bitcast", all, llvm_vector_type(w, a->element, BLOCK_SIZE / a->size));
    return llvm_lane_run(w, all, all, a->element, 0, a->lanes);
}

/* With zeros after its lanes. */
static struct llvm_value as_block(const struct access *a, struct llvm_value value, const char *element)
{
    struct llvm_value zeros = llvm_value(a->w, value.type, "zeroinitializer");
    return llvm_cast(a->w, "bitcast", llvm_lane_run(a->w, value, zeros, element, 0, BLOCK_SIZE / a->size),
                     BLOCK_TYPE);
}

static void store_blocks(const struct access *a)
{
    struct llvm_writer *w = a->w;
    const char *integer = arena_printf(w->arena, "i%u", 8 * a->size),
               *integers = llvm_vector_type(w, integer, a->lanes);
    struct llvm_value mask =
        a->inst->args[1] ? llvm_arg(w, a->inst, 1) : llvm_constant(w, ir_vector(IR_BOOL, a->lanes), true);
    struct llvm_value bytes = as_block(a, llvm_cast(w, "trunc", integers_of(w, mask), integers), integer);
    struct llvm_value data =
        as_block(a, llvm_cast(w, "bitcast", llvm_to_memory(w, a->inst, 2), integers), integer);
    struct llvm_value zeros = llvm_value(w, BLOCK_TYPE, "zeroinitializer");
    data = LLVM_CALL(w, BLOCK_TYPE, HVX("vlalignb"), data, data, a->address);
    for (int is_last = 0; is_last < 2; is_last++) {
        struct llvm_value part = LLVM_CALL(w, BLOCK_TYPE, HVX("vlalignb"), is_last ? zeros : bytes,
                                           is_last ? bytes : zeros, a->address);
        part = LLVM_CALL(w, "<128 x i1>", HVX("vandvrt"), part, llvm_constant(w, IR_I32, UINT32_MAX));
        LLVM_CALL(w, "void", HVX("vS32b.qpred.ai"), part, is_last ? last_block(a) : first_block(a), data);
    }
}

/* `values` are those to store, or poison. Returns them, or what was loaded. */
static struct llvm_value access_each_lane(const struct access *a, struct llvm_value values, bool stores)
{
    struct llvm_writer *w = a->w;
    const struct ir_inst *inst = a->inst;
    bool is_indexed = ir_has_flag(inst, OPF_WIDE);
    unsigned alignment = MAX(inst->access.alignment, 1U);
    for (unsigned i = 0; i < a->lanes; i++) {
        struct llvm_value offset = llvm_constant(w, IR_I32, (uint64_t)i * a->size);
        if (is_indexed) {
            ir_ref index = inst->args[2 + stores];
            offset = llvm_extract(w, w->values[index], llvm_type(w, ir_element(ir_type_of(w->fn, index))), i);
            offset = with(w, "mul", llvm_cast(w, "trunc", offset, "i32"), inst->access.scale);
        }
        const char *at = pointer_if(a, 1U << i, llvm_binary(w, "add", a->address, offset)).typed;
        if (stores)
            llvm_do(w, "store %s, %s, align %u", llvm_extract(w, values, a->element, i).typed, at, alignment);
        else
            values = llvm_insert(
                w, values,
                llvm_freeze(w, llvm_emit(w, a->element, "load %s, %s, align %u", a->element, at, alignment)),
                i);
    }
    return values;
}

struct llvm_value llvm_access_for_hvx(struct llvm_writer *w, const struct ir_inst *inst, ir_type type)
{
    struct access a = {w, inst, ir_lanes(type), inst->access.size,
                       .element = llvm_memory_type(w, inst, ir_element(type))};
    a.address = with(w, "add", llvm_cast(w, "trunc", llvm_arg(w, inst, 0), "i32"), (uint32_t)inst->imm);
    a.bits = inst->args[1] ? mask_bits(w, llvm_arg(w, inst, 1)) : llvm_constant(w, IR_I32, low_bits(a.lanes));
    bool is_by_lane = ir_has_flag(inst, OPF_WIDE) || a.size == sizeof(uint64_t);
    if (!ir_has_flag(inst, OPF_WRITES)) {
        struct llvm_value nothing = llvm_value(w, llvm_memory_type(w, inst, type), "poison");
        return llvm_from_memory(w, inst, is_by_lane ? access_each_lane(&a, nothing, false) : load_blocks(&a));
    }
    if (is_by_lane)
        access_each_lane(&a, llvm_to_memory(w, inst, 2), true);
    else
        store_blocks(&a);
    return (struct llvm_value){0};
}
