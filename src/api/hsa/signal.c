/* Signals and their groups. A signal's handle is its address, which is how kernels reach it too. */
#include "api/hsa/face.h"
#include "base/clock.h"

#include <stdlib.h>

enum { SIGNAL_SPACING = 64 /* a cache line */ };

struct signal_group {
    uint32_t count;
    struct hyrt_signal *signals[];
};

static const struct handle_kind signal_kind = {.destroy = free}, group_kind = {.destroy = free};
const struct handle_kind doorbell_kind = {0};

bool is_signal(uint64_t handle)
{
    return handle_find(&signal_kind, handle) || handle_find(&doorbell_kind, handle);
}

static struct hyrt_signal *signal_at(hsa_signal_t signal)
{
    return (struct hyrt_signal *)(uintptr_t)signal.handle;
}

static bool has_duplicates(const hsa_agent_t *agents, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (agents[i].handle == agents[j].handle)
                return true;
    return false;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal)
{
    REQUIRE_INIT();
    REQUIRE(signal && (consumers || !num_consumers) && !has_duplicates(consumers, num_consumers),
            INVALID_ARGUMENT);
    struct hyrt_signal *made = aligned_alloc(SIGNAL_SPACING, SIGNAL_SPACING);
    if (made)
        atomic_init(&made->value, initial_value);
    return handle_publish(&signal_kind, made, &signal->handle);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal)
{
    REQUIRE_INIT();
    REQUIRE(signal.handle, INVALID_ARGUMENT);
    REQUIRE(handle_destroy(&signal_kind, signal.handle), INVALID_SIGNAL);
    return HSA_STATUS_SUCCESS;
}

/* ---- Reading and changing ---- */

#define DEFINE_UPDATE(operation, atomic)                                                 \
    void hsa_signal_##operation##_relaxed(hsa_signal_t signal, hsa_signal_value_t value) \
    {                                                                                    \
        atomic(&signal_at(signal)->value, value);                                        \
        hyrt_signal_changed(signal_at(signal));                                          \
    }                                                                                    \
    ALIAS_EVERY_ORDER(hsa_signal_##operation)

DEFINE_UPDATE(add, atomic_fetch_add);
DEFINE_UPDATE(subtract, atomic_fetch_sub);
DEFINE_UPDATE(and, atomic_fetch_and);
DEFINE_UPDATE(or, atomic_fetch_or);
DEFINE_UPDATE(xor, atomic_fetch_xor);

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal)
{
    return signal_at(signal)->value;
}
ALIAS(hsa_signal_load_scacquire, hsa_signal_load_relaxed);
ALIAS(hsa_signal_load_acquire, hsa_signal_load_relaxed);

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
    hyrt_signal_store(signal_at(signal), value);
}
ALIAS(hsa_signal_store_screlease, hsa_signal_store_relaxed);
ALIAS(hsa_signal_store_release, hsa_signal_store_relaxed);

void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
    signal_at(signal)->value = value;
}
ALIAS(hsa_signal_silent_store_screlease, hsa_signal_silent_store_relaxed);

hsa_signal_value_t hsa_signal_exchange_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
    hsa_signal_value_t old = atomic_exchange(&signal_at(signal)->value, value);
    hyrt_signal_changed(signal_at(signal));
    return old;
}
ALIAS_EVERY_ORDER(hsa_signal_exchange);

hsa_signal_value_t hsa_signal_cas_relaxed(hsa_signal_t signal, hsa_signal_value_t expected,
                                          hsa_signal_value_t value)
{
    if (atomic_compare_exchange_strong(&signal_at(signal)->value, &expected, value))
        hyrt_signal_changed(signal_at(signal));
    return expected;
}
ALIAS_EVERY_ORDER(hsa_signal_cas);

/* ---- Waiting ---- */

_Static_assert(HSA_SIGNAL_CONDITION_EQ == (unsigned)HYRT_EQUAL &&
                   HSA_SIGNAL_CONDITION_NE == (unsigned)HYRT_NOT_EQUAL &&
                   HSA_SIGNAL_CONDITION_LT == (unsigned)HYRT_LESS &&
                   HSA_SIGNAL_CONDITION_GTE == (unsigned)HYRT_GREATER_OR_EQUAL,
               "conditions are passed on as they are");

static uint64_t nanoseconds(uint64_t ticks)
{
    if (ticks == 0 || ticks == UINT64_MAX) /* these need not wait for the clock to be measured */
        return ticks;
    unsigned __int128 ns = (unsigned __int128)ticks * 1000000000 / clock_frequency();
    return (uint64_t)MIN(ns, HYRT_FOREVER);
}

hsa_signal_value_t hsa_signal_wait_relaxed(hsa_signal_t signal, hsa_signal_condition_t condition,
                                           hsa_signal_value_t compare_value, uint64_t timeout_hint,
                                           hsa_wait_state_t wait_state_hint)
{
    (void)wait_state_hint;
    return hyrt_signal_wait(signal_at(signal), (enum hyrt_condition)condition, compare_value,
                            nanoseconds(timeout_hint));
}
ALIAS(hsa_signal_wait_scacquire, hsa_signal_wait_relaxed);
ALIAS(hsa_signal_wait_acquire, hsa_signal_wait_relaxed);

hsa_status_t hsa_signal_group_create(uint32_t num_signals, const hsa_signal_t *signals,
                                     uint32_t num_consumers, const hsa_agent_t *consumers,
                                     hsa_signal_group_t *signal_group)
{
    REQUIRE_INIT();
    REQUIRE(num_signals && signals && num_consumers && consumers && signal_group, INVALID_ARGUMENT);
    for (uint32_t i = 0; i < num_signals; i++)
        REQUIRE(is_signal(signals[i].handle), INVALID_SIGNAL);
    struct signal_group *group = malloc(sizeof *group + num_signals * sizeof(struct hyrt_signal *));
    REQUIRE(group, OUT_OF_RESOURCES);
    group->count = num_signals;
    for (uint32_t i = 0; i < num_signals; i++)
        group->signals[i] = signal_at(signals[i]);
    return handle_publish(&group_kind, group, &signal_group->handle);
}

hsa_status_t hsa_signal_group_destroy(hsa_signal_group_t signal_group)
{
    REQUIRE_INIT();
    REQUIRE(handle_destroy(&group_kind, signal_group.handle), INVALID_SIGNAL_GROUP);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_group_wait_any_relaxed(hsa_signal_group_t signal_group,
                                               const hsa_signal_condition_t *conditions,
                                               const hsa_signal_value_t *compare_values,
                                               hsa_wait_state_t wait_state_hint, hsa_signal_t *signal,
                                               hsa_signal_value_t *value)
{
    (void)wait_state_hint;
    REQUIRE_INIT();
    const struct signal_group *group = handle_find(&group_kind, signal_group.handle);
    REQUIRE(group, INVALID_SIGNAL_GROUP);
    REQUIRE(conditions && compare_values && signal && value, INVALID_ARGUMENT);
    struct hyrt_signal_wait wait = {group->signals, (const enum hyrt_condition *)conditions, compare_values,
                                    .count = group->count};
    hyrt_signal_wait_any(&wait, HYRT_FOREVER);
    signal->handle = (uintptr_t)group->signals[wait.index];
    *value = wait.value;
    return HSA_STATUS_SUCCESS;
}
ALIAS(hsa_signal_group_wait_any_scacquire, hsa_signal_group_wait_any_relaxed);
