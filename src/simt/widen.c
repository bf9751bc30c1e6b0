/* The walk over the kernel, and the loops that it runs in: over a row of tiles, and in each region over a
 * tile's wavefronts. */
#include "simt/widener.h"

/* for (value = 0; value < limit; value += step), which runs at least once. */
struct counter {
    ir_ref value, limit;
    uint32_t step;
    bool loops;
};

static struct counter begin_counting(struct ir_builder *b, ir_ref limit, uint32_t most, uint32_t step)
{
    struct counter counter = {ir_i32(b, 0), limit, step, most > step};
    if (counter.loops) {
        ir_begin_loop(b);
        counter.value = ir_assume(b, ir_loop_phi(b, counter.value),
                                  (struct ir_range){0, most - step, (uint8_t)log2_floor(step)});
    }
    return counter;
}

static void end_counting(struct widener *w, struct counter counter, struct bound bound)
{
    struct ir_builder *b = w->b;
    if (!counter.loops)
        return;
    ir_ref next = ir_with_const(b, OP_ADD, counter.value, counter.step);
    ir_ref repeats = ir_binary(b, OP_LT_S, next, counter.limit);
    if (bound.value)
        repeats = ir_binary(b, OP_AND, repeats, ir_binary(b, bound.op, next, value_at(w, bound.value, 0)));
    ir_close_phi(b, counter.value, next);
    ir_end_loop(b, repeats);
}

/* The work-items along one axis of the slicing. */
static ir_ref extent_along(struct widener *w, unsigned d)
{
    const struct plan *plan = w->plan;
    if (plan->shape.extent[d])
        return ir_i32(w->b, d ? plan->slicing.count[d] : plan->slicing.row_length);
    return current_size(w->b, ask(w, IR_Q_GRID_SIZE + d, 0), w->tile[d], plan->shape.tile[d]);
}

static struct mask full_mask(struct ir_builder *b)
{
    return (struct mask){.slices.at = {ir_bool(b, true)}, .is_full = true, .has_a_lane = true};
}

/* Switches off the lanes that pad a row. */
static void mask_padding(struct widener *w, ir_ref row_length)
{
    const struct slicing *slicing = &w->plan->slicing;
    if (slicing->lanes == 1 || slicing->row_length == slicing->count[0] * slicing->lanes)
        return;
    w->mask = (struct mask){.varies = BY_LANE | BY_X, .has_a_lane = true};
    FOR_EACH_SLICE (s, w, BY_X) {
        ir_ref left = ir_binary(w->b, OP_SUB, row_length, ask(w, IR_Q_SLICE_ORIGIN, s));
        w->mask.slices.at[s] = lanes_binary(w->lanes, OP_LT_S, ask(w, IR_Q_SLICE_LANE, s), left);
    }
}

static struct source_loc loc_of(const struct widener *w, ir_ref ref)
{
    return w->item->kernel->locs.items[ir_at(w->item, ref)->loc];
}

void remark(struct widener *w, ir_ref ref, enum simt_subject subject, enum simt_manner manner)
{
    if (w->report && loc_of(w, ref).file)
        VEC_PUSH(w->item->arena, w->report->remarks,
                 {loc_of(w, ref), subject, w->lanes.count > 1 ? manner : SIMT_SCALAR});
}

void remark_on_control(struct widener *w, ir_ref condition, enum simt_subject subject)
{
    enum simt_manner manner = w->plan->values[condition].is_geometric ? SIMT_EDGE : SIMT_DIVERGENT;
    if (ir_at(w->item, condition)->op != OP_CONST)
        remark(w, condition, subject, varies(w->plan, condition) & w->spread ? manner : SIMT_UNIFORM);
}

static void report_wavefront(struct widener *w, const struct region *region)
{
    for (uint32_t b = region->first; w->report && !region->is_uniform && b < region->end; b++)
        VEC_FOR_EACH (ref, ir_block_at(w->item, b)->insts)
            if (w->plan->values[*ref].is_needed && varies(w->plan, *ref)) {
                VEC_PUSH(w->item->arena, w->report->wavefronts,
                         {loc_of(w, *ref), region->across, region->down});
                return;
            }
}

