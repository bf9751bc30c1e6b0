/* Structures the kernel for one shape of launch.
 *
 * Ids become a slice's origin plus a lane number, with their ranges known, so that folding can tell
 * which part of an index the lanes share. Private memory is interleaved by lane.
 */
#include "ir/cfg.h"
#include "ir/structure.h"
#include "simt/plan.h"

enum { SMALL_GRID = 1 << 30 };

static uint32_t most_along(struct simt_shape shape, unsigned d)
{
    return shape.extent[d] ? shape.extent[d] : shape.tile[d];
}

struct slicing slice_rows(struct simt_shape shape, unsigned lanes, unsigned step)
{
    uint32_t padded = (uint32_t)round_up(most_along(shape, 0), step);
    return (struct slicing){
        lanes, false, shape.extent[0], {padded / lanes, most_along(shape, 1), most_along(shape, 2)}};
}

struct slicing slice_tile(const struct ir_kernel *kernel, struct simt_shape shape, unsigned lanes)
{
    /* A wavefront that the kernel can see is a run of flat ids, so only the last row may be padded. */
    unsigned step = kernel->observes_wave ? kernel->wave_size : lanes;
    struct slicing rows = slice_rows(shape, lanes, step);
    uint32_t padded = rows.count[0] * lanes,
             total = (uint32_t)shape.extent[0] * shape.extent[1] * shape.extent[2];
    bool rows_fill = kernel->observes_wave ? padded == rows.row_length : 2 * rows.row_length > padded;
    if (rows_fill || total == 0 || total == rows.row_length)
        return rows;
    return (struct slicing){lanes, true, total, {(uint32_t)round_up(total, step) / lanes, 1, 1}};
}

static ir_ref bounded_query(struct ir_builder *b, unsigned query, int64_t low, int64_t high, unsigned zeros)
{
    return ir_assume(b, ir_query(b, query), (struct ir_range){low, high, (uint8_t)zeros});
}

static ir_ref slice_lane(const struct plan *plan, struct ir_builder *b)
{
    return bounded_query(b, IR_Q_SLICE_LANE, 0, plan->slicing.lanes - 1, 0);
}

static ir_ref slice_origin(const struct plan *plan, struct ir_builder *b, unsigned d)
{
    unsigned step = d ? 1 : plan->slicing.lanes;
    return bounded_query(b, IR_Q_SLICE_ORIGIN + d, 0, (int64_t)(plan->slicing.count[d] - 1) * step,
                         log2_floor(step));
}

/* `start` plus the place in the row. The lane is added last, where folding looks for it. */
static ir_ref along_row(const struct plan *plan, struct ir_builder *b, ir_ref start)
{
    ir_ref origin = ir_binary(b, OP_ADD, start, slice_origin(plan, b, 0));
    return ir_binary(b, OP_ADD, origin, slice_lane(plan, b));
}

static ir_ref id_from(const struct plan *plan, struct ir_builder *b, ir_ref start, unsigned d)
{
    const uint16_t *extent = plan->shape.extent;
    if (extent[d] == 1)
        return start;
    if (!plan->slicing.is_flat)
        return d ? ir_binary(b, OP_ADD, start, slice_origin(plan, b, d)) : along_row(plan, b, start);

    uint32_t below = (d > 0 ? extent[0] : 1U) * (d > 1 ? extent[1] : 1U);
    if (below == 1 && extent[d] == plan->slicing.row_length)
        return along_row(plan, b, start);
    ir_ref id = ir_with_const(b, OP_DIV_U, along_row(plan, b, ir_i32(b, 0)), below);
    if (below * extent[d] < plan->slicing.row_length)
        id = ir_with_const(b, OP_REM_U, id, extent[d]);
    return ir_binary(b, OP_ADD, start, id);
}

static ir_ref grid_query(const struct plan *plan, struct ir_builder *b, unsigned query, int64_t low,
                         int64_t high)
{
    return plan->shape.is_large ? ir_query(b, query) : bounded_query(b, query, low, high, 0);
}

static ir_ref tile_id(const struct plan *plan, struct ir_builder *b, unsigned d)
{
    return grid_query(plan, b, IR_Q_GROUP_ID + d, 0, (SMALL_GRID - 1) / plan->shape.tile[d]);
}

ir_ref current_size(struct ir_builder *b, ir_ref grid_size, ir_ref id, uint32_t tile)
{
    ir_ref left = ir_binary(b, OP_SUB, grid_size, ir_with_const(b, OP_MUL, id, tile));
    return ir_with_const(b, OP_MIN_U, left, tile);
}

