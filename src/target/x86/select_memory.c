/* Addresses, loads, stores and atomic operations. */
#include "target/x86/select.h"

#include <assert.h>

static ir_ref strip_offset(const struct selector *s, ir_ref ref, struct source *address, unsigned log2_scale)
{
    int32_t offset;
    for (const struct ir_inst *sum; (sum = match_sum(s, ref)) && match_immediate(s, sum->args[1], &offset);) {
        int64_t total = address->displacement + (int64_t)offset * (1 << log2_scale);
        if (!fits_32(total))
            break;
        address->displacement = (int32_t)total;
        ref = sum->args[0];
    }
    return ref;
}

/* With no index, so that a gather can add its own. */
static struct source base_address(struct selector *s, ir_ref base, int64_t displacement)
{
    struct source address = {.is_memory = true};
    if (fits_32(displacement)) {
        address.displacement = (int32_t)displacement;
        address.base = native_value(s, strip_offset(s, base, &address, 0));
    } else {
        address.base = native_splat(s, IR_I64, (uint64_t)displacement);
        if (base)
            address.base = x86_binary(s, X_ADD, IR_I64, native_value(s, base), address.base);
    }
    return address;
}

struct source x86_address(struct selector *s, ir_ref address, int64_t displacement)
{
    if (!fits_32(displacement))
        return base_address(s, address, displacement);
    struct source result = {.displacement = (int32_t)displacement, .is_memory = true};
    ir_ref base = strip_offset(s, address, &result, 0);
    const struct ir_inst *sum = match_sum(s, base);
    if (sum) {
        unsigned side = 1;
        ir_ref index = sum->args[1];
        for (unsigned i = 0; i < 2 && !result.log2_scale; i++)
            if (is_at_this_depth(s, sum->args[i]) &&
                match_scaled(s, sum->args[i], &index, &result.log2_scale))
                side = i;
        result.index = native_value(s, strip_offset(s, index, &result, result.log2_scale));
        base = strip_offset(s, sum->args[!side], &result, 0);
    }
    result.base = native_value(s, base);
    return result;
}

/* The load that can stand in for `ref` as the instruction's memory operand, or IR_NONE. */
static ir_ref folded_load(const struct selector *s, enum x86_op op, ir_ref ref)
{
    const struct x86_op_info *info = &x86_op_info[op];
    const struct ir_inst *inst = inst_of(s, ref);
    if (info->shape[SHAPE_RM] < 'a' || !is_private(s, ref))
        return IR_NONE;
    if (!ir_is_vector(inst->type) && info->tuple != T_ELEMENT)
        return IR_NONE;
    if (inst->op == OP_BITCAST || (inst->op == OP_SPLAT && has_avx512(s) && info->tuple == T_FULL))
        ref = inst->args[0];
    return is_movable_load(s, ref) ? ref : IR_NONE;
}

bool x86_can_fold(const struct selector *s, enum x86_op op, ir_ref ref)
{
    return folded_load(s, op, ref);
}

struct source x86_source(struct selector *s, enum x86_op op, ir_ref ref)
{
    ir_ref load = folded_load(s, op, ref);
    if (!load)
        return in_value(native_value(s, ref));
    struct source source = x86_address(s, inst_of(s, load)->args[0], (int64_t)inst_of(s, load)->imm);
    source.broadcasts = inst_of(s, ref)->op == OP_SPLAT;
    return source;
}

struct source x86_scratch(struct selector *s, enum scratch_area area, unsigned offset)
{
    s->out->mach.frame_size = SCRATCH_AREAS * SCRATCH_AREA_SIZE;
    return (struct source){
        .base = s->frame, .displacement = scratch_offset(area) + (int32_t)offset, .is_memory = true};
}

mach_value x86_load(struct selector *s, ir_type type, struct source from)
{
    if (ir_is_vector(type))
        return EMIT(s, X_VMOVU, type, .b = from);
    return EMIT(s, ir_is_float(type) ? X_VMOVS : X_MOV, type, .b = from);
}

void x86_store(struct selector *s, ir_type type, struct source to, mach_value value)
{
    enum x86_op scalar = ir_is_float(type) ? X_VMOVS_ST : X_MOV_ST;
    EMIT(s, ir_is_vector(type) ? X_VMOVU_ST : scalar, .shape = type, .old = value, .b = to);
}

