/* Statements that read the input. */
#include "memory.h"

#include <inttypes.h>

/* Most often, the highest or the lowest index touches an end of the input. */
const char *input_address(struct generator *g, struct index index, unsigned unit, unsigned size)
{
    int64_t room = (INPUT_SIZE - size) / unit;
    if (index.high - index.low > room)
        index = index_below(g, index, room + 1);
    const int64_t shifts[] = {-index.low, room - index.high, pick_between(g, -index.low, room - index.high)};
    int64_t shift = PICK_FROM(g, shifts);
    if (chance(g, 30))
        return element_address(g, &input_array, index_add(g, index, index_constant(g, shift, index.bits)),
                               unit, 0);
    return element_address(g, &input_array, index, unit, shift * unit);
}

void load_input(struct generator *g, enum value_type type, const char *destination)
{
    struct access access = access_of_type(g, type);
    access.destination = destination;
    emit_load(g, &access, input_address(g, random_index(g, pick_index_bits(g)), access.size, access.size));
}

void statement_input(struct generator *g)
{
    struct access access = access_of_type(g, pick_type(g));
    struct index index = random_index(g, pick_index_bits(g));
    unsigned way = pick(g, 10), unit = access.size;

    if (way < 2) {
        access.count = 2 + pick(g, 3);
        unit *= chance(g, 70) ? access.count : 1;
    } else if (way < 4) {
        access.is_aligned = false;
        unit = 1 + pick(g, 13);
    } else if (way == 4 && has(g, HAS_FLAT)) {
        access.segment = NULL;
    }
    emit_load(g, &access, input_address(g, index, unit, access.size * access.count));
}

static struct index mostly_an_id(struct generator *g)
{
    unsigned bits = pick_index_bits(g);
    if (g->scope.reads_uniform || chance(g, 40))
        return random_index(g, bits);
    if (chance(g, 25))
        return row_number(g, has(g, HAS_GROUP_IDS));
    return random_axis(g, bits, has(g, HAS_GROUP_IDS) && chance(g, 25)).id;
}

struct index load_narrow_input(struct generator *g)
{
    unsigned size = 1 + pick(g, 2);
    int64_t count = INT64_C(1) << 8 * size, low = g->scope.sign == 's' ? -count / 2 : 0;
    struct index value = {temporary(g, 32), 32, low, low + count - 1};
    emit_code(g, "ld_global_~%u %s, %s", 8 * size, value.name, input_address(g, mostly_an_id(g), size, size));
    return value;
}

void load_by_row(struct generator *g, const char *destination)
{
    struct index id = row_number(g, chance(g, 50) && has(g, HAS_GROUP_IDS));
    emit_code(g, "ld_global_align(4)_u# %s, %s", destination, input_address(g, id, 4, 8));
}

void load_four_bytes(struct generator *g, char sign, const char *const destinations[4])
{
    const char *address = input_address(g, mostly_an_id(g), chance(g, 80) ? 4 : 3, 4);
    emit_code(g, "ld_v4_global_%c8 (%s, %s, %s, %s), %s", sign, destinations[0], destinations[1],
              destinations[2], destinations[3], address);
}

static void add_loaded(struct generator *g, struct access access, const char *address)
{
    const char *sum = pick_destination(g, access.type);
    g->scope.bits = type_bits(access.type);
    access.destination = temporary(g, g->scope.bits);
    emit_load(g, &access, address);
    if (chance(g, 50))
        emit_code(g, "<add|add|sub|max>_%s# %s, %s, %s", access.type >= TYPE_F32 ? "f" : "~", sum, sum,
                  access.destination);
    else if (access.type >= TYPE_F32)
        emit_code(g, "fma_f# %s, %s, <f>, %s", sum, access.destination, sum);
    else
        emit_code(g, "mad_u# %s, %s, 3, %s", sum, sum, access.destination);
}