static ir_ref global_offset(const struct plan *plan, struct ir_builder *b, unsigned d)
{
    if (!plan->shape.has_offset)
        return ir_const(b, IR_I64, 0);
    struct ir_inst load = {.op = OP_LOAD,
                           .type = plan->shape.is_large ? IR_I64 : IR_I32,
                           .flags = IR_INVARIANT,
                           .args = {ir_query(b, IR_Q_KERNARG_BASE)},
                           .imm = (uint64_t)b->fn->kernel->global_offset_at + 8 * (uint64_t)d};
    load.access =
        (struct ir_access){.space = IR_SPACE_CONSTANT, .size = plan->shape.is_large ? 8 : 4, .alignment = 4};
    if (plan->shape.is_large)
        return ir_emit(b, load);
    /* The low word is all of it. */
    return ir_convert(b, OP_SEXT, IR_I64,
                      ir_assume(b, ir_emit(b, load), (struct ir_range){0, SMALL_GRID - 1, 0}));
}

static ir_ref answer(const struct plan *plan, struct ir_builder *b, unsigned query)
{
    const struct ir_kernel *kernel = b->fn->kernel;
    unsigned d = query < IR_Q_DIMENSIONS ? query % 3 : 0, tile = plan->shape.tile[d];
    switch (query - d) {
    case IR_Q_LOCAL_ID: return id_from(plan, b, ir_i32(b, 0), d);
    case IR_Q_GROUP_ID: return tile_id(plan, b, d);
    case IR_Q_ABSOLUTE_ID: return id_from(plan, b, ir_with_const(b, OP_MUL, tile_id(plan, b, d), tile), d);
    case IR_Q_GROUP_SIZE:
        return kernel->observes_group ? ir_i32(b, tile) : bounded_query(b, query, 1, UINT16_MAX, 0);
    case IR_Q_GRID_SIZE:
    case IR_Q_GROUP_COUNT: return grid_query(plan, b, query, 1, SMALL_GRID);
    case IR_Q_GLOBAL_OFFSET: return global_offset(plan, b, d);
    case IR_Q_LANE_ID:
        return ir_with_const(b, OP_AND, along_row(plan, b, ir_i32(b, 0)), kernel->wave_size - 1);
    case IR_Q_MAY_PART: return ir_i32(b, plan->is_coroutine);
    case IR_Q_PRIVATE_BYTES: return ir_i32(b, kernel->private_size);
    case IR_Q_CURRENT_SIZE: {
        if (plan->shape.extent[d])
            return ir_i32(b, plan->shape.extent[d]);
        ir_ref grid_size = answer(plan, b, IR_Q_GRID_SIZE + d);
        return current_size(b, grid_size, tile_id(plan, b, d), tile);
    }
    case IR_Q_PRIVATE_BASE: {
        ir_ref offset = ir_with_const(b, OP_MUL, slice_lane(plan, b), plan->private_stride);
        return ir_binary(b, OP_ADD, ir_query(b, query), ir_convert(b, OP_SEXT, IR_I64, offset));
    }
    default: return ir_query(b, query);
    }
}

/* Word w of a lane's private memory lies at word w * lanes + lane of its slice's. */
static ir_ref access_interleaved(const struct plan *plan, struct ir_builder *b, struct ir_inst inst,
                                 ir_ref offset)
{
    ir_ref word = inst.access.size == 4 ? offset : ir_with_const(b, OP_AND, offset, ~UINT64_C(3));
    ir_ref address = ir_with_const(b, OP_MUL, word, plan->slicing.lanes);
    if (inst.access.size < 4)
        address = ir_binary(b, OP_ADD, address, ir_with_const(b, OP_AND, offset, 3));
    inst.args[0] = ir_binary(b, OP_ADD, address, ir_with_const(b, OP_SHL, slice_lane(plan, b), 2));
    inst.imm = 0;
    return ir_emit(b, inst);
}

/* What may cross a word goes piece by piece. */
static ir_ref access_in_pieces(const struct plan *plan, struct ir_builder *b, struct ir_inst inst,
                               ir_ref offset, unsigned piece_size)
{
    ir_type type = inst.op == OP_STORE ? ir_type_of(b->fn, inst.args[2]) : inst.type,
            integer = ir_integer_like(type);
    ir_ref whole =
        inst.op == OP_STORE ? ir_convert(b, OP_BITCAST, integer, inst.args[2]) : ir_const(b, integer, 0);
    struct ir_inst piece = inst;
    piece.type = inst.op == OP_STORE ? IR_VOID : IR_I32;
    piece.access.size = piece.access.alignment = (uint8_t)piece_size;
    piece.access.is_signed = false;

    for (uint64_t at = 0; at < inst.access.size; at += piece_size) {
        if (inst.op == OP_STORE)
            piece.args[2] = ir_convert(b, OP_TRUNC, IR_I32, ir_with_const(b, OP_SHR_U, whole, 8 * at));
        ir_ref loaded = access_interleaved(plan, b, piece, ir_with_const(b, OP_ADD, offset, at));
        if (inst.op == OP_LOAD)
            whole = ir_binary(b, OP_OR, whole,
                              ir_with_const(b, OP_SHL, ir_convert(b, OP_ZEXT, integer, loaded), 8 * at));
    }
    return ir_convert(b, OP_BITCAST, type, ir_extend(b, whole, 8 * inst.access.size, inst.access.is_signed));
}

