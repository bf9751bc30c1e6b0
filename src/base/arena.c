#include "base/arena.h"

#include <assert.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__SANITIZE_ADDRESS__)
#define UNDER_ASAN 1
#elif defined(__has_feature)
#define UNDER_ASAN __has_feature(address_sanitizer)
#else
#define UNDER_ASAN 0
#endif

/* Chunks stay below malloc's threshold for mmap, so that a second compilation reuses warm pages. */
enum { ALIGNMENT = 16, CHUNK_BYTES = 60 * 1024 };

/* An arena that grows past this finds no warm pages, and faulting small ones in would take a third of its
 * time. */
enum { HUGE_BYTES = 4 << 20 };

struct arena_chunk {
    struct arena_chunk *previous;
    size_t mapped_size; /* 0 if it is malloc's */
    alignas(ALIGNMENT) char bytes[];
};

bool arena_try(struct arena *arena, void (*work)(void *context), void *context)
{
    jmp_buf escape;
    jmp_buf *outer = arena->escape;
    if (setjmp(escape)) {
        arena->escape = outer;
        return false;
    }
    arena->escape = &escape;
    work(context);
    arena->escape = outer;
    return true;
}

static _Noreturn void out_of_memory(struct arena *arena)
{
    assert(arena->escape && "out of memory outside arena_try");
    longjmp(*arena->escape, 1);
}

static struct arena_chunk *map_chunk(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    (void)madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

static char *new_chunk(struct arena *arena, size_t size)
{
    size_t total = sizeof(struct arena_chunk) + size;
    bool is_huge = !UNDER_ASAN && total >= HUGE_BYTES / 4;
    struct arena_chunk *chunk = is_huge ? map_chunk(total) : malloc(total);
    if (!chunk)
        out_of_memory(arena);
    chunk->mapped_size = is_huge ? total : 0;
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    arena->reserved += size;
    return chunk->bytes;
}

static void *take(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        out_of_memory(arena);
    size_t chunk_bytes = arena->reserved < HUGE_BYTES ? CHUNK_BYTES : HUGE_BYTES - sizeof(struct arena_chunk);
    /* With a chunk to each object, the sanitizer sees overruns. */
    if (UNDER_ASAN || bytes > chunk_bytes / 4)
        return new_chunk(arena, bytes);

    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
        arena->next = new_chunk(arena, chunk_bytes);
        arena->end = arena->next + chunk_bytes;
    }
    arena->next += bytes;
    return arena->next - bytes;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    return memset(take(arena, count, size), 0, count * size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = take(arena, size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *chars, size_t length)
{
    char *string = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(string, chars, length) : string;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory(arena);

    char *string = take(arena, (size_t)length + 1, 1);
    va_start(arguments, format);
    (void)vsnprintf(string, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return string;
}

void *arena_grow(struct arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    if (needed > UINT32_MAX / 2)
        out_of_memory(arena);
    size_t grown = MAX(needed, MAX(2 * (size_t)*capacity, 4));
    void *moved = take(arena, grown, item_size);
    if (*capacity)
        memcpy(moved, items, *capacity * item_size);
    *capacity = (uint32_t)grown;
    return moved;
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        if (chunk->mapped_size)
            munmap(chunk, chunk->mapped_size);
        else
            free(chunk);
    }
    *arena = (struct arena){.escape = arena->escape};
}
