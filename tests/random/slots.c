/* Statements on the memory that a work-item owns. */
#include "memory.h"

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
        struct index field = random_index_below(g, chance(g, 50), slot.bits, choices);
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
    if (has(g, HAS_ATOMICS) && suits_atomics && chance(g, 40)) {
        emit_own_atomic(g, array, address);
        return;
    }
    if (has(g, HAS_FLAT) && chance(g, 25)) {
        address = bracketed(g, NULL, flat_address(g, array, address), 0);
        access.segment = NULL;
    }
    if (chance(g, store_percent))
        emit_store(g, &access, address, array->content == CONTENT_BITS);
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

void statement_store(struct generator *g)
{
    const struct array *array = &g->arrays[pick(g, ARRAY_TALLY)];
    access_slot(g, array, own_slot(g, array), 100);
}

/* One with several fields; NULL if there is none. */
static const struct array *find_output(struct generator *g, enum layout layout)
{
    for (unsigned i = 0, first = pick(g, ARRAY_TALLY); i < ARRAY_TALLY; i++) {
        const struct array *array = &g->arrays[(first + i) % ARRAY_TALLY];
        if (array->layout == layout && array->fields > 1)
            return array;
    }
    return NULL;
}

/* Many accesses from one base, which can be made together unless one of them is in the way. */
void statement_record(struct generator *g)
{
    static const unsigned store_percents[] = {100, 100, 60, 40};
    bool in_group = has(g, HAS_BARRIERS) && g->in_kernel && !g->scope.is_sharing && chance(g, 30);
    const struct array *array = in_group ? &g->arrays[ARRAY_GROUP] : find_output(g, LAYOUT_RECORDS);
    if (!array || array->layout != LAYOUT_RECORDS)
        return;
    struct access access = access_to_array(g, array);
    unsigned size = array->fields * array->field_size, fields = size / access.size;
    unsigned store_percent = PICK_FROM(g, store_percents), first = pick(g, fields);
    unsigned count = store_percent == 100 && chance(g, 70) ? MIN(fields, 8) : 1 + pick(g, 8);
    const char *segment = access.segment, *record = temporary(g, in_group ? 32 : 64);

    emit_code(g, "lda_%s_u%u %s, %s", segment, in_group ? 32 : 64, record,
              element_address(g, array, own_slot(g, array), size, 0));
    for (unsigned i = 0; i < count; i++) {
        bool was_muted = begin_part(g), is_flat = has(g, HAS_FLAT) && chance(g, 30);
        unsigned field = (first + (store_percent == 100 ? i : pick(g, 3))) % fields;
        const char *address = bracketed(g, NULL, record, (int64_t)field * access.size);
        if (is_flat)
            address = bracketed(g, NULL, flat_address(g, array, address), 0);
        access.segment = is_flat ? NULL : segment;
        access.destination = temporary(g, type_bits(access.type));
        if (chance(g, store_percent)) {
            emit_store(g, &access, address, array->content == CONTENT_BITS);
        } else {
            emit_load(g, &access, address);
            add_to_checksum(g, bits_of_variable(g, access.type, access.destination));
        }
        end_part(g, was_muted);
    }
}

/* A work-item's own vector, worked on field by field. Now and then one field differs, or a store is in the
 * way. */
