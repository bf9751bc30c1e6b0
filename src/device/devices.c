/* Which devices there are, and which of them the faces show. */
#include "device/devices.h"

#include "device/host.h"
#include "runtime/pool.h"
#include "runtime/report.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_LIMIT = 4096 };

static struct hyrt_agent host_agent;
static const struct hyrt_agent *const shown[] = {&host_agent};
static enum hyrt_status open_status;
static struct diag open_log;

const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static enum hyrt_status open_host_agent(struct diag *log)
{
    const char *device = setting("HALYARD_DEVICE"), *threads = setting("HALYARD_THREADS"), *rest = threads;
    uint32_t unit_count = threads ? parse_count(&rest, THREAD_LIMIT) : host_core_count();
    if (threads && (!unit_count || *rest))
        return report(log, HYRT_NO_DEVICE, "HALYARD_THREADS is '%s', but must be a number from 1 to %d",
                      threads, THREAD_LIMIT);
    if (device && strcmp(device, "cpu") != 0 && strcmp(device, "interp") != 0)
        return report(log, HYRT_NO_DEVICE, "HALYARD_DEVICE is '%s', but the devices are 'cpu' and 'interp'",
                      device);

    pool_set_size(unit_count);
    host_describe(&host_agent, unit_count);
    if (!device || strcmp(device, "cpu") == 0) {
        enum hyrt_status status = cpu_open(&host_agent, log);
        if (status || host_agent.ops)
            return status;
        if (device)
            return report(log, HYRT_NO_DEVICE,
                          "HALYARD_DEVICE is 'cpu', which needs x86-64 with AVX2 and FMA");
        fputs("halyard: warning: native code needs x86-64 with AVX2 and FMA, so kernels will be interpreted, "
              "slowly\n",
              stderr);
    }
    interp_open(&host_agent);
    return HYRT_OK;
}

static void open_devices(void)
{
    open_status = open_host_agent(&open_log);
}

enum hyrt_status hyrt_agents(const struct hyrt_agent *const **agents, uint32_t *count, struct diag *log)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_devices);
    *agents = shown;
    *count = open_status ? 0 : COUNT_OF(shown);
    if (open_status && log) {
        text_puts(&log->log, diag_string(&open_log));
        log->error_count++;
    }
    return open_status;
}
