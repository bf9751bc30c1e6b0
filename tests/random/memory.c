/* Statements that touch memory. Any work-item may read anywhere in the input. Elsewhere it keeps to
 * its own slot, but for group memory while that is shared, and for tallies. */
#include "generator.h"

#include <inttypes.h>
#include <string.h>

static const char *const segment_names[] = {"global", "group", "private"};

/* A load or a store, but for its address. */
struct access {
    enum value_type type; /* of its registers */
    unsigned size, count; /* of one element in memory, and how many */
    const char *segment;  /* NULL for flat */
    unsigned equivalence;
    bool is_aligned;
    const char *destination; /* of a single load; NULL for any variable */
};

uint32_t array_size(const struct array *array)
{
    return array->slots * array->fields * array->field_size;
}

static void choose_slots(struct generator *g, struct array *array, uint32_t owners)
{
    static const uint32_t sizes[] = {1, 2, 4, 4, 4, 8}, fields[] = {1, 1, 1, 2, 3, 4, 5, 8};
    enum value_type type = pick_type(g);
    array->content = type >= TYPE_F32 ? CONTENT_FLOATS : CONTENT_BITS;
    array->field_size = type == TYPE_I32 ? PICK_FROM(g, sizes) : type_bits(type) / 8;
    array->fields = PICK_FROM(g, fields);
    array->order = chance(g, 55) ? ORDER_PLAIN : (enum slot_order)pick(g, ORDER_COUNT);
    array->slots = array->order == ORDER_SCRAMBLED ? (uint32_t)round_up(owners, 8) : owners;
    array->layout = chance(g, 60) ? LAYOUT_RECORDS : LAYOUT_COLUMNS;
    array->misalignment = chance(g, 10) ? 1 + pick(g, 3) : 0;

    if (array->segment == SEGMENT_PRIVATE) {
        array->slots = 1;
        array->fields = 1 + pick(g, 12);
        array->layout = LAYOUT_RECORDS;
    } else if (chance(g, 15)) {
        array->layout = LAYOUT_RUN_TIME_RECORDS;
        array->fields = g->kernel.arguments.known[1];
    }
    if (array->layout == LAYOUT_RECORDS && chance(g, array->segment == SEGMENT_PRIVATE ? 40 : 15)) {
        array->is_untyped = true;
        array->content = CONTENT_BITS;
        array->field_size = 8;
    }
}

static void choose_tally(struct generator *g, struct array *array)
{
    static const char *const tallies[] = {"uadd", "sadd", "uadd", "usub", "smin", "umin",    "smax",
                                          "umax", "band", "bor",  "bxor", "bcas", "uwrapinc"};
    const char *tally = PICK_FROM(g, tallies);
    array->tally_type = tally[0];
    array->tally = tally + 1;
    array->slots = 1;
    array->fields = chance(g, 30) ? 1 : 1 + pick(g, 40);
    array->field_size = has(g, HAS_I64) && chance(g, 30) ? 8 : 4;
}

void choose_arrays(struct generator *g)
{
    static const char *const symbols[ARRAY_COUNT] = {[ARRAY_GROUP] = "&shared",
                                                     [ARRAY_GROUP_TALLY] = "&tally",
                                                     [ARRAY_PRIVATE] = "%own",
                                                     [ARRAY_OTHER_PRIVATE] = "%other"};
    for (unsigned i = 0; i < ARRAY_COUNT; i++) {
        struct array *array = &g->arrays[i];
        array->symbol = symbols[i];
        if (i < OUTPUT_COUNT)
            array->pointer = arena_printf(g->arena, "$d%u", FIRST_ARGUMENT_REGISTER + 1 + i);
        else
            array->segment = i < ARRAY_PRIVATE ? SEGMENT_GROUP : SEGMENT_PRIVATE;

        if (i == ARRAY_TALLY || i == ARRAY_GROUP_TALLY) {
            choose_tally(g, array);
        } else if (i == ARRAY_NATIVE || i == ARRAY_DIGEST) {
            array->slots = g->item_count;
            array->fields = 1;
            array->field_size = i == ARRAY_NATIVE && has(g, HAS_F64) && chance(g, 30) ? 8 : 4;
            array->content = i == ARRAY_NATIVE ? CONTENT_APPROXIMATIONS : CONTENT_BITS;
        } else {
            choose_slots(g, array, i < OUTPUT_COUNT ? g->item_count : g->group_item_count);
        }
    }
    g->arrays[ARRAY_DYNAMIC_GROUP].pointer =
        arena_printf(g->arena, "$s%u", FIRST_ARGUMENT_REGISTER + KNOWN_COUNT);
    g->kernel.dynamic_group_size = (uint32_t)round_up(array_size(&g->arrays[ARRAY_DYNAMIC_GROUP]) + 3, 8);
}