static enum x86_op extension_for(struct ir_access access, bool is_vector)
{
    static const uint16_t ops[2][2][2] = {{{X_MOVZX8, X_MOVSX8}, {X_MOVZX16, X_MOVSX16}},
                                          {{X_VPMOVZXBD, X_VPMOVSXBD}, {X_VPMOVZXWD, X_VPMOVSXWD}}};
    return (enum x86_op)ops[is_vector][access.size == 2][access.is_signed];
}

static mach_value load_scalar(struct selector *s, ir_type type, struct ir_access access, struct source from)
{
    return access.size < 4 ? EMIT(s, extension_for(access, false), type, .b = from) : x86_load(s, type, from);
}

static void store_scalar(struct selector *s, ir_type type, unsigned size, struct source to, mach_value value)
{
    if (size < 4)
        EMIT(s, size == 1 ? X_MOV_ST8 : X_MOV_ST16, .shape = type, .old = value, .b = to);
    else
        x86_store(s, type, to, value);
}

/* Copies the active narrow lanes between memory and SCRATCH_RESULT. */
static void copy_lanes(struct selector *s, enum x86_op op, ir_type type, unsigned size, struct source address,
                       mach_value mask)
{
    mach_value pointer = EMIT(s, X_LEA, IR_I64, .b = address), bits = x86_mask_bits(s, type, mask);
    EMIT(s, op, .shape = type, .old = bits, .a = pointer, .immediate = (int32_t)size,
         .clobbers = mach_reg_bit(RAX) | mach_reg_bit(RCX) | mach_reg_bit(RDX) |
                     mach_reg_bit(FIRST_VECTOR + LANES_VECTOR));
}

static mach_value select_load(struct selector *s, const struct ir_inst *inst)
{
    ir_type type = inst->type;
    struct source from = x86_address(s, inst->args[0], (int64_t)inst->imm);
    if (!ir_is_vector(type))
        return load_scalar(s, type, inst->access, from);
    mach_value mask = native_value(s, mask_of(s, inst));
    enum x86_op op = is_narrow(inst) ? extension_for(inst->access, true) : X_VMOVU;
    if (!mask || has_avx512(s))
        return EMIT(s, op, type, .b = from, .mask = mask, .variant = mask ? VARIANT_ZEROES : 0);
    if (!is_narrow(inst))
        return EMIT(s, X_VMASKMOV, type, .a = x86_mask_for(s, type, mask), .b = from);
    copy_lanes(s, X_LANES_IN, type, inst->access.size, from, mask);
    return EMIT(s, op, type, .b = x86_scratch(s, SCRATCH_RESULT, 0));
}

static void store_packed(struct selector *s, ir_type type, unsigned size, struct source to, mach_value value)
{
    unsigned total = ir_lanes(type) * size;
    ir_type as = total == 16 ? ir_vector(IR_I32, 4) : total == 8 ? IR_F64 : IR_F32;
    x86_store(s, as, to, x86_pack(s, type, value, size));
}

static void store_vector(struct selector *s, const struct ir_inst *inst, struct source to)
{
    ir_type type = ir_type_of(s->fn, inst->args[2]);
    unsigned size = inst->access.size;
    mach_value value = native_value(s, inst->args[2]), mask = native_value(s, mask_of(s, inst));
    if (has_avx512(s) || (!mask && !is_narrow(inst))) {
        enum x86_op narrowing = size == 1 ? X_VPMOVDB : X_VPMOVDW;
        EMIT(s, is_narrow(inst) ? narrowing : X_VMOVU_ST, .shape = type, .old = value, .b = to, .mask = mask);
    } else if (!is_narrow(inst)) {
        to.value = all_ones(s, ir_integer_like(type));
        EMIT(s, X_MASKED_STORE, .shape = type, .old = value, .a = x86_mask_for(s, type, mask), .b = to,
             .flags = MACH_FOLDS);
    } else {
        store_packed(s, type, size, mask ? x86_scratch(s, SCRATCH_RESULT, 0) : to, value);
        if (mask)
            copy_lanes(s, X_LANES_OUT, type, size, to, mask);
    }
}