/* Some or all fields of a record, one at a time; or the neighbours in a stencil. */
void statement_input_record(struct generator *g)
{
    struct access access = access_of_type(g, chance(g, 50) ? TYPE_I32 : pick_type(g));
    if (access.type == TYPE_I32 && chance(g, 50))
        access.size = 1 + pick(g, 2);
    unsigned fields = 2 + pick(g, chance(g, 80) ? 3 : 8), size = fields * access.size;
    unsigned stride = chance(g, 80) ? size : access.size * (1 + pick(g, 2)),
             percent = chance(g, 50) ? 100 : 50;
    const char *record = temporary(g, 64);

    emit_code(g, "lda_global_u64 %s, %s", record, input_address(g, mostly_an_id(g), stride, size));
    for (unsigned i = 0, first = pick(g, fields); i < fields; i++)
        if (i == 0 || chance(g, percent))
            add_loaded(g, access, bracketed(g, NULL, record, (int64_t)((first + i) % fields) * access.size));
}

/* Two addresses that differ only in which lane goes where. */
void statement_permuted_input(struct generator *g)
{
    struct access access = access_of_type(g, pick_type(g));
    struct index id = index_below(g, random_axis(g, 32, has(g, HAS_GROUP_IDS)).id, 1024);
    unsigned stride = access.size * (1 + pick(g, 3));
    for (unsigned i = 0; i < 2; i++) {
        struct index other = {temporary(g, 32), 32, 0, id.high | 7};
        emit_code(g, "xor_b32 %s, %s, <1|2|3|4|7>", other.name, id.name);
        add_loaded(g, access, element_address(g, &input_array, other, stride, 0));
    }
}

/* The lanes that skip the load hold indices that have wrapped, or lie past the end. */
void statement_guarded_input(struct generator *g)
{
    struct access access = access_of_type(g, pick_type(g));
    struct index index = chance(g, 25) ? row_number(g, false) : random_index_below(g, chance(g, 30), 32, 0);
    int64_t first = pick_between(g, index.low, (index.low + index.high) / 2 + 1);
    int64_t count = 1 + pick(g, (uint64_t)MIN(index.high - index.low + 1, INPUT_SIZE / 8));
    struct index inside = {temporary(g, 32), 32, 0, count - 1};
    const char *also_skips = chance(g, 50) ? random_condition(g) : "0";
    unsigned skip = new_label(g);

    emit_code(g, "sub_u32 %s, %s, %" PRId64, inside.name, index.name, first);
    emit_code(g, "cmp_ge_b1_u32 <p>, %s, %" PRId64 "; or_b1 <p>, <p>, %s; cbr_b1 <p>, @L%u", inside.name,
              count, also_skips, skip);
    add_loaded(g, access, input_address(g, inside, access.size, access.size));
    emit_label(g, skip);
}

/* Neighbouring lanes, fields or iterations are gigabytes apart where the index wraps. */
static void load_across_wrap(struct generator *g, struct index index)
{
    unsigned size = chance(g, 50) ? 1 : 4, fields = chance(g, 40) ? 1 : 2 + pick(g, 2);
    bool is_signed = g->scope.sign == 's';
    index = index_scale(g, index_below(g, index, INPUT_SIZE / 16), fields);
    if (chance(g, 30)) /* so only a test can tell that the lanes are consecutive */
        index = index_multiply(g, index, index_unknown(g, 1, 32));
    int64_t middle = is_signed ? INT64_C(1) << 31 : 0;
    /* The wrap often falls just before the last lane of a register. */
    int64_t before =
        chance(g, 50) ? 16 * fields * (1 + pick(g, 2)) - 1 : 1 + pick(g, (uint64_t)index.high + 1);
    const char *start =
        (chance(g, 50) ? index_constant : index_unknown)(g, (int32_t)(middle - before), 32).name;
    const char *first = temporary(g, 32), *pointer = read_parameter(g, input_array.parameter);

    emit_hint(g, chance(g, 50) ? 0 : is_signed ? NO_UNSIGNED_WRAP : NO_SIGNED_WRAP);
    emit_code(g, "add_u32 %s, %s, %s", first, index.name, start);
    for (unsigned i = 0; i < fields; i++) {
        const char *address = temporary(g, 64), *value = temporary(g, 32);
        emit_code(g, "add_u32 <u>, %s, %u; cvt_~64_~32 %s, <u>", first, i, address);
        if (g->is_for_gpu)
            emit_code(g, "and_b64 %s, %s, %u; sub_u64 %s, %s, %" PRId64, address, address,
                      INPUT_SIZE / size - 1, address, address, middle);
        emit_code(g, "mad_u64 %s, %s, %u, %s", address, address, size, pointer);
        emit_code(g, "ld_global_align(%u)_u%u %s, %s", size, size * 8, value,
                  bracketed(g, NULL, address, middle * size));
        add_to_checksum(g, value);
    }
}