static uint32_t array_words(const struct array *array)
{
    return (uint32_t)divide_up(array_size(array) + array->misalignment, 4);
}

void declare_array(struct generator *g, const struct array *array)
{
    emit_code(g, "align(8) %s_u32 %s[%u]", segment_names[array->segment], array->symbol, array_words(array));
}

static const char *bracketed(struct generator *g, const char *symbol, const char *base, int64_t offset)
{
    const char *prefix = symbol ? arena_printf(g->arena, "[%s]", symbol) : "";
    if (base[0] != '$') {
        const char *copy = temporary(g, symbol && strcmp(symbol, "&table") == 0 ? 64 : 32);
        emit_code(g, "mov_b%u %s, %s", copy[1] == 'd' ? 64 : 32, copy, base);
        base = copy;
    }
    return arena_printf(g->arena, offset ? "%s[%s%+" PRId64 "]" : "%s[%s]", prefix, base, offset);
}

/* The address of element `index`, of `unit` bytes, plus `offset` bytes. */
static const char *element_address(struct generator *g, const struct array *array, struct index index,
                                   unsigned unit, int64_t offset)
{
    unsigned bits = array->segment == SEGMENT_GLOBAL ? 64 : 32;
    struct index bytes = chance(g, 80) ? index_scale(g, index_resize(g, index, bits), unit)
                                       : index_resize(g, index_scale(g, index, unit), bits);
    if (array->segment != SEGMENT_GLOBAL)
        offset += array->misalignment;
    if (array->symbol && chance(g, 60))
        return bracketed(g, array->symbol, bytes.name, offset);

    const char *sum = temporary(g, bits);
    if (array->symbol)
        emit_code(g, "lda_%s_u32 %s, [%s]", segment_names[array->segment], sum, array->symbol);
    emit_code(g, "add_u%u %s, %s, %s", bits, sum, array->symbol ? sum : array->pointer, bytes.name);
    return bracketed(g, NULL, sum, offset);
}

void fill_array(struct generator *g, const struct array *array)
{
    struct array aligned = *array;
    struct index word = {temporary(g, 32), 32, 0, array_words(array) - 1};
    const char *step = temporary(g, 32);
    unsigned again = new_label(g), done = new_label(g);
    aligned.misalignment = 0;

    if (array->segment == SEGMENT_PRIVATE) {
        emit_code(g, "mov_b32 %s, 0; mov_b32 %s, 1", word.name, step);
    } else {
        emit_code(g, "currentworkitemflatid_u32 %s; currentworkgroupsize_u32 %s, 0", word.name, step);
        for (unsigned d = 1; d < g->kernel.launch.dimensions; d++)
            emit_code(g, "currentworkgroupsize_u32 <u>, %u; mul_u32 %s, %s, <u>", d, step, step);
    }
    emit_label(g, again);
    emit_code(g, "cmp_gt_b1_u32 <p>, %s, %" PRId64 "; cbr_b1 <p>, @L%u", word.name, word.high, done);
    emit_code(g, "mad_u32 <u>, %s, 0x01030507, 0x3f80c1e2; st_%s_align(4)_u32 <u>, %s", word.name,
              segment_names[array->segment], element_address(g, &aligned, word, 4, 0));
    emit_code(g, "add_u32 %s, %s, %s; br @L%u", word.name, word.name, step, again);
    emit_label(g, done);
}

