/* A tag is a record's number and its generation, so a stale pointer is known without touching freed memory,
 * even after malloc has handed out the address again. */
#include "api/native/pointer_ledger.h"

#include "base/util.h"
#include "runtime/fork_guard.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    POISON = 0xA5,
    REMEMBERED = 4096, /* freed records that wait before reuse, so that a report can name their lines */
};

enum state { UNOWNED = 1, OWNED = 2, ONLY_WEAK = 4, FREED = 8 };

struct record {
    unsigned char *address;
    size_t size;
    bool *initialised;         /* for each byte */
    char *type, *made, *ended; /* copies: the caller's library may be unloaded before exit */
    uint32_t generation;
    uint32_t next_freed;
    enum state state;
    bool inherited; /* made before a fork, so not this process's leak */
};

static struct {
    pthread_mutex_t lock;
    struct record *records; /* numbered from 1 */
    uint32_t count, capacity;
    uint32_t oldest_freed, newest_freed, freed_count;
} ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const struct {
    unsigned from; /* the states that allow it */
    enum state to; /* 0: no change */
    const char *mistake;
} steps[] = {
    [STEP_USE] = {UNOWNED | OWNED, 0, "stale borrow: use after drop"},
    [STEP_USE_COUNTS] = {OWNED | ONLY_WEAK, 0, "use after drop"},
    [STEP_ADOPT] = {UNOWNED, OWNED, "adoption of memory that is owned or freed"},
    [STEP_RELEASE] = {OWNED, UNOWNED, "use after drop"},
    [STEP_FREE] = {UNOWNED, FREED, "double free, or free of memory that has an owner"},
    [STEP_DROP] = {OWNED, 0, "double drop"},
    [STEP_DROP_WEAK] = {OWNED | ONLY_WEAK, 0, "double drop"},
    [STEP_DESTROY] = {OWNED, ONLY_WEAK, "double drop"},
    [STEP_FORGET] = {ONLY_WEAK, FREED, "double drop of a weak pointer"},
};

static void lock(void)
{
    pthread_mutex_lock(&ledger.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&ledger.lock);
}

static void mark_inherited(void)
{
    for (uint32_t number = 1; number <= ledger.count; number++)
        ledger.records[number].inherited = true;
}

GUARD_AGAINST_FORK(&ledger.lock, mark_inherited);

/* The end of a scope has no line, so the allocation's stands in. */
static _Noreturn void fail(const struct record *record, const char *site, const char *mistake)
{
    const char *line = site ? site : record ? record->made : "halyard";
    fprintf(stderr, "%s: error: %s%s\n", line, mistake,
            site ? "" : ", at the end of a scope or in unchecked code");
    if (record)
        fprintf(stderr, "%s: note: the %s was allocated here\n", record->made, record->type);
    if (record && record->ended)
        fprintf(stderr, "%s: note: and its life ended here\n", record->ended);
    abort();
}

static _Noreturn void fail_empty(struct hy_pointer p, const char *site, const char *mistake)
{
    const char *event = (const char *)(uintptr_t)p.tag, *at = strstr(event, " at ");
    fprintf(stderr, "%s: error: %s\n", site, mistake);
    if (at)
        fprintf(stderr, "%s: note: the pointer was %.*s here\n", at + strlen(" at "), (int)(at - event),
                event);
    abort();
}

static bool was_moved(struct hy_pointer p)
{
    return *(const char *)(uintptr_t)p.tag == 'm';
}

/* The number of a blank record, or 0. */
static uint32_t next_record(void)
{
    if (ledger.freed_count > REMEMBERED) {
        uint32_t number = ledger.oldest_freed;
        struct record *record = &ledger.records[number];
        ledger.oldest_freed = record->next_freed;
        ledger.freed_count--;
        free(record->type);
        free(record->made);
        free(record->ended);
        *record = (struct record){.generation = record->generation + 1};
        return number;
    }
    if (ledger.count + 1 >= ledger.capacity) {
        uint32_t capacity = MAX(64, ledger.capacity * 2);
        struct record *grown =
            capacity > ledger.capacity ? reallocarray(ledger.records, capacity, sizeof *grown) : NULL;
        if (!grown)
            return 0;
        ledger.records = grown;
        ledger.capacity = capacity;
    }
    ledger.records[++ledger.count] = (struct record){0};
    return ledger.count;
}