static void select_store(struct selector *s, const struct ir_inst *inst)
{
    struct source to = x86_address(s, inst->args[0], (int64_t)inst->imm);
    ir_type type = ir_type_of(s->fn, inst->args[2]);
    int32_t immediate;
    if (inst->access.is_streaming)
        EMIT(s, X_VMOVNT, .shape = type, .old = native_value(s, inst->args[2]), .b = to);
    else if (ir_is_vector(type))
        store_vector(s, inst, to);
    else if (!is_narrow(inst) && match_immediate(s, inst->args[2], &immediate))
        EMIT(s, X_MOV_I, .shape = type, .b = to, .immediate = immediate);
    else
        store_scalar(s, type, inst->access.size, to, native_value(s, inst->args[2]));
}

/* A gather or scatter, whose `address` has the vector index. */
struct scattered {
    struct ir_access access;
    ir_type type, index_type;
    struct source address;
    mach_value mask, value;
};

/* Lane by lane, with no branch: a lane that is off reads or writes scratch memory instead. */
static mach_value access_each_lane(struct selector *s, const struct scattered *lanes)
{
    ir_type element = ir_element(ir_integer_like(lanes->type));
    unsigned size = ir_element_bits(element) / 8, index_size = ir_element_bits(lanes->index_type) / 8;
    x86_store(s, lanes->index_type, x86_scratch(s, SCRATCH_FIRST, 0), lanes->address.index);
    if (lanes->value)
        x86_store(s, lanes->type, x86_scratch(s, SCRATCH_RESULT, 0), lanes->value);
    mach_value bits = lanes->mask ? x86_mask_bits(s, lanes->type, lanes->mask) : 0;
    mach_value sink = lanes->mask ? EMIT(s, X_LEA, IR_I64, .b = x86_scratch(s, SCRATCH_SECOND, 0)) : 0;
    for (unsigned i = 0; i < ir_lanes(lanes->type); i++) {
        struct source address = lanes->address, own = x86_scratch(s, SCRATCH_RESULT, i * size);
        address.index = EMIT(s, index_size == 8 ? X_MOV : X_MOVSXD, IR_I64,
                             .b = x86_scratch(s, SCRATCH_FIRST, i * index_size));
        if (lanes->mask) {
            mach_value pointer = EMIT(s, X_LEA, IR_I64, .b = address);
            EMIT(s, X_TEST_I, .shape = IR_I32, .b = in_value(bits), .immediate = 1 << i);
            address = (struct source){.base = x86_move_if(s, CC_E, IR_I64, sink, pointer), .is_memory = true};
        }
        if (lanes->value)
            store_scalar(s, element, lanes->access.size, address, x86_load(s, element, own));
        else
            x86_store(s, element, own, load_scalar(s, element, lanes->access, address));
    }
    return lanes->value ? 0 : x86_load(s, lanes->type, x86_scratch(s, SCRATCH_RESULT, 0));
}

static mach_value select_scattered(struct selector *s, const struct ir_inst *inst)
{
    bool stores = inst->op == OP_SCATTER;
    ir_ref index = inst->args[stores ? 3 : 2];
    struct scattered lanes = {inst->access,
                              stores ? ir_type_of(s->fn, inst->args[2]) : inst->type,
                              ir_type_of(s->fn, index),
                              base_address(s, inst->args[0], (int64_t)inst->imm),
                              0,
                              0};
    lanes.address.index = native_value(s, index);
    lanes.address.log2_scale = (uint8_t)log2_floor(inst->access.scale);
    lanes.mask = native_value(s, mask_of(s, inst));
    lanes.value = stores ? native_value(s, inst->args[2]) : 0;
    if (is_narrow(inst) || (stores && !has_avx512(s)))
        return access_each_lane(s, &lanes);

    /* The instruction clears its mask, so it gets a copy. Its length is that of the wider vector. */
    ir_type type = lanes.type,
            mask_type = has_avx512(s) ? with_element(type, IR_BOOL) : ir_integer_like(type);
    mach_value mask = lanes.mask ? x86_mask_for(s, type, lanes.mask) : all_ones(s, mask_type);
    mask = native_copy(s, mask_type, mask);
    bool has_wide_index = is_wide(lanes.index_type);
    ir_type shape = has_wide_index && !is_wide(type) ? ir_vector(type, 2 * ir_lanes(type)) : type;
    if (stores)
        return EMIT(s, has_wide_index ? X_VSCATTER_Q : X_VSCATTER_D, .shape = shape, .old = lanes.value,
                    .b = lanes.address, .mask = mask);
    return EMIT(s, has_wide_index ? X_VGATHER_Q : X_VGATHER_D, type, shape, .old = native_splat(s, type, 0),
                .a = has_avx512(s) ? 0 : mask, .mask = has_avx512(s) ? mask : 0, .b = lanes.address,
                .flags = MACH_EARLY);
}

