/* Starting and stopping the runtime, and what holds for the whole system. */
#include "api/hsa/face.h"
#include "base/clock.h"

#include <pthread.h>
#include <stdio.h>

/* hsa.h declares these with no prototype. */
hsa_status_t hsa_init(void), hsa_shut_down(void); /* NOLINT(readability-redundant-declaration) */

static pthread_mutex_t init_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int32_t init_count;
static const struct hyrt_agent *_Atomic agents[MAX_AGENTS];

/* Fork does not wait for it: its holder may be waiting for a queue whose callback forks. */
static void renew_init_lock(void)
{
    pthread_mutex_init(&init_lock, NULL);
}

__attribute__((constructor)) static void survive_fork(void)
{
    pthread_atfork(NULL, NULL, renew_init_lock);
}

bool face_is_initialized(void)
{
    return init_count > 0;
}

const struct hyrt_agent *agent_at(size_t index)
{
    return index < MAX_AGENTS ? agents[index] : NULL;
}

const struct hyrt_agent *agent_find(hsa_agent_t agent)
{
    size_t i = 0;
    while (agent_at(i) && agent_handle(agent_at(i)).handle != agent.handle)
        i++;
    return agent_at(i);
}

static void list_agents(const struct hyrt_agent *const *all, uint32_t count)
{
    size_t listed = 0;
    for (enum hyrt_agent_kind kind = HYRT_AGENT_CPU; kind <= HYRT_AGENT_GPU; kind++)
        for (uint32_t i = 0; i < count && listed < MAX_AGENTS; i++)
            if (all[i]->kind == kind)
                agents[listed++] = all[i];
}

hsa_status_t show_log(struct diag *log, hsa_status_t status)
{
    if (*diag_string(log))
        fprintf(stderr, "halyard: %s", diag_string(log));
    diag_free(log);
    return status;
}

hsa_status_t hsa_init(void)
{
    const struct hyrt_agent *const *all;
    uint32_t count;
    struct diag log = {0};
    if (hyrt_agents(&all, &count, &log))
        return show_log(&log, HSA_STATUS_ERROR);
    list_agents(all, count);

    pthread_mutex_lock(&init_lock);
    bool has_room = init_count < INT32_MAX;
    init_count += has_room;
    pthread_mutex_unlock(&init_lock);
    return has_room ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_REFCOUNT_OVERFLOW;
}

hsa_status_t hsa_shut_down(void)
{
    pthread_mutex_lock(&init_lock);
    bool was_initialized = init_count > 0;
    if (was_initialized && !--init_count)
        handle_destroy_all();
    pthread_mutex_unlock(&init_lock);
    return was_initialized ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_NOT_INITIALIZED;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value)
{
    REQUIRE_INIT();
    REQUIRE(value, INVALID_ARGUMENT);
    switch (attribute) {
    case HSA_SYSTEM_INFO_VERSION_MAJOR: return ANSWER(value, uint16_t, VERSION_MAJOR);
    case HSA_SYSTEM_INFO_VERSION_MINOR: return ANSWER(value, uint16_t, VERSION_MINOR);
    case HSA_SYSTEM_INFO_TIMESTAMP: return ANSWER(value, uint64_t, clock_ticks());
    case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: return ANSWER(value, uint64_t, clock_frequency());
    case HSA_SYSTEM_INFO_SIGNAL_MAX_WAIT: return ANSWER(value, uint64_t, UINT64_MAX);
    case HSA_SYSTEM_INFO_ENDIANNESS: return ANSWER(value, hsa_endianness_t, HSA_ENDIANNESS_LITTLE);
    case HSA_SYSTEM_INFO_MACHINE_MODEL: return ANSWER(value, hsa_machine_model_t, HSA_MACHINE_MODEL_LARGE);
    case HSA_SYSTEM_INFO_EXTENSIONS: return answer_extensions(NULL, value);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}
