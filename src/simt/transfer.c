/* Two ways to cover the elements that one register's lanes reach:
 *
 *   runs    The lanes fall into a few runs of consecutive elements, such as the rows of a small group.
 *           Each run is one masked access, with its lanes already in place.
 *   blocks  The elements lie close together. Whole blocks are accessed, and permuted to or from the lanes.
 *
 * No byte is written but the lanes' own, and none is read that does not lie between two of them.
 */
#include "simt/transfer.h"

enum { MAX_RUNS = 4, MAX_BLOCKS = 16, FAR = 1 << 30, NOBODY = UINT8_MAX };

struct source {
    uint8_t vector, lane; /* vector is NOBODY where nothing is wanted */
};

/* The part of a transfer that fits in one register: all of it, or half if the lanes have 64 bits. */
struct cover {
    const struct transfer *transfer;
    unsigned lanes;
    int64_t residue;                            /* bytes, less than an element, that all offsets have */
    int32_t elements[MAX_BUNDLE][IR_MAX_LANES]; /* from the start address */
    bool uses_runs;
    unsigned count;
    int32_t starts[MAX_BLOCKS];
};

static bool find_elements(struct cover *cover, unsigned part)
{
    const struct transfer *transfer = cover->transfer;
    int64_t size = transfer->access.size;
    cover->residue = transfer->lane_offsets[0] & (size - 1);
    for (unsigned m = 0; m < transfer->member_count; m++)
        for (unsigned lane = 0; lane < cover->lanes; lane++) {
            int64_t offset = (int64_t)((uint64_t)transfer->lane_offsets[part * cover->lanes + lane] +
                                       (uint64_t)transfer->member_offsets[m] - (uint64_t)cover->residue);
            if (offset % size || offset <= -FAR || offset >= FAR)
                return false;
            cover->elements[m][lane] = (int32_t)(offset / size);
        }
    return true;
}

static unsigned find_runs(const struct cover *cover, int32_t starts[])
{
    unsigned count = 0;
    for (unsigned lane = 0; lane < cover->lanes; lane++)
        if (lane == 0 || cover->elements[0][lane] != cover->elements[0][lane - 1] + 1)
            starts[count++] = cover->elements[0][lane] - (int32_t)lane;
    return count;
}

/* Greedily, from the lowest element up. 0 if it takes more than `limit`. */
static unsigned find_blocks(const struct cover *cover, int32_t starts[], unsigned limit)
{
    int32_t covered = -FAR;
    for (unsigned count = 0;; count++) {
        int32_t lowest = FAR;
        for (unsigned m = 0; m < cover->transfer->member_count; m++)
            for (unsigned lane = 0; lane < cover->lanes; lane++)
                if (cover->elements[m][lane] >= covered)
                    lowest = MIN(lowest, cover->elements[m][lane]);
        if (lowest == FAR || count == limit)
            return lowest == FAR ? count : 0;
        starts[count] = lowest;
        covered = lowest + (int32_t)cover->lanes;
    }
}

/* The member and lane that reach each element of a block; the last, if several lanes do, and then false. */
static bool find_owners(const struct cover *cover, int32_t start, struct source owners[])
{
    bool is_unique = true;
    for (unsigned i = 0; i < cover->lanes; i++)
        owners[i] = (struct source){NOBODY, 0};
    for (unsigned m = 0; m < cover->transfer->member_count; m++)
        for (unsigned lane = 0; lane < cover->lanes; lane++) {
            int64_t at = (int64_t)cover->elements[m][lane] - start;
            if (at < 0 || at >= cover->lanes)
                continue;
            is_unique &= owners[at].vector == NOBODY || owners[at].lane == lane;
            owners[at] = (struct source){(uint8_t)m, (uint8_t)lane};
        }
    return is_unique;
}

static bool plan_cover(struct cover *cover, const struct transfer *transfer, unsigned part)
{
    cover->transfer = transfer;
    cover->lanes = transfer->lanes.count >> (ir_element_bits(transfer->element) == 64);
    if (!find_elements(cover, part))
        return false;
    int32_t runs[IR_MAX_LANES];
    unsigned run_count = transfer->member_count == 1 ? find_runs(cover, runs) : IR_MAX_LANES;
    cover->count = run_count == 1 ? 0
                                  : find_blocks(cover, cover->starts,
                                                MIN(MAX_BLOCKS, MAX(4, 2 * transfer->member_count)));
    for (unsigned i = 0; transfer->is_masked && i < cover->count; i++) {
        struct source owners[IR_MAX_LANES];
        if (!find_owners(cover, cover->starts[i], owners))
            cover->count = 0;
    }
    cover->uses_runs = run_count <= MAX_RUNS && (!cover->count || run_count <= cover->count);
    for (unsigned i = 0; cover->uses_runs && i < run_count; i++)
        cover->starts[i] = runs[i];
    if (cover->uses_runs)
        cover->count = run_count;
    return cover->count != 0;
}

