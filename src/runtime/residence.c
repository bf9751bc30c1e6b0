/* A roaming buffer is cut into spans, each with the set of places that hold its latest bytes. Spans rather
 * than whole buffers, so that devices may write different slices at once. Bytes go from one device to another
 * through the host, and a block that is shared counts as the host.
 */
#include "runtime/residence.h"

#include "base/array.h"
#include "runtime/report.h"
#include "runtime/trace.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { HOST = 1 };

struct span {
    size_t end;
    uint64_t holders; /* none, if nothing has been written */
};

struct residence {
    pthread_mutex_t lock; /* held during a move */
    struct mirror *mirrors;
    uint32_t mirror_count;
    struct span *spans; /* NULL unless it roams */
    size_t span_count, span_capacity;
};

static atomic_bool has_gpus;
static bool is_inherited;

static void note_fork(void)
{
    is_inherited = true;
}

static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

void expect_gpus(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_fork);
    has_gpus = true;
}

bool gpus_are_expected(void)
{
    return has_gpus;
}

bool gpus_are_inherited(void)
{
    return is_inherited;
}

enum hyrt_status report_device(struct diag *log, enum hyrt_status status, const struct hyrt_agent *agent,
                               const char *action, size_t size)
{
    return report(log, status, "cannot %s %zu bytes on %s: %s", action, size, agent->id,
                  hyrt_status_text(status));
}

/* ---- Life ---- */

static struct residence *residence_of(struct hyrt_buffer *root)
{
    struct residence *known = root->residence, *made = known ? NULL : calloc(1, sizeof *made);
    if (!made)
        return known;
    pthread_mutex_init(&made->lock, NULL);
    if (atomic_compare_exchange_strong(&root->residence, &known, made))
        return made;
    residence_destroy(made);
    return known;
}

void residence_destroy(struct residence *residence)
{
    for (struct mirror *mirror = residence->mirrors, *next; mirror; mirror = next) {
        next = mirror->next;
        if (!is_inherited)
            mirror->agent->ops->gpu->detach(mirror->agent, &mirror->block);
        free(mirror->twin);
        free(mirror);
    }
    pthread_mutex_destroy(&residence->lock);
    free(residence->spans);
    free(residence);
}

/* Room to cut at both ends of a range. */
static bool reserve_spans(struct residence *residence)
{
    return ARRAY_RESERVE(&residence->spans, &residence->span_capacity, residence->span_count + 2);
}

bool residence_let_roam(struct hyrt_buffer *root, bool has_contents)
{
    struct residence *residence = residence_of(root);
    if (!residence || !reserve_spans(residence))
        return false;
    residence->spans[0] = (struct span){root->size, has_contents ? HOST : 0};
    residence->span_count = 1;
    return true;
}

static enum hyrt_status add_mirror(struct hyrt_buffer *root, const struct hyrt_agent *agent,
                                   struct mirror **added)
{
    struct residence *residence = root->residence;
    struct mirror *mirror = calloc(1, sizeof *mirror);
    enum hyrt_status status =
        mirror ? agent->ops->gpu->attach(agent, root->memory, root->size, &mirror->block) : HYRT_NO_MEMORY;
    if (status) {
        free(mirror);
        return status;
    }
    mirror->agent = agent;
    mirror->bit = mirror->block.is_shared ? HOST : (uint64_t)HOST << ++residence->mirror_count;
    mirror->next = residence->mirrors;
    *added = residence->mirrors = mirror;
    return HYRT_OK;
}

enum hyrt_status residence_attach(struct hyrt_buffer *root, const struct hyrt_agent *agent,
                                  struct mirror **mirror, struct diag *log)
{
    struct residence *residence = residence_of(root);
    enum hyrt_status status = is_inherited ? HYRT_DEVICE_LOST : residence ? HYRT_OK : HYRT_NO_MEMORY;
    if (!status) {
        pthread_mutex_lock(&residence->lock);
        for (*mirror = residence->mirrors; *mirror && (*mirror)->agent != agent;)
            *mirror = (*mirror)->next;
        if (!*mirror)
            status = add_mirror(root, agent, mirror);
        pthread_mutex_unlock(&residence->lock);
    }
    if (status)
        report_device(log, status, agent, "place", root->size);
    return status;
}

/* ---- Spans. These need the lock. ---- */

static size_t span_begin(const struct residence *residence, size_t index)
{
    return index ? residence->spans[index - 1].end : 0;
}

