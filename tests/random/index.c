/* The arithmetic on ids that addresses, guards and loop bounds are made of. Knowing each number's
 * bounds keeps accesses inside their buffers, and makes the no-wrap hints true. */
#include "generator.h"

#include <inttypes.h>

enum { LARGEST_FACTOR = 1 << 16 }; /* times anything that it is multiplied by, it stays below 2^30 */

struct index index_constant(struct generator *g, int64_t value, unsigned bits)
{
    return (struct index){arena_printf(g->arena, "%" PRId64, value), bits, value, value};
}

struct index index_resize(struct generator *g, struct index a, unsigned bits)
{
    if (a.bits == bits)
        return a;
    struct index result = {temporary(g, bits), bits, a.low, a.high};
    char sign = chance(g, 50) || a.low < 0 ? 's' : 'u';
    emit_code(g, "cvt_%c%u_%c%u %s, %s", sign, bits, sign, a.bits, result.name, a.name);
    return result;
}

struct index index_known(struct generator *g, unsigned number, unsigned bits)
{
    uint32_t value = g->kernel.arguments.known[number];
    const char *name = read_parameter(g, FIRST_KNOWN_PARAMETER + number);
    return index_resize(g, (struct index){name, 32, value, value}, bits);
}

struct index index_unknown(struct generator *g, int64_t value, unsigned bits)
{
    struct index known = index_known(g, pick(g, KNOWN_COUNT), bits);
    struct index result = {temporary(g, bits), bits, value, value};
    emit_code(g, "xor_b%u %s, %s, %" PRId64, bits, result.name, known.name, value ^ known.low);
    return result;
}

/* `type` is 0 if either sign will do. */
static struct index apply(struct generator *g, const char *opcode, char type, struct index a, struct index b,
                          int64_t low, int64_t high)
{
    struct index result = {temporary(g, a.bits), a.bits, low, high};
    char sign = chance(g, 50) || a.low < 0 || b.low < 0 ? 's' : 'u';
    emit_code(g, "%s_%c%u %s, %s, %s", opcode, type ? type : sign, a.bits, result.name, a.name, b.name);
    return result;
}

static struct index apply_without_wrap(struct generator *g, const char *opcode, struct index a,
                                       struct index b, int64_t low, int64_t high)
{
    unsigned hint = (a.low < 0 || b.low < 0 || low < 0 ? 1 : 3) & (chance(g, 60) ? 3 : pick(g, 3));
    emit_hint(g, hint);
    return apply(g, opcode, 0, a, b, low, high);
}

struct index index_add(struct generator *g, struct index a, struct index b)
{
    return apply_without_wrap(g, "add", a, b, a.low + b.low, a.high + b.high);
}

struct index index_subtract(struct generator *g, struct index a, struct index b)
{
    return apply_without_wrap(g, "sub", a, b, a.low - b.high, a.high - b.low);
}

struct index index_multiply(struct generator *g, struct index a, struct index b)
{
    int64_t low = MIN(MIN(a.low * b.low, a.low * b.high), MIN(a.high * b.low, a.high * b.high));
    int64_t high = MAX(MAX(a.low * b.low, a.low * b.high), MAX(a.high * b.low, a.high * b.high));
    return apply_without_wrap(g, "mul", a, b, low, high);
}

struct index index_scale(struct generator *g, struct index a, int64_t factor)
{
    if (factor == 1)
        return a;
    if (factor > 0 && is_power_of_two((uint64_t)factor) && chance(g, 70))
        return apply_without_wrap(g, "shl", a, index_constant(g, log2_floor((uint64_t)factor), 32),
                                  a.low * factor, a.high * factor);
    return index_multiply(g, a, index_constant(g, factor, a.bits));
}

static struct index smaller_of(struct generator *g, struct index a, struct index b)
{
    return apply(g, "min", 0, a, b, MIN(a.low, b.low), MIN(a.high, b.high));
}

static struct index larger_of(struct generator *g, struct index a, struct index b)
{
    return apply(g, "max", 0, a, b, MAX(a.low, b.low), MAX(a.high, b.high));
}

static struct index masked(struct generator *g, struct index a, int64_t mask)
{
    return apply(g, "and", 'b', a, index_constant(g, mask, a.bits), 0, mask);
}

struct index index_below(struct generator *g, struct index a, int64_t limit)
{
    unsigned way = pick(g, 4);
    if (a.low >= 0 && a.high < limit)
        return a;
    if (way == 0)
        return masked(g, a, (int64_t)low_bits(log2_floor((uint64_t)limit)));
    if (way == 1)
        return apply(g, "rem", 'u', a, index_constant(g, limit, a.bits), 0, limit - 1);
    if (a.low < 0)
        a = larger_of(g, a, index_constant(g, 0, a.bits));
    return smaller_of(g, a, index_constant(g, limit - 1, a.bits));
}

