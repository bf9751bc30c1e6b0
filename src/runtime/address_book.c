#include "runtime/address_book.h"

#include "base/array.h"
#include "runtime/fork_guard.h"

#include <stdlib.h>
#include <string.h>

struct entry {
    uintptr_t start;
    uintptr_t reach; /* the furthest end of this and all before it, since they may overlap */
    uint64_t time;
    struct hyrt_buffer *root;
};

static struct {
    pthread_mutex_t lock;
    struct entry *entries; /* by their starts */
    size_t count, capacity;
    _Atomic uint64_t time; /* of the last addition */
} book = {.lock = PTHREAD_MUTEX_INITIALIZER};

GUARD_AGAINST_FORK(&book.lock, NULL);

static void lock_book(void)
{
    pthread_mutex_lock(&book.lock);
}

static void unlock_book(void)
{
    pthread_mutex_unlock(&book.lock);
}

static size_t count_up_to(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = book.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (book.entries[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void update_reach(size_t first)
{
    for (size_t i = first; i < book.count; i++) {
        struct entry *entry = &book.entries[i];
        uintptr_t old = entry->reach;
        entry->reach = MAX(entry->start + entry->root->size, i ? entry[-1].reach : 0);
        if (entry->reach == old)
            return;
    }
}

bool address_book_add(struct hyrt_buffer *root)
{
    lock_book();
    bool has_room = ARRAY_RESERVE(&book.entries, &book.capacity, book.count + 1);
    if (has_room) {
        size_t at = count_up_to((uintptr_t)root->memory);
        memmove(book.entries + at + 1, book.entries + at, (book.count++ - at) * sizeof *book.entries);
        book.entries[at] = (struct entry){(uintptr_t)root->memory, 0, ++book.time, root};
        update_reach(at);
    }
    unlock_book();
    return has_room;
}

void address_book_remove(const struct hyrt_buffer *root)
{
    lock_book();
    size_t at = count_up_to((uintptr_t)root->memory) - 1;
    while (book.entries[at].root != root)
        at--;
    memmove(book.entries + at, book.entries + at + 1, (--book.count - at) * sizeof *book.entries);
    update_reach(at);
    unlock_book();
}

/* False if it is on its way out. */
static bool try_retain(struct hyrt_buffer *root)
{
    size_t references = root->references;
    while (references && !atomic_compare_exchange_weak(&root->references, &references, references + 1))
        continue;
    return references;
}

static size_t merit(const struct hyrt_buffer *root, uint64_t address)
{
    uint64_t offset = address - (uintptr_t)root->memory;
    return !root->references || offset > root->size ? 0 : offset == root->size ? 1 : 1 + root->size;
}

struct hyrt_buffer *address_book_find(uint64_t address)
{
    struct hyrt_buffer *best;
    lock_book();
    do {
        best = NULL;
        for (size_t i = count_up_to(address); i && book.entries[i - 1].reach >= address; i--)
            if (merit(book.entries[i - 1].root, address) > (best ? merit(best, address) : 0))
                best = book.entries[i - 1].root;
    } while (best && !try_retain(best));
    unlock_book();
    return best;
}

void address_book_visit(_Atomic uint64_t *since, void (*visit)(struct hyrt_buffer *root, const void *context),
                        const void *context)
{
    uint64_t visited = *since;
    if (visited == book.time)
        return;
    lock_book();
    uint64_t now = book.time;
    size_t count = 0;
    struct hyrt_buffer **roots = (struct hyrt_buffer **)malloc((book.count + 1) * sizeof *roots);
    for (size_t i = 0; roots && i < book.count; i++)
        if (book.entries[i].time > visited && try_retain(book.entries[i].root))
            roots[count++] = book.entries[i].root;
    unlock_book();
    for (size_t i = 0; i < count; i++) {
        visit(roots[i], context);
        hyrt_buffer_release(roots[i]);
    }
    if (roots)
        *since = now;
    free((void *)roots);
}