static struct access access_of_type(struct generator *g, enum value_type type)
{
    struct access access = {.type = type, .size = type_bits(type) / 8, .count = 1, .segment = "global"};
    if (type == TYPE_I32 && chance(g, 30))
        access.size = 1 + pick(g, 2);
    access.is_aligned = true;
    return access;
}

static const char *access_opcode(struct generator *g, const struct access *access)
{
    const char *vector = access->count > 1 ? arena_printf(g->arena, "_v%u", access->count) : "";
    const char *alignment = access->is_aligned ? arena_printf(g->arena, "_align(%u)", access->size) : "";
    const char *equivalence =
        has(g, HAS_EQUIV) && chance(g, 80) ? arena_printf(g->arena, "_equiv(%u)", access->equivalence) : "";
    return arena_printf(g->arena, "%s%s%s%s%s_%s%u", vector, access->segment ? "_" : "",
                        access->segment ? access->segment : "", chance(g, 85) ? alignment : "", equivalence,
                        access->type >= TYPE_F32 ? "f" : "<s|u>", access->size * 8);
}

static const char *operand_list(struct generator *g, const char *const *names, unsigned count)
{
    const char *list = names[0];
    for (unsigned i = 1; i < count; i++)
        list = arena_printf(g->arena, "%s, %s", list, names[i]);
    return count > 1 ? arena_printf(g->arena, "(%s)", list) : list;
}

static void emit_load(struct generator *g, const struct access *access, const char *address)
{
    unsigned bits = type_bits(access->type);
    const char *names[4] = {access->destination ? access->destination : pick_destination(g, access->type)};
    for (unsigned i = 1; i < access->count; i++)
        names[i] = temporary(g, bits);
    emit_code(g, "ld%s %s, %s", access_opcode(g, access), operand_list(g, names, access->count), address);
    for (unsigned i = 1; i < access->count; i++)
        emit_code(g, "%s_%c%u %s, %s, %s", i % 2 ? "sub" : "add", access->type >= TYPE_F32 ? 'f' : 'u', bits,
                  pick_destination(g, access->type), names[0], names[i]);
}

static void emit_store(struct generator *g, const struct access *access, const char *address, bool is_exact)
{
    const char *names[4] = {0};
    for (unsigned i = 0; i < access->count; i++) {
        names[i] = pick_source(g, access->type);
        if (is_exact)
            names[i] = bits_of_variable(g, access->type, names[i]);
    }
    emit_code(g, "st%s %s, %s", access_opcode(g, access), operand_list(g, names, access->count), address);
}

static const struct array input = {.segment = SEGMENT_GLOBAL, .pointer = "$d100"};

/* Most often, the highest or the lowest index touches an end of the input. */
static const char *input_address(struct generator *g, struct index index, unsigned unit, unsigned size)
{
    int64_t room = (INPUT_SIZE - size) / unit;
    if (index.high - index.low > room)
        index = index_below(g, index, room + 1);
    const int64_t shifts[] = {-index.low, room - index.high, pick_between(g, -index.low, room - index.high)};
    int64_t shift = PICK_FROM(g, shifts);
    if (chance(g, 30))
        return element_address(g, &input, index_add(g, index, index_constant(g, shift, index.bits)), unit, 0);
    return element_address(g, &input, index, unit, shift * unit);
}

static unsigned pick_index_bits(struct generator *g)
{
    return chance(g, 35) ? 64 : 32;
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

    if (way == 0) { /* neighbours in a record, one at a time */
        unsigned fields = 2 + pick(g, 4);
        const char *record = temporary(g, 64);
        emit_code(g, "lda_global_u64 %s, %s", record, input_address(g, index, unit * fields, unit * fields));
        for (unsigned i = 0; i < fields; i++)
            if (chance(g, 80))
                emit_load(g, &access, bracketed(g, NULL, record, (int64_t)i * unit));
        return;
    }
    if (way < 3) {
        access.count = 2 + pick(g, 3);
        unit *= chance(g, 70) ? access.count : 1;
    } else if (way == 3) {
        access.is_aligned = false;
        unit = 1 + pick(g, 7);
    } else if (way == 4 && has(g, HAS_FLAT)) {
        access.segment = NULL;
    }
    emit_load(g, &access, input_address(g, index, unit, access.size * access.count));
}