static ir_ref access_private(const struct plan *plan, struct ir_builder *b, struct ir_inst inst)
{
    if (plan->slicing.lanes == 1)
        return ir_emit(b, inst);
    if (b->fn->kernel->private_escapes) {
        /* A flat address must reach the same bytes, so each lane's memory stays in one piece. */
        ir_ref start = ir_with_const(b, OP_MUL, slice_lane(plan, b), plan->private_stride);
        inst.args[0] = ir_binary(b, OP_ADD, inst.args[0], start);
        return ir_emit(b, inst);
    }
    ir_ref offset = ir_with_const(b, OP_ADD, inst.args[0], inst.imm);
    unsigned alignment = MAX(inst.access.alignment, 1U << MIN(ir_range_of(b, offset).zeros, 2));
    unsigned piece_size = MIN(MIN(alignment, 4), inst.access.size);
    return piece_size == inst.access.size ? access_interleaved(plan, b, inst, offset)
                                          : access_in_pieces(plan, b, inst, offset, piece_size);
}

/* An aligned lane of a vector access is as atomic as a scalar one. */
static bool is_plain_atomic(const struct ir_inst *inst)
{
    return inst->op == OP_ATOMIC && inst->access.atomic <= IR_ATOMIC_STORE &&
           (inst->access.order == IR_RELAXED || inst->access.space == IR_SPACE_GROUP);
}

static bool is_unit_stride(const struct plan *plan, const struct ir_kernel *kernel,
                           const struct ir_inst *load)
{
    for (unsigned i = 0; i < kernel->strides.count; i++)
        if (kernel->strides.offsets[i] == load->imm && kernel->strides.sizes[i] == load->access.size)
            return plan->shape.unit_strides >> i & 1;
    return false;
}

static ir_ref rewrite(const void *context, struct ir_builder *b, struct ir_inst inst)
{
    const struct plan *plan = context;
    bool is_id = inst.imm < IR_Q_GROUP_SIZE && inst.imm / 3 * 3 != IR_Q_GROUP_ID;
    /* Some value that differs by lane, and of which nothing else is known. */
    if (inst.op == OP_QUERY && plan->is_any_shape)
        return is_id || inst.imm == IR_Q_LANE_ID || inst.imm == IR_Q_PRIVATE_BASE
                   ? ir_binary(b, OP_XOR, ir_emit(b, inst),
                               ir_convert(b, OP_ZEXT, inst.type, slice_lane(plan, b)))
                   : ir_emit(b, inst);
    if (inst.op == OP_QUERY)
        return answer(plan, b, (unsigned)inst.imm);
    if (inst.flags & IR_INVARIANT && is_unit_stride(plan, b->fn->kernel, &inst))
        return ir_const(b, inst.type, 1);
    /* A group runs on one thread, in program order. */
    if (inst.op == OP_FENCE && inst.access.scope <= IR_SCOPE_GROUP)
        return IR_NONE;
    if (is_plain_atomic(&inst)) {
        inst.op = inst.access.atomic == IR_ATOMIC_LOAD ? OP_LOAD : OP_STORE;
        inst.args[2] = inst.args[1];
        inst.args[1] = IR_NONE;
        inst.access.is_volatile = true;
    }
    return inst.access.space == IR_SPACE_PRIVATE ? access_private(plan, b, inst) : ir_emit(b, inst);
}

bool specialize(struct plan *plan, const struct ir_func *lifted)
{
    struct slicing slicing = plan->slicing;
    uint32_t private_size = lifted->kernel->private_size;
    plan->every_way = (slicing.lanes > 1 ? BY_LANE : 0) | (slicing.count[0] > 1 ? BY_X : 0) |
                      (slicing.count[1] * slicing.count[2] > 1 ? BY_ROW : 0);
    plan->private_stride = round_up(private_size, MAX(lifted->kernel->private_alignment, 4));
    plan->item = ir_start(lifted->arena, lifted->kernel);
    plan->fn = plan->item.fn;
    if (!ir_structure(lifted, &plan->item, (struct ir_rewriter){rewrite, plan}))
        return false;
    ir_clean(plan->fn);
    return true;
}
