/* Which devices there are, and which of them the faces show. */
#include "device/devices.h"

#include "device/cpu/processor.h"
#include "device/host.h"
#include "runtime/check.h"
#include "runtime/gpu.h"
#include "runtime/pool.h"
#include "runtime/report.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct gpu_driver *const all_drivers[] = {
    &cuda_driver,
    &vulkan_driver,
    NULL,
};

enum { THREAD_LIMIT = 4096, DRIVER_LIMIT = 2 };

struct listing {
    const struct gpu_driver *driver;
    bool is_listed;
    uint32_t count;
    struct gpu_candidate candidates[GPU_LIMIT];
    const struct hyrt_agent *agents[GPU_LIMIT];
    bool was_tried[GPU_LIMIT];
};

struct chooser {
    struct device_choice *choice;
    struct listing listings[DRIVER_LIMIT];
    uint32_t driver_count, unit_count;
    struct diag *log;
};

const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void show(struct device_choice *choice, const struct hyrt_agent *agent)
{
    for (uint32_t i = 0; i < choice->count; i++)
        if (choice->agents[i] == agent)
            return;
    choice->agents[choice->count++] = agent;
}

/* ---- The host's agents ---- */

static enum hyrt_status show_interpreter(struct chooser *chooser)
{
    static struct hyrt_agent agent;
    if (!agent.ops) {
        host_describe(&agent, chooser->unit_count);
        interp_open(&agent);
    }
    show(chooser->choice, &agent);
    return HYRT_OK;
}

static enum hyrt_status show_cpu(struct chooser *chooser, bool must_be_native)
{
    static struct hyrt_agent agent;
    if (!agent.ops) {
        host_describe(&agent, chooser->unit_count);
        enum hyrt_status status = cpu_open(&agent, chooser->log);
        if (status)
            return status;
    }
    if (agent.ops) {
        show(chooser->choice, &agent);
        return HYRT_OK;
    }
    if (must_be_native)
        return report(chooser->log, HYRT_NO_DEVICE,
                      "HALYARD_DEVICE names 'cpu', which needs " NATIVE_CODE_NEEDS);
    if (!chooser->choice->count)
        fputs("halyard: warning: native code needs " NATIVE_CODE_NEEDS ", so kernels will be interpreted, "
              "slowly\n",
              stderr);
    return show_interpreter(chooser);
}

/* ---- GPUs ---- */

static bool has_node(const struct gpu_driver *driver)
{
    bool is_found = false;
    for (const char *const *pattern = driver->nodes; *pattern && !is_found; pattern++) {
        glob_t found = {0};
        is_found = glob(*pattern, GLOB_NOSORT, NULL, &found) == 0;
        globfree(&found);
    }
    return is_found;
}

static void list_gpus(struct device_choice *choice, struct listing *listing)
{
    if (listing->is_listed)
        return;
    struct text why = {0};
    listing->is_listed = true;
    listing->count = listing->driver->list(listing->candidates, &why);
    if (!listing->count)
        text_printf(&choice->passed_over, "%s: %s\n", listing->driver->name,
                    why.length ? why.chars : "the driver has no device");
    text_free(&why);
}

static void pass_over(struct device_choice *choice, const struct listing *listing, uint32_t index,
                      const char *why, const char *detail)
{
    text_printf(&choice->passed_over, "%s:%u (%s): %s%s\n", listing->driver->name, index,
                listing->candidates[index].name, why, detail);
}

static bool show_gpu(struct device_choice *choice, struct listing *listing, uint32_t index)
{
    if (listing->was_tried[index])
        return listing->agents[index] != NULL;
    listing->was_tried[index] = true;
    struct text why = {0};
    struct hyrt_agent *agent = listing->driver->open(index, &why);
    if (agent) {
        agent->id = choice->ids[choice->count];
        snprintf(choice->ids[choice->count], sizeof *choice->ids, "%s:%u", listing->driver->name, index);
        agent->is_software = listing->candidates[index].rank == GPU_SOFTWARE;
        expect_gpus();
        show(choice, listing->agents[index] = agent);
    } else {
        pass_over(choice, listing, index, text_string(&why), "");
    }
    text_free(&why);
    return agent != NULL;
}

/* The agent that is already shown for the same hardware, if any. */
static const struct hyrt_agent *twin_of(const struct chooser *chooser, const struct listing *listing,
                                        uint32_t index)
{
    static const uint8_t unknown[sizeof listing->candidates->uuid];
    const uint8_t *uuid = listing->candidates[index].uuid;
    if (memcmp(uuid, unknown, sizeof unknown) == 0)
        return NULL;
    for (const struct listing *other = chooser->listings; other <= listing; other++)
        for (uint32_t i = 0; i < other->count; i++)
            if (other->agents[i] && memcmp(uuid, other->candidates[i].uuid, sizeof unknown) == 0)
                return other->agents[i];
    return NULL;
}

static void show_real_gpus(struct chooser *chooser, struct listing *listing, enum gpu_rank rank)
{
    for (uint32_t i = 0; i < listing->count; i++) {
        if (listing->candidates[i].rank != rank)
            continue;
        const struct hyrt_agent *twin = twin_of(chooser, listing, i);
        if (rank == GPU_SOFTWARE)
            pass_over(chooser->choice, listing, i, "it is software, and HALYARD_DEVICE does not name it", "");
        else if (twin)
            pass_over(chooser->choice, listing, i, "it is the same GPU as ", twin->id);
        else
            show_gpu(chooser->choice, listing, i);
    }
}

