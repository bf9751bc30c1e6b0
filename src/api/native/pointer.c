/* The memory behind every kind of pointer: a cell of counts, then the values.
 *
 * An owned pointer is a shared one whose count stays 1, and an unsafe allocation is one that nobody has
 * adopted, so a value changes kind without moving.
 */
#include "api/native/pointer_ledger.h"
#include "base/util.h"

#include <stdatomic.h>
#include <stdlib.h>

struct cell {
    void *allocation;
    void (*destroy)(void *);
    atomic_size_t strong;
    atomic_size_t weak; /* the strong pointers together hold one */
};

static struct cell *cell_of(struct hy_pointer p)
{
    return (struct cell *)p.address - 1;
}

struct hy_pointer hy_pointer_alloc(const char *type, size_t count, size_t size, size_t alignment,
                                   void (*destroy)(void *), const char *site)
{
    if (!is_power_of_two(alignment))
        return (struct hy_pointer){0};
    alignment = MAX(alignment, _Alignof(max_align_t));
    size_t header = round_up(sizeof(struct cell), alignment), bytes, total;
    void *allocation;
    if (__builtin_mul_overflow(count, size, &bytes) || __builtin_add_overflow(header, bytes, &total) ||
        total > PTRDIFF_MAX || posix_memalign(&allocation, alignment, total))
        return (struct hy_pointer){0};

    struct hy_pointer p = {(char *)allocation + header, 0};
    if (site && !(p.tag = ledger_add(p.address, bytes, type, site))) {
        free(allocation);
        return (struct hy_pointer){0};
    }
    *cell_of(p) = (struct cell){allocation, destroy, 1, 1};
    return p;
}

static void free_cell(struct hy_pointer p, enum step step, const char *site)
{
    ledger_step(p, step, site);
    free(cell_of(p)->allocation);
}

void hy_pointer_free(struct hy_pointer p, const char *site)
{
    if (p.address)
        free_cell(p, STEP_FREE, site);
}

void hy_pointer_take(struct hy_pointer p, void *value, size_t size, const char *site)
{
    if (site)
        hy_pointer_check(p, size, HY_ACCESS_USE, site);
    memcpy(value, p.address, size);
    ledger_step(p, STEP_DESTROY, site);
    free_cell(p, STEP_FORGET, site);
}

/* A destructor is to fields what the end of a scope is to variables: it may drop one that was dropped early.
 */
static _Thread_local size_t running_destructors;

static void run_destructor(void (*destroy)(void *), void *value)
{
    running_destructors++;
    if (destroy)
        destroy(value);
    running_destructors--;
}

void hy_pointer_destroy(struct hy_pointer slot, size_t size, void (*destroy)(void *), const char *site)
{
    hy_pointer_check(slot, size, HY_ACCESS_USE, site);
    run_destructor(destroy, slot.address);
    hy_pointer_check(slot, size, HY_ACCESS_END, site);
}

struct hy_pointer hy_pointer_adopt(struct hy_pointer p, const char *site)
{
    if (p.address)
        ledger_step(p, STEP_ADOPT, site);
    return p;
}

struct hy_pointer hy_pointer_release(struct hy_pointer p, const char *site)
{
    if (p.address)
        ledger_step(p, STEP_RELEASE, site);
    return p;
}

/* False for an empty pointer, which checked code may use so unless it was moved or dropped. */
static bool has_counts(struct hy_pointer p, enum step step, const char *site)
{
    if (p.address)
        ledger_step(p, step, site);
    else if (site && p.tag)
        hy_pointer_check(p, 0, HY_ACCESS_USE, site);
    return p.address;
}

struct hy_pointer hy_pointer_clone(struct hy_pointer p, bool weak, const char *site)
{
    if (!has_counts(p, weak ? STEP_USE_COUNTS : STEP_USE, site))
        return (struct hy_pointer){0};
    atomic_fetch_add_explicit(weak ? &cell_of(p)->weak : &cell_of(p)->strong, 1, memory_order_relaxed);
    return p;
}

struct hy_pointer hy_pointer_upgrade(struct hy_pointer p, const char *site)
{
    size_t strong = hy_pointer_count(p, false, site);
    while (strong && !atomic_compare_exchange_weak(&cell_of(p)->strong, &strong, strong + 1))
        continue;
    return strong ? p : (struct hy_pointer){0};
}

size_t hy_pointer_count(struct hy_pointer p, bool weak, const char *site)
{
    if (!has_counts(p, STEP_USE_COUNTS, site))
        return 0;
    size_t strong = atomic_load(&cell_of(p)->strong);
    return weak ? atomic_load(&cell_of(p)->weak) - (strong != 0) : strong;
}

static bool was_last(atomic_size_t *count)
{
    return atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}

void hy_pointer_drop(struct hy_pointer *p, bool weak, const char *site, const char *event)
{
    struct hy_pointer held = *p;
    if (!held.address) {
        if (site && !running_destructors)
            ledger_drop_empty(held, site);
        return;
    }
    /* First, because the destructor may free the memory that p lies in. */
    *p = (struct hy_pointer){NULL, (uintptr_t)event};

    ledger_step(held, weak ? STEP_DROP_WEAK : STEP_DROP, site);
    struct cell *cell = cell_of(held);
    if (!weak) {
        if (!was_last(&cell->strong))
            return;
        run_destructor(cell->destroy, held.address);
        ledger_step(held, STEP_DESTROY, site);
    }
    if (was_last(&cell->weak))
        free_cell(held, STEP_FORGET, site);
}