/* Returns the index of the span that now begins there. */
static size_t cut_at(struct residence *residence, size_t offset)
{
    struct span *spans = residence->spans;
    size_t index = 0;
    while (index < residence->span_count && spans[index].end <= offset)
        index++;
    if (span_begin(residence, index) == offset)
        return index;
    memmove(spans + index + 1, spans + index, (residence->span_count++ - index) * sizeof *spans);
    spans[index].end = offset;
    return index + 1;
}

static void join_spans(struct residence *residence)
{
    struct span *spans = residence->spans;
    size_t last = 0;
    for (size_t i = 1; i < residence->span_count; i++) {
        last += spans[i].holders != spans[last].holders;
        spans[last] = spans[i];
    }
    residence->span_count = last + 1;
}

static bool lacks(const struct span *span, uint64_t place)
{
    return span->holders && !(span->holders & place);
}

static enum hyrt_status move(const struct mirror *mirror, bool is_upload, char *memory, size_t begin,
                             size_t end, struct diag *log)
{
    const struct gpu_ops *ops = mirror->agent->ops->gpu;
    uint64_t traced = trace_start();
    enum hyrt_status status = HYRT_DEVICE_LOST;
    if (!is_inherited)
        status = is_upload ? ops->upload(mirror->agent, &mirror->block, begin, memory + begin, end - begin)
                           : ops->download(mirror->agent, &mirror->block, begin, memory + begin, end - begin);
    trace_span(traced, NULL, "move", is_upload ? "upload" : "download");
    return status ? report_device(log, status, mirror->agent, is_upload ? "write" : "read", end - begin)
                  : HYRT_OK;
}

static enum hyrt_status fetch_span(struct hyrt_buffer *root, size_t index, const struct mirror *target,
                                   struct diag *log)
{
    struct residence *residence = root->residence;
    struct span *span = &residence->spans[index];
    size_t begin = span_begin(residence, index);
    if (lacks(span, HOST)) {
        const struct mirror *source = residence->mirrors;
        while (!(span->holders & source->bit))
            source = source->next;
        enum hyrt_status status = move(source, false, root->memory, begin, span->end, log);
        if (status)
            return status;
        span->holders |= HOST;
    }
    return target && lacks(span, target->bit) ? move(target, true, root->memory, begin, span->end, log)
                                              : HYRT_OK;
}

static enum hyrt_status fetch(const struct use *use, const struct mirror *target, struct diag *log)
{
    struct hyrt_buffer *root = use->buffer->root;
    struct residence *residence = root->residence;
    if (!reserve_spans(residence))
        return HYRT_NO_MEMORY;
    uint64_t place = target ? target->bit : HOST;
    size_t first = cut_at(residence, use->begin), end = cut_at(residence, use->end);
    enum hyrt_status status = HYRT_OK;
    for (size_t i = first; i < end && !status; i++) {
        struct span *span = &residence->spans[i];
        if (use->access & HYRT_READ && lacks(span, place))
            status = fetch_span(root, i, target, log);
        if (!status && use->access & HYRT_WRITE)
            span->holders = place;
        else if (!status && span->holders)
            span->holders |= place;
    }
    join_spans(residence);
    return status;
}

static bool is_home(const struct residence *residence, const struct use *use)
{
    for (size_t i = 0; i < residence->span_count && span_begin(residence, i) < use->end; i++)
        if (residence->spans[i].end > use->begin && lacks(&residence->spans[i], HOST))
            return false;
    return true;
}

/* ---- Fetching ---- */

static bool is_tracked(const struct use *use)
{
    return use->buffer->root->is_roaming && use->begin < use->end;
}

bool residence_try_home(const struct use *use)
{
    if (!is_tracked(use))
        return true;
    struct residence *residence = use->buffer->root->residence;
    if (pthread_mutex_trylock(&residence->lock) != 0)
        return false;
    bool is_done = (!(use->access & HYRT_READ) || is_home(residence, use)) && !fetch(use, NULL, NULL);
    pthread_mutex_unlock(&residence->lock);
    return is_done;
}

enum hyrt_status residence_fetch(const struct use *use, const struct hyrt_agent *agent, struct diag *log)
{
    if (!is_tracked(use))
        return HYRT_OK;
    struct hyrt_buffer *root = use->buffer->root;
    struct mirror *target = NULL;
    enum hyrt_status status = agent ? residence_attach(root, agent, &target, log) : HYRT_OK;
    if (status)
        return status;
    struct residence *residence = root->residence;
    pthread_mutex_lock(&residence->lock);
    status = fetch(use, target, log);
    pthread_mutex_unlock(&residence->lock);
    return status;
}

enum hyrt_status hyrt_buffer_fetch(const struct hyrt_use *part, struct diag *log)
{
    struct use use = use_of(part);
    return residence_fetch(&use, NULL, log);
}