uint64_t ledger_add(void *address, size_t size, const char *type, const char *site)
{
    struct record record = {.address = address, .size = size, .state = UNOWNED};
    record.initialised = calloc(size + 1, sizeof(bool));
    record.type = strdup(type);
    record.made = strdup(site);
    lock();
    uint32_t number = record.initialised && record.type && record.made ? next_record() : 0;
    if (number) {
        record.generation = ledger.records[number].generation;
        ledger.records[number] = record;
    }
    unlock();
    if (!number) {
        free(record.initialised);
        free(record.type);
        free(record.made);
        return 0;
    }
    memset(address, POISON, size);
    return (uint64_t)record.generation << 32 | number;
}

static uint32_t number_of(struct hy_pointer p)
{
    return (uint32_t)p.tag;
}

static struct record *find(struct hy_pointer p, enum step step, const char *site)
{
    if (number_of(p) > ledger.count)
        fail(NULL, site, "use of a pointer that was never initialised");
    struct record *record = &ledger.records[number_of(p)];
    if (record->generation != p.tag >> 32)
        fail(NULL, site, steps[step].mistake);
    if (!(record->state & steps[step].from))
        fail(record, site, steps[step].mistake);
    return record;
}

static void retire(uint32_t number)
{
    free(ledger.records[number].initialised);
    ledger.records[number].initialised = NULL;
    if (ledger.freed_count++)
        ledger.records[ledger.newest_freed].next_freed = number;
    else
        ledger.oldest_freed = number;
    ledger.newest_freed = number;
}

void ledger_step(struct hy_pointer p, enum step step, const char *site)
{
    bool needs_start = step == STEP_FREE || step == STEP_ADOPT;
    if (site && needs_start && p.tag == HY_FOREIGN_)
        fail(NULL, site, "this memory did not come from hy_unsafe_alloc");
    if (!number_of(p))
        return;
    lock();
    struct record *record = find(p, step, site);
    if (needs_start && p.address != record->address)
        fail(record, site, "the pointer is not at the start of its allocation");
    if (site && (step == STEP_FREE || step == STEP_DESTROY))
        record->ended = strdup(site);
    if (steps[step].to)
        record->state = steps[step].to;
    if (record->state == FREED)
        retire(number_of(p));
    unlock();
}

void ledger_drop_empty(struct hy_pointer p, const char *site)
{
    if (p.tag && !was_moved(p))
        fail_empty(p, site, "double drop");
}

/* Unchecked code initialises a slot without telling us, but it does overwrite the poison. */
static bool is_uninitialised(const struct record *record, size_t offset, size_t size)
{
    bool any = false;
    for (size_t at = offset; at < offset + size; at++) {
        if (record->initialised[at])
            continue;
        if (record->address[at] != POISON)
            return false;
        any = true;
    }
    return any;
}

static void access_bytes(struct record *record, size_t offset, size_t size, enum hy_access access,
                         const char *site)
{
    if (offset > record->size || size > record->size - offset)
        fail(record, site, "access out of bounds");
    if (access == HY_ACCESS_USE && is_uninitialised(record, offset, size))
        fail(record, site, "use of an uninitialised slot");
    if (access == HY_ACCESS_END)
        memset(record->address + offset, POISON, size);
    if (access == HY_ACCESS_EXPOSE)
        size = record->size - offset;
    memset(record->initialised + offset, access != HY_ACCESS_END, size);
}

struct hy_pointer hy_pointer_check(struct hy_pointer p, size_t size, enum hy_access access, const char *site)
{
    if (!p.address && p.tag)
        fail_empty(p, site, was_moved(p) ? "use after move" : "use after drop");
    if (!p.address)
        fail(NULL, site, "use of an empty pointer");
    if (number_of(p)) {
        lock();
        struct record *record = find(p, STEP_USE, site);
        access_bytes(record, (uintptr_t)p.address - (uintptr_t)record->address, size, access, site);
        unlock();
    }
    return p;
}

size_t hy_report_leaks(void)
{
    size_t leaks = 0;
    lock();
    for (uint32_t number = 1; number <= ledger.count; number++) {
        const struct record *record = &ledger.records[number];
        if (record->state == FREED || record->inherited)
            continue;
        fprintf(stderr, "%s: error: leak: %s %s allocated here was never %s\n", record->made,
                record->state == ONLY_WEAK ? "a weak pointer to the" : "the", record->type,
                record->state == UNOWNED ? "freed" : "dropped");
        leaks++;
    }
    unlock();
    return leaks;
}

/* A library's destructors run after those of the program that uses it. */
__attribute__((destructor)) static void report_at_exit(void)
{
    hy_report_leaks();
}
