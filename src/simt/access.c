/* Widening loads and stores. From best to worst, a slice's addresses are:
 *
 *   one address        a scalar access, made only if some lane wants it
 *   a known pattern    vector accesses and permutes
 *   likely a pattern   the same behind a test (that an index does not wrap among the lanes, or that a
 *                      computed one is consecutive), and a gather if the test fails
 *   anything else      see scatter.c
 */
#include "simt/job.h"

enum { CACHE_LINE = 64, LEAPS_AHEAD = 4 };

/* Does any lane of the slice make the access? */
static ir_ref is_wanted(const struct job *job, unsigned slice)
{
    struct widener *w = job->w;
    if (w->mask.has_a_lane && !slice_bits(w, job->varies & w->mask.varies))
        return ir_bool(w->b, true);
    return lanes_test(w->b, OP_ANY, job->masks.at[slice]);
}

/* An idle slice goes to the frame instead, which costs less than a branch. */
static struct place unless_idle(const struct job *job, unsigned slice, struct place place)
{
    struct ir_builder *b = job->w->b;
    ir_ref wanted = is_wanted(job, slice);
    if (ir_is_const(b->fn, wanted, true))
        return place;
    return (struct place){
        ir_select(b, wanted, ir_with_const(b, OP_ADD, place.base, (uint64_t)place.offset), job->w->frame), 0};
}

static void access_scalar(struct job *job, unsigned slice)
{
    struct widener *w = job->w;
    remark_on_job(job, SIMT_UNIFORM);
    struct place place = scalar_place(w, job->leader, slice);
    ir_ref mask = job->masks.at[slice], *value = &job->values[0].at[slice];
    if (!job->transfer.is_store) {
        *value = emit_access(w->b, access_like(job, OP_LOAD, unless_idle(job, slice, place)));
        return;
    }
    ir_ref wanted = is_wanted(job, slice);
    bool is_certain = ir_is_const(w->b->fn, wanted, true);
    struct ir_if guard = is_certain ? (struct ir_if){0} : ir_begin_if(w->b, wanted, IR_EITHER_ARM);
    struct ir_inst store = access_like(job, OP_STORE, place);
    store.args[2] = last_active_lane(w, *value, mask);
    emit_access(w->b, store);
    if (!is_certain)
        ir_end_if(w->b, &guard);
}

/* The step from lane to lane that a computed index has, if it has one at all. */
static int64_t likely_step(const struct job *job)
{
    const struct linear *index = &job->address->index;
    for (unsigned i = 0; i < index->count; i++)
        if (varies(job->w->plan, index->terms[i].value) & BY_LANE)
            return job->address->pattern[1] != job->address->pattern[0]
                       ? job->transfer.access.size
                       : sign_extend((uint64_t)index->terms[i].scale, 32);
    return 0;
}

/* An index that comes from memory, or steps by a run-time stride other than 1, is not worth testing. */
static bool may_have_pattern(const struct job *job)
{
    const struct address *address = job->address;
    return !address->is_indexed || (address->extension != EXTEND_NONE && !address->is_scattered &&
                                    !is_small_table(job->w->plan, job->leader));
}

static void describe_transfer(struct job *job)
{
    const struct address *address = job->address;
    struct transfer *transfer = &job->transfer;
    for (unsigned lane = 0; lane < transfer->lanes.count; lane++) {
        int64_t at = address->is_indexed ? lane * likely_step(job) : address->pattern[lane];
        transfer->lane_offsets[lane] = (int64_t)((uint64_t)at * (uint64_t)address->scale);
    }
    for (unsigned m = 0; m < transfer->member_count; m++) {
        const struct address *member = job->w->plan->values[member_of(job, m)].address;
        transfer->member_offsets[m] =
            (int64_t)((uint64_t)fixed_offset(member) - (uint64_t)fixed_offset(address));
    }
}

/* Does x + low to x + high stay inside the range of the index's type? */
static ir_ref stays_in_range(const struct job *job, ir_ref x, int64_t low, int64_t high)
{
    struct ir_builder *b = job->w->b;
    bool is_signed = job->address->extension == EXTEND_SIGN;
    int64_t least = is_signed ? INT32_MIN : 0, most = is_signed ? INT32_MAX : UINT32_MAX;
    int64_t from = MAX(least - low, least), to = MIN(most - high, most);
    if (from > to)
        return ir_bool(b, false);
    ir_ref high_enough = ir_binary(b, is_signed ? OP_LE_S : OP_LE_U, ir_i32(b, (uint64_t)from), x);
    ir_ref low_enough = ir_with_const(b, is_signed ? OP_LE_S : OP_LE_U, x, (uint64_t)to);
    if (ir_is_const(b->fn, high_enough, true) || ir_is_const(b->fn, low_enough, true))
        return ir_binary(b, OP_AND, high_enough, low_enough);
    return ir_with_const(b, OP_LE_U, ir_with_const(b, OP_SUB, x, (uint64_t)from), (uint64_t)(to - from));
}

