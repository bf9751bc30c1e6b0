/* The operations that only a widened program has. */
#include "target/llvm/wide.h"

#include <assert.h>

/* In the order of enum simt_param. */
static const char parameters[] = "ptr %p0, ptr %p1, i32 %p2, i32 %p3, i32 %p4, i32 %p5";
enum { POINTER_PARAMETERS = 2 };

static bool is_for_hvx(const struct llvm_writer *w)
{
    return *(const enum llvm_vector_access *)w->context == LLVM_ACCESS_HVX;
}

static struct llvm_value parameter(struct llvm_writer *w, const struct ir_inst *inst)
{
    bool is_pointer = inst->imm < POINTER_PARAMETERS;
    struct llvm_value value =
        llvm_value(w, is_pointer ? "ptr" : "i32", arena_printf(w->arena, "%%p%u", (unsigned)inst->imm));
    return llvm_cast(w, is_pointer ? "ptrtoint" : "zext", value, llvm_type(w, inst->type));
}

struct llvm_value llvm_insert(struct llvm_writer *w, struct llvm_value vector, struct llvm_value a,
                              unsigned lane)
{
    return llvm_emit(w, vector.type, "insertelement %s, %s, i32 %u", vector.typed, a.typed, lane);
}

struct llvm_value llvm_extract(struct llvm_writer *w, struct llvm_value vector, const char *element,
                               unsigned lane)
{
    return llvm_emit(w, element, "extractelement %s, i32 %u", vector.typed, lane);
}

static struct llvm_value shuffle(struct llvm_writer *w, ir_type type, struct llvm_value a,
                                 struct llvm_value b, const uint64_t *lanes)
{
    return llvm_emit(w, llvm_type(w, type), "shufflevector %s, %s, %s", a.typed, b.typed,
                     llvm_lane_constants(w, ir_vector(IR_I32, ir_lanes(type)), lanes).typed);
}

struct llvm_value llvm_lane_run(struct llvm_writer *w, struct llvm_value a, struct llvm_value b,
                                const char *element, unsigned first, unsigned lanes)
{
    const char *list = arena_printf(w->arena, "i32 %u", first);
    for (unsigned i = 1; i < lanes; i++)
        list = arena_printf(w->arena, "%s, i32 %u", list, MIN(first + i, 2 * llvm_lanes_of(a.type) - 1));
    return llvm_emit(w, llvm_vector_type(w, element, lanes), "shufflevector %s, %s, <%u x i32> <%s>", a.typed,
                     b.typed, lanes, list);
}

struct llvm_value llvm_splat(struct llvm_writer *w, ir_type type, struct llvm_value a)
{
    struct llvm_value nothing = llvm_value(w, llvm_type(w, type), "poison");
    return shuffle(w, type, llvm_insert(w, nothing, a, 0), nothing, (uint64_t[IR_MAX_LANES]){0});
}

/* An index in a lane that is off may be anything, so it is wrapped. */
static struct llvm_value permute(struct llvm_writer *w, const struct ir_inst *inst)
{
    unsigned sources = ir_op_info[inst->op].arg_count - 1U, lanes = ir_lanes(inst->type);
    const struct ir_inst *indices = ir_at(w->fn, inst->args[sources]);
    struct llvm_value a = llvm_arg(w, inst, 0);
    if (indices->op == OP_VCONST || indices->op == OP_CONST) {
        uint64_t chosen[IR_MAX_LANES];
        for (unsigned i = 0; i < lanes; i++)
            chosen[i] =
                (indices->op == OP_CONST ? indices->imm : indices->lane_bits[i]) & (sources * lanes - 1);
        return shuffle(w, inst->type, a, llvm_arg(w, inst, sources - 1), chosen);
    }
    assert(inst->op == OP_PERMUTE);
    struct llvm_value wrapped =
        llvm_binary(w, "and", llvm_arg(w, inst, 1), llvm_constant(w, indices->type, lanes - 1));
    struct llvm_value result = llvm_value(w, a.type, "poison");
    for (unsigned i = 0; i < lanes; i++) {
        struct llvm_value lane = llvm_extract(w, wrapped, llvm_type(w, ir_element(indices->type)), i);
        result = llvm_insert(
            w, result,
            llvm_emit(w, llvm_type(w, ir_element(inst->type)), "extractelement %s, %s", a.typed, lane.typed),
            i);
    }
    return result;
}

