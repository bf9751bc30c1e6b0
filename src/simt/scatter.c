/* Accesses whose lanes go wherever they like. A gather or scatter is slow, so it is the last resort:
 *
 *   a small table     is loaded whole, and permuted
 *   a small private array   is visited word by word, each under the mask of the lanes that want it
 *   records           (several fields of one structure) are accessed one lane at a time, and transposed
 */
#include "simt/job.h"

/* Machines take a signed 32-bit index and a small scale; what does not fit that takes 64 bits. */
static ir_ref gather_index(const struct job *job, ir_ref index, struct place *place, unsigned *scale)
{
    struct widener *w = job->w;
    const struct address *address = job->address;
    struct ir_range range = ir_range_of(w->b, index);
    bool is_signed = address->extension != EXTEND_ZERO || range.low >= 0;
    *scale = address->scale ? 1U << MIN(__builtin_ctzll((uint64_t)address->scale), 3) : 1;
    int64_t factor = address->scale / (int64_t)*scale;
    int64_t limit = factor > INT32_MIN && factor < INT32_MAX ? INT32_MAX / MAX(MAX(factor, -factor), 1) : 0;

    if (address->extension == EXTEND_NONE && range.low >= INT32_MIN && range.high <= INT32_MAX)
        return lanes_convert(w->lanes, OP_TRUNC, IR_I32, index);
    if (address->extension == EXTEND_NONE ||
        (is_signed && (factor == 1 || (range.low >= -limit && range.high <= limit))))
        return lanes_with_const(w->lanes, OP_MUL, index, (uint64_t)factor);
    if (factor == 1) {
        place->base = ir_with_const(w->b, OP_ADD, place->base, (uint64_t)*scale << 31);
        return lanes_with_const(w->lanes, OP_XOR, index, UINT32_C(1) << 31);
    }
    ir_ref wide = lanes_convert(w->lanes, is_signed ? OP_SEXT : OP_ZEXT, IR_I64, index);
    return lanes_with_const(w->lanes, OP_MUL, wide, (uint64_t)factor);
}

static void access_by_gather(struct job *job, unsigned slice)
{
    struct widener *w = job->w;
    ir_ref mask = job->masks.at[slice];
    for (unsigned m = 0; m < job->transfer.member_count; m++) {
        unsigned scale;
        struct place place = base_of(w, member_of(job, m), slice);
        ir_ref index = gather_index(job, index_of(w, member_of(job, m), slice), &place, &scale);
        struct ir_inst inst = access_like(job, job->transfer.is_store ? OP_SCATTER : OP_GATHER, place);
        inst.access.scale = scale & 15;
        inst.args[1] = ir_is_const(w->b->fn, mask, true) ? IR_NONE : mask;
        inst.args[2] = job->values[m].at[slice];
        inst.args[2 + job->transfer.is_store] = lanes_splat(w->lanes, index);
        ir_ref loaded = lanes_emit(w->lanes, inst);
        if (!job->transfer.is_store)
            job->values[m].at[slice] = loaded;
    }
}

static const struct ir_object *object_of_job(const struct job *job)
{
    return &job->w->item->kernel->objects.items[job->transfer.access.object];
}

static ir_ref load_table_part(const struct job *job, struct place table, uint64_t first)
{
    struct widener *w = job->w;
    unsigned size = job->transfer.access.size;
    uint64_t count = object_of_job(job)->size / size,
             present = low_bits((unsigned)MIN(count - first, w->lanes.count));
    struct ir_inst load =
        access_like(job, OP_LOAD, (struct place){table.base, table.offset + (int64_t)(first * size)});
    load.type = ir_vector(load.type, w->lanes.count);
    if (count - first < w->lanes.count)
        load.args[1] = ir_emit(w->b, (struct ir_inst){.op = OP_BITS_MASK,
                                                      .type = ir_vector(IR_BOOL, w->lanes.count),
                                                      .args = {ir_i32(w->b, present)}});
    load.flags = load.access.space == IR_SPACE_CONSTANT ? IR_INVARIANT : 0;
    return emit_access(w->b, load);
}