void statement_own_vector(struct generator *g)
{
    static const char *const operations[] = {"add_u32", "sub_u32", "mul_u32", "xor_b32",
                                             "min_s32", "max_u32", "shl_u32", "shr_s32"};
    const struct array *array = find_output(g, LAYOUT_RECORDS);
    if (!array || array->content != CONTENT_BITS || array->field_size != 4 || array->fields < 8)
        return;
    const char *record = temporary(g, 64), *input = temporary(g, 64), *shared = temporary(g, 32), *values[16];
    const char *operation = PICK_FROM(g, operations);
    unsigned count = array->fields < 16 ? 8 : 16, shift = pick(g, array->fields - count + 1),
             operand = pick(g, 4);
    unsigned odd_one = pick(g, 4 * count), stored = 0, early = pick(g, 4 * count),
             intruder = pick(g, 3 * count);

    emit_code(g, "lda_global_u64 %s, %s", record,
              element_address(g, array, own_slot(g, array), 4 * array->fields, 0));
    emit_code(g, "lda_global_u64 %s, %s", input,
              input_address(g, random_index(g, pick_index_bits(g)), 4, 64));
    emit_code(g, "mov_b32 %s, <w>", shared);
    for (unsigned i = 0; i < count; i++) {
        values[i] = temporary(g, 32);
        const char *others[] = {shared, "<u>", values[i], arena_printf(g->arena, "%u", 3 + i)};
        emit_code(g, "ld_global_u32 %s, [%s+%u]; ld_global_u32 <u>, [%s+%u]; %s %s, %s, %s", values[i],
                  record, 4 * i, input, 4 * i, i == odd_one ? "or_b32" : operation, values[i], values[i],
                  others[operand]);
        if (i == intruder)
            emit_code(g, "st_global_u32 %s, [%s+%u]", shared, record, 4 * pick(g, count));
        for (; (i == early || i == count - 1) && stored <= i; stored++)
            emit_code(g, "st_global_u32 %s, [%s+%u]", values[stored], record, 4 * (shift + stored));
    }
}

/* out[id] += ..., as a compiler that cannot rule out aliases leaves it. */
void statement_update_in_loop(struct generator *g)
{
    bool is_private = has(g, HAS_PRIVATE) && chance(g, 30);
    const struct array *array = &g->arrays[is_private ? ARRAY_PRIVATE : pick(g, ARRAY_TALLY)];
    struct access access = access_to_array(g, array);
    const char *address =
        field_address(g, array, is_private ? index_constant(g, 0, 32) : own_slot(g, array), &access);
    const char *left = temporary(g, 32), *trips = random_index_below(g, chance(g, 60), 32, 4).name;
    unsigned again = new_label(g);
    g->scope.bits = type_bits(access.type);
    const char *value = access.destination = temporary(g, g->scope.bits);
    const char *type = access.type >= TYPE_F32 ? "f" : "u";

    emit_load(g, &access, address);
    add_to_checksum(g, bits_of_variable(g, access.type, value));
    emit_code(g, "mov_b32 %s, %s", left, trips);
    emit_label(g, again);
    emit_load(g, &access, address);
    emit_code(g, "add_%s# %s, %s, %s", type, value, value, pick_source(g, access.type));
    emit_code(g, "st_%s_%s%u %s, %s", access.segment, type, access.size * 8,
              array->content == CONTENT_BITS ? bits_of_variable(g, access.type, value) : value, address);
    emit_code(g, "sub_s32 %s, %s, 1; cmp_ge_b1_s32 <p>, %s, 0; cbr_b1 <p>, @L%u", left, left, left, again);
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
    const struct array *array = find_output(g, LAYOUT_COLUMNS);
    if (!array) {
        statement_output(g);
        return;
    }
    struct access access = access_to_array(g, array);
    struct index slot = own_slot(g, array);
    uint32_t total = array->slots * array->fields, end = total - (chance(g, 50) ? 0 : pick(g, total));
    struct index i = {temporary(g, slot.bits), slot.bits, 0, end - 1};
    unsigned again = new_label(g), done = new_label(g);
    struct index step = (chance(g, 40) ? index_constant : index_unknown)(g, array->slots, i.bits);
    struct index bound = (chance(g, 40) ? index_constant : index_unknown)(g, end, i.bits);

    emit_code(g, "mov_b%u %s, %s", i.bits, i.name, slot.name);
    emit_label(g, again);
    emit_code(g, "cmp_ge_b1_~%u <p>, %s, %s; cbr_b1 <p>, @L%u", i.bits, i.name, bound.name, done);
    struct access load = access_of_type(g, access.type);
    emit_load(g, &load, input_address(g, i, load.size, load.size));
    emit_store(g, &access, element_address(g, array, i, access.size, 0), false);
    struct index next = index_add(g, i, step);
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
        flat_address(g, &input_array, input_address(g, random_index(g, 32), access.size, access.size));

    emit_code(g, "cmov_b64 %s, %s, %s, %s", far, random_condition(g), near, far);
    emit_code(g, "segmentp_<global|group|private><|_nonull>_b1_u64 <C>, %s", far);
    access.segment = NULL;
    access.equivalence = 0;
    emit_load(g, &access, bracketed(g, NULL, far, 0));
}
