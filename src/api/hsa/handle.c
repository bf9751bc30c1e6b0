#include "api/hsa/face.h"
#include "runtime/fork_guard.h"

#include <stdlib.h>

struct entry {
    struct entry *next;
    const struct handle_kind *kind;
    uint64_t handle;
    void *object;
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *first_chains[256], **chains = first_chains;
static size_t chain_count = COUNT_OF(first_chains), entry_count;

GUARD_AGAINST_FORK(&table_lock, NULL);

static void lock_table(void)
{
    pthread_mutex_lock(&table_lock);
}

static void unlock_table(void)
{
    pthread_mutex_unlock(&table_lock);
}

static struct entry **chain_of(uint64_t handle)
{
    return &chains[(handle * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (chain_count - 1)];
}

static void push(struct entry **chain, struct entry *entry)
{
    entry->next = *chain;
    *chain = entry;
}

static struct entry *pop(struct entry **link)
{
    struct entry *entry = *link;
    *link = entry->next;
    return entry;
}

/* With no memory for that, the chains just get longer. */
static void grow(void)
{
    struct entry **old = chains, **larger = (struct entry **)calloc(4 * chain_count, sizeof *larger);
    size_t old_count = chain_count;
    if (!larger)
        return;
    chains = larger;
    chain_count *= 4;
    for (size_t i = 0; i < old_count; i++)
        while (old[i]) {
            struct entry *entry = pop(&old[i]);
            push(chain_of(entry->handle), entry);
        }
    if (old != first_chains)
        free((void *)old);
}

static struct entry **link_to(const struct handle_kind *kind, uint64_t handle)
{
    struct entry **link = chain_of(handle);
    while (*link && ((*link)->handle != handle || (*link)->kind != kind))
        link = &(*link)->next;
    return link;
}

bool handle_add(const struct handle_kind *kind, uint64_t handle, void *object)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = (struct entry){NULL, kind, handle, object};
    lock_table();
    if (++entry_count > chain_count)
        grow();
    push(chain_of(handle), entry);
    unlock_table();
    return true;
}

hsa_status_t handle_publish(const struct handle_kind *kind, void *object, uint64_t *handle)
{
    REQUIRE(object, OUT_OF_RESOURCES);
    if (!handle_add(kind, (uintptr_t)object, object)) {
        kind->destroy(object);
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    *handle = (uintptr_t)object;
    return HSA_STATUS_SUCCESS;
}

void *handle_find(const struct handle_kind *kind, uint64_t handle)
{
    lock_table();
    const struct entry *entry = *link_to(kind, handle);
    void *object = entry ? entry->object : NULL;
    unlock_table();
    return object;
}

static void destroy(struct entry *entry)
{
    if (entry->kind->destroy)
        entry->kind->destroy(entry->object);
    free(entry);
}

bool handle_destroy(const struct handle_kind *kind, uint64_t handle)
{
    lock_table();
    struct entry **link = link_to(kind, handle), *entry = *link ? pop(link) : NULL;
    entry_count -= entry != NULL;
    unlock_table();
    if (!entry)
        return false;
    destroy(entry);
    return true;
}

static void destroy_some(bool only_first)
{
    struct entry *doomed = NULL;
    lock_table();
    for (size_t i = 0; i < chain_count; i++)
        for (struct entry **link = &chains[i]; *link;) {
            if (only_first && !(*link)->kind->goes_first) {
                link = &(*link)->next;
            } else {
                push(&doomed, pop(link));
                entry_count--;
            }
        }
    unlock_table();
    while (doomed)
        destroy(pop(&doomed));
}

void handle_destroy_all(void)
{
    destroy_some(true);
    destroy_some(false);
}
