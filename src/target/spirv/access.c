/* Loads and stores of any size and alignment, from those that the device has.
 *
 * A load of part of a word reads all of it. A store to part of one clears and sets its own bits atomically,
 * since other work-items may own the rest.
 */
#include "target/spirv/lower.h"

enum { NEAR = 1 << 24 };

/* What the parts of one access share. */
struct access {
    const struct lowering *l;
    struct ir_builder *b;
    struct ir_inst inst;
};

/* A displacement stays apart, so that neighbours share the rest and the driver sees that they are neighbours.
 */
static ir_ref cell_index(struct ir_builder *b, ir_ref address, unsigned size)
{
    struct ir_inst sum = *ir_at(b->fn, address);
    unsigned log = log2_floor(size);
    if (sum.op == OP_ADD && ir_at(b->fn, sum.args[1])->op == OP_CONST) {
        int64_t displacement = sign_extend(ir_at(b->fn, sum.args[1])->imm, 32);
        if (displacement % size == 0 && displacement > -NEAR && displacement < NEAR)
            return ir_with_const(b, OP_ADD, ir_with_const(b, OP_SHR_S, sum.args[0], log),
                                 (uint64_t)(displacement / size));
    }
    return ir_with_const(b, OP_SHR_S, address, log);
}

ir_ref access_directly(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    if (is_in_array(inst.access))
        inst.args[0] = cell_index(b, inst.args[0], cell_size(l, inst.access));
    inst.access.alignment = inst.access.size;
    inst.access.is_signed = false;
    return ir_emit(b, inst);
}

static bool is_direct(const struct access *a, unsigned size)
{
    if (is_in_array(a->inst.access))
        return size == cell_size(a->l, a->inst.access);
    return size == 1 ? a->l->features.has_8bit_storage : size > 2 || a->l->features.has_16bit_storage;
}

static struct ir_access part_at(const struct access *a, ir_ref address, unsigned size)
{
    struct ir_access part = a->inst.access;
    part.size = (uint8_t)size;
    if (address != a->inst.args[0])
        part.vector_alignment = 0;
    return part;
}

static ir_ref load_directly(const struct access *a, ir_ref address, unsigned size)
{
    struct ir_inst load = {
        .op = OP_LOAD, .type = size == 8 ? IR_I64 : IR_I32, .flags = a->inst.flags, .args = {address}};
    load.access = part_at(a, address, size);
    return access_directly(a->l, a->b, load);
}

static void store_directly(const struct access *a, ir_ref address, unsigned size, ir_ref value)
{
    struct ir_inst store = {
        .op = OP_STORE, .args = {address, IR_NONE, value}, .access = part_at(a, address, size)};
    access_directly(a->l, a->b, store);
}

static ir_ref plus(const struct access *a, ir_ref address, unsigned bytes)
{
    return ir_with_const(a->b, OP_ADD, address, bytes);
}

/* An array's index drops the low bits by itself. */
static ir_ref word_address(const struct access *a, ir_ref address)
{
    return is_in_array(a->inst.access) ? address : ir_with_const(a->b, OP_AND, address, ~UINT64_C(3));
}

static ir_ref word_position(const struct access *a, ir_ref address)
{
    return ir_with_const(a->b, OP_AND, bit_position(a->b, address, 8), 32);
}

/* The aligned word that holds the byte at `address`. */
static ir_ref load_word(const struct access *a, ir_ref address)
{
    if (is_direct(a, 4))
        return load_directly(a, word_address(a, address), 4);
    ir_ref cell = load_directly(a, address, 8);
    return ir_word(a->b, shifted(a->b, OP_SHR_U, cell, word_position(a, address)), 0);
}

static void update_cell(const struct access *a, ir_ref address, enum ir_atomic atomic, ir_ref bits)
{
    struct ir_inst update = {.op = OP_ATOMIC, .type = ir_type_of(a->b->fn, bits), .args = {address, bits}};
    update.access = a->inst.access;
    update.access.size = (uint8_t)cell_size(a->l, update.access);
    update.access.atomic = atomic & 15;
    update.access.scope = IR_SCOPE_AGENT;
    access_directly(a->l, a->b, update);
}

