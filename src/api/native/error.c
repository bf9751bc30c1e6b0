/* Errors, as values that outlive the call. */
#include "api/native/native.h"

#include <stdio.h>
#include <stdlib.h>

static struct failure no_memory = {.error = {HY_NO_MEMORY, "out of memory", "halyard"}};

struct failure *failure_create(hy_status status, const char *site, const char *message)
{
    /* A log that starts with no place of its own gets the call's. */
    static const char placeless[] = "error: ";
    if (strncmp(message, placeless, strlen(placeless)) == 0)
        message += strlen(placeless);
    size_t length = strlen(message), site_size = strlen(site) + 1;
    while (length && message[length - 1] == '\n')
        length--;

    struct failure *failure = length ? calloc(1, sizeof *failure + length + 1 + site_size) : NULL;
    if (!failure)
        return &no_memory;
    char *text = (char *)(failure + 1);
    failure->error.status = status;
    failure->error.message = memcpy(text, message, length);
    failure->error.site = memcpy(text + length + 1, site, site_size);
    failure->references = 1;
    return failure;
}

struct failure *failure_retain(struct failure *failure)
{
    if (failure && failure != &no_memory)
        failure->references++;
    return failure;
}

void failure_release(struct failure *failure)
{
    if (!failure || failure == &no_memory || --failure->references)
        return;
    if (!failure->is_seen)
        fprintf(stderr, "%s: error, never checked: %s\n", failure->error.site, failure->error.message);
    free(failure);
}

const hy_error *failure_show(struct failure *failure)
{
    if (!failure)
        return NULL;
    failure->is_seen = true;
    return &failure->error;
}

const hy_error *failure_of_empty_handle(void)
{
    static const hy_error error = {
        HY_BAD_ARGUMENT, "the context or event is empty: it was moved or dropped, or could not be made",
        "halyard"};
    return &error;
}

hy_status status_from_runtime(enum hyrt_status status)
{
    switch (status) {
    case HYRT_NO_MEMORY: return HY_NO_MEMORY;
    case HYRT_NO_DEVICE: return HY_NO_DEVICE;
    case HYRT_NO_COMPILER: return HY_NO_COMPILER;
    case HYRT_BAD_OPTION:
    case HYRT_BAD_SOURCE: return HY_BAD_SOURCE;
    case HYRT_BAD_MODULE:
    case HYRT_BAD_PROGRAM: return HY_BAD_MODULE;
    case HYRT_BAD_ARGUMENT: return HY_BAD_ARGUMENT;
    case HYRT_BAD_GRID:
    case HYRT_BAD_GROUP:
    case HYRT_OVER_LIMIT: return HY_BAD_LAUNCH;
    case HYRT_DEVICE_LOST: return HY_DEVICE_LOST;
    default: return HY_KERNEL_FAILED;
    }
}

int hy_report(const hy_error *error)
{
    if (error)
        fprintf(stderr, "%s: error: %s\n", error->site, error->message);
    return error != NULL;
}

bool call_fail(struct call call, hy_status status, const char *format, ...)
{
    if (!call_may_enqueue(call))
        return false;
    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    stream_keep(call.stream, failure_create(status, call.site.text, text_string(&message)));
    text_free(&message);
    return false;
}

bool call_fail_empty(struct call call, const char *what)
{
    return call_fail(call, HY_BAD_ARGUMENT, "the %s is empty: it was moved or dropped, or could not be made",
                     what);
}

bool call_fail_no_memory(struct call call)
{
    return call_fail(call, HY_NO_MEMORY, "%s", no_memory.error.message);
}

const char *reason_for(enum hyrt_status status, const struct diag *log)
{
    return log->log.length ? diag_string(log) : hyrt_status_text(status);
}

bool call_fail_with_log(struct call call, enum hyrt_status status, struct diag *log)
{
    call_fail(call, status_from_runtime(status), "%s", reason_for(status, log));
    diag_free(log);
    return false;
}