/* Where each slice's pattern starts, and the test that all of them hold. */
struct starts {
    struct slices index;
    int64_t constant[MAX_SLICES];
    ir_ref hold;
};

static void start_known_pattern(const struct job *job, struct starts *starts)
{
    struct widener *w = job->w;
    const struct address *address = job->address;
    int64_t low = INT64_MAX, high = INT64_MIN, first = INT64_MAX, last = INT64_MIN;
    FOR_EACH_SLICE (s, w, job->varies) {
        int64_t peeled;
        starts->index.at[s] = shared_index(w, address, s, &peeled);
        starts->constant[s] = peeled + address->index.constant;
        VEC_FOR_EACH (member, address->bundle) {
            low = MIN(low, peeled + w->plan->values[*member].address->index.constant);
            high = MAX(high, peeled + w->plan->values[*member].address->index.constant);
        }
    }
    for (unsigned lane = 0; lane < w->lanes.count; lane++) {
        first = MIN(first, address->pattern[lane]);
        last = MAX(last, address->pattern[lane]);
    }
    FOR_EACH_SLICE (s, w, job->varies)
        if (address->may_wrap)
            starts->hold = ir_binary(w->b, OP_AND, starts->hold,
                                     stays_in_range(job, starts->index.at[s], low + first, high + last));
}

static void start_likely_pattern(const struct job *job, struct starts *starts)
{
    struct widener *w = job->w;
    int64_t step = likely_step(job), span = step * (w->lanes.count - 1);
    ir_ref agree = ir_bool(w->b, true);
    FOR_EACH_SLICE (s, w, job->varies) {
        ir_ref index = lanes_splat(w->lanes, index_of(w, job->leader, s));
        ir_ref first = ir_emit(w->b, (struct ir_inst){.op = OP_EXTRACT, .type = IR_I32, .args = {index}});
        ir_ref expected =
            lanes_binary(w->lanes, OP_ADD, first, lanes_ramp(w->lanes, IR_I32, 0, (uint64_t)step));
        ir_ref fits = lanes_binary(w->lanes, OP_OR, lanes_binary(w->lanes, OP_EQ, index, expected),
                                   ir_not(w->b, job->masks.at[s]));
        agree = lanes_binary(w->lanes, OP_AND, agree, fits);
        starts->index.at[s] = first;
        if (job->address->may_wrap || span < -(1 << 28) || span > 1 << 28)
            starts->hold =
                ir_binary(w->b, OP_AND, starts->hold, stays_in_range(job, first, MIN(span, 0), MAX(span, 0)));
    }
    starts->hold = ir_binary(w->b, OP_AND, starts->hold, lanes_test(w->b, OP_ALL, agree));
}

/* The processor does not foresee a grid-stride loop's leaps, so each line is asked for a few leaps early. */
static void prefetch(const struct job *job, ir_ref start, uint64_t offset, unsigned slice)
{
    struct ir_builder *b = job->w->b;
    struct term leap = job->address->leap;
    int64_t bytes = job->transfer.lane_offsets[1] * job->transfer.lanes.count;
    if (!leap.value || bytes <= 0 || bytes > 4 * (int64_t)CACHE_LINE || slice * bytes % CACHE_LINE >= bytes)
        return;
    ir_ref step = ir_convert(b, OP_SEXT, IR_I64, value_at(job->w, leap.value, 0));
    ir_ref ahead =
        ir_binary(b, OP_ADD, start, ir_with_const(b, OP_MUL, step, (uint64_t)leap.scale * LEAPS_AHEAD));
    for (int64_t line = 0; line < bytes; line += CACHE_LINE)
        emit_access(b, (struct ir_inst){.op = OP_PREFETCH, .args = {ahead}, .imm = offset + (uint64_t)line});
}

static struct place start_of(struct job *job, const struct starts *starts, unsigned slice)
{
    struct place place = base_of(job->w, job->leader, slice);
    uint64_t offset =
        (uint64_t)place.offset + (uint64_t)starts->constant[slice] * (uint64_t)job->address->scale;
    return (struct place){add_index(job->w, job->address, place.base, starts->index.at[slice]),
                          (int64_t)offset};
}

static void transfer_slices(struct job *job, const struct starts *starts)
{
    FOR_EACH_SLICE (s, job->w, job->varies) {
        struct place start = start_of(job, starts, s);
        ir_ref values[MAX_BUNDLE];
        for (unsigned m = 0; m < job->transfer.member_count; m++)
            values[m] = job->values[m].at[s];
        prefetch(job, start.base, (uint64_t)start.offset, s);
        /* A masked access to a page that is not there does not fault, but takes hundreds of cycles. */
        if (job->w->mask.is_cut_by_ids && job->address->base.count)
            start = unless_idle(job, s, start);
        emit_transfer(&job->transfer, start.base, start.offset, job->masks.at[s], values);
        for (unsigned m = 0; m < job->transfer.member_count; m++)
            job->values[m].at[s] = values[m];
    }
}

