/* Addresses, loads and stores. A vector whose lanes are all on is one access; otherwise each lane that is on
 * has its own, so that no other byte is touched. */
#include "target/arm64/select.h"

#include <assert.h>

/* A register and an offset of 32 bits, which emission brings into range. */
struct place {
    ir_ref base;
    int64_t offset;
};

static struct place place_of(const struct selector *s, const struct ir_inst *access)
{
    struct place place = {access->args[0], (int64_t)access->imm};
    for (const struct ir_inst *sum; (sum = match_sum(s, place.base)) && is_constant(s, sum->args[1]);) {
        int64_t total = (int64_t)((uint64_t)place.offset + inst_of(s, sum->args[1])->imm);
        if (!arm64_offset_fits(total, log2_floor(access->access.size)))
            break;
        place = (struct place){sum->args[0], total};
    }
    return place;
}

static mach_value pointer_to(struct selector *s, mach_value base, int64_t offset)
{
    return offset ? arm64_add_constant(s, IR_I64, base, offset) : base;
}

static void add_offset(struct selector *s, struct request *request, struct place place)
{
    bool is_near = place.offset == (int32_t)place.offset;
    request->n = pointer_to(s, native_value(s, place.base), is_near ? 0 : place.offset);
    request->i = is_near ? (int32_t)place.offset : 0;
}

static bool try_index(struct selector *s, struct request *request, ir_ref base, ir_ref index, bool must_scale)
{
    uint8_t log2_scale = 0;
    ir_ref scaled;
    bool is_scaled = is_at_this_depth(s, index) && match_scaled(s, index, &scaled, &log2_scale);
    if (is_scaled ? log2_scale != log2_size_of(request->as) : must_scale)
        return false;
    index = is_scaled ? scaled : index;
    bool is_word = inst_of(s, index)->op == OP_SEXT && is_at_this_depth(s, index);
    request->n = native_value(s, base);
    request->m = native_value(s, is_word ? inst_of(s, index)->args[0] : index);
    request->j = (is_word ? BY_WORD : BY_INDEX) + is_scaled;
    return true;
}

/* The request has its operation, its size and any value; this adds the address. */
static mach_value access_at(struct selector *s, struct request request, struct place place)
{
    const struct ir_inst *sum = place.offset ? NULL : match_private(s, place.base, OP_ADD);
    if (!sum || !(try_index(s, &request, sum->args[1], sum->args[0], true) ||
                  try_index(s, &request, sum->args[0], sum->args[1], false)))
        add_offset(s, &request, place);
    return arm64_request(s, &request);
}

static enum arm64_arrangement sized(unsigned bytes)
{
    return arrangement(log2_floor(bytes), false);
}

static mach_value load_scalar(struct selector *s, ir_type type, const struct ir_inst *load)
{
    enum arm64_op op = ir_is_float(type)                           ? A_VLDR
                       : is_narrow(load) && load->access.is_signed ? A_LDRS
                                                                   : A_LDR;
    return access_at(s, (struct request){op, type, .as = sized(load->access.size)}, place_of(s, load));
}

mach_value arm64_load_as(struct selector *s, ir_type type, ir_ref load)
{
    if (!ir_is_vector(type))
        return load_scalar(s, type, inst_of(s, load));
    struct place place = place_of(s, inst_of(s, load));
    return arm64_unary(s, A_VLD1R, type, pointer_to(s, native_value(s, place.base), place.offset));
}

/* Relaxed atomics come as volatile accesses. Arm promises that an aligned one is not torn only for a general
 * register, so each lane passes through one. `mask` is 0 if the lanes are those of `on`. */
static mach_value access_untorn(struct selector *s, const struct ir_inst *inst, ir_type type,
                                mach_value value, mach_value mask, uint64_t on)
{
    struct place place = place_of(s, inst);
    unsigned size = inst->access.size;
    mach_value loaded = value ? 0 : native_splat(s, type, 0);
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        if (!mask && !(on >> lane & 1))
            continue;
        struct request request = {value ? A_STR : A_LDR, value ? IR_VOID : IR_I64, sized(size), .mask = mask,
                                  .k = packed_bit(lane, ir_lanes(type))};
        request.n = pointer_to(s, native_value(s, place.base),
                               (int64_t)((uint64_t)place.offset + (uint64_t)lane * size));
        if (value)
            request.d =
                EMIT(s, size == 8 ? A_UMOV_X : A_UMOV_W, IR_I64, request.as, .n = value, .i = (int32_t)lane);
        mach_value word = arm64_request(s, &request);
        if (!value)
            loaded = EMIT(s, A_VINS_GPR, type, request.as, .d = loaded, .n = word, .i = (int32_t)lane);
    }
    return loaded;
}