static unsigned part_count(const struct transfer *transfer)
{
    return ir_element_bits(transfer->element) / 32;
}

unsigned transfer_cost(const struct transfer *transfer)
{
    unsigned cost = 0;
    for (unsigned part = 0; part < part_count(transfer); part++) {
        struct cover cover;
        if (!plan_cover(&cover, transfer, part))
            return 0;
        cost += cover.count;
    }
    return cost;
}

static ir_ref lane_set(const struct cover *cover, uint64_t bits)
{
    struct ir_builder *b = cover->transfer->lanes.b;
    return ir_emit(b, (struct ir_inst){.op = OP_BITS_MASK,
                                       .type = ir_vector(IR_BOOL, cover->lanes),
                                       .args = {ir_i32(b, bits)}});
}

/* A vector whose lanes come from `vectors` as `sources` says: a permute of each pair, blended. */
static ir_ref assemble(const struct cover *cover, const ir_ref vectors[], const struct source sources[])
{
    struct ir_builder *b = cover->transfer->lanes.b;
    uint32_t wanted = 0;
    for (unsigned lane = 0; lane < cover->lanes; lane++)
        wanted |= sources[lane].vector == NOBODY ? 0 : 1U << sources[lane].vector;

    ir_ref result = IR_NONE;
    while (wanted) {
        unsigned first = (unsigned)__builtin_ctz(wanted), rest = wanted & (wanted - 1);
        unsigned second = rest ? (unsigned)__builtin_ctz(rest) : first;
        wanted = rest & (rest - 1);
        uint64_t indices[IR_MAX_LANES], filled = 0;
        for (unsigned lane = 0; lane < cover->lanes; lane++) {
            bool is_here = sources[lane].vector == first || sources[lane].vector == second;
            indices[lane] =
                is_here ? sources[lane].lane + (sources[lane].vector == first ? 0 : cover->lanes) : lane;
            filled |= (uint64_t)is_here << lane;
        }
        ir_type type = ir_type_of(b->fn, vectors[first]);
        ir_ref index = ir_lane_consts(b, ir_integer_like(type), indices);
        ir_ref permuted =
            second == first ? ir_binary(b, OP_PERMUTE, vectors[first], index)
                            : ir_emit(b, (struct ir_inst){.op = OP_PERMUTE2,
                                                          .type = type,
                                                          .args = {vectors[first], vectors[second], index}});
        result = result ? ir_select(b, lane_set(cover, filled), permuted, result) : permuted;
    }
    return result;
}

static ir_ref pick_from_pair(struct ir_builder *b, ir_ref x, ir_ref y, bool zips, unsigned which)
{
    ir_type type = ir_type_of(b->fn, x);
    uint64_t indices[IR_MAX_LANES], lanes = ir_lanes(type);
    for (uint64_t lane = 0; lane < lanes; lane++)
        indices[lane] = zips ? which * lanes / 2 + lane / 2 + lane % 2 * lanes : 2 * lane + which;
    return ir_emit(b, (struct ir_inst){.op = OP_PERMUTE2,
                                       .type = type,
                                       .args = {x, y, ir_lane_consts(b, ir_integer_like(type), indices)}});
}

/* Between `count` vectors that hold records of as many fields, one after another, and a vector for each
 * field. Each round splits the even elements from the odd, or zips them together again. */
static void transpose(struct ir_builder *b, ir_ref vectors[], unsigned count, bool to_records)
{
    for (unsigned round = 1; round < count; round *= 2) {
        ir_ref next[MAX_BLOCKS];
        for (size_t i = 0; i < count / 2; i++)
            for (unsigned which = 0; which < 2; which++) {
                if (to_records)
                    next[2 * i + which] = pick_from_pair(b, vectors[i], vectors[i + count / 2], true, which);
                else
                    next[i + which * count / 2] =
                        pick_from_pair(b, vectors[2 * i], vectors[2 * i + 1], false, which);
            }
        for (unsigned i = 0; i < count; i++)
            vectors[i] = next[i];
    }
}

struct anchor {
    ir_ref base;
    int64_t offset;
};

static int64_t lowest_member(const struct transfer *transfer)
{
    int64_t lowest = 0;
    for (unsigned m = 0; m < transfer->member_count; m++)
        lowest = MIN(lowest, transfer->member_offsets[m]);
    return lowest;
}