/* A store that passes the caches by saves reading each line first, but must be aligned. */
static void access_patterns(struct job *job, const struct starts *starts)
{
    struct widener *w = job->w;
    if (!job->address->may_stream || !w->mask.is_full) {
        transfer_slices(job, starts);
        return;
    }
    uint64_t misalignment = 4 * (uint64_t)w->lanes.count - 1;
    ir_ref all = ir_const(w->b, IR_I64, 0);
    FOR_EACH_SLICE (s, w, job->varies) {
        struct place start = start_of(job, starts, s);
        uint64_t offset = (uint64_t)start.offset + (uint64_t)transfer_origin(&job->transfer);
        all = ir_binary(w->b, OP_OR, all, ir_with_const(w->b, OP_ADD, start.base, offset & misalignment));
    }
    ir_ref is_aligned = ir_with_const(w->b, OP_EQ, ir_with_const(w->b, OP_AND, all, misalignment), 0);
    struct ir_if test = ir_begin_if(w->b, is_aligned, IR_EITHER_ARM);
    job->transfer.access.is_streaming = true;
    transfer_slices(job, starts);
    ir_begin_else(w->b, &test);
    job->transfer.access.is_streaming = false;
    transfer_slices(job, starts);
    ir_end_if(w->b, &test);
}

static enum simt_manner manner_of_pattern(const struct job *job)
{
    const struct transfer *transfer = &job->transfer;
    if (job->address->is_indexed)
        return SIMT_TESTED;
    for (unsigned lane = 1; lane < transfer->lanes.count; lane++)
        if ((uint64_t)transfer->lane_offsets[lane] - (uint64_t)transfer->lane_offsets[lane - 1] !=
            transfer->access.size)
            return SIMT_STRIDED;
    return SIMT_CONTIGUOUS;
}

static void access_vectors(struct job *job)
{
    struct widener *w = job->w;
    struct starts starts = {.hold = ir_bool(w->b, false)};
    describe_transfer(job);
    if (may_have_pattern(job) && transfer_cost(&job->transfer)) {
        starts.hold = ir_bool(w->b, true);
        (job->address->is_indexed ? start_likely_pattern : start_known_pattern)(job, &starts);
    }
    if (!ir_is_const(w->b->fn, starts.hold, false))
        remark_on_job(job, manner_of_pattern(job));
    if (ir_is_const(w->b->fn, starts.hold, true)) {
        access_patterns(job, &starts);
        return;
    }
    if (ir_is_const(w->b->fn, starts.hold, false)) {
        access_scattered(job, false);
        return;
    }
    struct job fast = *job;
    struct ir_if test = ir_begin_if(w->b, starts.hold, IR_ELSE_IS_COLD);
    access_patterns(&fast, &starts);
    ir_begin_else(w->b, &test);
    access_scattered(job, true);
    ir_end_if(w->b, &test);
    for (unsigned m = 0; !job->transfer.is_store && m < job->transfer.member_count; m++)
        FOR_EACH_SLICE (s, w, job->varies)
            job->values[m].at[s] = lanes_merge(w->lanes, fast.values[m].at[s], job->values[m].at[s]);
}

void widen_load_or_store(struct widener *w, ir_ref leader)
{
    const struct ir_inst *inst = ir_at(w->item, leader);
    struct job job = {.w = w, .leader = leader, .address = w->plan->values[leader].address};
    job.transfer =
        (struct transfer){.lanes = w->lanes,
                          .is_store = inst->op == OP_STORE,
                          .is_masked = !w->mask.is_full,
                          .element = inst->op == OP_STORE ? ir_type_of(w->item, inst->args[2]) : inst->type,
                          .access = inst->access,
                          .member_count = job.address->bundle.count};
    VEC_FOR_EACH (member, job.address->bundle)
        job.varies |= varies(w->plan, *member);

    FOR_EACH_SLICE (s, w, job.varies) {
        job.masks.at[s] = shared_mask(w, &w->mask, job.varies, s);
        for (unsigned m = 0; job.transfer.is_store && m < job.transfer.member_count; m++) {
            ir_ref value = value_at(w, ir_at(w->item, member_of(&job, m))->args[2], s);
            job.values[m].at[s] = as_varying(
                w, lanes_convert(w->lanes, OP_BITCAST, job.transfer.element, value), job.address->varies);
        }
    }
    if (job.address->varies & BY_LANE)
        access_vectors(&job);
    else
        FOR_EACH_SLICE (s, w, job.varies)
            access_scalar(&job, s);

    for (unsigned m = 0; !job.transfer.is_store && m < job.transfer.member_count; m++) {
        FOR_EACH_SLICE (s, w, job.varies)
            job.values[m].at[s] = lanes_convert(w->lanes, OP_BITCAST, ir_type_of(w->item, member_of(&job, m)),
                                                job.values[m].at[s]);
        define_value(w, member_of(&job, m), &job.values[m]);
    }
}