void statement_wrapping_input(struct generator *g)
{
    load_across_wrap(g, index_resize(g, mostly_an_id(g), 32));
}

/* Along a row, down a column, or through a window. */
void accumulate_input(struct generator *g, struct index counter)
{
    struct access access = access_of_type(g, pick_type(g));
    struct index index = counter;
    if (chance(g, 70)) {
        struct index other = chance(g, 70) ? random_axis(g, counter.bits, false).id
                                           : random_index_below(g, true, counter.bits, 600);
        int64_t length = chance(g, 50) ? 1U << pick(g, 6) : 1 + pick(g, 40);
        struct index factor = (chance(g, 50) ? index_constant : index_unknown)(g, length, counter.bits);
        unsigned way = pick(g, 5);
        if (way < 2)
            index = index_multiply(g, index, factor);
        else if (way < 4)
            other = index_multiply(g, other, factor);
        index = (chance(g, 85) ? index_add : index_subtract)(g, other, index);
    }
    if (chance(g, 10))
        load_across_wrap(g, index_resize(g, index, 32));
    else
        add_loaded(g, access, input_address(g, index, access.size, access.size));
}

/* The counter goes further from its start than its type could say, and is an index only at the end. */
void statement_long_strides(struct generator *g)
{
    struct index index = index_below(g, index_resize(g, mostly_an_id(g), 32), INPUT_SIZE / 4);
    const char *counter = temporary(g, 32), *value = temporary(g, 32);
    const char *step = (chance(g, 50) ? index_constant : index_unknown)(g, 1 << 30, 32).name;
    unsigned again = new_label(g), skip = new_label(g);

    emit_code(g, "add_u32 %s, %s, %s", counter, index.name, index_unknown(g, INT32_MIN, 32).name);
    index.name = counter;
    emit_label(g, again);
    emit_code(g, "cmp_lt_b1_s32 <p>, %s, 0; cbr_b1 <p>, @L%u", counter, skip);
    emit_code(g, "ld_global_align(4)_u32 %s, %s", value, input_address(g, index, 4, 4));
    add_to_checksum(g, value);
    emit_label(g, skip);
    emit_hint(g, NO_SIGNED_WRAP);
    emit_code(g, "add_s32 %s, %s, %s; cmp_lt_b1_s32 <p>, %s, 0x40000000; cbr_b1 <p>, @L%u", counter, counter,
              step, counter, again);
}

/* A pointer as induction variable. */
void statement_walk_input(struct generator *g)
{
    struct index start = random_index(g, pick_index_bits(g));
    struct index trips = index_below(g, random_index(g, 32), 6);
    unsigned step = chance(g, 50) ? 4 : 4 * (1 + pick(g, 64)), again = new_label(g);
    const char *pointer = temporary(g, 64), *end = temporary(g, 64);

    emit_code(g, "lda_global_u64 %s, %s", pointer,
              input_address(g, start, 4, 4 + (unsigned)trips.high * step));
    emit_code(g, "mad_u64 %s, %s, %u, %s", end, index_resize(g, trips, 64).name, step, pointer);
    const char *sum = pick_destination(g, TYPE_I32);
    emit_label(g, again);
    emit_code(g, "ld_global_align(4)_u32 <u>, [%s]; mad_u32 %s, %s, 3, <u>", pointer, sum, sum);
    emit_code(g, "add_u64 %s, %s, %u; cmp_le_b1_u64 <p>, %s, %s; cbr_b1 <p>, @L%u", pointer, pointer, step,
              pointer, end, again);
}

void statement_table(struct generator *g)
{
    struct access access = access_of_type(g, pick_type(g));
    struct index index = index_below(g, random_index(g, 32), TABLE_WORDS * 4 / access.size);
    index = index_scale(g, index_resize(g, index, 64), access.size);
    access.segment = "readonly";
    emit_load(g, &access, bracketed(g, "&table", index.name, 0));
}