int64_t transfer_origin(const struct transfer *transfer)
{
    return (int64_t)((uint64_t)transfer->lane_offsets[0] + (uint64_t)lowest_member(transfer));
}

static ir_ref access_at(const struct cover *cover, struct anchor anchor, int32_t element, ir_ref mask,
                        ir_ref value)
{
    const struct transfer *transfer = cover->transfer;
    struct ir_builder *b = transfer->lanes.b;
    struct ir_inst inst = {.op = value ? OP_STORE : OP_LOAD,
                           .type = value ? IR_VOID : ir_vector(transfer->element, cover->lanes),
                           .args = {anchor.base, ir_is_const(b->fn, mask, true) ? IR_NONE : mask, value},
                           .imm = (uint64_t)anchor.offset +
                                  (uint64_t)(cover->residue + (int64_t)element * transfer->access.size),
                           .access = transfer->access};
    uint64_t from_origin = inst.imm - (uint64_t)anchor.offset - (uint64_t)transfer_origin(transfer);
    inst.access.is_streaming &= !inst.args[1] && from_origin % (4 * (uint64_t)transfer->lanes.count) == 0;
    return emit_access(b, inst);
}

static void transfer_runs(const struct cover *cover, struct anchor anchor, ir_ref mask, ir_ref *value)
{
    struct ir_builder *b = cover->transfer->lanes.b;
    for (unsigned run = 0, lane = 0; run < cover->count; run++) {
        uint64_t bits = 0;
        for (; lane < cover->lanes && cover->elements[0][lane] - (int32_t)lane == cover->starts[run]; lane++)
            bits |= UINT64_C(1) << lane;
        ir_ref lanes = lane_set(cover, bits), on = ir_binary(b, OP_AND, mask, lanes);
        ir_ref loaded =
            access_at(cover, anchor, cover->starts[run], on, cover->transfer->is_store ? *value : IR_NONE);
        if (!cover->transfer->is_store)
            *value = run ? ir_select(b, lanes, loaded, *value) : loaded;
    }
}

static ir_ref block_mask(const struct cover *cover, const struct source owners[], ir_ref mask)
{
    struct ir_builder *b = cover->transfer->lanes.b;
    uint64_t used = 0, lanes[IR_MAX_LANES];
    for (unsigned i = 0; i < cover->lanes; i++) {
        used |= (uint64_t)(owners[i].vector != NOBODY) << i;
        lanes[i] = owners[i].lane;
    }
    if (ir_is_const(b->fn, mask, true))
        return lane_set(cover, cover->transfer->is_store ? used : low_bits(log2_floor(used) + 1));
    ir_type type = ir_integer_like(ir_vector(cover->transfer->element, cover->lanes));
    ir_ref ones = ir_const(b, type, UINT64_MAX), flags = ir_select(b, mask, ones, ir_const(b, type, 0));
    ir_ref spread = ir_binary(b, OP_PERMUTE, flags, ir_lane_consts(b, type, lanes));
    ir_ref on = ir_with_const(b, OP_LT_S, spread, 0);
    return ir_binary(b, OP_AND, on, lane_set(cover, used));
}

/* Are the blocks consecutive, and filled with one record for each lane in turn? */
static bool holds_dense_records(const struct cover *cover)
{
    bool is_dense = cover->count > 1 && is_power_of_two(cover->count) && cover->count <= cover->lanes;
    for (unsigned m = 0; m < cover->transfer->member_count; m++)
        for (unsigned lane = 0; lane < cover->lanes; lane++)
            is_dense &= cover->elements[m][lane] == cover->elements[m][0] + (int32_t)(lane * cover->count) &&
                        cover->elements[m][0] - cover->starts[0] < (int32_t)cover->count;
    return is_dense;
}

static void transfer_blocks(const struct cover *cover, struct anchor anchor, ir_ref mask, ir_ref values[])
{
    const struct transfer *transfer = cover->transfer;
    ir_ref blocks[MAX_BLOCKS] = {IR_NONE};
    bool is_dense = holds_dense_records(cover);
    if (is_dense && transfer->is_store) {
        for (unsigned i = 0; i < cover->count; i++)
            blocks[i] = values[0];
        for (unsigned m = 0; m < transfer->member_count; m++)
            blocks[cover->elements[m][0] - cover->starts[0]] = values[m];
        transpose(transfer->lanes.b, blocks, cover->count, true);
    }
    for (unsigned i = 0; i < cover->count; i++) {
        struct source owners[IR_MAX_LANES];
        find_owners(cover, cover->starts[i], owners);
        ir_ref stored = IR_NONE;
        if (transfer->is_store)
            stored = is_dense ? blocks[i] : assemble(cover, values, owners);
        blocks[i] = access_at(cover, anchor, cover->starts[i], block_mask(cover, owners, mask), stored);
    }
    if (transfer->is_store)
        return;
    if (is_dense)
        transpose(transfer->lanes.b, blocks, cover->count, false);
    for (unsigned m = 0; m < transfer->member_count; m++) {
        struct source sources[IR_MAX_LANES];
        for (unsigned lane = 0; lane < cover->lanes; lane++) {
            unsigned block = cover->count - 1;
            while (cover->starts[block] > cover->elements[m][lane])
                block--;
            sources[lane] =
                (struct source){(uint8_t)block, (uint8_t)(cover->elements[m][lane] - cover->starts[block])};
        }
        values[m] =
            is_dense ? blocks[cover->elements[m][0] - cover->starts[0]] : assemble(cover, blocks, sources);
    }
}

