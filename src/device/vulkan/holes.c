#include "device/vulkan/holes.h"

#include <stdlib.h>
#include <string.h>

static bool reserve(struct holes *holes, size_t count)
{
    if (count <= holes->capacity)
        return true;
    struct hole *items = reallocarray(holes->items, 2 * count, sizeof *items);
    if (!items)
        return false;
    holes->items = items;
    holes->capacity = 2 * count;
    return true;
}

static void replace(struct holes *holes, size_t at, size_t old_count, size_t new_count)
{
    memmove(&holes->items[at + new_count], &holes->items[at + old_count],
            (holes->count - at - old_count) * sizeof *holes->items);
    holes->count += new_count - old_count;
}

bool holes_start(struct holes *holes, struct hole all)
{
    *holes = (struct holes){0};
    if (!reserve(holes, 1))
        return false;
    holes->items[holes->count++] = all;
    return true;
}

bool holes_take(struct holes *holes, uint64_t size, uint64_t *start)
{
    size_t at = 0;
    while (at < holes->count && holes->items[at].end - holes->items[at].start < size)
        at++;
    /* There is at most one more hole than there are pieces between them. */
    if (at == holes->count || !reserve(holes, holes->taken_count + 2))
        return false;
    struct hole *hole = &holes->items[at];
    *start = hole->start;
    hole->start += size;
    if (hole->start == hole->end)
        replace(holes, at, 1, 0);
    holes->taken_count++;
    return true;
}

void holes_give_back(struct holes *holes, uint64_t start, uint64_t size)
{
    struct hole merged = {start, start + size};
    size_t first = 0;
    while (first < holes->count && holes->items[first].end < start)
        first++;
    size_t end = first;
    for (; end < holes->count && holes->items[end].start <= start + size; end++)
        merged =
            (struct hole){MIN(merged.start, holes->items[end].start), MAX(merged.end, holes->items[end].end)};
    replace(holes, first, end - first, 1);
    holes->items[first] = merged;
    holes->taken_count--;
}

void holes_free(struct holes *holes)
{
    free(holes->items);
}
