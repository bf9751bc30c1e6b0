/* The arrays, and the ways to write an access to one. */
#include "memory.h"

#include <inttypes.h>
#include <string.h>

const char *const segment_names[] = {"global", "group", "private"};
const struct array input_array = {.segment = SEGMENT_GLOBAL};

uint32_t array_size(const struct array *array)
{
    return array->slots * array->fields * array->field_size;
}

static void choose_slots(struct generator *g, struct array *array, uint32_t owners)
{
    static const uint32_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 8},
                          fields[] = {1, 1, 1, 2, 3, 3, 4, 4, 5, 8, 9, 16, 18};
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
    if (array->layout == LAYOUT_RECORDS && array->fields > 8 && chance(g, 70)) {
        array->content = CONTENT_BITS;
        array->field_size = 4;
    } else if (array->layout == LAYOUT_RECORDS && chance(g, array->segment == SEGMENT_PRIVATE ? 40 : 15)) {
        array->is_untyped = true;
        array->content = CONTENT_BITS;
        array->field_size = 8;
    }
}

static void choose_tally(struct generator *g, struct array *array)
{
    static const char *const tallies[] = {"uadd",     "sadd",     "uadd", "usub", "smin", "umin",
                                          "smax",     "umax",     "band", "bor",  "bxor", "bcas",
                                          "uwrapinc", "uwrapdec", "uadd", "uadd"};
    const char *tally = PICK_FROM(g, tallies);
    array->tally_type = tally[0];
    array->tally = tally + 1;
    array->is_audited = chance(g, 55);
    array->slots = 1;
    array->fields = chance(g, 30) ? 1 : 1 + pick(g, 40);
    array->field_size = has(g, HAS_I64) && chance(g, 30) ? 8 : 4;
}

void choose_arrays(struct generator *g)
{
    static const char *const symbols[ARRAY_COUNT] = {
        [ARRAY_GROUP] = "&shared",       [ARRAY_GROUP_TALLY] = "&tally", [ARRAY_TREE] = "&tree",
        [ARRAY_MAIL] = "&mail",          [ARRAY_EARLY_MAIL] = "&early",  [ARRAY_PRIVATE] = "%own",
        [ARRAY_OTHER_PRIVATE] = "%other"};
    for (unsigned i = 0; i < ARRAY_COUNT; i++) {
        struct array *array = &g->arrays[i];
        array->symbol = symbols[i];
        if (i < OUTPUT_COUNT)
            array->parameter = 1 + i;
        else
            array->segment = i < ARRAY_PRIVATE ? SEGMENT_GROUP : SEGMENT_PRIVATE;

        if (i == ARRAY_TALLY || i == ARRAY_GROUP_TALLY) {
            choose_tally(g, array);
        } else if (i == ARRAY_AUDIT) {
            array->slots = array->fields = 1;
            array->field_size = 4;
        } else if (i >= ARRAY_TREE && i <= ARRAY_EARLY_MAIL) {
            enum value_type type = i == ARRAY_TREE ? pick_type(g) : TYPE_I32;
            array->slots = g->group_item_count;
            array->fields = 2;
            array->field_size = type_bits(type) / 8;
            array->content = type >= TYPE_F32 ? CONTENT_FLOATS : CONTENT_BITS;
        } else if (i == ARRAY_NATIVE || i == ARRAY_DIGEST) {
            array->slots = g->item_count;
            array->fields = 1;
            array->field_size = i == ARRAY_NATIVE && has(g, HAS_F64) && chance(g, 30) ? 8 : 4;
            array->content = i == ARRAY_NATIVE ? CONTENT_APPROXIMATIONS : CONTENT_BITS;
        } else {
            choose_slots(g, array, i < OUTPUT_COUNT ? g->item_count : g->group_item_count);
        }
    }
    g->arrays[ARRAY_DYNAMIC_GROUP].parameter = DYNAMIC_PARAMETER;
    g->kernel.dynamic_group_size = (uint32_t)round_up(array_size(&g->arrays[ARRAY_DYNAMIC_GROUP]) + 3, 8);
}

uint32_t array_words(const struct array *array)
{
    return (uint32_t)divide_up(array_size(array) + array->misalignment, 4);
}

void declare_array(struct generator *g, const struct array *array)
{
    emit_code(g, "align(8) %s_u32 %s[%u]", segment_names[array->segment], array->symbol, array_words(array));
}

const char *bracketed(struct generator *g, const char *symbol, const char *base, int64_t offset)
{
    const char *prefix = symbol ? arena_printf(g->arena, "[%s]", symbol) : "";
    if (base[0] != '$') {
        const char *copy = temporary(g, symbol && strcmp(symbol, "&table") == 0 ? 64 : 32);
        emit_code(g, "mov_b%u %s, %s", copy[1] == 'd' ? 64 : 32, copy, base);
        base = copy;
    }
    return arena_printf(g->arena, offset ? "%s[%s%+" PRId64 "]" : "%s[%s]", prefix, base, offset);
}