static void access_table(struct job *job, unsigned slice)
{
    struct widener *w = job->w;
    const struct ir_object *object = object_of_job(job);
    unsigned size = job->transfer.access.size, lanes = w->lanes.count;
    struct place table = {ask(w, object->space == IR_SPACE_GROUP ? IR_Q_GROUP_BASE : IR_Q_DATA_BASE, 0),
                          (int64_t)object->offset};

    for (unsigned m = 0; m < job->transfer.member_count; m++) {
        const struct address *address = w->plan->values[member_of(job, m)].address;
        ir_ref index = lanes_convert(w->lanes, OP_TRUNC, IR_I32, index_of(w, member_of(job, m), slice));
        uint64_t start = (uint64_t)address->base.constant - object->offset;
        if (address->scale % size == 0 && start % size == 0) {
            index =
                lanes_with_const(w->lanes, OP_ADD,
                                 lanes_with_const(w->lanes, OP_MUL, index, (uint64_t)(address->scale / size)),
                                 (uint64_t)((int64_t)start / size));
        } else {
            index = lanes_with_const(
                w->lanes, OP_ADD, lanes_with_const(w->lanes, OP_MUL, index, (uint64_t)address->scale), start);
            index = lanes_with_const(w->lanes, OP_SHR_U, index, log2_floor(size));
        }
        ir_ref within = lanes_splat(w->lanes, lanes_with_const(w->lanes, OP_AND, index, lanes - 1)),
               *value = &job->values[m].at[slice];
        for (uint64_t first = 0; first < object->size / size; first += lanes) {
            ir_ref picked = ir_binary(w->b, OP_PERMUTE, load_table_part(job, table, first), within);
            *value = first ? lanes_select(w->lanes, lanes_with_const(w->lanes, OP_LT_S, index, first), *value,
                                          picked)
                           : picked;
        }
    }
}

static void access_private_array(struct job *job, unsigned slice)
{
    struct widener *w = job->w;
    const struct ir_object *object = object_of_job(job);
    for (unsigned m = 0; m < job->transfer.member_count; m++) {
        struct place place = base_of(w, member_of(job, m), slice);
        int64_t constant = w->plan->values[member_of(job, m)].address->base.constant;
        ir_ref index = index_of(w, member_of(job, m), slice), *value = &job->values[m].at[slice];
        ir_ref row = lanes_binary(w->lanes, OP_SUB, index, lanes_ramp(w->lanes, IR_I32, 0, 4));
        for (uint64_t word = 0; word < object->size / 4; word++) {
            int64_t at = (int64_t)((object->offset + 4 * word) * w->lanes.count) - constant;
            ir_ref wants = lanes_with_const(w->lanes, OP_EQ, row, (uint64_t)at);
            struct ir_inst inst = access_like(job, OP_LOAD, (struct place){place.base, place.offset + at});
            inst.type = ir_vector(job->transfer.element, w->lanes.count);
            ir_ref old = emit_access(w->b, inst);
            if (!job->transfer.is_store) {
                *value = word ? lanes_select(w->lanes, wants, old, *value) : old;
                continue;
            }
            ir_ref updated = lanes_select(
                w->lanes, lanes_binary(w->lanes, OP_AND, wants, job->masks.at[slice]), *value, old);
            inst = access_like(job, OP_STORE, (struct place){place.base, place.offset + at});
            inst.args[2] = updated;
            emit_access(w->b, inst);
        }
    }
}

/* Lanes that are off are sent to the frame. */
static void access_records(struct job *job, unsigned slice)
{
    struct widener *w = job->w;
    struct place place = base_of(w, job->leader, slice);
    ir_ref start = ir_with_const(w->b, OP_ADD, place.base, (uint64_t)place.offset);
    ir_ref addresses = add_index(w, job->address, start, index_of(w, job->leader, slice));
    ir_ref nowhere = ir_with_const(w->b, OP_ADD, w->frame, FRAME_NOWHERE);
    lanes_store(w->lanes,
                lanes_splat(w->lanes, lanes_select(w->lanes, job->masks.at[slice], addresses, nowhere)),
                w->frame, FRAME_LANE_ARRAYS);

    ir_ref values[MAX_BUNDLE];
    for (unsigned m = 0; m < job->transfer.member_count; m++)
        values[m] = job->values[m].at[slice];
    transfer_records(&job->transfer, w->frame, FRAME_LANE_ARRAYS, values);
    for (unsigned m = 0; m < job->transfer.member_count; m++)
        job->values[m].at[slice] = values[m];
}

void access_scattered(struct job *job, bool is_rare)
{
    const struct plan *plan = job->w->plan;
    void (*access)(struct job *, unsigned) = access_by_gather;
    enum simt_manner manner = SIMT_GATHERED;
    if (is_small_table(plan, job->leader)) {
        access = job->transfer.access.space == IR_SPACE_PRIVATE ? access_private_array : access_table;
        manner = SIMT_TABLE;
    } else if (!is_rare && is_record(plan, job->leader)) {
        access = access_records;
        manner = SIMT_RECORDS;
    }
    if (!is_rare)
        remark_on_job(job, manner);
    FOR_EACH_SLICE (s, job->w, job->varies)
        access(job, s);
}