void emit_transfer(const struct transfer *transfer, ir_ref start, int64_t offset, ir_ref mask,
                   ir_ref values[])
{
    struct ir_builder *b = transfer->lanes.b;
    bool is_split = part_count(transfer) == 2;
    mask = lanes_splat(transfer->lanes, mask);
    for (unsigned part = 0; part < part_count(transfer); part++) {
        struct cover cover = {0};
        ir_ref parts[MAX_BUNDLE] = {IR_NONE}, part_mask = is_split ? lanes_half(b, mask, part) : mask;
        plan_cover(&cover, transfer, part);
        for (unsigned m = 0; transfer->is_store && m < transfer->member_count; m++)
            parts[m] = is_split ? lanes_half(b, values[m], part) : values[m];
        if (cover.uses_runs)
            transfer_runs(&cover, (struct anchor){start, offset}, part_mask, parts);
        else
            transfer_blocks(&cover, (struct anchor){start, offset}, part_mask, parts);
        for (unsigned m = 0; !transfer->is_store && m < transfer->member_count; m++)
            values[m] = part ? lanes_concat(b, values[m], parts[m]) : parts[m];
    }
}

/* The members from the one at byte `first` on that one register can hold. Returns where the rest begin. */
static int64_t transfer_record_part(const struct transfer *transfer, struct anchor addresses, int64_t first,
                                    ir_ref values[])
{
    struct ir_builder *b = transfer->lanes.b;
    struct cover cover = {.transfer = transfer, .lanes = transfer->lanes.count};
    ir_ref vectors[MAX_BLOCKS] = {IR_NONE};
    uint64_t fields = 0;
    int64_t rest = INT64_MAX;
    for (unsigned m = 0; m < transfer->member_count; m++) {
        int64_t field = (transfer->member_offsets[m] - first) / 4;
        if (field >= cover.lanes) {
            rest = MIN(rest, transfer->member_offsets[m]);
        } else if (field >= 0) {
            fields |= UINT64_C(1) << field;
            vectors[field] = values[m];
        }
    }
    unsigned width = fields > 1 ? 2U << log2_floor(log2_floor(fields)) : 1, per_vector = cover.lanes / width;
    for (unsigned field = 1; transfer->is_store && field < width; field++)
        vectors[field] = vectors[field] ? vectors[field] : vectors[0];
    if (transfer->is_store)
        transpose(b, vectors, width, true);
    else
        fields = low_bits(log2_floor(fields) + 1);

    for (unsigned lane = 0; lane < cover.lanes; lane++) {
        unsigned shift = lane % per_vector * width;
        ir_ref address = lanes_load(transfer->lanes, IR_I64, addresses.base,
                                    (uint64_t)addresses.offset + 8 * (uint64_t)lane);
        ir_ref on = lane_set(&cover, fields << shift), *vector = &vectors[lane / per_vector];
        ir_ref loaded = access_at(&cover, (struct anchor){address, first}, -(int32_t)shift, on,
                                  transfer->is_store ? *vector : IR_NONE);
        if (!transfer->is_store)
            *vector = shift ? ir_select(b, on, loaded, *vector) : loaded;
    }
    if (transfer->is_store)
        return rest;
    transpose(b, vectors, width, false);
    for (unsigned m = 0; m < transfer->member_count; m++)
        if (transfer->member_offsets[m] >= first && transfer->member_offsets[m] < rest)
            values[m] = vectors[(transfer->member_offsets[m] - first) / 4];
    return rest;
}

void transfer_records(const struct transfer *transfer, ir_ref base, uint64_t offset, ir_ref values[])
{
    int64_t first = lowest_member(transfer);
    while (first != INT64_MAX)
        first = transfer_record_part(transfer, (struct anchor){base, (int64_t)offset}, first, values);
}