static void widen_region(struct widener *w, const struct region *region)
{
    const struct slicing *slicing = &w->plan->slicing;
    struct ir_builder *b = w->b;
    const uint32_t steps[3] = {region->across * slicing->lanes, region->down, 1};
    struct counter counters[3] = {{0}};

    report_wavefront(w, region);
    w->region = region;
    w->generation++;
    w->slice_count = region->across * region->down;
    w->spread = (slicing->lanes > 1 ? BY_LANE : 0) | (region->across > 1 ? BY_X : 0) |
                (region->down > 1 ? BY_ROW : 0);
    w->first_item = ir_const(b, IR_I64, 0);
    for (unsigned d = 3; d-- > 0 && !region->is_uniform;) {
        uint32_t padded = slicing->count[d] * (d ? 1 : slicing->lanes);
        uint32_t visited = d ? padded : region->row_slices * slicing->lanes;
        counters[d] =
            begin_counting(b, ir_with_const(b, OP_MIN_S, extent_along(w, d), visited), visited, steps[d]);
        w->origin[d] = counters[d].value;
        ir_ref earlier = ir_with_const(b, OP_MUL, w->first_item, padded);
        w->first_item = ir_binary(b, OP_ADD, earlier, ir_convert(b, OP_SEXT, IR_I64, w->origin[d]));
    }
    if (!region->is_uniform)
        mask_padding(w, counters[0].limit);

    widen_blocks(w, region->first, region->end);
    copy_to_carried_phis(w, region->end - 1);

    for (unsigned d = 0; d < 3; d++)
        end_counting(w, counters[d], d ? (struct bound){0} : region->bound);
    w->region = NULL;
    w->slice_count = 1;
    w->spread = 0;
    w->mask = full_mask(b);
}

/* Between regions this steps from region to region, and inside one from block to block. A construct that
 * reaches past `end` holds a barrier, and belongs to the caller between the regions. */
static void widen_from(struct widener *w, uint32_t first, uint32_t end, bool is_in_first_loop)
{
    for (uint32_t b = first; b < end;) {
        const struct ir_block *block = ir_block_at(w->item, b);
        if (is_loop_header(block) && block->latch < end && !(b == first && is_in_first_loop)) {
            widen_loop(w, b);
            b = block->latch + 1;
            continue;
        }
        if (w->region) {
            VEC_FOR_EACH (ref, block->insts)
                widen_inst(w, *ref);
        } else {
            const struct region *region = &w->plan->regions.items[w->plan->region_of[b]];
            widen_region(w, region);
            b = region->end - 1;
            block = ir_block_at(w->item, b);
        }
        if (is_if_head(block) && block->merge < end) {
            widen_if(w, b);
            b = block->merge;
        } else {
            b++;
        }
    }
}

void widen_blocks(struct widener *w, uint32_t first, uint32_t end)
{
    widen_from(w, first, end, false);
}

void widen_loop_body(struct widener *w, uint32_t header)
{
    widen_from(w, header, ir_block_at(w->item, header)->latch + 1, true);
}

static ir_ref parameter(struct ir_builder *b, enum simt_param which, ir_type type)
{
    return ir_emit(b, (struct ir_inst){.op = OP_PARAM, .type = type, .imm = which});
}

struct ir_func *widen(const struct plan *plan, struct simt_report *report)
{
    struct ir_builder builder = ir_start(plan->fn->arena, plan->fn->kernel), *b = &builder;
    struct widener w = {.plan = plan,
                        .item = plan->fn,
                        .b = b,
                        .lanes = {b, plan->slicing.lanes},
                        .values = ARENA_ARRAY(plan->fn->arena, struct widened, plan->fn->insts.count),
                        .report = report,
                        .slice_count = 1,
                        .mask = full_mask(b)};
    if (report)
        *report = (struct simt_report){.lanes = plan->slicing.lanes, .is_coroutine = plan->is_coroutine};
    w.launch = parameter(b, SIMT_PARAM_LAUNCH, IR_I64);
    w.frame = parameter(b, SIMT_PARAM_FRAME, IR_I64);
    for (unsigned d = 0; d < 3; d++)
        w.tile[d] = parameter(b, SIMT_PARAM_X + d, IR_I32);
    ir_ref end = ir_binary(b, OP_ADD, w.tile[0], parameter(b, SIMT_PARAM_COUNT, IR_I32));

    ir_begin_loop(b);
    w.tile[0] = ir_loop_phi(b, w.tile[0]);
    widen_blocks(&w, 0, plan->fn->blocks.count);
    b->loc = 0;
    ir_ref next = ir_with_const(b, OP_ADD, w.tile[0], 1);
    ir_close_phi(b, w.tile[0], next);
    ir_end_loop(b, ir_binary(b, OP_NE, next, end));
    return b->fn;
}