static struct index query(struct generator *g, const char *opcode, unsigned dimension, int64_t low,
                          int64_t high)
{
    struct index result = {temporary(g, 32), 32, low, high};
    emit_code(g, "%s_u32 %s, %u", opcode, result.name, dimension);
    return result;
}

static struct index local_id(struct generator *g, unsigned dimension)
{
    return query(g, "workitemid", dimension, 0, g->kernel.launch.group[dimension] - 1);
}

static struct index group_id(struct generator *g, unsigned dimension)
{
    return query(g, "workgroupid", dimension, 0, g->kernel.launch.group_count[dimension] - 1);
}

static struct index group_size(struct generator *g, unsigned dimension)
{
    uint32_t size = g->kernel.launch.group[dimension];
    return query(g, "workgroupsize", dimension, size, size);
}

static struct index grid_size(struct generator *g, unsigned dimension, unsigned bits)
{
    uint32_t size = g->kernel.launch.grid[dimension];
    if (chance(g, 30))
        return index_constant(g, size, bits);
    if (dimension == 0 && chance(g, 50))
        return index_known(g, 0, bits);
    return index_resize(g, query(g, "gridsize", dimension, size, size), bits);
}

struct index absolute_id(struct generator *g, unsigned dimension, unsigned bits)
{
    struct index id = {temporary(g, bits), bits, 0, g->kernel.launch.grid[dimension] - 1};
    if (has(g, HAS_GROUP_IDS) && chance(g, 20)) {
        struct index group = group_id(g, dimension);
        struct index first = index_multiply(g, group, group_size(g, dimension));
        struct index sum = index_add(g, first, local_id(g, dimension));
        sum.high = id.high;
        return index_resize(g, sum, bits);
    }
    emit_code(g, "workitemabsid_u%u %s, %u", bits, id.name, dimension);
    return id;
}

struct index flat_absolute_id(struct generator *g, unsigned bits)
{
    if (chance(g, 25)) {
        struct index id = {temporary(g, bits), bits, 0, g->item_count - 1};
        emit_code(g, "workitemflatabsid_u%u %s", bits, id.name);
        return id;
    }
    unsigned d = g->kernel.launch.dimensions - 1;
    struct index id = absolute_id(g, d, bits);
    while (d--) {
        id = index_multiply(g, id, grid_size(g, d, bits));
        id = index_add(g, id, absolute_id(g, d, bits));
    }
    return id;
}

/* By the requested shape, so a partial group leaves gaps. */
struct index flat_local_id(struct generator *g)
{
    if (chance(g, 40)) {
        struct index id = {temporary(g, 32), 32, 0, g->group_item_count - 1};
        emit_code(g, "workitemflatid_u32 %s", id.name);
        return id;
    }
    unsigned d = g->kernel.launch.dimensions - 1;
    struct index id = local_id(g, d);
    while (d--) {
        id = chance(g, 50) ? index_scale(g, id, g->kernel.launch.group[d])
                           : index_multiply(g, id, group_size(g, d));
        id = index_add(g, id, local_id(g, d));
    }
    return id;
}

static unsigned pick_dimension(struct generator *g)
{
    return chance(g, 50) ? 0 : pick(g, chance(g, 90) ? g->kernel.launch.dimensions : 3);
}

const char *global_id_bits(struct generator *g, unsigned dimension)
{
    const char *sum = temporary(g, 64), *id = absolute_id(g, dimension, 64).name;
    emit_code(g, "ld_kernarg_align(8)_u64 %s, [%%offset][%u]", sum, 8 * dimension);
    emit_hint(g, pick(g, 4));
    emit_code(g, "add_u64 %s, %s, %s", sum, id, sum);
    return sum;
}

/* Less the offset, if that is large. */
static struct index global_id(struct generator *g, unsigned dimension, unsigned bits)
{
    int64_t offset = (int64_t)g->kernel.arguments.global_offset[dimension];
    struct index id = {global_id_bits(g, dimension), 64, offset,
                       offset + g->kernel.launch.grid[dimension] - 1};
    if (offset > LARGEST_FACTOR)
        id = index_subtract(g, id, index_constant(g, offset, 64));
    return index_resize(g, id, bits);
}