/* The index is moved to the end of its type, or across the middle, and the pointer as far the other way. */
static const char *far_address(struct generator *g, const struct array *array, struct index index,
                               unsigned unit, int64_t offset)
{
    bool is_signed = chance(g, 50);
    int64_t least = is_signed ? INT32_MIN : 0, most = is_signed ? INT32_MAX : UINT32_MAX;
    const int64_t shifts[] = {least - index.low, most - index.high, (most - index.low - index.high) / 2};
    int64_t shift = PICK_FROM(g, shifts);
    const char *addend = (chance(g, 50) ? index_constant : index_unknown)(g, (int32_t)shift, 32).name;
    const char *pointer = read_parameter(g, array->parameter), *sum = temporary(g, 64);
    char sign = is_signed ? 's' : 'u';

    bool is_addend_exact = is_signed ? shift == (int32_t)shift : shift >= 0 && index.low >= 0;
    emit_hint(g, chance(g, 50) && is_addend_exact ? (is_signed ? NO_SIGNED_WRAP : NO_UNSIGNED_WRAP) : 0);
    const char *moved = temporary(g, 32);
    emit_code(g, "add_u32 %s, %s, %s", moved, index.name, addend);
    /* Neither of these steps wraps, but the two together would as one. */
    for (unsigned steps = chance(g, 60) && shift == shifts[0] ? 2 : 0; steps; steps--) {
        emit_hint(g, is_signed ? NO_SIGNED_WRAP : NO_UNSIGNED_WRAP);
        emit_code(g, "add_u32 %s, %s, 0x40000000", moved, moved);
        shift += 0x40000000;
    }
    emit_code(g, "cvt_%c64_%c32 %s, %s", sign, sign, sum, moved);
    emit_code(g, "mad_u64 %s, %s, %u, %s", sum, sum, unit, pointer);
    return bracketed(g, NULL, sum, offset - shift * unit);
}

/* Likewise, but each row by a distance of its own. */
static const char *far_row_address(struct generator *g, const struct array *array, struct index index,
                                   unsigned unit, int64_t offset)
{
    const char *row = row_number(g, has(g, HAS_GROUP_IDS)).name, *shift = temporary(g, 32);
    const char *pointer = read_parameter(g, array->parameter), *start = temporary(g, 64),
               *sum = temporary(g, 64);
    const char *extend = chance(g, 50) ? "cvt_s64_s32" : "cvt_u64_u32";
    emit_code(g, "shl_u32 %s, %s, <28|30|31>; %s %s, %s", shift, row, extend, start, shift);
    emit_code(g, "mad_s64 %s, %s, -%u, %s", start, start, unit, pointer);
    emit_code(g, "add_u32 <u>, %s, %s; %s %s, <u>; mad_u64 %s, %s, %u, %s", shift, index.name, extend, sum,
              sum, sum, unit, start);
    return bracketed(g, NULL, sum, offset);
}

/* A group or private address wraps at 32 bits, and so comes back from anywhere. */
static struct index detour(struct generator *g, struct index bytes, int64_t *offset)
{
    static const int64_t distances[] = {0x7fffffe0, 0x7ffffffc, 0x40000000, 0x10000000, -0x7fffffe0, -64};
    int64_t distance = PICK_FROM(g, distances);
    const char *addend = (chance(g, 50) ? index_constant : index_unknown)(g, distance, 32).name;
    const char *sum = temporary(g, 32);
    emit_code(g, "add_u32 %s, %s, %s", sum, bytes.name, addend);
    *offset = (int32_t)(*offset - distance);
    bytes.name = sum;
    return bytes;
}

const char *element_address(struct generator *g, const struct array *array, struct index index, unsigned unit,
                            int64_t offset)
{
    unsigned bits = array->segment == SEGMENT_GLOBAL ? 64 : 32;
    bool is_far = has(g, HAS_FAR_INDICES) && chance(g, 35);
    if (is_far && bits == 64 && index.bits == 32)
        return (chance(g, 30) && index.low >= 0 ? far_row_address : far_address)(g, array, index, unit,
                                                                                 offset);

    struct index bytes = chance(g, 80) ? index_scale(g, index_resize(g, index, bits), unit)
                                       : index_resize(g, index_scale(g, index, unit), bits);
    if (array->segment != SEGMENT_GLOBAL)
        offset += array->misalignment;
    if (is_far && bits == 32)
        bytes = detour(g, bytes, &offset);
    if (array->symbol && chance(g, 60))
        return bracketed(g, array->symbol, bytes.name, offset);

    const char *sum = temporary(g, bits), *start = array->symbol ? sum : read_parameter(g, array->parameter);
    if (array->symbol)
        emit_code(g, "lda_%s_u32 %s, [%s]", segment_names[array->segment], sum, array->symbol);
    emit_code(g, "add_u%u %s, %s, %s", bits, sum, start, bytes.name);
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

struct access access_of_type(struct generator *g, enum value_type type)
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

void emit_load(struct generator *g, const struct access *access, const char *address)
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

void emit_store(struct generator *g, const struct access *access, const char *address, bool is_exact)
{
    const char *names[4] = {0};
    for (unsigned i = 0; i < access->count; i++) {
        names[i] = pick_source(g, access->type);
        if (is_exact)
            names[i] = bits_of_variable(g, access->type, names[i]);
    }
    emit_code(g, "st%s %s, %s", access_opcode(g, access), operand_list(g, names, access->count), address);
}

const char *atomic_modifiers(const struct array *array)
{
    return array->segment == SEGMENT_GROUP ? "group_<rlx|rlx|scar>_wg"
                                           : "global_<rlx|rlx|scar>_<agent|system>";
}
