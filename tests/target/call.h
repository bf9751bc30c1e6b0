/* Calls generated code, in a test's own process or in the executor. */
#pragma once

#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MEMORY_SIZE = 16384, GUARD_SIZE = 65536 };

/* What a test sends the executor for each call. New code follows, unless its size is 0. */
struct call_request {
    uint32_t code_size, spill_size;
};

/* The file's MEMORY_SIZE bytes, between pages that are not there. NULL after a failure. */
static inline uint8_t *map_guarded(int file)
{
    uint8_t *pages = mmap(NULL, MEMORY_SIZE + 2 * GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mmap(pages + GUARD_SIZE, MEMORY_SIZE, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
        return NULL;
    return pages + GUARD_SIZE;
}

static inline void *map_code(const void *bytes, size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(memcpy(pages, bytes, size), size, PROT_READ | PROT_EXEC))
        abort();
    __builtin___clear_cache(pages, pages + size);
    return pages;
}

/* False if it wrote outside its spills. Clang's check of function types would read the bytes before the
 * entry. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static inline bool
call_code(void *code, uint8_t *memory, uint32_t spill_size)
{
    enum { MARGIN = 64, UNTOUCHED = 0xa5 };
    size_t size = round_up(spill_size, 64) + (size_t)2 * MARGIN;
    uint8_t *frame = aligned_alloc(64, size), *top = frame + size - MARGIN;
    memset(frame, UNTOUCHED, size);
    void (*entry)(void *, void *);
    memcpy((void *)&entry, (const void *)&code, sizeof entry);
    entry(memory, top);
    bool is_intact = true;
    for (const uint8_t *at = frame; at < frame + size; at++)
        is_intact &= *at == UNTOUCHED || (at < top && at >= top - spill_size);
    free(frame);
    return is_intact;
}
