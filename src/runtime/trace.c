/* Each event is written over the array's closing bracket and brings a new one, so the file is whole JSON
 * at every moment, however the process ends. */
#include "runtime/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char ending[] = "\n]\n";

static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    int file;
    off_t end;   /* of the last event */
    pid_t owner; /* 0 if there is no trace; a forked child leaves the file alone */
} trace = {PTHREAD_ONCE_INIT, PTHREAD_MUTEX_INITIALIZER, -1, 0, 0};

static bool append(struct text *event)
{
    size_t length = event->length;
    text_puts(event, ending);
    pthread_mutex_lock(&trace.lock);
    bool is_written = !event->failed &&
                      pwrite(trace.file, event->chars, event->length, trace.end) == (ssize_t)event->length;
    trace.end += is_written ? (off_t)length : 0;
    pthread_mutex_unlock(&trace.lock);
    text_free(event);
    return is_written;
}

static void open_trace(void)
{
    const char *path = secure_getenv("HALYARD_TRACE");
    if (!path || !*path)
        return;
    struct text first = {0};
    text_printf(&first,
                "[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"Halyard\"}}",
                (int)getpid());
    trace.file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (trace.file >= 0 && append(&first))
        trace.owner = getpid();
    else
        fprintf(stderr, "halyard: warning: cannot write the trace to %s: %s\n", path, strerror(errno));
    text_free(&first);
}

uint64_t trace_start(void)
{
    pthread_once(&trace.once, open_trace);
    return trace.owner && trace.owner == getpid() ? hyrt_now() : 0;
}

/* The length of the UTF-8 sequence at `s`, or 0 if it is not a valid one of several bytes. */
static unsigned sequence_length(const unsigned char *s)
{
    if (s[0] < 0xc2 || s[0] > 0xf4)
        return 0;
    unsigned length = 2 + (s[0] >= 0xe0) + (s[0] >= 0xf0);
    uint32_t code = s[0] & 0x7fU >> length;
    for (unsigned i = 1; i < length; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (s[i] & 0x3f);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

/* Bytes that are not UTF-8 are read as Latin-1. */
static void put_json_string(struct text *out, const char *string)
{
    text_puts(out, "\"");
    for (const unsigned char *s = (const unsigned char *)string; *s;) {
        unsigned length = *s >= ' ' && *s < 0x7f && *s != '"' && *s != '\\' ? 1 : sequence_length(s);
        if (length)
            text_append(out, s, length);
        else
            text_printf(out, "\\u%04x", *s);
        s += MAX(length, 1);
    }
    text_puts(out, "\"");
}

/* Microseconds, with no help from the locale. */
static void put_time(struct text *out, const char *key, uint64_t ns)
{
    text_printf(out, ",\"%s\":%ju.%03u", key, (uintmax_t)(ns / 1000), (unsigned)(ns % 1000));
}

void trace_interval(uint64_t start, uint64_t end, const struct hyrt_queue *queue, const char *category,
                    const char *name)
{
    /* Queues get numbers above any thread's. */
    unsigned track = queue ? 1U << 30 | (unsigned)((uintptr_t)queue >> 4 & 0xffffff) : (unsigned)gettid();
    struct text event = {0};
    text_printf(&event, ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%u,\"cat\":\"%s\",\"name\":", (int)trace.owner,
                track, category);
    put_json_string(&event, name);
    put_time(&event, "ts", start);
    put_time(&event, "dur", end - start);
    text_puts(&event, "}");
    append(&event);
}

void trace_span(uint64_t start, const struct hyrt_queue *queue, const char *category, const char *name)
{
    if (start)
        trace_interval(start, hyrt_now(), queue, category, name);
}