static mach_value store_atomically(struct selector *s, const struct ir_inst *inst, struct source to)
{
    ir_type type = ir_type_of(s->fn, inst->args[1]);
    mach_value value = native_value(s, inst->args[1]);
    bool is_ordered = inst->access.order & IR_RELEASE;
    if (is_ordered && !is_narrow(inst) && !ir_is_float(type))
        return EMIT(s, X_XCHG, type, .old = value, .b = to);
    store_scalar(s, type, inst->access.size, to, value);
    return is_ordered ? EMIT(s, X_FENCE) : 0;
}

static mach_value select_atomic(struct selector *s, const struct ir_inst *inst, bool is_used)
{
    static const uint16_t without_result[IR_ATOMIC_WRAP_DEC + 1] = {[IR_ATOMIC_ADD] = X_ADD_ST,
                                                                    [IR_ATOMIC_AND] = X_AND_ST,
                                                                    [IR_ATOMIC_OR] = X_OR_ST,
                                                                    [IR_ATOMIC_XOR] = X_XOR_ST};
    ir_type type = inst->type;
    enum ir_atomic atomic = (enum ir_atomic)inst->access.atomic;
    struct source at = x86_address(s, inst->args[0], (int64_t)inst->imm);
    if (atomic == IR_ATOMIC_LOAD)
        return load_scalar(s, type, inst->access, at);
    if (atomic == IR_ATOMIC_STORE)
        return store_atomically(s, inst, at);
    assert(!ir_is_float(type) && !is_narrow(inst));
    mach_value a = native_value(s, inst->args[1]);
    if (!is_used && without_result[atomic])
        return EMIT(s, without_result[atomic], .shape = type, .old = a, .b = at, .variant = VARIANT_LOCKS);
    switch (atomic) {
    case IR_ATOMIC_EXCHANGE: return EMIT(s, X_XCHG, type, .old = a, .b = at);
    case IR_ATOMIC_ADD: return EMIT(s, X_XADD, type, .old = a, .b = at, .variant = VARIANT_LOCKS);
    case IR_ATOMIC_COMPARE_SWAP:
        return EMIT(s, X_COMPARE_SWAP, type, .old = a, .a = native_value(s, inst->args[2]), .b = at,
                    .clobbers = mach_reg_bit(RAX));
    default:
        return EMIT(s, X_ATOMIC_LOOP, type, .a = a, .b = at, .immediate = atomic,
                    .clobbers = mach_reg_bit(RAX) | mach_reg_bit(RDX));
    }
}

mach_value x86_select_memory(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    switch (inst->op) {
    case OP_LOAD: return select_load(s, inst);
    case OP_STORE: select_store(s, inst); return 0;
    case OP_GATHER:
    case OP_SCATTER: return select_scattered(s, inst);
    case OP_ATOMIC: return select_atomic(s, inst, s->facts[ref].value);
    case OP_PREFETCH: return EMIT(s, X_PREFETCH, .b = x86_address(s, inst->args[0], (int64_t)inst->imm));
    case OP_IDLE:
        return EMIT(s, X_IDLE, .clobbers = mach_reg_bit(RAX) | mach_reg_bit(RCX) | mach_reg_bit(R11));
    case OP_CLOCK: return EMIT(s, X_CLOCK, IR_I64, .clobbers = mach_reg_bit(RAX) | mach_reg_bit(RDX));
    default:
        assert(inst->op == OP_FENCE);
        return inst->access.scope > IR_SCOPE_GROUP && inst->access.order != IR_RELAXED ? EMIT(s, X_FENCE) : 0;
    }
}