static struct index varying_leaf(struct generator *g, unsigned bits)
{
    unsigned d = pick_dimension(g), way = pick(g, 10);
    if (way < 3 && has(g, HAS_GROUP_IDS))
        return index_resize(g, local_id(g, d), bits);
    if (way == 3 && has(g, HAS_GROUP_IDS))
        return index_resize(g, flat_local_id(g), bits);
    if (way == 4 || way == 5)
        return flat_absolute_id(g, bits);
    if (way == 6 && g->in_kernel && has(g, HAS_PRAGMAS))
        return global_id(g, d, bits);
    return absolute_id(g, d, bits);
}

static struct index uniform_leaf(struct generator *g, unsigned bits)
{
    const struct launch *launch = &g->kernel.launch;
    unsigned d = pick_dimension(g);
    switch (pick(g, has(g, HAS_GROUP_IDS) ? 10 : 5)) {
    case 0: return grid_size(g, d, bits);
    case 1: return index_constant(g, pick(g, 40), bits);
    case 5:
    case 6: return index_resize(g, group_id(g, d), bits);
    case 7: return index_resize(g, group_size(g, d), bits);
    case 8: return index_resize(g, query(g, "currentworkgroupsize", d, 1, launch->group[d]), bits);
    case 9: return index_resize(g, query(g, "gridgroups", d, 1, launch->group_count[d]), bits);
    default: return index_known(g, pick(g, KNOWN_COUNT), bits);
    }
}

static struct index part_of_variable(struct generator *g)
{
    struct index any = {pick_source(g, TYPE_I32), 32, INT32_MIN, INT32_MAX};
    unsigned kept = 1 + pick(g, 8);
    int64_t most = (int64_t)low_bits(kept);
    switch (pick(g, 9)) {
    case 4: {
        struct index other = {pick_source(g, TYPE_I32), 32, INT32_MIN, INT32_MAX};
        other = masked(g, other, 3);
        return apply(g, "rem", 'u', any, index_add(g, other, index_constant(g, 2, 32)), 0, 4);
    }
    case 0: return apply(g, "rem", 'u', any, index_constant(g, kept + 2, 32), 0, kept + 1);
    case 1: return apply(g, "min", 'u', any, index_constant(g, most, 32), 0, most);
    case 2: return apply(g, "shr", 'u', any, index_constant(g, 32 - kept, 32), 0, most);
    case 3: return apply(g, "shr", 's', any, index_constant(g, 31 - kept, 32), -most - 1, most);
    default: return masked(g, any, most);
    }
}

static struct index leaf(struct generator *g, unsigned bits)
{
    const struct scope *scope = &g->scope;
    if (scope->counter_count && chance(g, 35)) {
        const struct counter *counter = &scope->counters[pick(g, scope->counter_count)];
        if (counter->is_uniform || !scope->reads_uniform)
            return index_resize(g, counter->index, bits);
    }
    if (scope->has_variables && chance(g, 18))
        return index_resize(g, part_of_variable(g), bits);
    return scope->reads_uniform || chance(g, 20) ? uniform_leaf(g, bits) : varying_leaf(g, bits);
}

static struct index divided(struct generator *g, struct index a)
{
    static const int divisors[] = {2, 3, 4, 5, 7, 8, 10, 12, 16, 16, 16, 32, 64};
    struct index divisor = index_constant(g, PICK_FROM(g, divisors), a.bits);
    if (chance(g, 15))
        divisor = index_known(g, pick(g, KNOWN_COUNT), a.bits);
    int64_t n = divisor.low;
    unsigned shift = 1 + pick(g, 5);

    switch (pick(g, 6)) {
    case 0: return apply(g, "div", 0, a, divisor, a.low / n, a.high / n);
    case 1: return apply(g, "rem", 0, a, divisor, a.low < 0 ? 1 - n : 0, n - 1);
    case 2: return apply(g, "shr", 0, a, index_constant(g, shift, 32), a.low >> shift, a.high >> shift);
    case 3: return masked(g, a, (int64_t)low_bits(shift));
    case 4: return apply(g, "and", 'b', a, index_constant(g, -(1 << shift), a.bits), a.low - 31, a.high);
    default: break;
    }
    const char *opcode = chance(g, 50) ? "xor" : "or";
    return apply(g, opcode, 'b', a, index_constant(g, pick(g, 32), a.bits), a.low & -32, a.high | 31);
}

static struct index chosen(struct generator *g, struct index a, struct index b)
{
    struct index result = {temporary(g, a.bits), a.bits, MIN(a.low, b.low), MAX(a.high, b.high)};
    emit_code(g, "cmp_<lt|ge|eq|ne>_b1_s%u <p>, %s, %u; cmov_b%u %s, <p>, %s, %s", a.bits, a.name,
              pick(g, 24), a.bits, result.name, a.name, b.name);
    return result;
}

