/* Atomics that all work-items make on the same few words, with an operation whose order does not matter. */
#include "memory.h"

#include <string.h>

static bool tallies_by(const struct array *array, const char *operation)
{
    return strcmp(array->tally, operation) == 0;
}

static void emit_swapping_add(struct generator *g, const struct array *array, const char *address,
                              const char *old, const char *value)
{
    const char *expected = temporary(g, g->scope.bits);
    unsigned again = new_label(g);
    emit_code(g, "atomic_ld_%s_rlx_%s_b# %s, %s", segment_names[array->segment],
              array->segment == SEGMENT_GROUP ? "wg" : "agent", old, address);
    emit_label(g, again);
    emit_code(g, "mov_b# %s, %s; add_u# <t>, %s, %s; atomic_cas_%s_b# %s, %s, %s, <t>", expected, old, old,
              value, atomic_modifiers(array), old, address, expected);
    emit_code(g, "cmp_ne_b1_u# <p>, %s, %s; cbr_b1 <p>, @L%u", old, expected, again);
}

static const char *updated(struct generator *g, const struct array *array, const char *old, const char *value)
{
    const char *result = temporary(g, g->scope.bits);
    if (tallies_by(array, "wrapinc"))
        emit_code(g, "add_u# <t>, %s, 1; cmp_ge_b1_u# <p>, %s, %s; cmov_b# %s, <p>, 0, <t>", old, old, value,
                  result);
    else if (tallies_by(array, "wrapdec"))
        emit_code(g, "sub_u# <t>, %s, 1; min_u# %s, <t>, %s", old, result, value);
    else if (tallies_by(array, "cas"))
        emit_code(g, "add_u# %s, %s, %s", result, old, value);
    else
        emit_code(g, "%s_%c# %s, %s, %s", array->tally, array->tally_type, result, old, value);
    return result;
}

static const char *hash_of(struct generator *g, const char *value)
{
    const char *hash = temporary(g, 32);
    if (g->scope.bits == 64)
        emit_code(g, "expand_v2_b32_b64 (%s, <u>), %s; mad_u32 %s, <u>, 7, %s", hash, value, hash, hash);
    else
        emit_code(g, "mov_b32 %s, %s", hash, value);
    emit_code(g, "mul_u32 %s, %s, 0x9e3779b1; shr_u32 <u>, %s, 15; xor_b32 %s, %s, <u>", hash, hash, hash,
              hash, hash);
    return hash;
}

/* What one work-item finds depends on the order. But if each finds what another left, the sum of
 * hash(left) - hash(found) over all of them is hash(last) - hash(first). */
static void audit(struct generator *g, const char *found, const char *left)
{
    const char *before = hash_of(g, found), *after = hash_of(g, left);
    const char *total = read_parameter(g, g->arrays[ARRAY_AUDIT].parameter);
    emit_code(g, "sub_u32 <u>, %s, %s; atomicnoret_add_global_rlx_agent_u32 [%s], <u>", after, before, total);
}

void statement_tally(struct generator *g)
{
    bool in_group = has(g, HAS_BARRIERS) && !g->scope.is_sharing && chance(g, 60);
    const struct array *array = &g->arrays[in_group ? ARRAY_GROUP_TALLY : ARRAY_TALLY];
    struct index field = random_index_below(g, chance(g, 55), 32, array->fields);
    const char *address = element_address(g, array, field, array->field_size, 0);
    g->scope.bits = array->field_size * 8;
    const char *value = temporary(g, g->scope.bits), *old = temporary(g, g->scope.bits);

    bool wraps = tallies_by(array, "wrapinc") || tallies_by(array, "wrapdec");
    emit_code(g, "mov_b# %s, %s", value, wraps ? "37" : chance(g, 25) ? "1" : "<i>");
    if (tallies_by(array, "cas"))
        emit_swapping_add(g, array, address, old, value);
    else if (array->is_audited || chance(g, 30))
        emit_code(g, "atomic_%s_%s_%c# %s, %s, %s", array->tally, atomic_modifiers(array), array->tally_type,
                  old, address, value);
    else
        emit_code(g, "atomicnoret_%s_%s_%c# %s, %s", array->tally, atomic_modifiers(array), array->tally_type,
                  address, value);
    if (array->is_audited)
        audit(g, old, updated(g, array, old, value));
}