static enum hyrt_status show_defaults(struct chooser *chooser)
{
    struct listing *const end = chooser->listings + chooser->driver_count;
    for (struct listing *listing = chooser->listings; listing < end; listing++) {
        if (has_node(listing->driver))
            list_gpus(chooser->choice, listing);
        else
            text_printf(&chooser->choice->passed_over,
                        "%s: there is no device node such as %s, and HALYARD_DEVICE does not name it\n",
                        listing->driver->name, *listing->driver->nodes);
    }
    for (enum gpu_rank rank = GPU_DISCRETE; rank <= GPU_SOFTWARE; rank++)
        for (struct listing *listing = chooser->listings; listing < end; listing++)
            show_real_gpus(chooser, listing, rank);
    return show_cpu(chooser, false);
}

static bool show_best_gpu(struct device_choice *choice, struct listing *listing)
{
    for (enum gpu_rank rank = GPU_DISCRETE; rank <= GPU_SOFTWARE; rank++)
        for (uint32_t i = 0; i < listing->count; i++)
            if (listing->candidates[i].rank == rank && show_gpu(choice, listing, i))
                return true;
    return false;
}

static bool show_numbered_gpu(struct device_choice *choice, struct listing *listing, unsigned long index)
{
    if (index < listing->count)
        return show_gpu(choice, listing, (uint32_t)index);
    if (listing->count)
        text_printf(&choice->passed_over, "the last device is %s:%u\n", listing->driver->name,
                    listing->count - 1);
    return false;
}

/* ---- Names ---- */

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

static enum hyrt_status report_absent(struct chooser *chooser, const char *name, size_t length,
                                      size_t reasons_at)
{
    struct text *reasons = &chooser->choice->passed_over;
    report(chooser->log, HYRT_NO_DEVICE, "HALYARD_DEVICE names '%.*s', which cannot be used", (int)length,
           name);
    for (const char *line = text_string(reasons) + reasons_at, *end; (end = strchr(line, '\n'));
         line = end + 1)
        if (chooser->log)
            diag_note(chooser->log, NO_LOC, "%.*s", (int)(end - line), line);
    return HYRT_NO_DEVICE;
}

static enum hyrt_status show_named(struct chooser *chooser, const char *name, size_t length)
{
    if (is_word(name, length, "cpu") || is_word(name, length, "host"))
        return show_cpu(chooser, is_word(name, length, "cpu"));
    if (is_word(name, length, "interp"))
        return show_interpreter(chooser);

    struct device_choice *choice = chooser->choice;
    size_t stem = strcspn(name, ":,"), reasons_at = choice->passed_over.length;
    size_t digits = stem < length ? strspn(name + stem + 1, "0123456789") : 0;
    bool is_well_formed = stem == length || (digits && stem + 1 + digits == length);
    for (uint32_t i = 0; is_well_formed && i < chooser->driver_count; i++) {
        struct listing *listing = &chooser->listings[i];
        if (!is_word(name, stem, listing->driver->name))
            continue;
        list_gpus(choice, listing);
        bool is_shown = digits ? show_numbered_gpu(choice, listing, strtoul(name + stem + 1, NULL, 10))
                               : show_best_gpu(choice, listing);
        return is_shown ? HYRT_OK : report_absent(chooser, name, length, reasons_at);
    }
    return report(chooser->log, HYRT_NO_DEVICE,
                  "HALYARD_DEVICE names '%.*s', but the devices are 'cpu', 'interp', 'host', 'vulkan[:N]' "
                  "and 'cuda[:N]'",
                  (int)length, name);
}

enum hyrt_status choose_devices(const char *names, const struct gpu_driver *const *drivers,
                                struct device_choice *choice, struct diag *log)
{
    const char *threads = setting("HALYARD_THREADS"), *rest = threads;
    struct chooser chooser = {.choice = choice, .log = log};
    chooser.unit_count = threads ? parse_count(&rest, THREAD_LIMIT) : host_core_count();
    if (threads && (!chooser.unit_count || *rest))
        return report(log, HYRT_NO_DEVICE, "HALYARD_THREADS is '%s', but must be a number from 1 to %d",
                      threads, THREAD_LIMIT);
    pool_set_size(chooser.unit_count);
    while (*drivers)
        chooser.listings[chooser.driver_count++].driver = *drivers++;

    if (!names)
        return show_defaults(&chooser);
    for (;; names++) {
        size_t length = strcspn(names, ",");
        enum hyrt_status status = show_named(&chooser, names, length);
        names += length;
        if (status || !*names)
            return status;
    }
}

/* ---- The process's choice ---- */

static struct device_choice chosen;
static enum hyrt_status open_status;
static struct diag open_log;

static void open_devices(void)
{
    const char *names = setting("HALYARD_DEVICE");
    open_status = check_configure(setting("HALYARD_CHECK"), setting("HALYARD_TIME_LIMIT_MS"), &open_log);
    bool needs_host = checks_wanted(HYRT_CHECK_NOTHING);
    if (!open_status)
        open_status = choose_devices(!names && needs_host ? "host" : names, all_drivers, &chosen, &open_log);
    for (uint32_t i = 0; needs_host && !open_status && i < chosen.count; i++)
        if (chosen.agents[i]->ops->gpu)
            open_status = report(&open_log, HYRT_NO_DEVICE,
                                 "HALYARD_CHECK and HALYARD_TIME_LIMIT_MS work on 'cpu' and 'interp', but "
                                 "HALYARD_DEVICE names '%s'",
                                 chosen.agents[i]->id);
}

enum hyrt_status hyrt_agents(const struct hyrt_agent *const **agents, uint32_t *count, struct diag *log)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_devices);
    *agents = chosen.agents;
    *count = open_status ? 0 : chosen.count;
    if (open_status && log) {
        text_puts(&log->log, diag_string(&open_log));
        log->error_count++;
    }
    return open_status;
}

const char *hyrt_agents_passed_over(void)
{
    return text_string(&chosen.passed_over);
}
