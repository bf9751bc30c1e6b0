/* The devices. Each of these completes an agent that host_describe has begun. */
#pragma once

#include "runtime/runtime.h"

/* HYRT_NO_DEVICE after an error in a setting. If the processor has no back end, `ops` stays NULL. */
enum hyrt_status cpu_open(struct hyrt_agent *agent, struct diag *log);

void interp_open(struct hyrt_agent *agent);

/* The value of an environment variable, or NULL if it is unset or empty. */
const char *setting(const char *name);
