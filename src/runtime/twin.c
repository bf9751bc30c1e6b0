#include "runtime/twin.h"

#include "runtime/trace.h"

#include <stdlib.h>
#include <string.h>

enum { COMPARED = 64 << 10, MERGED = 4 << 20 /* bytes at a time */ };

void twin_forget(struct mirror *mirror)
{
    free(mirror->twin);
    mirror->twin = NULL;
}

static enum hyrt_status send(struct mirror *mirror, const char *host, size_t begin, size_t end,
                             struct diag *log)
{
    const struct hyrt_agent *agent = mirror->agent;
    uint64_t traced = trace_start();
    const char *copy = memcpy(mirror->twin + begin, host + begin, end - begin);
    enum hyrt_status status = agent->ops->gpu->upload(agent, &mirror->block, begin, copy, end - begin);
    trace_span(traced, NULL, "move", "upload");
    if (status) {
        twin_forget(mirror);
        report_device(log, status, agent, "write", end - begin);
    }
    return status;
}

static bool differs_at(const struct mirror *mirror, const struct use *use, size_t at)
{
    return memcmp(mirror->twin + at, use->buffer->root->memory + at, MIN(use->end - at, COMPARED)) != 0;
}

enum hyrt_status twin_send(struct mirror *mirror, const struct use *use, struct diag *log)
{
    const struct hyrt_buffer *root = use->buffer->root;
    if (!mirror->twin)
        return (mirror->twin = malloc(root->size)) ? send(mirror, root->memory, 0, root->size, log)
                                                   : HYRT_NO_MEMORY;
    for (size_t at = use->begin; at < use->end; at += COMPARED) {
        size_t begin = at;
        while (at < use->end && differs_at(mirror, use, at))
            at += COMPARED;
        enum hyrt_status status =
            at > begin ? send(mirror, root->memory, begin, MIN(at, use->end), log) : HYRT_OK;
        if (status)
            return status;
    }
    return HYRT_OK;
}

/* A byte that the device has not changed is not even stored again, since the host may be writing it. */
static void merge_bytes(char *host, const char *twin, const char *device, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (device[i] != twin[i])
            host[i] = device[i];
}

static bool has_zero_byte(uint64_t word)
{
    return (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
}

static void merge(char *host, char *twin, const char *device, size_t size)
{
    size_t at = 0;
    for (uint64_t old, new; at + sizeof new <= size; at += sizeof new) {
        memcpy(&old, twin + at, sizeof old);
        memcpy(&new, device + at, sizeof new);
        if (!has_zero_byte(old ^ new))
            memcpy(host + at, &new, sizeof new);
        else if (old != new)
            merge_bytes(host + at, twin + at, device + at, sizeof new);
    }
    merge_bytes(host + at, twin + at, device + at, size - at);
    memcpy(twin, device, size);
}

enum hyrt_status twin_merge(struct mirror *mirror, const struct use *use, struct diag *log)
{
    const struct hyrt_agent *agent = mirror->agent;
    uint64_t traced = trace_start();
    char *device = mirror->twin ? malloc(MIN(use->end - use->begin, MERGED)) : NULL;
    enum hyrt_status status = device ? HYRT_OK : HYRT_NO_MEMORY;
    for (size_t at = use->begin; at < use->end && !status; at += MERGED) {
        size_t size = MIN(use->end - at, MERGED);
        status = agent->ops->gpu->download(agent, &mirror->block, at, device, size);
        if (!status)
            merge(use->buffer->root->memory + at, mirror->twin + at, device, size);
    }
    free(device);
    trace_span(traced, NULL, "move", "download");
    if (status) {
        twin_forget(mirror);
        report_device(log, status, agent, "read", use->end - use->begin);
    }
    return status;
}