/* Lanes that lie side by side in the register as they do in memory. `value` is 0 for a load. */
static mach_value access_lanes(struct selector *s, const struct ir_inst *inst, ir_type type, mach_value value)
{
    bool stores = value != 0;
    unsigned lanes = ir_lanes(type), size = inst->access.size;
    struct place place = place_of(s, inst);
    struct request request = {stores ? A_VSTR : A_VLDR, stores ? IR_VOID : type, sized(size), .d = value};
    uint64_t on;
    request.mask = arm64_fixed_lanes(s->fn, inst->args[1], &on) ? 0 : native_value(s, inst->args[1]);
    if (inst->access.is_volatile && inst->access.space <= IR_SPACE_GLOBAL)
        return access_untorn(s, inst, type, value, request.mask, on);
    if (request.mask) {
        request.op = stores ? A_MASKED_STORE : A_MASKED_LOAD;
        request.k = (uint8_t)lanes;
        add_offset(s, &request, place);
        return arm64_request(s, &request);
    }
    /* As many of the first as one access can take, and then one at a time. */
    unsigned leading = (unsigned)__builtin_ctzll(~(on & low_bits(lanes))),
             lane = leading ? 1U << log2_floor(leading) : 0;
    request.as = sized(size * MAX(lane, 1));
    mach_value loaded = lane ? access_at(s, request, place) : native_splat(s, type, 0);
    for (; lane < lanes; lane++)
        if (on >> lane & 1) {
            mach_value pointer = pointer_to(s, native_value(s, place.base),
                                            (int64_t)((uint64_t)place.offset + (uint64_t)lane * size));
            loaded = EMIT(s, stores ? A_VST1 : A_VLD1, request.type, sized(size),
                          .d = stores ? value : loaded, .n = pointer, .i = (int32_t)lane);
        }
    return loaded;
}

static mach_value select_load(struct selector *s, const struct ir_inst *inst)
{
    if (!ir_is_vector(inst->type))
        return load_scalar(s, inst->type, inst);
    mach_value value = access_lanes(s, inst, inst->type, 0);
    for (unsigned size = inst->access.size; size < 4; size *= 2)
        value = EMIT(s, inst->access.is_signed ? A_VSSHLL : A_VUSHLL, inst->type, sized(size), .n = value);
    return value;
}

static void select_store(struct selector *s, const struct ir_inst *inst)
{
    ir_ref stored = inst->args[2];
    if (inst_of(s, stored)->op == OP_BITCAST && !is_narrow(inst))
        stored = inst_of(s, stored)->args[0];
    ir_type type = ir_type_of(s->fn, stored);
    mach_value value = native_value(s, stored);
    if (!ir_is_vector(type)) {
        access_at(
            s,
            (struct request){ir_is_float(type) ? A_VSTR : A_STR, .as = sized(inst->access.size), .d = value},
            place_of(s, inst));
        return;
    }
    for (unsigned size = 2; size >= inst->access.size; size /= 2)
        value = EMIT(s, A_VXTN, type, sized(size), .n = value);
    access_lanes(s, inst, type, value);
}

/* Narrow lanes stay apart, each at the low end of its word. */
static mach_value select_scattered(struct selector *s, const struct ir_inst *inst)
{
    bool stores = inst->op == OP_SCATTER;
    ir_type type = stores ? ir_type_of(s->fn, inst->args[2]) : inst->type,
            index_type = ir_type_of(s->fn, inst->args[2 + stores]);
    unsigned size = inst->access.size, log2_scale = log2_floor(inst->access.scale);
    struct place place = place_of(s, inst);
    mach_value base = pointer_to(s, native_value(s, place.base), place.offset),
               indices = native_value(s, inst->args[2 + stores]);
    mach_value value = stores ? native_value(s, inst->args[2]) : native_splat(s, type, 0), mask = 0;
    uint64_t on;
    if (!arm64_fixed_lanes(s->fn, inst->args[1], &on)) {
        mask = native_value(s, inst->args[1]);
        on = UINT64_MAX;
    }
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        if (!(on >> lane & 1))
            continue;
        mach_value index = EMIT(s, is_wide(index_type) ? A_UMOV_X : A_SMOV_X, IR_I64,
                                arm64_arrangement_of(s, index_type), .n = indices, .i = (int32_t)lane);
        struct request request = {stores ? A_VST1 : A_VLD1, stores ? IR_VOID : type, sized(size), .d = value,
                                  .mask = mask};
        if (!lane && !mask && (inst->access.scale == size || !log2_scale)) {
            request = (struct request){stores ? A_VSTR : A_VLDR,
                                       request.type,
                                       request.as,
                                       .d = stores ? value : 0,
                                       .n = base,
                                       .m = index,
                                       .j = log2_scale ? BY_SCALED_INDEX : BY_INDEX};
        } else {
            request.n = EMIT(s, A_ADD, IR_I64, .n = base, .m = index, .i = (int32_t)log2_scale);
            request.i = (int32_t)(lane * MAX(4 / size, 1));
            request.k = packed_bit(lane, ir_lanes(type));
        }
        mach_value loaded = arm64_request(s, &request);
        value = stores ? value : loaded;
    }
    if (stores || !is_narrow(inst) || !inst->access.is_signed)
        return value;
    int32_t spare = 32 - 8 * (int32_t)size;
    return EMIT(s, A_VSSHR, type, .n = EMIT(s, A_VSHL, type, .n = value, .i = spare), .i = spare);
}

mach_value arm64_select_memory(struct selector *s, ir_ref ref)
{
    const struct ir_inst *inst = inst_of(s, ref);
    switch (inst->op) {
    case OP_LOAD: return select_load(s, inst);
    case OP_STORE: select_store(s, inst); return 0;
    case OP_GATHER:
    case OP_SCATTER: return select_scattered(s, inst);
    case OP_ATOMIC: return arm64_select_atomic(s, inst);
    case OP_PREFETCH:
        return access_at(s, (struct request){A_PRFM, .as = AS_1D},
                         (struct place){inst->args[0], (int64_t)inst->imm});
    case OP_IDLE: return EMIT(s, A_IDLE, .clobbers = mach_reg_bit(0) | mach_reg_bit(SYSTEM_CALL_REG));
    case OP_CLOCK: return EMIT(s, A_CLOCK, IR_I64);
    default: assert(inst->op == OP_FENCE); return inst->access.scope > IR_SCOPE_GROUP ? EMIT(s, A_DMB) : 0;
    }
}
