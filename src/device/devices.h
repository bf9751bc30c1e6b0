/* The devices, and how those that the faces show are chosen. */
#pragma once

#include "runtime/runtime.h"

/* ---- The host's. Each of these completes an agent that host_describe has begun. ---- */

/* HYRT_NO_DEVICE after an error in a setting. If the processor has no back end, `ops` stays NULL. */
enum hyrt_status cpu_open(struct hyrt_agent *agent, struct diag *log);

void interp_open(struct hyrt_agent *agent);

/* ---- GPUs. A driver first lists its devices, and only those that will be shown are opened. ---- */

enum { GPU_LIMIT = 16 /* of one driver */ };

enum gpu_rank { GPU_DISCRETE, GPU_INTEGRATED, GPU_SOFTWARE };

struct gpu_candidate {
    const char *name; /* lasts as long as the process */
    enum gpu_rank rank;
    uint8_t uuid[16]; /* the same through every driver; all 0 if unknown */
};

/* `why` gets the reason for a failure, as a phrase with no newline: "libcuda.so.1 is not installed". Neither
 * function is called twice for the same thing, or by two threads. */
struct gpu_driver {
    const char *name; /* as HALYARD_DEVICE spells it */
    const char *const
        *nodes; /* glob patterns up to a NULL; unless one matches or it is named, it is left alone */

    /* Opens the library, and returns how many devices it has, usable or not. Their places are the N of
     * `name:N`. */
    uint32_t (*list)(struct gpu_candidate candidates[GPU_LIMIT], struct text *why);

    /* An agent that lasts as long as the process, or NULL. The caller sets its `id` and `is_software`. */
    struct hyrt_agent *(*open)(uint32_t index, struct text *why);
};

extern const struct gpu_driver cuda_driver, vulkan_driver;

/* ---- Choosing ---- */

enum { AGENT_LIMIT = 2 + 2 * GPU_LIMIT };

struct device_choice {
    const struct hyrt_agent *agents[AGENT_LIMIT]; /* the default first */
    uint32_t count;
    struct text passed_over; /* a line for each driver or device that is not there, with the reason */
    char ids[AGENT_LIMIT][16];
};

/* Opens what `names`, a value of HALYARD_DEVICE or NULL, asks for. `drivers` are at most two, up to a NULL; a
 * GPU that both reach goes to the first. The host's agents are shared by every choice. */
enum hyrt_status choose_devices(const char *names, const struct gpu_driver *const *drivers,
                                struct device_choice *choice, struct diag *log);

/* The value of an environment variable, or NULL if it is unset or empty. */
const char *setting(const char *name);
