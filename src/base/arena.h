/* Memory that is freed all at once.
 *
 * Allocation never returns NULL. When memory runs out, control leaves the innermost arena_try, so
 * compiler code needs no checks; in return it must hold nothing else (a lock, a file, malloc's
 * memory) while it allocates. A zeroed struct is an empty arena.
 */
#pragma once

#include "base/util.h"

#include <setjmp.h>

struct arena {
    struct arena_chunk *chunks;
    char *next, *end;
    size_t reserved; /* bytes taken from malloc */
    jmp_buf *escape;
};

/* Runs work(context). False if memory ran out; what was allocated so far stays until arena_free. */
bool arena_try(struct arena *arena, void (*work)(void *context), void *context);

/* Zeroed, and aligned to 16 bytes. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *chars, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* A growing array in an arena; zeroed, it is empty. Pushing may move the items. */
#define VEC(type)                 \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

void *arena_grow(struct arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* NOLINTBEGIN(bugprone-sizeof-expression,bugprone-macro-parentheses): items may be pointers */
#define VEC_RESERVE(arena, vec, needed)                                                          \
    ((size_t)(needed) > (vec).capacity                                                           \
         ? (void)((vec).items = (__typeof__((vec).items))arena_grow(                             \
                      arena, (void *)(vec).items, &(vec).capacity, needed, sizeof *(vec).items)) \
         : (void)0)

/* The item is evaluated first, so it may itself read or grow the vector. */
#define VEC_PUSH(arena, vec, ...)                         \
    do {                                                  \
        __typeof__(*(vec).items) pushed_ = __VA_ARGS__;   \
        VEC_RESERVE(arena, vec, (size_t)(vec).count + 1); \
        (vec).items[(vec).count++] = pushed_;             \
    } while (0)

#define VEC_LAST(vec) ((vec).items[(vec).count - 1])
#define VEC_POP(vec) ((vec).items[--(vec).count])

/* `item` points at each element in turn. The vector must not grow meanwhile. */
#define VEC_FOR_EACH(item, vec) \
    for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count; item++)
/* NOLINTEND(bugprone-sizeof-expression,bugprone-macro-parentheses) */