static struct llvm_value high_bytes(struct llvm_writer *w, const struct ir_inst *inst)
{
    const char *halves = llvm_vector_type(w, "i16", 2 * ir_lanes(inst->type));
    struct llvm_value a = llvm_cast(w, "bitcast", llvm_arg(w, inst, 0), halves);
    struct llvm_value shifted = llvm_binary(w, "ashr", a, llvm_value(w, halves, "splat (i16 8)"));
    return llvm_cast(w, "bitcast", shifted, llvm_type(w, inst->type));
}

static struct llvm_value dot_of_halves(struct llvm_writer *w, const struct ir_inst *inst)
{
    struct llvm_value sixteen = llvm_constant(w, inst->type, 16), low[2], high[2];
    for (unsigned i = 0; i < 2; i++) {
        low[i] = llvm_binary(w, "ashr", llvm_binary(w, "shl", llvm_arg(w, inst, i), sixteen), sixteen);
        high[i] = llvm_binary(w, "ashr", llvm_arg(w, inst, i), sixteen);
    }
    struct llvm_value low_product = llvm_binary(w, "mul", low[0], low[1]);
    return llvm_binary(w, "add", low_product, llvm_binary(w, "mul", high[0], high[1]));
}

static struct llvm_value write_mask(struct llvm_writer *w, const struct ir_inst *inst)
{
    struct llvm_value a = llvm_arg(w, inst, 0);
    const char *type = llvm_type(w, inst->type);
    const char *bits = arena_printf(w->arena, "i%u", MAX(llvm_lanes_of(type), llvm_lanes_of(a.type)));
    switch (inst->op) {
    case OP_MASK_BITS: return llvm_cast(w, "zext", llvm_cast(w, "bitcast", a, bits), type);
    case OP_BITS_MASK: return llvm_cast(w, "bitcast", llvm_cast(w, "trunc", a, bits), type);
    case OP_ANY: return LLVM_CALL(w, type, llvm_intrinsic(w, "vector.reduce.or", a.type), a);
    default: return LLVM_CALL(w, type, llvm_intrinsic(w, "vector.reduce.and", a.type), a);
    }
}

static struct llvm_value lane_addresses(struct llvm_writer *w, const struct ir_inst *inst, ir_ref index)
{
    ir_type type = ir_type_of(w->fn, index), wide = ir_vector(IR_I64, ir_lanes(type));
    const char *pointers = llvm_vector_type(w, "ptr", ir_lanes(type));
    const struct ir_inst *base = ir_at(w->fn, inst->args[0]);
    if (base->op != OP_CONST)
        return llvm_emit(w, pointers, "getelementptr [%u x i8], %s, %s", inst->access.scale,
                         llvm_address(w, inst).typed, w->values[index].typed);

    /* LLVM takes it that no object is reached from a null pointer. */
    struct llvm_value offsets = llvm_cast(w, "sext", w->values[index], llvm_type(w, wide));
    offsets = llvm_binary(w, "mul", offsets, llvm_constant(w, wide, inst->access.scale));
    return llvm_cast(w, "inttoptr",
                     llvm_binary(w, "add", offsets, llvm_constant(w, wide, base->imm + inst->imm)), pointers);
}

static struct llvm_value masked_access(struct llvm_writer *w, const struct ir_inst *inst, ir_type type)
{
    static const char *const stems[OP_COUNT] = {
        [OP_LOAD] = "load", [OP_STORE] = "store", [OP_GATHER] = "gather", [OP_SCATTER] = "scatter"};
    bool stores = ir_has_flag(inst, OPF_WRITES), is_indexed = ir_has_flag(inst, OPF_WIDE);
    struct llvm_value at =
        is_indexed ? lane_addresses(w, inst, inst->args[2 + stores]) : llvm_address(w, inst);
    struct llvm_value mask =
        inst->args[1] ? llvm_arg(w, inst, 1) : llvm_constant(w, ir_vector(IR_BOOL, ir_lanes(type)), true);
    struct llvm_value alignment = llvm_constant(w, IR_I32, MAX(inst->access.alignment, 1U));
    const char *lanes = llvm_memory_type(w, inst, type);
    const char *name = arena_printf(w->arena, "llvm.masked.%s.%s.%s", stems[inst->op], llvm_suffix(w, lanes),
                                    llvm_suffix(w, at.type));
    if (stores)
        return LLVM_CALL(w, "void", name, llvm_to_memory(w, inst, 2), at, alignment, mask);
    struct llvm_value loaded = LLVM_CALL(w, lanes, name, at, alignment, mask, llvm_value(w, lanes, "poison"));
    return llvm_from_memory(w, inst, llvm_freeze(w, loaded));
}