/* Changes the bits of `mask` in that word. `bits` has no others. */
static void store_bits(const struct access *a, ir_ref address, ir_ref mask, ir_ref bits)
{
    struct ir_builder *b = a->b;
    if (!is_direct(a, 4)) {
        mask = shifted(b, OP_SHL, ir_convert(b, OP_ZEXT, IR_I64, mask), word_position(a, address));
        bits = shifted(b, OP_SHL, ir_convert(b, OP_ZEXT, IR_I64, bits), word_position(a, address));
    }
    address = word_address(a, address);
    if (a->inst.access.space == IR_SPACE_PRIVATE) {
        ir_ref old = load_directly(a, address, 4);
        store_directly(a, address, 4, ir_binary(b, OP_OR, ir_binary(b, OP_AND, old, ir_not(b, mask)), bits));
        return;
    }
    /* No bit is cleared and then set, so work-items may store one value to one place. */
    update_cell(a, address, IR_ATOMIC_AND, ir_binary(b, OP_OR, ir_not(b, mask), bits));
    update_cell(a, address, IR_ATOMIC_OR, bits);
}

/* The bits above `size` bytes are unspecified. */
static ir_ref load(const struct access *a, ir_ref address, unsigned size, unsigned alignment)
{
    struct ir_builder *b = a->b;
    if (alignment >= size && is_direct(a, size))
        return load_directly(a, address, size);
    if (size == 8) {
        ir_ref low = load(a, address, 4, alignment);
        return ir_join_words(b, low, load(a, plus(a, address, 4), 4, alignment));
    }
    ir_ref first = load_word(a, address);
    if (alignment >= 4)
        return first;
    ir_ref position = bit_position(b, address, 4), low = ir_binary(b, OP_SHR_U, first, position);
    if (alignment >= size)
        return low;
    /* Two shifts, since one by 32 would not clear it. */
    ir_ref last = ir_with_const(b, OP_SHL, load_word(a, plus(a, address, size - 1)), 1);
    return ir_binary(b, OP_OR, low, ir_binary(b, OP_SHL, last, ir_with_const(b, OP_XOR, position, 31)));
}

/* The address is not aligned. */
static void store_across_words(const struct access *a, ir_ref address, ir_ref value)
{
    struct ir_builder *b = a->b;
    if (is_direct(a, 1)) {
        for (unsigned i = 0; i < 4; i++)
            store_directly(a, plus(a, address, i), 1, ir_with_const(b, OP_SHR_U, value, 8 * (uint64_t)i));
        return;
    }
    ir_ref position = bit_position(b, address, 4),
           mask = ir_binary(b, OP_SHL, ir_i32(b, UINT32_MAX), position);
    store_bits(a, address, mask, ir_binary(b, OP_SHL, value, position));
    ir_ref rest = ir_binary(b, OP_SHR_U, value, ir_binary(b, OP_SUB, ir_i32(b, 32), position));
    store_bits(a, plus(a, address, 4), ir_not(b, mask), rest);
}

static void store(const struct access *a, ir_ref address, unsigned size, unsigned alignment, ir_ref value)
{
    struct ir_builder *b = a->b;
    if (alignment >= size && is_direct(a, size)) {
        store_directly(a, address, size, value);
    } else if (alignment >= size && size <= 4) {
        ir_ref position = alignment >= 4 ? ir_i32(b, 0) : bit_position(b, address, 4);
        ir_ref mask = ir_binary(b, OP_SHL, ir_i32(b, low_bits(8 * size)), position);
        store_bits(a, address, mask, ir_binary(b, OP_SHL, ir_extend(b, value, 8 * size, false), position));
    } else if (size == 4) {
        /* HSAIL that states no alignment mostly has it. */
        ir_ref is_aligned = ir_with_const(b, OP_EQ, bit_position(b, address, 4), 0);
        struct ir_if branch = ir_begin_if(b, is_aligned, IR_ELSE_IS_COLD);
        store(a, address, 4, 4, value);
        ir_begin_else(b, &branch);
        store_across_words(a, address, value);
        ir_end_if(b, &branch);
    } else {
        unsigned half = size / 2;
        store(a, address, half, alignment, ir_word(b, value, 0));
        ir_ref high = ir_word(b, ir_with_const(b, OP_SHR_U, value, 8 * (uint64_t)half), 0);
        store(a, plus(a, address, half), half, alignment, high);
    }
}

ir_ref lower_access(const struct lowering *l, struct ir_builder *b, struct ir_inst inst)
{
    struct access a = {l, b, inst};
    ir_ref address = inst.args[0];
    unsigned size = inst.access.size, evident = 1U << MIN(ir_range_of(b, address).zeros, 3);
    unsigned alignment = MAX(inst.access.alignment, evident);
    if (inst.op == OP_STORE) {
        ir_type integer = ir_integer_like(ir_type_of(b->fn, inst.args[2]));
        store(&a, address, size, alignment, ir_convert(b, OP_BITCAST, integer, inst.args[2]));
        return IR_NONE;
    }
    ir_ref bits = ir_extend(b, load(&a, address, size, alignment), 8 * size, inst.access.is_signed);
    return ir_convert(b, OP_BITCAST, inst.type, bits);
}