/* The lanes that skip the load hold indices that have wrapped, or lie past the end. */
void statement_guarded_input(struct generator *g)
{
    struct access access = access_of_type(g, pick_type(g));
    struct index index = random_index(g, 32);
    int64_t first = pick_between(g, index.low, (index.low + index.high) / 2 + 1);
    int64_t count = 1 + pick(g, (uint64_t)MIN(index.high - index.low + 1, INPUT_SIZE / 8));
    struct index inside = {temporary(g, 32), 32, 0, count - 1};
    unsigned skip = new_label(g);

    emit_code(g, "sub_u32 %s, %s, %" PRId64 "; cmp_ge_b1_u32 <p>, %s, %" PRId64 "; cbr_b1 <p>, @L%u",
              inside.name, index.name, first, inside.name, count, skip);
    emit_load(g, &access, input_address(g, inside, access.size, access.size));
    emit_label(g, skip);
}

/* Neighbouring lanes are gigabytes apart where the index wraps. */
void statement_wrapping_input(struct generator *g)
{
    unsigned size = chance(g, 50) ? 1 : 4;
    struct index index = index_below(g, random_index(g, 32), INPUT_SIZE / 4);
    uint32_t middle = g->scope.sign == 's' ? 0x80000000 : 0;
    const char *address = temporary(g, 64);

    emit_code(g, "add_u32 <u>, %s, 0x%x; cvt_~64_~32 %s, <u>", index.name, middle - 1 - pick(g, 40), address);
    emit_code(g, "mad_u64 %s, %s, %u, %s", address, address, size, input.pointer);
    if (middle)
        emit_code(g, "add_u64 %s, %s, 0x%" PRIx64, address, address, (uint64_t)middle * size);
    emit_code(g, "ld_global_align(%u)_u%u <W>, [%s]", size, size * 8, address);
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

static struct index own_slot(struct generator *g, const struct array *array)
{
    const struct launch *launch = &g->kernel.launch;
    bool is_global = array->segment == SEGMENT_GLOBAL;
    unsigned bits = is_global ? pick_index_bits(g) : 32;

    if (array->order == ORDER_TRANSPOSED && is_global) {
        struct index slot = absolute_id(g, 0, bits);
        for (unsigned d = 1; d < launch->dimensions; d++) {
            slot = index_scale(g, slot, launch->grid[d]);
            slot = index_add(g, slot, absolute_id(g, d, bits));
        }
        return slot;
    }
    struct index id = is_global ? flat_absolute_id(g, bits) : flat_local_id(g);
    struct index slot = {temporary(g, bits), bits, 0, array->slots - 1};
    switch (array->order) {
    case ORDER_REVERSED: return index_subtract(g, index_constant(g, slot.high, bits), id);
    case ORDER_SCRAMBLED: emit_code(g, "xor_b%u %s, %s, 5", bits, slot.name, id.name); return slot;
    case ORDER_ROTATED:
        emit_code(g, "add_u%u %s, %s, 3; rem_u%u %s, %s, %u", bits, slot.name, id.name, bits, slot.name,
                  slot.name, array->slots);
        return slot;
    default: return id;
    }
}

static struct access access_to_array(struct generator *g, const struct array *array)
{
    struct access access = access_of_type(g, pick_type(g));
    if (!array->is_untyped) {
        access.size = array->field_size;
        access.type = (array->content == CONTENT_BITS ? TYPE_I32 : TYPE_F32) + (access.size == 8);
    }
    access.segment = segment_names[array->segment];
    access.equivalence = 1 + (unsigned)(array - g->arrays);
    access.is_aligned = !array->misalignment;
    return access;
}

/* Some field of a slot, with room for the access. */
static const char *field_address(struct generator *g, const struct array *array, struct index slot,
                                 struct access *access)
{
    unsigned unit = access->size, record = array->fields * array->field_size;
    if (array->is_untyped && chance(g, 30)) {
        unit = 1;
        access->is_aligned = false;
    }
    unsigned choices = (record - access->size * access->count) / unit + 1;
    int64_t column = array->layout == LAYOUT_COLUMNS ? array->slots : 1, offset = 0;

    if (array->layout == LAYOUT_RUN_TIME_RECORDS)
        slot = index_multiply(g, slot, index_known(g, 1, slot.bits));
    else if (array->layout == LAYOUT_RECORDS && array->segment != SEGMENT_PRIVATE)
        slot = index_scale(g, slot, record / unit);

    if (choices > 1 && chance(g, array->segment == SEGMENT_PRIVATE ? 70 : 30)) {
        bool was_uniform = g->scope.reads_uniform;
        g->scope.reads_uniform |= chance(g, 50);
        struct index field = index_below(g, random_index(g, slot.bits), choices);
        g->scope.reads_uniform = was_uniform;
        slot = index_add(g, slot, index_scale(g, field, column));
    } else {
        offset = pick(g, choices) * column * unit;
    }
    return element_address(g, array, slot, unit, offset);
}

static const char *flat_address(struct generator *g, const struct array *array, const char *address)
{
    const char *flat = temporary(g, 64), *segment = segment_names[array->segment];
    if (array->segment == SEGMENT_GLOBAL)
        emit_code(g, "lda_global_u64 %s, %s", flat, address);
    else
        emit_code(g, "lda_%s_u32 <u>, %s; stof_%s<|_nonull>_u64_u32 %s, <u>", segment, address, segment,
                  flat);
    return flat;
}

static const char *atomic_modifiers(const struct array *array)
{
    return array->segment == SEGMENT_GROUP ? "group_<rlx|rlx|scar>_wg"
                                           : "global_<rlx|rlx|scar>_<agent|system>";
}

/* In a work-item's own slot, order plays no part. */
static void emit_own_atomic(struct generator *g, const struct array *array, const char *address)
{
    const char *modifiers = atomic_modifiers(array);
    g->scope.bits = array->field_size * 8;
    switch (pick(g, 5)) {
    case 0: emit_code(g, "atomic_<and|or|xor|exch>_%s_b# <I>, %s, <i>", modifiers, address); break;
    case 1: emit_code(g, "atomic_<wrapinc|wrapdec>_%s_u# <I>, %s, <i>", modifiers, address); break;
    case 2:
        emit_code(
            g,
            "atomic_ld_%s_<rlx|scacq>_wg_b# <t>, %s; cmov_b# <t>, <c>, <t>, <i>; atomic_cas_%s_b# <I>, %s, "
            "<t>, <i>",
            segment_names[array->segment], address, modifiers, address);
        break;
    case 3:
        emit_code(g, "atomicnoret_st_%s_<rlx|screl>_wg_b# %s, <i>", segment_names[array->segment], address);
        break;
    default: emit_code(g, "atomic_<add|sub|min|max>_%s_~# <I>, %s, <i>", modifiers, address); break;
    }
}

static void access_slot(struct generator *g, const struct array *array, struct index slot,
                        unsigned store_percent)
{
    struct access access = access_to_array(g, array);
    unsigned most = MIN(4, array->fields * array->field_size / access.size);
    if (array->layout != LAYOUT_COLUMNS && most > 1 && chance(g, 30))
        access.count = (unsigned)pick_between(g, 2, most);
    const char *address = field_address(g, array, slot, &access);

    bool suits_atomics = array->segment != SEGMENT_PRIVATE && array->content == CONTENT_BITS &&
                         !array->is_untyped && access.size >= 4 && access.is_aligned && store_percent;
    if (has(g, HAS_ATOMICS) && suits_atomics && chance(g, 25)) {
        emit_own_atomic(g, array, address);
        return;
    }
    if (has(g, HAS_FLAT) && chance(g, 25)) {
        address = bracketed(g, NULL, flat_address(g, array, address), 0);
        access.segment = NULL;
    }
    /* Only an output can be compared as floats; a reduction reads group memory as words. */
    if (chance(g, store_percent))
        emit_store(g, &access, address, array->content == CONTENT_BITS || array->segment != SEGMENT_GLOBAL);
    else
        emit_load(g, &access, address);
}

void statement_output(struct generator *g)
{
    const struct array *array = &g->arrays[pick(g, ARRAY_TALLY)];
    struct index slot = own_slot(g, array);
    do
        access_slot(g, array, slot, 75);
    while (chance(g, 30));
}

/* A store to a uniform address, by the one work-item that owns it. */
void statement_single_writer(struct generator *g)
{
    bool in_group = has(g, HAS_BARRIERS) && !g->scope.is_sharing && chance(g, 50);
    const struct array *array = &g->arrays[in_group ? ARRAY_GROUP : pick(g, ARRAY_TALLY)];
    struct index slot = own_slot(g, array);
    struct index owner = index_constant(g, chance(g, 50) ? 0 : pick(g, array->slots), slot.bits);
    unsigned skip = new_label(g);

    emit_code(g, "cmp_ne_b1_u%u <p>, %s, %s; cbr_b1 <p>, @L%u", slot.bits, slot.name, owner.name, skip);
    access_slot(g, array, owner, 100);
    emit_label(g, skip);
}

void statement_grid_stride(struct generator *g)
{
    const struct array *array = &g->arrays[pick(g, ARRAY_TALLY)];
    if (array->layout != LAYOUT_COLUMNS) {
        statement_output(g);
        return;
    }
    struct access access = access_to_array(g, array);
    struct index slot = own_slot(g, array);
    uint32_t total = array->slots * array->fields, end = total - (chance(g, 50) ? 0 : pick(g, total));
    struct index i = {temporary(g, slot.bits), slot.bits, 0, end - 1};
    unsigned again = new_label(g), done = new_label(g);

    emit_code(g, "mov_b%u %s, %s", i.bits, i.name, slot.name);
    emit_label(g, again);
    emit_code(g, "cmp_ge_b1_~%u <p>, %s, %u; cbr_b1 <p>, @L%u", i.bits, i.name, end, done);
    struct access load = access_of_type(g, access.type);
    emit_load(g, &load, input_address(g, i, load.size, load.size));
    emit_store(g, &access, element_address(g, array, i, access.size, 0), false);
    struct index next = index_add(g, i, index_constant(g, array->slots, i.bits));
    emit_code(g, "mov_b%u %s, %s; br @L%u", i.bits, i.name, next.name, again);
    emit_label(g, done);
}

static void store_in_own_slot(struct generator *g, const struct array *array, const char *value)
{
    unsigned size = array->field_size;
    emit_code(g, "st_global_align(%u)_u%u %s, %s", size, size * 8, value,
              element_address(g, array, own_slot(g, array), size, 0));
}

void store_digest(struct generator *g, const char *value)
{
    store_in_own_slot(g, &g->arrays[ARRAY_DIGEST], value);
}

void statement_native(struct generator *g)
{
    const struct array *array = &g->arrays[ARRAY_NATIVE];
    bool is_single = array->field_size == 4;
    g->scope.bits = array->field_size * 8;
    const char *result = temporary(g, g->scope.bits), *suffix = is_single ? "f" : "";
    emit_code(
        g,
        "abs_f# <t>, <f>; max_f# <t>, <t>, 1e-20%s; min_f# <t>, <t>, 100.0%s; <nrcp|nrsqrt|nsqrt%s>_f# %s, "
        "<t>",
        suffix, suffix, is_single ? "|nsin|ncos|nexp2|nlog2" : "", result);
    store_in_own_slot(g, array, result);
}

void statement_group(struct generator *g)
{
    const struct array *array = &g->arrays[ARRAY_GROUP + pick(g, g->scope.is_sharing ? 3 : 2)];
    if (g->scope.is_sharing)
        access_slot(g, array, index_below(g, random_index(g, 32), array->slots), 0);
    else
        access_slot(g, array, own_slot(g, array), 75);
}

void statement_private(struct generator *g)
{
    const struct array *array = &g->arrays[ARRAY_PRIVATE + pick(g, 2)];
    do
        access_slot(g, array, index_constant(g, 0, 32), 50);
    while (chance(g, 50));
}

/* One flat load whose lanes are in different segments. */
void statement_either_segment(struct generator *g)
{
    bool in_group = has(g, HAS_BARRIERS) && chance(g, 50);
    const struct array *array = &g->arrays[in_group ? ARRAY_GROUP : ARRAY_PRIVATE];
    struct access access = access_to_array(g, array);
    struct index slot = in_group ? own_slot(g, array) : index_constant(g, 0, 32);
    const char *near = flat_address(g, array, field_address(g, array, slot, &access));
    const char *far =
        flat_address(g, &input, input_address(g, random_index(g, 32), access.size, access.size));

    emit_code(g, "cmov_b64 %s, %s, %s, %s", far, random_condition(g), near, far);
    emit_code(g, "segmentp_<global|group|private><|_nonull>_b1_u64 <C>, %s", far);
    access.segment = NULL;
    access.equivalence = 0;
    emit_load(g, &access, bracketed(g, NULL, far, 0));
}

void statement_tally(struct generator *g)
{
    bool in_group = has(g, HAS_BARRIERS) && !g->scope.is_sharing && chance(g, 60);
    const struct array *array = &g->arrays[in_group ? ARRAY_GROUP_TALLY : ARRAY_TALLY];
    g->scope.reads_uniform = chance(g, 30);
    struct index field = index_below(g, random_index(g, 32), array->fields);
    const char *address = element_address(g, array, field, array->field_size, 0);
    const char *modifiers = atomic_modifiers(array);
    g->scope.reads_uniform = false;
    g->scope.bits = array->field_size * 8;

    if (strcmp(array->tally, "cas") == 0) {
        const char *seen = temporary(g, g->scope.bits), *expected = temporary(g, g->scope.bits);
        unsigned again = new_label(g);
        emit_code(g, "atomic_ld_%s_rlx_%s_b# %s, %s", segment_names[array->segment],
                  in_group ? "wg" : "agent", seen, address);
        emit_label(g, again);
        emit_code(g, "mov_b# %s, %s; add_u# <t>, %s, <i>; atomic_cas_%s_b# %s, %s, %s, <t>", expected, seen,
                  seen, modifiers, seen, address, expected);
        emit_code(g, "cmp_ne_b1_u# <p>, %s, %s; cbr_b1 <p>, @L%u", seen, expected, again);
        return;
    }
    const char *value = strcmp(array->tally, "wrapinc") == 0 ? "1000" : chance(g, 25) ? "1" : "<i>";
    bool has_result = chance(g, 40);
    emit_code(g, "atomic%s_%s_%s_%c# %s%s, %s", has_result ? "" : "noret", array->tally, modifiers,
              array->tally_type, has_result ? "<t>, " : "", address, value);
}

/* The classic tree, over the words of the static group array. */
void statement_reduction(struct generator *g)
{
    struct array array = g->arrays[ARRAY_GROUP];
    uint32_t words = MIN(array_words(&array), g->group_item_count * 2);
    if (words < 2)
        return;
    array.misalignment = 0;
    struct index half = {temporary(g, 32), 32, 1, 1 << (log2_floor(words) - 1)};
    unsigned again = new_label(g), skip = new_label(g);

    emit_code(g, "mov_b32 %s, %" PRId64, half.name, half.high);
    emit_barrier(g);
    emit_label(g, again);
    struct index id = flat_local_id(g);
    emit_code(g, "cmp_ge_b1_~32 <p>, %s, %s; cbr_b1 <p>, @L%u", id.name, half.name, skip);
    const char *own = element_address(g, &array, id, 4, 0), *sum = temporary(g, 32);
    const char *other = element_address(g, &array, index_add(g, id, half), 4, 0);
    emit_code(g, "ld_group_align(4)_u32 %s, %s", sum, own);
    emit_code(g, "ld_group_align(4)_u32 <u>, %s; add_u32 %s, %s, <u>; st_group_align(4)_u32 %s, %s", other,
              sum, sum, sum, own);
    emit_label(g, skip);
    emit_barrier(g);
    emit_code(g, "shr_u32 %s, %s, 1; cmp_ne_b1_u32 <p>, %s, 0; cbr_b1 <p>, @L%u", half.name, half.name,
              half.name, again);
    emit_code(g, "ld_group_align(4)_u32 <W>, [%s]", array.symbol);
    emit_barrier(g);
}