static struct index expression(struct generator *g, unsigned bits, unsigned depth)
{
    static const int factors[] = {2, 2, 3, 4, 4, 5, 8, 16, 17, -1, -2};
    if (depth == 0)
        return leaf(g, bits);
    if (has(g, HAS_I64) && chance(g, 10))
        return index_resize(g, expression(g, 96 - bits, depth - 1), bits);

    struct index a = expression(g, bits, depth - 1);
    unsigned way = pick(g, 13);
    if (way < 3 && MAX(-a.low, a.high) > LARGEST_FACTOR)
        return a;
    switch (way) {
    case 0: return index_scale(g, a, PICK_FROM(g, factors));
    case 1: return index_multiply(g, a, index_known(g, pick(g, KNOWN_COUNT), bits));
    case 2: a = index_multiply(g, a, uniform_leaf(g, bits)); return index_add(g, a, leaf(g, bits));
    case 3:
    case 4: return index_add(g, a, index_constant(g, pick_between(g, -9, 9), bits));
    case 5: return index_add(g, a, expression(g, bits, depth - 1));
    case 6: return index_subtract(g, a, leaf(g, bits));
    case 7: return index_subtract(g, uniform_leaf(g, bits), a);
    case 8:
        a = index_add(g, a, index_constant(g, pick_between(g, -3, 3), bits));
        a = larger_of(g, a, index_constant(g, 0, bits));
        return smaller_of(g, a, uniform_leaf(g, bits));
    case 9: return chosen(g, a, leaf(g, bits));
    default: return divided(g, a);
    }
}

struct index random_index(struct generator *g, unsigned bits)
{
    static const unsigned depths[] = {0, 0, 0, 1, 1, 1, 1, 2, 2, 3};
    return expression(g, bits, PICK_FROM(g, depths));
}

/* A `limit` of 0 is none. */
struct index random_index_below(struct generator *g, bool is_uniform, unsigned bits, int64_t limit)
{
    bool was_uniform = g->scope.reads_uniform;
    g->scope.reads_uniform |= is_uniform;
    struct index index = random_index(g, bits);
    g->scope.reads_uniform = was_uniform;
    return limit ? index_below(g, index, limit) : index;
}

unsigned pick_index_bits(struct generator *g)
{
    return chance(g, 35) ? 64 : 32;
}

struct index row_number(struct generator *g, bool is_local)
{
    unsigned d = g->kernel.launch.dimensions - 1;
    struct index id = is_local ? local_id(g, d) : absolute_id(g, d, 32);
    return d ? id : apply(g, "shr", 0, id, index_constant(g, 4, 32), 0, id.high >> 4);
}

struct axis random_axis(struct generator *g, unsigned bits, bool is_local)
{
    unsigned d = chance(g, 85) ? 0 : pick_dimension(g);
    struct axis axis;
    if (chance(g, 25)) {
        axis.id = is_local ? index_resize(g, flat_local_id(g), bits) : flat_absolute_id(g, bits);
        axis.size = (chance(g, 50) ? index_constant : index_unknown)(g, axis.id.high + 1, bits);
    } else if (is_local) {
        axis.id = index_resize(g, local_id(g, d), bits);
        axis.size = index_resize(g, group_size(g, d), bits);
    } else {
        axis.id = g->in_kernel && has(g, HAS_PRAGMAS) && chance(g, 30) ? global_id(g, d, bits)
                                                                       : absolute_id(g, d, bits);
        axis.size = grid_size(g, d, bits);
    }
    return axis;
}

const char *random_condition(struct generator *g)
{
    const char *result = temporary(g, 1);
    unsigned way = pick(g, 10), bits = has(g, HAS_I64) && chance(g, 30) ? 64 : 32;
    if (way == 0 && g->scope.has_variables)
        return pick_source(g, TYPE_B1);
    if (way == 1 && g->scope.has_variables) {
        emit_code(g, "cmp_<lt|ge>_b1_<s|u>32 %s, <w>, <w>", result);
    } else if (way == 2 && g->scope.temporary[0] < 40) {
        const char *first = random_condition(g), *second = random_condition(g);
        emit_code(g, "<and|or|xor>_b1 %s, %s, %s", result, first, second);
    } else {
        struct index a = random_index(g, bits);
        struct index b = way < 6 ? leaf(g, bits) : index_constant(g, pick_between(g, a.low, a.high), bits);
        emit_code(g, "cmp_<lt|lt|lt|le|gt|ge|ge|eq|ne>_b1_<s|u>%u %s, %s, %s", bits, result, a.name, b.name);
    }
    return result;
}
