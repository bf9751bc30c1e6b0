/* What the files of the HSA face share. Every name that starts with hsa_ is exported. */
#pragma once

#include "runtime/runtime.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_finalize.h>
#include <hsa/hsa_ext_image.h>

enum {
    VERSION_MAJOR = 1,
    VERSION_MINOR = 1,
    MAX_AGENTS = 32,
    MAX_GROUP_ITEMS = 1024,
    MAX_QUEUES = 128,
    MIN_QUEUE_SIZE = 64, /* as AMD's, whose clients may count on it */
    MAX_QUEUE_SIZE = 1 << 14,
    MAX_FBARRIERS = 32,
    ALLOCATION_ALIGNMENT = 256, /* the most that a variable can ask for */
};

/* Leaves the function with HSA_STATUS_ERROR_`error` unless the condition holds. */
#define REQUIRE(condition, error)            \
    do {                                     \
        if (!(condition))                    \
            return HSA_STATUS_ERROR_##error; \
    } while (0)

#define REQUIRE_INIT() REQUIRE(face_is_initialized(), NOT_INITIALIZED)

/* Stores the value of an attribute, and succeeds. */
#define ANSWER(place, type, ...) answer_bytes(place, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static inline hsa_status_t answer_bytes(void *place, const void *bytes, size_t size)
{
    memcpy(place, bytes, size);
    return HSA_STATUS_SUCCESS;
}

/* Another name for a function. Every operation is sequentially consistent, whatever order its name asks. */
#define ALIAS(name, function) extern __typeof__(function)(name) __attribute__((alias(#function)))

#define ALIAS_EVERY_ORDER(stem)                \
    ALIAS(stem##_scacq_screl, stem##_relaxed); \
    ALIAS(stem##_acq_rel, stem##_relaxed);     \
    ALIAS(stem##_scacquire, stem##_relaxed);   \
    ALIAS(stem##_acquire, stem##_relaxed);     \
    ALIAS(stem##_screlease, stem##_relaxed);   \
    ALIAS(stem##_release, stem##_relaxed)

static inline bool is_profile(hsa_profile_t profile)
{
    return profile == HSA_PROFILE_BASE || profile == HSA_PROFILE_FULL;
}

/* ---- system.c ---- */

bool face_is_initialized(void);

/* The agents, once the runtime is initialized; NULL past the last. The host's come first, since a program
 * that takes the first may count on the Full profile. */
const struct hyrt_agent *agent_at(size_t index);

/* NULL for a bad handle. */
const struct hyrt_agent *agent_find(hsa_agent_t agent);

static inline bool is_agent(hsa_agent_t agent)
{
    return agent_find(agent) != NULL;
}

static inline hsa_agent_t agent_handle(const struct hyrt_agent *agent)
{
    return (hsa_agent_t){(uintptr_t)agent};
}

static inline uint32_t max_group_items(const struct hyrt_agent *agent)
{
    return MIN(agent->max_group_items, MAX_GROUP_ITEMS);
}

static inline bool has_full_profile(const struct hyrt_agent *agent)
{
    return agent->features & HYRT_SYSTEM_MEMORY;
}

/* Declares `name`, or leaves the function. */
#define FIND_AGENT(name, given)                              \
    REQUIRE_INIT();                                          \
    const struct hyrt_agent *const name = agent_find(given); \
    REQUIRE(name, INVALID_AGENT)

/* Writes the messages to standard error, since hsa.h has no log, and frees them. Returns `status`. */
hsa_status_t show_log(struct diag *log, hsa_status_t status);

/* ---- extension.c ---- */

/* Those of an agent, or for NULL of the system. */
hsa_status_t answer_extensions(const struct hyrt_agent *agent, void *value);

/* ---- isa.c ---- */

hsa_isa_t isa_handle(const struct hyrt_agent *agent);
const struct hyrt_agent *isa_find(hsa_isa_t isa); /* its agent; NULL for a bad handle */

/* ---- memory.c ---- */

bool region_allows_allocation(hsa_region_t region);

/* ---- signal.c ---- */

bool is_signal(uint64_t handle); /* doorbells too */
extern const struct handle_kind doorbell_kind;

/* ---- executable.c ---- */

bool is_kernel_object(uint64_t handle);

/* ---- handle.c: the live handles, so that a bad one is an error and shutting down frees all. ---- */

struct handle_kind {
    void (*destroy)(void *object); /* NULL if some other object owns it */
    bool goes_first;               /* at shutdown: it may be using the others */
};

/* One handle may be added several times. False if memory ran out. */
bool handle_add(const struct handle_kind *kind, uint64_t handle, void *object);

/* Adds an object under its address. If it is NULL, or there is no room and it is destroyed, the result is
 * HSA_STATUS_ERROR_OUT_OF_RESOURCES. */
hsa_status_t handle_publish(const struct handle_kind *kind, void *object, uint64_t *handle);

/* The object, or NULL. */
void *handle_find(const struct handle_kind *kind, uint64_t handle);

/* Forgets the handle and destroys its object. False if there is none. */
bool handle_destroy(const struct handle_kind *kind, uint64_t handle);
void handle_destroy_all(void);