static struct llvm_value write_wide(struct llvm_writer *w, const struct ir_inst *inst)
{
    struct llvm_value a = llvm_arg(w, inst, 0);
    const char *element = llvm_type(w, ir_element(inst->type));
    unsigned lanes = ir_lanes(inst->type);
    if (is_for_hvx(w) && ir_element(inst->type) == IR_BOOL)
        return llvm_mask_for_hvx(w, inst);
    switch (inst->op) {
    case OP_PARAM: return parameter(w, inst);
    case OP_VCONST: return llvm_lane_constants(w, inst->type, inst->lane_bits);
    case OP_SPLAT: return llvm_splat(w, inst->type, a);
    case OP_EXTRACT: return llvm_extract(w, a, element, (unsigned)inst->imm);
    case OP_HALF: return llvm_lane_run(w, a, a, element, (unsigned)inst->imm * lanes, lanes);
    case OP_CONCAT: return llvm_lane_run(w, a, llvm_arg(w, inst, 1), element, 0, lanes);
    case OP_PERMUTE:
    case OP_PERMUTE2:
        return is_for_hvx(w) && ir_element_bits(inst->type) == 32 ? llvm_permute_for_hvx(w, inst)
                                                                  : permute(w, inst);
    case OP_HIGH_BYTES: return high_bytes(w, inst);
    case OP_DOT2: return dot_of_halves(w, inst);
    case OP_MASK_BITS:
    case OP_BITS_MASK:
    case OP_ANY:
    case OP_ALL: return is_for_hvx(w) ? llvm_mask_for_hvx(w, inst) : write_mask(w, inst);
    default: {
        assert(inst->op == OP_PREFETCH);
        enum { READS = 0, KEEPS_CLOSE = 3, IS_DATA = 1 };
        return LLVM_CALL(w, "void", "llvm.prefetch.p0", llvm_address(w, inst),
                         llvm_constant(w, IR_I32, READS), llvm_constant(w, IR_I32, KEEPS_CLOSE),
                         llvm_constant(w, IR_I32, IS_DATA));
    }
    }
}

static bool write_access(struct llvm_writer *w, const struct ir_inst *inst, struct llvm_value *result)
{
    ir_type type = ir_has_flag(inst, OPF_WRITES) ? ir_type_of(w->fn, inst->args[2]) : inst->type;
    bool is_plain = !inst->args[1] && !ir_has_flag(inst, OPF_WIDE);
    if (!ir_is_vector(type) || (is_plain && !is_for_hvx(w)))
        return false;
    /* Intrinsics cannot be volatile, so nothing is let past this point. */
    if (inst->access.is_volatile)
        llvm_do(w, "fence syncscope(\"singlethread\") seq_cst");
    *result = is_for_hvx(w) ? llvm_access_for_hvx(w, inst, type) : masked_access(w, inst, type);
    return true;
}

static bool write_own(struct llvm_writer *w, const struct ir_inst *inst, struct llvm_value *result)
{
    assert(inst->op != OP_CLOCK);
    if (inst->op == OP_LOAD || inst->op == OP_STORE || inst->op == OP_GATHER || inst->op == OP_SCATTER)
        return write_access(w, inst, result);
    if (inst->op == OP_IDLE) /* there may be no scheduler to offer the core to */
        return true;
    if (!ir_has_flag(inst, OPF_WIDE))
        return is_for_hvx(w) && llvm_unroll_for_hvx(w, inst, result);
    *result = write_wide(w, inst);
    return true;
}

struct llvm_writer llvm_wide_writer(struct arena *arena, unsigned pointer_bits,
                                    enum llvm_vector_access access, struct text *out)
{
    struct llvm_dialect *dialect = ARENA_NEW(arena, struct llvm_dialect);
    dialect->write = write_own;
    for (unsigned space = 0; space < LLVM_SPACE_COUNT; space++)
        dialect->spaces[space].pointer_bits = (uint8_t)pointer_bits;
    return (struct llvm_writer){arena, dialect, out, .context = arena_copy(arena, &access, sizeof access)};
}

void llvm_write_wide(struct llvm_writer *w, const struct ir_func *fn, const char *linkage, const char *symbol,
                     const char *attributes)
{
    /* LLVM must make no short vector loads of its own for HVX. */
    llvm_begin_function(w,
                        arena_printf(w->arena, "%s%svoid %s(%s) %s%s", linkage, *linkage ? " " : "", symbol,
                                     parameters, is_for_hvx(w) ? "noimplicitfloat " : "", attributes));
    if (is_for_hvx(w))
        llvm_prepare_for_hvx(w);
    llvm_write_body(w, fn);
    llvm_end_function(w);
}
