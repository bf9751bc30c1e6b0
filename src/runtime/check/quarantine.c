/* The last buffers to have been released, in checked mode. */
#include "runtime/check/parts.h"
#include "runtime/fork_guard.h"

#include <sys/mman.h>

enum { QUARANTINE_SIZE = 64 };

static struct {
    pthread_mutex_t lock;
    struct hyrt_buffer *buffers[QUARANTINE_SIZE];
    unsigned next;
} quarantine = {.lock = PTHREAD_MUTEX_INITIALIZER};

GUARD_AGAINST_FORK(&quarantine.lock, NULL);

struct hyrt_buffer *quarantine_admit(struct hyrt_buffer *buffer)
{
    /* A large one keeps only its addresses. */
    if (buffer->mapped_size)
        madvise(buffer->allocation, buffer->mapped_size, MADV_DONTNEED);
    pthread_mutex_lock(&quarantine.lock);
    struct hyrt_buffer **place = &quarantine.buffers[quarantine.next++ % QUARANTINE_SIZE], *oldest = *place;
    *place = buffer;
    pthread_mutex_unlock(&quarantine.lock);
    return oldest;
}

bool quarantine_find(uint64_t address, uint64_t *start)
{
    bool is_found = false;
    pthread_mutex_lock(&quarantine.lock);
    for (unsigned i = 0; i < QUARANTINE_SIZE && !is_found; i++) {
        const struct hyrt_buffer *buffer = quarantine.buffers[i];
        is_found = buffer && address - (uintptr_t)buffer->memory < buffer->size;
        *start = is_found ? (uintptr_t)buffer->memory : 0;
    }
    pthread_mutex_unlock(&quarantine.lock);
    return is_found;
}
